//! Chooses the tests whose results are carried over.

use std::collections::{BTreeMap, BTreeSet};

use super::moves::Moves;
use crate::evidence::run::shard::Outcome;
use crate::evidence::run::traces::{BatchTrace, Needs, Traces};
use crate::evidence::run::{Captured, Evidence};

/// Sets of test ids.
pub struct Choice<'a> {
    pub carried: BTreeSet<&'a str>,
    /// Nothing that these need has moved, so they will leave the state that they left before.
    pub run_for_their_state: BTreeSet<&'a str>,
}

pub fn is_steady(captured: &Captured) -> bool {
    captured.is_vouched_for && !captured.is_sometimes_missing && captured.other_values.is_empty()
}

pub fn choose<'a>(traces: &'a Traces, evidence: &Evidence, moves: &Moves) -> Choice<'a> {
    let mut unsteady = BTreeSet::new();
    for captured in &evidence.captures {
        match captured.test.as_deref() {
            Some(test) if !is_steady(captured) => drop(unsteady.insert(test)),
            Some(_) => {}
            None => return Choice { carried: BTreeSet::new(), run_for_their_state: BTreeSet::new() },
        }
    }
    let is_unmoved = |batch: &BatchTrace| {
        batch.needs.as_ref().is_some_and(|needs| !moves.affects(needs))
            && !batch.policy_files.iter().any(|file| moves.has_file_moved(file))
    };
    let mut unmoved_batches: Vec<_> = traces.batches.iter().map(is_unmoved).collect();
    // It may stand for a fixture, which would not run if the tests that use it were left out.
    for test in traces.tests.values().filter(|test| test.outcome == Outcome::Passed && test.needs.is_none()) {
        unmoved_batches[test.batch] = false;
    }
    let (mut moved, mut watched) = (BTreeSet::new(), BTreeSet::new());
    for (id, test) in &traces.tests {
        let is_unmoved = unmoved_batches[test.batch]
            && test.can_be_carried()
            && !unsteady.contains(id.as_str())
            && !moves.has_file_moved(test.file());
        match test.needs.as_ref().filter(|needs| is_unmoved && !moves.affects(needs)) {
            None => drop(moved.insert(id.as_str())),
            Some(needs) if moves.is_newly_watched(needs) => drop(watched.insert(id.as_str())),
            Some(_) => {}
        }
    }
    // What a moved test leaves behind may differ now. And a test that runs must find what it found in a full run.
    let moved = spread(traces, moved, |needs| &needs.changes, |needs| &needs.uses);
    let to_run = spread(traces, &moved | &watched, |needs| &needs.uses, |needs| &needs.changes);
    Choice {
        carried: traces.tests.keys().map(String::as_str).filter(|id| !to_run.contains(id)).collect(),
        run_for_their_state: &to_run - &moved,
    }
}

type States = fn(&Needs) -> &BTreeSet<String>;

/// Adds each test that has, as `to`, a state that one of the tests has as `from`, until there is none.
fn spread<'a>(traces: &'a Traces, mut tests: BTreeSet<&'a str>, from: States, to: States) -> BTreeSet<&'a str> {
    let mut by_state: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (id, test) in &traces.tests {
        for state in test.needs.iter().flat_map(to) {
            by_state.entry(state).or_default().push(id);
        }
    }
    let mut pending: Vec<_> = tests.iter().copied().collect();
    while let Some(id) = pending.pop() {
        for state in traces.tests[id].needs.iter().flat_map(from) {
            let others = by_state.remove(state.as_str()).unwrap_or_default();
            pending.extend(others.into_iter().filter(|other| tests.insert(other)));
        }
    }
    tests
}
