//! Reading one shard. Ordinals here count from its first key.

use std::cmp::Ordering;
use std::ops::{ControlFlow, Range};

use fsst::ESCAPE_CODE;
use fst::raw::Fst;

use super::{KEYS_PER_BLOCK, shared_length};
use crate::Malformed;
use crate::bytes::{Cursor, prefetch};

const USUAL_BLOCK_BYTES: usize = 256;

/// The number of keys, the address of the root and a checksum.
const FST_FOOTER_BYTES: usize = 8 + 8 + 4;

#[derive(Clone, Copy)]
pub struct Shard<'a> {
    first: &'a [u8],
    count: usize,
    lengths: &'a [u8],
    symbols: &'a [[u8; 8]],
    fst: &'a [u8],
    starts: &'a [[u8; 4]],
    entries: &'a [u8],
}

/// A front-coded key: how many bytes it shares with the key before, and the FSST codes of the rest.
#[derive(Clone, Copy, Default)]
struct Entry<'a> {
    shared: usize,
    codes: Cursor<'a>,
}

impl<'a> Entry<'a> {
    #[inline(always)]
    fn take(entries: &mut Cursor<'a>) -> Result<Self, Malformed> {
        Ok(Self { shared: entries.number()?, codes: Cursor(entries.prefixed()?) })
    }
}

/// The result of a search for a prefix.
pub(super) struct Found {
    pub ordinal: usize,
    pub is_exact: bool,
}

impl<'a> Shard<'a> {
    #[inline]
    pub(super) fn parse(blob: &'a [u8]) -> Result<Self, Malformed> {
        let mut rest = Cursor(blob);
        let (first, count) = (rest.prefixed()?, rest.number::<u32>()? as usize);
        let (symbols, fst_bytes) = (usize::from(rest.number::<u8>()?), rest.number()?);
        Ok(Self {
            first,
            count,
            lengths: rest.take(symbols)?,
            symbols: rest.take(8 * symbols)?.as_chunks().0,
            fst: rest.take(fst_bytes)?,
            starts: rest.take(4 * count.div_ceil(KEYS_PER_BLOCK))?.as_chunks().0,
            entries: rest.0,
        })
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The FST of stems. A stem is a prefix that is long enough to narrow the search to a few keys.
    ///
    /// The outputs along the path to a node add up to the ordinal of the first key with that prefix. At a node without
    /// transitions, use [`Self::scan`] to read the whole keys.
    #[inline]
    pub fn stems(&self) -> Result<Fst<&'a [u8]>, Malformed> {
        // `fst` trusts the footer, and would panic if the shard misstated where the FST lies. Its older versions have
        // another footer.
        let (nodes, footer) = self.fst.split_last_chunk::<FST_FOOTER_BYTES>().ok_or(Malformed)?;
        let root = u64::from_le_bytes(*Cursor(&footer[8..]).array()?);
        if !nodes.starts_with(&fst::raw::VERSION.to_le_bytes()) || root != 0 && root != nodes.len() as u64 - 1 {
            return Err(Malformed);
        }
        Fst::new(self.fst).map_err(|_| Malformed)
    }

    /// Starts loading where the block that holds `ordinal` is.
    #[inline]
    pub(super) fn prefetch_start(&self, ordinal: usize) {
        prefetch(self.starts.get(ordinal / KEYS_PER_BLOCK).map_or(&[], |start| &start[..1]));
    }

