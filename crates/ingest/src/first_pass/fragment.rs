//! Fragments: consecutive triples of one entity that cannot go straight into a page, because it may have others
//! elsewhere. As records they sort by entity, and then into the order of the input.
//!
//! A record is the entity, where the triples stood, the triples, their number, and their number up to the last one
//! that [decides a merge](EntityTriple::decides_merge). Its head is short, since sorting compares what follows it.

use wikimill_disk::Malformed;
use wikimill_disk::bytes::Cursor;
use wikimill_model::{EntityId, Term, Vocab};
use wikimill_segment::format::term::{Context, put_loose_in, take_term};

use super::loose::Origin;

/// A longer one is continued in another, so that a huge entity is never one record.
const FRAGMENT_BYTES: usize = 256 << 10;

/// Enough for [`EntityId::head`].
const ROOT_BYTES: usize = 5;

/// Follows the entity if the triples stood outside its blocks, as all through a shuffled file. Their order then means
/// nothing, so only the input is kept, and sorting removes repeats.
const UNPLACED: u8 = 0;
/// Otherwise this follows, and then the number of the frame, an index that ascends within it, the input and the block.
const PLACED: u8 = 1;

/// What starts each triple.
mod marks {
    pub const NEW_SUBJECT: u8 = 0;
    pub const SAME_SUBJECT: u8 = 1;
    /// The subject is the object of the triple before, as a statement's is after its link.
    pub const LAST_OBJECT: u8 = 2;
    pub const NOTE: u8 = 3;
}

/// A triple of an entity, or of one of its statements, forms or senses.
#[derive(Clone, Copy)]
pub struct EntityTriple<'a> {
    pub terms: [Term<'a>; 3],
    pub origin: Origin,
    /// It is no triple of the input. It has the revision of a redirect's target, in whose block the redirect stood.
    pub is_note: bool,
}

impl EntityTriple<'_> {
    #[inline]
    pub fn owner(&self) -> Option<EntityId> {
        self.terms[0].owner()
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.terms, [Term::Data(_), Term::Vocab(Vocab::Type), Term::Vocab(Vocab::Dataset)])
    }

    pub fn target_revision(&self) -> Option<u64> {
        if let (true, Term::Integer(revision)) = (self.is_note, self.terms[2]) { Some(revision) } else { None }
    }

    /// Whether it is one of those that tell an entity's copies apart: its opening, revision, counts, type or redirect.
    #[inline]
    pub fn decides_merge(&self) -> bool {
        use Vocab::{About, Item, Lexeme, Property, SameAs, SitelinkCount, StatementCount, Type, Version};
        match &self.terms {
            [Term::Data(_), predicate, _] => {
                self.is_opening() || matches!(predicate.vocab(), Some(About | Version | StatementCount | SitelinkCount))
            }
            [Term::Entity(_), Term::Vocab(SameAs), Term::Entity(_)] => true,
            [Term::Entity(_), Term::Vocab(Type), class] => matches!(class.vocab(), Some(Item | Property | Lexeme)),
            _ => self.is_note,
        }
    }
}

/// Gathers triples into fragments. `K` is whatever tells the caller's terms apart most cheaply.
pub struct FragmentWriter<K> {
    open: Option<(EntityId, Origin)>,
    /// The last triple's subject and object.
    last: Option<[K; 2]>,
    context: Context,
    triples: u16,
    deciding: u16,
    body: Vec<u8>,
    record: Vec<u8>,
    /// How many fragments it has ended.
    ended: u32,
}

impl<K> Default for FragmentWriter<K> {
    fn default() -> Self {
        let (context, body, record) = Default::default();
        Self { open: None, last: None, context, triples: 0, deciding: 0, body, record, ended: 0 }
    }
}

impl<K: Copy + PartialEq> FragmentWriter<K> {
    /// Adds a triple of `root`, whose subject and object have these `keys`. Returns the fragment before, if it ends it.
    #[inline]
    pub fn push(&mut self, root: EntityId, keys: [K; 2], triple: &EntityTriple<'_>) -> Option<&[u8]> {
        let continues =
            self.open == Some((root, triple.origin)) && self.body.len() < FRAGMENT_BYTES && self.triples < u16::MAX;
        let has_ended = !continues && self.end().is_some();
        if !continues {
            (self.open, self.context) = (Some((root, triple.origin)), Context::of(root));
        }
        let mark = match self.last.replace(keys) {
            _ if triple.is_note => marks::NOTE,
            Some([subject, _]) if subject == keys[0] => marks::SAME_SUBJECT,
            Some([_, object]) if object == keys[0] => marks::LAST_OBJECT,
            _ => marks::NEW_SUBJECT,
        };
        self.body.push(mark);
        for &term in &triple.terms[usize::from(matches!(mark, marks::SAME_SUBJECT | marks::LAST_OBJECT))..] {
            put_loose_in(&mut self.body, &mut self.context, term);
        }
        self.triples += 1;
        if triple.decides_merge() {
            self.deciding = self.triples;
        }
        has_ended.then_some(&self.record)
    }

