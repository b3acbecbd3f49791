//! Derives the rows, the reverse entries and the names of entities from their pages, for writing and for verifying them.

use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use wikimill_disk::PackedArray;
use wikimill_disk::bytes::put_varint;
use wikimill_model::value::{DataValue, Datatype, Point};
use wikimill_model::{Arena, EntityId, Family, Rank, Span, Term};

use super::coded::{Coded, Kind};
use super::reverse::{TextKeys, indexes_text, item_key};
use super::row::{ColumnName, STATEMENT_ID, flags};
use super::table::property_column;
use super::terms::{can_name_a_column, description_column, field_column};
use crate::ColumnContents;
use crate::error::Result;
use crate::facts::{Decoder, Detail, EntityField, IdFilter, Period, Snak, denied};
use crate::format::common::{self, TEXTS_PER_BLOB};
use crate::format::posting::INSTANCE_OF;
use crate::names::{Bearer, NameKeys};
use crate::read::{Claim, Entity, Segment, Statement, TermKind};

/// A longer row stays in its page, so that no block grows far past its usual size.
const MAX_ROW_BYTES: usize = 256 << 10;

/// Takes what an [`Extractor`] finds.
pub trait Sink {
    fn row(&mut self, column: ColumnName<'_>, ordinal: u32, row: &[u8]) -> Result<()>;
    /// No pair comes twice.
    fn reverse_entry(&mut self, key: u64, ordinal: u32) -> Result<()>;
    fn name(&mut self, key: &[u8], bearer: Bearer) -> Result<()>;
}

/// What all threads share while they extract from one segment.
pub struct Extractor<'s> {
    segment: &'s Segment,
    text_keys: TextKeys,
    /// The languages whose descriptions have a column, each with its name.
    descriptions: Vec<(String, String)>,
    with_statement_ids: bool,
    /// The numbers of the common texts.
    common_texts: HashMap<&'s [u8], u64>,
    merged_ids: IdFilter,
    /// The properties whose texts are not indexed.
    plain_texts: HashSet<u32>,
    /// Saves reading a block of nodes for every date and quantity. See [`Reader::summary_of`](crate::Reader::summary_of).
    summaries: Option<&'s PackedArray>,
}

/// A statement of the entity at hand, encoded but for its flags, its id and its end.
struct Pending {
    property: u32,
    rank: Rank,
    /// Absent if a column cannot hold it.
    bytes: Option<Range<usize>>,
    /// Which of the entity's claims has its value.
    claim: Option<usize>,
    /// The key of its value in the reverse index, if it is not among the best.
    key: Option<u64>,
    id: Option<Coded<'static>>,
    is_dated: bool,
}

/// One thread's buffers.
#[derive(Default)]
struct Buffers {
    pending: Vec<Pending>,
    statements: Vec<u8>,
    row: Vec<u8>,
    keys: Vec<u64>,
    text: String,
    snaks: Vec<Snak>,
    qualifiers: Vec<u32>,
    claimed: Vec<usize>,
    names: NameKeys,
}

impl<'s> Extractor<'s> {
    pub fn new(segment: &'s Segment, contents: &ColumnContents, summaries: Option<&'s PackedArray>) -> Result<Self> {
        let (reader, mut records, mut plain_texts) = (segment.reader(), Vec::new(), HashSet::new());
        for id in segment.properties_in_use()?.into_iter().map(EntityId::property) {
            records
                .extend(segment.ordinal_of(id)?.map(|ordinal| segment.record_of(ordinal)).transpose()?.zip(Some(id)));
        }
        records.sort_unstable();
        for (record, id) in records {
            plain_texts
                .extend((!indexes_text(reader.entity_in(id, record)?.datatype()?.as_deref())).then_some(id.number()));
        }
        let mut common_texts = HashMap::new();
        for blob in (0..segment.common_texts.table.count()).filter(|_| contents.common_texts) {
            common_texts
                .extend(common::texts(segment.common_texts.table.get(blob)?).zip(blob * TEXTS_PER_BLOB as u64..));
        }
        Ok(Self {
            common_texts,
            merged_ids: IdFilter::of(segment.merged_ids(), segment.manifest().counts.redirects)?,
            segment,
            text_keys: TextKeys::new(segment.ordinals().end.into()),
            descriptions: contents.descriptions.iter().map(|tag| (tag.clone(), description_column(tag))).collect(),
            with_statement_ids: contents.statement_ids,
            plain_texts,
            summaries,
        })
    }

