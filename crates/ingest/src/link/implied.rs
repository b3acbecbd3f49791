//! Adds implied claims to the bitmaps: the best values of statements for which the input has no `wdt:` triples.

use wikimill_disk::{SortWriter, run_ordered};
use wikimill_model::Kind;

use super::Linker;
use super::directory::PostingPieces;
use crate::{Error, Result};
use wikimill_segment::{Posting, Segment};

const ENTITIES_PER_JOB: usize = 1 << 14;

/// Fills the sorter of postings again, with the implied claims added. If there are none, it returns `false`.
pub fn add_to_postings(linker: &Linker<'_>, store: &Segment) -> Result<bool> {
    if !linker.job.filter.kinds.contains(Kind::Claims) {
        return Ok(false);
    }
    let (candidates, postings) = (store.posting(Posting::MayImplyClaims)?, &linker.sorters.postings);
    let (mut ordinals, mut found_any) = (candidates.iter(), false);
    run_ordered(
        linker.threads,
        || {
            let job = Vec::from_iter(ordinals.by_ref().take(ENTITIES_PER_JOB));
            if job.is_empty() { Ok(None) } else { linker.step("deriving best-rank values").map(|()| Some(job)) }
        },
        || postings.writer(),
        |writer, job| push_implied(store, &job, writer),
        |found| {
            found_any |= found;
            Ok::<_, Error>(())
        },
    )?;
    if !found_any {
        return Ok(false);
    }
    let (mut writer, mut pieces) = (postings.writer(), PostingPieces::default());
    for entry in store.all_postings() {
        let (key, bitmap) = entry?;
        for (index, ordinal) in bitmap.iter().enumerate() {
            pieces.add(key, ordinal);
            if (index + 1) % ENTITIES_PER_JOB == 0 {
                pieces.flush_to(&mut writer)?;
            }
        }
        pieces.flush_to(&mut writer)?;
    }
    Ok(true)
}

/// Returns whether any of these entities implies a claim.
fn push_implied(store: &Segment, ordinals: &[u32], writer: &mut SortWriter<'_>) -> Result<bool> {
    let place = |&ordinal: &u32| Ok((store.record_of(ordinal)?, ordinal));
    let mut places = ordinals.iter().map(place).collect::<Result<Vec<_>>>()?;
    places.sort_unstable();
    let (reader, mut found) = (store.reader(), Vec::new());
    for (record, ordinal) in places {
        let entity = reader.entity_in(store.id_of(ordinal)?, record)?;
        entity.each_implied_claim(|(property, value)| {
            let class = value.and_then(|value| Posting::of_class(property, value.entity()?));
            found.extend(class.into_iter().chain([Posting::HasProperty(property)]).map(|one| (ordinal, one.key())));
            Ok(())
        })?;
    }
    found.sort_unstable();
    let mut pieces = PostingPieces::default();
    found.iter().for_each(|&(ordinal, key)| pieces.add(key, ordinal));
    pieces.flush_to(writer).map(|()| !found.is_empty())
}
