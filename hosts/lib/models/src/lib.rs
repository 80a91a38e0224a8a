//! One client for the model services that judges and agents are asked through.
//!
//! Invariants: a key goes to the given address and nowhere else, and never into a message. A reply
//! that the service did not finish is no reply.

mod http;
mod wire;

use std::time::Duration;

use serde_json::{Map, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Anthropic,
    OpenAi,
    Ollama,
}

#[derive(Clone)]
pub struct Model {
    pub api: Api,
    pub name: String,
    /// None is the service's own address.
    pub base_url: Option<String>,
    /// The variable that holds the key. None is the service's usual one.
    pub key_variable: Option<String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u64>,
    /// More of Ollama's `options`.
    pub options: Map<String, Value>,
    /// The shape of the reply, for servers that can hold a model to one. The caller must still check it.
    pub schema: Option<Value>,
    /// For one request.
    pub timeout: Duration,
}

/// Each case is a sentence for people.
#[derive(Clone, Debug)]
pub enum Trouble {
    /// It may work later.
    Outage(String),
    /// As an outage, but the service may have worked on the request, and charged for it.
    TimedOut(String),
    /// No request will work until a person acts: the key, the account or the model's name is wrong.
    Denied(String),
    /// This request gave nothing of use: it was too long, refused, cut off or unreadable.
    Unusable(String),
}

/// The longest reply where none is set. Thinking counts toward it.
pub const USUAL_MAX_TOKENS: u64 = 16_000;
/// What a model is asked for that refuses a longer reply.
const MODEST_MAX_TOKENS: u64 = 4096;

#[derive(Clone, Copy, Default)]
pub struct Tokens {
    /// With the cached ones.
    pub input: u64,
    pub output: u64,
    pub read_from_cache: u64,
    pub written_to_cache: u64,
}

impl Tokens {
    pub fn plus(self, more: Self) -> Self {
        Self {
            input: self.input.saturating_add(more.input),
            output: self.output.saturating_add(more.output),
            read_from_cache: self.read_from_cache.saturating_add(more.read_from_cache),
            written_to_cache: self.written_to_cache.saturating_add(more.written_to_cache),
        }
    }

    /// For Anthropic, which counts cached tokens apart from the input. `keys` are in the order of the fields.
    pub fn with_cache_apart(usage: &Value, keys: [&str; 4]) -> Option<Self> {
        let [input, output, read, written] = keys.map(|key| usage[key].as_u64());
        let (read_from_cache, written_to_cache) = (read.unwrap_or(0), written.unwrap_or(0));
        let input = input?.saturating_add(read_from_cache).saturating_add(written_to_cache);
        Some(Self { input, output: output?, read_from_cache, written_to_cache })
    }

    pub fn of_anthropic(usage: &Value) -> Option<Self> {
        let keys = ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        Self::with_cache_apart(usage, keys)
    }
}

pub struct Answer {
    pub text: Result<String, Trouble>,
    /// None where the service did not say.
    pub tokens: Option<Tokens>,
    /// What the model wrote, even if it is of no use. It is for logs alone.
    pub written: String,
}

impl Trouble {
    pub fn text(&self) -> &str {
        let (Self::Outage(text) | Self::TimedOut(text) | Self::Denied(text) | Self::Unusable(text)) = self;
        text
    }
}

impl Model {
    pub fn new(api: Api, name: &str) -> Self {
        Self {
            api,
            name: name.into(),
            base_url: None,
            key_variable: None,
            temperature: None,
            max_tokens: None,
            options: Map::new(),
            schema: None,
            timeout: Duration::from_secs(600),
        }
    }

    /// `anthropic:MODEL`, `openai:MODEL` or `ollama:MODEL`, each with an optional `@URL`.
    pub fn from_spec(spec: &str) -> Option<Self> {
        let (api, rest) = match spec.split_once(':')? {
            ("anthropic", rest) => (Api::Anthropic, rest),
            ("openai", rest) => (Api::OpenAi, rest),
            ("ollama", rest) => (Api::Ollama, rest),
            _ => return None,
        };
        let (name, url) = rest.find("@http").map_or((rest, None), |at| (&rest[..at], Some(rest[at + 1..].to_owned())));
        (!name.trim().is_empty()).then(|| Self { base_url: url, ..Self::new(api, name.trim()) })
    }

    pub fn key_variable(&self) -> Option<&str> {
        self.key_variable.as_deref().or(match self.api {
            Api::Anthropic => Some("ANTHROPIC_API_KEY"),
            Api::OpenAi => Some("OPENAI_API_KEY"),
            Api::Ollama => None,
        })
    }

    /// Blocks, and tries again for a few seconds if the service is busy.
    pub fn ask(&self, system: Option<&str>, message: &str) -> Answer {
        let key = self.key_variable().and_then(|variable| std::env::var(variable).ok());
        let key = key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        let reply =
            wire::request(self, key, system, message).and_then(|request| http::post(&request, key, self.timeout));
        match reply {
            Ok(reply) => wire::read(self, system.map_or(0, str::len) + message.len(), &reply),
            Err(trouble) => match self.without_refused_setting(&trouble) {
                Some(plainer) => plainer.ask(system, message),
                None => Answer { text: Err(trouble), tokens: None, written: String::new() },
            },
        }
    }

    /// No service says beforehand which settings a model takes, but each names the one that it refuses.
    fn without_refused_setting(&self, trouble: &Trouble) -> Option<Self> {
        let Trouble::Unusable(text) = trouble else { return None };
        let names_limit = text.contains("max_tokens") || text.contains("max_completion_tokens");
        let has_usual_limit = self.max_tokens.is_none_or(|limit| limit == USUAL_MAX_TOKENS);
        if self.schema.is_some() && text.contains("response_format") {
            Some(Self { schema: None, ..self.clone() })
        } else if self.temperature.is_some() && text.contains("temperature") {
            Some(Self { temperature: None, ..self.clone() })
        } else if names_limit && has_usual_limit {
            Some(Self { max_tokens: Some(MODEST_MAX_TOKENS), ..self.clone() })
        } else {
            None
        }
    }
}
