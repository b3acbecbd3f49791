//! Turns Wikidata dumps into tables, look-ups and usage indexes on one machine.
//!
//! [`convert`](convert::convert) makes a [`Store`] from dumps, once, and [`update`] keeps it current. An open store is
//! immutable and memory-mapped, opens in a millisecond, and is shared between threads. [`table`] and [`lookup`] ask it. [`usage`] keeps which wiki pages use
//! which entity, and [`dispatch`] finds the pages that a change reaches.
//!
//! ```
//! use std::sync::Arc;
//!
//! use wikimill::lookup::{Query, Resolver, Sources};
//! use wikimill::table::{Control, Request, Table, text};
//! use wikimill::{Store, convert};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let dump = std::path::PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cities.nt"));
//! # let path = scratch.path().join("wd");
//! convert::convert(&[dump], &path, &convert::Options::default(), &|_progress| true)?;
//! let store = Arc::new(Store::open(&path)?);
//!
//! // All cities, keyed by Wikipedia link.
//! let mut request = Request::new("enwiki,label,country=P17.label")?;
//! request.selection.add_classes("Q515")?;
//! request.set_key("enwiki")?;
//! let (control, mut csv) = (Control::default(), Vec::new());
//! text::write(&Table::new(store.clone(), &request, &control)?, text::Format::Csv.into(), &control, &mut csv)?;
//! assert!(String::from_utf8(csv)?.contains("https://en.wikipedia.org/wiki/Berlin,Berlin,Germany\n"));
//!
//! // Titles to ids.
//! let query = Query { site: Some("enwiki"), ..Query::default() };
//! let resolver = Resolver::new(Sources { store: Some(&store), wikis: None }, &query)?;
//! assert_eq!(resolver.resolve("Berlin")?, ["Q64"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! All are on by default. With `default-features = false`, everything above still works.
//!
//! | Feature | Adds |
//! |---|---|
//! | `arrow` | Tables as Arrow record batches, in [`formats`] |
//! | `parquet`, `sqlite` | Those writers in [`formats`] |
//! | `serve` | The HTTP server |
//! | `cli` | The `wikimill` command |

#![warn(missing_docs)]

#[cfg(feature = "cli")]
pub use wikimill_cli as cli;
pub use wikimill_disk::{Error as FileError, FewerThreads, Resources};
pub use wikimill_model::site::Site;
pub use wikimill_model::{EntityId, EntityKind, NotAnEntityId};
pub use wikimill_operations::{Error, ErrorKind};
#[cfg(feature = "serve")]
pub use wikimill_serve as serve;
pub use wikimill_store::{Manifest, Store};

/// What the command, the server and the Python package call: the same checks, warnings and [`Error`] for each.
pub use wikimill_operations as operations;

/// The read interface: sets of entities, one entity's statements, and values by the batch.
pub use wikimill_store as store;

/// From dumps to a store.
pub mod convert {
    pub use wikimill_dump::container::Bzip2Decoder;
    pub use wikimill_dump::lexical::absolute_iri;
    pub use wikimill_dump::syntax::Syntax;
    pub use wikimill_dump::wikibase::namespaces_of;
    pub use wikimill_ingest::{DumpDate, Error, Event, Observer, Options, Part, Report, convert, index, link_parts};
    pub use wikimill_model::{InputFilter, Kind, Kinds};
    pub use wikimill_store::Index;
}

/// Applies changed entities to a store. [`Store::reopen`] then sees them.
///
/// ```
/// use wikimill::update::Updater;
///
/// # let scratch = tempfile::tempdir()?;
/// # let (dump, path) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cities.nt"), scratch.path().join("wd"));
/// # wikimill::convert::convert(&[dump.into()], &path, &Default::default(), &|_| true)?;
/// let (before, resources, mut changes) = (wikimill::Store::open(&path)?, Default::default(), Vec::new());
/// let (observe, totals) = (&|_: wikimill::convert::Event| true, Default::default());
/// let out: Option<&mut (dyn std::io::Write + Send)> = Some(&mut changes);
/// let mut updater = Updater { store: &path, wikis: None, resources: &resources, observe, out, totals };
/// let deletion = r#"{"id":"Q64","missing":""}"#.as_bytes();
/// updater.commit(|transaction| Ok(transaction.apply_json("my edits".into(), deletion)?))?;
///
/// assert!(before.knows("Q64".parse()?)? && !before.reopen()?.knows("Q64".parse()?)?);
/// assert!(changes.starts_with(br#"{"type":"wikibase-item~remove","object_id":"Q64""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub mod update {
    pub use wikimill_ingest::{Compacted, Transaction, compact, merge_large_layers};
    pub use wikimill_operations::update::{Printed, Totals, Updater};
}

