//! Notices the export of a whole store that stops at the end of a line.
//!
//! Such an export is nothing but triples, so it has no end marker. But its order is fixed: entities, articles,
//! references, value nodes, then other IRIs such as the dump's header, the properties' predicates and the sites. It is
//! cut if its entities announce things that belong after its last line, and none of those is there.

use wikimill_model::title::wiki_host_in_url;
use wikimill_model::{EntityKind, Kind, StoredId, StoredKind, Term, Vocab};
use wikimill_segment::Segment;

use super::Input;
use crate::Result;

pub fn is_cut_export(store: &Segment, input: &Input) -> Result<bool> {
    let (info, manifest, dropped) = (&input.info, store.manifest(), input.clues.dropped);
    // Rejected lines or further inputs explain a gap just as well.
    let is_in_doubt =
        !info.partial && !info.declared.complete && info.rejected_lines == 0 && manifest.inputs.len() == 1;
    let Some(iri) = input.clues.last_subject.as_deref().filter(|_| is_in_doubt) else { return Ok(false) };
    let subject = store.namespaces().term(iri);
    let node = store.dictionary().find(store.dictionary().id(iri)?.unwrap_or(subject))?;
    let (described_count, last_described) = store.described_nodes()?;
    if last_described.is_some() && last_described != node {
        return Ok(false);
    }

    let counts = manifest.counts;
    let uses_nodes = counts.references + counts.values > 0;
    let articles = counts.sitelinks + dropped.sitelinks;
    let lacks_articles = || {
        Ok::<_, crate::Error>(
            info.kinds.contains(Kind::Sitelinks) && counts_exceed(store, Vocab::SitelinkCount, articles)?,
        )
    };
    let lacks_later_part = match (subject, node) {
        // A filter often drops the articles or the nodes, but seldom both and the header too.
        (Term::Entity(_) | Term::Data(_) | Term::Statement(_), _) => {
            let may_use_nodes =
                uses_nodes || manifest.filter.statements_of.is_some() && info.kinds.contains(Kind::Statements);
            articles == 0 && !dropped.has_nodes && may_use_nodes && lacks_articles()?
        }
        (Term::Iri(url), _) if wiki_host_in_url(url).is_some() => {
            described_count <= 1 && !dropped.has_nodes && (uses_nodes || lacks_articles()?)
        }
        (Term::Reference(_), last) => counts.values > 0 || last.is_some_and(|id| id.ordinal + 1 < counts.references),
        (Term::Value(_), last) => last.is_some_and(|id| id.ordinal + 1 < counts.values),
        (Term::Property(..), Some(_)) => stops_among(store, iri, &predicates(store)?)?,
        (_, Some(StoredId { kind: StoredKind::Iri, .. })) => stops_among(
            store,
            iri,
            &Vec::from_iter(manifest.sites.iter().map(|site| format!("https://{}/", site.host))),
        )?,
        _ => false,
    };
    // Hand-made RDF has no counts, and may mention nodes that it never describes.
    Ok(lacks_later_part
        && (counts_exceed(store, Vocab::StatementCount, 0)? || counts_exceed(store, Vocab::SitelinkCount, 0)?))
}

/// Whether the counts that the entities announce with `predicate` add up to more than `limit`.
fn counts_exceed(store: &Segment, predicate: Vocab, limit: u64) -> Result<bool> {
    let mut sum = 0u64;
    for number in 0..store.pages.count() {
        let page = store.page(number)?;
        let mut add = |triple: [Term<'_>; 3]| {
            if let (true, Term::Integer(count)) = (triple[1].vocab() == Some(predicate), triple[2]) {
                sum = sum.saturating_add(count);
            }
            Ok(())
        };
        (0..page.slots)
            .try_for_each(|slot| page.record(slot)?.head(&mut add))
            .map_err(|fault| fault.at(store.pages.path()))?;
        if sum > limit {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The IRIs that the store's properties name as their predicates.
fn predicates(store: &Segment) -> Result<Vec<String>> {
    let (reader, mut iris) = (store.reader(), Vec::new());
    for ordinal in store.ordinals() {
        let id = store.id_of(ordinal)?;
        if id.kind() != EntityKind::Property {
            continue;
        }
        for [.., object] in reader.entity_in(id, store.record_of(ordinal)?)?.head()? {
            if let Term::Property(..) = object {
                iris.extend(store.dictionary().iri(object)?.map(String::from));
            }
        }
    }
    Ok(iris)
}

/// Whether `last` is one of `iris`, all that sort before it are described, and some sort after it.
fn stops_among(store: &Segment, last: &str, iris: &[String]) -> Result<bool> {
    let reader = store.reader();
    for iri in iris.iter().filter(|iri| iri.as_str() < last) {
        if reader.node(store.namespaces().term(iri))?.pairs()?.is_empty() {
            return Ok(false);
        }
    }
    Ok(iris.iter().any(|iri| iri == last) && iris.iter().any(|iri| iri.as_str() > last))
}
