//! Text for people.
//!
//! Invariant: every span and error passes through [`visible`], so captured text cannot reach a
//! terminal as a control sequence or hide from a reviewer.

use std::fmt::Write;

use crate::api::types::{Line, Span, Style};

/// Characters that draw nothing, move the cursor, or pass for a plain space.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || (c.is_whitespace() && c != ' ')
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{2800}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
            | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e01ef}')
}

pub fn push_escape(out: &mut String, c: char) {
    let _ = match c {
        '\n' => out.write_str("\\n"),
        '\r' => out.write_str("\\r"),
        '\t' => out.write_str("\\t"),
        '\0'..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(c)),
        _ => write!(out, "\\U{:08x}", u32::from(c)),
    };
}

pub fn visible(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) { push_escape(&mut out, c) } else { out.push(c) }
    }
    out
}

/// At most `chars` characters, with a mark where the rest was.
pub fn cut(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 value`, `2 values`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few items, and how many are left.
pub fn some_of<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(most).map(|item| cut(item.as_ref(), 120)).collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// A name as it must be typed after a command.
pub fn argument(name: &str) -> String {
    let quoted = shlex::try_quote(name).unwrap_or(name.into());
    if name.starts_with('-') { format!("-- {quoted}") } else { quoted.into_owned() }
}

pub fn span(style: Style, text: impl AsRef<str>) -> Span {
    Span { style, text: visible(text.as_ref()) }
}

pub fn plain(text: impl AsRef<str>) -> Span {
    span(Style::Plain, text)
}

pub fn faint(text: impl AsRef<str>) -> Span {
    span(Style::Faint, text)
}

pub fn heading(text: impl AsRef<str>) -> Span {
    span(Style::Heading, text)
}

pub fn warning(text: impl AsRef<str>) -> Span {
    span(Style::Warning, text)
}

pub fn indented(levels: usize, mut line: Line) -> Line {
    line.insert(0, plain("  ".repeat(levels)));
    line
}

/// Text as editors save it: UTF-8, with or without a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<&str, String> {
    std::str::from_utf8(bytes).map(without_bom).map_err(|error| format!("is not UTF-8 text ({error})"))
}

/// Whichever way its lines ended.
pub fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
