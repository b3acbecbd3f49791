//! How much of a value a read asks for.

use wikimill_model::Term;
use wikimill_model::value::Datatype;

/// How much of a value to decode. Each level includes those before it, and costs further reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// What a truthy dump has.
    #[default]
    Literal,
    /// The precision and calendar of dates.
    Dates,
    /// The units of quantities. This is as much as the columns hold.
    Units,
    /// The bounds of quantities, and the precision of coordinates.
    Full,
    /// Amounts in standard units.
    Normalised,
}

impl Detail {
    /// Whether the value's node has something that this level asks for.
    #[inline]
    pub(super) fn needs_node(self, value: Term<'_>) -> bool {
        self > Self::Literal
            && match Datatype::of_term(value) {
                Some(Datatype::Time) => true,
                Some(Datatype::Quantity) => self >= Self::Units,
                Some(Datatype::Coordinate) => self >= Self::Full,
                _ => false,
            }
    }
}
