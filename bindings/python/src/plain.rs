//! Writes plain Python data as ASCII JSON with sorted keys. Most captures are such, and this is most of their cost.
//!
//! Only the exact built-in types count, since a subclass may have state of its own. So no Python code runs meanwhile.

use std::fmt::Write;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::NightwardError;

/// Deeper values are rare, and a thread's stack may be small.
const MOST_LEVELS: usize = 100;
/// The engine's limit. It also ends a value whose parts are shared at every level.
const MOST_BYTES: usize = 128 << 20;

/// None if any part needs the general writer.
#[pyfunction]
pub fn encode_plain(value: &Bound<PyAny>) -> PyResult<Option<String>> {
    let mut writer = Writer { out: String::with_capacity(1 << 11), open: Vec::new() };
    match writer.value(value) {
        Some(()) => Ok(Some(writer.out)),
        None if writer.out.len() > MOST_BYTES => Err(NightwardError::new_err(
            "the value is more than 128 MiB as JSON, where a shared part is written out each time: capture a part of it",
        )),
        None => Ok(None),
    }
}

struct Writer {
    out: String,
    /// The addresses of the containers around the current value.
    open: Vec<usize>,
}

impl Writer {
    fn value(&mut self, value: &Bound<PyAny>) -> Option<()> {
        if self.out.len() > MOST_BYTES {
            return None;
        }
        if let Ok(text) = value.cast_exact::<PyString>() {
            // A surrogate has no UTF-8.
            push_text(&mut self.out, text.to_str().ok()?);
        } else if value.is_exact_instance_of::<PyInt>() {
            self.out.push_str(itoa::Buffer::new().format(value.extract::<i64>().ok()?));
        } else if let Ok(float) = value.cast_exact::<PyFloat>() {
            self.out.push_str(zmij::Buffer::new().format_finite(Some(float.value()).filter(|it| it.is_finite())?));
        } else if let Ok(flag) = value.cast_exact::<PyBool>() {
            self.out.push_str(if flag.is_true() { "true" } else { "false" });
        } else if value.is_none() {
            self.out.push_str("null");
        } else {
            self.container(value)?;
        }
        Some(())
    }

    fn container(&mut self, value: &Bound<PyAny>) -> Option<()> {
        let address = value.as_ptr().addr();
        if self.open.len() == MOST_LEVELS || self.open.contains(&address) {
            return None;
        }
        self.open.push(address);
        if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.dict(dict)?;
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.items(list.iter())?;
        } else {
            self.items(value.cast_exact::<PyTuple>().ok()?.iter())?;
        }
        self.open.pop().map(drop)
    }

    fn items<'py>(&mut self, items: impl Iterator<Item = Bound<'py, PyAny>>) -> Option<()> {
        self.out.push('[');
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            self.value(&item)?;
        }
        self.out.push(']');
        Some(())
    }

    /// Its keys must all be text, or all be integers.
    fn dict(&mut self, dict: &Bound<PyDict>) -> Option<()> {
        let mut pairs: Vec<_> = dict.iter().collect();
        if pairs.iter().all(|(key, _)| key.is_exact_instance_of::<PyInt>()) {
            for (key, _) in &mut pairs {
                *key = key.str().ok()?.into_any();
            }
        }
        let mut members = Vec::with_capacity(pairs.len());
        for (key, item) in &pairs {
            // A key that starts with `!` may spell a tag.
            members.push((key.cast_exact::<PyString>().ok()?.to_str().ok().filter(|key| !key.starts_with('!'))?, item));
        }
        members.sort_unstable_by_key(|(key, _)| *key);
        self.out.push('{');
        for (index, (key, item)) in members.into_iter().enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            push_text(&mut self.out, key);
            self.out.push(':');
            self.value(item)?;
        }
        self.out.push('}');
        Some(())
    }
}

fn push_text(out: &mut String, mut text: &str) {
    out.push('"');
    while let Some(at) = text.bytes().position(|byte| !(b' '..=b'~').contains(&byte) || byte == b'"' || byte == b'\\') {
        out.push_str(&text[..at]);
        let mut rest = text[at..].chars();
        match rest.next().unwrap_or_default() {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            other => other.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}")),
        }
        text = rest.as_str();
    }
    out.push_str(text);
    out.push('"');
}
