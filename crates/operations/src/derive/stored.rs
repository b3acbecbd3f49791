//! An infobox as the wikis directory remembers it.

use wikimill_model::site::Site;
use wikimill_query::spec::Definition;
use wikimill_query::{Ranks, Table};
use wikimill_usage::{Articles, StoredInfobox, Wikis};

use super::Infobox;
use crate::error::Result;

impl Infobox {
    /// `table` is what it was derived from. The first rows of a `--limit` are remembered as they were then.
    pub(super) fn stored(&self, table: &Table) -> Result<StoredInfobox> {
        let selection = &self.request.selection;
        let ids = match selection.limit {
            Some(_) => Some(table.store().ids(&table.rows().entities).collect::<Result<_, _>>()?),
            None => selection.ids.as_ref().map(|ids| ids.iter().collect()),
        };
        let ranks = match selection.ranks {
            Ranks::Usual => None,
            Ranks::Best => Some("best".to_owned()),
            Ranks::All => Some("all".to_owned()),
        };
        let column = |(index, column): (usize, &wikimill_query::syntax::Column)| {
            format!("c{index}={}", column.path.typed.text())
        };
        Ok(StoredInfobox {
            articles: Articles {
                classes: selection.classes.clone(),
                conditions: selection.typed_conditions().collect(),
                ids,
                ranks,
            },
            columns: self.request.columns.iter().enumerate().map(column).collect(),
            languages: self.request.languages.to_string(),
            limits: self.limits,
            adds: self.adds,
        })
    }

    /// Those of each wiki, in the order in which they were derived.
    pub(super) fn remembered_in(wikis: &Wikis) -> Result<Vec<(Site, Vec<Self>)>> {
        let mut all = Vec::new();
        for (name, stored) in wikis.infoboxes()? {
            let Some(site) = Site::from_id(&name) else { continue };
            let mut infoboxes =
                stored.into_iter().map(|stored| Self::restored(&site, stored)).collect::<Result<Vec<_>>>()?;
            let snapshot = wikis.snapshot()?;
            infoboxes.iter_mut().for_each(|infobox| infobox.request.selection.wikis = Some(snapshot.clone()));
            all.push((site, infoboxes));
        }
        Ok(all)
    }

    fn restored(site: &Site, stored: StoredInfobox) -> Result<Self> {
        let StoredInfobox { articles: Articles { classes, conditions, ids, ranks }, columns, languages, limits, adds } =
            stored;
        let mut request =
            Definition { columns, conditions, ranks, lang: vec![languages], ..Definition::default() }.request()?;
        let selection = &mut request.selection;
        (selection.classes, selection.ids, selection.key) = (classes, ids.map(Into::into), Some(site.clone()));
        // A class may have been deleted since, which must not stop the updates.
        selection.are_classes_checked = true;
        Ok(Self { site: site.clone(), request, limits, adds })
    }
}
