//! What one program did on one side.

use serde::Deserialize;

use super::ProbeId;
use super::node::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Done,
    Timeout,
    #[default]
    Crashed,
    Blocked,
    Foreign,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Raised {
    #[serde(rename = "type")]
    pub class: String,
    pub message: String,
    /// A `raise` statement made it, and not the interpreter.
    pub deliberate: bool,
    pub line: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub state: State,
    pub result: String,
    pub raised: Option<Raised>,
    pub watched: Vec<String>,
    pub printed: String,
    pub warnings: Vec<String>,
    pub files: Vec<String>,
    pub hits: Vec<ProbeId>,
    pub paths: Vec<i64>,
    pub compared: Vec<(Node, Node)>,
    pub micros: u64,
}

impl Outcome {
    /// None for a program that was not run.
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }
}
