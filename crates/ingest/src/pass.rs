//! The one pass over an input: stretches are parsed on every core, and their segments logged in order.

use std::sync::{PoisonError, RwLock};
use std::time::Instant;

use crate::first_pass::{ChunkLog, Misspelling};
use wikimill_disk::{Background, run_ordered};
use wikimill_dump::container::{Input, Seams};
use wikimill_dump::json::{Brackets, SIMPLIFIED};
use wikimill_dump::syntax::Syntax;
use wikimill_segment::Declaration;

use crate::joint::{Reader, Reading};
use crate::lines::{LineParser, Parsed, max_line_bytes};
use crate::rejects::RejectsFile;
use crate::state::{Place, State};
use crate::workshop::Workshop;
use crate::{Error, Event, Observer, Options, Result};

/// A decoder's tables, a graph, and two stretches with their segments.
const BYTES_PER_THREAD: usize = 48 << 20;

/// Where segments and rejected lines go.
pub struct Ledger<'a> {
    pub options: &'a Options,
    pub workshop: &'a Workshop,
    pub state: State,
    pub text_bytes: u64,
    log: ChunkLog,
    rejects: RejectsFile,
    last_checkpoint: Instant,
    saving: Background,
}

impl<'a> Ledger<'a> {
    pub fn open(workshop: &'a Workshop, options: &'a Options, state: State) -> Result<Self> {
        let log = ChunkLog::open(&workshop.directory, state.log)?;
        let rejects = RejectsFile::open(&workshop.directory, state.rejects_bytes)?;
        Ok(Self {
            options,
            workshop,
            state,
            text_bytes: 0,
            log,
            rejects,
            last_checkpoint: Instant::now(),
            saving: Background::default(),
        })
    }

    /// Brings [`Self::state`] up to date with the files.
    pub fn settle(&mut self, durable: bool) -> Result<()> {
        self.state.rejects_bytes = self.rejects.flush(durable)?;
        self.state.log = self.log.length();
        self.saving.finish()?;
        Ok(if durable { self.log.syncing()() } else { Ok(()) }?)
    }

    /// The syntax of the input that is being read.
    fn syntax(&self) -> Syntax {
        self.state.task.inputs[self.state.finished.len()].syntax
    }

    fn can_resume(&self) -> bool {
        !self.options.temporary && !self.state.task.inputs.iter().any(|input| input.is_pipe())
    }

    /// Starts saving how far the log has come. The pass goes on meanwhile.
    fn checkpoint(&mut self, current: Option<Place>) -> Result<()> {
        self.state.current = current;
        self.rejects.flush(true)?;
        self.settle(false)?;
        let (sync, save) = (self.log.syncing(), self.workshop.saving(self.state.clone()));
        self.saving.start(|| sync().and_then(|()| save()));
        self.last_checkpoint = Instant::now();
        Ok(())
    }

    /// Saves the end of the first pass, unless repeating all of it would take no longer than the wait for the disk.
    pub fn end_pass(&mut self, started: Instant) -> Result<()> {
        if self.can_resume() && started.elapsed() >= self.options.checkpoint_every {
            self.checkpoint(None)?;
        }
        self.settle(false)
    }

    /// Logs the whole lines of `parsed`, which follow those that `place` has passed.
    pub fn record(&mut self, place: &mut Place, mut parsed: Parsed) -> Result<()> {
        let name = &place.info.name;
        if let Some(Misspelling { found, usual }) = parsed.segment.misspelling.take() {
            return Err(Error::Misspelled { name: name.clone(), found, usual });
        }
        place.info.rejected_lines += parsed.rejected.count();
        parsed.rejected.try_for_each(|reject| {
            let line = place.lines + reject.index + 1;
            if reject.reason == SIMPLIFIED {
                return Err(Error::Simplified { name: name.clone(), line });
            }
            if !self.options.strict {
                return self.rejects.push(name, line, &reject);
            }
            let excerpt = String::from_utf8_lossy(&reject.bytes[..reject.bytes.len().min(200)]).into_owned();
            Err(Error::BadLine { name: name.clone(), line, reason: reject.reason, excerpt })
        })?;
        place.lines += parsed.lines;
        if parsed.overlong {
            return Err(Error::LongLine {
                name: name.clone(),
                line: place.lines + 1,
                mebibytes: max_line_bytes(self.options) >> 20,
            });
        }
        place.info.kinds |= parsed.segment.kinds;
        place.last_entity = parsed.segment.last_entity.or(place.last_entity);
        place.info.declared.append(&parsed.segment.declared);
        place.entities += parsed.segment.entities;
        place.ends_in_statements = parsed.segment.ends_in_statements.or(place.ends_in_statements);
        place.brackets.append(parsed.brackets);
        Ok(self.log.append(parsed.segment)?)
    }

