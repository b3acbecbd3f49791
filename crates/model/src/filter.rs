//! The kinds of data in a dump, and which of them a conversion keeps.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Family, Tag, TermId, Triple, Vocab};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Labels, descriptions and aliases.
    Terms,
    /// Best-rank values: all that a truthy dump has of statements.
    Claims,
    /// Statement nodes with their ranks, qualifiers and value nodes.
    Statements,
    References,
    Sitelinks,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Terms, Self::Claims, Self::Statements, Self::References, Self::Sitelinks];

    pub const fn name(self) -> &'static str {
        ["terms", "claims", "statements", "references", "sitelinks"][self as usize]
    }

    /// The kind of a triple with this subject and predicate. Revisions, types, redirects and definitions have none.
    #[inline(always)]
    pub fn of(subject: Tag, predicate: TermId) -> Option<Self> {
        use Vocab::*;
        match (subject, predicate.as_vocab(), predicate.as_property()) {
            (Tag::Reference, ..) | (_, Some(WasDerivedFrom), _) => Some(Self::References),
            (Tag::Statement | Tag::Value, ..) | (_, Some(Rank), _) => Some(Self::Statements),
            (_, _, Some((Family::Wdt | Family::Wdtn, _))) => Some(Self::Claims),
            (_, _, Some((Family::Pr | Family::Prv | Family::Prn, _))) => Some(Self::References),
            (_, _, Some(_)) => Some(Self::Statements),
            (Tag::Entity, Some(Label | PrefLabel | Name | Description | AltLabel), _) => Some(Self::Terms),
            (Tag::Iri, Some(About | InLanguage | IsPartOf | Name | Badge | WikiGroup), _) => Some(Self::Sitelinks),
            _ => None,
        }
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|kind| kind.name() == name.trim());
        found.ok_or_else(|| format!("the kinds are {}", Kinds::ALL))
    }
}

/// A set of [`Kind`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Kind>", into = "Vec<Kind>")]
pub struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0b11111);

    pub const fn of(kind: Kind) -> Self {
        Self(1 << kind as u8)
    }

    pub const fn contains(self, kind: Kind) -> bool {
        self.0 & Self::of(kind).0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL.into_iter().filter(move |&kind| self.contains(kind))
    }

    /// The kinds of data that an input must contain if it uses this predicate. For example, `wikibase:sitelinks 0`
    /// shows that the dump includes sitelinks, although this entity has none.
    #[inline]
    pub(crate) fn implied_by(predicate: TermId) -> Self {
        const FULL: u8 = Kinds::of(Kind::Statements).0 | Kinds::of(Kind::References).0;
        static BY_VOCAB: [u8; 256] = {
            let mut kinds = [0; 256];
            kinds[Vocab::Label as usize] = Kinds::of(Kind::Terms).0;
            kinds[Vocab::Description as usize] = Kinds::of(Kind::Terms).0;
            kinds[Vocab::AltLabel as usize] = Kinds::of(Kind::Terms).0;
            kinds[Vocab::InLanguage as usize] = Kinds::of(Kind::Sitelinks).0;
            kinds[Vocab::IsPartOf as usize] = Kinds::of(Kind::Sitelinks).0;
            kinds[Vocab::SitelinkCount as usize] = Kinds::of(Kind::Sitelinks).0;
            kinds[Vocab::StatementCount as usize] = FULL | Kinds::of(Kind::Claims).0;
            kinds
        };
        static BY_FAMILY: [u8; 16] = {
            let mut kinds = [0; 16];
            kinds[Family::Wdt as usize] = Kinds::of(Kind::Claims).0;
            // Statements imply their best-rank values.
            kinds[Family::P as usize] = FULL | Kinds::of(Kind::Claims).0;
            kinds
        };
        let (vocab, family) = (BY_VOCAB[predicate.index() & 255], BY_FAMILY[predicate.index() & 15]);
        let tag = predicate.tag();
        Self(vocab * u8::from(matches!(tag, Tag::Vocab | Tag::BetaVocab)) + family * u8::from(tag == Tag::Property))
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Kinds {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl FromIterator<Kind> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::NONE, |set, kind| set | Self::of(kind))
    }
}

impl From<Vec<Kind>> for Kinds {
    fn from(kinds: Vec<Kind>) -> Self {
        kinds.into_iter().collect()
    }
}

impl From<Kinds> for Vec<Kind> {
    fn from(kinds: Kinds) -> Self {
        kinds.iter().collect()
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.iter().map(Kind::name).collect::<Vec<_>>().join(", "))
    }
}

