//! Keeps a project's text from acting on a terminal, or hiding from a reviewer.

use std::fmt::Write;

const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';
const AS_EMOJI: char = '\u{fe0f}';

/// Characters that draw nothing, move the cursor, or pass for a plain space.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || (c.is_whitespace() && c != ' ')
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{2800}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
            | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e01ef}')
}

fn push_escape(out: &mut String, c: char) {
    let _ = match c {
        '\n' => out.write_str("\\n"),
        '\r' => out.write_str("\\r"),
        '\t' => out.write_str("\\t"),
        '\0'..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(c)),
        _ => write!(out, "\\U{:08x}", u32::from(c)),
    };
}

/// The text with each invisible character written as an escape, such as `\n` or `\u202e`.
pub fn visible(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let (mut chars, mut before) = (text.chars().peekable(), ' ');
    while let Some(c) = chars.next() {
        if is_invisible(c) && !is_spelling(before, c, chars.peek().copied().unwrap_or(' ')) {
            push_escape(&mut out, c);
        } else {
            out.push(c);
        }
        before = c;
    }
    out
}

/// Persian, the scripts of India and emoji are spelled with joiners, which there change what is drawn.
fn is_spelling(before: char, c: char, after: char) -> bool {
    let joins = |c: char| matches!(c, '\u{620}'..='\u{6ff}' | '\u{750}'..='\u{77f}' | '\u{900}'..='\u{dff}');
    let is_emoji = |c: char| matches!(c, '\u{2190}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}');
    match c {
        NON_JOINER => joins(before) && joins(after),
        JOINER => (joins(before) && joins(after)) || ((is_emoji(before) || before == AS_EMOJI) && is_emoji(after)),
        AS_EMOJI => is_emoji(before),
        _ => false,
    }
}
