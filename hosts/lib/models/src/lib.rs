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
    /// No request will work until a person acts: the key, the account or the model's name is wrong.
    Denied(String),
    /// This request gave nothing of use: it was too long, refused, cut off or unreadable.
    Unusable(String),
}

/// Input and output. None where the service did not say.
pub type Tokens = Option<(u64, u64)>;

pub struct Answer {
    pub text: Result<String, Trouble>,
    pub tokens: Tokens,
    /// What the model wrote, even if it is of no use. It is for logs alone.
    pub written: String,
}

impl Trouble {
    pub fn text(&self) -> &str {
        let (Self::Outage(text) | Self::Denied(text) | Self::Unusable(text)) = self;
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
            Err(Trouble::Unusable(text)) if self.schema.is_some() && text.contains("response_format") => {
                Self { schema: None, ..self.clone() }.ask(system, message)
            }
            Err(trouble) => Answer { text: Err(trouble), tokens: None, written: String::new() },
        }
    }
}
