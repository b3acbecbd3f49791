//! What the first megabyte of an input tells, so that a wrong file fails at once and not after hours.

use std::collections::HashSet;
use std::ops::ControlFlow;

use wikimill_dump::container::Input;
use wikimill_dump::json::SIMPLIFIED;
use wikimill_dump::syntax::{Scanner, Syntax};
use wikimill_model::{Family, Graph, InputFilter, Kind, Kinds, Namespaces, Tag, TermId, Triple, Vocab};

use crate::{Error, Result};

/// Only a larger input is refused on a guess from its start. A smaller one is quick to convert, which shows for sure
/// what it lacks.
const GUESS_ABOVE_BYTES: u64 = 16 << 20;

/// A sample with this many bad lines and no good one is in another format, such as N-Quads.
const HOPELESS_LINES: usize = 20;

/// Enough for several ordinary entities, or to see which kinds of data a large one has.
const SAMPLE_BYTES: usize = 256 << 10;

pub struct Sample {
    /// What the input may hold.
    pub kinds: Kinds,
    /// It has statements, and no `wdt:` triples at all.
    pub lacks_claims: bool,
    /// Some statement lacks its `wdt:` triple, unless that or the statement's rank comes after the sample.
    pub may_lack_claims: bool,
}

/// Refuses an input that is no dump. One that `is_update` may well consist of a single bad entity.
pub fn sniff(input: &Input, syntax: Syntax, namespaces: &Namespaces, is_update: bool) -> Result<Sample> {
    let head = input.head();
    let mut graph = Graph::new(namespaces, &InputFilter::default(), 0);
    let (mut first_bad, mut bad_lines) = (None, 0);
    let sample = &head[..head.len().min(SAMPLE_BYTES)];
    Scanner::new(syntax, false).scan(sample, false, &mut graph, &mut |_, bad| {
        first_bad.get_or_insert((bad.bytes[..bad.bytes.len().min(80)].to_vec(), bad.reason.to_owned()));
        bad_lines += 1;
        ControlFlow::Continue(())
    });
    if graph.triples().is_empty()
        && let Some((start, reason)) = first_bad
        // The first pass refuses that with its own advice.
        && reason != SIMPLIFIED
        && !(is_update && start.starts_with(b"{"))
        && (bad_lines >= HOPELESS_LINES || !starts_like(syntax, head.trim_ascii_start(), &start))
    {
        let why = match start[..] {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "it is UTF-16; save it as UTF-8".to_owned(),
            _ => format!("as {syntax} it starts with {:?} ({reason})", String::from_utf8_lossy(&start)),
        };
        return Err(Error::NotADump { name: input.name().to_owned(), why });
    }

    // A full dump has an entity's counts right after its revision. A revision and a claim without counts mean a truthy
    // dump.
    let has_revision = graph
        .triples()
        .iter()
        .any(|triple| triple.subject.tag() == Tag::Data && triple.predicate == TermId::vocab(Vocab::Version));
    let truthy = Kinds::of(Kind::Terms) | Kinds::of(Kind::Claims);
    let is_truthy = has_revision
        && is_grouped(&graph)
        && graph.seen().contains(Kind::Claims)
        && graph.seen() | truthy == truthy
        && !graph.triples().iter().any(|triple| graph.is_sitelink(triple));
    let is_large = input.size().map_or(head.len() > SAMPLE_BYTES, |size| size > GUESS_ABOVE_BYTES);
    let kinds = if is_truthy && is_large { truthy } else { Kinds::ALL };
    let may_lack_claims = syntax != Syntax::Json && may_lack_claims(&graph);
    let lacks_claims = may_lack_claims && !graph.triples().iter().any(is_claim);
    Ok(Sample { kinds, lacks_claims, may_lack_claims })
}

fn is_claim(triple: &Triple) -> bool {
    matches!(triple.predicate.as_property(), Some((Family::Wdt, _)))
}

/// Whether some entity has a statement that is not deprecated, and no claim of its property.
fn may_lack_claims(graph: &Graph) -> bool {
    let (mut claimed, mut deprecated, mut links) = (HashSet::new(), HashSet::new(), Vec::new());
    for &Triple { subject, predicate, object } in graph.triples() {
        match (predicate.as_property(), object.as_property()) {
            (Some((Family::Wdt, property)), _) | (_, Some((Family::Wdno, property))) => {
                claimed.insert((subject, property));
            }
            (Some((Family::P, property)), _) => links.push((subject, property, object)),
            _ if object.as_vocab() == Some(Vocab::DeprecatedRank) => drop(deprecated.insert(subject)),
            _ => {}
        }
    }
    links.iter().any(|&(entity, property, node)| !claimed.contains(&(entity, property)) && !deprecated.contains(&node))
}

/// Whether the sample is in dump order, and so shows all kinds that its entities have.
fn is_grouped(graph: &Graph) -> bool {
    let runs = graph.triples().chunk_by(|a, b| graph.owner(a.subject) == graph.owner(b.subject));
    runs.count() * 4 <= graph.triples().len()
}

/// Whether an input without one good triple is still a damaged dump, rather than something else.
fn starts_like(syntax: Syntax, head: &[u8], first_bad: &[u8]) -> bool {
    match syntax {
        Syntax::NTriples => starts_like_a_triple(first_bad),
        Syntax::Turtle => {
            starts_like_a_triple(first_bad) || head.starts_with(b"@prefix") || head.starts_with(b"PREFIX")
        }
        // An excerpt may start in the middle of an entity that fills the sample.
        Syntax::Json => !first_bad.starts_with(b"{") && memchr::memmem::find(head, b"\"mainsnak\"").is_some(),
    }
}

fn starts_like_a_triple(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    let line = line.trim_start_matches(['\u{feff}', ' ', '\t']);
    line.starts_with("_:")
        || line.strip_prefix('<').is_some_and(|iri| wikimill_dump::lexical::has_scheme(iri) && !iri.starts_with("rdf:"))
}
