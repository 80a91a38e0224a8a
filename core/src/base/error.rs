//! Building the errors that hosts show.

pub use crate::base::api::types::{Error, ErrorKind};
use crate::base::text::visible;

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl AsRef<str>) -> Self {
        Self { kind, message: visible(message.as_ref()), hint: None }
    }

    pub(crate) fn hint(self, hint: impl AsRef<str>) -> Self {
        Self { hint: Some(visible(hint.as_ref())), ..self }
    }

    /// Says what was being worked on.
    pub(crate) fn about(self, subject: &str) -> Self {
        Self { message: format!("{}: {}", visible(subject), self.message), ..self }
    }

    pub(crate) fn corrupt_store(path: &str, problem: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::CorruptStore, format!("store file {path} {problem}"))
            .hint("restore the file from git, or ask a person to repair it")
    }

    pub(crate) fn corrupt_capture(path: &str, problem: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::CorruptCapture, format!("{path} cannot be read: {problem}"))
            .hint("run `nightward run` to capture again")
    }
}

pub(crate) fn no_run(problem: &str) -> Error {
    Error::new(ErrorKind::NoRun, problem).hint("run `nightward run`")
}
