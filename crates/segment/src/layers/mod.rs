//! A store at one commit: its *base*, and over it a layer for each update that has not been merged into another.
//!
//! Each is a [`Segment`]. A layer *replaces* the older records of the entities that it has or deletes. So an entity has
//! at most one *live* record, and all that is said about it comes from that record's layer.

mod coverage;
mod header;
mod read;
mod titles;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use coverage::Coverage;
use hashbrown::HashSet;
pub use header::Header;
use header::StoredHeader;
pub use read::LayersReader;
use roaring::RoaringBitmap;
pub use titles::title_hash;
use wikimill_disk::Resources;
use wikimill_model::value::Date;
use wikimill_model::{EntityId, RedirectChains};

use crate::{LayerFile, Manifest, Posting, Result, Segment};

struct Layer {
    segment: Arc<Segment>,
    /// The base has none.
    header: Option<Arc<StoredHeader>>,
    replaced: OnceLock<RoaringBitmap>,
}

/// Opening them does no work that grows with their size. What they must know of each other is read when first needed.
pub struct Layers {
    path: PathBuf,
    /// With the counts of all layers. Absent if the base's own is that.
    manifest: Option<Manifest>,
    /// The base first.
    layers: Vec<Layer>,
    changed: OnceLock<RoaringBitmap>,
    contested: OnceLock<RoaringBitmap>,
    newly_merged: OnceLock<HashSet<EntityId>>,
    redirect_chains: RedirectChains<EntityId, EntityId>,
}

fn lazily<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

/// Roaring's own union of many makes every container dense first, which for sparse ones takes far longer.
fn united(bitmaps: impl Iterator<Item = Result<RoaringBitmap>>) -> Result<RoaringBitmap> {
    bitmaps.reduce(|all, more| Ok(all? | more?)).unwrap_or_else(|| Ok(RoaringBitmap::new()))
}

impl Layers {
    /// It shares the files that `earlier` has open, and opens only the others.
    pub fn open(path: &Path, earlier: Option<&Self>) -> Result<Self> {
        Segment::with_manifest(path, |manifest| Self::of(path, manifest, earlier))
    }

