//! Listening, following the data, and shutting down.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use wikimill_disk::Resources;
use wikimill_operations::{Context, Error, ErrorKind};

use crate::app::App;
use crate::config::Config;
use crate::log::{self, log};
use crate::routes;

/// How often the store's manifest and the size of the journal are looked at.
const POLL: Duration = Duration::from_millis(250);

/// Request line and headers together.
const HEAD_BYTES: usize = 64 << 10;

/// A server that has its data and its port.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    address: SocketAddr,
    signals: Signals,
    runtime: Runtime,
}

impl Server {
    pub fn bind(config: Config) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(config.threads.max(1))
            .enable_all()
            .build()
            .context("cannot start the server")?;
        let listener = runtime.block_on(TcpListener::bind(&config.listen));
        let listener = listener.map_err(|cause| {
            let remedy = "choose another with --listen, like 127.0.0.1:8081";
            Error::new(ErrorKind::Io(cause.kind()), format!("cannot listen on {}: {cause}; {remedy}", config.listen))
        })?;
        let signals = runtime.block_on(async { Signals::new() }).context("cannot start the server")?;
        Ok(Self { app: Arc::new(App::open(config)?), address: listener.local_addr()?, listener, signals, runtime })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What the operator should hear once about the answers from this store.
    pub fn warning(&self) -> Option<&'static str> {
        wikimill_query::lookup::EntityFormat::Wikibase.warning(&*self.app.current_store()?)
    }

    /// Serves until Ctrl-C or SIGTERM. Requests under way then have the request time to finish, or until a second signal.
    pub fn run(self) {
        let Self { app, listener, mut signals, runtime, .. } = self;
        log::start();
        runtime.spawn(repeat(app.clone(), App::follow_store));
        runtime.spawn(repeat(app.clone(), maintain_wikis));
        runtime.block_on(async {
            let connections = GracefulShutdown::new();
            tokio::select! {
                () = accept(listener, &app, &connections) => {}
                () = signals.next() => {}
            }
            tokio::select! {
                () = connections.shutdown() => {}
                () = tokio::time::sleep(app.config.limits.request_time) => log(format_args!("cut off the last requests")),
                () = signals.next() => {}
            }
        });
        app.is_stopped.store(true, Relaxed);
        // Only a compaction or an unanswered write can still be running, and both are safe to interrupt.
        runtime.shutdown_background();
        log::flush();
    }
}

async fn accept(listener: TcpListener, app: &Arc<App>, connections: &GracefulShutdown) {
    let (service, mut http) = (TowerToHyperService::new(routes::router(app.clone())), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(app.config.limits.request_time).max_buf_size(HEAD_BYTES);
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let _ = stream.set_nodelay(true);
                // Ends a connection whose client has stopped reading, which no HTTP timeout covers.
                #[cfg(target_os = "linux")]
                let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(app.config.limits.request_time));
                let connection = app.connections.admit().await;
                let exchange = http.serve_connection(TokioIo::new(stream), service.clone());
                tokio::spawn(connection.serve(connections.watch(exchange)));
            }
            // Most likely there are no descriptors left until some connections end.
            Err(error) => {
                log(format_args!("warning: cannot accept a connection: {error}"));
                app.connections.evict_quietest();
                tokio::time::sleep(POLL).await;
            }
        }
    }
}

async fn repeat(app: Arc<App>, task: fn(&App)) {
    loop {
        tokio::time::sleep(POLL).await;
        let app = app.clone();
        let _ = tokio::task::spawn_blocking(move || task(&app)).await;
    }
}

/// Loads what other processes wrote before a request has to, and keeps the journal short if this server writes.
fn maintain_wikis(app: &App) {
    let Some(wikis) = &app.wikis else { return };
    let resources = Resources { memory: Resources::LEAST_MEMORY, threads: 1, temp_dir: None };
    let outcome = if app.config.token.is_some() {
        wikis.compact_if_due(&resources).map(drop)
    } else {
        wikis.snapshot().map(drop)
    };
    if let Err(error) = outcome {
        log(format_args!("warning: {error}"));
        std::thread::sleep(40 * POLL);
    }
}

/// Registered before the address is announced, so that no signal comes too early.
struct Signals(#[cfg(unix)] [tokio::signal::unix::Signal; 2]);

impl Signals {
    #[cfg(unix)]
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    #[cfg(unix)]
    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    #[cfg(not(unix))]
    fn new() -> io::Result<Self> {
        Ok(Self())
    }

    #[cfg(not(unix))]
    async fn next(&mut self) {
        let _ = tokio::signal::ctrl_c().await;
    }
}
