//! Starts a run, or picks one up after a stop or a kill.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use nightward_runtime::Observer;

use super::calls::Launch;
use super::{IS_INTERRUPTED, Night};
use crate::args::{Choices, Run};
use crate::config::Config;
use crate::error::{Error, Result, say, warn};
use crate::guard::{Breach, Guard};
use crate::patch::Patch;
use crate::record::SECRET_FILES;
use crate::record::{Artifacts, Phase, Secrets, State, TaskState, runs, tail};
use nightward_worktree::Git;
use nightward_worktree::files;
use nightward_worktree::{Place, Start, Workspace};

const SETUP_TIMEOUT: Duration = Duration::from_secs(3600);

pub fn run(args: Run) -> Result<bool> {
    let _ = ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed));
    let started = Instant::now();
    let (_lock, config, mut state, breaches);
    if args.resume {
        let (_, folder) = args.place.folders()?;
        let nothing = || Error::new("there is no unfinished run to resume").hint("start one with `nightshift run`");
        let newest = runs(&folder).into_iter().next().ok_or_else(nothing)?;
        _lock = Artifacts::lock(&folder)?;
        state = Some(State::read(&newest)?).filter(|state| state.state != Phase::Finished).ok_or_else(nothing)?;
        let unmasked: Option<Choices> =
            std::fs::read(state.scratch.join("choices")).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let choices = unmasked.unwrap_or_else(|| state.choices.clone());
        if args.choices != Choices::default() && args.choices != choices {
            return Err(Error::new("--resume goes on with the flags that the run had, and these differ")
                .hint("give the same flags or none, or start a new run"));
        }
        // This comes before the configuration is read, which may be among what was tampered with.
        breaches = recover(&state)?;
        config = Config::load(&args.place, &choices)?.ready_to_run()?;
    } else {
        config = Config::load(&args.place, &args.choices)?.ready_to_run()?;
        (state, breaches) = (begin(&config, args.choices)?, Vec::new());
        if !has_work(&config, &state.choices)? {
            say(format!("there is nothing to do in {}, so no run was started", config.queue_file));
            return Ok(true);
        }
        _lock = Artifacts::lock(&config.artifacts())?;
        if let Some(last) = runs(&config.artifacts()).first().and_then(|last| State::read(last).ok()) {
            // An agent of a killed run must not go on working beside this one.
            nightward_process::end_tagged(&last.tag);
            warn_of_unmerged_work(&config, &last);
        }
        files::write(&state.scratch.join("choices"), serde_json::to_vec(&state.choices).map_err(Error::new)?)?;
    }
    (state.state, state.stopped_because, state.finished_at) = (Phase::Running, None, None);
    let artifacts = Artifacts::new(config.artifacts(), &state.id, Secrets::find(&config));
    let Choices { builder, evaluator, check, .. } = &mut state.choices;
    builder.iter_mut().chain(evaluator).chain(check).for_each(|line| *line = artifacts.secrets.mask(line));
    state.write(&artifacts.run_folder)?;
    describe(&artifacts, &config, &state)?;
    artifacts.log(format!("run {} {}", state.id, if args.resume { "is resumed" } else { "starts" }));
    let workspace = match state.branch {
        Some(_) => open_worktree(&config, &state)?,
        None => Workspace::in_place(&place(&config, &state))?,
    };
    let mut night = Night {
        guard: Guard::new(&workspace.root, &state.scratch),
        clock: (started, state.seconds),
        config: &config,
        state,
        artifacts,
        workspace,
        breaches: Vec::new(),
        launches: 0,
        warned: Default::default(),
        idle_failures: Default::default(),
        was_call_made: false,
        has_unsaved_stage: false,
    };
    let outcome = night.record_breaches(breaches).and_then(|()| night.save()).and_then(|()| night.work());
    night.close(outcome)
}

fn has_work(config: &Config, choices: &Choices) -> Result<bool> {
    let queue = config.read_queue(&config.root)?;
    Ok(match &choices.task {
        Some(id) => queue.find(id).is_some_and(|task| !task.is_done),
        None => queue.tasks.iter().any(|task| task.is_pending()),
    })
}

/// Refuses what cannot work, before anything is written.
fn begin(config: &Config, choices: Choices) -> Result<State> {
    let queue = config.read_queue(&config.root)?;
    if let Some(id) = &choices.task {
        let task = queue.find(id).ok_or_else(|| Error::new(format!("{} has no task {id}", config.queue_file)))?;
        if let awaited @ [_, ..] = &queue.awaited(task)[..] {
            return Err(
                Error::new(format!("{id} waits for {}", awaited.join(", "))).hint("run those first, or use --all")
            );
        }
    }
    if config.has_gate() && !Observer::locate(&config.root, None)?.store().is_dir() {
        return Err(Error::new("there is a gate stage, but no store")
            .hint("run `nightward init`, and have a person review what it captures"));
    }
    if config.safety.require_clean_worktree {
        require_clean(config)?;
    }
    let mut state = State::new(jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S.%6fZ").to_string());
    if config.worktree.enabled {
        let head = Git::of(&config.root).ok().and_then(|git| git.head());
        (state.head, _) = head.ok_or_else(|| {
            Error::new("a worktree needs a git repository with a commit").hint("run `git init`, and commit")
        })?;
        state.branch = Some(format!("nightshift/{}", state.id));
    }
    Ok(State {
        project: config.name.clone(),
        mode: if config.feature_loop.is_some() { "features" } else { "pipeline" }.into(),
        experiment: config.experiment.clone(),
        scratch: cache().join("nightshift").join(&state.id),
        choices,
        ..state
    })
}

/// Outside the checkout, where neither its tests nor its gate come across a second copy of the project.
fn cache() -> PathBuf {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(".cache"))).unwrap_or_else(std::env::temp_dir)
}

