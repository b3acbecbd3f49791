//! Labels, descriptions and aliases, with language fallback.

use wikimill_segment::{Result, TermKind};

use super::{Found, JsonWriter};
use crate::json::Json;

/// A language and a text.
type Term<'t> = (&'t str, &'t str);

impl JsonWriter<'_, '_> {
    pub(super) fn terms(&self, found: &Found<'_, '_>, kind: TermKind, json: &mut Json<'_>) -> Result<()> {
        let (takes_all, mut terms) = (self.options.languages.is_none(), Vec::with_capacity(32));
        let is_wanted = |tag: &str| match kind {
            _ if takes_all => true,
            TermKind::Alias => self.chains.iter().any(|chain| chain[0] == tag),
            _ => self.chains.iter().any(|chain| chain.contains(&tag)),
        };
        match found.row.filter(|_| self.columns.has(kind)) {
            Some(row) => terms.extend(self.columns.terms(kind, row)),
            None => found.entity()?.terms(kind, is_wanted, |tag, text| terms.push((tag, text)))?,
        }
        match kind {
            TermKind::Alias => self.aliases(terms, json),
            _ if takes_all => self.one_for_each_language(terms, json),
            _ => self.wanted_languages(&terms, json),
        }
        Ok(())
    }

    /// Of several texts in one language the smallest, as in a table.
    pub(super) fn one_for_each_language(&self, mut terms: Vec<Term<'_>>, json: &mut Json<'_>) {
        terms.sort();
        terms.dedup_by_key(|term| term.0);
        json.open(b'{');
        terms.into_iter().for_each(|term| self.term(term, term.0, json.key(term.0)));
        json.close(b'}');
    }

    fn wanted_languages(&self, terms: &[Term<'_>], json: &mut Json<'_>) {
        json.open(b'{');
        for chain in &self.chains {
            if let Some(&term) = chain.iter().find_map(|&tag| terms.iter().filter(|term| term.0 == tag).min()) {
                self.term(term, chain[0], json.key(chain[0]));
            }
        }
        json.close(b'}');
    }

    fn aliases(&self, mut terms: Vec<Term<'_>>, json: &mut Json<'_>) {
        terms.sort_by_key(|term| term.0);
        json.open(b'{');
        for terms in terms.chunk_by(|a, b| a.0 == b.0) {
            json.key(terms[0].0).open(b'[');
            terms.iter().for_each(|&term| self.term(term, term.0, json));
            json.close(b']');
        }
        json.close(b'}');
    }

    #[inline]
    fn term(&self, (language, text): Term<'_>, wanted: &str, json: &mut Json<'_>) {
        if self.is_rest() {
            json.text(text);
            return;
        }
        json.open(b'{').key("language").text(language).key("value").text(text);
        if wanted != language {
            json.key("for-language").text(wanted);
        }
        json.close(b'}');
    }
}
