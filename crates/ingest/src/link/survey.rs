//! What the indexes of the logs say, before any page is read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use roaring::RoaringTreemap;
use wikimill_disk::bytes::Cursor;
use wikimill_disk::{IoContext, run_ordered};
use wikimill_model::EntityId;
use wikimill_segment::format::term::take_entity;

use super::Linker;
use crate::first_pass::{Extent, FrameKind};
use crate::{Error, Result};

/// Ids of one kind are dense, so a set of all Wikidata's takes 16 MB.
fn dense(id: EntityId) -> u64 {
    (id.kind() as u64) << 32 | u64::from(id.number())
}

#[derive(Default)]
pub struct Survey {
    /// The entities that are in a page and also somewhere else.
    scattered: RoaringTreemap,
    /// Some entity opens more than one block.
    pub has_repeats: bool,
    /// How many extents there are in which a block opens.
    pub extents_with_openings: u64,
    /// The size of all extents.
    pub bytes: u64,
    /// For each file of frames, how many extents there are up to its last.
    pub files: BTreeMap<PathBuf, u64>,
}

impl Survey {
    pub fn of(linker: &Linker<'_>) -> Result<Self> {
        let (mut survey, mut extents) = (Self::default(), 0);
        let [mut paged, mut opened_loose] = [(); 2].map(|()| RoaringTreemap::new());
        for span in linker.job.logs {
            let mut index = span.index()?;
            while let Some((kind, payload)) = index.next()? {
                if kind == FrameKind::Extent {
                    let extent = Extent::parse(&payload).at(&index.path)?;
                    extents += 1;
                    survey.extents_with_openings += u64::from(extent.openings > 0);
                    survey.bytes += extent.bytes;
                    survey.files.insert(extent.path(&span.directory), extents);
                }
                let mut ids = Cursor(&payload);
                while matches!(kind, FrameKind::PagedOwners | FrameKind::LooseOpening) && !ids.is_empty() {
                    let id = dense(take_entity(&mut ids).at(&index.path)?);
                    if kind == FrameKind::LooseOpening {
                        survey.has_repeats |= !opened_loose.insert(id);
                    } else if !paged.insert(id) {
                        survey.scattered.insert(id);
                    }
                }
            }
        }
        survey.has_repeats |= !survey.scattered.is_empty() || !paged.is_disjoint(&opened_loose);
        survey.scattered |= with_fragments(linker, &(paged - &survey.scattered))?;
        Ok(survey)
    }

    #[inline]
    pub fn is_scattered(&self, id: EntityId) -> bool {
        self.scattered.contains(dense(id.root()))
    }

    pub fn has_scattered(&self) -> bool {
        !self.scattered.is_empty()
    }
}

/// Those of `paged` that have fragments too. A shuffled input names an entity for each triple, so all threads look.
fn with_fragments(linker: &Linker<'_>, paged: &RoaringTreemap) -> Result<RoaringTreemap> {
    const BYTES_PER_JOB: usize = 1 << 20;
    let mut found = RoaringTreemap::new();
    for span in linker.job.logs.iter().filter(|_| !paged.is_empty()) {
        let mut index = span.index()?;
        let next_job = || {
            let mut owners = Vec::new();
            while owners.len() < BYTES_PER_JOB
                && let Some((kind, payload)) = index.next()?
            {
                owners.extend_from_slice(if kind == FrameKind::LooseOwners { &payload } else { &[] });
            }
            Ok::<_, Error>((!owners.is_empty()).then_some(owners))
        };
        let look_up = |(): &mut (), owners: Vec<u8>| {
            let (mut rest, mut ids) = (Cursor(&owners), Vec::new());
            while !rest.is_empty() {
                ids.push(dense(take_entity(&mut rest).at(&span.directory)?));
            }
            ids.sort_unstable();
            ids.dedup();
            Ok(RoaringTreemap::from_sorted_iter(ids).expect("they ascend") & paged)
        };
        run_ordered(
            linker.threads,
            next_job,
            || (),
            look_up,
            |some| {
                found |= some;
                Ok(())
            },
        )?;
    }
    Ok(found)
}

/// An extent of the logs, with what precedes it.
pub struct PlacedExtent {
    pub extent: Extent,
    pub path: PathBuf,
    pub frames_before: u32,
    pub blocks_before: u32,
}

/// The extents of all logs, in order.
pub fn extents<'a>(linker: &'a Linker<'a>) -> impl Iterator<Item = Result<PlacedExtent>> + 'a {
    let of_span = |span: &'a crate::first_pass::LogSpan| {
        let mut index = Some(span.index());
        std::iter::from_fn(move || {
            let next = index.take()?.and_then(|mut open| Ok((open.next_extent()?, index = Some(Ok(open))).0));
            Some(next.transpose()?.map(|extent| (extent, extent.path(&span.directory))))
        })
    };
    let (mut frames, mut blocks) = (0u32, 0u32);
    linker.job.logs.iter().flat_map(of_span).map(move |found| {
        let (extent, path) = found?;
        let placed = PlacedExtent { extent, path, frames_before: frames, blocks_before: blocks };
        let sum = |a: u32, b| a.checked_add(b).filter(|&sum| sum < u32::MAX);
        (frames, blocks) = sum(frames, extent.frames)
            .zip(sum(blocks, extent.openings))
            .ok_or(Error::Limit("4,294,967,294 copies of entities in all its inputs"))?;
        Ok(placed)
    })
}
