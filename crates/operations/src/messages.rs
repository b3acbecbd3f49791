//! Wording that several fronts share.

use std::path::Path;

/// `1,200`
pub fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// `1 page`, `1,200 pages`
pub fn counted(count: u64, thing: &str) -> String {
    format!("{} {thing}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Says where the malformed lines of a dump went.
pub fn rejected_lines(count: u64, file: &Path) -> String {
    let verb = if count == 1 { "was" } else { "were" };
    format!("{} {verb} rejected and kept in {}", counted(count, "malformed line"), file.display())
}