fn warn_of_unmerged_work(config: &Config, last: &State) {
    let lacks = |branch: &&String| {
        Git::of(&config.root)
            .and_then(|git| git.ask(&["rev-list", "-1", branch, "^HEAD"]))
            .is_ok_and(|it| !it.is_empty())
    };
    if let Some(branch) = last.branch.as_ref().filter(lacks) {
        warn(format!("the last run's branch {branch} is not merged, so its tasks are taken again"));
    }
}

fn require_clean(config: &Config) -> Result<()> {
    let status = Git::of(&config.root)
        .and_then(|git| git.ask(&["status", "--short", "--", ".", &format!(":!{}", config.artifact_dir)]));
    let status =
        status.map_err(|error| Error::new(format!("`safety.require_clean_worktree` needs git: {}", error.message)))?;
    if status.is_empty() {
        Ok(())
    } else {
        Err(Error::new(format!("the working tree is not clean:\n{}", tail(&status, 10)))
            .hint("commit or stash your work"))
    }
}

fn describe(artifacts: &Artifacts, config: &Config, state: &State) -> Result<()> {
    let stages: Vec<_> = config.stages.iter().map(|stage| stage.id.as_str()).collect();
    let facts = [
        format!("started: {}", state.started_at),
        format!("queue: {}", config.queue_file),
        format!("stages: {}", stages.join(", ")),
    ];
    let facts: String = facts.iter().chain(&state.experiment).map(|fact| format!("- {fact}\n")).collect();
    artifacts.write(
        "run-metadata.md",
        &format!("# Run {}\n\n- nightshift: {}\n{facts}", state.id, env!("CARGO_PKG_VERSION")),
    )?;
    artifacts.write("config.snapshot.yaml", &config.text)?;
    config
        .agents
        .iter()
        .try_for_each(|agent| artifacts.write(&format!("prompts/{}.md", agent.id), &agent.system_prompt))
}

/// Ends what the last runner left running, and undoes what that did.
fn recover(state: &State) -> Result<Vec<Breach>> {
    if state.scratch.file_name().is_none_or(|name| *name != *state.id) {
        return Err(Error::new("the run's state.json has been edited").hint("start a new run"));
    }
    nightward_process::end_tagged(&state.tag);
    let Some(mut guard) = Guard::left_armed(&state.scratch).filter(|guard| guard.root().is_dir()) else {
        return Ok(Vec::new());
    };
    // A worktree is made anew, and its `.git` may lead anywhere by now.
    let git = state.branch.is_none().then(|| Git::of(guard.root()).ok()).flatten();
    guard.check(git.as_ref(), super::gate::is_ruling)
}

/// The patches that the task under way has applied in place.
pub fn journal(scratch: &Path) -> PathBuf {
    scratch.join("applied")
}

impl Night<'_> {
    /// Brings the workspace to where the next task starts.
    pub(super) fn set_up(&mut self) -> Result<()> {
        let (config, root) = (self.config, self.workspace.root.clone());
        if !self.workspace.is_worktree() {
            return self.catch_up_in_place();
        }
        if self.state.tree.is_empty() {
            files::write(&root.join(&config.queue_file), files::read_text(&config.root.join(&config.queue_file))?)?;
            self.workspace.snapshot()?;
            self.state.tree = self.workspace.snapshot_amended(&[], &[config.queue_file.as_str()])?.unwrap_or_default();
            self.save()?;
        }
        self.workspace.link(&config.root, &config.worktree.link)?;
        for line in &config.worktree.setup {
            self.artifacts.log(format!("setting up: {line}"));
            let finished = self.run_unguarded(Launch::new(nightward_process::shell(line), SETUP_TIMEOUT))?;
            if finished.ending != nightward_process::Ending::Exited(0) {
                let output = tail(&(finished.stdout + &finished.stderr), 30);
                return Err(Error::new(format!("`worktree.setup` failed: `{line}` {}\n{output}", finished.ending)));
            }
        }
        if !config.worktree.setup.is_empty() {
            self.workspace.overlook_untracked(&self.state.scratch)?;
            self.workspace.restore(&self.state.tree)?;
        }
        Ok(())
    }

    fn catch_up_in_place(&mut self) -> Result<()> {
        let (root, journal) = (&self.workspace.root, journal(&self.state.scratch));
        if !root.join(self.config.standing_notes()).exists() {
            files::write(&root.join(self.config.standing_notes()), "")?;
        }
        match self.state.tasks.last() {
            Some(last) if last.state == TaskState::Running => {
                let applied =
                    std::fs::read(&journal).ok().and_then(|bytes| postcard::from_bytes::<Vec<Patch>>(&bytes).ok());
                applied.iter().flatten().rev().try_for_each(|patch| patch.revert(root))?;
            }
            Some(last) if last.state == TaskState::Complete => self.mark(&last.id, true)?,
            _ => {}
        }
        Ok(files::remove(&journal)?)
    }
}

fn place<'a>(config: &'a Config, state: &'a State) -> Place<'a> {
    Place {
        root: &config.root,
        scratch: &state.scratch,
        ignored_patterns: SECRET_FILES.split_whitespace().chain([".ralph-logs"]).collect(),
        ignored_paths: vec![&config.artifact_dir],
    }
}

fn open_worktree(config: &Config, state: &State) -> Result<Workspace> {
    let mut place = place(config, state);
    place.ignored_paths.extend(config.worktree.link.iter().map(String::as_str));
    let tree = if state.tree.is_empty() { None } else { Some(state.tree.as_str()) };
    let start = Start { branch: state.branch.as_deref().unwrap_or_default(), commit: &state.head, tree };
    Ok(Workspace::worktree(&place, &start)?)
}
