//! What a night leaves behind: its state, its artifacts, its metrics and its report.

mod artifacts;
mod comparison;
mod ledger;
pub mod metrics;
pub mod report;
mod secrets;
mod state;

pub use artifacts::{Artifacts, INTERRUPTED, is_live, runs};
pub use comparison::{Comparison, Conclusion};
pub use ledger::{Call, Role, Usage};
pub use nightshift_text::reply::Status;
pub use secrets::{MASK, SECRET_FILES, Secrets, is_secret_file};
pub use state::{Attempt, Carried, Phase, StageRecord, State, TaskRecord, TaskState};

pub fn cut(text: &str, chars: usize) -> String {
    text.char_indices().nth(chars).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// The last lines, and a count of those before them.
pub fn tail(text: &str, most: usize) -> String {
    let mut last: Vec<_> = text.lines().rev().take(most).map(|line| cut(line, 2000)).collect();
    last.extend(
        text.lines().count().checked_sub(most + 1).map(|rest| format!("[{} earlier lines are left out]", rest + 1)),
    );
    last.reverse();
    last.join("\n")
}
