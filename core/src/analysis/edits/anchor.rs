//! Where a changed line is, for a run that sees only the working tree.

use std::ops::Range;

use super::hunks::{Group, Hunk};
use crate::evidence::run::position::Position;

pub enum Anchor {
    Statement(Position),
    TopLevel(Position),
    Deletion(Deletion),
    /// Carries its line in the base.
    TopLevelDeletion(u32),
    Data,
}

pub struct Deletion {
    /// In the base, from the first deleted statement up to the next one that stays.
    pub old_lines: Range<u32>,
    column: u32,
    next: Option<Position>,
    /// The statement before it in its block, or else the one that opens the block.
    previous: Option<Position>,
}

impl Deletion {
    pub fn new([before, now]: [&Group; 2], hunk: &Hunk) -> Self {
        let (first, column) = (hunk.before[0].line, hunk.before[0].column);
        let (earlier, later) = now.split_at(hunk.region.new.start);
        Self {
            old_lines: first..before.get(hunk.region.old.end).map_or(first, |next| next.line),
            column,
            next: later.first().filter(|next| next.column == column).map(|next| next.position()),
            previous: earlier.iter().rfind(|statement| statement.column <= column).map(|it| it.position()),
        }
    }

    /// The statement that runs when the place of the deletion is passed. None if the whole function is gone.
    pub fn beside(&self, old_text: &str) -> Option<Position> {
        // An `else` is no statement, so only the indentation shows that the next one is in another block.
        let mut between =
            old_text.lines().skip(self.old_lines.start as usize).take(self.old_lines.len().saturating_sub(1));
        let is_in_block =
            |line: &str| line.trim().is_empty() || line.len() - line.trim_start().len() >= self.column as usize;
        if between.all(is_in_block) { self.next.or(self.previous) } else { self.previous }
    }
}
