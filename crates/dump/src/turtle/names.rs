//! From prefixed names to term ids, without building their IRIs.

use hashbrown::HashMap;
use hashbrown::hash_map::{Entry, EntryRef};
use oxiri::Iri;
use wide::{u8x16, u8x32};
use wikimill_model::{EntityId, Graph, Namespaces, Tag, Term, TermId};

use super::context::{BASE, Context};
use crate::lexical::{
    has_scheme, is_name_character, is_name_start, is_plain_iri, language_tag, split_iri, unescape_iri,
};

/// The characters that may follow a backslash in a local name.
pub(super) const ESCAPED_IN_NAMES: &[u8] = b"_~.-!$&'()*+,;=/?#@%";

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

impl Prefix {
    #[cold]
    fn look_up(name: &str, context: &mut Context, graph: &Graph) -> Option<Self> {
        context.lookup(name).map(|iri| Self { iri: iri.to_owned(), kind: PrefixKind::of(iri, graph.namespaces()) })
    }
}

/// The prefixes that have been looked up in the context so far.
#[derive(Default)]
struct Prefixes {
    /// The key is a name of fewer than 16 plain bytes, as a number.
    short: HashMap<u128, Prefix>,
    others: HashMap<String, Prefix>,
}

impl Prefixes {
    /// Reads a prefix and its colon.
    #[inline(always)]
    fn read<'a>(&mut self, text: &'a str, context: &mut Context, graph: &Graph) -> Option<(&Prefix, &'a str)> {
        let window = window(text.as_bytes());
        let length = name_bytes(window);
        if window.get(length) != Some(&b':') {
            return self.read_other(text, context, graph);
        }
        let prefix = match self.short.entry(u128::from_le_bytes(window) & ((1 << (8 * length)) - 1)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Prefix::look_up(&text[..length], context, graph)?),
        };
        Some((prefix, &text[length + 1..]))
    }

    #[inline(never)]
    fn read_other<'a>(&mut self, text: &'a str, context: &mut Context, graph: &Graph) -> Option<(&Prefix, &'a str)> {
        let (name, rest) = split_prefix(text)?;
        let prefix = match self.others.entry_ref(name) {
            EntryRef::Occupied(known) => known.into_mut(),
            EntryRef::Vacant(new) => new.insert(Prefix::look_up(name, context, graph)?),
        };
        Some((prefix, rest))
    }
}

#[derive(Default)]
pub(super) struct Names {
    prefixes: Prefixes,
    /// Absent until it has been looked up in the context.
    base: Option<Option<Iri<String>>>,
    iri: String,
    /// A direct-mapped cache from a whole prefixed name to its id. It holds only vocabulary terms and properties, whose
    /// ids stay valid when the graph is cleared.
    recent: Vec<Option<(Spelling, TermId)>>,
}

/// Up to 31 bytes, padded with zeros.
type Spelling = [u64; 4];

const RECENT_BITS: u32 = 10;

/// The text up to the next space, comma or semicolon, and its length. `None` unless that is within 32 bytes.
#[inline(always)]
fn spelling(text: &str) -> Option<(Spelling, usize)> {
    static KEPT: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    let bytes = u8x32::from_array(*text.as_bytes().first_chunk()?);
    let is = |mark| bytes.simd_eq(u8x32::splat(mark));
    let ends = bytes.min(u8x32::splat(b' ')).simd_eq(bytes) | is(b',') | is(b';');
    let length = std::num::NonZero::new(ends.to_bitmask())?.trailing_zeros() as usize;
    let kept = (bytes & u8x32::from_array(*KEPT.as_flattened()[32 - length..].first_chunk()?)).to_array();
    Some((std::array::from_fn(|word| u64::from_le_bytes(kept.as_chunks().0[word])), length))
}

impl Names {
    pub fn forget(&mut self) {
        self.prefixes.short.clear();
        self.prefixes.others.clear();
        self.recent.clear();
        self.base = None;
    }

