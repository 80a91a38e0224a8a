//! The judges that need no model. They forgive only the form of prose; `docs/rules.md` has the rules.

use std::sync::LazyLock;

use regex::Regex;

use crate::values::json::{self, Value};

/// Recorded with each ruling. 0.3.4 gave this number to the same rules.
pub const RULES_VERSION: u32 = 6;

const JOINERS: &str = "_./-@:#~^&+=*\\";
pub const NEGATIONS: [&str; 13] =
    ["not", "no", "never", "none", "nobody", "nothing", "neither", "nor", "nowhere", "cannot", "without", "안", "못"];
pub const NEGATING_PARTS: [&str; 19] = [
    "않",
    "없",
    "못하",
    "아니",
    "불가",
    "ない",
    "なかっ",
    "ません",
    "ず",
    "不",
    "没",
    "沒",
    "未",
    "无",
    "無",
    "非",
    "别",
    "別",
    "勿",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Persona {
    Strict,
    Editor,
    Lenient,
}

#[derive(PartialEq)]
enum Token {
    Number(String),
    Unit(String),
    Identifier(String),
    Word { lower: String, upper: String },
    Symbol(char),
}

impl Persona {
    pub fn reason(self, same: bool) -> &'static str {
        match (self, same) {
            (Self::Strict, _) => "the strict judge accepts no difference",
            (Self::Editor, true) => "the prose differs only in letter case, spacing or punctuation",
            (Self::Lenient, true) => "the wording differs, but numbers, units, identifiers and negations do not",
            (Self::Editor, false) => "more than letter case, spacing and punctuation differs",
            (Self::Lenient, false) => "the structure, a literal, a number, a unit, an identifier or a negation differs",
        }
    }

    /// `levels` bounds the nesting that is left, so that JSON inside text inside JSON cannot exhaust the stack.
    pub fn finds_same(self, old: &Value, new: &Value, levels: usize) -> bool {
        let inner = levels.saturating_sub(1);
        match (old, new) {
            _ if self == Self::Strict => false,
            (Value::String(old), Value::String(new)) => old == new || self.reads_same(old, new, inner),
            (Value::Array(old), Value::Array(new)) => {
                old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.finds_same(old, new, inner))
            }
            (Value::Object(_), _) if json::tag::scalar(old).is_some() => old == new,
            (Value::Object(old), Value::Object(new)) => {
                old.keys().eq(new.keys())
                    && old.values().zip(new.values()).all(|(old, new)| self.finds_same(old, new, inner))
            }
            (Value::Number(old), Value::Number(new)) => {
                old == new || [old, new].iter().all(|zero| matches!(zero.as_str(), "0.0" | "-0.0"))
            }
            _ => old == new,
        }
    }

    fn reads_same(self, old: &str, new: &str, levels: usize) -> bool {
        match (json::embedded(old, levels), json::embedded(new, levels)) {
            (Some(old), Some(new)) => self.finds_same(&old, &new, levels),
            (None, None) => !is_literal(old) && !is_literal(new) && self.lines(old).eq(self.lines(new)),
            _ => false,
        }
    }

    fn lines(self, text: &str) -> impl Iterator<Item = Vec<Token>> {
        text.split('\n')
            .filter(|line| !line.trim_matches(is_space).is_empty())
            .map(move |line| self.tokens(&line.chars().collect::<Vec<_>>()))
    }

    fn tokens(self, line: &[char]) -> Vec<Token> {
        let run_end =
            |from: usize, belongs: fn(char) -> bool| from + line[from..].iter().take_while(|&&c| belongs(c)).count();
        let mut tokens = Vec::new();
        let mut start = 0;
        while let Some(&c) = line.get(start) {
            let mut end = start + 1;
            if is_digit(c) {
                end = run_end(start, is_digit);
                while let next = run_end(end, |c| !is_digit(c) && !is_letter(c))
                    && line.get(next).is_some_and(|&c| is_digit(c))
                {
                    end = run_end(next, is_digit);
                }
                tokens.push(Token::Number(line[start..end].iter().collect()));
            } else if is_letter(c) {
                end = run_end(start, is_letter);
                let after_number = matches!(tokens.last(), Some(Token::Number(_)));
                tokens.extend(self.letters(line, start, end, after_number));
            } else if !is_space(c) && !is_punctuation(c, line.get(end)) {
                tokens.push(Token::Symbol(c));
            }
            start = end;
        }
        tokens
    }

    fn letters(self, line: &[char], start: usize, end: usize, after_number: bool) -> Option<Token> {
        let text: String = line[start..end].iter().collect();
        let is_joiner = |c: Option<&char>| c.is_some_and(|&c| JOINERS.contains(c));
        let joined = is_joiner(line[..start].last())
            || (is_joiner(line.get(end)) && line.get(end + 1).is_some_and(|&c| !is_space(c)));
        if after_number {
            return Some(Token::Unit(text));
        }
        if joined || text.chars().skip(1).any(char::is_uppercase) {
            return Some(Token::Identifier(text));
        }
        let lower = text.to_lowercase();
        let negates = NEGATIONS.contains(&lower.as_str()) || NEGATING_PARTS.iter().any(|part| text.contains(part));
        if self == Self::Editor || negates { Some(Token::Word { lower, upper: text.to_uppercase() }) } else { None }
    }
}

pub fn is_one_token(text: &str) -> bool {
    let is_kana_or_han = |c| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}');
    !text.trim_matches(is_space).contains(|c: char| is_space(c) || is_kana_or_han(c))
}

/// Code, markup and single tokens, in which every character matters.
fn is_literal(text: &str) -> bool {
    is_one_token(text)
        || text.contains(|c| "=[]{}<>|*`".contains(c))
        || text.split('\n').any(|line| line.starts_with([' ', '\t']) && !line.trim_matches(is_space).is_empty())
}

fn is_digit(c: char) -> bool {
    static DECIMAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d").expect("a valid pattern"));
    c.is_ascii_digit() || (c.is_numeric() && DECIMAL.is_match(c.encode_utf8(&mut [0; 4])))
}

/// Rust also calls marks and circled letters alphabetic, and Python does not.
fn is_letter(c: char) -> bool {
    static ALPHANUMERIC: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{L}\p{N}--\d]").expect("a valid pattern"));
    c.is_ascii_alphabetic() || (!c.is_ascii() && ALPHANUMERIC.is_match(c.encode_utf8(&mut [0; 4])))
}

/// As Python's `isspace`.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c)
}

fn is_punctuation(c: char, next: Option<&char>) -> bool {
    "、。！，．：；".contains(c) || (".,;:!".contains(c) && next.is_none_or(|next| is_space(*next)))
}
