//! The gate stage: runs nightward, and holds a task to what it moved itself.
//!
//! Invariant: missing evidence never passes, and nothing here marks or approves a change.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use nightshift_text::queue::Task;
use nightward_process::Ending;
use nightward_runtime::inspect::{Absence, Change, ChangeKind, Selection};
use nightward_runtime::types::Page;
use nightward_runtime::{Detail, Inspection, Observer, Watching};
use nightward_text::NameGlob;

use super::Night;
use super::calls::{Launch, nightward};
use super::routing::{Outcome, Turn};
use crate::error::{Error, Result};
use crate::record::{Carried, State, Status, TaskState, cut, runs, tail};

const TIMEOUT: Duration = Duration::from_secs(3600);
const MOST_NAMED: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    AllTests,
    ReachedByTheTask,
}

struct Reading {
    project: Observer,
    inspection: Inspection<Watching>,
    /// The token of each is that of its values alone.
    changes: Vec<Change>,
    skipped: BTreeSet<String>,
    /// Why the run is not evidence of every behavior, apart from skips.
    gaps: Vec<String>,
}

pub fn is_ruling(path: &str) -> bool {
    path.contains(".nightward/judge/")
}

fn carry(change: &Change, task: Option<String>) -> Carried {
    let kind = match change.kind {
        ChangeKind::New => "NEW",
        ChangeKind::Changed => "CHANGED",
        ChangeKind::Removed => "REMOVED",
        ChangeKind::Policy => "POLICY",
    };
    Carried { name: change.name.clone(), kind: kind.into(), task, token: change.token.clone() }
}

fn some_of<'n>(names: impl ExactSizeIterator<Item = &'n String>) -> String {
    let rest = names.len().checked_sub(MOST_NAMED + 1).map(|rest| format!("and {} more", rest + 1));
    names.take(MOST_NAMED).map(|name| cut(name, 100)).chain(rest).collect::<Vec<_>>().join(", ")
}

