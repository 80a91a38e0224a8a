//! The stages of a pipeline, and the commands that they may run.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::file::{self, Mode, StageType};
use super::yaml::Section;
use super::{Agent, Safety, inside};
use crate::record::Status;

pub struct Stage {
    pub id: String,
    pub work: Work,
    /// Positions among the agents. Each retry moves one further.
    pub agents: Vec<usize>,
    pub output: String,
    /// Positions among the stages. `on_fail` is the way for a `fail` or a `retry` that has none of its own.
    pub routes: BTreeMap<Status, usize>,
}

pub enum Work {
    Agent,
    Review,
    RepoContext,
    SemanticContext,
    CodeWriter(Limits),
    FileWriter(Limits),
    Normalize,
    Validate(Limits),
    Apply {
        is_dry_run: bool,
    },
    Commands(Commands),
    Gate,
    Summarize,
    Build,
    Evaluate,
    /// No configuration names it. It is added for a task that must keep behavior.
    Compare,
}

impl Work {
    pub fn judges(&self) -> bool {
        matches!(self, Self::Review | Self::Evaluate)
    }
}

#[derive(Clone)]
pub struct Limits {
    pub max_files: usize,
    pub max_lines: usize,
    pub max_delete_ratio: f64,
    pub forbidden_paths: Vec<String>,
    /// None means all.
    pub allowed_paths: Vec<String>,
}

impl Limits {
    fn of(keys: &file::Stage) -> Self {
        Self {
            max_files: keys.max_files,
            max_lines: keys.max_lines,
            max_delete_ratio: keys.max_delete_ratio,
            forbidden_paths: keys.forbidden_paths.clone(),
            allowed_paths: keys.allowed_paths.clone(),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::of(&file::Stage::default())
    }
}

#[derive(Clone)]
pub struct Commands {
    pub lines: Vec<String>,
    pub use_shell: bool,
    pub timeout: Duration,
    pub working_dir: String,
    /// False for the feature loop's checks, which the user names for that very purpose.
    pub needs_allowlist: bool,
}

impl Safety {
    /// Why `line` may not run. `expand` fills in the placeholders.
    pub fn objection(&self, line: &str, needs_allowlist: bool, expand: impl Fn(&str) -> String) -> Option<String> {
        // A line end separates commands, so it is not the same as a space.
        let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        let tidy = |text: &str| expand(text.trim()).lines().map(squeeze).collect::<Vec<_>>().join("\n");
        let line = tidy(line);
        if let Some(fragment) =
            self.forbidden_commands.iter().find(|it| line.to_lowercase().contains(&tidy(it).to_lowercase()))
        {
            return Some(format!("`{line}` holds `{fragment}`, which `safety.forbidden_commands` forbids"));
        }
        let is_allowed = !needs_allowlist || self.allowed_commands.iter().any(|allowed| tidy(allowed) == line);
        if is_allowed { None } else { Some(format!("`{line}` is not in `safety.allowed_commands`")) }
    }
}

pub fn is_file_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\', ':', '\0'])
}

pub fn read(stages: &[file::Stage], place: &Section, agents: &[Agent], safety: &Safety, root: &Path) -> Vec<Stage> {
    let ids: Vec<_> = stages.iter().map(|stage| stage.id.clone()).collect();
    let mut read = Vec::new();
    for (keys, section) in stages.iter().zip(&place.items()) {
        let id = keys.id.clone();
        if ids[..read.len()].contains(&id) || !is_file_name(&id) {
            section.refuse("id", format!("is `{id}`, but each stage needs an id of its own, with no slash"));
        }
        let (work, usual_output) = read_work(keys, section, safety, root);
        let output = keys.output.clone().unwrap_or(usual_output);
        if !output.split('/').all(is_file_name) {
            section.refuse("output", "must stay inside the task's artifact folder");
        }
        let agents = read_agents(keys, section, &work, agents);
        read.push(Stage { id, work, agents, output, routes: read_routes(keys, section, &ids) });
    }
    read
}

