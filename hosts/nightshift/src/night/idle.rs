//! Stops the night when an agent fails the same way on two tasks, having done no work.
//!
//! The cause is then its login, its account or its set-up, whatever its words are, and no task is to blame.

use std::sync::LazyLock;

use nightshift_text::pattern;
use regex::Regex;

use super::Night;
use super::routing::Turn;
use crate::config::{Agent, Backend};
use crate::error::{Error, Result};
use crate::record::{Role, TaskState, cut};

/// Times, request ids and the ids of tasks.
static WORD_WITH_DIGIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)[\w-]*[0-9][\w-]*"));

/// A failure after which the agent has done no work, and no task was completed.
pub struct IdleFailure {
    signature: String,
    task: String,
    /// The branch's commit and tree when that task began.
    start: (String, String),
}

impl Night<'_> {
    /// `failure` is None if the agent's last call went well. With no call, as for a prompt that is too long, nothing is learned.
    pub(super) fn stop_if_idle_again(&mut self, turn: &Turn, agent: &Agent, failure: Option<&str>) -> Result<()> {
        if !std::mem::take(&mut self.was_call_made) {
            return Ok(());
        }
        let earlier = self.idle_failures.remove(&agent.id);
        let Some(failure) = failure else { return Ok(()) };
        if self.has_worked(turn, agent)? {
            return Ok(());
        }
        let signature = WORD_WITH_DIGIT.replace_all(failure, "").into_owned();
        if let Some(earlier) = earlier.filter(|earlier| earlier.signature == signature && earlier.task != turn.task.id)
        {
            let (first, second) = (&earlier.task, &turn.task.id);
            let problem = format!("{} failed the same way on {first} and {second}, having done no work", agent.id);
            self.take_back(earlier)?;
            return Err(Error::new(format!("{problem}: {}", cut(failure, 600)))
                .hint("check its login, its account and its command. No task is marked as skipped for this"));
        }
        let start = (self.state.head.clone(), self.state.tree.clone());
        self.idle_failures.insert(agent.id.clone(), IdleFailure { signature, task: turn.task.id.clone(), start });
        Ok(())
    }

    fn has_worked(&self, turn: &Turn, agent: &Agent) -> Result<bool> {
        if !self.breaches.is_empty() || self.state.calls.last().is_some_and(|call| call.usage.output_tokens > 0) {
            return Ok(true);
        }
        let may_edit = !matches!(agent.backend, Backend::Model(_)) && self.role(turn) == Role::Builder;
        Ok(may_edit && self.workspace.snapshot()? != turn.built.clone().or(turn.start.clone()))
    }

    /// Makes the tasks since `failure` unfinished again, and takes their marks off the branch.
    fn take_back(&mut self, failure: IdleFailure) -> Result<()> {
        for task in self.state.tasks.iter_mut().skip_while(|task| task.id != failure.task) {
            (task.state, task.reason, task.commit, task.finished_at) = (TaskState::Running, None, None, None);
        }
        if self.workspace.is_worktree() {
            (self.state.head, self.state.tree) = failure.start;
            self.save()?;
            self.workspace.move_branch(&self.state.head, &self.state.scratch)?;
            self.workspace.restore(&self.state.tree)?;
        }
        Ok(())
    }
}
