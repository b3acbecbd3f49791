//! Titles and names by their beginning, with typos forgiven, the most popular first.

mod names;
mod titles;
mod typos;
mod walk;

pub use names::{NameBearer, NamePattern, NameSearch};
pub use titles::TitleHit;
pub use typos::{Automaton as TypoAutomaton, typos_for};
