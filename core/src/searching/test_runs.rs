//! Runs the base's tests on both sides, and finds those that end or capture differently.
//!
//! The working tree goes first. The base is spared only where the answer is "it differs" already.

use std::collections::{BTreeSet, VecDeque};

use super::captures::{Captures, MovedCapture};
use crate::analysis::edits::Edits;
use crate::base::api::compare::{Side, SuiteRun, Task, TestRun};
use crate::base::error::Result;
use crate::base::store::Files;
use crate::evidence::calls::recording::{Calls, Ending, Foreign, Test, Tested};
use crate::evidence::run::Evidence;

/// A test that passes on one side only.
pub struct FlippedTest {
    pub before: Test,
    pub now: Test,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    First(Side),
    NewTests,
    /// With no probes and no recorder, to show that neither caused the difference, nor chance.
    Again(Side),
    Suites {
        side: Side,
        is_again: bool,
    },
}

#[derive(Default)]
struct Runs<T> {
    first: [T; 2],
    again: [T; 2],
}

pub struct TestRuns {
    pub calls: Calls,
    pub flipped: Vec<FlippedTest>,
    pub moved: Vec<MovedCapture>,
    /// Tests and captures that differed once, and not again.
    pub noisy: usize,
    pub foreign: Option<Foreign>,
    pub has_base_run: bool,
    captures: Captures,
    new_test_files: Vec<String>,
    queue: VecDeque<Stage>,
    /// What the host is doing.
    current: Option<Stage>,
    tested: Runs<Tested>,
    captured: Runs<Evidence>,
}

impl TestRuns {
    pub fn new(captures: Captures, new_test_files: Vec<String>, runs_pytest: bool) -> Self {
        let mut queue = VecDeque::new();
        if runs_pytest {
            queue.push_back(Stage::First(Side::Now));
            queue.extend((!new_test_files.is_empty()).then_some(Stage::NewTests));
        }
        if captures.has_suites() {
            queue.extend([Side::Before, Side::Now].map(|side| Stage::Suites { side, is_again: false }));
        }
        let (calls, flipped, moved, noisy, foreign, current, tested, captured) = Default::default();
        let has_base_run = !runs_pytest;
        Self {
            calls,
            flipped,
            moved,
            noisy,
            foreign,
            has_base_run,
            captures,
            new_test_files,
            queue,
            current,
            tested,
            captured,
        }
    }

    pub fn now(&self) -> &Tested {
        &self.tested.first[Side::Now as usize]
    }

    pub fn count(&self, ending: Ending) -> usize {
        self.now().tests.values().filter(|test| test.outcome == ending).count()
    }

    pub fn captured(&self) -> usize {
        self.captured.first[Side::Now as usize].captures.len()
    }

    pub fn run_base(&mut self) {
        if !std::mem::replace(&mut self.has_base_run, true) {
            self.queue.push_front(Stage::First(Side::Before));
        }
    }

    /// None once nothing is waiting to run.
    pub fn next(&mut self, files: &Files) -> Result<Option<Task>> {
        if let Some(stage) = self.current.take() {
            self.conclude(stage, files)?;
        }
        self.current = self.queue.pop_front().filter(|_| self.foreign.is_none());
        Ok(self.current.map(|stage| self.task(stage)))
    }

    fn task(&self, stage: Stage) -> Task {
        let shards = (!self.captures.has_suites()).then(|| folder(stage));
        let (side, with_new_tests, files) = (Side::Now, false, Vec::new());
        let run = TestRun { side, with_new_tests, files, with_probes: true, record_calls: true, shards };
        Task::Tests(match stage {
            Stage::Suites { side, .. } => return Task::Suites(SuiteRun { side, shards: folder(stage) }),
            Stage::First(side) => TestRun { side, record_calls: side == Side::Now, ..run },
            Stage::NewTests => TestRun { with_new_tests: true, files: self.new_test_files.clone(), ..run },
            Stage::Again(side) => {
                TestRun { side, files: self.suspect_files(), with_probes: false, record_calls: false, ..run }
            }
        })
    }

    /// Empty, for all, where a capture names no file.
    fn suspect_files(&self) -> Vec<String> {
        let [before, now] = &self.tested.first;
        let test_of =
            |moved: &MovedCapture| moved.test.as_ref().and_then(|id| before.tests.get(id).or(now.tests.get(id)));
        let of_captures = self.moved.iter().map(test_of).filter(|_| !self.captures.has_suites());
        let tests = self.flipped.iter().map(|flipped| Some(&flipped.before)).chain(of_captures);
        let files: Option<BTreeSet<_>> = tests.map(|test| test.map(|test| test.file.clone())).collect();
        files.into_iter().flatten().collect()
    }

    pub fn take(&mut self, recordings: &[String], edits: &mut Edits) {
        let tested = self.calls.read(recordings);
        edits.note_loaded(tested.loaded.iter().copied());
        tested.tests.values().for_each(|test| edits.note_run(&test.hits));
        self.foreign = self.foreign.take().or(tested.foreign.clone());
        match self.current {
            Some(Stage::First(side)) => self.tested.first[side as usize] = tested,
            Some(Stage::Again(side)) => self.tested.again[side as usize] = tested,
            _ => {}
        }
    }

