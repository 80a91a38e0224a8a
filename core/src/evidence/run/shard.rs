//! The records of a shard. `docs/formats.md` is their specification.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::base::api::store::{Entry, Extent, Request};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::store::{Files, batches};
use crate::base::text;
use crate::evidence::committed::Env;
use crate::evidence::packages::Interpreter;
use crate::settings::policy::{CodeRule, Encoder};
use crate::values::file::{self, Contents};
use crate::values::json::{self, Value};
use crate::values::normalize::times::Clock;
use crate::values::normalize::{Recipe, Setting, Tally};
use crate::values::rule::Rule;

pub const FORMAT: u32 = 1;
pub const SUFFIX: &str = ".jsonl";
/// A recorder ends each capture with these two, so that a reader can find the payload without parsing it.
pub const LENGTH_KEY: &str = ",\"payload_bytes\":";
pub const PAYLOAD_KEY: &str = ",\"payload\":";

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
    pub interpreter: Option<Interpreter>,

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
    #[serde(default)]
    newly_kept: BTreeSet<String>,
    #[serde(default, borrow, deserialize_with = "present")]
    pub payload: Option<&'a RawValue>,
    #[serde(default, borrow, deserialize_with = "present")]
    value: Option<&'a RawValue>,
    #[serde(default, borrow, deserialize_with = "present")]
    pub unmasked: Option<&'a RawValue>,
    #[serde(borrow)]
    contents: Option<&'a RawValue>,
    pub clock: Option<Clock>,
    pub root: Option<String>,
    #[serde(default)]
    pub call: bool,
    #[serde(default)]
    pub lines: Vec<u32>,

    pub id: Option<String>,
    pub outcome: Option<Outcome>,
    pub refused: Option<String>,
    #[serde(default)]
    pub uncollected: bool,
    #[serde(borrow)]
    pub facts: Option<&'a RawValue>,

    #[serde(default)]
    pub whole: Vec<String>,
    #[serde(default)]
    pub narrowed: bool,
    #[serde(default)]
    pub copies: Vec<LoadedCopy>,
    pub encoders: Option<Vec<Encoder>>,
    #[serde(default)]
    pub calls_left_out: u32,
    #[serde(default)]
    pub code_lines: u32,
}

/// A file from outside the project that the tests took in place of one of its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LoadedCopy {
    /// From the project root.
    pub source: String,
    pub loaded: String,
    /// Of the loaded file. Empty if the other place has no such file.
    pub digest: String,
    /// How to load the right one, in the terms of the test's language.
    pub fix: Option<String>,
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
            newly_kept: std::mem::take(&mut self.newly_kept),
            contents: Contents::new(),
        }
    }

    /// The payload of a capture, normalized here if its writer could not.
    pub fn normalized(&mut self, rules: &[Rule]) -> std::result::Result<(Value, Tally), String> {
        if let Some(payload) = self.payload {
            let texts = serde_json::from_str(self.contents.map_or("{}", RawValue::get)).ok();
            let contents = texts.and_then(file::from_base64).ok_or("its `contents` are not base64")?;
            let payload = json::parse(payload.get()).map_err(|problem| format!("the payload {problem}"))?;
            return Ok((payload, Tally { contents, ..self.take_tally() }));
        }
        let value = self.value.ok_or("the capture has no `value`")?;
        let name = self.name.as_deref().unwrap_or_default();
        let rules = rules.iter().filter(|rule| rule.reaches(name, self.group.as_deref())).collect();
        let setting = Setting { root: self.root.as_deref(), clock: self.clock, hides_distances: false };
        let recipe =
            Recipe { scrub: self.scrub.unwrap_or(true), keeps_times: self.call, rules, setting, ..Recipe::default() };
        recipe.apply(value.get()).map_err(|error| format!("behavior `{name}`: {}", error.message))
    }
}

/// A recorder's capture with `null` for its payload, and that payload. None for any other line.
pub fn split_payload(line: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let (before, rest) = line.split_at(memchr::memmem::find(line, LENGTH_KEY.as_bytes())?);
    let rest = &rest[LENGTH_KEY.len()..];
    let (length, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
    let payload = rest.strip_prefix(PAYLOAD_KEY.as_bytes())?.strip_suffix(b"}")?;
    if str::from_utf8(length).ok()?.parse() != Ok(payload.len()) {
        return None;
    }
    Some(([before, PAYLOAD_KEY.as_bytes(), b"null}"].concat(), payload))
}

/// The interpreters that the headers of these shards name. A header that cannot be read names none.
pub fn interpreters(files: &Files, shards: &[Entry]) -> Result<BTreeSet<Interpreter>> {
    const HEADER_BYTES: u64 = 64 << 10;
    let mut found = BTreeSet::new();
    for batch in batches(shards, |shard| shard.size.min(HEADER_BYTES)) {
        let start = |shard: &Entry| Request { path: shard.path.clone(), extent: Extent::Range((0, HEADER_BYTES)) };
        for bytes in files.fetch(&batch.iter().map(start).collect::<Vec<_>>())? {
            let header = bytes.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
            found.extend(Line::parse(header).ok().and_then(|line| line.interpreter));
        }
    }
    Ok(found)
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
