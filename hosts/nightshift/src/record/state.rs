//! `state.json`: all that a run has settled. It is written before the queue or a branch is, so it is what counts after a kill.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use nightshift_text::queue::Task;
use nightshift_text::reply::Status;
use serde::{Deserialize, Serialize};

use super::{Call, Comparison, Usage};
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

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub score: Option<u8>,
    /// Its score is the 0 of an attempt that failed before the evaluator saw it.
    #[serde(default)]
    pub unscored: bool,
    pub feedback: String,
    pub builder: Usage,
    pub evaluator: Usage,
    pub seconds: f64,
}

impl Attempt {
    /// Release 0.4.0 did not write `unscored`.
    pub fn given_score(&self) -> Option<u8> {
        self.score.filter(|_| !self.unscored && self.evaluator.calls > 0)
    }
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
    /// Outside a repository, only the lines of patches can be counted.
    #[serde(default)]
    pub lines_unknown: bool,
    /// It was worked on in place and is not done, and its edit is still there.
    #[serde(default)]
    pub left_edit: bool,
    /// How often it has started over. The files of each earlier start are in `interrupted-N`.
    #[serde(default)]
    pub interruptions: usize,
    #[serde(default)]
    pub comparison: Option<Comparison>,
}

impl TaskRecord {
    pub fn of(task: &Task) -> Self {
        Self { id: task.id.clone(), title: task.title.clone(), category: task.category.clone(), ..Self::default() }
    }

    pub fn best_score(&self) -> Option<u8> {
        self.attempts.iter().filter_map(Attempt::given_score).max()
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
    #[serde(default)]
    pub calls: Vec<Call>,
    pub tasks: Vec<TaskRecord>,
    /// All the rounds that looked for gaps, which belong to no task.
    #[serde(default)]
    pub planning: Attempt,
    pub awaiting_review: Vec<Carried>,
    /// Changes that are in the code although no task was allowed to make them. `task` is the one that did, if known.
    #[serde(default)]
    pub unallowed: Vec<Carried>,
    /// Why the full run at the night's end was not evidence of every behavior.
    #[serde(default)]
    pub last_gate_problem: Option<String>,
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
        let mut state = state.ok_or_else(|| {
            Error::new(format!("{} is damaged, or of another version", file.display())).hint("start a new run")
        })?;
        if state.calls.is_empty() {
            state.enter_sums_as_calls();
        }
        Ok(state)
    }

    pub fn write(&self, run_folder: &Path) -> Result<()> {
        Ok(files::write(&run_folder.join("state.json"), serde_json::to_string_pretty(self).map_err(Error::new)?)?)
    }

    pub fn task(&self, id: &str) -> Option<&TaskRecord> {
        self.tasks.iter().find(|task| task.id.eq_ignore_ascii_case(id))
    }
}
