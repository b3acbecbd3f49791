//! Adds the likely ids to an error about a name that was typed in place of one.

use std::fmt::Write;

use wikimill_model::text::{is_unprintable, shortened};
use wikimill_query::lookup::{Offer, offers};
use wikimill_store::Store;

use crate::error::Error;

/// Wikibase allows no longer label or description.
const TERM_BYTES: usize = 250;

/// Starts a message's own guess at a misspelled word.
const GUESS: &str = "; did you mean ";
const QUESTIONS: [&str; 2] = ["\ndid you mean this?", "\ndid you mean one of these?"];

impl Error {
    /// If the error is about a name where an id belongs, lists the entities of that name below its message.
    ///
    /// A request is parsed without a store, so whoever has one calls this on the error.
    pub fn with_offers(mut self, store: &Store) -> Self {
        // A store that cannot be searched must not hide the mistake that the error is about.
        let Some(name) = self.name.take() else { return self };
        let found = offers(store, &name).unwrap_or_default();
        let is_exact = |offer: &Offer| {
            offer.label.as_ref().is_some_and(|label| name.readings.iter().any(|name| label.eq_ignore_ascii_case(name)))
        };
        let [one, several] = match self.message.lines().next().and_then(|line| Some(line.find(GUESS)?..line.len())) {
            // A property with just that name is a far better guess than a word that is spelled nearly so.
            Some(guess) if found.iter().any(is_exact) => {
                self.message.replace_range(guess, "");
                QUESTIONS
            }
            Some(_) => ["\nor this?", "\nor one of these?"],
            None => QUESTIONS,
        };
        if !found.is_empty() {
            self.message += if found.len() == 1 { one } else { several };
        }
        let width = found.iter().map(|offer| offer.id.to_string().len()).max().unwrap_or(0);
        for Offer { id, label, description } in found {
            let terms =
                label.iter().chain(&description).map(|term| shortened(term, TERM_BYTES).replace(is_unprintable, " "));
            let line = format!("{:width$}  {}", id.to_string(), Vec::from_iter(terms).join(": "));
            _ = write!(self.message, "\n  {}", line.trim_end());
        }
        self
    }

    /// Whether [`Self::with_offers`] has something to look for.
    pub fn may_have_offers(&self) -> bool {
        self.name.is_some()
    }
}
