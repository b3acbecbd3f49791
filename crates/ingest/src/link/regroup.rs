//! Encodes the entities whose triples were not in one place, because they spanned two chunks, were shuffled, or were in
//! several inputs.

use hashbrown::HashMap;
use wikimill_disk::{Records, Sorted};
use wikimill_model::{EntityId, EntityKind, Family, Graph, StoredKind, Term, TermId, Triple};
use wikimill_segment::Manifest;
use wikimill_segment::format::key::put_term_key;
use wikimill_segment::format::term::stored_kind;
use wikimill_segment::write::page::PageBuilder;

use super::Linker;
use super::huge_entity::{HugeEntity, MOST_PAGES_AT_ONCE, PAGE_BYTES, Piece, pages_in, parse_triple};
use super::merge::{Plan, Verdict};
use super::pages::{PageContext, PagePreparer, PageWriter, ReadyPage, UseKeyRanges, UseKeys};
use super::superseded::{OldSitelinks, Superseded, SupersededWriter};
use crate::Result;
use crate::first_pass::fragment::{EntityTriple, Fragment};
use crate::first_pass::loose::{Origin, subject_marks};

/// What becomes one page.
enum Batch<'a> {
    /// All fragments of some entities.
    Whole(Records),
    Piece(Piece<'a>),
}

struct Batches<'a> {
    linker: &'a Linker<'a>,
    huge: Option<HugeEntity<'a>>,
}

impl<'a> Batches<'a> {
    fn next(&mut self, sorted: &mut Sorted) -> Result<Option<Batch<'a>>> {
        if let Some(piece) = self.huge.as_mut().map(HugeEntity::next_piece).transpose()?.flatten() {
            return Ok(Some(Batch::Piece(piece)));
        }
        self.huge = None;
        let (linker, mut batch, mut triples) = (self.linker, Records::default(), 0);
        // The last entity, and how many fragments, triples and bytes precede it.
        let (mut root, mut before) = (None, (0, 0, 0));
        while let Some(record) = sorted.peek() {
            let fragment = linker.sound(Fragment::parse(record))?;
            if root.replace(fragment.root) != Some(fragment.root) {
                // Copies of one triple mostly become one, so a page takes those of two inputs together.
                if pages_in(linker, triples / linker.job.inputs.len().clamp(1, 2), batch.bytes()) >= 1 {
                    break;
                }
                before = (batch.len(), triples, batch.bytes());
            }
            triples += fragment.triples;
            if triples - before.1 > MOST_PAGES_AT_ONCE * linker.job.page_triples
                || batch.bytes() - before.2 > MOST_PAGES_AT_ONCE * PAGE_BYTES
            {
                self.huge = Some(HugeEntity::sort(linker, fragment.root, batch.iter().skip(before.0), sorted)?);
                batch.truncate(before.0);
                return Ok(Some(Batch::Whole(batch)));
            }
            batch.push(record);
            sorted.advance()?;
        }
        Ok((!batch.is_empty()).then_some(Batch::Whole(batch)))
    }
}

struct Worker<'a> {
    linker: &'a Linker<'a>,
    preparer: PagePreparer<'a>,
    graph: Graph,
    page: PageBuilder,
    /// Those that are kept of the entity at hand.
    triples: Vec<Triple>,
}

#[derive(Default)]
struct Encoded {
    /// Absent if nothing of the batch survives the merge.
    page: Option<ReadyPage>,
    old_sitelinks: Vec<(u32, OldSitelinks)>,
    superseded_revisions: u64,
}

impl Encoded {
    fn note_superseded(&mut self, plan: &Plan<'_>) {
        self.superseded_revisions += plan.superseded_revisions();
        if plan.root.kind() == EntityKind::Item {
            self.old_sitelinks.extend(plan.superseded_sitelinks().into_iter().map(|links| (plan.root.number(), links)));
        }
    }
}

pub fn regroup(
    context: PageContext<'_>,
    key_ranges: &mut UseKeyRanges,
    pages: &mut PageWriter<'_>,
    manifest: &mut Manifest,
) -> Result<Superseded> {
    let linker = context.linker;
    let (mut superseded, mut batches) = (SupersededWriter::new(linker)?, Batches { linker, huge: None });
    linker.sorters.fragments.finish()?.run_ordered(
        linker.threads,
        |sorted| {
            linker.step("regrouping entities")?;
            Ok(batches.next(sorted)?.map(|batch| (batch, key_ranges.next())))
        },
        || Worker {
            linker,
            preparer: context.preparer(),
            graph: linker.graph(),
            page: PageBuilder::default(),
            triples: Vec::new(),
        },
        |worker, (batch, use_keys)| worker.encode(batch, use_keys),
        |encoded| {
            manifest.superseded_revisions += encoded.superseded_revisions;
            encoded.old_sitelinks.into_iter().try_for_each(|(item, links)| superseded.push(item, links))?;
            encoded.page.map_or(Ok(()), |page| pages.push(page))
        },
    )?;
    superseded.finish()
}

/// Each copy of an entity gives its unknown values blank nodes of its own, so only one copy's are kept.
#[derive(Default)]
struct UnknownValues<'r> {
    /// For a subject and a predicate, the copy whose values are kept.
    first_copies: HashMap<[Term<'r>; 2], usize>,
}

