//! A value as a column holds it: a kind, three numbers and a text.

use std::hash::{Hash, Hasher};

use wikimill_disk::Malformed;
use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint};
use wikimill_model::value::{Coordinate, DataValue, EARTH, Point, Quantity, Time};
use wikimill_model::{Arena, DateTime, Decimal, EntityId, Span, StatementId, StatementName};

use crate::facts::Detail;

/// The numbers are part of the format. Kinds that often share a block are neighbours, so that they pack tightly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Entity = 0,
    /// An id that this segment redirects.
    MergedEntity = 1,
    Unknown = 2,
    NoValue = 3,
    Text = 4,
    /// The entity's English label, which many languages repeat.
    EnglishLabel = 5,
    /// Its text is the language, a space and the text.
    Monolingual = 6,
    /// Its text is the language of a monolingual text that equals the entity's English label.
    MonolingualLabel = 7,
    Quantity = 8,
    /// A quantity whose amount is too long for a number.
    SpelledQuantity = 9,
    Time = 10,
    SpelledTime = 11,
    Coordinate = 12,
    Url = 13,
    /// It stands only among the qualifiers, under [`STATEMENT_ID`](super::row::STATEMENT_ID).
    StatementId = 14,
    /// A description that is among the store's common texts.
    CommonText = 15,
}

impl Kind {
    pub const ALL: [Self; 16] = {
        use Kind::*;
        [
            Entity,
            MergedEntity,
            Unknown,
            NoValue,
            Text,
            EnglishLabel,
            Monolingual,
            MonolingualLabel,
            Quantity,
            SpelledQuantity,
            Time,
            SpelledTime,
            Coordinate,
            Url,
            StatementId,
            CommonText,
        ]
    };

    #[inline(always)]
    pub fn from_number(number: u64) -> Result<Self, Malformed> {
        Self::ALL.get(number as usize).copied().ok_or(Malformed)
    }

    /// Which of a value's three numbers mean something.
    #[inline(always)]
    pub fn numbers(self) -> std::ops::Range<usize> {
        match self {
            Self::Entity | Self::MergedEntity | Self::CommonText => 0..1,
            Self::Quantity | Self::Time | Self::StatementId => 0..3,
            Self::SpelledTime => 1..3,
            Self::SpelledQuantity => 2..3,
            _ => 0..0,
        }
    }

    #[inline(always)]
    pub fn has_text(self) -> bool {
        use Kind::*;
        matches!(self, Text | Monolingual | MonolingualLabel | SpelledQuantity | SpelledTime | Coordinate | Url)
    }

    /// Whether only its node has all of such a value: the bounds of a quantity, or the precision of a coordinate.
    pub fn has_more_in_its_node(self) -> bool {
        matches!(self, Self::Quantity | Self::SpelledQuantity | Self::Coordinate)
    }
}

/// | Kind | First number | Second | Third |
/// |---|---|---|---|
/// | Entity | The id's bits | | |
/// | Quantity | The digits | Twice the scale, plus 1 if negative | The unit's item number, or 0 |
/// | Time | [`DateTime::to_bits`] | The precision plus 1, or 0 | The calendar's item number, or 0 |
/// | Common text | Its number | | |
/// | Statement id | The first half of the UUID | The second half | 2 if it is in upper case, plus 1 if the owner is in lower case |
#[derive(Clone, Copy, Debug, Eq)]
pub struct Coded<'a> {
    pub kind: Kind,
    pub numbers: [u64; 3],
    pub text: &'a [u8],
}

impl PartialEq for Coded<'_> {
    /// Most values have no text, and need no call to compare it.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.numbers, self.text.len()) == (other.kind, other.numbers, other.text.len())
            && (self.text.is_empty() || self.text == other.text)
    }
}

impl Hash for Coded<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        if self.text.is_empty() {
            hasher.write_u64(self.numbers[0])
        } else {
            hasher.write(self.text)
        }
        hasher.write_u64(self.numbers[1] << 32 ^ self.numbers[2]);
    }
}

