//! FSST compression, in which a code of one byte stands for up to eight. Each text can be decompressed on its own.

use fsst::{Compressor, ESCAPE_CODE};

use crate::error::Malformed;

/// Compresses texts like those that it was trained on.
pub struct SymbolEncoder(Compressor);

impl SymbolEncoder {
    pub fn train<'a>(sample: impl Iterator<Item = &'a [u8]>) -> Self {
        // The compressor pads its input with zeros, which a symbol that ends in one would match.
        let pieces = sample.flat_map(|text| text.split(|&byte| byte == 0)).filter(|piece| !piece.is_empty());
        Self(Compressor::train(&pieces.collect()))
    }

    pub fn count(&self) -> usize {
        self.0.n_symbols()
    }

    /// Appends each symbol's length, and then each symbol, padded to eight bytes.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(&self.0.symbol_lengths()[..self.count()]);
        out.extend(self.0.symbol_table()[..self.count()].iter().flat_map(|symbol| symbol.to_u64().to_le_bytes()));
    }

    /// Appends the codes of `text`.
    #[inline]
    pub fn compress_into(&self, text: &[u8], out: &mut Vec<u8>) {
        if text.is_empty() {
            return;
        }
        out.reserve(2 * text.len());
        // SAFETY: the codes take at most an escape for each byte, and the compressor returns how many bytes it wrote.
        // Its safe call allocates for each text.
        #[allow(unsafe_code)]
        unsafe {
            let length = self.0.compress_into(text, out.spare_capacity_mut());
            out.set_len(out.len() + length);
        }
    }
}

/// Decompresses what a [`SymbolEncoder`] compressed.
pub struct SymbolDecoder {
    symbols: [[u8; 8]; 256],
    /// 0 for the escape, and for a code that has no symbol.
    lengths: [u8; 256],
}

impl SymbolDecoder {
    /// From all that [`SymbolEncoder::write`] wrote.
    pub fn parse(table: &[u8]) -> Result<Self, Malformed> {
        let (lengths, symbols) = table.split_at(table.len() / 9);
        if lengths.len() > usize::from(ESCAPE_CODE)
            || symbols.len() != 8 * lengths.len()
            || lengths.iter().any(|&length| length > 8)
        {
            return Err(Malformed);
        }
        let mut decoder = Self { symbols: [[0; 8]; 256], lengths: [0; 256] };
        decoder.lengths[..lengths.len()].copy_from_slice(lengths);
        decoder.symbols[..lengths.len()].copy_from_slice(symbols.as_chunks().0);
        Ok(decoder)
    }

    /// `buffer` only ever grows, so that it need not be cleared for each text.
    #[inline]
    pub fn decompress<'a>(&self, codes: &[u8], buffer: &'a mut Vec<u8>) -> Result<&'a [u8], Malformed> {
        if buffer.len() < 8 * codes.len() {
            buffer.resize((8 * codes.len()).next_multiple_of(4096), 0);
        }
        let (buffer, mut codes, mut length) = (&mut buffer[..], codes.iter(), 0);
        while let Some(&code) = codes.next() {
            // Every symbol is written whole, and the next one overwrites its padding.
            buffer[length..length + 8].copy_from_slice(&self.symbols[usize::from(code)]);
            match self.lengths[usize::from(code)] {
                0 => {
                    buffer[length] = *codes.next().filter(|_| code == ESCAPE_CODE).ok_or(Malformed)?;
                    length += 1;
                }
                symbol_length => length += usize::from(symbol_length),
            }
        }
        Ok(&buffer[..length])
    }

    /// Decompresses many texts that lie end to end, with no branch at the end of each. `places` gets the place in the
    /// result at which each code starts, and then the end. Neither buffer needs clearing.
    pub fn decompress_all<'a>(
        &self,
        codes: &[u8],
        places: &mut Vec<u32>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], Malformed> {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        buffer.resize(buffer.len().max(8 * codes.len() + 8), 0);
        places.resize(places.len().max(codes.len() + 1), 0);
        let (buffer, places, mut at, mut length) = (&mut buffer[..], &mut places[..], 0, 0);
        while let Some(&code) = codes.get(at) {
            if let Some(eight) = codes[at..].first_chunk::<8>()
                && let Some(out) = buffer[length..].first_chunk_mut::<72>()
                && let Some(places) = places[at..].first_chunk_mut::<8>()
            {
                let mut written = 0;
                for (&code, place) in eight.iter().zip(&mut *places) {
                    *place = (length + written) as u32;
                    out[written % 64..][..8].copy_from_slice(&self.symbols[usize::from(code)]);
                    written += usize::from(self.lengths[usize::from(code)]);
                }
                let inverted = !u64::from_le_bytes(*eight);
                let escapes = inverted.wrapping_sub(ONES) & !inverted & ONES << 7;
                if escapes == 0 {
                    (at, length) = (at + 8, length + written);
                    continue;
                }
                // What was written from the first escape on is written again.
                let plain = escapes.trailing_zeros() as usize / 8;
                (at, length) = (at + plain, places[plain] as usize);
            } else if code != ESCAPE_CODE {
                places[at] = length as u32;
                buffer[length..length + 8].copy_from_slice(&self.symbols[usize::from(code)]);
                (at, length) = (at + 1, length + usize::from(self.lengths[usize::from(code)]));
                continue;
            }
            buffer[length] = *codes.get(at + 1).ok_or(Malformed)?;
            places[at..at + 2].fill(length as u32);
            (at, length) = (at + 2, length + 1);
        }
        places[codes.len()] = length as u32;
        Ok(&buffer[..length])
    }
}
