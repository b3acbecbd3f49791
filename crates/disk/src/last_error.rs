//! The latest failure of a job that runs unattended, kept in the directory that it works on.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::publish::Format;

const FORMAT: Format = Format { name: "wikimill-last-error", version: 1 };
const FILE: &str = "last-error";

/// Seconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastError {
    /// Seconds since 1970.
    pub time: u64,
    pub message: String,
}

impl LastError {
    /// It does its best. The failure to report is the first one, which may well be a full disk.
    pub fn record(directory: &Path, message: &str) {
        let _ = FORMAT.write_manifest(&directory.join(FILE), &Self { time: now(), message: message.to_owned() });
    }

    pub fn of(directory: &Path) -> Option<Self> {
        FORMAT.read_manifest(&directory.join(FILE)).ok()
    }
}
