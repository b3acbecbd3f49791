//! `formats/tables.md`, to the letter.

use std::path::Path;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length).unwrap()
    }

    pub fn byte(&mut self) -> u8 {
        self.take(1)[0]
    }

    pub fn varint(&mut self) -> usize {
        let byte = usize::from(self.byte());
        if byte < 128 { byte } else { byte - 128 + 128 * self.varint() }
    }

    pub fn zigzag(&mut self) -> isize {
        let number = self.varint() as isize;
        if number % 2 == 0 { number / 2 } else { -(number + 1) / 2 }
    }

    pub fn prefixed(&mut self) -> &'a [u8] {
        let length = self.varint();
        self.take(length)
    }

    pub fn text(&mut self) -> &'a str {
        str::from_utf8(self.prefixed()).unwrap()
    }
}

fn number(little_endian: &[u8]) -> usize {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

pub fn manifest(path: &Path, name_and_version: &str) -> serde_json::Value {
    let text = std::fs::read_to_string(path).unwrap();
    let (first, rest) = text.split_once('\n').unwrap();
    assert_eq!(first, format!("{name_and_version} {:016x}", xxh3_64(rest.as_bytes())));
    serde_json::from_str(rest).unwrap()
}

pub struct Blobs {
    pub blobs: Vec<(usize, Vec<u8>)>,
    items: usize,
}

impl Blobs {
    pub fn of_table(directory: &Path, manifest: &serde_json::Value, name: &str) -> Self {
        let [payload, digest] = ["payload", "digest"].map(|field| manifest["tables"][name][field].as_u64().unwrap());
        Self::read(&directory.join(format!("{name}.{digest:016x}")), payload, digest)
    }

    fn read(path: &Path, payload: u64, digest: u64) -> Self {
        let file = std::fs::read(path).unwrap();
        let (payload, trailer) = file.split_at(payload as usize);
        let checksums =
            payload.chunks(16_384).zip(0..).flat_map(|(chunk, seed)| xxh3_64_with_seed(chunk, seed).to_le_bytes());
        let checksums = Vec::from_iter(checksums);
        assert_eq!((trailer, xxh3_64(&checksums)), (&[&checksums[..], &digest.to_le_bytes()].concat()[..], digest));

        let (rest, footer) = payload.split_at(payload.len() - 16);
        let (mut start, mut blobs) = (0, Vec::new());
        for entry in rest[rest.len() - 16 * number(&footer[..8])..].chunks(16) {
            blobs.push((number(&entry[..8]), rest[start..number(&entry[8..])].to_vec()));
            start = number(&entry[8..]);
        }
        Self { blobs, items: number(&footer[8..]) }
    }

    pub fn joined(&self) -> Vec<u8> {
        self.blobs.iter().flat_map(|(_, blob)| blob.clone()).collect()
    }

    pub fn column(&self) -> Vec<usize> {
        let value = |index: usize| {
            let (base, blob) = &self.blobs[index / 128];
            let width = usize::from(blob[0]);
            let bit = |at: usize| usize::from(blob[2 + at / 8] >> (at % 8) & 1);
            base + ((0..width).map(|at| bit(index % 128 * width + at) << at).sum::<usize>() << blob[1])
        };
        (0..self.items).map(value).collect()
    }

    pub fn keys(&self) -> Vec<Vec<u8>> {
        let mut keys = Vec::new();
        for (first_ordinal, blob) in &self.blobs {
            assert_eq!(*first_ordinal, keys.len());
            keys.extend(shard(Bytes(blob)));
        }
        assert_eq!(keys.len(), self.items);
        keys
    }
}

fn shard(mut blob: Bytes<'_>) -> Vec<Vec<u8>> {
    let (first_key, count, symbols, fst_length) = (blob.prefixed(), blob.varint(), blob.varint(), blob.varint());
    let (lengths, symbols, fst) = (blob.take(symbols), blob.take(8 * symbols), blob.take(fst_length));
    let (starts, mut keys) = (blob.take(4 * count.div_ceil(16)), Vec::<Vec<u8>>::new());
    for start in starts.chunks(4) {
        let (mut entries, mut key) = (Bytes(&blob.0[number(start)..]), first_key.to_vec());
        for _ in 0..(count - keys.len()).min(16) {
            key.truncate(entries.varint());
            let mut codes = Bytes(entries.prefixed());
            while !codes.0.is_empty() {
                match usize::from(codes.byte()) {
                    255 => key.push(codes.byte()),
                    code => key.extend(&symbols[8 * code..][..lengths[code].into()]),
                }
            }
            keys.push(key.clone());
        }
    }
    assert_eq!(number(&fst[..8]), 3);
    let mut covered = 0;
    walk(fst, number(&fst[fst.len() - 12..][..8]), Vec::new(), 0, &mut |stem, ordinal, is_leaf| {
        assert_eq!(ordinal, covered);
        covered += keys.iter().filter(|key| if is_leaf { key.starts_with(stem) } else { *key == stem }).count();
    });
    assert_eq!(covered, count);
    keys
}

fn walk(fst: &[u8], address: usize, key: Vec<u8>, value: usize, visit: &mut dyn FnMut(&[u8], usize, bool)) {
    let (final_output, transitions) = if address == 0 { (Some(0), Vec::new()) } else { node(&fst[..=address]) };
    if let Some(output) = final_output {
        visit(&key, value + output, transitions.is_empty());
    }
    for [input, target, output] in transitions {
        walk(fst, target, [&key[..], &[input as u8]].concat(), value + output, visit);
    }
}

/// The final output, and input, target and output of each transition, of the node that ends `rest`.
fn node(mut rest: &[u8]) -> (Option<usize>, Vec<[usize; 3]>) {
    let mut back = |length: usize| number(rest.split_off(rest.len() - length..).unwrap());
    let last = back(1);
    let (form, low) = (last >> 6, last & 63);
    let (inputs, sizes) = if form >= 2 {
        let common = crate::page("tables.md").split("``").nth(1).unwrap().to_owned().into_bytes();
        (vec![if low == 0 { back(1) } else { common[low - 1].into() }], if form == 3 { 0 } else { back(1) })
    } else {
        let count = if low > 0 { low } else { Some(back(1)).filter(|&count| count != 1).unwrap_or(256) };
        let sizes = back(1);
        back(if count > 32 { 256 } else { 0 });
        ((0..count).map(|_| back(1)).collect(), sizes)
    };
    let distances = Vec::from_iter(inputs.iter().map(|_| if form == 3 { 1 } else { back(sizes >> 4) }));
    let outputs = Vec::from_iter(inputs.iter().map(|_| back(sizes & 15)));
    let final_output = (form == 1).then(|| back(sizes & 15));
    let target = |distance| if distance == 0 { 0 } else { rest.len() - distance };
    (final_output, (0..inputs.len()).map(|at| [inputs[at], target(distances[at]), outputs[at]]).collect())
}
