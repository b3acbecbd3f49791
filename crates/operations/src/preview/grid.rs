//! A few rows of a table as texts, for a reader.

use serde::Serialize;
use wikimill_model::EntityId;
use wikimill_model::text::shortened;
use wikimill_query::{Batch, Cell, Field, Type};

const SHOWN_MEMBERS: usize = 20;
const MEMBER_BYTES: usize = 1000;

#[derive(Clone, Debug, Serialize)]
pub struct Column {
    pub name: String,
    /// `entity`, `number`, `date` or `text`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub is_key: bool,
    /// No row that was read has a value in it.
    pub is_empty: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Grid {
    pub columns: Vec<Column>,
    /// Each cell is a list of its members. A long one is cut, and ends in how many more there are.
    pub rows: Vec<Vec<Vec<String>>>,
    /// The entities in the cells.
    #[serde(skip)]
    pub ids: Vec<EntityId>,
}

impl Grid {
    pub fn new(fields: &[Field]) -> Self {
        let column = |field: &Field| {
            let kind = match field.value_type {
                Type::Entity => "entity",
                Type::Decimal | Type::Integer | Type::Float => "number",
                Type::Date => "date",
                Type::Text => "text",
            };
            Column { name: field.name.clone(), kind, is_key: field.is_key, is_empty: false }
        };
        Self { columns: fields.iter().map(column).collect(), rows: Vec::new(), ids: Vec::new() }
    }

    pub fn push(&mut self, batch: &Batch, row: usize) {
        let mut cells = Vec::from_iter(batch.row(row).map(|cell| self.members(cell)));
        if let (Some(records), Some(last)) = (batch.records(), cells.last_mut()) {
            // A qualifier is told by its property and its value, which are its first and third fields.
            let spelled =
                |record| [0, 2].map(|field| self.members(records.batch.cell(record, field)).concat()).join(" ");
            *last = records.of_row(row).take(SHOWN_MEMBERS).map(spelled).collect();
        }
        self.rows.push(cells);
    }

    fn members(&mut self, cell: Cell<'_>) -> Vec<String> {
        let (more, shown) = (cell.len().saturating_sub(SHOWN_MEMBERS), cell.take(SHOWN_MEMBERS));
        self.ids.extend(shown.clone().filter_map(|member| member.entity()));
        let shown = shown.map(|member| shortened(&member.to_string(), MEMBER_BYTES).into_owned());
        shown.chain((more > 0).then(|| format!("… {more} more"))).collect()
    }
}
