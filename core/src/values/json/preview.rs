//! A value on one line.
//!
//! Cause ids are hashed from this text, so it must stay as release 0.4.0 wrote it.

use crate::base::text::cut;
use crate::values::json::tag::{self, FileKind};
use crate::values::json::{self, Value};

/// A value on one line, cut to `chars`.
pub fn preview(value: &Value, chars: usize) -> String {
    let mut out = String::new();
    push_preview(&mut out, value, chars.saturating_mul(4));
    cut(&out, chars)
}

fn push_preview(out: &mut String, value: &Value, bytes: usize) {
    let (open, close) = match value {
        Value::String(text) => {
            return json::push_string(out, &text[..text.floor_char_boundary(bytes.saturating_add(4))]);
        }
        Value::Array(_) => ('[', ']'),
        Value::Object(_) if let Some(words) = file_words(value) => return out.push_str(&words),
        Value::Object(_) => match tag::scalar(value) {
            Some((name, text)) => return out.push_str(&format!("{name}({})", cut(text, bytes))),
            None => ('{', '}'),
        },
        _ => return out.push_str(&json::canonical(value)),
    };
    out.push(open);
    let mut keys = value.as_object().into_iter().flat_map(|object| object.keys());
    for (index, child) in json::children(value).enumerate() {
        if out.len() > bytes {
            break;
        }
        out.push_str(if index > 0 { ", " } else { "" });
        if let Some(key) = keys.next() {
            json::push_string(out, key);
            out.push_str(": ");
        }
        push_preview(out, child, bytes);
    }
    out.push(close);
}

/// None for a text file, and for what is no file.
fn file_words(value: &Value) -> Option<String> {
    let extension = tag::file_extension(value)?;
    match tag::file(value)? {
        FileKind::Text(_) => None,
        FileKind::Binary { sha256 } => Some(format!("file({extension}, {})", cut(sha256, 8))),
        FileKind::Image { pixels, width, height } => {
            Some(format!("image({extension}, {width}×{height}, {})", cut(pixels, 8)))
        }
    }
}
