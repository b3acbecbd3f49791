//! `wikimill generate`

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use indicatif::{HumanBytes, HumanCount};
use wikimill_operations::{Error, Result};
use wikimill_synth::Generator;

use super::exit::Outcome;
use super::options::Threads;
use super::output::Output;
use super::progress::Progress;

/// Streams a synthetic dump with the shape and statistics of Wikidata's, for tests and benchmarks.
///
/// An entity is about 170 triples, or 27 kB of N-Triples. The same options always give the same bytes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill generate --entities 40000 -o synthetic.nt")]
pub struct Args {
    /// How many items, properties and lexemes to write; redirects, forms and senses come on top
    #[arg(long, value_name = "N")]
    entities: u64,
    /// Another seed gives other content under the same ids
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The file to write, uncompressed [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The syntax [default: by the file's extension, else nt]
    #[arg(long)]
    syntax: Option<Syntax>,
    /// Leave out sitelinks, statement nodes and counts, as the truthy dump does
    #[arg(long)]
    truthy: bool,
    /// The mix of content
    #[arg(long, default_value = "wikidata")]
    profile: Profile,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    Nt,
    Ttl,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Profile {
    /// The proportions and shapes of the full dump
    Wikidata,
    /// Three times the labels, and nearly all text in other scripts
    NonLatin,
    /// Lean items with ten sitelinks each on average
    Sitelinks,
}

pub fn run(args: Args) -> Result<Outcome> {
    let named = args.output.as_deref().map(syntax_by_extension).transpose()?.flatten();
    let generator = Generator {
        entities: args.entities,
        seed: args.seed,
        syntax: match args.syntax.or(named).unwrap_or(Syntax::Nt) {
            Syntax::Nt => wikimill_synth::Syntax::NTriples,
            Syntax::Ttl => wikimill_synth::Syntax::Turtle,
            Syntax::Json => wikimill_synth::Syntax::Json,
        },
        profile: match args.profile {
            Profile::Wikidata => wikimill_synth::Profile::Wikidata,
            Profile::NonLatin => wikimill_synth::Profile::NonLatin,
            Profile::Sitelinks => wikimill_synth::Profile::Sitelinks,
        },
        truthy: args.truthy,
        threads: args.threads.count(),
    };
    let mut output = Output::create(args.output.as_deref())?;
    // A pipe holds 64 KiB by default, and handing over so little at a time costs more than generating it.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdout(), 1 << 20);
    // In a pipeline, the reader's bar is the one to show.
    let progress = args.output.is_some().then(|| Progress::count("Generating", Some(args.entities), "entities"));
    let report = |written: wikimill_synth::Written| progress.iter().for_each(|bar| bar.set(written.entities));
    let written = generator.write_with_progress(&mut output, report).map_err(|error| match error {
        wikimill_synth::Error::Write(_) => Error::of(&error),
        _ => Error::request(error),
    })?;
    output.finish()?;
    if let Some(progress) = progress {
        progress.note(&format!("Generated {} entities, {}", HumanCount(written.entities), HumanBytes(written.bytes)));
    }
    Ok(Outcome::Done)
}

fn syntax_by_extension(path: &Path) -> Result<Option<Syntax>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let compressor = match extension.as_str() {
        "bz2" => "lbzip2",
        "gz" => "gzip",
        "zst" => "zstd",
        other => return Ok(Syntax::from_str(other, false).ok()),
    };
    Err(Error::request(format!(
        "generate does not compress; leave out -o and add `| {compressor} > {}`",
        path.display()
    )))
}