    /// Extracts the entities that start in these pages.
    pub fn extract(&self, pages: Range<u64>, sink: &mut impl Sink) -> Result<()> {
        let reader = self.segment.reader();
        let (mut arena, mut buffers) = (Arena::default(), Buffers::default());
        let mut decoder = Decoder::new(&reader, &mut arena);
        (decoder.summaries, decoder.may_be_merged) = (self.summaries, Some(&self.merged_ids));
        reader
            .visit_entities_of(pages, |entity, ordinal| self.entity(entity, ordinal, &mut decoder, &mut buffers, sink))
    }

    fn entity(
        &self,
        entity: &Entity<'_, '_>,
        ordinal: u32,
        decoder: &mut Decoder<'_, '_>,
        buffers: &mut Buffers,
        sink: &mut impl Sink,
    ) -> Result<()> {
        buffers.keys.clear();
        let label = self.terms(entity, ordinal, buffers, sink)?;
        write_fields(entity, ordinal, decoder, buffers, sink)?;
        if entity.is_giant() {
            return self.giant(entity, ordinal, decoder, sink);
        }
        let mut claims = claims_of(entity)?;
        claims.sort_by_key(|claim| claim.0);
        buffers.pending.clear();
        buffers.statements.clear();
        entity.statements(None, |statement| self.encode(statement, &claims, label, decoder, buffers))?;
        buffers.pending.sort_by_key(|pending| pending.property);

        let (pending, mut first_claim, mut first_pending) = (std::mem::take(&mut buffers.pending), 0, 0);
        while let Some(property) = claims
            .get(first_claim)
            .map(|claim| claim.0)
            .into_iter()
            .chain(pending.get(first_pending).map(|it| it.property))
            .min()
        {
            let own_claims =
                first_claim..first_claim + claims[first_claim..].iter().take_while(|claim| claim.0 == property).count();
            let count = pending[first_pending..].iter().take_while(|pending| pending.property == property).count();
            let statements = &pending[first_pending..first_pending + count];
            (first_claim, first_pending) = (own_claims.end, first_pending + count);

            buffers.row.clear();
            let claims_fit =
                self.claims(&claims[own_claims.clone()], statements.is_empty(), label, decoder, buffers)?;
            let statements_fit = statements.is_empty() || write_statements(statements, &claims, own_claims, buffers);
            if !claims_fit || !statements_fit || buffers.row.len() > MAX_ROW_BYTES {
                buffers.row.clear();
            }
            if property_column(property).is_some() {
                sink.row(ColumnName::Property(property), ordinal, &buffers.row)?;
            }
        }
        buffers.pending = pending;
        give_keys(&mut buffers.keys, ordinal, sink)
    }

