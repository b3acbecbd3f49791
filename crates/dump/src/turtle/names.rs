//! From prefixed names to term ids, without building their IRIs.

use hashbrown::HashMap;
use wide::{u8x16, u8x32};
use wikimill_model::{EntityId, Graph, Namespaces, Tag, Term, TermId};

use super::context::Context;

/// Which kind of term a prefix's names are, such as entities for `wd:`.
enum PrefixKind {
    Entity,
    Data,
    Property(wikimill_model::Family),
    Statement,
    Reference,
    Value,
    Other,
}

impl PrefixKind {
    /// Classifies a prefix by parsing sample IRIs with it, so that the result always agrees with [`Namespaces::term`].
    fn of(iri: &str, namespaces: &Namespaces) -> Self {
        let is = |local: &str, term: Option<Term>| Some(namespaces.term(&[iri, local].concat())) == term;
        let (item, zeros) = (EntityId::item(1), "0".repeat(40));
        match namespaces.term(&[iri, "P1"].concat()) {
            Term::Property(family, 1) => Self::Property(family),
            _ if is("Q1", Some(Term::Entity(item))) => Self::Entity,
            _ if is("Q1", Some(Term::Data(item))) => Self::Data,
            _ if is("Q1-a", Term::statement("Q1-a")) => Self::Statement,
            _ if is(&zeros, Term::reference(&zeros)) => Self::Reference,
            _ if is(&zeros[..32], Term::value(&zeros[..32])) => Self::Value,
            _ => Self::Other,
        }
    }
}

struct Prefix {
    iri: String,
    kind: PrefixKind,
}

/// The prefixes that have been looked up in the context so far.
#[derive(Default)]
pub(super) struct Names {
    /// The key is the prefix's name, which has fewer than 16 bytes, as a number.
    prefixes: HashMap<u128, Prefix>,
    iri: String,
    /// A direct-mapped cache from a whole prefixed name to its id. It holds only vocabulary terms and properties, whose
    /// ids stay valid when the graph is cleared.
    recent: Vec<Option<(Spelling, TermId)>>,
}

/// Up to 31 bytes, padded with zeros.
type Spelling = [u64; 4];

const RECENT_BITS: u32 = 10;

/// The text up to the next space or comma, and its length. `None` unless that is within 32 bytes.
#[inline(always)]
fn spelling(text: &str) -> Option<(Spelling, usize)> {
    static KEPT: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    let bytes = u8x32::from_array(*text.as_bytes().first_chunk()?);
    let ends = bytes.min(u8x32::splat(b' ')).simd_eq(bytes) | bytes.simd_eq(u8x32::splat(b','));
    let length = std::num::NonZero::new(ends.to_bitmask())?.trailing_zeros() as usize;
    let kept = (bytes & u8x32::from_array(*KEPT.as_flattened()[32 - length..].first_chunk()?)).to_array();
    Some((std::array::from_fn(|word| u64::from_le_bytes(kept.as_chunks().0[word])), length))
}

impl Names {
    pub fn forget(&mut self) {
        self.prefixes.clear();
        self.recent.clear();
    }

