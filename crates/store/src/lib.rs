//! The one way to read a store. Everything above this crate speaks of entity ids and decoded values, and never of the
//! numbers and terms that a [segment](wikimill_segment) keeps on disk.
//!
//! | To get | Use |
//! |---|---|
//! | The entities that have some property, value, name or link | [`Store::look_up`], which gives an [`EntitySet`] |
//! | Some terms or statements of many entities | [`Reader::read`] |
//! | All about one entity | [`Reader::entity`] |
//! | Titles to items and back | [`Store::site`] |
//! | Entities by a name or its beginning | [`Store::names`] |
//! | Triples | [`Store::export`] and [`Store::export_subset`] |
//! | Wikibase's own JSON | [`wikibase::JsonWriter`] and [`Store::export_json`] |

mod content;
mod entity;
mod fingerprint;
mod holders;
mod indexes;
mod json;
mod layer_index;
mod lookup;
mod members;
mod reader;
mod search;
mod set;
mod sitelinks;
mod standard_units;
mod store;
pub mod wikibase;

pub use content::{Content, LanguageTag, LinkContent, PropertyContent, Snaks, StatementContent};
pub use entity::{Decoder, Entity, Lexical, Statement};
pub use fingerprint::Fingerprinter;
pub use holders::Holders;
pub use indexes::Size;
pub use json::Json;
pub use lookup::Lookup;
pub use members::Piece;
pub use reader::Reader;
pub use search::{NameBearer, NamePattern, NameSearch, TitleHit, TypoAutomaton, typos_for};
pub use set::EntitySet;
pub use sitelinks::{SiteIndex, Sitelink};
pub use standard_units::CONVERSION_TO_SI_UNIT;
pub use store::{Store, Subset};
pub use wikimill_segment::format::posting::{INSTANCE_OF, SUBCLASS_OF};
pub use wikimill_segment::{
    ALL_LANGUAGES, Access, ClassEdges, Counts, Declaration, Detail, EntityField, Error, Facts, Index, InputInfo,
    MAX_VALUES, Manifest, NORMALISED_VALUES, Period, Projection, REDIRECTS, RankScope, Result, SitelinkPart, Snak,
    Standing, StatementsWanted, Table, TermKind, Wanted,
};
pub use wikimill_segment::{Coverage, back_up};
