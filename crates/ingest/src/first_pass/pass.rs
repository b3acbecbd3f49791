//! Runs the first pass over an input: chunks are parsed and encoded on every core, and logged in order.

use std::sync::{PoisonError, RwLock};
use std::time::Instant;

use wikimill_disk::{Background, run_ordered};
use wikimill_dump::container::{BoundaryChecker, Input};
use wikimill_dump::json::{Brackets, SIMPLIFIED};
use wikimill_dump::syntax::Syntax;
use wikimill_segment::Declaration;

use crate::checkpoint::state::{InputProgress, State};
use crate::checkpoint::work_directory::WorkDirectory;
use crate::first_pass::chunk_reader::{ChunkReader, ParsedChunk};
use crate::first_pass::lines::{LineParser, Parsed, max_line_bytes};
use crate::first_pass::rejects::RejectsFile;
use crate::first_pass::{ChunkLog, Misspelling};
use crate::link::Clues;
use crate::{Error, Event, Observer, Options, Result};

/// The memory for a decompressor, a graph, and two chunks both as text and encoded.
const BYTES_PER_THREAD: usize = 48 << 20;

/// Appends encoded chunks to the log's index and bad lines to the rejects file, and saves checkpoints.
pub struct PassWriter<'a> {
    pub options: &'a Options,
    pub work_directory: &'a WorkDirectory,
    pub state: State,
    pub text_bytes: u64,
    log: ChunkLog,
    rejects: RejectsFile,
    last_checkpoint: Instant,
    saving: Background,
}

impl<'a> PassWriter<'a> {
    pub fn open(work_directory: &'a WorkDirectory, options: &'a Options, state: State) -> Result<Self> {
        let gathered = state.linking.as_ref().map_or(0, |linking| linking.gathered);
        let log = ChunkLog::open(&work_directory.directory, state.log, gathered)?;
        let rejects = RejectsFile::open(&work_directory.directory, state.rejects_bytes)?;
        Ok(Self {
            options,
            work_directory,
            state,
            text_bytes: 0,
            log,
            rejects,
            last_checkpoint: Instant::now(),
            saving: Background::default(),
        })
    }

    /// Flushes the files and records their lengths in [`Self::state`]. If `durable`, it also waits for the disk.
    pub fn flush(&mut self, durable: bool) -> Result<()> {
        self.flush_files(durable)?;
        Ok(if durable { self.log.syncing()() } else { Ok(()) }?)
    }

    /// The log is not synced here, because a checkpoint does that in the background.
    fn flush_files(&mut self, sync_rejects: bool) -> Result<()> {
        self.state.rejects_bytes = self.rejects.flush(sync_rejects)?;
        self.state.log = self.log.flush()?;
        Ok(self.saving.finish()?)
    }

    /// The syntax of the input that is being read.
    fn syntax(&self) -> Syntax {
        self.state.task.inputs[self.state.finished.len()].syntax
    }