    /// For a manifest that need not be published yet.
    pub fn of(path: &Path, mut manifest: Manifest, earlier: Option<&Self>) -> Result<Self> {
        let is_same_base =
            |base: &&Arc<Segment>| manifest.updates.is_some() && base.manifest().tables == manifest.tables;
        let mut layers = Vec::new();
        for &file in manifest.layers() {
            let is_same = |layer: &&Layer| layer.header.as_ref().is_some_and(|header| header.file == file);
            let (segment, header) = match earlier.and_then(|earlier| earlier.layers.iter().find(is_same)) {
                Some(known) => (known.segment.clone(), known.header.clone()),
                None => header::open(path, file).map(|(segment, header)| (segment.into(), Some(header.into())))?,
            };
            layers.push(Layer { segment, header, replaced: OnceLock::new() });
        }
        let known_base = earlier.map(|earlier| &earlier.layers[0].segment).filter(is_same_base).cloned();
        let (segment, manifest) = match manifest.updates.as_ref().map(|updates| updates.counts) {
            None => (Segment::map(path, manifest)?.into(), None),
            Some(counts) => {
                let base = known_base.map_or_else(
                    || Segment::map(path, Manifest { updates: None, ..manifest.clone() }).map(Arc::new),
                    Ok,
                )?;
                manifest.counts = counts;
                (base, Some(manifest))
            }
        };
        layers.insert(0, Layer { segment, header: None, replaced: OnceLock::new() });
        let (changed, contested, newly_merged, redirect_chains) = Default::default();
        Ok(Self { path: path.to_owned(), manifest, layers, changed, contested, newly_merged, redirect_chains })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its counts are those of all layers.
    pub fn manifest(&self) -> &Manifest {
        self.manifest.as_ref().unwrap_or(self.base().manifest())
    }

    #[inline]
    pub fn base(&self) -> &Segment {
        &self.layers[0].segment
    }

    /// The base is number 0.
    #[inline]
    pub fn segment(&self, layer: usize) -> &Segment {
        &self.layers[layer].segment
    }

    /// Each with its number, the base first.
    pub fn segments(&self) -> impl DoubleEndedIterator<Item = (usize, &Segment)> + ExactSizeIterator + Clone {
        self.layers.iter().map(|layer| &*layer.segment).enumerate()
    }

    /// Whether there is more than the base.
    #[inline]
    pub fn are_several(&self) -> bool {
        self.layers.len() > 1
    }

    /// The day that "now" means.
    pub fn today(&self) -> Result<Date> {
        self.updated().map_or_else(|| self.base().today(), Ok)
    }

    /// As [`Self::today`], but never from the clock.
    pub fn known_date(&self) -> Result<Option<Date>> {
        self.updated().map_or_else(|| self.base().known_date(), |date| Ok(Some(date)))
    }

    fn updated(&self) -> Option<Date> {
        Date::parse(self.manifest().updates.as_ref()?.date.as_deref()?)
    }

    fn headers(&self, from: usize) -> impl Iterator<Item = &StoredHeader> {
        self.layers[from..].iter().filter_map(|layer| layer.header.as_deref())
    }

    /// What the layers from this number on say together about the older ones.
    pub fn header_from(&self, first: usize) -> Result<Header> {
        Ok(Header {
            changed: united(self.headers(first).map(StoredHeader::changed))?,
            contested: united(self.headers(first).map(StoredHeader::contested))?,
            replaced: (0..first)
                .map(|layer| united(self.headers(first).map(|header| header.replaced(layer))))
                .collect::<Result<_>>()?,
        })
    }

    /// What one layer over the base says about the older ones and itself.
    pub fn header_of(&self, layer: usize) -> Result<Header> {
        let header = self.layers[layer].header.as_ref().expect("it is not the base");
        let replaced = (0..=layer).map(|older| header.replaced(older)).collect::<Result<_>>()?;
        Ok(Header { changed: header.changed()?, contested: header.contested()?, replaced })
    }

    /// The ordinals of a layer's records that are not live.
    #[inline]
    pub fn replaced(&self, layer: usize) -> Result<&RoaringBitmap> {
        lazily(&self.layers[layer].replaced, || united(self.headers(layer).map(|header| header.replaced(layer))))
    }

    /// The numbers of the ids, of any kind, that some layer over the base has or deletes.
    #[inline]
    pub fn changed(&self) -> Result<&RoaringBitmap> {
        lazily(&self.changed, || united(self.headers(0).map(StoredHeader::changed)))
    }

    #[inline]
    fn may_have_changed(&self, id: EntityId) -> Result<bool> {
        Ok(self.are_several() && self.changed()?.contains(id.number()))
    }

    /// The layer and the ordinal of an entity's live record.
    #[inline]
    pub fn find(&self, id: EntityId) -> Result<Option<(usize, u32)>> {
        if !self.may_have_changed(id)? {
            return Ok(self.base().ordinal_of(id)?.map(|ordinal| (0, ordinal)));
        }
        for (layer, segment) in self.segments().rev() {
            if let Some(ordinal) = segment.ordinal_of(id)?
                && !self.replaced(layer)?.contains(ordinal)
            {
                return Ok(Some((layer, ordinal)));
            }
        }
        Ok(None)
    }

    /// The layer that speaks for an id. That is the base for one that has no record and never had one, since articles
    /// can be about such an item. `None` if it was deleted.
    #[inline]
    pub fn layer_of(&self, id: EntityId) -> Result<Option<usize>> {
        if !self.may_have_changed(id)? {
            return Ok(Some(0));
        }
        match self.find(id)? {
            Some((layer, _)) => Ok(Some(layer)),
            None => Ok(self.base().ordinal_of(id)?.is_none().then_some(0)),
        }
    }

    /// The revision that an entity had when an update last deleted or merged it.
    pub fn removed_revision(&self, id: EntityId) -> Result<Option<u64>> {
        self.segments().rev().find_map(|(_, segment)| segment.removed_revision(id).transpose()).transpose()
    }

    /// Where a merged id points, one step on.
    #[inline]
    pub fn redirect_of(&self, id: EntityId) -> Result<Option<EntityId>> {
        self.layer_of(id)?.map_or(Ok(None), |layer| self.segment(layer).redirect_of(id))
    }

    /// The entity that `id` stands for today: itself, unless it was merged. An id in a cycle stands for itself.
    #[inline]
    pub fn resolve(&self, id: EntityId) -> Result<EntityId> {
        if !self.are_several() {
            return self.base().resolve(id);
        }
        let step = |id| self.redirect_of(id).map(|target| target.map_or(ControlFlow::Break(id), ControlFlow::Continue));
        Ok(self.redirect_chains.follow(id, step)?.unwrap_or(id))
    }

    /// The ids that the layers over the base redirect. The base's columns cannot have marked them as merged.
    fn newly_merged(&self) -> Result<&HashSet<EntityId>> {
        lazily(&self.newly_merged, || self.segments().skip(1).flat_map(|(_, segment)| segment.merged_ids()).collect())
    }

    /// As [`Self::resolve`] for each. It is quickest for ids that ascend.
    pub fn resolve_all(&self, ids: &[EntityId]) -> Result<Vec<EntityId>> {
        let (mut is_merged_in_base, newly_merged) = (self.base().merged_test(), self.newly_merged()?);
        ids.iter()
            .map(|&id| if is_merged_in_base(id)? || newly_merged.contains(&id) { self.resolve(id) } else { Ok(id) })
            .collect()
    }

    /// The ids in one of a layer's bitmaps whose records are live, ascending.
    pub fn live_ids(&self, layer: usize, posting: Posting) -> Result<Vec<EntityId>> {
        let segment = self.segment(layer);
        segment.ids_of((segment.posting(posting)? - self.replaced(layer)?).into_iter()).collect()
    }

    /// The merged ids that point straight at `target`.
    pub fn redirects_to(&self, target: EntityId) -> Result<Vec<EntityId>> {
        let of_each = self.segments().map(|(layer, _)| self.live_ids(layer, Posting::RedirectsTo(target)));
        Ok(of_each.collect::<Result<Vec<_>>>()?.concat())
    }

    /// The ids whose records may differ from those in `other`, ascending. `None` if the two have different bases.
    pub fn differences(&self, other: &Self) -> Result<Option<Vec<EntityId>>> {
        if self.manifest().tables != other.manifest().tables {
            return Ok(None);
        }
        let is_shared = |(own, others): &(&LayerFile, &LayerFile)| own == others;
        let shared = 1 + self.manifest().layers().iter().zip(other.manifest().layers()).take_while(is_shared).count();
        let mut ids = Vec::new();
        for side in [self, other] {
            let mut ordinals = side.header_from(shared)?.replaced;
            ordinals
                .extend(side.segments().skip(shared).map(|(_, segment)| segment.ordinals().collect::<RoaringBitmap>()));
            for (layer, ordinals) in ordinals.into_iter().enumerate() {
                side.segment(layer).ids_of(ordinals.into_iter()).try_for_each(|id| id.map(|id| ids.push(id)))?;
            }
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(Some(ids))
    }

    /// Verifies each layer, and that they agree on which records are live.
    pub fn verify(&self, resources: &Resources) -> Result<()> {
        let mut entities = 0;
        for (layer, segment) in self.segments() {
            segment.verify(resources)?;
            self.layers[layer].header.iter().try_for_each(|header| header.verify())?;
            entities += (segment.posting(Posting::Entities)? - self.replaced(layer)?).len();
            let live = segment.ordinals().filter(|_| layer > 0).collect::<RoaringBitmap>() - self.replaced(layer)?;
            for id in segment.ids_of(live.into_iter()) {
                let (id, mut copies) = (id?, 0);
                for (other, segment) in self.segments() {
                    let replaced = self.replaced(other)?;
                    copies += usize::from(segment.ordinal_of(id)?.is_some_and(|ordinal| !replaced.contains(ordinal)));
                }
                segment.expect(copies == 1 && self.may_have_changed(id)?, "it does not replace an older record")?;
            }
        }
        self.base().expect(
            entities == self.manifest().counts.entities,
            "its layers hold another number of entities than its manifest says",
        )
    }
}
