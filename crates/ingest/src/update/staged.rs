//! A segment that has been converted for a store, and is not part of it yet.

use std::collections::BTreeMap;
use std::path::PathBuf;

use wikimill_disk::{IoContext, PackedArrayWriter, Resources};
use wikimill_dump::container::{Input, PipeWriter, pipe};
use wikimill_dump::syntax::Syntax;
use wikimill_model::{EntityId, InputFilter};
use wikimill_segment::{Layers, Manifest, Table};
use xxhash_rust::xxh3::xxh3_64;

use crate::checkpoint::work_directory::WorkDirectory;
use crate::first_pass::from_layers::read_layers;
use crate::first_pass::{ChunkLog, LogLength, LogSpan};
use crate::link::Checkpoints;
use crate::run::convert_input;
use crate::{Error, Observer, Options, Result};

/// Less text than this is converted sooner than threads are started for each step.
const WORTH_THREADS: usize = 512 << 10;

pub struct Staged {
    pub path: PathBuf,
    pub manifest: Manifest,
}

/// Converts inputs for a store, each into a directory of its own.
pub struct Stager<'a> {
    pub work: &'a WorkDirectory,
    pub resources: &'a Resources,
    observe: Observer<'a>,
    /// How many inputs it has converted.
    stages: u32,
    /// For each input that had any, their number and their file.
    pub rejects: Vec<(u64, PathBuf)>,
}

impl<'a> Stager<'a> {
    pub fn new(work: &'a WorkDirectory, resources: &'a Resources, observe: Observer<'a>) -> Self {
        Self { work, resources, observe, stages: 0, rejects: Vec::new() }
    }

    /// Converts so as to keep what the store keeps.
    pub fn options(&self, store: &Layers) -> Options {
        let manifest = store.manifest();
        // A store without any entity holds no kind yet.
        let kinds = if manifest.counts.entities == 0 { manifest.filter.kinds } else { manifest.kinds() };
        Options {
            resources: self.resources.clone(),
            filter: InputFilter { kinds, ..manifest.filter.clone() },
            index: manifest.index.clone(),
            namespaces: manifest.namespaces.clone(),
            whole_entities: true,
            // Each layer changes the manifest, so the next one has another scope.
            blank_scope: Some(xxh3_64(&serde_json::to_vec(manifest).expect("a manifest always serializes"))),
            temporary: true,
            ..Options::default()
        }
    }

    fn next_path(&mut self) -> PathBuf {
        self.stages += 1;
        self.work.staging().join(self.stages.to_string())
    }

    /// Makes one segment of what is live in the layers from number `first` on.
    pub fn stage_layers(&mut self, layers: &Layers, first: usize, options: &Options) -> Result<Staged> {
        let path = self.next_path();
        let manifest = WorkDirectory::run(&path, options, |work| {
            let mut log = ChunkLog::open(&work.directory, LogLength::default(), 0)?;
            let input = read_layers((layers, first), &mut log, options, self.observe)?;
            let logs = [LogSpan::whole(&work.directory, log.flush()?)];
            work.link(&logs, vec![input], options, Checkpoints { frees_log: true, ..Default::default() }, self.observe)
        })?;
        Ok(Staged { path, manifest })
    }

    pub fn stage(&mut self, input: Input, mut options: Options) -> Result<Staged> {
        if input.head().len() < WORTH_THREADS {
            options.resources.threads = 1;
        }
        let path = self.next_path();
        let report = convert_input(input, &path, &options, self.observe)?;
        self.rejects.extend(report.rejects);
        Ok(Staged { path, manifest: report.manifest.expect("it is no part") })
    }

    /// Converts the JSON that `write` makes meanwhile, on other threads.
    pub fn stage_written(
        &mut self,
        name: &str,
        mut options: Options,
        write: impl FnOnce(&Resources, &mut PipeWriter) -> Result<()> + Send,
    ) -> Result<Staged> {
        options.resources.memory /= 2;
        // The checks for a cut go by how dumps end, and this text is whole if `write` succeeds.
        (options.syntax, options.allow_truncated) = (Some(Syntax::Json), true);
        let ((text, mut pipe), resources) = (pipe(), options.resources.clone());
        let (staged, written) = std::thread::scope(|scope| {
            let writing = scope.spawn(move || write(&resources, &mut pipe));
            let input = Input::from_pipe(name, text, &options.container);
            let staged = input.map_err(Into::into).and_then(|input| self.stage(input, options));
            (staged, writing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        match written {
            // A failed conversion closes the pipe, which is then all that the writer has to say.
            Err(Error::Store(wikimill_segment::Error::Output(_))) if staged.is_err() => staged,
            written => written.and(staged),
        }
    }
}

impl Staged {
    /// Adds the tables of the ids that were deleted or merged, with the revisions that they had.
    pub fn add_removed(&mut self, removed: &BTreeMap<EntityId, u64>) -> Result<()> {
        if removed.is_empty() {
            return Ok(());
        }
        self.add_array(Table::Removed, removed.keys().map(|id| id.to_bits()))?;
        self.add_array(Table::RemovedRevisions, removed.values().copied())
    }

    fn add_array(&mut self, table: Table, mut values: impl Iterator<Item = u64>) -> Result<()> {
        let draft = self.path.join(table.name());
        let mut array = PackedArrayWriter::create(&draft)?;
        values.try_for_each(|value| array.push(value))?;
        let digest = array.finish()?;
        self.manifest.tables.insert(table, digest);
        Ok(std::fs::rename(&draft, table.path(&self.path, digest)).at(&draft)?)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // The work directory is emptied in the end anyway.
        let _ = std::fs::remove_dir_all(&self.path);
    }
}
