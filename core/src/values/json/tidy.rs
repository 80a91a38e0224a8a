//! Fingerprints JSON whose keys are already in order, with no tree built. Most captures and baselines are such.
//!
//! Invariant: an answer is what `parse_unique` and `fingerprint` would give. On anything unusual there is none.

use std::borrow::Cow;

use sha2::{Digest as _, Sha256};

use super::number::is_short_decimal;
use super::{float_text, push_string};
use crate::base::hash::Digest;

const MOST_LEVELS: usize = 32;
const INDENT: &str = "\n                                                                  ";
const BUFFER_BYTES: usize = 1 << 14;

/// `accepts` sees each string and key, and can call the shortcut off.
pub fn tidy_fingerprint(text: &str, accepts: impl Fn(&str) -> bool) -> Option<Digest> {
    let out = String::with_capacity(BUFFER_BYTES.min(2 * text.len()));
    let mut reader = TidyScanner { rest: text, out, hashed: 0, hasher: Sha256::new(), accepts };
    reader.value(0)?;
    if reader.peek().is_none() { Some(Digest::from(reader.hasher.chain_update(reader.out))) } else { None }
}

struct TidyScanner<'a, F> {
    rest: &'a str,
    /// Canonical text that is not hashed yet.
    out: String,
    hashed: usize,
    hasher: Sha256,
    accepts: F,
}

impl<'a, F: Fn(&str) -> bool> TidyScanner<'a, F> {
    fn peek(&mut self) -> Option<u8> {
        let blanks = self.rest.bytes().position(|byte| !matches!(byte, b' ' | b'\n' | b'\r' | b'\t'))?;
        self.rest = &self.rest[blanks..];
        self.rest.bytes().next()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    fn eat(&mut self, wanted: u8) -> bool {
        self.peek() == Some(wanted) && self.take(1).is_some()
    }

    fn value(&mut self, level: usize) -> Option<()> {
        if self.out.len() >= BUFFER_BYTES {
            self.hasher.update(&self.out);
            self.hashed += self.out.len();
            self.out.clear();
        }
        match self.peek().filter(|_| level < MOST_LEVELS && self.hashed < crate::base::limits::VALUE_BYTES)? {
            b'"' => self.string().map(drop),
            b'[' => self.container(b'[', b']', level),
            b'{' => self.container(b'{', b'}', level),
            _ => self.scalar(),
        }
    }

    fn container(&mut self, open: u8, close: u8, level: usize) -> Option<()> {
        self.take(1)?;
        self.out.push(open.into());
        let mut last_key = None;
        if !self.eat(close) {
            loop {
                self.out.push_str(&INDENT[..3 + 2 * level]);
                if open == b'{' {
                    if self.peek()? != b'"' {
                        return None;
                    }
                    let key = self.string();
                    if key <= last_key || !self.eat(b':') {
                        return None;
                    }
                    last_key = key;
                    self.out.push_str(": ");
                }
                self.value(level + 1)?;
                if !self.eat(b',') {
                    break;
                }
                self.out.push(',');
            }
            if !self.eat(close) {
                return None;
            }
            self.out.push_str(&INDENT[..1 + 2 * level]);
        }
        self.out.push(close.into());
        Some(())
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        let end = 1 + self.rest[1..].bytes().position(|byte| byte < 0x20 || byte == b'"' || byte == b'\\')?;
        let text = if self.rest.as_bytes()[end] == b'"' {
            let quoted = self.take(end + 1)?;
            self.out.push_str(quoted);
            Cow::Borrowed(&quoted[1..end])
        } else {
            let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
            let text = stream.next()?.ok()?;
            self.take(stream.byte_offset())?;
            push_string(&mut self.out, &text);
            Cow::Owned(text)
        };
        (self.accepts)(&text).then_some(text)
    }

    /// Only one that is spelled canonically.
    fn scalar(&mut self) -> Option<()> {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let word = self.take(self.rest.bytes().take_while(is_part).count())?;
        let digits = word.strip_prefix('-').unwrap_or(word);
        let is_integer =
            digits.starts_with(|c| matches!(c, '1'..='9')) && digits.bytes().all(|byte| byte.is_ascii_digit());
        let is_float = || word.parse().is_ok_and(|float: f64| float.is_finite() && float_text(float) == word);
        if !(is_integer || is_short_decimal(word) || matches!(word, "0" | "true" | "false" | "null") || is_float()) {
            return None;
        }
        self.out.push_str(word);
        Some(())
    }
}
