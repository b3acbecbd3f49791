//! Progress of a download.

/// What a download is doing, for a progress display.
#[derive(Debug)]
pub enum Event<'a> {
    /// The checksum of a file from an earlier run is being computed.
    Checking {
        name: &'a str,
        size: u64,
    },
    Receiving {
        name: &'a str,
        from: u64,
        size: Option<u64>,
    },
    /// How many bytes of the file have been checked or received.
    At(u64),
    Note(String),
}
