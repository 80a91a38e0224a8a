//! The host's own failures, in the engine's error type.

use std::fmt::Display;

use crate::instance::nightward::engine::store::Failure;
use crate::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: printable(message), hint: None }
    }

    #[must_use]
    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(printable(hint)), ..self }
    }
}

/// Messages quote file names and the output of other programs.
pub fn printable(text: impl Display) -> String {
    nightward_text::visible(&text.to_string())
}

impl From<wasmtime::Error> for Error {
    fn from(trap: wasmtime::Error) -> Self {
        Self::new(ErrorKind::Io, format!("the engine stopped: {}", trap.root_cause()))
            .hint("it has 4 GiB of memory, so try smaller values; anything else is a bug in nightward")
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::UnsafePath(text) => Self::new(ErrorKind::CorruptStore, text).hint("replace or remove it"),
            Failure::Conflict(text) | Failure::Io(text) => Self::new(ErrorKind::Io, text),
        }
    }
}

pub trait Context<T> {
    /// `action` completes "could not ...".
    fn could_not(self, action: impl Display) -> Result<T>;
}

impl<T> Context<T> for std::io::Result<T> {
    fn could_not(self, action: impl Display) -> Result<T> {
        self.map_err(|error| Error::new(ErrorKind::Io, format!("could not {action}: {error}")))
    }
}

impl ErrorKind {
    /// As `wit/` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::BadConfig => "bad-config",
            Self::BadValue => "bad-value",
            Self::BadName => "bad-name",
            Self::DuplicateName => "duplicate-name",
            Self::BadRule => "bad-rule",
            Self::OverLimit => "over-limit",
            Self::CorruptStore => "corrupt-store",
            Self::CorruptCapture => "corrupt-capture",
            Self::NoRun => "no-run",
            Self::Stale => "stale",
            Self::NotReviewed => "not-reviewed",
            Self::BadSelection => "bad-selection",
            Self::BadSignature => "bad-signature",
            Self::Io => "io",
        }
    }
}
