//! JSON as nightward stores it.
//!
//! Invariant: a [`Value`] from [`parse`] spells each number canonically, so two values are equal
//! exactly when their canonical texts are.

mod canonical;
mod number;
mod parse;
pub mod path;
pub mod tag;
#[cfg(test)]
mod tests;
mod tidy;

pub use canonical::{canonical, canonical_len, file_text, fingerprint, push_string, unfolded};
pub use number::{as_float, float_text, is_integer};
pub use parse::{Problem, parse, parse_unique};
pub use serde_json::Value;
pub use tidy::tidy_fingerprint;

pub type Object = serde_json::Map<String, Value>;

/// The value of one of our own structures.
pub fn to_value(data: &impl serde::Serialize) -> Value {
    // Through text, because only `parse` spells numbers canonically.
    parse(&compact(data)).expect("our own structures are valid JSON")
}

pub fn compact(data: &impl serde::Serialize) -> String {
    serde_json::to_string(data).expect("our own structures have text keys")
}

/// The object or array that a string holds, if it holds one.
pub fn embedded(text: &str) -> Option<Value> {
    let text = text.trim();
    text.starts_with(['{', '[']).then(|| parse_unique(text).ok())?
}

/// The values directly inside `value`.
pub fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let items = value.as_array().into_iter().flatten();
    items.chain(value.as_object().into_iter().flat_map(Object::values))
}
