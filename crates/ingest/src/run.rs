//! A conversion from start to end.

use std::path::{Path, PathBuf};
use std::time::Instant;

use wikimill_disk::IoContext;
use wikimill_dump::container::{Container, Input};
use wikimill_dump::syntax::Syntax;
use wikimill_dump::wikibase::namespaces_in;
use wikimill_model::{Kind, Kinds, Namespaces};
use wikimill_segment::format::posting::INSTANCE_OF;

use crate::checkpoint::parts;
use crate::checkpoint::state::{Identity, Settings, State, Task};
use crate::checkpoint::work_directory::{WorkDirectory, sibling};
use crate::first_pass::LogSpan;
use crate::first_pass::pass::PassWriter;
use crate::first_pass::rejects;
use crate::first_pass::rejects::publish_rejects;
use crate::first_pass::sniff;
use crate::link::check_destination;
use crate::{DumpDate, Error, Event, Observer, Options, Report, Result};

/// Further inputs are closed after their start is checked and reopened later, to stay within the limit on open files.
const INPUTS_HELD_OPEN: usize = 8;

/// Converts `dumps` into a store at `output`, or into a part. It continues an interrupted run of the same request.
pub fn convert(dumps: &[PathBuf], output: &Path, options: &Options, observe: Observer<'_>) -> Result<Report> {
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
    }?;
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
        let mut writer = open_writer(work_directory, options, task, observe)?;
        warn_if_disk_is_short(work_directory, text_bytes, writer.state.log.bytes(), observe);
        for (path, input) in dumps.iter().zip(held).skip(writer.state.finished.len()) {
            writer.read(input.map_or_else(|| open(path, options), Ok)?, observe)?;
        }
        // Dates are not part of the log, so a resumed run may give others.
        for ((place, input), path) in writer.state.finished.iter_mut().zip(&writer.state.task.inputs).zip(dumps) {
            place.info.date = DumpDate::of(options.date, path, input.syntax);
        }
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
        writer.end_pass(started)?;
        report.rejects = publish_rejects([work_directory.directory.as_path()], rejected, dumps, output, options)?;
        let State { task, finished, log, .. } = &writer.state;
        let inputs = finished.iter().zip(&task.inputs).map(|(place, input)| place.for_linking(input.syntax)).collect();
        report.manifest =
            Some(work_directory.link(&[LogSpan::whole(&work_directory.directory, *log)], inputs, options, observe)?);
        if rejected == 0 && replaces && options.rejects.is_none() {
            remove_old_rejects(output, dumps)?;
        }
        Ok(report)
    })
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
    let input = Input::open(path, &options.container)?;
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
        // The same triples take about three times the text in N-Triples as in Turtle, and twice as much as in JSON.
        let ratio = if syntax == Syntax::NTriples { ratio } else { 3 * ratio.min(8) };
        survey.text_bytes += input.range().map_or(0, |range| (range.end - range.start) * ratio);
        survey.task.inputs.push(Identity::of(path, &input, syntax));
        survey.held.push((input.size().is_none() || survey.held.len() < INPUTS_HELD_OPEN).then_some(input));
    }
    match options.needs.iter().filter(|&kind| !possible.contains(kind)).last() {
        Some(kind) => Err(Error::Truthy { name: names.join(", "), kind }),
        None => Ok(survey),
    }
}

fn open_writer<'a>(
    work_directory: &'a WorkDirectory,
    options: &'a Options,
    task: Task,
    observe: Observer<'_>,
) -> Result<PassWriter<'a>> {
    if let Some(state) = work_directory.checkpoint() {
        let (place, what_changed) =
            (work_directory.directory.display(), if state.task.inputs == task.inputs { "options" } else { "input" });
        if state.task != task {
            observe(Event::Notice(&format!("starting over: the run that left {place} had other {what_changed}")));
        } else if let Ok(writer) = PassWriter::open(work_directory, options, state) {
            observe(Event::Notice(&format!("resuming the run that left {place}")));
            return Ok(writer);
        }
    }
    work_directory.forget_checkpoint()?;
    PassWriter::open(work_directory, options, State::new(task))
}

/// The log, the sorted runs and the store together need under a tenth of the size of dump-ordered N-Triples.
fn warn_if_disk_is_short(work_directory: &WorkDirectory, text_bytes: u64, logged: u64, observe: Observer<'_>) {
    let needed = (text_bytes / 10).saturating_sub(logged);
    if let Some(free) = fs4::available_space(&work_directory.directory).ok().filter(|&free| free < needed) {
        let [needed, free] = [needed, free].map(bytesize::ByteSize);
        observe(Event::Notice(&format!(
            "warning: this may need {needed} of disk, and {free} is free; if it fills up, make room and run the command again"
        )));
    }
}
