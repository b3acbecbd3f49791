//! `wikimill info` and `verify` on a wikis directory.

use std::io::Write;
use std::path::Path;

use indicatif::{HumanBytes, HumanCount};
use serde_json::json;
use wikimill_disk::LastError;
use wikimill_net::api::timestamp;
use wikimill_operations::Result;
use wikimill_operations::messages::counted;
use wikimill_usage::dispatch::Outbox;
use wikimill_usage::{Wiki, WikiInfo, Wikis};

use crate::exit::Outcome;
use crate::last_error::write_last_error;
use crate::output::Output;

pub fn info(path: &Path, as_json: bool) -> Result<Outcome> {
    let wikis = Wikis::open(path)?;
    let (snapshot, backlogs) = (wikis.snapshot()?, Outbox::of(&wikis).backlogs()?);
    let infos = snapshot.wikis(&[])?.iter().map(Wiki::info).collect::<Result<Vec<_>, _>>()?;
    let queued = |info: &WikiInfo| backlogs.get(&info.wiki).map_or(0, |backlog| backlog.pending());
    let waiting_since = Outbox::of(&wikis).waiting_since()?;
    let rows: u64 = infos.iter().map(|info| info.usage_rows).sum();
    let mut output = Output::create(None)?;
    if as_json {
        let with_outbox = |info| {
            let mut object = json!(info);
            object["queued_messages"] = queued(info).into();
            object["oldest_message"] = waiting_since.get(&info.wiki).copied().into();
            object
        };
        let wikis: Vec<_> = infos.iter().map(with_outbox).collect();
        writeln!(
            output,
            "{}",
            json!({"kind": "wikis", "usage_rows": rows, "bytes": snapshot.bytes(), "wikis": wikis, "last_error": LastError::of(path)})
        )?;
        return output.finish().map(|()| Outcome::Done);
    }
    let width = infos.iter().map(|info| info.wiki.len()).fold(4, usize::max);
    let mut line = |name: &str, cells: [String; 7]| {
        writeln!(output, "{name:width$}{}", cells.map(|cell| format!("{cell:>14}")).concat())
    };
    line("wiki", ["usage rows", "using pages", "page", "redirect", "page_props", "queued", "size"].map(String::from))?;
    for info in &infos {
        let counts = [Some(info.usage_rows), Some(info.using_pages), info.pages, info.redirects, info.page_props];
        let [a, b, c, d, e] = counts.map(|count| count.map_or("-".into(), |count| HumanCount(count).to_string()));
        line(&info.wiki, [a, b, c, d, e, HumanCount(queued(info)).to_string(), HumanBytes(info.bytes).to_string()])?;
    }
    let (wikis, size) = (counted(infos.len() as u64, "wiki"), HumanBytes(snapshot.bytes()));
    writeln!(output, "\n{wikis}, {}, {size}", counted(rows, "usage row"))?;
    for (wiki, &time) in &waiting_since {
        writeln!(output, "{wiki}'s oldest message was queued at {}", timestamp(time))?;
    }
    write_last_error(path, &mut output)?;
    output.finish().map(|()| Outcome::Done)
}

pub fn verify(path: &Path) -> Result<Outcome> {
    let wikis = Wikis::open(path)?;
    let snapshot = wikis.snapshot()?;
    snapshot.verify()?;
    Outbox::of(&wikis).verify()?;
    let count = counted(snapshot.wiki_names().len() as u64, "wiki");
    say!("{} is sound: {count}, {}", path.display(), HumanBytes(snapshot.bytes()));
    Ok(Outcome::Done)
}