/// Tables, as `wikimill extract` makes them. A [`Request`](table::Request) becomes a [`Table`](table::Table), which
/// streams batches of rows on every core.
pub mod table {
    pub use wikimill_output::text;
    pub use wikimill_query::{
        Batch, Cell, Control, Error, Field, IdSet, Languages, Long, LongKind, Progress, QueryError, Ranks, Records,
        Request, Rows, Selection, Summary, Table, Tally, Type, Value, spec, syntax,
    };
}

/// Every table format by name, and the writers with typed columns: Arrow, Parquet, SQLite, and PostgreSQL's definitions.
pub use wikimill_output as formats;

/// Entities as JSON, keys to entities and columns, and search by name or by title.
///
/// ```
/// use wikimill::lookup::{EntityFilter, NameQuery, Part, search_names, write_entity};
///
/// # let scratch = tempfile::tempdir()?;
/// # let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cities.nt");
/// # wikimill::convert::convert(&[dump.into()], &scratch.path().join("wd"), &Default::default(), &|_| true)?;
/// # let store = wikimill::Store::open(&scratch.path().join("wd"))?;
/// let berlin = search_names(&store, &NameQuery { text: "berlni", ..Default::default() })?[0].id;
/// let (filter, mut json) = (EntityFilter::new(&store, &[Part::Labels], &["en"])?, Vec::new());
/// write_entity(&store.reader(), berlin, &filter, &mut json)?;
/// assert!(String::from_utf8(json)?.contains(r#""en":"Berlin""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub mod lookup {
    pub use wikimill_query::Error;
    pub use wikimill_query::lookup::{
        Agreement, Answers, Candidate, Clues, EntityFilter, EntityFormat, Hit, NameHit, NameKind, NameQuery, Part,
        Query, Resolver, Scored, Scorer, Sources, instances_of, require_entity, require_page, search, search_names,
        write_entity,
    };
}

/// Wikibase's own JSON, with every choice that its API has. [`Store::export_json`] writes a dump of it.
///
/// ```
/// use wikimill::wikibase::{JsonOptions, JsonWriter, Section};
///
/// # let scratch = tempfile::tempdir()?;
/// # let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cities.nt");
/// # wikimill::convert::convert(&[dump.into()], &scratch.path().join("wd"), &Default::default(), &|_| true)?;
/// # let store = wikimill::Store::open(&scratch.path().join("wd"))?;
/// let languages = Some(vec!["en-gb".to_owned()]);
/// let options = JsonOptions { sections: vec![Section::Labels], languages, falls_back: true, ..Default::default() };
/// let (berlin, mut json) = ("Q64".parse()?, Vec::new());
/// JsonWriter::new(&store.reader(), &options).entity(berlin, berlin, &mut json)?;
/// assert!(String::from_utf8(json)?.contains(r#"{"language":"en","value":"Berlin","for-language":"en-gb"}"#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub mod wikibase {
    pub use wikimill_store::wikibase::{Dialect, JsonOptions, JsonWriter, Section, StatementFilter};
}

