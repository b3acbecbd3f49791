//! Columns, checked against a store and merged into a tree, so that steps which they share are taken once.

mod build;
mod class;
mod explode;
mod node;
mod test;

use build::Builder;
pub(crate) use build::scope_of;
pub(crate) use class::class_as_path;
pub(crate) use explode::align_with_exploded;
pub(crate) use node::{Choice, Filter, Hops, Node, Origin, Output, Reading, ReverseCount, Sink};
use wikimill_model::Kind;
use wikimill_model::value::Date;
use wikimill_store::{Detail, Store, Wanted};

use crate::check::Typing;
use crate::error::Result;
use crate::syntax::{Cast, Check, Column, Path, ValuePart};
use crate::value::Type;
use crate::{Context, Languages, Ranks};

/// One column of a schema.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub value_type: Type,
    pub is_list: bool,
    /// Its cells are never empty and all differ. At most one field is the key.
    pub is_key: bool,
    /// Its members are coordinates, as texts such as `Point(10.75 59.91)`.
    pub holds_points: bool,
    /// For an added `_unit` column, the index of its quantities. Their members go in pairs.
    pub unit_of: Option<usize>,
    /// Absent for the operation of a changed row.
    pub path: Option<Path>,
    /// For a list of records, such as qualifiers, the fields of each. Only the last column can be one, and its members
    /// are in [`Batch::records`](crate::Batch::records).
    pub record_fields: Vec<Field>,
}

impl Field {
    /// A column with at most one value in each cell, and no path.
    pub fn new(name: &str, value_type: Type) -> Self {
        let (name, record_fields) = (name.to_owned(), Vec::new());
        Self {
            name,
            value_type,
            is_list: false,
            is_key: false,
            holds_points: false,
            unit_of: None,
            path: None,
            record_fields,
        }
    }
}

/// How to evaluate some columns on one store. Making it takes moments, and threads can share it.
pub struct Plan {
    pub(crate) fields: Vec<Field>,
    /// For each field, the type that it has without a cast.
    pub(crate) typings: Vec<Typing>,
    /// The first reads the rows' own entities, and its columns are the fields.
    pub(crate) nodes: Vec<Node>,
    /// The field whose members each get a row.
    pub(crate) exploded: Option<usize>,
    /// The store's date, if some step asks what holds now.
    pub(crate) today: Date,
    pub(crate) has_statements: bool,
    pub(crate) is_traced: bool,
    reads_pages: bool,
    pub(crate) notices: Vec<String>,
}

impl Plan {
    /// Fails if the store cannot hold what a column asks for.
    pub fn new(store: &Store, columns: &[Column], languages: &Languages, ranks: Ranks) -> Result<Self> {
        Self::in_context(store, columns, Context { languages, ranks, wikis: None })
    }

    /// As [`Self::new`], for columns that may ask a wikis directory too.
    pub fn in_context(store: &Store, columns: &[Column], context: Context<'_>) -> Result<Self> {
        Self::exploding(store, columns, None, context)
    }

    /// With a row for each member of the column `exploded`, which the others must be [aligned](align_with_exploded) with.
    pub(crate) fn exploding(
        store: &Store,
        columns: &[Column],
        exploded: Option<usize>,
        context: Context<'_>,
    ) -> Result<Self> {
        let mut builder = Builder::new(store, context, columns.len());
        let (mut fields, mut typings) = (Vec::new(), Vec::new());
        for Column { name, path } in columns {
            let typing = builder.checker.path(path, None)?;
            let is_list = exploded.map_or(path.is_list(), |index| explode::is_list(path, &columns[index].path));
            let value_type = path.cast.map_or(Ok(typing.value_type), |cast| type_as(cast, typing, path))?;
            fields.push(Field {
                is_list,
                holds_points: typing.is_point,
                path: Some(path.clone()),
                ..Field::new(name, value_type)
            });
            typings.push(typing);
        }
        // The exploded column comes first, so that the others find the steps that it takes.
        for index in exploded.into_iter().chain((0..columns.len()).filter(|&index| Some(index) != exploded)) {
            builder.add_column(index, &columns[index].path, Sink::Show, Some(index) == exploded)?;
        }
        Ok(Self { fields, typings, exploded, ..Self::of(builder, store)? })
    }

