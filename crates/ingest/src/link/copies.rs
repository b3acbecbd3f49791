//! The copies of one entity that the inputs hold, and which of them each triple belongs to.
//!
//! An input normally holds one copy, whose triples may be in any order. Several copies in one input can be told apart
//! only by position: each must be a block that starts with the entity's own `data:` line.

use std::collections::{BTreeMap, BTreeSet};

use wikimill_model::value::Date;
use wikimill_model::{EntityId, Term, Vocab};

use super::Input;
use crate::first_pass::fragment::EntityTriple;
use crate::first_pass::loose::Origin;
use crate::{Error, Result};
use wikimill_segment::read::page::revision_in;

/// Orders an entity's copies by age. Those with the same version are united.
pub type Version = (Option<u64>, Option<Date>);

#[derive(Clone, Copy, Default)]
pub struct EntityCopy {
    /// Its block, or [`Origin::OUTSIDE`] if it is not one block.
    pub origin: Origin,
    pub revision: Option<u64>,
    /// Its input's date, if it has no revision and all such copies have a date.
    dump_date: Option<Date>,
    pub is_redirect: bool,
    pub counts_statements: bool,
    pub counts_sitelinks: bool,
    /// Its input stops within it.
    pub is_cut: bool,
    is_typed: bool,
    has_about: bool,
}

impl EntityCopy {
    fn new(input: u16, block: u32) -> Self {
        Self { origin: Origin { input, block }, ..Self::default() }
    }

    pub fn version(&self) -> Version {
        (self.revision, self.dump_date)
    }

    fn note(&mut self, triple: &EntityTriple<'_>) {
        self.revision = self.revision.max(revision_in(triple.terms));
        match (triple.terms[0], triple.terms[1].vocab()) {
            (Term::Entity(_), Some(Vocab::Type)) => self.is_typed = true,
            (_, Some(Vocab::SameAs)) => self.is_redirect = true,
            (_, Some(Vocab::About)) => self.has_about = true,
            (_, Some(Vocab::StatementCount)) => self.counts_statements = true,
            (_, Some(Vocab::SitelinkCount)) => self.counts_sitelinks = true,
            _ => {}
        }
    }

    /// Whether it says what the entity is. Triples without that only add to an entity that is described elsewhere.
    fn describes_entity(&self) -> bool {
        self.is_typed || self.is_redirect
    }
}

/// What a triple belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The copy with this index.
    Copy(usize),
    /// It belongs to no copy, and is added to whichever is kept. A repaired line from a rejects file is an example.
    Addition,
    /// It lies outside the blocks of an input that has several revisions.
    Unplaced,
}

#[derive(Default)]
pub struct Copies {
    /// In order of origin.
    pub all: Vec<EntityCopy>,
    /// For each input with a copy, what its triples outside the blocks in `all` belong to.
    outside: Vec<(u16, Source)>,
}

impl Copies {
    /// From the triples of `root` for which [`EntityTriple::decides_merge`] holds.
    pub fn find(root: EntityId, inputs: &[Input], mut deciding: Vec<EntityTriple<'_>>) -> Result<Self> {
        deciding.retain(|triple| triple.owner() == Some(root));
        deciding.sort_by_key(|triple| triple.origin);
        let mut found = Vec::new();
        for triples in deciding.chunk_by(|a, b| a.origin.input == b.origin.input) {
            let input = &inputs[usize::from(triples[0].origin.input)];
            let (mut copies, outside) = if input.is_json { in_json(triples) } else { in_rdf(root, input, triples)? };
            if let Some(last) = copies.last_mut() {
                last.is_cut = input.info.cut_entity == Some(root);
            }
            found.push((input, copies, outside));
        }
        // If an entity's revision and its type are in different inputs, those are pieces of one split file.
        let mut revised = found.iter().flat_map(|(_, copies, _)| copies).filter(|copy| copy.revision.is_some());
        let is_split = revised.clone().next().is_some() && !revised.any(EntityCopy::describes_entity);

        let mut result = Self::default();
        for (input, copies, outside) in found {
            let Some(first) = copies.first() else { continue };
            if is_split && !input.is_json && copies.iter().all(|copy| copy.revision.is_none()) {
                continue;
            }
            result.outside.push((first.origin.input, outside.unwrap_or(Source::Copy(result.all.len()))));
            result.all.extend(copies);
        }
        result.date_copies_without_revision(inputs);
        Ok(result)
    }

