//! The indexes of one layer. They give its ordinals, whether or not their records are live.

use std::ops::RangeInclusive;

use roaring::{MultiOps, RoaringBitmap};
use wikimill_disk::run_ordered;
use wikimill_model::EntityId;
use wikimill_model::value::Point;
use wikimill_segment::columns::reverse::{TextKeys, item_key};
use wikimill_segment::columns::row::ColumnName;
use wikimill_segment::columns::terms::field_column;
use wikimill_segment::format::posting::{INSTANCE_OF, SUBCLASS_OF};
use wikimill_segment::{Error, Posting, RankScope, Result, Segment, TermKind};

use crate::lookup::Lookup;
use crate::set::bitmap_of;

#[derive(Clone, Copy)]
pub struct LayerIndex<'a>(pub &'a Segment);

/// Where the indexes have the entities with some values, each place with the index of its value.
pub struct Places<'a> {
    index: LayerIndex<'a>,
    pub keys: Vec<(u64, usize)>,
    pub postings: Vec<(Posting, usize)>,
}

impl Places<'_> {
    pub fn ordinals(self) -> Result<RoaringBitmap> {
        let bitmaps = self.postings.into_iter().map(|(posting, _)| self.index.0.posting(posting));
        Ok(bitmaps.union()? | self.index.with_keys(self.keys.into_iter().map(|(key, _)| key).collect())?)
    }

    /// Visits the index of each place's value with the ordinal of each entity there. An entity comes again if it also
    /// has the value under a merged id, or in a statement that is not the best.
    pub fn visit(self, mut visit: impl FnMut(usize, u32)) -> Result<()> {
        for (posting, index) in self.postings {
            self.index.0.posting(posting)?.iter().for_each(|ordinal| visit(index, ordinal));
        }
        self.index.visit_keys(self.keys, visit)
    }
}

impl<'a> LayerIndex<'a> {
    /// For anything but [`Lookup::Items`], which takes the merged ids of all layers, and [`Lookup::Names`].
    pub fn look_up(self, lookup: &Lookup, threads: usize) -> Result<RoaringBitmap> {
        match lookup {
            Lookup::Items { .. } | Lookup::Names(_) => unreachable!("the store answers these"),
            Lookup::Property(property) => self.0.posting(Posting::HasProperty(*property)),
            Lookup::Site(host) => {
                self.site_posting(host).map_or(Ok(RoaringBitmap::new()), |links| self.0.posting(links))
            }
            Lookup::Texts(property, texts) => {
                let (keys, texts) = (self.text_keys(), texts.iter().map(String::as_str));
                let cells = texts.clone().filter_map(|text| Some(keys.cell_key(*property, Point::parse(text)?.cell())));
                self.with_keys(
                    texts.chain([TextKeys::NO_TEXT]).map(|text| keys.key(*property, text)).chain(cells).collect(),
                )
            }
            Lookup::Cells(property, cells) => {
                self.with_keys(cells.iter().map(|&cell| self.text_keys().cell_key(*property, cell)).collect())
            }
            Lookup::FieldRange(field, range) => match field_column(*field) {
                Some(name) => self.scan(&[ColumnName::Terms(name)], Some(range), threads),
                None => {
                    Ok(self.0.locate(&self.0.sitelinks().items_with(range)?)?.iter().map(|item| item.ordinal).collect())
                }
            },
            Lookup::Range(property, range) => self.scan(&[ColumnName::Property(*property)], Some(range), threads),
            Lookup::Statements(property) => self.scan(&[ColumnName::Property(*property)], None, threads),
            Lookup::Terms(kind, languages) => {
                let languages = self.term_columns(*kind, languages).unwrap_or_default();
                self.scan(&Vec::from_iter(languages.iter().map(|language| ColumnName::Terms(language))), None, threads)
            }
        }
    }

