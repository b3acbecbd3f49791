//! For each title, how many sitelinks its item has, so that a search ranks a range of titles by reading one column.

use wikimill_disk::{ranges, run_ordered};

use super::Linker;
use crate::Result;
use wikimill_segment::{Segment, Table};

const TITLES_PER_JOB: u64 = 1 << 16;

pub fn write(linker: &Linker<'_>, store: &Segment) -> Result<()> {
    let (links, mut ranks) = (store.sitelinks(), linker.column(Table::TitleRanks)?);
    let mut jobs = ranges(links.titles().count(), TITLES_PER_JOB);
    run_ordered(
        linker.threads,
        || linker.step("ranking titles").map(|()| jobs.next()),
        || (),
        |(), titles| -> Result<_> { Ok(links.ranks_of(titles)?) },
        |batch| Ok(batch.into_iter().try_for_each(|rank| ranks.push(rank))?),
    )?;
    linker.finish_table(Table::TitleRanks, ranks.finish())
}
