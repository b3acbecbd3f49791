//! The journal of live updates, and the in-memory overlay that readers build from it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashMap};
use roaring::RoaringBitmap;
use wikimill_disk::Malformed;
use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint};

use crate::records::Facts;
use crate::table::{entity_key, entity_of_key, family_key};
use crate::{Aspect, Usage, frame};

/// The whole state of one page after an update. A later record for the page replaces it.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub wiki: &'a str,
    pub page: u32,
    pub facts: Facts<'a>,
    usages: Cursor<'a>,
}

impl<'a> Record<'a> {
    pub fn encode(wiki: &str, page: u32, facts: Facts, usages: &[Usage]) -> Vec<u8> {
        let mut out = Vec::with_capacity(64 + 12 * usages.len());
        put_prefixed(&mut out, wiki.as_bytes());
        put_varint(&mut out, page.into());
        facts.encode(&mut out);
        for Usage { entity, aspect } in usages {
            put_varint(&mut out, entity_key(*entity));
            out.push(aspect.code() as u8);
            put_prefixed(&mut out, aspect.modifier().as_bytes());
        }
        out
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut bytes = Cursor(bytes);
        Ok(Self { wiki: bytes.text()?, page: bytes.number()?, facts: Facts::take(&mut bytes)?, usages: bytes })
    }

    /// Visits the usages of the entities whose keys are `wanted`, in ascending order.
    pub fn visit(mut self, mut wanted: impl FnMut(u64) -> bool, mut visit: impl FnMut(Usage)) -> Result<(), Malformed> {
        while !self.usages.is_empty() {
            let (key, code, modifier) = (self.usages.varint()?, self.usages.byte()?, self.usages.prefixed()?);
            if wanted(key) {
                let code = *crate::Code::ALL.get(usize::from(code)).ok_or(Malformed)?;
                let aspect =
                    if modifier.is_empty() { Some(Aspect::bare(code)) } else { Aspect::modified(code, modifier) };
                visit(Usage { entity: entity_of_key(key)?, aspect: aspect.ok_or(Malformed)? });
            }
        }
        Ok(())
    }

    pub fn usages(self) -> Result<Vec<Usage>, Malformed> {
        let mut usages = Vec::new();
        self.visit(|_| true, |usage| usages.push(usage)).map(|()| usages)
    }
}

/// Framed records of the journal with this `epoch`. `bytes` lie at offset `start` of the file.
pub struct Framed {
    pub epoch: u64,
    pub start: u64,
    pub bytes: Vec<u8>,
}

impl Framed {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub fn push(&mut self, record: &[u8]) {
        let seed = self.epoch ^ self.end();
        frame::put(&mut self.bytes, seed, |out| out.extend_from_slice(record));
    }

    pub fn for_each(&self, mut visit: impl FnMut(&[u8]) -> Result<(), Malformed>) -> Result<(), Malformed> {
        let mut rest = Cursor(&self.bytes);
        while !rest.is_empty() {
            let seed = self.epoch ^ (self.end() - rest.0.len() as u64);
            visit(frame::take(&mut rest, seed)?)?;
        }
        Ok(())
    }
}

/// A copy-on-write collection. A clone shares all shards, and a change copies only the shard that it touches.
#[derive(Clone)]
struct Sharded<T> {
    shards: Vec<Arc<T>>,
    hasher: DefaultHashBuilder,
}

impl<T: Clone + Default> Default for Sharded<T> {
    fn default() -> Self {
        let empty = Arc::<T>::default();
        Self { shards: vec![empty; 512], hasher: DefaultHashBuilder::default() }
    }
}

impl<T: Clone> Sharded<T> {
    fn index(&self, key: impl Hash) -> usize {
        self.hasher.hash_one(key) as usize % self.shards.len()
    }

    fn of(&self, key: impl Hash) -> &T {
        &self.shards[self.index(key)]
    }

    fn of_mut(&mut self, key: impl Hash) -> &mut T {
        let index = self.index(key);
        Arc::make_mut(&mut self.shards[index])
    }
}

/// The pages of one wiki that have a record in the journal, which overrides their rows in the tables.
#[derive(Clone)]
pub struct WikiOverlay {
    pub name: Arc<str>,
    number: u32,
    pub pages: RoaringBitmap,
    pub journal_bytes: u64,
}

type Records = HashMap<(u32, u32), Arc<[u8]>>;

/// The latest record of each page in the journal.
#[derive(Clone, Default)]
pub struct Overlay {
    numbers: BTreeMap<Arc<str>, u32>,
    wikis: Vec<Arc<WikiOverlay>>,
    /// By wiki number and page.
    records: Sharded<Records>,
    /// An index of (entity or title key, wiki number, page). Entries are never removed, so some are out of date.
    mentions: Sharded<BTreeSet<(u64, u32, u32)>>,
}

impl Overlay {
    pub fn insert(&mut self, bytes: &[u8]) -> Result<(), Malformed> {
        let record = Record::decode(bytes)?;
        let number = self.numbers.get(record.wiki).copied().unwrap_or_else(|| {
            let (name, number) = (Arc::<str>::from(record.wiki), self.wikis.len() as u32);
            self.numbers.insert(name.clone(), number);
            self.wikis.push(Arc::new(WikiOverlay { name, number, pages: RoaringBitmap::new(), journal_bytes: 0 }));
            number
        });
        let changed = Arc::make_mut(&mut self.wikis[number as usize]);
        changed.pages.insert(record.page);
        changed.journal_bytes += (frame::HEADER_BYTES + bytes.len()) as u64;
        self.records.of_mut(record.page).insert((number, record.page), bytes.into());
        let mut previous = 0;
        let mut mention = |key| {
            if std::mem::replace(&mut previous, key) != key {
                self.mentions.of_mut(family_key(key)).insert((key, number, record.page));
            }
            false
        };
        record.facts.keys().into_iter().flatten().for_each(|key| _ = mention(key));
        record.visit(mention, drop)
    }

    pub fn wikis(&self) -> impl Iterator<Item = &WikiOverlay> {
        self.wikis.iter().map(Arc::as_ref)
    }

    pub fn wiki(&self, name: &str) -> Option<&WikiOverlay> {
        self.numbers.get(name).map(|&number| &*self.wikis[number as usize])
    }

    pub fn record(&self, wiki: &WikiOverlay, page: u32) -> Option<&[u8]> {
        self.records.of(page).get(&(wiki.number, page)).map(Arc::as_ref)
    }

    /// The pages that may mention `key`. The caller must check each page's record.
    pub fn pages_mentioning(&self, wiki: &WikiOverlay, key: u64) -> impl Iterator<Item = u32> {
        self.mentions
            .of(family_key(key))
            .range((key, wiki.number, 0)..=(key, wiki.number, u32::MAX))
            .map(|&(.., page)| page)
    }

    /// The keys in the range that pages may mention. The range must be the forms, or the senses, of one lexeme.
    pub fn parts_mentioned(&self, keys: &Range<u64>) -> impl Iterator<Item = u64> {
        self.mentions.of(keys.start).range((keys.start, 0, 0)..(keys.end, 0, 0)).map(|&(key, ..)| key)
    }

    /// Wikis with a page that may mention `key`.
    pub fn wikis_mentioning(&self, key: u64) -> impl Iterator<Item = &WikiOverlay> {
        let first_from =
            move |number| self.mentions.of(family_key(key)).range((key, number, 0)..(key + 1, 0, 0)).next();
        std::iter::successors(first_from(0), move |&&(_, number, _)| first_from(number + 1))
            .map(|&(_, number, _)| &*self.wikis[number as usize])
    }
}
