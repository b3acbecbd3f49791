//! `wikimill usage pages`, `entities`, `subscribers` and `top`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wikimill_model::EntityId;
use wikimill_query::lookup::require_page;
use wikimill_usage::{Aspect, Popularity, Snapshot, Usage, Wikis};

use super::wiki_name;
use crate::exit::Outcome;
use crate::output::{Output, tsv_cell};

/// Says why every answer will be empty, if the directory has no usage at all.
fn open(wikis: &Path) -> anyhow::Result<Arc<Snapshot>> {
    let snapshot = Wikis::open(wikis)?.snapshot()?;
    if let Err(cause) = snapshot.require_usage() {
        say!("warning: {cause}");
    }
    Ok(snapshot)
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
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn pages(args: PagesArgs) -> anyhow::Result<Outcome> {
    let snapshot = open(&args.wikis)?;
    let wikis = if args.wiki.is_empty() { snapshot.candidates(args.entity)? } else { snapshot.wikis(&args.wiki)? };
    let wanted = |held: &Aspect| held.is_among(&args.aspect, !args.exact);
    let mut output = Output::create(args.output.as_deref())?;
    let mut pages = Vec::new();
    for wiki in wikis {
        wiki.list_pages(args.entity, wanted, &mut pages)?;
        let mut lacks_names = false;
        for &page in &pages {
            let title = wiki.title(page)?.map(|title| title.prefixed).unwrap_or_default();
            lacks_names = lacks_names || wiki.lacks_namespace_name(page)?;
            writeln!(output, "{}\t{page}\t{}", wiki.name(), tsv_cell(&title))?;
        }
        if lacks_names {
            say!("warning: {}", wiki.missing_namespaces());
        }
    }
    output.finish().map(|()| Outcome::Done)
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
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn entities(args: EntitiesArgs) -> anyhow::Result<Outcome> {
    let snapshot = open(&args.wikis)?;
    let (wiki, typed) = (snapshot.wiki(&args.wiki)?, args.page.trim());
    let page = typed.parse().ok().filter(|_| !args.title).map_or_else(|| require_page(wiki, typed), Ok)?;
    if typed.parse() == Ok(page) && wiki.page_id(typed)?.is_some_and(|titled| titled != page) {
        say!("warning: {typed} was read as a page id; for the page with that title, add --title");
    }
    let mut output = Output::create(args.output.as_deref())?;
    for Usage { entity, aspect } in wiki.usages(page)? {
        writeln!(output, "{entity}\t{aspect}")?;
    }
    output.finish().map(|()| Outcome::Done)
}

/// Lists the wikis on which some page uses an entity, one a line.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage subscribers wikis Q42")]
pub struct SubscribersArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// An entity id or URL
    entity: EntityId,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn subscribers(args: SubscribersArgs) -> anyhow::Result<Outcome> {
    let snapshot = open(&args.wikis)?;
    let mut output = Output::create(args.output.as_deref())?;
    for wiki in snapshot.subscribers(args.entity)? {
        writeln!(output, "{wiki}")?;
    }
    output.finish().map(|()| Outcome::Done)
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
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn top(args: TopArgs) -> anyhow::Result<Outcome> {
    let snapshot = open(&args.wikis)?;
    let mut output = Output::create(args.output.as_deref())?;
    for Popularity { entity, pages, wikis } in snapshot.top(&snapshot.wikis(&args.wiki)?, args.limit)? {
        writeln!(output, "{entity}\t{pages}\t{wikis}")?;
    }
    output.finish().map(|()| Outcome::Done)
}
