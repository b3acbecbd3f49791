//! Compares some entities of two stores. Each store is read in its own order, so that no page is decompressed twice.

use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashMap};
use serde::Serialize;
use wikimill_model::{EntityId, EntityKind};
use wikimill_store::{Content, Fingerprinter, Store};
use wikimill_usage::dispatch::Action;

use super::DiffSummary;
use super::aspects::{self, Aspects};
use crate::error::Result;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Absent,
    Redirect(EntityId),
    /// With a hash of its content.
    Present(u64),
}

/// An entity that needs a close look.
#[derive(Clone, Copy)]
struct Suspect {
    id: EntityId,
    states: [State; 2],
    /// One of its forms or senses differs.
    part_changed: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    r#type: String,
    object_id: EntityId,
    #[serde(rename = "compactDiff")]
    diff: Aspects<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redirect: Option<EntityId>,
}

/// The changes, in the order in which they were found.
#[derive(Default)]
struct Lines {
    text: Vec<u8>,
    places: Vec<(EntityId, Range<usize>)>,
    summary: DiffSummary,
}

pub struct Comparison<'a> {
    stores: [&'a Store; 2],
    fingerprinter: Fingerprinter<'a>,
    /// For the contents of the new store, which wait while the old one is read.
    memory: usize,
    lines: Lines,
}