    /// The entries from the start of the block that holds `ordinal`. It starts loading them.
    #[inline]
    pub(super) fn block_of(&self, ordinal: usize) -> Result<Cursor<'a>, Malformed> {
        let start = u32::from_le_bytes(*self.starts.get(ordinal / KEYS_PER_BLOCK).ok_or(Malformed)?);
        let entries = self.entries.get(start as usize..).ok_or(Malformed)?;
        prefetch(&entries[..entries.len().min(USUAL_BLOCK_BYTES)]);
        Ok(Cursor(entries))
    }

    /// Decodes the next FSST code. Returns its bytes, padded to eight, and their number.
    #[inline(always)]
    fn symbol(&self, codes: &mut Cursor<'_>) -> Result<([u8; 8], usize), Malformed> {
        match codes.byte()? {
            ESCAPE_CODE => Ok((u64::from(codes.byte()?).to_le_bytes(), 1)),
            code => match (self.symbols.get(usize::from(code)), self.lengths.get(usize::from(code))) {
                (Some(&bytes), Some(&length @ 1..=8)) => Ok((bytes, length.into())),
                _ => Err(Malformed),
            },
        }
    }

    /// Replaces the previous key, at `out[start..]`, with the key of `entry`. It may stop after `needed` bytes.
    #[inline]
    fn advance(&self, mut entry: Entry<'_>, needed: usize, out: &mut Vec<u8>, start: usize) -> Result<(), Malformed> {
        if entry.shared > out.len() - start {
            return Err(Malformed);
        }
        out.truncate(start + entry.shared);
        while !entry.codes.is_empty() && out.len() - start < needed {
            let (bytes, length) = self.symbol(&mut entry.codes)?;
            out.extend_from_slice(&bytes);
            out.truncate(out.len() - 8 + length);
        }
        Ok(())
    }

    /// Appends the key with this ordinal. Earlier keys of its block are decoded only as far as it shares their bytes.
    #[inline]
    pub(super) fn key_into(&self, ordinal: usize, out: &mut Vec<u8>) -> Result<(), Malformed> {
        if ordinal >= self.count {
            return Err(Malformed);
        }
        let (mut rest, mut block) = (self.block_of(ordinal)?, [(Entry::default(), 0); KEYS_PER_BLOCK]);
        let block = &mut block[..=ordinal % KEYS_PER_BLOCK];
        for (entry, _) in &mut *block {
            *entry = Entry::take(&mut rest)?;
        }
        let (mut kept, start) = (usize::MAX, out.len());
        for (entry, needed) in block.iter_mut().rev() {
            (*needed, kept) = (kept, kept.min(entry.shared));
        }
        out.extend_from_slice(self.first.get(..kept).ok_or(Malformed)?);
        let mut contributing = block.iter().filter(|(entry, needed)| entry.shared < *needed);
        contributing.try_for_each(|&(entry, needed)| self.advance(entry, needed, out, start))
    }

    /// Visits the keys in a range with their ordinals, until `visit` breaks. `key` is a scratch buffer.
    pub fn scan(
        &self,
        ordinals: Range<usize>,
        key: &mut Vec<u8>,
        mut visit: impl FnMut(&[u8], usize) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Malformed> {
        let mut rest = self.block_of(ordinals.start)?;
        for ordinal in ordinals.start - ordinals.start % KEYS_PER_BLOCK..ordinals.end.min(self.count) {
            if ordinal.is_multiple_of(KEYS_PER_BLOCK) {
                self.first.clone_into(key);
            }
            self.advance(Entry::take(&mut rest)?, usize::MAX, key, 0)?;
            if ordinal >= ordinals.start && visit(key, ordinal).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// The first key that begins with `prefix`.
    #[inline]
    pub(super) fn find(&self, prefix: &[u8], near: impl FnOnce(usize)) -> Result<Option<Found>, Malformed> {
        if prefix <= self.first {
            let found = Found { ordinal: 0, is_exact: prefix.len() == self.first.len() };
            return Ok(self.first.starts_with(prefix).then_some(found));
        }
        // Each step below waits for memory, so what the last one needs is asked for first.
        prefetch(self.lengths);
        prefetch(self.symbols.as_flattened());
        let stems = self.stems()?;
        let (mut node, mut start) = (stems.root(), 0);
        for &byte in prefix {
            match node.find_input(byte).map(|index| node.transition(index)) {
                Some(next) => (node, start) = (stems.node(next.addr), start + next.out.value() as usize),
                None if node.is_empty() => break,
                None => return Ok(None),
            }
            self.prefetch_start(start);
        }
        let block = self.block_of(start)?;
        near(start);
        self.find_from(start, block, prefix)
    }

    /// Scans for `prefix` from the start of the block that holds ordinal `start`.
    ///
    /// `matched` is how many bytes of `prefix` the previous key had. A key that shares more than that with the previous
    /// key is still too small, and one that shares less is too large. So only the others are decoded.
    #[inline]
    fn find_from(&self, start: usize, mut rest: Cursor<'_>, prefix: &[u8]) -> Result<Option<Found>, Malformed> {
        let mut matched = 0;
        'keys: for ordinal in start - start % KEYS_PER_BLOCK..self.count {
            if ordinal.is_multiple_of(KEYS_PER_BLOCK) {
                matched = shared_length(self.first, prefix);
            }
            let Entry { shared, mut codes } = Entry::take(&mut rest)?;
            match shared.cmp(&matched) {
                Ordering::Greater => continue,
                Ordering::Less => break,
                Ordering::Equal => {}
            }
            while !codes.is_empty() {
                let (bytes, length) = self.symbol(&mut codes)?;
                let same = shared_length(&bytes[..length], &prefix[matched..]);
                matched += same;
                match prefix.get(matched) {
                    None => return Ok(Some(Found { ordinal, is_exact: same == length && codes.is_empty() })),
                    Some(_) if same == length => {}
                    Some(&wanted) if bytes[same] < wanted => continue 'keys,
                    Some(_) => break 'keys,
                }
            }
        }
        Ok(None)
    }
}
