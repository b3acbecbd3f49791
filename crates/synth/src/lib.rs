//! Synthetic dumps of any size, shaped like Wikidata's, for tests and benchmarks.
//!
//! Each entity is a pure function of the seed, the profile, its page number and the entity count. `world` holds what
//! all entities share, `compose` invents one, `write` spells it, and `stream` arranges them in shards and batches.
//!
//! ```
//! let mut dump = Vec::new();
//! wikimill_synth::Generator::new(50).write_to(&mut dump)?;
//! assert!(dump.starts_with(b"<http://wikiba.se/ontology#Dump> "));
//! # Ok::<(), wikimill_synth::Error>(())
//! ```

mod compose;
mod entity;
mod random;
mod stream;
mod world;
mod write;

use std::io::{self, Write};

/// Beyond this, item numbers would pass Wikibase's cap of 2^31 - 1.
pub const MOST_ENTITIES: u64 = 1_500_000_000;

/// What to generate. The bytes depend on every field but `threads`.
#[derive(Clone, Debug)]
pub struct Generator {
    /// Items, properties and lexemes. Redirects, forms and senses come on top.
    pub entities: u64,
    pub seed: u64,
    pub syntax: Syntax,
    pub profile: Profile,
    /// Leave out sitelinks, statement nodes and counts, as the truthy dump does.
    pub truthy: bool,
    pub threads: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    NTriples,
    Turtle,
    Json,
}

/// The mix of content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// The proportions and shapes of the full dump.
    Wikidata,
    /// The same statements, with three times the labels, and nearly all text in other scripts.
    NonLatin,
    /// Lean items with ten sitelinks each on average.
    Sitelinks,
}

/// How much has been written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Written {
    pub entities: u64,
    pub bytes: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("item ids run out beyond {MOST_ENTITIES} entities; ask for fewer")]
    TooMany,
    #[error("there is no truthy JSON dump; choose N-Triples or Turtle")]
    TruthyJson,
    #[error("cannot write the dump")]
    Write(#[from] io::Error),
}

impl Generator {
    /// A full N-Triples dump in Wikidata's proportions, made on every core.
    pub fn new(entities: u64) -> Self {
        let threads = wikimill_disk::available_threads();
        Self { entities, seed: 0, syntax: Syntax::NTriples, profile: Profile::Wikidata, truthy: false, threads }
    }

    /// Streams the dump in writes of about a megabyte, in memory that does not grow with it.
    pub fn write_to(&self, out: impl Write + Send) -> Result<Written, Error> {
        self.write_with_progress(out, |_| {})
    }

    /// As [`Self::write_to`], reporting the totals after each write.
    pub fn write_with_progress(
        &self,
        out: impl Write + Send,
        progress: impl FnMut(Written) + Send,
    ) -> Result<Written, Error> {
        if self.entities > MOST_ENTITIES {
            return Err(Error::TooMany);
        }
        if self.truthy && self.syntax == Syntax::Json {
            return Err(Error::TruthyJson);
        }
        Ok(stream::write_dump(self, out, progress)?)
    }
}
