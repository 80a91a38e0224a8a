//! The keys of `nightshift.yaml`, with their types, ranges and defaults.
//!
//! The file is read by the JSON Schema of these types, and `docs/schemas/nightshift.json` is made from it, so each
//! doc comment here is text for users. `x-stage-types` names the only types of stage that have a key.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use smart_default::SmartDefault;

/// A pipeline needs `project`, `safety`, `agents` and `pipeline`. The feature loop needs none of them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "nightshift.yaml")]
pub struct File {
    pub project: Project,
    pub experiment: Experiment,
    pub safety: Safety,
    /// Who can be asked, by id.
    #[schemars(with = "std::collections::BTreeMap<String, Agent>")]
    #[schemars(extend("propertyNames" = { "pattern": NAME_PATTERN }))]
    #[serde(deserialize_with = "in_order")]
    pub agents: Vec<(String, Agent)>,
    pub pipeline: Pipeline,
    pub feature_loop: FeatureLoop,
    pub budget: Budget,
    pub compare: Compare,
    pub worktree: Worktree,
}

const NAME_PATTERN: &str = r"^[^/\\:]+$";

fn in_order<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<(String, Agent)>, D::Error> {
    let agents = Map::<String, Value>::deserialize(input)?.into_iter();
    agents.map(|(id, agent)| Ok((id, Agent::deserialize(agent).map_err(serde::de::Error::custom)?))).collect()
}

/// Paths start at the root, and must stay inside it.
#[derive(SmartDefault, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Project {
    /// Shown in reports.
    pub name: Option<String>,
    /// The project's root, from this file.
    #[default = "."]
    pub root: String,
    /// The markdown tasks.
    pub task_file: String,
    /// Where runs are kept.
    #[default = ".nightshift"]
    pub artifact_dir: String,
}

/// Free text, copied into the reports.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Experiment {
    pub label: Option<String>,
    pub prompt_variant: Option<String>,
}

/// What agents and commands may reach.
#[derive(SmartDefault, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Safety {
    /// Refuse to start unless `git status` is clean.
    pub require_clean_worktree: bool,
    /// Folders and files that lookups and patches are confined to. Default: the root.
    pub scoped_paths: Vec<String>,
    /// Prefixes or globs that the guard also protects.
    pub protected_paths: Vec<String>,
    /// The guard protects existing tests and their settings.
    #[default = true]
    pub protect_tests: bool,
    /// A command stage runs only these whole lines.
    pub allowed_commands: Vec<String>,
    /// Fragments, in any case, that no command stage or check may hold.
    pub forbidden_commands: Vec<String>,
    /// The variables that command stages and checks get, besides PATH. Default: all.
    pub allowed_env: Vec<String>,
    /// More names of files and folders to hide from lookups.
    pub skip_repo_parts: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    Command,
    Ollama,
    OpenaiCompatible,
    Anthropic,
}

#[derive(SmartDefault, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["backend", "system_prompt"]))]
pub struct Agent {
    pub backend: Option<Backend>,
    /// The path of a file.
    pub system_prompt: String,
    /// A shell line, with the prompt on stdin and the reply on stdout.
    pub command: String,
    /// As the service names it.
    pub model: String,
    /// For openai_compatible, with its /v1.
    pub base_url: Option<String>,
    /// The variable that holds the key.
    pub api_key_env: Option<String>,
    /// A `debugger` is asked for a diagnosis before each retry.
    pub role: String,
    /// Not sent by default.
    #[schemars(range(min = 0.0))]
    pub temperature: Option<f64>,
    /// The longest reply.
    #[schemars(range(min = 1))]
    pub max_tokens: Option<u64>,
    /// Ollama's context. Default: sized to the prompt.
    #[schemars(range(min = -2))]
    pub num_ctx: Option<i64>,
    /// An option of Ollama.
    #[schemars(range(min = -2))]
    pub num_predict: Option<i64>,
    /// An option of Ollama.
    #[schemars(range(min = -2))]
    pub seed: Option<i64>,
    /// An option of Ollama.
    pub stop: Vec<String>,
    /// For one call.
    #[default = 600.0]
    #[schemars(range(min = 0.001, max = 1e9))]
    pub timeout_seconds: f64,
    /// Of input, in US dollars for a million tokens.
    #[schemars(range(min = 0.0))]
    pub input_price: Option<f64>,
    /// Of output, in US dollars for a million tokens.
    #[schemars(range(min = 0.0))]
    pub output_price: Option<f64>,
    /// Of input that is read from a cache. Default: a tenth of the input's price.
    #[schemars(range(min = 0.0))]
    pub cached_input_price: Option<f64>,
}

