//! The stages of a pipeline, and the commands that they may run.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::yaml::{Section, nearest};
use super::{Agent, Safety, inside, seconds};
use crate::record::Status;

const TYPES: &str = "agent agent_review review repo_context semantic_context code_writer file_writer patch_normalizer \
    patch_validator patch_apply command gate summarize";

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
    Apply { is_dry_run: bool },
    Commands(Commands),
    Gate,
    Summarize,
    Build,
    Evaluate,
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

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_files: 20,
            max_lines: 2000,
            max_delete_ratio: 1.0,
            forbidden_paths: Vec::new(),
            allowed_paths: Vec::new(),
        }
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
        (!is_allowed).then(|| format!("`{line}` is not in `safety.allowed_commands`"))
    }
}

pub fn is_file_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\', ':', '\0'])
}

pub fn read(pipeline: &Section, agents: &[Agent], safety: &Safety, root: &Path) -> Vec<Stage> {
    let sections = pipeline.sections("stages");
    let ids: Vec<_> = sections.iter().map(|section| section.required("id")).collect();
    let read_one = |(index, section): (usize, &Section)| {
        let id = ids[index].clone();
        if ids[..index].contains(&id) || !is_file_name(&id) {
            section.refuse("id", format!("is `{id}`, but each stage needs an id of its own, with no slash"));
        }
        let (work, usual_output) = read_work(section, &id, safety, root);
        let output = section.text("output").unwrap_or(usual_output);
        if !output.split('/').all(is_file_name) {
            section.refuse("output", "must stay inside the task's artifact folder");
        }
        let agents = read_agents(section, &work, agents);
        Stage { id, work, agents, output, routes: read_routes(section, &ids) }
    };
    sections.iter().enumerate().map(read_one).collect()
}

fn read_work(section: &Section, id: &str, safety: &Safety, root: &Path) -> (Work, String) {
    let kind = section.required("type");
    if kind != "command" && section.has("commands") {
        section.refuse("commands", "belongs only to a stage of the type `command`");
    }
    let paths_only = || Limits { allowed_paths: section.texts("allowed_paths"), ..Limits::default() };
    let (work, output) = match kind.as_str() {
        "agent" => (Work::Agent, "{}.md"),
        "agent_review" | "review" => (Work::Review, "{}.md"),
        "repo_context" => (Work::RepoContext, "context-pack.md"),
        "semantic_context" => (Work::SemanticContext, "semantic-context.md"),
        "code_writer" => (Work::CodeWriter(paths_only()), "proposed.patch"),
        "file_writer" => (Work::FileWriter(paths_only()), "proposed.patch"),
        "patch_normalizer" => (Work::Normalize, "normalized.patch"),
        "patch_validator" => (Work::Validate(read_limits(section)), "patch-validation.md"),
        "patch_apply" => {
            let mode = section.text("mode").unwrap_or("dry_run".into());
            if mode != "dry_run" && mode != "apply" {
                section.refuse("mode", format!("is `{mode}`; use dry_run or apply"));
            }
            (Work::Apply { is_dry_run: mode != "apply" }, "patch-apply-output.txt")
        }
        "command" => (Work::Commands(read_commands(section, safety, root)), "{}-output.txt"),
        "gate" => (Work::Gate, "{}-output.txt"),
        "summarize" => (Work::Summarize, "final-notes.md"),
        other => {
            section.refuse(
                "type",
                format!("is `{other}`; the nearest type is `{}`", nearest(other, TYPES.split_whitespace())),
            );
            (Work::Summarize, "{}.md")
        }
    };
    (work, output.replace("{}", id))
}

fn read_limits(section: &Section) -> Limits {
    let usual = Limits::default();
    Limits {
        max_files: section.number("max_files", 1..).unwrap_or(usual.max_files),
        max_lines: section.number("max_lines", 1..).unwrap_or(usual.max_lines),
        max_delete_ratio: section.number("max_delete_ratio", 0.0..=1.0).unwrap_or(usual.max_delete_ratio),
        forbidden_paths: section.texts("forbidden_paths"),
        allowed_paths: section.texts("allowed_paths"),
    }
}

fn read_commands(section: &Section, safety: &Safety, root: &Path) -> Commands {
    let lines = section.texts("commands");
    if lines.is_empty() {
        section.refuse("commands", "is required");
    }
    let objections = lines.iter().filter_map(|line| safety.objection(line, true, str::to_owned));
    objections.for_each(|objection| section.refuse("commands", format!("cannot run: {objection}")));
    Commands {
        lines,
        use_shell: section.flag("shell").unwrap_or(true),
        timeout: seconds(section, "timeout_seconds", 300.0),
        working_dir: inside(root, section, "working_dir", &section.text("working_dir").unwrap_or_default()),
        needs_allowlist: true,
    }
}

fn read_agents(section: &Section, work: &Work, agents: &[Agent]) -> Vec<usize> {
    let (single, pool) = (section.text("agent"), section.texts("agent_pool"));
    let (key, names) = if pool.is_empty() { ("agent", Vec::from_iter(single)) } else { ("agent_pool", pool) };
    if names.is_empty() && matches!(work, Work::Agent | Work::Review | Work::CodeWriter(_) | Work::FileWriter(_)) {
        section.refuse("agent", "is required");
    }
    let known: Vec<_> = agents.iter().map(|agent| agent.id.clone()).collect();
    names.iter().filter_map(|name| position(section, key, name, &known)).collect()
}

fn read_routes(section: &Section, ids: &[String]) -> BTreeMap<Status, usize> {
    let target = |section: &Section, key: &str| position(section, key, &section.text(key)?, ids);
    let (on_status, on_fail, on_pass) =
        (section.section("on_status"), target(section, "on_fail"), target(section, "on_pass"));
    let usual = [(Status::Pass, on_pass), (Status::Fail, on_fail), (Status::Retry, on_fail), (Status::Escalate, None)];
    usual
        .into_iter()
        .filter_map(|(status, usual)| Some((status, target(&on_status, status.name()).or(usual)?)))
        .collect()
}

fn position(section: &Section, key: &str, name: &str, known: &[String]) -> Option<usize> {
    let found = known.iter().position(|id| id == name);
    if found.is_none() {
        section.refuse(key, format!("names `{name}`, which is not one of: {}", known.join(", ")));
    }
    found
}
