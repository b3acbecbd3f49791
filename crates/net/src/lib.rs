//! Everything that wikimill asks of the network: downloads, event streams, posts and MediaWiki's API.
//!
//! All of it goes through one [`Client`], and waits between attempts as one [`Backoff`] says.

pub mod api;
mod client;
pub mod download;
mod proxy;
mod reply;
mod retry;
pub mod stream;
mod tls;
mod url;

pub use client::{Client, Contact, Settings};
pub use retry::{Backoff, Failure};
pub use url::Url;
