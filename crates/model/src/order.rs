//! Removing repeats and grouping, without losing the order in which things first came.

use std::hash::Hash;

use hashbrown::{HashMap, HashSet};

/// Up to this many, comparing with each is quicker than hashing.
const FEW: usize = 32;

/// Keeps the first of equal members within each run that has one `key`.
#[inline]
pub fn drop_repeats<T: Copy + Eq + Hash, K: PartialEq>(members: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let (mut kept, mut run, mut beyond_few) = (0, 0, HashSet::new());
    for at in 0..members.len() {
        let member = members[at];
        if key(&member) != key(&members[run]) {
            run = kept;
        }
        if !members[run..kept.min(run + FEW)].contains(&member) && (kept < run + FEW || beyond_few.insert(member)) {
            members[kept] = member;
            kept += 1;
        }
    }
    members.truncate(kept);
}

/// Brings the members with one `key` together, where the first of them is.
pub fn group_in_order<T>(members: &mut [T], key: impl Fn(&T) -> u32) {
    let (mut seen, mut may_recur) = ([0u64; 256], false);
    for run in members.chunk_by(|a, b| key(a) == key(b)) {
        let (word, bit) = (&mut seen[key(&run[0]) as usize / 64 % 256], 1 << (key(&run[0]) % 64));
        may_recur |= *word & bit != 0;
        *word |= bit;
    }
    if may_recur {
        let firsts = HashMap::<_, _>::from_iter(members.iter().map(&key).zip(0..members.len()).rev());
        members.sort_by_key(|member| firsts[&key(member)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_agree_with_plain_loops() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut members = Vec::from_iter((0..rng.usize(..300)).map(|_| (rng.u32(..3) << 14, rng.u8(..60))));
            let mut expected: Vec<(u32, u8)> = Vec::new();
            for member in &members {
                let end = expected.iter().rposition(|it| it.0 == member.0).map_or(expected.len(), |last| last + 1);
                if !expected.contains(member) {
                    expected.insert(end, *member);
                }
            }
            group_in_order(&mut members, |member| member.0);
            drop_repeats(&mut members, |member| member.0);
            assert_eq!(members, expected);
        }
    }
}
