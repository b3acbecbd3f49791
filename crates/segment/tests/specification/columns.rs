//! `formats/columns.md`, to the letter.

use std::collections::BTreeSet;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::tables::{Blobs, Bytes, manifest};

/// Of items and properties, which are all that the sample has.
fn id(bits: usize) -> String {
    format!("{}{}", ["Q", "P"][bits >> 20 & 7], bits >> 23)
}

fn packed(bytes: &mut Bytes<'_>, count: usize) -> Vec<usize> {
    let (base, width, shift) = (bytes.varint(), usize::from(bytes.byte()), bytes.byte());
    let bits = bytes.take((count * width).div_ceil(8));
    let bit = |at: usize| usize::from(bits[at / 8] >> (at % 8) & 1);
    let number = |index: usize| (0..width).map(|at| bit(index * width + at) << at).sum::<usize>();
    (0..count).map(|index| base + (number(index) << shift)).collect()
}

fn text(mut codes: Bytes<'_>, table: &[u8]) -> String {
    let ((lengths, symbols), mut text) = (table.split_at(table.len() / 9), Vec::new());
    while !codes.0.is_empty() {
        match usize::from(codes.byte()) {
            255 => text.push(codes.byte()),
            code => text.extend(&symbols[8 * code..][..lengths[code].into()]),
        }
    }
    String::from_utf8(text).unwrap()
}

/// Each value as its kind and the fields that the kind uses.
fn values(bytes: &mut Bytes<'_>, count: usize, symbols: &[u8]) -> Vec<String> {
    if bytes.0[0] == 255 {
        let (_, distinct) = (bytes.byte(), bytes.varint());
        let (places, distinct) = (packed(bytes, count), values(bytes, distinct, symbols));
        return places.into_iter().map(|place| distinct[place].clone()).collect();
    }
    let fields = [(); 5].map(|()| packed(bytes, count));
    let mut codes = Bytes(bytes.prefixed());
    let spell = |index: usize| {
        let [kind, first, second, third, length] = fields.each_ref().map(|field| field[index]);
        let text = text(Bytes(codes.take(length)), symbols);
        let rest = match kind {
            0 | 1 => id(first),
            8 => format!("{}{first}e-{} Q{third}", ["+", "-"][second & 1], second >> 1),
            9 => format!("{text} Q{third}"),
            10 => {
                let (year, month, day) = ((first >> 26) as i16, first >> 22 & 15, first >> 17 & 31);
                format!("{year}/{month}/{day}+{} {second} Q{third}", first % (1 << 17))
            }
            11 => format!("{text} {second} Q{third}"),
            14 => format!("{first:016x}{second:016x} {third}"),
            15 => format!("common text {first}"),
            _ => text,
        };
        format!("{kind}:{rest}")
    };
    (0..count).map(spell).collect()
}

/// A line for the block's bounds, and one for each statement and for each row without statements.
fn block(mut bytes: Bytes<'_>, column: &str, ids: &[usize], symbols: &Blobs) -> Vec<String> {
    let (rows, count, symbols) = (bytes.varint(), bytes.varint(), &symbols.blobs[bytes.varint()].1);
    let mut lines = Vec::new();
    if bytes.byte() == 1 {
        let bounds = [(); 2].map(|()| f64::from_le_bytes(bytes.take(8).try_into().unwrap()));
        lines.push(format!("{column} within {bounds:?}"));
    }
    let (steps, counts, flags) = (packed(&mut bytes, rows - 1), packed(&mut bytes, rows), packed(&mut bytes, count));
    let mut statements = values(&mut bytes, count, symbols);
    while !bytes.0.is_empty() {
        let (property, mut section, mut statement) = (bytes.varint(), Bytes(bytes.prefixed()), 0);
        let count = section.varint();
        for (step, value) in packed(&mut section, count).into_iter().zip(values(&mut section, count, symbols)) {
            statement += step;
            statements[statement] += &format!(", P{property} {value}");
        }
    }
    let mut statements = flags.into_iter().zip(statements);
    for (row, count) in counts.into_iter().enumerate() {
        let owner = id(ids[steps[..row].iter().sum::<usize>()]);
        lines.extend((count == 0).then(|| format!("{column} {owner} in its page")));
        lines.extend(
            statements.by_ref().take(count).map(|(flags, rest)| format!("{column} {owner} {flags:04b} {rest}")),
        );
    }
    lines
}

/// The keys and ordinals in a blob of the reverse index.
pub fn pairs(mut key: usize, blob: &[u8]) -> Vec<(usize, usize)> {
    let (mut bytes, mut pairs) = (Bytes(blob), Vec::new());
    if blob[0] == 255 {
        let (_, count) = (bytes.byte(), bytes.varint());
        for (step, ordinal) in packed(&mut bytes, count).into_iter().zip(packed(&mut bytes, count)) {
            key += step;
            pairs.push((key, ordinal));
        }
    }
    while !bytes.0.is_empty() {
        let (head, mut ordinal) = (bytes.varint(), 0);
        key += head >> 1;
        for _ in 0..if head & 1 == 1 { bytes.varint() + 2 } else { 1 } {
            ordinal += bytes.varint();
            pairs.push((key, ordinal));
        }
    }
    pairs
}

pub struct Sample {
    pub lines: BTreeSet<String>,
    /// The keys of the reverse index, each with an entity's id.
    pub pairs: BTreeSet<(usize, String)>,
    entities: usize,
}

impl Sample {
    pub fn read(directory: &Path) -> Self {
        let manifest = manifest(&directory.join("manifest"), "wikimill-store 2");
        let table = |name| Blobs::of_table(directory, &manifest, name);
        let (ids, symbols) = (table("entities").column(), table("column-symbols"));
        let mut sample = Self { lines: BTreeSet::new(), pairs: BTreeSet::new(), entities: ids.len() };
        for (key, blob) in table("columns").blobs {
            let column = match (key >> 32).checked_sub(65_536) {
                Some(property) => format!("P{property}"),
                None => manifest["term_columns"][key >> 32].as_str().unwrap().to_owned(),
            };
            sample.lines.extend(block(Bytes(&blob), &column, &ids[key % (1 << 32)..], &symbols));
        }
        for (key, blob) in table("reverse").blobs {
            sample.pairs.extend(pairs(key, &blob).into_iter().map(|(key, ordinal)| (key, id(ids[ordinal]))));
        }
        sample
    }

    pub fn text_key(&self, property: u64, text: &str) -> usize {
        1 << 62 | xxh3_64_with_seed(text.as_bytes(), property) as usize >> (64 - self.entities.ilog2() - 9)
    }
}

pub fn item_key(property: usize, is_outranked: bool, number: usize) -> usize {
    property << 33 | usize::from(is_outranked) << 32 | number
}
