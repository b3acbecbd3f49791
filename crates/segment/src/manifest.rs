//! The one small file that names all others and says what the store holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wikimill_disk::FileDigest;
use wikimill_disk::publish::Format;
use wikimill_model::{EntityId, InputFilter, Kind, Kinds, Namespaces};

use crate::declaration::Citation;
use crate::{Declaration, Index};

pub const FORMAT: Format = Format { name: "wikimill-store", version: 2 };
pub const MANIFEST_FILE: &str = "manifest";

/// What JSON dumps cannot give, for [`Manifest::lacks`].
pub const REDIRECTS: &str = "redirects";
pub const NORMALISED_VALUES: &str = "normalised values";

macro_rules! tables {
    ($($variant:ident = $name:literal: $holds:literal,)*) => {
        /// The files of a store.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Table { $(#[doc = $holds] #[serde(rename = $name)] $variant,)* }

        impl Table {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            /// What the file holds, in a few words.
            pub const fn holds(self) -> &'static str {
                [$($holds,)*][self as usize]
            }
        }
    };
}

tables! {
    Pages = "pages": "entities: terms, claims, statements",
    CommonTexts = "common-texts": "descriptions that many entities share",
    Nodes = "nodes": "references, value nodes, other subjects",
    NodeSubjects = "node-subjects": "subject to node",
    Uses = "uses": "local to dictionary ids",
    References = "references": "dictionary: reference hashes",
    Values = "values": "dictionary: value hashes",
    Iris = "iris": "dictionary: other IRIs, with their FST",
    Blanks = "blanks": "dictionary: blank nodes",
    Entities = "entities": "entity ids",
    Records = "records": "entity to page",
    RedirectSources = "redirect-sources": "merged ids",
    RedirectTargets = "redirect-targets": "their targets",
    Postings = "postings": "bitmaps of classes, properties and sites",
    Titles = "titles": "article titles, with their FST",
    TitleItems = "title-items": "title to item",
    TitleFlags = "title-flags": "title to language and flags",
    LinkItems = "link-items": "items with sitelinks",
    LinkStarts = "link-starts": "where their titles start",
    LinkTitles = "link-titles": "their titles",
    TitleRanks = "title-ranks": "title to its item's number of sitelinks",
    ExternalIds = "external-ids": "indexed values, with their FST",
    ExternalIdStarts = "external-starts": "value to its first holder",
    ExternalIdHolders = "external-holders": "the entities that hold them",
    Columns = "columns": "each property's statements and each language's labels",
    ColumnSymbols = "column-symbols": "what the columns' texts are compressed with",
    Reverse = "reverse": "values and subclasses to their entities",
    Names = "names": "folded labels, aliases and titles, with their FST",
    NameStarts = "name-starts": "name to its first bearer",
    NameBearers = "name-bearers": "the entities that bear them",
    NamePeaks = "name-peaks": "where the most popular bearers are",
    Removed = "removed": "ids that updates deleted or merged",
    RemovedRevisions = "removed-revisions": "their last revisions",
}

impl Table {
    /// Whether `file` is named as some table's or layer's file is. Anything else in a store's directory is the user's.
    pub fn names(file: &Path) -> bool {
        file.file_name().and_then(|name| name.to_str()?.split_once('.')).is_some_and(|(table, digest)| {
            digest.len() == 16
                && u64::from_str_radix(digest, 16).is_ok()
                && (table == LayerFile::NAME || Self::ALL.iter().any(|known| known.name() == table))
        })
    }

    /// The content's digest is in the name, so a new store's files can stand beside the old one's until it is replaced.
    pub fn path(self, directory: &Path, digest: FileDigest) -> PathBuf {
        directory.join(format!("{}.{:016x}", self.name(), digest.hash))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub namespaces: Namespaces,
    /// What the conversion was told to keep.
    #[serde(rename = "keep")]
    pub filter: InputFilter,
    pub inputs: Vec<InputInfo>,
    pub counts: Counts,
    /// In the order of their numbers, which is that of their hosts.
    pub sites: Vec<SiteEntry>,
    /// The `schema:inLanguage` tags that sitelinks refer to by number.
    pub link_languages: Vec<String>,
    /// Some entity links to a statement whose name does not start with that entity's id.
    pub has_stray_statements: bool,
    /// Some property of some entity has statements but no `wdt:` triples, so its best-rank values follow from the ranks.
    #[serde(default)]
    pub has_implied_claims: bool,
    /// The latest `schema:dateModified` of an entity, or empty if none has one. Release 0.1.0 did not record it.
    #[serde(default)]
    pub newest_edit: Option<String>,
    /// Many quantities have a unit and none has a normalised value, as in the export of a store made from JSON.
    #[serde(default)]
    pub has_only_raw_quantities: bool,
    /// Statements, qualifiers, references and aliases are in the order of the input. Release 0.1.0 sorted them.
    #[serde(default)]
    pub has_order: bool,
    /// It holds a selection from a larger dump.
    #[serde(default)]
    pub is_subset: bool,
    /// How many revisions of entities a newer one replaced.
    #[serde(default)]
    pub superseded_revisions: u64,
    /// What [`Segment::external_ids`](crate::Segment::external_ids) covers. If nothing, its tables are absent.
    pub index: Index,
    /// The names of the columns of labels and descriptions, ascending.
    #[serde(default)]
    pub term_columns: Vec<String>,
    #[serde(default)]
    pub column_contents: ColumnContents,
    pub tables: BTreeMap<Table, FileDigest>,
    /// Absent if the store was never updated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updates: Option<Updates>,
}

/// What a segment's columns hold besides labels and statements.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnContents {
    /// The languages whose descriptions have a column, in lower case and ascending.
    pub descriptions: Vec<String>,
    /// Rows with a dated statement have the ids of their statements.
    pub statement_ids: bool,
    /// A description that is among the common texts is only its number.
    pub common_texts: bool,
}

