//! wikimill over HTTP: look-ups, tables, usage, MediaWiki's usage API and a web page.
//!
//! `docs/server.md` is the manual, and `assets/openapi.json` describes every route.
//!
//! ```no_run
//! use wikimill_serve::{Config, Server};
//!
//! let server = Server::bind(Config { store: Some("wd".into()), ..Config::default() })?;
//! println!("http://{}", server.address());
//! server.run();
//! # Ok::<(), wikimill_serve::Error>(())
//! ```

mod api;
mod app;
mod assets;
mod body;
mod config;
mod connections;
mod guard;
#[cfg(feature = "fuzzing")]
mod in_process;
mod log;
mod mediawiki;
mod metrics;
mod origins;
mod params;
mod reconcile;
mod response;
mod routes;
mod server;
mod streaming;
mod wikibase;

pub use config::{Config, Limits};
#[cfg(feature = "fuzzing")]
pub use in_process::InProcess;
pub use server::Server;
pub use wikimill_operations::Error;
