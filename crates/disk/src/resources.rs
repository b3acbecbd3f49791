//! The memory, threads and temporary space that a job may use.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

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
        Self { memory: 2 << 30, threads: available_threads(), temp_dir: None }
    }
}

impl Resources {
    /// Below this, fixed buffers alone could pass the ceiling.
    pub const LEAST_MEMORY: usize = 256 << 20;

    /// Reads a ceiling such as `2GiB`.
    pub fn parse_memory(text: &str) -> Result<usize, String> {
        let bytes = usize::try_from(text.parse::<bytesize::ByteSize>()?.0).unwrap_or(usize::MAX);
        if bytes < Self::LEAST_MEMORY { Err("the least is 256MiB".into()) } else { Ok(bytes) }
    }

    /// The thread count, reduced so that threads which need `bytes_each` use at most half the memory.
    pub fn threads_within(&self, bytes_each: usize) -> usize {
        self.threads.min(self.memory / 2 / bytes_each).max(1)
    }

    /// Creates a temporary directory that is removed when dropped. It is never in the system's temporary directory,
    /// which is often in RAM.
    pub fn scratch(&self, output_directory: &Path) -> Result<TempDir> {
        let parent = self.temp_dir.as_deref().unwrap_or(output_directory);
        TempDir::with_prefix_in(".wikimill-", parent).at(parent)
    }
}
