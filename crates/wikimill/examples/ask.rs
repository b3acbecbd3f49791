//! Asks a question through `wikimill::operations`, and prints the answer with its notes, or the error, as JSON.
//!
//! ```text
//! cargo run --example ask -- table wd id,label,enwiki Q64,Q90
//! cargo run --example ask -- get wd Q64
//! cargo run --example ask -- resolve wd Berlin Q64
//! cargo run --example ask -- pages wikis Q64 enwiki
//! cargo run --example ask -- dispatch wikis wd '{"type":"wikibase-item~remove","object_id":"Q64"}'
//! ```
//!
//! `tests/tier2/test_interfaces.py` compares its answers with those of the command, Python and HTTP.

use std::path::Path;

use serde_json::{Value, json};
use wikimill::dispatch::Change;
use wikimill::formats::{Format, Style};
use wikimill::lookup::{EntityFilter, Query, Resolver, Sources};
use wikimill::operations::dispatch::{DEFAULT_REPOSITORY, Dispatch, Totals};
use wikimill::operations::usage::UsageReader;
use wikimill::operations::{Result, lookup, table};
use wikimill::table::{Control, spec::Definition};
use wikimill::usage::Wikis;
use wikimill::{Error, Store};

/// The records of an answer, and the notes on it.
type Answer = (Vec<Value>, Vec<String>);

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let output = match ask(&Vec::from_iter(arguments.iter().map(String::as_str))) {
        Ok((records, notes)) => json!({"records": records, "notes": notes}),
        Err(error) => json!({
            "error": error.to_string(),
            "public_error": error.public_message(),
            "exit_code": error.exit_code(),
            "http_status": error.http_status(),
            "exception": error.python_exception(),
        }),
    };
    println!("{output}");
}

fn ask(arguments: &[&str]) -> Result<Answer> {
    let open = |path: &str| Store::open(Path::new(path));
    match *arguments {
        ["table", store, columns, ids] => rows(open(store)?, columns, ids),
        ["get", store, id] => {
            let store = open(store)?;
            let filter = EntityFilter::new(&store, &[], &[""; 0])?;
            Ok((records(&lookup::entity(&store, id.parse()?, &filter)?)?, Vec::new()))
        }
        ["resolve", store, ref keys @ ..] => resolve(&open(store)?, keys),
        ["pages", wikis, entity, wiki] => UsageReader::ask(&Wikis::open(wikis)?, |reader| {
            let wiki = reader.snapshot.wiki(wiki)?;
            let pages = reader.pages(wiki, entity.parse()?, &[], false)?;
            pages.into_iter().map(|page| Ok(json!([wiki.name(), page, reader.title(wiki, page)?]))).collect()
        }),
        ["dispatch", wikis, store, change] => dispatch(&Wikis::open(wikis)?, &open(store)?, change),
        _ => Err(Error::request("the top of ask.rs shows how to call it")),
    }
}

fn rows(store: Store, columns: &str, ids: &str) -> Result<Answer> {
    let definition = Definition { columns: vec![columns.into()], ..Definition::default() };
    let request = table::request(&definition, Some(&Vec::from_iter(ids.split(','))))?;
    let (control, mut lines) = (Control::default(), Vec::new());
    let planned = table::plan(store.into(), None, &request, &control)?;
    let format = Format::named("jsonl").expect("every build has JSON lines");
    let written = format.write(&planned, Style::default(), &control, &mut lines)?;
    Ok((records(&lines)?, table::notes(&planned, &written)))
}

fn resolve(store: &Store, keys: &[&str]) -> Result<Answer> {
    let resolver = Resolver::new(Sources { store: Some(store), wikis: None }, &Query::default())?;
    let answers = resolver.resolve_all(keys, 1)?;
    let warnings = lookup::resolve_warnings(&resolver, lookup::bare_titles(&resolver, keys, &answers), "enwiki");
    Ok(((0..keys.len()).map(|index| json!(answers.get(index).next())).collect(), warnings))
}

fn dispatch(wikis: &Wikis, store: &Store, change: &str) -> Result<Answer> {
    let dispatch = Dispatch { wikis, store: Some(store), implicit_descriptions: true, threads: None };
    let (warnings, mut lines) = (dispatch.check(DEFAULT_REPOSITORY)?, Vec::new());
    let changes = vec![Change::parse(change.as_bytes(), DEFAULT_REPOSITORY)?];
    dispatch.run(changes, Some(&mut lines), None, &mut Totals::default())?;
    Ok((records(&lines)?, warnings))
}

fn records(json_lines: &[u8]) -> Result<Vec<Value>> {
    Ok(serde_json::Deserializer::from_slice(json_lines).into_iter().collect::<Result<_, _>>()?)
}
