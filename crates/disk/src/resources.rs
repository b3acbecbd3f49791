//! The memory, threads and temporary space that a job may use.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::TempDir;

use crate::machine::available_memory;
use crate::{IoContext, Result, available_threads};

#[derive(Clone, Debug)]
pub struct Resources {
    /// A ceiling on the heap, in bytes.
    pub memory: usize,
    pub threads: usize,
    /// Where temporary files go instead of beside the output.
    pub temp_dir: Option<PathBuf>,
}

impl Default for Resources {
    fn default() -> Self {
        Self::new(None, available_threads(), None)
    }
}

/// Memory holds a job to fewer threads than it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FewerThreads {
    pub running: usize,
    pub given: usize,
    /// With this much, all would run.
    pub memory_needed: usize,
}

impl fmt::Display for FewerThreads {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { running, given, memory_needed } = self;
        let needed = memory_needed.div_ceil(1 << 20);
        write!(formatter, "the memory limit allows only {running} of {given} threads; all would need {needed}MiB")
    }
}

static ON_FEWER_THREADS: OnceLock<fn(FewerThreads)> = OnceLock::new();

impl FewerThreads {
    /// Sets, once for the process, who hears of it. Each step of a job may tell it again, from any thread.
    pub fn report_to(listener: fn(Self)) {
        _ = ON_FEWER_THREADS.set(listener);
    }
}

impl Resources {
    /// Below this, fixed buffers alone could pass the ceiling.
    pub const LEAST_MEMORY: usize = 256 << 20;

    /// No step needs more than half of this for a thread, and the other half sorts.
    const MEMORY_PER_THREAD: usize = 512 << 20;

    /// Limits on the size of one line or row follow the memory, and should not depend on the number of cores.
    const USUAL_MEMORY: usize = 2 << 30;

    /// The default `memory` is enough for the threads, but at most half of what the machine lets this process have.
    pub fn new(memory: Option<usize>, threads: usize, temp_dir: Option<PathBuf>) -> Self {
        Self { memory: memory.unwrap_or_else(|| Self::default_memory(threads, available_memory())), threads, temp_dir }
    }

    fn default_memory(threads: usize, available: Option<u64>) -> usize {
        let half = available.and_then(|bytes| usize::try_from(bytes / 2).ok()).unwrap_or(usize::MAX);
        threads.saturating_mul(Self::MEMORY_PER_THREAD).max(Self::USUAL_MEMORY).min(half).max(Self::LEAST_MEMORY)
    }

    /// Reads a ceiling such as `2GiB`.
    pub fn parse_memory(text: &str) -> Result<usize, String> {
        let bytes = usize::try_from(text.parse::<bytesize::ByteSize>()?.0).unwrap_or(usize::MAX);
        if bytes < Self::LEAST_MEMORY { Err("the least is 256MiB".into()) } else { Ok(bytes) }
    }

    /// The thread count, reduced so that threads which need `bytes_each` use at most half the memory.
    pub fn threads_within(&self, bytes_each: usize) -> usize {
        let running = self.threads.min(self.memory / 2 / bytes_each).max(1);
        if let Some(listener) = ON_FEWER_THREADS.get().filter(|_| running < self.threads) {
            let memory_needed = self.threads.saturating_mul(2 * bytes_each);
            listener(FewerThreads { running, given: self.threads, memory_needed });
        }
        running
    }

    /// Creates a temporary directory that is removed when dropped. It is never in the system's temporary directory,
    /// which is often in RAM.
    pub fn scratch(&self, output_directory: &Path) -> Result<TempDir> {
        let parent = self.temp_dir.as_deref().unwrap_or(output_directory);
        TempDir::with_prefix_in(".wikimill-", parent).at(parent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_memory_serves_every_thread_unless_the_machine_is_small() {
        const GIB: usize = 1 << 30;
        for (threads, available, memory) in [
            (2, Some(24), 2 * GIB),
            (16, Some(64), 8 * GIB),
            (64, None, 32 * GIB),
            (64, Some(8), 4 * GIB),
            (2, Some(0), Resources::LEAST_MEMORY),
        ] {
            assert_eq!(Resources::default_memory(threads, available.map(|gibibytes: u64| gibibytes << 30)), memory);
        }
    }
}
