//! Containers against the `bzip2`, `flate2` and `zstd` crates: whole, cut, corrupted, resumed and in parts.

use std::io::{Cursor, Read, Write};
use std::ops::ControlFlow;

use fastrand::Rng;
use tempfile::NamedTempFile;
use wikimill_dump::container::*;

fn text(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut text = Vec::new();
    while text.len() < length {
        writeln!(text, "<http://example.org/Q{}> <p> \"{}\" .", rng.u32(..5000), "a".repeat(rng.usize(..9))).unwrap();
    }
    text.truncate(length);
    text
}

fn bzip2(text: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn gzip(text: &[u8], level: u32) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

/// `text` as `count` streams of random lengths, some of them empty.
fn pack(rng: &mut Rng, container: Container, text: &[u8], count: usize) -> Vec<u8> {
    let mut edges: Vec<_> = (1..count).map(|_| rng.usize(..=text.len()) / 500 * 500).chain([0, text.len()]).collect();
    edges.sort();
    let stream = |edge: &[usize]| match (container, &text[edge[0]..edge[1]]) {
        (Container::Plain, text) => text.to_vec(),
        (Container::Bzip2, text) => bzip2(text),
        (Container::Gzip, text) => gzip(text, 6),
        (Container::Zstd, text) => zstd(text),
    };
    edges.windows(2).flat_map(stream).collect()
}

fn saved(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

#[derive(Default)]
struct Reading {
    chunks: Vec<Vec<u8>>,
    checkpoints: Vec<Option<Checkpoint>>,
    part: Option<PartBoundary>,
    error: Option<Error>,
}

impl Reading {
    fn of((mut splitter, mut boundaries): (Splitter, BoundaryChecker)) -> Self {
        let (mut reading, mut scratch) = (Self::default(), Scratch::default());
        while let Some(chunk) = splitter.next_chunk().unwrap() {
            let mut text = Vec::new();
            let boundary = chunk.read(&mut scratch, &mut |piece| {
                assert!((1..=1 << 20).contains(&piece.len()));
                text.extend_from_slice(piece);
                ControlFlow::Continue(())
            });
            reading.chunks.push(text);
            if boundaries.accept(boundary).is_err() {
                break;
            }
            reading.checkpoints.push(boundaries.checkpoint());
        }
        Self { part: Some(boundaries.part()), error: boundaries.finish().err(), ..reading }
    }

    #[track_caller]
    fn assert_is(&self, text: &[u8]) {
        assert!(self.error.is_none(), "{:?}", self.error);
        assert!(self.chunks.concat() == text);
    }
}

fn options(rng: &mut Rng, length: usize) -> Options {
    let bzip2 = if rng.bool() { Bzip2Decoder::Fast } else { Bzip2Decoder::Reference };
    Options { bzip2, chunk_bytes: 1 + (rng.usize(length / 2..=length * 4) >> rng.u32(..10)) }
}

/// Reads from a file or a pipe, with any decoder and chunk size.
fn read_somehow(rng: &mut Rng, bytes: &[u8]) -> Reading {
    let (options, file) = (options(rng, bytes.len() * 4), saved(bytes));
    let input = match rng.bool() {
        true => Input::open(file.path(), &options),
        false => Input::from_reader("pipe", Cursor::new(bytes.to_vec()), &options),
    };
    Reading::of(input.unwrap().split())
}

const COMPRESSED: [Container; 3] = [Container::Bzip2, Container::Gzip, Container::Zstd];
const SKIPPABLE: [Container; 3] = [Container::Plain, Container::Bzip2, Container::Gzip];

#[test]
fn every_container_gives_back_its_text() {
    let rng = &mut Rng::with_seed(1);
    for container in [Container::Plain].into_iter().chain(COMPRESSED) {
        for (length, streams) in [(0, 1), (1, 1), (3000, 9), (450_000, 1), (450_000, 7), (1_300_000, 2)] {
            let text = text(rng, length);
            let bytes = pack(rng, container, &text, streams);
            for _ in 0..5 {
                read_somehow(rng, &bytes).assert_is(&text);
            }
            let file = saved(&bytes);
            let input = Input::open(file.path(), &Options::default()).unwrap();
            assert_eq!((input.container(), input.size()), (container, Some(bytes.len() as u64)));
            assert!(text.starts_with(input.head()) && input.head().len() >= length.min(750_000));
            let mut streamed = Vec::new();
            open_text(file.path()).unwrap().read_to_end(&mut streamed).unwrap();
            assert!(streamed == text);
        }
    }
}

#[test]
fn bzip2_larger_than_its_window_is_read() {
    let rng = &mut Rng::with_seed(2);
    let noise: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(250_000).collect();
    let file = saved(&bzip2(&noise).repeat(40));
    Reading::of(Input::open(file.path(), &Options::default()).unwrap().split()).assert_is(&noise.repeat(40));
}

#[test]
fn a_cut_input_gives_all_that_the_reference_gives() {
    let rng = &mut Rng::with_seed(3);
    for container in COMPRESSED {
        for (length, streams, rounds) in [(1500, 4, 400), (330_000, 2, 12)] {
            let text = text(rng, length);
            let bytes = pack(rng, container, &text, streams);
            for _ in 0..rounds {
                let cut = &bytes[..rng.usize(4..bytes.len())];
                let mut reference: Box<dyn Read> = match container {
                    Container::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(cut)),
                    Container::Gzip => Box::new(flate2::read::MultiGzDecoder::new(cut)),
                    _ => Box::new(zstd::Decoder::new(cut).unwrap()),
                };
                let mut expected = Vec::new();
                let whole = reference.read_to_end(&mut expected).is_ok();
                let reading = read_somehow(rng, cut);
                let found = reading.chunks.concat();
                assert!(found.starts_with(&expected) && text.starts_with(&found), "{container} {}", cut.len());
                let error = reading.error.map(|error| (error.is_truncated(), error.offset()));
                assert_eq!(error, (!whole).then_some((true, Some(cut.len() as u64))), "{container}");
            }
        }
    }
}

#[test]
fn a_flipped_bit_gives_an_error_or_the_right_text() {
    let rng = &mut Rng::with_seed(4);
    for container in COMPRESSED {
        for (length, streams, rounds) in [(2500, 3, 400), (330_000, 2, 12)] {
            let text = text(rng, length);
            let bytes = pack(rng, container, &text, streams);
            let mut errors = 0;
            for _ in 0..rounds {
                let mut damaged = bytes.clone();
                damaged[rng.usize(4..bytes.len())] ^= 1 << rng.u32(..8);
                let reading = read_somehow(rng, &damaged);
                match &reading.error {
                    Some(error) => {
                        assert!(container != Container::Bzip2 || !error.is_truncated(), "{error}");
                        errors += 1;
                    }
                    None => reading.assert_is(&text),
                }
            }
            assert!(errors > rounds / 2);
        }
    }
}

#[test]
fn bytes_after_the_last_stream_are_an_error() {
    let rng = &mut Rng::with_seed(5);
    for container in COMPRESSED {
        let bytes = [pack(rng, container, b"text", 1), b"<html>oops</html>".to_vec()].concat();
        assert!(!read_somehow(rng, &bytes).error.unwrap().is_truncated());
    }
}

#[test]
fn a_block_magic_inside_a_block_is_passed_over() {
    // A block lists the bytes it uses as 16-bit maps, so the choice of bytes can spell the magic.
    let maps = [0x3141u16, 0x5926, 0x5359];
    let alphabet: Vec<u8> = (0..48u8).filter(|b| maps[usize::from(b / 16)] << (b % 16) >= 0x8000).collect();
    let rng = &mut Rng::with_seed(6);
    let mut text: Vec<u8> = (0..350_000).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
    text.dedup();
    let bytes = bzip2(&text);
    let first_maps = u64::from_be_bytes(bytes[19..27].try_into().unwrap()) << 1 >> 16;
    assert_eq!(first_maps, 0x3141_5926_5359);
    let file = saved(&bytes);
    for bzip2 in [Bzip2Decoder::Fast, Bzip2Decoder::Reference] {
        Reading::of(Input::open(file.path(), &Options { bzip2, chunk_bytes: 100 }).unwrap().split()).assert_is(&text);
    }
}

#[test]
fn a_member_inside_a_member_is_only_text() {
    let rng = &mut Rng::with_seed(7);
    for (length, level) in [(100, 6), (20_000, 6), (300_000, 0), (1_500_000, 6)] {
        let inner = gzip(&text(rng, length), level);
        let text = [&text(rng, 70_000), &inner[..], &inner[..10], &inner, b"end"].concat();
        let file = saved(&gzip(&text, 0).repeat(3));
        let reading =
            Reading::of(Input::open(file.path(), &Options { chunk_bytes: 9000, ..<_>::default() }).unwrap().split());
        reading.assert_is(&text.repeat(3));
        assert!(reading.chunks[0] == text, "true members are chunks of their own");
    }
}

#[test]
fn resuming_gives_the_remaining_chunks() {
    let rng = &mut Rng::with_seed(8);
    for container in SKIPPABLE {
        let text = text(rng, 450_000);
        let file = saved(&pack(rng, container, &text, if container == Container::Gzip { 9 } else { 2 }));
        let open = || Input::open(file.path(), &Options { chunk_bytes: 60_000, ..<_>::default() }).unwrap();
        let whole = Reading::of(open().split());
        assert!(whole.checkpoints.iter().flatten().count() > 3);
        for (done, checkpoint) in whole.checkpoints.iter().enumerate() {
            let Some(checkpoint) = checkpoint else { continue };
            let checkpoint = serde_json::from_str(&serde_json::to_string(checkpoint).unwrap()).unwrap();
            let rest = Reading::of(open().resume(&checkpoint));
            assert!(rest.error.is_none() && rest.chunks == whole.chunks[done + 1..]);
        }
    }
}

#[test]
fn parts_make_up_the_whole() {
    let rng = &mut Rng::with_seed(9);
    let options = Options { chunk_bytes: 30_000, ..Options::default() };
    let in_parts = |bytes: &[u8], n| -> (Vec<Vec<u8>>, Vec<PartBoundary>) {
        let file = saved(bytes);
        let read = |k| Reading::of(Input::open(file.path(), &options).unwrap().part(k, n).unwrap().split());
        let (chunks, parts): (Vec<_>, _) = (1..=n).map(read).map(|r| (r.chunks, r.part.unwrap())).unzip();
        (chunks.concat(), parts)
    };
    for container in SKIPPABLE {
        let text = text(rng, 450_000);
        let mut bytes = pack(rng, container, &text, if container == Container::Gzip { 9 } else { 1 });
        for n in [2, 3, 40] {
            let (chunks, parts) = in_parts(&bytes, n);
            assert!(chunks == in_parts(&bytes, 1).0 && chunks.concat() == text);
            join_parts("dump", &parts).unwrap();
            assert!(join_parts("dump", &parts[1..]).is_err() && join_parts("dump", &parts[..1]).is_err());
        }
        if container == Container::Bzip2 {
            for n in [2, 40] {
                assert!(join_parts("dump", &in_parts(&bytes[..bytes.len() - 900], n).1).unwrap_err().is_truncated());
            }
            *bytes.iter_mut().nth_back(2).unwrap() ^= 1;
            let error = join_parts("dump", &in_parts(&bytes, 3).1).unwrap_err().to_string();
            assert!(error.contains("stream's CRC"), "{error}");
        }
    }
}

#[test]
fn what_cannot_be_split_says_why() {
    let options = Options::default();
    let refusal = |input: Result<Input, Error>| input.and_then(|input| input.part(1, 2)).err().unwrap().to_string();
    assert!(refusal(Input::from_reader("pipe", &b"text"[..], &options)).contains("a pipe"));
    assert!(refusal(Input::open(saved(&zstd(b"text")).path(), &options)).contains("a zstd file"));
    assert!(refusal(Input::open(saved(&gzip(b"text", 6)).path(), &options)).contains("one long gzip member"));
    assert!(refusal(Input::open(saved(b"\xfd7zXZ\0..").path(), &options)).contains("xz files are not read"));
}