impl Night<'_> {
    /// The tests' output, and the verdict or why there is none.
    fn read_gate(&mut self, turn: &mut Turn, extent: Extent) -> Result<(String, std::result::Result<Reading, String>)> {
        let project = Observer::locate(&self.workspace.root, None)?;
        if !project.store().is_dir() {
            return Err(Error::new("the gate's store is not in the worktree").hint("commit .nightward"));
        }
        let mut command = nightward();
        command.arg("run");
        if extent == Extent::ReachedByTheTask {
            command.arg("--changed").args(self.start_commit(turn).map(|commit| format!("--from={commit}")));
        }
        let finished = self.run(turn, Launch { runs_tests: true, is_gate: true, ..Launch::new(command, TIMEOUT) })?;
        let output = finished.stdout + &finished.stderr;
        if !matches!(finished.ending, Ending::Exited(0 | 1)) {
            return Ok((output, Err(format!("`nightward run` {}", finished.ending))));
        }
        let read = || {
            let mut inspection = project.inspect()?;
            let gaps = inspection.gaps()?.into_iter().map(|reason| reason.text).collect();
            let not_run = inspection.not_run(Page::EVERYTHING)?.into_iter();
            let skipped = not_run.filter(|behavior| matches!(behavior.why, Absence::Skipped | Absence::Deselected));
            let skipped = skipped.map(|behavior| behavior.name).collect();
            let mut changes = inspection.changes(Page::EVERYTHING)?;
            // A rejection alters a change's token, and is no task's doing.
            for (change, token) in changes.iter_mut().zip(inspection.value_tokens(Page::EVERYTHING)?) {
                change.token = token;
            }
            Ok(Reading { project: project.clone(), inspection, changes, skipped, gaps })
        };
        Ok((output, read().map_err(|error: nightward_runtime::Error| error.message)))
    }

    /// What has moved before the first task is nobody's doing.
    pub(super) fn read_gate_before_the_night(&mut self, turn: &mut Turn) -> Result<()> {
        if !self.config.has_gate() || self.state.skipped_before.is_some() {
            return Ok(());
        }
        self.artifacts.log("reading the gate before the first task");
        turn.stage_id = "gate".into();
        // With nothing to carry over it runs all tests, and records what each needs.
        let (output, reading) = self.read_gate(turn, Extent::ReachedByTheTask)?;
        self.artifacts.write("gate-before.txt", &output)?;
        let reading = reading.map_err(|problem| {
            Error::new(format!("the gate gives no verdict before any task: {problem}\n{}", tail(&output, 15)))
        })?;
        if !reading.gaps.is_empty() {
            self.artifacts
                .warn(format!("no task can pass the gate until this is fixed: {}", some_of(reading.gaps.iter())));
        }
        // In place, a task that failed in the last gated run has left its edits, which are not nobody's.
        let earlier = if self.workspace.is_worktree() { Vec::new() } else { runs(&self.artifacts.folder) };
        let last = (earlier.iter().filter_map(|folder| State::read(folder).ok()))
            .find(|last| last.branch.is_none() && last.skipped_before.is_some())
            .filter(|last| last.tasks.iter().any(|task| !task.state.is_success()));
        let was_there =
            |change: &&Change| last.iter().all(|last| last.awaiting_review.iter().any(|it| it.token == change.token));
        let was_skipped =
            |name: &String| last.iter().flat_map(|last| &last.skipped_before).all(|names| names.contains(name));
        self.state.awaiting_review =
            reading.changes.iter().filter(was_there).map(|change| carry(change, None)).collect();
        self.state.skipped_before = Some(reading.skipped.into_iter().filter(was_skipped).collect());
        turn.start.iter().try_for_each(|tree| self.workspace.restore(tree))?;
        self.save()
    }

    /// The tasks ran only the tests that they could reach. This runs all, on the code that the night leaves.
    pub(super) fn read_gate_after_the_night(&mut self) -> Result<()> {
        let has_edits = self.state.tasks.iter().any(|task| task.state == TaskState::Complete || task.left_edit);
        if !self.config.has_gate() || !has_edits {
            return Ok(());
        }
        self.artifacts.log("reading the gate after the last task");
        let mut turn = self.begin_turn(&Task::default())?;
        turn.stage_id = "gate".into();
        let (output, reading) = self.read_gate(&mut turn, Extent::AllTests)?;
        self.artifacts.write("gate-after.txt", &output)?;
        let problem = match reading {
            Err(problem) => Some(problem),
            Ok(reading) => {
                let State { awaiting_review, unallowed, .. } = &self.state;
                let is_unallowed = |change: &&Change| awaiting_review.iter().all(|known| known.token != change.token);
                let by = |name: &str| unallowed.iter().find(|known| known.name == name)?.task.clone();
                let found = reading.changes.iter().filter(is_unallowed).map(|change| carry(change, by(&change.name)));
                self.state.unallowed = found.collect();
                if reading.gaps.is_empty() { self.no_longer_run(&reading) } else { Some(some_of(reading.gaps.iter())) }
            }
        };
        self.state.last_gate_problem = problem.map(|problem| self.artifacts.secrets.mask(&problem));
        Ok(())
    }

    pub(super) fn gate(&mut self, turn: &mut Turn) -> Result<Outcome> {
        (turn.carried, turn.unallowed) = (None, Vec::new());
        let (output, reading) = self.read_gate(turn, Extent::ReachedByTheTask)?;
        let outcome = match reading {
            Err(problem) => Outcome::new(Status::Fail, problem, output),
            Ok(reading) if !reading.gaps.is_empty() => Outcome::new(Status::Fail, some_of(reading.gaps.iter()), output),
            Ok(reading) => self.weigh(turn, reading)?,
        };
        match &turn.built {
            Some(tree) => self.workspace.restore(tree)?,
            None => turn.gated = Some((self.workspace.snapshot()?, self.launches + turn.applied.len())),
        }
        Ok(outcome)
    }

    /// Whether files may have changed since the gate last looked at them.
    pub(super) fn has_outrun_the_gate(&self, turn: &Turn) -> Result<bool> {
        match &turn.gated {
            Some((tree, deeds)) if *deeds != self.launches + turn.applied.len() => {
                Ok(tree.is_none() || self.workspace.snapshot()? != *tree)
            }
            _ => Ok(false),
        }
    }

    fn no_longer_run(&self, reading: &Reading) -> Option<String> {
        let is_new = |name: &&String| self.state.skipped_before.iter().all(|before| !before.contains(*name));
        let skipped: Vec<_> = reading.skipped.iter().filter(is_new).collect();
        if skipped.is_empty() {
            return None;
        }
        Some(format!("these behaviors are no longer run: {}", some_of(skipped.into_iter())))
    }

    fn weigh(&self, turn: &mut Turn, mut reading: Reading) -> Result<Outcome> {
        if let Some(problem) = self.no_longer_run(&reading) {
            return Ok(Outcome::fail(problem));
        }
        let globs: Vec<_> = turn.task.changes_behaviors.iter().map(|glob| (glob, NameGlob::shell(glob))).collect();
        let is_named = |name: &str| globs.iter().any(|(text, glob)| *text == name || glob.matches(name));
        let mut earlier: BTreeMap<_, _> = self.state.awaiting_review.iter().map(|it| (&it.name, it)).collect();
        let mut carried = Vec::new();
        for change in &reading.changes {
            let known = earlier.remove(&change.name);
            let is_allowed = is_named(&change.name) || (change.kind == ChangeKind::New && known.is_none());
            match known {
                Some(known) if known.token == change.token => carried.push(known.clone()),
                _ if is_allowed && change.kind != ChangeKind::Policy && change.rejection.is_none() => {
                    carried.push(carry(change, Some(turn.task.id.clone())));
                }
                _ => turn.unallowed.push(carry(change, Some(turn.task.id.clone()))),
            }
        }
        let blamed: Vec<_> = turn.unallowed.iter().map(|change| change.name.clone()).collect();
        // To undo an earlier task's change is to move a behavior too. One from before the night may be repaired.
        let undone: Vec<_> = earlier
            .into_values()
            .filter(|it| it.task.is_some() && !is_named(&it.name))
            .map(|it| it.name.clone())
            .collect();
        if blamed.is_empty() && undone.is_empty() {
            let output =
                format!("Nothing moved that the task may not move. Changes that await review: {}\n", carried.len());
            turn.carried = Some(carried);
            return Ok(Outcome::pass(output));
        }
        let moved = [&blamed[..], &undone].concat();
        let again: Vec<_> =
            self.state.awaiting_review.iter().map(|it| &it.name).filter(|name| moved.contains(name)).collect();
        let mut lines = vec!["Change the code so that these behaviors are as they were before this task.".to_owned()];
        if !again.is_empty() {
            lines.push(format!("Earlier work gave these values that must stay: {}", some_of(again.into_iter())));
        }
        if !blamed.is_empty() {
            let detail = if blamed.len() > MOST_NAMED { Detail::ByCause } else { Detail::Usual };
            let selection = Selection { names: blamed, groups: Vec::new(), causes: Vec::new() };
            lines.extend(reading.project.explain(&mut reading.inspection, selection, detail)?);
        }
        Ok(Outcome::new(
            Status::Fail,
            format!("behaviors moved that the task does not name: {}", some_of(moved.iter())),
            lines.join("\n") + "\n",
        ))
    }
}
