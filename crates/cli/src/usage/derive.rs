//! `wikimill usage derive`

use std::path::PathBuf;
use std::sync::Arc;

use indicatif::HumanCount;
use wikimill_model::site::Site;
use wikimill_operations::derive::{Infobox, default_languages};
use wikimill_query::spec::Definition;
use wikimill_store::Store;

use super::creating;
use super::set::LimitArgs;
use crate::exit::Outcome;
use crate::options::ResourceArgs;
use crate::rejects::counted;
use crate::selection::{SelectionArgs, with_control};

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

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let (site, name) = (args.wiki.clone(), args.wiki.id);
    let typed = Definition { columns: args.columns, lang: Vec::from_iter(args.lang), ..args.selection.definition() };
    let (mut request, store) = (typed.request()?, Arc::new(Store::open(&args.store)?));
    creating(&args.wikis, |wikis| {
        if typed.lang.is_empty() {
            request.languages = default_languages(wikis.snapshot()?.wiki_or_empty(&name), &store)?.join(",").parse()?;
        }
        let infobox = Infobox { site, request, limits: args.limits.limits, adds: args.add };
        let derived = with_control(args.resources.resources(), |control| infobox.derive(wikis, store, control))?;
        say!("{name}: derived the usage of {}", counted(derived.pages, "page"));
        if derived.made_up_ids > 0 {
            say!(
                "  {} with a made-up id; import `page` or `page_props` for real ones",
                HumanCount(derived.made_up_ids)
            );
        }
        derived.notes.iter().for_each(|note| say!("  {note}"));
        Ok(Outcome::Done)
    })
}