/// The stages, and the limits on retries.
#[derive(SmartDefault, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pipeline {
    /// A pass goes to the next one.
    #[schemars(length(min = 1))]
    pub stages: Vec<Stage>,
    /// For each task, shared by all stages.
    pub max_task_retries: usize,
    /// Go on after a failed task. Default: only in the feature loop.
    pub continue_on_task_failure: Option<bool>,
    /// Fail a task after so many identical failures in a row.
    #[default = 3]
    #[schemars(range(min = 2))]
    pub stop_on_repeated_failure_signature_after: usize,
    /// How often a call is repeated before the run stops.
    #[default = 5]
    pub outage_retries: u32,
    /// The first wait. It doubles.
    #[default = 30.0]
    #[schemars(range(min = 0.0, max = 86400.0))]
    pub outage_wait_seconds: f64,
    /// The longest prompt.
    #[default = 400_000]
    #[schemars(range(min = 1, max = 1_000_000_000))]
    pub max_prompt_chars: usize,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StageType {
    Agent,
    AgentReview,
    Review,
    RepoContext,
    SemanticContext,
    CodeWriter,
    FileWriter,
    PatchNormalizer,
    PatchValidator,
    PatchApply,
    Command,
    Gate,
    Summarize,
}

#[derive(Default, PartialEq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    DryRun,
    Apply,
}

#[derive(SmartDefault, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["id", "type"]))]
pub struct Stage {
    /// Unique.
    #[schemars(pattern(NAME_PATTERN))]
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Option<StageType>,
    /// The id of the agent that is asked.
    pub agent: Option<String>,
    /// In place of `agent`. Each retry moves one further, and the last stays.
    pub agent_pool: Vec<String>,
    /// The name of the stage's artifact.
    pub output: Option<String>,
    /// The stage that a `fail` or a `retry` goes to.
    pub on_fail: Option<String>,
    /// The same as `on_status.pass`.
    pub on_pass: Option<String>,
    pub on_status: Routes,
    /// Prefixes or globs that a patch may touch. Default: all.
    #[schemars(extend("x-stage-types" = ["patch_validator", "code_writer", "file_writer"]))]
    pub allowed_paths: Vec<String>,
    /// Prefixes or globs that a patch may not touch.
    #[schemars(extend("x-stage-types" = ["patch_validator"]))]
    pub forbidden_paths: Vec<String>,
    /// Of one patch.
    #[default = 20]
    #[schemars(range(min = 1), extend("x-stage-types" = ["patch_validator"]))]
    pub max_files: usize,
    /// Added plus removed.
    #[default = 2000]
    #[schemars(range(min = 1), extend("x-stage-types" = ["patch_validator"]))]
    pub max_lines: usize,
    /// Removed lines over changed lines.
    #[default = 1.0]
    #[schemars(range(min = 0.0, max = 1.0), extend("x-stage-types" = ["patch_validator"]))]
    pub max_delete_ratio: f64,
    /// Whether the patch is really applied.
    #[schemars(extend("x-stage-types" = ["patch_apply"]))]
    pub mode: Mode,
    /// Each must be in `safety.allowed_commands`.
    pub commands: Vec<String>,
    /// With false, the line is only split into words.
    #[default = true]
    #[schemars(extend("x-stage-types" = ["command"]))]
    pub shell: bool,
    /// For each command.
    #[default = 300.0]
    #[schemars(range(min = 0.001, max = 1e9), extend("x-stage-types" = ["command"]))]
    pub timeout_seconds: f64,
    /// Where the commands run. Default: the root.
    #[schemars(extend("x-stage-types" = ["command"]))]
    pub working_dir: String,
}

/// The next stage for each result.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Routes {
    pub pass: Option<String>,
    pub fail: Option<String>,
    pub retry: Option<String>,
    pub escalate: Option<String>,
}

