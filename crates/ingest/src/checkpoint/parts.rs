//! Parts: byte ranges of one dump, converted apart and then linked.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use wikimill_disk::IoContext;
use wikimill_disk::publish::{Format, ManifestError, parent_of, sync_directory};
use wikimill_dump::container::join_parts;

use crate::checkpoint::state::{InputProgress, State, Task};
use crate::checkpoint::work_directory::WorkDirectory;
use crate::first_pass::pass::PassWriter;
use crate::first_pass::rejects::{REJECTS_FILE, publish_rejects};
use crate::first_pass::{ChunkLog, LogLength, LogSpan};
use crate::link::Checkpoints;
use crate::{DumpDate, Error, Observer, Options, Report, Result};

const PART: Format = Format { name: "wikimill-part", version: 4 };
const PART_FILE: &str = "part";

fn is_ours(name: &OsStr) -> bool {
    ChunkLog::is_named(name) || name == REJECTS_FILE || name == PART_FILE
}

pub fn check_destination(path: &Path, replace: bool) -> Result<()> {
    match (PART.begins(&path.join(PART_FILE)), replace) {
        (true, true) => {
            let other = fs::read_dir(path).at(path)?.flatten().find(|entry| !is_ours(&entry.file_name()));
            let refuse = |other: PathBuf| format!("{} would be lost with the part; move it first", other.display());
            other.map_or(Ok(()), |other| Err(Error::Refused(refuse(other.path()))))
        }
        (true, false) => {
            Err(Error::Refused(format!("{} is already a part; add --force to replace it", path.display())))
        }
        (false, _) => crate::link::check_destination(path, false).map_err(|_| {
            Error::Refused(format!(
                "{} exists and is not a part, so it is left alone; choose another name",
                path.display()
            ))
        }),
    }
}

pub fn publish(work_directory: &WorkDirectory, state: &State, replace: bool) -> Result<()> {
    let (staging, output) = (work_directory.staging(), &work_directory.output);
    check_destination(output, replace)?;
    work_directory.forget_checkpoint()?;
    for entry in fs::read_dir(&work_directory.directory).at(&work_directory.directory)? {
        let entry = entry.at(&work_directory.directory)?;
        if is_ours(&entry.file_name()) {
            fs::rename(entry.path(), staging.join(entry.file_name())).at(&staging)?;
        }
    }
    PART.write_manifest(&staging.join(PART_FILE), state)?;
    wikimill_disk::publish::copy_permissions(output, &staging);
    if output.join(PART_FILE).exists() {
        fs::rename(output, work_directory.directory.join("replaced")).at(output)?;
    }
    fs::rename(&staging, output).at(output)?;
    Ok(sync_directory(parent_of(output))?)
}

/// Reads the parts and puts them in order, unless one is missing, repeated or foreign.
fn read_parts(paths: &[PathBuf]) -> Result<Vec<(&Path, State)>> {
    let refused = |message: String| Err(Error::Refused(message));
    let mut parts = Vec::new();
    for path in paths {
        match PART.read_manifest::<State>(&path.join(PART_FILE)) {
            Ok(state) if state.task.part.is_some() && state.finished.len() == 1 && state.task.inputs.len() == 1 => {
                parts.push((path.as_path(), state))
            }
            Err(
                error @ (ManifestError::Version { .. } | ManifestError::Disk(wikimill_disk::Error::Damaged { .. })),
            ) => {
                return Err(wikimill_segment::Error::from(error).into());
            }
            _ => {
                return refused(format!(
                    "{} is not a part; make one with `wikimill convert DUMP --part K/N -o PART`",
                    path.display()
                ));
            }
        }
    }
    let numbers = |state: &State| state.task.part.map_or((0, 0), |part| (part.number, part.count));
    parts.sort_by_key(|(_, state)| numbers(state));
    let Some((first_path, first)) = parts.first() else { return refused("give the parts to link".into()) };
    let count = numbers(first).1;
    let date = parts.iter().find_map(|(_, state)| state.finished[0].info.date.as_ref());
    for (path, state) in &parts {
        if state.finished[0].info.date.as_ref().is_some_and(|own| Some(own) != date) {
            return refused(format!(
                "{} has another date than an earlier part; give all the same --date",
                path.display()
            ));
        }
        let differences = [
            (state.task.inputs[0].content != first.task.inputs[0].content, "comes from another dump"),
            (state.task.settings != first.task.settings, "was converted with other options"),
            (state.task.inputs[0].syntax != first.task.inputs[0].syntax, "was read in another syntax"),
            (numbers(state).1 != count, "is one of another number of parts"),
        ];
        if let Some((_, how)) = differences.iter().find(|(differs, _)| *differs) {
            return refused(format!("{} {how} than {}", path.display(), first_path.display()));
        }
    }
    if let Some([(one, state), (other, _)]) = parts.array_windows().find(|[a, b]| numbers(&a.1) == numbers(&b.1)) {
        return refused(format!(
            "{} and {} are both part {}/{count}",
            one.display(),
            other.display(),
            numbers(state).0
        ));
    }
    match (1..=count).find(|&number| parts.get(number as usize - 1).is_none_or(|(_, state)| numbers(state).0 != number))
    {
        Some(number) => refused(format!("part {number}/{count} is missing")),
        None => Ok(parts),
    }
}

