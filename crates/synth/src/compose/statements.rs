//! Statements with their ids, ranks, qualifiers and references.

use super::Composer;
use super::values::days_before_dump;
use crate::entity::{Guid, Rank, Reference, Snak, Statement, Value};
use crate::random::Random;
use crate::world::items::{CROSSREF, PUBMED_CENTRAL, WIKIPEDIAS};
use crate::world::kinds::Kind;
use crate::world::properties::{FIRST_OF_TAIL, OF_LEXEMES, TAIL_LENGTH};
use crate::write::names::content_hash;

/// Where statements come from. An entity has one reference for each source.
#[derive(Clone, Copy)]
pub enum Source {
    /// "Imported from Wikipedia", shared by millions of entities.
    Wikipedia,
    /// A database on the day of an import, shared by that import's entities.
    Import(u32),
    /// A database record, which only this entity cites.
    Record(Value),
    Crossref,
    /// A web page, which only this entity cites.
    Web,
}

impl Source {
    pub const COUNT: usize = 5;

    fn slot(self) -> usize {
        match self {
            Self::Wikipedia => 0,
            Self::Import(_) => 1,
            Self::Record(_) => 2,
            Self::Crossref => 3,
            Self::Web => 4,
        }
    }
}

/// A fresh id in the style of the `previous` one, or in the real mix: 53% `Q` and upper case, 40% `Q` and lower case,
/// 4% `q` and upper case, 3% `q` and lower case.
pub fn guid(random: &mut Random, previous: Option<Guid>) -> Guid {
    let (upper_case_uuid, lower_case_entity) = match previous {
        Some(previous) => (previous.upper_case_uuid, previous.lower_case_entity),
        None => {
            let percent = random.below(100);
            (matches!(percent, 0..53 | 93..97), percent >= 93)
        }
    };
    let bits = u128::from(random.bits()) << 64 | u128::from(random.bits());
    // Version 4, variant 1.
    let uuid = bits & !(0xF << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62;
    Guid { uuid, upper_case_uuid, lower_case_entity }
}

impl Composer<'_> {
    /// Adds a statement, which may cite the current source.
    pub fn claim(&mut self, property: u32, value: impl FnOnce(&mut Self) -> Value) -> &mut Self {
        let main = Snak { property, value: value(self) };
        let same_tool = self.random.chance(0.7).then_some(self.guid);
        self.guid = guid(&mut self.random, same_tool);
        let first_citation = self.entity.citations.len();
        let (source, likelihood) = self.source;
        if self.random.chance(likelihood) {
            self.cite(source);
            if self.random.chance(0.015) && !matches!(source, Source::Web) {
                self.cite(Source::Web);
            }
        }
        let entity = &mut *self.entity;
        let qualifiers = entity.snaks.len()..entity.snaks.len();
        let references = first_citation..entity.citations.len();
        entity.statements.push(Statement { guid: self.guid, rank: Rank::Normal, main, qualifiers, references });
        self
    }

    pub fn claim_item(&mut self, property: u32, item: u32) -> &mut Self {
        self.claim(property, |_| Value::Item(item))
    }

    /// Adds a statement with this probability. A few such statements are deprecated, or have an unknown value.
    pub fn maybe(&mut self, likelihood: f64, property: u32, value: impl FnOnce(&mut Self) -> Value) {
        if self.random.chance(likelihood) {
            match self.random.below(1000) {
                0..2 => self.claim(property, |_| Value::Unknown),
                2..8 => self.claim(property, value).rank(Rank::Deprecated),
                _ => self.claim(property, value),
            };
        }
    }

    /// Adds `mean` statements on average.
    pub fn several(&mut self, mean: f64, property: u32, mut value: impl FnMut(&mut Self) -> Value) {
        for _ in 0..self.random.heavy_count(mean) {
            self.claim(property, &mut value);
        }
    }

    /// Adds values that held one after another, for five years each. The last still holds.
    pub fn succession(&mut self, count: u32, property: u32, mut value: impl FnMut(&mut Self) -> Value) -> &mut Self {
        for age in (0..count as i32).rev() {
            self.claim(property, &mut value).qualify(580, |this| this.date(2020 - 5 * age));
            if age > 0 {
                self.qualify(582, |this| this.date(2025 - 5 * age));
            }
        }
        self
    }

    /// Qualifies the latest statement.
    pub fn qualify(&mut self, property: u32, value: impl FnOnce(&mut Self) -> Value) -> &mut Self {
        let value = value(self);
        self.entity.snaks.push(Snak { property, value });
        self.latest().qualifiers.end += 1;
        self
    }

    /// Ranks the latest statement.
    pub fn rank(&mut self, rank: Rank) -> &mut Self {
        self.latest().rank = rank;
        self
    }

    fn latest(&mut self) -> &mut Statement {
        self.entity.statements.last_mut().expect("a claim comes first")
    }

    /// Adds statements of about `mean` rarer properties, and of hundreds more for a famous entity.
    pub fn long_tail(&mut self, mean: f64) {
        let first = self.entity.statements.len();
        for _ in 0..self.random.count(mean) + self.world.extremes.statements(1200.0 * self.fame) {
            let property = FIRST_OF_TAIL + self.random.skewed(TAIL_LENGTH);
            let is_used = self.entity.statements[first..].iter().any(|statement| statement.main.property == property);
            if is_used || OF_LEXEMES.contains(&property) {
                continue;
            }
            for _ in 0..=self.random.count(0.15) {
                self.claim(property, |this| match this.random.below(1000) {
                    0 => Value::Unknown,
                    1..3 => Value::Absent,
                    _ => this.value_for(property),
                });
                if self.random.chance(0.1) {
                    let qualifier = FIRST_OF_TAIL + self.random.skewed(200);
                    self.qualify(qualifier, |this| this.value_for(qualifier));
                }
            }
        }
    }

    /// Moves some properties to the end, as if they had been added later.
    pub fn disorder(&mut self) {
        let statements = &mut self.entity.statements;
        for _ in 0..self.random.below(4) {
            let property = statements[self.random.below(statements.len() as u32) as usize].main.property;
            let of_property = |statement: &Statement| statement.main.property == property;
            let start = statements.iter().take_while(|statement| !of_property(statement)).count();
            let length = statements[start..].iter().take_while(|statement| of_property(statement)).count();
            statements[start..].rotate_left(length);
        }
    }

    fn cite(&mut self, source: Source) {
        let position = self.cited[source.slot()].unwrap_or_else(|| self.reference(source));
        self.cited[source.slot()] = Some(position);
        self.entity.citations.push(position);
    }

    fn reference(&mut self, source: Source) -> usize {
        let first = self.entity.snaks.len();
        let retrieved = |age| (813, Value::Time(days_before_dump(age)));
        let age = self.random.skewed(600) * 37 % 2800;
        let snaks: &[(u32, Value)] = match source {
            Source::Wikipedia => &[(143, Value::Item(self.random.favour(&WIKIPEDIAS)))],
            Source::Import(database) => &[(248, Value::Item(database)), retrieved(self.random.skewed(12) * 31)],
            Source::Record(id @ Value::Text(text)) => {
                let url = self.string(|this| {
                    this.put("https://www.ebi.ac.uk/europepmc/webservices/rest/search?query=EXT_ID:");
                    this.put_again(text);
                    this.put("%20AND%20SRC:MED&resulttype=core&format=json");
                });
                &[(248, Value::Item(PUBMED_CENTRAL)), (698, id), (854, url), retrieved(age)]
            }
            Source::Record(database) => &[(248, database), (FIRST_OF_TAIL + 1, self.serial("", 0)), retrieved(age)],
            Source::Crossref => &[(248, Value::Item(CROSSREF)), (356, self.doi()), retrieved(age)],
            Source::Web if self.random.chance(0.3) => &[(248, self.popular(Kind::Other))],
            Source::Web => &[(854, self.url()), retrieved(self.random.below(2800))],
        };
        let entity = &mut *self.entity;
        entity.snaks.extend(snaks.iter().map(|&(property, value)| Snak { property, value }));
        let hash = content_hash(entity, &entity.snaks[first..]);
        entity.references.push(Reference { hash, snaks: first..entity.snaks.len() });
        entity.references.len() - 1
    }
}
