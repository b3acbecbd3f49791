//! What an entity says, as sorted lists of hashes. They are small enough to hold those of many entities at once.

use wikimill_model::{EntityId, Rank};

/// Bounds memory. Past it, a change may be reported for more aspects than it touches, but never for fewer.
const MAX_PAIRED_STATEMENTS: usize = 50_000;

/// In lower case, and ordered as its text is. One of the usual length takes no allocation, and compares as a number.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LanguageTag {
    start: u64,
    #[expect(clippy::box_collection, reason = "it is nearly always absent, and a slice would take twice the room")]
    rest: Option<Box<Vec<u8>>>,
}

impl LanguageTag {
    #[inline]
    pub(crate) fn new(tag: &str) -> Self {
        let (start, rest) = tag.as_bytes().split_at(tag.len().min(8));
        let shifted = |(index, byte): (usize, &u8)| u64::from(byte.to_ascii_lowercase()) << (56 - 8 * index);
        let rest = (!rest.is_empty()).then(|| Box::new(rest.to_ascii_lowercase()));
        Self { start: start.iter().enumerate().map(shifted).sum(), rest }
    }

    #[inline]
    pub fn with_text<T>(&self, read: impl FnOnce(&str) -> T) -> T {
        let start = &self.start.to_be_bytes()[..8 - self.start.trailing_zeros() as usize / 8];
        match &self.rest {
            None => read(str::from_utf8(start).unwrap_or_default()),
            Some(rest) => read(&String::from_utf8_lossy(&[start, rest].concat())),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Snaks {
    pub main: u64,
    /// Qualifiers and references.
    pub rest: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StatementContent {
    pub property: u32,
    pub name: u64,
    pub snaks: Snaks,
    pub rank: Rank,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct PropertyContent {
    pub number: u32,
    pub best_values: u64,
    /// Over all statements, with their names and ranks.
    pub sums: Snaks,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkContent {
    pub host: Box<str>,
    pub title: Box<str>,
    pub badges: Vec<EntityId>,
}

#[derive(Default)]
pub struct Content {
    /// Labels, descriptions and aliases, by language.
    pub terms: [Vec<(LanguageTag, u64)>; 3],
    /// By number.
    pub properties: Vec<PropertyContent>,
    /// By property, then by name.
    statements: Vec<StatementContent>,
    /// By host, which has one title unless the dump caught the item twice.
    pub sitelinks: Vec<LinkContent>,
    pub other: u64,
}

fn add(sum: &mut u64, hash: u64) {
    *sum = sum.wrapping_add(hash);
}

impl PropertyContent {
    fn add(&mut self, other: Self) {
        add(&mut self.best_values, other.best_values);
        add(&mut self.sums.main, other.sums.main);
        add(&mut self.sums.rest, other.sums.rest);
    }
}

/// Moves the members into a list of just their size.
fn drained<T>(list: &mut Vec<T>) -> Vec<T> {
    let mut exact = Vec::with_capacity(list.len());
    exact.append(list);
    exact
}

impl Content {
    /// Whether each statement is there by its name. An entity with too many has only sums.
    pub fn has_every_statement(&self) -> bool {
        self.statements.len() <= MAX_PAIRED_STATEMENTS
    }

    /// In order of name.
    pub fn statements_of(&self, property: u32) -> &[StatementContent] {
        let from = &self.statements[self.statements.partition_point(|statement| statement.property < property)..];
        &from[..from.partition_point(|statement| statement.property == property)]
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let lists = self.terms.iter().map(|terms| size_of_val(&terms[..])).sum::<usize>()
            + size_of_val(&self.properties[..])
            + size_of_val(&self.statements[..]);
        let links = self.sitelinks.iter().map(|link| 2 * size_of_val(link) + link.title.len());
        size_of_val(self) + lists + links.sum::<usize>()
    }

    /// The aliases of a language come together, so even very many take one entry.
    #[inline]
    pub(crate) fn add_term(&mut self, kind: usize, language: LanguageTag, text: u64) {
        match self.terms[kind].last_mut() {
            Some((last, sum)) if *last == language => add(sum, text),
            _ => self.terms[kind].push((language, text)),
        }
    }

    #[inline]
    fn add_to_property(&mut self, more: PropertyContent) {
        match self.properties.last_mut() {
            Some(last) if last.number == more.number => last.add(more),
            _ => self.properties.push(more),
        }
    }

    #[inline]
    pub(crate) fn add_best_value(&mut self, number: u32, value: u64) {
        self.add_to_property(PropertyContent { number, best_values: value, sums: Snaks::default() });
    }

    #[inline]
    pub(crate) fn add_statement(&mut self, statement: StatementContent, sums: Snaks) {
        self.add_to_property(PropertyContent { number: statement.property, best_values: 0, sums });
        if self.has_every_statement() {
            self.statements.push(statement);
        }
    }

    /// Returns what was added, in order, and is empty again.
    pub(crate) fn finish(&mut self) -> Self {
        for terms in &mut self.terms {
            terms.sort_by(|a, b| a.0.cmp(&b.0));
            terms.dedup_by(|later, first| (later.0 == first.0).then(|| add(&mut first.1, later.1)).is_some());
        }
        self.properties.sort_by_key(|property| property.number);
        self.properties.dedup_by(|later, first| (later.number == first.number).then(|| first.add(*later)).is_some());
        self.statements.sort_unstable_by_key(|each| (each.property, each.name, each.snaks, each.rank as u8));
        self.sitelinks.sort_unstable();
        self.sitelinks.dedup_by(|a, b| (&a.host, &a.title) == (&b.host, &b.title));
        Self {
            terms: self.terms.each_mut().map(drained),
            properties: drained(&mut self.properties),
            statements: drained(&mut self.statements),
            sitelinks: drained(&mut self.sitelinks),
            other: std::mem::take(&mut self.other),
        }
    }
}
