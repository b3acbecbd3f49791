//! Tables as responses, streamed from low-priority threads so that look-ups go first.

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use hyper::body::Frame;
use serde_json::json;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{Receiver, Sender, channel};
use wikimill_disk::Resources;
use wikimill_operations::{Error, ErrorKind};
use wikimill_query::Control;

use crate::app::{Shared, inline};
use crate::connections::{Connection, Reservation};
use crate::response::{HttpError, JSON, Result, ascii_json, typed};

/// The heap of one table.
const MEMORY: usize = 512 << 20;

/// How many chunks may wait for a client, and how large each may be.
const CHUNKS: usize = 4;
const CHUNK_BYTES: usize = 256 << 10;

/// The header has the notes that are known before the first row. The trailer has all of them.
const NOTES_HEADER: &str = "wikimill-notes";
const NOTES_TRAILER: &str = "wikimill-all-notes";

/// Proxies commonly refuse a response whose headers pass 4 KiB.
const NOTES_BYTES: usize = 3000;

/// Answers with what `produce` writes, within the server's limits on tables. It returns the notes on the whole table.
/// With an `extension`, a browser saves the answer as a file.
pub async fn stream(
    app: Shared,
    headers: &HeaderMap,
    media_type: &'static str,
    extension: Option<&str>,
    produce: impl FnOnce(&BodyWriter, &Control<'_>) -> Result<Vec<String>, Error> + Send + 'static,
) -> Result {
    let limits = app.config.limits;
    let slot = app.tables.clone().try_acquire_owned().map_err(|_| {
        let message = format!("the server streams at most {} tables at once; try again shortly", limits.tables);
        HttpError::new(StatusCode::TOO_MANY_REQUESTS, message)
    })?;
    let (reservation, working) = (Reservation::of(CHUNKS * CHUNK_BYTES).await?, Connection::current().working());

    let (sender, mut chunks) = channel(CHUNKS);
    let deadline = Instant::now().checked_add(limits.table_time);
    let writer = BodyWriter { sender, runtime: Handle::current(), send_timeout: limits.request_time, deadline };
    let run = move || {
        lower_priority();
        let control = Control {
            resources: Resources { memory: MEMORY, threads: app.config.threads, temp_dir: None },
            observe: &|_| !writer.sender.is_closed() && !app.is_stopped.load(Relaxed) && !writer.is_late(),
        };
        let outcome = inline(|| produce(&writer, &control).map_err(explain_timeout));
        // A client that has the whole table may ask for the next at once.
        drop((slot, working));
        let _ = writer.send(outcome.map(Chunk::End));
    };
    std::thread::Builder::new().name("table".into()).spawn(run).map_err(HttpError::internal)?;

    // The status waits for the first rows, since most failures come before them.
    let (mut notes, wants_trailer) = (Vec::new(), headers.get(header::TE).is_some_and(|value| value == "trailers"));
    let body = loop {
        match chunks.recv().await.unwrap_or_else(|| Err(HttpError::panicked()))? {
            Chunk::Start(known) => notes = known,
            Chunk::End(all) => {
                notes = all;
                break Body::empty();
            }
            first => {
                break Body::new(TableBody { first: Some(first), chunks, wants_trailer, _reservation: reservation });
            }
        }
    };
    let mut response = typed(media_type, body);
    let headers = response.headers_mut();
    if let Some(extension) = extension {
        let file = format!("attachment; filename=\"table.{extension}\"");
        headers.insert(header::CONTENT_DISPOSITION, file.try_into().map_err(HttpError::internal)?);
    }
    headers.extend(notes_field(NOTES_HEADER, notes));
    headers.extend(wants_trailer.then_some((header::TRAILER, HeaderValue::from_static(NOTES_TRAILER))));
    Ok(response)
}

/// Answers with one JSON value that may take as long to make as a table.
pub async fn stream_json<T: serde::Serialize>(
    app: Shared,
    headers: &HeaderMap,
    produce: impl FnOnce(&Control<'_>) -> Result<T, Error> + Send + 'static,
) -> Result {
    let write = move |mut out: &BodyWriter, control: &Control<'_>| {
        out.write_all(&serde_json::to_vec(&produce(control)?)?)?;
        Ok(Vec::new())
    };
    stream(app, headers, JSON, None, write).await
}

/// A table stops, or cannot be sent, when its time is up or its client is gone or too slow.
fn explain_timeout(error: Error) -> HttpError {
    if !matches!(
        error.kind(),
        ErrorKind::Interrupted | ErrorKind::Io(io::ErrorKind::TimedOut | io::ErrorKind::BrokenPipe)
    ) {
        return error.into();
    }
    let message = "the table passed its time limit; select fewer rows, or use `wikimill extract`";
    HttpError::new(StatusCode::SERVICE_UNAVAILABLE, message)
}

/// A header or trailer with the notes as a JSON array, so that no text from a dump or a request can end the line.
fn notes_field(name: &'static str, mut notes: Vec<String>) -> HeaderMap {
    let (total, mut bytes) = (notes.len(), 0);
    notes.retain(|note| {
        bytes += ascii_json(&json!(note).to_string()).len() + 1;
        bytes <= NOTES_BYTES
    });
    if notes.len() < total {
        notes.push(format!("{} more; `wikimill extract` shows all notes", total - notes.len()));
    }
    let value = ascii_json(&json!(notes).to_string()).try_into().expect("printable ASCII is valid in a header");
    HeaderMap::from_iter([(HeaderName::from_static(name), value)])
}

/// On Linux this holds for the calling thread and those that it starts, and not for the process.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(19);
}

enum Chunk {
    /// The notes that are known before the first row.
    Start(Vec<String>),
    Data(Bytes),
    /// The table is complete, and these are all of its notes.
    End(Vec<String>),
}

/// The table thread's end of the response.
pub struct BodyWriter {
    sender: Sender<Result<Chunk>>,
    runtime: Handle,
    /// A client that stops reading for this long loses its slot.
    send_timeout: Duration,
    /// For the whole table.
    deadline: Option<Instant>,
}

impl BodyWriter {
    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    fn send(&self, chunk: Result<Chunk>) -> io::Result<()> {
        let sent = self.runtime.block_on(self.sender.send_timeout(chunk, self.send_timeout));
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// Sends the notes that are known before the first row.
    pub fn start(&self, notes: Vec<String>) -> io::Result<()> {
        self.send(Ok(Chunk::Start(notes)))
    }
}

impl Write for &BodyWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_late() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.send(Ok(Chunk::Data(Bytes::copy_from_slice(chunk)))).map(|()| chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A table that fails midway breaks the connection, so that no client takes it for complete.
struct TableBody {
    first: Option<Chunk>,
    chunks: Receiver<Result<Chunk>>,
    wants_trailer: bool,
    _reservation: Reservation,
}

impl HttpBody for TableBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let chunk = match self.first.take() {
            Some(first) => Some(Ok(first)),
            None => ready!(self.chunks.poll_recv(context)),
        };
        Poll::Ready(match chunk {
            Some(Ok(Chunk::Data(bytes))) => Some(Ok(Frame::data(bytes))),
            Some(Ok(Chunk::End(notes))) => {
                self.wants_trailer.then(|| Ok(Frame::trailers(notes_field(NOTES_TRAILER, notes))))
            }
            _ => Some(Err(io::ErrorKind::UnexpectedEof.into())),
        })
    }
}
