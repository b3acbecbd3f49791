//! Detects a truncated compressed file early, without decoding all of it.

use std::io::{self, BufReader, Read};

use super::error::Fault;
use super::frames::{FillStatus, Frames};
use super::source::SharedFile;
use super::{Container, PIECE_BYTES, bzip2, gzip};

/// Smaller files are not checked. They decode in a moment, and the decoder is better at telling truncation from damage.
const SMALL_FILE_BYTES: u64 = 16 << 10;

/// The first look at a file's end covers this much.
const TAIL_BYTES: u64 = 128 << 10;

/// A zstd file has no end marker, so its block headers are followed from the start. That reads the whole file.
const LARGEST_WALKED_ZSTD: u64 = 1 << 30;

/// Whether the file is certainly truncated. It may still be truncated or damaged if this returns `false`.
pub(super) fn is_truncated(file: &SharedFile, container: Container) -> Result<bool, Fault> {
    match container {
        _ if file.size < SMALL_FILE_BYTES => Ok(false),
        Container::Bzip2 => {
            let mut tail = Vec::new();
            file.from(file.size.saturating_sub(TAIL_BYTES)).append(TAIL_BYTES as usize, &mut tail)?;
            Ok(bzip2::stops_within_a_stream(&tail))
        }
        Container::Gzip => stops_within_a_member(file),
        Container::Zstd if file.size <= LARGEST_WALKED_ZSTD => {
            let walked = walk_zstd_frames(&mut BufReader::with_capacity(PIECE_BYTES, file.from(0).into_reader()));
            Ok(walked.is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof))
        }
        Container::Zstd | Container::Plain => Ok(false),
    }
}

/// Decodes the last gzip members to see whether they end properly. It gives up if none starts in the last 2% of the
/// file.
fn stops_within_a_member(file: &SharedFile) -> Result<bool, Fault> {
    let reach = (file.size / 50).clamp(TAIL_BYTES, gzip::LONGEST_MEMBER).min(file.size / 2);
    let (mut searched, mut start) = (0, None);
    while start.is_none() && searched < reach {
        let wider = (2 * searched).max(TAIL_BYTES).min(reach);
        start = gzip::first_start_near_end(file, file.size - wider..file.size - searched)?;
        searched = wider;
    }
    let Some(start) = start else { return Ok(false) };
    let (mut frames, mut text) = (Frames::gzip(file.from(start)), vec![0; PIECE_BYTES]);
    loop {
        match frames.fill(&mut text, &mut 0) {
            Ok(FillStatus::InputEnd) => return Ok(false),
            Ok(_) => {}
            Err(fault) => return Ok(matches!(fault, Fault::Truncated { .. })),
        }
    }
}

/// Steps from header to header (RFC 8878, section 3.1) until the file ends or stops looking like zstd.
fn walk_zstd_frames(file: &mut impl io::BufRead) -> io::Result<()> {
    while !file.fill_buf()?.is_empty() {
        match read_number(file, 4)? {
            0xfd2f_b528 => {}
            0x184d_2a50..=0x184d_2a5f => {
                let skippable_bytes = read_number(file, 4)?;
                skip(file, skippable_bytes)?;
                continue;
            }
            _ => return Ok(()),
        }
        let descriptor = read_number(file, 1)? as usize;
        let is_single_segment = descriptor & 0x20 != 0;
        let window_bytes = u64::from(!is_single_segment);
        let dictionary_bytes = [0, 1, 2, 4][descriptor & 3];
        let size_bytes = [u64::from(is_single_segment), 2, 4, 8][descriptor >> 6];
        skip(file, window_bytes + dictionary_bytes + size_bytes)?;
        let mut is_last = false;
        while !is_last {
            let header = read_number(file, 3)?;
            is_last = header & 1 == 1;
            match (header >> 1 & 3, header >> 3) {
                (3, _) | (_, 0x2_0001..) => return Ok(()),
                (1, _repeats) => skip(file, 1)?,
                (_, block_bytes) => skip(file, block_bytes)?,
            }
        }
        let checksum_bytes = if descriptor & 4 == 0 { 0 } else { 4 };
        skip(file, checksum_bytes)?;
    }
    Ok(())
}

fn read_number(file: &mut impl Read, bytes: usize) -> io::Result<u64> {
    let mut little_endian = [0; 8];
    file.read_exact(&mut little_endian[..bytes]).map(|()| u64::from_le_bytes(little_endian))
}

fn skip(file: &mut impl Read, bytes: u64) -> io::Result<()> {
    let skipped = io::copy(&mut file.take(bytes), &mut io::sink())?;
    if skipped == bytes { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
