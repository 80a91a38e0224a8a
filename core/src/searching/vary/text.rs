//! Varies text: cuts and splices it by words and lines.

use std::ops::Range;

use super::Varier;
use crate::evidence::calls::node::{Kind, Node};

const LONGEST: usize = 6000;
/// What text is often split, quoted or escaped by.
#[rustfmt::skip]
const MARKS: [&str; 36] = [
    " ", " ", "\n", "\n", "\r", "\r\n", "\t", "\\", "'", "\"", ".", ".", ",", "-", "+", "_", "/", "*", ":", ";", "#", "=",
    "(", ")", "[", "]", "{", "}", "!", "%", "0", "1", "a", "é", "\0", "  ",
];

/// Words, runs of digits, runs of spaces, and single other characters.
pub fn tokens(text: &str) -> Vec<&str> {
    let class = |c: char| [c.is_alphabetic() || c == '_', c.is_numeric(), c == ' '].iter().position(|&is| is);
    let (mut tokens, mut start, mut previous) = (Vec::new(), 0, None);
    for (at, c) in text.char_indices() {
        if at > 0 && (class(c).is_none() || class(c) != previous) {
            tokens.push(&text[start..at]);
            start = at;
        }
        previous = class(c);
    }
    tokens.extend((start < text.len()).then(|| &text[start..]));
    tokens
}

/// The numbers in a path, a query or an amount that is given as text.
pub fn numbers_in(text: &str) -> Vec<(Range<usize>, Node)> {
    if let Some(amount) = text.parse::<f64>().ok().filter(|_| text.contains('.')) {
        return vec![(0..text.len(), Node::float(amount))];
    }
    let mut numbers = Vec::new();
    let mut start = 0;
    for token in tokens(text) {
        numbers.extend(token.parse::<u64>().map(|number| (start..start + token.len(), Node::leaf(Kind::Int, number))));
        start += token.len();
    }
    numbers
}

pub fn with_number(text: &str, at: Range<usize>, number: &Node) -> String {
    [&text[..at.start], &number.text, &text[at.end..]].concat()
}

impl Varier<'_> {
    /// `like` is the text of other tests for the same argument.
    pub(super) fn text(&mut self, text: &str, like: &str) -> String {
        let varied = match self.rng.usize(..100) {
            0..5 => self.word(),
            5..9 => self.assembled(text),
            9..24 => self.by_lines(text, like),
            24..29 => self.by_characters(text),
            29..34 => text.to_owned() + &self.word(),
            34..37 => self.word() + text,
            37..50 => match self.rng.choice(numbers_in(text)) {
                Some((at, number)) => with_number(text, at, &self.number(&number)),
                None => self.by_tokens(text, like),
            },
            _ => self.by_tokens(text, like),
        };
        if varied.len() > LONGEST.max(text.len()) { text.to_owned() } else { varied }
    }

    fn word(&mut self) -> String {
        let pool = match self.rng.usize(..10) {
            0..3 => &self.hints.changed.texts,
            3..5 => &self.hints.nearby.texts,
            5..7 => &self.material.of_tests.texts,
            _ => return self.mark().to_owned(),
        };
        let Some(text) = pool.pick(self.rng).map(|node| node.text.as_str()) else { return self.mark().to_owned() };
        // Long literals are messages or documents, of which a piece is of more use.
        if text.len() > 24 || self.rng.usize(..6) == 0 { self.piece(text, 2) } else { text.to_owned() }
    }

    fn mark(&mut self) -> &'static str {
        MARKS[self.rng.usize(..MARKS.len())]
    }

    fn span(&mut self, length: usize, most: usize) -> Range<usize> {
        let start = self.rng.usize(..length.max(1));
        start..length.min(start + self.rng.usize(1..=most))
    }

    pub(super) fn piece(&mut self, text: &str, most_tokens: usize) -> String {
        let tokens = tokens(text);
        tokens[self.span(tokens.len(), most_tokens)].concat()
    }

    fn assembled(&mut self, text: &str) -> String {
        let separator = if self.rng.bool() { " " } else { "" };
        let count = self.rng.usize(..5);
        let words: Vec<_> =
            (0..count).map(|_| if self.rng.bool() { self.word() } else { self.piece(text, 1) }).collect();
        words.join(separator)
    }

    fn by_tokens(&mut self, text: &str, like: &str) -> String {
        let tokens = tokens(text);
        let most = [1, 1, 2, 3, 8][self.rng.usize(..5)];
        let span = self.span(tokens.len(), most);
        let (before, old, after) = (tokens[..span.start].concat(), tokens[span.clone()].concat(), &tokens[span.end..]);
        let new = match self.rng.usize(..20) {
            0..3 => String::new(),
            3..6 => self.word(),
            6..9 => old + &self.word(),
            9 | 10 => format!("{old} {} ", self.word()),
            11 => old.repeat(2),
            12 => old + &self.piece(text, 4),
            13 => self.piece(text, 1),
            14 | 15 => old + &self.piece(like, 8),
            16 => self.piece(like, 3),
            17 => return if self.rng.bool() { before + &old } else { old + &after.concat() },
            18 => return before + &old + &tokens_from_anywhere(like, self.rng.usize(..)),
            _ => self.reworded(&old),
        };
        before + &new + &after.concat()
    }

    fn reworded(&mut self, token: &str) -> String {
        match (token.parse::<i128>(), self.rng.usize(..8)) {
            // Past every limit on the digits of a number.
            (Ok(_), 0) => token.repeat(5000 / token.len()),
            (Ok(_), 1) => format!("0{token}"),
            (Ok(number), _) => self.integer(number).to_string(),
            (_, 0..4) => token.to_uppercase(),
            (_, 4..7) => token.to_lowercase(),
            _ => token.repeat([3, 30, 300][self.rng.usize(..3)]),
        }
    }

    fn by_lines(&mut self, text: &str, like: &str) -> String {
        let mut lines: Vec<_> = text.split('\n').collect();
        let (one, other) = (self.rng.usize(..lines.len()), self.rng.usize(..=lines.len()));
        match self.rng.usize(..7) {
            _ if lines.len() == 1 && !like.contains('\n') => return self.by_tokens(text, like),
            0 => _ = lines.drain(self.span(lines.len(), 4)),
            1 => lines.insert(other, lines[one]),
            2 => {
                let line = lines.remove(one);
                lines.insert(other.min(lines.len()), line);
            }
            3 => return text.trim_end().to_owned(),
            4 => return text.replace('\n', "\r\n"),
            _ => {
                let donor: Vec<_> = like.split('\n').collect();
                lines.splice(other..other, donor[self.span(donor.len(), 3)].iter().copied());
            }
        }
        lines.join("\n")
    }

    fn by_characters(&mut self, text: &str) -> String {
        let mut chars: Vec<_> = text.chars().collect();
        let at = if self.rng.bool() { chars.len().saturating_sub(1) } else { self.rng.usize(..chars.len().max(1)) };
        match (chars.get(at).copied(), self.rng.usize(..4)) {
            (Some(_), 0) => _ = chars.remove(at),
            (Some(c), 1) => chars.insert(at, c),
            (Some(_), 2) => chars[at] = self.rng.alphanumeric(),
            _ => _ = chars.splice(at..at, self.word().chars()),
        }
        chars.into_iter().collect()
    }
}

/// The end of `text`, from any of its tokens on.
fn tokens_from_anywhere(text: &str, choice: usize) -> String {
    let tokens = tokens(text);
    tokens[choice % tokens.len().max(1)..].concat()
}
