//! Limits on the number of connections and on the memory of their bodies.
//!
//! When either runs out, connections that only wait for their client are closed to make room. So idle or stalled
//! clients never keep others out, and a request that the server is working on is never cut.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use crate::config::Limits;
use crate::response::{HttpError, Result};

/// A connection is not closed for a new one until it has had this long to send its request.
const GRACE: Duration = Duration::from_millis(100);

/// A body that has not moved for this long gives up its memory to any other.
const STALL: Duration = Duration::from_secs(1);

/// How long a body waits for memory, and how often room is looked for.
const PATIENCE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(10);

/// A body up to this size needs no reservation, since the limit on connections bounds such bodies.
pub const SMALL_BODY_BYTES: usize = 16 << 10;

tokio::task_local! {
    static CURRENT: Arc<Connection>;
}

pub struct Connections {
    pub most: usize,
    body_memory: usize,
    started: Instant,
    registry: Mutex<Registry>,
}

#[derive(Default)]
struct Registry {
    /// By id.
    open: HashMap<u64, Arc<Connection>>,
    next_id: u64,
    reserved_bytes: usize,
}

pub struct Connection {
    id: u64,
    all: Arc<Connections>,
    /// When the connection opened, or a request last began or was answered. Times count from the server's start.
    waiting_since: AtomicU64,
    /// As above, but also updated whenever more of a body arrives.
    moved_at: AtomicU64,
    /// How many [`Working`] guards exist for this connection.
    jobs: AtomicUsize,
    /// These two change only while the registry is locked.
    reserved_bytes: AtomicUsize,
    is_evicted: AtomicBool,
    eviction: Notify,
}

impl Connections {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let most = limits.connections.min(spare_descriptors()).max(1);
        Arc::new(Self { most, body_memory: limits.body_memory, started: Instant::now(), registry: Mutex::default() })
    }

    fn registry(&self) -> MutexGuard<'_, Registry> {
        self.registry.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    /// How many connections are open, and how many bytes their bodies have reserved.
    pub fn load(&self) -> (usize, usize) {
        let registry = self.registry();
        (registry.open.len(), registry.reserved_bytes)
    }

    /// Makes room for a new connection. It has to wait only if every open connection has a request in progress.
    pub async fn admit(self: &Arc<Self>) -> Arc<Connection> {
        while self.load().0 >= self.most && !self.evict_quietest() {
            tokio::time::sleep(RETRY).await;
        }
        let mut registry = self.registry();
        registry.next_id += 1;
        let connection = Arc::new(Connection {
            id: registry.next_id,
            all: self.clone(),
            waiting_since: self.now().into(),
            moved_at: self.now().into(),
            jobs: 0.into(),
            reserved_bytes: 0.into(),
            is_evicted: false.into(),
            eviction: Notify::new(),
        });
        registry.open.insert(connection.id, connection.clone());
        connection
    }

    /// Closes the connection whose client has been silent longest. False if none may be closed.
    pub fn evict_quietest(&self) -> bool {
        let (mut registry, now) = (self.registry(), self.now());
        let waiting = registry.waiting().filter(|connection| age(&connection.waiting_since, now) >= GRACE);
        let quietest = waiting.min_by_key(|connection| (connection.moved_at.load(Relaxed), connection.id)).cloned();
        quietest.inspect(|connection| registry.evict(connection)).is_some()
    }
}

fn age(time: &AtomicU64, now: u64) -> Duration {
    Duration::from_millis(now.saturating_sub(time.load(Relaxed)))
}

/// What the limit on open files leaves for connections once stores and wikis have their share.
fn spare_descriptors() -> usize {
    #[cfg(unix)]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        return usize::try_from(limit - (limit / 2).min(256)).unwrap_or(usize::MAX);
    }
    usize::MAX
}

impl Registry {
    fn waiting(&self) -> impl Iterator<Item = &Arc<Connection>> {
        self.open.values().filter(|connection| connection.jobs.load(Relaxed) == 0)
    }

    /// Its place and memory count as free at once, so that they go to whoever made the room.
    fn evict(&mut self, connection: &Connection) {
        self.open.remove(&connection.id);
        self.reserved_bytes -= connection.reserved_bytes.swap(0, Relaxed);
        connection.is_evicted.store(true, Relaxed);
        connection.eviction.notify_one();
    }
}