impl Default for ColumnContents {
    /// For a manifest that does not say.
    fn default() -> Self {
        Self { descriptions: vec!["en".into(), "mul".into()], statement_ids: false, common_texts: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Updates {
    pub commits: u64,
    /// The store's date with them: the later of its dump's and of the newest edit that was applied.
    pub date: Option<String>,
    /// Every edit before this time, in seconds since 1970, has been applied. Only the feeds of a repository set it.
    pub cursor: Option<u64>,
    /// The oldest first. Compacting leaves none.
    pub layers: Vec<LayerFile>,
    /// Of the base and the layers together.
    pub counts: Counts,
}

/// Names the one file of a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayerFile {
    pub bytes: u64,
    /// The table at its end, which describes the others.
    pub header: FileDigest,
}

impl LayerFile {
    const NAME: &str = "layer";

    pub fn path(self, directory: &Path) -> PathBuf {
        directory.join(format!("{}.{:016x}", Self::NAME, self.header.hash))
    }
}

/// One of the dumps that a store was made from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputInfo {
    pub name: String,
    /// The date that the conversion was given, or else the earliest time in its headers, or else the date in its name.
    pub date: Option<String>,
    /// The date is not from its header, so its triples do not tell it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_given_date: bool,
    /// Its size as it was read, before decompression. Release 0.1.0 recorded neither this nor the checksum.
    #[serde(default)]
    pub bytes: Option<u64>,
    /// Of the same bytes: the method's name, a colon and hex digits.
    #[serde(default)]
    pub checksum: Option<String>,
    /// What it had, whether or not that was kept.
    pub kinds: Kinds,
    /// What its syntax cannot express.
    pub lacks: BTreeSet<String>,
    /// It was cut short.
    pub partial: bool,
    /// The entity in which it was cut.
    pub cut_entity: Option<EntityId>,
    pub rejected_lines: u64,
    /// What it says that it leaves out.
    #[serde(default, skip_serializing_if = "Declaration::is_empty")]
    pub declared: Declaration,
}

impl InputInfo {
    /// Corrects what the input's triples suggest by what it declares. Call it once the input has been read.
    pub fn apply_declaration(&mut self) {
        self.kinds = self.kinds.iter().filter(|&kind| !self.declared.without.contains(kind)).collect();
        self.lacks.extend(self.declared.lacks.iter().cloned());
        self.partial |= self.declared.partial;
        self.cut_entity = self.cut_entity.or(self.declared.cut_entity);
    }

    /// Its name without the directories, which mean nothing on another machine.
    pub fn file_name(&self) -> &str {
        self.name.rsplit(std::path::is_separator).next().unwrap_or_default()
    }

    pub fn citation(&self) -> Citation {
        let (name, date, checksum) = (self.file_name().to_owned(), self.date.clone(), self.checksum.clone());
        Citation { name, date, bytes: self.bytes, checksum }
    }

    /// `full`, `truthy`, or `other` for RDF without Wikidata's claims.
    pub fn flavour(&self) -> &'static str {
        flavour(self.kinds)
    }
}

