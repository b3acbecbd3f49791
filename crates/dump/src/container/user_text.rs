//! Text files as people save them: lists of ids, spec files, keys and JSON lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::{Error, Fault};
use super::{Container, Input, Options};

/// Enough bytes to detect every container.
const MAGIC_BYTES: usize = 6;

const BYTE_ORDER_MARK_BYTES: usize = 3;

/// Opens a file, a pipe or `-` as UTF-8. It may be compressed, and may be UTF-16 with a byte order mark.
///
/// Bytes that are not UTF-8 are passed on. A pipe that is not compressed gives each line as soon as it arrives.
/// Errors name the input.
pub fn open_user_text(path: &Path) -> io::Result<BufReader<Box<dyn Read + Send>>> {
    if path == Path::new("-") {
        return read_user_text("standard input", Box::new(io::stdin()));
    }
    let name = path.display().to_string();
    read_user_text(&name, Box::new(File::open(path).map_err(|cause| unreadable(&name, cause))?))
}

fn unreadable(name: &str, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), Error::unopenable(name, cause))
}

/// As [`open_user_text`], for an input that is already open. `name` is for messages.
pub fn read_user_text(name: &str, source: Box<dyn Read + Send>) -> io::Result<BufReader<Box<dyn Read + Send>>> {
    // A program that writes to the pipe may wait for an answer to its first line, so do not wait for more than that.
    let (mut source, mut start) = (BufReader::new(source), Vec::new());
    source.by_ref().take(MAGIC_BYTES as u64).read_until(b'\n', &mut start).map_err(|cause| unreadable(name, cause))?;
    let container = Container::of(&start).map_err(|format| {
        let kind =
            if format == "zip" { "a spreadsheet or a zip file".into() } else { format!("compressed with {format}") };
        Fault::Refused(format!("it is {kind}; save it as plain text or CSV, or use gzip, bzip2 or zstd")).named(name)
    })?;
    let is_too_short_for_a_mark =
        container == Container::Plain && start.len() < BYTE_ORDER_MARK_BYTES && start.is_ascii();

    let mut text: Box<dyn Read + Send> = Box::new(Cursor::new(start).chain(source));
    if container != Container::Plain {
        text = Box::new(Input::from_reader(name, text, &Options::default())?.into_text());
    }
    if !is_too_short_for_a_mark {
        text = Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text));
    }
    Ok(BufReader::with_capacity(64 << 10, text))
}
