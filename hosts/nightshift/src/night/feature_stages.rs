//! The stages of the feature loop that a pipeline does not have.

use std::time::Instant;

use nightshift_text::queue::Task;
use nightshift_text::reply::Review;
use nightshift_text::reply::evaluation::{self, Evaluation};
use nightshift_text::without_bom;

use super::routing::{Outcome, Turn};
use super::{Night, ROUNDS_BETWEEN_PLANS};
use crate::agent::Prompt;
use crate::config::Agent;
use crate::error::Result;
use crate::record::{Status, TaskState};
use nightward_worktree::{files, side_by_side};

/// Existing prompts tell the builder to read this.
const FEEDBACK: &str = ".ralph-logs/feedback.md";
pub const PROGRESS: &str = "claude-progress.txt";
/// Only their names are shown to the evaluator.
const BULKY: [&str; 2] = [":(exclude,top,glob)**/package-lock.json", ":(exclude,top,glob)**/*.svg"];
const EVALUATOR_TRIES: usize = 3;

impl Night<'_> {
    pub(super) fn build(&mut self, turn: &mut Turn, agent: &Agent) -> Result<Outcome> {
        let feedback = turn.retry_notes.last().map(|note| format!("{note}\n")).unwrap_or_default();
        files::write(&self.workspace.root.join(FEEDBACK), &feedback)?;
        let prompt = Prompt::opening_with(&agent.system_prompt).whole("The Feature", &turn.task.text);
        let prompt = if feedback.is_empty() { prompt } else { prompt.shortenable("Feedback", feedback) };
        let answer = self.ask_through_outages(turn, agent, &prompt)?;
        if let Err(problem) = &answer {
            self.stop_if_idle_again(turn, agent, Some(problem))?;
        }
        (turn.built, turn.restored_after) = (self.workspace.snapshot()?, None);
        let workspace = &self.workspace;
        let changed = || turn.diff(workspace, turn.built.as_deref(), &["--name-only", "--relative", "-z"]);
        let (changed, dropped) = side_by_side(changed, || self.drop_ignored(turn));
        dropped?;
        turn.changed = changed?.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect();
        let reply = match answer {
            Ok(reply) => reply,
            Err(problem) => return Ok(Outcome::fail(problem)),
        };
        let review = Review::read(&reply);
        let outcome = if review.status == Some(Status::Escalate) {
            Outcome::new(Status::Escalate, review.reason.unwrap_or_default(), reply)
        } else if turn.changed.iter().all(|path| files::name(path) == PROGRESS) {
            Outcome::new(Status::Fail, "the builder changed nothing", reply)
        } else {
            Outcome::pass(reply)
        };
        // A program may say that it is logged out, and still exit 0.
        let failure = format!("{}. {}", outcome.reason, outcome.output.trim());
        self.stop_if_idle_again(turn, agent, Some(failure.trim()).filter(|_| outcome.status == Status::Fail))?;
        Ok(outcome)
    }

    /// A pass must not rest on a file that the commit leaves out.
    pub(super) fn drop_ignored(&self, turn: &Turn) -> Result<()> {
        for path in self.workspace.ignored()?.difference(&turn.ignored_at_start) {
            if !path.contains("cache/") && !path.contains("__pycache__/") {
                self.artifacts.log(format!("{}: removed {path}, which git ignores", turn.task.id));
            }
            files::remove(&self.workspace.root.join(path))?;
        }
        Ok(())
    }

    pub(super) fn evaluate(&mut self, turn: &mut Turn, agent: &Agent) -> Result<Outcome> {
        let (start, built) = (turn.start.clone().unwrap_or_default(), turn.built.clone().unwrap_or_default());
        let (changed, diff) =
            (turn.changed.clone(), self.workspace.diff(&start, &built, &["--patch"], &[":/", BULKY[0], BULKY[1]])?);
        let diff = self.artifacts.secrets.mask(&diff);
        let threshold = self.config.feature_loop.as_ref().map_or(u8::MAX, |it| it.threshold(&turn.task.category));
        let prompt = Prompt::opening_with(evaluation::INSTRUCTIONS)
            .whole("The Feature", format!("{}attempt: {}", turn.task.text, turn.retries + 1))
            .whole(
                "Changed Files",
                format!("{}\n\nThe diff leaves out package-lock.json and SVG files.", changed.join("\n")),
            )
            .whole("Diff", &diff);
        // Once a score has fallen short, asking for better feedback is no second chance at it.
        let (mut fallen_short, mut complaint, mut verdict) = (None::<Evaluation>, String::new(), None);
        let mut last_words = String::new();
        for _ in 0..EVALUATOR_TRIES {
            let preface = if complaint.is_empty() {
                String::new()
            } else {
                format!("Your last reply was not accepted: {complaint}.\n\n")
            };
            let prompt = prompt.clone().whole("Output Contract", preface + evaluation::CONTRACT);
            let reply = self.ask_through_outages(turn, agent, &prompt)?;
            last_words = reply.clone().unwrap_or_else(|problem| problem);
            match reply.and_then(|reply| Evaluation::read(&reply, &diff, &turn.task.id)) {
                Err(problem) => complaint = problem,
                Ok(answer) if answer.escalates || (answer.score >= threshold && fallen_short.is_none()) => {
                    verdict =
                        Some((if answer.escalates { Status::Escalate } else { Status::Pass }, answer, String::new()));
                }
                Ok(answer) => {
                    let root = &self.workspace.root;
                    // A file that the feature deleted may be named too.
                    let exists = |path: String| root.join(&path).is_file() || changed.contains(&path);
                    let fixes = answer.fixes(|path| files::within(root, path).is_some_and(exists));
                    let first = fallen_short.take().unwrap_or(answer);
                    match fixes {
                        Ok(fixes) => verdict = Some((Status::Fail, first, fixes)),
                        Err(problem) => (complaint, fallen_short) = (problem, Some(first)),
                    }
                }
            }
            if verdict.is_some() || !self.breaches.is_empty() {
                break;
            }
        }
        self.workspace.restore(&built)?;
        turn.restored_after = Some(self.launches);
        let has_failed = verdict.is_none() && fallen_short.is_none();
        self.stop_if_idle_again(turn, agent, Some(last_words.trim()).filter(|_| has_failed))?;
        let Some((status, answer, fixes)) =
            verdict.or(fallen_short.map(|answer| (Status::Fail, answer, String::new())))
        else {
            return Ok(Outcome::new(Status::Escalate, format!("the evaluator gave no usable answer: {complaint}"), ""));
        };
        self.attempt().into_iter().for_each(|attempt| attempt.score = Some(answer.score));
        let has_stalled = turn.best_score >= Some(answer.score);
        turn.best_score = turn.best_score.max(Some(answer.score));
        let reason = format!("scored {}/10, and {threshold} is needed. {}", answer.score, answer.summary);
        Ok(Outcome { is_final: has_stalled, ..Outcome::new(status, reason, fixes) })
    }

    /// After every ten features, the builder looks for gaps. Only its report is kept.
    pub(super) fn look_for_gaps(&mut self, next: &Task) -> Result<()> {
        let rounds = self.state.tasks.iter().filter(|task| task.state != TaskState::Running).count();
        let file = format!("gaps-{rounds}.md");
        let is_due =
            rounds > 0 && rounds % ROUNDS_BETWEEN_PLANS == 0 && !self.artifacts.run_folder.join(&file).exists();
        let Some(path) = self.config.feature_loop.as_ref().and_then(|it| it.plan_prompt.as_ref()).filter(|_| is_due)
        else {
            return Ok(());
        };
        self.artifacts.log(format!("looking for gaps, after {rounds} features"));
        let mut turn = self.begin_turn(next)?;
        (turn.task.id, turn.stage_id) = (format!("gaps-{rounds}"), "plan".into());
        let folder = format!("tasks/{}/", turn.task.id);
        turn.calls = self.state.calls.iter().filter(|call| call.files.starts_with(&folder)).count();
        let prompt = Prompt::opening_with(without_bom(&files::read_text(&self.config.root.join(path))?));
        let started = Instant::now();
        let answer = self.ask(&mut turn, &self.config.agents[0], &prompt)?;
        self.state.planning.seconds += started.elapsed().as_secs_f64();
        self.artifacts.write(&file, &answer.unwrap_or_else(|problem| problem))?;
        self.workspace.restore(&self.state.tree)?;
        self.drop_ignored(&turn)
    }
}