impl<'a> Comparison<'a> {
    pub fn new(stores: [&'a Store; 2], hasher: &'a DefaultHashBuilder, memory: usize) -> Self {
        Self { stores, fingerprinter: Fingerprinter::new(hasher), memory, lines: Lines::default() }
    }

    /// The changes of `ids`, which ascend, as JSON lines in that order.
    pub fn of(mut self, ids: &[EntityId], are_updated: bool) -> Result<(Vec<u8>, DiffSummary)> {
        let (states, mut suspects) = (self.states_of(ids, are_updated)?, Vec::new());
        for (index, (&id, &[before, after])) in ids.iter().zip(&states).enumerate() {
            let mut parts =
                ids.iter().zip(&states).skip(index + 1).take_while(|(part, _)| part.number() == id.number());
            let part_changed =
                id.kind() == EntityKind::Lexeme && parts.any(|(part, [a, b])| part.root() == id && a != b);
            suspects.extend((before != after || part_changed).then_some(Suspect {
                id,
                states: [before, after],
                part_changed,
            }));
        }
        self.look_closely(&suspects)?;
        let Lines { text, mut places, summary } = self.lines;
        let mut ordered = Vec::with_capacity(text.len());
        places.sort_unstable_by_key(|place| place.0);
        places.into_iter().for_each(|(_, place)| ordered.extend_from_slice(&text[place]));
        Ok((ordered, summary))
    }

    /// Entities that `are_updated` nearly all differ, so they are not hashed first.
    fn states_of(&mut self, ids: &[EntityId], are_updated: bool) -> Result<Vec<[State; 2]>> {
        let (stores, mut states) = (self.stores, vec![[State::Absent; 2]; ids.len()]);
        let is_hashed = |id: EntityId| !are_updated || id.kind().is_part();
        let hashed = Vec::from_iter(ids.iter().copied().filter(|&id| is_hashed(id)));
        for (side, store) in stores.into_iter().enumerate() {
            let (reader, redirect) =
                (store.reader(), |id| store.redirect_of(id)?.map(|_| store.resolve(id)).transpose());
            for (&id, states) in ids.iter().zip(&mut states).filter(|&(&id, _)| !is_hashed(id)) {
                if store.knows(id)? {
                    states[side] = redirect(id)?.map_or(State::Present(side as u64), State::Redirect);
                }
            }
            reader.visit_once(&hashed, |entity| {
                states[ids.partition_point(|&id| id < entity.id())][side] = match redirect(entity.id())? {
                    Some(target) => State::Redirect(target),
                    None => State::Present(self.fingerprinter.hash(&reader, entity)?),
                };
                Ok(())
            })?;
        }
        self.lines.summary.compared = states.iter().filter(|&&states| states != [State::Absent; 2]).count() as u64;
        // Of an entity outside a subset, only what both stores brought along can be compared.
        if stores.iter().any(|store| store.manifest().may_have_stubs()) {
            for (&id, sides) in ids.iter().zip(&mut states) {
                match [stores[0].is_stub(id)?, stores[1].is_stub(id)?] {
                    [true, false] => sides[0] = State::Absent,
                    [false, true] => sides[1] = State::Absent,
                    _ => {}
                }
            }
        }
        Ok(states)
    }

    /// Holds as many contents of the new store as fit, compares them with the old store's, and goes on.
    fn look_closely(&mut self, suspects: &[Suspect]) -> Result<()> {
        let Self { stores: [old, new], fingerprinter, memory, lines } = self;
        let index_of = |id| suspects.partition_point(|suspect| suspect.id < id);
        let is_in = |side: usize, suspect: &Suspect| matches!(suspect.states[side], State::Present(_));
        let ids_in = |side| Vec::from_iter(suspects.iter().filter(|each| is_in(side, each)).map(|each| each.id));
        let (none, old_reader, new_reader) = (Content::default(), old.reader(), new.reader());
        // The contents are freed together and in the order in which they came, which is far quicker than at random.
        let compare_with_old =
            |fingerprinter: &mut Fingerprinter, lines: &mut Lines, held: Vec<(EntityId, Content)>| {
                let contents = HashMap::<_, _>::from_iter(held.iter().map(|(id, content)| (*id, content)));
                let mut ids = Vec::from_iter(contents.keys().copied());
                ids.sort_unstable();
                old_reader.visit_once(&ids, |entity| {
                    let before = fingerprinter.content(&old_reader, entity)?;
                    lines.add(suspects[index_of(entity.id())], &before, contents[&entity.id()]);
                    Ok(())
                })
            };
        let (mut held, mut bytes) = (Vec::new(), 0);
        new_reader.visit_once(&ids_in(1), |entity| {
            let (suspect, content) = (suspects[index_of(entity.id())], fingerprinter.content(&new_reader, entity)?);
            if !is_in(0, &suspect) {
                lines.add(suspect, &none, &content);
                return Ok(());
            }
            bytes += content.bytes();
            held.push((suspect.id, content));
            if bytes > *memory {
                bytes = 0;
                compare_with_old(fingerprinter, lines, std::mem::take(&mut held))?;
            }
            Ok(())
        })?;
        for &suspect in suspects.iter().filter(|suspect| !is_in(1, suspect)) {
            match is_in(0, &suspect) {
                true => held.push((suspect.id, Content::default())),
                false => lines.add(suspect, &none, &none),
            }
        }
        Ok(compare_with_old(fingerprinter, lines, held)?)
    }
}

impl Lines {
    fn add(&mut self, Suspect { id, states: [before, after], part_changed }: Suspect, old: &Content, new: &Content) {
        let (action, count) = match (before, after) {
            (State::Absent, State::Present(_)) => (Action::Add, &mut self.summary.created),
            (State::Redirect(_), State::Present(_)) => (Action::Restore, &mut self.summary.created),
            (State::Present(_), State::Absent) => (Action::Remove, &mut self.summary.deleted),
            (State::Present(_), State::Redirect(_)) => (Action::Remove, &mut self.summary.merged),
            _ => (Action::Update, &mut self.summary.updated),
        };
        // Wikibase says nothing of such an id, and leaves the pages that followed it stale.
        let leads_elsewhere = !matches!((before, after), (State::Present(_), _) | (_, State::Present(_)));
        let mut diff = aspects::compare(old, new, part_changed || leads_elsewhere);
        // Every item has a type, whose coming and going is no change of its own.
        diff.other &= action == Action::Update || !matches!(id.kind(), EntityKind::Item | EntityKind::Property);
        if action == Action::Update && aspects::is_empty(&diff) {
            return;
        }
        *count += 1;
        let r#type = ["wikibase-", id.kind().name(), "~", action.as_str()].concat();
        let (start, redirect) =
            (self.text.len(), if let State::Redirect(target) = after { Some(target) } else { None });
        serde_json::to_writer(&mut self.text, &Line { r#type, object_id: id, diff, redirect })
            .expect("a change always serializes");
        self.text.push(b'\n');
        self.places.push((id, start..self.text.len()));
    }
}
