//! Who can be asked, and how.

use std::path::Path;
use std::time::Duration;

use nightshift_text::without_bom;
use nightward_models::{Api, Model};
use serde_json::{Map, Value};

use super::yaml::Section;
use super::{inside, seconds};
use crate::files;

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
    /// Of input and of output, in US dollars for a million tokens.
    pub prices: Option<(f64, f64)>,
}

pub fn read(agents: &Section, root: &Path) -> Vec<Agent> {
    agents.keys().into_iter().map(|id| read_one(id, &agents.section(id), root)).collect()
}

pub fn prices(section: &Section, prefix: &str) -> Option<(f64, f64)> {
    let [input, output] = ["input", "output"].map(|side| section.number(&format!("{prefix}{side}_price"), 0.0..));
    input.zip(output)
}

fn read_one(id: &str, section: &Section, root: &Path) -> Agent {
    if !super::stages::is_file_name(id) {
        section.refuse("", "needs a name with no slash");
    }
    let prompt_file = inside(root, section, "system_prompt", &section.required("system_prompt"));
    let system_prompt = files::read_text(&root.join(&prompt_file)).unwrap_or_else(|error| {
        section.refuse("system_prompt", format!("must name a file: {}", error.message));
        String::new()
    });
    let timeout = seconds(section, "timeout_seconds", 600.0);
    let numbers =
        ["num_ctx", "num_predict", "seed"].map(|key| (key, section.number::<i64>(key, -2..).map(Value::from)));
    let stop = Some(section.texts("stop")).filter(|words| !words.is_empty()).map(Value::from);
    let options = numbers.into_iter().chain([("stop", stop)]).filter_map(|(key, value)| Some((key.into(), value?)));
    let model = Model {
        base_url: section.text("base_url"),
        key_variable: section.text("api_key_env"),
        temperature: section.number("temperature", 0.0..),
        max_tokens: section.number("max_tokens", 1..),
        options: Map::from_iter(options),
        timeout,
        ..Model::new(Api::OpenAi, &section.text("model").unwrap_or_default())
    };
    let command = section.text("command").unwrap_or_default();
    let (backend, needs): (_, &[&str]) = match section.required("backend").as_str() {
        "command" => (Backend::Shell(command), &["command"]),
        "ollama" => (Backend::Model(Model { api: Api::Ollama, ..model }.into()), &["model"]),
        "anthropic" => (Backend::Model(Model { api: Api::Anthropic, ..model }.into()), &["model"]),
        "openai_compatible" => (Backend::Model(model.into()), &["model", "base_url"]),
        other => {
            section.refuse("backend", format!("is `{other}`; use command, ollama, openai_compatible or anthropic"));
            (Backend::Shell(command), &[])
        }
    };
    needs.iter().for_each(|key| drop(section.required(key)));
    Agent {
        id: id.into(),
        backend,
        prompt_file: Some(prompt_file),
        system_prompt: without_bom(&system_prompt).into(),
        is_debugger: section.text("role").is_some_and(|role| role.eq_ignore_ascii_case("debugger")),
        timeout,
        prices: prices(section, ""),
    }
}
