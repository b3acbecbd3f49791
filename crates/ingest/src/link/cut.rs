//! Notices an RDF dump that stops at the end of a line, but within an entity.
//!
//! Wikibase announces an entity's counts before its content, and writes each node that it uses. A filtered dump falls
//! short of that too, but in many entities and not only in its last.

use wikimill_model::{EntityId, Family, Kind, StoredKind, Term, Vocab};

use super::Input;
use crate::Result;
use wikimill_segment::{Entity, Reader, Segment, TermKind};

/// How many other entities are compared with the last one.
const SAMPLED_ENTITIES: usize = 64;

/// What an entity lacks. Each field is `None` if the entity gives no reason to expect that thing.
#[derive(Default)]
struct Shortfall {
    /// It has nothing after its `data:` lines.
    body: Option<bool>,
    statements: Option<bool>,
    sitelinks: Option<bool>,
    nodes: Option<bool>,
    has_labels: bool,
}

/// The entity within which `input` stops, if that shows.
pub fn entity_cut_short(store: &Segment, input: &Input) -> Result<Option<EntityId>> {
    let is_in_doubt = !input.is_json && !input.info.partial && !input.info.declared.complete;
    let Some(id) = input.last_entity.filter(|_| is_in_doubt) else { return Ok(None) };
    let reader = store.reader();
    let last = shortfall(&reader, id)?;
    // Rejected lines explain a gap just as well, and are reported as such.
    if input.info.rejected_lines > 0 || ![last.body, last.statements, last.sitelinks, last.nodes].contains(&Some(true))
    {
        return Ok(None);
    }
    let mut others = Vec::new();
    for ordinal in store.ordinals().step_by(store.ordinals().len().div_ceil(SAMPLED_ENTITIES).max(1)) {
        let other = store.id_of(ordinal)?;
        if other != id && other == other.root() {
            others.push(shortfall(&reader, other)?);
        }
    }
    // Wikibase writes labels after statements, so an entity that has labels was not cut within its statements. Old
    // dumps have the labels first, and then the last triple tells.
    let may_stop_in_statements = !last.has_labels || input.ends_in_statements;
    let only_last_lacks = |part: fn(&Shortfall) -> Option<bool>, if_alone: bool| {
        part(&last) == Some(true) && others.iter().filter_map(part).max().map_or(if_alone, |any_lacks| !any_lacks)
    };
    let is_cut = only_last_lacks(|entity| entity.body, false)
        || may_stop_in_statements && only_last_lacks(|entity| entity.statements, !last.has_labels)
        // Wikibase counts links to wikis that it does not know, and leaves them out.
        || !last.has_labels && only_last_lacks(|entity| entity.sitelinks, true)
        || only_last_lacks(|entity| entity.nodes, false);
    Ok(is_cut.then_some(id))
}

fn shortfall(reader: &Reader<'_>, id: EntityId) -> Result<Shortfall> {
    let (store, mut found) = (reader.store(), Shortfall::default());
    let Some(entity) = reader.entity(id)? else { return Ok(found) };
    let (filter, kinds) = (&store.manifest().filter, store.manifest().kinds());
    let count = |predicate| -> Result<Option<u64>> {
        Ok(entity.head_value(predicate)?.and_then(|count| count.lexical()?.parse().ok()))
    };
    let mut has_body = false;
    entity.each_piece(|piece| {
        piece.triples(|[subject, ..]| {
            has_body |= !matches!(subject, Term::Data(_));
            Ok(())
        })
    })?;
    found.body = (has_body || entity.head_value(Vocab::About)?.is_some()).then_some(!has_body);
    entity.terms(TermKind::Label, |_| true, |_, _| found.has_labels = true)?;
    // If terms were filtered out, the input may have had labels.
    found.has_labels |= !filter.kinds.contains(Kind::Terms);

    if kinds.contains(Kind::Sitelinks) && filter.hosts.is_none() {
        let links = store.sitelinks().count_of(id)? as u64;
        found.sitelinks = count(Vocab::SitelinkCount)?.filter(|&count| count > 0).map(|count| links < count);
    }
    if kinds.contains(Kind::Statements)
        && filter.statements_of.is_none()
        && let Some(announced) = count(Vocab::StatementCount)?.filter(|&count| count > 0)
    {
        let mut statements = whole_statements(store, &entity, &mut found.nodes)?;
        // A lexeme's count includes its forms and senses, which have the next ordinals.
        for ordinal in store.ordinal_of(id)?.map_or(0..0, |own| own + 1..store.ordinals().end) {
            let part = store.id_of(ordinal)?;
            if part.root() != id {
                break;
            }
            statements +=
                whole_statements(store, &reader.entity_in(part, store.record_of(ordinal)?)?, &mut found.nodes)?;
        }
        found.statements = Some(statements < announced);
    }
    Ok(found)
}

/// Counts the statements that have their main snak, and notes whether any uses a node that nothing describes.
fn whole_statements(store: &Segment, entity: &Entity<'_, '_>, lacks_nodes: &mut Option<bool>) -> Result<u64> {
    let mut count = 0;
    entity.statements(None, |statement| {
        let mut has_snak = statement.value().is_some();
        for &(predicate, object) in statement.pairs {
            // Wikibase writes a comment in place of a value that it cannot map.
            has_snak |=
                object == Term::Property(Family::Wdno, statement.property) || predicate.vocab() == Some(Vocab::Comment);
            if let Term::Stored(node) = object
                && matches!(node.kind, StoredKind::Reference | StoredKind::Value)
            {
                *lacks_nodes = (*lacks_nodes).max(Some(!store.describes(node)?));
            }
        }
        count += u64::from(has_snak);
        Ok(())
    })?;
    Ok(count)
}
