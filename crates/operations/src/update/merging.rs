//! Merges large layers on a thread of its own, so that following never waits for them.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use wikimill_disk::{LastError, Resources};
use wikimill_ingest::{Event, Observer, merge_large_layers};

/// Smaller layers together are merged in about a second.
pub const LARGE_LAYER_TRIPLES: u64 = 2_000_000;

const BETWEEN_LOOKS: Duration = Duration::from_secs(5);

/// The likely cause is a full disk, and each attempt fills it again.
const AFTER_FAILURE: Duration = Duration::from_secs(600);

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// A merge that is under way when `follow` ends is given up, and the next update makes it.
pub fn merging_beside<T>(store: &Path, resources: &Resources, observe: Observer<'_>, follow: impl FnOnce() -> T) -> T {
    let half = Resources { memory: resources.memory / 2, threads: resources.threads.div_ceil(2), ..resources.clone() };
    let (has_ended, (running, ended)) = (&AtomicBool::new(false), channel::<()>());
    std::thread::scope(|scope| {
        let _until_return = (running, SetOnDrop(has_ended));
        scope.spawn(move || {
            let mut pause = Duration::ZERO;
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = match merge_large_layers(store, LARGE_LAYER_TRIPLES, &half, &|_| !has_ended.load(Relaxed)) {
                    Err(error) if !has_ended.load(Relaxed) => {
                        let message = format!("could not merge the layers: {error}");
                        LastError::record(store, &message);
                        observe(Event::Notice(&format!("warning: {message}")));
                        AFTER_FAILURE
                    }
                    _ => BETWEEN_LOOKS,
                };
            }
        });
        follow()
    })
}
