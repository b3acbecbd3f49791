//! Adds columns to a user's own table, by the keys in one of its columns.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use wikimill_disk::run_ordered;
use wikimill_model::EntityId;
use wikimill_query::lookup::{Enricher, KeyKind, MatchCounts, Matcher, Worker, require_entity};
use wikimill_query::spec::Definition;
use wikimill_query::{Batch, Control, IdSet, Progress, Request};
use wikimill_spreadsheet::{Encoded, Header, Input, RowSource, Rows, Sheet, Style};
use wikimill_store::Store;
use wikimill_usage::Snapshot;

use crate::error::{Error, ErrorKind, Result};
use crate::messages::{counted, grouped};
use crate::table::conversion_report;

/// Enough to pay for handing them to a thread.
const KEYS_PER_JOB: usize = 4096;

/// A thread's pages, its evaluator, and the batches that it has under way.
const BYTES_PER_THREAD: usize = 128 << 20;

/// What the keys are, and what to add. By default a key is an entity id or an article's URL.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Every key is a title or URL on this site, such as `enwiki`.
    pub site: Option<String>,
    /// Every key is a value of this property, such as `P345`.
    pub property: Option<String>,
    /// Every key is a name: in one of the table's languages if it names any, else in any language.
    pub name: bool,
    /// For names: each of the user's columns that helps to tell entities apart, with the path that it is compared with.
    pub evidence: Vec<(String, String)>,
    /// The columns to add. Only entities in its selection can match. The wikis are not taken from here, but passed open.
    pub table: Definition,
    /// See [`Resolver::with_optional_wikis`](wikimill_query::lookup::Resolver::with_optional_wikis).
    pub wikis_are_optional: bool,
}

/// The entities that the user chose for some rows, by the number of their line.
pub type Choices = BTreeMap<u64, EntityId>;

/// A file to enrich.
pub struct UserFile<'a> {
    pub input: Input,
    /// The name or the number of the column with the keys.
    pub by: &'a str,
    /// Which sheet of a workbook, if several have that column.
    pub sheet: Option<&'a str>,
    /// Read it through first, so that a fault in it is found before anything is written.
    pub is_checked_first: bool,
    pub choices: &'a Choices,
}

/// How the keys matched, and what the user should know.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub counts: MatchCounts,
    pub notes: Vec<String>,
}

impl Outcome {
    /// Such as `5 rows: 3 exact, 1 redirect, 0 ambiguous, 1 none`.
    pub fn summary(&self) -> String {
        let MatchCounts { exact, redirect, ambiguous, none, chosen, .. } = self.counts;
        let rows = counted(exact + redirect + ambiguous + none + chosen, "row");
        let chosen = if chosen > 0 { format!(", {} chosen", grouped(chosen)) } else { String::new() };
        let [exact, redirect, ambiguous, none] = [exact, redirect, ambiguous, none].map(grouped);
        format!("{rows}: {exact} exact, {redirect} redirect, {ambiguous} ambiguous, {none} none{chosen}")
    }

    pub(crate) fn of(enricher: &Enricher<'_>, guarded_cells: u64, mut notes: Vec<String>) -> Self {
        let (counts, on_cells) = enricher.outcome(guarded_cells);
        if counts.not_ids > 0 {
            let advice = "if they are titles, names or external ids, say so with the option site, name or property";
            notes.push(format!("found no entity id or URL in {}; {advice}", counted(counts.not_ids, "key")));
        }
        if counts.excluded > 0 {
            let keys = counted(counts.excluded, "key");
            notes.push(format!("{keys} led only to entities outside the class or condition, which is no match"));
        }
        notes.extend(on_cells.into_iter().chain(conversion_report(enricher.table().store()).notes()));
        Self { counts, notes }
    }
}

impl Options {
    /// Adds evidence as it is typed: `birth_year=P569`.
    pub fn add_evidence(&mut self, typed: &str) -> Result<()> {
        let error =
            || Error::request(format!("evidence is a column and a path, as in birth_year=P569; {typed:?} has no ="));
        let (column, path) = typed.split_once('=').ok_or_else(error)?;
        self.evidence.push((column.to_owned(), path.trim().to_owned()));
        Ok(())
    }

    pub(crate) fn request(&self, wikis: Option<&Arc<Snapshot>>) -> Result<Request> {
        let mut request = Definition { wikis: None, long: None, ..self.table.clone() }.request()?;
        request.selection.wikis = wikis.cloned();
        Ok(request)
    }

