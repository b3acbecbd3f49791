//! Wikidata's daily incrementals.

use std::fs;
use std::path::{Path, PathBuf};

use wikimill_disk::IoContext;

use super::checksum::Hasher;
use super::mirror::Requests;
use super::transfer::{RemoteFile, fetch};
use super::{Error, Event, Mirror, Options};
use crate::Client;

/// The incremental of one day, which has the edits from about noon of the day before to 11:59 UTC.
pub struct Incremental(RemoteFile);

impl Incremental {
    /// `day` is like `20250106`. `None` if the mirror does not have that day, or its run has not finished.
    pub fn find(
        client: &Client,
        mirror: &Mirror,
        day: &str,
        report: &mut dyn FnMut(Event),
    ) -> Result<Option<Self>, Error> {
        let requests = Requests { client, retries: Options::RETRIES };
        let directory = format!("{mirror}/other/incr/wikidatawiki/{day}");
        let status = requests.list(&format!("{directory}/status.txt"), report)?.unwrap_or_default();
        if !["done:all", "done"].contains(&status.trim()) {
            return Ok(None);
        }
        let [_, (list, hasher)] = Hasher::kinds();
        let list = requests.list(&format!("{directory}/wikidatawiki-{day}-{list}"), report)?.unwrap_or_default();
        let name = format!("wikidatawiki-{day}-pages-meta-hist-incr.xml.bz2");
        let checksum =
            hasher.entries(&list).find(|(_, listed)| *listed == name).map(|(sum, _)| sum.to_ascii_lowercase());
        Ok(checksum.map(|checksum| Self(RemoteFile { url: format!("{directory}/{name}"), name, checksum, hasher })))
    }

    /// Brings it into `directory` and checks it. After a failure, calling it again continues where it stopped.
    pub fn download(&self, client: &Client, directory: &Path, report: &mut dyn FnMut(Event)) -> Result<PathBuf, Error> {
        fs::create_dir_all(directory).at(directory)?;
        fetch(&Requests { client, retries: Options::RETRIES }, &self.0, directory, report)
    }
}
