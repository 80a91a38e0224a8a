//! Why a run is not whole evidence. `rendering` puts these into words.

use super::CheckedRun;
use crate::base::api::inspect::Absence;
use crate::evidence::run::edit::Reach;
use crate::evidence::run::shard::Outcome;
use crate::evidence::run::{RunProblem, ShardProblem};

/// One reason for the verdict `incomplete`.
pub enum Incomplete<'a> {
    /// The tests that failed, had an error or were never reached.
    Tests(Outcome, Vec<&'a str>),
    Shard(&'a ShardProblem),
    Run(&'a RunProblem),
    /// The test command failed, and nothing else says why.
    ExitCode(i32),
    /// The tests of these behaviors gave no outcome.
    NoResult(Vec<&'a str>),
    Unstable(Vec<&'a str>),
    NothingCaptured,
    /// The policy asks that every changed line has run.
    Unreached(Option<&'a Reach>),
    /// A behavior whose baseline holds a merge conflict was not run.
    ConflictNotRun(&'a str),
}

impl CheckedRun {
    pub fn incomplete_because(&self) -> Vec<Incomplete<'_>> {
        let Some(finished) = self.finished() else { return Vec::new() };
        let mut reasons = Vec::new();
        for outcome in [Outcome::Failed, Outcome::Error, Outcome::Unreached] {
            let tests: Vec<_> = self.evidence.tests_with(outcome).collect();
            if !tests.is_empty() {
                reasons.push(Incomplete::Tests(outcome, tests));
            }
        }
        reasons.extend(self.evidence.problems.iter().map(Incomplete::Shard));
        reasons.extend(finished.problems.iter().map(Incomplete::Run));
        if reasons.is_empty() && finished.exit_code != 0 {
            reasons.push(Incomplete::ExitCode(finished.exit_code));
        }
        let [failed, unstable]: [Vec<_>; 2] =
            [Absence::Failed, Absence::Unstable].map(|why| self.not_run_for(why).collect());
        if reasons.is_empty() && !failed.is_empty() {
            reasons.push(Incomplete::NoResult(failed));
        }
        if !unstable.is_empty() {
            reasons.push(Incomplete::Unstable(unstable));
        }
        if self.evidence.captures.is_empty() && self.committed.baseline.is_empty() {
            reasons.push(Incomplete::NothingCaptured);
        }
        let pinned = self.committed.pinned.as_ref().is_some_and(|pinned| pinned.policy.require_reach);
        if (pinned || self.manifest.policy.require_reach) && !self.has_reached_all() {
            reasons.push(Incomplete::Unreached(finished.reach.as_ref()));
        }
        let unchecked = self.comparison.not_run.iter().filter_map(|behavior| self.committed.approved(&behavior.name));
        let conflicted = unchecked.filter(|approved| approved.conflicted);
        reasons.extend(conflicted.map(|approved| Incomplete::ConflictNotRun(&approved.name)));
        reasons
    }
}
