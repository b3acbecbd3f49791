//! The changes between two stores, as Wikibase would have reported them.

mod aspects;

use std::collections::BTreeMap;
use std::io::Write;
use std::iter::Peekable;

use hashbrown::DefaultHashBuilder;
use serde::Serialize;
use wikimill_disk::{Resources, run_ordered};
use wikimill_model::{EntityId, EntityKind};
use wikimill_store::{Content, EntitySet, Fingerprinter, Store};

use crate::error::{Error, Result};
use wikimill_usage::dispatch::{Action, CompactDiff};

/// Entities of each store that a worker compares at a time. More read each page less often, and hold more changes.
const ENTITIES_PER_JOB: usize = 4096;

/// Where each entity has a page of its own, so many pages stay in a reader's cache from one look to the next.
const SCATTERED_PER_JOB: usize = 32;
const ENTITIES_PER_PAGE: usize = 100;

/// Two readers' caches, and the changes of two jobs.
const BYTES_PER_THREAD: usize = 96 << 20;

/// What a diff has found so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiffSummary {
    /// Ids that either store has, without those that two copies of one store are known to share.
    pub compared: u64,
    pub created: u64,
    pub updated: u64,
    pub deleted: u64,
    pub merged: u64,
}

impl std::ops::AddAssign for DiffSummary {
    fn add_assign(&mut self, other: Self) {
        self.compared += other.compared;
        self.created += other.created;
        self.updated += other.updated;
        self.deleted += other.deleted;
        self.merged += other.merged;
    }
}

/// Writes a JSON line for each entity that differs, in order of id. Call [`Store::check_comparable`] first.
///
/// `progress` gets the number of entities compared, and about how many there are.
pub fn diff(
    old: &Store,
    new: &Store,
    resources: &Resources,
    out: &mut (impl Write + Send),
    progress: impl FnMut(u64, u64) + Send,
) -> Result<DiffSummary> {
    // A store and an earlier copy of it differ only in what was updated since.
    diff_among(old, new, old.differences(new)?.as_deref(), resources, out, progress)
}

/// As [`diff`]. If there are `candidates`, which must ascend, it compares only those.
pub fn diff_among(
    old: &Store,
    new: &Store,
    candidates: Option<&[EntityId]>,
    resources: &Resources,
    out: &mut (impl Write + Send),
    mut progress: impl FnMut(u64, u64) + Send,
) -> Result<DiffSummary> {
    let (stores, hasher) = ([old, new], DefaultHashBuilder::default());
    let known = if candidates.is_some() { Default::default() } else { [old.known()?, new.known()?] };
    let expected =
        known.iter().map(EntitySet::len).chain(candidates.iter().map(|ids| ids.len() as u64)).max().unwrap_or(0);
    let ids_of = |side: usize| {
        stores[side].ids(&known[side]).chain(candidates.into_iter().flatten().copied().map(Ok)).peekable()
    };
    let (mut left, mut total) = ([0, 1].map(ids_of), DiffSummary::default());
    let compare = |(): &mut (), ids: Vec<EntityId>| compare(stores, &ids, candidates.is_some(), &hasher);
    let job_size = match candidates {
        Some(ids) => (SCATTERED_PER_JOB * ENTITIES_PER_PAGE * ids.len()
            / (1 + old.manifest().counts.entities as usize))
            .clamp(SCATTERED_PER_JOB, ENTITIES_PER_JOB),
        None => ENTITIES_PER_JOB,
    };
    let threads = resources.threads_within(BYTES_PER_THREAD).min(expected.div_ceil(job_size as u64).max(1) as usize);
    run_ordered(
        threads,
        || next_job(&mut left, job_size),
        || (),
        compare,
        |(lines, found): (Vec<u8>, DiffSummary)| {
            out.write_all(&lines).map_err(Error::Output)?;
            total += found;
            progress(total.compared.min(expected), expected);
            Ok(())
        },
    )?;
    Ok(total)
}

