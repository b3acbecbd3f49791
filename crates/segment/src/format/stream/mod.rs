//! A stream: numbered slots of terms, with their text set apart so that both compress well.

mod read;
mod write;

pub use super::fault::Fault;
pub use read::{SharedTables, Slot, Stream};
use wikimill_disk::Malformed;
use wikimill_disk::bytes::{Cursor, put_varint};
pub use write::StreamWriter;

/// How much of a stream precedes a slot: bytes, texts, stored terms and UUIDs.
type Offsets = [usize; 4];

/// Encodes the numbers by which a slot refers to texts and stored terms. They are relative, so a sequence that recurs
/// in many slots has the same bytes in each, and compresses well.
#[derive(Clone, Copy, Default)]
struct Mentions {
    /// How many the stream has used so far, and so the number of the next new one.
    count: usize,
    /// One more than the last number; `count` at the start of a slot.
    successor: usize,
}

impl Mentions {
    const SUCCESSOR: usize = 0;
    const NEW: usize = 1;
    const SAME: usize = 2;
    const FIRST_NUMBER: usize = 3;

    fn starting_at(count: usize) -> Self {
        Self { count, successor: count }
    }

    /// Returns whether the number is new.
    #[inline]
    fn pass(&mut self, number: usize) -> bool {
        let is_new = number == self.count;
        self.count += usize::from(is_new);
        self.successor = number.wrapping_add(1);
        is_new
    }

    /// Returns whether the number is new.
    #[inline]
    fn put(&mut self, out: &mut Vec<u8>, number: usize) -> bool {
        let mention = match number {
            _ if number == self.successor => Self::SUCCESSOR,
            _ if number == self.count => Self::NEW,
            _ if number + 1 == self.successor => Self::SAME,
            _ => Self::FIRST_NUMBER + number,
        };
        put_varint(out, mention as u64);
        self.pass(number)
    }

    #[inline]
    fn take(&mut self, bytes: &mut Cursor<'_>) -> Result<usize, Malformed> {
        let number = match bytes.number::<u32>()? as usize {
            Self::SUCCESSOR => self.successor,
            Self::NEW => self.count,
            Self::SAME => self.successor.wrapping_sub(1),
            mention => mention - Self::FIRST_NUMBER,
        };
        self.pass(number);
        Ok(number)
    }
}
