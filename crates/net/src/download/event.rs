//! Progress of a download.

/// What a download is doing, for a progress display.
#[derive(Debug)]
pub enum Event<'a> {
    /// Reading back what an earlier run wrote.
    Checking {
        name: &'a str,
        size: u64,
    },
    Receiving {
        name: &'a str,
        from: u64,
        size: Option<u64>,
    },
    /// How far into the file the latest of those two has come.
    At(u64),
    Note(String),
}
