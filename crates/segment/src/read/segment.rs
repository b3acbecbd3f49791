//! Opening a store, and the indexes that find entities in it.

use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use roaring::RoaringBitmap;
use wikimill_disk::publish::ManifestError;
use wikimill_disk::{BlobTable, IoContext, Malformed, PackedArray};
use wikimill_model::value::Date;
use wikimill_model::{EntityId, Namespaces, RedirectChains, StoredId};

use super::dictionary::entity_at;
use super::page::{NodeBlock, Page};
use super::{Dictionary, ExternalIds, Files, Sitelinks};
use crate::columns::table::Columns;
use crate::format::common::CommonTexts;
use crate::format::key::{subject_of_value, subject_value};
use crate::format::stream::SharedTables;
use crate::manifest::{FORMAT, MANIFEST_FILE};
use crate::names::NameIndex;
use crate::{Error, Manifest, Posting, Result, Table};

/// An immutable, memory-mapped store, to be shared between threads.
///
/// Opening it does no work that grows with its size. Bytes are checked against their checksum when first read.
///
/// An entity's *ordinal* is its rank among all ids that have a record, redirects included. Bitmaps hold ordinals.
pub struct Segment {
    pub(crate) files: Files,
    /// The ids that updates deleted or merged, and the revision that each had then.
    removed: Option<[PackedArray; 2]>,
    dictionary: Dictionary,
    external_ids: Option<ExternalIds>,
    title_ranks: Option<PackedArray>,
    columns: Option<Columns>,
    /// The store's own, or a temporary one.
    pub(crate) names: OnceLock<NameIndex>,
    pub(crate) building_names: Mutex<()>,
    pub pages: BlobTable,
    pub(super) nodes: BlobTable,
    pub(super) node_subjects: PackedArray,
    uses: PackedArray,
    pub(crate) common_texts: CommonTexts,
    pub(super) entities: PackedArray,
    pub(super) records: PackedArray,
    pub(super) redirect_sources: PackedArray,
    pub(super) redirect_targets: PackedArray,
    redirect_chains: RedirectChains<EntityId, EntityId>,
    pub(super) postings: BlobTable,
    pub(super) today: OnceLock<Date>,
    pub(super) has_dropped_ranks: OnceLock<bool>,
}

/// An entity of a batch that the segment has.
#[derive(Clone, Copy, Debug)]
pub struct Located {
    pub ordinal: u32,
    /// Its index in the batch.
    pub row: u32,
}

impl Segment {
    /// Whether `path` is a directory with a store's manifest or tables, sound or not.
    pub fn is_at(path: &Path) -> bool {
        let tables =
            || std::fs::read_dir(path).into_iter().flatten().flatten().filter(|file| Table::names(&file.path()));
        FORMAT.begins(&path.join(MANIFEST_FILE)) || tables().count() > Table::ALL.len() / 3
    }

    /// The base of the store at `path`, without its updates.
    pub fn open(path: &Path) -> Result<Self> {
        Self::with_manifest(path, |manifest| Self::map(path, manifest))
    }

    /// Opens what the store's manifest names. A writer may replace the store in between, and then it tries again.
    pub(crate) fn with_manifest<T>(path: &Path, open: impl Fn(Manifest) -> Result<T>) -> Result<T> {
        let mut manifest = Self::read_manifest(path)?;
        loop {
            let named = (manifest.tables.clone(), manifest.updates.clone());
            let error = match open(manifest) {
                Ok(opened) => return Ok(opened),
                Err(error) => error,
            };
            manifest = Self::read_manifest(path)?;
            if (&manifest.tables, &manifest.updates) == (&named.0, &named.1) {
                return Err(error);
            }
        }
    }

    /// When the store at `path` was published, which is enough to notice that it was replaced.
    pub fn published_at(path: &Path) -> Option<std::time::SystemTime> {
        path.join(MANIFEST_FILE).metadata().and_then(|manifest| manifest.modified()).ok()
    }

    fn read_manifest(path: &Path) -> Result<Manifest> {
        let manifest = path.join(MANIFEST_FILE);
        match FORMAT.read_manifest_since(1, &manifest) {
            Err(_) if !Self::is_at(path) => Err(Error::NotAStore(path.to_owned())),
            Err(ManifestError::Foreign { .. }) => {
                Err(wikimill_disk::Error::damaged(&manifest, "it is unreadable").into())
            }
            other => Ok(other?),
        }
    }

    /// Opens the tables that `manifest` lists. Linking uses this on an unfinished store, to build the remaining tables
    /// from it.
    pub fn map(path: &Path, manifest: Manifest) -> Result<Self> {
        Self::of(Files::in_directory(path, manifest))
    }