/// The work, and the usual name of its artifact.
fn read_work(keys: &file::Stage, section: &Section, safety: &Safety, root: &Path) -> (Work, String) {
    if keys.kind != Some(StageType::Command) && section.has("commands") {
        section.refuse("commands", "belongs only to a stage of the type `command`");
    }
    let (work, output) = match keys.kind {
        Some(StageType::Agent) => (Work::Agent, "{}.md"),
        Some(StageType::AgentReview | StageType::Review) => (Work::Review, "{}.md"),
        Some(StageType::RepoContext) => (Work::RepoContext, "context-pack.md"),
        Some(StageType::SemanticContext) => (Work::SemanticContext, "semantic-context.md"),
        Some(StageType::CodeWriter) => (Work::CodeWriter(Limits::of(keys)), "proposed.patch"),
        Some(StageType::FileWriter) => (Work::FileWriter(Limits::of(keys)), "proposed.patch"),
        Some(StageType::PatchNormalizer) => (Work::Normalize, "normalized.patch"),
        Some(StageType::PatchValidator) => (Work::Validate(Limits::of(keys)), "patch-validation.md"),
        Some(StageType::PatchApply) => {
            (Work::Apply { is_dry_run: keys.mode == Mode::DryRun }, "patch-apply-output.txt")
        }
        Some(StageType::Command) => (Work::Commands(read_commands(keys, section, safety, root)), "{}-output.txt"),
        Some(StageType::Gate) => (Work::Gate, "{}-output.txt"),
        // With no type the reader has refused the file, so this stage never runs.
        Some(StageType::Summarize) | None => (Work::Summarize, "final-notes.md"),
    };
    (work, output.replace("{}", &keys.id))
}

fn read_commands(keys: &file::Stage, section: &Section, safety: &Safety, root: &Path) -> Commands {
    if keys.commands.is_empty() {
        section.refuse("commands", "is required");
    }
    for objection in keys.commands.iter().filter_map(|line| safety.objection(line, true, str::to_owned)) {
        section.refuse("commands", format!("cannot run: {objection}"));
    }
    Commands {
        lines: keys.commands.clone(),
        use_shell: keys.shell,
        timeout: Duration::from_secs_f64(keys.timeout_seconds),
        working_dir: inside(root, section, "working_dir", &keys.working_dir),
        needs_allowlist: true,
    }
}

fn read_agents(keys: &file::Stage, section: &Section, work: &Work, agents: &[Agent]) -> Vec<usize> {
    let pool = keys.agent_pool.as_slice();
    let (key, names) = if pool.is_empty() { ("agent", keys.agent.as_slice()) } else { ("agent_pool", pool) };
    if names.is_empty() && matches!(work, Work::Agent | Work::Review | Work::CodeWriter(_) | Work::FileWriter(_)) {
        section.refuse("agent", "is required");
    }
    let known: Vec<_> = agents.iter().map(|agent| agent.id.clone()).collect();
    names.iter().filter_map(|name| position(section, key, name, &known)).collect()
}

fn read_routes(keys: &file::Stage, section: &Section, ids: &[String]) -> BTreeMap<Status, usize> {
    let target = |section: &Section, key: &str, id: &Option<String>| position(section, key, id.as_deref()?, ids);
    let (on_fail, on_pass) = (target(section, "on_fail", &keys.on_fail), target(section, "on_pass", &keys.on_pass));
    let mut routes = BTreeMap::new();
    for (status, own, usual) in [
        (Status::Pass, &keys.on_status.pass, on_pass),
        (Status::Fail, &keys.on_status.fail, on_fail),
        (Status::Retry, &keys.on_status.retry, on_fail),
        (Status::Escalate, &keys.on_status.escalate, None),
    ] {
        if let Some(next) = target(&section.section("on_status"), status.name(), own).or(usual) {
            routes.insert(status, next);
        }
    }
    routes
}

fn position(section: &Section, key: &str, name: &str, known: &[String]) -> Option<usize> {
    let found = known.iter().position(|id| id == name);
    if found.is_none() {
        section.refuse(key, format!("names `{name}`, which is not one of: {}", known.join(", ")));
    }
    found
}
