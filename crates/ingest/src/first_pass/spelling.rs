//! Notices Wikibase's IRIs written with the other of `http` and `https`. They would be stored, but mean nothing.
//!
//! A value may be any URL, so it is misspelled only if its property is known to take entities.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wikimill_model::{Family, Graph, Namespaces, Tag, Term, TermId, Triple, Vocab};
use wikimill_segment::format::posting::{INSTANCE_OF, SUBCLASS_OF};

/// Common properties of Wikidata whose values are items, for inputs that do not say so.
const ITEM_PROPERTIES: [u32; 44] = [
    6, 17, 19, 20, 21, 22, 25, 26, 27, 30, 35, 36, 37, 39, 40, 47, 50, 54, 57, 69, 102, 106, 108, 131, 136, 150, 159,
    161, 166, 171, 175, 190, 276, 361, 407, 495, 527, 641, 734, 735, 921, 1412, 1433, 2860,
];

/// Bounds a checkpoint. Wikidata has about a hundred properties that take URLs.
pub const MAX_DOUBTFUL_VALUES: usize = 1024;

/// An IRI as an input has it, and as its Wikibase writes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Misspelling {
    pub found: String,
    pub usual: String,
}

/// Whether the predicate is an IRI that Wikibase does not define, or the object is such an IRI on the Wikibase's host.
#[inline]
pub(super) fn is_suspect(graph: &Graph, triple: &Triple) -> bool {
    triple.predicate.tag() == Tag::Iri || triple.object.tag() == Tag::Iri && is_under_base(graph, triple.object)
}

/// What is misspelled in a triple for which [`is_suspect`] holds. A value that may be a URL goes to `doubtful_values`.
#[cold]
pub(super) fn check(
    graph: &Graph,
    Triple { subject, predicate, object }: Triple,
    doubtful_values: &mut BTreeMap<u32, Misspelling>,
) -> Option<Misspelling> {
    use Family::{Pq, Pr, Ps, Wdt};
    let is_entity = |usual: Term<'_>| usual.entity().is_some();
    let takes_items = |property| {
        matches!(property, INSTANCE_OF | SUBCLASS_OF)
            || ITEM_PROPERTIES.contains(&property) && *graph.namespaces() == Namespaces::default()
    };
    match graph.term(predicate) {
        Term::Iri(_) => {
            let is_about_entity = graph.owner(subject).or(graph.owner(object)).is_some();
            of(graph, predicate, |usual| is_about_entity || matches!(usual, Term::Property(..)))
        }
        Term::Property(Wdt | Ps | Pq | Pr, property) if takes_items(property) => of(graph, object, is_entity),
        Term::Property(Wdt | Ps | Pq | Pr, property) => {
            doubtful_values.extend(of(graph, object, is_entity).map(|value| (property, value)));
            None
        }
        Term::Property(..) => of(graph, object, |usual| matches!(usual, Term::Statement(_) | Term::Value(_))),
        // Units and calendars are read in either spelling, and other data may link to an entity as it likes.
        _ if subject.tag() == Tag::Value
            || subject.tag() == Tag::Iri && predicate.as_vocab() == Some(Vocab::SameAs) =>
        {
            None
        }
        _ => of(graph, object, |usual| !matches!(usual, Term::Data(_))),
    }
}

/// The misspelling of a subject that no entity owns.
#[inline]
pub(super) fn of_subject(graph: &Graph, subject: TermId) -> Option<Misspelling> {
    of(graph, is_under_base(graph, subject).then_some(subject)?, |usual| !matches!(usual, Term::Data(_)))
}

/// Whether `id` is an IRI that starts like those of the Wikibase, with either scheme.
#[inline]
fn is_under_base(graph: &Graph, id: TermId) -> bool {
    let Term::Iri(iri) = graph.term(id) else { return false };
    let after_scheme = |iri| str::strip_prefix(iri, "https").or_else(|| str::strip_prefix(iri, "http"));
    after_scheme(iri).zip(after_scheme(&graph.namespaces().base)).is_some_and(|(iri, base)| iri.starts_with(base))
}

#[cold]
fn of(graph: &Graph, id: TermId, matters: impl Fn(Term<'_>) -> bool) -> Option<Misspelling> {
    let Term::Iri(found) = graph.term(id) else { return None };
    let usual = match found.strip_prefix("https:") {
        Some(rest) => format!("http:{rest}"),
        None => format!("https:{}", found.strip_prefix("http:")?),
    };
    let term = graph.namespaces().term(&usual);
    (!matches!(term, Term::Iri(_)) && matters(term)).then(|| Misspelling { found: found.to_owned(), usual })
}
