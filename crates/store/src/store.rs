//! A store at one commit, and the questions that its indexes answer.

use std::any::Any;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use itertools::Itertools;
use roaring::RoaringBitmap;
use wikimill_disk::{LastError, Resources, lock};
use wikimill_model::value::Date;
use wikimill_model::{EntityId, Namespaces};
use wikimill_segment::{ClassEdges, Coverage, Layers, Manifest, Posting, Result, Segment};

use crate::set::{EntitySet, is_before};
use crate::wikibase::Caches;

/// Rewrites a piece of exported text on the thread that made it, to compress it.
pub(crate) type Pack<'a> = &'a (dyn Fn(&mut Vec<u8>) -> io::Result<()> + Sync);

/// A store as it was when it was opened: immutable, memory-mapped, and meant to be shared between threads.
///
/// Opening it does no work that grows with its size. Bytes are checked against their checksum when first read.
pub struct Store {
    pub(crate) layers: Layers,
    entities: OnceLock<EntitySet>,
    json_caches: OnceLock<Box<Caches>>,
    memos: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

/// The entities to export, and how they were chosen.
pub struct Subset<'a> {
    pub entities: &'a EntitySet,
    /// The selection in words. Two subsets can be compared if these are equal.
    pub selection: String,
    pub class_edges: ClassEdges,
    /// Also write the labels of the entities and properties that it mentions. They do not become rows of a store.
    pub with_labels: bool,
}

