//! Applies a daily incremental: MediaWiki's XML export of each revision of a day.
//!
//! Its revisions become the lines of a JSON dump, on all threads, and those are converted meanwhile.

mod datatypes;
mod pages;
mod revisions;

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use datatypes::Datatypes;
use pages::Pages;
use revisions::{Newest, newest_revisions};
use wikimill_disk::{IoContext, Resources, run_ordered};
use wikimill_dump::container::Input;
use wikimill_dump::container::PipeWriter;
use wikimill_model::{EntityId, EntityKind};
use wikimill_segment::Coverage;

use super::Transaction;
use crate::{Error, Result};

pub fn is_xml(head: &[u8]) -> bool {
    let start = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    start.starts_with(b"<mediawiki") || start.starts_with(b"<?xml")
}

/// What some pages of an incremental give.
#[derive(Default)]
struct Lines {
    ready: Vec<u8>,
    /// Entities with a property that the store does not describe. The same incremental may create it, further on.
    waiting: Vec<u8>,
    /// The lines of the properties.
    properties: Vec<Vec<u8>>,
    hidden: Vec<EntityId>,
}

fn lines_of(xml: &str, coverage: Coverage, datatypes: &mut Datatypes<'_>) -> Result<Result<Lines, quick_xml::Error>> {
    let (mut lines, mut line) = (Lines { ready: Vec::with_capacity(xml.len()), ..Lines::default() }, Vec::new());
    let revisions = match newest_revisions(xml) {
        Ok(revisions) => revisions,
        Err(error) => return Ok(Err(error)),
    };
    for Newest { id, revision } in revisions.into_iter().filter(|newest| coverage.includes(newest.id)) {
        line.clear();
        match revision.write_json(&mut line) {
            Err(error) => return Ok(Err(error)),
            Ok(false) => lines.hidden.push(id),
            Ok(true) => {
                lines.properties.extend((id.kind() == EntityKind::Property).then(|| line.clone()));
                let start = lines.ready.len();
                if !datatypes.add(&line, &mut lines.ready)? {
                    lines.ready.truncate(start);
                    lines.waiting.extend_from_slice(&line);
                }
            }
        }
    }
    Ok(Ok(lines))
}

/// The lines of JSON in an incremental, on this thread and without converting them. `None` if it is refused.
#[cfg(feature = "fuzzing")]
pub fn lines_of_incremental(xml: &[u8], store: &wikimill_segment::Layers) -> Option<Vec<u8>> {
    let (mut pages, mut datatypes, mut all) = (Pages::new("", xml), Datatypes::new(store), Vec::new());
    while let Some(chunk) = pages.next_chunk().ok()? {
        let lines = lines_of(str::from_utf8(&chunk).ok()?, store.coverage().ok()?, &mut datatypes).ok()?.ok()?;
        lines.properties.iter().for_each(|line| datatypes.learn(line));
        all.extend(lines.ready);
        datatypes.add(&lines.waiting, &mut all).ok()?;
    }
    Some(all)
}

fn closed(error: io::Error) -> Error {
    wikimill_segment::Error::Output(error).into()
}

impl Transaction<'_> {
    pub(super) fn apply_incremental(&mut self, input: Input) -> Result<()> {
        let (name, store, path) = (input.name().to_owned(), self.snapshot()?, self.stager.work.scratch.join("waiting"));
        let (coverage, mut pages) = (store.coverage()?, Pages::new(&name, input.into_text()));
        let (mut waiting, mut hidden) = (BufWriter::new(File::create(&path).at(&path)?), Vec::new());
        let write = |resources: &Resources, pipe: &mut PipeWriter| {
            let work = |datatypes: &mut Datatypes<'_>, xml: Vec<u8>| {
                let malformed = |cause: &dyn std::fmt::Display| Error::NotADump {
                    name: name.clone(),
                    why: format!("its XML is malformed: {cause}"),
                };
                let xml = simdutf8::compat::from_utf8(&xml).map_err(|cause| malformed(&cause))?;
                lines_of(xml, coverage, datatypes)?.map_err(|cause| malformed(&cause))
            };
            let mut datatypes = Datatypes::new(&store);
            let pass_on = |lines: Lines| {
                lines.properties.iter().for_each(|line| datatypes.learn(line));
                hidden.extend(lines.hidden);
                waiting.write_all(&lines.waiting).at(&path)?;
                pipe.send(lines.ready).map_err(closed)
            };
            run_ordered(resources.threads, || pages.next_chunk(), || Datatypes::new(&store), work, pass_on)?;
            waiting.flush().at(&path)?;
            write_waiting(&path, datatypes, pipe)
        };
        let staged = self.stager.stage_written(&name, self.stager.options(&store), write)?;
        self.hidden.extend(hidden);
        self.admit(staged, &[])
    }
}

/// A property that is still unknown was deleted. As in a dump, its values then have no datatype.
fn write_waiting(path: &Path, mut datatypes: Datatypes<'_>, pipe: &mut PipeWriter) -> Result<()> {
    let mut text = BufReader::new(File::open(path).at(path)?);
    let (mut line, mut completed) = (Vec::new(), Vec::new());
    while text.read_until(b'\n', &mut line).at(path)? > 0 {
        datatypes.add(&line, &mut completed)?;
        pipe.write_all(&completed).map_err(closed)?;
        line.clear();
        completed.clear();
    }
    Ok(())
}
