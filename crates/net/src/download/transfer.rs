//! Downloads one file, resuming after each failure. Bytes are only ever appended, and are hashed as they arrive.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use wikimill_disk::{IoContext, publish};

use super::checksum::Hasher;
use super::error::Error;
use super::event::Event;
use super::mirror::Requests;
use super::stream::Stream;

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
        if self.is_complete() {
            return Ok(());
        }
        let RemoteFile { name, url, checksum, .. } = self.remote;
        let mut stream = Stream::new(requests, url, self.length);
        let size = stream.size(requests, report)?;
        self.check_space(size.unwrap_or(0).saturating_sub(self.length))?;
        report(Event::Receiving { name, from: self.length, size });
        while !self.is_complete() {
            let count = stream.read(requests, &mut self.buffer, report, &|| true)?;
            if count == 0 {
                return Err(Error::WrongChecksum {
                    url: url.clone(),
                    published: checksum.clone(),
                    found: self.hasher.hex(),
                });
            }
            self.file.write_all(&self.buffer[..count]).at(&self.path)?;
            self.count(count, report);
        }
        Ok(())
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
