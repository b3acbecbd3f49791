//! How far a conversion has come: the content of a checkpoint, and of a finished part.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use crate::first_pass::LogLength;
use crate::link;
use serde::{Deserialize, Serialize};
use wikimill_dump::container::{self, Checkpoint, Checksum, Input, Remote};
use wikimill_dump::json::Brackets;
use wikimill_dump::syntax::{Context, Syntax};
use wikimill_model::{EntityId, InputFilter, Namespaces};
use wikimill_segment::{InputInfo, NORMALISED_VALUES, REDIRECTS};

use crate::{Options, Part};

/// The options that change what an encoded chunk holds. Work is reused only under equal settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    program: String,
    #[serde(rename = "keep")]
    pub filter: InputFilter,
    pub namespaces: Namespaces,
    base: Option<String>,
    pub strict: bool,
    pub allow_truncated: bool,
    chunk_bytes: usize,
    pub page_triples: usize,
}

impl Settings {
    pub fn of(options: &Options) -> Self {
        Self {
            program: env!("CARGO_PKG_VERSION").into(),
            filter: options.filter.clone(),
            namespaces: options.namespaces.clone(),
            base: options.base.clone(),
            strict: options.strict,
            allow_truncated: options.allow_truncated,
            chunk_bytes: options.container.chunk_bytes,
            page_triples: options.page_triples,
        }
    }

    /// `options` with these settings.
    pub fn applied_to(&self, options: &Options) -> Options {
        let Self { filter, namespaces, base, strict, allow_truncated, page_triples, .. } = self.clone();
        Options { filter, namespaces, base, strict, allow_truncated, page_triples, ..options.clone() }
    }
}

const SAMPLES: u64 = 64;
const SAMPLE_BYTES: u64 = 4096;

/// Identifies an input without reading all of it, so that a checkpoint is not used for a changed file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The size, and a hash of the start and of evenly spaced samples. A copy on another machine has the same.
    pub content: (Option<u64>, u64),
    pub syntax: Syntax,
    modified: Option<SystemTime>,
    /// The name and the checksum of a dump that is being downloaded.
    pub remote: Option<(String, String)>,
}

impl Identity {
    pub fn of_remote(remote: &Remote, syntax: Syntax) -> Self {
        let named = Some((remote.name.clone(), remote.checksum.clone()));
        Self { content: (remote.size, 0), syntax, modified: None, remote: named }
    }

    pub fn of(path: &Path, input: &Input, syntax: Syntax) -> Self {
        let modified = std::fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        let mut sampled = input.head().to_vec();
        if let Some(size) = input.size() {
            // A file that cannot be read fails when it is converted.
            let _ = File::open(path).and_then(|mut file| {
                (1..=SAMPLES).try_for_each(|sample| {
                    file.seek(SeekFrom::Start(size.saturating_sub(SAMPLE_BYTES) / SAMPLES * sample))?;
                    file.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sampled).map(drop)
                })
            });
        }
        Self { content: (input.size(), xxhash_rust::xxh3::xxh3_64(&sampled)), syntax, modified, remote: None }
    }

    pub fn is_pipe(&self) -> bool {
        self.content.0.is_none()
    }
}

/// What is being converted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub settings: Settings,
    pub inputs: Vec<Identity>,
    pub part: Option<Part>,
}

impl Task {
    /// See [`InputFilter::with_statements_of_claims`].
    pub fn with_statements_of_claims(&self) -> Self {
        let mut wider = self.clone();
        wider.settings.filter = self.settings.filter.with_statements_of_claims();
        wider
    }
}

/// How far one input has been read, and what was found in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InputProgress {
    pub info: InputInfo,
    pub checkpoint: Option<Checkpoint>,
    pub checksum: Option<Checksum>,
    /// Lines passed so far.
    pub lines: u64,
    /// Unparsed text that the next chunk completes. `context` is the parser's state at its start.
    pub open: Vec<u8>,
    pub context: Context,
    /// `None` while a part has not yet reached a line where parsing can start.
    pub lead: Option<Lead>,
    pub last_entity: Option<EntityId>,
    /// The items, properties and lexemes so far.
    pub entities: u64,
    pub ends_in_statements: Option<bool>,
    pub brackets: Brackets,
    #[serde(default)]
    pub clues: link::Clues,
}

/// The text at the start of a part that continues a line or statement of the previous part. It is empty for the first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lead {
    pub text: Vec<u8>,
    pub lines: u64,
    /// The number of the chunk in which this text ends.
    pub number: u128,
}

impl InputProgress {
    pub fn at_start(name: &str, syntax: Syntax, options: &Options) -> Self {
        let lacks = if syntax == Syntax::Json { &[REDIRECTS, NORMALISED_VALUES][..] } else { &[] };
        let lacks = lacks.iter().map(ToString::to_string).collect();
        Self {
            info: InputInfo { name: name.to_owned(), lacks, ..InputInfo::default() },
            context: Context::new(options.base.as_deref()),
            lead: Some(Lead::default()),
            ..Self::default()
        }
    }

    /// Adds what the next part of the same input found.
    pub fn append(&mut self, part: &Self) {
        self.info.kinds |= part.info.kinds;
        self.info.rejected_lines += part.info.rejected_lines;
        self.info.declared.append(&part.info.declared);
        self.last_entity = part.last_entity.or(self.last_entity);
        self.entities += part.entities;
        self.ends_in_statements = part.ends_in_statements.or(self.ends_in_statements);
        self.brackets.append(part.brackets);
        self.clues.append(part.clues.clone());
    }

    /// Adds what any part of the same input knows of the file, even one in which no line starts.
    pub fn append_source(&mut self, part: &Self) {
        self.info.date = self.info.date.take().or(part.info.date.clone());
        match (&mut self.checksum, &part.checksum) {
            (Some(checksum), Some(next)) => checksum.append(next),
            (None, first) => self.checksum.clone_from(first),
            (Some(_), None) => {}
        }
    }

    /// Why an input that ends here is cut short, although its last line is whole.
    pub fn sign_of_cut(&self) -> Option<&'static str> {
        if self.brackets.is_open() {
            return Some("its JSON array has no closing bracket");
        }
        let declared = &self.info.declared;
        (declared.is_subset() && !declared.complete).then_some("it is an exported subset, and lacks its last line")
    }

    pub fn for_linking(&self, syntax: Syntax) -> link::Input {
        let Self { mut info, entities, last_entity, clues, checksum, .. } = self.clone();
        (info.bytes, info.checksum) = (checksum.as_ref().map(Checksum::bytes), checksum.and_then(|sum| sum.finish()));
        link::Input {
            info,
            is_json: syntax == Syntax::Json,
            entities,
            last_entity,
            clues,
            ends_in_statements: self.ends_in_statements == Some(true),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub task: Task,
    pub log: LogLength,
    pub rejects_bytes: u64,
    pub finished: Vec<InputProgress>,
    pub current: Option<InputProgress>,
    /// Where a finished part starts and ends in the compressed file, and its checksums, which are verified when parts
    /// are joined.
    pub proof: Option<container::PartBoundary>,
    pub linking: Option<link::Progress>,
}

impl State {
    pub fn new(task: Task) -> Self {
        let (log, finished) = Default::default();
        Self { task, log, rejects_bytes: 0, finished, current: None, proof: None, linking: None }
    }

    pub fn rejected_lines(&self) -> u64 {
        self.finished.iter().map(|place| place.info.rejected_lines).sum()
    }
}
