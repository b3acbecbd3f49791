//! Suggestions while someone types, and the few facts that a preview shows.

use wikimill_model::{EntityId, EntityKind, Kind};
use wikimill_query::lookup::{NameQuery, is_class, require_entity, search_names};
use wikimill_query::syntax::parse_columns;
use wikimill_query::{Plan, Ranks, Value, require};

use super::paths::path_of;
use super::{Named, Service};
use crate::error::{Error, Result};

const SUGGESTIONS: usize = 10;

/// How far into the hits a cursor reaches. So many are also searched for classes.
const MOST_HITS: usize = 100;

/// Instance of, subclass of, birth, death, occupation, place, country, author, publication and inception.
const TELLING_PROPERTIES: [u32; 10] = [31, 279, 569, 570, 106, 131, 17, 50, 577, 571];

/// What is suggested.
#[derive(Clone, Copy, PartialEq)]
pub enum Suggested {
    Entity,
    Type,
    Property,
}

/// What tells an entity from others of its name.
pub struct Preview {
    pub entity: Named,
    /// The names of some of its properties, each with a few values.
    pub facts: Vec<(String, Vec<String>)>,
}

impl Service<'_> {
    /// `cursor` is how many to skip.
    pub fn suggest(&self, wanted: Suggested, prefix: &str, cursor: usize) -> Result<Vec<Named>> {
        let kind = Some(if wanted == Suggested::Property { EntityKind::Property } else { EntityKind::Item });
        let limit =
            if wanted == Suggested::Type { MOST_HITS } else { cursor.saturating_add(SUGGESTIONS).min(MOST_HITS) };
        let query = NameQuery { text: prefix, languages: &[&self.language], kind, limit, ..NameQuery::default() };
        let mut found = Vec::new();
        for hit in search_names(self.store, &query)? {
            let named =
                Named { id: hit.id.to_string(), name: hit.label.unwrap_or(hit.text), description: hit.description };
            found.push((wanted == Suggested::Type && !is_class(self.store, hit.id)?, named));
        }
        // A client can only use a path that it was offered.
        let is_path = || parse_columns(&path_of(prefix)).is_ok_and(|columns| columns.len() == 1);
        if wanted == Suggested::Property && found.iter().all(|it| !it.1.id.eq_ignore_ascii_case(prefix)) && is_path() {
            found.insert(0, (false, Named { id: prefix.into(), name: prefix.into(), description: None }));
        }
        found.sort_by_key(|&(is_no_class, _)| is_no_class);
        Ok(found.into_iter().skip(cursor).take(SUGGESTIONS).map(|(_, named)| named).collect())
    }

    pub fn preview(&self, id: EntityId) -> Result<Preview> {
        const VALUES: usize = 3;
        require_entity(self.store, id)
            .map_err(|error| Error::from(error).in_public(format!("the store has no entity {id}")))?;
        let (id, mut facts) = (self.store.resolve(id)?, Vec::new());
        for property in TELLING_PROPERTIES.map(EntityId::property) {
            let plan = Plan::new(self.store, &parse_columns(&property.to_string())?, &self.languages, Ranks::Usual);
            // A slim store may lack the property, or all claims.
            let Some(plan) = plan.ok().filter(|_| require(self.store, Kind::Claims).is_ok()) else { continue };
            let batch = plan.evaluator(self.store).evaluate(&[id])?;
            let values = || batch.cell(0, 0).take(VALUES);
            if values().len() > 0 {
                let names = self.names(&Vec::from_iter(values().filter_map(Value::entity).chain([property])), false)?;
                let shown =
                    |value: Value<&str>| value.entity().map_or_else(|| value.to_string(), |id| names[&id].name.clone());
                facts.push((names[&property].name.clone(), values().map(shown).collect()));
            }
        }
        Ok(Preview { entity: self.names(&[id], true)?[&id].clone(), facts })
    }
}
