//! Many entities at once: in the order of their pages, and with terms from the columns where those have them.

use std::ops::Range;

use wikimill_model::EntityId;
use wikimill_segment::{Access, Facts, Projection, Result, TermKind, Wanted};

use super::{JsonWriter, Section};
use crate::json::Json;

/// For more languages than this, decompressing a page's labels is quicker than reading a column for each.
const MAX_COLUMNS: usize = 8;

/// Records further apart than this hardly ever share a page.
const RECORDS_PER_PAGE: u64 = 256;

/// The terms of a batch, a column for each kind and language.
#[derive(Default)]
pub struct TermColumns<'a> {
    names: Vec<(TermKind, &'a str)>,
    facts: Vec<Facts>,
}

impl<'a> TermColumns<'a> {
    pub fn has(&self, kind: TermKind) -> bool {
        self.names.iter().any(|name| name.0 == kind)
    }

    /// The language and text of each term of this kind in one row.
    pub fn terms(&self, kind: TermKind, row: usize) -> impl Iterator<Item = (&'a str, &str)> {
        let own = self.names.iter().zip(&self.facts).filter(move |(name, _)| name.0 == kind);
        own.filter_map(move |(name, facts)| Some((name.1, facts.value(*facts.values.get(row).first()?).literal()?)))
    }
}

impl<'a> JsonWriter<'a, '_> {
    /// As [`Self::entity`] for each pair of an id and the id that was asked for. Returns where each one's JSON is in
    /// `out`, or `None` if the store lacks it. The order within `out` is the store's.
    pub fn entities(&mut self, ids: &[(EntityId, EntityId)], out: &mut Vec<u8>) -> Result<Vec<Option<Range<usize>>>> {
        self.columns = self.read_columns(&Vec::from_iter(ids.iter().map(|pair| pair.0)))?;
        let is_in_pages = |section: &Section| match section {
            Section::Labels => !self.columns.has(TermKind::Label),
            Section::Descriptions => !self.columns.has(TermKind::Description),
            _ => *section != Section::Sitelinks,
        };
        let (reads_pages, mut order) =
            (self.options.with_info || self.options.sections.iter().any(is_in_pages), Vec::new());
        for (row, &(id, _)) in ids.iter().enumerate() {
            if let Some(found) = self.find(id)?
                && !self.store().is_stub(id)?
            {
                order.push((if reads_pages { found.record()? } else { 0 }, row, found));
            }
        }
        order.sort_by_key(|(record, _, found)| (found.layer, *record));
        let (mut spans, mut last) = (vec![None; ids.len()], 0);
        for (record, row, mut found) in order {
            // The next page is then decompressed into memory that is still in the CPU's cache.
            if record.abs_diff(std::mem::replace(&mut last, record)) > RECORDS_PER_PAGE {
                found.reader.forget_blocks();
            }
            let start = Json(out).start();
            found.row = Some(row);
            self.whole(&found, ids[row].1, &mut Json(out))?;
            spans[row] = Some(start..out.len());
        }
        Ok(spans)
    }

    fn read_columns(&self, ids: &[EntityId]) -> Result<TermColumns<'a>> {
        let mut languages = self.chains.concat();
        languages.sort_unstable();
        languages.dedup();
        let (tags, mut read) = (Vec::from_iter(languages.iter().map(|&tag| tag.to_owned())), TermColumns::default());
        if languages.len() > MAX_COLUMNS || !self.store().manifest().has_columns() {
            return Ok(read);
        }
        for (section, kind) in [(Section::Labels, TermKind::Label), (Section::Descriptions, TermKind::Description)] {
            if self.options.sections.contains(&section)
                && self.store().manifest().column_contents.term_columns(kind, &tags).is_some()
            {
                read.names.extend(languages.iter().map(|&tag| (kind, tag)));
            }
        }
        let wanted = Vec::from_iter(read.names.iter().map(|&(kind, tag)| Wanted::Terms(kind, vec![tag.to_owned()])));
        let is_read = wanted.is_empty()
            || self.reader.read(ids, &Projection::from(wanted), Access::Sequential, &mut read.facts)?;
        Ok(if is_read { read } else { TermColumns::default() })
    }
}