impl<'a> Coded<'a> {
    /// `None` unless it is a UUID, as nearly all are.
    pub fn statement_id(id: StatementId<'_>) -> Option<Self> {
        let (uuid, is_upper_case) = match id.name {
            StatementName::LowerUuid(uuid) => (u128::from_be_bytes(uuid), false),
            StatementName::UpperUuid(uuid) => (u128::from_be_bytes(uuid), true),
            StatementName::Text(_) => return None,
        };
        let form = u64::from(is_upper_case) << 1 | u64::from(id.lower_case_owner);
        Some(Self { kind: Kind::StatementId, numbers: [(uuid >> 64) as u64, uuid as u64, form], text: &[] })
    }

    pub fn as_statement_of(&self, owner: EntityId) -> StatementId<'static> {
        let [high, low, form] = self.numbers;
        let name = if form & 2 == 0 { StatementName::LowerUuid } else { StatementName::UpperUuid };
        let uuid = u128::from(high) << 64 | u128::from(low);
        StatementId { owner, lower_case_owner: form & 1 == 1, name: name(uuid.to_be_bytes()) }
    }

    pub fn of(kind: Kind, text: &'a str) -> Self {
        Self { kind, numbers: [0; 3], text: text.as_bytes() }
    }

    pub fn entity(kind: Kind, id: EntityId) -> Self {
        Self { kind, numbers: [id.to_bits(), 0, 0], text: &[] }
    }

    /// `None` if a column cannot hold it. `label` is the English label of its entity, and `buffer` may hold its text.
    #[inline]
    pub fn new(value: DataValue<&'a str>, label: Option<&str>, buffer: &'a mut String) -> Option<Self> {
        let item = |id: Option<EntityId>| {
            id.map_or(Some(0), |id| (id == EntityId::item(id.number())).then_some(id.number().into()))
        };
        Some(match value {
            DataValue::Entity(id) => Self::entity(Kind::Entity, id),
            DataValue::Unknown => Self::of(Kind::Unknown, ""),
            DataValue::NoValue => Self::of(Kind::NoValue, ""),
            DataValue::Text(text) => Self::of(Kind::Text, text),
            DataValue::Url(url) => Self::of(Kind::Url, url),
            DataValue::Coordinate(coordinate) => Self::of(Kind::Coordinate, coordinate.literal),
            DataValue::Monolingual { text, language } if Some(text) == label => {
                Self::of(Kind::MonolingualLabel, language)
            }
            DataValue::Monolingual { language, .. } if language.contains(' ') => return None,
            DataValue::Monolingual { text, language } => {
                buffer.clear();
                buffer.extend([language, " ", text]);
                Self::of(Kind::Monolingual, buffer)
            }
            DataValue::Quantity(Quantity { amount, unit, .. }) => match Decimal::parse(amount.as_bytes()) {
                Some(Decimal { negative, digits, scale }) => {
                    let numbers = [digits, u64::from(scale) << 1 | u64::from(negative), item(unit)?];
                    Self { numbers, ..Self::of(Kind::Quantity, "") }
                }
                None => Self { numbers: [0, 0, item(unit)?], ..Self::of(Kind::SpelledQuantity, amount) },
            },
            DataValue::Time(Time { literal, precision, calendar }) => {
                let (precision, calendar) =
                    (precision.map_or(0, |precision| u64::from(precision) + 1), item(calendar)?);
                match DateTime::parse(literal.as_bytes()) {
                    Some(time) => Self { numbers: [time.to_bits(), precision, calendar], ..Self::of(Kind::Time, "") },
                    None => Self { numbers: [0, precision, calendar], ..Self::of(Kind::SpelledTime, literal) },
                }
            }
        })
    }

    #[inline]
    fn decimal(&self) -> Decimal {
        Decimal {
            digits: self.numbers[0],
            scale: (self.numbers[1] >> 1) as u8 & 15,
            negative: self.numbers[1] & 1 == 1,
        }
    }

    #[inline]
    pub fn may_have_fraction(&self) -> bool {
        self.kind == Kind::SpelledQuantity || self.kind == Kind::Quantity && self.decimal().scale > 0
    }

    /// About where the value lies: a quantity's amount, or a date's year. `None` for a kind that has no such place.
    #[inline(always)]
    pub fn magnitude(&self) -> Option<f64> {
        const POWERS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
        match (self.kind, self.decimal()) {
            (Kind::Time, _) => Some(DateTime::from_bits(self.numbers[0]).year.into()),
            (Kind::Quantity, Decimal { negative, digits, scale }) => {
                Some(digits as i64 as f64 / POWERS[usize::from(scale)] * if negative { -1.0 } else { 1.0 })
            }
            _ => None,
        }
    }

    /// The value with no more than `detail`, so that it equals what the pages give. A merged id is not followed, and
    /// the text of an English label is left empty.
    #[inline(always)]
    pub fn decode(&self, detail: Detail, arena: &mut Arena) -> Result<DataValue<Span>, Malformed> {
        let text = || simdutf8::basic::from_utf8(self.text).map_err(|_| Malformed);
        let item =
            |least: Detail| (detail >= least && self.numbers[2] != 0).then(|| EntityId::item(self.numbers[2] as u32));
        let quantity =
            |amount| DataValue::Quantity(Quantity { amount, unit: item(Detail::Units), ..Quantity::default() });
        let time = |literal| {
            let precision =
                self.numbers[1].checked_sub(1).filter(|_| detail >= Detail::Dates).map(|number| number as u8);
            DataValue::Time(Time { literal, precision, calendar: item(Detail::Dates) })
        };
        Ok(match self.kind {
            Kind::Entity | Kind::MergedEntity => {
                DataValue::Entity(EntityId::from_bits(self.numbers[0]).ok_or(Malformed)?)
            }
            Kind::StatementId | Kind::CommonText => return Err(Malformed),
            Kind::Unknown => DataValue::Unknown,
            Kind::NoValue => DataValue::NoValue,
            Kind::Text => DataValue::Text(arena.push(text()?)),
            Kind::EnglishLabel => DataValue::Text(Span::default()),
            Kind::Url => DataValue::Url(arena.push(text()?)),
            Kind::Monolingual => {
                let (language, text) = text()?.split_once(' ').ok_or(Malformed)?;
                DataValue::Monolingual { text: arena.push(text), language: arena.push(language) }
            }
            Kind::MonolingualLabel => DataValue::Monolingual { text: Span::default(), language: arena.push(text()?) },
            Kind::Quantity => quantity(arena.write(|out| self.decimal().write_text(out))),
            Kind::SpelledQuantity => quantity(arena.push(text()?)),
            Kind::Time => time(arena.write(|out| DateTime::from_bits(self.numbers[0]).write_text(out))),
            Kind::SpelledTime => time(arena.push(text()?)),
            Kind::Coordinate => {
                let literal = text()?;
                let globe =
                    if literal.starts_with('<') { Point::parse(literal).ok_or(Malformed)?.globe } else { Some(EARTH) };
                DataValue::Coordinate(Coordinate { literal: arena.push(literal), globe, precision: Span::default() })
            }
        })
    }

    /// Appends the form in which values are sorted into columns.
    #[inline]
    pub fn put(&self, out: &mut Vec<u8>) {
        out.push(self.kind as u8);
        self.numbers[self.kind.numbers()].iter().for_each(|&number| put_varint(out, number));
        if self.kind.has_text() {
            put_prefixed(out, self.text);
        }
    }

    #[inline]
    pub fn take(bytes: &mut Cursor<'a>) -> Result<Self, Malformed> {
        let (kind, mut numbers) = (Kind::from_number(bytes.byte()?.into())?, [0; 3]);
        for index in kind.numbers() {
            numbers[index] = bytes.varint()?;
        }
        Ok(Self { kind, numbers, text: if kind.has_text() { bytes.prefixed()? } else { &[] } })
    }
}
