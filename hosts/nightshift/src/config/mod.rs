//! `nightshift.yaml` and the flags, as one checked plan for a night.

mod agents;
mod feature_loop;
mod stages;
mod yaml;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use agents::{Agent, Backend};
pub use feature_loop::FeatureLoop;
use nightshift_text::queue::Queue;
use nightward_runtime::Context;
pub use stages::{Commands, Limits, Stage, Work};
use yaml::{Notes, Section};

use crate::args::{Choices, Place};
use crate::error::{Error, Result, warn};
use crate::files;

const USUAL_ARTIFACTS: &str = ".nightshift";

pub struct Config {
    pub name: String,
    /// The user's checkout. Other paths start here, with `/`.
    pub root: PathBuf,
    pub file: PathBuf,
    pub text: String,
    pub artifact_dir: String,
    pub queue_file: String,
    pub experiment: Vec<String>,
    pub safety: Safety,
    pub agents: Vec<Agent>,
    pub stages: Vec<Stage>,
    pub pipeline: Pipeline,
    pub budget: Budget,
    pub worktree: Worktree,
    /// None for a pipeline over markdown tasks.
    pub feature_loop: Option<FeatureLoop>,
}

pub struct Safety {
    pub require_clean_worktree: bool,
    pub scoped_paths: Vec<String>,
    pub allowed_commands: Vec<String>,
    pub forbidden_commands: Vec<String>,
    pub allowed_env: Vec<String>,
    pub skip_repo_parts: Vec<String>,
    pub protected_paths: Vec<String>,
    pub protect_tests: bool,
}

pub struct Pipeline {
    pub max_task_retries: usize,
    pub continue_on_task_failure: bool,
    pub most_repeats: usize,
    pub outage_retries: u32,
    pub outage_wait: Duration,
    pub max_prompt_chars: usize,
}

pub struct Budget {
    pub max_tokens: Option<u64>,
    pub max_cost_usd: Option<f64>,
    pub max_seconds: Option<f64>,
}

pub struct Worktree {
    pub enabled: bool,
    pub setup: Vec<String>,
    pub link: Vec<String>,
    pub push: Option<String>,
}

impl Place {
    fn config_file(&self) -> Result<PathBuf> {
        let folder = self.project_dir.as_deref().unwrap_or(Path::new("."));
        let folder = dunce::canonicalize(folder).could_not(format!("find {}", folder.display()))?;
        Ok(folder.join(self.config.as_deref().unwrap_or(Path::new("nightshift.yaml"))))
    }

    /// The root and the artifact folder, as far as the configuration tells. It may be missing or broken.
    pub fn folders(&self) -> Result<(PathBuf, PathBuf)> {
        let file = self.config_file()?;
        let (tree, notes) = (files::read_text(&file).ok().and_then(|text| yaml::parse(&text).ok()?), Notes::default());
        let project = Section::new(tree.as_deref(), String::new(), &notes).section("project");
        let root = root_of(&file, &project);
        let artifacts = files::within(&root, project.text("artifact_dir").unwrap_or(USUAL_ARTIFACTS.into()));
        Ok((root.clone(), root.join(artifacts.unwrap_or(USUAL_ARTIFACTS.into()))))
    }
}

fn root_of(file: &Path, project: &Section) -> PathBuf {
    let root = file.with_file_name(project.text("root").unwrap_or(".".into()));
    dunce::canonicalize(&root).unwrap_or(root)
}

/// A path that must stay inside the root.
fn inside(root: &Path, section: &Section, key: &str, path: &str) -> String {
    files::within(root, path).unwrap_or_else(|| {
        section.refuse(key, format!("has `{path}`, which is outside the project's root"));
        path.into()
    })
}

fn seconds(section: &Section, key: &str, usual: f64) -> Duration {
    Duration::from_secs_f64(section.number(key, 0.001..=1e9).unwrap_or(usual))
}

impl Config {
    /// `root` is the checkout or the worktree.
    pub fn read_queue(&self, root: &Path) -> Result<Queue> {
        Queue::parse(files::read_text(&root.join(&self.queue_file))?, self.feature_loop.is_none())
            .map_err(|problem| Error::new(format!("{}: {problem}", self.queue_file)))
    }

    /// Prints the warnings. An error lists every mistake.
    pub fn load(place: &Place, choices: &Choices) -> Result<Self> {
        let file = place.config_file()?;
        let text = match file.exists() {
            true => files::read_text(&file)?,
            false if choices.wants_features() && place.config.is_none() => String::new(),
            false => {
                return Err(Error::new(format!("there is no {}", file.display()))
                    .hint("run `nightshift init`, name it with --config, or name a feature list with --features"));
            }
        };
        let notes = Notes { file: file.file_name().unwrap_or_default().display().to_string(), ..Notes::default() };
        let tree = yaml::parse(&text).map_err(|problem| Error::new(format!("{}: {problem}", notes.file)))?;
        let config = Self::read(&Section::new(tree.as_deref(), String::new(), &notes), file, text, choices);
        notes.warnings.take().iter().for_each(warn);
        let errors = notes.errors.take();
        if errors.is_empty() { Ok(config) } else { Err(Error::new(errors.join("\nerror: "))) }
    }

