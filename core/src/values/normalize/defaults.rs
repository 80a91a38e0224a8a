//! The masks that apply with no rule: timestamps and UUIDs in text.

use std::sync::LazyLock;

use regex::Regex;

/// A masked text, and the number of masks in it. None if there are none.
pub type Masked = Option<(String, usize)>;

pub const TIMESTAMP: &str = "<TIMESTAMP>";
pub const UUID: &str = "<UUID>";

static DEFAULTS: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
    let timestamp = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?";
    let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
    [(timestamp, TIMESTAMP), (uuid, UUID)]
        .map(|(pattern, token)| (Regex::new(pattern).expect("a valid pattern"), token))
});

/// The text with timestamps and UUIDs masked, and how many there were. None if there are none.
pub fn default_masks(text: &str) -> Masked {
    default_masks_but(text, None)
}

pub fn default_masks_but(text: &str, left_out: Option<&str>) -> Masked {
    // Most strings are ruled out here, so that most runs never compile the patterns.
    let dashes = if text.len() < 19 { 0 } else { memchr::memchr_iter(b'-', text.as_bytes()).take(4).count() };
    if dashes < 2 || (dashes < 4 && !text.contains(':')) {
        return None;
    }
    let mut count = 0;
    let masked = DEFAULTS.iter().filter(|(_, token)| Some(*token) != left_out).fold(
        text.to_owned(),
        |text, (pattern, token)| {
            let replace = |_: &regex::Captures| {
                count += 1;
                *token
            };
            pattern.replace_all(&text, replace).into_owned()
        },
    );
    (count > 0).then_some((masked, count))
}
