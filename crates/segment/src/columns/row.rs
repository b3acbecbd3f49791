//! A row, what one entity has in one column, in the form in which rows are sorted into columns.
//!
//! A row is its statements end to end. Each is a byte of [`flags`], its value, and its qualifiers, each after its
//! property's number, closed by a 0. A label is a statement with only a value. A row without statements says that the
//! column cannot hold this entity's, and that they must be read from its page.

use wikimill_disk::Malformed;
use wikimill_disk::bytes::Cursor;

use super::coded::Coded;

/// Which column a row belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColumnName<'a> {
    /// Labels, descriptions or a field, under a name from [`terms`](super::terms).
    Terms(&'a str),
    Property(u32),
}

/// The bits of a statement's flags. Its [`Rank`](wikimill_model::Rank) stands above them.
pub mod flags {
    pub const IS_BEST: u8 = 1;
    /// It is only a best value, as from a truthy dump.
    pub const IS_CLAIM: u8 = 2;
    pub const RANK_SHIFT: u8 = 2;
}

/// A statement's id is stored as its last qualifier, with this number as the property.
pub const STATEMENT_ID: u32 = u32::MAX;

/// What [`visit_row`] finds.
pub enum RowPart<'a> {
    /// A statement's flags and main value.
    Statement(u8, Coded<'a>),
    /// A qualifier of the statement before.
    Qualifier(u32, Coded<'a>),
}

#[inline]
pub fn visit_row<'a>(row: &'a [u8], mut visit: impl FnMut(RowPart<'a>)) -> Result<(), Malformed> {
    let mut rest = Cursor(row);
    while !rest.is_empty() {
        visit(RowPart::Statement(rest.byte()?, Coded::take(&mut rest)?));
        while let property @ 1.. = rest.number()? {
            visit(RowPart::Qualifier(property, Coded::take(&mut rest)?));
        }
    }
    Ok(())
}
