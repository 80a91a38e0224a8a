//! Takes a task, and settles it: its artifacts, its mark in the queue, and its commit.
//!
//! Invariant: the state is saved before a mark or a branch is, so a kill at any point repeats or loses nothing.

use std::collections::BTreeSet;

use nightshift_text::queue::Task;
use nightshift_text::without_bom;

use super::Night;
use super::feature_stages::PROGRESS;
use super::opening::journal;
use super::routing::Turn;
use crate::error::Result;
use crate::guard::Scope;
use crate::patch::Patch;
use crate::record::{Attempt, INTERRUPTED, TaskRecord, TaskState, metrics, report};
use nightward_worktree::{files, side_by_side};

const SUBJECT_CHARS: usize = 60;

impl Night<'_> {
    pub(super) fn begin_turn(&mut self, task: &Task) -> Result<Turn> {
        let start =
            if self.workspace.is_worktree() { Some(self.state.tree.clone()) } else { self.workspace.snapshot()? };
        let (workspace, config) = (&self.workspace, self.config);
        let scope = || -> Result<Scope> {
            let existing =
                workspace.files()?.unwrap_or_else(|| crate::guard::walk(&workspace.root, &config.artifact_dir));
            Ok(Scope::new(config, task, existing, workspace.git_file()))
        };
        let (ignored, scope) = side_by_side(|| workspace.ignored(), scope);
        self.guard.set_scope(scope?);
        Ok(Turn { task: task.clone(), start, ignored_at_start: ignored?, ..Turn::default() })
    }

    pub(super) fn take(&mut self, task: &Task) -> Result<()> {
        let mut record = TaskRecord {
            started_at: Some(nightward_runtime::now()),
            attempts: vec![Attempt::default()],
            ..TaskRecord::of(task)
        };
        if let Some(position) = self.state.tasks.iter().position(|earlier| earlier.id == task.id) {
            let interrupted = self.state.tasks.remove(position);
            record.attempts[0].seconds = interrupted.attempts.iter().map(|attempt| attempt.seconds).sum();
            (record.tampering, record.interruptions) = (interrupted.tampering, interrupted.interruptions + 1);
            self.set_aside(&record)?;
        }
        self.state.tasks.push(record);
        self.save()?;
        self.artifacts.log(format!("{}: {}", task.id, task.title));
        let mut turn = self.begin_turn(task)?;
        self.keep(task, "task.md", &task.text)?;
        self.keep(task, "git-status-before.txt", &self.workspace.status(turn.start.as_deref()))?;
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
            Err(stop) => {
                self.end_tree(&turn).and_then(|end| self.keep_diff(&turn, end.as_deref(), None)).and(Err(stop))
            }
        }
    }

    /// Keeps the files and the calls of a task that starts over.
    fn set_aside(&mut self, record: &TaskRecord) -> Result<()> {
        let folder = format!("{INTERRUPTED}{}", record.interruptions);
        self.artifacts.set_aside(&record.id, &folder)?;
        let [before, now] = [String::new(), folder + "/"].map(|inner| format!("tasks/{}/{inner}calls/", record.id));
        for call in self.state.calls.iter_mut().filter(|call| call.task.as_ref() == Some(&record.id)) {
            (call.attempt, call.files) = (1, call.files.replacen(&before, &now, 1));
        }
        Ok(())
    }

    fn keep(&self, task: &Task, file: &str, text: &str) -> Result<()> {
        self.artifacts.write(&format!("tasks/{}/{file}", task.id), text)
    }

    /// The tree that the task has come to.
    fn end_tree(&self, turn: &Turn) -> Result<Option<String>> {
        Ok(if turn.built.is_some() { turn.built.clone() } else { self.workspace.snapshot()? })
    }

    fn keep_diff(&self, turn: &Turn, end: Option<&str>, proposed: Option<&Patch>) -> Result<()> {
        let made = self.changes(turn, end, &["--patch", "--binary"])?;
        self.keep(&turn.task, "diff.patch", &(made + proposed.map(Patch::text).unwrap_or_default().as_str()))
    }

    fn settle(&mut self, turn: Turn, state: TaskState, reason: Option<String>) -> Result<()> {
        let (task, is_complete) = (&turn.task, state == TaskState::Complete);
        let (end, workspace) = (self.end_tree(&turn)?, &self.workspace);
        let proposed = turn.patch.as_ref().filter(|_| state == TaskState::Proposed);
        let count_lines = || if is_complete { turn.lines_added(workspace, end.as_deref()) } else { Ok(0) };
        let ask_git = || (workspace.status(end.as_deref()), count_lines());
        let ((status, lines_added), kept) = side_by_side(ask_git, || self.keep_diff(&turn, end.as_deref(), proposed));
        kept?;
        self.keep(task, "git-status-after.txt", &status)?;
        self.keep(task, "context-out.md", &turn.context_updates.join("\n"))?;
        let lines_added = lines_added?;
        let lines_unknown = is_complete && end.is_none() && turn.applied.is_empty();
        let has_edited = end != turn.start || !turn.applied.is_empty() || (end.is_none() && !turn.unallowed.is_empty());
        let left_edit = !self.workspace.is_worktree() && !state.is_success() && has_edited;
        let unsettled = self.state.tasks.pop().unwrap_or_default();
        let finished_at = Some(nightward_runtime::now());
        let record =
            TaskRecord { state, reason, lines_added, lines_unknown, left_edit, finished_at, ..unsettled.clone() };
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
        if is_complete {
            self.idle_failures.clear();
        } else if left_edit {
            let known: BTreeSet<_> = self.state.unallowed.iter().map(|change| change.name.clone()).collect();
            self.state.unallowed.extend(turn.unallowed.into_iter().filter(|change| !known.contains(&change.name)));
        }
        self.save()?;
        if self.workspace.is_worktree() {
            self.workspace.move_branch(&self.state.head, &self.state.scratch)?;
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
        Ok(())
    }

    pub(super) fn mark(&self, id: &str, is_done: bool) -> Result<()> {
        Ok(files::write(&self.workspace.root.join(&self.config.queue_file), self.queue()?.marked(id, is_done))?)
    }

    /// Brings the worktree to `tree` and the runner's own notes, and commits that if there is something to record.
    fn commit(&mut self, turn: &Turn, record: &TaskRecord, tree: &str) -> Result<()> {
        let (root, is_complete) = (&self.workspace.root, record.state == TaskState::Complete);
        if !is_complete || turn.restored_after != Some(self.launches) {
            self.workspace.restore(tree)?;
        }
        if !is_complete {
            self.drop_ignored(turn)?;
        }
        let title = record.title.split_whitespace().collect::<Vec<_>>().join(" ");
        let (mut written, mut forced) = (Vec::new(), vec![self.config.queue_file.as_str()]);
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
                written.push(PROGRESS);
                if let Some(path) = &feature_loop.metrics {
                    let known = serde_json::from_str(without_bom(&earlier(path))).unwrap_or_default();
                    files::write(&root.join(path), metrics::of(&self.state, &[], &known))?;
                    forced.push(path);
                }
                message
            }
        };
        self.mark(&record.id, is_complete)?;
        let tree = self.workspace.snapshot_amended(&written, &forced)?.unwrap_or_default();
        self.state.head = self.workspace.commit(&tree, &self.state.head, &message)?;
        self.state.tree = tree;
        self.state.tasks.last_mut().into_iter().for_each(|task| task.commit = Some(self.state.head.clone()));
        Ok(())
    }
}
