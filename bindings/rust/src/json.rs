//! Decisions and lines in the shapes that jco gives them, for the Node addon and for `nightward decide`.

use std::fmt::Debug;

use serde_json::{Value, json};

use crate::decisions::Decision;
use crate::{Error, ErrorKind, Result, types};

pub fn decision(decision: &Value) -> Result<Decision> {
    let value = &decision["val"];
    let names = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).ok();
    let parsed = match decision["tag"].as_str().unwrap_or_default() {
        "approve-one" => value.as_str().map(|name| Decision::ApproveOne(name.into())),
        "approve-names" => names(value).map(Decision::ApproveNames),
        "approve-groups" => names(value).map(Decision::ApproveGroups),
        "approve-causes" => names(value).map(Decision::ApproveCauses),
        "approve-all" => Some(Decision::ApproveAll),
        "remove-names" => names(value).map(Decision::RemoveNames),
        "reject" => names(&value[0]).map(|names| Decision::Reject((names, value[1].as_str().map(str::to_owned)))),
        _ => None,
    };
    parsed.ok_or_else(|| Error::new(ErrorKind::BadSelection, format!("{decision} is not a decision")))
}

/// The case of an enum whose cases are single words.
pub fn case(value: impl Debug) -> String {
    format!("{value:?}").rsplit("::").next().unwrap_or_default().to_lowercase()
}

pub fn lines(lines: &[types::Line]) -> Value {
    lines
        .iter()
        .map(|line| line.iter().map(|span| json!({ "style": case(span.style), "text": span.text })).collect::<Value>())
        .collect()
}
