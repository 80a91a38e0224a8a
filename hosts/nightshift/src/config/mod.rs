//! `nightshift.yaml` and the flags, as one checked plan for a night.

mod agents;
mod feature_loop;
mod file;
#[cfg(test)]
mod published;
mod reader;
mod stages;
mod yaml;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use agents::{Agent, Backend};
pub use feature_loop::FeatureLoop;
pub use file::{Budget, Compare, Safety, Worktree};
use nightshift_text::queue::Queue;
use nightward_runtime::Context;
pub use stages::{Commands, Limits, Stage, Work};
use yaml::{Notes, Section};

use crate::args::{Choices, Place};
use crate::error::{Error, Result, warn};
use nightward_worktree::files;

/// What a pipeline needs. The feature loop has a default for each.
const PIPELINE_SECTIONS: [&str; 4] = ["project", "safety", "agents", "pipeline"];
const PIPELINE_PROJECT_KEYS: [&str; 4] = ["name", "root", "task_file", "artifact_dir"];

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
    pub compare: Compare,
    pub worktree: Worktree,
    /// None for a pipeline over markdown tasks.
    pub feature_loop: Option<FeatureLoop>,
}

pub struct Pipeline {
    pub max_task_retries: usize,
    pub continue_on_task_failure: bool,
    pub most_repeats: usize,
    pub outage_retries: u32,
    pub outage_wait: Duration,
    pub max_prompt_chars: usize,
}

impl Place {
    fn config_file(&self) -> Result<PathBuf> {
        let folder = self.project_dir.as_deref().unwrap_or(Path::new("."));
        let folder = dunce::canonicalize(folder).could_not(format!("find {}", folder.display()))?;
        Ok(folder.join(self.config.as_deref().unwrap_or(Path::new("nightshift.yaml"))))
    }

    /// The root and the artifact folder, as far as the configuration tells. It may be broken or, unless it was named, missing.
    pub fn folders(&self) -> Result<(PathBuf, PathBuf)> {
        let file = self.config_file()?;
        if self.config.is_some() && !file.exists() {
            return Err(Error::new(format!("there is no {}", file.display())).hint("check the path given to --config"));
        }
        let (tree, notes) = (files::read_text(&file).ok().and_then(|text| yaml::parse(&text).ok()?), Notes::default());
        let project = reader::read(&Section::top(tree.as_deref(), &notes)).project;
        let root = root_of(&file, &project);
        let artifacts = files::within(&root, project.artifact_dir).unwrap_or(file::Project::default().artifact_dir);
        Ok((root.clone(), root.join(artifacts)))
    }
}

fn root_of(file: &Path, project: &file::Project) -> PathBuf {
    let root = file.with_file_name(&project.root);
    dunce::canonicalize(&root).unwrap_or(root)
}

/// A path that must stay inside the root.
fn inside(root: &Path, section: &Section, key: &str, path: &str) -> String {
    files::within(root, path).unwrap_or_else(|| {
        section.refuse(key, format!("has `{path}`, which is outside the project's root"));
        path.into()
    })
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
        let config = Self::read(&Section::top(tree.as_deref(), &notes), file, text, choices);
        for warning in notes.warnings.take() {
            warn(warning);
        }
        let errors = notes.errors.take();
        if errors.is_empty() { Ok(config) } else { Err(Error::new(errors.join("\nerror: "))) }
    }

    fn read(top: &Section, file: PathBuf, text: String, choices: &Choices) -> Self {
        let keys = reader::read(top);
        let (project, pipeline) = (top.section("project"), top.section("pipeline"));
        let root = root_of(&file, &keys.project);
        let is_pipeline = !choices.wants_features() && (pipeline.has("stages") || !top.has("feature_loop"));
        if is_pipeline {
            for key in PIPELINE_SECTIONS.into_iter().filter(|key| !top.has(key)) {
                top.refuse(key, "is required");
            }
            for key in PIPELINE_PROJECT_KEYS {
                project.require(key);
            }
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
        let artifact_dir = inside(&root, &project, "artifact_dir", &keys.project.artifact_dir);
        if artifact_dir.is_empty() {
            project.refuse("artifact_dir", "must be a folder of its own below the root");
        }
        let mut safety = keys.safety;
        for path in &mut safety.scoped_paths {
            *path = inside(&root, &top.section("safety"), "scoped_paths", path);
        }
        let agents = agents::read(keys.agents, &top.section("agents"), &root);
        let stages = stages::read(&keys.pipeline.stages, &pipeline.section("stages"), &agents, &safety, &root);
        if is_pipeline && stages.is_empty() {
            pipeline.refuse("stages", "must list at least one stage");
        }
        let labels = [("label", keys.experiment.label), ("prompt_variant", keys.experiment.prompt_variant)];
        let mut config = Self {
            name: keys.project.name.unwrap_or_else(|| root.file_name().unwrap_or_default().display().to_string()),
            artifact_dir,
            queue_file: inside(&root, &project, "task_file", &keys.project.task_file),
            experiment: labels.into_iter().filter_map(|(key, text)| Some(format!("{key}: {}", text?))).collect(),
            pipeline: Pipeline {
                max_task_retries: keys.pipeline.max_task_retries,
                continue_on_task_failure: keys.pipeline.continue_on_task_failure.unwrap_or(!is_pipeline),
                most_repeats: keys.pipeline.stop_on_repeated_failure_signature_after,
                outage_retries: keys.pipeline.outage_retries,
                outage_wait: Duration::from_secs_f64(keys.pipeline.outage_wait_seconds),
                max_prompt_chars: keys.pipeline.max_prompt_chars,
            },
            budget: keys.budget,
            compare: keys.compare,
            worktree: Worktree { enabled: keys.worktree.enabled || choices.worktree || !is_pipeline, ..keys.worktree },
            feature_loop: None,
            safety,
            agents,
            stages,
            root,
            file,
            text,
        };
        if config.worktree.link.iter().any(|path| !path.trim_end_matches('/').split('/').all(stages::is_file_name)) {
            top.section("worktree").refuse("link", "must list plain paths below the root");
        }
        let built_in = feature_loop::read(keys.feature_loop, &top.section("feature_loop"), &config.root, choices);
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
