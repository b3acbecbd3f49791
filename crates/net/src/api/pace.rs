//! Keeps within a limit such as "30 a minute".

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub struct Pace {
    pub most: usize,
    period: Duration,
    /// When each of the latest was used.
    uses: VecDeque<Instant>,
}

impl Pace {
    pub fn new(most: usize, period: Duration) -> Self {
        Self { most: most.max(1), period, uses: VecDeque::new() }
    }

    /// Sleeps until so many more are allowed, and counts them.
    pub fn wait_for(&mut self, count: usize) {
        while let Some(oldest) = self.uses.front()
            && (self.uses.len() + count > self.most || oldest.elapsed() > self.period)
        {
            std::thread::sleep(self.period.saturating_sub(oldest.elapsed()));
            self.uses.pop_front();
        }
        self.uses.extend(std::iter::repeat_n(Instant::now(), count));
    }
}
