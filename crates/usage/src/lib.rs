//! Which wiki pages use which entity: import, the mapped index, live updates and subscriptions.
//!
//! A [`Wikis`] directory is shared by any number of threads and processes. Reading starts from a [`Snapshot`], which
//! never changes, and goes through its [`Wiki`] views. `formats/wikis.md` specifies the files.
//!
//! ```
//! use wikimill_usage::{Limits, Update, Wikis};
//!
//! # let scratch = tempfile::tempdir()?;
//! let wikis = Wikis::create(scratch.path().join("wikis"))?;
//! let update = Update::parse(br#"{"wiki":"enwiki","page":7,"title":"Oslo","usages":["Q585#S","Q20#L.en"]}"#)?;
//! wikis.apply(&[update], Limits::default())?;
//!
//! let (snapshot, norway) = (wikis.snapshot()?, "Q20".parse()?);
//! assert_eq!(snapshot.subscribers(norway)?, ["enwiki"]);
//! let enwiki = snapshot.wiki("enwiki")?;
//! assert!(enwiki.pages(norway, |_| true)?.contains(7));
//! assert_eq!(enwiki.title(7)?.unwrap().prefixed, "Oslo");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aspect;
mod backup;
mod carry_over;
mod catalog;
mod collapse;
mod derived;
pub mod dispatch;
mod dump_date;
mod error;
mod export;
pub mod feed;
mod fold;
pub mod frame;
mod import;
mod infoboxes;
mod journal;
mod live_pages;
mod namespaces;
mod page_sink;
mod paging;
mod popularity;
mod rebuild;
mod records;
mod rejects;
mod report;
mod snapshot;
mod subscriptions;
mod table;
mod titles;
mod unknown_namespaces;
mod update;
mod wiki;
mod wikis;

pub use aspect::{Aspect, Code, Usage};
pub use collapse::Limits;
pub use derived::FIRST_DERIVED_PAGE;
pub use error::{Error, Invalid, Result, input_name};
pub use export::{CREATE_TABLE, ExportFormat};
pub use fold::Bulk;
pub use import::{ImportEvent, ImportOptions, Imported, Rejected, Table};
pub use infoboxes::{Articles, StoredInfobox};
pub use live_pages::LivePages;
pub use namespaces::{Namespace, Namespaces, Title};
pub use page_sink::{Article, PageSink};
pub use paging::{Row, Slice};
pub use popularity::{AspectPopularity, Popularity};
pub use rejects::RejectFile;
pub use report::WikiInfo;
pub use roaring::RoaringBitmap;
pub use snapshot::Snapshot;
pub use titles::Redirect;
pub use update::{Operation, Update, check_wiki_name};
pub use wiki::Wiki;
pub use wikis::Wikis;
