//! Values of each datatype.

use super::Composer;
use crate::entity::{Coordinate, Datatype, Decimal, Quantity, Term, Time, Value};
use crate::random::{Random, scramble};
use crate::world::items::{EARTH, ENTITY, METRE};
use crate::world::kinds::Kind;
use crate::world::words::{Script, Word};

/// Counts back from the end of 2024, in months of 28 days.
pub fn days_before_dump(days: u32) -> Time {
    Time { year: 2024 - i64::from(days / 336), month: 12 - days / 28 % 12, day: 28 - days % 28 }
}

pub fn year(year: i32) -> Value {
    Value::Time(Time { year: year.into(), month: 0, day: 0 })
}

pub fn quantity(digits: impl Into<i64>, scale: u32, unit: Option<u32>) -> Value {
    Value::Quantity(Quantity { amount: Decimal { digits: digits.into(), scale }, margin: 0, unit })
}

impl Composer<'_> {
    fn ranked(&mut self, kind: Kind, rank: impl FnOnce(&mut Random, u32) -> u32) -> Value {
        let layout = &self.world.layout;
        if layout.kinds.count(kind) == 0 {
            return Value::Item(ENTITY);
        }
        let ordinal = layout.kinds.nth(kind, rank(&mut self.random, layout.kinds.count(kind)));
        // Values are not rewritten when their item is merged.
        let merged = layout.redirect_to(ordinal).filter(|_| self.random.chance(0.1));
        Value::Item(merged.unwrap_or_else(|| layout.item(ordinal)))
    }

    /// An item of this kind, drawn so that a few items get most of the references.
    pub fn popular(&mut self, kind: Kind) -> Value {
        self.ranked(kind, Random::skewed)
    }

    /// Any item of a kind, or rarely one that was deleted.
    pub fn any(&mut self, kind: Kind) -> Value {
        if self.random.chance(0.001) {
            return Value::Item(self.random.between(1, 130_000_000));
        }
        self.ranked(kind, Random::below)
    }

    /// Gives a quantity bounds with this probability.
    pub fn measured(&mut self, likelihood: f64, mut value: Value) -> Value {
        if let Value::Quantity(quantity) = &mut value
            && self.random.chance(likelihood)
        {
            quantity.margin = 1 + i64::from(self.random.skewed(50));
        }
        value
    }

    /// A date in that year, mostly to the day.
    pub fn date(&mut self, year: i32) -> Value {
        let (month, day) = (self.random.between(1, 12), self.random.between(1, 28));
        let (month, day) = match self.random.below(20) {
            0..4 => (0, 0),
            4 => (month, 0),
            5..10 => (month, 1),
            _ => (month, day),
        };
        Value::Time(Time { year: year.into(), month, day })
    }

    /// A number of up to `most` digits, each length as likely as any other.
    pub fn magnitude(&mut self, least: u32, most: u32) -> u32 {
        let lowest = 10u32.pow(self.random.between(least, most) - 1);
        lowest + self.random.below(9 * lowest).min(self.random.below(9 * lowest))
    }

    /// A point within ten degrees of where the entity's country is taken to be.
    pub fn coordinate(&mut self) -> Value {
        let mut centre = Random::keyed(self.country.into(), 4);
        let (precision, steps, scale) = self.random.pick(&[
            ("0.00027777777777778", 3600, 11),
            ("0.0001", 10_000, 4),
            ("1.0E-5", 100_000, 5),
            ("1.0E-6", 1_000_000, 6),
        ]);
        let mut degrees = |range: u32| {
            let corner = i64::from(centre.below(2 * range - 10)) - i64::from(range);
            let at = corner * steps + i64::from(self.random.below(10 * steps as u32));
            // Avoid angles so near zero that PHP would write them with an exponent.
            let at = if at.abs() * 1000 < steps { steps } else { at };
            Decimal { digits: at * 10i64.pow(scale) / steps, scale }.without_trailing_zeros()
        };
        Value::Coordinate(Coordinate {
            latitude: degrees(65),
            longitude: degrees(179),
            precision: Some(precision),
            globe: EARTH,
        })
    }

    pub fn string(&mut self, write: impl FnOnce(&mut Self)) -> Value {
        Value::Text(self.text(write))
    }

    pub fn numeral(&mut self, number: u32) -> Value {
        self.string(|this| this.put_number(number))
    }

    /// An external id that looks random, and is unique among the first 99,999,989 pages.
    pub fn serial(&mut self, prefix: &str, property: u32) -> Value {
        let offset = scramble(self.world.seed ^ u64::from(property)) >> 32;
        let number = (u64::from(self.page) * 61_803_399 + offset) % 99_999_989 + 1_000_000;
        self.string(|this| {
            this.put(prefix);
            this.put_number(number);
        })
    }

    pub fn put_word(&mut self, vocabulary: u32, script: Script) {
        self.world.words.write(Word::common(self.random.skewed(vocabulary)), script, &mut self.entity.text);
    }

    pub fn put_proper_noun(&mut self, vocabulary: u32, script: Script) {
        let word = Word::common(self.random.skewed(vocabulary));
        self.world.words.write_capitalised(word, script, &mut self.entity.text);
    }

    fn put_code(&mut self, length: u32, alphabet: &[u8]) {
        (0..length).for_each(|_| self.entity.text.push(self.random.pick(alphabet).into()));
    }

    pub fn doi(&mut self) -> Value {
        self.string(|this| {
            let mut publisher = Random::keyed(this.random.skewed(3000).into(), 5);
            this.put("10.");
            this.put_number(publisher.between(1000, 9999));
            this.put("/");
            (0..publisher.between(2, 8))
                .for_each(|_| this.entity.text.push(char::from(b'A' + publisher.below(26) as u8)));
            this.put(".");
            this.put_number(this.year);
            this.put(publisher.pick(&[".", "-", "(0)", "_"]));
            this.put_code(publisher.between(4, 7), b"0123456789");
        })
    }

    pub fn url(&mut self) -> Value {
        self.string(|this| {
            this.put("https://www.");
            this.put_word(100_000, Script::Ascii);
            this.put(".example/");
            for _ in 0..this.random.below(4) {
                let script = if this.random.chance(0.02) { Script::Cyrillic } else { Script::Ascii };
                this.put_word(20_000, script);
                this.put("/");
            }
            if this.random.chance(0.5) {
                this.put("?id=");
                this.put_code(6, b"0123456789");
            }
        })
    }

    pub fn file_name(&mut self) -> Value {
        self.string(|this| {
            this.put_name(Script::Latin);
            this.put(" ");
            this.put_word(20_000, Script::Latin);
            this.put(" (");
            this.put_number(this.year);
            this.put(").jpg");
        })
    }

    /// A value for one of the rare, invented properties. Each property has its own typical values.
    pub fn value_for(&mut self, property: u32) -> Value {
        let mut habit = Random::keyed(property.into(), 6);
        match self.world.properties.get(property).datatype {
            Datatype::Item => match habit.below(4) {
                0 => self.popular(Kind::Other),
                1 => self.any(habit.pick(&[Kind::Other, Kind::Human, Kind::Place])),
                _ => self.ranked(Kind::Class, |random, count| (habit.below(count) + random.skewed(40)) % count),
            },
            Datatype::Lexeme => self.any_lexeme(),
            Datatype::ExternalId => self.string(|this| match habit.below(8) {
                0 => this.put_code(habit.between(6, 24), b"0123456789abcdef"),
                1 => {
                    this.put_word(200_000, Script::Ascii);
                    this.put("-");
                    this.put_word(200_000, Script::Ascii);
                }
                style => {
                    this.put(["", "", "", "n", "A", "ID-"][style as usize - 2]);
                    this.put_code(habit.between(4, 9), b"0123456789");
                }
            }),
            Datatype::String => self.string(|this| this.put_proper_noun(200_000, Script::Latin)),
            Datatype::Url => self.url(),
            Datatype::Media => self.file_name(),
            Datatype::Monolingual => {
                Value::Monolingual(Term { language: "en", text: self.text(|this| this.put_name(Script::Latin)) })
            }
            Datatype::Time => self.fallible(|this| this.date(this.year)),
            Datatype::Quantity => {
                let value = quantity(self.magnitude(1, 4), habit.below(3), habit.pick(&[None, Some(METRE)]));
                self.measured(0.15, value)
            }
            Datatype::Coordinate => self.coordinate(),
        }
    }
}