impl Connection {
    /// The connection whose request this task is answering.
    pub fn current() -> Arc<Self> {
        CURRENT.get()
    }

    /// Runs `exchange` until it ends or the connection is evicted.
    pub async fn serve(self: Arc<Self>, exchange: impl Future) {
        struct Listed<'a>(&'a Connection);
        impl Drop for Listed<'_> {
            fn drop(&mut self) {
                self.0.all.registry().open.remove(&self.0.id);
            }
        }
        let _listed = Listed(&self);
        tokio::select! {
            biased;
            _ = CURRENT.scope(self.clone(), exchange) => {}
            () = self.eviction.notified() => {}
        }
    }

    /// Notes that a request began or was answered.
    pub fn restart_clock(&self) {
        let now = self.all.now();
        self.waiting_since.store(now, Relaxed);
        self.moved_at.store(now, Relaxed);
    }

    /// Notes that more of a body arrived.
    pub fn note_progress(&self) {
        self.moved_at.store(self.all.now(), Relaxed);
    }

    pub fn working(self: Arc<Self>) -> Working {
        self.jobs.fetch_add(1, Relaxed);
        Working(self)
    }
}

/// While it lives, the client waits for the server, and the connection is not evicted.
pub struct Working(Arc<Connection>);

impl Drop for Working {
    fn drop(&mut self) {
        self.0.restart_clock();
        self.0.jobs.fetch_sub(1, Relaxed);
    }
}

/// Memory for one body, which is given back on drop.
pub struct Reservation {
    connection: Arc<Connection>,
    bytes: usize,
}

impl Reservation {
    /// For the current connection.
    pub async fn of(bytes: usize) -> Result<Self> {
        let mut reservation = Self { connection: Connection::current(), bytes: 0 };
        reservation.grow_to(bytes).await.map(|()| reservation)
    }

    pub async fn grow_to(&mut self, bytes: usize) -> Result<()> {
        let (started, memory) = (Instant::now(), self.connection.all.body_memory);
        // A body larger than all the memory gets all of it, since it would otherwise never be served.
        while bytes > SMALL_BODY_BYTES && !self.try_grow_to(bytes.min(memory)) {
            if started.elapsed() > PATIENCE {
                return Err(HttpError::busy(format!(
                    "other requests hold the {memory} bytes that the server has for bodies"
                )));
            }
            tokio::time::sleep(RETRY).await;
        }
        Ok(())
    }

    /// If memory is short, it is taken from bodies that have stalled or are more than twice as large.
    fn try_grow_to(&mut self, bytes: usize) -> bool {
        let (own, all) = (&self.connection, &self.connection.all);
        let (mut registry, now, extra) = (all.registry(), all.now(), bytes.saturating_sub(self.bytes));
        if own.is_evicted.load(Relaxed) {
            return false;
        }
        let held = |connection: &Connection| connection.reserved_bytes.load(Relaxed);
        let fits = |reserved: usize| extra <= all.body_memory - reserved;
        if !fits(registry.reserved_bytes) {
            let must_yield = |other: &&Arc<Connection>| {
                other.id != own.id && held(other) > 0 && (held(other) / 2 > bytes || age(&other.moved_at, now) >= STALL)
            };
            let mut others: Vec<_> = registry.waiting().filter(must_yield).cloned().collect();
            if !fits(registry.reserved_bytes - others.iter().map(|other| held(other)).sum::<usize>()) {
                return false;
            }
            others.sort_by_cached_key(|other| (other.moved_at.load(Relaxed), other.id));
            for other in others {
                if !fits(registry.reserved_bytes) {
                    registry.evict(&other);
                }
            }
        }
        registry.reserved_bytes += extra;
        own.reserved_bytes.fetch_add(extra, Relaxed);
        own.note_progress();
        self.bytes += extra;
        true
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.bytes == 0 {
            return;
        }
        let mut registry = self.connection.all.registry();
        if !self.connection.is_evicted.load(Relaxed) {
            registry.reserved_bytes -= self.bytes;
            self.connection.reserved_bytes.fetch_sub(self.bytes, Relaxed);
        }
    }
}
