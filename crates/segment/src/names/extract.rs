//! Derives each entity's folded names from its page and its sitelinks, for writing the index and for verifying it.

use std::ops::Range;

use wikimill_model::name::fold_into;
use wikimill_model::{EntityKind, Term, Vocab};

use super::Bearer;
use crate::Result;
use crate::read::{Entity, Segment, TermKind};

/// Counts up to here are popularities as they are. Larger ones share theirs.
const EXACT_COUNTS: usize = 192;

fn popularity(count: usize) -> u8 {
    (count.min(EXACT_COUNTS) + count.saturating_sub(EXACT_COUNTS) / 12).min(u8::MAX.into()) as u8
}

/// The keys of one entity, end to end.
#[derive(Default)]
struct Keys {
    text: String,
    spans: Vec<Range<usize>>,
}

impl Keys {
    fn add(&mut self, kind: EntityKind, name: &str) {
        let start = self.text.len();
        self.text.push(char::from(kind as u8));
        fold_into(name, &mut self.text);
        self.spans.push(start..self.text.len());
    }
}

/// Visits each distinct key of each entity that starts in these pages.
pub(super) fn extract(
    segment: &Segment,
    pages: Range<u64>,
    mut visit: impl FnMut(&[u8], Bearer) -> Result<()>,
) -> Result<()> {
    let mut keys = Keys::default();
    segment.reader().visit_entities_of(pages, |entity, ordinal| {
        keys.text.clear();
        keys.spans.clear();
        let bearer = Bearer { ordinal, popularity: popularity(add_keys(entity, &mut keys)?) };
        let Keys { text, spans } = &mut keys;
        let key = |span: &Range<usize>| &text.as_bytes()[span.clone()];
        spans.sort_unstable_by_key(key);
        spans.dedup_by_key(|span| key(span));
        spans.iter().try_for_each(|span| visit(key(span), bearer))
    })
}

/// Returns what the entity's popularity goes by.
fn add_keys(entity: &Entity<'_, '_>, keys: &mut Keys) -> Result<usize> {
    let (kind, mut names) = (entity.id().kind(), Vec::new());
    entity.terms(TermKind::Label, |_| true, |_, text| names.push(text))?;
    let labels = names.len();
    entity.terms(TermKind::Alias, |_| true, |_, text| names.push(text))?;
    if kind == EntityKind::Lexeme {
        let lemmas = entity.head()?.into_iter().filter(|triple| triple[1].vocab() == Some(Vocab::Lemma));
        names.extend(lemmas.filter_map(|triple| if let Term::Tagged(text, _) = triple[2] { Some(text) } else { None }));
    }
    // Most languages repeat one spelling, which need be folded only once.
    names.sort_unstable_by_key(|name| (name.len(), *name));
    names.dedup();
    names.iter().for_each(|name| keys.add(kind, name));
    if kind != EntityKind::Item {
        return Ok(labels);
    }
    let links = entity.segment().sitelinks();
    let titles = links.titles_of(entity.id())?;
    let count = titles.len();
    for title in titles {
        keys.add(kind, links.sitelink(title?)?.title());
    }
    Ok(count)
}
