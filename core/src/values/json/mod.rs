//! JSON as nightward stores it.
//!
//! Invariant: a [`Value`] from [`parse`] spells each number canonically, so two values are equal
//! exactly when their canonical texts are.

mod canonical;
#[cfg(test)]
pub mod generate;
mod hashed_text;
mod number;
mod parse;
pub mod path;
mod preview;
mod runs;
pub mod tag;
#[cfg(test)]
mod tests;
mod tidy;

pub use canonical::{canonical, canonical_len, file_text, fingerprint, push_string, unfolded};
pub use number::{as_float, float_text, is_integer};
pub use parse::{Exact, Problem, parse, parse_exact, parse_unique};
pub use preview::preview;
pub use serde_json::Value;
pub use tidy::{leading_fingerprint, tidy_fingerprint};

pub type Object = serde_json::Map<String, Value>;

/// The value of one of our own structures.
pub fn to_value(data: &impl serde::Serialize) -> Value {
    // Through text, because only `parse` spells numbers canonically.
    parse(&compact(data)).expect("our own structures are valid JSON")
}

pub fn compact(data: &impl serde::Serialize) -> String {
    serde_json::to_string(data).expect("our own structures have text keys")
}

/// The object or array that a string holds, if it holds one of at most this many levels.
pub fn embedded(text: &str, levels: usize) -> Option<Value> {
    let text = text.trim();
    if !text.starts_with(['{', '[']) {
        return None;
    }
    parse_exact(text, levels).ok().map(|parsed| parsed.value)
}

/// The values directly inside `value`.
pub fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let items = value.as_array().into_iter().flatten();
    items.chain(value.as_object().into_iter().flat_map(Object::values))
}
