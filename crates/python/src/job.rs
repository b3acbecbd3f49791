//! Long work: on other threads, while the caller's thread reports progress and listens for Ctrl-C.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use wikimill::table::Control;
use wikimill::{FewerThreads, Resources};

use crate::error::{Failure, Result, checked};

/// How often the caller's thread checks for Ctrl-C and reports progress.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

static FEWER_THREADS: Mutex<Option<FewerThreads>> = Mutex::new(None);

/// The resources of one call, and its progress callback.
#[pyclass(frozen, module = "wikimill._native")]
pub struct Job {
    pub resources: Resources,
    /// Called with the phase, how much is done, the total if known, and the unit.
    progress: Py<PyAny>,
}

type Status = (String, u64, Option<u64>, &'static str);

/// What the workers share with the caller's thread: their latest progress, and whether to stop.
#[derive(Default)]
pub struct Monitor {
    latest: Mutex<Option<Status>>,
    is_stopped: AtomicBool,
}

impl Monitor {
    /// Returns whether to go on.
    pub fn report(&self, phase: &str, done: u64, total: Option<u64>, unit: &'static str) -> bool {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some((phase.to_owned(), done, total, unit));
        self.may_go_on()
    }

    pub fn may_go_on(&self) -> bool {
        !self.is_stopped.load(Relaxed)
    }

    pub fn report_rows(&self, progress: wikimill::table::Progress) -> bool {
        self.report(progress.phase, progress.done, Some(progress.total), "entities")
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(memory: Option<&str>, threads: Option<i64>, temp_dir: Option<PathBuf>, progress: Py<PyAny>) -> Result<Self> {
        let memory = memory.map(|text| checked("memory", text, Resources::parse_memory)).transpose()?;
        FewerThreads::report_to(|fewer| *FEWER_THREADS.lock().unwrap_or_else(PoisonError::into_inner) = Some(fewer));
        Ok(Self { resources: Resources::new(memory, thread_count(threads)?, temp_dir), progress })
    }

    /// A line for the user, if work has run on fewer threads than it was given since the last call.
    #[staticmethod]
    fn take_note() -> Option<String> {
        let fewer = FEWER_THREADS.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        Some(format!("{fewer}; give it as `memory`"))
    }
}

pub fn thread_count(asked: Option<i64>) -> Result<usize> {
    match asked {
        Some(..=0) => Err(Failure::request("threads must be at least 1")),
        _ => Ok(asked.map_or_else(|| Resources::default().threads, |asked| asked as usize)),
    }
}

impl Job {
    /// Runs Python's signal handlers, and passes the latest progress to the callback.
    pub fn poll(&self, py: Python<'_>, monitor: &Monitor) -> PyResult<()> {
        py.check_signals()?;
        let latest = monitor.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
        latest.map_or(Ok(()), |status| self.progress.call1(py, status).map(drop))
    }

    /// Clears the progress bar, even if its phase is unfinished.
    pub fn end(&self, py: Python<'_>) {
        let _ = self.progress.call1(py, (py.None(), 0, 0, ""));
    }

    /// Runs `work` without the GIL. If a signal handler or the progress callback raises, it is stopped and waited for.
    pub fn run<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Monitor) -> Result<T> + Send) -> Result<T> {
        let monitor = &Monitor::default();
        let outcome = py.detach(|| {
            std::thread::scope(|scope| {
                let (running, ended) = channel::<()>();
                let worker = scope.spawn(move || (work(monitor), drop(running)).0);
                let mut polled = Ok(());
                while polled.is_ok() && ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    polled = Python::attach(|py| self.poll(py, monitor));
                }
                monitor.is_stopped.store(true, Relaxed);
                let outcome = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                polled.map_err(Failure::Python).and(outcome)
            })
        })?;
        self.poll(py, monitor)?;
        Ok(outcome)
    }

    /// As [`Self::run`], for work on a table.
    pub fn control<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Control<'_>) -> Result<T> + Send) -> Result<T> {
        self.run(py, |monitor| {
            work(&Control { resources: self.resources.clone(), observe: &|progress| monitor.report_rows(progress) })
        })
    }
}