/// Which properties some entities have.
///
/// ```
/// use wikimill::describe::{Request, describe};
/// use wikimill::table::{Control, spec::Definition};
///
/// # let scratch = tempfile::tempdir()?;
/// # let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cities.nt");
/// # wikimill::convert::convert(&[dump.into()], &scratch.path().join("wd"), &Default::default(), &|_| true)?;
/// # let store = wikimill::Store::open(&scratch.path().join("wd"))?;
/// let of_class = |class: &str| {
///     let request = Request::new(&Definition { class: vec![class.into()], ..Definition::default() }, None::<&[&str]>);
///     request.and_then(|request| describe(&store, &request, &Control::default()))
/// };
/// assert!(of_class("Q515")?.properties.iter().any(|property| property.id.to_string() == "P1082"));
///
/// // For a name in place of an id, the store can add the likely ids to the error.
/// assert!(of_class("city").unwrap_err().with_offers(&store).to_string().contains("\n  Q515  city"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub mod describe {
    pub use wikimill_operations::describe::{Request, describe};
    pub use wikimill_query::describe::{Description, Example, Property, Qualifier};
}

/// Adds columns to a user's own table: a file with [`enrich_file`](enrich::enrich_file), or keys in memory with
/// [`enrich_keys`](enrich::enrich_keys).
///
/// ```
/// use wikimill::enrich::{Input, Options, Style, UserFile, enrich_file};
/// use wikimill::table::{Control, spec::Definition};
///
/// # let scratch = tempfile::tempdir()?;
/// # let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cities.nt");
/// # wikimill::convert::convert(&[dump.into()], &scratch.path().join("wd"), &Default::default(), &|_| true)?;
/// # let store = std::sync::Arc::new(wikimill::Store::open(&scratch.path().join("wd"))?);
/// let table = Definition { columns: vec!["country=P17.label".into()], ..Definition::default() };
/// let options = Options { site: Some("enwiki".into()), table, ..Options::default() };
/// let input = Input::of_text("the offices", b"office,city\n007,Berlin\n")?;
/// let (choices, mut csv) = (&Default::default(), Vec::new());
/// let file = UserFile { input, by: "city", sheet: None, is_checked_first: false, choices };
/// enrich_file(&store, None, &options, file, Style::default(), &Control::default(), &mut csv)?;
/// assert_eq!(csv, b"office,city,wikidata_id,match,country,candidates\n007,Berlin,Q64,exact,Germany,\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub mod enrich {
    pub use wikimill_operations::enrich::{
        Choices, EnrichedKeys, Options, Outcome, UserFile, enrich_file, enrich_keys,
    };
    pub use wikimill_query::lookup::{Enricher, MatchCounts};
    pub use wikimill_spreadsheet::{Error, Format, Input, Style};
}

/// Which pages use which entity. Write through [`Wikis`](usage::Wikis), and read a [`Snapshot`](usage::Snapshot) of it.
pub mod usage {
    pub use wikimill_operations::derive::{Derived, Infobox, default_languages};
    pub use wikimill_usage::{
        Aspect, Code, Error, ExportFormat, ImportEvent, ImportOptions, Imported, Invalid, Limits, Operation,
        Popularity, Redirect, RejectFile, Rejected, RoaringBitmap, Row, Slice, Snapshot, Table, Title, Update, Usage,
        Wiki, WikiInfo, Wikis,
    };
}

/// From changes to the pages that they reach.
///
/// ```
/// use wikimill::dispatch::{Change, Dispatcher, Error};
/// use wikimill::usage::{Limits, Update, Wikis};
///
/// # let scratch = tempfile::tempdir()?;
/// let wikis = Wikis::create(scratch.path().join("wikis"))?;
/// wikis.apply(&[Update::parse(br#"{"wiki":"enwiki","page":7,"usages":["Q20#L.en"]}"#)?], Limits::default())?;
///
/// let edit = br#"{"type":"wikibase-item~update","object_id":"Q20","compactDiff":{"labelChanges":["en"]}}"#;
/// let (snapshot, mut stale) = (wikis.snapshot()?, Vec::new());
/// Dispatcher::new(&snapshot).dispatch(Vec::from_iter(Change::parse(edit, "wikidatawiki")?), |notice| {
///     stale.push((notice.wiki, notice.pages));
///     Ok::<_, Error>(())
/// })?;
/// assert_eq!(stale, [("enwiki", vec![7])]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub mod dispatch {
    pub use wikimill_query::diff::{DiffSummary, diff};
    pub use wikimill_usage::Error;
    pub use wikimill_usage::dispatch::{
        Action, Backlog, Change, Dispatcher, EventJoiner, Message, Notice, Outbox, Queue, Touched,
    };
}
