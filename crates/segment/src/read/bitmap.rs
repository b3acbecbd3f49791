//! Tests a few numbers against a stored bitmap, reading only the containers that would hold them.
//!
//! `roaring` can do that too, but panics if a read fails, as it does on a wrong checksum.

use roaring::RoaringBitmap;
use wikimill_disk::{BlobTable, IoContext, Malformed, Result};

/// How the portable format starts, without and with containers of runs.
const PLAIN_COOKIE: usize = 12346;
const RUNS_COOKIE: usize = 12347;

/// With runs and fewer containers than this, it has no offsets.
const LEAST_WITH_OFFSETS: usize = 4;

/// A container of more members is a bit for each of its 65,536 numbers.
const MOST_LISTED: usize = 4096;
const BITS_BYTES: usize = 8192;

enum Container<'a> {
    Listed(&'a [[u8; 2]]),
    Bits(&'a [u8]),
    /// The first member of each, and how many more it has.
    Runs(&'a [[u8; 4]]),
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

impl Container<'_> {
    fn has(&self, low: usize) -> bool {
        match self {
            Self::Listed(members) => members.binary_search_by_key(&low, |member| number(member)).is_ok(),
            Self::Bits(bits) => bits[low / 8] >> (low % 8) & 1 == 1,
            Self::Runs(runs) => runs[..runs.partition_point(|run| number(&run[..2]) <= low)]
                .last()
                .is_some_and(|run| low <= number(&run[..2]) + number(&run[2..])),
        }
    }
}

/// Those of `wanted` that are in the bitmap which is the table's blob `index`.
pub fn members_among(table: &BlobTable, index: u64, wanted: &RoaringBitmap) -> Result<RoaringBitmap> {
    let read = |start: usize, length: usize| {
        let bytes = table.get_part(index, start as u64..(start + length) as u64)?;
        Some(bytes).filter(|bytes| bytes.len() == length).ok_or(Malformed).at(table.path())
    };
    let (cookie, last) = read(0, 4)?.split_at(2);
    let (count, has_runs, start) = match (number(cookie), number(last)) {
        (PLAIN_COOKIE, 0) => (number(read(4, 4)?), &[][..], 8),
        (RUNS_COOKIE, last) => (last + 1, read(4, last / 8 + 1)?, 4 + last / 8 + 1),
        _ => return Err(Malformed).at(table.path()),
    };
    // Each container's high 16 bits, and its number of members less one.
    let (heads, after_heads) = (read(start, 4 * count)?.as_chunks::<4>().0, start + 4 * count);
    let container_at = |place: usize, start: usize| {
        let members = number(&heads[place][2..]) + 1;
        Ok(if has_runs.get(place / 8).is_some_and(|flags| flags >> (place % 8) & 1 == 1) {
            let length = 4 * number(read(start, 2)?);
            (Container::Runs(read(start + 2, length)?.as_chunks().0), start + 2 + length)
        } else if members <= MOST_LISTED {
            (Container::Listed(read(start, 2 * members)?.as_chunks().0), start + 2 * members)
        } else {
            (Container::Bits(read(start, BITS_BYTES)?), start + BITS_BYTES)
        })
    };
    let start_of = |place: usize| -> Result<usize> {
        if has_runs.is_empty() || count >= LEAST_WITH_OFFSETS {
            return read(after_heads + 4 * place, 4).map(number);
        }
        (0..place).try_fold(after_heads, |start, earlier| container_at(earlier, start).map(|(_, end)| end))
    };
    let mut members = RoaringBitmap::new();
    for group in Vec::from_iter(wanted).chunk_by(|one, other| one >> 16 == other >> 16) {
        if let Ok(place) = heads.binary_search_by_key(&(group[0] as usize >> 16), |head| number(&head[..2])) {
            let (container, _) = container_at(place, start_of(place)?)?;
            members.extend(group.iter().filter(|&&member| container.has(member as usize & 0xffff)));
        }
    }
    Ok(members)
}

#[cfg(test)]
mod tests {
    use wikimill_disk::BlobWriter;

    use super::*;

    /// Its containers take each form in turn, and every other one is absent.
    fn bitmap(containers: u32, is_optimized: bool) -> (RoaringBitmap, Vec<u8>) {
        let members = |place: u32| {
            let is_in = move |low: &u32| [low % 1000 < 300, low % 16 == 5, low % 3 == 1][place as usize % 3];
            (0..1 << 16).filter(is_in).map(move |low| place << 17 | low)
        };
        let (mut bitmap, mut bytes) = (RoaringBitmap::from_iter((0..containers).flat_map(members)), Vec::new());
        if is_optimized {
            bitmap.optimize();
        }
        bitmap.serialize_into(&mut bytes).unwrap();
        (bitmap, bytes)
    }

    fn among(bytes: &[u8], damaged_byte: Option<usize>, wanted: &RoaringBitmap) -> Result<RoaringBitmap> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut writer = BlobWriter::create(file.path())?;
        writer.push(0, bytes)?;
        let (digest, mut stored) = (writer.finish()?, std::fs::read(&file).unwrap());
        damaged_byte.into_iter().for_each(|at| stored[at] ^= 1);
        std::fs::write(&file, stored).unwrap();
        members_among(&BlobTable::open(file.path(), digest).unwrap(), 0, wanted)
    }

    #[test]
    fn it_agrees_with_the_whole_bitmap() {
        let wanted = RoaringBitmap::from_iter((0..10 << 17).step_by(37));
        for (containers, is_optimized) in [(1, true), (3, true), (4, true), (9, true), (3, false)] {
            let (bitmap, bytes) = bitmap(containers, is_optimized);
            assert_eq!(among(&bytes, None, &wanted).unwrap(), bitmap & &wanted);
        }
    }

    #[test]
    fn a_damaged_or_cut_container_is_an_error() {
        let (bytes, wanted) = (bitmap(9, false).1, RoaringBitmap::from_iter((0..9).map(|place| place << 17)));
        assert!(among(&bytes, Some(bytes.len() / 2), &wanted).unwrap_err().to_string().contains("checksum"));
        for length in [0, 3, 7, 20, 60, 100, bytes.len() - 1] {
            assert!(among(&bytes[..length], None, &wanted).is_err(), "{length}");
        }
    }
}
