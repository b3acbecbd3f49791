//! Finds the common descriptions in a sample of the encoded chunks, and takes them out of each page.

use hashbrown::{HashMap, HashSet};
use wikimill_disk::Malformed;
use wikimill_disk::bytes::Cursor;
use wikimill_model::{Term, Vocab};
use xxhash_rust::xxh3::xxh3_64;

use super::Linker;
use crate::Result;
use crate::first_pass::loose::EntityTriple;
use crate::first_pass::{FrameKind, FrameReader};
use wikimill_segment::Table;
use wikimill_segment::format::common::{MAX_COMMON_TEXTS, TEXT_END, TEXTS_PER_BLOB, put_common, texts};
use wikimill_segment::format::frame::{Frame, put_frame};
use wikimill_segment::read::page::Page;
use wikimill_segment::write::page::NotedPage;

/// A third of the log is sampled, within these bounds. A larger sample finds rarer texts, on one thread.
const SAMPLE_BYTES: std::ops::RangeInclusive<u64> = 2 << 20..=96 << 20;
const MAX_SAMPLED_PLACES: usize = 2048;
const MAX_CANDIDATES: usize = 1 << 20;
const MAX_TEXT_BYTES: usize = 8 << 20;

/// A shorter text costs no more than its number.
const MIN_TEXT_BYTES: usize = 6;

#[derive(Default)]
pub struct CommonTexts {
    numbers: HashMap<Box<[u8]>, u32>,
}

#[derive(Default)]
struct Sampler {
    seen: HashSet<u64>,
    common: CommonTexts,
    blobs: Vec<Vec<u8>>,
    text_bytes: usize,
}

impl Sampler {
    /// A text counts as common once the sample has it twice.
    fn see(&mut self, text: &[u8]) {
        let (hash, number) = (xxh3_64(text), self.common.numbers.len());
        let is_repeat =
            if self.seen.len() < MAX_CANDIDATES { !self.seen.insert(hash) } else { self.seen.contains(&hash) };
        let fits = number < MAX_COMMON_TEXTS / 8 && self.text_bytes + text.len() <= MAX_TEXT_BYTES;
        if !is_repeat || !fits || text.len() < MIN_TEXT_BYTES || self.common.numbers.contains_key(text) {
            return;
        }
        self.common.numbers.insert(text.into(), number as u32);
        self.text_bytes += text.len();
        self.blobs.resize_with(number / TEXTS_PER_BLOB + 1, Vec::new);
        self.blobs[number / TEXTS_PER_BLOB].extend(text.iter().chain(&[TEXT_END]));
    }

    fn see_frame(&mut self, kind: FrameKind, payload: &[u8]) -> Result<(), Malformed> {
        if kind == FrameKind::Page {
            texts(Page::split_at_descriptions(NotedPage::parse(payload)?.bytes)?[1]).for_each(|text| self.see(text));
        } else if kind == FrameKind::LooseEntities {
            let records = Frame::take(&mut Cursor(payload))?.unpack()?;
            let mut rest = Cursor(&records);
            while !rest.is_empty() {
                if let [_, Term::Vocab(Vocab::Description), Term::Tagged(text, _)] =
                    EntityTriple::parse(rest.prefixed()?)?.terms
                {
                    self.see(text.as_bytes());
                }
            }
        }
        Ok(())
    }
}

impl CommonTexts {
    /// Samples evenly among `bookmarks`, each a log's number and an encoded chunk's place in it, and writes the table.
    pub fn find(linker: &Linker<'_>, bookmarks: &[(usize, u64)]) -> Result<Self> {
        let logs = linker.job.logs;
        let quota =
            (logs.iter().map(|log| log.bytes()).sum::<u64>() / 3).clamp(*SAMPLE_BYTES.start(), *SAMPLE_BYTES.end());
        let places = bookmarks.len().div_ceil(3).min(MAX_SAMPLED_PLACES);
        let mut sampler = Sampler::default();
        for place in 0..places {
            linker.step("sampling descriptions")?;
            let [(log, start), next] = [place, place + 1]
                .map(|place| bookmarks.get(place * bookmarks.len() / places).copied())
                .map(|at| at.unwrap_or((usize::MAX, 0)));
            let end = (start + quota / places as u64).min(if next.0 == log { next.1 } else { u64::MAX });
            let mut frames = FrameReader::body(&logs[log])?;
            frames.skip(start - frames.position())?;
            while frames.position() < end
                && let Some((kind, payload)) = frames.next()?
            {
                linker.sound(sampler.see_frame(kind, &payload))?;
            }
        }
        let mut table = linker.blobs(Table::CommonTexts)?;
        sampler.blobs.iter().try_for_each(|blob| table.push(0, blob))?;
        linker.finish_table(Table::CommonTexts, table.finish())?;
        Ok(sampler.common)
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
