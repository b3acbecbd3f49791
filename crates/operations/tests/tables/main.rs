//! Tables from small and from random stores, against plain references.

mod cases;
mod random;
mod reference;
mod requests;
mod world;
