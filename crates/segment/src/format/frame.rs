//! A frame: bytes with their length, compressed where that helps.

use std::cell::RefCell;

use wikimill_disk::Malformed;
use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint};
use zstd::bulk::{Compressor, Decompressor};

/// Higher levels gain a few percent and take twice as long.
const LEVEL: i32 = 1;

/// Far more than a page can hold. It keeps a damaged length from causing a huge allocation.
const MAX_FRAME_BYTES: usize = 1 << 30;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(LEVEL).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Appends the length of `raw`, then `raw` compressed with zstd. It stays uncompressed if that is at least as short.
pub fn put_frame(out: &mut Vec<u8>, raw: &[u8]) {
    let packed = (raw.len() > 32).then(|| COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(raw).ok())).flatten();
    put_varint(out, raw.len() as u64);
    put_prefixed(out, packed.as_deref().filter(|packed| packed.len() < raw.len()).unwrap_or(raw));
}

pub fn put_plain_frame(out: &mut Vec<u8>, raw: &[u8]) {
    put_varint(out, raw.len() as u64);
    put_prefixed(out, raw);
}

#[derive(Clone, Copy, Default)]
pub struct Frame<'a> {
    raw_length: usize,
    pub bytes: &'a [u8],
}

impl<'a> Frame<'a> {
    pub fn take(bytes: &mut Cursor<'a>) -> Result<Self, Malformed> {
        Ok(Self { raw_length: bytes.number()?, bytes: bytes.prefixed()? })
    }

    pub fn unpack(self) -> Result<Vec<u8>, Malformed> {
        if self.raw_length == self.bytes.len() {
            return Ok(self.bytes.to_vec());
        }
        let mut raw = Vec::with_capacity(self.raw_length.min(MAX_FRAME_BYTES));
        let length = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress_to_buffer(self.bytes, &mut raw));
        if length.ok() == Some(self.raw_length) { Ok(raw) } else { Err(Malformed) }
    }
}
