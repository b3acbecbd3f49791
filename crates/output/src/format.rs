//! The list of table formats. The command and the server offer whatever [`FORMATS`] holds, so a new format is its
//! writer and one entry here.

use std::io::Write;

use wikimill_query::{Control, Table};

use crate::error::{Error, Result};
use crate::parts::Parts;
use crate::text;
use crate::written::Written;

/// Options that only some formats act on. See [`text::Options`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub no_header: bool,
    pub verbatim: bool,
    pub for_postgres: bool,
}

#[derive(Debug)]
pub struct Format {
    pub name: &'static str,
    /// The usual one comes first. Each also works as the format's name.
    pub extensions: &'static [&'static str],
    /// `None` if the server does not offer the format.
    pub media_type: Option<&'static str>,
    writer: Writer,
}

#[derive(Debug)]
enum Writer {
    Text(text::Format),
    /// Text that is more than its lines.
    Document(WriteTable),
    /// `None` in a build without the format's feature.
    Binary(Option<WriteTable>),
    /// Written in place, through [`Databases`](crate::Databases).
    Database,
}

type WriteTable = fn(&Table, &Control<'_>, &mut (dyn Write + Send)) -> Result<Written>;

pub const FORMATS: &[Format] = &[
    Format::CSV,
    Format {
        name: "tsv",
        extensions: &["tsv", "tab"],
        media_type: Some("text/tab-separated-values; charset=utf-8"),
        writer: Writer::Text(text::Format::Tsv),
    },
    Format {
        name: "jsonl",
        extensions: &["jsonl", "json", "ndjson"],
        media_type: Some("application/x-ndjson"),
        writer: Writer::Text(text::Format::JsonLines),
    },
    Format {
        name: "geojson",
        extensions: &["geojson"],
        media_type: Some("application/geo+json"),
        writer: Writer::Document(crate::geojson::write),
    },
    Format::PARQUET,
    Format { name: "sqlite", extensions: &["sqlite", "db", "sqlite3"], media_type: None, writer: Writer::Database },
    Format::ALIGNED,
];

impl Format {
    /// The default for files, pipes and HTTP.
    pub const CSV: Self = Self {
        name: "csv",
        extensions: &["csv"],
        media_type: Some("text/csv; charset=utf-8"),
        writer: Writer::Text(text::Format::Csv),
    };

    /// The default for a table that is split into files.
    pub const PARQUET: Self = Self {
        name: "parquet",
        extensions: &["parquet"],
        media_type: Some("application/vnd.apache.parquet"),
        #[cfg(feature = "parquet")]
        writer: Writer::Binary(Some(|table, control, out| crate::parquet::write(table, control, out))),
        #[cfg(not(feature = "parquet"))]
        writer: Writer::Binary(None),
    };

    /// The default on a terminal.
    pub const ALIGNED: Self =
        Self { name: "table", extensions: &["txt"], media_type: None, writer: Writer::Text(text::Format::Aligned) };

    /// The format with this name or extension, in any case.
    pub fn named(name: &str) -> Option<&'static Self> {
        let is_match = |known: &&str| known.eq_ignore_ascii_case(name);
        FORMATS.iter().find(|format| is_match(&format.name) || format.extensions.iter().any(is_match))
    }

    /// The formats that this build can send over HTTP, with their media types.
    pub fn served() -> impl Iterator<Item = (&'static Self, &'static str)> {
        let built = FORMATS.iter().filter(|format| !matches!(format.writer, Writer::Binary(None)));
        built.filter_map(|format| Some((format, format.media_type?)))
    }

    pub fn is_text(&self) -> bool {
        matches!(self.writer, Writer::Text(_) | Writer::Document(_))
    }

    /// Whether several tables can share one file. Such a format cannot be streamed.
    pub fn is_database(&self) -> bool {
        matches!(self.writer, Writer::Database)
    }

    /// Whether [`Self::write_parts`] can write it.
    pub fn can_be_split(&self) -> bool {
        self.name == Self::PARQUET.name
    }

    /// Streams a table into several files.
    #[cfg_attr(not(feature = "parquet"), allow(unused_variables))]
    pub fn write_parts(&self, table: &Table, control: &Control<'_>, parts: &mut Parts) -> Result<Written> {
        if !self.can_be_split() {
            return Err(Error::Refused(format!("only Parquet can be split into files, not {}", self.name)));
        }
        #[cfg(feature = "parquet")]
        return crate::parquet::write_parts(table, control, parts);
        #[cfg(not(feature = "parquet"))]
        Err(Error::not_built(self.name))
    }

    /// Streams a table to `out`.
    pub fn write(
        &self,
        table: &Table,
        style: Style,
        control: &Control<'_>,
        out: &mut (dyn Write + Send),
    ) -> Result<Written> {
        match self.writer {
            Writer::Text(format) => {
                let Style { no_header, verbatim, for_postgres } = style;
                let options = text::Options { format, header: !no_header, verbatim, for_postgres };
                Ok(Written { summary: text::write(table, options, control, out)?, notes: Vec::new() })
            }
            Writer::Document(write) => write(table, control, out),
            Writer::Binary(write) => write.ok_or_else(|| Error::not_built(self.name))?(table, control, out),
            Writer::Database => Err(Error::Refused(format!("{} cannot be streamed; write it to a file", self.name))),
        }
    }
}
