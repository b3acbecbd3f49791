//! What to serve, to whom, and within which limits.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone)]
pub struct Config {
    pub store: Option<PathBuf>,
    /// Created if it is missing and writes are on.
    pub wikis: Option<PathBuf>,
    /// An address and a port; port 0 picks a free one.
    pub listen: String,
    /// Writes need it as a bearer token, and are off without one.
    pub token: Option<String>,
    /// The names by which the server may be addressed, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    /// The other origins whose pages may use the server, such as `http://127.0.0.1:3333`. `*` is all.
    pub origins: Vec<String>,
    pub threads: usize,
    pub limits: Limits,
    /// How many aspects a page may use before it counts as using all.
    pub usage_limits: wikimill_usage::Limits,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            store: None,
            wikis: None,
            listen: "127.0.0.1:8080".into(),
            token: None,
            hosts: Vec::new(),
            origins: Vec::new(),
            threads: wikimill_disk::available_threads(),
            limits: Limits::default(),
            usage_limits: wikimill_usage::Limits::WIKIBASE,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Open connections. The process's limit on open files may lower it.
    pub connections: usize,
    /// One request's body.
    pub body_bytes: usize,
    /// The bodies of all requests and responses together, in bytes.
    pub body_memory: usize,
    /// Keys, updates or changes in one request.
    pub batch: usize,
    /// For sending a request, for answering one that is not a table, and for a pause in reading a table.
    pub request_time: Duration,
    pub table_time: Duration,
    /// Tables under way at once.
    pub tables: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 1000,
            body_bytes: 8 << 20,
            body_memory: 128 << 20,
            batch: 10_000,
            request_time: Duration::from_secs(30),
            table_time: Duration::from_secs(3600),
            tables: 2,
        }
    }
}
