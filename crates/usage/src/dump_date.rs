//! When a table was dumped, so that an older dump does not replace a newer one.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The factor that turns `YYYYMMDD` into `YYYYMMDD000000`.
const DAY: u64 = 1_000_000;

/// The two times that a dump file can give. Either may be missing.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct DumpDate {
    /// The day on which the run of dumps began, from the file's name: `YYYYMMDD`.
    pub run: Option<u64>,
    /// From the dump's last line: `YYYYMMDDhhmmss`.
    pub completed: Option<u64>,
}

impl DumpDate {
    /// The time in a line like `-- Dump completed on 2025-03-01  9:05:00`.
    pub fn completion_time(line: &[u8]) -> Option<u64> {
        let words = str::from_utf8(line).ok()?.split(|letter: char| !letter.is_ascii_digit());
        let mut numbers = words.filter_map(|digits| digits.parse::<u16>().ok().map(u64::from));
        let (year, month, day) = (numbers.next()?, numbers.next()?, numbers.next()?);
        let clock = numbers.chain([0; 3]).take(3);
        Some([month, day].into_iter().chain(clock).fold(year, |time, part| time * 100 + part))
    }

    pub fn is_known(self) -> bool {
        self.day().is_some()
    }

    fn day(self) -> Option<u64> {
        self.completed.map(|time| time / DAY).or(self.run)
    }

    /// Whether this dump is older than `other`, or `false` if either has no date. A run of dumps takes days, so start
    /// and completion times are compared with each other only as a last resort.
    pub fn is_before(self, other: Self) -> bool {
        let pairs = [self.completed.zip(other.completed), self.run.zip(other.run), self.day().zip(other.day())];
        pairs.into_iter().flatten().next().is_some_and(|(own, other)| own < other)
    }
}

impl fmt::Display for DumpDate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = |number: u64| (number / 10_000, number / 100 % 100, number % 100);
        let Some((year, month, day)) = self.day().map(parts) else { return formatter.write_str("an unknown day") };
        write!(formatter, "{year}-{month:02}-{day:02}")?;
        match self.completed.map(|time| parts(time % DAY)) {
            Some((hour, minute, second)) => write!(formatter, " {hour:02}:{minute:02}:{second:02}"),
            None => Ok(()),
        }
    }
}
