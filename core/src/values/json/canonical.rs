//! The canonical text of a value: what is hashed, committed and shown.

use std::fmt::Write;

use super::runs::plain_bytes;
use super::{Value, children};
use crate::base::hash::Digest;

pub fn canonical(value: &Value) -> String {
    let mut out = String::new();
    push_value(&mut out, value, 0, false);
    out
}

/// The canonical text, but with each line of a multi-line string on a line of its own.
pub fn unfolded(value: &Value) -> String {
    let mut out = String::new();
    push_value(&mut out, value, 0, true);
    out
}

pub fn fingerprint(value: &Value) -> Digest {
    Digest::of(canonical(value))
}

/// The bytes of a committed file.
pub fn file_text(value: &Value) -> String {
    canonical(value) + "\n"
}

/// About how long the canonical text is, without building it. Indentation can dwarf the data.
pub fn canonical_len(value: &Value, level: u64) -> u64 {
    let own = match value {
        Value::String(text) => text.len(),
        Value::Number(number) => number.as_str().len(),
        Value::Object(object) => object.keys().map(|key| key.len() + 4).sum::<usize>() + 2 * level as usize,
        Value::Array(_) => 2 * level as usize,
        Value::Null | Value::Bool(_) => 4,
    };
    own as u64 + 2 * level + 4 + children(value).map(|child| canonical_len(child, level + 1)).sum::<u64>()
}

fn push_value(out: &mut String, value: &Value, level: usize, unfold: bool) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) => out.push_str(number.as_str()),
        Value::String(text) if unfold && text.contains('\n') => {
            out.push_str("\"\"\"");
            for line in text.split('\n') {
                push_line_break(out, level + 1);
                push_escaped(out, line, false);
            }
            push_line_break(out, level);
            out.push_str("\"\"\"");
        }
        Value::String(text) => push_string(out, text),
        Value::Array(items) => push_container(out, ['[', ']'], level, items, |out, item| {
            push_value(out, item, level + 1, unfold);
        }),
        Value::Object(object) => push_container(out, ['{', '}'], level, object, |out, (key, item)| {
            push_string(out, key);
            out.push_str(": ");
            push_value(out, item, level + 1, unfold);
        }),
    }
}

fn push_container<T>(
    out: &mut String,
    [open, close]: [char; 2],
    level: usize,
    items: impl IntoIterator<Item = T>,
    push_item: impl Fn(&mut String, T),
) {
    out.push(open);
    let mut empty = true;
    for item in items {
        if !std::mem::take(&mut empty) {
            out.push(',');
        }
        push_line_break(out, level + 1);
        push_item(out, item);
    }
    if !empty {
        push_line_break(out, level);
    }
    out.push(close);
}

fn push_line_break(out: &mut String, level: usize) {
    out.push('\n');
    for _ in 0..level {
        out.push_str("  ");
    }
}

pub fn push_string(out: &mut String, text: &str) {
    out.push('"');
    push_escaped(out, text, true);
    out.push('"');
}

fn push_escaped(out: &mut String, mut text: &str, quotes: bool) {
    loop {
        let at = plain_bytes(text.as_bytes());
        out.push_str(&text[..at]);
        let Some(special) = text.as_bytes().get(at) else { return };
        match special {
            b'"' => out.push_str(if quotes { "\\\"" } else { "\"" }),
            b'\\' => out.push_str("\\\\"),
            0x08 => out.push_str("\\b"),
            0x0c => out.push_str("\\f"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            other => drop(write!(out, "\\u{other:04x}")),
        }
        text = &text[at + 1..];
    }
}
