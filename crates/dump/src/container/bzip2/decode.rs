//! Decodes one bzip2 block with either decoder. Both check the block's CRC.

use mibz2::bits::Bits;
use mibz2::block::{Item, read_item};

use super::magic::{BLOCK, END, MAGIC_BITS, bits_at};
use crate::container::Bzip2Decoder;

/// A worker has not seen its stream's header, so it allows the largest blocks.
const LEVEL: u32 = 9;
/// Run-length encoding lets one block expand to 45 MB. The buffer is shrunk to this size afterwards.
const KEPT_TEXT_BYTES: usize = 4 << 20;

pub struct Block {
    pub crc: u32,
    pub end_bit: u64,
}

pub enum Failure {
    /// The input ended before the block did.
    Incomplete,
    Corrupt(String),
}

#[derive(Default)]
pub(in crate::container) struct Scratch {
    /// The text of the last block decoded.
    pub text: Vec<u8>,
    symbols: Vec<u16>,
    tables: mibz2::Scratch,
    shifted: Vec<u8>,
}

impl Scratch {
    /// Decodes the block whose marker starts at `bit` into `self.text`.
    pub(super) fn decode(&mut self, decoder: Bzip2Decoder, bytes: &[u8], bit: u64) -> Result<Block, Failure> {
        self.text.clear();
        self.text.shrink_to(KEPT_TEXT_BYTES);
        match decoder {
            Bzip2Decoder::Fast => self.fast(bytes, bit),
            Bzip2Decoder::Reference => self.reference(bytes, bit),
        }
    }

    fn fast(&mut self, bytes: &[u8], bit: u64) -> Result<Block, Failure> {
        let mut bits = Bits::at(bytes, bit);
        let item = read_item(&mut bits, LEVEL, std::mem::take(&mut self.symbols));
        let (crc, symbols) = match item {
            _ if bits.overran() => return Err(Failure::Incomplete),
            Ok(Item::Block(block)) => {
                (mibz2::decode_block(&block, mibz2::Kernels::detect(), &mut self.tables, &mut self.text), block.syms)
            }
            Ok(Item::End(_)) => (Err(mibz2::ErrorKind::BadBlockMagic), Vec::new()),
            Err((kind, symbols)) => (Err(kind), symbols),
        };
        self.symbols = symbols;
        Ok(Block { crc: crc.map_err(|kind| Failure::Corrupt(kind.to_string()))?, end_bit: bits.bit_pos() })
    }

    /// Decodes with the `bzip2` crate, which reads only whole streams and does not say where a block ends.
    ///
    /// It is fed a stream header and then the block, shifted to a byte boundary, up to each following marker in turn.
    /// The block ends at the first marker at which text comes out.
    fn reference(&mut self, bytes: &[u8], bit: u64) -> Result<Block, Failure> {
        let crc = bits_at(bytes, bit + MAGIC_BITS, 32).ok_or(Failure::Incomplete)? as u32;
        let mut stream = bzip2::Decompress::new(false);
        self.feed(&mut stream, b"BZh9")?;
        let (last_bit, mut fed, mut end_bit) = (bytes.len() as u64 * 8, bit, bit);
        while end_bit < last_bit {
            let next_block = BLOCK.find(bytes, end_bit + 1..last_bit).unwrap_or(last_bit);
            end_bit = END.find(bytes, end_bit + 1..next_block).unwrap_or(next_block);
            let mut shifted = std::mem::take(&mut self.shifted);
            shifted.clear();
            shifted.extend((fed..end_bit).step_by(8).map_while(|at| bits_at(bytes, at, 8)).map(|byte| byte as u8));
            fed += shifted.len() as u64 * 8;
            self.feed(&mut stream, &shifted)?;
            self.shifted = shifted;
            if self.text.is_empty() && fed < end_bit {
                // Feed the input's last few bits, padded with zeros. An error may be due to the padding, so it means
                // "incomplete".
                let last = bytes[bytes.len() - 1] << (fed % 8);
                self.feed(&mut stream, &[last]).map_err(|_| Failure::Incomplete)?;
            }
            if !self.text.is_empty() {
                return Ok(Block { crc, end_bit });
            }
        }
        Err(Failure::Incomplete)
    }

    fn feed(&mut self, stream: &mut bzip2::Decompress, mut input: &[u8]) -> Result<(), Failure> {
        loop {
            self.text.reserve(1 << 20);
            let before = stream.total_in();
            let status = stream.decompress_vec(input, &mut self.text);
            input = &input[(stream.total_in() - before) as usize..];
            match status {
                Ok(bzip2::Status::Ok) if self.text.len() == self.text.capacity() => {}
                Ok(bzip2::Status::Ok) => return Ok(()),
                _ => return Err(Failure::Corrupt("a block does not decode to what its CRC says".into())),
            }
        }
    }
}
