//! The directory beside the output in which a run works, and from which the next one resumes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::first_pass::LogSpan;
use crate::link::{Checkpoints, Input, LinkJob, Progress, link, publish};
use wikimill_disk::publish::Format;
use wikimill_disk::{FileLock, IoContext};
use wikimill_segment::Manifest;

use crate::checkpoint::state::State;
use crate::{Error, Event, Observer, Options, Result};

const CHECKPOINT: Format = Format { name: "wikimill-checkpoint", version: 4 };
const CHECKPOINT_FILE: &str = "checkpoint";
/// Its presence also shows that wikimill made the directory, and may empty it.
const LOCK_FILE: &str = "wikimill.lock";

/// `path` with `suffix` added to its last component.
pub fn sibling(path: &Path, suffix: &str) -> Result<PathBuf> {
    let mut path =
        if path.file_name().is_some() { path.components().collect() } else { fs::canonicalize(path).at(path)? };
    path.as_mut_os_string().push(suffix);
    Ok(path)
}

/// The store's own place, and that of its work directory.
fn places_of(output: &Path) -> Result<(PathBuf, PathBuf)> {
    let output = fs::canonicalize(output).unwrap_or_else(|_| output.to_owned());
    sibling(&output, ".partial").map(|directory| (output, directory))
}

/// The last sound checkpoint of a conversion into `output`, and its directory. It takes no lock.
pub fn checkpoint_of(output: &Path) -> Option<(State, PathBuf)> {
    let (_, directory) = places_of(output).ok()?;
    checkpoint_in(&directory).map(|state| (state, directory))
}

fn checkpoint_in(directory: &Path) -> Option<State> {
    CHECKPOINT.read_manifest(&directory.join(CHECKPOINT_FILE)).ok()
}

/// Each has a scratch and a staging directory of its own, since those of a conversion may belong to its checkpoint.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Conversion,
    Borrowed,
}

pub struct WorkDirectory {
    pub directory: PathBuf,
    /// For temporary files, and for the sorted runs that a checkpoint names.
    pub scratch: PathBuf,
    staging: PathBuf,
    /// The store's own place, with any link to it followed, so that renaming stays within one file system.
    pub output: PathBuf,
    _lock: FileLock,
}

impl WorkDirectory {
    /// Runs `work` as the only writer of `output`. The directory stays only if the same command could continue from it.
    pub fn run<T>(output: &Path, options: &Options, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let work_directory = Self::open(output, options, Use::Conversion)?;
        let outcome = work(&work_directory);
        work_directory.clean_up(Use::Conversion, outcome.as_ref().is_err_and(Error::is_transient));
        outcome
    }

    /// As [`Self::run`], for work that has no checkpoints. It leaves those of an unfinished conversion alone.
    pub fn borrow<T>(output: &Path, options: &Options, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let work_directory = Self::open(output, options, Use::Borrowed)?;
        let outcome = work(&work_directory);
        work_directory.clean_up(Use::Borrowed, true);
        outcome
    }

    /// Failing to clean up must not hide a run's outcome, and the next run cleans up too.
    fn clean_up(&self, by: Use, keeps_checkpoint: bool) {
        let keeps_checkpoint = keeps_checkpoint && self.has_checkpoint();
        if !(keeps_checkpoint
            && by == Use::Conversion
            && self.checkpoint().is_some_and(|state| state.linking.is_some()))
        {
            let _ = fs::remove_dir_all(&self.scratch);
            let _ = fs::remove_dir_all(&self.staging);
        }
        if !keeps_checkpoint {
            let _ = self.forget_checkpoint().map(|()| self.empty());
        }
    }

    fn open(output: &Path, options: &Options, by: Use) -> Result<Self> {
        if !options.temporary {
            wikimill_disk::protect::check_directory(output)?;
        }
        let (output, directory) = places_of(output)?;
        let lock_path = directory.join(LOCK_FILE);
        if fs::read_dir(&directory).is_ok_and(|mut entries| entries.next().is_some()) && !lock_path.exists() {
            return Err(Error::Refused(format!(
                "{} is in the way, and is not wikimill's; move it",
                directory.display()
            )));
        }
        fs::create_dir_all(&directory).at(&directory)?;
        let lock = match FileLock::try_exclusive(&lock_path) {
            Ok(Some(lock)) => lock,
            Err(error) if directory.exists() => return Err(error.into()),
            // A run that is just ending removes the directory.
            _ => return Err(Error::Busy(output)),
        };
        // Every run uses the same name, so the next run removes what a killed one left.
        let name =
            xxhash_rust::xxh3::xxh3_64(fs::canonicalize(&directory).at(&directory)?.as_os_str().as_encoded_bytes());
        let (staging, suffix) = if by == Use::Conversion { ("store", "") } else { ("staging", "-borrowed") };
        let temporary = options.resources.temp_dir.as_ref().unwrap_or(&directory);
        // A checkpoint names files in it, and the next run may start in another directory.
        let scratch = std::path::absolute(temporary.join(format!("wikimill-{name:016x}{suffix}"))).at(temporary)?;
        let work_directory = Self { staging: directory.join(staging), directory, scratch, output, _lock: lock };
        let made = match by {
            Use::Conversion => [&work_directory.scratch, &work_directory.staging]
                .into_iter()
                .try_for_each(|path| Ok(fs::create_dir_all(path).at(path)?)),
            Use::Borrowed => work_directory.clear_staging(),
        };
        if made.is_err() && !work_directory.has_checkpoint() {
            let _ = work_directory.empty();
        }
        made?;
        Ok(work_directory)
    }

