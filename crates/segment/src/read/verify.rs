//! Checks every byte of a store, and that its parts agree with each other. Each check is cut into jobs for all cores.

use std::ops::{ControlFlow, Range};

use wikimill_disk::{IoContext, KeyTable, Resources, ranges, run_ordered, sum_in_parallel};
use wikimill_model::Term;

use super::{Destination, Segment, TripleSink};
use crate::format::stream::Fault;
use crate::{Error, Posting, Result};

/// A reader's caches, and the rows of a huge entity.
const BYTES_PER_THREAD: usize = 64 << 20;

const ITEMS_PER_JOB: u64 = 1 << 14;
const BITMAPS_PER_JOB: u64 = 256;

impl Segment {
    pub fn verify(&self, resources: &Resources) -> Result<()> {
        let threads = resources.threads_within(BYTES_PER_THREAD);
        for &table in self.manifest().tables.keys() {
            let file = self.files.blobs(table)?;
            sum_in_parallel(threads, file.pieces(), |bytes| file.verify_piece(bytes).map(|()| 0))?;
            file.verify()?;
        }
        self.verify_directory(threads)?;
        self.verify_sitelinks(threads)?;
        let (dictionary, names, ids) = (self.dictionary(), self.stored_names(), self.external_ids());
        let optional = names.map(|names| &names.keys).into_iter().chain(ids.map(|index| &index.keys));
        for keys in [&dictionary.iris, &dictionary.blanks, &self.sitelinks().titles].into_iter().chain(optional) {
            let found = sum_in_parallel(threads, ranges(keys.count(), ITEMS_PER_JOB), |some| count_sound(keys, some))?;
            self.expect(found == keys.count(), "an FST does not lead to its keys in order")?;
        }
        if let Some(index) = ids {
            let is_complete = index.starts.get(index.keys.count())? == index.holders.count();
            self.expect(is_complete, "its external ids and their holders disagree")?;
        }
        self.verify_postings(threads)?;
        self.verify_columns(threads)?;
        let mut census = Census { threads, triples: 0 };
        self.give_all(&mut census)?;
        self.expect(
            census.triples == self.manifest().counts.triples,
            "it holds another number of triples than its manifest says",
        )
    }

    pub(crate) fn expect(&self, holds: bool, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(wikimill_disk::Error::damaged(self.path(), otherwise).into()) }
    }

    fn verify_directory(&self, threads: usize) -> Result<()> {
        let entities = sum_in_parallel(threads, self.page_jobs(), |pages| self.count_listed_entities(pages))?;
        self.expect(entities == self.entities.count(), "its directory lists an entity that has no record")?;
        self.expect(self.redirect_sources.count() == self.redirect_targets.count(), "a redirect has no target")
    }

    /// How many entities start in these pages. Each must be where the directory says.
    fn count_listed_entities(&self, pages: Range<u64>) -> Result<u64> {
        let (mut entities, mut previous) = (0, None);
        if let Some(before) = pages.start.checked_sub(1) {
            let page = self.page(before)?;
            previous = Some(page.record(page.slots.saturating_sub(1)).at(self.pages.path())?.owner);
        }
        for number in pages {
            let page = self.page(number)?;
            for (slot, record) in (0..page.slots).zip(self.pages.key(number)?..) {
                let id = page.record(slot).at(self.pages.path())?.owner;
                if previous.replace(id) != Some(id) {
                    let listed = self.ordinal_of(id)?.map(|ordinal| self.record_of(ordinal)).transpose()?;
                    self.expect(listed == Some(record), "an entity is not where its directory says")?;
                    entities += 1;
                }
            }
        }
        Ok(entities)
    }

    fn verify_sitelinks(&self, threads: usize) -> Result<()> {
        let links = self.sitelinks();
        let won = sum_in_parallel(threads, ranges(links.link_items.count(), ITEMS_PER_JOB), |indexes| {
            let mut won = 0;
            for index in indexes {
                for link in links.links_at(index)? {
                    let item = links.item_of(links.link_titles.get(link)?)?;
                    won += u64::from(u64::from(item.number()) == links.link_items.get(index)?);
                }
            }
            Ok::<_, Error>(won)
        })?;
        let agree = won == links.titles.count() && links.link_titles.count() == self.manifest().counts.sitelinks;
        self.expect(agree, "its two directions of sitelinks disagree")
    }

    fn verify_postings(&self, threads: usize) -> Result<()> {
        let strangers = sum_in_parallel(threads, ranges(self.postings.count(), BITMAPS_PER_JOB), |indexes| {
            let has_stranger = |index| -> Result<u64> {
                let last = self.bitmap(self.postings.get(index)?)?.max();
                Ok(last.is_none_or(|last| !self.ordinals().contains(&last)).into())
            };
            indexes.map(has_stranger).sum::<Result<u64>>()
        })?;
        self.expect(strangers == 0, "a bitmap names an entity that it lacks")?;
        let rows = self.posting(Posting::Entities)?.len();
        self.expect(
            rows == self.manifest().counts.entities,
            "it holds another number of entities than its manifest says",
        )
    }
}

/// Counts the triples, which decodes every block, and follows every id in them.
struct Census {
    threads: usize,
    triples: u64,
}

#[derive(Default)]
struct Tally {
    triples: u64,
    spelling: Vec<u8>,
}

impl TripleSink for Tally {
    fn start_run<'a>(&mut self, store: &Segment) -> Result<impl FnMut([Term<'a>; 3]) -> Result<(), Fault>> {
        Ok(move |triple: [Term<'a>; 3]| {
            self.triples += u64::from(!triple[1].is_note());
            for &stored in triple.iter().filter(|term| matches!(term, Term::Stored(_))) {
                store.dictionary().spell(stored, &mut self.spelling).map_err(|error| Fault::Store(error.into()))?;
            }
            Ok(())
        })
    }
}

impl Destination for Census {
    type Sink = Tally;
    type Error = Error;

    const STORED_BYTES_PER_JOB: usize = 256 << 10;

    fn run<J, T: Send>(
        &mut self,
        mut jobs: impl Iterator<Item = Result<J>> + Send,
        work: impl Fn(&mut Tally, J) -> Result<T> + Sync,
        mut gather: impl FnMut(T) + Send,
    ) -> Result<()> {
        let count = |tally: &mut Tally, job| Ok((work(tally, job)?, std::mem::take(&mut tally.triples)));
        run_ordered(
            self.threads,
            || jobs.next().transpose(),
            Tally::default,
            count,
            |(made, triples)| {
                gather(made);
                self.triples += triples;
                Ok(())
            },
        )
    }
}

/// How many of these keys, from the first on, are above the one before and are found by a look-up.
fn count_sound(table: &KeyTable, ordinals: Range<u64>) -> Result<u64> {
    let (mut previous, mut next, mut failure) = (Vec::new(), ordinals.start, None);
    if let Some(before) = next.checked_sub(1) {
        table.key_into(before, &mut previous)?;
    }
    table.scan_from(next, |key, ordinal| {
        let found = table.ordinal(key).unwrap_or_else(|error| {
            failure = Some(error);
            None
        });
        if next == ordinals.end || found != Some(next) || ordinal != next || next > 0 && key <= previous.as_slice() {
            return ControlFlow::Break(());
        }
        key.clone_into(&mut previous);
        next += 1;
        ControlFlow::Continue(())
    })?;
    Ok(failure.map_or(Ok(next - ordinals.start), Err)?)
}
