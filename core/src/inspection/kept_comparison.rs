//! `run/compare.json`: what the last `compare` found, for the dashboard and the editor.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::base::store::Files;
use crate::evidence::survey::Survey;

pub const PATH: &str = "run/compare.json";

#[derive(Deserialize)]
struct Kept {
    code: String,
    report: Box<RawValue>,
}

/// None if the code has moved since. A bundle has no `sources`, and holds the file only if it had not.
pub fn read(files: &Files, sources: Option<&Survey>) -> Option<String> {
    let kept: Kept = serde_json::from_slice(&files.read(PATH).ok()??).ok()?;
    if sources.is_none_or(|sources| sources.code_digest() == kept.code) { Some(kept.report.get().into()) } else { None }
}
