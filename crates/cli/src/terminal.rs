//! Keeps text from a dump from moving the cursor or sending commands, when results go to a terminal.

use std::io::{self, IsTerminal, Write};

use wikimill_model::text::printable;

/// `sink` itself if it is a file or a pipe, which get the data exactly.
pub fn guarded(sink: impl Write + IsTerminal + Send + 'static) -> Box<dyn Write + Send> {
    if sink.is_terminal() { Box::new(Escaping { sink, pending: Vec::new() }) } else { Box::new(sink) }
}

struct Escaping<W> {
    sink: W,
    /// The start of a character whose other bytes have yet to be written.
    pending: Vec<u8>,
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        let invalid_end = self.pending.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let is_unfinished = str::from_utf8(invalid_end).is_err_and(|error| error.error_len().is_none());
        let whole = self.pending.len() - if is_unfinished { invalid_end.len() } else { 0 };
        self.sink.write_all(printable(&String::from_utf8_lossy(&self.pending[..whole])).as_bytes())?;
        self.pending.drain(..whole);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_may_be_split_between_writes() {
        let bytes = ["東\u{9b}😀\u{202e}".as_bytes(), b"\x9b\n"].concat();
        for size in 1..=bytes.len() {
            let mut escaping = Escaping { sink: Vec::new(), pending: Vec::new() };
            bytes.chunks(size).for_each(|piece| escaping.write_all(piece).unwrap());
            assert_eq!(String::from_utf8(escaping.sink).unwrap(), "東\\u009b😀\\u202e\u{fffd}\n");
        }
    }
}