/// Which triples a conversion keeps. A set that is `None` allows everything, and so does the default filter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFilter {
    pub kinds: Kinds,
    /// Languages of labels, descriptions and aliases.
    pub languages: Option<BTreeSet<String>>,
    /// Properties whose claims are kept.
    pub claims_of: Option<BTreeSet<u32>>,
    /// Properties whose statements are kept, with all their qualifiers.
    pub statements_of: Option<BTreeSet<u32>>,
    /// Properties whose statements are wanted for more than the precision of dates. Of the others, a scanner may drop
    /// an entity's statements if none of them has a date as its value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undated_statements_of: Option<BTreeSet<u32>>,
    /// Hosts whose articles are kept.
    pub hosts: Option<BTreeSet<String>>,
    /// Whether to keep one unwanted triple of an entity that has no wanted one, so that it still gets a table row.
    pub every_entity: bool,
}

impl Default for InputFilter {
    fn default() -> Self {
        Self {
            kinds: Kinds::ALL,
            languages: None,
            claims_of: None,
            statements_of: None,
            undated_statements_of: None,
            hosts: None,
            every_entity: false,
        }
    }
}

fn allows<T: Ord + std::borrow::Borrow<K>, K: Ord + ?Sized>(set: &Option<BTreeSet<T>>, member: &K) -> bool {
    set.as_ref().is_none_or(|set| set.contains(member))
}

impl InputFilter {
    /// Keeps only these kinds and languages. `mul` is always added, since it is the fallback label of every language.
    pub fn slim(kinds: Kinds, languages: Option<Vec<String>>) -> Self {
        let with_mul =
            |tags: Vec<String>| tags.iter().map(|tag| tag.trim().to_lowercase()).chain(["mul".into()]).collect();
        Self { kinds, languages: languages.map(with_mul), ..Self::default() }
    }

    /// This filter, but also keeping the statements from which the wanted claims follow in an input without `wdt:`
    /// triples.
    pub fn with_statements_of_claims(&self) -> Self {
        let mut wider = self.clone();
        if self.kinds.contains(Kind::Claims) && self.claims_of.as_ref().is_none_or(|claims| !claims.is_empty()) {
            wider.kinds |= Kinds::of(Kind::Statements);
            let both = self.claims_of.as_ref().zip(self.statements_of.as_ref());
            wider.statements_of = both.map(|(claims, statements)| claims | statements);
        }
        wider
    }

    /// Whether it keeps a property's claims and drops its statements.
    #[inline]
    pub(crate) fn keeps_only_claims_of(&self, property: u32) -> bool {
        let keeps = |kind, properties| self.kinds.contains(kind) && allows(properties, &property);
        !keeps(Kind::Statements, &self.statements_of) && keeps(Kind::Claims, &self.claims_of)
    }

    #[inline]
    pub fn wants_only_dates_of(&self, property: u32) -> bool {
        !allows(&self.undated_statements_of, &property)
    }

    #[inline]
    pub fn keeps_language(&self, language: &str) -> bool {
        match &self.languages {
            // Usually only two or three languages are kept, and comparing a few bytes inline beats calling `memcmp`.
            Some(few) if few.len() <= 4 => few.iter().any(|kept| kept.bytes().eq(language.bytes())),
            many => allows(many, language),
        }
    }

    /// Whether a triple with this subject and predicate may be kept.
    #[inline]
    pub(crate) fn admits<'a>(&self, subject: TermId, predicate: TermId, subject_iri: impl FnOnce() -> &'a str) -> bool {
        let kind = Kind::of(subject.tag(), predicate);
        if kind.is_some_and(|kind| !self.kinds.contains(kind)) {
            return false;
        }
        match predicate.as_property() {
            Some((Family::Wdt | Family::Wdtn, number)) => allows(&self.claims_of, &number),
            Some((Family::P | Family::Ps | Family::Psv | Family::Psn, number)) => allows(&self.statements_of, &number),
            _ if subject.tag() == Tag::Iri && self.hosts.is_some() => {
                let host = subject_iri().strip_prefix("https://").and_then(|rest| rest.split_once('/'));
                // An entity IRI wrongly written with `https` is kept, so that a later check can report it.
                host.is_none_or(|(host, path)| allows(&self.hosts, host) || path.starts_with("entity/"))
            }
            _ => true,
        }
    }

    /// The second half of the test after [`Self::admits`], for what depends on the object, such as a label's language.
    #[inline]
    pub(crate) fn admits_object<'a>(&self, triple: Triple, language: impl FnOnce() -> &'a str) -> bool {
        let Triple { subject, predicate, object } = triple;
        if object.tag() == Tag::Tagged {
            return Kind::of(subject.tag(), predicate) != Some(Kind::Terms) || self.keeps_language(language());
        }
        match (predicate.as_vocab(), object.as_vocab(), object.as_property()) {
            (Some(Vocab::Type), Some(Vocab::Article), _) => self.kinds.contains(Kind::Sitelinks),
            (Some(Vocab::Type), _, Some((Family::Wdno, number))) if subject.tag() == Tag::Entity => {
                self.kinds.contains(Kind::Claims) && allows(&self.claims_of, &number)
            }
            _ => true,
        }
    }
}
