//! Lines, the rows that exploding a column makes of one entity: one for each statement, and each member that it leads to.

use std::ops::Range;

use wikimill_model::Lists;
use wikimill_store::Facts;

use super::choose::{self, Gaps};
use crate::plan::{Choice, Reading};
use crate::syntax::Pick;

#[derive(Clone, Copy)]
pub struct Line {
    /// Its entity's.
    pub row: u32,
    /// Its group of statements and its value on the exploded path. Absent if the line only carries a gap.
    origin: Option<(u32, u32)>,
    /// The line of the next node that it stands for, if the path goes on.
    pub next: u32,
}

/// The statements that make lines together: each alone, or with a pick all that tied.
pub struct Groups {
    pub statements: Lists<u32>,
    /// For each row, the numbers of its groups.
    of_rows: Lists<()>,
}

impl Groups {
    pub fn new(choice: &Choice, chosen: &Lists<u32>) -> Self {
        let (is_picked, mut of_rows) = (choice.step.pick != Pick::All, Lists::default());
        for list in chosen.iter() {
            of_rows.members.extend(std::iter::repeat_n((), if is_picked { 1 } else { list.len() }));
            of_rows.end_list();
        }
        let statements = if is_picked { chosen.clone() } else { choose::each_alone(chosen.iter().flatten().copied()) };
        Self { statements, of_rows }
    }

    /// Makes a line for each of the `leading` values of each group, or for each line that it has `onward`.
    /// Also gives the lines that carry `gaps`, and adds each row's lines to `of_rows`. `None` if they pass `limit` bytes.
    pub fn lines(
        &self,
        leading: &Lists<u32>,
        onward: impl Fn(usize) -> Option<Range<usize>>,
        gaps: &Gaps,
        limit: usize,
        of_rows: &mut Lists<()>,
    ) -> Option<(Vec<Line>, Gaps)> {
        let (mut lines, mut carried, mut gaps) = (Vec::new(), Gaps::new(), gaps.iter().peekable());
        for (row, groups) in (0..).zip(self.of_rows.ranges()) {
            let before = lines.len();
            for (group, at) in groups.flat_map(|group| leading.range(group).map(move |at| (group as u32, at))) {
                let origin = Some((group, leading.members[at]));
                lines.extend(onward(at).unwrap_or(0..1).map(|next| Line { row, origin, next: next as u32 }));
                // Each line gets at least a cell's bounds, so this stops only what would be too large anyway.
                if lines.len() * size_of::<[u32; 2]>() > limit {
                    return None;
                }
            }
            while let Some(&(_, gap)) = gaps.next_if(|gap| gap.0 == row) {
                carried.push((lines.len() as u32, gap));
                lines.push(Line { row, origin: None, next: 0 });
            }
            of_rows.members.extend(std::iter::repeat_n((), lines.len() - before));
            of_rows.end_list();
        }
        Some((lines, carried))
    }

    /// For each line, the values that a column takes: the line's own where it reads the same as the `leader`, and
    /// otherwise those of the line's statement.
    pub fn values_of(&self, facts: &Facts, reading: &Reading, leader: &Reading, lines: &[Line]) -> Lists<u32> {
        if reading.qualifier == leader.qualifier {
            let mut values = Lists::default();
            for line in lines {
                values.members.extend(line.origin.map(|(_, value)| value));
                values.end_list();
            }
            return values;
        }
        let mut values = choose::values_of(facts, reading, &self.statements);
        values.end_list();
        let empty = values.count() - 1;
        values.rearrange(lines.iter().map(|line| line.origin.map_or(empty, |(group, _)| group as usize)));
        values
    }
}