    /// Ends the open fragment, if there is one. Pass it to [`put_placed`] before it is sorted.
    #[inline]
    pub fn end(&mut self) -> Option<&[u8]> {
        let ((root, Origin { input, block }), record) = (self.open.take()?, &mut self.record);
        record.clear();
        record.extend(&root.head().to_be_bytes()[8 - ROOT_BYTES..]);
        if block == Origin::OUTSIDE {
            record.push(UNPLACED);
            record.extend(input.to_be_bytes());
        } else {
            record.push(PLACED);
            record.extend(u64::from(self.ended).to_be_bytes());
            record.extend(input.to_be_bytes());
            record.extend(block.to_be_bytes());
        }
        record.append(&mut self.body);
        record.extend(
            [&mut self.triples, &mut self.deciding].map(|count| std::mem::take(count).to_le_bytes()).as_flattened(),
        );
        (self.last, self.ended) = (None, self.ended + 1);
        Some(record)
    }

    /// Starts the indexes of the next frame from 0.
    pub fn start_frame(&mut self) {
        self.ended = 0;
    }
}

/// Appends a fragment from the frame with this number, renumbered to follow `earlier` blocks.
#[inline]
pub fn put_placed(out: &mut Vec<u8>, record: &[u8], earlier: u32, frame: u32) {
    let start = out.len();
    out.extend_from_slice(record);
    if let Some([PLACED, place @ .., a, b, c, d]) =
        out[start..].get_mut(ROOT_BYTES..).and_then(<[u8]>::first_chunk_mut::<15>)
    {
        place[..4].copy_from_slice(&frame.to_be_bytes());
        [*a, *b, *c, *d] = u32::from_be_bytes([*a, *b, *c, *d]).saturating_add(earlier).to_be_bytes();
    }
}

#[derive(Clone, Copy)]
pub struct Fragment<'a> {
    pub root: EntityId,
    pub origin: Origin,
    pub triples: usize,
    deciding: usize,
    /// Equal triples in the same order have equal bytes.
    pub body: &'a [u8],
}

impl<'a> Fragment<'a> {
    #[inline]
    pub fn parse(record: &'a [u8]) -> Result<Self, Malformed> {
        let (rest, &[a, b, c, d]) = record.split_last_chunk().ok_or(Malformed)?;
        let (mut rest, [triples, deciding]) =
            (Cursor(rest), [[a, b], [c, d]].map(|count| u16::from_le_bytes(count).into()));
        let head = rest.array::<ROOT_BYTES>()?.iter().fold(0, |head, &byte| head << 8 | u64::from(byte));
        let (root, is_placed) = (EntityId::from_head(head, 0).ok_or(Malformed)?, rest.byte()? == PLACED);
        rest.take(if is_placed { 8 } else { 0 })?;
        let input = u16::from_be_bytes(*rest.array()?);
        let origin =
            Origin { input, block: if is_placed { u32::from_be_bytes(*rest.array()?) } else { Origin::OUTSIDE } };
        Ok(Self { root, origin, triples, deciding, body: rest.0 })
    }

    #[inline]
    pub fn reader(self) -> FragmentReader<'a> {
        let triple = EntityTriple { terms: [Term::Entity(self.root); 3], origin: self.origin, is_note: false };
        FragmentReader { rest: Cursor(self.body), context: Context::of(self.root), triple, has_same_subject: false }
    }

    /// Appends the triples that [decide a merge](EntityTriple::decides_merge).
    #[inline]
    pub fn deciding(self, found: &mut Vec<EntityTriple<'a>>) -> Result<(), Malformed> {
        if self.deciding == 0 {
            return Ok(());
        }
        let mut reader = self.reader();
        for _ in 0..self.deciding {
            reader.advance()?;
            found.extend(reader.triple.decides_merge().then_some(reader.triple));
        }
        Ok(())
    }
}

pub struct FragmentReader<'a> {
    rest: Cursor<'a>,
    context: Context,
    /// The one that it read last.
    pub triple: EntityTriple<'a>,
    /// Whether that has the subject of the one before.
    pub has_same_subject: bool,
}

impl FragmentReader<'_> {
    /// Reads the next triple, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Malformed> {
        let Ok(mark) = self.rest.byte() else { return Ok(false) };
        (self.triple.is_note, self.has_same_subject) = (mark == marks::NOTE, mark == marks::SAME_SUBJECT);
        let terms = &mut self.triple.terms;
        if mark == marks::LAST_OBJECT {
            terms[0] = terms[2];
        }
        for term in &mut terms[usize::from(matches!(mark, marks::SAME_SUBJECT | marks::LAST_OBJECT))..] {
            *term = take_term(&mut self.rest, &mut self.context)?;
        }
        Ok(true)
    }
}
