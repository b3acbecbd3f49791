//! Changes a directory's files, and their checksums to match. Real damage never gets past a checksum, so this is the
//! only way to reach the decoders.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use wikimill_usage::frame::HEADER_BYTES;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::sample::files_under;

/// For a file of frames, the seed of a frame's checksum, from its number and its offset.
pub type Frames<'a> = &'a dyn Fn(&Path, u64, u64) -> Option<u64>;

/// Some bytes of a file that one checksum covers.
struct Region {
    file: usize,
    bytes: Range<usize>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The payload of a table that is one chunk long.
    Table,
    Frame(u64),
    Manifest,
}

pub struct Forger {
    files: Vec<(PathBuf, Vec<u8>)>,
    regions: Vec<Region>,
    /// The region and the offset of each byte that may be changed.
    places: Vec<(usize, usize)>,
}

/// Undoes the changes when it is dropped.
pub struct Forgery<'a> {
    forger: &'a Forger,
    written: Vec<(usize, PathBuf)>,
}

impl Forger {
    pub fn new(directory: &Path, frames: Frames<'_>) -> Self {
        let read = |path: PathBuf| (path.clone(), fs::read(path).unwrap());
        let files = Vec::from_iter(files_under(directory).into_iter().map(read));
        let (mut regions, mut places) = (Vec::new(), Vec::new());
        for (file, (path, bytes)) in files.iter().enumerate() {
            let mut start = 0;
            for number in 0.. {
                let rest @ [_, ..] = &bytes[start..] else { break };
                let (kind, before, length, after) = if rest.starts_with(b"wikimill-") {
                    let head = rest.iter().position(|&byte| byte == b'\n').unwrap() + 1;
                    (Kind::Manifest, head, rest.len() - head, 0)
                } else if let Some(seed) = frames(path, number, start as u64) {
                    (Kind::Frame(seed), HEADER_BYTES, u32::from_le_bytes(*rest.first_chunk().unwrap()) as usize, 0)
                } else {
                    // A layer has several tables end to end.
                    let is_end = |&end: &usize| rest[end..].starts_with(&xxh3_64(&rest[..end]).to_le_bytes());
                    (Kind::Table, 0, (1..rest.len()).find(is_end).expect("each table is one chunk"), 16)
                };
                let (range, fst) = (start + before..start + before + length, fst_in(&rest[..before + length]));
                places.extend(range.clone().filter(|at| !fst.contains(&(at - start))).map(|at| (regions.len(), at)));
                start = range.end + after;
                regions.push(Region { file, bytes: range, kind });
            }
        }
        assert!(places.len() <= 1 << 16, "an edit must reach every place");
        Self { files, regions, places }
    }

    /// Each edit is two bytes for a place, and one that is added to what is there.
    pub fn forge(&self, edits: &[u8]) -> Forgery<'_> {
        let (mut forged, mut touched) = (BTreeMap::new(), Vec::new());
        for &[high, low, change] in edits.as_chunks().0 {
            let (region, at) = self.places[usize::from(u16::from_be_bytes([high, low])) % self.places.len()];
            let byte = &mut self.copy_in(&mut forged, self.regions[region].file).1[at];
            *byte = byte.wrapping_add(change);
            touched.push(region);
        }
        touched.sort_unstable();
        touched.dedup();
        touched.iter().for_each(|&region| self.seal(&self.regions[region], &mut forged));
        for Region { file, bytes: body, .. } in self.manifests() {
            if let Some((_, bytes)) = forged.get_mut(file) {
                let checksum = format!("{:016x}\n", xxh3_64(&bytes[body.start..]));
                bytes[body.start - checksum.len()..body.start].copy_from_slice(checksum.as_bytes());
            }
        }
        forged.values().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        Forgery { forger: self, written: forged.into_iter().map(|(file, (path, _))| (file, path)).collect() }
    }

    fn manifests(&self) -> impl Iterator<Item = &Region> {
        self.regions.iter().filter(|region| region.kind == Kind::Manifest)
    }

    fn copy_in<'a>(&self, forged: &'a mut Forged, file: usize) -> &'a mut (PathBuf, Vec<u8>) {
        forged.entry(file).or_insert_with(|| self.files[file].clone())
    }

    fn seal(&self, region: &Region, forged: &mut Forged) {
        let (Range { start, end }, (path, bytes)) = (region.bytes.clone(), self.copy_in(forged, region.file));
        let (at, seed) = match region.kind {
            Kind::Manifest => return,
            Kind::Frame(seed) => (start - 8, seed),
            Kind::Table => (end, 0),
        };
        let checksum = xxh3_64_with_seed(&bytes[start..end], seed).to_le_bytes();
        bytes[at..at + 8].copy_from_slice(&checksum);
        if region.kind != Kind::Table || end + 16 < bytes.len() {
            return;
        }
        // `verify` goes no further unless the file's digest is right too, here, in its name and in the manifest.
        let (digest, new) = (bytes.last_chunk_mut().unwrap(), xxh3_64(&checksum));
        let old = u64::from_le_bytes(std::mem::replace(digest, new.to_le_bytes()));
        let name = format!("\"{}", path.file_stem().unwrap().to_string_lossy());
        if path.extension().is_some_and(|extension| *extension == *format!("{old:016x}")) {
            path.set_extension(format!("{new:016x}"));
        }
        let (old, new) = (old.to_string(), new.to_string());
        for manifest in self.manifests().filter(|it| find(&self.files[it.file].1, 0, old.as_bytes()).is_some()) {
            let text = &mut self.copy_in(forged, manifest.file).1;
            if let Some(at) = find(text, 0, name.as_bytes()).and_then(|from| find(text, from, old.as_bytes())) {
                text.splice(at..at + old.len(), new.bytes());
            }
        }
    }
}

/// The changed files by their number, each with its new path.
type Forged = BTreeMap<usize, (PathBuf, Vec<u8>)>;

impl Drop for Forgery<'_> {
    fn drop(&mut self) {
        for (file, written) in &self.written {
            let (path, clean) = &self.forger.files[*file];
            if written == path { fs::write(path, clean) } else { fs::remove_file(written) }.unwrap();
        }
    }
}

fn find(bytes: &[u8], from: usize, wanted: &[u8]) -> Option<usize> {
    (from..bytes.len()).find(|&at| bytes[at..].starts_with(wanted))
}

/// The `fst` crate may panic on an automaton that it did not write, so those are left alone.
fn fst_in(table: &[u8]) -> Range<usize> {
    // It starts with its version and its type. Its footer says that the root is the last byte before the footer.
    let Some(start) = find(table, 0, &3u128.to_le_bytes()) else { return 0..0 };
    let is_footer = |&at: &usize| table[at + 8..].starts_with(&((at - start - 1) as u64).to_le_bytes());
    (start + 17..table.len() - 8).find(is_footer).map_or(0..0, |footer| start..footer + 20)
}