    /// [`Self::term`] for a name that has probably been seen before, such as a predicate or a class.
    #[inline(always)]
    pub fn common<'a>(&mut self, text: &'a str, context: &mut Context, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        let Some((key, length)) = spelling(text) else { return self.term(text, context, graph) };
        let mixed = key[0] ^ key[1].rotate_left(21) ^ key[2].rotate_left(42);
        let slot = (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS)) as usize;
        if let Some(Some((known, id))) = self.recent.get(slot)
            && *known == key
        {
            return Some((*id, &text[length..]));
        }
        let (id, rest) = self.term(text, context, graph)?;
        if text.len() - rest.len() == length && matches!(id.tag(), Tag::Vocab | Tag::BetaVocab | Tag::Property) {
            self.recent.resize(1 << RECENT_BITS, None);
            self.recent[slot] = Some((key, id));
        }
        Some((id, rest))
    }

    /// The prefix and local name that `text` starts with, and the text after them.
    #[inline(always)]
    fn split<'a, 'p>(
        prefixes: &'p mut HashMap<u128, Prefix>,
        text: &'a str,
        context: &mut Context,
        graph: &Graph,
    ) -> Option<(&'p Prefix, &'a str, &'a str)> {
        let window = window(text.as_bytes());
        let length = name_bytes(window);
        if *window.get(length)? != b':' {
            return None;
        }
        let key = u128::from_le_bytes(window) & ((1 << (8 * length)) - 1);
        let prefix = match prefixes.entry(key) {
            hashbrown::hash_map::Entry::Occupied(known) => known.into_mut(),
            hashbrown::hash_map::Entry::Vacant(new) => {
                let iri = context.lookup(&text[..length])?;
                new.insert(Prefix { iri: iri.to_owned(), kind: PrefixKind::of(iri, graph.namespaces()) })
            }
        };
        let (local, rest) = split_name(&text[length + 1..]);
        (!local.starts_with('-')).then_some((prefix, local, rest))
    }

    /// Reads a prefixed name of ASCII letters, digits, `_` and `-`. The caller must check that the name really ends
    /// there.
    pub fn term<'a>(&mut self, text: &'a str, context: &mut Context, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        let (prefix, local, rest) = Self::split(&mut self.prefixes, text, context, graph)?;
        let entity = || EntityId::parse(local.as_bytes());
        let id = match &prefix.kind {
            PrefixKind::Entity => entity().map(TermId::entity),
            PrefixKind::Data => entity().map(TermId::data),
            PrefixKind::Property(family) => {
                entity().filter(|_| local.starts_with('P')).map(|id| TermId::property(*family, id.number()))
            }
            PrefixKind::Statement => Term::statement(local).map(|term| graph.intern(term)),
            PrefixKind::Reference => Term::reference(local).map(|term| graph.intern(term)),
            PrefixKind::Value => Term::value(local).map(|term| graph.intern(term)),
            PrefixKind::Other => None,
        };
        Some((id.unwrap_or_else(|| spelled_out(prefix, local, &mut self.iri, graph)), rest))
    }

    /// Reads a prefixed name and returns its full IRI. It is used for datatypes.
    #[inline]
    pub fn iri<'a>(&mut self, text: &'a str, context: &mut Context, graph: &Graph) -> Option<(&str, &'a str)> {
        let (prefix, local, rest) = Self::split(&mut self.prefixes, text, context, graph)?;
        self.iri.clear();
        self.iri.extend([&prefix.iri, local]);
        Some((&self.iri, rest))
    }
}

fn spelled_out(prefix: &Prefix, local: &str, iri: &mut String, graph: &mut Graph) -> TermId {
    iri.clear();
    iri.extend([&prefix.iri, local]);
    graph.iri(iri)
}

#[inline(always)]
pub(super) fn split_name(text: &str) -> (&str, &str) {
    let mut length = 0;
    loop {
        let count = name_bytes(window(&text.as_bytes()[length..]));
        length += count;
        if count < 16 {
            return text.split_at(length);
        }
    }
}

/// The next 16 bytes, with zeros past the end.
#[inline(always)]
fn window(bytes: &[u8]) -> [u8; 16] {
    bytes.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}

/// How many letters, digits, `_` and `-` the window starts with.
#[inline(always)]
fn name_bytes(window: [u8; 16]) -> usize {
    let (bytes, all) = (u8x16::from_array(window), u8x16::splat);
    let within = |bytes: u8x16, first: u8, last: u8| bytes.max(all(first)).min(all(last)).simd_eq(bytes);
    let letters = within(bytes | all(0x20), b'a', b'z');
    let fitting = letters | within(bytes, b'0', b'9') | bytes.simd_eq(all(b'_')) | bytes.simd_eq(all(b'-'));
    fitting.to_bitmask().trailing_ones() as usize
}
