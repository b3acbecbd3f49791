//! The labels or descriptions of a few entities, to show beside their ids.

use hashbrown::HashMap;
use wikimill_model::EntityId;
use wikimill_store::{Access, Store, TermKind, Wanted};

use crate::{Languages, Result};

/// So few that their terms always fit one read.
const ENTITIES_PER_READ: usize = 1024;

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
    let (reader, wanted) = (store.reader(), vec![Wanted::Terms(kind, languages.chain(None))].into());
    let (mut facts, mut terms) = (Vec::new(), HashMap::new());
    for ids in ids.chunks(ENTITIES_PER_READ) {
        if reader.read(ids, &wanted, Access::Random, &mut facts)? {
            let text = |values: &[_]| Some(facts[0].value(*values.first()?).literal()?.to_owned());
            terms.extend(ids.iter().zip(facts[0].values.iter()).filter_map(|(&id, values)| Some((id, text(values)?))));
        }
    }
    Ok(terms)
}
