//! From the terms of a record to values. This is the only place that knows how RDF spells a value.

use wikimill_disk::PackedArray;
use wikimill_model::value::{Coordinate, DataValue, Datatype, Date, EARTH, Number, Point, Quantity, Time};
use wikimill_model::{Arena, EntityId, Family, Span, StoredId, StoredKind, Term, Vocab};

use super::detail::Detail;
use crate::read::value_node::{Summary, ValueNode};
use crate::{Pair, Reader, Result};

/// The query service gives unknown values IRIs with this in them.
const SKOLEM_PATH: &str = "/.well-known/genid/";

/// A property with one value, as in a qualifier or a reference.
#[derive(Clone, Copy, Debug)]
pub struct Snak {
    pub property: u32,
    pub value: DataValue<Span>,
}

/// The property for which a triple says "no value".
pub(crate) fn denied(pair: &Pair<'_>) -> Option<u32> {
    match *pair {
        (predicate, Term::Property(Family::Wdno, property)) if predicate.vocab() == Some(Vocab::Type) => Some(property),
        _ => None,
    }
}

/// Where a value stands, which decides the predicates that hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SnakRole {
    Main,
    Qualifier,
    Reference,
}

impl SnakRole {
    /// The predicates of the simple value, of its node and of its normalised node.
    pub fn families(self) -> [Family; 3] {
        match self {
            Self::Main => [Family::Ps, Family::Psv, Family::Psn],
            Self::Qualifier => [Family::Pq, Family::Pqv, Family::Pqn],
            Self::Reference => [Family::Pr, Family::Prv, Family::Prn],
        }
    }
}

/// Decodes values, and keeps their texts in an arena.
pub struct Decoder<'a, 's> {
    pub(crate) reader: &'a Reader<'s>,
    pub text: &'a mut Arena,
    /// The merged ids that were replaced by their targets.
    pub merged_ids: Vec<EntityId>,
    /// The [summary](Reader::summary_of) of each value node, which saves reading the node.
    pub(crate) summaries: Option<&'a PackedArray>,
    /// Saves looking most ids up among the redirects.
    pub(crate) may_be_merged: Option<&'a IdFilter>,
}

/// Has every id that it was made of, and about one in sixteen others.
pub(crate) struct IdFilter(Vec<u64>);

impl IdFilter {
    pub fn of(ids: impl Iterator<Item = Result<EntityId>>, count: u64) -> Result<Self> {
        let mut filter = Self(vec![0; (count.min(1 << 24) as usize / 4).next_power_of_two()]);
        for id in ids {
            let (word, bit) = filter.place_of(id?);
            filter.0[word] |= bit;
        }
        Ok(filter)
    }

    #[inline]
    fn place_of(&self, id: EntityId) -> (usize, u64) {
        ((id.number() as usize / 64) & (self.0.len() - 1), 1 << (id.number() % 64))
    }

    #[inline]
    fn has(&self, id: EntityId) -> bool {
        let (word, bit) = self.place_of(id);
        self.0[word] & bit != 0
    }
}

impl<'a, 's> Decoder<'a, 's> {
    pub fn new(reader: &'a Reader<'s>, text: &'a mut Arena) -> Self {
        Self { reader, text, merged_ids: Vec::new(), summaries: None, may_be_merged: None }
    }

