//! The hits for very short queries. Every search that is typed starts with one of these few, and their hits are famous
//! entities, whose many names take long to read.

use std::sync::Mutex;

use hashbrown::HashMap;
use wikimill_disk::lock;
use wikimill_store::Store;

use crate::Result;

const MOST_LETTERS: usize = 3;

/// At a few hundred bytes each.
const MOST_HITS: usize = 50_000;

struct Recent<T> {
    lists: HashMap<String, Vec<T>>,
    hits: usize,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self { lists: HashMap::new(), hits: 0 }
    }
}

/// What `search` gives for `text`, or gave for it with the same `options` in this store.
pub fn remembered<T: Clone + Send + 'static>(
    store: &Store,
    text: &str,
    options: impl FnOnce() -> String,
    search: impl FnOnce() -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    if text.chars().nth(MOST_LETTERS).is_some() {
        return search();
    }
    let (recent, key) = (store.memo::<Mutex<Recent<T>>>(), options() + text);
    if let Some(hits) = lock(&recent).lists.get(&key) {
        return Ok(hits.clone());
    }
    let hits = search()?;
    let (weight, mut recent) = (1 + hits.len() + key.len() / 100, lock(&recent));
    if recent.hits + weight > MOST_HITS {
        *recent = Recent::default();
    }
    if weight <= MOST_HITS {
        recent.hits += weight;
        recent.lists.insert(key, hits.clone());
    }
    Ok(hits)
}
