//! The rows of `--long terms`.

use wikimill_model::{EntityId, Lists, Span};
use wikimill_store::{Reader, TermKind};

use super::Long;
use super::rows::{Limit, Row, index_of};
use crate::{Batch, Result, Value};

const KINDS: [(TermKind, &str); 3] =
    [(TermKind::Label, "label"), (TermKind::Description, "description"), (TermKind::Alias, "alias")];

/// Fills `batch`, with each entity's terms in order of kind, language and text.
pub fn batch(long: &Long, reader: &Reader<'_>, ids: &[EntityId], mut batch: Batch) -> Result<Option<Batch>> {
    let limit = Limit::new(ids, batch.width());
    let is_wanted =
        |tag: &str| long.languages.is_empty() || long.languages.iter().any(|wanted| wanted.eq_ignore_ascii_case(tag));
    let mut terms: Lists<[Span; 3]> = Lists::default();
    terms.reset(ids.len());
    let (arena, mut is_full) = (&mut batch.text, false);
    let kinds = KINDS.map(|(kind, name)| (kind, arena.push(name)));
    reader.visit(ids, |entity| {
        let mut own = Vec::with_capacity(64);
        for (kind, name) in kinds {
            if is_full {
                return Ok(());
            }
            entity.terms(kind, is_wanted, |language, text| {
                is_full |= limit.is_passed(terms.members.len() + own.len(), arena);
                own.extend((!is_full).then_some((language, text)));
            })?;
            own.sort_unstable();
            for (language, text) in own.drain(..) {
                is_full |= limit.is_passed(terms.members.len(), arena);
                terms.members.extend((!is_full).then(|| [name, arena.push(language), arena.push(text)]));
            }
        }
        terms.end_list_at(index_of(ids, entity.id()));
        Ok(())
    })?;
    if is_full {
        return limit.exceeded();
    }
    batch.reserve(terms.members.len());
    for (&id, own) in ids.iter().zip(terms.iter()) {
        for &[kind, language, text] in own {
            let mut row = Row::append(&mut batch, id);
            row.entity(id).members([Value::Text(kind)]).members([Value::Text(language)]).members([Value::Text(text)]);
        }
    }
    Ok(Some(batch))
}
