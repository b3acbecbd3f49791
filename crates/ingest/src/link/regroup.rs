//! Encodes the entities whose triples were not in one place, because they spanned two chunks, were shuffled, or were in
//! several inputs.

use std::sync::Arc;

use wikimill_disk::{Records, Sorted, Sorter, run_ordered};
use wikimill_model::{EntityId, EntityKind, Family, Graph, StoredKind, Term, Triple};

use super::Linker;
use super::merge::{Plan, Verdict};
use super::pages::{PageContext, PagePreparer, PageSink, ReadyPage, UseKeys};
use super::superseded::{OldSitelinks, Superseded, SupersededWriter};
use crate::first_pass::loose::{EntityTriple, Origin, subject_marks};
use crate::{Error, Result};
use wikimill_segment::Manifest;
use wikimill_segment::format::key::put_term_key;
use wikimill_segment::format::term::stored_kind;
use wikimill_segment::write::page::PageBuilder;

/// A batch counts as a full page at this size, even with few triples. Real dumps stay far below it.
const PAGE_BYTES: usize = 2 << 20;

fn root_of(record: &[u8]) -> Option<EntityId> {
    EntityTriple::owner_of(record).ok().map(EntityId::root)
}

/// The plan for the entity that `records` start with.
fn plan_of<'a, 'r>(
    linker: &'a Linker<'a>,
    root: EntityId,
    records: impl Iterator<Item = &'r [u8]>,
) -> Result<Plan<'a>> {
    let mut records = records.take_while(|record| root_of(record) == Some(root)).peekable();
    let deciding = std::iter::from_fn(|| records.next_if(|record| EntityTriple::decides_merge(record)));
    let mut plan = Plan::new(root, linker.job.inputs, linker.sound(deciding.map(EntityTriple::parse).collect())?)?;
    if plan.may_have_rival_labels() {
        records
            .try_for_each(|record| linker.sound(EntityTriple::parse(record)).map(|triple| plan.note_label(&triple)))?;
    }
    Ok(plan)
}

struct EntityBatch<'a> {
    records: Records,
    /// If the first entity began in an earlier batch, its plan.
    continued: Option<Arc<Plan<'a>>>,
    use_keys: UseKeys,
}

/// Cuts sorted records into pages: between entities, else between statements, else anywhere.
struct EntityBatches<'a> {
    linker: &'a Linker<'a>,
    sorted: Sorted,
    continued: Option<Arc<Plan<'a>>>,
}

impl<'a> EntityBatches<'a> {
    fn next(&mut self, use_keys: UseKeys) -> Result<Option<EntityBatch<'a>>> {
        let job = self.linker.job;
        let most_deciding_bytes = (job.resources.memory / 64).max(13 * PAGE_BYTES);
        let is_full = |batch: &Records, next: &[u8]| {
            let (pages, last) =
                ((batch.len() / job.page_triples).max(batch.bytes() / PAGE_BYTES), batch.last().unwrap_or_default());
            // The records that tell an entity's copies apart must all be in one batch.
            let may_end_page = || match EntityTriple::decides_merge(next) {
                true => batch.bytes() > most_deciding_bytes,
                false => EntityTriple::may_end_page(last, next, pages < 12),
            };
            pages >= 1 && root_of(last) != root_of(next) || pages >= 6 && may_end_page()
        };
        let Some(records) = self.sorted.next_batch_without(EntityTriple::is_repeat, is_full)? else { return Ok(None) };
        let continued = self.continued.take();
        if let Some(next) = self.sorted.peek()
            && let Some(root) = root_of(next).filter(|&root| records.last().and_then(root_of) == Some(root))
        {
            if EntityTriple::decides_merge(next) {
                return Err(Error::TooManyCopies(root));
            }
            let own = records.iter().skip_while(|record| root_of(record) != Some(root));
            self.continued = match &continued {
                Some(plan) if root_of(records.get(0)) == Some(root) => Some(plan.clone()),
                _ => Some(Arc::new(plan_of(self.linker, root, own)?)),
            };
        }
        Ok(Some(EntityBatch { records, continued, use_keys }))
    }
}

struct Worker<'a> {
    linker: &'a Linker<'a>,
    preparer: PagePreparer<'a>,
    graph: Graph,
    page: PageBuilder,
    /// An entity's triples with their places in the input.
    placed: Vec<(u64, Triple)>,
}

#[derive(Default)]
struct Encoded {
    /// Absent if nothing of the batch survives the merge.
    page: Option<ReadyPage>,
    old_sitelinks: Vec<(u32, OldSitelinks)>,
    superseded_revisions: u64,
}

