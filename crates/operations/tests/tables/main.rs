//! Tables from small and from random stores, against plain references.

mod cases;
mod columns;
mod graphs;
mod paths;
mod random;
mod reference;
mod requests;
mod world;
