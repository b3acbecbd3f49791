//! Counts with a few examples.

use wikimill_model::EntityId;

pub const SAMPLES: usize = 8;

/// Longer values are cut to this many characters.
const SHOWN_CHARACTERS: usize = 160;

#[derive(Clone)]
pub struct Sample {
    pub id: EntityId,
    /// What is odd about it, where its label and article do not show that.
    pub detail: String,
}

/// How often a problem was found, with the first few entities that have it.
#[derive(Clone, Default)]
pub struct Finding {
    pub count: u64,
    pub samples: Vec<Sample>,
}

impl Finding {
    pub fn add(&mut self, id: EntityId) {
        self.add_with(id, String::new);
    }

    pub fn add_with(&mut self, id: EntityId, detail: impl FnOnce() -> String) {
        self.count += 1;
        if self.samples.len() < SAMPLES && self.samples.last().is_none_or(|last| last.id != id) {
            self.samples.push(Sample { id, detail: shortened(&detail()) });
        }
    }

    pub fn extend(&mut self, later: Self) {
        self.count += later.count;
        self.samples.extend(later.samples.into_iter().take(SAMPLES - self.samples.len()));
    }

    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.samples.iter().map(|sample| sample.id)
    }
}

pub fn shortened(text: &str) -> String {
    text.char_indices().nth(SHOWN_CHARACTERS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
