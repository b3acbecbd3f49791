//! From what the table evaluator read to the usages that Wikibase would record for it.

use std::collections::BTreeSet;

use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_model::value::UNITLESS;
use wikimill_query::syntax::{ArticlePart, EntityField, SitelinkPart, Step, parse_columns};
use wikimill_query::{Batch, Plan, Ranks, Read, Request, Table, Value};
use wikimill_store::TermKind;
use wikimill_usage::{Article, Aspect, Code, Usage};

use crate::error::Result;

/// Refuses the columns whose cells can change although the entities that they read say the same.
pub fn check_trackable(request: &Request) -> Result<()> {
    for step in request.columns.iter().flat_map(|column| column.path.all_steps()) {
        let why = match &step.step {
            Step::Property(property, _) if property.is_reversed => "when any other entity gets such a statement",
            Step::Article(_, ArticlePart::Redirects) => "when other pages of the wiki are edited",
            Step::Field(EntityField::Revision | EntityField::Modified) => "even when an edit is undone",
            _ => continue,
        };
        let message =
            format!("{} changes {why}, and no usage aspect can express that; leave it out", step.place.text());
        return Err(step.place.unanswerable(message).into());
    }
    Ok(())
}

pub struct Renderer<'a> {
    table: &'a Table,
    site: &'a Site,
    shows_badges: bool,
    /// Reads the label of a quantity's unit, if the store has labels.
    unit_label: Option<Plan>,
}

impl<'a> Renderer<'a> {
    pub fn new(table: &'a Table, site: &'a Site) -> Self {
        let request = table.request();
        let mut steps = request.columns.iter().flat_map(|column| column.path.all_steps());
        let shows_badges =
            steps.any(|step| matches!(&step.step, Step::Sitelink(shown, SitelinkPart::Badges) if shown.id == site.id));
        let label = parse_columns("label").expect("`label` is a column");
        let unit_label = Plan::new(table.store(), &label, &request.languages, Ranks::Best).ok().map(Plan::traced);
        Self { table, site, shows_badges, unit_label }
    }

    fn usage(&self, (entity, read): (EntityId, Read<&str>)) -> Option<Usage> {
        let modified = |code, modifier: &str| Aspect::modified(code, modifier).unwrap_or(Aspect::bare(code));
        let aspect = match read {
            Read::Claims(property) => modified(Code::Claims, &format!("P{property}")),
            Read::Qualifiers(property) => modified(Code::FullClaims, &format!("P{property}")),
            Read::Term(TermKind::Label, language) => modified(Code::Label, language),
            Read::Term(TermKind::Description, language) => modified(Code::Description, language),
            Read::Term(TermKind::Alias, language) => modified(Code::Aliases, language),
            Read::Sitelink(site) if site == self.site.id && !self.shows_badges => Aspect::bare(Code::Title),
            Read::Sitelink(_) => Aspect::bare(Code::Sitelinks),
            Read::Field(EntityField::Sitelinks) => Aspect::bare(Code::Sitelinks),
            Read::Redirect | Read::Field(EntityField::Datatype) => Aspect::bare(Code::Other),
            Read::Unit | Read::Field(_) => return None,
        };
        Some(Usage { entity, aspect })
    }

    pub fn render(&self, batch: &Batch) -> Result<Vec<Article>> {
        let store = self.table.store();
        // Where a table mixes units they get a column, but the infobox still shows each amount with its unit.
        let fields = self.table.fields().iter().enumerate();
        let unit_columns =
            Vec::from_iter(fields.filter(|(_, field)| field.unit_of.is_some()).map(|(column, _)| column));
        let units_in = |row| {
            let in_columns =
                unit_columns.iter().flat_map(move |&column| batch.cell(row, column)).filter_map(Value::entity);
            let read = batch.reads(row).filter(|(_, read)| *read == Read::Unit).map(|(unit, _)| unit);
            read.chain(in_columns.filter(|&unit| unit != UNITLESS))
        };
        let units = Vec::from_iter(BTreeSet::from_iter((0..batch.len()).flat_map(units_in)));
        let unit_labels = self.unit_label.as_ref().map(|plan| plan.evaluator(store).evaluate(&units)).transpose()?;
        let (links, mut articles) = (store.site(&self.site.host), Vec::with_capacity(batch.len()));
        for (row, &item) in batch.ids().iter().enumerate() {
            let Some(link) = links.map_or(Ok(None), |links| links.sitelink_of(item))? else { continue };
            // A page that is connected to an item always shows its sitelinks.
            let mut usages = vec![Usage { entity: item, aspect: Aspect::bare(Code::Sitelinks) }];
            usages.extend(batch.reads(row).filter_map(|read| self.usage(read)));
            for (unit, labels) in
                units_in(row).filter_map(|unit| units.binary_search(&unit).ok().zip(unit_labels.as_ref()))
            {
                usages.extend(labels.reads(unit).filter_map(|read| self.usage(read)));
            }
            articles.push(Article { item, title: link.title().to_owned(), usages });
        }
        Ok(articles)
    }
}
