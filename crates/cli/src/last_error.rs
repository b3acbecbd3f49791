//! How `info` shows a directory's last error.

use std::io::{self, Write};
use std::path::Path;

use wikimill_disk::LastError;
use wikimill_net::api::timestamp;

pub fn write_last_error(directory: &Path, out: &mut impl Write) -> io::Result<()> {
    let Some(LastError { time, message }) = LastError::of(directory) else { return Ok(()) };
    writeln!(out, "\nlast error, at {}: {}", timestamp(time), message.replace(char::is_control, " "))
}
