//! Hands text from the threads that write it to those that parse it, without copying it on the way.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use bytes::Bytes;

const PIECES_AHEAD: usize = 2;

/// What [`Write`] copies is handed over in pieces of at most this size.
const COPIED_BYTES: usize = 4 << 20;

pub struct PipeWriter(SyncSender<Bytes>);

/// Give it to [`Input::from_pipe`](super::Input::from_pipe).
pub struct PipeReader {
    pieces: Receiver<Bytes>,
    /// Those that were put back.
    unread: VecDeque<Bytes>,
}

pub fn pipe() -> (PipeReader, PipeWriter) {
    let (sender, pieces) = sync_channel(PIECES_AHEAD);
    (PipeReader { pieces, unread: VecDeque::new() }, PipeWriter(sender))
}

impl PipeWriter {
    pub fn send(&mut self, text: Vec<u8>) -> io::Result<()> {
        self.0.send(text.into()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for PipeWriter {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let piece = &text[..text.len().min(COPIED_BYTES)];
        self.send(piece.to_vec()).map(|()| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PipeReader {
    /// The next so many bytes, or fewer at the end.
    pub(super) fn take(&mut self, mut bytes: usize) -> Vec<Bytes> {
        let mut taken = Vec::new();
        while bytes > 0
            && let Some(mut piece) = self.unread.pop_front().or_else(|| self.pieces.recv().ok())
        {
            if piece.len() > bytes {
                self.unread.push_front(piece.split_off(bytes));
            }
            bytes -= piece.len();
            taken.push(piece);
        }
        taken
    }

    /// A copy of the next so many bytes, which stay unread.
    pub(super) fn peek(&mut self, bytes: usize) -> Vec<u8> {
        let pieces = self.take(bytes);
        let copy = pieces.concat();
        pieces.into_iter().rev().for_each(|piece| self.unread.push_front(piece));
        copy
    }
}
