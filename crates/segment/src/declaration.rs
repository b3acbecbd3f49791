//! What an exported dump says that it leaves out, so that it cannot pass for a whole one.
//!
//! A subset has it as triples about the dump's header, which survive shuffling and other RDF tools. Any other export
//! must be exactly its store's triples, so it has it as leading comments. A conversion moves either into the manifest.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wikimill_model::value::Date;
use wikimill_model::{EntityId, Kind, Kinds};

/// What precedes the name of each predicate.
pub const NAMESPACE: &str = wikimill_model::DECLARATIONS;

/// What precedes the name in a comment.
pub const COMMENT: &str = "# wikimill: ";

/// The last triple of a subset.
pub const END: (&str, &str) = ("complete", "true");

/// Bounds the manifest when very many subsets are joined.
const MAX_NAMES: usize = 1024;
const MAX_CITATION_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Declaration {
    /// The selections that made it. Empty unless it is a subset.
    pub selections: BTreeSet<String>,
    /// How many entities those chose from.
    pub source_entities: u64,
    /// It has the P279 edges of classes that it does not otherwise hold.
    pub class_edges: bool,
    /// It has the labels of entities that it does not otherwise hold.
    pub labels: bool,
    /// The dumps that the subset's store was made from.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub sources: BTreeSet<Citation>,
    /// The day that "now" meant in its store, as `2025-03-01`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub today: Option<String>,
    /// The subset's last triple was seen.
    pub complete: bool,
    /// The kinds that its store did not keep.
    pub without: Kinds,
    /// The only languages of its terms. Empty if it has all.
    pub languages: BTreeSet<String>,
    /// What the syntax of its source could not express.
    pub lacks: BTreeSet<String>,
    /// Its source was cut short, perhaps within a known entity.
    pub partial: bool,
    pub cut_entity: Option<EntityId>,
}

/// What names a dump exactly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Citation {
    /// Without directories.
    pub name: String,
    pub date: Option<String>,
    pub bytes: Option<u64>,
    pub checksum: Option<String>,
}

impl Declaration {
    /// What the comments at the start of an input declare.
    pub fn in_comments(head: &[u8]) -> Self {
        let mut declared = Self::default();
        let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
        for line in head.split(|&byte| byte == b'\n').take_while(|line| line.starts_with(b"#")) {
            if let Some(pair) = String::from_utf8_lossy(line).trim_end().strip_prefix(COMMENT) {
                let (name, text) = pair.split_once(' ').unwrap_or((pair, ""));
                declared.add(name, text);
            }
        }
        declared
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_subset(&self) -> bool {
        !self.selections.is_empty()
    }

    pub fn has_language(&self, language: &str) -> bool {
        self.languages.is_empty() || self.languages.contains(language)
    }

    /// Adds one pair of a name and a text. Returns `false` if the name is not one that declarations use.
    pub fn add(&mut self, name: &str, text: &str) -> bool {
        let insert = |names: &mut BTreeSet<String>| {
            names.insert(text.to_owned());
            if names.len() > MAX_NAMES {
                names.pop_last();
            }
        };
        match name {
            "selection" => insert(&mut self.selections),
            "sourceEntities" => self.source_entities = self.source_entities.max(text.parse().unwrap_or(0)),
            "source" => {
                self.sources
                    .extend(serde_json::from_str::<Citation>(text).ok().filter(|_| text.len() <= MAX_CITATION_BYTES));
                if self.sources.len() > MAX_NAMES {
                    self.sources.pop_last();
                }
            }
            "classEdges" => self.class_edges = true,
            "labels" => self.labels = true,
            "today" => self.today = self.today.take().max(Date::parse(text).map(|day| day.to_string())),
            "complete" => self.complete = true,
            "without" => self.without |= text.parse::<Kind>().map_or(Kinds::NONE, Kinds::of),
            "language" => insert(&mut self.languages),
            "lacks" => insert(&mut self.lacks),
            "cutIn" => (self.partial, self.cut_entity) = (true, self.cut_entity.max(text.parse().ok())),
            _ => return false,
        }
        true
    }

    /// The name and text of each triple.
    pub fn pairs(&self) -> Vec<(&'static str, String)> {
        let mut pairs = Vec::from_iter(self.selections.iter().map(|selection| ("selection", selection.clone())));
        pairs.extend((self.source_entities > 0).then(|| ("sourceEntities", self.source_entities.to_string())));
        pairs.extend(self.sources.iter().map(|source| ("source", serde_json::json!(source).to_string())));
        pairs.extend(self.class_edges.then(|| ("classEdges", "true".to_owned())));
        pairs.extend(self.labels.then(|| ("labels", "true".to_owned())));
        pairs.extend(self.today.clone().map(|day| ("today", day)));
        pairs.extend(self.without.iter().map(|kind| ("without", kind.name().to_owned())));
        pairs.extend(self.languages.iter().map(|language| ("language", language.clone())));
        pairs.extend(self.lacks.iter().map(|what| ("lacks", what.clone())));
        pairs.extend(self.partial.then(|| ("cutIn", self.cut_entity.map(|id| id.to_string()).unwrap_or_default())));
        pairs.extend(self.complete.then(|| (END.0, END.1.to_owned())));
        pairs
    }

    /// Adds what another piece of the same input declares.
    pub fn append(&mut self, other: &Self) {
        for (name, text) in other.pairs() {
            self.add(name, &text);
        }
    }
}
