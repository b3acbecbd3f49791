//! Runs slow disk operations, such as syncing a file, on other threads.

use std::thread::JoinHandle;

use crate::Result;

/// A set of running tasks. Dropping it waits for them, so that no task touches a file after its owner is gone.
#[derive(Default)]
pub struct Background(Vec<JoinHandle<Result<()>>>);

impl Background {
    pub fn start(&mut self, task: impl FnOnce() -> Result<()> + Send + 'static) {
        // The stack is small because it counts against a limit on the process's memory.
        let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(task);
        self.0.push(thread.expect("the system has room for a thread"));
    }

    /// Starts `task` once all earlier ones have succeeded. The caller does not wait for them.
    pub fn queue(&mut self, task: impl FnOnce() -> Result<()> + Send + 'static) {
        let mut earlier = std::mem::take(self);
        self.start(move || earlier.finish().and_then(|()| task()));
    }

    /// Waits for every task, and returns the first failure.
    pub fn finish(&mut self) -> Result<()> {
        let outcomes = Vec::from_iter(self.0.drain(..).map(JoinHandle::join));
        outcomes.into_iter().try_for_each(|outcome| outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|task| drop(task.join()));
    }
}
