//! Converts between IRIs and [`Term`]s.

use crate::entity::leading_number;
use crate::vocab::{BETA_ONTOLOGY, ONTOLOGY};
use crate::{EntityId, Family, StatementId, StatementName, Term, Vocab, hex};

/// The IRI prefixes of one Wikibase. The default is Wikidata.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Namespaces {
    /// What precedes `entity/`, `prop/`, `reference/` and `value/`.
    pub base: String,
    /// What precedes the id in a `data:` IRI.
    pub data: String,
}

const WIKIDATA: &str = "http://www.wikidata.org/";

impl Namespaces {
    /// Wikidata's own [`Self::base`].
    pub const WIKIDATA: &str = WIKIDATA;
}

impl Default for Namespaces {
    fn default() -> Self {
        Self { base: WIKIDATA.into(), data: "https://www.wikidata.org/wiki/Special:EntityData/".into() }
    }
}

impl Namespaces {
    /// Parses an unescaped IRI. One that is not recognised becomes [`Term::Iri`].
    #[inline(always)]
    pub fn term<'a>(&self, iri: &'a str) -> Term<'a> {
        self.with_term(iri, |term| term)
    }

    /// Calls `take` with [`Self::term`] of `iri`. `take` is inlined once for each kind of term, so the term stays in
    /// registers.
    #[inline(always)]
    pub fn with_term<'a, T>(&self, iri: &'a str, mut take: impl FnMut(Term<'a>) -> T) -> T {
        if crate::simd::starts_with::<2>(iri.as_bytes(), self.base.as_bytes())
            && let Some(taken) = Self::with_term_under_base(&iri[self.base.len()..], &mut take)
        {
            return taken;
        }
        match Vocab::from_iri(iri) {
            Some(vocab) => take(Term::Vocab(vocab)),
            None => take(self.rare_term(iri)),
        }
    }

    fn rare_term<'a>(&self, iri: &'a str) -> Term<'a> {
        let data = || EntityId::parse(iri.strip_prefix(self.data.as_str())?.as_bytes()).map(Term::Data);
        let beta = || Vocab::from_iri(&[ONTOLOGY, iri.strip_prefix(BETA_ONTOLOGY)?].concat()).map(Term::BetaVocab);
        data().or_else(beta).unwrap_or(Term::Iri(iri))
    }

    #[inline(always)]
    fn with_term_under_base<'a, T>(path: &'a str, take: &mut impl FnMut(Term<'a>) -> T) -> Option<T> {
        if let Some(local) = path.strip_prefix("prop/") {
            let (family, digits) = split_family(local.as_bytes())?;
            let (number, []) = leading_number(digits)? else { return None };
            Some(take(Term::Property(family, number)))
        } else if let Some(local) = path.strip_prefix("entity/") {
            match local.strip_prefix("statement/") {
                Some(name) => Some(take(Term::statement(name)?)),
                None => Some(take(Term::Entity(EntityId::parse(local.as_bytes())?))),
            }
        } else {
            let hashed = || {
                path.strip_prefix("reference/")
                    .map_or_else(|| Term::value(path.strip_prefix("value/")?), Term::reference)
            };
            Some(take(hashed()?))
        }
    }

    /// Appends the unescaped IRI of `term`. Literals, blank nodes and stored ids have none, and give `false`.
    #[inline]
    pub fn write_iri(&self, term: Term<'_>, out: &mut Vec<u8>) -> bool {
        let mut start = |path: &str| {
            out.extend_from_slice(self.base.as_bytes());
            out.extend_from_slice(path.as_bytes());
        };
        match term {
            Term::Entity(id) => {
                start("entity/");
                id.write(out);
            }
            Term::Property(family, number) => {
                start("prop/");
                out.extend_from_slice(family.path().as_bytes());
                EntityId::property(number).write(out);
            }
            Term::Statement(id) => {
                start("entity/statement/");
                id.write(b'-', out);
            }
            Term::Reference(hash) => {
                start("reference/");
                out.extend_from_slice(hex::encode(&hash, b'a').as_flattened());
            }
            Term::Value(hash) => {
                start("value/");
                out.extend_from_slice(hex::encode(&hash, b'a').as_flattened());
            }
            Term::Data(id) => {
                out.extend_from_slice(self.data.as_bytes());
                id.write(out);
            }
            Term::Vocab(vocab) => out.extend_from_slice(vocab.iri().as_bytes()),
            Term::BetaVocab(vocab) => out.extend_from_slice(vocab.iri().replace(ONTOLOGY, BETA_ONTOLOGY).as_bytes()),
            Term::Iri(iri) => out.extend_from_slice(iri.as_bytes()),
            _ => return false,
        }
        true
    }
}

