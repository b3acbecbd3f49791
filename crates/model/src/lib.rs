//! Entity ids, RDF terms, sites and titles of Wikidata. No I/O.
//!
//! Parsers turn text into [`Term`]s and intern them into a [`Graph`]; the store encodes graphs and gives terms back.

mod dropped;
mod entity;
mod filter;
mod graph;
pub mod hex;
mod iri;
pub mod language;
mod lists;
mod literal;
pub mod name;
pub mod note;
mod ntriples;
pub mod order;
pub mod php;
mod pool;
mod rank;
mod redirects;
pub mod simd;
pub mod site;
mod term;
mod term_id;
pub mod text;
pub mod title;
mod unclaimed;
pub mod value;
mod vocab;

pub use dropped::Dropped;
pub use entity::{EntityId, EntityKind, NotAnEntityId};
pub use filter::{InputFilter, Kind, Kinds};
pub use graph::Graph;
pub use iri::Namespaces;
pub use lists::{Arena, Lists, Span};
pub use literal::{DateTime, Decimal};
pub use rank::Rank;
pub use redirects::RedirectChains;
pub use term::{StatementId, StatementName, StoredId, StoredKind, Term};
pub use term_id::{Tag, TermId, Triple};
pub use unclaimed::Unclaimed;
pub use vocab::{DECLARATIONS, Family, Vocab};
