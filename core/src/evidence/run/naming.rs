//! Settles the names of captures, where a name that was made up from a test's would collide.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::evidence::{Captured, Evidence};
use crate::evidence::committed::{self, Approved};

/// One capture record, before those of one name are merged.
pub struct ReadCapture {
    pub captured: Captured,
    pub alternatives: Vec<String>,
    pub attempt: u32,
    /// The position of its batch in the run.
    pub batch: usize,
    pub masked: u32,
    pub hits: BTreeMap<String, u32>,
}

impl ReadCapture {
    fn candidates(&self) -> impl DoubleEndedIterator<Item = &str> {
        [&self.captured.name].into_iter().chain(&self.alternatives).map(String::as_str)
    }

    /// The last attempt speaks for a name.
    pub fn order(&self) -> impl Ord {
        (
            &self.captured.name,
            &self.captured.test,
            std::cmp::Reverse(self.attempt),
            self.captured.sample.identity.fingerprint,
        )
    }
}

/// Qualifies made-up names where they collide. A test that has a baseline keeps its name.
pub fn settle_names(captures: &mut [ReadCapture], evidence: &Evidence, baseline: &[Approved]) {
    if captures.iter().all(|capture| capture.alternatives.is_empty()) {
        return;
    }
    let mut claimants: HashMap<&str, BTreeSet<Option<&str>>> = HashMap::default();
    for capture in captures.iter() {
        for name in capture.candidates() {
            claimants.entry(name).or_default().insert(capture.captured.test.as_deref());
        }
    }
    let absence = evidence.absences();
    let choose = |capture: &ReadCapture| {
        let owner = |name: &str| committed::find(baseline, name).map(|approved| approved.source.as_deref());
        let is_free =
            |name: &&str| claimants[name].len() == 1 && owner(name).is_none_or(|owner| absence(owner).is_none());
        let own = capture.candidates().find(|name| owner(name) == Some(capture.captured.test.as_deref()));
        let inherited = || capture.candidates().rev().filter(is_free).find(|name| owner(name).is_some());
        own.or_else(inherited)
            .or_else(|| capture.candidates().find(is_free))
            .or(capture.candidates().next_back())
            .map(str::to_owned)
    };
    let chosen: Vec<_> = captures.iter().map(choose).collect();
    for (capture, name) in captures.iter_mut().zip(chosen) {
        capture.captured.name = name.unwrap_or_default();
    }
}
