//! `run/seal`: the store and the capture as they were when the verdict was given.
//!
//! It names what has moved since, and spares parsing what has not. It holds no verdict.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;

use super::Evidence;
use crate::base::api::store::Change;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::store::{Files, overwrite};
use crate::evidence::committed::{self, Approved, Baseline, Committed, Known};

pub const PATH: &str = "run/seal";
/// After this line come the run's id, the baseline and the other files, alike in every release.
const PREFIX: &[u8] = b"nightward seal 1 ";
/// The rest of the first line names the layout of the evidence that ends the file. Evidence in another
/// layout is not read, but gathered from the shards again. Release 0.4.0 wrote its version here.
const LAYOUT: &[u8] = b"evidence 4";

pub struct Seal {
    pub run_id: String,
    pub baseline: Baseline,
    pub others: BTreeMap<String, Digest>,
    /// None while the run is under way, and in another layout.
    pub ending: Option<Ending>,
}

#[derive(Deserialize)]
pub struct Ending {
    /// Of the seal's baseline.
    pub listing_digest: Digest,
    pub evidence: Evidence,
}

impl Seal {
    pub fn read(files: &Files) -> Result<Option<Self>> {
        Ok(files.read(PATH)?.and_then(Self::parse))
    }

    pub fn of_run(files: &Files, id: &str) -> Result<Option<Self>> {
        Ok(Self::read(files)?.filter(|seal| seal.run_id == id))
    }

    fn parse(mut bytes: Vec<u8>) -> Option<Self> {
        let rest = bytes.strip_prefix(PREFIX)?;
        let (layout, body) = rest.split_at(memchr::memchr(b'\n', rest)?);
        let ((run_id, baseline, others), ending) = postcard::take_from_bytes(&body[1..]).ok()?;
        if layout != LAYOUT {
            return Some(Self { run_id, baseline, others, ending: None });
        }
        // The evidence can have the memory of the bytes that are done with.
        let done = bytes.len() - ending.len();
        bytes.drain(..done);
        bytes.shrink_to_fit();
        Some(Self { run_id, baseline, others, ending: Some(postcard::from_bytes(&bytes).ok()?) })
    }

    pub fn as_known(&self) -> Known<'_> {
        Known { baseline: &self.baseline, attachments: &self.others }
    }

    pub fn write(
        run_id: &str,
        baseline: Vec<&Approved>,
        others: &BTreeMap<String, Digest>,
        evidence: &Evidence,
    ) -> Change {
        let parts = (run_id, &baseline, others, committed::listing_digest(&baseline), evidence);
        let bytes = postcard::to_extend(&parts, [PREFIX, LAYOUT, b"\n"].concat());
        overwrite(PATH, bytes.expect("every sequence has a known length"))
    }

    /// For a run that has no evidence yet.
    pub fn write_ahead(run_id: &str, committed: &Committed) -> Change {
        let parts = (run_id, &committed.baseline, committed.other_meanings());
        let bytes = postcard::to_extend(&parts, [PREFIX, b"no evidence\n"].concat());
        overwrite(PATH, bytes.expect("every sequence has a known length"))
    }

    /// The committed files that say something else now. Their layout does not matter.
    pub fn moved(&self, now: &Committed) -> Vec<String> {
        let agrees = |a: &Approved, b: &Approved| {
            a.name == b.name && a.identity == b.identity && a.source == b.source && a.conflicted == b.conflicted
        };
        let mut moved = Vec::new();
        if !Rc::ptr_eq(&self.baseline, &now.baseline) {
            for (from, to) in [(&self.baseline, &now.baseline), (&now.baseline, &self.baseline)] {
                let unmatched = from.iter().filter(|a| committed::find(to, &a.name).is_none_or(|b| !agrees(a, b)));
                moved.extend(unmatched.map(|approved| approved.path.clone()));
            }
        }
        let others = now.other_meanings();
        moved.extend(
            others.keys().chain(self.others.keys()).filter(|path| others.get(*path) != self.others.get(*path)).cloned(),
        );
        moved.sort();
        moved.dedup();
        moved
    }
}
