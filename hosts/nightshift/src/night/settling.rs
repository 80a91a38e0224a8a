//! Takes a task, and settles it: its artifacts, its mark in the queue, and its commit.
//!
//! Invariant: the state is saved before a mark or a branch is, so a kill at any point repeats or loses nothing.

use nightshift_text::queue::Task;
use nightshift_text::without_bom;

use super::Night;
use super::feature_stages::PROGRESS;
use super::opening::journal;
use super::routing::Turn;
use crate::error::Result;
use crate::guard::Scope;
use crate::record::{Attempt, TaskRecord, TaskState, Usage, metrics, report};
use nightward_worktree::files;

const SUBJECT_CHARS: usize = 60;

impl Night<'_> {
    pub(super) fn begin_turn(&mut self, task: &Task) -> Result<Turn> {
        let start =
            if self.workspace.is_worktree() { Some(self.state.tree.clone()) } else { self.workspace.snapshot()? };
        self.guard.set_scope(Scope::new(
            self.config,
            task,
            self.workspace
                .files()?
                .unwrap_or_else(|| crate::guard::walk(&self.workspace.root, &self.config.artifact_dir).collect()),
            self.workspace.git_file(),
        ));
        Ok(Turn { task: task.clone(), start, ignored_at_start: self.workspace.ignored()?, ..Turn::default() })
    }

    pub(super) fn take(&mut self, task: &Task) -> Result<()> {
        let interrupted = self.state.tasks.pop_if(|last| last.state == TaskState::Running).unwrap_or_default();
        let spent = |by: fn(&Attempt) -> Usage| interrupted.attempts.iter().map(by).fold(Usage::default(), Usage::plus);
        let first =
            Attempt { builder: spent(|it| it.builder), evaluator: spent(|it| it.evaluator), ..Attempt::default() };
        self.state.tasks.push(TaskRecord {
            started_at: Some(nightward_runtime::now()),
            tampering: interrupted.tampering,
            attempts: vec![first],
            ..TaskRecord::of(task)
        });
        self.publish()?;
        self.artifacts.log(format!("{}: {}", task.id, task.title));
        let mut turn = self.begin_turn(task)?;
        self.keep(task, "task.md", &task.text)?;
        self.keep(task, "git-status-before.txt", &self.workspace.status())?;
        if self.config.feature_loop.is_none() {
            turn.chart = self.repository().chart();
            files::write(
                &self.artifacts.folder.join("project-context-chart.md"),
                self.artifacts.secrets.mask(&turn.chart),
            )?;
            self.keep(task, "context.md", &turn.chart)?;
        }
        self.read_gate_before_the_night(&mut turn)?;
        match self.route(&mut turn) {
            Ok((state, reason)) => self.settle(turn, state, reason),
            // The task will start again, but what was paid for is kept.
            Err(stop) => self.keep_diff(&turn).and(Err(stop)),
        }
    }

    fn keep(&self, task: &Task, file: &str, text: &str) -> Result<()> {
        self.artifacts.write(&format!("tasks/{}/{file}", task.id), text)
    }

    /// Returns the tree that the task has come to.
    fn keep_diff(&self, turn: &Turn) -> Result<Option<String>> {
        let end = if turn.built.is_some() { turn.built.clone() } else { self.workspace.snapshot()? };
        self.keep(&turn.task, "diff.patch", &self.changes(turn, end.as_deref(), &["--patch", "--binary"])?)
            .map(|()| end)
    }

    fn settle(&mut self, turn: Turn, state: TaskState, reason: Option<String>) -> Result<()> {
        let (task, is_complete) = (&turn.task, state == TaskState::Complete);
        let end = self.keep_diff(&turn)?;
        self.keep(task, "git-status-after.txt", &self.workspace.status())?;
        self.keep(task, "context-out.md", &turn.context_updates.join("\n"))?;
        let counts = if is_complete && end.is_some() {
            self.changes(&turn, end.as_deref(), &["--numstat"])?
        } else {
            String::new()
        };
        let lines_added = counts.lines().filter_map(|line| line.split('\t').next()?.parse::<u64>().ok()).sum();
        let unsettled = self.state.tasks.pop().unwrap_or_default();
        let finished_at = Some(nightward_runtime::now());
        let record = TaskRecord { state, reason, lines_added, finished_at, ..unsettled.clone() };
        self.state.tasks.push(record.clone());
        if self.workspace.is_worktree() {
            let tree = end.filter(|_| is_complete).unwrap_or(self.state.tree.clone());
            // If this fails, the night stops with the task still unfinished.
            self.commit(&turn, &record, &tree)
                .inspect_err(|_| self.state.tasks.last_mut().into_iter().for_each(|it| *it = unsettled.clone()))?;
        }
        if let Some(carried) = turn.carried.filter(|_| is_complete) {
            self.state.awaiting_review = carried;
        }
        self.save()?;
        if self.workspace.is_worktree() {
            self.workspace.move_branch(&self.state.head)?;
        } else if is_complete {
            self.mark(&task.id, true)?;
        }
        files::remove(&journal(&self.state.scratch))?;
        let account = report::task(&record);
        self.keep(task, "stage-results.md", &account)?;
        self.keep(task, "task-completion.md", account.split("\n## ").next().unwrap_or_default())?;
        if record.stages.iter().all(|stage| stage.output.as_deref() != Some("final-notes.md")) {
            self.keep(task, "final-notes.md", &account)?;
        }
        self.artifacts.log(format!("{}: {}", task.id, state.name()));
        self.publish()
    }

    pub(super) fn mark(&self, id: &str, is_done: bool) -> Result<()> {
        Ok(files::write(&self.workspace.root.join(&self.config.queue_file), self.queue()?.marked(id, is_done))?)
    }

    /// Brings the worktree to `tree` and the runner's own notes, and commits that if there is something to record.
    fn commit(&mut self, turn: &Turn, record: &TaskRecord, tree: &str) -> Result<()> {
        let (root, is_complete) = (&self.workspace.root, record.state == TaskState::Complete);
        self.workspace.restore(tree)?;
        if !is_complete {
            self.drop_ignored(turn)?;
        }
        let title = record.title.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut written = vec![self.config.queue_file.as_str()];
        let message = match &self.config.feature_loop {
            None if !is_complete => return Ok(()),
            None => format!("{}: {title}", record.id),
            Some(feature_loop) => {
                let (title, attempts) = (title.chars().take(SUBJECT_CHARS).collect::<String>(), record.attempts.len());
                let (kind, score) = if is_complete { ("feat", "score") } else { ("skip", "best score") };
                let tally = format!("{score}: {}/10, {attempts} attempts", record.best_score().unwrap_or(0));
                let message = format!("{kind}(#{}): {title} ({tally})", record.id);
                let earlier = |path: &str| files::read_text(&root.join(path)).unwrap_or_default();
                files::write(
                    &root.join(PROGRESS),
                    format!("{}{} {message}\n", earlier(PROGRESS), nightward_runtime::now()),
                )?;
                if let Some(path) = &feature_loop.metrics {
                    let known = serde_json::from_str(without_bom(&earlier(path))).unwrap_or_default();
                    files::write(&root.join(path), metrics::of(&self.state, &[], &known))?;
                    written.push(path);
                }
                message
            }
        };
        self.mark(&record.id, is_complete)?;
        let tree = self.workspace.snapshot_with(&written)?.unwrap_or_default();
        self.state.head = self.workspace.commit(&tree, &self.state.head, &message)?;
        self.state.tree = tree;
        self.state.tasks.last_mut().into_iter().for_each(|task| task.commit = Some(self.state.head.clone()));
        Ok(())
    }
}
