//! Finds where gzip members start, without decoding what lies between them.
//!
//! A split point is an offset at which [`is_split_point`] is confident that a member starts. The test is cautious, because
//! missing a real start only costs parallelism: the previous worker reads on through that member.

use std::ops::Range;

use memchr::memmem;

use super::error::Fault;
use super::frames::{FillStatus, Frames};
use super::source::SharedFile;

/// If there is no split point within this many bytes, one thread decodes the member and the others only parse. The
/// members of real dumps are about 110 MB.
pub(super) const LONGEST_MEMBER: u64 = 1 << 30;
const MAGIC: [u8; 3] = [0x1f, 0x8b, 8];
const HEADER_BYTES: usize = 10;
const SEARCH_BYTES: usize = 256 << 10;
/// Deflate's stored blocks and gzip's extra field hold up to this many bytes verbatim. They could contain what looks
/// like a member.
const LONGEST_VERBATIM: u64 = 65_535;
/// A candidate must decode without error for this many bytes, which is more than any verbatim section.
const TRIAL_BYTES: u64 = LONGEST_VERBATIM + (8 << 10);

pub(super) fn first_split_point(file: &SharedFile, range: Range<u64>) -> Result<Option<u64>, Fault> {
    first_start(file, range, false)
}

/// Like [`first_split_point`], but also accepts a start from which the file is truncated a few members later.
pub(super) fn first_start_near_end(file: &SharedFile, range: Range<u64>) -> Result<Option<u64>, Fault> {
    first_start(file, range, true)
}

fn first_start(file: &SharedFile, range: Range<u64>, may_stop: bool) -> Result<Option<u64>, Fault> {
    let (finder, mut bytes) = (memmem::Finder::new(&MAGIC), Vec::new());
    for start in (range.start..range.end.min(file.size)).step_by(SEARCH_BYTES) {
        let count = (range.end - start).min(SEARCH_BYTES as u64) as usize + MAGIC.len() - 1;
        bytes.resize(count, 0);
        let count = file.from(start).fill(&mut bytes)?;
        for found in finder.find_iter(&bytes[..count]) {
            if is_start(file, start + found as u64, may_stop)? {
                return Ok(Some(start + found as u64));
            }
        }
    }
    Ok(None)
}

pub(super) fn is_split_point(file: &SharedFile, offset: u64) -> Result<bool, Fault> {
    is_start(file, offset, false)
}

fn is_start(file: &SharedFile, offset: u64, may_stop: bool) -> Result<bool, Fault> {
    let mut header = [0; HEADER_BYTES];
    file.from(offset).fill(&mut header)?;
    let usual = matches!(header, [0x1f, 0x8b, 8, 0..32, _, _, _, _, 0 | 2 | 4, 0..=19 | 255]);
    Ok(usual && survives_trial(file, offset, may_stop)? && !in_stored_block(file, offset)?)
}

fn survives_trial(file: &SharedFile, offset: u64, may_stop: bool) -> Result<bool, Fault> {
    let (mut frames, mut text) = (Frames::gzip(file.from(offset)), vec![0; 32 << 10]);
    let mut has_whole_member = false;
    while frames.offset() < offset + TRIAL_BYTES {
        match frames.fill(&mut text, &mut 0) {
            Ok(FillStatus::InputEnd) => break,
            Ok(status) => has_whole_member |= status == FillStatus::FrameEnd,
            // Random bytes can look like the start of a member, but hardly like a whole member.
            Err(Fault::Truncated { .. }) => return Ok(may_stop && has_whole_member),
            Err(fault @ Fault::Unreadable { .. }) => return Err(fault),
            Err(_) => return Ok(false),
        }
    }
    Ok(true)
}

/// Whether `offset` lies within one of deflate's stored blocks, as happens when a gzip file is compressed again.
fn in_stored_block(file: &SharedFile, offset: u64) -> Result<bool, Fault> {
    let mut before = Vec::new();
    let count = offset.min(LONGEST_VERBATIM + 5);
    file.from(offset - count).append(count as usize, &mut before)?;
    Ok(before.array_windows().enumerate().any(|(at, &[kind, low, high, not_low, not_high])| {
        low == !not_low
            && high == !not_high
            && kind <= 1
            && at + 5 + usize::from(u16::from_le_bytes([low, high])) > before.len()
    }))
}
