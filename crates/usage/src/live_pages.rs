//! Writes derived usages to the journal, which for a few pages is far quicker than new tables.

use roaring::RoaringBitmap;

use crate::journal::Record;
use crate::records::Facts;
use crate::{Error, Limits, PageSink, Result, Usage, Wiki, Wikis, check_wiki_name};

pub struct LivePages<'a> {
    wiki: Wiki<'a>,
    done: RoaringBitmap,
    /// Only of the pages that change.
    records: Vec<Vec<u8>>,
}

impl<'a> PageSink<'a> for LivePages<'a> {
    fn wiki(&self) -> Wiki<'a> {
        self.wiki
    }

    fn limits(&self) -> Limits {
        Limits::NONE
    }

    fn has(&self, page: u32) -> bool {
        self.done.contains(page)
    }

    fn put(&mut self, page: u32, facts: Facts, usages: &[Usage]) -> Result<()> {
        self.done.insert(page);
        if facts != self.wiki.facts(page)? || usages != self.wiki.usages(page)? {
            self.records.push(Record::encode(self.wiki.name(), page, facts, usages));
        }
        Ok(())
    }

    fn remove(&mut self, page: u32) {
        self.done.insert(page);
        self.records.push(Record::encode(self.wiki.name(), page, Facts::default(), &[]));
    }
}

impl LivePages<'_> {
    /// How many pages it has changed or removed so far.
    pub fn changes(&self) -> usize {
        self.records.len()
    }
}

impl Wikis {
    /// Commits what `fill` says about some pages of one wiki. Other live updates wait meanwhile.
    pub fn apply_live<E: From<Error>>(
        &self,
        wiki: &str,
        fill: impl FnOnce(&mut LivePages<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        check_wiki_name(wiki).map_err(Error::from)?;
        self.append(true, |journal| {
            let before = journal.snapshot.clone();
            let mut pages =
                LivePages { wiki: before.wiki_or_empty(wiki), done: RoaringBitmap::new(), records: Vec::new() };
            fill(&mut pages)?;
            Ok(pages.records.iter().try_for_each(|record| journal.push(record))?)
        })
    }
}
