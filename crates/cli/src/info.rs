//! `wikimill info`

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{HumanBytes, HumanCount, HumanDuration};
use wikimill_model::InputFilter;
use wikimill_net::api::timestamp;
use wikimill_operations::Result;
use wikimill_store::{Manifest, Store};
use wikimill_usage::Wikis;

use super::exit::Outcome;
use super::last_error::write_last_error;
use super::output::Output;

/// Shows what a store or a wikis directory holds, and where its bytes go.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill info wd --json")]
pub struct Args {
    /// A store or a wikis directory
    #[arg(value_name = "STORE|WIKIS")]
    directory: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    if Wikis::is_at(&args.directory) {
        return super::usage::report::info(&args.directory, args.json);
    }
    let mut output = Output::create(None)?;
    let store = Store::open(&args.directory)?;
    if args.json {
        writeln!(output, "{}", store.summary())?;
    } else {
        describe_store(store.manifest(), &mut output)?;
        write_last_error(&args.directory, &mut output)?;
    }
    output.finish().map(|()| Outcome::Done)
}

fn describe_store(manifest: &Manifest, out: &mut impl Write) -> io::Result<()> {
    let partial = if manifest.is_partial() { ", partial" } else { "" };
    let subset = if manifest.is_subset { ", subset" } else { "" };
    writeln!(out, "kind        {}{subset}{partial}", manifest.flavour())?;
    for selection in manifest.selections() {
        writeln!(out, "selection   {}", selection.replace(char::is_control, " "))?;
    }
    writeln!(out, "date        {}", manifest.date().unwrap_or("unknown: no dump header; convert takes --date"))?;
    writeln!(out, "holds       {}", manifest.kinds())?;
    if let InputFilter { languages: Some(languages), .. } = &manifest.filter {
        writeln!(out, "languages   {}", Vec::from_iter(languages.iter().cloned()).join(", "))?;
    }
    match Vec::from_iter(manifest.index.properties.iter().map(|number| format!("P{number}"))) {
        names if manifest.index.external_ids => writeln!(out, "indexed     external ids, {} properties", names.len())?,
        names if !names.is_empty() => writeln!(out, "indexed     {}", names.join(", "))?,
        _ => {}
    }
    if !manifest.has_columns() {
        writeln!(out, "columns     none; `wikimill index` adds them, which makes tables much quicker")?;
    }
    for input in &manifest.inputs {
        let mut facts = vec![input.flavour().to_owned()];
        facts.extend(input.date.clone());
        facts.extend(input.declared.is_subset().then(|| "subset".to_owned()));
        facts.extend(input.partial.then(|| "cut short".to_owned()));
        facts
            .extend((input.rejected_lines > 0).then(|| format!("{} lines rejected", HumanCount(input.rejected_lines))));
        facts.extend(input.lacks.iter().map(|what| format!("no {what}")));
        writeln!(out, "input       {} ({})", input.name, facts.join(", "))?;
        if let Some((bytes, checksum)) = input.bytes.zip(input.checksum.as_ref()) {
            writeln!(out, "            {} bytes, {checksum}", HumanCount(bytes))?;
        }
        for source in &input.declared.sources {
            let size = source.bytes.map(|bytes| format!("{} bytes", HumanCount(bytes)));
            let facts = [Some(&source.name), source.date.as_ref(), size.as_ref(), source.checksum.as_ref()];
            let facts = Vec::from_iter(facts.into_iter().flatten().map(|fact| fact.replace(char::is_control, " ")));
            writeln!(out, "  taken from {}", facts.join(", "))?;
        }
    }
    if let Some(updates) = &manifest.updates {
        writeln!(out, "updates     {}\nlayers      {}", HumanCount(updates.commits), 1 + updates.layers.len())?;
    }
    if let Some((cursor, lag)) = manifest.cursor().zip(manifest.lag()) {
        writeln!(out, "current to  {}, a lag of {}", timestamp(cursor), HumanDuration(Duration::from_secs(lag)))?;
    }
    let counts = manifest.counts;
    for (name, count) in [
        ("triples", counts.triples),
        ("entities", counts.entities),
        ("redirects", counts.redirects),
        ("sitelinks", counts.sitelinks),
        ("sites", manifest.sites.len() as u64),
        ("references", counts.references),
        ("value nodes", counts.values),
    ] {
        writeln!(out, "{name:<12}{}", HumanCount(count))?;
    }
    if manifest.superseded_revisions > 0 {
        writeln!(out, "superseded  {} older revisions", HumanCount(manifest.superseded_revisions))?;
    }
    let bytes = manifest.bytes();
    writeln!(
        out,
        "size        {}, {:.2} bytes a triple\n",
        HumanBytes(bytes),
        bytes as f64 / counts.triples.max(1) as f64
    )?;
    let tables = manifest.tables.iter().map(|(table, digest)| (table.name(), digest.file_bytes(), table.holds()));
    for (name, own, holds) in
        tables.chain(manifest.layers().iter().map(|layer| ("layer", layer.bytes, "updated entities")))
    {
        let (size, share) = (HumanBytes(own).to_string(), 100.0 * own as f64 / bytes as f64);
        writeln!(out, "{name:<17}{size:>11} {share:>5.1}%  {holds}")?;
    }
    Ok(())
}
