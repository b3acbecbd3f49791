//! A store at one commit, and the questions that its indexes answer.

use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::SystemTime;

use roaring::RoaringBitmap;
use wikimill_disk::Resources;
use wikimill_model::value::Date;
use wikimill_model::{EntityId, Namespaces};
use wikimill_segment::{ClassEdges, Manifest, Posting, Result, Segment};

use crate::set::EntitySet;

/// Rewrites a piece of exported text on the thread that made it, to compress it.
type Pack<'a> = &'a (dyn Fn(&mut Vec<u8>) -> io::Result<()> + Sync);

/// A store as it was when it was opened: immutable, memory-mapped, and meant to be shared between threads.
///
/// Opening it does no work that grows with its size. Bytes are checked against their checksum when first read.
pub struct Store {
    pub(crate) segment: Segment,
    entities: OnceLock<EntitySet>,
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

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { segment: Segment::open(path)?, entities: OnceLock::new() })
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
        self.segment.path()
    }

    pub fn manifest(&self) -> &Manifest {
        self.segment.manifest()
    }

    pub fn namespaces(&self) -> &Namespaces {
        self.segment.namespaces()
    }

    /// What "now" means here: the day of the newest dump, or else of the newest edit, or else the clock's.
    pub fn today(&self) -> Result<Date> {
        self.segment.today()
    }

    /// Refuses a store that holds other parts of Wikidata, so that a diff would be full of false changes.
    pub fn check_comparable(&self, newer: &Self) -> Result<()> {
        wikimill_segment::check_comparable(&self.segment, &newer.segment)
    }

    /// The entity that `id` stands for today: itself, unless it was merged. An id in a cycle stands for itself.
    #[inline]
    pub fn resolve(&self, id: EntityId) -> Result<EntityId> {
        self.segment.resolve(id)
    }

    /// As [`Self::resolve`] for each. It is quickest for ids that ascend.
    pub fn resolve_all(&self, ids: &[EntityId]) -> Result<Vec<EntityId>> {
        self.segment.resolve_all(ids)
    }

    /// Where a merged id points, one step on.
    pub fn redirect_of(&self, id: EntityId) -> Result<Option<EntityId>> {
        self.segment.redirect_of(id)
    }

    /// Every id that was merged into another, ascending.
    pub fn merged_ids(&self) -> impl Iterator<Item = Result<EntityId>> + Send {
        self.segment.merged_ids()
    }

    /// An entity's id, followed by all ids that were merged into it.
    pub fn with_merged_ids(&self, id: EntityId) -> Result<Vec<EntityId>> {
        let (mut names, mut next) = (vec![id], 0);
        let is_target = self.manifest().counts.redirects > 0 && self.redirect_of(id)?.is_none();
        while let Some(&name) = names.get(next).filter(|_| is_target) {
            for merged in self.ids(&self.posting(Posting::RedirectsTo(name))?) {
                names.push(merged?);
            }
            next += 1;
        }
        Ok(names)
    }

    /// Each of `ids` with its index, and then each id that was merged into one, with the index of that one.
    pub(crate) fn with_all_merged_ids(&self, ids: &[EntityId]) -> Result<Vec<(EntityId, usize)>> {
        let mut names = Vec::from_iter(ids.iter().copied().zip(0..));
        if self.manifest().counts.redirects > 0 {
            let are_targets = self.segment.has_postings(ids.iter().map(|&id| Posting::RedirectsTo(id)))?;
            for index in (0..ids.len()).filter(|&index| are_targets[index]) {
                names.extend(self.with_merged_ids(ids[index])?.into_iter().skip(1).map(|name| (name, index)));
            }
        }
        Ok(names)
    }

    /// Whether the store says anything about `id`, if only that it was merged or that it is some entity's class.
    #[inline]
    pub fn knows(&self, id: EntityId) -> Result<bool> {
        Ok(self.segment.ordinal_of(id)?.is_some())
    }

    /// Every id that the store [knows](Self::knows), ascending.
    pub fn known_ids(&self) -> impl ExactSizeIterator<Item = Result<EntityId>> + Send {
        self.segment.ordinals().map(|ordinal| self.segment.id_of(ordinal))
    }

    pub(crate) fn posting(&self, posting: Posting) -> Result<EntitySet> {
        self.segment.posting(posting).map(EntitySet)
    }

    /// The entities that the store holds, which are those that can be the rows of a table.
    pub fn entities(&self) -> Result<&EntitySet> {
        if let Some(entities) = self.entities.get() {
            return Ok(entities);
        }
        self.posting(Posting::Entities).map(|entities| self.entities.get_or_init(|| entities))
    }

    /// The numbers of the properties that some entity has, ascending.
    pub fn properties_in_use(&self) -> Result<Vec<u32>> {
        self.segment.properties_in_use()
    }

    /// Those of `set` that the store holds. For a few, that is quicker than asking for all [entities](Self::entities).
    pub fn entities_among(&self, set: EntitySet) -> Result<EntitySet> {
        match self.entities.get() {
            Some(entities) => Ok(set & entities),
            None => self.segment.posting_among(Posting::Entities, &set.0).map(EntitySet),
        }
    }

    /// Whether the store [holds](Self::entities) each of `ids`.
    pub fn holds(&self, ids: &[EntityId]) -> Result<Vec<bool>> {
        let (located, mut verdicts) = (self.segment.locate(ids)?, vec![false; ids.len()]);
        if ids.len() > 64 {
            self.entities()?;
        }
        let held = self.entities_among(EntitySet(located.iter().map(|entity| entity.ordinal).collect()))?;
        located.iter().for_each(|entity| verdicts[entity.row as usize] = held.0.contains(entity.ordinal));
        Ok(verdicts)
    }

    /// Whether the store has only the labels or P279 edges of `id` that a subset brought along.
    pub fn is_stub(&self, id: EntityId) -> Result<bool> {
        Ok(self.manifest().may_have_stubs()
            && self.knows(id)?
            && !self.contains(self.entities()?, id)?
            && self.redirect_of(id)?.is_none())
    }

    /// The members of a set, ascending.
    pub fn ids<'a>(&'a self, set: &'a EntitySet) -> impl Iterator<Item = Result<EntityId>> + Send + use<'a> {
        self.segment.ids_of(set.0.iter())
    }

    #[inline]
    pub fn contains(&self, set: &EntitySet, id: EntityId) -> Result<bool> {
        Ok(self.segment.ordinal_of(id)?.is_some_and(|ordinal| set.0.contains(ordinal)))
    }

    /// The entities that `ids` stand for. Those that the store does not know go to `unknown`.
    pub fn set_of(
        &self,
        ids: impl IntoIterator<Item = EntityId>,
        mut unknown: impl FnMut(EntityId),
    ) -> Result<EntitySet> {
        let (mut ids, mut set) = (ids.into_iter().peekable(), RoaringBitmap::new());
        while ids.peek().is_some() {
            let mut listed = Vec::new();
            ids.by_ref().take(1 << 16).for_each(|id| listed.push(id));
            let located = self.segment.locate(&self.resolve_all(&listed)?)?;
            let mut is_known = vec![false; listed.len()];
            located.iter().for_each(|entity| is_known[entity.row as usize] = true);
            listed.iter().zip(is_known).filter(|(_, is_known)| !is_known).for_each(|(&id, _)| unknown(id));
            set.extend(located.iter().map(|entity| entity.ordinal));
        }
        Ok(EntitySet(set))
    }

    /// Writes every triple once as N-Triples, and returns how many.
    pub fn export(&self, resources: &Resources, pack: Pack<'_>, out: &mut (dyn Write + Send)) -> Result<u64> {
        self.segment.export(resources, pack, out)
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
        let subset = wikimill_segment::Subset { ordinals: &entities.0, selection, class_edges, with_labels };
        self.segment.export_subset(&subset, resources, pack, out)
    }

    /// Checks every checksum, decodes every triple, and compares the indexes with the data.
    pub fn verify(&self, resources: &Resources) -> Result<()> {
        self.segment.verify(resources)
    }
}
