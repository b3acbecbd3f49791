//! Reading a stream's slots.

use std::cell::OnceCell;

use wikimill_disk::bytes::Cursor;
use wikimill_disk::{Malformed, PackedArray};
use wikimill_model::{StoredId, StoredKind, Term};

use super::{Mentions, Offsets};
use crate::format::common::{CommonTexts, Texts};
use crate::format::fault::Fault;
use crate::format::frame::Frame;
use crate::format::term::TermSource;

struct Structure {
    bytes: Vec<u8>,
    /// One more than there are slots.
    starts: Vec<Offsets>,
}

/// The tables of a store that its streams refer to.
#[derive(Clone, Copy)]
pub struct SharedTables<'s> {
    pub uses: &'s PackedArray,
    pub common_texts: &'s CommonTexts,
}

/// A stream over mapped bytes. Its structure and its text are each decompressed when first needed.
#[derive(Default)]
pub struct Stream<'s> {
    slots: usize,
    structure_frame: Frame<'s>,
    text_frame: Frame<'s>,
    uuids: &'s [u8],
    /// `None` for a page that is not linked yet. A stored term then has its position as its ordinal.
    shared: Option<SharedTables<'s>>,
    first_use: u64,
    structure: OnceCell<Result<Structure, Malformed>>,
    texts: OnceCell<Result<Texts, Malformed>>,
}

impl<'s> Stream<'s> {
    /// Reads a stream whose stored terms start at `next_use`, and moves that past them.
    pub fn take(
        bytes: &mut Cursor<'s>,
        slots: usize,
        shared: Option<SharedTables<'s>>,
        next_use: &mut u64,
    ) -> Result<Self, Malformed> {
        let first_use = *next_use;
        *next_use = first_use.checked_add(bytes.varint()?).ok_or(Malformed)?;
        let (structure_frame, text_frame, uuids) = (Frame::take(bytes)?, Frame::take(bytes)?, bytes.prefixed()?);
        Ok(Self { slots, structure_frame, text_frame, uuids, shared, first_use, ..Self::default() })
    }

    fn read_structure(&self) -> Result<Structure, Malformed> {
        let bytes = self.structure_frame.unpack()?;
        if self.slots > bytes.len() {
            return Err(Malformed);
        }
        let mut starts = vec![[0; 4]; self.slots + 1];
        let mut sizes = Cursor(&bytes);
        for counter in 0..4 {
            let mut total = 0;
            for start in &mut starts[1..] {
                total += sizes.number::<u32>()? as usize;
                start[counter] = total;
            }
        }
        let body = bytes.len() - sizes.0.len();
        starts.iter_mut().for_each(|start| start[0] += body);
        Ok(Structure { bytes, starts })
    }

    /// The text with this number, as [`Slot::text_number`] gives it.
    #[inline]
    pub fn text(&self, number: usize) -> Result<&str, Fault> {
        let texts = self.texts.get_or_init(|| self.text_frame.unpack().and_then(Texts::parse));
        texts.as_ref().map_err(|_| Malformed)?.get(number, self.shared.map(|shared| shared.common_texts))
    }

    #[inline]
    pub fn slot(&self, slot: usize) -> Result<Slot<'_>, Malformed> {
        let structure = self.structure.get_or_init(|| self.read_structure()).as_ref().map_err(|_| Malformed)?;
        let [start, end] = structure.starts.get(slot..).and_then(<[_]>::first_chunk).ok_or(Malformed)?;
        Ok(Slot {
            stream: self,
            bytes: Cursor(structure.bytes.get(start[0]..end[0]).ok_or(Malformed)?),
            texts: Mentions::starting_at(start[1]),
            stored: Mentions::starting_at(start[2]),
            uuids: Cursor(self.uuids.get(16 * start[3]..).ok_or(Malformed)?),
        })
    }
}

/// The unread rest of one slot.
pub struct Slot<'a> {
    stream: &'a Stream<'a>,
    pub bytes: Cursor<'a>,
    pub uuids: Cursor<'a>,
    texts: Mentions,
    stored: Mentions,
}

impl Slot<'_> {
    /// Reads the number of the next text, without decompressing any text.
    #[inline]
    pub fn text_number(&mut self) -> Result<usize, Malformed> {
        self.texts.take(&mut self.bytes)
    }
}

impl<'a> TermSource<'a> for Slot<'a> {
    type Error = Fault;

    #[inline]
    fn bytes(&mut self) -> &mut Cursor<'a> {
        &mut self.bytes
    }

    #[inline]
    fn text(&mut self) -> Result<&'a str, Fault> {
        self.stream.text(self.text_number()?)
    }

    #[inline]
    fn stored(&mut self, kind: StoredKind) -> Result<Term<'a>, Fault> {
        let position = self.stream.first_use.saturating_add(self.stored.take(&mut self.bytes)? as u64);
        let ordinal = self.stream.shared.map_or(Ok(position), |shared| shared.uses.get(position))?;
        Ok(Term::Stored(StoredId { kind, ordinal }))
    }
}
