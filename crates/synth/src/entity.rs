//! One entity, independent of any syntax. Its buffers are reused for the next entity.

use std::ops::Range;

/// A piece of [`Entity::text`].
#[derive(Clone, Copy, Default)]
pub struct Text {
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Id {
    Item(u32),
    Property(u32),
    Lexeme(u32),
    /// The lexeme's number, then the form's.
    Form(u32, u32),
    Sense(u32, u32),
}

impl Id {
    /// The number of the entity that has the page.
    pub fn number(self) -> u32 {
        let (Self::Item(number)
        | Self::Property(number)
        | Self::Lexeme(number)
        | Self::Form(number, _)
        | Self::Sense(number, _)) = self;
        number
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Datatype {
    Item,
    Lexeme,
    String,
    ExternalId,
    Url,
    Media,
    Monolingual,
    Time,
    Quantity,
    Coordinate,
}

#[derive(Clone, Copy)]
pub struct Time {
    /// As JSON has it: year 0 is a mistake.
    pub year: i64,
    /// 0 where unknown, as is the day.
    pub month: u32,
    pub day: u32,
}

impl Time {
    pub fn precision(self) -> u32 {
        if self.year < -1_000_000 {
            return 3;
        }
        9 + u32::from(self.month > 0) + u32::from(self.day > 0)
    }

    /// The item of the calendar. Generated Julian dates are always whole years, so they need no conversion.
    pub fn calendar(self) -> u32 {
        if self.year < 1583 { 1_985_786 } else { 1_985_727 }
    }
}

/// `digits / 10^scale`
#[derive(Clone, Copy)]
pub struct Decimal {
    pub digits: i64,
    pub scale: u32,
}

impl Decimal {
    pub fn without_trailing_zeros(mut self) -> Self {
        while self.scale > 0 && self.digits % 10 == 0 {
            self = Self { digits: self.digits / 10, scale: self.scale - 1 };
        }
        self
    }
}

#[derive(Clone, Copy)]
pub struct Quantity {
    pub amount: Decimal,
    /// How far each bound is from the amount, in its last digit. 0 means no bounds.
    pub margin: i64,
    /// The unit's item.
    pub unit: Option<u32>,
}

impl Quantity {
    /// The upper bound, then the lower.
    pub fn bounds(self) -> Option<[Decimal; 2]> {
        let bound = |offset: i64| Decimal { digits: self.amount.digits + offset, ..self.amount };
        (self.margin > 0).then(|| [bound(self.margin), bound(-self.margin)])
    }

    /// The same in another unit, of which `factor` make one of this.
    pub fn converted(self, unit: u32, factor: i64) -> Self {
        let amount = Decimal { digits: self.amount.digits * factor, ..self.amount };
        let amount = if factor == 1 || self.margin > 0 { amount } else { amount.without_trailing_zeros() };
        Self { amount, margin: self.margin * factor, unit: Some(unit) }
    }
}

#[derive(Clone, Copy)]
pub struct Coordinate {
    pub latitude: Decimal,
    pub longitude: Decimal,
    /// As PHP prints it.
    pub precision: Option<&'static str>,
    pub globe: u32,
}

#[derive(Clone, Copy)]
pub enum Value {
    Item(u32),
    Lexeme(u32),
    /// A string, external id, URL or file name, as the property's datatype says.
    Text(Text),
    Monolingual(Term),
    Time(Time),
    Quantity(Quantity),
    Coordinate(Coordinate),
    Unknown,
    Absent,
}

#[derive(Clone, Copy)]
pub struct Snak {
    pub property: u32,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Deprecated,
    Normal,
    Preferred,
}

/// The parts of a statement's id.
#[derive(Clone, Copy)]
pub struct Guid {
    pub uuid: u128,
    pub upper_case_uuid: bool,
    pub lower_case_entity: bool,
}

pub struct Statement {
    pub guid: Guid,
    pub rank: Rank,
    pub main: Snak,
    /// In [`Entity::snaks`], each of another property.
    pub qualifiers: Range<usize>,
    /// In [`Entity::citations`].
    pub references: Range<usize>,
}

/// The statements of each property, with the rank of its best ones.
pub fn claims(statements: &[Statement]) -> impl Iterator<Item = (&[Statement], Rank)> {
    let groups = statements.chunk_by(|a, b| a.main.property == b.main.property);
    groups.map(|group| (group, group.iter().map(|statement| statement.rank).fold(Rank::Normal, Rank::max)))
}

pub struct Reference {
    pub hash: [u8; 20],
    /// In [`Entity::snaks`], each of another property.
    pub snaks: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Term {
    pub language: &'static str,
    pub text: Text,
}

pub struct Sitelink {
    /// In the world's sites.
    pub site: usize,
    pub title: Text,
    pub badge: Option<u32>,
}

/// The items of a lexeme's language and lexical category.
#[derive(Clone, Copy, Default)]
pub struct Grammar {
    pub language: u32,
    pub category: u32,
}

/// A form or sense of a lexeme.
pub struct Part {
    pub id: Id,
    /// In [`Entity::part_terms`]: a form's representations, or a sense's glosses.
    pub terms: Range<usize>,
    /// In [`Entity::features`].
    pub features: Range<usize>,
    /// In [`Entity::statements`].
    pub statements: Range<usize>,
}

/// A page's metadata, such as its revision. A redirect has nothing else.
#[derive(Clone, Copy)]
pub struct Page {
    pub id: Id,
    pub number: u32,
    pub revision: u32,
    pub modified: Time,
    pub second_of_day: u32,
}

#[derive(Default)]
pub struct Entity {
    pub text: String,
    /// Or the lemmas of a lexeme.
    pub labels: Vec<Term>,
    pub descriptions: Vec<Term>,
    /// Those of one language are adjacent.
    pub aliases: Vec<Term>,
    pub sitelinks: Vec<Sitelink>,
    /// Those of one property are adjacent. Those of forms and senses come last.
    pub statements: Vec<Statement>,
    pub snaks: Vec<Snak>,
    pub references: Vec<Reference>,
    /// Positions in `references`.
    pub citations: Vec<usize>,
    pub grammar: Grammar,
    /// The forms, then the senses.
    pub parts: Vec<Part>,
    pub part_terms: Vec<Term>,
    pub features: Vec<u32>,
}

impl Entity {
    pub fn clear(&mut self) {
        self.text.clear();
        self.labels.clear();
        self.descriptions.clear();
        self.aliases.clear();
        self.sitelinks.clear();
        self.statements.clear();
        self.snaks.clear();
        self.references.clear();
        self.citations.clear();
        self.parts.clear();
        self.part_terms.clear();
        self.features.clear();
    }

    pub fn str(&self, text: Text) -> &str {
        &self.text[text.start..text.end]
    }

    /// The statements that belong to no form or sense.
    pub fn own_statements(&self) -> &[Statement] {
        &self.statements[..self.parts.first().map_or(self.statements.len(), |part| part.statements.start)]
    }

    pub fn qualifiers(&self, statement: &Statement) -> &[Snak] {
        &self.snaks[statement.qualifiers.clone()]
    }

    pub fn references_of(&self, statement: &Statement) -> impl Iterator<Item = &Reference> {
        self.citations[statement.references.clone()].iter().map(|&position| &self.references[position])
    }
}
