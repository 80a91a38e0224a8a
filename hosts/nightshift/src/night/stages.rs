//! What each type of stage does.

use nightshift_text::reply::{Review, requests_in};
use nightshift_text::without_bom;
use nightward_process::Ending;

use super::Night;
use super::calls::{Answer, Launch, program};
use super::opening::journal;
use super::routing::{Outcome, Turn, numbered};
use crate::agent::{Prompt, contracts};
use crate::config::{Agent, Commands, Limits, Stage, Work};
use crate::error::{Error, Result};
use crate::patch::{Patch, Rules};
use crate::record::{Status, report};
use crate::repository::Repository;
use nightward_worktree::files;

type Reader = fn(&str, &Rules) -> std::result::Result<Patch, String>;

impl Night<'_> {
    pub(super) fn run_stage(&mut self, turn: &mut Turn, stage: &Stage) -> Result<Outcome> {
        let position = stage.agents.get(turn.retries).or(stage.agents.last());
        Ok(match (&stage.work, position.map(|&position| &self.config.agents[position])) {
            (Work::RepoContext, _) => Outcome::pass(self.repository().context_pack(&turn.task)),
            (Work::SemanticContext, _) => Outcome::pass(self.repository().snippets(&turn.task)),
            (Work::Summarize, _) => Outcome::pass(self.state.tasks.last().map(report::task).unwrap_or_default()),
            (Work::Commands(commands), _) => self.run_commands(turn, commands)?,
            (Work::Gate, _) => self.gate(turn)?,
            (Work::Compare, _) => self.require_same_behavior(turn)?,
            (Work::Normalize, agent) => self.normalize(turn, agent)?,
            (Work::Validate(limits), _) => {
                turn.limits = limits.clone();
                self.validate(turn).map_or_else(Outcome::fail, Outcome::pass)
            }
            (Work::Apply { is_dry_run }, _) => self.apply(turn, *is_dry_run)?,
            (_, None) => Outcome::fail("the stage has no agent"),
            (Work::Agent, Some(agent)) => self
                .consult(turn, agent, contracts::FREE, "files-inspected.md")?
                .map_or_else(Outcome::fail, Outcome::pass),
            (Work::CodeWriter(limits), Some(agent)) => {
                self.write(turn, agent, contracts::DIFF, Patch::from_diff, limits)?
            }
            (Work::FileWriter(limits), Some(agent)) => {
                self.write(turn, agent, contracts::WHOLE_FILES, Patch::from_whole_files, limits)?
            }
            (Work::Review, Some(agent)) => self.review(turn, agent)?,
            (Work::Build, Some(agent)) => self.build(turn, agent)?,
            (Work::Evaluate, Some(agent)) => self.evaluate(turn, agent)?,
        })
    }

    pub(super) fn repository(&self) -> Repository<'_> {
        Repository { root: &self.workspace.root, config: self.config }
    }

    fn rules<'r>(&'r self, limits: &'r Limits) -> Rules<'r> {
        Rules { root: &self.workspace.root, config: self.config, guarded: &self.guard.scope, limits }
    }

    /// All but the contract, which comes last.
    fn prompt(&self, turn: &Turn, agent: &Agent) -> Prompt {
        let notes = files::read_text(&self.config.root.join(self.config.standing_notes())).unwrap_or_default();
        let outputs: Vec<_> = turn
            .outputs
            .iter()
            .map(|(id, output)| format!("### From the stage {id}\n\n{}", output.trim_end()))
            .collect();
        Prompt::default()
            .whole("System Prompt", &agent.system_prompt)
            .whole("Stage", format!("{}, attempt {}", turn.stage_id, turn.retries + 1))
            .whole("Task", &turn.task.text)
            .whole("Acceptance Criteria", turn.task.criteria.iter().map(|it| format!("- {it}\n")).collect::<String>())
            .shortenable("Project Context", format!("{}\n\n{}", without_bom(&notes).trim(), turn.chart).trim())
            .shortenable("Task Context", turn.context_updates.join("\n"))
            .shortenable("Previous Stage Output", outputs.join("\n\n"))
            .shortenable("Retry Notes", turn.retry_notes.join("\n\n"))
    }

    /// Asks, and asks once more if the reply wants to see files first.
    fn consult(&mut self, turn: &mut Turn, agent: &Agent, contract: &str, lookups_file: &str) -> Result<Answer> {
        let prompt = self.prompt(turn, agent);
        let answer = self.ask(
            turn,
            agent,
            &prompt.clone().whole("Output Contract", format!("{contract}\n\n{}", contracts::LOOKUPS)),
        )?;
        let requests = answer.as_deref().map(requests_in).unwrap_or_default();
        if requests.is_empty() || !self.breaches.is_empty() {
            return Ok(answer);
        }
        let found = self.repository().look_up(&requests);
        self.artifacts.write(&format!("tasks/{}/{}", turn.task.id, numbered(lookups_file, turn.retries)), &found)?;
        let contract = format!("{contract} There are no more lookups.");
        self.ask(turn, agent, &prompt.shortenable("repo_lookup_results", found).whole("Output Contract", contract))
    }

    fn write(
        &mut self,
        turn: &mut Turn,
        agent: &Agent,
        contract: &str,
        read: Reader,
        limits: &Limits,
    ) -> Result<Outcome> {
        let answer = self.consult(turn, agent, contract, "implementation-files-inspected.md")?;
        Ok(self.propose(turn, answer, read, limits))
    }

    fn propose(&self, turn: &mut Turn, answer: Answer, read: Reader, limits: &Limits) -> Outcome {
        turn.patch = None;
        let rules = self.rules(limits);
        let patch = answer
            .clone()
            .and_then(|reply| read(&reply, &rules))
            .and_then(|patch| rules.check_paths(&patch).map(|()| patch));
        match patch {
            Ok(patch) => Outcome::pass(turn.patch.insert(patch).text()),
            Err(problem) => Outcome::new(Status::Fail, problem, answer.unwrap_or_default()),
        }
    }

    fn normalize(&mut self, turn: &mut Turn, agent: Option<&Agent>) -> Result<Outcome> {
        if let Some(patch) = &turn.patch {
            return Ok(Outcome::pass(patch.text()));
        }
        let answer = match agent {
            Some(agent) => {
                self.ask(turn, agent, &self.prompt(turn, agent).whole("Output Contract", contracts::DIFF))?
            }
            None => Ok(turn.outputs.last().map(|(_, output)| output.clone()).unwrap_or_default()),
        };
        Ok(self.propose(turn, answer, Patch::from_diff, &Limits::default()))
    }

    fn validate(&self, turn: &Turn) -> std::result::Result<String, String> {
        self.rules(&turn.limits).check(turn.patch.as_ref().ok_or("no stage has written a patch")?)
    }

    fn apply(&mut self, turn: &mut Turn, is_dry_run: bool) -> Result<Outcome> {
        let summary = match self.validate(turn) {
            Ok(summary) if is_dry_run => {
                return Ok(Outcome::pass(format!("would apply, but this is a dry run: {summary}\n")));
            }
            Ok(summary) => summary,
            Err(problem) => return Ok(Outcome::fail(problem)),
        };
        turn.applied.extend(turn.patch.take());
        files::write(&journal(&self.state.scratch), postcard::to_allocvec(&turn.applied).map_err(Error::new)?)?;
        let patch = turn.applied.last().cloned().unwrap_or_default();
        patch.apply(&self.workspace.root)?;
        self.artifacts
            .write(&format!("tasks/{}/{}", turn.task.id, numbered("applied.patch", turn.retries)), &patch.text())?;
        Ok(Outcome::pass(format!("applied: {summary}\n")))
    }

    fn run_commands(&mut self, turn: &mut Turn, commands: &Commands) -> Result<Outcome> {
        let (safety, mut outcome) = (&self.config.safety, Outcome::pass(""));
        for template in &commands.lines {
            if let Some(objection) = safety.objection(template, commands.needs_allowlist, |text| turn.task.expand(text))
            {
                return Ok(Outcome::fail(objection));
            }
            let Some(folder) = files::within(&self.workspace.root, &commands.working_dir) else {
                return Ok(Outcome::fail("`working_dir` leads out of the project"));
            };
            let (line, folder) = (turn.task.expand(template), self.workspace.root.join(folder));
            let mut command = if commands.use_shell {
                nightward_process::shell(&line)
            } else {
                program(&shlex::split(&line).unwrap_or_default(), &folder)
            };
            if !safety.allowed_env.is_empty() {
                let kept = safety.allowed_env.iter().map(String::as_str).chain(["PATH", "SYSTEMROOT"]);
                command.env_clear().envs(kept.filter_map(|name| Some((name, std::env::var_os(name)?))));
            }
            command.current_dir(folder);
            let finished = self.run(turn, Launch { runs_tests: true, ..Launch::new(command, commands.timeout) })?;
            outcome.output.extend(["$ ", &line, "\n", &finished.stdout, &finished.stderr]);
            if finished.ending != Ending::Exited(0) {
                (outcome.status, outcome.reason) = (Status::Fail, format!("`{line}` {}", finished.ending));
                break;
            }
        }
        // The next stage must see what will be committed, and not what a check made of it.
        if let Some(tree) = &turn.built {
            self.workspace.restore(tree)?;
        }
        Ok(outcome)
    }

    /// All that the task has changed so far. Outside a repository, only its patches are known.
    pub(super) fn changes(&self, turn: &Turn, now: Option<&str>, options: &[&str]) -> Result<String> {
        Ok(turn.diff(&self.workspace, now, options)?.unwrap_or_else(|| Patch::sum(&turn.applied).text()))
    }

    fn review(&mut self, turn: &mut Turn, agent: &Agent) -> Result<Outcome> {
        let before = self.workspace.snapshot()?;
        let change = self.changes(turn, before.as_deref(), &["--patch"])?
            + &turn.patch.as_ref().map(Patch::text).unwrap_or_default();
        let prompt = self.prompt(turn, agent).whole("The Change", change);
        let mut outcome =
            Outcome { is_final: true, ..Outcome::fail("the review has no valid `status` line, also when asked again") };
        for reminder in ["", "Your last reply had no valid status line. "] {
            let contract = format!("{reminder}{}", contracts::REVIEW);
            match self.ask_through_outages(turn, agent, &prompt.clone().whole("Output Contract", contract))? {
                Err(problem) => {
                    self.stop_if_idle_again(turn, agent, Some(&problem))?;
                    return Ok(Outcome::fail(problem));
                }
                Ok(reply) => outcome.output = reply,
            }
            let Review { status, reason, next_stage, context_update } = Review::read(&outcome.output);
            if let Some(status) = status {
                turn.context_updates.extend(context_update);
                outcome = Outcome { next_stage, ..Outcome::new(status, reason.unwrap_or_default(), outcome.output) };
                break;
            }
        }
        let has_no_status = outcome.is_final;
        self.stop_if_idle_again(turn, agent, Some(outcome.output.trim()).filter(|_| has_no_status))?;
        if self.workspace.snapshot()? != before {
            before.iter().try_for_each(|tree| self.workspace.restore(tree))?;
            return Ok(Outcome::fail("the reviewer changed files, which no stage has tested"));
        }
        Ok(outcome)
    }

    pub(super) fn diagnose(&mut self, turn: &mut Turn) -> Result<()> {
        let Some(agent) = self.config.agents.iter().find(|agent| agent.is_debugger) else { return Ok(()) };
        turn.stage_id = "diagnosis".into();
        let answer = self.ask(turn, agent, &self.prompt(turn, agent).whole("Output Contract", contracts::DIAGNOSIS))?;
        turn.retry_notes.extend(answer.map(|diagnosis| format!("The debugger's diagnosis:\n\n{diagnosis}")));
        Ok(())
    }
}