    /// A reader for one thread, of the input with this number.
    pub fn new_reader(&self, syntax: Syntax, input: u16) -> impl Fn() -> ChunkReader + Sync + use<'a> {
        let (options, scratch, log) = (self.options, &self.work_directory.scratch, self.log.writer());
        move || ChunkReader::new(LineParser::new(options, syntax, input, scratch, log.clone()))
    }

    fn can_resume(&self) -> bool {
        !self.options.temporary && !self.state.task.inputs.iter().any(|input| input.is_pipe())
    }

    /// Starts saving how far the log has come. The pass goes on meanwhile.
    fn checkpoint(&mut self, current: Option<InputProgress>) -> Result<()> {
        self.state.current = current;
        self.flush_files(true)?;
        let (sync, save) = (self.log.syncing(), self.work_directory.saving(self.state.clone()));
        self.saving.start(|| sync().and_then(|()| save()));
        self.last_checkpoint = Instant::now();
        Ok(())
    }

    /// Starts a last checkpoint, which linking can build on, and returns that task. There is none if the pass was so
    /// short that repeating it is cheaper than waiting for the disk.
    pub fn end_pass(&mut self, started: Instant) -> Result<Option<Background>> {
        let is_due = started.elapsed() >= self.options.checkpoint_every || self.work_directory.has_checkpoint();
        if !(is_due && self.can_resume()) {
            return self.flush(false).map(|()| None);
        }
        self.checkpoint(None).map(|()| Some(std::mem::take(&mut self.saving)))
    }

    /// Logs `parsed`, which must directly follow the lines that `progress` has counted.
    pub fn record(&mut self, progress: &mut InputProgress, mut parsed: Parsed) -> Result<()> {
        let name = &progress.info.name;
        if let Some(Misspelling { found, usual }) = parsed.encoded.misspelling.take() {
            return Err(Error::Misspelled { name: name.clone(), found, usual });
        }
        progress.info.rejected_lines += parsed.rejected.count();
        parsed.rejected.try_for_each(|reject| {
            let line = progress.lines + reject.index + 1;
            if reject.reason == SIMPLIFIED {
                return Err(Error::Simplified { name: name.clone(), line });
            }
            if !self.options.strict {
                return self.rejects.push(name, line, &reject);
            }
            let excerpt = String::from_utf8_lossy(&reject.bytes[..reject.bytes.len().min(200)]).into_owned();
            Err(Error::BadLine { name: name.clone(), line, reason: reject.reason, excerpt })
        })?;
        progress.lines += parsed.lines;
        if parsed.overlong {
            return Err(Error::LongLine {
                name: name.clone(),
                line: progress.lines + 1,
                mebibytes: max_line_bytes(self.options) >> 20,
            });
        }
        progress.info.kinds |= parsed.encoded.kinds;
        progress.last_entity = parsed.encoded.last_entity.or(progress.last_entity);
        progress.info.declared.append(&parsed.encoded.declared);
        progress.entities += parsed.encoded.entities;
        progress.ends_in_statements = parsed.encoded.ends_in_statements.or(progress.ends_in_statements);
        progress.brackets.append(parsed.brackets);
        progress.clues.append(Clues {
            last_subject: parsed.last_subject,
            dropped: parsed.encoded.dropped,
            unclaimed: std::mem::take(&mut parsed.encoded.unclaimed),
            doubtful_values: std::mem::take(&mut parsed.encoded.doubtful_values),
        });
        Ok(self.log.append(parsed.logged)?)
    }

    /// Ends an input. A last line without a line feed counts if it parses. If it does not, the input was cut short.
    pub fn end_input(
        &mut self,
        progress: &mut InputProgress,
        reader: &mut ChunkReader,
        was_cut: bool,
        offset: u64,
    ) -> Result<()> {
        let last = reader.end(progress)?;
        let name = progress.info.name.clone();
        let cut = if was_cut || last.cut {
            Some(Error::CutLine { name, line: progress.lines + 1, offset })
        } else {
            self.record(progress, last)?;
            progress.sign_of_cut().map(|sign| Error::CutBetweenLines { name, sign })
        };
        match cut {
            Some(error) if !self.options.allow_truncated => return Err(error),
            Some(_) => {
                // JSON gives an entity whole or not at all.
                let in_pieces = self.syntax() != Syntax::Json;
                (progress.info.partial, progress.info.cut_entity) = (true, progress.last_entity.filter(|_| in_pieces));
            }
            None => {}
        }
        progress.info.apply_declaration();
        Ok(())
    }

    /// Reads the next input, or the rest of the one that an earlier run left.
    pub fn read(&mut self, mut input: Input, observe: Observer<'_>) -> Result<()> {
        let (options, number) = (self.options, self.state.finished.len() as u16);
        let name = match options.part {
            Some(part) => format!("{} (part {}/{})", input.name(), part.number, part.count),
            None => input.name().to_owned(),
        };
        let (range, size) = (input.range(), input.size());
        let syntax = self.syntax();
        let mut progress = self.state.current.take().unwrap_or_else(|| {
            let mut progress = InputProgress::at_start(&name, syntax, options);
            if options.part.is_some_and(|part| part.number > 1) {
                let guess = syntax.context_after(input.head(), progress.context).guess();
                (progress.context, progress.lead) = (guess.with_usual_names(&options.namespaces), None);
            } else if syntax == Syntax::Json {
                progress.brackets = Brackets::before(input.head());
            } else {
                progress.info.declared = Declaration::in_comments(input.head());
            }
            progress
        });
        let guess = match progress.lines {
            0 if progress.lead.is_some() => syntax.context_after(input.head(), progress.context.clone()).guess(),
            _ => progress.context.guess(),
        };
        let guess = RwLock::new(guess);
        let mut checksummer = input.checksummer(progress.checksum.take());
        let (mut splitter, mut boundaries) = match &progress.checkpoint {
            Some(checkpoint) => input.resume(checkpoint),
            None => input.split(),
        };
        let report = |boundaries: &BoundaryChecker| {
            let (start, total) = range.as_ref().map_or((0, None), |range| (range.start, Some(range.end - range.start)));
            observe(Event::Reading { name: &name, done: boundaries.position().saturating_sub(start), total })
        };
        report(&boundaries);

        let new_reader = self.new_reader(syntax, number);
        let mut edges = new_reader();
        let parse = |reader: &mut ChunkReader, chunk| {
            let guess = guess.read().unwrap_or_else(PoisonError::into_inner).clone();
            reader.read(chunk, guess)
        };
        let commit = |reading| {
            let (between, ParsedChunk { body, boundary, .. }) = edges.join(&mut progress, reading)?;
            checksummer.iter_mut().for_each(|checksummer| checksummer.add(&boundary));
            // Drop the text of a corrupt chunk, but keep the text before a cut if --allow-truncated is given.
            let joined = boundaries.accept(boundary);
            if joined.as_ref().is_err_and(|error| !(error.is_truncated() && options.allow_truncated)) {
                return Ok(joined?);
            }
            if body.has_body {
                *guess.write().unwrap_or_else(PoisonError::into_inner) = progress.context.guess();
            }
            self.text_bytes += body.text_bytes;
            between.into_iter().chain([body]).try_for_each(|parsed| self.record(&mut progress, parsed))?;
            joined?;
            let proceed = report(&boundaries);
            if self.can_resume()
                && (!proceed || self.last_checkpoint.elapsed() >= options.checkpoint_every)
                && progress.open.len() < 1 << 20
                && let checkpoint @ Some(_) = boundaries.checkpoint()
            {
                let checksum = checksummer.as_ref().map(|checksummer| checksummer.checked_up_to(boundaries.position()));
                self.checkpoint(Some(InputProgress { checkpoint, checksum, ..progress.clone() }))?;
            }
            if proceed { Ok(()) } else { Err(Error::Interrupted) }
        };
        let threads = options.resources.threads_within(BYTES_PER_THREAD);
        let read = run_ordered(threads, || Ok(splitter.next_chunk()?), new_reader, parse, commit);

        let (proof, offset) = (boundaries.part(), boundaries.position());
        let was_cut = match read.and_then(|()| Ok(boundaries.finish()?)) {
            Err(Error::Container(error)) if error.is_truncated() && options.allow_truncated => true,
            other => other.map(|()| false)?,
        };
        if let Some(checksummer) = checksummer {
            while checksummer.read_more()? {
                let done = checksummer.so_far().bytes();
                if !observe(Event::Reading { name: "checksum", done, total: size }) {
                    return Err(Error::Interrupted);
                }
            }
            progress.checksum = Some(checksummer.so_far());
        }
        if options.part.is_some() {
            self.state.proof = Some(proof);
        } else {
            self.end_input(&mut progress, &mut edges, was_cut, offset)?;
        }
        self.state.finished.push(progress);
        self.state.current = None;
        Ok(())
    }
}