    pub(crate) fn of(files: Files) -> Result<Self> {
        let (blobs, column) = (|table| files.blobs(table), |table| files.array(table));
        Ok(Self {
            dictionary: Dictionary::open(&files)?,
            external_ids: (!files.manifest.index.is_empty()).then(|| ExternalIds::open(&files)).transpose()?,
            removed: match files.has(Table::Removed) {
                true => Some([column(Table::Removed)?, column(Table::RemovedRevisions)?]),
                false => None,
            },
            title_ranks: files.has(Table::TitleRanks).then(|| column(Table::TitleRanks)).transpose()?,
            columns: Columns::open(&files)?,
            names: if files.has(Table::Names) { NameIndex::open(&files)?.into() } else { OnceLock::new() },
            building_names: Mutex::default(),
            pages: blobs(Table::Pages)?,
            nodes: blobs(Table::Nodes)?,
            node_subjects: column(Table::NodeSubjects)?,
            common_texts: CommonTexts::of(blobs(Table::CommonTexts)?),
            uses: column(Table::Uses)?,
            entities: column(Table::Entities)?,
            records: column(Table::Records)?,
            redirect_sources: column(Table::RedirectSources)?,
            redirect_targets: column(Table::RedirectTargets)?,
            redirect_chains: RedirectChains::default(),
            postings: blobs(Table::Postings)?,
            today: OnceLock::new(),
            has_dropped_ranks: OnceLock::new(),
            files,
        })
    }

    pub fn path(&self) -> &Path {
        &self.files.path
    }

    pub fn manifest(&self) -> &Manifest {
        &self.files.manifest
    }

    pub fn namespaces(&self) -> &Namespaces {
        &self.files.manifest.namespaces
    }

    pub fn dictionary(&self) -> &Dictionary {
        &self.dictionary
    }

    pub fn sitelinks(&self) -> &Sitelinks {
        &self.dictionary.sitelinks
    }

    /// Absent unless the store was converted with an index. [`Manifest::index`] says which properties it has.
    pub fn external_ids(&self) -> Option<&ExternalIds> {
        self.external_ids.as_ref()
    }

    /// Absent in a store of release 0.1.0 and in a temporary one.
    pub fn columns(&self) -> Option<&Columns> {
        self.columns.as_ref()
    }

    /// Whether [`Self::names`] need not build anything.
    pub fn has_names(&self) -> bool {
        self.names.get().is_some()
    }

    pub(crate) fn stored_names(&self) -> Option<&NameIndex> {
        self.names.get().filter(|_| self.manifest().has_names())
    }

    /// The numbers of all pages, in pieces that are each worth a job.
    pub fn page_jobs(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        const PAGES_PER_JOB: u64 = 16;
        wikimill_disk::ranges(self.pages.count(), PAGES_PER_JOB)
    }

    /// For each title's number, how many sitelinks its item has.
    pub fn title_ranks(&self) -> Result<&PackedArray> {
        let missing = || wikimill_disk::Error::damaged(self.path(), "its manifest lacks title-ranks").into();
        self.title_ranks.as_ref().ok_or_else(missing)
    }

    /// The numbers of the properties that some entity has a claim for, ascending.
    pub fn properties_in_use(&self) -> Result<Vec<u32>> {
        let [first, last] = [0, u32::MAX].map(|number| Posting::HasProperty(number).key());
        self.posting_operands(first..last + 1)?.map(|operand| Ok(operand? as u32)).collect()
    }

    /// The keys of the bitmaps within a range, less its start.
    fn posting_operands(&self, keys: Range<u64>) -> Result<impl Iterator<Item = Result<u64>>> {
        let indexes = self.postings.lower_bound(keys.start)?..self.postings.lower_bound(keys.end)?;
        Ok(indexes.map(move |index| {
            let key = Some(self.postings.key(index)?).filter(|key| keys.contains(key));
            Ok(key.ok_or(Malformed).at(self.postings.path())? - keys.start)
        }))
    }

