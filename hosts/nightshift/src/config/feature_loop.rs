//! The feature loop: a built-in pipeline of build, check, gate and evaluate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nightshift_text::without_bom;
use nightward_models::Model;
use nightward_runtime::Observer;

use super::agents::Prices;
use super::file::{self, Score};
use super::yaml::Section;
use super::{Agent, Backend, Commands, Config, Stage, Work, inside};
use crate::args::Choices;
use crate::error::{Error, Result, warn};
use crate::record::Status;
use nightward_worktree::files;

const CODEX: &str = "codex exec --json --sandbox workspace-write -";
const CLAUDE: &str = "claude -p --output-format json --permission-mode acceptEdits";

pub struct FeatureLoop {
    pub plan_prompt: Option<String>,
    pub metrics: Option<String>,
    threshold: u8,
    thresholds: BTreeMap<String, u8>,
    features: String,
    builder: Agent,
    evaluator: Option<Agent>,
    checks: Commands,
    gate: Option<bool>,
    max_attempts: usize,
}

pub fn read(keys: file::FeatureLoop, section: &Section, root: &Path, choices: &Choices) -> FeatureLoop {
    let path = |key, flag: &Option<PathBuf>, configured: &str| {
        let path = flag.as_deref().map_or(configured.into(), files::slashed);
        // A prompt is only read, so it may lie anywhere.
        if key != "features" && files::within(root, &path).is_none() {
            return files::slashed(&root.join(&path));
        }
        inside(root, section, key, &path)
    };
    let agent = |id: &str, backend, timeout| Agent {
        id: id.into(),
        backend,
        prompt_file: None,
        system_prompt: String::new(),
        is_debugger: false,
        timeout,
        prices: None,
    };
    let builder = match choices.builder.as_deref().unwrap_or(&keys.builder) {
        "codex" => CODEX.into(),
        "claude" => CLAUDE.into(),
        line => line.to_owned(),
    };
    let evaluator = choices.evaluator.clone().or(keys.evaluator).and_then(|spec| {
        let program = || spec.strip_prefix("command:").and_then(shlex::split).filter(|words| !words.is_empty());
        let backend = Model::from_spec(&spec)
            .map(|model| Backend::Model(Model { max_tokens: keys.evaluator_max_tokens, ..model }.into()))
            .or_else(|| program().map(Backend::Program));
        if backend.is_none() {
            section.refuse(
                "evaluator",
                "must be anthropic:MODEL, openai:MODEL[@URL], ollama:MODEL[@URL] or command:PROGRAM",
            );
        }
        backend
    });
    let evaluator_prices =
        Prices::of(keys.evaluator_input_price, keys.evaluator_output_price, keys.evaluator_cached_input_price);
    let thresholds = keys.thresholds.into_iter().map(|(category, Score(least))| (category.to_lowercase(), least));
    let Score(threshold) = keys.threshold;
    let plan_prompt =
        path("plan_prompt", &choices.plan_prompt, keys.plan_prompt.as_deref().unwrap_or("PROMPT_plan.md"));
    if (choices.plan_prompt.is_some() || section.has("plan_prompt")) && !root.join(&plan_prompt).is_file() {
        section.refuse("plan_prompt", format!("(--plan-prompt) names {plan_prompt}, which is not a file"));
    }
    FeatureLoop {
        plan_prompt: Some(plan_prompt).filter(|path| root.join(path).is_file()),
        metrics: keys.metrics.map(|path| inside(root, section, "metrics", &path)),
        threshold: choices.threshold.unwrap_or(threshold),
        thresholds: if choices.threshold.is_some() { BTreeMap::new() } else { thresholds.collect() },
        features: path("features", &choices.features, &keys.features),
        builder: Agent {
            prompt_file: Some(path("prompt", &choices.prompt, &keys.prompt)),
            prices: Prices::of(keys.builder_input_price, keys.builder_output_price, keys.builder_cached_input_price),
            ..agent("builder", Backend::Shell(builder), Duration::from_secs_f64(keys.builder_timeout_seconds))
        },
        evaluator: evaluator
            .map(|backend| Agent { prices: evaluator_prices, ..agent("evaluator", backend, Duration::from_secs(600)) }),
        checks: Commands {
            lines: if choices.check.is_empty() { keys.check } else { choices.check.clone() },
            use_shell: true,
            timeout: Duration::from_secs_f64(keys.check_timeout_seconds),
            working_dir: String::new(),
            needs_allowlist: false,
        },
        gate: keys.gate,
        max_attempts: keys.max_attempts,
    }
}

impl FeatureLoop {
    /// Puts the loop in the place of the configured pipeline.
    pub(super) fn install(self, config: &mut Config) {
        let has_store = || Observer::locate(&config.root, None).is_ok_and(|project| project.store().is_dir());
        let stage = |id: &str, work, agents: &[usize], output: &str| Stage {
            id: id.into(),
            work,
            agents: agents.into(),
            output: output.into(),
            routes: [(Status::Fail, 0)].into(),
        };
        config.stages = vec![stage("build", Work::Build, &[0], "build.md")];
        if !self.checks.lines.is_empty() {
            config.stages.push(stage("check", Work::Commands(self.checks.clone()), &[], "check-output.txt"));
        }
        if self.gate.unwrap_or_else(has_store) {
            config.stages.push(stage("gate", Work::Gate, &[], "gate-output.txt"));
        }
        config.stages.push(stage("evaluate", Work::Evaluate, &[1], "evaluation.md"));
        config.agents = [self.builder.clone()].into_iter().chain(self.evaluator.clone()).collect();
        config.pipeline.max_task_retries = self.max_attempts - 1;
        config.queue_file.clone_from(&self.features);
        config.feature_loop = Some(self);
    }

    pub fn threshold(&self, category: &str) -> u8 {
        self.thresholds.get(&category.to_lowercase()).copied().unwrap_or(self.threshold)
    }
}

impl Config {
    /// Checks what only a run needs, and reads the builder's prompt.
    pub fn ready_to_run(mut self) -> Result<Self> {
        let Some(feature_loop) = &self.feature_loop else { return Ok(self) };
        if feature_loop.evaluator.is_none() {
            return Err(Error::new("there is no evaluator, and with no evaluator's answer nothing can pass")
                .hint("name one with --evaluator or `feature_loop.evaluator`, such as anthropic:MODEL"));
        }
        if feature_loop.checks.lines.is_empty() && !self.has_gate() {
            warn("there is no --check and no gate, so nothing runs the code before it is committed");
        }
        let prompt = files::read_text(&self.root.join(self.agents[0].prompt_file.as_deref().unwrap_or_default()));
        let prompt = prompt.map_err(|error| error.hint("name the builder's prompt with --prompt"))?;
        self.agents[0].system_prompt = without_bom(&prompt).into();
        Ok(self)
    }
}
