//! For each title, how many sitelinks its item has, so that a search ranks a range of titles by reading one column.

use wikimill_disk::run_ordered;

use super::Linker;
use crate::Result;
use wikimill_segment::{Segment, Table};

const TITLES_PER_JOB: usize = 1 << 14;

pub fn write(linker: &Linker<'_>, store: &Segment) -> Result<()> {
    let (links, mut ranks) = (store.sitelinks(), linker.column(Table::TitleRanks)?);
    let titles = links.titles().count();
    let mut jobs = (0..titles).step_by(TITLES_PER_JOB);
    let rank = |title| Ok(links.titles_of(links.item_of(title)?)?.len() as u64);
    run_ordered(
        linker.threads,
        || linker.step("ranking titles").map(|()| jobs.next()),
        || (),
        |(), first| (first..titles).take(TITLES_PER_JOB).map(rank).collect::<Result<Vec<_>>>(),
        |batch| Ok(batch.into_iter().try_for_each(|rank| ranks.push(rank))?),
    )?;
    linker.finish_table(Table::TitleRanks, ranks.finish())
}
