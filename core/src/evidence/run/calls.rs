//! What a run knows of the calls that its tests made.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::hash::Digest;

/// Stands in a baseline where the test would, since a call belongs to none.
pub const SOURCE: &str = "(recorded calls)";
/// Ends the name of a shard in which tests were run once more.
pub const REPEAT_SUFFIX: &str = ".repeat.jsonl";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CallCounts {
    pub behaviors: u32,
    /// Left out, because they do not come out the same each time.
    pub varying: u32,
    /// Left out, because their function has enough.
    pub over_cap: u32,
    /// How many of `code_lines` the new behaviors run. Both are 0 unless tests were repeated.
    pub lines_run: u32,
    pub code_lines: u32,
}

/// What came of running tests once more.
#[derive(Default)]
pub struct Repeats {
    pub tests: BTreeSet<String>,
    /// By name.
    pub calls: BTreeMap<String, Repeated>,
}

#[derive(Default)]
pub struct Repeated {
    pub fingerprints: BTreeSet<Digest>,
    pub lines: BTreeSet<u32>,
}

/// Numbers of calls that were never approved, by their test.
#[derive(Default)]
pub struct Unsettled {
    /// These tests must be repeated, to tell whether the calls vary.
    pub to_repeat: BTreeMap<String, u32>,
    /// These were repeated, and the calls did not come again.
    pub not_again: BTreeMap<String, u32>,
}
