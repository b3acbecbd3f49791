//! Which aspects of an entity a change touched.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Aspect, Code};

/// The parts of an entity that a change touched, or may have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Touched {
    /// A bare aspect stands for every language or property, and `T` for the title on every wiki.
    pub aspects: BTreeSet<Aspect>,
    /// The wikis whose sitelink got another title, each with the old and new titles that are known.
    pub titles: BTreeMap<String, BTreeSet<String>>,
    /// Pages that were connected to the item or disconnected from it, as wiki and page id. `titles` has their wikis.
    pub linked_pages: BTreeSet<(String, u32)>,
    /// Whether the change may also affect the forms and senses of a lexeme.
    pub parts: bool,
    /// Whether `titles` may lack an old title. If so, the page that is connected to the item is notified in its place.
    pub hides_old_titles: bool,
}

impl Touched {
    pub fn everything() -> Self {
        let codes = Code::ALL.into_iter().filter(|&code| code != Code::Everything);
        Self { aspects: codes.map(Aspect::bare).collect(), parts: true, ..Self::default() }
    }

    /// Adds the aspect with this language or property. An empty or invalid `modifier` adds the bare aspect.
    pub fn add(&mut self, code: Code, modifier: &str) {
        self.aspects.insert(Aspect::modified(code, modifier).unwrap_or(Aspect::bare(code)));
        if code == Code::Claims {
            self.add(Code::FullClaims, modifier);
        }
    }

    /// Notes that the sitelink to `site` has another title.
    pub fn add_titles<'a>(&mut self, site: &str, titles: impl IntoIterator<Item = &'a str>) {
        self.aspects.insert(Aspect::bare(Code::Sitelinks));
        self.titles.entry(site.to_owned()).or_default().extend(titles.into_iter().map(str::to_owned));
    }

    pub(crate) fn unite(&mut self, other: Self) {
        self.aspects.extend(other.aspects);
        self.linked_pages.extend(other.linked_pages);
        self.parts |= other.parts;
        self.hides_old_titles |= other.hides_old_titles;
        for (site, titles) in other.titles {
            self.titles.entry(site).or_default().extend(titles);
        }
    }
}
