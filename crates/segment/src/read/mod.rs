//! Views over a store's mapped files.

mod bitmap;
mod date;
mod dictionary;
mod entity;
mod export;
mod external_ids;
mod files;
pub mod page;
mod ranks;
mod reader;
mod segment;
mod sitelinks;
mod statement;
mod subset;
mod triples;
pub(crate) mod value_node;
mod verify;

pub use dictionary::Dictionary;
pub use entity::{Entity, TermKind};
pub use export::STORED_BYTES_PER_TEXT_JOB;
pub use external_ids::ExternalIds;
pub(crate) use files::Files;
pub use page::Statement;
pub(crate) use ranks::Claim;
pub use reader::{Node, Reader};
pub use segment::{Located, Segment};
pub use sitelinks::{Sitelink, Sitelinks};
pub use subset::{ClassEdges, Subset};
pub use triples::{Destination, TripleSink};
pub use wikimill_model::Rank;

/// A predicate and an object.
pub type Pair<'a> = (wikimill_model::Term<'a>, wikimill_model::Term<'a>);
