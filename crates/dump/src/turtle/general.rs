//! The slow path: `oxttl` parses whatever the fast path cannot, one statement at a time.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

use md5::{Digest, Md5};
use oxttl::TurtleParser;
use wikimill_model::{Graph, Term, TermId};

use super::context::{BASE, Context, Expect};
use super::outline::Outline;

/// A prefixed name may directly follow another token, as in `1ex:a`. So every suffix of the text before the colon, up
/// to this length, is tried as the prefix.
const PARTIAL_NAME_BYTES: usize = 32;

/// Bounds memory: a statement's triples are buffered until it ends, at about 400 bytes each.
const MAX_TRIPLES: usize = 200_000;

pub(super) struct Parsed {
    triples: Vec<oxrdf::Triple>,
    declared: Vec<(String, String)>,
}

/// Parses the text that `outline` covers, continuing any unfinished statement in `context`. `whole` says that the
/// statement must end within this text.
pub(super) fn parse(text: &[u8], outline: &Outline, whole: bool, context: &mut Context) -> Result<Parsed, String> {
    let text = &text[..outline.length];
    str::from_utf8(text).map_err(|_| "the line is not UTF-8")?;
    if let Some(error) = outline.error {
        return Err(error.into());
    }
    let open = &context.open;
    let (lead_in, placeholders) = match (open.expect, &*open.subject, &*open.predicate) {
        (Expect::Statement, ..) => (String::new(), 0),
        (_, "", _) | (Expect::Object, _, "") => return Err("it continues a line that was rejected".into()),
        (Expect::Object, subject, predicate) => (format!("{subject} {predicate} "), 0),
        (_, subject, _) => (format!("{subject} a <a:>; "), 1),
    };

    // Only the prefixes in use are passed on, so a statement's cost does not grow with the table.
    let mut known = BTreeMap::new();
    let in_lead_in = Outline::of(lead_in.as_bytes(), 1, false).prefixes;
    for &word in in_lead_in.iter().chain(&outline.prefixes).collect::<HashSet<_>>() {
        let starts = [0].into_iter().chain(word.len().saturating_sub(PARTIAL_NAME_BYTES).max(1)..=word.len());
        let mut names = starts.filter_map(|start| str::from_utf8(&word[start..]).ok());
        known.extend(names.find_map(|name| Some((name, context.lookup(name)?.to_owned()))));
    }
    let mut preamble = String::new();
    known.iter().for_each(|(name, iri)| write_directive(&format!("@prefix {name}:"), iri, &mut preamble));
    let base = context.lookup(BASE).map(str::to_owned);
    base.iter().for_each(|iri| write_directive("@base", iri, &mut preamble));

    // Lenient, because dumps hold IRIs that break RFC 3987. The outline has caught the other errors that this allows.
    let mut parser = TurtleParser::new().lenient().low_level();
    [preamble.as_bytes(), lead_in.as_bytes(), text, b"\n"].into_iter().for_each(|part| parser.extend_from_slice(part));
    if whole {
        parser.end();
    }
    let triples: Result<Vec<_>, _> = std::iter::from_fn(|| parser.parse_next()).take(MAX_TRIPLES + 1).collect();
    let mut triples = triples.map_err(|error| error.message().to_owned())?;
    if triples.len() > MAX_TRIPLES {
        return Err("one line or nested statement has more than 200,000 triples, the limit; use N-Triples".into());
    }
    triples.drain(..placeholders.min(triples.len()));
    let declared = parser.prefixes().filter(|(name, iri)| known.get(name).is_none_or(|known| known != iri));
    let rebased = parser.base_iri().filter(|&iri| Some(iri) != base.as_deref()).map(|iri| (BASE, iri));
    Ok(Parsed { triples, declared: declared.chain(rebased).map(|(name, iri)| (name.into(), iri.into())).collect() })
}

fn write_directive(keyword: &str, iri: &str, out: &mut String) {
    let _ = write!(out, "{keyword} <{}> . ", iri.replace('\\', "\\u005C").replace('>', "\\u003E"));
}

/// Labels for `[]` and lists. `oxttl` draws random ones, but the same input must give the same store.
#[derive(Clone, Copy, Default)]
pub(super) struct Anonymous {
    run: u128,
    /// A hash of `run` and the first statement that needed a label. The text is included so that the labels differ from
    /// those in an earlier export that is read again.
    stem: Option<u64>,
    count: u64,
}

impl Anonymous {
    pub fn new(run: u128) -> Self {
        Self { run, ..Self::default() }
    }

    /// A new label, for a node in the statement of which these are pieces.
    pub fn next(&mut self, statement: &[&[u8]]) -> String {
        let start = || Md5::new().chain_update(self.run.to_le_bytes());
        let hash = || statement.iter().fold(start(), Md5::chain_update).finalize();
        let stem = *self.stem.get_or_insert_with(|| u128::from_le_bytes(hash().into()) as u64);
        self.count += 1;
        format!("anon{stem:016x}-{}", self.count)
    }
}

impl Parsed {
    /// Adds the triples of the statement that `text` starts with, and returns whether a prefix changed.
    pub fn apply(
        self,
        text: &[u8],
        outline: &Outline,
        labels: &mut Anonymous,
        context: &mut Context,
        graph: &mut Graph,
    ) -> bool {
        let own_subject = context.open.subject.strip_prefix("_:").map(str::as_bytes);
        let mut written: Vec<_> = outline.labels.iter().copied().chain(own_subject).collect();
        written.sort_unstable();
        let mut anonymous = HashMap::new();
        let mut blank = |node: &oxrdf::BlankNode, graph: &mut Graph| {
            let label = node.as_str().as_bytes();
            if written.get(written.partition_point(|&text| text < label)).is_some_and(|text| text.starts_with(label)) {
                return graph.blank(node.as_str());
            }
            *anonymous.entry(node.clone()).or_insert_with(|| graph.blank(&labels.next(&[&text[..outline.length]])))
        };
        let mut tags = outline.tags.iter().filter_map(|tag| str::from_utf8(tag).ok());
        for triple in &self.triples {
            let subject = match &triple.subject {
                oxrdf::NamedOrBlankNode::NamedNode(node) => graph.iri(node.as_str()),
                oxrdf::NamedOrBlankNode::BlankNode(node) => blank(node, graph),
            };
            let predicate = graph.iri(triple.predicate.as_str());
            let object = match &triple.object {
                oxrdf::Term::NamedNode(node) => graph.iri(node.as_str()),
                oxrdf::Term::BlankNode(node) => blank(node, graph),
                oxrdf::Term::Literal(value) => literal(value, &mut tags, graph),
            };
            graph.push(subject, predicate, object);
        }
        self.declared.iter().filter(|(name, iri)| context.declare(name, iri)).count() > 0
    }
}

/// `oxttl` lower-cases language tags; `tags` has them as they were written.
fn literal<'a>(value: &'a oxrdf::Literal, tags: &mut impl Iterator<Item = &'a str>, graph: &mut Graph) -> TermId {
    graph.intern(match value.language() {
        Some(tag) => Term::Tagged(value.value(), tags.find(|written| written.eq_ignore_ascii_case(tag)).unwrap_or(tag)),
        None => Term::typed(value.value(), value.datatype().as_str()),
    })
}
