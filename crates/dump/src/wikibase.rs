//! Which Wikibase a dump comes from.

use wikimill_model::{EntityId, EntityKind, Graph, Namespaces, Term, TermId, Vocab};

use crate::syntax::{Context, Syntax};

#[derive(Debug, thiserror::Error)]
#[error("a concept URI is what precedes an entity's id and ends in entity/, like http://www.wikidata.org/entity/")]
pub struct NotAConceptUri;

/// The default namespaces of a Wikibase, from its concept URI such as `https://example.org/entity/`.
pub fn namespaces_of(concept_uri: &str) -> Result<Namespaces, NotAConceptUri> {
    let base = concept_uri.trim().trim_end_matches('/').strip_suffix("entity");
    let base = base.filter(|base| base.ends_with('/') && crate::lexical::has_scheme(base)).ok_or(NotAConceptUri)?;
    let wikidata = Namespaces::default();
    Ok(if base == wikidata.base {
        wikidata
    } else {
        Namespaces { base: base.into(), data: format!("{base}wiki/Special:EntityData/") }
    })
}

/// Detects the namespaces of an RDF dump from its first triple like `data:Q1 schema:about wd:Q1`.
pub fn namespaces_in(syntax: Syntax, head: &[u8]) -> Option<Namespaces> {
    if syntax == Syntax::Json {
        return None;
    }
    let mut graph = Graph::default();
    syntax.sample(head, Context::default(), &mut graph);
    let about = graph.triples().iter().filter(|triple| triple.predicate == TermId::vocab(Vocab::About));
    about.map(|triple| (graph.term(triple.subject), graph.term(triple.object))).find_map(|link| match link {
        (Term::Data(_), Term::Entity(_)) => Some(Namespaces::default()),
        (Term::Iri(data), Term::Iri(entity)) => {
            let (concept_uri, id) = entity.rsplit_once('/')?;
            // Commons' media files are described with Wikidata's own items and properties.
            EntityId::parse(id.as_bytes()).filter(|id| id.kind() != EntityKind::MediaInfo)?;
            let data = data.strip_suffix(id).filter(|data| data.ends_with(":EntityData/"))?;
            Some(Namespaces { data: data.into(), ..namespaces_of(concept_uri).ok()? })
        }
        _ => None,
    })
}
