//! Loads the values behind a comparison, which otherwise works on fingerprints alone.

use std::collections::BTreeSet;

use super::Change;
use crate::api::store::{Extent, Request};
use crate::api::types::Site;
use crate::committed::{Approved, Record, file};
use crate::error::{Error, Result};
use crate::json::{self, Value};
use crate::rule::Rule;
use crate::run::shard::Line;
use crate::run::{Captured, Evidence, Sample};
use crate::store::{Files, batches, unchanged};

pub struct Reader<'a> {
    pub files: &'a Files,
    pub evidence: &'a Evidence,
    /// The rules that the run captured under.
    pub rules: &'a [Rule],
}

#[derive(Default)]
pub struct Sides {
    pub old: Option<Record>,
    /// The other side of a merge conflict in the baseline.
    pub rival: Option<Record>,
    pub new: Option<Record>,
    /// The path patterns at which `new` was masked.
    pub masked: BTreeSet<String>,
}

impl Reader<'_> {
    pub fn approved(&self, approved: &Approved) -> Result<Record> {
        let bytes = self.files.fetch(&[unchanged(&approved.path, &approved.file_digest)])?.concat();
        Ok(file::parse_sides(&approved.path, &bytes, Record::from_value)?.0)
    }

    pub fn received(&self, captured: &Captured, sample: &Sample) -> Result<Record> {
        let bytes = self.files.fetch(&[self.request(sample)?])?.concat();
        Ok(self.parse_sample(captured, sample, &bytes)?.0)
    }

    pub fn site(&self, sample: &Sample) -> Result<Option<Site>> {
        let bytes = self.files.fetch(&[self.request(sample)?])?.concat();
        Ok(Line::parse(&bytes).ok().and_then(|line| Some(Site { file: line.file?, line: line.line.max(1) })))
    }

    /// The payload with the default masks off, which only a probing recorder keeps.
    pub fn unmasked(&self, sample: &Sample) -> Result<Option<Value>> {
        let bytes = self.files.fetch(&[self.request(sample)?])?.concat();
        Ok(Line::parse(&bytes).ok().and_then(|line| json::parse(line.unmasked?.get()).ok()))
    }

    /// Hands the sides of each change to `visit`, holding only one batch in memory.
    pub fn each<'c>(
        &self,
        changes: &[&'c Change],
        mut visit: impl FnMut(&'c Change, Sides) -> Result<()>,
    ) -> Result<()> {
        let size = |change: &&Change| {
            change.old.as_ref().map_or(0, |old| old.size) + change.new.as_ref().map_or(0, |new| new.sample.length)
        };
        for batch in batches(changes, size) {
            let mut requests = Vec::new();
            for change in batch {
                requests.extend(change.old.as_ref().map(|old| unchanged(&old.path, &old.file_digest)));
                requests.extend(change.new.as_ref().map(|new| self.request(&new.sample)).transpose()?);
            }
            let mut files = self.files.fetch(&requests)?.into_iter();
            for change in batch {
                let mut sides = Sides::default();
                if let Some(old) = &change.old {
                    let (record, rival) =
                        file::parse_sides(&old.path, &files.next().unwrap_or_default(), Record::from_value)?;
                    (sides.old, sides.rival) = (Some(record), rival);
                }
                if let Some(new) = &change.new {
                    let (record, masked) = self.parse_sample(new, &new.sample, &files.next().unwrap_or_default())?;
                    (sides.new, sides.masked) = (Some(record), masked);
                }
                visit(change, sides)?;
            }
        }
        Ok(())
    }

    fn request(&self, sample: &Sample) -> Result<Request> {
        let (path, _) = self
            .evidence
            .shards
            .get(sample.shard as usize)
            .ok_or_else(|| Error::corrupt_capture("the capture", "a shard is missing"))?;
        Ok(Request { path: path.clone(), extent: Extent::Range((sample.offset, sample.length)) })
    }

    fn parse_sample(&self, captured: &Captured, sample: &Sample, bytes: &[u8]) -> Result<(Record, BTreeSet<String>)> {
        let (path, env) = &self.evidence.shards[sample.shard as usize];
        let corrupt = |problem| Error::corrupt_capture(path, problem);
        let mut line = Line::parse(bytes).map_err(corrupt)?;
        let (payload, tally) = line.normalized(self.rules).map_err(corrupt)?;
        let record = Record {
            name: captured.name.clone(),
            group: line.group,
            semantic: line.semantic,
            unscrubbed: line.scrub == Some(false),
            payload,
            source: captured.test.clone(),
            env: env.clone(),
            ..Record::default()
        };
        // What is shown and approved must be what was compared.
        if record.identity() != sample.identity {
            return Err(corrupt(format!("the value of `{}` does not match its fingerprint", captured.name)));
        }
        Ok((record, tally.masked_paths))
    }
}
