//! Fingerprints JSON whose keys are already in order, with no tree built. Most captures and baselines are such.
//!
//! Invariant: an answer is what `parse_unique` and `fingerprint` would give. On anything unusual there is none.

use std::borrow::Cow;

use super::hashed_text::HashedText;
use super::number::is_short_decimal;
use super::runs::{plain_bytes, spaces};
use super::{float_text, push_string};
use crate::base::hash::Digest;
use crate::base::limits;

const MOST_LEVELS: usize = 32;
const INDENT: &[u8] = b"\n                                                                  ";

/// `accepts` sees each string and key, and can call the shortcut off.
pub fn tidy_fingerprint(text: &str, accepts: &dyn Fn(&str) -> bool) -> Option<Digest> {
    let (fingerprint, rest) = scan(text, accepts)?;
    if rest.bytes().all(is_blank) { Some(fingerprint) } else { None }
}

/// The fingerprint of the value that `text` starts with, and the text after it.
pub fn leading_fingerprint(text: &str) -> Option<(Digest, &str)> {
    scan(text, &|_| true)
}

fn scan<'a>(text: &'a str, accepts: &dyn Fn(&str) -> bool) -> Option<(Digest, &'a str)> {
    let mut scanner = TidyScanner { text, at: 0, out: HashedText::new(), accepts };
    scanner.value(0)?;
    Some((scanner.out.finish(), &text[scanner.at..]))
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}

struct TidyScanner<'a, 'f> {
    text: &'a str,
    at: usize,
    /// The canonical text.
    out: HashedText,
    accepts: &'f dyn Fn(&str) -> bool,
}

// The component is built for size, so the compiler inlines nothing by itself.
impl<'a> TidyScanner<'a, '_> {
    /// Stops at the first byte that is not blank, and returns it.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        loop {
            match *bytes.get(self.at)? {
                b'\n' => self.at += 1 + spaces(&bytes[self.at + 1..]),
                byte if byte > b' ' || !is_blank(byte) => return Some(byte),
                _ => self.at += 1,
            }
        }
    }

    #[inline(always)]
    fn eat(&mut self, wanted: u8) -> bool {
        let is_there = self.peek() == Some(wanted);
        self.at += usize::from(is_there);
        is_there
    }

    /// What was passed since `start` is canonical as it is.
    #[inline(always)]
    fn keep_from(&mut self, start: usize) {
        self.out.push_start(&self.text.as_bytes()[start..], self.at - start);
    }

    #[inline(always)]
    fn value(&mut self, level: usize) -> Option<()> {
        if level >= MOST_LEVELS || self.out.bytes_hashed() >= limits::VALUE_BYTES {
            return None;
        }
        match self.peek()? {
            b'"' => self.string().map(drop),
            b'[' => self.container(b'[', b']', level),
            b'{' => self.container(b'{', b'}', level),
            _ => self.scalar(),
        }
    }

    fn container(&mut self, open: u8, close: u8, level: usize) -> Option<()> {
        self.at += 1;
        self.out.push_byte(open);
        let mut last_key: Option<Cow<str>> = None;
        if !self.eat(close) {
            loop {
                self.out.push_start(INDENT, 3 + 2 * level);
                if open == b'{' {
                    if self.peek()? != b'"' {
                        return None;
                    }
                    let key = self.string()?;
                    if last_key.is_some_and(|last| !comes_before(&last, &key)) || !self.eat(b':') {
                        return None;
                    }
                    last_key = Some(key);
                    self.out.push_byte(b':');
                    self.out.push_byte(b' ');
                }
                self.value(level + 1)?;
                if !self.eat(b',') {
                    break;
                }
                self.out.push_byte(b',');
            }
            if !self.eat(close) {
                return None;
            }
            self.out.push_start(INDENT, 1 + 2 * level);
        }
        self.out.push_byte(close);
        Some(())
    }

    #[inline(always)]
    fn string(&mut self) -> Option<Cow<'a, str>> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let end = start + 1 + plain_bytes(&bytes[start + 1..]);
        let text = if *bytes.get(end)? == b'"' {
            self.at = end + 1;
            self.keep_from(start);
            Cow::Borrowed(&self.text[start + 1..end])
        } else {
            Cow::Owned(self.escaped_string()?)
        };
        if (self.accepts)(&text) { Some(text) } else { None }
    }

    fn escaped_string(&mut self) -> Option<String> {
        let mut stream = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter::<String>();
        let (text, mut canonical) = (stream.next()?.ok()?, String::new());
        self.at += stream.byte_offset();
        push_string(&mut canonical, &text);
        self.out.push(canonical.as_bytes());
        Some(text)
    }

    /// Only one that is spelled canonically.
    fn scalar(&mut self) -> Option<()> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let mut end = start;
        while end < bytes.len() && (bytes[end].is_ascii_alphanumeric() || matches!(bytes[end], b'+' | b'-' | b'.')) {
            end += 1;
        }
        let word = &self.text[start..end];
        let is_integer = match word.as_bytes() {
            [b'-', b'1'..=b'9', rest @ ..] | [b'1'..=b'9', rest @ ..] => rest.iter().all(u8::is_ascii_digit),
            other => other == b"0",
        };
        let is_float = || word.parse().is_ok_and(|float: f64| float.is_finite() && float_text(float) == word);
        if !(is_integer || is_short_decimal(word) || matches!(word, "true" | "false" | "null") || is_float()) {
            return None;
        }
        self.at = end;
        self.keep_from(start);
        Some(())
    }
}

/// Most keys differ in their first byte.
#[inline(always)]
fn comes_before(first: &str, second: &str) -> bool {
    first.as_bytes().first() < second.as_bytes().first() || first < second
}
