//! Applies changed entities to a store as new layers, and merges layers.
//!
//! Each input is converted on its own, and `admit` decides which of its records are newer than the store's. `merge`
//! makes several layers into one. Nothing is visible until the manifest is replaced, once, at the end.

mod admit;
mod incremental;
mod large_merge;
mod lines;
mod merge;
mod staged;

use std::fs::File;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hashbrown::HashSet;
#[cfg(feature = "fuzzing")]
pub use incremental::lines_of_incremental;
pub use large_merge::merge_large_layers;
use lines::Removals;
use staged::Stager;
use wikimill_disk::{FileLock, IoContext, Resources};
use wikimill_dump::container::Input;
use wikimill_dump::syntax::Syntax;
use wikimill_model::EntityId;
use wikimill_segment::{Layers, Manifest, Updates};

use crate::checkpoint::work_directory::{WorkDirectory, sibling};
use crate::link::{commit, remove_unnamed};
use crate::{Error, Event, Observer, Options, Result};

/// How long to wait before looking again whether a conversion of the store has ended.
const PAUSE: Duration = Duration::from_millis(100);

pub struct Compacted {
    /// How many there were, with the base.
    pub layers: usize,
    pub manifest: Manifest,
}

/// Folds all layers into a new base. Readers can go on, and a killed run leaves the store as it was.
pub fn compact(path: &Path, resources: &Resources, observe: Observer<'_>) -> Result<Compacted> {
    Transaction::run(path, resources, observe, |transaction| {
        let layers = transaction.layers.segments().len();
        let manifest = if layers > 1 { transaction.compact()? } else { transaction.layers.manifest().clone() };
        Ok(Compacted { layers, manifest })
    })
}

/// One writer's changes to a store, which others see together or not at all.
pub struct Transaction<'a> {
    store: &'a Path,
    stager: Stager<'a>,
    /// The manifest as it is stored.
    committed: Manifest,
    /// With all that it has applied so far.
    layers: Layers,
    /// It has applied something since its last commit.
    has_data: bool,
    /// It merges no layer of so many triples or more. Those are then for [`merge_large_layers`].
    pub large_layer: u64,
    /// The ids whose records it has added, replaced or removed.
    pub changed: Vec<EntityId>,
    /// How many entities it left out because the store has the same revision or a newer one.
    pub not_newer: u64,
    /// Entities that were just fetched and may have been restored, so that an older revision counts too.
    pub restorable: HashSet<EntityId>,
    /// The entities whose newest revision in an incremental is hidden. They count as rejected unless they are taken.
    pub hidden: Vec<EntityId>,
}

