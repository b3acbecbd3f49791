//! How far linking has come, so that a resumed run repeats only the step that it was in.
//!
//! A checkpoint names the finished tables and the runs of the sorters. Only once it is durable are the files removed
//! that it replaces: the part of the log that has been read, and the runs of the checkpoint before.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wikimill_disk::publish::{sync_directory, sync_file};
use wikimill_disk::{Background, IoContext, KeptTable};
use wikimill_segment::{Manifest, Table};

use super::pages::{PageTotals, PageWriter};
use super::{Input, Linker};
use crate::Result;

/// The log is read in so many rounds, and what each has read is then removed.
pub const ROUNDS: u64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Step {
    /// Pages, nodes and the directory.
    #[default]
    Records,
    /// The dictionary, sitelinks and bitmaps.
    Dictionary,
    /// Whatever reads a few entities of the store, and the ranks of titles.
    Checks,
    /// Columns, the reverse index and the index of names.
    Columns,
    ExternalIds,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    /// The dates that the inputs were given. They decide merges, and are not in the log.
    pub dates: Vec<Option<String>>,
    /// The directory of the kept tables. JSON can hold any `OsString`, but only a `PathBuf` that is Unicode.
    pub scratch: OsString,
    pub(super) next: Step,
    pub(super) manifest: Manifest,
    /// How many extents of the log have been read.
    pub gathered: u64,
    /// Present while the table of pages is unfinished.
    pub(super) pages: Option<(KeptTable, PageTotals)>,
    /// For each of the linker's sorters.
    pub(super) runs: Vec<Vec<KeptTable>>,
}

impl Progress {
    pub(super) fn at_start(manifest: Manifest, inputs: &[Input]) -> Self {
        Self { dates: inputs.iter().map(|input| input.info.date.clone()).collect(), manifest, ..Self::default() }
    }

    /// The paths of the kept tables, if they are in `scratch`.
    fn kept(&self, scratch: &Path) -> BTreeSet<PathBuf> {
        let tables = self.runs.iter().flatten().chain(self.pages.iter().map(|(snapshot, _)| snapshot));
        tables.map(|table| table.path(scratch)).collect()
    }

    /// Leaves just its own files in the two directories, and moves those in that are in another scratch directory.
    /// If a file is missing, it only returns that.
    pub fn reclaim(&self, staging: &Path, scratch: &Path) -> Result<Option<PathBuf>> {
        let files_in =
            |directory| Vec::from_iter(fs::read_dir(directory).into_iter().flatten().flatten().map(|it| it.path()));
        let mut named = BTreeSet::from_iter(self.manifest.files(staging));
        if self.pages.is_some() {
            let draft = staging.join(Table::Pages.name());
            // The last run may have finished the table, and so renamed it.
            let finished = files_in(staging).into_iter().find(|path| path.file_stem() == draft.file_name());
            _ = finished.map(|path| fs::rename(path, &draft));
            named.insert(draft);
        }
        let kept = self.kept(scratch);
        let moves =
            Vec::from_iter(self.kept(self.scratch.as_ref()).into_iter().zip(&kept).filter(|it| !it.1.is_file()));
        if let Some(missing) = named.iter().chain(moves.iter().map(|(from, _)| from)).find(|path| !path.is_file()) {
            return Ok(Some(missing.clone()));
        }
        for path in [staging, scratch].into_iter().flat_map(files_in) {
            if !named.contains(&path) && !kept.contains(&path) {
                fs::remove_file(&path).at(&path)?;
            }
        }
        // The two may be on different disks, and a crash must leave each file whole in one of them.
        let arriving = scratch.join("arriving");
        for (from, to) in &moves {
            fs::copy(from, &arriving).at(from)?;
            sync_file(&arriving)?;
            fs::rename(&arriving, to).at(to)?;
        }
        sync_directory(scratch)?;
        Ok(None)
    }
}

/// Returns a task that makes a checkpoint with this progress durable.
pub type Saving<'a> = &'a dyn Fn(Progress) -> Box<dyn FnOnce() -> wikimill_disk::Result<()> + Send>;

