//! Finds the common descriptions in a sample of the encoded chunks, and takes them out of each page.

use hashbrown::HashMap;
use wikimill_disk::{BlobTable, Malformed, Records, run_ordered};
use wikimill_model::{Term, Vocab};
use xxhash_rust::xxh3::xxh3_64;

use super::Linker;
use super::survey::{PlacedExtent, Survey, extents};
use crate::Result;
use crate::first_pass::fragment::Fragment;
use crate::first_pass::{FrameKind, frames_in};
use wikimill_segment::Table;
use wikimill_segment::format::common::{MAX_COMMON_TEXTS, TEXT_END, TEXTS_PER_BLOB, put_common, texts};
use wikimill_segment::format::frame::put_frame;
use wikimill_segment::read::page::Page;
use wikimill_segment::write::page::NotedPage;

/// A third of the log is sampled, within these bounds. A larger sample finds rarer texts.
const SAMPLE_BYTES: std::ops::RangeInclusive<u64> = 2 << 20..=96 << 20;
/// Imports come in long runs, so a large log is sampled a little in many places.
const LEAST_BYTES_IN_ONE_PLACE: u64 = 48 << 10;
const MAX_CANDIDATES: usize = 1 << 20;
const MAX_TEXT_BYTES: usize = 8 << 20;

/// A shorter text costs no more than its number.
const MIN_TEXT_BYTES: usize = 6;

#[derive(Default)]
pub struct CommonTexts {
    numbers: HashMap<Box<[u8]>, u32>,
}

/// The descriptions in one place of the log, each with its hash.
#[derive(Default)]
struct Sample {
    texts: Records,
    hashes: Vec<u64>,
}

impl Sample {
    /// From the frames that start within the extent's first `bytes`.
    fn of(linker: &Linker<'_>, PlacedExtent { extent, path, .. }: PlacedExtent, bytes: u64) -> Result<Self> {
        let (mut sample, mut frames, mut read) = (Self::default(), Vec::new(), 0);
        extent.read(&path, &mut frames)?;
        for frame in frames_in(&frames, &path) {
            let (kind, payload) = frame?;
            if kind == FrameKind::Page {
                let page =
                    linker.sound(NotedPage::parse(payload).and_then(|it| Page::split_at_descriptions(it.bytes)))?;
                texts(page[1]).for_each(|text| sample.add(text));
            } else if kind == FrameKind::Fragments {
                linker.each_record(payload, |record| linker.sound(sample.add_fragment(record)))?;
            }
            read += payload.len() as u64;
            if read >= bytes {
                break;
            }
        }
        Ok(sample)
    }

    fn add(&mut self, text: &[u8]) {
        if text.len() >= MIN_TEXT_BYTES {
            self.texts.push(text);
            self.hashes.push(xxh3_64(text));
        }
    }

    fn add_fragment(&mut self, record: &[u8]) -> Result<(), Malformed> {
        let mut reader = Fragment::parse(record)?.reader();
        while reader.advance()? {
            if let [_, Term::Vocab(Vocab::Description), Term::Tagged(text, _)] = reader.triple.terms {
                self.add(text.as_bytes());
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Sampler {
    /// For the hash of each text that was seen, whether it has been seen again.
    seen: HashMap<u64, bool>,
    common: Records,
}

impl Sampler {
    /// A text counts as common once the sample has it twice.
    fn see(&mut self, text: &[u8], hash: u64) {
        let has_room = self.seen.len() < MAX_CANDIDATES;
        match self.seen.get_mut(&hash) {
            Some(is_repeated @ false) => {
                *is_repeated = true;
                if self.common.len() < MAX_COMMON_TEXTS / 8 && self.common.bytes() + text.len() <= MAX_TEXT_BYTES {
                    self.common.push(text);
                }
            }
            None if has_room => _ = self.seen.insert(hash, false),
            _ => {}
        }
    }
}

/// Samples the log evenly, and writes the table.
fn write_table(linker: &Linker<'_>, survey: &Survey) -> Result<()> {
    let (count, quota) =
        (survey.extents_with_openings, (survey.bytes / 3).clamp(*SAMPLE_BYTES.start(), *SAMPLE_BYTES.end()));
    let places =
        (if survey.bytes > quota { count.div_ceil(3) } else { count }).clamp(1, quota / LEAST_BYTES_IN_ONE_PLACE);
    let with_openings = extents(linker).filter(|next| next.as_ref().map_or(true, |next| next.extent.openings > 0));
    let mut chosen = with_openings.zip(0..).filter(|(next, number)| next.is_err() || number * places % count < places);
    let mut sampler = Sampler::default();
    run_ordered(
        linker.threads.min(places as usize),
        || linker.step("sampling descriptions").and_then(|()| chosen.next().map(|(next, _)| next).transpose()),
        || (),
        |(), extent| Sample::of(linker, extent, quota / places),
        |sample| {
            sample.texts.iter().zip(sample.hashes).for_each(|(text, hash)| sampler.see(text, hash));
            Ok(())
        },
    )?;
    let mut table = linker.blobs(Table::CommonTexts)?;
    for texts in Vec::from_iter(sampler.common.iter()).chunks(TEXTS_PER_BLOB) {
        table.push_joined(0, [&texts.join(&TEXT_END), &[TEXT_END]])?;
    }
    linker.finish_table(Table::CommonTexts, table.finish())
}

impl CommonTexts {
    /// Those that an earlier run found, or else those of a new sample.
    pub fn find(linker: &Linker<'_>, survey: &Survey) -> Result<Self> {
        if !linker.has_finished(Table::CommonTexts) {
            write_table(linker, survey)?;
        }
        let table = linker.reopen(Table::CommonTexts, BlobTable::open)?;
        let mut numbers = HashMap::with_capacity(table.count() as usize * TEXTS_PER_BLOB);
        for blob in 0..table.count() {
            numbers.extend(texts(table.get(blob)?).map(Box::from).zip(blob as u32 * TEXTS_PER_BLOB as u32..));
        }
        Ok(Self { numbers })
    }

    /// Finishes a page of the first pass, whose descriptions are still plain text: replaces the common ones by their
    /// numbers, and compresses the result.
    pub fn complete(&self, page: &[u8]) -> Result<Vec<u8>, Malformed> {
        let [before, descriptions, after] = Page::split_at_descriptions(page)?;
        let (mut shortened, mut expected) = (Vec::with_capacity(descriptions.len()), 0);
        for text in texts(descriptions) {
            match self.numbers.get(text) {
                Some(&number) => put_common(&mut shortened, number, &mut expected),
                None => shortened.extend_from_slice(text),
            }
            shortened.push(TEXT_END);
        }
        let mut completed = Vec::with_capacity(page.len());
        completed.extend_from_slice(before);
        put_frame(&mut completed, &shortened);
        completed.extend_from_slice(after);
        Ok(completed)
    }
}
