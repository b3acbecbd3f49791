//! Cuts an entity that is too large for one page into pieces.
//!
//! Its triples are sorted one by one, so that repeats meet, a statement's triples stay together, and those that decide
//! a merge come first. A record is owner, section, triple, origin and the triple's place in the input.

use std::sync::Arc;

use wikimill_disk::bytes::Cursor;
use wikimill_disk::{Malformed, Records, Sorted};
use wikimill_model::{EntityId, Family, Term};
use wikimill_segment::format::term::{put_loose, take_loose};

use super::Linker;
use super::merge::Plan;
use crate::first_pass::fragment::{EntityTriple, Fragment};
use crate::first_pass::loose::Origin;
use crate::{Error, Result};

/// A batch counts as a full page at this size, even with few triples. Real dumps stay far below it.
pub(super) const PAGE_BYTES: usize = 2 << 20;

/// An entity with more triples than would fill so many pages is cut into pieces of that size.
pub(super) const MOST_PAGES_AT_ONCE: usize = 6;

#[inline]
pub(super) fn pages_in(linker: &Linker<'_>, triples: usize, bytes: usize) -> usize {
    (triples / linker.job.page_triples).max(bytes / PAGE_BYTES)
}

const PLACE_BYTES: usize = 8;
const ORIGIN_BYTES: usize = 6;

mod sections {
    pub const DECIDING_DATA: u8 = 0;
    pub const DECIDING_ENTITY: u8 = 1;
    pub const NOTE: u8 = 2;
    pub const DATA: u8 = 3;
    pub const ENTITY: u8 = 4;
    /// The statement's name follows, and then whether the triple is about it. Its `p:` link thus sorts next to it.
    pub const STATEMENT: u8 = 5;
}

fn put_triple(out: &mut Vec<u8>, owner: EntityId, triple: &EntityTriple<'_>, place: u64) {
    let [subject, predicate, object] = triple.terms;
    let is_link = matches!(triple.terms, [Term::Entity(_), Term::Property(Family::P, _), Term::Statement(_)]);
    let section = match (subject, triple.decides_merge()) {
        _ if triple.is_note => sections::NOTE,
        _ if is_link => sections::STATEMENT,
        (Term::Statement(_), _) => sections::STATEMENT,
        (Term::Data(_), true) => sections::DECIDING_DATA,
        (Term::Data(_), false) => sections::DATA,
        (_, true) => sections::DECIDING_ENTITY,
        (_, false) => sections::ENTITY,
    };
    out.extend(owner.to_bits().to_be_bytes());
    out.push(section);
    if section == sections::STATEMENT {
        put_loose(out, if is_link { object } else { subject });
        out.push((!is_link).into());
    }
    put_loose(out, predicate);
    if !is_link {
        put_loose(out, object);
    }
    out.extend(triple.origin.input.to_be_bytes());
    out.extend(triple.origin.block.to_be_bytes());
    out.extend(place.to_be_bytes());
}

/// A triple of a [`Piece`], and its place.
pub fn parse_triple(record: &[u8]) -> Result<(EntityTriple<'_>, u64), Malformed> {
    let mut rest = Cursor(record);
    let (owner, section) = (EntityId::from_bits(rest.be_u64()?).ok_or(Malformed)?, rest.byte()?);
    let is_data = matches!(section, sections::DECIDING_DATA | sections::DATA);
    let (mut subject, mut linked) = (if is_data { Term::Data(owner) } else { Term::Entity(owner) }, None);
    if section == sections::STATEMENT {
        let statement = take_loose(&mut rest)?;
        if rest.byte()? == 0 { linked = Some(statement) } else { subject = statement }
    }
    let terms = [subject, take_loose(&mut rest)?, linked.map_or_else(|| take_loose(&mut rest), Ok)?];
    let origin = Origin { input: u16::from_be_bytes(*rest.array()?), block: u32::from_be_bytes(*rest.array()?) };
    Ok((EntityTriple { terms, origin, is_note: section == sections::NOTE }, rest.be_u64()?))
}

fn decides_merge(record: &[u8]) -> bool {
    record.get(8).is_some_and(|&section| section <= sections::NOTE)
}

fn without_last(bytes: usize, record: &[u8]) -> &[u8] {
    &record[..record.len().saturating_sub(bytes)]
}

