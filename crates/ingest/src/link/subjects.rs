//! Writes the nodes: references, values and other subjects that belong to no entity. The triples of each are gathered
//! from all inputs, and those of an article become a sitelink.

use std::collections::BTreeMap;

use wikimill_disk::bytes::{Cursor, put_varint};
use wikimill_disk::{BatchSize, Malformed, Records, SortWriter, Sorted};
use wikimill_model::order::drop_repeats;
use wikimill_model::value::UNITLESS;
use wikimill_model::{Family, Graph, StoredKind, Term, Vocab};
use wikimill_segment::format::key::{TermKey, put_term_key};
use wikimill_segment::format::stream::StreamWriter;
use wikimill_segment::format::term::{Context, take_loose};
use wikimill_segment::write::record::{IdPair, count_triples, put_pairs};
use wikimill_segment::{Manifest, Table};

use super::Linker;
use super::articles::{ArticleJoin, SourcedPair, item_of};
use super::pages::{AS_SUBJECT, UseKeyRanges, UseKeys, push_block};
use super::superseded::Superseded;
use crate::Result;
use crate::first_pass::loose::{Origin, ends_with_block, split_description, subject_marks};

/// Fewer quantities than this may all be in units that have no conversion, such as currencies.
const ENOUGH_UNITS: u64 = 10;

const BATCH_BYTES: usize = 256 << 10;

/// Blocks are small, because a table decompresses one for every date that it shows.
const NODES_PER_BLOCK: usize = 128;

/// Replaces the input's number in the records of a huge subject, so that sorting removes repeats across inputs.
const NO_INPUT: u16 = u16::MAX;

fn key_of(record: &[u8]) -> &[u8] {
    TermKey::take(&mut Cursor(record)).map_or(&[], |key| key.bytes)
}

struct SubjectBatch {
    records: Records,
    /// Whether each subject has all its triples here.
    is_whole: bool,
    use_keys: UseKeys,
}

/// Cuts sorted records between subjects. A subject too large for memory is sorted again by triple, and cut anywhere.
struct SubjectBatches<'a> {
    linker: &'a Linker<'a>,
    superseded: &'a Superseded,
    huge_subject: Option<Sorted>,
    /// Some of the huge subject's triples have been handed out.
    is_begun: bool,
}

impl SubjectBatches<'_> {
    fn next(&mut self, sorted: &mut Sorted, use_keys: UseKeys) -> Result<Option<SubjectBatch>> {
        if let Some(triples) = &mut self.huge_subject {
            if let Some(records) = triples.next_batch(BatchSize::Bytes(BATCH_BYTES), |_, _| true)? {
                // An article in thousands of revisions is small once its repeats are gone.
                let is_whole = !std::mem::replace(&mut self.is_begun, true) && triples.peek().is_none();
                return Ok(Some(SubjectBatch { records, is_whole, use_keys }));
            }
            self.huge_subject = None;
        }
        let limit = BATCH_BYTES + self.linker.job.page_triples * 128;
        let continues = |batch: &Records, next: &[u8]| batch.last().is_some_and(|last| last.starts_with(key_of(next)));
        let may_end = |batch: &Records, next: &[u8]| batch.bytes() >= limit || !continues(batch, next);
        let Some(mut records) = sorted.next_batch(BatchSize::Bytes(BATCH_BYTES), may_end)? else { return Ok(None) };
        if sorted.peek().is_some_and(|next| continues(&records, next)) {
            records = self.set_last_subject_aside(&records, sorted)?;
        }
        Ok(Some(SubjectBatch { records, is_whole: true, use_keys }))
    }

    /// Moves all records of the batch's last subject into `huge_subject`, and returns the records before them.
    fn set_last_subject_aside(&mut self, records: &Records, sorted: &mut Sorted) -> Result<Records> {
        let (key, sorter) = (key_of(records.last().unwrap_or_default()), self.linker.sorter());
        let (mut before, mut writer) = (Records::default(), sorter.writer());
        let mut push_triples = |record: &[u8]| -> Result<()> {
            let [subject_marks::DESCRIBED..=subject_marks::AFTER_EDGE, description @ ..] = &record[key.len()..] else {
                return Ok(());
            };
            let (origin, pairs) = self.linker.sound(split_description(key, description))?;
            let (mut rest, mut pairs) = (Cursor(pairs), Vec::new());
            while !rest.is_empty() {
                let start = rest.0;
                let pair =
                    self.linker.sound(take_loose(&mut rest).and_then(|one| Ok((one, take_loose(&mut rest)?))))?;
                if let Some(item) = item_of(&(origin, pair)).filter(|_| ends_with_block(key))
                    && self.superseded.scope_of(item, origin)?.is_some()
                {
                    return Ok(());
                }
                pairs.push(&start[..start.len() - rest.0.len()]);
            }
            for pair in pairs {
                writer.push_with(|out| {
                    out.extend(
                        key.iter().chain(&[subject_marks::DESCRIBED]).chain(&NO_INPUT.to_be_bytes()).chain(pair),
                    );
                    out.extend(ends_with_block(key).then_some(Origin::OUTSIDE.to_be_bytes()).iter().flatten());
                })?;
            }
            Ok(())
        };
        for record in records.iter() {
            if record.starts_with(key) { push_triples(record)? } else { before.push(record) }
        }
        while let Some(record) = sorted.peek().filter(|record| record.starts_with(key)) {
            push_triples(record)?;
            sorted.advance()?;
        }
        drop(writer);
        (self.huge_subject, self.is_begun) = (Some(sorter.finish()?), false);
        Ok(before)
    }
}

