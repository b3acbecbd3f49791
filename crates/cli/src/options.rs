//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use wikimill_disk::Resources;

/// The limits that a long-running command works within.
#[derive(clap::Args)]
#[command(next_help_heading = "Resources")]
pub struct ResourceArgs {
    /// The most heap memory to use, at least 256MiB
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = Resources::parse_memory)]
    memory: usize,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Where temporary files go [default: beside the output]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
}

impl ResourceArgs {
    pub fn resources(&self) -> Resources {
        let threads = self.threads.map_or_else(wikimill_disk::available_threads, usize::from);
        Resources { memory: self.memory, threads, temp_dir: self.temp_dir.clone() }
    }
}