    /// Its one column is empty unless some member of `path` passes `check`.
    pub(crate) fn testing(store: &Store, path: &Path, check: &Check, context: Context<'_>) -> Result<Self> {
        let mut builder = Builder::new(store, context, 1);
        let (path, test) = builder.test(path, check, None)?;
        builder.add_column(0, &path, Sink::Test(test), false)?;
        Self::of(builder, store)
    }

    fn of(builder: Builder<'_>, store: &Store) -> Result<Self> {
        Ok(Self {
            fields: Vec::new(),
            typings: Vec::new(),
            exploded: None,
            today: if builder.asks_for_now { store.today()? } else { Date::default() },
            has_statements: store.manifest().kinds().contains(Kind::Statements),
            is_traced: false,
            reads_pages: builder.nodes[0].projection.wanted.iter().any(|wanted| store.may_need_pages(wanted)),
            nodes: builder.nodes,
            notices: builder.checker.notices,
        })
    }

    /// Makes every batch say what its rows read. See [`Batch::reads`](crate::Batch::reads).
    pub fn traced(mut self) -> Self {
        for node in &mut self.nodes {
            for (choice, wanted) in node.choices.iter().zip(&mut node.projection.wanted) {
                let Wanted::Statements(wanted) = wanted else { continue };
                // A page that shows a quantity also shows its unit.
                let shown =
                    choice.outputs.iter().map(|output| &output.reading).filter(|reading| reading.shows_whole_values());
                shown.for_each(|reading| node::want_detail(wanted, reading.qualifier, Detail::Units));
            }
        }
        Self { is_traced: true, ..self }
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// What may surprise the user without being wrong, such as a site that nothing links to.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Whether a field shows whole values of a property, which may be quantities.
    pub(crate) fn is_bare(&self, field: usize) -> bool {
        self.fields[field].path.as_ref().and_then(Path::part) == Some(ValuePart::Value)
    }

    /// Whether a field of an exploded table can differ between the rows of one entity.
    pub(crate) fn varies_within_entity(&self, field: usize) -> bool {
        self.nodes[0].is_per_line[field]
    }

    /// How many rows to evaluate at a time. Columns are quickest in batches that fit the CPU's cache, and pages in large
    /// ones, which share more of what is decompressed.
    pub(crate) fn batch_rows(&self) -> usize {
        /// Typical cells of this many fill half of what a batch may take.
        const MOST_CELLS: usize = 1 << 16;
        let reads: usize = self.nodes.iter().map(|node| node.choices.len()).sum();
        (MOST_CELLS / reads.max(2)).clamp(256, if self.reads_pages { MOST_CELLS } else { 4096 })
    }
}

/// The type of a column with a cast. It fails if no value could ever fit.
fn type_as(cast: Cast, own: Typing, path: &Path) -> Result<Type> {
    let bare = path.place.text();
    let (holds, advice) = match (cast, (!own.is_guess).then_some(own.value_type)) {
        (Cast::Int | Cast::Float | Cast::Date, Some(Type::Entity)) => ("entities", "use ::text".to_owned()),
        (Cast::Int | Cast::Float, Some(Type::Date)) => ("dates", format!("use ::date, or ask for {bare}.year")),
        (Cast::Date, Some(Type::Decimal | Type::Integer | Type::Float)) => {
            ("numbers", "use ::int or ::float".to_owned())
        }
        (Cast::Int, _) => return Ok(Type::Integer),
        (Cast::Float, _) => return Ok(Type::Float),
        (Cast::Date, _) => return Ok(Type::Date),
        (Cast::Text, _) => return Ok(Type::Text),
    };
    Err(path.typed.unanswerable(format!("{bare} holds {holds}; {advice}")))
}
