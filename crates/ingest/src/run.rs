//! A conversion from start to end.

use std::path::{Path, PathBuf};
use std::time::Instant;

use wikimill_disk::IoContext;
use wikimill_dump::container::{Checksum, Container, Input};
use wikimill_dump::syntax::Syntax;
use wikimill_dump::wikibase::namespaces_in;
use wikimill_model::{Kind, Kinds, Namespaces};
use wikimill_segment::format::posting::INSTANCE_OF;

use crate::checkpoint::parts;
use crate::checkpoint::state::{Identity, Settings, State, Task};
use crate::checkpoint::work_directory::{WorkDirectory, checkpoint_of, sibling};
use crate::first_pass::LogSpan;
use crate::first_pass::pass::PassWriter;
use crate::first_pass::rejects;
use crate::first_pass::rejects::publish_rejects;
use crate::first_pass::sniff;
use crate::free_space::check_free_space;
use crate::link::{Checkpoints, check_destination};
use crate::{DumpDate, Error, Event, Observer, Options, Report, Result};

/// Further inputs are closed after their start is checked and reopened later, to stay within the limit on open files.
const INPUTS_HELD_OPEN: usize = 8;

/// Converts `dumps` into a store at `output`, or into a part. It continues an interrupted run of the same request.
pub fn convert(dumps: &[PathBuf], output: &Path, options: &Options, observe: Observer<'_>) -> Result<Report> {
    check_request(dumps, output, options)?;
    let survey = survey(dumps, None, options)?;
    let (wider, text_bytes) = (survey.task.with_statements_of_claims(), survey.text_bytes);
    match run(dumps, survey, output, options, observe) {
        // A pipe cannot be read a second time.
        Err(Error::StatementsNotKept { .. }) if !wider.inputs.iter().any(Identity::is_pipe) => {
            let held = dumps.iter().map(|_| None).collect();
            run(dumps, Survey { held, task: wider, text_bytes }, output, options, observe)
        }
        outcome => outcome,
    }
}

fn check_request(dumps: &[PathBuf], output: &Path, options: &Options) -> Result<()> {
    if dumps.is_empty() {
        return Err(Error::Request("give at least one dump"));
    }
    if dumps.len() > usize::from(u16::MAX) || options.part.is_some() && dumps.len() != 1 {
        return Err(Error::Request("give one dump with --part, and at most 65,535 without"));
    }
    if dumps.iter().filter(|dump| dump.as_os_str() == "-").count() > 1 {
        return Err(Error::Request("standard input can be read only once"));
    }
    if !options.index.is_empty() && options.part.is_some() {
        return Err(Error::Refused("a part has no index; give --index to `wikimill link` instead".into()));
    }
    if !options.index.is_empty() && !options.filter.kinds.contains(Kind::Claims) {
        return Err(Error::Refused("--index is built from claims; add claims to --only".into()));
    }
    if options.part.is_some() {
        parts::check_destination(output, options.force)
    } else {
        check_destination(output, options.force)
    }
}

/// The names of the remote dumps that an interrupted conversion into `output` was reading, and its directory.
pub fn unfinished_downloads(output: &Path) -> Option<(Vec<String>, PathBuf)> {
    let (state, directory) = checkpoint_of(output)?;
    Some((state.task.inputs.into_iter().filter_map(|input| Some(input.remote?.0)).collect(), directory))
}

/// Finishes the interrupted conversion into `output`, if it had the same options, and has downloaded all its inputs and
/// checked them. The caller has made sure that they are the [wanted ones](unfinished_downloads).
pub fn finish_downloaded(output: &Path, options: &Options, observe: Observer<'_>) -> Option<Result<Report>> {
    let (State { task, finished, .. }, _) = checkpoint_of(output)?;
    let asked = Task { settings: Settings::of(options), inputs: task.inputs.clone(), part: options.part };
    let is_same = (task == asked || task == asked.with_statements_of_claims())
        && task.inputs.iter().all(|input| options.syntax.is_none_or(|syntax| syntax == input.syntax));
    let names = task.inputs.iter().map(|input| Some(PathBuf::from(&input.remote.as_ref()?.0)));
    let dumps = names.collect::<Option<Vec<_>>>().filter(|dumps| is_same && dumps.len() == finished.len())?;
    let survey = Survey { held: Vec::new(), task, text_bytes: 0 };
    match check_request(&dumps, output, options).and_then(|()| run(&dumps, survey, output, options, observe)) {
        // The dumps must be read again, for which the caller has to find them.
        Err(Error::StatementsNotKept { .. }) => None,
        outcome => Some(outcome),
    }
}

