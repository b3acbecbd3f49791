//! The native half of `wikimill.Wikis`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use wikimill::dispatch::{Change, EventJoiner};
use wikimill::lookup::require_page;
use wikimill::operations::dispatch::{Dispatch, Totals, stream_warnings};
use wikimill::operations::messages::rejected_lines;
use wikimill::operations::usage::{UsageReader, outbox_for};
use wikimill::usage::{Error, ImportEvent, ImportOptions, Infobox, Invalid, RejectFile, Update};
use wikimill::{ErrorKind, Resources, Site};

use crate::error::{Failure, Result, all_parsed, checked, offering_ids, parsed, warn};
use crate::job::Job;
use crate::store::Store;
use crate::table::Arguments;

#[pyclass(frozen, module = "wikimill._native")]
pub struct Wikis(pub Arc<wikimill::usage::Wikis>);

#[derive(FromPyObject)]
enum Page {
    Id(u32),
    Title(String),
}

/// Wiki, table and rows.
type Imported = (String, &'static str, u64);

/// The texts that are not blank, numbered from `first`.
fn numbered(texts: &[String], first: u64) -> impl Iterator<Item = (u64, &[u8])> {
    let lines = (first..).zip(texts.iter().map(|text| text.trim_start_matches('\u{feff}').trim().as_bytes()));
    lines.filter(|(_, text)| !text.is_empty())
}

fn records<'a, T>(
    lines: impl Iterator<Item = (u64, &'a [u8])>,
    thing: &str,
    parse: impl Fn(&[u8]) -> Result<T, Invalid>,
) -> Result<Vec<T>> {
    let refuse =
        |number, why| Failure::Ours(wikimill::Error::new(ErrorKind::Input, format!("{thing} {number}: {why}")));
    lines.map(|(number, text)| parse(text).map_err(|why| refuse(number, why))).collect()
}

#[pymethods]
impl Wikis {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, create: bool) -> Result<Self> {
        let open = if create { wikimill::usage::Wikis::create } else { wikimill::usage::Wikis::open };
        Ok(Self(py.detach(|| open(path))?.into()))
    }

    fn names(&self) -> Result<Vec<String>> {
        Ok(self.0.snapshot()?.wiki_names().into_iter().map(String::from).collect())
    }

    /// For each wiki, its name, pages and their titles.
    #[allow(clippy::type_complexity)]
    fn pages(
        &self,
        py: Python<'_>,
        entity: &str,
        wikis: Vec<String>,
        aspects: Vec<String>,
        is_exact: bool,
    ) -> Result<Vec<(String, Vec<u32>, Vec<Option<String>>)>> {
        let (entity, aspects) = (entity.parse()?, all_parsed("aspect", &aspects)?);
        self.ask(py, |reader| {
            let mut found = Vec::new();
            for wiki in reader.wikis_to_search(entity, &wikis)? {
                let pages = reader.pages(wiki, entity, &aspects, is_exact)?;
                let titles = pages.iter().map(|&page| reader.title(wiki, page).map(|title| title.map(String::from)));
                let titles = titles.collect::<Result<_, _>>()?;
                found.push((wiki.name().to_owned(), pages, titles));
            }
            Ok(found)
        })
    }

    fn entities(&self, py: Python<'_>, page: Page, wiki: &str) -> Result<Vec<(String, String)>> {
        self.ask(py, |reader| {
            let wiki = reader.snapshot.wiki(wiki)?;
            let page = match page {
                Page::Id(page) => page,
                Page::Title(title) => require_page(wiki, &title)?,
            };
            Ok(wiki.usages(page)?.iter().map(|usage| (usage.entity.to_string(), usage.aspect.to_string())).collect())
        })
    }

    fn subscribers(&self, py: Python<'_>, entity: &str) -> Result<Vec<String>> {
        self.ask(py, |reader| Ok(reader.snapshot.subscribers(entity.parse()?)?.into_iter().map(String::from).collect()))
    }

    fn top(&self, py: Python<'_>, wikis: Vec<String>, limit: usize) -> Result<String> {
        self.ask(py, |UsageReader { snapshot, .. }| {
            Ok(serde_json::to_string(&snapshot.top(&snapshot.wikis(&wikis)?, limit)?)?)
        })
    }

    fn set(&self, py: Python<'_>, updates: Vec<String>, first: u64, limits: &str) -> Result<()> {
        py.detach(|| {
            self.0.apply(&records(numbered(&updates, first), "update", Update::parse)?, parsed("limits", limits)?)?;
            Ok(self.0.compact_if_due(&Resources::default()).map(drop)?)
        })
    }

    fn import_sql(
        &self,
        py: Python<'_>,
        files: Vec<PathBuf>,
        wiki: Option<&str>,
        force: bool,
        job: &Job,
    ) -> Result<(Vec<Imported>, Vec<String>, Option<String>)> {
        job.run(py, |monitor| {
            let mut rejects = RejectFile::within(self.0.directory(), "import");
            let imported = self.0.import_with(
                &files,
                ImportOptions { wiki, force, table_prefix: None },
                &job.resources,
                |event| match event {
                    ImportEvent::Rejected(rejected) => Ok(rejects.keep(rejected)?),
                    ImportEvent::Progress { path, rows }
                        if monitor.report(&path.to_string_lossy(), rows, None, "rows") =>
                    {
                        Ok(())
                    }
                    ImportEvent::Progress { .. } => Err(Error::Read(io::ErrorKind::Interrupted.into())),
                },
            )?;
            rejects.flush()?;
            let notes = imported.iter().flat_map(|file| file.notes.clone()).collect();
            let imported = imported.into_iter().map(|file| (file.wiki, file.table.name(), file.rows)).collect();
            Ok((imported, notes, (rejects.count() > 0).then(|| rejected_lines(rejects.count(), rejects.path()))))
        })
    }

    /// Returns the number of pages, and what the user should know.
    fn derive(
        &self,
        store: &Bound<'_, Store>,
        wiki: &str,
        arguments: Arguments,
        limits: &str,
        adds: bool,
        job: &Job,
    ) -> Result<(u64, Vec<String>)> {
        let (py, store, site) = (store.py(), store.get().0.clone(), checked("wiki", wiki, Site::parse)?);
        let has_languages = !arguments.lang.is_empty();
        let request = offering_ids(py, &store, || arguments.request())?;
        let mut infobox = Infobox { site, request, limits: parsed("limits", limits)?, adds };
        if !has_languages {
            infobox.use_default_languages(&self.0, &store)?;
        }
        let derived = offering_ids(py, &store, || {
            job.control(py, |control| Ok(infobox.derive(&self.0, store.clone(), control)?))
        })?;
        Ok((derived.pages, derived.notes))
    }

    fn outbox(&self, py: Python<'_>, wiki: &str, after: Option<u64>, limit: usize) -> Result<Vec<String>> {
        let messages = py.detach(|| Result::<_>::Ok(outbox_for(&self.0, wiki)?.read(wiki, after, limit)?))?;
        Ok(messages.into_iter().map(|message| message.json).collect())
    }

    fn acknowledge(&self, py: Python<'_>, wiki: &str, cursor: u64) -> Result<()> {
        py.detach(|| Ok(outbox_for(&self.0, wiki)?.acknowledge(&[(wiki, cursor)])?))
    }
}

