//! Keeps aside the lines that a job on a wikis directory could not use.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use wikimill_disk::{IoContext, Result, publish};

use crate::{Rejected, input_name};

pub struct RejectFile {
    path: PathBuf,
    /// Created at the first rejection.
    file: Option<BufWriter<File>>,
    count: u64,
}

impl RejectFile {
    /// Appends to `path`.
    pub fn at(path: PathBuf) -> Self {
        Self { path, file: None, count: 0 }
    }

    /// A new file within the directory, named after the job.
    pub fn within(wikis: &Path, job: &str) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Self::at(wikis.join("rejected").join(format!("{job}-{now}-{}.txt", std::process::id())))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Writes the place, the reason and the line itself, separated by tabs.
    pub fn keep(&mut self, Rejected { path, line, reason, text }: Rejected) -> Result<()> {
        self.count += 1;
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                wikimill_disk::protect::check_rejects(&self.path, &[path.to_owned()])?;
                fs::create_dir_all(publish::parent_of(&self.path)).at(&self.path)?;
                let file = File::options().append(true).create(true).open(&self.path).at(&self.path)?;
                self.file.insert(BufWriter::new(file))
            }
        };
        let place = format!("{}, line {line}\t{}\t", input_name(path), reason.replace(char::is_control, " "));
        [place.as_bytes(), text, b"\n"].iter().try_for_each(|part| file.write_all(part)).at(&self.path)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), Write::flush).at(&self.path)
    }
}
