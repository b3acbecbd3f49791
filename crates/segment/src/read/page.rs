//! Decodes pages and node blocks: the inverse of `write::record`.

use wikimill_disk::Malformed;
use wikimill_disk::bytes::Cursor;
use wikimill_model::value::Date;
use wikimill_model::{EntityId, Family, Term, Vocab, language};

use super::Pair;
use crate::format::frame::Frame;
use crate::format::record::statement_flags::{BEST, FORM_SHIFT, RANK_MASK, RANKS, REPEATS_CLAIM, TYPED};
use crate::format::record::{CLAIM_OBJECT, SECTIONS, Section, language_marks, term_predicates};
use crate::format::stream::{Fault, SharedTables, Slot, Stream};
use crate::format::term::{Context, take_entity, take_statement, take_term};

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a, 'p> {
    pub node: Term<'a>,
    /// The property that links its entity to it; 0 if nothing does.
    pub property: u32,
    /// Every triple with the statement as its subject.
    pub pairs: &'p [Pair<'a>],
}

pub struct Page<'s> {
    pub slots: usize,
    /// The entity in slot 0, which may have begun in the page before.
    pub first: EntityId,
    streams: [Stream<'s>; SECTIONS],
}

impl<'s> Page<'s> {
    /// A page as a store holds it.
    pub fn parse(blob: &'s [u8], shared: Option<SharedTables<'s>>) -> Result<Self, Malformed> {
        let mut rest = Cursor(blob);
        let first_use = rest.varint()?;
        Self::parse_from(rest, shared, first_use)
    }

    /// A page from an encoded chunk. Its stored terms are numbered by their place in its notes.
    pub fn parse_unlinked(bytes: &'s [u8]) -> Result<Self, Malformed> {
        Self::parse_from(Cursor(bytes), None, 0)
    }

    fn parse_from(
        mut rest: Cursor<'s>,
        shared: Option<SharedTables<'s>>,
        mut next_use: u64,
    ) -> Result<Self, Malformed> {
        let mut page = Self { slots: rest.number()?, first: take_entity(&mut rest)?, streams: Default::default() };
        for stream in &mut page.streams {
            *stream = Stream::take(&mut rest, page.slots, shared, &mut next_use)?;
        }
        Ok(page)
    }

    /// Of a page from an encoded chunk: what precedes the text frame of its descriptions, that text, and what follows.
    pub fn split_at_descriptions(bytes: &[u8]) -> Result<[&[u8]; 3], Malformed> {
        let mut rest = Cursor(bytes);
        rest.varint().and_then(|_| take_entity(&mut rest))?;
        (0..Section::Descriptions as usize).try_for_each(|_| Stream::take(&mut rest, 0, None, &mut 0).map(drop))?;
        rest.varint().and_then(|_| Frame::take(&mut rest))?;
        Ok([&bytes[..bytes.len() - rest.0.len()], Frame::take(&mut rest)?.bytes, rest.0])
    }

    /// The record in `slot`, for a caller that does not know whose it is.
    pub fn record(&self, slot: usize) -> Result<Record<'_>, Malformed> {
        Ok(self.record_of(take_entity(&mut self.streams[Section::Head as usize].slot(slot)?.bytes)?, slot))
    }

    pub fn record_of(&self, owner: EntityId, slot: usize) -> Record<'_> {
        Record { streams: &self.streams, slot, owner }
    }
}

#[inline]
fn each_pair<'a>(
    mut slot: Slot<'a>,
    mut context: Context,
    mut visit: impl FnMut(Term<'a>, Term<'a>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    while !slot.bytes.is_empty() {
        let predicate = take_term(&mut slot, &mut context)?;
        visit(predicate, take_term(&mut slot, &mut context)?)?;
    }
    Ok(())
}

/// One entity's slot in each stream of a page.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    streams: &'a [Stream<'a>; SECTIONS],
    slot: usize,
    pub owner: EntityId,
}