#[derive(Clone, Copy, Deserialize, serde::Serialize, JsonSchema)]
pub struct Score(#[schemars(range(min = 1, max = 10))] pub u8);

/// Runs in place of a pipeline where there is no `pipeline.stages`. A flag overrides its key.
#[derive(SmartDefault, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FeatureLoop {
    /// The queue.
    #[default = "feature_list.json"]
    pub features: String,
    /// The builder's prompt.
    #[default = "PROMPT_build.md"]
    pub prompt: String,
    /// The prompt of the round that looks for gaps. Default: PROMPT_plan.md, if it exists.
    pub plan_prompt: Option<String>,
    /// `codex`, `claude`, or a shell line that reads a prompt and edits files.
    #[default = "codex"]
    pub builder: String,
    /// Shell lines that must exit 0.
    pub check: Vec<String>,
    #[doc = "anthropic:MODEL[@URL], openai:MODEL[@URL], ollama:MODEL[@URL] or command:PROGRAM."]
    #[schemars(pattern(r"^(anthropic|openai|ollama|command):\s*\S"))]
    pub evaluator: Option<String>,
    /// The score that passes.
    #[default(Score(7))]
    pub threshold: Score,
    /// A threshold for each category.
    pub thresholds: std::collections::BTreeMap<String, Score>,
    /// For each feature.
    #[default = 3]
    #[schemars(range(min = 1))]
    pub max_attempts: usize,
    /// Run the gate. Default: where there is a store.
    pub gate: Option<bool>,
    /// For one call.
    #[default = 420.0]
    #[schemars(range(min = 0.001, max = 1e9))]
    pub builder_timeout_seconds: f64,
    /// For each check.
    #[default = 600.0]
    #[schemars(range(min = 0.001, max = 1e9))]
    pub check_timeout_seconds: f64,
    /// A path at which the metrics are also committed.
    pub metrics: Option<String>,
    /// Of the builder's input, in US dollars for a million tokens.
    #[schemars(range(min = 0.0))]
    pub builder_input_price: Option<f64>,
    /// Of the builder's output, in US dollars for a million tokens.
    #[schemars(range(min = 0.0))]
    pub builder_output_price: Option<f64>,
    /// Of the builder's input that is read from a cache. Default: a tenth of the input's price.
    #[schemars(range(min = 0.0))]
    pub builder_cached_input_price: Option<f64>,
    /// Of the evaluator's input, in US dollars for a million tokens.
    #[schemars(range(min = 0.0))]
    pub evaluator_input_price: Option<f64>,
    /// Of the evaluator's output, in US dollars for a million tokens.
    #[schemars(range(min = 0.0))]
    pub evaluator_output_price: Option<f64>,
    /// Of the evaluator's input that is read from a cache. Default: a tenth of the input's price.
    #[schemars(range(min = 0.0))]
    pub evaluator_cached_input_price: Option<f64>,
    /// The evaluator's longest reply, with its thinking. Default: 16,000 for Anthropic, else the server's.
    #[schemars(range(min = 1))]
    pub evaluator_max_tokens: Option<u64>,
}

/// Running `nightward compare` on the edit of each task.
#[derive(SmartDefault, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Compare {
    /// With false, only tasks that must keep behavior are compared.
    #[default = true]
    pub enabled: bool,
    /// How long each search may take.
    #[default = 10.0]
    #[schemars(range(min = 0.0, max = 86400.0))]
    pub seconds: f64,
}

/// Limits for a whole run. There is none by default.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Budget {
    /// Reported tokens, input plus output.
    pub max_tokens: Option<u64>,
    /// Reported cost, or tokens at the configured prices.
    #[schemars(range(min = 0.0))]
    pub max_cost_usd: Option<f64>,
    /// The time that the run has been going.
    #[schemars(range(min = 0.0))]
    pub max_seconds: Option<f64>,
}

/// Working on a branch of its own. The feature loop always does.
#[derive(SmartDefault, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Worktree {
    /// As --worktree.
    pub enabled: bool,
    /// What is linked from the checkout, if it is there.
    #[default(vec![".venv".into(), "node_modules".into()])]
    pub link: Vec<String>,
    /// Shell lines that run in each new worktree.
    pub setup: Vec<String>,
    /// A remote to which the run's branch is pushed.
    pub push: Option<String>,
}
