//! Which entity is on which page. Everything is arithmetic, so any entity can point to any other without a table.
//!
//! The first pages hold well-known items and the properties. The rest hold invented items, counted by an *ordinal*.

use super::items::{KNOWN_ITEMS, KnownItem, Role};
use super::properties::{FIRST_OF_TAIL, KNOWN_PROPERTIES, TAIL_LENGTH};
use crate::Profile;
use crate::entity::Id;
use crate::random::{Random, scramble};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    City,
    Human,
    Film,
    Region,
    Class,
    Name,
    Journal,
    Article,
    Sky,
    Taxon,
    Place,
    Category,
    Disambiguation,
    Other,
}

/// How many items of each kind there are in one cycle: in Wikidata, and among those with sitelinks.
const SHARES: [(Kind, usize, usize); 14] = [
    (Kind::City, 3, 3),
    (Kind::Human, 19, 45),
    (Kind::Film, 1, 6),
    (Kind::Region, 1, 2),
    (Kind::Class, 2, 4),
    (Kind::Name, 1, 2),
    (Kind::Journal, 1, 1),
    (Kind::Article, 79, 0),
    (Kind::Sky, 17, 1),
    (Kind::Taxon, 7, 22),
    (Kind::Place, 20, 38),
    (Kind::Category, 10, 34),
    (Kind::Disambiguation, 3, 10),
    (Kind::Other, 36, 32),
];
const CYCLE: u32 = 200;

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
}

pub struct Layout {
    pub pages: u32,
    pub countries: Vec<u32>,
    /// The pages before the first invented item.
    opening: Vec<Content>,
    cycle: Vec<Kind>,
    /// For each kind: its positions in `cycle`, and how many items of it the dump has.
    places: Vec<(Vec<u32>, u32)>,
    run_stride: u32,
    /// For each well-known id in ascending order, how many free ids lie below it.
    free_ids_below: Vec<u32>,
}

impl Layout {
    pub fn new(pages: u32, profile: Profile) -> Self {
        let tail = (FIRST_OF_TAIL..).take(TAIL_LENGTH.min(pages / 500) as usize);
        let properties = KNOWN_PROPERTIES.iter().map(|known| known.0).chain(tail).map(Content::Property);
        let opening = KNOWN_ITEMS.iter().copied().map(Content::Known).chain(properties);
        let opening: Vec<_> = opening.take(pages as usize / 2).collect();
        let present = KNOWN_ITEMS.iter().take(opening.len().max(5));
        let countries = present.filter(|item| item.role == Role::Country).map(|item| item.number).collect();

        let invented = pages - opening.len() as u32;
        let cycle = cycle(profile);
        let places = SHARES.map(|(kind, ..)| {
            let places: Vec<_> = (0..CYCLE).filter(|&place| cycle[place as usize] == kind).collect();
            let count = invented / CYCLE * places.len() as u32;
            let rest = places.partition_point(|&place| place < invented % CYCLE);
            (places, count + rest as u32)
        });

        let mut known: Vec<_> = KNOWN_ITEMS.iter().map(|item| item.number).collect();
        known.sort_unstable();
        Self {
            pages,
            countries,
            opening,
            cycle,
            places: places.into(),
            run_stride: IDS_IN_RUN.max(HIGHEST_REAL_ID / (invented / ITEMS_IN_RUN + 1)),
            free_ids_below: known.iter().zip(1..).map(|(number, position)| number - position).collect(),
        }
    }

    pub fn content(&self, page: u32) -> Content {
        let invented = || Content::Invented { ordinal: page - self.opening.len() as u32 };
        self.opening.get(page as usize).copied().unwrap_or_else(invented)
    }

    pub fn id(&self, content: Content) -> Id {
        match content {
            Content::Known(item) => Id::Item(item.number),
            Content::Property(number) => Id::Property(number),
            Content::Invented { ordinal } => Id::Item(self.item(ordinal)),
        }
    }

    pub fn kind(&self, ordinal: u32) -> Kind {
        self.cycle[(ordinal % CYCLE) as usize]
    }

    pub fn count(&self, kind: Kind) -> u32 {
        self.places[kind as usize].1
    }

    /// The ordinal of the `rank`th item of a kind.
    pub fn nth(&self, kind: Kind, rank: u32) -> u32 {
        let places = &self.places[kind as usize].0;
        rank / places.len() as u32 * CYCLE + places[rank as usize % places.len()]
    }

    /// How many items of its kind come before this one.
    pub fn rank(&self, ordinal: u32) -> u32 {
        let places = &self.places[self.kind(ordinal) as usize].0;
        ordinal / CYCLE * places.len() as u32 + places.partition_point(|&place| place < ordinal % CYCLE) as u32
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

/// The kinds of consecutive items. One of each comes first, so that a tiny dump has them all.
fn cycle(profile: Profile) -> Vec<Kind> {
    let shares = SHARES.map(|(kind, all, linked)| (kind, if profile == Profile::Sitelinks { linked } else { all }));
    let present = shares.iter().filter(|(_, share)| *share > 0);
    let mut rest: Vec<_> = present.clone().flat_map(|&(kind, share)| vec![kind; share - 1]).collect();
    Random::keyed(0, 0).shuffle(&mut rest);
    present.map(|&(kind, _)| kind).chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shares_fill_the_cycle_and_follow_the_kinds() {
        assert!(SHARES.iter().enumerate().all(|(position, share)| share.0 as usize == position));
        assert_eq!([Profile::Wikidata, Profile::Sitelinks].map(|profile| cycle(profile).len()), [CYCLE as usize; 2]);
    }

    #[test]
    fn the_largest_dump_has_distinct_ids_below_the_cap() {
        let layout = Layout::new(crate::MOST_ENTITIES as u32, Profile::Wikidata);
        let ordinals = (0..200_000).chain(layout.pages - 20_000..layout.pages);
        let invented = ordinals.flat_map(|ordinal| [Some(layout.item(ordinal)), layout.redirect_to(ordinal)]).flatten();
        let mut numbers: Vec<_> = invented.chain(KNOWN_ITEMS.iter().map(|item| item.number)).collect();
        numbers.sort_unstable();
        assert!(numbers.is_sorted_by(|a, b| a < b));
        assert!(numbers[0] == 1 && numbers[numbers.len() - 1] < 1 << 31);
    }
}
