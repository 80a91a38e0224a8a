//! What the shards of a run add up to, and what that says of a behavior that is missing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::shard::Outcome;
use crate::api::inspect::Absence;
use crate::committed::{Env, Identity};
use crate::policy::CodeRule;

/// A capture's line in a shard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub identity: Identity,
    pub shard: u32,
    pub offset: u64,
    pub length: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Captured {
    pub name: String,
    pub test: Option<String>,
    pub sample: Sample,
    /// Other values that the same test gave, in another attempt or another shard.
    pub rivals: Vec<Sample>,
    /// The last attempt of its test did not capture it.
    pub is_orphan: bool,
    /// Its test ended in a way that lets it be relied on.
    pub is_vouched_for: bool,
    pub is_masked: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuleUse {
    pub rule: String,
    pub values: u32,
    pub behaviors: Vec<String>,
    /// The replacement looks like `<THIS>`, so that a reader can tell that it is one.
    pub placeholder: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    /// Sorted by name.
    pub captures: Vec<Captured>,
    /// The path and the environment of each shard.
    pub shards: Vec<(String, Env)>,
    /// Sorted by test.
    pub outcomes: Vec<(String, Outcome)>,
    pub(super) whole: BTreeSet<String>,
    /// Suites that failed or recorded nothing.
    pub(super) troubled: BTreeSet<String>,
    pub narrowed: bool,
    /// Why the capture cannot be taken as whole.
    pub problems: Vec<String>,
    pub code_rules: BTreeMap<String, Vec<CodeRule>>,
    pub rule_uses: Vec<RuleUse>,
    pub masked_values: u32,
    pub masked_behaviors: u32,
}

impl Evidence {
    pub fn captured(&self, name: &str) -> Option<&Captured> {
        self.captures
            .binary_search_by(|captured| captured.name.as_str().cmp(name))
            .ok()
            .map(|index| &self.captures[index])
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.outcomes.iter().filter(|(_, other)| *other == outcome).count()
    }

    pub fn is_whole_project(&self) -> bool {
        self.whole.contains("") && !self.narrowed
    }

    fn outcome(&self, test: &str) -> Option<Outcome> {
        let place = |id| self.outcomes.binary_search_by(|(known, _)| known.as_str().cmp(id)).ok();
        enclosing_ids(test).find_map(place).map(|index| self.outcomes[index].1)
    }

    /// Whether what this test captured may be relied on.
    pub(super) fn vouches_for(&self, test: Option<&str>) -> bool {
        test.is_none_or(|test| match self.outcome(test) {
            Some(outcome) => matches!(outcome, Outcome::Passed | Outcome::Skipped | Outcome::Xfailed),
            // A suite's own captures have an outcome only if it failed.
            None => test.strip_suffix("::").is_some_and(|suite| !suite.contains(':')),
        })
    }

    /// Explains the missing behaviors of a test. None means that they are really gone.
    pub fn absences(&self) -> impl Fn(Option<&str>) -> Option<Absence> {
        let any = |wanted| self.outcomes.iter().any(|&(_, outcome)| absence_of(outcome) == Some(wanted));
        let troubled = !self.problems.is_empty() || any(Absence::Failed);
        let unattributed = [Absence::Skipped, Absence::Deselected].into_iter().find(|&absence| any(absence));
        move |test| match test.and_then(|test| self.outcome(test)) {
            Some(outcome) => absence_of(outcome),
            // The test may have been renamed, and be the one that failed.
            None if troubled || enclosing_ids(test.unwrap_or_default()).any(|id| self.troubled.contains(id)) => {
                Some(Absence::Failed)
            }
            None if !enclosing_ids(test.unwrap_or_default()).any(|id| self.whole.contains(id)) => {
                Some(Absence::Deselected)
            }
            None => unattributed.filter(|_| test.is_none()),
        }
    }
}

fn absence_of(outcome: Outcome) -> Option<Absence> {
    match outcome {
        Outcome::Passed => None,
        Outcome::Deselected => Some(Absence::Deselected),
        Outcome::Skipped | Outcome::Xfailed => Some(Absence::Skipped),
        Outcome::Failed | Outcome::Error | Outcome::Unreached => Some(Absence::Failed),
    }
}

/// The id itself, then its function, class, file and folders, then the empty id.
fn enclosing_ids(test: &str) -> impl Iterator<Item = &str> {
    let ends =
        (0..test.len()).rev().filter(|&end| matches!(test.as_bytes()[end..], [b'/' | b'[', ..] | [b':', b':', ..]));
    [test.len()].into_iter().chain(ends).chain([0]).map(|end| &test[..end])
}
