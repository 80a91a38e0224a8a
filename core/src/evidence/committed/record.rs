//! One behavior as a committed file holds it.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::base::hash::Digest;
use crate::values::file::Contents;
use crate::values::json::{self, Object, Value};

pub const NEWLY_KEPT: &str = "newly_kept";

pub type Env = BTreeMap<String, String>;

/// What is compared. The test, the environment and the `scrub` flag are not part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub group: Option<String>,
    pub semantic: bool,
    pub fingerprint: Digest,
}

impl Identity {
    pub fn same_flags(&self, other: &Self) -> bool {
        self.group == other.group && self.semantic == other.semantic
    }
}

/// Identifies a change by both of its sides.
pub fn token(old: Option<&Identity>, new: Option<&Identity>) -> Digest {
    let side = |side: Option<&Identity>| {
        side.map(|side| {
            Value::from(vec![
                side.group.clone().into(),
                side.semantic.into(),
                Value::from(side.fingerprint.to_string()),
            ])
        })
    };
    json::fingerprint(&vec![side(old), side(new)].into())
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub name: String,
    pub group: Option<String>,
    pub semantic: bool,
    pub unscrubbed: bool,
    pub payload: Value,
    pub contents: Contents,
    /// The id of the capturing test.
    pub source: Option<String>,
    pub env: Env,
    /// A rejection's own fields, and any that a later version may add.
    pub extra: Object,
}

impl Record {
    /// The error completes the sentence "the file ...".
    pub fn from_value(value: Value) -> Result<Self, String> {
        let Value::Object(mut fields) = value else { return Err("is not a JSON object".into()) };
        let Some(Value::String(name)) = fields.remove("name") else { return Err("has no `name`".into()) };
        let group = match fields.remove("group").unwrap_or_default() {
            Value::Null => None,
            Value::String(group) => Some(group),
            _ => return Err("has a `group` that is not text".into()),
        };
        Ok(Self {
            name,
            group,
            payload: fields.remove("payload").ok_or("has no `payload`")?,
            contents: Contents::new(),
            semantic: fields.remove("semantic") == Some(true.into()),
            unscrubbed: fields.remove("scrub") == Some(false.into()),
            source: fields.remove("source").and_then(|source| source.as_str().map(str::to_owned)),
            env: fields.remove("env").and_then(|env| serde_json::from_value(env).ok()).unwrap_or_default(),
            extra: fields,
        })
    }

    /// A tidy file's record with a null payload, and its identity. Reading it this way builds no tree.
    pub fn skim(bytes: &[u8]) -> Option<(Self, Identity)> {
        const KEY: &str = "\n  \"payload\": ";
        let text = std::str::from_utf8(bytes).ok()?;
        let (before, payload) = text.split_at(memchr::memmem::find(bytes, KEY.as_bytes())? + KEY.len());
        let (fingerprint, after) = json::leading_fingerprint(payload)?;
        // Only the record's own key can be followed by the end of the file, and none that is deeper.
        serde_json::from_str::<IgnoredAny>(&[before, "null}"].concat()).ok()?;
        let record = Self::from_value(json::parse_unique(&[before, "null", after].concat()).ok()?).ok()?;
        let identity = Identity { group: record.group.clone(), semantic: record.semantic, fingerprint };
        Some((record, identity))
    }

    pub fn into_file_text(self) -> String {
        let mut fields = self.extra;
        let mut set = |key: &str, value: Value| fields.insert(key.to_owned(), value);
        set("name", self.name.into());
        set("group", self.group.into());
        set("payload", self.payload);
        if !self.env.is_empty() {
            set("env", self.env.into_iter().collect());
        }
        if self.unscrubbed {
            set("scrub", false.into());
        }
        if self.semantic {
            set("semantic", true.into());
        }
        if let Some(source) = self.source {
            set("source", source.into());
        }
        json::file_text(&fields.into())
    }

    pub fn identity(&self) -> Identity {
        Identity { group: self.group.clone(), semantic: self.semantic, fingerprint: json::fingerprint(&self.payload) }
    }

    /// State in the value that release 0.4.0 dropped, in words.
    pub fn newly_kept(&self) -> impl Iterator<Item = &str> {
        self.extra.get(NEWLY_KEPT).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn extra_text(&self, key: &str) -> Option<&str> {
        self.extra.get(key)?.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skimming_takes_the_records_own_payload_or_none() {
        let skimmed = |text: &str| Record::skim(text.as_bytes()).map(|(_, identity)| identity.fingerprint);
        let one = Some(json::fingerprint(&1.into()));
        assert_eq!(skimmed("{\n  \"name\": \"a\",\n  \"payload\": 1,\n  \"source\": \"t\"\n}\n"), one);
        assert_eq!(skimmed("{\"name\": \"a\", \"env\": {\n  \"payload\": 1}, \"payload\": null}"), None);
        assert_eq!(skimmed("{\"name\": \"a\",\n  \"payload\": 1, \"payload\": 2}"), None);
    }
}
