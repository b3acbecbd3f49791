//! Hands text from one thread to another. The system's pipe would copy it twice, and switch threads every 64 KiB.

use std::io::{self, Cursor, Read, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

const PIECE_BYTES: usize = 1 << 20;
const PIECES_AHEAD: usize = 8;

pub struct PipeWriter(SyncSender<Vec<u8>>);

pub struct PipeReader {
    pieces: Receiver<Vec<u8>>,
    piece: Cursor<Vec<u8>>,
}

pub fn pipe() -> (PipeReader, PipeWriter) {
    let (sender, pieces) = sync_channel(PIECES_AHEAD);
    (PipeReader { pieces, piece: Cursor::default() }, PipeWriter(sender))
}

impl PipeWriter {
    /// Passes the text on without copying it.
    pub fn send(&mut self, text: Vec<u8>) -> io::Result<()> {
        self.0.send(text).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for PipeWriter {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let piece = &text[..text.len().min(PIECE_BYTES)];
        self.send(piece.to_vec()).map(|()| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for PipeReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            let Ok(piece) = self.pieces.recv() else { return Ok(0) };
            self.piece = Cursor::new(piece);
        }
        self.piece.read(buffer)
    }
}