impl<'a> Record<'a> {
    #[inline]
    fn slot(self, section: Section) -> Result<Slot<'a>, Malformed> {
        self.streams[section as usize].slot(self.slot)
    }

    /// The triples about `data:` and the entity that no other stream takes.
    pub fn head(self, mut visit: impl FnMut([Term<'a>; 3]) -> Result<(), Fault>) -> Result<(), Fault> {
        let mut slot = self.slot(Section::Head)?;
        take_entity(&mut slot.bytes)?;
        let mut about_data = 0..slot.bytes.varint()?;
        each_pair(slot, Context::of(self.owner), |predicate, object| {
            let subject = if about_data.next().is_some() { Term::Data } else { Term::Entity };
            visit([subject(self.owner), predicate, object])
        })
    }

    /// The highest `schema:version`.
    pub fn revision(self) -> Result<Option<u64>, Fault> {
        let mut revision = None;
        self.head(|triple| {
            revision = revision.max(revision_in(triple));
            Ok(())
        })?;
        Ok(revision)
    }

    /// Visits language, predicate bits and text of each term whose language is `wanted`.
    #[inline]
    pub fn terms(
        self,
        section: Section,
        mut wanted: impl FnMut(&str) -> bool,
        mut visit: impl FnMut(&'a str, u8, &'a str) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut slot = self.slot(section)?;
        let mut code = 0u32;
        while !slot.bytes.is_empty() {
            let (mut mark, mut bits) = (slot.bytes.varint()?, u8::MAX);
            if mark == language_marks::SOME_PREDICATES {
                (bits, mark) = (slot.bytes.byte()?, slot.bytes.varint()?);
            }
            let tag = if mark == language_marks::SPELLED {
                slot.bytes.text()?
            } else {
                code = code.wrapping_add(mark.wrapping_sub(language_marks::FIRST_STEP) as u32);
                language::tag(code).ok_or(Malformed)?
            };
            let number = slot.text_number()?;
            if wanted(tag) {
                visit(tag, bits, self.streams[section as usize].text(number)?)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn claims(self, visit: impl FnMut(Term<'a>, Term<'a>) -> Result<(), Fault>) -> Result<(), Fault> {
        each_pair(self.slot(Section::Claims)?, Context::of(self.owner), visit)
    }

    /// Visits the statements of one property, or all. Those of a property are together.
    pub fn statements(
        self,
        only: Option<u32>,
        mut visit: impl FnMut(&Statement<'a, '_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut slot = self.slot(Section::Statements)?;
        if slot.bytes.is_empty() {
            return Ok(());
        }
        let (mut claims, mut pairs) = (Vec::with_capacity(32), Vec::with_capacity(16));
        self.claims(|predicate, object| {
            claims.push((predicate, object));
            Ok(())
        })?;
        let claim_at = |next: usize, step: i64| -> Result<(usize, Pair<'a>), Malformed> {
            let index = next.wrapping_add(step as usize);
            Ok((index, *claims.get(index).ok_or(Malformed)?))
        };
        let (mut next_claim, mut is_found) = (0, false);
        while !slot.bytes.is_empty() {
            let flags = slot.bytes.byte()?;
            let node = take_statement(self.owner, flags >> FORM_SHIFT & 7, &mut slot.bytes, |_| slot.uuids.array())?;
            pairs.clear();
            push_flagged(flags, &mut pairs);
            let property = if flags & REPEATS_CLAIM == 0 {
                slot.bytes.number()?
            } else {
                let (index, (Term::Property(_, property), value)) = claim_at(next_claim, slot.bytes.zigzag()?)? else {
                    return Err(Fault::Malformed);
                };
                next_claim = index + 1;
                pairs.push((Term::Property(Family::Ps, property), value));
                property
            };
            if std::mem::replace(&mut is_found, only == Some(property)) && !is_found {
                break;
            }
            let mut context = Context { owner: Some(self.owner), property };
            for _ in 0..slot.bytes.varint()? {
                let predicate = take_term(&mut slot, &mut context)?;
                let object = if slot.bytes.0.first() == Some(&CLAIM_OBJECT) {
                    slot.bytes.byte()?;
                    claim_at(next_claim, slot.bytes.zigzag()?)?.1.1
                } else {
                    take_term(&mut slot, &mut context)?
                };
                pairs.push((predicate, object));
            }
            if only.is_none_or(|only| property == only) {
                visit(&Statement { node, property, pairs: &pairs })?;
            }
        }
        Ok(())
    }

    /// Every triple that the record stands for, each once, and its notes.
    #[inline]
    pub fn triples(self, mut visit: impl FnMut([Term<'a>; 3]) -> Result<(), Fault>) -> Result<(), Fault> {
        let entity = Term::Entity(self.owner);
        self.head(&mut visit)?;
        self.claims(|predicate, object| visit([entity, predicate, object]))?;
        self.statements(None, |statement| {
            if statement.property != 0 {
                visit([entity, Term::Property(Family::P, statement.property), statement.node])?;
            }
            statement.pairs.iter().try_for_each(|&(predicate, object)| visit([statement.node, predicate, object]))
        })?;
        for section in [Section::Labels, Section::Descriptions, Section::Aliases] {
            self.terms(
                section,
                |_| true,
                |tag, bits, text| {
                    let mut present =
                        term_predicates(section).iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
                    present.try_for_each(|(_, &predicate)| visit([entity, predicate.into(), Term::Tagged(text, tag)]))
                },
            )?;
        }
        Ok(())
    }
}

fn push_flagged(flags: u8, pairs: &mut Vec<Pair<'_>>) {
    for (flag, class) in [(TYPED, Vocab::Statement), (BEST, Vocab::BestRank)] {
        if flags & flag != 0 {
            pairs.push((Vocab::Type.into(), class.into()));
        }
    }
    if let Some(&rank) = RANKS.get(usize::from(flags & RANK_MASK).wrapping_sub(1)) {
        pairs.push((Vocab::Rank.into(), rank.into()));
    }
}

/// The revision that a triple states, if it is a `schema:version` of a `data:` node.
pub fn revision_in(triple: [Term<'_>; 3]) -> Option<u64> {
    match triple {
        [Term::Data(_), Term::Vocab(Vocab::Version), Term::Integer(revision)] => Some(revision),
        [Term::Data(_), Term::Vocab(Vocab::Version), other] => other.lexical()?.parse().ok(),
        _ => None,
    }
}

/// The day that a triple states, if it is a `schema:dateModified` of a `data:` node.
pub fn modified_in(triple: [Term<'_>; 3]) -> Option<Date> {
    match triple {
        [Term::Data(_), Term::Vocab(Vocab::DateModified), time] => Date::parse(&time.lexical()?),
        _ => None,
    }
}

/// A few dozen subjects that no entity owns, one in each slot.
pub struct NodeBlock<'s> {
    pub slots: usize,
    stream: Stream<'s>,
}

impl<'s> NodeBlock<'s> {
    pub fn parse(blob: &'s [u8], shared: SharedTables<'s>) -> Result<Self, Malformed> {
        let mut rest = Cursor(blob);
        let (mut next_use, slots) = (rest.varint()?, rest.number()?);
        Ok(Self { slots, stream: Stream::take(&mut rest, slots, Some(shared), &mut next_use)? })
    }

    #[inline]
    pub fn pairs<'a>(
        &'a self,
        slot: usize,
        visit: impl FnMut(Term<'a>, Term<'a>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        each_pair(self.stream.slot(slot)?, Context::default(), visit)
    }
}
