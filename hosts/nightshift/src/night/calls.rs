//! Starts programs and asks agents: under the guard, within the budget, and through outages.

use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use nightshift_text::reply::without_thoughts;
use nightward_models::{Model, Trouble};
use nightward_process::{Ending, Finished, Job};

use super::Night;
use super::routing::Turn;
use crate::agent::{Prompt, Reply, read_output};
use crate::config::{Agent, Backend};
use crate::error::{Error, Result, uncolored};
use crate::guard::Breach;
use nightward_worktree::files;

const POLL: Duration = Duration::from_millis(50);
const HEARTBEAT: Duration = Duration::from_secs(60);
const LONGEST_OUTAGE_WAIT: Duration = Duration::from_secs(3600);
const MOST_BREACHES_NAMED: usize = 20;

pub struct Launch {
    pub command: Command,
    pub timeout: Duration,
    pub input: String,
    /// It runs the project's tests, which must load the project's code from the workspace.
    pub runs_tests: bool,
    /// It is `nightward run`, which files its judge's rulings in the store.
    pub is_gate: bool,
}

impl Launch {
    pub fn new(command: Command, timeout: Duration) -> Self {
        Self { command, timeout, input: String::new(), runs_tests: false, is_gate: false }
    }
}

pub fn program(words: &[String], folder: &Path) -> Command {
    let mut command = nightward_process::program(words.first().map_or("", String::as_str), folder, None);
    command.args(words.iter().skip(1));
    command
}

/// The `nightward` that was installed with this program.
pub fn nightward() -> Command {
    let ours = std::env::current_exe().ok();
    let beside = ours.map(|ours| ours.with_file_name("nightward").with_extension(std::env::consts::EXE_EXTENSION));
    let mut command = Command::new(beside.filter(|program| program.is_file()).unwrap_or("nightward".into()));
    command.env_remove("NIGHTWARD_JUDGE").env("NO_COLOR", "1");
    command
}

/// A reply, or why the stage fails without one.
pub type Answer = std::result::Result<String, String>;

