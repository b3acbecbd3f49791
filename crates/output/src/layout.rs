//! Which type each column gets: the one for its datatype if all its values fit, and otherwise text.

use wikimill_model::EntityId;
use wikimill_query::syntax::Column;
use wikimill_query::{Batch, Control, Field, Plan, Table, Type, Value};
use wikimill_store::EntitySet;

use crate::Result;
use crate::error::EarlyExit;
#[cfg(any(feature = "parquet", feature = "sqlite"))]
use crate::rows::Rows;
use wikimill_query::scalar::{self, DECIMAL_DIGITS, Exact};

/// Whose types are on offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Parquet too.
    Arrow,
    Sqlite,
    Postgres,
}

/// How the members of a column are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Text,
    Integer,
    Float,
    /// With this many digits after the point, where the target needs to know.
    Decimal(u8),
    Day,
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// For each field.
    pub storages: Vec<Storage>,
    /// A line for each column that had to be text, with a value that made it so.
    pub notes: Vec<String>,
}

impl Layout {
    /// Reads the table's quantities and dates, until it has seen all or they are known to be text.
    pub fn new(table: &Table, target: Target, control: &Control<'_>) -> Result<Self> {
        let doubtful = target.doubtful(table.fields());
        Ok(Self::of(table.fields(), target, &doubtful, survey(table, None, &doubtful, target, control)?))
    }

    /// As [`Self::new`], for a writer that goes on to read the rows. A small table is then evaluated only once.
    #[cfg(any(feature = "parquet", feature = "sqlite"))]
    pub(crate) fn with_rows<'t>(table: &'t Table, target: Target, control: &Control<'_>) -> Result<(Self, Rows<'t>)> {
        let (fields, doubtful) = (table.fields(), target.doubtful(table.fields()));
        if !doubtful.is_empty() {
            let mut all = vec![Extent::default(); doubtful.len()];
            let measure =
                |batch: &Batch| Vec::from_iter(doubtful.iter().map(|&at| Extent::of(batch, at, &fields[at], target)));
            let unite = |extents: Vec<Extent>| all.iter_mut().zip(extents).for_each(|(all, extent)| all.extend(extent));
            if let Some(rows) = Rows::hold(table, control, measure, unite)? {
                return Ok((Self::of(fields, target, &doubtful, all), rows));
            }
        }
        Ok((Self::new(table, target, control)?, Rows::Streamed(table)))
    }

    /// The layout that the first rows and the few with fractions suggest, if the table is not small and the other rows
    /// are likely to agree. It is right if every value fits it.
    #[cfg(feature = "parquet")]
    pub(crate) fn guess(table: &Table, target: Target, control: &Control<'_>) -> Result<Option<Self>> {
        const SAMPLED_ENTITIES: u64 = 256;
        let (doubtful, entities) = (target.doubtful(table.fields()), || table.evaluated_entities());
        if doubtful.is_empty() || table.earlier_store().is_some() || entities().len() <= 16 * SAMPLED_ENTITIES {
            return Ok(None);
        }
        let (mut sample, mut unsampled) = (entities().clone().take_first(SAMPLED_ENTITIES), Vec::new());
        for &index in &doubtful {
            match table.with_fractions(index)?.filter(|found| 8 * found.len() < entities().len()) {
                Some(found) => sample |= &found,
                None => unsampled.push(index),
            }
        }
        let unobserved = Control::new(control.resources.clone());
        let extents = survey(table, Some(&sample), &doubtful, target, &unobserved)?;
        let layout = Self::of(table.fields(), target, &doubtful, extents);
        // The first rows seldom show the greatest scale.
        Ok(unsampled.iter().all(|&index| !matches!(layout.storages[index], Storage::Decimal(_))).then_some(layout))
    }

    /// Text holds any value, so a [guess](Self::guess) of that stands.
    #[cfg(feature = "parquet")]
    pub(crate) fn could_be_wrong(&self, table: &Table) -> bool {
        Target::Arrow.doubtful(table.fields()).iter().any(|&index| self.storages[index] != Storage::Text)
    }

    /// `extents` are those of the `doubtful` fields.
    fn of(fields: &[Field], target: Target, doubtful: &[usize], extents: Vec<Extent>) -> Self {
        let mut layout = Self { storages: fields.iter().map(|field| target.usual(field)).collect(), notes: Vec::new() };
        for (&index, extent) in doubtful.iter().zip(extents) {
            let field = &fields[index];
            layout.storages[index] = extent.storage(field, target).unwrap_or_else(|Example { entity, text }| {
                let why = match (field.value_type, target) {
                    (Type::Date, _) => {
                        "is no day of the years 1 to 9999 (.year gives numbers, for dates known to the year)"
                    }
                    (_, Target::Postgres) => "is no number",
                    (_, Target::Sqlite) => "no number in SQLite holds exactly",
                    (_, Target::Arrow) => "does not fit 38 digits together with the other values",
                };
                layout.notes.push(format!("{} is stored as text: {entity} has {text:?}, which {why}", field.name));
                Storage::Text
            });
        }
        layout
    }
}

impl Target {
    /// The indexes of the fields whose storage depends on their values.
    fn doubtful(self, fields: &[Field]) -> Vec<usize> {
        let is_cast = |index: usize| fields[index].path.as_ref().is_some_and(|path| path.cast.is_some());
        let is_doubtful = |&index: &usize| {
            matches!(self.usual(&fields[index]), Storage::Decimal(_) | Storage::Day) && !is_cast(index)
        };
        (0..fields.len()).filter(is_doubtful).collect()
    }

