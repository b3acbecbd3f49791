//! The native half of `wikimill.diff`.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use wikimill::operations::diff;

use crate::error::{Failure, Result, warn};
use crate::job::{Job, Monitor, POLL_INTERVAL};
use crate::store::Store;

/// `None` is the end.
type Piece = Result<Option<Vec<u8>>>;

/// Changes, found on other threads a little ahead of whoever reads them. Dropping it stops those.
#[pyclass(frozen, module = "wikimill._native")]
pub struct Diff {
    pieces: Mutex<Receiver<Piece>>,
    monitor: Arc<Monitor>,
    job: Py<Job>,
}

struct Pipe(SyncSender<Piece>);

impl Write for Pipe {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        self.0.send(Ok(Some(lines.to_vec()))).map(|()| lines.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[pymethods]
impl Diff {
    #[new]
    fn new(py: Python<'_>, old: &Store, new: &Store, force: bool, job: Py<Job>) -> Result<Self> {
        let (old, new, resources) = (old.0.clone(), new.0.clone(), job.get().resources.clone());
        warn(py, diff::check(&old, &new, force)?)?;
        let ((sender, pieces), monitor) = (sync_channel(2), Arc::new(Monitor::default()));
        let (mut pipe, reporter) = (Pipe(sender), monitor.clone());
        std::thread::spawn(move || {
            let report = |done, total| _ = reporter.report("comparing", done, Some(total), "entities");
            let outcome = diff::write(&old, &new, &resources, &mut pipe, report);
            _ = pipe.0.send(outcome.map(|_| None).map_err(Failure::from));
        });
        Ok(Self { pieces: pieces.into(), monitor, job })
    }

    /// Some whole JSON lines, or `None` at the end.
    fn next_lines(&self, py: Python<'_>) -> Piece {
        loop {
            let piece =
                py.detach(|| self.pieces.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(POLL_INTERVAL));
            self.job.get().poll(py, &self.monitor)?;
            if !matches!(piece, Err(RecvTimeoutError::Timeout)) {
                return piece?;
            }
        }
    }
}
