//! Asks `nightward compare` what the edit of a task has changed.
//!
//! Invariant: a task that must keep behavior passes only if `compare` ran the edit and found no difference.

use std::time::Duration;

use nightward_runtime::Observer;
use nightward_worktree::{files, ignoring_variables};
use serde_json::Value;

use super::Night;
use super::calls::{Launch, nightward};
use super::routing::{Outcome, Turn};
use crate::config::{Config, Stage, Work};
use crate::error::Result;
use crate::record::{Comparison, Conclusion, Status};

/// For the tests on both sides, beyond the time of the search.
const TESTS_TIME: Duration = Duration::from_secs(3600);
/// The doubts that another attempt may remove: tests that break off, and code that cannot be parsed.
const FIXABLE: [&str; 2] = ["tests-did-not-finish", "bad-value"];

/// The stage for a task that must keep behavior, and its position. No route of another stage is moved by it.
pub fn stage(config: &Config) -> (usize, Stage) {
    let stages = &config.stages;
    let last = |is_wanted: fn(&Work) -> bool| stages.iter().rposition(|stage| is_wanted(&stage.work));
    let writer = last(|work| matches!(work, Work::Build | Work::CodeWriter(_) | Work::FileWriter(_)));
    let after_failed_tests = last(|work| matches!(work, Work::Gate | Work::Commands(_)))
        .and_then(|position| stages[position].routes.get(&Status::Fail).copied());
    let target = after_failed_tests.or(writer).or(last(|work| matches!(work, Work::Agent)));
    let stage = Stage {
        id: "compare".into(),
        work: Work::Compare,
        agents: Vec::new(),
        output: "comparison.md".into(),
        routes: target.map(|target| (Status::Fail, target)).into_iter().collect(),
    };
    (last(|work| matches!(work, Work::Evaluate)).unwrap_or(stages.len()), stage)
}

impl Night<'_> {
    pub(super) fn require_same_behavior(&mut self, turn: &mut Turn) -> Result<Outcome> {
        let Some(comparison) = self.compare(turn)? else { return Ok(Outcome::pass("No file has changed.\n")) };
        if let Some(why) = comparison.why_unchecked() {
            let is_fixable = comparison.doubt.as_ref().is_some_and(|doubt| FIXABLE.contains(&doubt.code.as_str()));
            let reason = format!("it must keep behavior, and is unchecked: {why}");
            return Ok(Outcome::new(if is_fixable { Status::Fail } else { Status::Escalate }, reason, ""));
        }
        if comparison.conclusion == Conclusion::NoneFound {
            return Ok(Outcome::pass("No input was found that gives another result than before.\n"));
        }
        let mut output = "Change the code so that these inputs give what they gave before this task.\n".to_owned();
        for it in &comparison.differences {
            output +=
                &format!("\n{}:{}\n{}\n  before: {}\n  now:    {}\n", it.file, it.line, it.call, it.before, it.now);
        }
        let first = comparison.differences.first().map_or("an input", |difference| &difference.call);
        Ok(Outcome::new(Status::Fail, format!("it must keep behavior, and {first} gives another result now"), output))
    }

    /// Keeps the answer in the task's record. None if the task has changed no file.
    pub(super) fn compare(&mut self, turn: &mut Turn) -> Result<Option<Comparison>> {
        let comparison = self.ask_compare(turn)?.map(|comparison| comparison.tidied(&self.artifacts.secrets));
        self.state.tasks.last_mut().into_iter().for_each(|task| task.comparison.clone_from(&comparison));
        Ok(comparison)
    }

    fn ask_compare(&mut self, turn: &mut Turn) -> Result<Option<Comparison>> {
        let not_made = |why: &str| Ok(Some(Comparison::not_made("", why)));
        if turn.patch.is_some() {
            return not_made("the patch was not applied");
        }
        let now = if turn.built.is_some() { turn.built.clone() } else { self.workspace.snapshot()? };
        if now.is_some() && now == turn.start {
            return Ok(None);
        }
        if !turn.task.keeps_behavior && !self.may_have_tests()? {
            return not_made("the project has no Python tests and no store");
        }
        let Some(start) = self.start_commit(turn) else { return not_made("the project has no commit in git") };
        self.artifacts.log(format!("{}: comparing the code with that before the task", turn.task.id));
        let (mut command, seconds) = (nightward(), self.config.compare.seconds);
        command.args(["compare", "--json", "--from", &start, &format!("--seconds={seconds}")]);
        command.envs(ignoring_variables(&self.state.scratch));
        let finished = self.run(turn, Launch::new(command, TESTS_TIME + Duration::from_secs_f64(seconds)))?;
        self.artifacts.write(&format!("tasks/{}/compare.json", turn.task.id), &finished.stdout)?;
        let answer: Value = serde_json::from_str(&finished.stdout).unwrap_or_default();
        let [kind, message] = ["kind", "message"].map(|key| answer["error"][key].as_str().map(str::to_owned));
        let message = message.unwrap_or(format!("`nightward compare` {}", finished.ending));
        let failed = |_| Comparison::not_made(&kind.unwrap_or_default(), &message);
        Ok(Some(serde_json::from_value(answer).unwrap_or_else(failed)))
    }

    fn may_have_tests(&self) -> Result<bool> {
        let is_python_test = |path: &String| path.ends_with(".py") && files::name(path).contains("test");
        let has_store = Observer::locate(&self.workspace.root, None).is_ok_and(|project| project.store().is_dir());
        Ok(has_store || self.workspace.files()?.is_none_or(|files| files.iter().any(is_python_test)))
    }

    /// In place, earlier tasks are in no commit, so HEAD is not where this one started.
    pub(super) fn start_commit(&self, turn: &mut Turn) -> Option<String> {
        if turn.start_commit.is_none() {
            turn.start_commit = self.workspace.commit_aside(turn.start.as_ref()?).ok();
        }
        turn.start_commit.clone()
    }
}
