//! Conversions against plain references: sets of triples that `oxttl` parses.

mod checksums;
mod cuts;
mod damage;
mod indexing;
mod merging;
mod random_rdf;
mod resuming;
mod revisions;
mod round_trip;
mod support;
mod syntaxes;
