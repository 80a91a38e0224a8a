//! The lengths and the styled pieces that the lines of a diff are made of.

use crate::base::api::types::{Span, Style};
use crate::base::text::{cut, span};

/// A value up to this long stands on the line of its path.
pub const INLINE_CHARS: usize = 100;

pub const LINE_CHARS: usize = 160;
pub const UNLIMITED: usize = usize::MAX;

pub fn removed(text: impl AsRef<str>) -> Span {
    span(Style::Removed, text)
}

pub fn added(text: impl AsRef<str>) -> Span {
    span(Style::Added, text)
}

pub fn shortened(text: &str, budget: usize) -> String {
    match text.chars().count() {
        length if budget != UNLIMITED && length > LINE_CHARS + 20 => {
            format!("{} ({length} characters)", cut(text, LINE_CHARS))
        }
        _ => text.to_owned(),
    }
}
