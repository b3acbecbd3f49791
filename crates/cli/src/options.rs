//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Once;

use wikimill_disk::{FewerThreads, Resources};
use wikimill_net::download::{self, Mirror};
use wikimill_net::{Client, Contact, Settings};

/// The limits that a long-running command works within.
#[derive(clap::Args)]
#[command(next_help_heading = "Resources")]
pub struct ResourceArgs {
    /// The most heap memory to use, at least 256MiB [default: 2GiB, or 512MiB a thread, on Linux up to half the machine's]
    #[arg(long, value_name = "SIZE", value_parser = Resources::parse_memory)]
    memory: Option<usize>,
    #[command(flatten)]
    threads: Threads,
    /// Where temporary files go, which resuming needs [default: beside the output]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
}

impl ResourceArgs {
    pub fn resources(&self) -> Resources {
        FewerThreads::report_to(|fewer| {
            static SAID: Once = Once::new();
            SAID.call_once(|| say!("{fewer}; give it with --memory"));
        });
        Resources::new(self.memory, self.threads.count(), self.temp_dir.clone())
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

/// Where dumps are downloaded from.
#[derive(clap::Args)]
pub struct MirrorArgs {
    /// The directory that holds wikidatawiki/ and enwiki/
    #[arg(long, value_name = "URL", default_value = Mirror::WIKIMEDIA)]
    pub mirror: Mirror,
    #[command(flatten)]
    pub network: NetworkArgs,
    /// How many times in a row to try again without getting further
    #[arg(long, value_name = "N", default_value_t = download::Options::RETRIES)]
    pub retries: u32,
}