    /// Reads a relative IRI, unless it has a character that needs care, and resolves it as the general parser would.
    #[inline(never)]
    pub fn relative<'a>(&mut self, text: &'a str, context: &mut Context) -> Option<(&str, &'a str)> {
        let (raw, rest) = split_iri(text.strip_prefix('<')?).ok().filter(|(raw, _)| is_plain_iri(raw))?;
        let base = self.base.get_or_insert_with(|| context.lookup(BASE).map(|base| Iri::parse_unchecked(base.into())));
        self.iri.clear();
        match base {
            Some(base) => base.resolve_into_unchecked(raw, &mut self.iri),
            None => self.iri.push_str(raw),
        }
        Some((&self.iri, rest))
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

    /// Reads a prefixed name.
    pub fn term<'a>(&mut self, text: &'a str, context: &mut Context, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        let (prefix, text) = self.prefixes.read(text, context, graph)?;
        let (local, rest) = split_name(text);
        let has_ended = match rest.as_bytes() {
            [b' ', ..] | [b'.', ..=b' ', ..] => true,
            [b'.' | b':' | b'%' | b'\\' | 0x80.., ..] => false,
            _ => true,
        };
        if !has_ended || local.starts_with('-') {
            return expand(prefix, text, &mut self.iri).map(|rest| (graph.iri(&self.iri), rest));
        }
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

    /// Reads the language tag or datatype, if any, that `text` starts with, and returns the literal with this `value`.
    #[inline(always)]
    pub fn literal<'a>(
        &mut self,
        value: &str,
        text: &'a str,
        strict: bool,
        context: &mut Context,
        graph: &mut Graph,
    ) -> Option<(TermId, &'a str)> {
        let (term, rest) = match text.as_bytes() {
            [b'@', ..] => {
                let (tag, rest) = language_tag(&text[1..], strict).ok()?;
                return Some((graph.intern(Term::Tagged(value, tag)), rest));
            }
            [b'^', b'^', b'<', ..] => {
                let (datatype, rest) = match absolute(&text[2..], strict).and_then(|iri| split_iri(iri).ok()) {
                    Some((raw, rest)) => (unescape_iri(raw, strict, &mut self.iri).ok()?, rest),
                    None => self.relative(&text[2..], context)?,
                };
                (Term::typed(value, datatype), rest)
            }
            [b'^', b'^', ..] => {
                let (datatype, rest) = self.datatype(&text[2..], context, graph)?;
                (Term::typed(value, datatype), rest)
            }
            _ => return Some((graph.intern(Term::Text(value)), text)),
        };
        Some((graph.intern(term), rest))
    }

    /// Reads a prefixed name and returns its full IRI.
    #[inline]
    fn datatype<'a>(&mut self, text: &'a str, context: &mut Context, graph: &mut Graph) -> Option<(&str, &'a str)> {
        if let Some((id, rest)) = self.common(text, context, graph)
            && let (Tag::Vocab, Some(vocab)) = (id.tag(), id.as_vocab())
        {
            return Some((vocab.iri(), rest));
        }
        let (prefix, text) = self.prefixes.read(text, context, graph)?;
        expand(prefix, text, &mut self.iri).map(|rest| (&*self.iri, rest))
    }
}

/// The text after the `<` of an absolute IRI. In strict mode, an IRI with escapes is left to the slow path, because
/// Turtle allows fewer of them than N-Triples.
#[inline(always)]
pub(super) fn absolute(text: &str, strict: bool) -> Option<&str> {
    let iri = text.strip_prefix('<')?;
    let is_absolute = iri.starts_with("https:") || iri.starts_with("http:") || has_scheme(iri);
    (is_absolute && (!strict || !split_iri(iri).ok()?.0.contains('\\'))).then_some(iri)
}

/// Reads a prefix's name and its colon.
pub(super) fn split_prefix(text: &str) -> Option<(&str, &str)> {
    if text.starts_with(|first| first == '_' || first != ':' && !is_name_start(first)) {
        return None;
    }
    let mut rest = split_name(text).1;
    while let Some(after) = rest.strip_prefix(|next| next == '.' || is_name_character(next)) {
        rest = split_name(after).1;
    }
    let name = &text[..text.len() - rest.len()];
    rest.strip_prefix(':').filter(|_| !name.ends_with('.')).map(|rest| (name, rest))
}

/// Reads any local name that the grammar allows, puts its IRI into `iri`, and returns the text after it.
#[inline(never)]
fn expand<'a>(prefix: &Prefix, mut rest: &'a str, iri: &mut String) -> Option<&'a str> {
    let only_continues = |next: char| is_name_character(next) && !next.is_ascii_digit() && !is_name_start(next);
    if rest.starts_with(|first| first == '.' || only_continues(first)) {
        return None;
    }
    iri.clone_from(&prefix.iri);
    loop {
        let (plain, marked) = split_name(rest);
        iri.push_str(plain);
        // Dots are part of the name only if more of it follows.
        let after_dots = marked.trim_start_matches('.');
        let (kept, after) = match after_dots.as_bytes() {
            [b'\\', escaped, ..] if ESCAPED_IN_NAMES.contains(escaped) => after_dots[1..].split_at(1),
            [b'%', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => after_dots.split_at(3),
            _ => match after_dots.chars().next() {
                Some(next) if next == ':' || is_name_character(next) => after_dots.split_at(next.len_utf8()),
                _ => return Some(marked),
            },
        };
        iri.extend([&marked[..marked.len() - after_dots.len()], kept]);
        rest = after;
    }
}

fn spelled_out(prefix: &Prefix, local: &str, iri: &mut String, graph: &mut Graph) -> TermId {
    iri.clear();
    iri.extend([&prefix.iri, local]);
    graph.iri(iri)
}

#[inline(always)]
fn split_name(text: &str) -> (&str, &str) {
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
pub(super) fn window(bytes: &[u8]) -> [u8; 16] {
    #[cold]
    fn padded(bytes: &[u8]) -> [u8; 16] {
        std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
    }
    bytes.first_chunk().copied().unwrap_or_else(|| padded(bytes))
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
