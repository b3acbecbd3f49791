//! `wikimill import`

use std::path::PathBuf;

use wikimill_operations::Result;
use wikimill_operations::messages::counted;
use wikimill_usage::{ImportEvent, ImportOptions, Imported, Table};

use super::exit::Outcome;
use super::options::ResourceArgs;
use super::progress::Progress;
use super::rejects::RejectArgs;
use super::wikis::{creating, wiki_name};

/// Imports a wiki's SQL dumps: entity usage, pages, redirects and page properties.
///
/// Each file replaces the tables it holds: wbc_entity_usage, page, redirect or page_props, or the namespace names of a
/// siteinfo-namespaces.json file. Other tables are skipped. All files take effect together, and if one fails, nothing changes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill import wikis enwiki-latest-*.gz")]
pub struct Args {
    /// The wikis directory, created if need be
    wikis: PathBuf,
    /// Dumps, compressed or not; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// The wiki's site id, such as enwiki [default: by each file's header or name]
    #[arg(long, value_parser = wiki_name)]
    wiki: Option<String>,
    /// Take only the tables whose names start so, from a database that several wikis share
    #[arg(long, value_name = "PREFIX")]
    table_prefix: Option<String>,
    /// Import a dump even if it is older than the table that it replaces
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    rejects: RejectArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut rejects = args.rejects.open(&args.wikis, "import");
    creating(&args.wikis, |wikis| {
        let mut reading: Option<(PathBuf, Progress)> = None;
        let options =
            ImportOptions { wiki: args.wiki.as_deref(), force: args.force, table_prefix: args.table_prefix.as_deref() };
        let imported = wikis.import_with(&args.files, options, &args.resources.resources(), |event| {
            match event {
                ImportEvent::Rejected(rejected) => rejects.keep(rejected)?,
                ImportEvent::Progress { path, rows } => {
                    reading.take_if(|(earlier, _)| earlier != path);
                    let start = || (path.to_owned(), Progress::count(&path.to_string_lossy(), None, "rows"));
                    reading.get_or_insert_with(start).1.set(rows);
                }
            }
            Ok(())
        })?;
        drop(reading);
        for Imported { wiki, table, rows, notes, .. } in imported {
            match table {
                Table::Namespaces => say!("{wiki}: imported {}", counted(rows, "namespace")),
                _ => say!("{wiki}: imported {} of {table}", counted(rows, "row")),
            }
            notes.iter().for_each(|note| say!("  {note}"));
        }
        rejects.finish()
    })
}