/// Converts an input that is open already into a new store.
pub(crate) fn convert_input(input: Input, output: &Path, options: &Options, observe: Observer<'_>) -> Result<Report> {
    let dumps = [PathBuf::from(input.name())];
    run(&dumps, survey(&dumps, Some(input), options)?, output, options, observe)
}

fn run(dumps: &[PathBuf], survey: Survey, output: &Path, options: &Options, observe: Observer<'_>) -> Result<Report> {
    let Survey { held, task, text_bytes } = survey;
    let replaces = wikimill_segment::Segment::is_at(output);
    WorkDirectory::run(output, options, |work_directory| {
        // An interrupted run may already have found that it needs the statements.
        let wider = task.with_statements_of_claims();
        let task = if work_directory.checkpoint().is_some_and(|state| state.task == wider) { wider } else { task };
        if task.settings.filter.kinds != options.filter.kinds && !options.temporary {
            observe(Event::Notice("statements are kept too, because the input lacks the wdt: triples of its claims"));
        }
        let options = &task.settings.applied_to(options);
        let started = Instant::now();
        let dates = task.inputs.iter().zip(dumps).map(|(input, path)| DumpDate::of(options.date, path, input.syntax));
        let dates = Vec::from_iter(dates);
        let mut writer = open_writer(work_directory, options, task, &dates, observe)?;
        if !work_directory.has_checkpoint() {
            check_free_space(&work_directory.directory, text_bytes, options, observe)?;
        }
        for (path, input) in dumps.iter().zip(held).skip(writer.state.finished.len()) {
            let read = writer.read(input.map_or_else(|| open(path, options), Ok)?, observe);
            read.map_err(|error| match error {
                Error::Container(error) if error.io_kind().is_none() && options.remote_dump(path).is_some() => {
                    Error::DamagedDownload(error)
                }
                other => other,
            })?;
            check_checksum(&writer.state)?;
        }
        // Dates are not part of the log, so a resumed run may give others until linking has a checkpoint.
        writer.state.finished.iter_mut().zip(dates).for_each(|(place, date)| place.info.date = date);
        let mut report = Report {
            lines: writer.state.finished.iter().map(|place| place.lines).sum(),
            text_bytes: writer.text_bytes,
            ..Report::default()
        };
        let rejected = writer.state.rejected_lines();
        if options.part.is_some() {
            writer.flush(true)?;
            parts::publish(work_directory, &writer.state, options.force)?;
            report.rejects = (rejected > 0).then(|| (rejected, output.join(rejects::REJECTS_FILE)));
            return Ok(report);
        }
        let pending = writer.end_pass(started)?;
        report.rejects = publish_rejects([work_directory.directory.as_path()], rejected, dumps, output, options)?;
        let State { task, finished, log, .. } = &writer.state;
        let inputs = finished.iter().zip(&task.inputs).map(|(place, input)| place.for_linking(input.syntax)).collect();
        let saving =
            |linking| Box::new(work_directory.saving(State { linking: Some(linking), ..writer.state.clone() })) as _;
        let checkpoints = Checkpoints {
            resumed: writer.state.linking.clone(),
            saving: pending.is_some().then_some(&saving),
            pending: pending.unwrap_or_default(),
            every: options.checkpoint_every,
            frees_log: true,
            ..Checkpoints::default()
        };
        let logs = [LogSpan::whole(&work_directory.directory, *log)];
        report.manifest = Some(work_directory.link(&logs, inputs, options, checkpoints, observe)?);
        if rejected == 0 && replaces && options.rejects.is_none() {
            remove_old_rejects(output, dumps)?;
        }
        Ok(report)
    })
}

/// Compares the input that was read last with its published checksum, if it was downloaded.
fn check_checksum(state: &State) -> Result<()> {
    let Some((input, read)) = state.task.inputs.iter().zip(&state.finished).next_back() else { return Ok(()) };
    let found = read.checksum.as_ref().and_then(Checksum::finish).unwrap_or_default();
    match input.remote.clone() {
        Some((name, published)) if found != published => Err(Error::WrongChecksum { name, found, published }),
        _ => Ok(()),
    }
}

/// Removes the rejects file of the store that was replaced, so that it is not mistaken for this one's. It stays if it
/// may be one of the inputs.
fn remove_old_rejects(output: &Path, dumps: &[PathBuf]) -> Result<()> {
    let Ok(path) = sibling(output, ".rejects")?.canonicalize() else { return Ok(()) };
    if dumps.iter().any(|dump| dump.as_os_str() == "-" || dump.canonicalize().is_ok_and(|dump| dump == path)) {
        return Ok(());
    }
    Ok(std::fs::remove_file(&path).at(&path)?)
}

