//! `state.json`: all that a run has settled. It is written before the queue or a branch is, so it is what counts after a kill.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use nightshift_text::queue::Task;
use nightshift_text::reply::Status;
use nightward_models::Tokens;
use serde::{Deserialize, Serialize};

use crate::args::Choices;
use crate::error::{Error, Result};
use nightward_worktree::files;

pub const FORMAT: u32 = 1;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    #[default]
    Running,
    Finished,
    Stopped,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskState {
    #[default]
    Running,
    Complete,
    /// Every stage passed, but the patch was not applied.
    Proposed,
    Failed,
    Parked,
    Blocked,
}

impl TaskState {
    pub fn name(self) -> &'static str {
        ["unfinished", "complete", "proposed", "failed", "parked", "blocked"][self as usize]
    }

    pub fn is_success(self) -> bool {
        matches!(self, Self::Complete | Self::Proposed)
    }
}

/// The sums cover only the calls that reported them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: f64,
    pub calls_without_tokens: u32,
    pub calls_without_cost: u32,
}

impl Usage {
    pub fn add_call(&mut self, tokens: Tokens, cost: Option<f64>) {
        let (input_tokens, output_tokens) = tokens.unwrap_or_default();
        *self = self.plus(Self {
            calls: 1,
            input_tokens,
            output_tokens,
            cost_usd: cost.unwrap_or_default().max(0.0),
            calls_without_tokens: tokens.is_none().into(),
            calls_without_cost: cost.is_none().into(),
        });
    }

    pub fn plus(self, more: Self) -> Self {
        Self {
            calls: self.calls + more.calls,
            input_tokens: self.input_tokens.saturating_add(more.input_tokens),
            output_tokens: self.output_tokens.saturating_add(more.output_tokens),
            cost_usd: self.cost_usd + more.cost_usd,
            calls_without_tokens: self.calls_without_tokens + more.calls_without_tokens,
            calls_without_cost: self.calls_without_cost + more.calls_without_cost,
        }
    }

    pub fn reported_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub fn tokens(&self) -> Option<u64> {
        (self.calls_without_tokens == 0).then(|| self.reported_tokens())
    }

    pub fn cost(&self) -> Option<f64> {
        (self.calls_without_cost == 0).then_some(self.cost_usd)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub score: Option<u8>,
    pub feedback: String,
    pub builder: Usage,
    pub evaluator: Usage,
    pub seconds: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StageRecord {
    pub id: String,
    pub attempt: usize,
    pub result: Status,
    pub reason: String,
    pub output: Option<String>,
    pub seconds: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TaskRecord {
    pub id: String,
    pub title: String,
    pub category: String,
    pub state: TaskState,
    pub reason: Option<String>,
    pub commit: Option<String>,
    pub lines_added: u64,
    pub started_at: Option<String>,
    pub finished_at: Option<String>,
    pub tampering: Vec<String>,
    pub attempts: Vec<Attempt>,
    pub stages: Vec<StageRecord>,
}

impl TaskRecord {
    pub fn of(task: &Task) -> Self {
        Self { id: task.id.clone(), title: task.title.clone(), category: task.category.clone(), ..Self::default() }
    }

    pub fn best_score(&self) -> Option<u8> {
        self.attempts.iter().filter_map(|attempt| attempt.score).max()
    }
}

/// A change of behavior that no person has decided on yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Carried {
    pub name: String,
    pub kind: String,
    /// None if it was there before the night.
    pub task: Option<String>,
    /// Identifies its old and its new value.
    pub token: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub format: u32,
    pub id: String,
    pub project: String,
    pub mode: String,
    pub experiment: Vec<String>,
    pub state: Phase,
    pub started_at: String,
    pub finished_at: Option<String>,
    pub stopped_because: Option<String>,
    pub seconds: f64,
    pub usage: Usage,
    pub tasks: Vec<TaskRecord>,
    /// All the rounds that looked for gaps, which belong to no task.
    #[serde(default)]
    pub planning: Attempt,
    pub awaiting_review: Vec<Carried>,
    /// Behaviors that were skipped before the night. None until the gate has been read.
    pub skipped_before: Option<BTreeSet<String>>,
    pub branch: Option<String>,
    /// The branch's last commit, and the tree that the next task starts from.
    pub head: String,
    pub tree: String,
    /// Holds the worktree, and what an unfinished stage needs to be undone.
    pub scratch: PathBuf,
    /// Marks the processes of this run.
    pub tag: String,
    pub choices: Choices,
}

impl State {
    pub fn new(id: String) -> Self {
        Self {
            format: FORMAT,
            id,
            started_at: nightward_runtime::now(),
            tag: nightward_process::new_tag(),
            ..Self::default()
        }
    }

    pub fn read(run_folder: &Path) -> Result<Self> {
        let file = run_folder.join("state.json");
        let state = serde_json::from_str::<Self>(&files::read_text(&file)?).ok().filter(|state| state.format == FORMAT);
        state.ok_or_else(|| {
            Error::new(format!("{} is damaged, or of another version", file.display())).hint("start a new run")
        })
    }

    pub fn write(&self, run_folder: &Path) -> Result<()> {
        Ok(files::write(&run_folder.join("state.json"), serde_json::to_string_pretty(self).map_err(Error::new)?)?)
    }

    pub fn task(&self, id: &str) -> Option<&TaskRecord> {
        self.tasks.iter().find(|task| task.id.eq_ignore_ascii_case(id))
    }
}
