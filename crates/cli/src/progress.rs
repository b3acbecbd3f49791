//! Progress on standard error: a bar on a terminal, an occasional plain line in a log.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use indicatif::{HumanBytes, HumanCount, HumanDuration, ProgressBar, ProgressState, ProgressStyle};

/// Rare enough that a job of many hours leaves a readable log, and a short one leaves nothing.
const SECONDS_BETWEEN_LINES: u64 = 30;

/// One phase of a job. Any thread may advance it, and dropping it clears the bar.
pub struct Progress {
    bar: ProgressBar,
    unit: Unit,
    lines_printed: AtomicU64,
}

#[derive(Clone, Copy)]
enum Unit {
    Bytes,
    Named(&'static str),
}

impl Progress {
    /// A phase that is measured in bytes.
    pub fn bytes(phase: &str, total: Option<u64>) -> Self {
        Self::start(phase, total, Unit::Bytes)
    }

    /// A phase that counts `things`, such as "entities".
    pub fn count(phase: &str, total: Option<u64>, things: &'static str) -> Self {
        Self::start(phase, total, Unit::Named(things))
    }

    fn start(phase: &str, total: Option<u64>, unit: Unit) -> Self {
        // A file's name and the figures leave no room for a bar on the same line.
        let template = if total.is_some() { "{prefix}\n[{wide_bar}] {status}" } else { "{prefix} {spinner} {status}" };
        let status = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = out.write_str(&unit.status(state.pos(), state.len(), state.per_sec()));
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = total
            .map_or_else(ProgressBar::no_length, ProgressBar::new)
            .with_prefix(wikimill_model::text::message(phase));
        bar.set_style(style.progress_chars("=> ").with_key("status", status));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self { bar, unit, lines_printed: AtomicU64::new(0) }
    }

    /// Starts from `done`, which an earlier run did and which so does not count towards the rate.
    pub fn resumed_at(self, done: u64) -> Self {
        self.bar.set_position(done);
        self.bar.reset_eta();
        self
    }

    /// Sets how much is done so far.
    pub fn set(&self, done: u64) {
        self.bar.set_position(done);
        let due = self.bar.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if self.bar.is_hidden() && self.lines_printed.fetch_max(due, Relaxed) < due {
            let status = self.unit.status(done, self.bar.length(), self.bar.per_sec());
            self.note(&format!("{}: {status}", self.bar.prefix()));
        }
    }

    /// Prints a line without tearing the bar.
    pub fn note(&self, line: &str) {
        self.bar.suspend(|| say!("{line}"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Unit {
    fn amount(self, amount: u64) -> String {
        match self {
            Self::Bytes => HumanBytes(amount).to_string(),
            Self::Named(_) => HumanCount(amount).to_string(),
        }
    }

    fn status(self, done: u64, total: Option<u64>, per_second: f64) -> String {
        let (amount, rate) = (self.amount(done), self.amount(per_second as u64));
        let things = if let Self::Named(things) = self { format!(" {things}") } else { String::new() };
        let Some(total) = total else { return format!("{amount}{things}, {rate}/s") };
        let mut status = format!("{amount} of {}{things}, {rate}/s", self.amount(total));
        if per_second >= 1.0 {
            let left = Duration::from_secs(total.saturating_sub(done) / per_second as u64);
            status += &format!(", {} left", HumanDuration(left));
        }
        status
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_left_needs_a_total_and_a_rate() {
        assert_eq!(Unit::Bytes.status(1024, Some(11264), 1024.0), "1.00 KiB of 11.00 KiB, 1.00 KiB/s, 10 seconds left");
        assert_eq!(Unit::Bytes.status(0, Some(5), 0.0), "0 B of 5 B, 0 B/s");
        assert_eq!(Unit::Named("rows").status(1500, None, 20.0), "1,500 rows, 20/s");
    }
}