struct Block {
    bytes: Vec<u8>,
    slots: u64,
    uses: u64,
}

#[derive(Default)]
struct Encoded {
    blocks: Vec<Block>,
    triples: u64,
    /// The input and time of each dump header.
    dates: Vec<(u16, String)>,
    quantities_with_units: u64,
    has_normalised_quantities: bool,
}

struct Worker<'a> {
    linker: &'a Linker<'a>,
    uses: SortWriter<'a>,
    join: ArticleJoin<'a>,
    graph: Graph,
    stream: StreamWriter,
    ids: Vec<IdPair>,
    buffer: Vec<u8>,
}

/// Nodes take their keys and their positions in `uses` from where the pages stopped.
pub fn write_nodes(
    linker: &Linker<'_>,
    superseded: &Superseded,
    (mut key_ranges, mut uses): (UseKeyRanges, u64),
    manifest: &mut Manifest,
) -> Result<()> {
    let (sorters, mut nodes, mut slots) = (&linker.sorters, linker.blobs(Table::Nodes)?, 0);
    let mut batches = SubjectBatches { linker, superseded, huge_subject: None, is_begun: false };
    let (mut quantities_with_units, mut has_normalised_quantities) = (0, false);
    sorters.subjects.finish()?.run_ordered(
        linker.threads,
        |sorted| linker.step("uniting references and articles").and_then(|()| batches.next(sorted, key_ranges.next())),
        || Worker {
            linker,
            uses: sorters.uses.writer(),
            join: ArticleJoin::new(superseded, sorters.sitelinks.writer()),
            graph: linker.graph(),
            stream: StreamWriter::default(),
            ids: Vec::new(),
            buffer: Vec::new(),
        },
        Worker::encode,
        |encoded| {
            for block in encoded.blocks {
                push_block(&mut nodes, slots, uses, &block.bytes)?;
                (slots, uses) = (slots + block.slots, uses + block.uses);
            }
            manifest.counts.triples += encoded.triples;
            quantities_with_units += encoded.quantities_with_units;
            has_normalised_quantities |= encoded.has_normalised_quantities;
            for (input, date) in encoded.dates {
                let is_given = linker.job.inputs.get(usize::from(input)).is_some_and(|input| input.info.date.is_some());
                if let Some(input) = manifest.inputs.get_mut(usize::from(input)).filter(|_| !is_given) {
                    input.date = input.date.take().into_iter().chain([date]).min();
                }
            }
            Ok(())
        },
    )?;
    // A subset keeps its source's header, though that store may have been given another date or been updated.
    for (input, _) in manifest.inputs.iter_mut().zip(linker.job.inputs).filter(|(_, given)| given.info.date.is_none()) {
        let is_other = |day: &&String| !input.date.as_ref().is_some_and(|header| header.starts_with(*day));
        if let Some(day) = input.declared.today.as_ref().filter(is_other) {
            input.date = Some(format!("{day}T00:00:00Z"));
        }
    }
    manifest.has_only_raw_quantities = quantities_with_units >= ENOUGH_UNITS && !has_normalised_quantities;
    linker.finish_table(Table::Nodes, nodes.finish())
}

