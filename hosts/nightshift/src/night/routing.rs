//! Leads one task through the stages.
//!
//! Invariant: a task is complete only if the last result of every stage that ran is a pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::Instant;

use nightshift_text::pattern;
use nightshift_text::queue::Task;
use nightward_worktree::Workspace;
use regex::Regex;

use super::Night;
use crate::config::{Limits, Stage, Work};
use crate::error::{Result, uncolored};
use crate::patch::Patch;
use crate::record::{Attempt, Carried, StageRecord, Status, TaskState, cut, tail};

/// Times, addresses and temporary folders, which differ between two runs of the same failure.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\b\d+(?:\.\d+)? ?(?:ms|s|sec|seconds)\b|0x[[:xdigit:]]+|\d+:\d\d:\d\d[.\d]*|pytest-\d+|/tmp\w+")
});

/// A task under way.
#[derive(Default)]
pub struct Turn {
    pub task: Task,
    pub stage_id: String,
    pub retries: usize,
    pub calls: usize,
    /// The git trees of the task's start, and of what the builder last left.
    pub start: Option<String>,
    pub built: Option<String>,
    /// The files that differ between the two, from the root.
    pub changed: Vec<String>,
    /// How many programs had been run when the files were last made those of `built`.
    pub restored_after: Option<usize>,
    /// `start` as a commit, once one was needed.
    pub start_commit: Option<String>,
    pub ignored_at_start: BTreeSet<String>,
    pub chart: String,
    /// The last output of each stage, in the order in which they ran.
    pub outputs: Vec<(String, String)>,
    pub context_updates: Vec<String>,
    pub retry_notes: Vec<String>,
    /// Written, and not applied yet.
    pub patch: Option<Patch>,
    pub limits: Limits,
    pub applied: Vec<Patch>,
    pub best_score: Option<u8>,
    /// The tree that the gate last saw, and how many programs and patches had come before.
    pub gated: Option<(Option<String>, usize)>,
    /// What will await review if the task completes.
    pub carried: Option<Vec<Carried>>,
    /// What the gate last held against it.
    pub unallowed: Vec<Carried>,
}

impl Turn {
    /// `git diff` from the task's start to the tree `now`. None outside a repository.
    pub fn diff(&self, workspace: &Workspace, now: Option<&str>, options: &[&str]) -> Result<Option<String>> {
        let Some((start, now)) = self.start.as_deref().zip(now) else { return Ok(None) };
        Ok(Some(workspace.diff(start, now, options, &[])?))
    }

    pub fn lines_added(&self, workspace: &Workspace, now: Option<&str>) -> Result<u64> {
        Ok(match self.diff(workspace, now, &["--numstat"])? {
            Some(counts) => counts.lines().filter_map(|line| line.split('\t').next()?.parse::<u64>().ok()).sum(),
            None => Patch::sum(&self.applied).lines_added(),
        })
    }
}

pub struct Outcome {
    pub status: Status,
    pub reason: String,
    /// It is saved as the stage's artifact, and shown to later stages.
    pub output: String,
    /// The reviewer's choice.
    pub next_stage: Option<String>,
    /// Another attempt would be of no use.
    pub is_final: bool,
}

impl Outcome {
    pub fn new(status: Status, reason: impl Into<String>, output: impl Into<String>) -> Self {
        Self { status, reason: reason.into(), output: output.into(), next_stage: None, is_final: false }
    }

    pub fn pass(output: impl Into<String>) -> Self {
        Self::new(Status::Pass, "", output)
    }

    pub fn fail(reason: impl Into<String>) -> Self {
        Self::new(Status::Fail, reason, "")
    }
}

