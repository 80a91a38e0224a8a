//! The records of a shard. `docs/shards.md` is their specification.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::api::store::{Entry, Extent, Request};
use crate::committed::Env;
use crate::error::{Error, Result};
use crate::json::{self, Value};
use crate::normalize::{Recipe, Tally};
use crate::policy::CodeRule;
use crate::rule::Rule;
use crate::store::Files;
use crate::{limits, text};

pub const FORMAT: u32 = 1;
pub const SUFFIX: &str = ".jsonl";

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Header,
    Rule,
    Capture,
    Test,
    End,
}

/// Where shards disagree about a test, the greater outcome wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Deselected,
    Unreached,
    Skipped,
    Xfailed,
    Passed,
    Failed,
    Error,
}

/// Any record. One flat structure, because serde cannot borrow raw JSON through a tagged enum.
#[derive(Deserialize)]
pub struct Line<'a> {
    #[serde(rename = "type")]
    pub kind: Kind,

    pub format: Option<u32>,
    #[serde(default)]
    pub env: Env,

    pub file: Option<String>,
    #[serde(default)]
    pub line: u32,
    pub rule: Option<CodeRule>,

    pub name: Option<String>,
    #[serde(default)]
    pub alternatives: Vec<String>,
    pub group: Option<String>,
    #[serde(default)]
    pub semantic: bool,
    pub scrub: Option<bool>,
    pub test: Option<String>,
    #[serde(default)]
    pub attempt: u32,
    #[serde(borrow)]
    pub fingerprint: Option<Cow<'a, str>>,
    #[serde(default)]
    masked: u32,
    #[serde(default)]
    masked_paths: BTreeSet<String>,
    #[serde(default)]
    hits: BTreeMap<String, u32>,
    #[serde(default, borrow, deserialize_with = "present")]
    pub payload: Option<&'a RawValue>,
    #[serde(default, borrow, deserialize_with = "present")]
    value: Option<&'a RawValue>,
    #[serde(default, borrow, deserialize_with = "present")]
    pub unmasked: Option<&'a RawValue>,

    pub id: Option<String>,
    pub outcome: Option<Outcome>,

    #[serde(default)]
    pub whole: Vec<String>,
    #[serde(default)]
    pub narrowed: bool,
}

/// Keeps `null` apart from a missing key.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

impl<'a> Line<'a> {
    pub fn parse(bytes: &'a [u8]) -> std::result::Result<Self, String> {
        serde_json::from_str(text::decode(bytes)?).map_err(|error| error.to_string())
    }

    /// What the recorder noted when it normalized this capture.
    pub fn take_tally(&mut self) -> Tally {
        Tally {
            masked_values: self.masked,
            masked_paths: std::mem::take(&mut self.masked_paths),
            hits: std::mem::take(&mut self.hits),
        }
    }

    /// The payload of a capture, normalized here if its writer could not.
    pub fn normalized(&mut self, rules: &[Rule]) -> std::result::Result<(Value, Tally), String> {
        if let Some(payload) = self.payload {
            return Ok((
                json::parse(payload.get()).map_err(|problem| format!("the payload {problem}"))?,
                self.take_tally(),
            ));
        }
        let value = self.value.ok_or("the capture has no `value`")?;
        let name = self.name.as_deref().unwrap_or_default();
        let rules = rules.iter().filter(|rule| rule.reaches(name, self.group.as_deref())).collect();
        let recipe = Recipe { scrub: self.scrub.unwrap_or(true), rules, ..Recipe::default() };
        recipe.apply(value.get()).map_err(|error| format!("behavior `{name}`: {}", error.message))
    }
}

/// Hands each line that is not blank to `visit`, with its offset. Only one batch is held at a time.
pub fn each_line(files: &Files, shard: &Entry, mut visit: impl FnMut(&[u8], u64) -> Result<()>) -> Result<()> {
    let mut pending = Vec::new();
    let (mut read, mut offset) = (0, 0);
    while read < shard.size {
        let request = Request {
            path: shard.path.clone(),
            extent: Extent::Range((read, limits::BATCH_BYTES.min(shard.size - read))),
        };
        let mut chunk = files.fetch(&[request])?.pop().unwrap_or_default();
        read += limits::BATCH_BYTES;
        if read >= shard.size {
            chunk.push(b'\n');
        }
        let searched = pending.len();
        pending.append(&mut chunk);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &pending[searched..]).map(|end| end + searched) {
            if !pending[start..end].trim_ascii().is_empty() {
                visit(&pending[start..end], offset + start as u64)?;
            }
            start = end + 1;
        }
        pending.drain(..start);
        offset += start as u64;
        if pending.len() > limits::TEXT_BYTES {
            return Err(Error::corrupt_capture(
                &shard.path,
                format!("a line is over the limit of {} MiB", limits::TEXT_BYTES >> 20),
            ));
        }
    }
    Ok(())
}