    /// Forgets the values that it has decoded.
    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.merged_ids.clear();
    }

    /// All that `pairs` say in one role, in full detail.
    pub(crate) fn snaks(&mut self, pairs: &[Pair<'_>], role: SnakRole) -> Result<Vec<Snak>> {
        let mut snaks = Vec::from_iter(
            pairs.iter().filter_map(denied).map(|property| Snak { property, value: DataValue::NoValue }),
        );
        let property_of =
            |pair: &Pair<'_>| if let Term::Property(_, property) = pair.0 { Some(property) } else { None };
        let mut pairs = Vec::from_iter(pairs.iter().copied().filter(|pair| property_of(pair).is_some()));
        pairs.sort_by_key(property_of);
        for pairs in pairs.chunk_by(|a, b| property_of(a) == property_of(b)) {
            let property = property_of(&pairs[0]).unwrap_or_default();
            self.values(pairs, (role, property), Detail::Full, |value| snaks.push(Snak { property, value }))?;
        }
        Ok(snaks)
    }

    /// Visits the values that `pairs` give one property in one role, "no value" aside.
    pub(crate) fn values(
        &mut self,
        pairs: &[Pair<'_>],
        (role, property): (SnakRole, u32),
        detail: Detail,
        mut visit: impl FnMut(DataValue<Span>),
    ) -> Result<()> {
        let objects = |family| {
            let has_predicate =
                move |pair: &&Pair<'_>| matches!(pair.0, Term::Property(f, p) if (f, p) == (family, property));
            pairs.iter().filter(has_predicate).map(|pair| pair.1)
        };
        let [simple, full, normalised] = role.families();
        for term in objects(simple) {
            let (value, mut has_node) = (self.simple(term)?, false);
            if detail.needs_node(term) {
                let is_alone = objects(full).count() == 1;
                for name in objects(full) {
                    if let Some(summary) = self.summary(name)?.filter(|_| is_alone && detail <= Detail::Units) {
                        visit(self.with_summary(value, summary)?);
                        has_node = true;
                        continue;
                    }
                    let node = self.reader.value_node(name)?;
                    if is_alone || node.describes(term) {
                        let standard = objects(normalised).next().filter(|_| is_alone);
                        let standard = standard.or(node.normalised.map(Term::Stored));
                        let value = self.with_summary(value, node.summary())?;
                        let standard = standard.filter(|_| detail == Detail::Normalised);
                        visit(if detail >= Detail::Full { self.with_rest(value, &node, standard)? } else { value });
                        has_node = true;
                    }
                }
            }
            if !has_node {
                visit(value);
            }
        }
        Ok(())
    }

    #[inline]
    fn resolve(&mut self, id: EntityId) -> Result<EntityId> {
        if self.may_be_merged.is_some_and(|filter| !filter.has(id)) {
            return Ok(id);
        }
        let target = self.reader.resolve(id)?;
        if target != id {
            self.merged_ids.push(id);
        }
        Ok(target)
    }

    /// What the object of a claim says on its own.
    #[inline]
    pub(crate) fn simple(&mut self, term: Term<'_>) -> Result<DataValue<Span>> {
        let quantity = |amount| DataValue::Quantity(Quantity { amount, ..Quantity::default() });
        let time = |literal| DataValue::Time(Time { literal, precision: None, calendar: None });
        Ok(match term {
            Term::Entity(id) => DataValue::Entity(self.resolve(id)?),
            Term::Text(text) => DataValue::Text(self.text.push(text)),
            Term::Tagged(text, tag) => {
                DataValue::Monolingual { text: self.text.push(text), language: self.text.push(tag) }
            }
            Term::Decimal(amount) => quantity(self.text.write(|out| amount.write_text(out))),
            Term::Integer(_) => quantity(self.text.push(&term.lexical().unwrap_or_default())),
            Term::DateTime(date) => time(self.text.write(|out| date.write_text(out))),
            Term::Typed(text, _) => {
                let literal = self.text.push(text);
                match Datatype::of_term(term) {
                    Some(Datatype::Quantity) if Number::parse(text).is_some() => quantity(literal),
                    Some(Datatype::Time) if Date::parse(text).is_some() => time(literal),
                    Some(Datatype::Coordinate) if let Some(Point { globe, .. }) = Point::parse(text) => {
                        let globe = globe.map(|id| if id == EARTH { Ok(id) } else { self.resolve(id) }).transpose()?;
                        DataValue::Coordinate(Coordinate { literal, globe, precision: Span::default() })
                    }
                    _ => DataValue::Text(literal),
                }
            }
            _ if term.is_blank() => DataValue::Unknown,
            _ => match self.reader.store().dictionary().iri(term)? {
                Some(iri) if !iri.contains(SKOLEM_PATH) => DataValue::Url(self.text.push(&iri)),
                _ => DataValue::Unknown,
            },
        })
    }

    #[inline]
    fn summary(&self, name: Term<'_>) -> Result<Option<Summary>> {
        match (self.summaries, name) {
            (Some(summaries), Term::Stored(StoredId { kind: StoredKind::Value, ordinal })) => {
                Ok(Summary::from_bits(summaries.get(ordinal)?))
            }
            _ => Ok(None),
        }
    }

    #[inline]
    fn with_summary(&mut self, mut value: DataValue<Span>, summary: Summary) -> Result<DataValue<Span>> {
        match &mut value {
            DataValue::Time(time) => (time.precision, time.calendar) = (summary.precision, summary.entity),
            DataValue::Quantity(quantity) => {
                quantity.unit = summary.entity.map(|unit| self.resolve(unit)).transpose()?
            }
            _ => {}
        }
        Ok(value)
    }

    fn with_rest(
        &mut self,
        mut value: DataValue<Span>,
        node: &ValueNode,
        normalised: Option<Term<'_>>,
    ) -> Result<DataValue<Span>> {
        match &mut value {
            DataValue::Coordinate(coordinate) => coordinate.precision = self.text.push(&node.precision),
            DataValue::Quantity(quantity) => {
                (quantity.lower, quantity.upper) = (self.text.push(&node.lower), self.text.push(&node.upper));
                if let Some(name) = normalised {
                    quantity.normalised = self.text.push(&self.reader.value_node(name)?.literal);
                }
            }
            _ => {}
        }
        Ok(value)
    }
}