impl Night<'_> {
    /// The attempt under way. None between tasks.
    pub(super) fn attempt(&mut self) -> Option<&mut Attempt> {
        self.state.tasks.last_mut().filter(|task| task.state == TaskState::Running)?.attempts.last_mut()
    }

    /// How the task ends, and why.
    pub(super) fn route(&mut self, turn: &mut Turn) -> Result<(TaskState, Option<String>)> {
        let (mut stages, pipeline) = (Vec::from_iter(&self.config.stages), &self.config.pipeline);
        let (position, comparing) = super::comparing::stage(self.config);
        if turn.task.keeps_behavior {
            stages.insert(position, &comparing);
        }
        let (mut at, mut unpassed, mut signatures, mut passes_back) = (0, BTreeMap::new(), Vec::new(), 0);
        let failed = |reason: String| Ok((TaskState::Failed, Some(reason)));
        while let Some(stage) = stages.get(at) {
            let outcome = self.run_and_record(turn, stage)?;
            let (route, reason) =
                (stage.routes.get(&outcome.status).copied(), format!("{}: {}", stage.id, outcome.reason));
            if outcome.status == Status::Pass {
                unpassed.remove(&at);
                passes_back += usize::from(route.is_some_and(|target| target <= at));
                if passes_back > pipeline.max_task_retries + 1 {
                    return failed(format!("{}: it keeps passing back to an earlier stage", stage.id));
                }
                at = route.unwrap_or(at + 1);
                continue;
            }
            if outcome.status == Status::Escalate && route.is_none_or(|_| turn.retries == pipeline.max_task_retries) {
                return Ok((TaskState::Parked, Some(reason)));
            }
            unpassed.insert(at, reason.clone());
            let shown = tail(uncolored(&outcome.output).trim_end(), self.feedback_lines(stage));
            let note = self.artifacts.secrets.mask(format!("{reason}\n\n{shown}").trim_end());
            signatures.push(NOISE.replace_all(&note, "").into_owned());
            let is_features = self.config.feature_loop.is_some();
            if let Some(attempt) = self.attempt() {
                attempt.feedback.clone_from(&note);
                attempt.unscored = is_features && attempt.score.is_none();
                attempt.score = attempt.score.or(is_features.then_some(0));
            }
            let chosen = || stages.iter().position(|other| Some(&other.id) == outcome.next_stage.as_ref());
            let Some(target) =
                route.or_else(chosen).filter(|_| !outcome.is_final && turn.retries < pipeline.max_task_retries)
            else {
                return failed(reason);
            };
            if signatures.iter().rev().take_while(|it| Some(*it) == signatures.last()).count() >= pipeline.most_repeats
            {
                return failed(format!("the same failure came {} times in a row: {reason}", pipeline.most_repeats));
            }
            turn.retry_notes.push(format!("Attempt {} did not pass.\n\n{note}", turn.retries + 1));
            self.diagnose(turn)?;
            turn.retries += 1;
            self.state.tasks.last_mut().into_iter().for_each(|task| task.attempts.push(Attempt::default()));
            at = target;
        }
        if let Some(gate) = stages.iter().rfind(|stage| matches!(stage.work, Work::Gate))
            && unpassed.is_empty()
            && self.has_outrun_the_gate(turn)?
            && let Outcome { status: Status::Fail, reason, .. } = self.run_and_record(turn, gate)?
        {
            return failed(format!("{}: {reason}", gate.id));
        }
        if unpassed.is_empty() && !turn.task.keeps_behavior && self.config.compare.enabled {
            turn.stage_id.clone_from(&comparing.id);
            self.compare(turn)?;
        }
        Ok(match unpassed.into_values().next() {
            Some(reason) => (TaskState::Failed, Some(reason)),
            None if turn.patch.is_some() => (TaskState::Proposed, None),
            None => (TaskState::Complete, None),
        })
    }

    fn feedback_lines(&self, stage: &Stage) -> usize {
        if self.config.feature_loop.is_some() && matches!(stage.work, Work::Commands(_)) { 30 } else { 200 }
    }

    fn run_and_record(&mut self, turn: &mut Turn, stage: &Stage) -> Result<Outcome> {
        self.may_go_on()?;
        self.artifacts.log(format!("{}: stage {}", turn.task.id, stage.id));
        turn.stage_id.clone_from(&stage.id);
        self.breaches.clear();
        let started = Instant::now();
        let mut outcome = self.run_stage(turn, stage)?;
        if !self.breaches.is_empty() {
            let reason = format!("it tampered, which was undone: {}", std::mem::take(&mut self.breaches).join("; "));
            outcome = Outcome::fail(reason);
            self.attempt().into_iter().for_each(|attempt| attempt.score = None);
        }
        outcome.reason = cut(&self.artifacts.secrets.mask(&uncolored(&outcome.reason)), 4000);
        let file = output_name(stage, turn.retries);
        let saved = if outcome.output.is_empty() { &outcome.reason } else { &outcome.output };
        self.artifacts.write(&format!("tasks/{}/{file}", turn.task.id), saved)?;
        turn.outputs.retain(|(id, _)| *id != stage.id);
        turn.outputs.extend((outcome.status == Status::Pass).then(|| (stage.id.clone(), outcome.output.clone())));
        if outcome.status != Status::Pass {
            self.artifacts.log(format!("{}: {} {}: {}", turn.task.id, stage.id, outcome.status.name(), outcome.reason));
        }
        let seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
        self.attempt().into_iter().for_each(|attempt| attempt.seconds += seconds);
        let (id, attempt, reason) = (stage.id.clone(), turn.retries + 1, outcome.reason.clone());
        let record = StageRecord { id, attempt, result: outcome.status, reason, output: Some(file), seconds };
        self.state.tasks.last_mut().into_iter().for_each(|task| task.stages.push(record.clone()));
        self.has_unsaved_stage = true;
        Ok(outcome)
    }
}

fn output_name(stage: &Stage, retries: usize) -> String {
    match stage.work {
        Work::CodeWriter(_) | Work::FileWriter(_) if retries > 0 && stage.output == "proposed.patch" => {
            format!("repair-{retries}.patch")
        }
        _ => numbered(&stage.output, retries),
    }
}

/// A retry's file does not replace the one before.
pub fn numbered(file: &str, retries: usize) -> String {
    let (stem, extension) =
        file.split_at(file.rfind('.').filter(|&dot| !file[dot..].contains('/')).unwrap_or(file.len()));
    if retries == 0 { file.into() } else { format!("{stem}-{retries}{extension}") }
}
