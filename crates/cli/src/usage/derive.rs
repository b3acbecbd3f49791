//! `wikimill usage derive`

use std::path::PathBuf;
use std::sync::Arc;

use wikimill_model::site::Site;
use wikimill_operations::Result;
use wikimill_operations::derive::Infobox;
use wikimill_operations::messages::counted;
use wikimill_query::spec::Definition;
use wikimill_store::Store;

use crate::exit::Outcome;
use crate::options::ResourceArgs;
use crate::selection::{SelectionArgs, with_control};
use crate::wikis::{LimitArgs, creating};

/// Records usage without a MediaWiki, as if every linked article of a wiki showed some columns in an infobox.
///
/// What evaluating the columns reads is added to each article's imported usage, and replaces what was derived for it
/// before. A page has its real id once `page` or `page_props` is imported, and until then 3,000,000,000 plus its item's
/// number.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  wikimill usage derive wikis wd --wiki dewiki --class Q515 --columns label,P6.label"
)]
pub struct Args {
    /// The wikis directory, created if need be
    wikis: PathBuf,
    /// A store with sitelinks
    store: PathBuf,
    /// The wiki whose articles have the infobox, such as enwiki
    #[arg(long, value_parser = Site::parse)]
    wiki: Site,
    /// What the infobox shows, as for `wikimill extract`
    #[arg(short, long, value_name = "LIST", required = true)]
    columns: Vec<String>,
    /// The languages of labels, descriptions and aliases, in order of preference [default: the wiki's, then en]
    #[arg(long, value_name = "de,en")]
    lang: Option<String>,
    /// Keep what was derived for the articles before, as for a second infobox
    #[arg(long)]
    add: bool,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (site, name) = (args.wiki.clone(), args.wiki.id);
    let typed = Definition { columns: args.columns, lang: Vec::from_iter(args.lang), ..args.selection.definition() };
    let (request, store) = (typed.request()?, Arc::new(Store::open(&args.store)?));
    creating(&args.wikis, |wikis| {
        let mut infobox = Infobox { site, request, limits: args.limits.limits, adds: args.add };
        if typed.lang.is_empty() {
            infobox.use_default_languages(wikis, &store)?;
        }
        let derived = with_control(args.resources.resources(), |control| infobox.derive(wikis, store, control))?;
        say!("{name}: derived the usage of {}", counted(derived.pages, "page"));
        derived.notes.iter().for_each(|note| say!("  {note}"));
        Ok(Outcome::Done)
    })
}
