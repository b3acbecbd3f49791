//! Arranges pages as Wikimedia does: eight shards one after another, each made of self-contained batches.
//!
//! A batch is over a gigabyte, so threads generate it in chunks. Each chunk includes every reference and value node
//! that it mentions. As the chunks are written in order, the nodes that the batch already has are cut out.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Mutex;

use crate::entity::{Entity, Id};
use crate::world::World;
use crate::world::layout::Content;
use crate::write::json::JsonWriter;
use crate::write::names::shard;
use crate::write::rdf::RdfWriter;
use crate::write::{Chunk, Writer};
use crate::{Generator, Syntax, Written, compose};

const SHARDS: u32 = 8;
const PAGES_IN_BATCH: u32 = 520_000;
/// About 600 kB of N-Triples, which stays in a core's cache. It must divide `PAGES_IN_BATCH`.
const PAGES_IN_CHUNK: u32 = 200;

struct Job {
    shard: u32,
    /// Counted across the shards.
    batch: u32,
    pages: Range<u32>,
}

fn jobs(pages: u32) -> impl Iterator<Item = Job> {
    let batches = pages.div_ceil(PAGES_IN_BATCH);
    (0..SHARDS).flat_map(move |shard| {
        (0..pages.max(1)).step_by(PAGES_IN_CHUNK as usize).map(move |first| Job {
            shard,
            batch: shard * batches + first / PAGES_IN_BATCH,
            pages: first..pages.min(first + PAGES_IN_CHUNK),
        })
    })
}

pub fn write_dump(
    generator: &Generator,
    mut out: impl Write + Send,
    mut progress: impl FnMut(Written) + Send,
) -> io::Result<Written> {
    let world = World::new(generator);
    let Generator { syntax, truthy, threads, .. } = *generator;
    let mut jobs = jobs(world.layout.pages);
    let spare_chunks = Mutex::new(Vec::<Chunk>::new());
    let spares = || spare_chunks.lock().expect("nothing panics with the lock");
    let (mut written, mut seen) = (Written::default(), SeenInBatch::new());

    let work = |entity: &mut Entity, job: Job| {
        let mut chunk = spares().pop().unwrap_or_default();
        chunk.clear();
        chunk.entities = match syntax {
            Syntax::NTriples => fill(&world, &job, entity, RdfWriter::<false>::new(&world, truthy, &mut chunk)),
            Syntax::Turtle => fill(&world, &job, entity, RdfWriter::<true>::new(&world, truthy, &mut chunk)),
            Syntax::Json => fill(&world, &job, entity, JsonWriter { world: &world, chunk: &mut chunk }),
        };
        io::Result::Ok((job.batch, chunk))
    };
    let commit = |(batch, mut chunk): (u32, Chunk)| {
        seen.cut_repeats(batch, &mut chunk);
        if syntax == Syntax::Json && written.entities == 0 && chunk.entities > 0 {
            // The first entity follows the bracket, not a comma.
            chunk.bytes[0] = b'[';
        }
        out.write_all(&chunk.bytes)?;
        written.entities += chunk.entities;
        written.bytes += chunk.bytes.len() as u64;
        progress(written);
        spares().push(chunk);
        Ok(())
    };
    wikimill_disk::run_ordered(threads, || Ok(jobs.next()), Entity::default, work, commit)?;

    if syntax == Syntax::Json {
        let ending = if written.entities == 0 { "[\n]\n" } else { "\n]\n" };
        out.write_all(ending.as_bytes())?;
        written.bytes += ending.len() as u64;
    }
    out.flush()?;
    Ok(written)
}

/// Writes the job's pages that are in its shard, and counts the entities.
fn fill(world: &World, job: &Job, entity: &mut Entity, mut writer: impl Writer) -> u64 {
    if job.pages.start.is_multiple_of(PAGES_IN_BATCH) {
        writer.batch_header(job.batch);
    }
    let (mut entities, mut buffer) = (0, Vec::new());
    for number in job.pages.clone() {
        let content = world.layout.content(number);
        let id = world.layout.id(content);
        if shard(id, &mut buffer) == job.shard {
            compose::entity(world, number, entity);
            writer.entity(compose::page(world, number, id), entity);
            entities += 1;
        }
        if let Content::Invented { ordinal } = content
            && let Some(merged) = world.layout.redirect_to(ordinal).map(Id::Item)
            && shard(merged, &mut buffer) == job.shard
        {
            writer.redirect(compose::page(world, number, merged), id);
        }
    }
    entities
}

/// The shared nodes already written in a batch. Like Wikibase's cache, it forgets on a collision, so a few nodes are
/// written twice.
struct SeenInBatch(Vec<u64>);

impl SeenInBatch {
    const SLOT_BITS: u32 = 21;

    fn new() -> Self {
        Self(vec![0; 1 << Self::SLOT_BITS])
    }

    fn cut_repeats(&mut self, batch: u32, chunk: &mut Chunk) {
        let (mut kept, mut next) = (0, 0);
        for (hash, place) in &chunk.shared {
            // Marking entries with their batch saves clearing the table.
            let entry = hash << Self::SLOT_BITS | u64::from(batch + 1);
            if std::mem::replace(&mut self.0[(hash >> (64 - Self::SLOT_BITS)) as usize], entry) == entry {
                chunk.bytes.copy_within(next..place.start, kept);
                (kept, next) = (kept + place.start - next, place.end);
            }
        }
        chunk.bytes.drain(kept..next);
    }
}
