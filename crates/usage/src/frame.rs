//! Checksummed records for files that grow: the journal and the outbox.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use wikimill_disk::bytes::Cursor;
use wikimill_disk::{Error, IoContext, Malformed, Result};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A 32-bit length and a 64-bit checksum.
pub const HEADER_BYTES: usize = 12;

/// Appends a header and the record that `write` appends. The checksum's `seed` should depend on the record's position,
/// so that a moved record is noticed.
pub fn put(out: &mut Vec<u8>, seed: u64, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend_from_slice(&[0; HEADER_BYTES]);
    write(out);
    let (header, body) = out[start..].split_at_mut(HEADER_BYTES);
    header[..4].copy_from_slice(&u32::try_from(body.len()).expect("records are far below 4 GiB").to_le_bytes());
    header[4..].copy_from_slice(&xxh3_64_with_seed(body, seed).to_le_bytes());
}

fn body_length(&[a, b, c, d, ..]: &[u8; HEADER_BYTES]) -> u64 {
    u32::from_le_bytes([a, b, c, d]).into()
}

/// The next record, if its checksum is right.
pub fn take<'a>(bytes: &mut Cursor<'a>, seed: u64) -> Result<&'a [u8], Malformed> {
    let header = bytes.array::<HEADER_BYTES>()?;
    checked(header, bytes.take(body_length(header) as usize)?, seed)
}

fn checked<'a>(header: &[u8; HEADER_BYTES], body: &'a [u8], seed: u64) -> Result<&'a [u8], Malformed> {
    let is_whole = body.len() as u64 == body_length(header);
    if is_whole && header[4..] == xxh3_64_with_seed(body, seed).to_le_bytes() { Ok(body) } else { Err(Malformed) }
}

fn read_header(file: &mut impl Read, path: &Path) -> Result<[u8; HEADER_BYTES]> {
    let mut header = [0; HEADER_BYTES];
    match file.read_exact(&mut header) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(Error::damaged(path, "it ends too early")),
        outcome => outcome.map(|()| header).at(path),
    }
}

/// As [`take`], from a file.
pub fn read_next(mut file: impl Read, seed: u64, path: &Path) -> Result<Vec<u8>> {
    let header = read_header(&mut file, path)?;
    let mut body = Vec::with_capacity(body_length(&header).min(1 << 20) as usize);
    file.take(body_length(&header)).read_to_end(&mut body).at(path)?;
    checked(&header, &body, seed).at(path)?;
    Ok(body)
}

/// Skips a record without checking it. If its length is damaged, the next record read fails its checksum.
pub fn skip(file: &mut BufReader<File>, path: &Path) -> Result<()> {
    let header = read_header(file, path)?;
    file.seek_relative(body_length(&header) as i64).at(path)
}

fn cut_short(path: &Path, found: u64, committed: u64) -> Error {
    Error::damaged(path, format!("it has {found} bytes, and {committed} were committed"))
}

/// Reads committed bytes.
pub fn read(path: &Path, range: Range<u64>) -> Result<Vec<u8>> {
    let mut file = File::open(path).at(path)?;
    let found = file.metadata().at(path)?.len();
    if found < range.end {
        return Err(cut_short(path, found, range.end));
    }
    let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
    file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut bytes)).at(path)?;
    Ok(bytes)
}

/// Durably writes `bytes` after the `committed` ones, over whatever a crash left there.
pub fn append(path: &Path, committed: u64, bytes: &[u8]) -> Result<()> {
    unshare(path)?;
    let mut file = File::options().write(true).create(committed == 0).truncate(false).open(path).at(path)?;
    let found = file.metadata().at(path)?.len();
    if found < committed {
        return Err(cut_short(path, found, committed));
    } else if found > committed {
        file.set_len(committed).at(path)?;
    }
    file.seek(SeekFrom::Start(committed)).and_then(|_| file.write_all(bytes)).and_then(|()| file.sync_data()).at(path)
}

/// Gives `path` a file of its own if it is a hard link, so that appending does not change a copy of the directory.
fn unshare(path: &Path) -> Result<()> {
    #[cfg(unix)]
    if path.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::nlink(&found) > 1) {
        let mut own = wikimill_disk::publish::draft(path)?;
        io::copy(&mut File::open(path).at(path)?, &mut own).at(path)?;
        wikimill_disk::publish::commit(own, path)?;
    }
    Ok(())
}
