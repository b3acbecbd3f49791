//! A statement node and what its triples say.

use wikimill_model::value::DataValue;
use wikimill_model::{Family, Rank, Span, Term, Vocab};

use super::Statement;
use crate::Result;
use crate::facts::{Decoder, Detail, Snak, SnakRole, denied};

impl<'a> Statement<'a, '_> {
    /// The objects of one predicate, such as `(Family::Pq, 585)`.
    pub fn objects(&self, family: Family, property: u32) -> impl Iterator<Item = Term<'a>> {
        self.pairs
            .iter()
            .filter(move |pair| matches!(pair.0, Term::Property(f, p) if (f, p) == (family, property)))
            .map(|pair| pair.1)
    }

    /// The main value: a blank node if it is unknown, and `None` if there is none.
    pub fn value(&self) -> Option<Term<'a>> {
        self.objects(Family::Ps, self.property).next()
    }

    /// As Wikibase's JSON spells it, with a `$` after the entity.
    pub fn id(&self) -> Option<String> {
        let Term::Statement(id) = self.node else { return None };
        let mut name = Vec::with_capacity(64);
        id.write(b'$', &mut name);
        String::from_utf8(name).ok()
    }

    pub fn main_value(&self, decoder: &mut Decoder<'_, '_>, detail: Detail) -> Result<DataValue<Span>> {
        let mut main = None;
        decoder.values(self.pairs, (SnakRole::Main, self.property), detail, |value| main = main.or(Some(value)))?;
        Ok(main.unwrap_or(DataValue::NoValue))
    }

    /// Visits the values of one qualifier.
    pub(crate) fn qualifier(
        &self,
        property: u32,
        decoder: &mut Decoder<'_, '_>,
        detail: Detail,
        mut visit: impl FnMut(DataValue<Span>),
    ) -> Result<()> {
        decoder.values(self.pairs, (SnakRole::Qualifier, property), detail, &mut visit)?;
        if self.pairs.iter().any(|pair| denied(pair) == Some(property)) && !self.is_own_denial(property) {
            visit(DataValue::NoValue);
        }
        Ok(())
    }

    /// RDF writes "no value" the same way for a qualifier as for the main value.
    fn is_own_denial(&self, property: u32) -> bool {
        property == self.property && self.value().is_none()
    }

    pub fn qualifiers(&self, decoder: &mut Decoder<'_, '_>) -> Result<Vec<Snak>> {
        let mut snaks = decoder.snaks(self.pairs, SnakRole::Qualifier)?;
        snaks.retain(|snak| snak.value != DataValue::NoValue || !self.is_own_denial(snak.property));
        Ok(snaks)
    }

    /// In the order of their hashes.
    pub fn references(&self, decoder: &mut Decoder<'_, '_>) -> Result<Vec<Vec<Snak>>> {
        let mut names = Vec::from_iter(self.vocab_objects(Vocab::WasDerivedFrom));
        names.sort_unstable();
        names.into_iter().map(|name| decoder.snaks(&decoder.reader.node(name)?.pairs()?, SnakRole::Reference)).collect()
    }

    fn vocab_objects(&self, predicate: Vocab) -> impl Iterator<Item = Term<'a>> {
        self.pairs.iter().filter(move |pair| pair.0.vocab() == Some(predicate)).map(|pair| pair.1)
    }

    /// The main value, or `Some(None)` for "no value". It is `None` if a filter dropped the main snak.
    #[inline]
    pub fn main_snak(&self) -> Option<Option<Term<'a>>> {
        let is_no_value = || self.pairs.iter().any(|pair| denied(pair) == Some(self.property));
        self.value().map(Some).or_else(|| is_no_value().then_some(None))
    }

    #[inline]
    pub(super) fn is_marked_best(&self) -> bool {
        self.vocab_objects(Vocab::Type).any(|class| class.vocab() == Some(Vocab::BestRank))
    }

    /// Its `wikibase:rank`, or the lowest of several. [`Entity::ranked_statements`](super::Entity::ranked_statements)
    /// also gives a rank to those that state none.
    #[inline]
    pub fn stated_rank(&self) -> Option<Rank> {
        let ranks = self.vocab_objects(Vocab::Rank).map(|rank| match rank.vocab() {
            Some(Vocab::PreferredRank) => Rank::Preferred,
            Some(Vocab::DeprecatedRank) => Rank::Deprecated,
            _ => Rank::Normal,
        });
        ranks.min()
    }
}
