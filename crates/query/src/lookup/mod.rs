//! Small questions, answered from the mapped files with no loading step.
//!
//! [`write_entity`] gives an entity as JSON, a [`Resolver`] turns titles, URLs and ids into entities or any of their
//! columns, and [`search_names`] and [`search`] find names and titles by their beginning. An [`Enricher`] makes the columns that are added to a
//! user's table, from the keys in it.
//!
//! ```no_run
//! use wikimill_query::lookup::{Query, Resolver, Sources};
//!
//! let store = wikimill_store::Store::open("wd".as_ref())?;
//! let query = Query { site: Some("enwiki"), to: Some("dewiki.title"), ..Query::default() };
//! let resolver = Resolver::new(Sources { store: Some(&store), wikis: None }, &query)?;
//! assert_eq!(resolver.resolve("Munich")?, ["München"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod choices;
mod enrich;
mod entity;
mod matcher;
mod names;
mod offers;
mod resolve;
mod search;
mod terms;

pub use enrich::{Enricher, Worker};
pub use entity::{
    Backlink, Backlinks, Caption, Captions, backlinks, captions, fact_sheet, fallback_chain, languages_in,
};
pub use entity::{EntityFilter, EntityFormat, Part, require_entity, write_entity};
pub use matcher::{KeyKind, MatchCounts, Matcher};
pub use names::{
    Agreement, Candidate, Clues, NameHit, NameKind, NameQuery, Scored, Scorer, instances_of, named_kind,
    note_on_search, require_names, search_names,
};
pub use offers::{Offer, is_class, offers};
pub use resolve::{Answers, Query, Resolver};
pub use search::{Hit, MAX_QUERY_CHARS, search};
pub(crate) use terms::terms_of;

pub use crate::articles::Sources;
pub use crate::articles::site::{find_article, find_page, require_page};
