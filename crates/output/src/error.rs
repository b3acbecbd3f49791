use wikimill_model::EntityId;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Table(#[from] wikimill_query::Error),
    /// Wikibase writes no such value, so only the columns of numbers and dates are searched for them beforehand.
    #[error("{column} of {entity} is {value:?}, which does not fit the column's type; write this table as CSV or JSON")]
    Misfit { column: String, entity: EntityId, value: String },
    /// The format cannot take a name, or the destination must not be overwritten.
    #[error("{0}")]
    Refused(String),
    #[cfg(feature = "arrow")]
    #[error("cannot build the table: {0}")]
    Arrow(#[from] arrow_schema::ArrowError),
    #[cfg(feature = "parquet")]
    #[error("cannot write Parquet: {0}")]
    Parquet(parquet::errors::ParquetError),
    #[cfg(feature = "sqlite")]
    #[error("cannot write to {path}: {cause}", path = .0.display(), cause = .1)]
    Sqlite(std::path::PathBuf, rusqlite::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<wikimill_disk::Error> for Error {
    fn from(error: wikimill_disk::Error) -> Self {
        Self::Table(error.into())
    }
}

#[cfg(feature = "parquet")]
impl From<parquet::errors::ParquetError> for Error {
    fn from(error: parquet::errors::ParquetError) -> Self {
        use parquet::errors::ParquetError::External;
        let External(cause) = error else { return Self::Parquet(error) };
        match cause.downcast() {
            Ok(io) => Self::Table(wikimill_query::Error::Output(*io)),
            Err(cause) => Self::Parquet(External(cause)),
        }
    }
}

impl Error {
    pub(crate) fn not_built(feature: &str) -> Self {
        Self::Refused(format!(
            "this wikimill was built without its {feature} feature; install it with the default features"
        ))
    }

    pub(crate) fn bad_name(database: &str, why: &str, name: &str) -> Self {
        let name = wikimill_model::text::shortened(name, 200);
        Self::Refused(format!(
            "{database} {why}: {name:?}; rename a column with NAME=PATH, or a table with --table-name"
        ))
    }

    #[cfg(any(feature = "arrow", feature = "sqlite"))]
    pub(crate) fn misfit(column: &str, entity: EntityId, value: wikimill_query::Value<&str>) -> Self {
        Self::Misfit { column: column.to_owned(), entity, value: value.to_string() }
    }
}

/// Why a pass over a table ends before the last row.
pub(crate) enum EarlyExit {
    /// The remaining rows would not change the outcome.
    Enough,
    Failed(wikimill_query::Error),
}

impl From<wikimill_query::Error> for EarlyExit {
    fn from(error: wikimill_query::Error) -> Self {
        Self::Failed(error)
    }
}
