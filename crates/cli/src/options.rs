//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use wikimill_disk::Resources;
use wikimill_net::{Client, Contact, Settings};

/// The limits that a long-running command works within.
#[derive(clap::Args)]
#[command(next_help_heading = "Resources")]
pub struct ResourceArgs {
    /// The most heap memory to use, at least 256MiB
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = Resources::parse_memory)]
    memory: usize,
    #[command(flatten)]
    threads: Threads,
    /// Where temporary files go [default: beside the output]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
}

impl ResourceArgs {
    pub fn resources(&self) -> Resources {
        Resources { memory: self.memory, threads: self.threads.count(), temp_dir: self.temp_dir.clone() }
    }
}

#[derive(clap::Args)]
pub struct Threads {
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.threads.map_or_else(wikimill_disk::available_threads, usize::from)
    }
}

#[derive(clap::Args)]
pub struct OutputFile {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl OutputFile {
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }
}

#[derive(clap::Args)]
pub struct NetworkArgs {
    /// Your e-mail address or URL, which Wikimedia asks for in the User-Agent
    #[arg(long, value_name = "ADDRESS", env = "WIKIMILL_CONTACT")]
    contact: Option<Contact>,
}

impl NetworkArgs {
    pub fn client(&self) -> Client {
        Client::new(Settings { contact: self.contact.clone(), ..Settings::default() })
    }
}
