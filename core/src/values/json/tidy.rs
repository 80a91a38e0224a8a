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
pub fn tidy_fingerprint(text: &str, accepts: &dyn Fn(&str) -> bool) -> Option<Digest> {
    let (fingerprint, rest) = scan(text, accepts)?;
    if rest.bytes().all(is_blank) { Some(fingerprint) } else { None }
}

/// The fingerprint of the value that `text` starts with, and the text after it.
pub fn leading_fingerprint(text: &str) -> Option<(Digest, &str)> {
    scan(text, &|_| true)
}

fn scan<'a>(text: &'a str, accepts: &dyn Fn(&str) -> bool) -> Option<(Digest, &'a str)> {
    let out = String::with_capacity(BUFFER_BYTES.min(2 * text.len()));
    let mut scanner = TidyScanner { text, at: 0, out, hashed: 0, hasher: Sha256::new(), accepts };
    scanner.value(0)?;
    Some((Digest::from(scanner.hasher.chain_update(scanner.out)), &text[scanner.at..]))
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}

struct TidyScanner<'a, 'f> {
    text: &'a str,
    at: usize,
    /// Canonical text that is not hashed yet.
    out: String,
    hashed: usize,
    hasher: Sha256,
    accepts: &'f dyn Fn(&str) -> bool,
}

// The component is built for size, so the compiler inlines nothing by itself.
impl<'a> TidyScanner<'a, '_> {
    /// Stops at the first byte that is not `skipped`, and returns it.
    #[inline(always)]
    fn skip(&mut self, skipped: impl Fn(u8) -> bool) -> Option<u8> {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        while at < bytes.len() && skipped(bytes[at]) {
            at += 1;
        }
        self.at = at;
        bytes.get(at).copied()
    }

    #[inline(always)]
    fn eat(&mut self, wanted: u8) -> bool {
        let is_there = self.skip(is_blank) == Some(wanted);
        self.at += usize::from(is_there);
        is_there
    }

    fn value(&mut self, level: usize) -> Option<()> {
        if self.out.len() >= BUFFER_BYTES {
            self.hasher.update(&self.out);
            self.hashed += self.out.len();
            self.out.clear();
        }
        if level >= MOST_LEVELS || self.hashed >= crate::base::limits::VALUE_BYTES {
            return None;
        }
        match self.skip(is_blank)? {
            b'"' => self.string().map(drop),
            b'[' => self.container(b'[', b']', level),
            b'{' => self.container(b'{', b'}', level),
            _ => self.scalar(),
        }
    }

    fn container(&mut self, open: u8, close: u8, level: usize) -> Option<()> {
        self.at += 1;
        self.out.push(open.into());
        let mut last_key = None;
        if !self.eat(close) {
            let indent = &INDENT[..3 + 2 * level];
            loop {
                self.out.push_str(indent);
                if open == b'{' {
                    if self.skip(is_blank)? != b'"' {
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
        let start = self.at;
        self.at += 1;
        let text = if self.skip(|byte| byte >= 0x20 && byte != b'"' && byte != b'\\')? == b'"' {
            self.at += 1;
            self.out.push_str(&self.text[start..self.at]);
            Cow::Borrowed(&self.text[start + 1..self.at - 1])
        } else {
            let mut stream = serde_json::Deserializer::from_str(&self.text[start..]).into_iter::<String>();
            let text = stream.next()?.ok()?;
            self.at = start + stream.byte_offset();
            push_string(&mut self.out, &text);
            Cow::Owned(text)
        };
        if (self.accepts)(&text) { Some(text) } else { None }
    }

    /// Only one that is spelled canonically.
    fn scalar(&mut self) -> Option<()> {
        let start = self.at;
        self.skip(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
        let word = &self.text[start..self.at];
        let is_integer = match word.as_bytes() {
            [b'-', b'1'..=b'9', rest @ ..] | [b'1'..=b'9', rest @ ..] => rest.iter().all(u8::is_ascii_digit),
            other => other == b"0",
        };
        let is_float = || word.parse().is_ok_and(|float: f64| float.is_finite() && float_text(float) == word);
        if !(is_integer || is_short_decimal(word) || matches!(word, "true" | "false" | "null") || is_float()) {
            return None;
        }
        self.out.push_str(word);
        Some(())
    }
}
