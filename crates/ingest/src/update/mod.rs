//! Applies changed entities to a store as new layers, and merges layers.
//!
//! Each input is converted on its own, and `admit` decides which of its records are newer than the store's. `merge`
//! exports layers and converts them again as one. Nothing is visible until the manifest is replaced, once, at the end.

mod admit;
mod lines;
mod merge;
mod staged;

use std::fs::File;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::time::Duration;

use lines::Removals;
use wikimill_disk::{IoContext, Resources};
use wikimill_dump::container::Input;
use wikimill_dump::syntax::Syntax;
use wikimill_segment::{Layers, Manifest, Updates};

use crate::checkpoint::work_directory::{WorkDirectory, sibling};
use crate::link::{commit, remove_unnamed};
use crate::{Error, Event, Observer, Options, Result};

/// A store just before an update and just after it, whatever other writers have done since.
pub struct Updated {
    pub before: Layers,
    pub after: Layers,
    /// Entities that were left out because the store has the same revision or a newer one.
    pub not_newer: u64,
    /// How many entities or lines were rejected, and the file that has them.
    pub rejects: Option<(u64, PathBuf)>,
}

pub struct Compacted {
    /// How many there were, with the base.
    pub layers: usize,
    pub manifest: Manifest,
}

/// Applies the entities, merges and deletions in `files`, in their order and in one commit. On an error, nothing changes.
pub fn update(path: &Path, files: &[PathBuf], resources: &Resources, observe: Observer<'_>) -> Result<Updated> {
    if files.iter().filter(|file| file.as_os_str() == "-").count() > 1 {
        return Err(Error::Request("standard input can be read only once"));
    }
    in_turn(path, resources, observe, |mut writer| {
        let before = Layers::open(path, Some(&writer.layers))?;
        for file in files {
            writer.apply_file(file)?;
        }
        let mut manifest = writer.manifest_to_write();
        let rejects = writer.keep_rejects()?;
        if manifest.layers() != before.manifest().layers() {
            manifest.updates.iter_mut().for_each(|updates| updates.commits += 1);
            commit(&manifest, &writer.work.output)?;
        }
        let after = Layers::of(path, manifest, Some(&writer.layers))?;
        Ok(Updated { before, after, not_newer: writer.not_newer, rejects })
    })
}

/// Folds all layers into a new base. Readers can go on, and a killed run leaves the store as it was.
pub fn compact(path: &Path, resources: &Resources, observe: Observer<'_>) -> Result<Compacted> {
    in_turn(path, resources, observe, |writer| {
        let layers = writer.layers.segments().len();
        Ok(Compacted {
            layers,
            manifest: if layers > 1 { writer.compact()? } else { writer.layers.manifest().clone() },
        })
    })
}

/// Runs `work` as the only writer of the store, after those who came first.
fn in_turn<T>(
    path: &Path,
    resources: &Resources,
    observe: Observer<'_>,
    work: impl Fn(Writer<'_>) -> Result<T>,
) -> Result<T> {
    const PAUSE: Duration = Duration::from_millis(20);
    let (earlier, options) =
        (Layers::open(path, None)?, Options { resources: resources.clone(), ..Options::default() });
    loop {
        let outcome = WorkDirectory::borrow(path, &options, |directory| {
            let layers = Layers::open(&directory.output, Some(&earlier))?;
            let outcome = work(Writer {
                work: directory,
                resources,
                observe,
                layers,
                stages: 0,
                not_newer: 0,
                rejects: Vec::new(),
            });
            if outcome.is_err() {
                // Whatever is left over is also removed by the next commit.
                let _ = Layers::open(path, Some(&earlier)).map(|now| remove_unnamed(now.manifest(), &directory.output));
            }
            outcome
        });
        match outcome {
            Err(Error::Busy(_)) if observe(Event::Linking("waiting for another writer")) => std::thread::sleep(PAUSE),
            Err(Error::Busy(_)) => return Err(Error::Interrupted),
            outcome => return outcome,
        }
    }
}

struct Writer<'a> {
    work: &'a WorkDirectory,
    resources: &'a Resources,
    observe: Observer<'a>,
    /// With all that it has applied so far.
    layers: Layers,
    /// How many inputs it has converted.
    stages: u32,
    not_newer: u64,
    /// For each input that had any, their number and their file.
    rejects: Vec<(u64, PathBuf)>,
}

impl Writer<'_> {
    fn apply_file(&mut self, file: &Path) -> Result<()> {
        let container = Options::default().container;
        let input = Input::open(file, &container)?;
        input.check_ending()?;
        let name = input.name().to_owned();
        if Syntax::detect(&name, input.head(), false) != Syntax::Json {
            return self.apply(input, None, &[]);
        }
        let (entities, removals) = Removals::separate(input.into_text());
        let earlier = Layers::of(&self.work.output, self.manifest_to_write(), Some(&self.layers))?;
        self.apply(Input::from_reader(&name, entities, &container)?, Some(Syntax::Json), &[])?;
        let (redirects, deletions) = removals.standing(&earlier)?;
        if redirects.is_empty() && deletions.is_empty() {
            return Ok(());
        }
        self.apply(Input::from_reader(&name, Cursor::new(redirects), &container)?, Some(Syntax::Json), &deletions)
    }

    /// The manifest as it is stored, where the counts are the base's own.
    fn manifest_to_write(&self) -> Manifest {
        Manifest { counts: self.layers.base().manifest().counts, ..self.layers.manifest().clone() }
    }

    /// Goes on with the store as `change` describes it.
    fn change_updates(&mut self, change: impl FnOnce(&mut Updates)) -> Result<()> {
        let (mut manifest, counts) = (self.manifest_to_write(), self.layers.manifest().counts);
        change(manifest.updates.get_or_insert_with(|| Updates { counts, ..Updates::default() }));
        self.layers = Layers::of(&self.work.output, manifest, Some(&self.layers))?;
        Ok(())
    }

    /// Adds what was rejected to the store's own file of rejects.
    fn keep_rejects(&self) -> Result<Option<(u64, PathBuf)>> {
        if self.rejects.is_empty() {
            return Ok(None);
        }
        let path = sibling(&self.work.output, ".rejects")?;
        let mut draft = wikimill_disk::publish::draft(&path)?;
        for part in [&path].into_iter().filter(|path| path.is_file()).chain(self.rejects.iter().map(|(_, part)| part)) {
            io::copy(&mut File::open(part).at(part)?, &mut draft).at(&path)?;
        }
        wikimill_disk::publish::commit(draft, &path)?;
        Ok(Some((self.rejects.iter().map(|(count, _)| count).sum(), path)))
    }
}