    /// The lock goes last, so that a crash on the way still leaves the directory marked as ours.
    fn empty(&self) -> std::io::Result<()> {
        for entry in fs::read_dir(&self.directory)?.flatten().filter(|entry| entry.file_name() != LOCK_FILE) {
            fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()))?;
        }
        fs::remove_dir_all(&self.directory)
    }

    pub fn staging(&self) -> PathBuf {
        self.staging.clone()
    }

    pub fn has_checkpoint(&self) -> bool {
        self.directory.join(CHECKPOINT_FILE).exists()
    }

    /// Removes what linking, or borrowed work, has left.
    pub fn clear_staging(&self) -> Result<()> {
        for fresh in [&self.scratch, &self.staging] {
            let _ = fs::remove_dir_all(fresh);
            fs::create_dir_all(fresh).at(fresh)?;
        }
        Ok(())
    }

    /// Leaves just the files from which linking goes on, if it has begun.
    pub fn reclaim(&self, linking: Option<&Progress>) -> Result<()> {
        let Some(progress) = linking else { return self.clear_staging() };
        if let Some(file) = progress.reclaim(&self.staging, &self.scratch)? {
            return Err(Error::LostWork { file, directory: self.directory.clone() });
        }
        self.remove_earlier_scratch(progress);
        Ok(())
    }

    /// Removes the scratch directory of an earlier run that had another `--temp-dir`.
    fn remove_earlier_scratch(&self, progress: &Progress) {
        if let (Ok(earlier), Ok(own)) = (fs::canonicalize(&progress.scratch), fs::canonicalize(&self.scratch))
            && earlier != own
            && earlier.file_name() == own.file_name()
        {
            let _ = fs::remove_dir_all(earlier);
        }
    }

    pub fn start_over(&self) -> Result<()> {
        let linking = self.checkpoint().and_then(|state| state.linking);
        self.forget_checkpoint()?;
        linking.iter().for_each(|progress| self.remove_earlier_scratch(progress));
        self.clear_staging()
    }

    /// The last checkpoint, if there is a sound one.
    pub fn checkpoint(&self) -> Option<State> {
        checkpoint_in(&self.directory)
    }

    /// Returns a closure that saves the checkpoint, so that another thread can run it.
    pub fn saving(&self, state: State) -> impl FnOnce() -> wikimill_disk::Result<()> + use<> {
        let path = self.directory.join(CHECKPOINT_FILE);
        move || CHECKPOINT.write_manifest(&path, &state)
    }

    /// Must precede any change to the log that the checkpoint describes.
    pub fn forget_checkpoint(&self) -> Result<()> {
        let path = self.directory.join(CHECKPOINT_FILE);
        if path.exists() {
            fs::remove_file(&path).at(&path)?;
            wikimill_disk::publish::sync_directory(&self.directory)?;
        }
        Ok(())
    }

    /// Links `logs` and publishes the store.
    pub fn link(
        &self,
        logs: &[LogSpan],
        mut inputs: Vec<Input>,
        options: &Options,
        checkpoints: Checkpoints<'_>,
        observe: Observer<'_>,
    ) -> Result<Manifest> {
        let may_link_again = options.allow_truncated && inputs.iter().any(|input| !input.info.partial);
        let (staging, mut checkpoints) = (self.staging(), Checkpoints { may_link_again, ..checkpoints });
        loop {
            let job = LinkJob {
                logs,
                namespaces: &options.namespaces,
                filter: &options.filter,
                index: &options.index,
                columns: options.columns,
                inputs: &inputs,
                resources: &options.resources,
                page_triples: options.page_triples,
                scratch: &self.scratch,
                staging: &staging,
                durable: !options.temporary,
                proceed: &|step| observe(Event::Linking(step)),
            };
            let manifest = link(&job, std::mem::take(&mut checkpoints))?;
            let mut found_cut = false;
            for (input, linked) in inputs.iter_mut().zip(&manifest.inputs).filter(|(input, _)| !input.info.partial) {
                let Some(entity) = linked.cut_entity else {
                    if linked.partial && !options.allow_truncated {
                        let sign = "it is an export, and stops before articles or nodes that its entities use";
                        return Err(Error::CutBetweenLines { name: linked.name.clone(), sign });
                    }
                    continue;
                };
                if !options.allow_truncated {
                    return Err(Error::CutEntity { name: linked.name.clone(), entity });
                }
                (input.info.partial, input.info.cut_entity, found_cut) = (true, Some(entity), true);
            }
            // The cut entity may have superseded a whole older copy. If so, link again, now knowing of the cut.
            if !found_cut || manifest.superseded_revisions == 0 {
                publish(&manifest, &staging, &self.output, options.force)?;
                return Ok(manifest);
            }
            self.clear_staging()?;
        }
    }
}
