//! Downloads Wikimedia's dumps, with resuming, retries and checksums.
//!
//! The `latest` files can be replaced during a download, so they are never requested. A short name ([`Dump`]) is
//! resolved to the dated files in the mirror's checksum lists. Each is saved as `NAME.part`, and renamed once its
//! checksum is right.

mod checksum;
mod dump;
mod error;
mod event;
mod incremental;
mod mirror;
mod release;
mod stream;
mod streamed;
mod transfer;

use std::fs;
use std::path::{Path, PathBuf};

pub use dump::{Compression, Date, Dump};
pub use error::Error;
pub use event::Event;
pub use incremental::Incremental;
pub use mirror::Mirror;
pub use release::Unfinished;
pub use streamed::StreamedDump;
use wikimill_disk::IoContext;

use crate::client::Client;

/// Which copy of a dump to fetch, and when to give up.
#[derive(Clone, Debug)]
pub struct Options {
    pub mirror: Mirror,
    /// Without one: the dump that an earlier run left unfinished, or else the newest.
    pub date: Option<Date>,
    /// How many times in a row to try again without getting any further.
    pub retries: u32,
}

impl Options {
    /// With the default pauses, this rides out five minutes of outage.
    pub const RETRIES: u32 = 12;

    pub fn new(mirror: Mirror) -> Self {
        Self { mirror, date: None, retries: Self::RETRIES }
    }
}

/// Brings a dump's files into `directory`, and returns their paths. Files that are already there are only checked.
///
/// After a failure, calling it again continues where it stopped.
pub fn download(
    client: &Client,
    dump: &Dump,
    directory: &Path,
    options: &Options,
    report: &mut dyn FnMut(Event),
) -> Result<Vec<PathBuf>, Error> {
    let requests = mirror::Requests { client, retries: options.retries };
    let unfinished = Unfinished::in_directory(dump, directory);
    let files = release::Search::new(&requests, &options.mirror, dump, report)?.files(options.date, unfinished)?;
    fs::create_dir_all(directory).at(directory)?;
    files.iter().map(|file| transfer::fetch(&requests, file, directory, report)).collect()
}
