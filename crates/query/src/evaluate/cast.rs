//! Makes the members of a column with `::int`, `::float`, `::date` or `::text` values of that type.

use std::fmt::Write;

use wikimill_model::value::{Date, Number};

use crate::error::Result;
use crate::syntax::Cast;
use crate::{Batch, Plan, Value, scalar};

/// Fails on the first value that does not fit.
pub fn apply(plan: &Plan, mut batch: Batch) -> Result<Batch> {
    let mut buffer = String::new();
    for (field, cells) in plan.fields.iter().zip(&mut batch.columns) {
        let Some((path, cast)) = field.path.as_ref().and_then(|path| Some((path, path.cast?))) else { continue };
        // The rows of an exploded entity follow each other, and may share their members.
        let mut done = 0..0;
        for row in 0..cells.count() {
            let members = cells.range(row);
            for at in members.clone().filter(|_| members != done) {
                let value = cells.members[at].map(|span| batch.text.get(span));
                buffer.clear();
                let Some(kind) = convert(value, cast, &mut buffer) else {
                    let (id, (what, advice)) = (batch.ids[row], expectation(cast));
                    let message =
                        format!("{id} has {:?} in {}, which is not {what}; {advice}", value.to_string(), field.name);
                    return Err(path.typed.unanswerable(message));
                };
                let own = cells.members[at].text().unwrap_or_default();
                cells.members[at] = kind.map(|()| if buffer.is_empty() { own } else { batch.text.push(&buffer) });
            }
            done = members;
        }
    }
    Ok(batch)
}

/// The kind of the converted value. Its text is in `buffer`, unless that stays as it was.
fn convert(value: Value<&str>, cast: Cast, buffer: &mut String) -> Option<Value<()>> {
    let number = || {
        value
            .text()
            .filter(|text| Number::parse(text).is_some())
            .map(|text| Value::Number(text.trim_start_matches('+')))
    };
    Some(match (cast, value) {
        (Cast::Text, Value::Entity(id)) => Value::Entity(id),
        (Cast::Text, _) => Value::Text(()),
        (Cast::Int | Cast::Float, Value::Date(_)) => return None,
        (Cast::Int, _) => {
            buffer.push_str(itoa::Buffer::new().format(scalar::integer(number()?)?));
            Value::Number(())
        }
        (Cast::Float, Value::Number(_)) => scalar::float(value).map(|_| Value::Number(()))?,
        (Cast::Float, _) => Value::Number(write!(buffer, "{}", scalar::float(number()?)?).ok()?),
        (Cast::Date, _) => {
            let text = value.text().filter(|text| scalar::day(Value::Date(text)).is_some())?;
            Date::parse(text)?.write(buffer);
            Value::Date(())
        }
    })
}

fn expectation(cast: Cast) -> (&'static str, &'static str) {
    match cast {
        Cast::Int => ("a whole number of 64 bits", "use ::float or ::text"),
        Cast::Float => ("a number", "use ::text"),
        Cast::Date | Cast::Text => (
            "a day of the years 1 to 9999",
            "use ::text, or keep only days in one calendar, as P569[.precision=11].gregorian::date does",
        ),
    }
}
