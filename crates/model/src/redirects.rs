//! Follows chains of redirects of any length, between entities or between pages.

use std::hash::Hash;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

/// Bots fix double redirects, so real chains end within this many steps and never need the cache or its lock.
const UNCACHED_STEPS: usize = 8;

/// Caches where long chains end, so that following a chain from each of its members takes linear time in total.
pub struct RedirectChains<Key, End> {
    ends: Mutex<HashMap<Key, Option<End>>>,
}

impl<Key, End> Default for RedirectChains<Key, End> {
    fn default() -> Self {
        Self { ends: Mutex::default() }
    }
}

impl<Key: Copy + Eq + Hash, End: Copy> RedirectChains<Key, End> {
    /// Calls `step` from `key` on until it returns `Break`. Returns `None` if the chain is a cycle.
    ///
    /// Results are cached, so every call must pass a `step` that follows the same redirects.
    #[inline]
    pub fn follow<E>(
        &self,
        mut key: Key,
        step: impl Fn(Key) -> Result<ControlFlow<End, Key>, E>,
    ) -> Result<Option<End>, E> {
        for _ in 0..UNCACHED_STEPS {
            match step(key)? {
                ControlFlow::Continue(next) => key = next,
                ControlFlow::Break(end) => return Ok(Some(end)),
            }
        }
        self.follow_cached(key, step)
    }

    #[cold]
    fn follow_cached<E>(
        &self,
        mut key: Key,
        step: impl Fn(Key) -> Result<ControlFlow<End, Key>, E>,
    ) -> Result<Option<End>, E> {
        let mut ends = self.ends.lock().unwrap_or_else(PoisonError::into_inner);
        let mut visited = hashbrown::HashSet::new();
        let end = loop {
            if let Some(&end) = ends.get(&key) {
                break end;
            }
            if !visited.insert(key) {
                break None;
            }
            match step(key)? {
                ControlFlow::Continue(next) => key = next,
                ControlFlow::Break(end) => break Some(end),
            }
        };
        ends.extend(visited.into_iter().map(|key| (key, end)));
        Ok(end)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn every_member_of_a_chain_finds_its_end_in_few_steps() {
        const LENGTH: u32 = 10_000;
        for (after_last, end) in [(ControlFlow::Break(LENGTH), Some(LENGTH)), (ControlFlow::Continue(LENGTH / 2), None)]
        {
            let (chains, steps) = (RedirectChains::default(), Cell::new(0));
            let step = |key| {
                steps.set(steps.get() + 1);
                Ok::<_, ()>(if key < LENGTH { ControlFlow::Continue(key + 1) } else { after_last })
            };
            assert!((0..=LENGTH).rev().all(|key| chains.follow(key, step) == Ok(end)));
            assert!(steps.get() < 10 * LENGTH);
        }
    }
}
