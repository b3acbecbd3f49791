//! Takes the deletions and merges out of JSON lines. They may have no revision, so their place in the file orders them.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use memchr::memmem;
use serde::Deserialize;
use serde::de::IgnoredAny;
use wikimill_disk::lock;
use wikimill_model::EntityId;
use wikimill_segment::Layers;

use crate::Result;

/// A longer line is neither a deletion nor a merge.
const MAX_REMOVAL_BYTES: usize = 1024;

/// The longest line that is looked at. Wikibase's entities take 3 MB at most.
const MAX_LINE_BYTES: u64 = 8 << 20;

#[derive(Deserialize)]
struct Line {
    id: Option<EntityId>,
    missing: Option<IgnoredAny>,
    entity: Option<EntityId>,
    redirect: Option<EntityId>,
    lastrevid: Option<u64>,
}

/// The last removal of an id in a file.
struct Removal {
    /// The line of a merge. A deletion has none.
    redirect: Option<Vec<u8>>,
    revision: Option<u64>,
    /// The highest revision of the entity in the lines before it.
    before: Option<u64>,
}

#[derive(Default)]
struct Seen {
    removals: BTreeMap<EntityId, Removal>,
    /// The highest revision of each entity since its last removal. One without a revision has 0.
    revisions: HashMap<EntityId, u64>,
}

#[derive(Clone, Default)]
pub struct Removals(Arc<Mutex<Seen>>);

/// The text with a blank line for each removal, so that lines keep their numbers.
struct Entities<R> {
    text: R,
    line: Vec<u8>,
    passed: usize,
    removals: Removals,
}

impl Removals {
    /// The removals are known once the reader has been read to its end.
    pub fn separate(text: impl BufRead + Send + 'static) -> (impl Read + Send + 'static, Self) {
        let removals = Self::default();
        (Entities { text, line: Vec::new(), passed: 0, removals: removals.clone() }, removals)
    }

    /// Those that no later line undoes: the lines of the merges, and the deleted ids. `store` is as it was before.
    pub fn standing(&self, store: &Layers) -> Result<(Vec<u8>, Vec<EntityId>)> {
        let (seen, mut redirects, mut deletions) = (lock(&self.0), Vec::new(), Vec::new());
        let stored = store.revisions_of(&Vec::from_iter(seen.removals.keys().copied()))?;
        for ((&id, removal), stored) in seen.removals.iter().zip(stored) {
            let (last, after) =
                (removal.before.max(stored).max(store.removed_revision(id)?), seen.revisions.get(&id).copied());
            match &removal.redirect {
                // A restored entity comes back with its old revision, whereas undoing a merge is an edit.
                None if after.is_some() && after >= last => {}
                None => deletions.push(id),
                Some(_) if after > last.max(removal.revision) => {}
                Some(line) => redirects.extend(line.iter().chain(b"\n")),
            }
        }
        Ok((redirects, deletions))
    }

    /// Returns whether the line is a removal.
    fn note(&self, line: &[u8]) -> bool {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        let (line, mut seen) = (line.strip_suffix(b",").unwrap_or(line), lock(&self.0));
        let quick = entity_at_a_glance(line).filter(|_| line.len() > MAX_REMOVAL_BYTES);
        let (id, redirect, revision) = match quick.or_else(|| serde_json::from_slice(line).ok()) {
            Some(Line { id: Some(id), missing: Some(_), .. }) if !id.kind().is_part() => (id, None, None),
            Some(Line { id: None, entity: Some(id), redirect: Some(target), lastrevid, .. }) if id != target => {
                (id, Some(line.to_vec()), lastrevid)
            }
            Some(Line { id: Some(id), missing: None, lastrevid, .. }) => {
                let highest = seen.revisions.entry(id).or_default();
                *highest = lastrevid.unwrap_or(0).max(*highest);
                return false;
            }
            _ => return false,
        };
        let earlier = seen.removals.remove(&id);
        let before = seen.revisions.remove(&id).max(earlier.as_ref().and_then(|earlier| earlier.before));
        let removal = match earlier {
            Some(newer) if revision.is_some() && newer.revision > revision => {
                seen.revisions.extend(Some(id).zip(before));
                newer
            }
            _ => Removal { redirect, revision, before },
        };
        seen.removals.insert(id, removal);
        true
    }
}

/// Wikibase writes an entity's id first or after its type. That saves parsing the line twice.
fn entity_at_a_glance(line: &[u8]) -> Option<Line> {
    let starts = [&br#"{"type":"item","id":""#[..], br#"{"type":"lexeme","id":""#, br#"{"id":""#];
    let rest = starts.iter().find_map(|start| line.strip_prefix(*start))?;
    let id = EntityId::parse(&rest[..memchr::memchr(b'"', rest)?])?;
    let key = br#""lastrevid":"#;
    let number = memmem::rfind(line, key).map(|at| &line[at + key.len()..]);
    let lastrevid = number.and_then(|text| serde_json::Deserializer::from_slice(text).into_iter().next()?.ok());
    Some(Line { id: Some(id), missing: None, entity: None, redirect: None, lastrevid })
}

impl<R: BufRead> Read for Entities<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.passed == self.line.len() {
            self.line.clear();
            self.passed = 0;
            self.text.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)?;
            if self.removals.note(&self.line) {
                self.line.splice(.., *b"\n");
            }
        }
        let count = (&self.line[self.passed..]).read(buffer)?;
        self.passed += count;
        Ok(count)
    }
}
