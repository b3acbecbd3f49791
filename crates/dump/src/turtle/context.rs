//! The parser state that carries over from one piece of Turtle to the next: prefixes, base and any unfinished
//! statement.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wikimill_model::{Family, Namespaces};

/// The base is kept as a prefix, under a name that no prefix can have.
pub(super) const BASE: &str = "@base";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Expect {
    #[default]
    Statement,
    Predicate,
    Object,
    /// A line was rejected. The next line's indentation will tell what to expect.
    Resync {
        after_comma: bool,
    },
}

/// An unfinished statement, with its terms as text. A term is empty if it was on a rejected line and could not be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct OpenStatement<S> {
    pub expect: Expect,
    pub subject: S,
    pub predicate: S,
}

/// The parser's state between two pieces of text.
///
/// A scan that starts in mid-file has to guess the prefixes. It records each guess that it uses, so that
/// [`Context::advance_to`] can check them once the text before it has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    declared: BTreeMap<String, String>,
    guessed: BTreeMap<String, String>,
    relied_on: BTreeMap<String, Option<String>>,
    pub(super) open: OpenStatement<String>,
}

impl Context {
    /// The start of a document. Without a base, relative IRIs stay as they are written.
    pub fn new(base: Option<&str>) -> Self {
        Self { declared: base.map(|base| (BASE.into(), base.into())).into_iter().collect(), ..Self::default() }
    }

    /// A context for a scan that starts later in the file. It guesses that the prefixes known so far still hold.
    pub fn guess(&self) -> Self {
        Self { guessed: self.guessed.clone().into_iter().chain(self.declared.clone()).collect(), ..Self::default() }
    }

    /// Also guesses the prefixes that Wikibase has used over the years, in case their declarations have not been read
    /// yet.
    pub fn with_usual_names(mut self, namespaces: &Namespaces) -> Self {
        let (statement, reference, value) = ("entity/statement/", "reference/", "value/");
        let nodes = [
            ("s", statement),
            ("wds", statement),
            ("ref", reference),
            ("wdref", reference),
            ("v", value),
            ("wdv", value),
        ];
        let families =
            Family::ALL.map(|family| (format!("{family:?}").to_lowercase(), format!("prop/{}", family.path())));
        for (name, path) in nodes.map(|(name, path)| (name.to_owned(), path.to_owned())).into_iter().chain(families) {
            self.guessed.entry(name).or_insert(namespaces.base.clone() + &path);
        }
        self
    }

    /// Advances to the end of the following text, whose scan ended with the context `next`. Returns `false` and stays
    /// where it is if that scan guessed a prefix wrongly, or started within a statement.
    pub fn advance_to(&mut self, next: &Self) -> bool {
        let fits = self.open.expect == Expect::Statement
            && next.relied_on.iter().all(|(name, guess)| self.lookup(name) == guess.as_deref());
        if fits {
            self.declared.extend(next.declared.clone());
            self.open = next.open.clone();
        }
        fits
    }

    pub(super) fn lookup(&mut self, name: &str) -> Option<&str> {
        if let Some(iri) = self.declared.get(name) {
            return Some(iri);
        }
        let guess = self.guessed.get(name);
        if !self.relied_on.contains_key(name) {
            self.relied_on.insert(name.to_owned(), guess.cloned());
        }
        guess.map(String::as_str)
    }

    /// Declares a prefix, and returns whether its IRI changed.
    pub(super) fn declare(&mut self, name: &str, iri: &str) -> bool {
        let changed = self.declared.get(name).or(self.guessed.get(name)).is_none_or(|known| known != iri);
        self.declared.insert(name.to_owned(), iri.to_owned());
        changed
    }
}
