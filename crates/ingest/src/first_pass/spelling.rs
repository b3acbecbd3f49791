//! Notices Wikibase's IRIs written with the other of `http` and `https`. They would be stored, but mean nothing.
//!
//! Only places in which a value cannot stand are checked, since any URL is a possible value.

use wikimill_model::{Family, Graph, Tag, Term, TermId, Triple};

use wikimill_segment::format::posting::{INSTANCE_OF, SUBCLASS_OF};

/// An IRI as an input has it, and as its Wikibase writes it.
pub struct Misspelling {
    pub found: String,
    pub usual: String,
}

/// The misspelled predicate or class of a triple for which [`is_suspect`] holds.
#[cold]
pub(super) fn in_triple(graph: &Graph, triple: Triple) -> Option<Misspelling> {
    if triple.predicate.tag() == Tag::Iri {
        let is_about_entity = graph.owner(triple.subject).or(graph.owner(triple.object)).is_some();
        return of(graph, triple.predicate, |usual| is_about_entity || matches!(usual, Term::Property(..)));
    }
    of(graph, triple.object, |usual| usual.entity().is_some())
}

/// Whether the predicate, or the object of a P31 or P279, is an IRI that Wikibase does not define.
#[inline]
pub(super) fn is_suspect(triple: &Triple) -> bool {
    let is_class_property =
        |property| [INSTANCE_OF, SUBCLASS_OF].map(|number| TermId::property(Family::Wdt, number)).contains(property);
    triple.predicate.tag() == Tag::Iri || triple.object.tag() == Tag::Iri && is_class_property(&triple.predicate)
}

/// The misspelling of a subject that no entity owns.
#[inline]
pub(super) fn of_subject(graph: &Graph, subject: TermId) -> Option<Misspelling> {
    let Term::Iri(iri) = graph.term(subject) else { return None };
    let after_scheme = |iri| str::strip_prefix(iri, "https").or_else(|| str::strip_prefix(iri, "http"));
    let is_under_base = after_scheme(iri)?.starts_with(after_scheme(&graph.namespaces().base)?);
    of(graph, is_under_base.then_some(subject)?, |usual| !matches!(usual, Term::Data(_)))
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
