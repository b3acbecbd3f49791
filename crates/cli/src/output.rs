//! Where results go: standard output, or a file that appears only when it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Context;
use tempfile::NamedTempFile;
use wikimill_disk::{IoContext, protect, publish};

use super::exit::WrongUsage;
use super::interrupt::RemoveOnInterrupt;
use super::{paths, terminal};

static READER_LEFT: AtomicBool = AtomicBool::new(false);

/// Whether a write met a closed pipe, however deeply a library wrapped that error.
pub fn reader_left() -> bool {
    READER_LEFT.load(Relaxed)
}

/// A buffered destination. Dropping it without [`Output::finish`] leaves no file.
pub struct Output {
    writer: BufWriter<Box<dyn Write + Send>>,
    draft: Option<(NamedTempFile, PathBuf, RemoveOnInterrupt)>,
}

impl Output {
    /// Standard output for `None` or `-`. It refuses to write over an input, a store or a wikis directory.
    pub fn create(path: Option<&Path>) -> anyhow::Result<Self> {
        let (path, mut draft) = (path.filter(|path| path.as_os_str() != "-"), None);
        paths::check_output(path)?;
        let writer: Box<dyn Write + Send> = match path {
            None => terminal::guarded(io::stdout()),
            Some(path) if is_stream(path) => terminal::guarded(File::options().append(true).open(path).at(path)?),
            Some(path) => {
                let target = target_of(path);
                let file = publish::draft(&target)?;
                let guard = RemoveOnInterrupt::new(file.path());
                Box::new(draft.insert((file, target, guard)).0.as_file().try_clone().at(path)?)
            }
        };
        Ok(Self { writer: BufWriter::with_capacity(64 << 10, writer), draft })
    }

    /// For a command with one format, which a file named for another must not get. `extensions` fit that format.
    pub fn create_as(path: Option<&Path>, extensions: &[&str]) -> anyhow::Result<Self> {
        const FORMATS: [&str; 11] =
            ["csv", "tsv", "json", "jsonl", "parquet", "sqlite", "db", "xlsx", "gz", "bz2", "zst"];
        match path.and_then(Path::extension).and_then(|extension| extension.to_str()) {
            Some(other) if FORMATS.contains(&other) && !extensions.contains(&other) => {
                Err(WrongUsage(format!("this command cannot write .{other}; name a .{} file", extensions[0])).into())
            }
            _ => Self::create(path),
        }
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.flush().context("cannot write the output")?;
        if let Some((file, path, _guard)) = self.draft {
            file.persist(&path).map_err(io::Error::from).at(&path)?;
        }
        Ok(())
    }
}

/// Whether `path` must be written to, not replaced: a device, a named pipe, or a file that the shell has opened.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|open| path.starts_with(open))
        || fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// The file that an output replaces. A symbolic link stays, and its target is written.
pub fn target_of(path: &Path) -> PathBuf {
    if path.is_symlink() { protect::real_path(path) } else { path.to_owned() }
}

/// Text as PostgreSQL's `COPY` reads it.
pub fn tsv_cell(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.bytes().fold(false, |found, byte| found | matches!(byte, b'\\' | b'\t' | b'\n' | b'\r')) {
        return text.into();
    }
    let mut cell = Vec::new();
    wikimill_output::text::write_tsv_cell(text.as_bytes(), &mut cell);
    String::from_utf8_lossy(&cell).into_owned().into()
}

fn note_closed_pipe(error: &io::Error) {
    READER_LEFT.fetch_or(error.kind() == io::ErrorKind::BrokenPipe, Relaxed);
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).inspect_err(note_closed_pipe)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().inspect_err(note_closed_pipe)
    }
}