    fn scan(
        self,
        names: &[ColumnName<'_>],
        range: Option<&RangeInclusive<f64>>,
        threads: usize,
    ) -> Result<RoaringBitmap> {
        let (Some(columns), mut jobs, mut found) = (self.0.columns(), Vec::new(), Vec::new()) else {
            return Ok(RoaringBitmap::new());
        };
        names.iter().try_for_each(|&name| columns.scan_jobs(name).map(|some| jobs.extend(some)))?;
        let scan = |(): &mut (), blocks| Ok(bitmap_of(&columns.scan(blocks, range)?));
        let collect = |ordinals| {
            found.push(ordinals);
            Ok::<(), Error>(())
        };
        // The few blocks of an update are not worth a thread.
        let (threads, mut jobs) = (
            threads.min(jobs.iter().map(|blocks| blocks.end - blocks.start).sum::<u64>() as usize / 64),
            jobs.into_iter(),
        );
        run_ordered(threads.min(jobs.len()), || Ok(jobs.next()), || (), scan, collect)?;
        Ok(found.union())
    }

    /// The columns of a chain of languages, if all have one.
    pub fn term_columns(self, kind: TermKind, languages: &[String]) -> Option<Vec<String>> {
        self.0.manifest().column_contents.term_columns(kind, languages)
    }

    pub fn site_posting(self, host: &str) -> Option<Posting> {
        self.0.sitelinks().site(host).map(Posting::LinksTo)
    }

    pub fn text_keys(self) -> TextKeys {
        TextKeys::new(self.0.ordinals().end.into())
    }

    /// `names` are ids as statements may spell them, each with the index of the value that it stands for.
    pub fn places_of(self, property: u32, names: &[(EntityId, usize)], scope: RankScope) -> Result<Places<'a>> {
        let (mut keys, mut postings) = (Vec::with_capacity(names.len()), Vec::new());
        // The reverse index leaves P31 to the bitmaps.
        let has_keys = property != INSTANCE_OF && self.0.columns().is_some();
        for &(name, index) in names {
            match item_key(property, name, true).filter(|_| has_keys) {
                Some(key) => keys.push((key, index)),
                None => postings.extend(Posting::of_class(property, name).zip(Some(index))),
            }
            match Posting::of_outranked_class(property, name) {
                _ if scope == RankScope::Best => {}
                Some(outranked) => postings.push((outranked, index)),
                None => keys.extend(item_key(property, name, false).zip(Some(index))),
            }
        }
        let mut are_there = self.0.has_postings(postings.iter().map(|&(posting, _)| posting))?.into_iter();
        postings.retain(|_| are_there.next() == Some(true));
        Ok(Places { index: self, keys, postings })
    }

    /// Visits the index that goes with each key, with each ordinal under that key.
    pub fn visit_keys(self, mut keys: Vec<(u64, usize)>, mut visit: impl FnMut(usize, u32)) -> Result<()> {
        let Some(columns) = self.0.columns() else { return Ok(()) };
        keys.sort_unstable();
        let runs = Vec::from_iter(keys.chunk_by(|a, b| a.0 == b.0));
        columns.reverse.look_up(&Vec::from_iter(runs.iter().map(|run| run[0].0)), |at, ordinal| {
            runs[at].iter().for_each(|&(_, index)| visit(index, ordinal));
        })
    }

    pub fn with_keys(self, mut keys: Vec<u64>) -> Result<RoaringBitmap> {
        let Some(columns) = self.0.columns().filter(|_| !keys.is_empty()) else { return Ok(RoaringBitmap::new()) };
        let (mut ordinals, mut found) = (Vec::new(), RoaringBitmap::new());
        let mut flush = |ordinals: &mut Vec<u32>| {
            ordinals.sort_unstable();
            ordinals.dedup();
            found |= bitmap_of(ordinals);
            ordinals.clear();
        };
        keys.sort_unstable();
        keys.dedup();
        columns.reverse.look_up(&keys, |_, ordinal| {
            ordinals.push(ordinal);
            if ordinals.len() == 1 << 20 {
                flush(&mut ordinals);
            }
        })?;
        flush(&mut ordinals);
        Ok(found)
    }

    pub fn visit_values(self, property: u32, scope: RankScope, mut visit: impl FnMut(EntityId)) -> Result<()> {
        for is_best in [true, false].into_iter().filter(|&is_best| is_best || scope != RankScope::Best) {
            match (property, is_best, self.0.columns()) {
                (INSTANCE_OF, true, _) => self.0.visit_posting_operands(Posting::InstanceOf, &mut visit)?,
                (INSTANCE_OF, false, _) => self.0.visit_posting_operands(Posting::OutrankedInstanceOf, &mut visit)?,
                (SUBCLASS_OF, true, _) => self.0.visit_posting_operands(Posting::SubclassOf, &mut visit)?,
                (SUBCLASS_OF, false, _) => self.0.visit_posting_operands(Posting::OutrankedSubclassOf, &mut visit)?,
                (_, _, Some(columns)) => columns.reverse.visit_items(property, is_best, &mut visit)?,
                (_, _, None) => {}
            }
        }
        Ok(())
    }
}
