//! What all the entities of a dump share: its layout, languages, words and well-known things.

pub mod extremes;
pub mod items;
pub mod kinds;
pub mod languages;
pub mod layout;
pub mod properties;
pub mod words;

use extremes::Extremes;
use languages::Languages;
use layout::Layout;
use properties::Properties;
use words::Words;

use crate::{Generator, Profile};

pub struct World {
    pub seed: u64,
    pub profile: Profile,
    pub extremes: Extremes,
    pub layout: Layout,
    pub words: Words,
    pub languages: Languages,
    pub properties: Properties,
}

impl World {
    pub fn new(generator: &Generator) -> Self {
        let Generator { seed, profile, entities, .. } = *generator;
        let words = Words::new();
        // The lean profile has no extremes at any size.
        let extremes = Extremes::new(if profile == Profile::Sitelinks { 0 } else { entities as u32 });
        Self {
            seed,
            profile,
            extremes,
            layout: Layout::new(entities as u32, extremes.lexemes(), profile),
            languages: Languages::new(profile, &words),
            properties: Properties::new(&words),
            words,
        }
    }
}
