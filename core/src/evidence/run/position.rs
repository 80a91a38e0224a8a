//! Where a statement is in its file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Position {
    /// Every statement that starts on this line.
    Line(u32),
    /// A line and a column.
    Statement(u32, u32),
}

impl Position {
    pub fn line(self) -> u32 {
        let (Self::Line(line) | Self::Statement(line, _)) = self;
        line
    }
}