    /// Leaves all its rows in the pages, and reads those one at a time for the reverse index.
    fn giant(
        &self,
        entity: &Entity<'_, '_>,
        ordinal: u32,
        decoder: &mut Decoder<'_, '_>,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let (mut properties, mut keys) = (BTreeSet::new(), Vec::new());
        let mut key_of = |property, term: Option<Term<'_>>, is_best| {
            properties.insert(property);
            decoder.clear();
            term.map_or(Ok(None), |term| self.key_of(property, term, is_best, decoder))
        };
        entity.each_piece(|piece| {
            let mut claims = claims_of(piece)?.into_iter();
            claims.try_for_each(|(property, term)| key_of(property, term, true).map(|key| keys.extend(key)))
        })?;
        if self.segment.manifest().has_implied_claims {
            entity.each_implied_claim(|(property, term)| key_of(property, term, true).map(|key| keys.extend(key)))?;
        }
        keys.sort_unstable();
        let claimed = keys.len();
        entity.each_piece(|piece| {
            piece.statements(None, |statement| {
                let (property, term) = (statement.property, statement.value());
                let is_claimed =
                    key_of(property, term, true)?.is_some_and(|key| keys[..claimed].binary_search(&key).is_ok());
                if !is_claimed && statement.stated_rank() != Some(Rank::Deprecated) {
                    keys.extend(key_of(property, term, false)?);
                }
                Ok(())
            })
        })?;
        properties.retain(|&property| property_column(property).is_some());
        properties.into_iter().try_for_each(|property| sink.row(ColumnName::Property(property), ordinal, &[]))?;
        give_keys(&mut keys, ordinal, sink)
    }

    /// Gives the names, and the rows of labels and descriptions. Returns the English label, if its column holds it.
    fn terms<'a>(
        &self,
        entity: &'a Entity<'_, '_>,
        ordinal: u32,
        buffers: &mut Buffers,
        sink: &mut impl Sink,
    ) -> Result<Option<&'a str>> {
        let mut labels = Vec::with_capacity(32);
        entity.terms(TermKind::Label, |_| true, |language, text| labels.push((lower_case(language), text)))?;
        let mut names = Vec::with_capacity(labels.len() + 8);
        names.extend(labels.iter().map(|label| label.1));
        buffers.names.visit((entity, ordinal), names, |key, bearer| sink.name(key, bearer))?;
        labels.retain(|label| can_name_a_column(&label.0));
        let column_of = |language: &str| self.descriptions.iter().find(|own| own.0.eq_ignore_ascii_case(language));
        let has_column = |language: &str| column_of(language).is_some();
        entity.terms(TermKind::Description, has_column, |language, text| {
            labels.extend(column_of(language).map(|(_, column)| (column.into(), text)));
        })?;
        // Of two terms in one language, the smaller wins.
        labels.sort_unstable();
        labels.dedup_by(|later, first| later.0 == first.0);
        let fits = |text: &&str| text.len() <= MAX_ROW_BYTES;
        let english = labels.iter().find(|label| label.0 == "en").map(|label| label.1).filter(fits);
        for (language, text) in &labels {
            let is_label = can_name_a_column(language);
            let is_borrowed = is_label && Some(*text) == english && language != "en";
            buffers.row.clear();
            if fits(text) {
                buffers.row.push(0);
                let value = match if is_label { None } else { self.common_texts.get(text.as_bytes()) } {
                    Some(&number) => Coded { numbers: [number, 0, 0], ..Coded::of(Kind::CommonText, "") },
                    None if is_borrowed => Coded::of(Kind::EnglishLabel, ""),
                    None => Coded::of(Kind::Text, text),
                };
                value.put(&mut buffers.row);
                buffers.row.push(0);
            }
            sink.row(ColumnName::Terms(language), ordinal, &buffers.row)?;
        }
        Ok(english)
    }

    /// The key under which the reverse index has a value. The bitmaps of classes already answer for P31.
    #[inline]
    fn key_of(
        &self,
        property: u32,
        term: Term<'_>,
        is_best: bool,
        decoder: &mut Decoder<'_, '_>,
    ) -> Result<Option<u64>> {
        Ok(match term {
            Term::Entity(id) => item_key(property, id, is_best).filter(|_| property != INSTANCE_OF),
            Term::Typed(text, _)
                if Datatype::of_term(term) == Some(Datatype::Coordinate)
                    && let Some(point) = Point::parse(text) =>
            {
                Some(self.text_keys.cell_key(property, point.cell()))
            }
            _ if self.plain_texts.contains(&property) => None,
            Term::Text(text) => Some(self.text_keys.key(property, text)),
            _ => match decoder.simple(term)? {
                DataValue::Quantity(_) | DataValue::Time(_) => Some(self.text_keys.key(property, TextKeys::NO_TEXT)),
                other => other.literal().map(|span| self.text_keys.key(property, decoder.text.get(span))),
            },
        })
    }

    /// Keys the best values of one property. Without statements they also make up its row. Returns whether they fit it.
    fn claims(
        &self,
        claims: &[Claim<'_>],
        are_the_row: bool,
        label: Option<&str>,
        decoder: &mut Decoder<'_, '_>,
        buffers: &mut Buffers,
    ) -> Result<bool> {
        let mut fits = true;
        for &(property, term) in claims {
            decoder.clear();
            buffers.keys.extend(term.map_or(Ok(None), |term| self.key_of(property, term, true, decoder))?);
            if are_the_row && buffers.row.len() <= MAX_ROW_BYTES {
                let value = term.map_or(Ok(DataValue::NoValue), |term| decoder.simple(term))?;
                buffers.row.push((Rank::Normal as u8) << flags::RANK_SHIFT | flags::IS_BEST | flags::IS_CLAIM);
                fits &= put_value(
                    value,
                    decoder.merged_ids.pop(),
                    label,
                    decoder.text,
                    &mut buffers.text,
                    &mut buffers.row,
                );
                buffers.row.push(0);
            }
        }
        Ok(fits)
    }

    fn encode(
        &self,
        statement: &Statement<'_, '_>,
        claims: &[Claim<'_>],
        label: Option<&str>,
        decoder: &mut Decoder<'_, '_>,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let (property, term, start) = (statement.property, statement.value(), buffers.statements.len());
        decoder.clear();
        let value = statement.main_value(decoder, Detail::Units)?;
        let Buffers { text, statements: out, snaks, qualifiers, .. } = buffers;
        // A merged id may belong to a second main value, which is not shown.
        let mut fits = decoder.merged_ids.is_empty() || statement.objects(Family::Ps, property).count() == 1;
        fits &= put_value(value, decoder.merged_ids.pop(), label, decoder.text, text, out);
        // Where a filter dropped a rank or a main value, it takes the whole entity to settle the ranks.
        let rank = statement.stated_rank();
        fits &= rank.is_some() && statement.main_snak().is_some();
        snaks.clear();
        let qualifier_of = |pair| match pair {
            &(Term::Property(Family::Pq, qualifier), _) => Some(qualifier),
            _ => denied(pair),
        };
        qualifiers.clear();
        qualifiers.extend(statement.pairs.iter().filter_map(qualifier_of));
        qualifiers.sort_unstable();
        qualifiers.dedup();
        let is_dated = qualifiers.iter().any(|qualifier| Period::DATES.contains(qualifier));
        for &qualifier in &*qualifiers {
            statement.qualifier(qualifier, decoder, Detail::Units, |value| {
                snaks.push(Snak { property: qualifier, value })
            })?;
        }
        // Only the page says which of several values a merged id stood for.
        fits &= decoder.merged_ids.is_empty() || snaks.len() == 1;
        for &Snak { property, value } in &*snaks {
            put_varint(out, property.into());
            fits &= !matches!(property, 0 | STATEMENT_ID)
                && put_value(value, decoder.merged_ids.pop(), label, decoder.text, text, out);
        }

        let claim = find_claim(claims, (property, term), buffers.pending.last().and_then(|last| last.claim));
        let key =
            term.filter(|_| claim.is_none()).map_or(Ok(None), |term| self.key_of(property, term, false, decoder))?;
        buffers.pending.push(Pending {
            property,
            rank: rank.unwrap_or(Rank::Normal),
            bytes: fits.then_some(start..out.len()),
            claim,
            key,
            id: match statement.node {
                Term::Statement(id) if self.with_statement_ids => Coded::statement_id(id),
                _ => None,
            },
            is_dated,
        });
        Ok(())
    }
}

#[inline]
fn claims_of<'a>(entity: &'a Entity<'_, '_>) -> Result<Vec<Claim<'a>>> {
    let mut claims = Vec::with_capacity(32);
    entity.claims(|predicate, object| match predicate {
        Term::Property(Family::Wdt, property) => claims.push((property, Some(object))),
        _ => claims.extend(denied(&(predicate, object)).map(|property| (property, None))),
    })?;
    Ok(claims)
}