    fn read(top: &Section, file: PathBuf, text: String, choices: &Choices) -> Self {
        let [project, safety, pipeline, budget, worktree, experiment, features] =
            ["project", "safety", "pipeline", "budget", "worktree", "experiment", "feature_loop"]
                .map(|key| top.section(key));
        let root = root_of(&file, &project);
        let is_pipeline = !choices.wants_features() && (pipeline.has("stages") || !top.has("feature_loop"));
        if is_pipeline {
            let missing = ["project", "safety", "agents", "pipeline"].into_iter().filter(|key| !top.has(key));
            missing.for_each(|key| top.refuse(key, "is required"));
            ["name", "root", "task_file", "artifact_dir"].iter().for_each(|key| drop(project.required(key)));
        }
        let of_the_loop = [
            ("--check", !choices.check.is_empty()),
            ("--threshold", choices.threshold.is_some()),
            ("--plan-prompt", choices.plan_prompt.is_some()),
        ];
        for (flag, _) in of_the_loop.iter().filter(|(_, is_given)| is_pipeline && *is_given) {
            top.refuse("pipeline", format!("takes no {flag}, which is for the feature loop"));
        }
        if !root.is_dir() {
            project.refuse("root", format!("names {}, which is not a folder", root.display()));
        }
        let artifact_dir =
            inside(&root, &project, "artifact_dir", &project.text("artifact_dir").unwrap_or(USUAL_ARTIFACTS.into()));
        if artifact_dir.is_empty() {
            project.refuse("artifact_dir", "must be a folder of its own below the root");
        }
        let safety = Safety {
            require_clean_worktree: safety.flag("require_clean_worktree").unwrap_or(false),
            scoped_paths: safety
                .texts("scoped_paths")
                .iter()
                .map(|path| inside(&root, &safety, "scoped_paths", path))
                .collect(),
            allowed_commands: safety.texts("allowed_commands"),
            forbidden_commands: safety.texts("forbidden_commands"),
            allowed_env: safety.texts("allowed_env"),
            skip_repo_parts: safety.texts("skip_repo_parts"),
            protected_paths: safety.texts("protected_paths"),
            protect_tests: safety.flag("protect_tests").unwrap_or(true),
        };
        let agents = agents::read(&top.section("agents"), &root);
        let stages = stages::read(&pipeline, &agents, &safety, &root);
        if is_pipeline && stages.is_empty() {
            pipeline.refuse("stages", "must list at least one stage");
        }
        let usual_links = || [".venv", "node_modules"].map(String::from).into();
        let labelled = |key| Some(format!("{key}: {}", experiment.text(key)?));
        let mut config = Self {
            name: project.text("name").unwrap_or_else(|| root.file_name().unwrap_or_default().display().to_string()),
            artifact_dir,
            queue_file: inside(&root, &project, "task_file", &project.text("task_file").unwrap_or_default()),
            experiment: ["label", "prompt_variant"].into_iter().filter_map(labelled).collect(),
            pipeline: Pipeline {
                max_task_retries: pipeline.number("max_task_retries", 0..).unwrap_or(0),
                continue_on_task_failure: pipeline.flag("continue_on_task_failure").unwrap_or(!is_pipeline),
                most_repeats: pipeline.number("stop_on_repeated_failure_signature_after", 2..).unwrap_or(3),
                outage_retries: pipeline.number("outage_retries", 0..).unwrap_or(5),
                outage_wait: Duration::from_secs_f64(
                    pipeline.number("outage_wait_seconds", 0.0..=86400.0).unwrap_or(30.0),
                ),
                max_prompt_chars: pipeline.number("max_prompt_chars", 1..=1_000_000_000).unwrap_or(400_000),
            },
            budget: Budget {
                max_tokens: budget.number("max_tokens", 0..),
                max_cost_usd: budget.number("max_cost_usd", 0.0..),
                max_seconds: budget.number("max_seconds", 0.0..),
            },
            worktree: Worktree {
                enabled: worktree.flag("enabled").unwrap_or(false) || choices.worktree || !is_pipeline,
                setup: worktree.texts("setup"),
                link: if worktree.has("link") { worktree.texts("link") } else { usual_links() },
                push: worktree.text("push"),
            },
            feature_loop: None,
            safety,
            agents,
            stages,
            root,
            file,
            text,
        };
        if config.worktree.link.iter().any(|path| !path.trim_end_matches('/').split('/').all(stages::is_file_name)) {
            worktree.refuse("link", "must list plain paths below the root");
        }
        let built_in = feature_loop::read(&features, &config.root, choices);
        if !is_pipeline {
            built_in.install(&mut config);
        }
        config
    }

    pub fn artifacts(&self) -> PathBuf {
        self.root.join(&self.artifact_dir)
    }

    pub fn standing_notes(&self) -> String {
        format!("{}/project-context.md", self.artifact_dir)
    }

    /// What tells the runner and the agents what to do. No agent may change these.
    pub fn own_files(&self) -> Vec<String> {
        let prompts = self.agents.iter().filter_map(|agent| agent.prompt_file.clone());
        let plan = self.feature_loop.as_ref().and_then(|it| it.plan_prompt.clone());
        let others = [self.queue_file.clone(), self.standing_notes()];
        prompts
            .chain(plan)
            .filter(|path| Path::new(path).is_relative())
            .chain(files::within(&self.root, &self.file))
            .chain(others)
            .collect()
    }

    pub fn has_gate(&self) -> bool {
        self.stages.iter().any(|stage| matches!(stage.work, Work::Gate))
    }
}

impl Choices {
    fn wants_features(&self) -> bool {
        self.features.is_some() || self.prompt.is_some() || self.builder.is_some() || self.evaluator.is_some()
    }
}
