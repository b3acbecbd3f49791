//! Which kind each invented item is. Bots import one kind for months on end, and in between people add a mixture.
//!
//! The items are cut into stretches of equal length, and the few left over go first, as part of the mixture.

use crate::Profile;
use crate::random::Random;
use Kind::*;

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

/// How many items of each kind one cycle of the mixture has: in Wikidata, and among the items with sitelinks.
const MIXTURE: [(Kind, usize, usize); 14] = [
    (City, 3, 3),
    (Human, 10, 45),
    (Film, 1, 6),
    (Region, 1, 2),
    (Class, 3, 4),
    (Name, 1, 2),
    (Journal, 1, 1),
    (Article, 2, 0),
    (Sky, 1, 1),
    (Taxon, 2, 22),
    (Place, 8, 38),
    (Category, 4, 34),
    (Disambiguation, 1, 10),
    (Other, 22, 32),
];

/// Wikidata's history in 200 stretches. Each row has so many of the mixture, then so many of an import.
const HISTORY: [(usize, Kind, usize); 16] = [
    (12, Category, 6),
    (6, Disambiguation, 2),
    (0, Taxon, 5),
    (6, Class, 4),
    (0, Place, 12),
    (4, Article, 24),
    (3, Human, 4),
    (0, Article, 18),
    (4, Other, 9),
    (0, Article, 14),
    (4, Sky, 13),
    (5, Human, 5),
    (0, Other, 8),
    (5, Article, 9),
    (5, Other, 7),
    (6, Other, 0),
];

/// A sequence of small numbers, which also knows where each of them occurs.
struct Pattern {
    values: Vec<usize>,
    places: Vec<Vec<u32>>,
}

/// In the pattern of stretches, the value that follows those of the kinds.
const MIXED: usize = MIXTURE.len();

impl Pattern {
    fn new(values: Vec<usize>) -> Self {
        let places = |value| (0..).zip(&values).filter(|(_, at)| **at == value).map(|(place, _)| place).collect();
        Self { places: (0..=MIXED).map(places).collect(), values }
    }

    fn len(&self) -> u32 {
        self.values.len() as u32
    }

    /// How often `value` occurs before `end`, if the pattern repeats.
    fn count_before(&self, value: usize, end: u32) -> u32 {
        let places = &self.places[value];
        end / self.len() * places.len() as u32 + places.partition_point(|&place| place < end % self.len()) as u32
    }

    /// Where `value` occurs after `count` earlier times, if the pattern repeats.
    fn place(&self, value: usize, count: u32) -> u32 {
        let places = &self.places[value];
        count / places.len() as u32 * self.len() + places[(count % places.len() as u32) as usize]
    }
}

/// What an item is, and where it stands among its kind.
#[derive(Clone, Copy)]
pub struct Standing {
    pub kind: Kind,
    /// Counts the items of the kind: those of the mixture, then the imported ones.
    pub rank: u32,
    /// The stretch, for an imported item.
    pub import: Option<u32>,
}

pub struct Kinds {
    mixture: Pattern,
    stretches: Pattern,
    stretch_length: u32,
    left_over: u32,
    /// For each kind, how many items the mixture has.
    mixed: [u32; MIXTURE.len()],
}

impl Kinds {
    pub fn new(items: u32, profile: Profile) -> Self {
        let row = |(mixed, kind, imported)| [vec![MIXED; mixed], vec![kind as usize; imported]].concat();
        let stretches =
            Pattern::new(if profile == Profile::Sitelinks { vec![MIXED] } else { HISTORY.map(row).concat() });
        let (stretch_length, left_over) = (items / stretches.len(), items % stretches.len());
        let mixture = mixture(profile);
        let all_mixed = left_over + stretches.places[MIXED].len() as u32 * stretch_length;
        let mixed = std::array::from_fn(|kind| mixture.count_before(kind, all_mixed));
        Self { mixture, stretches, stretch_length, left_over, mixed }
    }

    pub fn count(&self, kind: Kind) -> u32 {
        self.mixed[kind as usize] + self.stretches.places[kind as usize].len() as u32 * self.stretch_length
    }

    pub fn standing(&self, ordinal: u32) -> Standing {
        let Some(past) = ordinal.checked_sub(self.left_over) else { return self.in_mixture(ordinal) };
        let stretch = past / self.stretch_length;
        let value = self.stretches.values[stretch as usize];
        let before = self.stretches.count_before(value, stretch) * self.stretch_length + past % self.stretch_length;
        match value {
            MIXED => self.in_mixture(self.left_over + before),
            kind => Standing { kind: MIXTURE[kind].0, rank: self.mixed[kind] + before, import: Some(stretch) },
        }
    }

    /// The ordinal of the item with this rank.
    pub fn nth(&self, kind: Kind, rank: u32) -> u32 {
        if let Some(imported) = rank.checked_sub(self.mixed[kind as usize]) {
            return self.in_stretches(kind as usize, imported);
        }
        let place = self.mixture.place(kind as usize, rank);
        place.checked_sub(self.left_over).map_or(place, |past| self.in_stretches(MIXED, past))
    }

    fn in_mixture(&self, place: u32) -> Standing {
        let kind = self.mixture.values[(place % self.mixture.len()) as usize];
        Standing { kind: MIXTURE[kind].0, rank: self.mixture.count_before(kind, place), import: None }
    }

    fn in_stretches(&self, value: usize, before: u32) -> u32 {
        let stretch = self.stretches.place(value, before / self.stretch_length);
        self.left_over + stretch * self.stretch_length + before % self.stretch_length
    }
}

/// One of each kind comes first, so that a tiny dump has them all.
fn mixture(profile: Profile) -> Pattern {
    let shares = MIXTURE.map(|(kind, all, linked)| (kind, if profile == Profile::Sitelinks { linked } else { all }));
    let present = shares.iter().filter(|(_, share)| *share > 0);
    let mut rest: Vec<_> = present.clone().flat_map(|&(kind, share)| vec![kind as usize; share - 1]).collect();
    Random::keyed(0, 0).shuffle(&mut rest);
    Pattern::new(present.map(|&(kind, _)| kind as usize).chain(rest).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_number_the_items_of_each_kind() {
        for profile in [Profile::Wikidata, Profile::Sitelinks] {
            for items in [0, 1, 199, 200, 201, 4321] {
                let kinds = Kinds::new(items, profile);
                assert_eq!(MIXTURE.iter().map(|share| kinds.count(share.0)).sum::<u32>(), items);
                for ordinal in 0..items {
                    let Standing { kind, rank, .. } = kinds.standing(ordinal);
                    assert!(rank < kinds.count(kind));
                    assert_eq!(kinds.nth(kind, rank), ordinal);
                }
            }
        }
    }
}