/// Takes the next ids that either store has. A lexeme stays together with its forms and senses.
fn next_job(
    left: &mut [Peekable<impl Iterator<Item = wikimill_store::Result<EntityId>>>; 2],
    size: usize,
) -> Result<Option<Vec<EntityId>>> {
    let mut job: Vec<EntityId> = Vec::new();
    loop {
        left.iter_mut().find_map(|ids| ids.next_if(Result::is_err)).transpose()?;
        let next = left.iter_mut().filter_map(|ids| ids.peek()?.as_ref().ok().copied()).min();
        let fits = |id: &EntityId| job.len() < size || job.last().is_some_and(|last| last.number() == id.number());
        let Some(id) = next.filter(fits) else { return Ok((!job.is_empty()).then_some(job)) };
        left.iter_mut().for_each(|ids| _ = ids.next_if(|next| next.as_ref().is_ok_and(|&next| next == id)));
        job.push(id);
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Absent,
    Redirect(EntityId),
    /// With a hash of its content.
    Present(u64),
}

#[derive(Serialize)]
struct Line {
    r#type: String,
    object_id: EntityId,
    #[serde(rename = "compactDiff")]
    diff: CompactDiff,
    #[serde(skip_serializing_if = "Option::is_none")]
    redirect: Option<EntityId>,
}

/// Hashes each side in its own storage order, and then looks closely at the few entities that differ. Entities that
/// `are_updated` nearly all differ, so they are not hashed first.
fn compare(
    stores: [&Store; 2],
    ids: &[EntityId],
    are_updated: bool,
    hasher: &DefaultHashBuilder,
) -> Result<(Vec<u8>, DiffSummary)> {
    let (readers, mut fingerprinter) = (stores.map(Store::reader), Fingerprinter::new(hasher));
    let mut states = BTreeMap::<EntityId, [State; 2]>::new();
    for (side, reader) in readers.iter().enumerate() {
        reader.visit(ids, |entity| {
            states.entry(entity.id()).or_default()[side] = match reader.store().redirect_of(entity.id())? {
                Some(_) => State::Redirect(reader.store().resolve(entity.id())?),
                None if are_updated && !entity.id().kind().is_part() => State::Present(side as u64),
                None => State::Present(fingerprinter.hash(reader, entity)?),
            };
            Ok(())
        })?;
    }
    // Of an entity outside a subset, only what both stores brought along can be compared.
    for (&id, sides) in states.iter_mut().filter(|_| stores.iter().any(|store| store.manifest().may_have_stubs())) {
        match [stores[0].is_stub(id)?, stores[1].is_stub(id)?] {
            [true, false] => sides[0] = State::Absent,
            [false, true] => sides[1] = State::Absent,
            _ => {}
        }
    }
    let (mut lines, mut found) = (Vec::new(), DiffSummary { compared: states.len() as u64, ..DiffSummary::default() });
    for (&id, &[before, after]) in &states {
        let mut parts = states.range(id..).skip(1).take_while(|(part, _)| part.number() == id.number());
        let part_changed = id.kind() == EntityKind::Lexeme && parts.any(|(part, [a, b])| part.root() == id && a != b);
        if before == after && !part_changed {
            continue;
        }
        let (action, count) = match (before, after) {
            (State::Absent, State::Present(_)) => (Action::Add, &mut found.created),
            (State::Redirect(_), State::Present(_)) => (Action::Restore, &mut found.created),
            (State::Present(_), State::Absent) => (Action::Remove, &mut found.deleted),
            (State::Present(_), State::Redirect(_)) => (Action::Remove, &mut found.merged),
            _ => (Action::Update, &mut found.updated),
        };
        let mut content = |side: usize, state| match (state, readers[side].entity(id)?) {
            (State::Present(_), Some(entity)) => fingerprinter.content(&readers[side], &entity).map(Some),
            _ => Ok(None),
        };
        let mut diff = match (content(0, before)?, content(1, after)?) {
            // The id leads elsewhere now. Wikibase says nothing, and leaves the pages that followed it stale.
            (None, None) => aspects::compare(Content::default(), Content::default(), true),
            (old, new) => aspects::compare(old.unwrap_or_default(), new.unwrap_or_default(), part_changed),
        };
        // Every item has a type, whose coming and going is no change of its own.
        diff.other &= action == Action::Update || !matches!(id.kind(), EntityKind::Item | EntityKind::Property);
        if action == Action::Update && diff.is_empty() {
            continue;
        }
        *count += 1;
        let kind = id.kind().name();
        let redirect = if let State::Redirect(target) = after { Some(target) } else { None };
        let line = Line { r#type: format!("wikibase-{kind}~{}", action.as_str()), object_id: id, diff, redirect };
        serde_json::to_writer(&mut lines, &line).expect("a change always serializes");
        lines.push(b'\n');
    }
    Ok((lines, found))
}