impl Worker<'_> {
    fn encode(&mut self, mut batch: SubjectBatch) -> Result<Encoded> {
        let (linker, mut encoded) = (self.linker, Encoded::default());
        self.graph.clear();
        let (mut records, mut triples) = (batch.records.iter().peekable(), Vec::new());
        while let Some(&first) = records.peek() {
            let key = linker.sound(TermKey::take(&mut Cursor(first)))?;
            let tails = std::iter::from_fn(|| {
                records.next_if(|record| record.starts_with(key.bytes)).map(|record| &record[key.bytes.len()..])
            });
            linker.sound(read_subject(key.bytes, tails, &mut triples))?;
            if key.kind == StoredKind::Reference && linker.merges_inputs() {
                drop_repeated_unknown_values(&mut triples);
            }
            if key.kind == StoredKind::Value && !encoded.has_normalised_quantities {
                for (_, (predicate, object)) in &triples {
                    let predicate = predicate.vocab();
                    encoded.quantities_with_units +=
                        u64::from(predicate == Some(Vocab::QuantityUnit) && object.entity() != Some(UNITLESS));
                    encoded.has_normalised_quantities |= predicate == Some(Vocab::QuantityNormalized);
                }
            }
            if key.kind == StoredKind::Iri && batch.is_whole {
                let iri = linker
                    .sound(key.plain(&mut self.buffer).and_then(|iri| str::from_utf8(iri).map_err(|_| Malformed)))?;
                if linker.job.namespaces.term(iri).vocab() == Some(Vocab::Dump) {
                    let dates = triples.iter().filter(|(_, pair)| pair.0 == Vocab::DateModified.into());
                    encoded.dates.extend(
                        dates.filter_map(|(origin, pair)| Some((origin.input, pair.1.lexical()?.into_owned()))),
                    );
                }
                encoded.triples += self.join.take_sitelinks(iri, &mut triples)?;
            }
            if triples.is_empty() {
                continue;
            }
            self.ids.clear();
            self.ids.extend(
                triples
                    .iter()
                    .map(|&(_, (predicate, object))| (self.graph.intern(predicate), self.graph.intern(object))),
            );
            drop_repeats(&mut self.ids, |_| ());
            encoded.triples += count_triples(self.ids.iter());
            put_pairs(&mut self.stream, Context::default(), &self.graph, &self.ids);
            self.stream.end_slot();
            batch.use_keys.push_use(&mut self.uses, AS_SUBJECT, |out| out.extend_from_slice(key.bytes))?;
            if self.stream.slots() == NODES_PER_BLOCK {
                encoded.blocks.push(self.end_block(&mut batch.use_keys)?);
            }
        }
        if self.stream.slots() > 0 {
            encoded.blocks.push(self.end_block(&mut batch.use_keys)?);
        }
        Ok(encoded)
    }

    fn end_block(&mut self, use_keys: &mut UseKeys) -> Result<Block> {
        let mut block = Block { bytes: Vec::new(), slots: self.stream.slots() as u64, uses: 0 };
        let mut pushed = Ok(());
        put_varint(&mut block.bytes, block.slots);
        self.stream.finish(&self.graph, true, &mut block.bytes, |term| {
            block.uses += 1;
            if pushed.is_ok() {
                pushed =
                    use_keys.push_use(&mut self.uses, 0, |out| put_term_key(out, term, self.linker.job.namespaces));
            }
        });
        pushed.map(|()| block)
    }
}

/// Each input gives a reference's unknown values blank nodes of its own, so only the first input's are kept.
fn drop_repeated_unknown_values(triples: &mut Vec<SourcedPair<'_>>) {
    let mut first_inputs = BTreeMap::new();
    triples.retain(|&(origin, pair)| match pair {
        (Term::Property(Family::Pr, property), Term::Blank(..)) => {
            *first_inputs.entry(property).or_insert(origin.input) == origin.input
        }
        _ => true,
    });
}

/// Replaces `triples` with those in a subject's records, or with none if only superseded statements used it.
fn read_subject<'a>(
    key: &[u8],
    tails: impl Iterator<Item = &'a [u8]>,
    triples: &mut Vec<SourcedPair<'a>>,
) -> Result<(), Malformed> {
    triples.clear();
    let mut is_orphan = false;
    for tail in tails {
        let mut rest = Cursor(tail);
        match rest.byte()? {
            subject_marks::DESCRIBED.. if is_orphan => {}
            subject_marks::DESCRIBED.. => {
                let origin;
                (origin, rest.0) = split_description(key, rest.0)?;
                while !rest.is_empty() {
                    let predicate: Term<'a> = take_loose(&mut rest)?;
                    triples.push((origin, (predicate, take_loose(&mut rest)?)));
                }
            }
            mark => is_orphan = mark == subject_marks::RETIRED,
        }
    }
    Ok(())
}