fn flavour(kinds: Kinds) -> &'static str {
    match (kinds.contains(Kind::Statements), kinds.contains(Kind::Claims)) {
        (true, _) => "full",
        (false, true) => "truthy",
        (false, false) => "other",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Distinct triples.
    pub triples: u64,
    /// Entities that are the subject of a triple, redirects aside.
    pub entities: u64,
    pub redirects: u64,
    pub sitelinks: u64,
    /// Sitelinks whose article an item with a newer revision links to as well.
    pub sitelink_conflicts: u64,
    /// Articles whose URL does not follow from host and title.
    pub irregular_urls: u64,
    pub references: u64,
    pub values: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteEntry {
    pub host: String,
    /// The number of its first title.
    pub first_title: u64,
}

impl Manifest {
    /// What `info --json` shows.
    pub fn summary(&self) -> serde_json::Value {
        let files = self.tables.iter().map(|(table, digest)| (table.name().to_owned(), digest.file_bytes().into()));
        let mut info = serde_json::json!({
            "kind": self.flavour(),
            "date": self.date(),
            "partial": self.is_partial(),
            "subset": self.is_subset,
            "superseded_revisions": self.superseded_revisions,
            "holds": self.kinds(),
            "languages": self.filter.languages,
            "indexed": Vec::from_iter(self.index.properties.iter().map(|number| format!("P{number}"))),
            "layers": 1 + self.layers().len(),
            "updates": self.updates.as_ref().map_or(0, |updates| updates.commits),
            "cursor": self.cursor(),
            "sites": self.sites.len(),
            "inputs": self.inputs,
            "bytes": self.bytes(),
            "files": serde_json::Map::from_iter(files),
        });
        for (name, count) in serde_json::json!(self.counts).as_object().into_iter().flatten() {
            info[name] = count.clone();
        }
        info
    }

    /// What it takes to cite the inputs: a list with the `name`, `date`, `bytes` and `checksum` of each.
    pub fn citations(&self) -> serde_json::Value {
        let cite = |input: &InputInfo| {
            let mut citation = serde_json::json!(input.citation());
            if !input.declared.sources.is_empty() {
                citation["sources"] = serde_json::json!(input.declared.sources);
            }
            citation
        };
        self.inputs.iter().map(cite).collect()
    }

    /// Whether it may have **stubs**: entities of which a subset brought only labels or P279 edges.
    pub fn may_have_stubs(&self) -> bool {
        self.inputs.iter().any(|input| input.declared.labels || input.declared.class_edges)
    }

    /// The kinds that the inputs had, whether or not they were kept.
    pub fn input_kinds(&self) -> Kinds {
        self.inputs.iter().fold(Kinds::NONE, |kinds, input| kinds | input.kinds)
    }

    /// The kinds that the store holds.
    pub fn kinds(&self) -> Kinds {
        self.input_kinds() & self.filter.kinds
    }

    /// The languages of the inputs' terms, if each input declares that it has only some.
    pub fn input_languages(&self) -> Option<BTreeSet<String>> {
        let with_terms = self.inputs.iter().filter(|input| input.kinds.contains(Kind::Terms));
        let declared = Vec::from_iter(with_terms.map(|input| &input.declared.languages));
        let are_limited = !declared.is_empty() && declared.iter().all(|languages| !languages.is_empty());
        are_limited.then(|| declared.into_iter().flatten().cloned().collect())
    }

    /// The selections that a subset was made with; none for a whole store.
    pub fn selections(&self) -> BTreeSet<&str> {
        let declared = self.inputs.iter().flat_map(|input| &input.declared.selections);
        declared.filter(|_| self.is_subset).map(String::as_str).collect()
    }

    /// The fullest [`InputInfo::flavour`] among the inputs.
    pub fn flavour(&self) -> &'static str {
        flavour(self.input_kinds())
    }

    /// The date of the newest input or update.
    pub fn date(&self) -> Option<&str> {
        let updated = self.updates.iter().map(|updates| &updates.date);
        self.inputs.iter().map(|input| &input.date).chain(updated).filter_map(Option::as_deref).max()
    }

    /// See [`Updates::cursor`].
    pub fn cursor(&self) -> Option<u64> {
        self.updates.as_ref()?.cursor
    }

    /// How many seconds the cursor is behind the clock.
    pub fn lag(&self) -> Option<u64> {
        self.cursor().map(|cursor| wikimill_disk::now().saturating_sub(cursor))
    }

    /// Those over the base, the oldest first.
    pub fn layers(&self) -> &[LayerFile] {
        self.updates.as_ref().map_or(&[], |updates| &updates.layers)
    }

    /// The files that it names, if it is in `directory`.
    pub fn files(&self, directory: &Path) -> Vec<PathBuf> {
        let tables = self.tables.iter().map(|(table, &digest)| table.path(directory, digest));
        tables.chain(self.layers().iter().map(|layer| layer.path(directory))).collect()
    }

    /// Whether it has columns and the reverse index. Without them, every question is answered from the pages.
    pub fn has_columns(&self) -> bool {
        self.tables.contains_key(&Table::Columns)
    }

    /// Whether it has the index of names. Without it, a search first builds a temporary one.
    pub fn has_names(&self) -> bool {
        self.tables.contains_key(&Table::Names)
    }

    /// The size of the files that the manifest names.
    pub fn bytes(&self) -> u64 {
        self.tables.values().map(FileDigest::file_bytes).chain(self.layers().iter().map(|layer| layer.bytes)).sum()
    }

    /// Whether any input was cut short.
    pub fn is_partial(&self) -> bool {
        self.inputs.iter().any(|input| input.partial)
    }

    /// Whether no input can express this.
    pub fn lacks(&self, what: &str) -> bool {
        !self.inputs.is_empty() && self.inputs.iter().all(|input| input.lacks.contains(what))
    }
}
