//! Python's `re.sub`, under a step limit.

mod python_regex;

use std::cell::OnceCell;

use fancy_regex::{Captures, Regex, RegexBuilder};

use crate::base::error::{Error, ErrorKind, Result};
use python_regex::{group_or_octal, translate};

/// Backtracking steps for one search, by the longest text that they are meant for. Scanning a long
/// text takes steps too, and a limit is fixed when a pattern is compiled.
const STEP_LIMITS: [(usize, usize); 3] = [(100_000, 2_000_000), (4_000_000, 40_000_000), (usize::MAX, 1_000_000_000)];

enum Piece {
    Text(char),
    Group(usize),
}

pub struct Substitution {
    pattern: String,
    /// By whether the text is ASCII, and by its length.
    compiled: [[OnceCell<Regex>; STEP_LIMITS.len()]; 2],
    template: Vec<Piece>,
}

fn bad_rule(problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::BadRule, format!("the pattern or its replacement cannot be used: {problem}"))
        .hint("both are written as for Python's re.sub")
}

impl Substitution {
    pub fn compile(pattern: &str, template: &str) -> Result<Self> {
        let mut this = Self { pattern: pattern.to_owned(), compiled: Default::default(), template: Vec::new() };
        this.template = parse_template(template, this.regex_for("")?).map_err(bad_rule)?;
        Ok(this)
    }

    fn regex_for(&self, text: &str) -> Result<&Regex> {
        let class = STEP_LIMITS.iter().take_while(|(longest, _)| text.len() > *longest).count();
        let slot = &self.compiled[usize::from(text.is_ascii())][class];
        if let Some(regex) = slot.get() {
            return Ok(regex);
        }
        let pattern = translate(&self.pattern, text.is_ascii()).map_err(bad_rule)?;
        let (_, most_steps) = STEP_LIMITS[class];
        let regex = RegexBuilder::new(&pattern).backtrack_limit(most_steps).build().map_err(bad_rule)?;
        Ok(slot.get_or_init(|| regex))
    }

    /// The new text and the number of replacements. None if nothing matches.
    pub fn apply(&self, text: &str) -> Result<Option<(String, usize)>> {
        self.replace(text, |groups| {
            let mut replacement = String::new();
            for piece in &self.template {
                match piece {
                    Piece::Text(c) => replacement.push(*c),
                    Piece::Group(index) => replacement.push_str(groups.get(*index).map_or("", |group| group.as_str())),
                }
            }
            Some(replacement)
        })
    }

    /// As `apply`, with `mask` in place of the template. A match for which it gives none stays as it is.
    pub fn apply_with(&self, text: &str, mask: impl Fn(&str) -> Option<String>) -> Result<Option<(String, usize)>> {
        self.replace(text, |groups| mask(groups.get(0)?.as_str()))
    }

    fn replace(
        &self,
        text: &str,
        replacement: impl Fn(&Captures<str>) -> Option<String>,
    ) -> Result<Option<(String, usize)>> {
        let regex = self.regex_for(text)?;
        let gave_up = |_| {
            Error::new(ErrorKind::BadRule, "the pattern reached its step limit on this value")
                .hint("anchor it, or take out nested repetition such as (a+)+")
        };
        let (mut out, mut count, mut copied, mut from) = (String::new(), 0, 0, 0);
        // Unlike `captures_iter`, Python allows an empty match right after another match.
        while from <= text.len()
            && let Some(groups) = regex.captures_from_pos(text, from).map_err(gave_up)?
            && let Some(found) = groups.get(0)
        {
            out.push_str(&text[copied..found.start()]);
            let replacement = replacement(&groups);
            out.push_str(replacement.as_deref().unwrap_or(found.as_str()));
            count += usize::from(replacement.is_some());
            copied = found.end();
            from = copied
                + if found.range().is_empty() { text[copied..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        }
        Ok(if count == 0 { None } else { Some((out + &text[copied..], count)) })
    }
}

fn parse_template(template: &str, regex: &Regex) -> std::result::Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    let mut input = template.chars().peekable();
    while let Some(c) = input.next() {
        if c != '\\' {
            pieces.push(Piece::Text(c));
            continue;
        }
        let piece = match input.next().ok_or("the replacement ends in a backslash")? {
            'g' if input.next_if_eq(&'<').is_some() => {
                let name: String = input.by_ref().take_while(|&c| c != '>').collect();
                let index = name.parse().ok().or_else(|| regex.capture_names().position(|known| known == Some(&name)));
                Piece::Group(index.ok_or(format!("there is no group {name}"))?)
            }
            digit @ '0'..='9' => group_or_octal(digit, &mut input).map_or_else(Piece::Text, Piece::Group),
            other => match "abfnrtv\\".find(other) {
                Some(index) => Piece::Text(char::from(b"\x07\x08\x0c\n\r\t\x0b\\"[index])),
                None if other.is_ascii_alphabetic() => return Err(format!(r"\{other} is not an escape")),
                None => {
                    pieces.push(Piece::Text('\\'));
                    Piece::Text(other)
                }
            },
        };
        if let Piece::Group(index) = piece
            && index >= regex.captures_len()
        {
            return Err(format!("there is no group {index}"));
        }
        pieces.push(piece);
    }
    Ok(pieces)
}
