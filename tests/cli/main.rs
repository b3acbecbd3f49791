//! End-to-end tests of the `wikimill` binary: one module per job, in one test program so that it links once.

mod arrow;
mod convert;
mod download;
mod export;
mod extract;
mod files;
mod generate;
mod huge;
mod indexes;
mod inputs;
mod long;
mod lookups;
mod manual;
mod provenance;
mod released;
mod support;
mod syntaxes;
mod update;
mod usage;
mod wikibase;
