//! The labels or descriptions of a few entities, to show beside their ids.

use hashbrown::HashMap;
use wikimill_model::EntityId;
use wikimill_store::{Access, Reader, Store, TermKind, Wanted};

use crate::{Languages, Result};

/// The term of each of `ids` that has one in these languages.
pub fn terms_of(
    store: &Store,
    ids: impl IntoIterator<Item = EntityId>,
    kind: TermKind,
    languages: &Languages,
) -> Result<HashMap<EntityId, String>> {
    let mut ids = Vec::from_iter(ids);
    ids.sort_unstable();
    ids.dedup();
    let mut terms = HashMap::new();
    visit_terms(&store.reader(), &ids, kind, languages.chain(None), |id, text| _ = terms.insert(id, text.to_owned()))?;
    Ok(terms)
}

/// Visits those of the ascending `ids` that have a term in `chain`, each with that of the first such language.
pub(super) fn visit_terms(
    reader: &Reader<'_>,
    ids: &[EntityId],
    kind: TermKind,
    chain: Vec<String>,
    mut visit: impl FnMut(EntityId, &str),
) -> Result<()> {
    let wanted = vec![Wanted::Terms(kind, chain)].into();
    Ok(reader.read_in_pieces(ids, &wanted, Access::Random, |ids, facts| {
        for (&id, values) in ids.iter().zip(facts[0].values.iter()) {
            if let Some(text) = values.first().and_then(|&value| facts[0].value(value).literal()) {
                visit(id, text);
            }
        }
    })?)
}