    pub(crate) fn usual(self, field: &Field) -> Storage {
        match field.value_type {
            // Only Arrow has lists. The others get them as one text.
            _ if field.is_list && self != Self::Arrow => Storage::Text,
            Type::Date if self == Self::Sqlite => Storage::Text,
            Type::Entity | Type::Text => Storage::Text,
            Type::Integer => Storage::Integer,
            Type::Float => Storage::Float,
            Type::Decimal => Storage::Decimal(0),
            Type::Date => Storage::Day,
        }
    }
}

#[derive(Clone)]
struct Example {
    entity: EntityId,
    text: String,
}

/// What the values of a column need. Each example is the first of its kind.
#[derive(Clone, Default)]
struct Extent {
    /// Fits the type in no company.
    misfit: Option<Example>,
    has_non_integers: bool,
    /// A float would round it.
    inexact: Option<Example>,
    whole_digits: i64,
    /// The most digits after the point, and who has them.
    scale: Option<(i64, Example)>,
}

impl Extent {
    fn of(batch: &Batch, column: usize, field: &Field, target: Target) -> Self {
        let mut extent = Self::default();
        for (cell, &entity) in batch.column(column).zip(batch.ids()) {
            for value in cell {
                let example = || Example { entity, text: value.to_string() };
                if !extent.admit(value, field, target, example) {
                    return Self { misfit: Some(example()), ..extent };
                }
            }
        }
        extent
    }

    fn admit(&mut self, value: Value<&str>, field: &Field, target: Target, example: impl Fn() -> Example) -> bool {
        match (field.value_type, target) {
            (Type::Date, _) => return scalar::day(value).is_some(),
            (_, Target::Postgres) => return matches!(value, Value::Number(_)),
            (_, Target::Sqlite) => {
                if self.inexact.is_none() && !scalar::survives_as_float(value) {
                    self.inexact = Some(example());
                }
            }
            (_, Target::Arrow) => {
                let fits = |exact: &Exact| exact.whole_digits() + exact.scale() <= DECIMAL_DIGITS.into();
                let Some(exact) = Exact::of(value).filter(fits) else { return false };
                self.whole_digits = self.whole_digits.max(exact.whole_digits());
                if exact.scale() > self.scale() {
                    self.scale = Some((exact.scale(), example()));
                }
            }
        }
        self.has_non_integers = self.has_non_integers || scalar::integer(value).is_none();
        true
    }

    fn scale(&self) -> i64 {
        self.scale.as_ref().map_or(0, |(scale, _)| *scale)
    }

    fn extend(&mut self, later: Self) {
        if later.scale() > self.scale() {
            self.scale = later.scale;
        }
        self.misfit = self.misfit.take().or(later.misfit);
        self.inexact = self.inexact.take().or(later.inexact);
        self.has_non_integers |= later.has_non_integers;
        self.whole_digits = self.whole_digits.max(later.whole_digits);
    }

    /// The error is the value that forces text.
    fn storage(&self, field: &Field, target: Target) -> Result<Storage, &Example> {
        match self {
            Self { misfit: Some(example), .. } => Err(example),
            _ if field.value_type == Type::Date => Ok(Storage::Day),
            _ if target == Target::Postgres => Ok(Storage::Decimal(0)),
            Self { has_non_integers: false, .. } => Ok(Storage::Integer),
            Self { inexact: Some(example), .. } => Err(example),
            _ if target == Target::Sqlite => Ok(Storage::Float),
            Self { scale: Some((scale, example)), .. } if self.whole_digits + scale > DECIMAL_DIGITS.into() => {
                Err(example)
            }
            _ => Ok(Storage::Decimal(self.scale() as u8)),
        }
    }
}

/// The extents of the fields with these indexes, in all rows or in those of some `entities`.
fn survey(
    table: &Table,
    entities: Option<&EntitySet>,
    indexes: &[usize],
    target: Target,
    control: &Control<'_>,
) -> Result<Vec<Extent>> {
    let mut all = vec![Extent::default(); indexes.len()];
    let fields: Vec<&Field> = indexes.iter().map(|&index| &table.fields()[index]).collect();
    let measure = |batch: &Batch, columns: &[usize]| -> Result<Vec<Extent>, EarlyExit> {
        Ok(columns.iter().zip(&fields).map(|(&column, field)| Extent::of(batch, column, field, target)).collect())
    };
    let unite = |extents: Vec<Extent>| {
        all.iter_mut().zip(extents).for_each(|(all, extent)| all.extend(extent));
        let is_settled = all.iter().zip(&fields).all(|(extent, field)| extent.storage(field, target).is_err());
        if is_settled { Err(EarlyExit::Enough) } else { Ok(()) }
    };
    let outcome = if indexes.is_empty() {
        Ok(())
    } else if table.earlier_store().is_some() {
        // Changed rows come from two stores, which only the table itself reads.
        table.stream(control, |batch| measure(&batch, indexes), unite).map(drop)
    } else {
        let column = |field: &&Field| Some(Column { name: field.name.clone(), path: field.path.clone()? });
        let (request, columns) = (table.request(), Vec::from_iter(fields.iter().filter_map(column)));
        let plan = Plan::in_context(table.store(), &columns, request.context())?;
        let columns = Vec::from_iter(0..columns.len());
        table.probe(
            entities.unwrap_or(table.evaluated_entities()),
            &plan,
            "column types",
            control,
            |batch| measure(&batch, &columns),
            unite,
        )
    };
    if let Err(EarlyExit::Failed(error)) = outcome { Err(error.into()) } else { Ok(all) }
}
