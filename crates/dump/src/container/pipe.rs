//! Hands text from the threads that write it to those that parse it, without copying it on the way.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use bytes::Bytes;
use crossbeam::queue::ArrayQueue;

const PIECES_AHEAD: usize = 2;

/// What [`Write`] copies is handed over in pieces of at most this size.
const COPIED_BYTES: usize = 4 << 20;

/// Buffers are reused, because the page faults of a new one cost more than filling it.
type SpareBuffers = Arc<ArrayQueue<Vec<u8>>>;

struct Piece(Vec<u8>, SpareBuffers);

impl AsRef<[u8]> for Piece {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        self.0.clear();
        _ = self.1.push(std::mem::take(&mut self.0));
    }
}

pub struct PipeWriter {
    pieces: SyncSender<Bytes>,
    spare: SpareBuffers,
}

/// Give it to [`Input::from_pipe`](super::Input::from_pipe).
pub struct PipeReader {
    pieces: Receiver<Bytes>,
    /// Those that were put back.
    unread: VecDeque<Bytes>,
}

pub fn pipe() -> (PipeReader, PipeWriter) {
    let (sender, pieces) = sync_channel(PIECES_AHEAD);
    let writer = PipeWriter { pieces: sender, spare: ArrayQueue::new(2 * PIECES_AHEAD).into() };
    (PipeReader { pieces, unread: VecDeque::new() }, writer)
}

impl PipeWriter {
    /// Takes the text, and leaves an empty buffer in its place.
    pub fn send(&mut self, text: &mut Vec<u8>) -> io::Result<()> {
        let piece = Piece(std::mem::replace(text, self.spare.pop().unwrap_or_default()), self.spare.clone());
        self.pieces.send(Bytes::from_owner(piece)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for PipeWriter {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let piece = &text[..text.len().min(COPIED_BYTES)];
        self.send(&mut piece.to_vec()).map(|()| piece.len())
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