impl Wikis {
    /// Asks without the GIL, and then issues the warnings.
    fn ask<T: Send>(
        &self,
        py: Python<'_>,
        ask: impl FnOnce(&UsageReader) -> Result<T, wikimill::Error> + Send,
    ) -> Result<T> {
        let (answer, warnings) = py.detach(|| UsageReader::ask(&self.0, ask))?;
        warn(py, warnings)?;
        Ok(answer)
    }
}

/// One call of `Wikis.dispatch` or `Wikis.queue`, which passes its changes in batches.
#[pyclass(module = "wikimill._native")]
pub struct Dispatcher {
    wikis: Arc<wikimill::usage::Wikis>,
    store: Option<Arc<wikimill::Store>>,
    repository: String,
    implicit_descriptions: bool,
    /// Holds the unfinished server-sent event that one batch leaves to the next.
    joiner: EventJoiner,
}

#[pymethods]
impl Dispatcher {
    #[new]
    fn new(
        py: Python<'_>,
        wikis: &Wikis,
        store: Option<&Store>,
        repository: String,
        implicit_descriptions: bool,
    ) -> Result<Self> {
        let (wikis, store) = (wikis.0.clone(), store.map(|store| store.0.clone()));
        let new = Self { wikis, store, repository, implicit_descriptions, joiner: EventJoiner::default() };
        warn(py, new.settings().check(&new.repository)?)?;
        Ok(new)
    }

    /// Returns the number of notices and, unless they were queued, their JSON lines. An empty batch ends the input.
    fn run(&mut self, py: Python<'_>, batch: Vec<String>, first: u64, is_queued: bool) -> Result<(u64, Vec<u8>)> {
        let (mut totals, mut notices) = (Totals::default(), Vec::new());
        py.detach(|| -> Result<()> {
            let lines = if batch.is_empty() { self.joiner.finish() } else { self.joiner.join(numbered(&batch, first)) };
            let changes = records(lines.lines(), "change", |line| Change::parse(line, &self.repository))?;
            Ok(self.settings().run(changes, (!is_queued).then_some(&mut notices), None, &mut totals)?)
        })?;
        warn(py, stream_warnings(&mut self.joiner))?;
        Ok((totals.notices, notices))
    }
}

impl Dispatcher {
    fn settings(&self) -> Dispatch<'_> {
        let store = self.store.as_deref();
        Dispatch { wikis: &self.wikis, store, implicit_descriptions: self.implicit_descriptions, threads: None }
    }
}
