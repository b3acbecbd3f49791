//! The one file of a layer: its segment's tables end to end, and then a header that says what it replaces.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use roaring::RoaringBitmap;
use wikimill_disk::{BlobTable, BlobWriter, Bundle, IoContext, Malformed, publish};

use crate::read::Files;
use crate::{LayerFile, Manifest, Result, Segment};

/// The blobs of a header. After them come the replaced ordinals of each layer.
const MANIFEST: u64 = 0;
const CHANGED: u64 = 1;
const CONTESTED: u64 = 2;
const FIRST_REPLACED: u64 = 3;

/// What a layer says about the store under it.
#[derive(Default)]
pub struct Header {
    /// The numbers of the ids that it has or deletes.
    pub changed: RoaringBitmap,
    /// The [hashes](super::title_hash) of its titles that another item links to in an older layer.
    pub contested: RoaringBitmap,
    /// For each older layer, the ordinals whose records it replaces. Last come its own that it must not apply.
    pub replaced: Vec<RoaringBitmap>,
}

impl Header {
    /// Bundles the segment in `staged` into a durable file in `store`. It counts once a manifest names it.
    pub fn write_layer(self, staged: &Path, manifest: &Manifest, store: &Path) -> Result<LayerFile> {
        self.write_after(manifest, staged, store, |draft, draft_path| {
            for table in manifest.files(staged) {
                io::copy(&mut File::open(&table).at(&table)?, draft).at(draft_path)?;
            }
            Ok(())
        })
    }

    /// As [`Self::write_layer`], with the tables of an existing layer.
    pub fn rewrite_layer(self, layer: &Segment, scratch: &Path, store: &Path) -> Result<LayerFile> {
        self.write_after(layer.manifest(), scratch, store, |draft, draft_path| {
            let mut tables = File::open(layer.path()).at(layer.path())?.take(layer.manifest().bytes());
            Ok(io::copy(&mut tables, draft).map(drop).at(draft_path)?)
        })
    }

    fn write_after(
        self,
        manifest: &Manifest,
        scratch: &Path,
        store: &Path,
        write_tables: impl FnOnce(&mut File, &Path) -> Result<()>,
    ) -> Result<LayerFile> {
        let header_path = scratch.join("header");
        let mut blobs = BlobWriter::create(&header_path)?;
        blobs.push(MANIFEST, &serde_json::to_vec(manifest).expect("a manifest always serializes"))?;
        for mut bitmap in [self.changed, self.contested].into_iter().chain(self.replaced) {
            let mut bytes = Vec::new();
            bitmap.optimize();
            bitmap.serialize_into(&mut bytes).at(&header_path)?;
            blobs.push(blobs.count(), &bytes)?;
        }
        let header = blobs.finish()?;
        let file = LayerFile { bytes: manifest.bytes() + header.file_bytes(), header };
        let (draft_path, path) = (scratch.join("layer"), file.path(store));
        let mut draft = File::create(&draft_path).at(&draft_path)?;
        write_tables(&mut draft, &draft_path)?;
        io::copy(&mut File::open(&header_path).at(&header_path)?, &mut draft).at(&draft_path)?;
        publish::copy_permissions(&store.join(crate::manifest::MANIFEST_FILE), &draft_path);
        draft.sync_all().at(&draft_path)?;
        std::fs::rename(&draft_path, &path).at(&path)?;
        Ok(file)
    }
}

pub struct StoredHeader {
    pub file: LayerFile,
    blobs: BlobTable,
}

pub fn open(store: &Path, file: LayerFile) -> Result<(Segment, StoredHeader)> {
    let path = file.path(store);
    let bundle = Bundle::open(&path, file.bytes)?;
    let blobs = BlobTable::open_in(&bundle, file.bytes.saturating_sub(file.header.file_bytes()), file.header)?;
    let manifest = serde_json::from_slice::<Manifest>(blobs.get(MANIFEST)?).map_err(|_| Malformed).at(&path)?;
    Ok((Segment::of(Files { path, manifest: manifest.into(), bundle: Some(bundle) })?, StoredHeader { file, blobs }))
}

impl StoredHeader {
    fn bitmap(&self, blob: u64) -> Result<RoaringBitmap> {
        Ok(RoaringBitmap::deserialize_from(self.blobs.get(blob)?).map_err(|_| Malformed).at(self.blobs.path())?)
    }

    pub fn changed(&self) -> Result<RoaringBitmap> {
        self.bitmap(CHANGED)
    }

    pub fn contested(&self) -> Result<RoaringBitmap> {
        self.bitmap(CONTESTED)
    }

    pub fn replaced(&self, layer: usize) -> Result<RoaringBitmap> {
        self.bitmap(FIRST_REPLACED + layer as u64)
    }

    pub fn verify(&self) -> Result<()> {
        Ok(self.blobs.verify()?)
    }
}
