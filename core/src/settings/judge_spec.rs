//! The text that names a judge, such as `persona:editor` or `openai:MODEL`.

use crate::base::error::{Error, ErrorKind, Result};

pub enum JudgeKind {
    Editor,
    Lenient,
    Strict,
    /// The host asks it.
    Model,
}

pub fn parse(spec: &str) -> Result<JudgeKind> {
    let refuse = |problem: String, hint| Err(Error::new(ErrorKind::BadConfig, problem).hint(hint));
    let kind = match spec.split_once(':').filter(|(_, rest)| !rest.trim().is_empty()) {
        Some(("persona", "editor")) => JudgeKind::Editor,
        Some(("persona", "lenient")) => JudgeKind::Lenient,
        Some(("persona", "strict")) => JudgeKind::Strict,
        Some(("anthropic" | "openai" | "ollama", model)) => match model.split_once("@http") {
            // The spec is committed and printed, so this error must not repeat it.
            Some((_, address)) if address.contains(['@', '?', '#']) => {
                return refuse(
                    "a judge's URL cannot hold a password or a query".into(),
                    "put the key in ANTHROPIC_API_KEY or OPENAI_API_KEY",
                );
            }
            None if model.contains("://") => {
                return refuse(format!("{spec:?} has a misplaced URL"), "write openai:MODEL@https://host/v1");
            }
            _ => JudgeKind::Model,
        },
        Some(("command" | "local", _)) => JudgeKind::Model,
        _ => {
            return refuse(
                format!("{spec:?} is not a judge"),
                "use persona:editor, persona:lenient, persona:strict, local:default, anthropic:MODEL, openai:MODEL, ollama:MODEL or command:PROGRAM",
            );
        }
    };
    Ok(kind)
}

/// Whether a store of nightward 0.3.4, which pins nothing, can have relied on it.
pub fn predates_pinning(spec: &str) -> bool {
    spec.starts_with("persona:") || (spec.starts_with("anthropic:") && !spec.contains("@http"))
}

/// Whether asking it runs no program of the configuration's choice, and sends no key to an address of its choice.
pub fn is_harmless(spec: &str) -> bool {
    !spec.starts_with("command:") && !spec.contains("@http")
}
