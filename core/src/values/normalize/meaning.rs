//! The masks of `mask_as`, which hide only what varies. Each leaves alone what is not of its kind.

use super::defaults::{Masked, UUID, default_masks};
use super::times::{self, Clock};
use crate::values::json::{Value, tag};

/// Where and when a value was captured.
#[derive(Clone, Copy, Default)]
pub struct Setting<'a> {
    /// The absolute path of the project.
    pub root: Option<&'a str>,
    pub clock: Option<Clock>,
    /// For comparing captures that were made on different days.
    pub hides_distances: bool,
}

/// Replaces parts that are in order and do not overlap.
fn replaced(text: &str, parts: impl Iterator<Item = (std::ops::Range<usize>, String)>) -> Masked {
    let (mut out, mut copied, mut count) = (String::new(), 0, 0);
    for (range, mask) in parts {
        out.extend([&text[copied..range.start], &mask]);
        (copied, count) = (range.end, count + 1);
    }
    if count == 0 { None } else { Some((out + &text[copied..], count)) }
}

impl Setting<'_> {
    fn clock_to_show(self) -> Option<Clock> {
        self.clock.filter(|_| !self.hides_distances)
    }

    pub fn times(self, text: &str, except: &[String]) -> Masked {
        let moving =
            times::find(text).into_iter().filter(|time| except.iter().all(|kept| *kept != text[time.range.clone()]));
        replaced(text, moving.map(|time| (time.range.clone(), time.masked(self.clock_to_show()))))
    }

    pub fn time_of_number(self, text: &str) -> Option<String> {
        times::of_number(text).map(|time| time.masked(self.clock_to_show()))
    }

    pub fn checkout(self, text: &str) -> Masked {
        let root = self.root.filter(|root| root.len() > 1)?;
        let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let is_whole = |&(at, _): &(usize, &str)| {
            !text[..at].ends_with(|c| is_in_name(c) || c == '.') && !text[at + root.len()..].starts_with(is_in_name)
        };
        replaced(text, text.match_indices(root).filter(is_whole).map(|(at, _)| (at..at + root.len(), "<ROOT>".into())))
    }
}

/// The length and the alphabet of each part between dots. None if it is not made of tokens alone.
pub fn token(text: &str) -> Option<String> {
    let is_uuid = default_masks(text).is_some_and(|(masked, _)| masked == UUID);
    if is_uuid {
        return Some(format!("<TOKEN UUID version {}>", &text["xxxxxxxx-xxxx-".len()..][..1]));
    }
    let parts = text.split('.').map(|part| {
        let body = part.trim_end_matches('=');
        Some(format!("{} {}{}", body.len(), alphabet(body)?, &part[body.len()..]))
    });
    Some(format!("<TOKEN {}>", parts.collect::<Option<Vec<_>>>()?.join(" . "))).filter(|_| !text.is_empty())
}

/// A short token may fit a small alphabet by chance. So an alphabet is named only from the length at which
/// a token of the next larger one fits it less than once in a billion times.
fn alphabet(token: &str) -> Option<&'static str> {
    let fits = |is_in: fn(&u8) -> bool, least: usize| token.len() >= least && token.bytes().all(|byte| is_in(&byte));
    if fits(u8::is_ascii_digit, 45) {
        Some("digits")
    } else if fits(u8::is_ascii_hexdigit, 20) {
        Some("hex")
    } else if fits(|byte| byte.is_ascii_alphanumeric() || b"-_+/".contains(byte), 0) {
        Some("base64")
    } else {
        None
    }
}

/// An integer and a float are both a number, since JavaScript gives either for one timing.
pub fn type_of(value: &Value) -> String {
    let name = match value {
        Value::Number(_) => "number",
        _ => value.get(tag::TYPE).and_then(Value::as_str).unwrap_or(tag::type_name(value)),
    };
    format!("<ANY {name}>")
}

pub fn type_of_text(text: &str) -> String {
    type_of(&text.parse::<f64>().map_or(text.into(), |_| 0.into()))
}
