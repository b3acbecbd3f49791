//! Signs of a faulty input that the first pass collects, and that only the whole store can confirm.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wikimill_model::{Dropped, EntityId, Family, Term, Unclaimed, Vocab};
use wikimill_segment::{Posting, Segment};

use super::Input;
use crate::first_pass::{MAX_DOUBTFUL_VALUES, Misspelling};
use crate::{Error, Result};

/// How many entities' values are read to guess a property's datatype.
const SAMPLED_ENTITIES: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clues {
    /// The subject of the last line of N-Triples, kept or not. It is empty if that is no IRI.
    pub last_subject: Option<String>,
    pub dropped: Dropped,
    pub unclaimed: Unclaimed,
    /// For each property, a value that is either a URL or an entity with the wrong scheme.
    pub doubtful_values: BTreeMap<u32, Misspelling>,
}

impl Clues {
    /// Adds those from the text that follows.
    pub fn append(&mut self, later: Self) {
        self.last_subject = later.last_subject.or(self.last_subject.take());
        self.dropped.append(later.dropped);
        self.unclaimed.append(later.unclaimed);
        let room = MAX_DOUBTFUL_VALUES - self.doubtful_values.len();
        self.doubtful_values.extend(later.doubtful_values.into_iter().take(room));
    }
}

/// Fails if the store lacks a claim that follows from a statement which the filter dropped.
pub fn check_unclaimed(store: &Segment, input: &Input) -> Result<()> {
    let reader = store.reader();
    let is_claimed = |id, property| -> Result<bool> {
        let mut is_claimed = store.redirect_of(id)?.is_some();
        if let Some(entity) = reader.entity(id)? {
            let is_of_property = |term| matches!(term, Term::Property(_, number) if number == property);
            entity.claims(|predicate, object| is_claimed |= is_of_property(predicate) || is_of_property(object))?;
        }
        Ok(is_claimed)
    };
    // JSON gives its claims together with their statements.
    match input.clues.unclaimed.find_missing(is_claimed)?.filter(|_| !input.is_json) {
        Some((entity, property)) => Err(Error::StatementsNotKept { entity, property }),
        None => Ok(()),
    }
}

/// Refuses an input that has a misspelled entity as the value of a property that takes entities.
pub fn check_doubtful_values(store: &Segment, input: &Input) -> Result<()> {
    // JSON says of each value whether it is a URL.
    for (&property, value) in input.clues.doubtful_values.iter().filter(|_| !input.is_json) {
        if takes_entities(store, property, value)? {
            let Misspelling { found, usual } = value.clone();
            return Err(Error::Misspelled { name: input.info.name.clone(), found, usual });
        }
    }
    Ok(())
}

/// By the property's datatype, or else because some of its values are entities and none is a URL of another kind.
fn takes_entities(store: &Segment, property: u32, doubtful: &Misspelling) -> Result<bool> {
    let (reader, dictionary) = (store.reader(), store.dictionary());
    if let Some(entity) = reader.entity(EntityId::property(property))?
        && let Some(datatype) = entity.head_value(Vocab::PropertyType)?
    {
        return Ok(dictionary.iri(datatype)?.is_some_and(|iri| iri.contains("#Wikibase")));
    }
    let misspelled_prefix = doubtful.found.trim_end_matches(|character| character != '/');
    let mut has_entities = false;
    for ordinal in store.posting(Posting::HasProperty(property))?.iter().take(SAMPLED_ENTITIES) {
        let (entity, mut values) = (reader.entity_in(store.id_of(ordinal)?, store.record_of(ordinal)?)?, Vec::new());
        let direct = Term::Property(Family::Wdt, property);
        entity.claims(|predicate, object| values.extend((predicate == direct).then_some(object)))?;
        for value in values {
            if value.entity().is_some() {
                has_entities = true;
            } else if dictionary.iri(value)?.is_some_and(|iri| !iri.starts_with(misspelled_prefix)) {
                return Ok(false);
            }
        }
    }
    Ok(has_entities)
}
