//! Walks the titles' FST as far as a query allows, and the few titles behind a leaf. All titles below a node have
//! consecutive numbers, so a match is a range, however many titles it has.

use std::ops::{ControlFlow, Range};

use fst::raw::{Fst, Node};
use wikimill_disk::{IoContext, KeyTable, Malformed, Shard, shared_length};
use wikimill_segment::Result;

use super::distance::Distance;

/// The bytes of a key before the title: the site's number.
const SITE_BYTES: usize = 2;

pub struct Walk {
    distance: Distance,
    typos: u16,
    site: [u8; SITE_BYTES],
    key: Vec<u8>,
    found: Vec<Range<u64>>,
    spelled: Vec<u8>,
}

struct OpenShard<'a> {
    first_number: u64,
    keys: Shard<'a>,
    stems: Fst<&'a [u8]>,
}

enum Verdict {
    Match,
    Miss,
    Open,
}

impl Walk {
    /// The numbers of the site's titles that begin with `query`, but for at most so many typos, ascending.
    pub fn ranges(titles: &KeyTable, site: u16, query: &[char], typos: u16) -> Result<Vec<Range<u64>>> {
        let distance = Distance::new(query.to_vec());
        let mut walk =
            Self { distance, typos, site: site.to_be_bytes(), key: Vec::new(), found: Vec::new(), spelled: Vec::new() };
        let shards = titles.blobs().count();
        let last = titles.shard_of(&[walk.site[0], walk.site[1], u8::MAX])?;
        for shard in titles.shard_of(&walk.site)?..shards.min(last + 1) {
            let is_last = shard + 1 == shards;
            let numbers =
                titles.blobs().key(shard)?..if is_last { titles.count() } else { titles.blobs().key(shard + 1)? };
            // Most shards are decided by what all their keys begin with, and are never read.
            let (first, next) = (titles.first_key(shard)?, if is_last { &[] } else { titles.first_key(shard + 1)? });
            match walk.try_out(&first[..shared_length(first, next)]) {
                Verdict::Match => walk.found.push(numbers),
                Verdict::Miss => {}
                Verdict::Open => {
                    let ((first_number, keys), path) = (titles.shard(shard)?, titles.blobs().path());
                    let shard = OpenShard { first_number, stems: keys.stems().at(path)?, keys };
                    walk.descend(&shard, shard.stems.root(), numbers).at(path)?;
                }
            }
        }
        Ok(walk.found)
    }

    fn descend(&mut self, shard: &OpenShard<'_>, node: Node<'_>, numbers: Range<u64>) -> Result<(), Malformed> {
        if node.is_empty() {
            return self.try_each(shard, numbers);
        }
        let (bytes, letters) = (self.key.len(), self.distance.text_length());
        for index in 0..node.len() {
            let transition = node.transition(index);
            let verdict = self.step(transition.inp);
            if !matches!(verdict, Verdict::Miss) {
                let end = (index + 1 < node.len()).then(|| numbers.start + node.transition(index + 1).out.value());
                let below = numbers.start + transition.out.value()..end.unwrap_or(numbers.end);
                match verdict {
                    Verdict::Match => self.found.push(below),
                    _ => self.descend(shard, shard.stems.node(transition.addr), below)?,
                }
            }
            self.back_to(bytes, letters);
        }
        Ok(())
    }

    fn try_each(&mut self, shard: &OpenShard<'_>, numbers: Range<u64>) -> Result<(), Malformed> {
        let [start, end] =
            [numbers.start, numbers.end].map(|number| number.saturating_sub(shard.first_number) as usize);
        let mut spelled = std::mem::take(&mut self.spelled);
        let scanned = shard.keys.scan(start..end, &mut spelled, |key, place| {
            if let Verdict::Match = self.try_out(key.get(self.key.len()..).unwrap_or_default()) {
                let number = shard.first_number + place as u64;
                self.found.push(number..number + 1);
            }
            ControlFlow::Continue(())
        });
        self.spelled = spelled;
        scanned.map(drop)
    }

    /// What going on with `rest` would come to.
    fn try_out(&mut self, rest: &[u8]) -> Verdict {
        let (bytes, letters) = (self.key.len(), self.distance.text_length());
        let verdict = rest.iter().map(|&byte| self.step(byte)).find(|verdict| !matches!(verdict, Verdict::Open));
        self.back_to(bytes, letters);
        verdict.unwrap_or(Verdict::Open)
    }

    fn back_to(&mut self, bytes: usize, letters: usize) {
        self.key.truncate(bytes);
        self.distance.truncate(letters);
    }

    #[inline]
    fn step(&mut self, byte: u8) -> Verdict {
        self.key.push(byte);
        if self.key.len() <= SITE_BYTES {
            if !self.site.starts_with(&self.key) {
                return Verdict::Miss;
            } else if self.key.len() < SITE_BYTES {
                return Verdict::Open;
            }
        } else if byte == 0 {
            // An irregular URL follows.
            return Verdict::Miss;
        } else if byte.is_ascii() {
            self.distance.push(byte.into());
        } else {
            let start = self.key.iter().rposition(|byte| byte & 0xc0 != 0x80).unwrap_or(0);
            let letter = str::from_utf8(&self.key[start..]).ok().and_then(|letter| letter.chars().next());
            let Some(letter) = letter else { return Verdict::Open };
            self.distance.push(letter);
        }
        match (self.distance.typos() <= self.typos, self.distance.least_ahead() <= self.typos) {
            (true, _) => Verdict::Match,
            (false, true) => Verdict::Open,
            (false, false) => Verdict::Miss,
        }
    }
}
