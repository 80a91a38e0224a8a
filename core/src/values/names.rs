//! Which names are allowed, and the file that each one gets.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hash::Digest;
use crate::base::limits;
use crate::base::text::cut;

/// The name under which a change of policy is reviewed. No behavior may take it.
pub const POLICY: &str = ":policy";

/// The longest stem that leaves room for `.approved.json` in a 255-byte file name.
const STEM_BYTES: usize = 241;

pub fn label(group: Option<&str>) -> &str {
    group.filter(|group| !group.is_empty()).unwrap_or("(ungrouped)")
}

pub fn check(name: &str, group: Option<&str>) -> Result<()> {
    if name.is_empty() || name == POLICY {
        return Err(
            Error::new(ErrorKind::BadName, format!("{name:?} cannot name a behavior")).hint("choose another name")
        );
    }
    match [name, group.unwrap_or_default()].into_iter().find(|text| text.chars().nth(limits::NAME_CHARS).is_some()) {
        Some(long) => Err(Error::new(
            ErrorKind::OverLimit,
            format!("{:?} is longer than the limit of {} characters", cut(long, 40), limits::NAME_CHARS),
        )
        .hint("shorten the name or the group; for a parametrized test, give the case an id")),
        None => Ok(()),
    }
}

/// Whether the name can be a file's stem on Linux, macOS and Windows, as 0.3.4 required.
fn is_portable(name: &str) -> bool {
    name.len() <= STEM_BYTES
        && name.chars().count() <= 200
        && !name.ends_with('.')
        && !name.contains(|c: char| c < ' ' || c.is_whitespace() || r#"/\<>:"|?*"#.contains(c))
        && !is_device(name)
}

fn is_device(name: &str) -> bool {
    let first = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
    matches!(
        first.as_bytes(),
        b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']
    )
}

/// What two file names have in common when macOS or Windows takes them for one.
fn folded(stem: &str) -> String {
    if stem.is_ascii() {
        stem.to_ascii_lowercase()
    } else {
        stem.nfd().collect::<String>().to_lowercase().to_uppercase().to_lowercase()
    }
}

/// A readable start of the name, made distinct by a hash of `identity`.
pub fn hashed_stem(name: &str, identity: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("_");
    slug.truncate(slug.floor_char_boundary(60));
    format!("{slug}~{}", Digest::of(identity).short(16))
}

/// Gives stems to names that have no file yet, without regard to the order of asking.
pub struct Stems(HashMap<String, usize>);

impl Stems {
    /// `claims` are the stems of the files in the folder, and every name that may get one.
    pub fn new<'a>(claims: impl IntoIterator<Item = &'a str>) -> Self {
        let mut counts = HashMap::default();
        for claim in claims {
            *counts.entry(folded(claim)).or_default() += 1;
        }
        Self(counts)
    }

    /// `name` must have been one of the claims.
    pub fn of(&self, name: &str) -> String {
        if is_portable(name) && self.0.get(&folded(name)) == Some(&1) {
            name.to_owned()
        } else {
            hashed_stem(name, name)
        }
    }
}
