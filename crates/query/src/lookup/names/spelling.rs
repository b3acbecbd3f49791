//! The index has only folded names. This finds out how an entity spells one, and the terms to show beside its id.

use hashbrown::HashMap;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use wikimill_model::EntityId;
use wikimill_model::language::fallbacks;
use wikimill_model::name::fold_into;
use wikimill_model::site::Site;
use wikimill_store::{ALL_LANGUAGES, Reader, Store, TermKind};

use crate::Result;
use crate::lookup::terms::visit_terms;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NameKind {
    /// Or a lemma.
    Label,
    Alias,
    /// Of an article.
    Title,
    Id,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ShownTerm {
    pub text: String,
    pub language: String,
}

/// One of an entity's names, as it has it.
pub(super) struct Spelling {
    pub kind: NameKind,
    pub term: ShownTerm,
    /// How much less than the reader's own label, typed exactly, it counts.
    pub discount: f64,
}

/// Reads names and descriptions for a reader of some languages.
pub(super) struct Speller<'a> {
    reader: Reader<'a>,
    /// The reader's own languages, and `mul`.
    own: Vec<String>,
    /// Those, and then their fallbacks.
    chain: Vec<String>,
    /// Names in other languages do not count.
    is_strict: bool,
}

impl<'a> Speller<'a> {
    /// No languages mean English.
    pub fn new(store: &'a Store, languages: &[impl AsRef<str>]) -> Self {
        let mut own = Vec::from_iter(languages.iter().map(|tag| tag.as_ref().to_ascii_lowercase()));
        if own.is_empty() {
            own.push("en".to_owned());
        }
        let mut chain = own.clone();
        for tag in fallbacks(&own[0]) {
            chain.extend((!chain.iter().any(|known| known == tag)).then(|| tag.to_owned()));
        }
        own.push(ALL_LANGUAGES.to_owned());
        Self { reader: store.reader(), own, chain, is_strict: false }
    }

    pub(super) fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// The term of each of `ids` that has one in the reader's languages or their fallbacks.
    pub fn terms(
        &self,
        ids: impl IntoIterator<Item = EntityId>,
        kind: TermKind,
    ) -> Result<HashMap<EntityId, ShownTerm>> {
        let (mut missing, mut terms) = (Vec::from_iter(ids), HashMap::new());
        missing.sort_unstable();
        missing.dedup();
        // A read does not tell which language it took, so each has its own.
        for language in &self.chain {
            if missing.is_empty() {
                break;
            }
            visit_terms(&self.reader, &missing, kind, vec![language.clone()], |id, text| {
                terms.insert(id, ShownTerm { text: text.into(), language: language.clone() });
            })?;
            missing.retain(|id| !terms.contains_key(id));
        }
        Ok(terms)
    }

    /// The best of the entity's names whose folded text `fits`. Its `label`, if that fits, saves reading its page.
    pub(super) fn spell(
        &self,
        id: EntityId,
        label: Option<&ShownTerm>,
        typed: &str,
        fits: impl Fn(&str) -> bool,
    ) -> Result<Option<Spelling>> {
        let mut folded = String::new();
        let mut fits = |text: &str| {
            folded.clear();
            fold_into(text, &mut folded);
            fits(&folded)
        };
        if let Some(term) = label.filter(|label| (!self.is_strict || self.is_own(&label.language)) && fits(&label.text))
        {
            let discount = self.discount(NameKind::Label, &term.language, term.text == typed);
            return Ok(Some(Spelling { kind: NameKind::Label, term: term.clone(), discount }));
        }
        self.best_name(id, typed, fits)
    }

    pub(super) fn has_exactly(&self, id: EntityId, name: &str) -> Result<bool> {
        Ok(self.best_name(id, name, |text| text.nfc().eq(name.nfc()))?.is_some())
    }

    fn is_own(&self, language: &str) -> bool {
        self.own.iter().any(|own| own.eq_ignore_ascii_case(language))
    }

    fn discount(&self, kind: NameKind, language: &str, is_as_typed: bool) -> f64 {
        let is_fallback = || self.chain.iter().any(|tag| tag.eq_ignore_ascii_case(language));
        let of_language = match self.is_own(language) {
            true => 0.0,
            false if is_fallback() => 0.1,
            false => 0.3,
        };
        of_language + if kind == NameKind::Label { 0.0 } else { 0.15 } + if is_as_typed { 0.0 } else { 0.05 }
    }

    fn best_name(&self, id: EntityId, typed: &str, mut fits: impl FnMut(&str) -> bool) -> Result<Option<Spelling>> {
        let mut best: Option<Spelling> = None;
        let mut offer = |best: &mut Option<Spelling>, kind, language: &str, text: &str| {
            let discount = self.discount(kind, language, text == typed);
            // Terms come in no promised order, so their texts settle a tie.
            let is_better =
                |best: &Spelling| (discount, language, text) < (best.discount, &*best.term.language, &*best.term.text);
            if (!self.is_strict || self.is_own(language)) && best.as_ref().is_none_or(is_better) && fits(text) {
                *best =
                    Some(Spelling { kind, term: ShownTerm { text: text.into(), language: language.into() }, discount });
            }
        };
        let Some(entity) = self.reader.entity(id)? else { return Ok(None) };
        for (kind, stream) in [(NameKind::Label, TermKind::Label), (NameKind::Alias, TermKind::Alias)] {
            entity.terms(stream, |_| true, |language, text| offer(&mut best, kind, language, text))?;
        }
        if id.kind() == wikimill_model::EntityKind::Lexeme {
            entity
                .lexical()?
                .lemmas
                .into_iter()
                .for_each(|(language, text)| offer(&mut best, NameKind::Label, language, text));
        }
        if best.is_none() {
            for link in self.reader.store().sitelinks_of(id)? {
                let link = link?;
                let language = Site::from_host(link.host()).map(|site| site.language).unwrap_or_default();
                offer(&mut best, NameKind::Title, &language, link.title());
            }
        }
        Ok(best)
    }
}
