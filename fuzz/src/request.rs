//! A table's options as lines of text.

use wikimill_query::Request;
use wikimill_query::spec::Definition;

use crate::shown;

/// The first line is the columns. Each other one is a condition, or an option like `--lang de`.
pub fn request(typed: &str) -> Option<Request> {
    let (mut lines, mut table) = (typed.lines(), Definition::default());
    table.columns.extend(lines.next().filter(|columns| !columns.is_empty()).map(String::from));
    for line in lines {
        match line.split_once(' ').unwrap_or_default() {
            ("--class", classes) => table.class.push(classes.into()),
            ("--lang", languages) => table.lang.push(languages.into()),
            ("--site", sites) => table.site.push(sites.into()),
            ("--property", properties) => table.property.push(properties.into()),
            ("--ranks", ranks) => table.ranks = Some(ranks.into()),
            ("--key", key) => table.key = Some(key.into()),
            ("--explode", column) => table.explode = Some(column.into()),
            ("--long", kind) => table.long = Some(kind.into()),
            ("--limit", rows) => table.limit = rows.parse().ok(),
            _ => table.conditions.push(line.into()),
        }
    }
    shown(table.request())
}
