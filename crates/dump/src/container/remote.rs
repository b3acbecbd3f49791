//! An input that is read from elsewhere as it is converted, and never saved.

use std::fmt;
use std::io::Read;
use std::sync::Arc;

use super::shared_sha1::SharedSha1;
use super::source::Source;

/// Gives the bytes from an offset on. Its reader reports any failure, and makes its own attempts to get past one.
pub type ReadFrom = dyn Fn(u64) -> Box<dyn Read + Send> + Send + Sync;

#[derive(Clone)]
pub struct Remote {
    pub name: String,
    /// Without one, it is read like a pipe.
    pub size: Option<u64>,
    /// What it must turn out to have, in the form of [`Checksum::finish`](super::Checksum::finish).
    pub checksum: String,
    pub read_from: Arc<ReadFrom>,
}

impl fmt::Debug for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl Remote {
    pub(super) fn from(&self, offset: u64, sha1: Option<&Arc<SharedSha1>>) -> Source {
        let mut source = Source::new((self.read_from)(offset));
        source.offset = offset;
        match sha1 {
            Some(sha1) => source.offering_to(sha1),
            None => source,
        }
    }
}
