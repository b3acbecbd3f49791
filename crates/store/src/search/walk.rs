//! Walks the FST of titles or names as far as a query allows, and the few keys behind a leaf. All keys below a node have
//! consecutive numbers, so a match is a range, however many keys it has.

use std::ops::{ControlFlow, Range, RangeInclusive};

use fst::raw::{Fst, Node, Transition};
use wikimill_disk::{IoContext, KeyTable, Malformed, Shard, shared_length};
use wikimill_model::name::is_east_asian;
use wikimill_segment::Result;

use super::typos::{Automaton, State};

/// What is searched for.
pub struct Walk<'a> {
    /// The bytes that the keys have before their text.
    pub scope: &'a [u8],
    pub automaton: &'a Automaton,
    /// The query must match all of a text, and not just its beginning.
    pub is_whole: bool,
    /// For keys that are not folded already. Without it, a mistyped first letter is looked for only in its own alphabet.
    pub fold: Option<fn(char) -> char>,
}

/// How far into a key the walk is.
#[derive(Clone, Copy)]
struct Position {
    bytes: usize,
    state: State,
    /// The bytes of a letter that is not complete.
    partial: [u8; 4],
    partial_bytes: usize,
}

enum Verdict {
    Match,
    Miss,
    Open(Position),
}

struct OpenShard<'a> {
    first_number: u64,
    keys: Shard<'a>,
    stems: Fst<&'a [u8]>,
}

#[derive(Default)]
struct Found {
    ranges: Vec<Range<u64>>,
    key: Vec<u8>,
}

/// A set of bytes.
#[derive(Clone, Copy, Default)]
struct Bytes([u64; 4]);

impl FromIterator<u8> for Bytes {
    #[inline]
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::default();
        bytes.into_iter().for_each(|byte| set.0[usize::from(byte / 64)] |= 1 << (byte % 64));
        set
    }
}

impl Iterator for Bytes {
    type Item = u8;

    #[inline]
    fn next(&mut self) -> Option<u8> {
        let (index, word) = self.0.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
        let bit = word.trailing_zeros() as u8;
        *word &= *word - 1;
        Some(64 * index as u8 + bit)
    }
}

fn utf8(letter: char) -> [u8; 4] {
    let mut bytes = [0; 4];
    letter.encode_utf8(&mut bytes);
    bytes
}

/// The letters that someone may type in place of this one: its run of 128 in Unicode, but no other Chinese character.
fn alphabet_of(letter: char) -> RangeInclusive<char> {
    let [first, last] = [letter as u32 & !127, letter as u32 | 127].map(|end| char::from_u32(end).unwrap_or(letter));
    if is_east_asian(letter) && letter > 'ヿ' { letter..=letter } else { first..=last }
}