    /// Ends an input. A last line without a line feed is whole if it parses, and else shows that the text was cut.
    pub fn end_input(&mut self, place: &mut Place, reader: &mut Reader, was_cut: bool, offset: u64) -> Result<()> {
        let last = reader.end(place)?;
        let name = place.info.name.clone();
        let cut = if was_cut || last.cut {
            Some(Error::CutLine { name, line: place.lines + 1, offset })
        } else {
            self.record(place, last)?;
            place.sign_of_cut().map(|sign| Error::CutBetweenLines { name, sign })
        };
        match cut {
            Some(error) if !self.options.allow_truncated => return Err(error),
            Some(_) => {
                // JSON gives an entity whole or not at all.
                let in_pieces = self.syntax() != Syntax::Json;
                (place.info.partial, place.info.cut_entity) = (true, place.last_entity.filter(|_| in_pieces));
            }
            None => {}
        }
        place.info.apply_declaration();
        Ok(())
    }

    /// Reads the next input, or the rest of the one that an earlier run left.
    pub fn read(&mut self, input: Input, observe: Observer<'_>) -> Result<()> {
        let (options, scratch, number) = (self.options, &self.workshop.scratch, self.state.finished.len() as u16);
        let name = match options.part {
            Some(part) => format!("{} (part {}/{})", input.name(), part.number, part.count),
            None => input.name().to_owned(),
        };
        let range = input.range();
        let syntax = self.syntax();
        let mut place = self.state.current.take().unwrap_or_else(|| {
            let mut place = Place::at_start(&name, syntax, options);
            if options.part.is_some_and(|part| part.number > 1) {
                let guess = syntax.context_after(input.head(), place.context).guess();
                (place.context, place.lead) = (guess.with_usual_names(&options.namespaces), None);
            } else if syntax == Syntax::Json {
                place.brackets = Brackets::before(input.head());
            } else {
                place.info.declared = Declaration::in_comments(input.head());
            }
            place
        });
        let guess = match place.lines {
            0 if place.lead.is_some() => syntax.context_after(input.head(), place.context.clone()).guess(),
            _ => place.context.guess(),
        };
        let guess = RwLock::new(guess);
        let (mut splitter, mut seams) = match &place.checkpoint {
            Some(checkpoint) => input.resume(checkpoint),
            None => input.split(),
        };
        let report = |seams: &Seams| {
            let (start, total) = range.as_ref().map_or((0, None), |range| (range.start, Some(range.end - range.start)));
            observe(Event::Reading { name: &name, done: seams.position().saturating_sub(start), total })
        };
        report(&seams);

        let new_reader = || Reader::new(LineParser::new(options, syntax, number, scratch));
        let mut edges = new_reader();
        let parse = |reader: &mut Reader, stretch| {
            let guess = guess.read().unwrap_or_else(PoisonError::into_inner).clone();
            reader.read(stretch, guess)
        };
        let commit = |reading| {
            let (joint, Reading { body, seam, .. }) = edges.join(&mut place, reading)?;
            // Text from damaged bytes means nothing, but the text before a cut is good.
            let joined = seams.accept(seam);
            if joined.as_ref().is_err_and(|error| !(error.is_truncated() && options.allow_truncated)) {
                return Ok(joined?);
            }
            if body.has_body {
                *guess.write().unwrap_or_else(PoisonError::into_inner) = place.context.guess();
            }
            self.text_bytes += body.text_bytes;
            joint.into_iter().chain([body]).try_for_each(|parsed| self.record(&mut place, parsed))?;
            joined?;
            let proceed = report(&seams);
            if self.can_resume()
                && (!proceed || self.last_checkpoint.elapsed() >= options.checkpoint_every)
                && place.open.len() < 1 << 20
                && let checkpoint @ Some(_) = seams.checkpoint()
            {
                self.checkpoint(Some(Place { checkpoint, ..place.clone() }))?;
            }
            if proceed { Ok(()) } else { Err(Error::interrupted()) }
        };
        let threads = options.resources.threads_within(BYTES_PER_THREAD);
        let read = run_ordered(threads, || Ok(splitter.next_stretch()?), new_reader, parse, commit);

        let (proof, offset) = (seams.part(), seams.position());
        let was_cut = match read.and_then(|()| Ok(seams.finish()?)) {
            Err(Error::Container(error)) if error.is_truncated() && options.allow_truncated => true,
            other => other.map(|()| false)?,
        };
        if options.part.is_some() {
            self.state.proof = Some(proof);
        } else {
            self.end_input(&mut place, &mut edges, was_cut, offset)?;
        }
        self.state.finished.push(place);
        self.state.current = None;
        Ok(())
    }
}
