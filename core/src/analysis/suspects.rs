//! Names the hunks of the edit that can explain a change: those that its test ran, or those that `--blame` found.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::analysis::diff::Difference;
use crate::base::error::Result;
use crate::comparison::changes::Change;
use crate::comparison::lifecycle::BLAME;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::run::FOLDER;
use crate::evidence::run::edit::{EditRecord, Hunk, Place};

/// Positions in the edit's hunks.
pub type Hunks = BTreeSet<usize>;

/// The path that stands for the whole of a new or removed behavior.
pub const WHOLE: &str = "";

/// What `review --blame` found out.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// By behavior, then by the path of a difference: the hunks without which it is not there.
    pub needed: BTreeMap<String, BTreeMap<String, Hunks>>,
    pub moved_nothing: Hunks,
    /// The tests fail without these, or a change is left that no single hunk explains.
    pub undecided: Hunks,
}

#[derive(Default)]
pub struct Suspects {
    pub hunks: Vec<Hunk>,
    by_behavior: BTreeMap<String, Hunks>,
    pub findings: Option<Findings>,
}

pub fn test_of(change: &Change) -> Option<&str> {
    change.new.as_ref().map_or_else(|| change.old.as_ref()?.source.as_deref(), |new| new.test.as_deref())
}

impl Suspects {
    pub fn read(run: &CheckedRun) -> Result<Self> {
        let is_needed = run.reach().is_some() && !run.comparison.changes.is_empty();
        let Some(edit) = (if is_needed { EditRecord::read(&run.files, FOLDER)? } else { None }) else {
            return Ok(Self::default());
        };
        // Data that was read on import, and code that no process traces, may bear on a test that ran no hunk.
        let in_some_test: Hunks = edit.hunks_by_test.values().flatten().copied().collect();
        let in_no_test = &edit.hunks_of_any_test - &in_some_test;
        let mut by_behavior = BTreeMap::new();
        for change in run.comparison.changes.iter().filter(|change| change.old.is_some() || change.new.is_some()) {
            let ran = test_of(change).and_then(|test| edit.hunks_by_test.get(test));
            by_behavior.insert(change.name.clone(), ran.unwrap_or(&in_no_test).clone());
        }
        let findings = run.files.read(BLAME)?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(Self { hunks: edit.hunks, by_behavior, findings })
    }

    fn settled(&self, behavior: &str) -> Option<&BTreeMap<String, Hunks>> {
        self.findings.as_ref()?.needed.get(behavior)
    }

    fn unsettled(&self, behavior: &str) -> Hunks {
        let ran = self.by_behavior.get(behavior).cloned().unwrap_or_default();
        self.findings.as_ref().map_or(ran.clone(), |findings| &ran - &findings.moved_nothing)
    }

    pub fn of_behavior(&self, behavior: &str) -> Hunks {
        self.settled(behavior)
            .map_or_else(|| self.unsettled(behavior), |paths| paths.values().flatten().copied().collect())
    }

    pub fn of_difference(&self, behavior: &str, difference: &Difference) -> Hunks {
        let settled = self.settled(behavior).and_then(|paths| paths.get(&difference.exact_path()));
        settled.cloned().unwrap_or_else(|| self.unsettled(behavior))
    }

    /// The hunks that can explain all members of a cause. If none can, those that can explain some.
    pub fn of_members<'a>(&self, members: impl Iterator<Item = (&'a str, &'a Difference)>) -> Hunks {
        if self.hunks.is_empty() {
            return Hunks::new();
        }
        let each: BTreeSet<_> =
            members.map(|(behavior, difference)| self.of_difference(behavior, difference)).collect();
        let any: Hunks = each.iter().flatten().copied().collect();
        let all: Hunks = any.iter().copied().filter(|hunk| each.iter().all(|hunks| hunks.contains(hunk))).collect();
        if all.is_empty() || self.findings.is_some() { any } else { all }
    }

    pub fn places(&self, hunks: &Hunks) -> Vec<&Place> {
        hunks.iter().filter_map(|&hunk| self.hunks.get(hunk)).map(|hunk| &hunk.place).collect()
    }
}
