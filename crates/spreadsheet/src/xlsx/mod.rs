//! Excel's workbooks.
//!
//! `calamine` reads the values. To write, the workbook is copied and cells are added to the XML of one sheet. That keeps
//! what a library that builds a new workbook would lose: formulas, styles, links, charts and the other sheets.

mod cells;
mod package;
mod read;
mod sheet_xml;

pub use cells::{RowsXml, XmlEncoder};
pub use package::Package;
pub use read::Worksheet;
