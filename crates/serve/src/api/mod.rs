//! The handlers under `/v1`.

pub mod describe;
pub mod enrich;
pub mod info;
pub mod lookups;
pub mod sheets;
pub mod status;
pub mod table;
pub mod usage;
pub mod writes;
