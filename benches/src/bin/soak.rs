//! A soak: many small commits in one process, as `update --follow --wikis` makes them. It prints its state as
//! JSON lines.

use std::io::{self, Cursor};
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;
use wikimill_disk::Resources;
use wikimill_operations::update::{Totals, Updater};
use wikimill_store::Store;
use wikimill_usage::dispatch::Outbox;
use wikimill_usage::{Limits, Update, Wikis};

const ENTITIES: u32 = 5000;
const SAMPLES: u32 = 10;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [store, wikis, commits] = &arguments[..] else { bail!("the command is: soak STORE WIKIS COMMITS") };
    let (store, wikis, commits) = (Path::new(store), Wikis::create(wikis)?, commits.parse::<u32>()?);
    let page = |number| json!({"wiki": "enwiki", "page": number, "usages": [format!("Q{number}#L.en")]}).to_string();
    let pages = (1..=ENTITIES).map(|number| Update::parse(page(number).as_bytes())).collect::<Result<Vec<_>, _>>()?;
    wikis.apply(&pages, Limits::default())?;

    let (resources, mut out, outbox) = (Resources::default(), io::sink(), Outbox::of(&wikis));
    let (observe, totals) = (&|_: wikimill_ingest::Event| true, Totals::default());
    let mut updater =
        Updater { store, wikis: Some(&wikis), resources: &resources, observe, out: Some(&mut out), totals };
    let mut random = fastrand::Rng::with_seed(0);
    for commit in 1..=commits {
        let labels = json!({"en": {"language": "en", "value": format!("edit {commit}")}});
        let id = format!("Q{}", random.u32(1..=ENTITIES));
        let entity = json!({"type": "item", "id": id, "lastrevid": (1 << 40) + u64::from(commit), "labels": labels});
        updater.commit(|transaction| Ok(transaction.apply_json("soak".into(), Cursor::new(entity.to_string()))?))?;
        if commit % (commits / SAMPLES) == 0 {
            outbox.acknowledge(&[("enwiki", commit.into())])?;
            let status = std::fs::read_to_string("/proc/self/status")?;
            let heap = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next());
            let sample = json!({
                "commits": commit,
                "heap_kib": heap.context("the kernel does not tell the heap")?.parse::<u64>()?,
                "open_files": std::fs::read_dir("/proc/self/fd")?.count(),
                "mappings": std::fs::read_to_string("/proc/self/maps")?.lines().count(),
                "layers": 1 + Store::open(store)?.manifest().layers().len(),
            });
            println!("{sample}");
        }
    }
    Ok(())
}
