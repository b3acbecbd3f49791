//! From a change on Wikidata to the wiki pages that it reaches.
//!
//! A [`Dispatcher`] turns [`Change`]s into [`Notice`]s, which an [`Outbox`] keeps until they are acknowledged.
//!
//! ```
//! use wikimill_usage::dispatch::{Change, Dispatcher, Outbox};
//! use wikimill_usage::{Limits, Update, Wikis};
//!
//! # let scratch = tempfile::tempdir()?;
//! let wikis = Wikis::create(scratch.path().join("wikis"))?;
//! wikis.apply(&[Update::parse(br#"{"wiki":"enwiki","page":7,"usages":["Q20#L.en"]}"#)?], Limits::default())?;
//!
//! let line = br#"{"type":"wikibase-item~update","object_id":"Q20","compactDiff":{"labelChanges":["en"]}}"#;
//! let changes = Vec::from_iter(Change::parse(line, "wikidatawiki")?);
//! let outbox = Outbox::of(&wikis);
//! let mut queue = outbox.queue();
//! Dispatcher::new(&*wikis.snapshot()?).dispatch(changes, |notice| queue.push(&notice))?;
//! queue.commit()?;
//!
//! let messages = outbox.read("enwiki", None, 100)?;
//! assert!(messages[0].json.contains(r#""pages":[7]"#));
//! outbox.acknowledge(&[("enwiki", messages[0].cursor)])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod change;
mod compact_diff;
mod dispatcher;
mod outbox;
mod parse;
mod pending;
mod queuing_times;
mod recent_change;
mod saved_stream;
mod summary;
mod touched;

pub use change::{Action, Change};
pub use compact_diff::{CompactDiff, DiffLists, SitelinkChange};
pub use dispatcher::{Dispatcher, NOTICE_PAGES, Notice};
pub use outbox::{Backlog, Message, Outbox, Queue};
pub(crate) use pending::PENDING_FILE;
pub use pending::Pending;
pub use recent_change::check_repository;
pub use saved_stream::EventJoiner;
pub use touched::Touched;