#[inline]
fn give_keys(keys: &mut Vec<u64>, ordinal: u32, sink: &mut impl Sink) -> Result<()> {
    keys.sort_unstable();
    keys.dedup();
    keys.iter().try_for_each(|&key| sink.reverse_entry(key, ordinal))
}

fn write_fields(
    entity: &Entity<'_, '_>,
    ordinal: u32,
    decoder: &mut Decoder<'_, '_>,
    Buffers { row, text, .. }: &mut Buffers,
    sink: &mut impl Sink,
) -> Result<()> {
    for (field, name) in EntityField::ALL.into_iter().filter_map(|field| Some((field, field_column(field)?))) {
        decoder.clear();
        let Some(value) = entity.field(field, decoder)? else { continue };
        row.clear();
        row.push(flags::IS_BEST);
        let fits = put_value(value, decoder.merged_ids.pop(), None, decoder.text, text, row);
        row.push(0);
        sink.row(ColumnName::Terms(name), ordinal, if fits && row.len() <= MAX_ROW_BYTES { row } else { &[] })?;
    }
    Ok(())
}

/// The index of the claim with a statement's property and value. The statement before had the claim `previous`.
#[inline]
fn find_claim(claims: &[Claim<'_>], wanted: Claim<'_>, previous: Option<usize>) -> Option<usize> {
    /// Bounds the search for a claim that is in neither of the likely places.
    const MAX_SEARCHED_CLAIMS: usize = 1024;
    let is_own = |&at: &usize| claims.get(at).is_some_and(|claim| claim.0 == wanted.0);
    let is_same = |&at: &usize| match (&claims[at].1, &wanted.1) {
        (Some(Term::Entity(one)), Some(Term::Entity(other))) => one == other,
        // A statement and its claim name an unknown value differently.
        (Some(one), Some(other)) => one == other || one.is_blank() && other.is_blank(),
        (one, other) => one.is_none() && other.is_none(),
    };
    // Texts come in the order of their statements.
    let next = previous.map(|previous| previous + 1).filter(is_own);
    if let Some(next) = next.filter(is_same) {
        return Some(next);
    }
    let first = claims.partition_point(|claim| claim.0 < wanted.0);
    // Entities come in the order of their ids.
    let is_before = |claim: &Claim<'_>| match (claim, wanted.1) {
        (&(property, Some(Term::Entity(id))), Some(Term::Entity(sought))) => property == wanted.0 && id < sought,
        ((property, value), _) => *property == wanted.0 && value.is_none(),
    };
    let by_id =
        std::iter::once(first).chain(std::iter::once_with(|| first + claims[first..].partition_point(is_before)));
    let from = |start: usize| (start..).take_while(is_own).take(MAX_SEARCHED_CLAIMS);
    by_id.filter(is_own).chain(next.into_iter().chain([first]).flat_map(from)).find(is_same)
}

