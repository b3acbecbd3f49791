//! Workloads that each run one feature whole, on a few hundred entities.

use std::fs;
use std::io::{self, Cursor};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use wikimill_ingest::compact;
use wikimill_operations::backup::back_up;
use wikimill_operations::describe::{self, describe};
use wikimill_operations::diff;
use wikimill_operations::enrich::{self, UserFile, enrich_file};
use wikimill_operations::search::Search;
use wikimill_operations::update::{Totals, Updater};
use wikimill_query::Control;
use wikimill_query::spec::Definition;
use wikimill_spreadsheet::{Input, Style};
use wikimill_store::Store;
use wikimill_synth::{Generator, Syntax};

use crate::{Corpus, Workload, one_thread};

fn people(columns: &[&str], limit: u64) -> Definition {
    let columns = Vec::from_iter(columns.iter().map(|&column| column.to_owned()));
    Definition { columns, class: vec!["Q5".into()], limit: Some(limit), ..Definition::default() }
}

impl Corpus {
    fn csv(&self, table: &Definition) -> Result<String> {
        let mut text = Vec::new();
        self.extract(table.request()?)?(&mut text)?;
        Ok(String::from_utf8(text)?)
    }

    pub(crate) fn follow_paths(&self) -> Result<Workload> {
        self.extract(
            people(&["id,P39[/P580>1950].label,P19.P131+.label,count(P31.P279*),count(^P50)"], 1000).request()?,
        )
    }

    pub(crate) fn list_statements(&self) -> Result<Workload> {
        self.extract(Definition { long: Some("statements".into()), ..people(&[], 200) }.request()?)
    }

    pub(crate) fn describe(&self) -> Result<Workload> {
        let store = Store::open(&self.path("large"))?;
        let request = describe::Request::new(&people(&[], 100), None::<&[&str]>)?;
        Ok(Box::new(move |out| {
            let description = describe(&store, &request, &Control::new(one_thread()))?;
            serde_json::to_writer(out, &description.properties)?;
            Ok(description.properties.len() as u64)
        }))
    }

    /// By name, with the year of birth as evidence.
    pub(crate) fn enrich(&self) -> Result<Workload> {
        let store = Arc::new(Store::open(&self.path("large"))?);
        let text = self.csv(&people(&["label,born=P569.year:first"], 300))?;
        let table = Definition { limit: None, ..people(&["description,P27.label"], 0) };
        let mut options = enrich::Options { name: true, table, ..Default::default() };
        options.add_evidence("born=P569")?;
        Ok(Box::new(move |out| {
            let (input, choices) = (Input::of_text("people.csv", text.as_bytes())?, &Default::default());
            let file = UserFile { input, by: "label", sheet: None, is_checked_first: false, choices };
            let control = Control::new(one_thread());
            Ok(enrich_file(&store, None, &options, file, Style::default(), &control, out)?.counts.exact)
        }))
    }

    pub(crate) fn export_json(&self) -> Result<Workload> {
        let store = Store::open(&self.path("small"))?;
        Ok(Box::new(move |out| Ok(store.export_json(None, &one_thread(), &|_| Ok(()), out)?)))
    }

    /// Beginnings, whole names, and names without their third letter.
    pub(crate) fn search_names(&self) -> Result<Workload> {
        let (path, mut queries) = (self.path("large"), Vec::new());
        for name in self.csv(&people(&["label"], 20))?.lines().skip(1).filter(|name| name.chars().count() > 3) {
            let (start, rest) = (String::from_iter(name.chars().take(2)), String::from_iter(name.chars().skip(3)));
            queries.extend([format!("{start}{rest}"), name.to_owned(), start]);
        }
        Ok(Box::new(move |out| {
            // An open store would remember the hits of the run before.
            let (store, mut found) = (Store::open(&path)?, 0);
            for text in &queries {
                let search = Search { text, site: None, languages: &[], classes: &[], kind: None, limit: 10 };
                let (hits, _) = search.run(&store)?;
                serde_json::to_writer(&mut *out, &hits)?;
                found += hits.len() as u64;
            }
            Ok(found)
        }))
    }

    /// Makes `name` a fresh copy of the small store, gives 50 of its items other content, and lists the changes.
    fn updating(&self, name: &str) -> Result<Workload> {
        let (source, copy, mut dump) = (self.path("small"), self.path(name), Vec::new());
        Generator { seed: 1, syntax: Syntax::Json, ..Generator::new(800) }.write_to(&mut dump)?;
        let dump = String::from_utf8(dump)?;
        let items = dump.lines().rev().filter(|line| line.starts_with(r#"{"type":"item""#)).take(50);
        let newer = |line: &str| line.trim_end_matches(',').replace(r#""lastrevid":"#, r#""lastrevid":9999999"#) + "\n";
        let edits = String::from_iter(items.map(newer));
        Ok(Box::new(move |out| {
            copy_afresh(&source, &copy)?;
            let (resources, observe, totals) = (&one_thread(), &|_: wikimill_ingest::Event| true, Totals::default());
            let mut updater = Updater { store: &copy, wikis: None, resources, observe, out: Some(out), totals };
            updater.commit(|transaction| Ok(transaction.apply_json("edits".into(), Cursor::new(edits.clone()))?))?;
            Ok(updater.totals.applied)
        }))
    }

    pub(crate) fn update(&self) -> Result<Workload> {
        self.updating("updated")
    }

    /// Folds that update into the base.
    pub(crate) fn compact(&self) -> Result<Workload> {
        self.updating("layered")?(&mut io::sink())?;
        let (layered, copy) = (self.path("layered"), self.path("compacted"));
        Ok(Box::new(move |_| {
            copy_afresh(&layered, &copy)?;
            Ok(compact(&copy, &one_thread(), &|_| true)?.manifest.counts.entities)
        }))
    }

    /// Of stores that share no file. It must find the changes that the update listed.
    pub(crate) fn diff(&self) -> Result<Workload> {
        self.compact()?(&mut io::sink())?;
        let (old, new) = (Store::open(&self.path("small"))?, Store::open(&self.path("compacted"))?);
        Ok(Box::new(move |mut out| Ok(diff::write(&old, &new, &one_thread(), &mut out, |_, _| ())?.updated)))
    }

    pub(crate) fn verify(&self) -> Result<Workload> {
        let path = self.path("small");
        Ok(Box::new(move |_| {
            // An open store would remember which checksums it has checked.
            let store = Store::open(&path)?;
            Ok(store.verify(&one_thread()).map(|()| store.manifest().counts.triples)?)
        }))
    }
}

fn copy_afresh(store: &Path, copy: &Path) -> Result<()> {
    if copy.exists() {
        fs::remove_dir_all(copy)?;
    }
    Ok(back_up(store, copy, |_| ()).map(drop)?)
}
