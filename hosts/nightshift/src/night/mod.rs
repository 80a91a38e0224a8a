//! One run: it takes tasks from the queue until none is left, or until something stops the night.

mod accounting;
mod calls;
mod comparing;
mod feature_stages;
mod gate;
mod idle;
mod opening;
mod routing;
mod settling;
mod stages;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use opening::run;

use nightshift_text::queue::{Queue, Task};

use crate::config::Config;
use crate::error::{Error, Result, say};
use crate::guard::Guard;
use crate::record::{Artifacts, Phase, State, TaskRecord, TaskState, metrics, report};
use nightward_worktree::Workspace;
use nightward_worktree::files;

const SKIPS_WORTH_A_WARNING: usize = 3;
const PASSES_BETWEEN_PUSHES: usize = 2;
const ROUNDS_BETWEEN_PLANS: usize = 10;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

struct Night<'a> {
    config: &'a Config,
    state: State,
    artifacts: Artifacts,
    workspace: Workspace,
    guard: Guard,
    /// When this process began, and how long the run had taken before.
    clock: (Instant, f64),
    /// What was undone since the stage began.
    breaches: Vec<String>,
    /// How many programs have been run.
    launches: usize,
    warned: BTreeSet<String>,
    /// By agent.
    idle_failures: BTreeMap<String, idle::IdleFailure>,
    /// An agent was called since `stop_if_idle_again` last looked.
    was_call_made: bool,
    /// A stage has ended since the last save. The next call, program or end of a task saves it.
    has_unsaved_stage: bool,
}

impl Night<'_> {
    fn work(&mut self) -> Result<()> {
        self.set_up()?;
        while let Some(task) = self.next_task()? {
            self.look_for_gaps(&task)?;
            self.take(&task)?;
            let states = || self.state.tasks.iter().rev().map(|task| task.state);
            if states().take_while(|state| !state.is_success()).count() == SKIPS_WORTH_A_WARNING {
                self.artifacts.warn(format!("{SKIPS_WORTH_A_WARNING} tasks in a row were not done"));
            }
            let passes = states().filter(|state| *state == TaskState::Complete).count();
            if states().next() == Some(TaskState::Complete) && passes % PASSES_BETWEEN_PUSHES == 0 {
                self.push();
            }
        }
        self.read_gate_after_the_night()?;
        self.record_blocked()
    }

    fn queue(&self) -> Result<Queue> {
        let mut queue = self.config.read_queue(&self.workspace.root)?;
        for text in queue.tasks.iter_mut().flat_map(|task| [&mut task.title, &mut task.category]) {
            *text = self.artifacts.secrets.mask(text);
        }
        Ok(queue)
    }

    fn takes_all(&self) -> bool {
        self.state.choices.task.is_none() && (self.state.choices.all || self.config.feature_loop.is_some())
    }

    fn next_task(&self) -> Result<Option<Task>> {
        let queue = self.queue()?;
        let last = self.state.tasks.last();
        let goes_on = |last: &TaskRecord| {
            self.takes_all() && (last.state != TaskState::Failed || self.config.pipeline.continue_on_task_failure)
        };
        if let Some(unfinished) = self.state.tasks.iter().find(|task| task.state == TaskState::Running) {
            return Ok(queue.find(&unfinished.id).cloned());
        }
        let task = match (last, &self.state.choices.task) {
            (Some(last), _) if !goes_on(last) => None,
            (_, Some(named)) => queue.find(named).filter(|task| !task.is_done),
            _ => queue.ready().find(|task| self.state.task(&task.id).is_none()),
        };
        Ok(task.cloned())
    }

    fn waiting<'q>(&self, queue: &'q Queue) -> Vec<&'q Task> {
        queue
            .tasks
            .iter()
            .filter(|task| self.takes_all() && task.is_pending() && self.state.task(&task.id).is_none())
            .collect()
    }

    fn record_blocked(&mut self) -> Result<()> {
        let queue = self.queue()?;
        for task in self.waiting(&queue).into_iter().filter(|task| !queue.awaited(task).is_empty()) {
            let reason = Some(format!("it waits for {}", queue.awaited(task).join(", ")));
            self.state.tasks.push(TaskRecord { state: TaskState::Blocked, reason, ..TaskRecord::of(task) });
        }
        Ok(())
    }

    fn push(&self) {
        let Some(((remote, branch), git)) =
            self.config.worktree.push.as_ref().zip(self.state.branch.as_ref()).zip(self.workspace.git.as_ref())
        else {
            return;
        };
        match git.push(remote, &self.state.head, branch) {
            Ok(()) => self.artifacts.log(format!("pushed {branch} to {remote}")),
            Err(error) => self.artifacts.warn(format!("{branch} was not pushed: {}", error.message)),
        }
    }

    fn elapsed(&self) -> f64 {
        self.clock.1 + self.clock.0.elapsed().as_secs_f64()
    }

    /// An error if the night must end at once, even amid a call.
    fn may_go_on(&self) -> Result<()> {
        if IS_INTERRUPTED.load(Ordering::Relaxed) {
            return Err(Error::new("the run was interrupted"));
        }
        spent("max_seconds", self.elapsed(), self.config.budget.max_seconds)
    }

    fn warn_once(&mut self, text: String) {
        if self.warned.insert(text.clone()) {
            self.artifacts.warn(text);
        }
    }

    /// Writes the state, and the metrics and the report with it, so that they agree after a kill too.
    fn save(&mut self) -> Result<()> {
        self.has_unsaved_stage = false;
        self.state.seconds = self.elapsed();
        self.state.sum_calls();
        self.state.write(&self.artifacts.run_folder)?;
        let queue = self.queue();
        let waiting = queue.as_ref().map(|queue| self.waiting(queue)).unwrap_or_default();
        self.artifacts.write("metrics.json", &metrics::of(&self.state, &waiting, &Default::default()))?;
        self.artifacts.write("run-summary.md", &report::morning(&self.state))
    }

    /// Returns whether every task that was taken is done, and nothing else has moved.
    fn close(mut self, outcome: Result<()>) -> Result<bool> {
        self.state.state = if outcome.is_ok() { Phase::Finished } else { Phase::Stopped };
        self.state.stopped_because =
            outcome.as_ref().err().map(|error| self.artifacts.secrets.mask(&error.to_string()));
        self.state.finished_at = Some(nightward_runtime::now());
        self.push();
        self.save()?;
        self.artifacts.log(format!("the run's artifacts are in {}", self.artifacts.run_folder.display()));
        say(format!("\n{}", report::morning(&self.state)));
        if let Some(why) = self.state.stopped_because {
            return Err(Error::new(why));
        }
        self.workspace
            .remove()
            .and_then(|()| files::remove(&self.state.scratch))
            .unwrap_or_else(|error| self.artifacts.warn(error.message));
        let is_gate_content = self.state.unallowed.is_empty() && self.state.last_gate_problem.is_none();
        Ok(is_gate_content && self.state.tasks.iter().all(|task| task.state.is_success()))
    }
}

fn spent(key: &str, used: f64, limit: Option<f64>) -> Result<()> {
    match limit {
        Some(limit) if used >= limit => {
            Err(Error::new(format!("`budget.{key}` of {limit} is spent")).hint("raise it to go on"))
        }
        _ => Ok(()),
    }
}