fn lower_case(language: &str) -> std::borrow::Cow<'_, str> {
    if language.bytes().any(|byte| byte.is_ascii_uppercase()) {
        language.to_ascii_lowercase().into()
    } else {
        language.into()
    }
}

/// Returns whether a column can hold the value. `merged` is the id that decoding it replaced, if any.
#[inline]
fn put_value(
    value: DataValue<Span>,
    merged: Option<EntityId>,
    label: Option<&str>,
    arena: &Arena,
    buffer: &mut String,
    out: &mut Vec<u8>,
) -> bool {
    let coded = match (value, merged) {
        (DataValue::Entity(id), None) => Some(Coded::entity(Kind::Entity, id)),
        (DataValue::Entity(_), Some(id)) => Some(Coded::entity(Kind::MergedEntity, id)),
        (_, Some(_)) => None,
        (_, None) => Coded::new(value.map(|span| arena.get(span)), label, buffer),
    };
    coded.map(|coded| coded.put(out)).is_some()
}

/// Writes the row of one property's statements, and keys those that are not the best. Returns whether the row says the
/// same as the page would: each statement fits, and the best ones are exactly the property's claims.
fn write_statements(
    statements: &[Pending],
    claims: &[Claim<'_>],
    own_claims: Range<usize>,
    buffers: &mut Buffers,
) -> bool {
    let best = Rank::best(statements.iter().map(|statement| statement.rank));
    let (mut fits, claimed) = (true, &mut buffers.claimed);
    claimed.clear();
    // The ids of all statements would add a quarter to a store. Dated ones are those that tables list one to a row.
    let with_ids = statements.iter().any(|statement| statement.is_dated);
    for Pending { rank, bytes, claim, key, id, .. } in statements {
        let is_best = Some(*rank) == best;
        buffers.keys.extend(key.filter(|_| *rank != Rank::Deprecated));
        fits &= bytes.is_some() && (!is_best || claim.is_some());
        claimed.extend(claim.filter(|_| is_best));
        if fits && buffers.row.len() <= MAX_ROW_BYTES {
            buffers.row.push((*rank as u8) << flags::RANK_SHIFT | if is_best { flags::IS_BEST } else { 0 });
            buffers.row.extend_from_slice(&buffers.statements[bytes.clone().unwrap_or_default()]);
            if let Some(id) = id.filter(|_| with_ids) {
                put_varint(&mut buffers.row, STATEMENT_ID.into());
                id.put(&mut buffers.row);
            }
            buffers.row.push(0);
        }
    }
    claimed.sort_unstable();
    let is_unknown = |at: &usize| claims[*at].1.is_some_and(Term::is_blank);
    let has_unknown = claimed.iter().any(is_unknown);
    fits && own_claims.into_iter().all(|at| claimed.binary_search(&at).is_ok() || has_unknown && is_unknown(&at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_thousands_of_statements_finds_its_claim_in_any_order() {
        let item = |number| Some(Term::Entity(EntityId::item(number)));
        let mut claims = vec![(31, item(9)), (2860, None)];
        claims.extend((1..5_000).map(|number| (2860, item(2 * number))));
        claims.extend([(2860, Some(Term::Blank(0, "a"))), (2861, item(3)), (2861, Some(Term::Text("x")))]);
        let mut previous = None;
        for at in (0..claims.len()).rev().filter(|&at| !claims[at].1.is_some_and(Term::is_blank)) {
            previous = find_claim(&claims, claims[at], previous);
            assert_eq!(previous, Some(at));
        }
        assert_eq!(find_claim(&claims, (2860, item(3)), None), None);
        assert_eq!(find_claim(&claims, (2860, Some(Term::Blank(0, "b"))), Some(5_000)), Some(5_001));
    }
}
