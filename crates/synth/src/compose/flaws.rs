//! Values that Wikibase accepts and readers trip over. All are valid as syntax.

use super::Composer;
use super::values::{quantity, year};
use crate::entity::{Coordinate, Decimal, Time, Value};
use crate::world::items::MARS;

impl Composer<'_> {
    /// The value, or on one of the few flawed pages a malformed one like it.
    pub fn fallible(&mut self, value: impl FnOnce(&mut Self) -> Value) -> Value {
        let value = value(self);
        let Some(flaw) = self.world.extremes.flaw(self.page) else { return value };
        match value {
            Value::Time(time) => match flaw % 4 {
                0 => year(0),
                1 => Value::Time(Time { year: time.year.max(1600), month: 2, day: 31 }),
                2 => Value::Time(Time { year: time.year * 10, month: 0, day: 0 }),
                _ => Value::Time(Time { year: -13_798_000_000, month: 0, day: 0 }),
            },
            Value::Coordinate(point) => Value::Coordinate(match flaw % 3 {
                0 => Coordinate { longitude: Decimal { digits: 181 + i64::from(flaw % 179), scale: 0 }, ..point },
                1 => Coordinate { precision: None, ..point },
                _ => Coordinate { globe: MARS, ..point },
            }),
            // A separator of thousands, taken for the decimal point.
            Value::Quantity(count) => quantity(count.amount.digits, 3, count.unit),
            // The address of a record, pasted in place of its id.
            Value::Text(id) => self.string(|this| {
                this.put("https://records.example/?id=");
                this.put_again(id);
            }),
            _ => value,
        }
    }
}
