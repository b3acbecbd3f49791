//! Empties the outboxes on a thread of its own, while the command fills them.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use wikimill_operations::Result;
use wikimill_operations::messages::counted;
use wikimill_operations::purge::Purging;

/// `drain` hears when `fill` has ended. `fill` can ask whether `drain` still runs.
pub fn draining_beside<T>(
    drain: impl FnOnce(&AtomicBool) -> Result<u64> + Send,
    fill: impl FnOnce(&dyn Fn() -> bool) -> Result<T>,
) -> Result<(T, Result<u64>)> {
    let is_closing = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let draining = scope.spawn(|| drain(&is_closing));
        let filled = catch_unwind(AssertUnwindSafe(|| fill(&|| !draining.is_finished())));
        is_closing.store(true, SeqCst);
        let filled = filled.unwrap_or_else(|panic| resume_unwind(panic));
        let drained = draining.join().unwrap_or_else(|panic| resume_unwind(panic));
        Ok((filled?, drained))
    })
}

pub fn purging_beside<T>(purging: &Purging<'_>, fill: impl FnOnce(&dyn Fn() -> bool) -> Result<T>) -> Result<T> {
    let purge = |is_closing: &AtomicBool| purging.run(is_closing, &|warning| say!("warning: {warning}"));
    // A long outbox must not hold up the report of a failure, or the restart that follows it.
    let (filled, purged) = draining_beside(purge, |goes_on| fill(goes_on).inspect_err(|_| purging.abandon()))?;
    say!("Purged {}", counted(purged?, "page"));
    Ok(filled)
}
