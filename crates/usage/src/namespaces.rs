//! A wiki's namespace names. They convert between the `page` table's (14, `Physics`) and a sitelink's
//! `Category:Physics`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use wikimill_disk::Error;

use crate::table::{TableFile, WorkDirectory};

/// The English names that every Wikimedia wiki accepts.
const CANONICAL: [(i32, &str); 20] = [
    (-2, "Media"),
    (-1, "Special"),
    (0, ""),
    (1, "Talk"),
    (2, "User"),
    (3, "User talk"),
    (4, "Project"),
    (5, "Project talk"),
    (6, "File"),
    (7, "File talk"),
    (8, "MediaWiki"),
    (9, "MediaWiki talk"),
    (10, "Template"),
    (11, "Template talk"),
    (12, "Help"),
    (13, "Help talk"),
    (14, "Category"),
    (15, "Category talk"),
    (828, "Module"),
    (829, "Module talk"),
];

/// `Project` and its talk namespace, which every wiki names after itself.
pub(crate) const PROJECT: [i32; 2] = [4, 5];

pub(crate) fn is_standard(number: i32) -> bool {
    Namespaces::canonical().by_number.contains_key(&number)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Namespace {
    /// The local name; empty for articles.
    pub name: String,
    /// Other names that are accepted, the canonical one among them.
    pub aliases: Vec<String>,
    /// Whether a title's first letter keeps its case, as on Wiktionary. `None` without a siteinfo file.
    pub case_sensitive: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Namespaces {
    pub by_number: BTreeMap<i32, Namespace>,
    /// The content language, if the siteinfo file gave it.
    pub language: Option<String>,
}

/// A page's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Title<'a> {
    pub namespace: i32,
    /// As a sitelink spells it: with spaces and the namespace's local name.
    pub prefixed: Cow<'a, str>,
}

impl Namespaces {
    /// The default names, for a wiki whose siteinfo file was not imported.
    pub fn canonical() -> &'static Self {
        static NAMES: LazyLock<Namespaces> = LazyLock::new(|| {
            let namespace = |name: &str| {
                let aliases = Vec::from_iter(name.strip_prefix("File").map(|rest| format!("Image{rest}")));
                Namespace { name: name.into(), aliases, case_sensitive: None }
            };
            Namespaces { by_number: CANONICAL.map(|(number, name)| (number, namespace(name))).into(), language: None }
        });
        &NAMES
    }

    pub(crate) fn open(directory: &Path, file: &TableFile) -> Result<Self, Error> {
        let blobs = file.open(directory)?;
        serde_json::from_slice(blobs.get(0)?).map_err(|error| Error::damaged(blobs.path(), error))
    }

    pub(crate) fn write(&self, work_directory: &WorkDirectory) -> Result<TableFile, Error> {
        let json = serde_json::to_vec(self).expect("names and numbers always serialize");
        work_directory.write("namespaces", |writer| writer.push(0, &json))
    }

    /// The namespace that a prefix names, in any case. `NS100` names one whose name is unknown.
    pub fn number(&self, prefix: &str) -> Option<i32> {
        fn folded(text: &str) -> impl Iterator<Item = char> {
            text.trim_matches([' ', '_']).chars().flat_map(char::to_lowercase).map(|c| if c == '_' { ' ' } else { c })
        }
        let is_named = |namespace: &Namespace| {
            [&namespace.name].into_iter().chain(&namespace.aliases).any(|name| folded(name).eq(folded(prefix)))
        };
        let named = self.by_number.iter().find(|(number, namespace)| **number != 0 && is_named(namespace));
        named.map(|(&number, _)| number).or_else(|| {
            let number = prefix.strip_prefix("NS")?.parse().ok()?;
            (number >= 100 && !self.by_number.contains_key(&number)).then_some(number)
        })
    }

    /// A prefixed title's namespace, and the title within it.
    #[inline]
    pub fn split<'a>(&self, title: &'a str) -> (i32, &'a str) {
        let prefixed = title.split_once(':').and_then(|(prefix, name)| Some((self.number(prefix)?, name)));
        prefixed.map_or((0, title), |(number, name)| (number, name.trim_start_matches([' ', '_'])))
    }

    /// The title `name` with each prefix of the namespace, such as `File:A` and `Image:A`. Articles have no prefix, and
    /// give nothing.
    pub(crate) fn spellings(&self, number: i32, name: &str) -> impl Iterator<Item = Cow<'_, str>> {
        let namespace = self.by_number.get(&number).filter(|_| number != 0);
        let prefixes = namespace.into_iter().flat_map(|namespace| namespace.aliases.iter().chain([&namespace.name]));
        prefixes.map(move |prefix| format!("{prefix}:{name}").into())
    }

    pub(crate) fn title<'a>(&self, namespace: i32, name: &'a [u8]) -> Title<'a> {
        let name = String::from_utf8_lossy(name);
        let prefixed = match self.by_number.get(&namespace) {
            _ if namespace == 0 => name,
            Some(known) => format!("{}:{name}", known.name).into(),
            None => format!("NS{namespace}:{name}").into(),
        };
        Title { namespace, prefixed }
    }
}