/// Joins all parts of a dump into a store. It uses `resources`, `index`, `date` and `force` from `options`, and takes the other
/// settings from the parts.
pub fn link_parts(paths: &[PathBuf], output: &Path, options: &Options, observe: Observer<'_>) -> Result<Report> {
    crate::link::check_destination(output, options.force)?;
    let parts = read_parts(paths)?;
    let first = &parts[0].1;
    let options = &first.task.settings.applied_to(options);
    let name = first.finished[0].info.name.rsplit_once(" (part ").map_or("", |(name, _)| name);
    let was_cut = match join_parts(name, parts.iter().filter_map(|(_, state)| state.proof.as_ref())) {
        Err(error) if error.is_truncated() && options.allow_truncated => true,
        joined => joined.map(|()| false)?,
    };

    WorkDirectory::run(output, options, |work_directory| {
        // The lines that span two parts are parsed here, into a log of their own.
        work_directory.start_over()?;
        let mut writer =
            PassWriter::open(work_directory, options, State::new(Task { part: None, ..first.task.clone() }))?;
        let syntax = first.task.inputs[0].syntax;
        let mut edges = writer.new_reader(syntax, 0)();
        let mut whole = InputProgress::at_start(name, syntax, options);
        whole.info.date = options.date.map(DumpDate::as_in_header);
        // Linking needs the encoded chunks in the order of the text, so each edge goes between its two parts.
        let (mut logs, mut edges_end) = (Vec::new(), LogLength::default());
        let mut last_edge = |writer: &mut PassWriter<'_>| -> Result<LogSpan> {
            writer.flush(false)?;
            let start = std::mem::replace(&mut edges_end, writer.state.log);
            Ok(LogSpan { start, ..LogSpan::whole(&work_directory.directory, writer.state.log) })
        };
        for (index, (path, State { finished, log, .. })) in parts.iter().enumerate() {
            let part = &finished[0];
            whole.append_source(part);
            // If no statement or entity starts within a part, all its text continues the previous part.
            let (text, number) =
                part.lead.as_ref().map_or((&part.open, index as u128), |lead| (&lead.text, lead.number));
            let between = edges.continue_with(&mut whole, text, number)?;
            writer.record(&mut whole, between)?;
            logs.extend([last_edge(&mut writer)?, LogSpan::whole(path, *log)]);
            let Some(lead) = &part.lead else { continue };
            if !whole.confirm_start(&part.context) {
                return Err(Error::Refused(format!(
                    "{} could not be read on its own: a prefix changes before it, or it starts inside a statement; \
                     convert {name} whole, without --part",
                    path.display()
                )));
            }
            whole.open.clone_from(&part.open);
            whole.lines += part.lines - lead.lines;
            whole.append(part);
        }
        writer.end_input(&mut whole, &mut edges, was_cut, first.task.inputs[0].content.0.unwrap_or(0))?;
        logs.push(last_edge(&mut writer)?);

        let directories = parts.iter().map(|(path, _)| *path).chain([work_directory.directory.as_path()]);
        let rejects = publish_rejects(directories, whole.info.rejected_lines, paths, output, options)?;
        let manifest =
            work_directory.link(&logs, vec![whole.for_linking(syntax)], options, Checkpoints::default(), observe)?;
        Ok(Report { manifest: Some(manifest), lines: whole.lines, text_bytes: 0, rejects })
    })
}