    fn matcher<'a>(
        &self,
        store: &'a Store,
        wikis: Option<&'a Arc<Snapshot>>,
        request: &Request,
        control: &Control<'_>,
    ) -> Result<Matcher<'a>> {
        if !self.name && !self.evidence.is_empty() {
            return Err(Error::request("evidence tells the bearers of a name apart; it needs the option name"));
        }
        let evidence = &Vec::from_iter(self.evidence.iter().map(|(_, path)| path.as_str()));
        let keys = match (&self.site, &self.property, self.name) {
            (None, None, false) => KeyKind::IdsOrUrls,
            (Some(site), None, false) => KeyKind::Titles(site),
            (None, Some(property), false) => KeyKind::Values(property),
            (None, None, true) => KeyKind::Names { only_languages: !self.table.lang.is_empty(), evidence },
            _ => return Err(Error::request("keys are of one kind; give only one of site, property and name")),
        };
        let matcher = Matcher::new(store, wikis.map(|wikis| &**wikis), keys, request, control)?;
        Ok(if self.wikis_are_optional { matcher.with_optional_wikis() } else { matcher })
    }
}

/// Opens the file, and makes the passes that must come before its rows are enriched.
pub(crate) fn prepare<'a>(
    store: &'a Arc<Store>,
    wikis: Option<&'a Arc<Snapshot>>,
    options: &Options,
    request: &Request,
    UserFile { mut input, by, sheet, is_checked_first, choices }: UserFile<'_>,
    control: &Control<'_>,
) -> Result<(Sheet, Enricher<'a>)> {
    let needs_entities = Enricher::depends_on_entities(store, request)?;
    let matcher = options.matcher(store, wikis, request, control)?;
    if is_checked_first || needs_entities {
        input.keep()?;
    }
    let mut sheet = Sheet::open(input, by, sheet, control.resources.memory)?;
    options.evidence.iter().try_for_each(|(column, _)| sheet.add_column(column))?;
    let header = &sheet.header().clone();

    if is_checked_first {
        sheet.read(|rows| stream(rows, "reading", control, || (), |(), _| Ok(()), Ok))?;
    }
    let mut entities = IdSet::default();
    for (line, &id) in choices {
        let unknown = format!("the store has no entity {id}, which was chosen for line {line}");
        require_entity(store, id).map_err(|error| Error::from(error).in_public(unknown))?;
        entities.insert(id);
    }
    if needs_entities {
        let find = |(): &mut (), rows: Rows| Ok(matcher.entities(&header.keys(&rows))?);
        let keep = |found: Vec<_>| {
            found.into_iter().for_each(|id| entities.insert(id));
            Ok(())
        };
        sheet.read(|rows| stream(rows, "matching", control, || (), find, keep))?;
    }

    let enricher = Enricher::new(matcher, store.clone(), request, entities, &header.names, control)?;
    Ok((sheet, enricher))
}

/// `None` if they are too much for one batch.
pub(crate) fn added_cells(
    worker: &mut Worker<'_>,
    header: &Header,
    rows: &Rows,
    choices: &Choices,
) -> Result<Option<Batch>> {
    let lines = header.data_rows(rows).take_while(|_| !choices.is_empty()).enumerate();
    let chosen = Vec::from_iter(lines.filter_map(|(index, (_, line))| Some((index, *choices.get(&line)?))));
    Ok(worker.enrich_choosing(&header.keys(rows), &chosen)?)
}

/// Gives `take` each of `pieces` in order, with its cells. A piece whose cells are too much for one batch is halved until
/// they fit.
pub(crate) fn in_fitting_pieces<P>(
    mut pieces: Vec<P>,
    halves: impl Fn(&P) -> [P; 2],
    mut cells: impl FnMut(&P) -> Result<Option<Batch>>,
    mut take: impl FnMut(P, Batch) -> Result<()>,
) -> Result<()> {
    pieces.reverse();
    while let Some(piece) = pieces.pop() {
        match cells(&piece)? {
            Some(batch) => take(piece, batch)?,
            None => pieces.extend(halves(&piece).into_iter().rev()),
        }
    }
    Ok(())
}