/// Splits the text after `prop/` into the family and the property's digits: `direct/P31` gives `Wdt` and `31`.
#[inline(always)]
fn split_family(local: &[u8]) -> Option<(Family, &[u8])> {
    use Family::*;
    let (rest, [simple, value, normalized]) = match local.first()? {
        b'P' => return Some((P, &local[1..])),
        b'd' => {
            let normalized = || Some((Wdtn, local.strip_prefix(b"direct-normalized/P")?));
            return local.strip_prefix(b"direct/P").map(|digits| (Wdt, digits)).or_else(normalized);
        }
        b's' => (local.strip_prefix(b"statement/")?, [Ps, Psv, Psn]),
        b'q' => (local.strip_prefix(b"qualifier/")?, [Pq, Pqv, Pqn]),
        b'r' => (local.strip_prefix(b"reference/")?, [Pr, Prv, Prn]),
        _ => return Some((Wdno, local.strip_prefix(b"novalue/P")?)),
    };
    match rest {
        [b'P', digits @ ..] => Some((simple, digits)),
        [b'v', b'a', b'l', b'u', b'e', b'/', b'P', digits @ ..] => Some((value, digits)),
        _ => Some((normalized, rest.strip_prefix(b"value-normalized/P")?)),
    }
}

impl<'a> Term<'a> {
    /// Parses the local name of a statement, such as `Q42-F078E5B3-…`. `None` unless it starts with an entity id.
    #[inline]
    pub fn statement(local: &'a str) -> Option<Self> {
        let (&letter, rest) = local.as_bytes().split_first()?;
        let (owner, [b'-', tail @ ..]) = EntityId::parse_after(letter.to_ascii_uppercase(), rest)? else { return None };
        let name = match hex::decode_uuid(tail) {
            Some((uuid, case)) if !case.upper => StatementName::LowerUuid(uuid),
            Some((uuid, case)) if !case.lower => StatementName::UpperUuid(uuid),
            _ if tail.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)) => {
                StatementName::Text(&local[local.len() - tail.len()..])
            }
            _ => return None,
        };
        Some(Self::Statement(StatementId { owner, lower_case_owner: letter.is_ascii_lowercase(), name }))
    }

    /// The reference with this local name, if it is 40 lower-case hex digits.
    #[inline]
    pub fn reference(local: &str) -> Option<Self> {
        hex::decode::<20, 40>(local.as_bytes()).and_then(|(hash, case)| (!case.upper).then_some(Self::Reference(hash)))
    }

    /// The value node with this local name, if it is 32 lower-case hex digits.
    #[inline]
    pub fn value(local: &str) -> Option<Self> {
        hex::decode::<16, 32>(local.as_bytes()).and_then(|(hash, case)| (!case.upper).then_some(Self::Value(hash)))
    }
}

impl StatementId<'_> {
    /// Appends owner, `separator` and name: RDF separates them with `-`, JSON with `$`.
    #[inline]
    pub fn write(&self, separator: u8, out: &mut Vec<u8>) {
        let start = out.len();
        self.owner.write(out);
        if self.lower_case_owner {
            out[start].make_ascii_lowercase();
        }
        out.push(separator);
        match &self.name {
            StatementName::LowerUuid(uuid) => hex::write_uuid(uuid, b'a', out),
            StatementName::UpperUuid(uuid) => hex::write_uuid(uuid, b'A', out),
            StatementName::Text(text) => out.extend_from_slice(text.as_bytes()),
        }
    }
}
