//! A whole input as one plain stream.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;
use std::path::Path;

use crossbeam::channel::{Receiver, Sender, bounded, unbounded};

use super::error::{Error, Fault};
use super::{Input, Options, PIECE_BYTES, Scratch};

/// A piece of text from the decoding thread. An empty piece marks the end of the input.
type Message = Result<Vec<u8>, Error>;

/// The text of a file or pipe, decoded ahead on a thread of its own. A read fails with an [`Error`] inside the
/// [`io::Error`], whose kind is `UnexpectedEof` if the input is truncated.
pub fn open_text(path: &Path) -> Result<impl BufRead + Send + use<>, Error> {
    Ok(Input::open(path, &Options { chunk_bytes: 4 * PIECE_BYTES, ..Options::default() })?.into_text())
}

impl Input {
    /// As [`open_text`], for an input that is already open.
    pub fn into_text(self) -> impl BufRead + Send + use<> {
        let name = self.name().to_owned();
        let ((send, pieces), (spent, reusable)) = (bounded(8), unbounded());
        std::thread::spawn(move || send.send(pump(self, &send, &reusable).map(|()| Vec::new())));
        Text { name, pieces, spent, piece: Vec::new(), used: 0, end: None }
    }
}

fn pump(input: Input, send: &Sender<Message>, reusable: &Receiver<Vec<u8>>) -> Result<(), Error> {
    let ((mut splitter, mut boundaries), mut scratch, mut wanted) = (input.split(), Scratch::default(), true);
    while wanted && let Some(chunk) = splitter.next_chunk()? {
        boundaries.accept(chunk.read(&mut scratch, &mut |text| {
            let mut piece = reusable.try_recv().unwrap_or_default();
            text.clone_into(&mut piece);
            wanted = send.send(Ok(piece)).is_ok();
            if wanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        }))?;
    }
    boundaries.finish()
}

struct Text {
    name: String,
    pieces: Receiver<Message>,
    spent: Sender<Vec<u8>>,
    piece: Vec<u8>,
    used: usize,
    end: Option<Result<(), Error>>,
}

impl BufRead for Text {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.used == self.piece.len() && self.end.is_none() {
            let died = |_| Err(Fault::Refused("the decoder stopped unexpectedly".into()).named(&self.name));
            match self.pieces.recv().unwrap_or_else(died) {
                Ok(piece) if !piece.is_empty() => {
                    // The decoder may have finished already.
                    let _ = self.spent.send(std::mem::replace(&mut self.piece, piece));
                    self.used = 0;
                }
                end => self.end = Some(end.map(drop)),
            }
        }
        self.end.clone().transpose()?;
        Ok(&self.piece[self.used..])
    }

    fn consume(&mut self, count: usize) {
        self.used += count;
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
