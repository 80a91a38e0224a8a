//! Names the keys that a `*` in a path stands for, so that no field moves without its name being shown.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::api::types::Line;
use crate::base::text::{cut, faint, plain};

const LINE_CHARS: usize = 100;
/// This many keys that differ only in their numbers are data, and are written once.
const LEAST_ALIKE: usize = 5;
/// A run of hex digits this long is an id, even if it has letters in it.
const ID_CHARS: usize = 8;

/// The key with each number or hex id as `#`.
fn family(key: &str) -> String {
    let mut out = String::new();
    let chars: Vec<char> = key.chars().collect();
    let is_hex = |c: &char| c.is_ascii_hexdigit() || *c == '-';
    for run in chars.chunk_by(|a, b| is_hex(a) == is_hex(b)) {
        if is_hex(&run[0]) && run.len() >= ID_CHARS && run.iter().filter(|c| c.is_ascii_digit()).count() >= 2 {
            out.push('#');
            continue;
        }
        for part in run.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            if part[0].is_ascii_digit() { out.push('#') } else { out.extend(part) }
        }
    }
    out
}

/// However many keys there are, each is named or belongs to a family that is.
pub fn lines<'a>(keys: impl IntoIterator<Item = &'a str>) -> Vec<Line> {
    let mut families: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for key in keys {
        families.entry(family(key)).or_default().insert(key);
    }
    let mut names = Vec::new();
    for (family, keys) in families {
        if keys.len() >= LEAST_ALIKE {
            names.push(format!("{} ×{}", cut(&family, LINE_CHARS), keys.len()));
        } else {
            names.extend(keys.into_iter().map(|key| cut(key, LINE_CHARS)));
        }
    }
    let mut texts: Vec<String> = Vec::new();
    for name in names {
        match texts.last_mut() {
            Some(text) if text.len() + name.len() < LINE_CHARS => *text += &format!(", {name}"),
            _ => texts.push(name),
        }
    }
    let line = |(index, text)| vec![faint(if index == 0 { "* is " } else { "     " }), plain(text)];
    texts.into_iter().enumerate().map(line).collect()
}
