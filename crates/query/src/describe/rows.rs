//! A description as a table for people to read, with a row for each property.

use wikimill_model::text::shortened;

use super::{Description, Property};
use crate::{Batch, Field, Type, Value};

/// A longer example is cut in the middle.
const EXAMPLE_BYTES: usize = 56;

impl Description {
    /// Its columns and its rows.
    pub fn as_rows(&self) -> (Vec<Field>, Batch) {
        let fields = vec![
            Field::new("property", Type::Entity),
            Field::new("label", Type::Text),
            Field::new("datatype", Type::Text),
            Field::new("entities", Type::Integer),
            Field::new("percent", Type::Decimal),
            Field::new("example", Type::Text),
            Field { is_list: true, ..Field::new("qualifiers", Type::Text) },
        ];
        let mut batch = Batch::new(fields.len());
        for Property { id, label, datatype, entities, share, qualifiers, example } in &self.properties {
            let example = example.as_ref().map(|it| with_label(&shortened(&it.value, EXAMPLE_BYTES), &it.label));
            let qualifiers = Vec::from_iter(qualifiers.iter().map(|it| with_label(&it.id.to_string(), &it.label)));
            batch.ids.push(*id);
            batch.push_cell(0, [Value::Entity(*id)]);
            batch.push_cell(1, label.as_deref().map(Value::Text));
            batch.push_cell(2, datatype.as_deref().map(Value::Text));
            batch.push_cell(3, [Value::Number(&*entities.to_string())]);
            batch.push_cell(4, [Value::Number(&*percent(*share))]);
            batch.push_cell(5, example.as_deref().map(Value::Text));
            batch.push_cell(6, qualifiers.iter().map(|text| Value::Text(&**text)));
        }
        (fields, batch)
    }
}

fn with_label(text: &str, label: &Option<String>) -> String {
    label.as_ref().map_or_else(|| text.to_owned(), |label| format!("{text} ({label})"))
}

/// It never rounds up to 100, so that figure means every entity.
fn percent(share: f64) -> String {
    format!("{:.1}", if share < 1.0 { (share * 100.0).min(99.9) } else { 100.0 })
}
