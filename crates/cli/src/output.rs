//! Where results go: standard output, or a file that appears only when it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tempfile::NamedTempFile;
use wikimill_disk::{IoContext, protect, publish};
use wikimill_operations::{Context, Error, Result};
use wikimill_output::Format;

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
    pub fn create(path: Option<&Path>) -> Result<Self> {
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

    /// For a command with one format, which a file named for another must not get. `format` is its name.
    pub fn create_as(path: Option<&Path>, format: &str) -> Result<Self> {
        let is_other = |extension: &str| {
            ["xlsx", "gz", "bz2", "zst"].contains(&extension)
                || format_promised_by(extension).is_some_and(|name| name != format)
        };
        match path.and_then(Path::extension).and_then(|extension| extension.to_str()) {
            Some(other) if is_other(other) => {
                Err(Error::request(format!("this command cannot write .{other}; name a .{format} file")))
            }
            _ => Self::create(path),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush().context("cannot write the output")?;
        if let Some((file, path, _guard)) = self.draft {
            file.persist(&path).map_err(io::Error::from).at(&path)?;
        }
        Ok(())
    }
}

/// The name of the format that a file with this extension must hold. A `.txt` file may hold any.
pub fn format_promised_by(extension: &str) -> Option<&'static str> {
    Format::named(extension).map(|format| format.name).filter(|&name| name != Format::ALIGNED.name)
}

/// Prints an operation's warnings.
pub fn warn(warnings: Vec<String>) {
    warnings.iter().for_each(|warning| say!("warning: {warning}"));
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