impl Transaction<'_> {
    /// Runs `work` as the only writer of the store, after those who came first.
    pub fn run<T, E: From<Error>>(
        path: &Path,
        resources: &Resources,
        observe: Observer<'_>,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let earlier = Layers::open(path, None).map_err(Error::from)?;
        // Updaters queue here. The work directory keeps out conversions too, but cannot be waited for.
        let _turn = FileLock::on_directory(path);
        let (options, mut work) = (Options { resources: resources.clone(), ..Options::default() }, Some(work));
        loop {
            let outcome = WorkDirectory::borrow(path, &options, |directory| {
                let layers = Layers::open(&directory.output, Some(&earlier))?;
                let mut transaction = Transaction {
                    store: &directory.output,
                    stager: Stager::new(directory, resources, observe),
                    committed: stored_manifest(&layers),
                    layers,
                    has_data: false,
                    large_layer: u64::MAX,
                    changed: Vec::new(),
                    not_newer: 0,
                    restorable: HashSet::new(),
                    hidden: Vec::new(),
                };
                let outcome = work.take().expect("it gets its turn once")(&mut transaction);
                if outcome.is_err() {
                    // Whatever is left over is also removed by the next commit.
                    let now = Layers::open(path, Some(&earlier));
                    let _ = now.map(|now| remove_unnamed(now.manifest(), &directory.output));
                }
                Ok(outcome)
            });
            match outcome {
                Err(Error::Busy(_)) if observe(Event::Linking("waiting for another writer")) => {
                    std::thread::sleep(PAUSE)
                }
                Err(Error::Busy(_)) => return Err(Error::Interrupted.into()),
                outcome => return outcome?,
            }
        }
    }

    /// The store with all that was applied so far.
    pub fn snapshot(&self) -> Result<Layers> {
        Ok(Layers::of(self.store, stored_manifest(&self.layers), Some(&self.layers))?)
    }

    /// Applies the entities, merges and deletions in a file of JSON, RDF or MediaWiki's XML.
    pub fn apply_file(&mut self, file: &Path) -> Result<()> {
        let input = Input::open(file, &Options::default().container)?;
        input.check_ending()?;
        if incremental::is_xml(input.head()) {
            return self.apply_incremental(input);
        }
        match Syntax::detect(input.name(), input.head(), false) {
            Syntax::Json => self.apply_json(input.name().to_owned(), input.into_text()),
            _ => self.apply(input, None, &[]),
        }
    }

    /// As [`Self::apply_file`], for JSON from elsewhere. Messages call it `name`.
    pub fn apply_json(&mut self, name: String, text: impl io::BufRead + Send + 'static) -> Result<()> {
        let (container, earlier) = (Options::default().container, self.snapshot()?);
        let (entities, removals) = Removals::separate(text);
        self.apply(Input::from_reader(&name, entities, &container)?, Some(Syntax::Json), &[])?;
        let (redirects, deletions) = removals.standing(&earlier)?;
        if redirects.is_empty() && deletions.is_empty() {
            return Ok(());
        }
        self.apply(Input::from_reader(&name, Cursor::new(redirects), &container)?, Some(Syntax::Json), &deletions)
    }

    /// How many commits had changed the store's data before this transaction's next one.
    pub fn commits(&self) -> u64 {
        self.committed.updates.as_ref().map_or(0, |updates| updates.commits)
    }

    /// Records that every edit before this time has been applied. The cursor never moves back.
    pub fn advance_cursor(&mut self, time: u64) -> Result<()> {
        if self.layers.manifest().cursor() >= Some(time) {
            return Ok(());
        }
        self.change_updates(|updates| updates.cursor = Some(time))
    }

    /// Makes all of it durable and visible. Returns how many entities or lines were rejected, and where they are.
    pub fn commit(&mut self) -> Result<Option<(u64, PathBuf)>> {
        let (mut manifest, rejects) = (stored_manifest(&self.layers), self.keep_rejects()?);
        if manifest.updates != self.committed.updates {
            let has_data = std::mem::take(&mut self.has_data);
            manifest.updates.iter_mut().for_each(|updates| updates.commits += u64::from(has_data));
            commit(&manifest, self.store)?;
            self.layers = Layers::of(self.store, manifest.clone(), Some(&self.layers))?;
            self.committed = manifest;
        }
        Ok(rejects)
    }

    /// Goes on with the store as `change` describes it.
    fn change_updates(&mut self, change: impl FnOnce(&mut Updates)) -> Result<()> {
        let (mut manifest, counts) = (stored_manifest(&self.layers), self.layers.manifest().counts);
        change(manifest.updates.get_or_insert_with(|| Updates { counts, ..Updates::default() }));
        self.layers = Layers::of(self.store, manifest, Some(&self.layers))?;
        Ok(())
    }

    /// Adds what was rejected to the store's own file of rejects.
    fn keep_rejects(&mut self) -> Result<Option<(u64, PathBuf)>> {
        let (parts, hidden) = (std::mem::take(&mut self.stager.rejects), std::mem::take(&mut self.hidden));
        if parts.is_empty() && hidden.is_empty() {
            return Ok(None);
        }
        let path = sibling(self.store, ".rejects")?;
        let mut draft = wikimill_disk::publish::draft(&path)?;
        for part in [&path].into_iter().filter(|path| path.is_file()).chain(parts.iter().map(|(_, part)| part)) {
            io::copy(&mut File::open(part).at(part)?, &mut draft).at(&path)?;
        }
        let note = |id| format!("# {id}: its newest revision is hidden; fetch the entity, and update from that\n");
        io::Write::write_all(&mut draft, String::from_iter(hidden.iter().map(note)).as_bytes()).at(&path)?;
        wikimill_disk::publish::commit(draft, &path)?;
        Ok(Some((parts.iter().map(|(count, _)| count).sum::<u64>() + hidden.len() as u64, path)))
    }
}

/// The manifest as it is stored, where the counts are the base's own.
fn stored_manifest(layers: &Layers) -> Manifest {
    Manifest { counts: layers.base().manifest().counts, ..layers.manifest().clone() }
}
