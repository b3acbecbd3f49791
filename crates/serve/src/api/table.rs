//! Tables, streamed from threads of their own that yield to everything else.

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;
use hyper::body::Frame;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{Receiver, Sender, channel};
use wikimill_disk::Resources;
use wikimill_output::text;
use wikimill_query::{Control, Request, Table};
use wikimill_store::Store;

use super::Shared;
use crate::app::{App, inline};
use crate::connections::{Connection, Reservation};
use crate::params::Params;
use crate::refusal::{Refusal, Result, typed};

/// The heap of one table.
const MEMORY: usize = 512 << 20;

/// What is under way to a client at most: so many pieces of so many bytes.
const PIECES: usize = 4;
const PIECE_BYTES: usize = 256 << 10;

pub struct Format {
    /// Also the file's extension.
    pub name: &'static str,
    media_type: &'static str,
    /// The flag is `verbatim`.
    write: fn(&Table, &Control<'_>, bool, &Outlet) -> Result<()>,
}

pub const FORMATS: &[Format] = &[
    Format {
        name: "csv",
        media_type: "text/csv; charset=utf-8",
        write: |table, control, verbatim, out| {
            write_text(table, text::Options { verbatim, ..text::Format::Csv.into() }, control, out)
        },
    },
    Format {
        name: "tsv",
        media_type: "text/tab-separated-values; charset=utf-8",
        write: |table, control, _, out| write_text(table, text::Format::Tsv.into(), control, out),
    },
    Format {
        name: "jsonl",
        media_type: "application/x-ndjson",
        write: |table, control, _, out| write_text(table, text::Format::JsonLines.into(), control, out),
    },
    #[cfg(feature = "parquet")]
    Format {
        name: "parquet",
        media_type: "application/vnd.apache.parquet",
        write: |table, control, _, out| write_parquet(table, control, out),
    },
];

fn write_text(table: &Table, options: text::Options, control: &Control<'_>, mut out: &Outlet) -> Result<()> {
    Ok(text::write(table, options, control, &mut out).map(drop)?)
}

/// Parquet's first bytes come before any row. They are held back, so that an early failure can still set the status.
#[cfg(feature = "parquet")]
fn write_parquet(table: &Table, control: &Control<'_>, out: &Outlet) -> Result<()> {
    let mut held = io::BufWriter::new(out);
    let outcome = wikimill_output::parquet::write(table, control, &mut held);
    let (mut out, rest) = held.into_parts();
    match outcome {
        Ok(_) => Ok(out.write_all(&rest.unwrap_or_default()).map_err(wikimill_query::Error::Output)?),
        Err(wikimill_output::Error::Table(error)) => Err(error.into()),
        Err(error) => Err(Refusal::unavailable(error)),
    }
}

const PARAMS: &[&str] =
    &["columns", "class", "where", "ids", "limit", "ranks", "lang", "key", "explode", "format", "verbatim"];

fn request_of(params: &Params<'_>) -> Result<Request> {
    let mut request = Request::new(params.required("columns")?)?;
    params.all("class").try_for_each(|classes| request.selection.add_classes(classes))?;
    request.selection.conditions = params.all("where").map(str::parse).collect::<Result<_, _>>()?;
    // An empty list chooses no row. Taken as absent, it would give every entity.
    request.selection.ids = params.has("ids").then(|| params.parsed_list("ids")).transpose()?;
    request.selection.limit = params.parsed("limit")?;
    request.selection.ranks = params.parsed("ranks")?.unwrap_or_default();
    request.languages = params.parsed("lang")?.unwrap_or_default();
    params.text("key")?.map(|key| request.set_key(key)).transpose()?;
    params.text("explode")?.map(|name| request.set_explode(name)).transpose()?;
    Ok(request)
}

pub async fn table(app: Shared, uri: Uri) -> Result {
    let params = Params::parse(uri.query(), PARAMS)?;
    let name = params.text("format")?.unwrap_or("csv");
    let unknown = || {
        Refusal::invalid(format!(
            "the formats are {}",
            Vec::from_iter(FORMATS.iter().map(|format| format.name)).join(", ")
        ))
    };
    let format = FORMATS.iter().find(|format| format.name == name).ok_or_else(unknown)?;
    let (request, verbatim, store) =
        (inline(|| request_of(&params))?, params.parsed("verbatim")?.unwrap_or(false), app.store()?);
    let slot = app.tables.clone().try_acquire_owned().map_err(|_| {
        let message =
            format!("the server streams at most {} tables at once; try again shortly", app.config.limits.tables);
        Refusal::new(StatusCode::TOO_MANY_REQUESTS, message)
    })?;
    let (reservation, working) = (Reservation::of(PIECES * PIECE_BYTES).await?, Connection::current().working());

    let ((sender, mut pieces), app) = (channel(PIECES), app.0.clone());
    let (patience, deadline) =
        (app.config.limits.request_time, Instant::now().checked_add(app.config.limits.table_time));
    let outlet = Outlet { sender, runtime: Handle::current(), patience, deadline };
    let produce = move || {
        lower_priority();
        let outcome = inline(|| stream(&app, store, &request, format, verbatim, &outlet));
        // A client that has the whole table may ask for the next at once.
        drop((slot, working));
        let _ = outlet.send(outcome.map(|()| None));
    };
    std::thread::Builder::new().name("table".into()).spawn(produce).map_err(Refusal::internal)?;

    // The status waits for the first rows, since most failures come before them.
    let body = match pieces.recv().await.unwrap_or_else(|| Err(Refusal::panicked()))? {
        None => Body::empty(),
        first => Body::new(Pieces { first, pieces, _reservation: reservation }),
    };
    let disposition = [(header::CONTENT_DISPOSITION, format!("attachment; filename=\"table.{}\"", format.name))];
    Ok((disposition, typed(format.media_type, body)).into_response())
}

fn stream(
    app: &App,
    store: Arc<Store>,
    request: &Request,
    format: &Format,
    verbatim: bool,
    outlet: &Outlet,
) -> Result<()> {
    let control = Control {
        resources: Resources { memory: MEMORY, threads: app.config.threads, temp_dir: None },
        observe: &|_| !outlet.sender.is_closed() && !app.is_stopped.load(Relaxed) && !outlet.is_late(),
    };
    (format.write)(&Table::new(store, request, &control)?, &control, verbatim, outlet)
}

/// On Linux this holds for the calling thread and those that it starts, and not for the process.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(19);
}

/// `None` is the end of a complete table.
type Piece = Result<Option<Bytes>>;

struct Outlet {
    sender: Sender<Piece>,
    runtime: Handle,
    /// A client that stops reading must not keep its slot.
    patience: Duration,
    /// For the whole table.
    deadline: Option<Instant>,
}

impl Outlet {
    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    fn send(&self, piece: Piece) -> io::Result<()> {
        let sent = self.runtime.block_on(self.sender.send_timeout(piece, self.patience));
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for &Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_late() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.send(Ok(Some(Bytes::copy_from_slice(piece)))).map(|()| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A table that fails midway breaks the connection, so that no client takes it for complete.
struct Pieces {
    first: Option<Bytes>,
    pieces: Receiver<Piece>,
    _reservation: Reservation,
}

impl HttpBody for Pieces {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let piece = match self.first.take() {
            Some(first) => Some(Ok(Some(first))),
            None => ready!(self.pieces.poll_recv(context)),
        };
        Poll::Ready(match piece {
            Some(Ok(bytes)) => bytes.map(Frame::data).map(Ok),
            _ => Some(Err(io::ErrorKind::UnexpectedEof.into())),
        })
    }
}
