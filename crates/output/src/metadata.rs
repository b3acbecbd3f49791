//! What an output says about where it came from.

use wikimill_query::Table;

/// Names and values: `dumps`, `inputs`, `request` and `version`, and where they apply `dump_date`, `changed_since`,
/// `earlier_inputs` and `partial`.
///
/// Nothing in it depends on the time or the machine, so a table is the same bytes on every run.
pub fn metadata(table: &Table) -> Vec<(&'static str, String)> {
    let version = ("version", env!("CARGO_PKG_VERSION").to_owned());
    if table.is_listed() {
        return vec![version];
    }
    let manifest = table.store().manifest();

    let date = manifest.date().map(|date| ("dump_date", date.to_owned()));
    let rest = [
        ("dumps", table.dump_names().join(" ")),
        ("inputs", manifest.citations().to_string()),
        ("request", table.request().to_string()),
        version,
    ];
    let since = table.earlier_store().into_iter().flat_map(|old| {
        let old = old.manifest();
        [("changed_since", old.date().unwrap_or_default().to_owned()), ("earlier_inputs", old.citations().to_string())]
    });
    let partial = manifest.is_partial().then(|| ("partial", "true".to_owned()));
    date.into_iter().chain(rest).chain(since).chain(partial).collect()
}
