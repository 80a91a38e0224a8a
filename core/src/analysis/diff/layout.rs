//! Compares how two JSON texts are written, apart from what they say.

use std::collections::{BTreeMap, BTreeSet};

use crate::values::json;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// Between two kinds of token, at a depth.
    Gap(u8, u8, usize),
    /// A string or a number, by what it means.
    Token(String),
}

#[derive(Default)]
struct JsonSpelling<'a> {
    spellings: BTreeMap<Place, BTreeSet<&'a str>>,
    keys: Vec<&'a str>,
}

/// Whether all that two valid JSON texts have in common is spelled, spaced and ordered alike.
pub fn same_layout(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(JsonSpelling::of);
    let common_keys = |layout: &JsonSpelling, other: &JsonSpelling| {
        let mut unseen: BTreeSet<&str> = other.keys.iter().copied().collect();
        layout.keys.iter().filter(|key| unseen.remove(**key)).map(|key| (*key).to_owned()).collect::<Vec<_>>()
    };
    old.spellings.iter().all(|(place, ways)| new.spellings.get(place).is_none_or(|others| others == ways))
        && common_keys(&old, &new) == common_keys(&new, &old)
}

impl<'a> JsonSpelling<'a> {
    fn of(mut text: &'a str) -> Self {
        let mut layout = Self::default();
        let (mut previous, mut depth) = ("", 0_usize);
        loop {
            let (gap, rest) = text.split_at(text.len() - text.trim_start().len());
            let token;
            (token, text) = rest.split_at(token_length(rest));
            layout.spellings.entry(Place::Gap(kind(previous), kind(token), depth)).or_default().insert(gap);
            match token {
                "" => return layout,
                "{" | "[" => depth += 1,
                "}" | "]" => depth = depth.saturating_sub(1),
                ":" => layout.keys.push(previous),
                "," => {}
                _ => {
                    let meaning = json::parse(token).map(|value| json::compact(&value)).unwrap_or_default();
                    layout.spellings.entry(Place::Token(meaning)).or_default().insert(token);
                }
            }
            previous = token;
        }
    }
}

/// Punctuation is itself, the ends of the text are 0, and any plain value is `v`.
fn kind(token: &str) -> u8 {
    token.bytes().next().map_or(0, |first| if b",:[]{}".contains(&first) { first } else { b'v' })
}

fn token_length(text: &str) -> usize {
    let mut escaped = false;
    let closes = |byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    };
    match text.bytes().next() {
        Some(b'"') => text.bytes().skip(1).position(closes).map_or(text.len(), |end| end + 2),
        Some(b'{' | b'}' | b'[' | b']' | b',' | b':') => 1,
        _ => text.find(|c: char| c.is_whitespace() || ",]}".contains(c)).unwrap_or(text.len()),
    }
}
