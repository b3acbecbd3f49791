//! `unindexed STORE DUMP...` converts without columns and indexes, as release 0.1.0 did, so that `wikimill index` has
//! work to do.

use std::path::PathBuf;

use anyhow::{Context, Result};
use wikimill_ingest::{Options, convert};

fn main() -> Result<()> {
    let paths = Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from));
    let (store, dumps) = paths.split_first().context("the command is: unindexed STORE DUMP...")?;
    convert(dumps, store, &Options { columns: false, ..Options::default() }, &|_| true)?;
    Ok(())
}
