//! Reports the lines that a command on a wikis directory could not use.

use std::path::{Path, PathBuf};

use wikimill_operations::Result;
use wikimill_operations::messages::counted;
use wikimill_usage::feed::LineBatch;
use wikimill_usage::{Invalid, RejectFile, Rejected, input_name};

use super::exit::Outcome;

/// How many rejected lines are printed. The file keeps all of them.
const SHOWN: u64 = 20;

#[derive(clap::Args)]
pub struct RejectArgs {
    /// Append rejected lines to this file [default: a new file in WIKIS/rejected]
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
}

pub struct Rejects(RejectFile);

impl RejectArgs {
    pub fn open(&self, wikis: &Path, command: &str) -> Rejects {
        Rejects(self.rejects.clone().map_or_else(|| RejectFile::within(wikis, command), RejectFile::at))
    }
}

impl Rejects {
    pub fn keep(&mut self, rejected: Rejected) -> wikimill_disk::Result<()> {
        if self.0.count() < SHOWN {
            let reason = rejected.reason[..rejected.reason.floor_char_boundary(400)].replace(char::is_control, " ");
            say!("rejected: {}, line {}: {reason}", input_name(rejected.path), rejected.line);
        }
        self.0.keep(rejected)
    }

    /// What `parse` makes of the batch's lines. The others are kept aside before this returns.
    pub fn parse_lines<T>(
        &mut self,
        path: &Path,
        batch: &LineBatch,
        parse: impl Fn(&[u8]) -> Result<T, Invalid>,
    ) -> Result<Vec<T>> {
        let mut parsed = Vec::new();
        for (line, text) in batch.lines() {
            match parse(text) {
                Ok(value) => parsed.push(value),
                Err(Invalid(reason)) => self.keep(Rejected { path, line, reason: &reason, text })?,
            }
        }
        self.0.flush()?;
        Ok(parsed)
    }

    pub fn finish(mut self) -> Result<Outcome> {
        self.0.flush()?;
        if self.0.count() == 0 {
            return Ok(Outcome::Done);
        }
        say!("Rejected {}, kept in {}", counted(self.0.count(), "line"), self.0.path().display());
        Ok(Outcome::Rejected)
    }
}