impl From<Layers> for Store {
    fn from(layers: Layers) -> Self {
        Self { layers, entities: OnceLock::new(), json_caches: OnceLock::new(), memos: Mutex::default() }
    }
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        Layers::open(path, None).map(Self::from)
    }

    /// What is now at its path. It opens only the files that are new.
    pub fn reopen(&self) -> Result<Self> {
        Layers::open(self.path(), Some(&self.layers)).map(Self::from)
    }

    /// Whether `path` is a directory with a store's files, sound or not.
    pub fn is_at(path: &Path) -> bool {
        Segment::is_at(path)
    }

    /// When the store at `path` was published, which is enough to notice that it was replaced.
    pub fn published_at(path: &Path) -> Option<SystemTime> {
        Segment::published_at(path)
    }

    pub fn path(&self) -> &Path {
        self.layers.path()
    }

    pub fn manifest(&self) -> &Manifest {
        self.layers.manifest()
    }

    /// What `wikimill info --json` prints.
    pub fn summary(&self) -> serde_json::Value {
        let mut summary = self.manifest().summary();
        summary["lag_seconds"] = self.manifest().lag().into();
        summary["last_error"] = serde_json::json!(LastError::of(self.path()));
        summary
    }

    #[inline]
    pub(crate) fn json_caches(&self) -> &Caches {
        self.json_caches.get_or_init(Box::default)
    }

    pub fn namespaces(&self) -> &Namespaces {
        &self.manifest().namespaces
    }

    /// What "now" means here: the day of the last update or the newest dump, or else of the newest edit, or else the clock's.
    pub fn today(&self) -> Result<Date> {
        self.layers.today()
    }

    /// Refuses a store that holds other parts of Wikidata, so that a diff would be full of false changes.
    pub fn check_comparable(&self, newer: &Self) -> Result<()> {
        wikimill_segment::check_comparable(&self.layers, &newer.layers)
    }

    /// The entity that `id` stands for today: itself, unless it was merged. An id in a cycle stands for itself.
    #[inline]
    pub fn resolve(&self, id: EntityId) -> Result<EntityId> {
        self.layers.resolve(id)
    }

    /// As [`Self::resolve`] for each. It is quickest for ids that ascend.
    pub fn resolve_all(&self, ids: &[EntityId]) -> Result<Vec<EntityId>> {
        self.layers.resolve_all(ids)
    }

    /// Where a merged id points, one step on.
    pub fn redirect_of(&self, id: EntityId) -> Result<Option<EntityId>> {
        self.layers.redirect_of(id)
    }

    /// Every id that was merged into another, ascending.
    pub fn merged_ids<'a>(&'a self) -> impl Iterator<Item = Result<EntityId>> + Send {
        let live_in = |(layer, segment): (usize, &'a Segment)| {
            let if_live = move |id: EntityId| Ok((self.layers.layer_of(id)? == Some(layer)).then_some(id));
            segment.merged_ids().filter_map(move |id| id.and_then(if_live).transpose())
        };
        self.layers.segments().map(live_in).kmerge_by(is_before)
    }

    /// An entity's id, followed by all ids that were merged into it.
    pub fn with_merged_ids(&self, id: EntityId) -> Result<Vec<EntityId>> {
        let (mut names, mut next) = (vec![id], 0);
        let is_target = self.manifest().counts.redirects > 0 && self.redirect_of(id)?.is_none();
        while let Some(&name) = names.get(next).filter(|_| is_target) {
            names.extend(self.layers.redirects_to(name)?);
            next += 1;
        }
        Ok(names)
    }

    /// Each of `ids` with its index, and then each id that was merged into one, with the index of that one.
    pub(crate) fn with_all_merged_ids(&self, ids: &[EntityId]) -> Result<Vec<(EntityId, usize)>> {
        let mut names = Vec::from_iter(ids.iter().copied().zip(0..));
        if self.manifest().counts.redirects > 0 {
            let mut are_targets = vec![false; ids.len()];
            for (_, segment) in self.layers.segments().filter(|(_, segment)| segment.manifest().counts.redirects > 0) {
                let are_own = segment.has_postings(ids.iter().map(|&id| Posting::RedirectsTo(id)))?;
                are_targets.iter_mut().zip(are_own).for_each(|(is_target, is_own)| *is_target |= is_own);
            }
            for index in (0..ids.len()).filter(|&index| are_targets[index]) {
                names.extend(self.with_merged_ids(ids[index])?.into_iter().skip(1).map(|name| (name, index)));
            }
        }
        Ok(names)
    }

    /// Whether the store says anything about `id`, if only that it was merged or that it is some entity's class.
    #[inline]
    pub fn knows(&self, id: EntityId) -> Result<bool> {
        Ok(self.layers.find(id)?.is_some())
    }

    /// Every id that the store [knows](Self::knows).
    pub fn known(&self) -> Result<EntitySet> {
        self.gather(|segment| {
            let mut ordinals = RoaringBitmap::new();
            ordinals.insert_range(segment.ordinals());
            Ok(ordinals)
        })
    }

    /// The ids that may differ from those in `other`, ascending. `None` unless both are the same store, but for updates.
    pub fn differences(&self, other: &Self) -> Result<Option<Vec<EntityId>>> {
        self.layers.differences(&other.layers)?.map(|changed| self.with_ids_leading_to(other, changed)).transpose()
    }

    /// The `changed` ids, and those that lead to one of them here or in `other` and so may end elsewhere. Ascending.
    pub fn with_ids_leading_to(&self, other: &Self, changed: Vec<EntityId>) -> Result<Vec<EntityId>> {
        let mut ids = changed.clone();
        for store in [self, other] {
            let names = store.with_all_merged_ids(&store.resolve_all(&changed)?)?;
            ids.extend(names[changed.len()..].iter().map(|&(name, _)| name));
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// The revision of each entity or merged id, as far as it is known.
    pub fn revisions_of(&self, ids: &[EntityId]) -> Result<Vec<Option<u64>>> {
        self.layers.revisions_of(ids)
    }

    pub fn coverage(&self) -> Result<Coverage> {
        self.layers.coverage()
    }

    pub(crate) fn posting(&self, posting: Posting) -> Result<EntitySet> {
        self.gather(|segment| segment.posting(posting))
    }

    /// The entities that the store holds, which are those that can be the rows of a table.
    pub fn entities(&self) -> Result<&EntitySet> {
        if let Some(entities) = self.entities.get() {
            return Ok(entities);
        }
        self.posting(Posting::Entities).map(|entities| self.entities.get_or_init(|| entities))
    }

    /// The one `T` of this store, in which a caller can keep what it has worked out. An update starts with a new one.
    pub fn memo<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut memos = lock(&self.memos);
        memos.iter().find_map(|memo| memo.clone().downcast().ok()).unwrap_or_else(|| {
            let memo = Arc::<T>::default();
            memos.push(memo.clone());
            memo
        })
    }

    /// The numbers of the properties that some entity has, or had before an update, ascending.
    pub fn properties_in_use(&self) -> Result<Vec<u32>> {
        let of_each = self.layers.segments().map(|(_, segment)| segment.properties_in_use());
        Ok(of_each.collect::<Result<Vec<_>>>()?.into_iter().kmerge().dedup().collect())
    }

    /// Those of `set` that the store holds. For a few, that is quicker than asking for all [entities](Self::entities).
    pub fn entities_among(&self, set: EntitySet) -> Result<EntitySet> {
        match self.entities.get() {
            Some(entities) => Ok(set & entities),
            None => self.posting_among(&set, |_| Some(Posting::Entities)),
        }
    }

    /// Whether the store [holds](Self::entities) each of `ids`.
    pub fn holds(&self, ids: &[EntityId]) -> Result<Vec<bool>> {
        if ids.len() > 64 {
            self.entities()?;
        }
        let (located, mut verdicts) = (self.layers.base().locate(ids)?, vec![false; ids.len()]);
        let mut asked = EntitySet::from(RoaringBitmap::from_iter(located.iter().map(|entity| entity.ordinal)));
        let added = self.added_among(ids, &located)?;
        asked.added.extend(added.iter().map(|&(_, member)| member));
        let held = self.entities_among(asked)?;
        located.iter().for_each(|entity| verdicts[entity.row as usize] = held.known.contains(entity.ordinal));
        added.iter().for_each(|(row, member)| verdicts[*row] = held.added.contains(member));
        Ok(verdicts)
    }

    /// Whether the store has only the labels or P279 edges of `id` that a subset brought along.
    pub fn is_stub(&self, id: EntityId) -> Result<bool> {
        Ok(self.manifest().may_have_stubs()
            && self.knows(id)?
            && !self.contains(self.entities()?, id)?
            && self.redirect_of(id)?.is_none())
    }

    /// Writes every triple once as N-Triples, and returns how many.
    pub fn export(&self, resources: &Resources, pack: Pack<'_>, out: &mut (dyn Write + Send)) -> Result<u64> {
        self.layers.export(resources, pack, out)
    }

    /// Writes a dump of some entities that stands alone, and returns the number of its triples.
    pub fn export_subset(
        &self,
        Subset { entities, mut selection, class_edges, with_labels }: Subset<'_>,
        resources: &Resources,
        pack: Pack<'_>,
        out: &mut (dyn Write + Send),
    ) -> Result<u64> {
        if with_labels {
            // Compared with a subset that lacks them, the labels would show as changes.
            selection += " --with-labels";
        }
        let subset =
            wikimill_segment::Subset { ordinals: &self.by_layer(entities)?, selection, class_edges, with_labels };
        self.layers.export_subset(&subset, resources, pack, out)
    }

    /// Checks every checksum, decodes every triple, and compares the indexes with the data.
    pub fn verify(&self, resources: &Resources) -> Result<()> {
        self.layers.verify(resources)
    }
}
