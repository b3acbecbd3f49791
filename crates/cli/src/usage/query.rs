//! `wikimill usage pages`, `entities`, `subscribers`, `top` and `audit`

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wikimill_model::EntityId;
use wikimill_operations::Result;
use wikimill_operations::audit::{self, Fate};
use wikimill_operations::usage::{Counted, UsageReader, Used};
use wikimill_query::lookup::require_page;
use wikimill_store::Store;
use wikimill_usage::{Aspect, Code, Usage, Wikis};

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

/// Lists the pages that use an entity or a property, as TSV: wiki, page id, and the title if it is known.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage pages wikis Q42 --wiki enwiki --aspect L.en")]
#[command(group(clap::ArgGroup::new("keys").args(["aspect", "property"])))]
pub struct PagesArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// An entity id or URL
    #[arg(required_unless_present = "property")]
    entity: Option<EntityId>,
    /// The pages that use this property's statements, on ENTITY or else on any entity
    #[arg(long, value_name = "P6", conflicts_with = "aspect", value_parser = statements_of)]
    property: Option<Aspect>,
    /// Only on these wikis
    #[arg(long, value_delimiter = ',', value_parser = wiki_name)]
    wiki: Vec<String>,
    /// Only pages that depend on one of these aspects: L.en also finds L and X, and L finds every language
    #[arg(long, value_delimiter = ',')]
    aspect: Vec<Aspect>,
    /// Only pages that hold exactly these aspect keys
    #[arg(long, requires = "keys", overrides_with = "overlapping")]
    exact: bool,
    /// The default, and the opposite of --exact
    #[arg(long, requires = "keys")]
    overlapping: bool,
    #[command(flatten)]
    output: OutputFile,
}

fn statements_of(property: &str) -> Result<Aspect, &'static str> {
    let id = property.parse::<EntityId>().ok();
    id.and_then(|id| Aspect::modified(Code::Claims, id.to_string())).ok_or("expected a property's id, such as P6")
}

pub fn pages(args: PagesArgs) -> Result<Outcome> {
    print(&args.wikis, &args.output, |reader, output| {
        let with_qualifiers = args.property.and_then(|key| Aspect::modified(Code::FullClaims, key.modifier()));
        let aspects = Vec::from_iter(args.aspect.iter().copied().chain(args.property).chain(with_qualifiers));
        let wikis = match args.entity {
            Some(entity) => reader.wikis_to_search(entity, &args.wiki)?,
            None => reader.snapshot.wikis(&args.wiki)?,
        };
        for wiki in wikis {
            let pages = match args.entity {
                Some(entity) => reader.pages(wiki, entity, &aspects, args.exact)?,
                None => reader.pages_of_any_entity(wiki, &aspects, args.exact)?,
            };
            for page in pages {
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

/// Lists the most used entities, properties or aspects, as TSV: which, number of pages, number of wikis.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage top wikis --wiki enwiki --limit 10")]
pub struct TopArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// Count only these wikis
    #[arg(long, value_delimiter = ',', value_parser = wiki_name)]
    wiki: Vec<String>,
    /// What to count
    #[arg(long, default_value = "entity")]
    #[arg(value_parser = PossibleValuesParser::new(["entity", "property", "aspect"]).try_map(|word| word.parse::<Counted>()))]
    by: Counted,
    /// How many to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    output: OutputFile,
}

pub fn top(args: TopArgs) -> Result<Outcome> {
    print(&args.wikis, &args.output, |reader, output| {
        for Used { name, pages, wikis } in reader.top(&args.wiki, args.by, args.limit)? {
            writeln!(output, "{name}\t{pages}\t{wikis}")?;
        }
        Ok(())
    })
}

/// Lists the pages that still use a merged or deleted entity.
///
/// The output is TSV: wiki, page id, title, entity, `merged` or `missing`, and the entity that it was merged into.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage audit wikis wd --wiki enwiki")]
pub struct AuditArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// A store that is at least as new as the usage
    store: PathBuf,
    /// Only on these wikis
    #[arg(long, value_delimiter = ',', value_parser = wiki_name)]
    wiki: Vec<String>,
    #[command(flatten)]
    output: OutputFile,
}

pub fn audit(args: AuditArgs) -> Result<Outcome> {
    let store = Store::open(&args.store)?;
    warn(audit::warnings(&store));
    print(&args.wikis, &args.output, |reader, output| {
        for wiki in reader.snapshot.wikis(&args.wiki)? {
            for (entity, fate) in audit::gone_entities(wiki, &store)? {
                let fate = match fate {
                    Fate::MergedInto(target) => format!("merged\t{target}"),
                    Fate::Missing => "missing\t".to_owned(),
                };
                for page in reader.pages(wiki, entity, &[], false)? {
                    let title = reader.title(wiki, page)?.unwrap_or_default();
                    writeln!(output, "{}\t{page}\t{}\t{entity}\t{fate}", wiki.name(), tsv_cell(&title))?;
                }
            }
        }
        Ok(())
    })
}
