//! The directory beside the output in which a run works, and from which the next one resumes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::first_pass::LogSpan;
use crate::link::{Input, LinkJob, link, publish};
use wikimill_disk::publish::Format;
use wikimill_disk::{FileLock, IoContext};
use wikimill_segment::Manifest;

use crate::checkpoint::state::State;
use crate::{Error, Event, Observer, Options, Result};

const CHECKPOINT: Format = Format { name: "wikimill-checkpoint", version: 3 };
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

pub struct WorkDirectory {
    pub directory: PathBuf,
    /// For files that no later run needs.
    pub scratch: PathBuf,
    /// The store's own place, with any link to it followed, so that renaming stays within one file system.
    pub output: PathBuf,
    _lock: FileLock,
}

impl WorkDirectory {
    /// Runs `work` as the only writer of `output`. The directory stays only if the same command could continue from it.
    pub fn run<T>(output: &Path, options: &Options, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let work_directory = Self::open(output, options)?;
        let outcome = work(&work_directory);
        work_directory.clean_up(outcome.as_ref().is_err_and(Error::is_transient));
        outcome
    }

    /// As [`Self::run`], for work that has no checkpoints. It leaves those of an unfinished conversion alone.
    pub fn borrow<T>(output: &Path, options: &Options, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let work_directory = Self::open(output, options)?;
        let outcome = work(&work_directory);
        work_directory.clean_up(true);
        outcome
    }

    /// Failing to clean up must not hide a run's outcome, and the next run cleans up too.
    fn clean_up(&self, keeps_checkpoint: bool) {
        let _ = fs::remove_dir_all(&self.scratch);
        let _ = fs::remove_dir_all(self.staging());
        if !(keeps_checkpoint && self.directory.join(CHECKPOINT_FILE).exists()) {
            let _ = self.forget_checkpoint().map(|()| self.empty());
        }
    }

    fn open(output: &Path, options: &Options) -> Result<Self> {
        if !options.temporary {
            wikimill_disk::protect::check_directory(output)?;
        }
        let output = fs::canonicalize(output).unwrap_or_else(|_| output.to_owned());
        let directory = sibling(&output, ".partial")?;
        let lock_path = directory.join(LOCK_FILE);
        if fs::read_dir(&directory).is_ok_and(|mut entries| entries.next().is_some()) && !lock_path.exists() {
            return Err(Error::Refused(format!(
                "{} is in the way, and is not wikimill's; move it",
                directory.display()
            )));
        }
        fs::create_dir_all(&directory).at(&directory)?;
        // A run that has just ended removes the file that it locked.
        let Some(lock) = FileLock::try_exclusive(&lock_path)?.filter(|_| lock_path.exists()) else {
            return Err(Error::Busy(output));
        };
        // Every run uses the same name, so the next run removes what a killed one left.
        let name =
            xxhash_rust::xxh3::xxh3_64(fs::canonicalize(&directory).at(&directory)?.as_os_str().as_encoded_bytes());
        let scratch = options.resources.temp_dir.as_ref().unwrap_or(&directory).join(format!("wikimill-{name:016x}"));
        let work_directory = Self { directory, scratch, output, _lock: lock };
        for fresh in [&work_directory.scratch, &work_directory.staging()] {
            let _ = fs::remove_dir_all(fresh);
            fs::create_dir_all(fresh).at(fresh).inspect_err(|_| {
                if !work_directory.directory.join(CHECKPOINT_FILE).exists() {
                    let _ = work_directory.empty();
                }
            })?;
        }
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
        self.directory.join("staging")
    }

    /// The last checkpoint, if there is a sound one.
    pub fn checkpoint(&self) -> Option<State> {
        CHECKPOINT.read_manifest(&self.directory.join(CHECKPOINT_FILE)).ok()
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
        observe: Observer<'_>,
    ) -> Result<Manifest> {
        let staging = self.staging();
        loop {
            let manifest = link(&LinkJob {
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
            })?;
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
            fs::remove_dir_all(&staging).and_then(|()| fs::create_dir(&staging)).at(&staging)?;
        }
    }
}
