//! The statements of one source file.

use serde::Deserialize;

use super::node::Node;
use crate::evidence::run::position::Position;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Top,
    Header,
    Body,
}

#[derive(Clone, Deserialize)]
pub struct Statement {
    pub unit: String,
    pub place: Place,
    pub line: u32,
    pub column: u32,
    pub fingerprint: String,
    #[serde(default)]
    pub defines: Vec<String>,
    #[serde(default)]
    pub reads: Vec<String>,
    #[serde(default)]
    pub constants: Vec<Node>,
    #[serde(default)]
    pub parameters: Vec<String>,
}

impl Statement {
    pub fn position(&self) -> Position {
        Position::Statement(self.line, self.column)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outline {
    Statements(Vec<Statement>),
    Error(String),
}

/// The error says why the file has no outline.
pub fn parse(text: &str) -> Result<Vec<Statement>, String> {
    match serde_json::from_str(text).map_err(|error| error.to_string())? {
        Outline::Statements(statements) => Ok(statements),
        Outline::Error(problem) => Err(problem),
    }
}