fn open(path: &Path, options: &Options) -> Result<Input> {
    let input = match options.remote_dump(path) {
        Some(remote) => Input::from_remote(remote, &options.container),
        None => Input::open(path, &options.container),
    }?;
    Ok(match options.part {
        Some(part) => input.part(part.number, part.count)?,
        None => input,
    })
}

struct Survey {
    held: Vec<Option<Input>>,
    task: Task,
    /// A guess at their size as N-Triples, from the ratios at which dumps compress.
    text_bytes: u64,
}

/// Looks at the start of every input before any is converted. The `first` may be open already.
fn survey(dumps: &[PathBuf], mut first: Option<Input>, options: &Options) -> Result<Survey> {
    let task = Task { settings: Settings::of(options), inputs: Vec::new(), part: options.part };
    let (mut survey, mut possible) = (Survey { held: Vec::new(), task, text_bytes: 0 }, Kinds::NONE);
    let mut names = Vec::new();
    for path in dumps {
        let input = first.take().map_or_else(|| open(path, options), Ok)?;
        if !options.allow_truncated {
            input.check_ending()?;
        }
        let syntax = options.syntax.unwrap_or_else(|| Syntax::detect(input.name(), input.head(), options.strict));
        // Prefer the dump's own namespaces: they include `data:`, which can only be guessed from a concept URI.
        let Settings { namespaces, filter, .. } = &mut survey.task.settings;
        match namespaces_in(syntax, input.head()) {
            Some(shown)
                if names.is_empty() && (shown.base == namespaces.base || *namespaces == Namespaces::default()) =>
            {
                *namespaces = shown;
            }
            Some(shown) if shown.base != namespaces.base => {
                return Err(Error::Refused(format!(
                    "the entities of {} start with {}entity/, and those of this store with {}entity/; \
                     a store holds one Wikibase, so convert them apart or give them the same IRIs",
                    input.name(),
                    shown.base,
                    namespaces.base
                )));
            }
            _ => {}
        }
        let sample = sniff::sniff(&input, syntax, namespaces, options.whole_entities)?;
        possible |= sample.kinds;
        // Needless statements cost a temporary store only time, so it keeps them in any doubt.
        if sample.lacks_claims || sample.may_lack_claims && options.temporary {
            *filter = filter.with_statements_of_claims();
        }
        // The label of P31 shows whether it means "instance of" in another Wikibase.
        if *namespaces != Namespaces::default()
            && filter.claims_of.as_ref().is_some_and(|kept| kept.contains(&INSTANCE_OF))
        {
            filter.kinds |= Kinds::of(Kind::Terms);
            filter.languages.iter_mut().for_each(|languages| _ = languages.insert("en".into()));
        }
        names.push(input.name().to_owned());
        let ratio = if input.container() == Container::Plain { 1 } else { 16 };
        // The same triples take about three times the text in N-Triples as in Turtle. JSON is counted the same, to be safe.
        let ratio = if syntax == Syntax::NTriples { ratio } else { 3 * ratio.min(8) };
        survey.text_bytes += input.range().map_or(0, |range| (range.end - range.start) * ratio);
        let remote = options.remote_dump(path).map(|remote| Identity::of_remote(remote, syntax));
        survey.task.inputs.push(remote.unwrap_or_else(|| Identity::of(path, &input, syntax)));
        survey.held.push((input.size().is_none() || survey.held.len() < INPUTS_HELD_OPEN).then_some(input));
    }
    match options.needs.iter().filter(|&kind| !possible.contains(kind)).last() {
        Some(kind) => Err(Error::Truthy { name: names.join(", "), kind }),
        None => Ok(survey),
    }
}

/// Goes on from the checkpoint if it is one of the same `task`, and else starts over.
fn open_writer<'a>(
    work_directory: &'a WorkDirectory,
    options: &'a Options,
    task: Task,
    dates: &[Option<String>],
    observe: Observer<'_>,
) -> Result<PassWriter<'a>> {
    if let Some(state) = work_directory.checkpoint() {
        let place = work_directory.directory.display();
        let mut why = if state.task.inputs == task.inputs { "had other options" } else { "had other input" };
        if state.task == task && state.linking.as_ref().is_none_or(|linking| linking.dates == dates) {
            why = "has lost files";
            work_directory.reclaim(state.linking.as_ref())?;
            match PassWriter::open(work_directory, options, state) {
                Ok(writer) => {
                    observe(Event::Notice(&format!("resuming the run that left {place}")));
                    return Ok(writer);
                }
                Err(error) if error.is_transient() => return Err(error),
                Err(_) => {}
            }
        }
        observe(Event::Notice(&format!("starting over: the run that left {place} {why}")));
    }
    work_directory.start_over()?;
    PassWriter::open(work_directory, options, State::new(task))
}
