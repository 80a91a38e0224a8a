//! Text for people.
//!
//! Invariant: every span and error passes through [`visible`], so captured text cannot reach a
//! terminal as a control sequence or hide from a reviewer.

pub use nightward_text::{is_invisible, visible};

use crate::base::api::types::{Line, Span, Style};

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

/// Text that GitHub's runner will not take for a command, if it is a line of a log.
pub fn inert(line: &str) -> String {
    let line = line.replace("##[", "##\\u005b");
    if line.trim_start().starts_with("::") { line.replacen(':', "\\u003a", 1) } else { line }
}

/// As [`inert`], for a styled line.
pub fn inert_line(mut line: Line) -> Line {
    let first_word = line.iter().position(|span| !span.text.trim().is_empty());
    let starts_command =
        line.iter().flat_map(|span| span.text.chars()).skip_while(|c| *c == ' ').take(2).eq("::".chars());
    for (index, span) in line.iter_mut().enumerate() {
        if starts_command && first_word == Some(index) {
            span.text = span.text.replacen(':', "\\u003a", 1);
        }
        if span.text.contains("##[") {
            span.text = span.text.replace("##[", "##\\u005b");
        }
    }
    line
}

pub fn inert_lines(lines: Vec<Line>) -> Vec<Line> {
    lines.into_iter().map(inert_line).collect()
}