pub fn regroup(
    page_context: PageContext<'_>,
    loose: Sorter,
    pages: &mut PageSink<'_>,
    manifest: &mut Manifest,
) -> Result<Superseded> {
    let linker = page_context.linker;
    let mut superseded = SupersededWriter::new(linker)?;
    let mut batches = EntityBatches { linker, sorted: loose.finish()?, continued: None };
    run_ordered(
        linker.threads,
        || linker.step("regrouping entities").and_then(|()| batches.next(pages.key_ranges.next())),
        || Worker {
            linker,
            preparer: page_context.preparer(),
            graph: linker.graph(),
            page: PageBuilder::default(),
            placed: Vec::new(),
        },
        Worker::encode,
        |encoded| {
            manifest.superseded_revisions += encoded.superseded_revisions;
            encoded.old_sitelinks.into_iter().try_for_each(|(item, links)| superseded.push(item, links))?;
            encoded.page.map_or(Ok(()), |page| pages.writer.push(&page))
        },
    )?;
    superseded.finish()
}

/// Each copy of an entity gives its unknown values blank nodes of its own, so only one copy's are kept.
#[derive(Default)]
struct UnknownValues<'r> {
    /// The subject and predicate of the last unknown value, and the copy whose values are kept for them. Sorting puts
    /// equal subjects and predicates next to each other.
    last: Option<([Term<'r>; 2], usize)>,
}

impl<'r> UnknownValues<'r> {
    #[inline]
    fn is_repeat(&mut self, triple: &EntityTriple<'r>, copy: usize) -> bool {
        let [subject, predicate @ Term::Property(Family::Wdt | Family::Ps | Family::Pq, _), Term::Blank(..)] =
            triple.terms
        else {
            return false;
        };
        self.last.take_if(|(last, _)| *last != [subject, predicate]);
        self.last.get_or_insert(([subject, predicate], copy)).1 != copy
    }
}

impl<'a> Worker<'a> {
    fn encode(&mut self, mut batch: EntityBatch<'a>) -> Result<Encoded> {
        let (linker, mut encoded) = (self.linker, Encoded::default());
        self.graph.clear();
        let mut records = batch.records.iter().peekable();
        while let Some(&first) = records.peek() {
            let root = linker.sound(EntityTriple::owner_of(first))?.root();
            let plan = match batch.continued.take() {
                Some(plan) => plan,
                None => {
                    let plan = plan_of(linker, root, records.clone())?;
                    encoded.superseded_revisions += plan.superseded_revisions();
                    if root.kind() == EntityKind::Item {
                        encoded
                            .old_sitelinks
                            .extend(plan.superseded_sitelinks().into_iter().map(|links| (root.number(), links)));
                    }
                    Arc::new(plan)
                }
            };
            let mut unknown_values = UnknownValues::default();
            self.page.is_stub = true;
            while let Some(record) = records.next_if(|record| root_of(record) == Some(root)) {
                let triple = linker.sound(EntityTriple::parse(record))?;
                let object = triple.terms[2];
                match plan.judge(&triple)? {
                    Verdict::Keep(Some(copy)) if unknown_values.is_repeat(&triple, copy) => {
                        self.note_dropped_use(object)?
                    }
                    Verdict::Drop => self.note_dropped_use(object)?,
                    kept => {
                        self.page.is_stub &= kept == Verdict::Stub;
                        let [subject, predicate, object] = triple.terms.map(|term| self.graph.intern(term));
                        self.placed.push((triple.place, Triple { subject, predicate, object }));
                    }
                }
            }
            self.placed.sort_by_key(|(place, _)| *place);
            let triples = Vec::from_iter(self.placed.drain(..).map(|(_, triple)| triple));
            self.page
                .add(&self.graph, root, Origin::OUTSIDE, &triples, |_, _| unreachable!("they are sorted by owner"));
        }
        let mut noted = Vec::new();
        if self.page.finish(&self.graph, &mut noted) {
            encoded.page = Some(self.preparer.prepare(noted, batch.use_keys)?);
        }
        Ok(encoded)
    }

    /// Notes that a dropped triple used `object`. If it is a node and nothing else uses it, it is dropped too.
    fn note_dropped_use(&mut self, object: Term<'_>) -> Result<()> {
        if self.preparer.may_supersede && stored_kind(object).is_some_and(|kind| kind != StoredKind::Iri) {
            self.preparer.subjects.push_with(|out| {
                put_term_key(out, object, self.linker.job.namespaces);
                out.push(subject_marks::RETIRED);
            })?;
        }
        Ok(())
    }
}