/// Whether a page may end between these two records. Copies of one triple must stay together. With `keep_whole`, so
/// must the triples of a statement, and the unknown values of a property, which a merge compares.
fn may_end_page(before: &[u8], after: &[u8], keep_whole: bool) -> bool {
    let belong_together = || {
        let (Ok((before, _)), Ok((after, _))) = (parse_triple(before), parse_triple(after)) else { return false };
        let [one, other] =
            [before, after].map(|it| it.terms.into_iter().find(|term| matches!(term, Term::Statement(_))));
        one.is_some() && one == other || before.terms[2].is_blank() && after.terms[2].is_blank()
    };
    let [one, other] = [before, after].map(|record| without_last(ORIGIN_BYTES + PLACE_BYTES, record));
    one != other && !(keep_whole && belong_together())
}

/// The triples for one page of a huge entity.
pub struct Piece<'a> {
    pub triples: Records,
    pub plan: Arc<Plan<'a>>,
    pub is_first: bool,
}

pub struct HugeEntity<'a> {
    linker: &'a Linker<'a>,
    root: EntityId,
    triples: Sorted,
    plan: Option<Arc<Plan<'a>>>,
}

impl<'a> HugeEntity<'a> {
    /// From the entity's fragments: those `begun`, and those that `rest` starts with.
    pub fn sort<'r>(
        linker: &'a Linker<'a>,
        root: EntityId,
        mut begun: impl Iterator<Item = &'r [u8]>,
        rest: &mut Sorted,
    ) -> Result<Self> {
        let sorter = linker.sorter();
        let (mut writer, mut place) = (sorter.writer(), 0);
        let mut add = |record: &[u8]| -> Result<()> {
            let mut reader = linker.sound(Fragment::parse(record))?.reader();
            while linker.sound(reader.advance())? {
                let (triple, owner) = (&reader.triple, linker.sound(reader.triple.owner().ok_or(Malformed))?);
                place += 1;
                let place = if triple.origin.block == Origin::OUTSIDE { 0 } else { place };
                writer.push_with(|out| put_triple(out, owner, triple, place))?;
            }
            Ok(())
        };
        begun.try_for_each(&mut add)?;
        while let Some(record) =
            rest.peek().filter(|record| Fragment::parse(record).is_ok_and(|next| next.root == root))
        {
            add(record)?;
            rest.advance()?;
        }
        drop(writer);
        Ok(Self { linker, root, triples: sorter.finish()?, plan: None })
    }

    /// Cuts between statements where it can, and else anywhere.
    pub fn next_piece(&mut self) -> Result<Option<Piece<'a>>> {
        let (linker, mut triples) = (self.linker, Records::default());
        while let Some(next) = self.triples.peek() {
            let (last, pages) = (triples.last().unwrap_or_default(), pages_in(linker, triples.len(), triples.bytes()));
            // The triples that tell the copies apart must all be in the first piece.
            if decides_merge(next) {
                if triples.bytes() > (linker.job.resources.memory / 64).max(13 * PAGE_BYTES) {
                    return Err(Error::TooManyCopies(self.root));
                }
            } else if pages >= MOST_PAGES_AT_ONCE && may_end_page(last, next, pages < 2 * MOST_PAGES_AT_ONCE) {
                break;
            }
            if without_last(PLACE_BYTES, last) != without_last(PLACE_BYTES, next) {
                triples.push(next);
            }
            self.triples.advance()?;
        }
        if triples.is_empty() {
            return Ok(None);
        }
        let is_first = self.plan.is_none();
        let plan = self.plan.take().map_or_else(|| self.plan_from(&triples).map(Arc::new), Ok)?;
        Ok(Some(Piece { triples, plan: self.plan.insert(plan).clone(), is_first }))
    }

    fn plan_from(&self, first: &Records) -> Result<Plan<'a>> {
        let parse = |record| self.linker.sound(parse_triple(record)).map(|(triple, _)| triple);
        let deciding = first.iter().take_while(|record| decides_merge(record)).map(parse).collect::<Result<_>>()?;
        let mut plan = Plan::new(self.root, self.linker.job.inputs, deciding)?;
        if plan.may_have_rival_labels() {
            first.iter().try_for_each(|record| parse(record).map(|triple| plan.note_label(&triple)))?;
        }
        Ok(plan)
    }
}
