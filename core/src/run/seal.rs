//! `run/seal`: the store and the capture as they were when the verdict was given.
//!
//! It names what has moved since, and spares parsing what has not. It holds no verdict.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::api::store::Change;
use crate::committed::{self, Approved, Baseline, Committed};
use crate::error::Result;
use crate::hash::Digest;
use crate::store::{Files, overwrite};

pub const PATH: &str = "run/seal";
/// The encoding does not describe itself, so another version's seal is not read at all.
const PREFIX: &str = concat!("nightward seal 1 ", env!("CARGO_PKG_VERSION"), "\n");

#[derive(Default, Serialize, Deserialize)]
pub struct Seal {
    pub run_id: String,
    pub baseline: Baseline,
    pub others: BTreeMap<String, Digest>,
    pub evidence: Evidence,
}

impl Seal {
    pub fn read(files: &Files) -> Result<Option<Self>> {
        Ok(files.read(PATH)?.and_then(|bytes| postcard::from_bytes(bytes.strip_prefix(PREFIX.as_bytes())?).ok()))
    }

    pub fn write(
        run_id: &str,
        baseline: Vec<&Approved>,
        others: &BTreeMap<String, Digest>,
        evidence: &Evidence,
    ) -> Change {
        let bytes = postcard::to_extend(&(run_id, baseline, others, evidence), PREFIX.as_bytes().to_vec());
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
