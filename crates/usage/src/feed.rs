//! Lines of input in batches: large ones from a file, and prompt ones from a pipe or a stream.

use std::io::{self, BufRead, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use wikimill_disk::Records;

use crate::{Error, Invalid, Result};

/// A longer line is rejected, so that a file without line breaks cannot fill the memory.
pub const MAX_LINE_BYTES: usize = 16 << 20;

const BATCH_LINES: usize = 20_000;
const BATCH_BYTES: usize = 4 << 20;

/// A batch from a pipe or stream ends after a `PAUSE` without input, or when it is `MAX_WAIT` old.
const PAUSE: Duration = Duration::from_millis(50);
const MAX_WAIT: Duration = Duration::from_secs(1);

/// Numbered lines, without the white space around them.
#[derive(Default)]
pub struct LineBatch {
    texts: Records,
    numbers: Vec<u64>,
    /// How many updates of an event stream's position belong to these lines.
    pub steps: usize,
}

impl LineBatch {
    pub fn push(&mut self, number: u64, text: &[u8]) {
        self.texts.push(text);
        self.numbers.push(number);
    }

    /// Each line with its number.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.numbers.iter().copied().zip(self.texts.iter())
    }
}

/// Refuses a line that [`read_line`] had to cut, and a line that shows that the file is not JSON Lines.
pub fn check_line(line: &[u8]) -> Result<&[u8], Invalid> {
    match line {
        _ if line.len() > MAX_LINE_BYTES => {
            Err(Invalid(format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20)))
        }
        [b'[', ..] | [b'{'] => Err(Invalid("expected one whole JSON object a line, as `jq -c` writes them".into())),
        _ => Ok(line),
    }
}

/// Reads a line with its end, or the start of one that is too long. False at the end of the input.
pub fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    const KEPT: usize = MAX_LINE_BYTES + 1024;
    line.clear();
    if reader.take(KEPT as u64).read_until(b'\n', line)? == KEPT && !line.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
        line.extend_from_slice("…\n".as_bytes());
    }
    Ok(!line.is_empty())
}

/// The producer's end of a [`Feed`].
pub struct FeedSender(SyncSender<Result<LineBatch>>);

impl FeedSender {
    /// Returns `false` if the feed has been dropped.
    pub fn send(&self, batch: LineBatch) -> bool {
        self.0.send(Ok(batch)).is_ok()
    }
}

/// Batches of lines, read ahead on a thread.
pub struct Feed {
    pieces: Receiver<Result<LineBatch>>,
    is_live: bool,
    /// The producer's error, which is returned after the lines that came before it.
    failure: Option<Error>,
}

impl Feed {
    /// The lines of a file that are not blank. The file may be compressed, or `-` for standard input.
    pub fn open(path: &Path) -> Self {
        Self::read(path, false)
    }

    /// As [`Self::open`], for a caller that answers line by line.
    pub fn with_blank_lines(path: &Path) -> Self {
        Self::read(path, true)
    }

    fn read(path: &Path, keeps_blank_lines: bool) -> Self {
        let (path, is_live) = (path.to_owned(), !path.is_file());
        Self::spawn(is_live, move |sender| {
            let mut reader = wikimill_dump::container::open_user_text(&path).map_err(Error::Read)?;
            let (mut piece, mut line, mut number) = (LineBatch::default(), Vec::new(), 0);
            loop {
                // Send the lines so far if no whole line is buffered, because the next read may block or fail.
                if memchr::memchr(b'\n', reader.buffer()).is_none() && !sender.send(std::mem::take(&mut piece)) {
                    return Ok(());
                }
                if !read_line(&mut reader, &mut line).map_err(Error::Read)? {
                    return Ok(());
                }
                number += 1;
                let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
                if keeps_blank_lines || !text.is_empty() {
                    piece.push(number, text);
                }
            }
        })
    }

    /// Runs `produce` on a thread. Batches of a feed that `is_live` do not wait to be full.
    pub fn spawn(is_live: bool, produce: impl FnOnce(&FeedSender) -> Result<()> + Send + 'static) -> Self {
        let (send, pieces) = sync_channel(8);
        std::thread::spawn(move || {
            let sender = FeedSender(send);
            produce(&sender).or_else(|error| sender.0.send(Err(error)).map_err(drop))
        });
        Self { pieces, is_live, failure: None }
    }

    /// Waits for the next lines; `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<LineBatch>> {
        let (mut batch, mut started) = (LineBatch::default(), None::<Instant>);
        while self.failure.is_none() && batch.numbers.len() < BATCH_LINES && batch.texts.bytes() < BATCH_BYTES {
            let piece = match started.filter(|_| self.is_live) {
                Some(started) if started.elapsed() > MAX_WAIT => break,
                Some(_) => self.pieces.recv_timeout(PAUSE),
                None => self.pieces.recv().map_err(RecvTimeoutError::from),
            };
            match piece {
                Ok(Ok(piece)) if piece.numbers.is_empty() && piece.steps == 0 => {}
                Ok(Ok(piece)) => {
                    started.get_or_insert_with(Instant::now);
                    piece.lines().for_each(|(number, text)| batch.push(number, text));
                    batch.steps += piece.steps;
                }
                Ok(Err(error)) => self.failure = Some(error),
                Err(_) => break,
            }
        }
        if started.is_some() { Ok(Some(batch)) } else { self.failure.take().map_or(Ok(None), Err) }
    }
}