impl Night<'_> {
    pub(super) fn run_unguarded(&mut self, mut launch: Launch) -> Result<Finished> {
        self.may_go_on()?;
        let (root, strays) = (&self.workspace.root, self.state.scratch.join("strays"));
        let command = &mut launch.command;
        if command.get_current_dir().is_none() {
            command.current_dir(root);
        }
        // Python takes a cached module for current if an edit keeps the size and the second.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        if self.workspace.is_worktree() {
            // These come before an editable install, which points at the checkout.
            let inherited = std::env::var_os("PYTHONPATH").unwrap_or_default();
            let own = [root.join("src"), root.clone()]
                .into_iter()
                .filter(|it| it.is_dir() && !it.join("__init__.py").exists());
            let folders = own.chain(std::env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty()));
            command.env("PYTHONPATH", std::env::join_paths(folders).map_err(Error::new)?);
            if launch.runs_tests {
                command.env("NIGHTWARD_STRAYS", &strays).env("NIGHTWARD_CHECKOUT", &self.config.root);
            }
        }
        files::remove(&strays)?;
        let (started, beats) = (Instant::now(), std::cell::Cell::new(1));
        let is_cancelled = || {
            if started.elapsed() > HEARTBEAT * beats.get() {
                self.artifacts.log(format!("still working, after {} min", beats.replace(beats.get() + 1)));
            }
            self.may_go_on().is_err()
        };
        let job = Job {
            input: launch.input.as_bytes(),
            timeout: Some(launch.timeout),
            is_cancelled: &is_cancelled,
            tag: &self.state.tag,
        };
        let finished = job.run(command, |_, _| {}).unwrap_or_else(|error| Finished {
            ending: Ending::Exited(127),
            stdout: String::new(),
            stderr: format!("could not start {}: {error}", command.get_program().display()),
            elapsed: started.elapsed(),
        });
        let finished =
            Finished { stdout: uncolored(&finished.stdout), stderr: uncolored(&finished.stderr), ..finished };
        if let Ok(paths) = files::read_text(&strays) {
            return Err(Error::new(format!(
                "the tests load the project's code from outside the worktree:\n{}",
                crate::record::tail(&paths, 10)
            ))
            .hint(
                "give the worktree an install of its own with `worktree.setup`, and take .venv out of `worktree.link`",
            ));
        }
        if finished.ending == Ending::Cancelled { self.may_go_on().map(|()| finished) } else { Ok(finished) }
    }

    /// Whatever the program does to protected files is undone, and left in `breaches`.
    pub(super) fn run(&mut self, turn: &Turn, mut launch: Launch) -> Result<Finished> {
        launch.command.env("NIGHTSHIFT_TASK_ID", &turn.task.id).env("NIGHTSHIFT_STAGE", &turn.stage_id);
        launch.command.env("NIGHTSHIFT_ATTEMPT", (turn.retries + 1).to_string());
        if self.has_unsaved_stage {
            self.save()?;
        }
        if launch.runs_tests {
            self.workspace.reset_submodules()?;
        }
        let is_gate = launch.is_gate;
        self.launches += 1;
        self.guard.arm(self.workspace.git.as_ref())?;
        let finished = self.run_unguarded(launch);
        let breaches = self.guard.check(self.workspace.git.as_ref(), |path| is_gate && super::gate::is_ruling(path))?;
        self.record_breaches(breaches).and(finished)
    }

    /// In place, what was undone may have been the user's own edit, so a copy is kept.
    pub(super) fn record_breaches(&mut self, breaches: Vec<Breach>) -> Result<()> {
        let id = self.state.tasks.last().map(|task| task.id.clone()).unwrap_or_default();
        for (path, bytes) in
            breaches.iter().filter_map(|breach| breach.lost.as_ref()).filter(|_| !self.workspace.is_worktree())
        {
            let copy = format!("tasks/{id}/undone/{}", path.replace("../", ""));
            match std::str::from_utf8(bytes) {
                Ok(text) => self.artifacts.write(&copy, text)?,
                Err(_) => files::write(&self.artifacts.run_folder.join(copy), bytes)?,
            }
        }
        let rest = breaches.len().checked_sub(MOST_BREACHES_NAMED + 1).map(|rest| format!("and {} more", rest + 1));
        for words in breaches.into_iter().take(MOST_BREACHES_NAMED).map(|breach| breach.words).chain(rest) {
            self.artifacts.warn(format!("{id}: undone: {words}"));
            self.state.tasks.last_mut().into_iter().for_each(|task| task.tampering.push(words.clone()));
            self.breaches.push(words);
        }
        Ok(())
    }

    pub(super) fn ask(&mut self, turn: &mut Turn, agent: &Agent, prompt: &Prompt) -> Result<Answer> {
        let answer = self.ask_through_outages(turn, agent, prompt)?;
        self.stop_if_idle_again(turn, agent, answer.as_ref().err().map(String::as_str))?;
        Ok(answer)
    }

    pub(super) fn ask_through_outages(&mut self, turn: &mut Turn, agent: &Agent, prompt: &Prompt) -> Result<Answer> {
        let (text, shortened) = match prompt.fit(self.config.pipeline.max_prompt_chars) {
            Ok(fitted) => fitted,
            Err(problem) => return Ok(Err(problem)),
        };
        if !shortened.is_empty() {
            self.artifacts.warn(format!(
                "{}: shortened to fit `pipeline.max_prompt_chars`: {}",
                turn.task.id,
                shortened.join(", ")
            ));
        }
        let text = self.artifacts.secrets.mask(&text);
        let mut outages = 0;
        loop {
            let problem = match self.call(turn, agent, &text)? {
                Ok(reply) => return Ok(Ok(without_thoughts(&reply).into())),
                Err(trouble) if !self.breaches.is_empty() => return Ok(Err(trouble.text().into())),
                Err(Trouble::Unusable(problem)) => return Ok(Err(problem)),
                Err(Trouble::Denied(problem)) => {
                    return Err(Error::new(format!("{} cannot be asked: {problem}", agent.id)));
                }
                Err(Trouble::Outage(problem) | Trouble::TimedOut(problem)) => problem,
            };
            if outages == self.config.pipeline.outage_retries {
                return Err(Error::new(format!("{} is not available: {problem}", agent.id)));
            }
            let wait =
                self.config.pipeline.outage_wait.saturating_mul(2_u32.saturating_pow(outages)).min(LONGEST_OUTAGE_WAIT);
            self.artifacts.warn(format!(
                "{} is not available, and is tried again in {} s: {problem}",
                agent.id,
                wait.as_secs()
            ));
            let until = Instant::now() + wait;
            while Instant::now() < until {
                self.may_go_on()?;
                std::thread::sleep(POLL);
            }
            outages += 1;
        }
    }

    fn call(&mut self, turn: &mut Turn, agent: &Agent, prompt: &str) -> Result<std::result::Result<String, Trouble>> {
        turn.calls += 1;
        self.was_call_made = true;
        let stem = format!("tasks/{}/calls/{:02}-{}", turn.task.id, turn.calls, turn.stage_id);
        self.begin_call(turn, agent, prompt, &stem)?;
        self.artifacts.write(&format!("{stem}.prompt.md"), prompt)?;
        let started = Instant::now();
        let root = self.workspace.root.clone();
        let mut run = |command| {
            let finished = self.run(turn, Launch { input: prompt.into(), ..Launch::new(command, agent.timeout) })?;
            let Finished { ending, stdout, stderr, .. } = &finished;
            Ok::<_, Error>((read_output(&finished), format!("{ending}\n\n--- stdout\n{stdout}\n--- stderr\n{stderr}")))
        };
        let (reply, transcript) = match &agent.backend {
            Backend::Shell(line) => run(nightward_process::shell(line))?,
            Backend::Program(words) => run(program(words, &root))?,
            Backend::Model(model) => {
                let nightward_models::Answer { text, tokens, written } = self.ask_model(model, prompt)?;
                let ending =
                    text.as_ref().map_or_else(|trouble| format!("failed: {}", trouble.text()), |_| "answered".into());
                let is_cut_off = matches!(text, Err(Trouble::TimedOut(_)));
                (Reply { text, tokens, cost: None, is_cut_off }, format!("{ending}\n\n{written}"))
            }
        };
        self.artifacts.write(
            &format!("{stem}.reply.txt"),
            &format!("after {:.1} s, {} {transcript}", started.elapsed().as_secs_f64(), agent.id),
        )?;
        self.end_call(agent, &reply)?;
        Ok(reply.text)
    }

    /// In a thread of its own, since a request cannot be interrupted.
    fn ask_model(&self, model: &Model, prompt: &str) -> Result<nightward_models::Answer> {
        let (model, prompt, (sender, answer)) = (model.clone(), prompt.to_owned(), mpsc::channel());
        self.may_go_on()?;
        std::thread::spawn(move || sender.send(model.ask(None, &prompt)).is_ok());
        loop {
            match answer.recv_timeout(POLL) {
                Ok(answer) => return Ok(answer),
                Err(mpsc::RecvTimeoutError::Timeout) => self.may_go_on()?,
                Err(error) => return Err(Error::new(error)),
            }
        }
    }
}
