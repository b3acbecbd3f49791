//! Why a download stopped, and what to do about it.

use std::path::PathBuf;

use bytesize::ByteSize;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{url} does not exist; check the dump's name and --mirror")]
    NotFound { url: String },
    #[error("{url} lists no finished {dump} dump with a checksum; check the name, or try another --date or --mirror")]
    NoRelease { url: String, dump: String },
    #[error("{url}: {cause}; check --mirror, or try another")]
    Refused { url: String, cause: String },
    #[error("{url}: {cause}; gave up at attempt {attempts}. Run the same command again to continue")]
    GaveUp { url: String, cause: String, attempts: u32 },
    #[error(
        "{name} needs another {}, and {} has {} free; make room, or choose another directory with -o",
        ByteSize(*needed), directory.display(), ByteSize(*free)
    )]
    NoSpace { name: String, directory: PathBuf, needed: u64, free: u64 },
    #[error(
        "{url} arrived with the checksum {found}, not the published {published}, and was deleted; \
         run the command again, or try another --mirror"
    )]
    WrongChecksum { url: String, published: String, found: String },
    #[error("{} exists and does not have the published checksum; move or delete it to download it again", path.display())]
    InTheWay { path: PathBuf },
    #[error(
        "{url} has no published SHA-1, so it cannot be checked as it is read; fetch it with `wikimill download {dump}` first"
    )]
    NoSha1 { url: String, dump: String },
    #[error("another process is downloading {}; wait for it, or stop it", path.display())]
    Busy { path: PathBuf },
    #[error(transparent)]
    Disk(#[from] wikimill_disk::Error),
}

impl Error {
    /// The error for a file or directory that the mirror answered with 403, 404 or 410.
    pub(super) fn absent(url: String, status: u16) -> Self {
        if status == 403 {
            let cause = "the server answered HTTP 403, so it lacks this or refuses this client (see --contact)".into();
            return Self::Refused { url, cause };
        }
        Self::NotFound { url }
    }
}
