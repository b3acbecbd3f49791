//! Tables straight from dumps: a conversion that keeps only what they need, into a store that is thrown away.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use wikimill_dump::container::Input;
use wikimill_dump::syntax::{Scanner, Syntax};
use wikimill_ingest::{Observer, Options, Report};
use wikimill_model::value::Datatype;
use wikimill_model::{Family, Graph, InputFilter, Kind, Kinds};
use wikimill_query::{Needs, Request};
use wikimill_store::Store;

use crate::error::{Error, Result};

const SMALL_DUMP_BYTES: u64 = 1 << 20;

/// Converts `dumps` in one pass into a store within the directory `scratch`, on which `requests` give the same tables
/// as on a full store. It also keeps what `wishes` read, as far as the dumps have it. `options` says how to read them.
pub fn convert(
    dumps: &[PathBuf],
    requests: &[&Request],
    wishes: &[Request],
    scratch: &Path,
    options: Options,
    observe: Observer<'_>,
) -> Result<(Store, Report)> {
    let is_small = |dump: &PathBuf| dump.metadata().is_ok_and(|file| file.is_file() && file.len() < SMALL_DUMP_BYTES);
    let are_small = dumps.iter().all(is_small);
    let datatypes = if are_small { HashMap::new() } else { sample_datatypes(dumps, &options)? };
    let mut needs = Needs::new(datatypes);
    requests.iter().for_each(|request| needs.add(request));

    let (required, mut options) =
        (needs.clone(), Options { temporary: true, columns: needs.reverse_index, needs: needs.required, ..options });
    wishes.iter().for_each(|request| needs.add(request));
    options.filter = needs.filter();
    if are_small {
        // Leaving things out saves nothing here.
        options.filter = InputFilter { kinds: Kinds::ALL, claims_of: None, statements_of: None, ..options.filter };
    }
    let path = scratch.join("store");
    let report = wikimill_ingest::convert(dumps, &path, &options, observe).map_err(|error| match &error {
        wikimill_ingest::Error::Truthy { name, kind: Kind::Statements }
            if let Some(better) = required.date_error(name) =>
        {
            Error::from(better)
        }
        _ => error.into(),
    })?;
    Ok((Store::open(&path)?, report))
}

/// The datatypes of the properties that the first entities use. Most need no statements, which are most of a dump.
fn sample_datatypes(dumps: &[PathBuf], options: &Options) -> Result<HashMap<u32, Datatype>> {
    let mut datatypes = HashMap::new();
    let Some(path) = dumps.iter().find(|dump| dump.is_file()) else { return Ok(datatypes) };
    let input = Input::open(path, &options.container).map_err(wikimill_ingest::Error::from)?;
    let syntax = options.syntax.unwrap_or_else(|| Syntax::detect(input.name(), input.head(), false));
    let mut graph = Graph::new(&options.namespaces, &InputFilter::slim(Kinds::of(Kind::Claims), None), 0);
    Scanner::new(syntax, false).scan(input.head(), false, &mut graph, &mut |_, _| ControlFlow::Continue(()));
    for triple in graph.triples() {
        if let Some((Family::Wdt, number)) = triple.predicate.as_property() {
            datatypes.extend(Datatype::of_term(graph.term(triple.object)).map(|datatype| (number, datatype)));
        }
    }
    Ok(datatypes)
}