impl<'r> UnknownValues<'r> {
    #[inline]
    fn is_repeat(&mut self, triple: &EntityTriple<'r>, copy: usize) -> bool {
        match &triple.terms {
            [subject, predicate @ Term::Property(Family::Wdt | Family::Ps | Family::Pq, _), Term::Blank(..)] => {
                *self.first_copies.entry([*subject, *predicate]).or_insert(copy) != copy
            }
            _ => false,
        }
    }
}

impl<'a> Worker<'a> {
    fn encode(&mut self, batch: Batch<'a>, use_keys: UseKeys) -> Result<Encoded> {
        let mut encoded = Encoded::default();
        self.graph.clear();
        match batch {
            Batch::Whole(records) => {
                let fragments: Vec<_> = self.linker.sound(records.iter().map(Fragment::parse).collect())?;
                for fragments in fragments.chunk_by(|a, b| a.root == b.root) {
                    let plan = self.plan_of(fragments)?;
                    encoded.note_superseded(&plan);
                    self.add_entity(&plan, fragments)?;
                }
            }
            Batch::Piece(piece) => {
                if piece.is_first {
                    encoded.note_superseded(&piece.plan);
                }
                self.add_piece(&piece)?;
            }
        }
        let mut noted = Vec::new();
        if self.page.finish(&self.graph, &mut noted) {
            encoded.page = Some(self.preparer.prepare(&noted, use_keys)?);
        }
        Ok(encoded)
    }

    fn plan_of(&self, fragments: &[Fragment<'_>]) -> Result<Plan<'a>> {
        let (linker, mut deciding) = (self.linker, Vec::with_capacity(8));
        linker.sound(fragments.iter().try_for_each(|fragment| fragment.deciding(&mut deciding)))?;
        let mut plan = Plan::new(fragments[0].root, linker.job.inputs, deciding)?;
        if plan.may_have_rival_labels() {
            for mut reader in fragments.iter().map(|fragment| fragment.reader()) {
                while linker.sound(reader.advance())? {
                    plan.note_label(&reader.triple);
                }
            }
        }
        Ok(plan)
    }

    fn add_entity(&mut self, plan: &Plan<'_>, fragments: &[Fragment<'_>]) -> Result<()> {
        let (mut unknown_values, mut unplaced, mut previous) = (UnknownValues::default(), 0, None::<&Fragment<'_>>);
        self.page.is_stub = true;
        for fragment in fragments {
            // Most entities of two dumps are the same in both.
            if previous.replace(fragment).is_some_and(|previous| {
                previous.body == fragment.body && plan.are_one_version(previous.origin, fragment.origin)
            }) {
                continue;
            }
            let (mut reader, mut subject) = (fragment.reader(), None);
            while self.linker.sound(reader.advance())? {
                subject = subject.filter(|_| reader.has_same_subject);
                if self.keeps(plan, &reader.triple, &mut unknown_values)? {
                    let triple = self.intern(&reader.triple, subject);
                    subject = Some(triple.subject);
                    self.triples.push(triple);
                }
            }
            unplaced = if fragment.origin.block == Origin::OUTSIDE { self.triples.len() } else { unplaced };
        }
        // These have no order of their own, and statements compress best when all have their triples in one order.
        self.triples[..unplaced].sort_unstable_by_key(|triple| triple.predicate);
        self.end_entity(plan.root);
        Ok(())
    }

    fn add_piece(&mut self, Piece { triples, plan, .. }: &Piece<'_>) -> Result<()> {
        let (mut unknown_values, mut placed) = (UnknownValues::default(), Vec::with_capacity(triples.len()));
        self.page.is_stub = true;
        for record in triples.iter() {
            let (triple, place) = self.linker.sound(parse_triple(record))?;
            if self.keeps(plan, &triple, &mut unknown_values)? {
                placed.push((place, self.intern(&triple, None)));
            }
        }
        placed.sort_by_key(|(place, _)| *place);
        self.triples.extend(placed.into_iter().map(|(_, triple)| triple));
        self.end_entity(plan.root);
        Ok(())
    }

    #[inline(always)]
    fn intern(&mut self, triple: &EntityTriple<'_>, subject: Option<TermId>) -> Triple {
        let subject = subject.unwrap_or_else(|| self.graph.intern(triple.terms[0]));
        Triple { subject, predicate: self.graph.intern(triple.terms[1]), object: self.graph.intern(triple.terms[2]) }
    }

    fn end_entity(&mut self, root: EntityId) {
        self.page
            .add(&self.graph, root, Origin::OUTSIDE, &self.triples, |_, _| unreachable!("fragments have one root"));
        self.triples.clear();
    }

    #[inline]
    fn keeps<'r>(
        &mut self,
        plan: &Plan<'_>,
        triple: &EntityTriple<'r>,
        unknown: &mut UnknownValues<'r>,
    ) -> Result<bool> {
        match plan.judge(triple)? {
            Verdict::Keep(Some(copy)) if unknown.is_repeat(triple, copy) => {}
            Verdict::Drop => {}
            kept => {
                self.page.is_stub &= kept == Verdict::Stub;
                return Ok(true);
            }
        }
        self.note_dropped_use(triple.terms[2]).map(|()| false)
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
