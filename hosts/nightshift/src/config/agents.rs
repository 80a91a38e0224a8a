//! Who can be asked, and how.

use std::path::Path;
use std::time::Duration;

use nightshift_text::without_bom;
use nightward_models::{Api, Model, Tokens};
use serde_json::Map;

use super::stages::is_file_name;
use super::yaml::Section;
use super::{file, inside};
use nightward_worktree::files;

#[derive(Clone)]
pub enum Backend {
    Shell(String),
    /// A program and its arguments.
    Program(Vec<String>),
    Model(Box<Model>),
}

#[derive(Clone)]
pub struct Agent {
    pub id: String,
    pub backend: Backend,
    pub prompt_file: Option<String>,
    pub system_prompt: String,
    pub is_debugger: bool,
    pub timeout: Duration,
    pub prices: Option<Prices>,
}

/// In US dollars for a million tokens.
#[derive(Clone, Copy)]
pub struct Prices {
    input: f64,
    output: f64,
    cached_input: f64,
}

impl Prices {
    /// The shares of the input's price that Anthropic and OpenAI ask for reading a cache, and for writing one.
    const CACHE_READ: f64 = 0.1;
    const CACHE_WRITE: f64 = 1.25;

    pub fn of(input: Option<f64>, output: Option<f64>, cached_input: Option<f64>) -> Option<Self> {
        Some(Self { input: input?, output: output?, cached_input: cached_input.unwrap_or(input? * Self::CACHE_READ) })
    }

    pub fn cost(&self, tokens: Tokens) -> f64 {
        let fresh = tokens.input.saturating_sub(tokens.read_from_cache).saturating_sub(tokens.written_to_cache);
        let parts = [
            (fresh, self.input),
            (tokens.read_from_cache, self.cached_input),
            (tokens.written_to_cache, self.input * Self::CACHE_WRITE),
            (tokens.output, self.output),
        ];
        parts.into_iter().map(|(count, price)| count as f64 * price).sum::<f64>() / 1e6
    }
}

pub fn read(agents: Vec<(String, file::Agent)>, place: &Section, root: &Path) -> Vec<Agent> {
    agents.into_iter().map(|(id, keys)| read_one(&id, keys, &place.section(&id), root)).collect()
}

fn read_one(id: &str, keys: file::Agent, place: &Section, root: &Path) -> Agent {
    if !is_file_name(id) {
        place.refuse("", "needs a name with no slash");
    }
    let prompt_file = inside(root, place, "system_prompt", &keys.system_prompt);
    let system_prompt = files::read_text(&root.join(&prompt_file)).unwrap_or_else(|error| {
        place.refuse("system_prompt", format!("must name a file: {}", error.message));
        String::new()
    });
    let timeout = Duration::from_secs_f64(keys.timeout_seconds);
    let mut options = Map::new();
    for (key, number) in [("num_ctx", keys.num_ctx), ("num_predict", keys.num_predict), ("seed", keys.seed)] {
        if let Some(number) = number {
            options.insert(key.into(), number.into());
        }
    }
    if !keys.stop.is_empty() {
        options.insert("stop".into(), keys.stop.into());
    }
    let model = |api| {
        Backend::Model(Box::new(Model {
            base_url: keys.base_url,
            key_variable: keys.api_key_env,
            temperature: keys.temperature,
            max_tokens: keys.max_tokens,
            options,
            timeout,
            ..Model::new(api, &keys.model)
        }))
    };
    let (backend, needs): (_, &[&str]) = match keys.backend {
        Some(file::Backend::Command) => (Backend::Shell(keys.command), &["command"]),
        Some(file::Backend::Ollama) => (model(Api::Ollama), &["model"]),
        Some(file::Backend::Anthropic) => (model(Api::Anthropic), &["model"]),
        Some(file::Backend::OpenaiCompatible) => (model(Api::OpenAi), &["model", "base_url"]),
        // The reader has refused the file, so this agent never runs.
        None => (Backend::Shell(keys.command), &[]),
    };
    for key in needs {
        place.require(key);
    }
    Agent {
        id: id.into(),
        backend,
        prompt_file: Some(prompt_file),
        system_prompt: without_bom(&system_prompt).into(),
        is_debugger: keys.role.eq_ignore_ascii_case("debugger"),
        timeout,
        prices: Prices::of(keys.input_price, keys.output_price, keys.cached_input_price),
    }
}
