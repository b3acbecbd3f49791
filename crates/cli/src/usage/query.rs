//! `wikimill usage pages`, `entities`, `subscribers` and `top`

use std::io::Write;
use std::path::{Path, PathBuf};

use wikimill_model::EntityId;
use wikimill_operations::Result;
use wikimill_operations::usage::UsageReader;
use wikimill_query::lookup::require_page;
use wikimill_usage::{Aspect, Popularity, Usage, Wikis};

use crate::exit::Outcome;
use crate::options::OutputFile;
use crate::output::{Output, tsv_cell, warn};
use crate::wikis::wiki_name;

/// Prints the lines that `write` makes, and then the warnings.
fn print(
    wikis: &Path,
    output: &OutputFile,
    write: impl FnOnce(&UsageReader, &mut Output) -> Result<()>,
) -> Result<Outcome> {
    let (wikis, mut output) = (Wikis::open(wikis)?, Output::create(output.path())?);
    let ((), warnings) = UsageReader::ask(&wikis, |reader| write(reader, &mut output))?;
    output.finish()?;
    warn(warnings);
    Ok(Outcome::Done)
}

/// Lists the pages that use an entity, as TSV: wiki, page id, and the title if it is known.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage pages wikis Q42 --wiki enwiki --aspect L.en")]
pub struct PagesArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// An entity id or URL
    entity: EntityId,
    /// Only on these wikis
    #[arg(long, value_delimiter = ',', value_parser = wiki_name)]
    wiki: Vec<String>,
    /// Only pages that depend on one of these aspects: L.en also finds L and X, and L finds every language
    #[arg(long, value_delimiter = ',')]
    aspect: Vec<Aspect>,
    /// Only pages that hold exactly these aspect keys
    #[arg(long, requires = "aspect", overrides_with = "overlapping")]
    exact: bool,
    /// The default, and the opposite of --exact
    #[arg(long, requires = "aspect")]
    overlapping: bool,
    #[command(flatten)]
    output: OutputFile,
}

pub fn pages(args: PagesArgs) -> Result<Outcome> {
    print(&args.wikis, &args.output, |reader, output| {
        for wiki in reader.wikis_to_search(args.entity, &args.wiki)? {
            for page in reader.pages(wiki, args.entity, &args.aspect, args.exact)? {
                let title = reader.title(wiki, page)?.unwrap_or_default();
                writeln!(output, "{}\t{page}\t{}", wiki.name(), tsv_cell(&title))?;
            }
        }
        Ok(())
    })
}

/// Lists what a page uses, as TSV: entity, aspect.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage entities wikis 'Douglas Adams' --wiki enwiki")]
pub struct EntitiesArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// A page id, or a title
    page: String,
    /// The page's wiki
    #[arg(long, value_parser = wiki_name)]
    wiki: String,
    /// PAGE is a title, even if it is a number like 1984
    #[arg(long)]
    title: bool,
    #[command(flatten)]
    output: OutputFile,
}

pub fn entities(args: EntitiesArgs) -> Result<Outcome> {
    print(&args.wikis, &args.output, |reader, output| {
        let (wiki, typed) = (reader.snapshot.wiki(&args.wiki)?, args.page.trim());
        let page = typed.parse().ok().filter(|_| !args.title).map_or_else(|| require_page(wiki, typed), Ok)?;
        if typed.parse() == Ok(page) && wiki.page_id(typed)?.is_some_and(|titled| titled != page) {
            say!("warning: {typed} was read as a page id; for the page with that title, add --title");
        }
        Ok(wiki.usages(page)?.iter().try_for_each(|Usage { entity, aspect }| writeln!(output, "{entity}\t{aspect}"))?)
    })
}

/// Lists the wikis on which some page uses an entity, one a line.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage subscribers wikis Q42")]
pub struct SubscribersArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// An entity id or URL
    entity: EntityId,
    #[command(flatten)]
    output: OutputFile,
}

pub fn subscribers(args: SubscribersArgs) -> Result<Outcome> {
    print(&args.wikis, &args.output, |reader, output| {
        Ok(reader.snapshot.subscribers(args.entity)?.iter().try_for_each(|wiki| writeln!(output, "{wiki}"))?)
    })
}

/// Lists the most used entities, as TSV: entity, number of pages, number of wikis.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage top wikis --wiki enwiki --limit 10")]
pub struct TopArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// Count only these wikis
    #[arg(long, value_delimiter = ',', value_parser = wiki_name)]
    wiki: Vec<String>,
    /// How many entities to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    output: OutputFile,
}

pub fn top(args: TopArgs) -> Result<Outcome> {
    print(&args.wikis, &args.output, |UsageReader { snapshot, .. }, output| {
        for Popularity { entity, pages, wikis } in snapshot.top(&snapshot.wikis(&args.wiki)?, args.limit)? {
            writeln!(output, "{entity}\t{pages}\t{wikis}")?;
        }
        Ok(())
    })
}
