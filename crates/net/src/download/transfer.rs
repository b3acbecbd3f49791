//! Downloads one file, resuming after each failure. Bytes are only ever appended, and are hashed as they arrive.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ureq::Body;
use ureq::http::Response;
use wikimill_disk::{IoContext, publish};

use super::checksum::Hasher;
use super::error::Error;
use super::event::Event;
use super::mirror::Requests;
use crate::reply::header;
use crate::retry::Failure;

/// What an unfinished file's name ends in.
pub const PART: &str = ".part";
const BUFFER: usize = 256 << 10;

pub struct RemoteFile {
    pub name: String,
    pub url: String,
    pub checksum: String,
    /// A new hasher of the algorithm that `checksum` was made with.
    pub hasher: Hasher,
}

/// Why one attempt did not bring the rest of the file.
enum Interruption {
    Request(Failure),
    Local(Error),
}

impl From<Failure> for Interruption {
    fn from(failure: Failure) -> Self {
        Self::Request(failure)
    }
}

pub fn fetch(
    requests: &Requests,
    remote: &RemoteFile,
    directory: &Path,
    report: &mut dyn FnMut(Event),
) -> Result<PathBuf, Error> {
    let path = directory.join(&remote.name);
    if path.exists() {
        if !Local::read(File::open(&path).at(&path)?, path.clone(), remote, report)?.is_complete() {
            return Err(Error::InTheWay { path });
        }
        report(Event::Note(format!("{} is already here, and its checksum is right", remote.name)));
        return Ok(path);
    }

    let part_path = directory.join(remote.name.clone() + PART);
    let file = File::options().read(true).append(true).create(true).open(&part_path).at(&part_path)?;
    // Some network file systems have no locks. There, the checksum still catches a second writer.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        return Err(Error::Busy { path });
    }
    let mut part = Local::read(file, part_path, remote, report)?;
    if let Err(error) = part.complete(requests, report) {
        if part.length == 0 || matches!(error, Error::WrongChecksum { .. }) {
            fs::remove_file(&part.path).at(&part.path)?;
        }
        return Err(error);
    }
    part.file.sync_all().at(&part.path)?;
    fs::rename(&part.path, &path).at(&path)?;
    publish::sync_directory(directory)?;
    Ok(path)
}

/// The local copy of a remote file, which may be incomplete.
struct Local<'a> {
    remote: &'a RemoteFile,
    file: File,
    path: PathBuf,
    length: u64,
    hasher: Hasher,
    buffer: Vec<u8>,
}

impl<'a> Local<'a> {
    fn read(file: File, path: PathBuf, remote: &'a RemoteFile, report: &mut dyn FnMut(Event)) -> Result<Self, Error> {
        let size = file.metadata().at(&path)?.len();
        let mut local = Self { remote, file, path, length: 0, hasher: remote.hasher.clone(), buffer: vec![0; BUFFER] };
        if size > 0 {
            report(Event::Checking { name: &remote.name, size });
        }
        while let count @ 1.. = local.file.read(&mut local.buffer).at(&local.path)? {
            local.count(count, report);
        }
        Ok(local)
    }

    /// Hashes and counts the first `count` bytes of the buffer, which were just read from or appended to the file.
    fn count(&mut self, count: usize, report: &mut dyn FnMut(Event)) {
        self.hasher.update(&self.buffer[..count]);
        self.length += count as u64;
        report(Event::At(self.length));
    }

    fn is_complete(&self) -> bool {
        self.hasher.hex() == self.remote.checksum
    }

    fn complete(&mut self, requests: &Requests, report: &mut dyn FnMut(Event)) -> Result<(), Error> {
        let mut backoff = requests.client.backoff();
        while !self.is_complete() {
            let before = self.length;
            let outcome = self.receive(requests, report);
            if self.length > before {
                backoff.reset();
            }
            match outcome {
                _ if self.is_complete() => {}
                Ok(()) => {
                    let RemoteFile { url, checksum, .. } = self.remote;
                    return Err(Error::WrongChecksum {
                        url: url.clone(),
                        published: checksum.clone(),
                        found: self.hasher.hex(),
                    });
                }
                Err(Interruption::Request(failure)) => {
                    requests.wait_after(&self.remote.url, &failure, &mut backoff, report)?
                }
                Err(Interruption::Local(error)) => return Err(error),
            }
        }
        Ok(())
    }

    /// Requests the rest of the file once. `Ok` means that the server has no more bytes.
    fn receive(&mut self, requests: &Requests, report: &mut dyn FnMut(Event)) -> Result<(), Interruption> {
        let before = self.length;
        let response = requests.get(&self.remote.url, before)?;
        if response.status() == 416 {
            return Ok(());
        }
        let (start, size) = extent(&response)
            .filter(|&(start, _)| start <= before)
            .ok_or_else(|| Failure::temporary("the server sent another range than was asked for"))?;
        if let Some(size) = size {
            self.check_space(size.saturating_sub(before)).map_err(Interruption::Local)?;
        }

        let mut body = response.into_body().into_reader();
        if start < before {
            // Skip the bytes that we have instead of starting over, so that a failed attempt loses nothing.
            report(Event::Note("The mirror ignores ranges, so the start of the file must come again".into()));
            let skipped =
                io::copy(&mut (&mut body).take(before - start), &mut io::sink()).map_err(Failure::interrupted)?;
            if start + skipped < before && size.is_none() {
                return Err(Failure::temporary("the connection closed early").into());
            }
        }
        report(Event::Receiving { name: &self.remote.name, from: before, size });
        while let count @ 1.. = body.read(&mut self.buffer).map_err(Failure::interrupted)? {
            self.file
                .write_all(&self.buffer[..count])
                .at(&self.path)
                .map_err(|error| Interruption::Local(error.into()))?;
            self.count(count, report);
        }
        // Without a stated size, a broken connection looks like the end. So ask again until a request brings nothing
        // new.
        let ended = size.map_or(self.length == before, |size| self.length >= size);
        if ended { Ok(()) } else { Err(Failure::temporary("the connection closed early").into()) }
    }

    fn check_space(&self, needed: u64) -> Result<(), Error> {
        let directory = publish::parent_of(&self.path);
        // If the file system cannot report its free space, go ahead.
        match fs4::available_space(directory) {
            Ok(free) if free < needed => {
                Err(Error::NoSpace { name: self.remote.name.clone(), directory: directory.to_owned(), needed, free })
            }
            _ => Ok(()),
        }
    }
}

/// Where in the file a response starts, and the whole file's size if it says.
fn extent(response: &Response<Body>) -> Option<(u64, Option<u64>)> {
    if response.status() != 206 {
        return Some((0, response.body().content_length()));
    }
    let (range, size) = header(response, "Content-Range")?.strip_prefix("bytes ")?.split_once('/')?;
    Some((range.split_once('-')?.0.parse().ok()?, size.parse().ok()))
}