    fn shared_tables(&self) -> SharedTables<'_> {
        SharedTables { uses: &self.uses, common_texts: &self.common_texts }
    }

    pub(super) fn node_block(&self, number: u64) -> Result<NodeBlock<'_>> {
        Ok(NodeBlock::parse(self.nodes.get(number)?, self.shared_tables()).at(self.nodes.path())?)
    }

    pub fn page(&self, number: u64) -> Result<Page<'_>> {
        Ok(Page::parse(self.pages.get(number)?, Some(self.shared_tables())).at(self.pages.path())?)
    }

    /// The pages that continue a huge entity whose record is the last in page `number`.
    pub(super) fn pages_continuing(&self, id: EntityId, number: u64) -> Result<Range<u64>> {
        let (mut end, mut goes_on) = (number + 1, true);
        while goes_on && end < self.pages.count() {
            let next = self.page(end)?;
            goes_on = next.first == id && next.slots == 1;
            end += u64::from(next.first == id);
        }
        Ok(number + 1..end)
    }

    /// All ordinals, which ascend with the ids.
    pub fn ordinals(&self) -> Range<u32> {
        0..self.entities.count() as u32
    }

    #[inline]
    pub fn ordinal_of(&self, id: EntityId) -> Result<Option<u32>> {
        Ok(self.entities.position(id.to_bits())?.map(|ordinal| ordinal as u32))
    }

    #[inline]
    pub fn id_of(&self, ordinal: u32) -> Result<EntityId> {
        entity_at(&self.entities, ordinal.into())
    }

    /// The ids of some ordinals. It is quickest for ordinals that ascend.
    pub fn ids_of<I: Iterator<Item = u32>>(&self, ordinals: I) -> impl Iterator<Item = Result<EntityId>> + use<'_, I> {
        let (mut entities, path) = (self.entities.cursor(), self.entities.blobs().path());
        let mut previous = None;
        ordinals.map(move |ordinal| {
            let id = EntityId::from_bits(entities.get(ordinal.into())?).ok_or(Malformed).at(path)?;
            // Callers search the ids of ascending ordinals, and merge them.
            match previous.replace((ordinal, id)) {
                Some((earlier, its_id)) if earlier < ordinal && its_id >= id => Ok(Err(Malformed).at(path)?),
                _ => Ok(id),
            }
        })
    }

    /// Those of `ids` that have a record, in order of ordinal.
    pub fn locate(&self, ids: &[EntityId]) -> Result<Vec<Located>> {
        let (mut entities, mut located) = (self.entities.cursor(), Vec::with_capacity(ids.len()));
        let mut rows = Vec::from_iter(0..ids.len() as u32);
        if !ids.is_sorted_by_key(|id| id.to_bits()) {
            rows.sort_unstable_by_key(|&row| ids[row as usize].to_bits());
        }
        for row in rows {
            if let Some(ordinal) = entities.position(ids[row as usize].to_bits())? {
                located.push(Located { ordinal: ordinal as u32, row });
            }
        }
        Ok(located)
    }

    /// The entity's place in storage order. Entities with nearby numbers share a page.
    #[inline]
    pub fn record_of(&self, ordinal: u32) -> Result<u64> {
        Ok(self.records.get(ordinal.into())?)
    }

    /// The ordinals in one of the store's bitmaps; none if it has no such bitmap.
    pub fn posting(&self, posting: Posting) -> Result<RoaringBitmap> {
        self.postings.find(posting.key())?.map_or_else(|| Ok(RoaringBitmap::new()), |blob| self.bitmap(blob))
    }

    /// Those of `ordinals` that are in one of the store's bitmaps. For a few, it reads only the parts that have them.
    pub fn posting_among(&self, posting: Posting, ordinals: &RoaringBitmap) -> Result<RoaringBitmap> {
        const FEW: u64 = 256;
        let Some(index) = self.postings.position(posting.key())? else { return Ok(RoaringBitmap::new()) };
        if ordinals.len() > FEW {
            return Ok(self.bitmap(self.postings.get(index)?)? & ordinals);
        }
        Ok(super::bitmap::members_among(&self.postings, index, ordinals)?)
    }

    /// Whether the store has each of these bitmaps. For many, that is quicker than asking for each.
    pub fn has_postings(&self, postings: impl Iterator<Item = Posting>) -> Result<Vec<bool>> {
        let mut keys = Vec::from_iter(postings.map(Posting::key).zip(0..));
        let (mut verdicts, mut ahead) = (vec![false; keys.len()], 0..self.postings.count());
        keys.sort_unstable();
        for (key, index) in keys.into_iter().take_while(|_| self.postings.count() > 0) {
            ahead.start = self.postings.floor_from(ahead.clone(), key)?;
            verdicts[index] = self.postings.key(ahead.start)? == key;
        }
        Ok(verdicts)
    }

    /// Visits the entity of each bitmap of one kind, such as [`Posting::InstanceOf`].
    pub fn visit_posting_operands(&self, kind: fn(EntityId) -> Posting, mut visit: impl FnMut(EntityId)) -> Result<()> {
        for operand in self.posting_operands(Posting::keys_of_kind(kind))? {
            visit(EntityId::from_bits(operand?).ok_or(Malformed).at(self.postings.path())?);
        }
        Ok(())
    }

    /// How many ordinals one of the store's bitmaps has. It reads only the bitmap's header.
    pub fn posting_len(&self, posting: Posting) -> Result<u64> {
        const HAS_RUNS: u32 = 12347;
        let Some(index) = self.postings.position(posting.key())? else { return Ok(0) };
        let word = |at: u64| -> Result<u32> {
            let bytes = self.postings.get_part(index, at..at + 4)?.first_chunk().ok_or(Malformed);
            Ok(u32::from_le_bytes(*bytes.at(self.postings.path())?))
        };
        let cookie = word(0)?;
        let (containers, start) = match u64::from(cookie >> 16) + 1 {
            containers if cookie & 0xffff == HAS_RUNS => (containers, 4 + containers.div_ceil(8)),
            _ => (word(4)?.into(), 8),
        };
        // Each container has its key and its number of members less one.
        let headers = self.postings.get_part(index, start..start + 4 * containers)?.as_chunks().0;
        Ok(headers.iter().map(|&header| u64::from(u32::from_le_bytes(header) >> 16) + 1).sum())
    }

    /// The size of one of the store's bitmaps.
    pub fn posting_bytes(&self, posting: Posting) -> Result<u64> {
        Ok(self.postings.position(posting.key())?.map_or(Ok(0), |index| self.postings.bytes_of(index..index + 1))?)
    }

    /// The key and ordinals of every bitmap.
    pub fn all_postings(&self) -> impl Iterator<Item = Result<(u64, RoaringBitmap)>> {
        (0..self.postings.count()).map(|index| Ok((self.postings.key(index)?, self.bitmap(self.postings.get(index)?)?)))
    }

    /// Whether the store has triples about this reference, value or other node.
    pub fn describes(&self, node: StoredId) -> Result<bool> {
        Ok(self.node_subjects.position(subject_value(node.kind, node.ordinal))?.is_some())
    }

    /// How many nodes the store has triples about, and the last of them in the order of an export.
    pub fn described_nodes(&self) -> Result<(u64, Option<StoredId>)> {
        let Some(last) = self.node_subjects.count().checked_sub(1) else { return Ok((0, None)) };
        Ok((last + 1, Some(subject_of_value(self.node_subjects.get(last)?).at(self.nodes.path())?)))
    }

    pub(super) fn bitmap(&self, blob: &[u8]) -> Result<RoaringBitmap> {
        Ok(RoaringBitmap::deserialize_from(blob).map_err(|_| Malformed).at(self.postings.path())?)
    }

    /// The revision that an entity had when an update of this segment deleted or merged it.
    pub fn removed_revision(&self, id: EntityId) -> Result<Option<u64>> {
        let Some([ids, revisions]) = &self.removed else { return Ok(None) };
        Ok(ids.position(id.to_bits())?.map(|index| revisions.get(index)).transpose()?)
    }

    /// Every id that has a [removed revision](Self::removed_revision), with it, ascending.
    pub fn removed(&self) -> impl Iterator<Item = Result<(EntityId, u64)>> {
        self.removed.iter().flat_map(|[ids, revisions]| {
            (0..ids.count()).map(move |index| Ok((entity_at(ids, index)?, revisions.get(index)?)))
        })
    }

    /// Where `id` is among the ordinals: how many ids are smaller.
    pub fn ordinals_before(&self, id: EntityId) -> Result<u32> {
        Ok(self.entities.lower_bound(id.to_bits())? as u32)
    }

    /// Where a merged id points, one step on.
    #[inline]
    pub fn redirect_of(&self, id: EntityId) -> Result<Option<EntityId>> {
        self.redirect_sources.position(id.to_bits())?.map(|index| entity_at(&self.redirect_targets, index)).transpose()
    }

    /// Every id that was merged into another, ascending.
    pub fn merged_ids(&self) -> impl Iterator<Item = Result<EntityId>> + Send {
        (0..self.redirect_sources.count()).map(|index| entity_at(&self.redirect_sources, index))
    }

    /// Tells whether it redirects an id. It is quickest for ids that ascend.
    pub(crate) fn merged_test(&self) -> impl FnMut(EntityId) -> Result<bool> {
        let mut merged = self.redirect_sources.cursor();
        move |id| Ok(merged.position(id.to_bits())?.is_some())
    }

    /// The entity that `id` stands for today: itself, unless it was merged. An id in a cycle stands for itself.
    #[inline]
    pub fn resolve(&self, id: EntityId) -> Result<EntityId> {
        let step = |id| self.redirect_of(id).map(|target| target.map_or(ControlFlow::Break(id), ControlFlow::Continue));
        Ok(self.redirect_chains.follow(id, step)?.unwrap_or(id))
    }
}
