//! wikimill's reader and `mibz2` accept a damaged stream only if the `bzip2` crate does, and give the same bytes.
#![no_main]

use std::io::{Cursor, Read};
use std::ops::ControlFlow;

use mibz2::stream::{Event, Scanner, SliceSource};
use mibz2::{ErrorKind, Kernels};
use wikimill_dump::container::{Bzip2Decoder, Container, Input, Options, Scratch};

fn reference(stream: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    bzip2::bufread::MultiBzDecoder::new(stream).read_to_end(&mut text).ok().map(|_| text)
}

fn wikimill(stream: &[u8], options: &Options) -> Option<Vec<u8>> {
    let input = Input::from_reader("", Cursor::new(stream.to_vec()), options).ok();
    let (mut splitter, mut boundaries) = input.filter(|input| input.container() == Container::Bzip2)?.split();
    let (mut scratch, mut text) = (Scratch::default(), Vec::new());
    while let Some(chunk) = splitter.next_chunk().ok()? {
        let mut keep = |piece: &[u8]| {
            text.extend_from_slice(piece);
            ControlFlow::Continue(())
        };
        boundaries.accept(chunk.read(&mut scratch, &mut keep)).ok()?;
    }
    boundaries.finish().ok().map(|()| text)
}

/// Stores the CRC that `mibz2` computed, if that is its complaint. Otherwise nearly all damage would only test the CRC,
/// and a block that it decodes wrongly would go unnoticed.
fn forge_crc(stream: &mut [u8], error: &mibz2::Error) -> Option<()> {
    let (ErrorKind::BlockCrc { computed, .. } | ErrorKind::StreamCrc { computed, .. }) = error.kind else {
        return None;
    };
    for (bit, shift) in (error.bit? as usize + 48..).zip((0..32).rev()) {
        let (byte, mask) = (stream.get_mut(bit / 8)?, 0x80 >> (bit % 8));
        *byte = if computed >> shift & 1 == 1 { *byte | mask } else { *byte & !mask };
    }
    Some(())
}

/// A worker has not seen its stream's header, so wikimill does not hold a block to the size that it declares.
fn with_largest_blocks(mut stream: Vec<u8>) -> Vec<u8> {
    for at in 0..stream.len() {
        if let [b'B', b'Z', b'h', level @ b'1'..=b'8', b'1', b'A', b'Y', ..] = &mut stream[at..] {
            *level = b'9';
        }
    }
    stream
}

/// A worker takes a whole block with a good CRC for one, even if it is only another's data. The stream is then refused.
fn has_block_within_block(stream: &[u8]) -> bool {
    let bits = stream.iter().flat_map(|byte| (0..8).rev().map(move |shift| u64::from(byte >> shift & 1)));
    let windows = bits.scan(0, |window, bit| {
        *window = (*window << 1 | bit) & ((1 << 48) - 1);
        Some(*window)
    });
    let mut scanner = Scanner::new(SliceSource(stream));
    let blocks = std::iter::from_fn(|| matches!(scanner.next(Vec::new()), Ok(Event::Block { .. })).then_some(()));
    windows.filter(|&window| window == 0x3141_5926_5359).count() > blocks.count()
}

wikimill_fuzz::target!(|input| {
    let Some((&choices, stream)) = input.split_first() else { return };
    let (mut stream, is_set) = (stream.to_vec(), |bit: u8| choices >> bit & 1 == 1);
    let kernels = if is_set(0) { Kernels::scalar() } else { Kernels::detect() };
    let mut forgeries = 0..if is_set(1) { 0 } else { 4 };
    let direct = loop {
        match mibz2::decode_with::<mibz2::bwt::Segmented>(&stream, kernels) {
            Err(error) if forgeries.next().is_some() && forge_crc(&mut stream, &error).is_some() => {}
            outcome => break outcome,
        }
    };
    let expected = reference(&stream);
    match &direct {
        Ok(text) => assert!(expected.as_ref() == Some(text), "mibz2 gives other bytes"),
        Err(error) => {
            assert!(expected.is_none() || stream.is_empty() || error.kind == ErrorKind::Randomised, "{error}")
        }
    }
    let bzip2 = if choices >> 2 & 3 == 3 { Bzip2Decoder::Reference } else { Bzip2Decoder::Fast };
    match wikimill(&stream, &Options { bzip2, chunk_bytes: 120 << (choices >> 4) }) {
        Some(text) => {
            assert!(expected.or_else(|| reference(&with_largest_blocks(stream))) == Some(text), "other bytes")
        }
        None => assert!(direct.is_err() || has_block_within_block(&stream), "a sound stream is refused"),
    }
});
