//! What the shards of a run add up to, and what that says of a behavior that is missing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::calls::{self, CallCounts, Unsettled};
use super::shard::{LoadedCopy, Outcome};
use crate::base::api::inspect::Absence;
use crate::evidence::committed::{Approved, Env, Identity};
use crate::settings::policy::{CodeRule, Encoder};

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
    pub other_values: Vec<Sample>,
    /// Its test also ended without capturing it: in the last attempt, or in another job of a matrix.
    pub is_sometimes_missing: bool,
    /// Its test ended in a way that lets it be relied on.
    pub is_vouched_for: bool,
    pub is_masked: bool,
    /// It is a recorded call, and `test` is only one of those that made it.
    pub is_call: bool,
}

impl Captured {
    /// What its baseline names in the place of a test.
    pub fn source(&self) -> Option<&str> {
        if self.is_call { Some(calls::SOURCE) } else { self.test.as_deref() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuleUse {
    pub rule: String,
    pub values: u32,
    pub behaviors: Vec<String>,
    /// The replacement looks like `<THIS>`, so that a reader can tell that it is one.
    pub placeholder: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ShardFile {
    pub path: String,
    pub env: Env,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TestOutcome {
    pub id: String,
    pub outcome: Outcome,
}

/// Why the shards of a run cannot be taken as whole.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ShardProblem {
    /// A shard has no closing record.
    Unclosed,
    /// Two captures have this name.
    Duplicate { name: String, first: Option<String>, second: Option<String> },
    /// `why` is the message that the test was given.
    Refused { test: String, why: String },
}

/// The seal holds this in an encoding that does not describe itself. Raise `seal::LAYOUT` when a field changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    /// Sorted by name.
    pub captures: Vec<Captured>,
    pub shards: Vec<ShardFile>,
    /// Sorted by id. After `forget_passed_tests`, it lacks the passed tests that no verdict needs.
    pub outcomes: Vec<TestOutcome>,
    pub(super) passed: usize,
    /// How many tests were collected, and then deselected in every shard.
    pub left_out: usize,
    /// Id prefixes within which every test has an outcome.
    pub(super) whole: BTreeSet<String>,
    /// Suites that failed or recorded nothing.
    pub troubled: BTreeSet<String>,
    /// The user filtered the tests.
    pub(super) filtered: bool,
    pub problems: Vec<ShardProblem>,
    pub code_rules: BTreeMap<String, Vec<CodeRule>>,
    /// None if no shard reports them.
    pub encoders: Option<BTreeSet<Encoder>>,
    pub rule_uses: Vec<RuleUse>,
    pub masked_values: u32,
    pub masked_behaviors: u32,
    pub calls: CallCounts,
    /// The tests that made a call which is a behavior. Only the end of a run needs these.
    #[serde(skip)]
    pub calling_tests: BTreeSet<String>,
    #[serde(skip)]
    pub unsettled_calls: Unsettled,
    /// Only the end of a run needs these, to compare them with the sources.
    #[serde(skip)]
    pub copies: BTreeSet<LoadedCopy>,
}

impl Evidence {
    pub fn captured(&self, name: &str) -> Option<&Captured> {
        self.captures
            .binary_search_by(|captured| captured.name.as_str().cmp(name))
            .ok()
            .map(|index| &self.captures[index])
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        if outcome == Outcome::Passed { self.passed } else { self.tests_with(outcome).count() }
    }

    pub fn tests_with(&self, outcome: Outcome) -> impl Iterator<Item = &str> {
        self.outcomes.iter().filter(move |test| test.outcome == outcome).map(|test| test.id.as_str())
    }

    pub fn is_whole_project(&self) -> bool {
        self.whole.contains("") && !self.filtered
    }

    /// The position of the outcome that speaks for this test: its own, or else that of its class, file or folder.
    fn position(&self, test: &str) -> Option<usize> {
        enclosing_ids(test).find_map(|id| self.outcomes.binary_search_by(|known| known.id.as_str().cmp(id)).ok())
    }

    fn outcome(&self, test: &str) -> Option<Outcome> {
        self.position(test).map(|index| self.outcomes[index].outcome)
    }

    fn is_within_whole(&self, test: &str) -> bool {
        enclosing_ids(test).any(|id| self.whole.contains(id))
    }

    /// Whether this run would have shown it, if the test, file or suite still failed.
    pub fn has_retried(&self, id: &str) -> bool {
        let is_left_out =
            |test: &TestOutcome| matches!(test.outcome, Outcome::Deselected | Outcome::Unreached | Outcome::Skipped);
        match self.position(id) {
            Some(index) => !is_left_out(&self.outcomes[index]),
            None if self.is_within_whole(id) => {
                !self.outcomes.iter().any(|test| is_left_out(test) && encloses(id, &test.id))
            }
            None => false,
        }
    }

    /// Drops the outcomes of passed tests, but for those that explain an approved behavior's absence.
    /// There is one for each test, and every `gate` would otherwise read them all.
    pub fn forget_passed_tests(&mut self, baseline: &[Approved]) {
        let missing = baseline.iter().filter(|approved| self.captured(&approved.name).is_none());
        let needed: BTreeSet<_> = missing.filter_map(|approved| self.position(approved.source.as_deref()?)).collect();
        let outcomes = std::mem::take(&mut self.outcomes).into_iter().enumerate();
        let kept = outcomes.filter(|(index, test)| test.outcome != Outcome::Passed || needed.contains(index));
        self.outcomes = kept.map(|(_, test)| test).collect();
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
        let with = |wanted| self.outcomes.iter().filter(move |test| absence_of(test.outcome) == Some(wanted));
        let any = |wanted| with(wanted).next().is_some();
        let is_troubled = !self.problems.is_empty() || any(Absence::Failed);
        let has_deselected = any(Absence::Deselected);
        let has_skipped = any(Absence::Skipped);
        let skipped: BTreeSet<_> = with(Absence::Skipped).map(|test| own_name(&test.id)).collect();
        move |test| {
            if let Some(outcome) = test.and_then(|test| self.outcome(test)) {
                return absence_of(outcome);
            }
            // No shard knows the test. It was deleted, or else renamed or moved and is one of those that did not pass.
            let id = test.unwrap_or_default();
            if is_troubled || enclosing_ids(id).any(|id| self.troubled.contains(id)) {
                Some(Absence::Failed)
            } else if !self.is_within_whole(id) {
                Some(Absence::Deselected)
            } else if (test.is_none() && has_skipped) || skipped.contains(own_name(id)) {
                Some(Absence::Skipped)
            } else if has_deselected && (test.is_none() || self.filtered) {
                Some(Absence::Deselected)
            } else {
                None
            }
        }
    }
}

/// What is left of an id without its file and class, which a move changes.
fn own_name(id: &str) -> &str {
    let before_case = id.find('[').unwrap_or(id.len());
    &id[id[..before_case].rfind("::").map_or(0, |at| at + 2)..]
}

/// Whether `outer` is the test, or its function, class, file or folder.
fn encloses(outer: &str, test: &str) -> bool {
    enclosing_ids(test).any(|id| id == outer)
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
