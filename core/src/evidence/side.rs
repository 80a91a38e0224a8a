//! One side of a comparison: a set of behaviors whose values are loaded only when they are needed.

use std::collections::BTreeSet;

use crate::base::api::store::{Extent, Request};
use crate::base::api::types::Site;
use crate::base::error::{Error, Result};
use crate::base::store::{Files, unchanged};
use crate::evidence::committed::{Approved, Identity, NEWLY_KEPT, Record, read_baseline};
use crate::evidence::run::shard::Line;
use crate::evidence::run::{Captured, Evidence, Sample};
use crate::values::json::{self, Value};
use crate::values::normalize::times::Clock;
use crate::values::rule::Rule;

pub trait Side {
    type Behavior: Behavior;

    /// Sorted by name.
    fn behaviors(&self) -> &[Self::Behavior];
    fn load(&self, behavior: &Self::Behavior) -> Result<Record>;
}

/// What is known of a behavior without its value.
pub trait Behavior {
    fn name(&self) -> &str;
    fn identity(&self) -> &Identity;
}

/// What people have approved.
pub struct StoreSide<'a> {
    pub files: &'a Files,
    pub baseline: &'a [Approved],
}

impl Behavior for Approved {
    fn name(&self) -> &str {
        &self.name
    }

    fn identity(&self) -> &Identity {
        &self.identity
    }
}

impl Side for StoreSide<'_> {
    type Behavior = Approved;

    fn behaviors(&self) -> &[Approved] {
        self.baseline
    }

    fn load(&self, approved: &Approved) -> Result<Record> {
        let bytes = self.files.fetch(&[unchanged(&approved.path, &approved.file_digest)])?.concat();
        let (ours, _) = read_baseline(self.files, &approved.path, &bytes, None)?;
        Ok(ours)
    }
}

/// What a run captured.
pub struct RunSide<'a> {
    pub files: &'a Files,
    pub evidence: &'a Evidence,
    /// The rules that the run captured under.
    pub rules: &'a [Rule],
}

impl Behavior for Captured {
    fn name(&self) -> &str {
        &self.name
    }

    fn identity(&self) -> &Identity {
        &self.sample.identity
    }
}

impl Side for RunSide<'_> {
    type Behavior = Captured;

    fn behaviors(&self) -> &[Captured] {
        &self.evidence.captures
    }

    fn load(&self, captured: &Captured) -> Result<Record> {
        self.load_sample(captured, &captured.sample)
    }
}

/// What a capture's record says beside its value, for `doctor`.
#[derive(Default)]
pub struct Probe {
    /// The payload with the default masks off, which only a probing recorder keeps.
    pub unmasked: Option<Value>,
    pub clock: Option<Clock>,
    /// Given at least where the value holds it.
    pub root: Option<String>,
}

pub struct Received {
    pub record: Record,
    /// The path patterns at which it was masked.
    pub masked: BTreeSet<String>,
}

impl RunSide<'_> {
    /// Any of the values that a test gave for one behavior.
    pub fn load_sample(&self, captured: &Captured, sample: &Sample) -> Result<Record> {
        Ok(self.parse(captured, sample, &self.line(sample)?)?.record)
    }

    pub fn site(&self, sample: &Sample) -> Result<Option<Site>> {
        let bytes = self.line(sample)?;
        Ok(Line::parse(&bytes).ok().and_then(|line| Some(Site { file: line.file?, line: line.line.max(1) })))
    }

    pub fn probe(&self, sample: &Sample) -> Result<Probe> {
        let bytes = self.line(sample)?;
        let Ok(Line { unmasked, clock, root, .. }) = Line::parse(&bytes) else { return Ok(Probe::default()) };
        Ok(Probe { unmasked: unmasked.and_then(|value| json::parse(value.get()).ok()), clock, root })
    }

    fn line(&self, sample: &Sample) -> Result<Vec<u8>> {
        Ok(self.files.fetch(&[self.request(sample)?])?.concat())
    }

    pub fn request(&self, sample: &Sample) -> Result<Request> {
        let shard = self.evidence.shards.get(sample.shard as usize);
        let shard = shard.ok_or_else(|| Error::corrupt_capture("the capture", "a shard is missing"))?;
        Ok(Request { path: shard.path.clone(), extent: Extent::Range((sample.offset, sample.length)) })
    }

    /// `bytes` are the answer to the sample's `request`.
    pub fn parse(&self, captured: &Captured, sample: &Sample, bytes: &[u8]) -> Result<Received> {
        let shard = &self.evidence.shards[sample.shard as usize];
        let corrupt = |problem| Error::corrupt_capture(&shard.path, problem);
        let mut line = Line::parse(bytes).map_err(corrupt)?;
        let (payload, tally) = line.normalized(self.rules).map_err(corrupt)?;
        let mut record = Record {
            name: captured.name.clone(),
            group: line.group,
            semantic: line.semantic,
            unscrubbed: line.scrub == Some(false),
            payload,
            contents: tally.contents,
            source: captured.source().map(str::to_owned),
            env: shard.env.clone(),
            ..Record::default()
        };
        if !tally.newly_kept.is_empty() {
            record.extra.insert(NEWLY_KEPT.into(), tally.newly_kept.into_iter().collect());
        }
        // What is shown and approved must be what was compared.
        if record.identity() != sample.identity {
            return Err(corrupt(format!("the value of `{}` does not match its fingerprint", captured.name)));
        }
        Ok(Received { record, masked: tally.masked_paths })
    }
}
