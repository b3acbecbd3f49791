#![no_main]

use std::sync::{Arc, LazyLock};

use wikimill_output::text;
use wikimill_query::{Control, Request, Result, Table};
use wikimill_store::Store;

static STORE: LazyLock<Arc<Store>> = LazyLock::new(|| {
    Store::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../formats/samples/store").as_ref()).unwrap().into()
});

/// The first line is the columns, and each other one a condition.
fn extract(typed: &str) -> Result<()> {
    let mut lines = typed.lines();
    let (mut request, control) =
        (Request::new(lines.next().unwrap_or_default())?, Control::new(wikimill_fuzz::one_thread()));
    request.selection.conditions = lines.map(str::parse).collect::<Result<_, _>>()?;
    let table = Table::new(STORE.clone(), &request, &control)?;
    text::write(&table, text::Format::JsonLines.into(), &control, &mut std::io::sink()).map(drop)
}

libfuzzer_sys::fuzz_target!(|typed: &str| {
    // Showing a mistake in place slices the text, so it is part of the test.
    let _ = extract(typed).map_err(|error| error.to_string());
});
