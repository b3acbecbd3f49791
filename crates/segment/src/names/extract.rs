//! Derives each entity's folded names from its page and its sitelinks, for writing the index and for verifying it.

use std::ops::Range;

use wikimill_model::name::fold_into;
use wikimill_model::{EntityKind, Term, Vocab};

use super::Bearer;
use crate::Result;
use crate::read::{Entity, TermKind};

/// Counts up to here are popularities as they are. Larger ones share theirs.
const EXACT_COUNTS: usize = 192;

/// Comparing a title with more names than this takes longer than folding it.
const COMPARED_NAMES: usize = 32;

fn popularity(count: usize) -> u8 {
    (count.min(EXACT_COUNTS) + count.saturating_sub(EXACT_COUNTS) / 12).min(u8::MAX.into()) as u8
}

/// Finds the keys of one entity after another.
#[derive(Default)]
pub(crate) struct NameKeys {
    /// The keys of the entity at hand, end to end.
    text: String,
    spans: Vec<Range<usize>>,
}

impl NameKeys {
    fn add(&mut self, kind: EntityKind, name: &str) {
        let start = self.text.len();
        self.text.push(char::from(kind as u8));
        fold_into(name, &mut self.text);
        self.spans.push(start..self.text.len());
    }

    /// Visits each distinct key of an entity that has these `labels`.
    pub fn visit<'a>(
        &mut self,
        (entity, ordinal): (&'a Entity<'_, '_>, u32),
        labels: Vec<&'a str>,
        mut visit: impl FnMut(&[u8], Bearer) -> Result<()>,
    ) -> Result<()> {
        self.text.clear();
        self.spans.clear();
        let bearer = Bearer { ordinal, popularity: popularity(add_keys(entity, labels, self)?) };
        let key = |span: &Range<usize>| &self.text.as_bytes()[span.clone()];
        self.spans.sort_unstable_by_key(key);
        self.spans.dedup_by_key(|span| key(span));
        self.spans.iter().try_for_each(|span| visit(key(span), bearer))
    }
}

/// Returns what the entity's popularity goes by.
fn add_keys<'a>(entity: &'a Entity<'_, '_>, mut names: Vec<&'a str>, keys: &mut NameKeys) -> Result<usize> {
    let (kind, labels) = (entity.id().kind(), names.len());
    entity.terms(TermKind::Alias, |_| true, |_, text| names.push(text))?;
    if kind == EntityKind::Lexeme {
        let lemmas = entity.head()?.into_iter().filter(|triple| triple[1].vocab() == Some(Vocab::Lemma));
        names.extend(lemmas.filter_map(|triple| if let Term::Tagged(text, _) = triple[2] { Some(text) } else { None }));
    }
    // Most languages repeat one spelling, which need be folded only once. A page has each text in one place.
    names.sort_unstable_by_key(|name| name.as_ptr());
    names.dedup_by(|a, b| std::ptr::eq(*a, *b));
    names.iter().for_each(|name| keys.add(kind, name));
    if kind != EntityKind::Item {
        return Ok(labels);
    }
    let links = entity.segment().sitelinks();
    let titles = links.titles_of(entity.id())?;
    let count = titles.len();
    for link in links.sitelinks(titles) {
        let link = link?;
        // So do most titles.
        if !names.iter().take(COMPARED_NAMES).any(|name| *name == link.title()) {
            keys.add(kind, link.title());
        }
    }
    Ok(count)
}
