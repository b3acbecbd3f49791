//! Which entity is on which page. Everything is arithmetic, so any entity can point to any other without a table.
//!
//! The first pages hold well-known items and the properties. Invented items follow, counted by an *ordinal*, and
//! then lexemes.

use super::items::{KNOWN_ITEMS, KnownItem, Role};
use super::kinds::{Kind, Kinds};
use super::properties;
use crate::Profile;
use crate::entity::Id;
use crate::random::scramble;

/// Ids come in runs that are spread over Wikidata's range, so that a small dump's are as long as a real one's.
const HIGHEST_REAL_ID: u32 = 130_000_000;
const ITEMS_IN_RUN: u32 = 256;
/// Every ninth id of a run is deleted or a redirect.
const IDS_IN_RUN: u32 = ITEMS_IN_RUN / 8 * 9;

#[derive(Clone, Copy)]
pub enum Content {
    Known(KnownItem),
    Property(u32),
    Invented { ordinal: u32 },
    Lexeme { index: u32 },
}

pub struct Layout {
    pub pages: u32,
    pub countries: Vec<u32>,
    pub kinds: Kinds,
    pub lexemes: u32,
    /// The pages before the first invented item.
    opening: Vec<Content>,
    run_stride: u32,
    /// For each well-known id in ascending order, how many free ids lie below it.
    free_ids_below: Vec<u32>,
}

impl Layout {
    pub fn new(pages: u32, lexemes: u32, profile: Profile) -> Self {
        // A dump of a million describes every property, unless it is a lean one.
        let rare = pages / if profile == Profile::Sitelinks { 500 } else { 80 };
        let properties = properties::numbers(rare as usize).map(Content::Property);
        let opening = KNOWN_ITEMS.iter().copied().map(Content::Known).chain(properties);
        let opening: Vec<_> = opening.take(pages as usize / 2).collect();
        let present = KNOWN_ITEMS.iter().take(opening.len().max(5));
        let countries = present.filter(|item| item.role == Role::Country).map(|item| item.number).collect();

        let invented = pages - lexemes - opening.len() as u32;
        let mut known: Vec<_> = KNOWN_ITEMS.iter().map(|item| item.number).collect();
        known.sort_unstable();
        Self {
            pages,
            countries,
            opening,
            kinds: Kinds::new(invented, profile),
            lexemes,
            run_stride: IDS_IN_RUN.max(HIGHEST_REAL_ID / (invented / ITEMS_IN_RUN + 1)),
            free_ids_below: known.iter().zip(1..).map(|(number, position)| number - position).collect(),
        }
    }

    pub fn content(&self, page: u32) -> Content {
        if let Some(index) = page.checked_sub(self.pages - self.lexemes) {
            return Content::Lexeme { index };
        }
        let invented = || Content::Invented { ordinal: page - self.opening.len() as u32 };
        self.opening.get(page as usize).copied().unwrap_or_else(invented)
    }

    pub fn id(&self, content: Content) -> Id {
        match content {
            Content::Known(item) => Id::Item(item.number),
            Content::Property(number) => Id::Property(number),
            Content::Invented { ordinal } => Id::Item(self.item(ordinal)),
            Content::Lexeme { index } => Id::Lexeme(lexeme_number(index)),
        }
    }

    /// The number of the item with this rank among its kind.
    pub fn nth_item(&self, kind: Kind, rank: u32) -> u32 {
        self.item(self.kinds.nth(kind, rank))
    }

    /// An invented item's number.
    pub fn item(&self, ordinal: u32) -> u32 {
        self.number(ordinal, 0)
    }

    /// The number of a duplicate that was merged into this item, for about one item in fifty.
    pub fn redirect_to(&self, ordinal: u32) -> Option<u32> {
        (ordinal % 8 == 7 && scramble(ordinal.into()).is_multiple_of(6)).then(|| self.number(ordinal, 1))
    }

    fn number(&self, ordinal: u32, slots_later: u32) -> u32 {
        let (run, place) = (ordinal / ITEMS_IN_RUN, ordinal % ITEMS_IN_RUN);
        let slot = place + place / 8 + slots_later;
        // In every fourth run, pages were not made in the order of their ids. 77 and the run's length are coprime.
        let slot = if run.is_multiple_of(4) { slot * 77 % IDS_IN_RUN } else { slot };
        let free_id = run * self.run_stride + slot;
        free_id + 1 + self.free_ids_below.partition_point(|&below| below <= free_id) as u32
    }
}

/// Every seventeenth lexeme was deleted.
pub fn lexeme_number(index: u32) -> u32 {
    1 + index + index / 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_dump_has_distinct_ids_below_the_cap() {
        let layout = Layout::new(crate::MOST_ENTITIES as u32, 0, Profile::Wikidata);
        let ordinals = (0..200_000).chain(layout.pages - 20_000..layout.pages);
        let invented = ordinals.flat_map(|ordinal| [Some(layout.item(ordinal)), layout.redirect_to(ordinal)]).flatten();
        let mut numbers: Vec<_> = invented.chain(KNOWN_ITEMS.iter().map(|item| item.number)).collect();
        numbers.sort_unstable();
        assert!(numbers.is_sorted_by(|a, b| a < b));
        assert!(numbers[0] == 1 && numbers[numbers.len() - 1] < 1 << 31);
    }
}
