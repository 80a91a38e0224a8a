//! Reads what people and agents write for nightshift. It has no I/O, so it can be fuzzed alone.

pub mod patch;
pub mod queue;
pub mod reply;

/// An error tells the writer of the text what was wrong with it.
pub type Outcome<T> = Result<T, String>;

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// For patterns that are part of the program.
pub fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a valid pattern")
}
