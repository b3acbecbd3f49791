//! Labels and articles of the few entities that a page names.

use std::collections::{BTreeMap, BTreeSet};

use wikimill_model::EntityId;
use wikimill_query::syntax::parse_columns;
use wikimill_query::{Error, Result, Table};

use crate::report::findings::shortened;
use crate::report::probes::{Probes, plan};
use crate::report::scan::text_in;

#[derive(Default)]
pub struct Names {
    pub labels: BTreeMap<EntityId, String>,
    /// Title and URL.
    pub articles: BTreeMap<EntityId, (String, String)>,
}

impl Names {
    pub fn new(table: &Table, probes: &Probes, ids: BTreeSet<EntityId>) -> Result<Self> {
        let (mut names, ids) = (Self::default(), Vec::from_iter(ids));
        let evaluate = |columns: &str| match plan(table, &parse_columns(columns)?) {
            Err(Error::Unanswerable(_)) => Ok(None),
            plan => plan?.evaluator(table.store()).evaluate(&ids).map(Some),
        };
        if let Some(batch) = evaluate("label")? {
            let labels =
                ids.iter().zip(batch.column(0)).filter_map(|(&id, cell)| Some((id, shortened(text_in(cell)?))));
            names.labels = labels.collect();
        }
        if let Some(batch) = evaluate(&format!("{0}.title,{0}", probes.site.id))? {
            let article =
                |row| Some((shortened(text_in(batch.cell(row, 0))?), text_in(batch.cell(row, 1))?.to_owned()));
            names.articles = ids.iter().enumerate().filter_map(|(row, &id)| Some((id, article(row)?))).collect();
        }
        Ok(names)
    }
}
