//! Paths into values, written as JSONPath so that they can be pasted into a rule.

use std::fmt::Write;

use super::{Value, tag};

pub fn push_key(path: &mut String, key: &str) {
    let is_name = key.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_name {
        path.push('.');
        path.push_str(key);
        return;
    }
    path.push_str("['");
    for c in key.chars() {
        match c {
            '\'' | '\\' => path.extend(['\\', c]),
            '\0'..='\u{1f}' => drop(write!(path, "\\u{:04x}", u32::from(c))),
            _ => path.push(c),
        }
    }
    path.push_str("']");
}

/// One step of a walk. Building the text only when it is needed keeps walks cheap.
#[derive(Clone, Copy)]
pub enum Trail<'a> {
    Root,
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
    /// An index that a pattern keeps, because each position of the list means something else.
    Column(&'a Trail<'a>, usize),
}

impl Trail<'_> {
    /// The way to one of the `items` that are here.
    pub fn item<'a>(&'a self, items: &[Value], index: usize) -> Trail<'a> {
        if self.is_row(items) { Trail::Column(self, index) } else { Trail::Index(self, index) }
    }

    /// A pair of a map, or a short list of mixed types among others, such as a row from a database.
    pub fn is_row(&self, items: &[Value]) -> bool {
        let types = || items.iter().filter(|item| !item.is_null()).map(tag::type_name);
        match self {
            Self::Index(Self::Key(_, tag::MAP), _) => true,
            Self::Index(..) => items.len() <= 12 && types().zip(types().skip(1)).any(|(a, b)| a != b),
            _ => false,
        }
    }

    /// Such as `$.rows[2].price`.
    pub fn exact(&self) -> String {
        self.text(false)
    }

    /// Such as `$.rows[*].price`.
    pub fn pattern(&self) -> String {
        self.text(true)
    }

    fn text(&self, fold: bool) -> String {
        match self {
            Self::Root => "$".into(),
            Self::Key(parent, key) => {
                let mut path = parent.text(fold);
                push_key(&mut path, key);
                path
            }
            Self::Index(parent, _) if fold => parent.text(fold) + "[*]",
            Self::Index(parent, index) | Self::Column(parent, index) => format!("{}[{index}]", parent.text(fold)),
        }
    }
}

/// Visits what a person reads as one value: scalars, typed scalars and empty containers.
pub fn each_leaf<'v>(value: &'v Value, trail: &Trail, visit: &mut impl FnMut(&Trail, &'v Value)) {
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                each_leaf(item, &trail.item(items, index), visit);
            }
        }
        Value::Object(object) if !object.is_empty() && !tag::is_opaque(value) => {
            for (key, item) in object {
                each_leaf(item, &Trail::Key(trail, key), visit);
            }
        }
        _ => visit(trail, value),
    }
}
