//! Wording that several fronts share.

use std::path::Path;

pub use wikimill_model::text::{counted, grouped};

/// Says where the malformed lines of a dump went.
pub fn rejected_lines(count: u64, file: &Path) -> String {
    let verb = if count == 1 { "was" } else { "were" };
    format!("{} {verb} rejected and kept in {}", counted(count, "malformed line"), file.display())
}