    fn conclude(&mut self, stage: Stage, files: &Files) -> Result<()> {
        let has_suites = self.captures.has_suites();
        let gather = || self.captures.gather(files, &folder(stage));
        match stage {
            Stage::First(side) if !has_suites => self.captured.first[side as usize] = gather()?,
            Stage::Again(side) if !has_suites => self.captured.again[side as usize] = gather()?,
            Stage::Suites { side, is_again: false } => self.captured.first[side as usize] = gather()?,
            Stage::Suites { side, is_again: true } => self.captured.again[side as usize] = gather()?,
            _ => {}
        }
        match stage {
            Stage::First(Side::Now) if self.count(Ending::Failed) + self.captured() > 0 || !self.now().is_finished => {
                self.run_base();
            }
            Stage::First(Side::Before) => {
                self.flipped = flipped(&self.tested.first);
                if !has_suites {
                    self.find_moved(files)?;
                }
                if !self.flipped.is_empty() || !(has_suites || self.moved.is_empty()) {
                    self.queue.extend([Side::Before, Side::Now].map(Stage::Again));
                }
            }
            Stage::Again(Side::Now) => {
                self.keep_repeated_flips();
                if !has_suites {
                    self.keep_repeated_moves(files)?;
                }
            }
            Stage::Suites { side: Side::Now, is_again: false } => {
                self.find_moved(files)?;
                if !self.moved.is_empty() {
                    self.queue.extend([Side::Before, Side::Now].map(|side| Stage::Suites { side, is_again: true }));
                }
            }
            Stage::Suites { side: Side::Now, is_again: true } => self.keep_repeated_moves(files)?,
            _ => {}
        }
        Ok(())
    }

    fn find_moved(&mut self, files: &Files) -> Result<()> {
        let [before, now] = &self.captured.first;
        self.moved = self.captures.moved(files, before, now)?;
        // A test that fails before it captures is reported once, as a test.
        let has_flipped = |test: &String| self.flipped.iter().any(|flipped| is_within(test, &flipped.before.id));
        self.moved.retain(|moved| !moved.values.contains(&None) || !moved.test.as_ref().is_some_and(has_flipped));
        Ok(())
    }

    fn keep_repeated_flips(&mut self) {
        let (again, count) = (flipped(&self.tested.again), self.flipped.len());
        let key = |flipped: &FlippedTest| (flipped.before.id.clone(), flipped.before.outcome == Ending::Passed);
        let repeated: BTreeSet<_> = again.iter().map(key).collect();
        self.flipped.retain(|flipped| repeated.contains(&key(flipped)));
        self.noisy += count - self.flipped.len();
    }

    fn keep_repeated_moves(&mut self, files: &Files) -> Result<()> {
        let mut unsteady = BTreeSet::new();
        for (first, again) in self.captured.first.iter().zip(&self.captured.again) {
            unsteady.extend(self.captures.moved(files, first, again)?.into_iter().map(|moved| moved.name));
        }
        let count = self.moved.len();
        self.moved.retain(|moved| !unsteady.contains(&moved.name));
        self.noisy += count - self.moved.len();
        Ok(())
    }
}

fn folder(stage: Stage) -> String {
    let (name, side) = match stage {
        Stage::First(side) => ("tests", side),
        Stage::NewTests => ("new-tests", Side::Now),
        Stage::Again(side) => ("tests-again", side),
        Stage::Suites { side, is_again } => (if is_again { "suites-again" } else { "suites" }, side),
    };
    format!("run/probes/{name}-{}", side as usize)
}

fn is_within(test: &str, file_or_test: &str) -> bool {
    test.strip_prefix(file_or_test).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn flipped([before, now]: &[Tested; 2]) -> Vec<FlippedTest> {
    let ids: BTreeSet<_> = before.tests.keys().chain(now.tests.keys()).collect();
    // A file that cannot be collected is one failed test, which the other side knows only by the tests in it.
    let ending = |tested: &Tested, id: &str, other: &Test| {
        let has_passed = tested.tests.values().any(|test| test.outcome == Ending::Passed && is_within(&test.id, id));
        (other.outcome == Ending::Failed && has_passed).then(|| Test { outcome: Ending::Passed, ..other.clone() })
    };
    let flip = |id: &String| {
        let (before, now) = match (before.tests.get(id), now.tests.get(id)) {
            (Some(old), Some(new)) => (old.clone(), new.clone()),
            (None, Some(new)) => (ending(before, id, new)?, new.clone()),
            (Some(old), None) => (old.clone(), ending(now, id, old)?),
            (None, None) => return None,
        };
        ((before.outcome == Ending::Passed) != (now.outcome == Ending::Passed)).then_some(FlippedTest { before, now })
    };
    ids.into_iter().filter_map(flip).collect()
}
