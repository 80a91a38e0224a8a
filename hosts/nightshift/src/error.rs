//! Errors, and printing that keeps an agent's text from acting on the terminal.

use std::fmt::{self, Display};
use std::io::Write;

use nightward_runtime::printable;

/// During a run, one of these stops the night and blames no task.
#[derive(Debug)]
pub struct Error {
    pub message: String,
    hint: Option<String>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), hint: None }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.message)?;
        self.hint.iter().try_for_each(|hint| write!(out, "\nhint: {hint}"))
    }
}

impl From<nightward_runtime::Error> for Error {
    fn from(error: nightward_runtime::Error) -> Self {
        Self { message: error.message, hint: error.hint }
    }
}

pub fn harmless(text: &str) -> String {
    uncolored(text).lines().map(|line| printable(line.replace('\t', "    ")) + "\n").collect()
}

pub fn uncolored(text: &str) -> String {
    console::strip_ansi_codes(text).into_owned()
}

/// A closed terminal must not end the night.
pub fn say(text: impl Display) {
    let _ = std::io::stdout().write_all(harmless(&text.to_string()).as_bytes());
}

pub fn complain(text: impl Display) {
    let _ = std::io::stderr().write_all(harmless(&text.to_string()).as_bytes());
}

pub fn warn(text: impl Display) {
    complain(format!("warning: {text}"));
}