    fn date_copies_without_revision(&mut self, inputs: &[Input]) {
        let date = |copy: &EntityCopy| Date::parse(inputs[usize::from(copy.origin.input)].info.date.as_deref()?);
        if self.all.iter().all(|copy| copy.revision.is_some() || date(copy).is_some()) {
            self.all.iter_mut().filter(|copy| copy.revision.is_none()).for_each(|copy| copy.dump_date = date(copy));
        }
    }

    #[inline]
    pub fn source_of(&self, origin: Origin) -> Source {
        if let Ok(index) = self.all.binary_search_by_key(&origin, |copy| copy.origin) {
            return Source::Copy(index);
        }
        let found = self.outside.binary_search_by_key(&origin.input, |(input, _)| *input);
        found.map_or(Source::Addition, |index| self.outside[index].1)
    }
}

/// One input's copies, and what its triples outside their blocks belong to. `None` means the first copy.
type Found = (Vec<EntityCopy>, Option<Source>);

/// The copy that each of the entity's blocks makes, and one for all that lies outside them.
fn by_block(triples: &[EntityTriple<'_>]) -> (BTreeMap<u32, EntityCopy>, EntityCopy) {
    let input = triples[0].origin.input;
    let openings = triples.iter().filter(|triple| triple.is_opening()).map(|triple| triple.origin.block);
    let mut blocks = BTreeMap::from_iter(openings.map(|block| (block, EntityCopy::new(input, block))));
    let mut outside = EntityCopy::new(input, Origin::OUTSIDE);
    for triple in triples {
        blocks.get_mut(&triple.origin.block).unwrap_or(&mut outside).note(triple);
    }
    (blocks, outside)
}

/// An API reply gives a redirect no revision, so the redirect takes the revision that its target has in that reply.
fn in_json(triples: &[EntityTriple<'_>]) -> Found {
    let (blocks, mut redirect) = by_block(triples);
    redirect.revision = triples.iter().filter_map(EntityTriple::target_revision).max();
    (blocks.into_values().chain(redirect.is_redirect.then_some(redirect)).collect(), Some(Source::Addition))
}

fn in_rdf(root: EntityId, input: &Input, triples: &[EntityTriple<'_>]) -> Result<Found> {
    let (blocks, outside) = by_block(triples);
    let revisions = BTreeSet::from_iter(triples.iter().filter_map(|triple| revision_in(triple.terms)));
    let fits_its_block = |triple: &EntityTriple<'_>| {
        blocks
            .get(&triple.origin.block)
            .is_some_and(|block| revision_in(triple.terms).is_none_or(|revision| Some(revision) == block.revision))
    };
    let all = |test: fn(&EntityCopy) -> bool| blocks.values().all(test);
    let is_in_blocks = blocks.len() > 1
        && triples.iter().filter(|triple| matches!(triple.terms[0], Term::Data(_))).all(fits_its_block)
        && (all(|block| block.has_about) || all(|block| !block.has_about && block.revision.is_some()))
        && (all(EntityCopy::describes_entity) || all(|block| !block.describes_entity()) && !outside.is_typed);
    if is_in_blocks {
        let differ = revisions.len() > usize::from(all(|block| block.revision.is_some()));
        return Ok((blocks.into_values().collect(), differ.then_some(Source::Unplaced)));
    }
    if revisions.len() > 1 {
        return Err(Error::MixedRevisions { input: input.info.name.clone(), entity: root });
    }
    let mut whole = EntityCopy::new(outside.origin.input, Origin::OUTSIDE);
    triples.iter().for_each(|triple| whole.note(triple));
    Ok((Vec::from_iter((whole.revision.is_some() || whole.describes_entity()).then_some(whole)), None))
}
