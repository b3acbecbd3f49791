//! What a caller asks of a conversion, and what it hears back.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use crate::DumpDate;
use crate::first_pass::PAGE_TRIPLES;
use serde::{Deserialize, Serialize};
use wikimill_disk::Resources;
use wikimill_dump::container;
use wikimill_dump::syntax::Syntax;
use wikimill_model::{InputFilter, Kinds, Namespaces};
use wikimill_segment::{Index, Manifest};

#[derive(Clone, Debug)]
pub struct Options {
    pub resources: Resources,
    pub filter: InputFilter,
    /// The properties whose values `resolve` can look up.
    pub index: Index,
    /// Without columns and the reverse index, a store gives the same answers from its pages, more slowly.
    pub columns: bool,
    /// If these are Wikidata's, another Wikibase's RDF dump as the first input brings its own.
    pub namespaces: Namespaces,
    /// Detected for each input unless given.
    pub syntax: Option<Syntax>,
    /// What Turtle's relative IRIs are resolved against.
    pub base: Option<String>,
    /// The date of every input, in place of the one in its header or its name.
    pub date: Option<DumpDate>,
    /// Follow the W3C grammar and stop at the first error.
    pub strict: bool,
    pub allow_truncated: bool,
    /// A JSON entity with a bad part is rejected whole.
    pub whole_entities: bool,
    /// See [`Graph::with_blank_scope`](wikimill_model::Graph::with_blank_scope).
    pub blank_scope: Option<u64>,
    /// Replace an existing store.
    pub force: bool,
    /// Start even if the disk looks far too small.
    pub ignore_free_space: bool,
    pub container: container::Options,
    /// An input that has the name of one of these is read from there, and must have its checksum.
    pub remote_dumps: Vec<container::Remote>,
    /// Convert only this byte range of the one input, and leave it unlinked.
    pub part: Option<Part>,
    /// Fail at once if the inputs are large and evidently lack one of these.
    pub needs: Kinds,
    /// The store is for this process only: no checkpoints, and no waiting for the disk.
    pub temporary: bool,
    /// Where rejected lines go, instead of `STORE.rejects`.
    pub rejects: Option<PathBuf>,
    /// Each checkpoint waits for the disk; between two, work can be lost.
    pub checkpoint_every: Duration,
    /// Tests lower it so that small inputs fill many pages.
    pub page_triples: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            resources: Resources::default(),
            filter: InputFilter::default(),
            index: Index::default(),
            columns: true,
            namespaces: Namespaces::default(),
            syntax: None,
            base: None,
            date: None,
            strict: false,
            allow_truncated: false,
            whole_entities: false,
            blank_scope: None,
            force: false,
            ignore_free_space: false,
            container: container::Options::default(),
            remote_dumps: Vec::new(),
            part: None,
            needs: Kinds::NONE,
            temporary: false,
            rejects: None,
            checkpoint_every: Duration::from_secs(2),
            page_triples: PAGE_TRIPLES,
        }
    }
}

impl Options {
    pub(crate) fn remote_dump(&self, input: &Path) -> Option<&container::Remote> {
        self.remote_dumps.iter().find(|remote| input == Path::new(&remote.name))
    }
}

/// Part `number` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub number: u32,
    pub count: u32,
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(number, count)| Some((number.parse().ok()?, count.parse().ok()?)));
        let part = numbers.map(|(number, count)| Self { number, count });
        part.filter(|part| (1..=part.count).contains(&part.number)).ok_or("write it like 3/8, counting from 1")
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Bytes of an input, before decompression.
    Reading {
        name: &'a str,
        done: u64,
        total: Option<u64>,
    },
    Linking(&'static str),
    /// Something the user should know, such as that an earlier run is being continued.
    Notice(&'a str),
}

/// Hears of progress, often and from any thread. Returning `false` stops the run, which can be resumed.
pub type Observer<'a> = &'a (dyn Fn(Event<'_>) -> bool + Sync);

#[derive(Debug, Default)]
pub struct Report {
    /// Absent for a part.
    pub manifest: Option<Manifest>,
    pub lines: u64,
    /// The text that this run parsed, without what a resumed run skipped.
    pub text_bytes: u64,
    /// How many lines were rejected, and the file that has them.
    pub rejects: Option<(u64, PathBuf)>,
}

impl Report {
    /// A line for each input that was cut short, and one if newer revisions replaced older ones.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let inputs = self.manifest.iter().flat_map(|manifest| &manifest.inputs);
        let superseded = match self.manifest.as_ref().map_or(0, |manifest| manifest.superseded_revisions) {
            0 => None,
            1 => Some("1 older revision of an entity was superseded".to_owned()),
            count => Some(format!("{count} older revisions of entities were superseded")),
        };
        inputs
            .filter(|input| input.partial)
            .map(|input| format!("{} is cut short, so the result is partial", input.name))
            .chain(superseded)
    }
}