impl Walk<'_> {
    /// The numbers of the keys that match, ascending.
    pub fn ranges(&self, keys: &KeyTable) -> Result<Vec<Range<u64>>> {
        let mut found = Found::default();
        if keys.count() > 0 {
            let last = keys.shard_of(&[self.scope, &[u8::MAX]].concat())?;
            self.bisect(keys, keys.shard_of(self.scope)?..last + 1, &mut found)?;
        }
        Ok(found.ranges)
    }

    /// Most shards are decided together, by what all their keys begin with, and are never read.
    fn bisect(&self, keys: &KeyTable, shards: Range<u64>, found: &mut Found) -> Result<()> {
        let is_last = shards.end == keys.blobs().count();
        let numbers =
            keys.blobs().key(shards.start)?..if is_last { keys.count() } else { keys.blobs().key(shards.end)? };
        let (first, next) = (keys.first_key(shards.start)?, if is_last { &[] } else { keys.first_key(shards.end)? });
        let (shared, start) = (shared_length(first, next), self.start());
        let between = first.get(shared).map_or(0, |&byte| byte)..=next.get(shared).map_or(u8::MAX, |&byte| byte);
        let may_go_on = |at| {
            self.ends_in_match(at)
                || self.next_bytes(at).is_none_or(|mut bytes| bytes.any(|byte| between.contains(&byte)))
        };
        match self.follow(start, &first[..shared]) {
            Verdict::Match => found.ranges.push(numbers),
            Verdict::Open(at) if may_go_on(at) && shards.end > shards.start + 1 => {
                let middle = shards.start.midpoint(shards.end);
                self.bisect(keys, shards.start..middle, found)?;
                self.bisect(keys, middle..shards.end, found)?;
            }
            Verdict::Open(at) if may_go_on(at) => {
                let ((first_number, shard), path) = (keys.shard(shards.start)?, keys.blobs().path());
                let shard = OpenShard { first_number, stems: shard.stems().at(path)?, keys: shard };
                self.descend(&shard, shard.stems.root(), numbers, start, found).at(path)?;
            }
            Verdict::Open(_) | Verdict::Miss => {}
        }
        Ok(())
    }

    fn descend(
        &self,
        shard: &OpenShard<'_>,
        node: Node<'_>,
        numbers: Range<u64>,
        at: Position,
        found: &mut Found,
    ) -> Result<(), Malformed> {
        if node.is_empty() {
            return self.try_each(shard, numbers, at, found);
        }
        if node.is_final() && self.ends_in_match(at) {
            found.ranges.push(numbers.start..numbers.start + 1);
        }
        let mut take = |index: usize| {
            let Transition { inp, out, addr } = node.transition(index);
            let below = || {
                let end = (index + 1 < node.len()).then(|| numbers.start + node.transition(index + 1).out.value());
                numbers.start + out.value()..end.unwrap_or(numbers.end)
            };
            match self.step(at, inp) {
                Verdict::Match => found.ranges.push(below()),
                Verdict::Open(next) => self.descend(shard, shard.stems.node(addr), below(), next, found)?,
                Verdict::Miss => {}
            }
            Ok(())
        };
        match self.next_bytes(at) {
            Some(bytes) => bytes.filter_map(|byte| node.find_input(byte)).try_for_each(take),
            None => (0..node.len()).try_for_each(&mut take),
        }
    }

    fn try_each(
        &self,
        shard: &OpenShard<'_>,
        numbers: Range<u64>,
        at: Position,
        found: &mut Found,
    ) -> Result<(), Malformed> {
        let [start, end] =
            [numbers.start, numbers.end].map(|number| number.saturating_sub(shard.first_number) as usize);
        let scanned = shard.keys.scan(start..end, &mut found.key, |key, place| {
            let matches = match self.follow(at, key.get(at.bytes..).unwrap_or_default()) {
                Verdict::Match => true,
                Verdict::Open(end) => self.ends_in_match(end),
                Verdict::Miss => false,
            };
            let number = shard.first_number + place as u64;
            found.ranges.extend(matches.then_some(number..number + 1));
            ControlFlow::Continue(())
        });
        scanned.map(drop)
    }

    fn start(&self) -> Position {
        Position { bytes: 0, state: self.automaton.start(), partial: [0; 4], partial_bytes: 0 }
    }

    #[inline]
    fn ends_in_match(&self, at: Position) -> bool {
        self.is_whole
            && at.bytes >= self.scope.len()
            && at.partial_bytes == 0
            && self.automaton.typos_at(at.state).is_some()
    }

    /// The only bytes that can follow, if those are few.
    #[inline]
    fn next_bytes(&self, at: Position) -> Option<Bytes> {
        if let Some(&byte) = self.scope.get(at.bytes) {
            return Some(Bytes::from_iter([byte]));
        }
        let taken = at.partial_bytes;
        let byte_of =
            |letter| Some(utf8(letter)).filter(|bytes| bytes[..taken] == at.partial[..taken]).map(|bytes| bytes[taken]);
        match self.automaton.next_letters(at.state) {
            _ if self.fold.is_some() => None,
            Some(letters) => Some(letters.filter_map(byte_of).collect()),
            None if at.state.read == 0 => Some(
                alphabet_of(self.automaton.letter(0)?).chain(self.automaton.letter(1)).filter_map(byte_of).collect(),
            ),
            None => None,
        }
    }

    #[inline]
    fn follow(&self, mut at: Position, bytes: &[u8]) -> Verdict {
        for &byte in bytes {
            match self.step(at, byte) {
                Verdict::Open(next) => at = next,
                decided => return decided,
            }
        }
        Verdict::Open(at)
    }

    #[inline(always)]
    fn step(&self, mut at: Position, byte: u8) -> Verdict {
        at.bytes += 1;
        if let Some(&wanted) = self.scope.get(at.bytes - 1) {
            if byte != wanted {
                return Verdict::Miss;
            } else if at.bytes < self.scope.len() {
                return Verdict::Open(at);
            }
        } else {
            let letter = match byte {
                // A title's irregular URL follows.
                0 => return Verdict::Miss,
                1..0x80 => char::from(byte),
                _ => {
                    at.partial[at.partial_bytes] = byte;
                    at.partial_bytes += 1;
                    if at.partial_bytes < (at.partial[0].leading_ones() as usize).min(4) {
                        return Verdict::Open(at);
                    }
                    let bytes = &at.partial[..std::mem::take(&mut at.partial_bytes)];
                    let Some(letter) = str::from_utf8(bytes).ok().and_then(|text| text.chars().next()) else {
                        return Verdict::Miss;
                    };
                    letter
                }
            };
            if at.state.read == 0 && self.fold.is_none() && !self.may_start_with(letter) {
                return Verdict::Miss;
            }
            match self.automaton.step(at.state, self.fold.map_or(letter, |fold| fold(letter))) {
                Some(state) => at.state = state,
                None => return Verdict::Miss,
            }
        }
        if !self.is_whole && self.automaton.typos_at(at.state).is_some() { Verdict::Match } else { Verdict::Open(at) }
    }

    fn may_start_with(&self, letter: char) -> bool {
        self.automaton.letter(0).is_none_or(|first| alphabet_of(first).contains(&letter))
            || self.automaton.letter(1) == Some(letter)
    }
}
