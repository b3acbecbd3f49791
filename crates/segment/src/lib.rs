//! The files of a store: Wikidata as compressed pages of interned triples, with mapped indexes.
//!
//! [`mod@write`] encodes entities as pages, [`Segment`] reads the finished files, and [`mod@format`] has the encodings
//! that both use. `formats/store.md` specifies the bytes.

mod backup;
pub mod columns;
mod comparable;
pub mod declaration;
mod error;
mod facts;
pub mod format;
mod index;
pub mod layers;
pub mod manifest;
pub mod names;
pub mod read;
pub mod write;

pub use backup::back_up;
pub use comparable::check_comparable;
pub use declaration::Declaration;
pub use error::{Error, Result};
pub use facts::{
    ALL_LANGUAGES, Access, Decoder, Detail, EntityField, Facts, MAX_VALUES, Period, Projection, RankScope,
    SitelinkPart, Snak, Standing, StatementsWanted, Wanted,
};
pub use format::posting::Posting;
pub use index::Index;
pub use layers::{Coverage, Layers, LayersReader};
pub use manifest::{
    ColumnContents, Counts, InputInfo, LayerFile, Manifest, NORMALISED_VALUES, REDIRECTS, SiteEntry, Table, Updates,
};
pub use read::{
    ClassEdges, Destination, Dictionary, Entity, ExternalIds, Node, Pair, Rank, Reader, Segment, Sitelink, Sitelinks,
    Statement, Subset, TermKind, TripleSink,
};