/// Writes the file's rows to `out` in their order, each with the added columns. Rows are streamed on all threads.
///
/// The file is read more than once if a column may mix units.
pub fn enrich_file(
    store: &Arc<Store>,
    wikis: Option<&Arc<Snapshot>>,
    options: &Options,
    file: UserFile<'_>,
    style: Style,
    control: &Control<'_>,
    out: &mut (dyn Write + Send),
) -> Result<Outcome> {
    let choices = file.choices;
    let (mut sheet, enricher) = prepare(store, wikis, options, &options.request(wikis)?, file, control)?;
    let header = &sheet.header().clone();
    let (encoder, mut writer) = sheet.writer(enricher.fields(), style, out)?;
    let encode = |worker: &mut Worker<'_>, rows: Rows| -> Result<Part> {
        Ok(match added_cells(worker, header, &rows, choices)? {
            Some(added) => Part::Encoded(encoder.encode(&rows, &added)?),
            None => Part::TooLarge(rows),
        })
    };
    let write = |part| match part {
        Part::Encoded(encoded) => Ok(writer.write(encoded)?),
        // These are cut only now, so that one piece at a time is in memory.
        Part::TooLarge(rows) => {
            let mut worker = enricher.worker();
            let cells = |rows: &Rows| added_cells(&mut worker, header, rows, choices);
            in_fitting_pieces(rows.halves().into(), Rows::halves, cells, |rows, added| {
                Ok(writer.write(encoder.encode(&rows, &added)?)?)
            })
        }
    };
    sheet.read(|rows| stream(rows, "rows", control, || enricher.worker(), encode, write))?;
    Ok(Outcome::of(&enricher, writer.finish()?, sheet.notes()))
}

/// Some rows of the output, or rows whose added cells are too much for one batch.
enum Part {
    Encoded(Encoded),
    TooLarge(Rows),
}

/// Runs `work` on all batches of rows, and `commit` on the results in order.
pub(crate) fn stream<S, T: Send>(
    source: &mut dyn RowSource,
    phase: &'static str,
    control: &Control<'_>,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, Rows) -> Result<T> + Sync,
    mut commit: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let mut done = 0;
    run_ordered(
        control.resources.threads_within(BYTES_PER_THREAD),
        || Ok(source.next_rows()?),
        new_state,
        |state, rows: Rows| Ok((rows.len(), work(state, rows)?)),
        |(rows, result)| {
            done += rows as u64;
            commit(result).and_then(|()| report(control, Progress { phase, done, total: Progress::UNKNOWN }))
        },
    )
}

pub(crate) fn report(control: &Control<'_>, progress: Progress) -> Result<()> {
    if (control.observe)(progress) { Ok(()) } else { Err(Error::new(ErrorKind::Interrupted, "interrupted")) }
}

/// The added columns for a list of keys, such as a column of a data frame.
pub struct EnrichedKeys<'a> {
    /// It has the fields, with types that suit these rows.
    pub enricher: Enricher<'a>,
    /// Together they have a row for each key, in order.
    pub batches: Vec<Batch>,
    pub outcome: Outcome,
}

/// Enriches keys that are in memory, each followed by its evidence if the options have any. `taken` has the names of the columns that the user's table has already.
pub fn enrich_keys<'a, K: AsRef<str> + Sync>(
    store: &'a Arc<Store>,
    wikis: Option<&'a Arc<Snapshot>>,
    options: &Options,
    keys: &[K],
    taken: &[String],
    control: &Control<'_>,
) -> Result<EnrichedKeys<'a>> {
    let request = options.request(wikis)?;
    let matcher = options.matcher(store, wikis, &request, control)?;
    let width = matcher.width();
    if !keys.len().is_multiple_of(width) {
        return Err(Error::request("each key must be followed by a text for each column of evidence"));
    }
    let found = in_jobs(keys, width, "matching", control, || (), |(), keys| Ok(matcher.entities(keys)?))?;
    let entities = found.into_iter().flatten().collect();
    let enricher = Enricher::new(matcher, store.clone(), &request, entities, taken, control)?;
    let enrich = |worker: &mut Worker<'_>, keys: &[K]| {
        let mut batches = Vec::new();
        let keep = |_, batch| {
            batches.push(batch);
            Ok(())
        };
        in_fitting_pieces(
            vec![keys],
            |&keys| keys.split_at((keys.len() / width).div_ceil(2) * width).into(),
            |keys| Ok(worker.enrich(keys)?),
            keep,
        )?;
        Ok(batches)
    };
    let batches = in_jobs(keys, width, "rows", control, || enricher.worker(), enrich)?;
    let outcome = Outcome::of(&enricher, 0, Vec::new());
    Ok(EnrichedKeys { enricher, batches: batches.into_iter().flatten().collect(), outcome })
}

/// The results of `work` on consecutive pieces of `keys`.
fn in_jobs<K: Sync, S, T: Send>(
    keys: &[K],
    width: usize,
    phase: &'static str,
    control: &Control<'_>,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &[K]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (mut jobs, mut results, total) = (keys.chunks(KEYS_PER_JOB * width), Vec::new(), (keys.len() / width) as u64);
    let threads = control.resources.threads_within(BYTES_PER_THREAD).min(jobs.len());
    let keep = |result| {
        results.push(result);
        report(control, Progress { phase, done: total.min((results.len() * KEYS_PER_JOB) as u64), total })
    };
    run_ordered(threads, || Ok(jobs.next()), new_state, work, keep)?;
    Ok(results)
}
