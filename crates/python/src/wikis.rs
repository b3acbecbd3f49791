//! The native half of `wikimill.Wikis`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use wikimill::dispatch::{Change, Dispatcher, EventJoiner, Notice, Outbox};
use wikimill::lookup::require_page;
use wikimill::usage::{
    Aspect, Error, ImportEvent, ImportOptions, Infobox, Invalid, RejectFile, Update, default_languages,
};
use wikimill::{ErrorKind, Resources, Site};

use crate::convert::Rejects;
use crate::error::{Failure, Result, all_parsed, checked, parsed, warn};
use crate::job::Job;
use crate::store::Store;
use crate::table::Choices;

#[pyclass(frozen, module = "wikimill._native")]
pub struct Wikis(pub Arc<wikimill::usage::Wikis>);

#[derive(FromPyObject)]
enum Page {
    Id(u32),
    Title(String),
}

/// Wiki, table and rows.
type Imported = (String, &'static str, u64);

/// The unfinished server-sent event that one batch of changes leaves to the next.
#[pyclass(module = "wikimill._native")]
#[derive(Default)]
pub struct PendingEvent(EventJoiner);

#[pymethods]
impl PendingEvent {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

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
    let refuse = |number, why| Failure::Ours(ErrorKind::Input, format!("{thing} {number}: {why}"));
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
        let mut warnings = Vec::new();
        let found = py.detach(|| {
            let (entity, aspects, snapshot) = (entity.parse()?, all_parsed("aspect", &aspects)?, self.0.snapshot()?);
            let wikis = if wikis.is_empty() { snapshot.candidates(entity)? } else { snapshot.wikis(&wikis)? };
            let list = |wiki: wikimill::usage::Wiki<'_>| {
                let mut pages = Vec::new();
                wiki.list_pages(entity, |held: &Aspect| held.is_among(&aspects, !is_exact), &mut pages)?;
                let titles = pages.iter().map(|&page| Ok(wiki.title(page)?.map(|title| title.prefixed.into_owned())));
                let titles = titles.collect::<Result<_>>()?;
                if pages.iter().any(|&page| wiki.lacks_namespace_name(page).is_ok_and(|lacks| lacks)) {
                    warnings.push(wiki.missing_namespaces().to_string());
                }
                Ok((wiki.name().to_owned(), pages, titles))
            };
            wikis.into_iter().map(list).collect()
        });
        warnings.iter().try_for_each(|warning| warn(py, warning))?;
        found
    }

    fn entities(&self, py: Python<'_>, page: Page, wiki: &str) -> Result<Vec<(String, String)>> {
        py.detach(|| {
            let snapshot = self.0.snapshot()?;
            let wiki = snapshot.wiki(wiki)?;
            let page = match page {
                Page::Id(page) => page,
                Page::Title(title) => require_page(wiki, &title)?,
            };
            Ok(wiki.usages(page)?.iter().map(|usage| (usage.entity.to_string(), usage.aspect.to_string())).collect())
        })
    }

    fn subscribers(&self, py: Python<'_>, entity: &str) -> Result<Vec<String>> {
        py.detach(|| Ok(self.0.snapshot()?.subscribers(entity.parse()?)?.into_iter().map(String::from).collect()))
    }

    fn top(&self, py: Python<'_>, wikis: Vec<String>, limit: usize) -> Result<String> {
        py.detach(|| {
            let snapshot = self.0.snapshot()?;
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
    ) -> Result<(Vec<Imported>, Vec<String>, Rejects)> {
        job.run(py, |watch| {
            let mut rejects = RejectFile::within(self.0.directory(), "import");
            let imported =
                self.0.import_with(&files, ImportOptions { wiki, force }, &job.resources, |event| match event {
                    ImportEvent::Rejected(rejected) => Ok(rejects.keep(rejected)?),
                    ImportEvent::Progress { path, rows }
                        if watch.report(&path.to_string_lossy(), rows, None, "rows") =>
                    {
                        Ok(())
                    }
                    ImportEvent::Progress { .. } => Err(Error::Read(io::ErrorKind::Interrupted.into())),
                })?;
            rejects.flush()?;
            let notes = imported.iter().flat_map(|file| file.notes.clone()).collect();
            let imported = imported.into_iter().map(|file| (file.wiki, file.table.name(), file.rows)).collect();
            Ok((imported, notes, (rejects.count() > 0).then(|| (rejects.count(), rejects.path().to_owned()))))
        })
    }

    /// Returns the number of pages, and what the user should know.
    fn derive(
        &self,
        store: &Bound<'_, Store>,
        wiki: &str,
        mut choices: Choices,
        limits: &str,
        adds: bool,
        job: &Job,
    ) -> Result<(u64, Vec<String>)> {
        let (py, store, site) = (store.py(), store.get().0.clone(), checked("wiki", wiki, Site::parse)?);
        if choices.lang.is_empty() {
            choices.lang = default_languages(self.0.snapshot()?.wiki_or_empty(&site.id), &store)?;
        }
        let infobox = Infobox { site, request: choices.request()?, limits: parsed("limits", limits)?, adds };
        let derived = job.control(py, |control| Ok(infobox.derive(&self.0, store, control)?))?;
        Ok((derived.pages, derived.notes))
    }

    /// Returns how many notices there were, unless they were queued a JSON array of them, and warnings. An empty list
    /// of changes ends the input.
    #[allow(clippy::too_many_arguments)]
    fn dispatch(
        &self,
        py: Python<'_>,
        changes: Vec<String>,
        first: u64,
        pending: &mut PendingEvent,
        store: Option<&Store>,
        repository: &str,
        implicit_descriptions: bool,
        is_queued: bool,
    ) -> Result<(u64, String, Vec<String>)> {
        py.detach(|| {
            let joiner = &mut pending.0;
            let lines = if changes.is_empty() { joiner.finish() } else { joiner.join(numbered(&changes, first)) };
            let changes = records(lines.lines(), "change", |line| Change::parse(line, repository))?;
            let (snapshot, outbox) = (self.0.snapshot()?, Outbox::of(&self.0));
            let (mut dispatcher, mut queue, mut count, mut notices) =
                (Dispatcher::new(&snapshot), outbox.queue(), 0, Vec::new());
            (dispatcher.store, dispatcher.implicit_descriptions) =
                (store.map(|store| &*store.0), implicit_descriptions);
            dispatcher.threads = if changes.len() > 64 { Resources::default().threads } else { 1 };
            dispatcher.dispatch(changes.into_iter().flatten().collect(), |notice: Notice| -> Result<()> {
                count += 1;
                if is_queued {
                    queue.push(&notice)?
                } else {
                    notices.push(notice)
                }
                Ok(())
            })?;
            queue.commit()?;
            let warnings = joiner.errors.drain(..).map(|error| format!("the stream reported an error: {error}"));
            Ok((count, serde_json::to_string(&notices)?, warnings.collect()))
        })
    }

    fn outbox(&self, py: Python<'_>, wiki: &str, after: Option<u64>, limit: usize) -> Result<Vec<String>> {
        py.detach(|| {
            Ok(self.outbox_of(wiki)?.read(wiki, after, limit)?.into_iter().map(|message| message.json).collect())
        })
    }

    fn acknowledge(&self, py: Python<'_>, wiki: &str, cursor: u64) -> Result<()> {
        py.detach(|| Ok(self.outbox_of(wiki)?.acknowledge(&[(wiki, cursor)])?))
    }
}

impl Wikis {
    /// A mistyped wiki is an error, not an empty outbox.
    fn outbox_of(&self, wiki: &str) -> Result<Outbox> {
        self.0.snapshot()?.wiki(wiki)?;
        Ok(Outbox::of(&self.0))
    }
}
