//! How large the largest entities are. They grow with the dump, so that they never dominate a small one.

/// Smaller dumps have no lexemes and no malformed values, which keeps them simple enough for examples and tests.
const LEAST_WITH_ODDITIES: u32 = 5000;
/// In Wikidata, about so many items have articles in dozens of languages.
const MOST_FAMOUS: u32 = 50_000;

#[derive(Clone, Copy)]
pub struct Extremes {
    pages: u32,
}

impl Extremes {
    pub fn new(pages: u32) -> Self {
        Self { pages }
    }

    /// Scales a number of terms or sitelinks, which is full from 50,000 entities.
    pub fn terms(self, most: f64) -> u32 {
        (most * f64::from(self.pages.min(50_000)) / 50_000.0) as u32
    }

    /// Scales a number of statements, which is full from a million entities.
    pub fn statements(self, most: f64) -> u32 {
        (most * f64::from(self.pages.isqrt().min(1000)) / 1000.0) as u32
    }

    /// 1 for the first invented item, falling to 0.01 and then to nothing.
    pub fn fame(self, ordinal: u32) -> f64 {
        let famous = MOST_FAMOUS.min(self.pages / 200);
        if ordinal < famous { f64::from(famous) / f64::from(famous + 100 * ordinal) } else { 0.0 }
    }

    pub fn lexemes(self) -> u32 {
        if self.pages < LEAST_WITH_ODDITIES { 0 } else { self.pages / 100 }
    }

    /// If the page is one of the few with malformed values, a number that chooses which.
    pub fn flaw(self, page: u32) -> Option<u32> {
        let interval = self.pages.isqrt() | 1;
        (self.pages >= LEAST_WITH_ODDITIES && page.is_multiple_of(interval)).then(|| page / interval)
    }
}
