//! What all requests share: the data, and the ways of running work without holding up others.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use wikimill_operations::Error;
use wikimill_store::Store;
use wikimill_usage::Wikis;

use crate::config::Config;
use crate::connections::{Connection, Connections};
use crate::log::log;
use crate::metrics::Metrics;
use crate::response::{HttpError, Result};

/// How many slow reads run at once. A read is slow if it may take milliseconds or wait for the disk.
const READERS: usize = 16;

/// Writers queue for one lock, so that more of them would only hold more bodies in memory.
const WRITERS: usize = 2;

/// A wiki asks again as soon as its page is purged, and must then get the update that caused the purge.
const STORE_AGE: Duration = Duration::from_millis(1);

/// A store that cannot be opened is not tried for every request.
const RETRY_AGE: Duration = Duration::from_secs(1);

pub type Shared = axum::extract::State<Arc<App>>;

pub struct App {
    pub config: Config,
    store: RwLock<Option<Arc<Store>>>,
    /// When that store was published. A repaired store has the same content, so only this tells it from the old one.
    published: Mutex<Option<SystemTime>>,
    started: Instant,
    /// Until so many microseconds after the start, requests do not look whether the store has changed.
    fresh_until: AtomicU64,
    pub wikis: Option<Wikis>,
    pub metrics: Metrics,
    pub connections: Arc<Connections>,
    pub readers: Arc<Semaphore>,
    pub writers: Arc<Semaphore>,
    pub tables: Arc<Semaphore>,
    /// Set once the time for finishing requests is over.
    pub is_stopped: AtomicBool,
    /// Whether a failure to switch stores has been reported.
    is_stale: AtomicBool,
}

impl App {
    pub fn open(config: Config) -> Result<Self, Error> {
        let published = Mutex::new(config.store.as_deref().and_then(Store::published_at));
        let store = config.store.as_deref().map(Store::open).transpose()?.map(Arc::new);
        let open = |path: &_| if config.token.is_some() { Wikis::create(path) } else { Wikis::open(path) };
        Ok(Self {
            store: RwLock::new(store),
            published,
            started: Instant::now(),
            fresh_until: AtomicU64::new(if config.store.is_some() { 0 } else { u64::MAX }),
            wikis: config.wikis.as_ref().map(open).transpose()?,
            metrics: Metrics::default(),
            connections: Connections::new(&config.limits),
            readers: Arc::new(Semaphore::new(READERS)),
            writers: Arc::new(Semaphore::new(WRITERS)),
            tables: Arc::new(Semaphore::new(config.limits.tables.min(Semaphore::MAX_PERMITS))),
            is_stopped: AtomicBool::new(false),
            is_stale: AtomicBool::new(false),
            config,
        })
    }

    /// A request keeps the store that it started with, whatever replaces it.
    pub fn current_store(&self) -> Option<Arc<Store>> {
        if self.started.elapsed().as_micros() as u64 > self.fresh_until.load(Relaxed) {
            self.follow_store();
        }
        self.open_store()
    }

    fn open_store(&self) -> Option<Arc<Store>> {
        self.store.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn store(&self) -> Result<Arc<Store>> {
        self.current_store().ok_or_else(HttpError::no_store)
    }

    pub fn wikis(&self) -> Result<&Wikis> {
        self.wikis.as_ref().ok_or_else(HttpError::no_wikis)
    }

    /// Switches to whatever store is now at the path, if that is another one. If it is unusable, the old one stays.
    pub fn follow_store(&self) {
        let mut seen = self.published.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(current) = self.open_store() else { return };
        let (path, looked) = (current.path(), self.started.elapsed());
        let published = Store::published_at(path);
        match (published != *seen).then(|| current.reopen()).transpose() {
            Ok(replacement) => {
                *seen = published;
                self.is_stale.store(false, Relaxed);
                if let Some(store) = replacement {
                    // Updates can come every second, and would fill the log.
                    if store.manifest().tables != current.manifest().tables {
                        log(format_args!(
                            "switched to the new {}: {} entities",
                            path.display(),
                            store.manifest().counts.entities
                        ));
                    }
                    *self.store.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(store));
                    self.metrics.store_switches.fetch_add(1, Relaxed);
                }
            }
            Err(error) if !self.is_stale.swap(true, Relaxed) => {
                log(format_args!("warning: keeping the old store: {error}"))
            }
            Err(_) => {}
        }
        let age = if self.is_stale.load(Relaxed) { RETRY_AGE } else { STORE_AGE };
        self.fresh_until.store((looked + age).as_micros() as u64, Relaxed);
    }

    /// Runs `work` off the threads that answer look-ups, in its turn in `queue`.
    pub async fn offload<T: Send + 'static>(
        self: &Arc<Self>,
        queue: &Arc<Semaphore>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (app, time) = (self.clone(), self.config.limits.request_time);
        let (deadline, _working) = (Instant::now() + time, Connection::current().working());
        let turn = timeout_at(deadline, queue.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| HttpError::busy(format!("the request's turn did not come within {time:?}")))?;
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&app)
        });
        let late = |_| {
            let message = format!("no answer within {time:?}: ask for less at a time; a write may still take effect");
            HttpError::new(StatusCode::SERVICE_UNAVAILABLE, message)
        };
        timeout_at(deadline, task).await.map_err(late)?.map_err(|_| HttpError::panicked())?
    }

    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.offload(&self.readers, work).await
    }

    pub async fn body(&self, body: Body) -> Result<Bytes> {
        crate::body::receive(body, &self.config.limits).await
    }

    pub fn check_batch(&self, count: usize, things: &str) -> Result<()> {
        let most = self.config.limits.batch;
        let error = || {
            HttpError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("a request has at most {most} {things}; send fewer at a time"),
            )
        };
        if count > most { Err(error()) } else { Ok(()) }
    }
}

/// Runs work that takes microseconds, which is less than handing it to another thread.
pub fn inline<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(HttpError::panicked()))
}
