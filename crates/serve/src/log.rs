//! The server's log. A thread of its own writes it, so that a reader who stalls or leaves holds up no request.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crossbeam::channel::{Sender, bounded};
use wikimill_model::text::{counted, message};

/// Lines that may wait for the reader. Further ones are only counted.
const BACKLOG: usize = 1000;

/// How long a stopping server waits for the reader.
const FLUSH_TIME: Duration = Duration::from_secs(2);

static LOG: LazyLock<Log> = LazyLock::new(|| Log::to(std::io::stderr()));

/// Starts the thread now, because the first line may be about a lack of resources.
pub fn start() {
    LazyLock::force(&LOG);
}

pub fn log(line: std::fmt::Arguments<'_>) {
    LOG.add(&line.to_string());
}

pub fn flush() {
    LOG.flush(FLUSH_TIME);
}

enum Entry {
    Line(String),
    /// Dropped once all earlier lines are written.
    Flush(Sender<()>),
}

struct Log {
    entries: Sender<Entry>,
    left_out: Arc<AtomicU64>,
}

impl Log {
    fn to(mut out: impl Write + Send + 'static) -> Self {
        let (entries, waiting) = bounded(BACKLOG);
        let log = Self { entries, left_out: Arc::default() };
        let left_out = log.left_out.clone();
        std::thread::spawn(move || {
            for entry in &waiting {
                let (mut text, _flushed) = match entry {
                    Entry::Line(line) => (line, None),
                    Entry::Flush(flushed) => (String::new(), Some(flushed)),
                };
                if waiting.is_empty()
                    && let count @ 1.. = left_out.swap(0, Relaxed)
                {
                    text += &format!("warning: the log was read too slowly, and lacks {}\n", counted(count, "line"));
                }
                let _ = out.write_all(text.as_bytes());
            }
        });
        log
    }

    fn add(&self, line: &str) {
        if self.entries.try_send(Entry::Line(message(line) + "\n")).is_err() {
            self.left_out.fetch_add(1, Relaxed);
        }
    }

    fn flush(&self, time: Duration) {
        let (deadline, (flushed, done)) = (Instant::now() + time, bounded(0));
        if self.entries.send_deadline(Entry::Flush(flushed), deadline).is_ok() {
            let _ = done.recv_deadline(deadline);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_written_in_order_or_counted() {
        let (reader, writer) = std::io::pipe().unwrap();
        let (log, lines) = (Log::to(writer), 5 * BACKLOG);
        // Far more than the pipe and the backlog hold, while nobody reads.
        (0..lines).for_each(|number| log.add(&format!("{number:1000}")));
        log.flush(Duration::ZERO);
        let reading = std::thread::spawn(|| std::io::read_to_string(reader).unwrap());
        log.flush(Duration::from_secs(60));
        drop(log);

        let text = reading.join().unwrap();
        let (warnings, written): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with("warning"));
        let digits = |line: &&str| line.replace(|c: char| !c.is_ascii_digit(), "").parse::<usize>().unwrap();
        assert!(written.len() >= BACKLOG && written.iter().map(digits).is_sorted());
        assert!(!warnings.is_empty());
        assert_eq!(written.len() + warnings.iter().map(digits).sum::<usize>(), lines);
    }
}
