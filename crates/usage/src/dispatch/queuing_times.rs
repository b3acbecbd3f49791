//! When the messages of one outbox were queued, in a few numbers however many messages there are.

use serde::{Deserialize, Serialize};

const MOST_MARKS: usize = 16;

/// Ascending pairs of a cursor and a time. Messages from that cursor on were queued then or later.
#[derive(Default, Serialize, Deserialize)]
pub struct QueuingTimes(Vec<(u64, u64)>);

impl QueuingTimes {
    /// Notes that messages follow the `last` one so far.
    pub fn add(&mut self, acknowledged: u64, last: u64, now: u64) {
        let marks = &mut self.0;
        marks.push((last + 1, now));
        marks.drain(..marks.partition_point(|mark| mark.0 <= acknowledged + 1).saturating_sub(1));
        if marks.len() > MOST_MARKS {
            let closest = (1..marks.len() - 1).min_by_key(|&at| marks[at + 1].1.saturating_sub(marks[at - 1].1));
            marks.remove(closest.expect("there are many"));
        }
    }

    /// It may be too early, but is never too late.
    pub fn of(&self, cursor: u64) -> Option<u64> {
        self.0.iter().rfind(|mark| mark.0 <= cursor).map(|mark| mark.1)
    }
}