/// The default neither saves checkpoints nor touches the log.
#[derive(Default)]
pub struct Checkpoints<'a> {
    /// Where an earlier run stopped.
    pub resumed: Option<Progress>,
    /// Absent if the run cannot be resumed.
    pub saving: Option<Saving<'a>>,
    /// A step that ends sooner after the last checkpoint is cheaper to repeat than to save.
    pub every: Duration,
    /// The log is this run's own, and is removed as it is read.
    pub frees_log: bool,
    /// The caller links again if a cut input has superseded anything, and then needs the log.
    pub may_link_again: bool,
    /// The checkpoints that are on their way to the disk, in order.
    pub pending: Background,
    pub last: Option<Instant>,
    /// The files that the last checkpoint keeps.
    pub kept: BTreeSet<PathBuf>,
}

impl Checkpoints<'_> {
    pub(super) fn take_resumed(&mut self, scratch: &Path) -> Option<Progress> {
        self.last = Some(Instant::now());
        self.kept = self.resumed.iter().flat_map(|progress| progress.kept(scratch)).collect();
        self.resumed.take()
    }

    /// Call it if some entity may have several copies.
    pub(super) fn expect_copies(&mut self) {
        if self.may_link_again {
            (self.saving, self.frees_log) = (None, false);
        }
    }

    /// After a round of gathering, which has no more need of the log's files that it has `read`.
    pub(super) fn end_round(
        &mut self,
        linker: &Linker<'_>,
        progress: &mut Progress,
        pages: &mut PageWriter<'_>,
        mut read: Vec<PathBuf>,
    ) -> Result<()> {
        read.retain(|_| self.frees_log);
        if self.saving.is_none() {
            self.pending.start(move || remove(read));
            return Ok(());
        }
        progress.pages = Some(pages.snapshot()?);
        self.save(linker, progress, read)
    }

    pub(super) fn end_step(&mut self, linker: &Linker<'_>, progress: &mut Progress, next: Step) -> Result<()> {
        (progress.next, progress.pages) = (next, None);
        let is_due = !self.kept.is_empty() || self.last.is_none_or(|last| last.elapsed() >= self.every);
        if is_due { self.save(linker, progress, Vec::new()) } else { Ok(()) }
    }

    fn save(&mut self, linker: &Linker<'_>, progress: &mut Progress, mut replaced: Vec<PathBuf>) -> Result<()> {
        let Some(saving) = self.saving else { return Ok(()) };
        let times = if progress.pages.is_some() { ROUNDS as usize } else { 1 };
        progress.runs = linker.sorters.all().iter().map(|sorter| sorter.keep(times)).collect::<Result<_, _>>()?;
        progress.scratch = linker.job.scratch.into();
        let before = std::mem::replace(&mut self.kept, progress.kept(linker.job.scratch));
        replaced.extend(before.difference(&self.kept).cloned());
        let new = Vec::from_iter(self.kept.difference(&before).cloned());
        // It is opened now, because it may have been renamed by the time that it is synced.
        let draft = linker.draft_path(Table::Pages);
        let pages =
            progress.pages.as_ref().map(|_| File::options().append(true).open(&draft)).transpose().at(&draft)?;
        let (tables, mut syncs) = linker.tables_so_far();
        progress.manifest.tables = tables;
        let (save, directories) =
            (saving(progress.clone()), [linker.job.staging, linker.job.scratch].map(Path::to_owned));
        self.pending.queue(move || {
            pages.map_or(Ok(()), |file| file.sync_data()).at(&draft)?;
            new.iter().try_for_each(|path| sync_file(path))?;
            syncs.finish()?;
            directories.iter().try_for_each(|directory| sync_directory(directory))?;
            save().and_then(|()| remove(replaced))
        });
        self.last = Some(Instant::now());
        Ok(())
    }
}

/// A file that stays only takes room until the run ends.
fn remove(files: Vec<PathBuf>) -> wikimill_disk::Result<()> {
    files.into_iter().for_each(|path| _ = fs::remove_file(path));
    Ok(())
}
