//! `wikimill resolve`

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use wikimill_disk::run_ordered;
use wikimill_operations::lookup::{bare_titles, site_advice};
use wikimill_operations::messages::counted;
use wikimill_operations::{Error, ErrorKind, Result};
use wikimill_query::lookup::{Query, Resolver, Sources};
use wikimill_store::Store;
use wikimill_usage::Wikis;
use wikimill_usage::feed::{Feed, LineBatch};

use super::exit::Outcome;
use super::options::{OutputFile, Threads};
use super::output::{Output, tsv_cell, warn};

/// Turns titles, URLs, page ids and external ids into entities, and entities into any column.
///
/// Prints TSV in input order: the key, then the answer, which is empty for an unknown key. Several answers are joined
/// with |. Every line of standard input gets one line of output, blank ones too.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("source").args(["store", "wikis"]).required(true).multiple(true),
    after_help = "Examples:\n  wikimill resolve --store wd --site enwiki Munich --to dewiki.title\n  \
    wikimill resolve --store wd --property P345 < imdb-ids.txt"
)]
pub struct Args {
    /// Entity ids or article URLs, unless an option says otherwise [default: one a line from standard input]
    #[arg(value_name = "KEY")]
    keys: Vec<String>,
    /// A store, for sitelinks, external ids and columns
    #[arg(long)]
    store: Option<PathBuf>,
    /// A wikis directory, for redirects and page ids; it also works alone
    #[arg(long)]
    wikis: Option<PathBuf>,
    /// Every key is a title or URL on this site
    #[arg(long, value_name = "enwiki")]
    site: Option<String>,
    /// Every key is a page id on that site
    #[arg(long, requires = "site", requires = "wikis")]
    page_ids: bool,
    /// Every key is a value of this property, which `convert --index` has indexed
    #[arg(long, value_name = "P345", conflicts_with = "site")]
    property: Option<String>,
    /// The answer: a column as in `extract`, such as dewiki.title or P17.label, or enwiki.pageid
    #[arg(long, value_name = "COLUMN", default_value = "id")]
    to: String,
    /// The languages to try for labels, in order [default: en]
    #[arg(long, value_name = "de,en", value_delimiter = ',')]
    lang: Vec<String>,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Default)]
struct Tally {
    keys: u64,
    unanswered: u64,
    bare_titles: u64,
    /// The numbers of the first line that is not UTF-8, and of all such lines.
    undecodable: Option<(u64, u64)>,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.keys += other.keys;
        self.unanswered += other.unanswered;
        self.bare_titles += other.bare_titles;
        if let Some((line, count)) = other.undecodable {
            self.undecodable.get_or_insert((line, 0)).1 += count;
        }
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    let store = args.store.as_deref().map(Store::open).transpose()?;
    let wikis = args.wikis.as_ref().map(|path| Wikis::open(path)?.snapshot()).transpose()?;
    let query = Query {
        site: args.site.as_deref(),
        page_ids: args.page_ids,
        property: args.property.as_deref(),
        to: Some(&args.to),
        languages: &Vec::from_iter(args.lang.iter().map(String::as_str)),
    };
    let resolver = Resolver::new(Sources { store: store.as_ref(), wikis: wikis.as_deref() }, &query)?;
    let (mut output, mut total) = (Output::create_as(args.output.path(), "tsv")?, Tally::default());
    let mut commit = |(lines, tally): (Vec<u8>, Tally)| -> Result<()> {
        total.add(&tally);
        // Whoever writes the keys may be waiting for these answers.
        Ok(output.write_all(&lines).and_then(|()| output.flush())?)
    };
    if args.keys.is_empty() || args.keys == ["-"] {
        let (mut feed, threads) = (Feed::with_blank_lines(Path::new("-")), args.threads.count());
        run_ordered(threads, || Ok(feed.next_batch()?), || (), |(), batch| answer(&resolver, &batch), commit)?;
        say!("{} of {} answered", HumanCount(total.keys - total.unanswered), counted(total.keys, "key"));
    } else {
        let mut batch = LineBatch::default();
        (1..).zip(&args.keys).for_each(|(number, key)| batch.push(number, key.as_bytes()));
        commit(answer(&resolver, &batch)?)?;
    }
    output.finish()?;
    warn(resolver.take_warnings());
    site_advice(total.bare_titles, "--site enwiki").iter().for_each(|advice| say!("{advice}"));
    let Some((line, count)) = total.undecodable else { return Ok(Outcome::Done) };
    say!("could not read {}, the first at line {line}; save the keys as UTF-8", counted(count, "line"));
    Ok(Outcome::Rejected)
}

fn answer(resolver: &Resolver<'_>, batch: &LineBatch) -> Result<(Vec<u8>, Tally)> {
    super::get::check_key_lengths(batch)?;
    if let Some((line, _)) = batch.lines().find(|(_, key)| key.contains(&b'\r')) {
        let remedy = "save the keys with LF or CRLF line ends";
        return Err(Error::new(
            ErrorKind::Input,
            format!("line {line} holds a carriage return, as old Mac files do; {remedy}"),
        ));
    }
    let mut tally = Tally::default();
    let decode = |(line, key)| {
        str::from_utf8(key).map(Cow::Borrowed).unwrap_or_else(|_| {
            tally.undecodable.get_or_insert((line, 0)).1 += 1;
            String::from_utf8_lossy(key)
        })
    };
    let keys: Vec<_> = batch.lines().map(decode).collect();
    let (answers, mut lines) = (resolver.resolve_all(&keys, 1)?, Vec::with_capacity(48 * keys.len()));
    tally.bare_titles = bare_titles(resolver, &keys, &answers);
    for (index, key) in keys.iter().enumerate() {
        lines.extend_from_slice(tsv_cell(key).as_bytes());
        lines.push(b'\t');
        let mut texts = answers.get(index);
        tally.keys += u64::from(!key.is_empty());
        match texts.len() {
            0 if key.is_empty() => {}
            0 => tally.unanswered += 1,
            1 => lines.extend_from_slice(tsv_cell(texts.next().unwrap_or_default()).as_bytes()),
            _ => {
                let members: Vec<_> = texts.map(|text| text.replace('\\', r"\\").replace('|', r"\|")).collect();
                lines.extend_from_slice(tsv_cell(&members.join("|")).as_bytes());
            }
        }
        lines.push(b'\n');
    }
    Ok((lines, tally))
}
