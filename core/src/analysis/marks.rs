//! `run/reviewed.json`: which changes a person has been shown, and as what.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::api::inspect::ChangeKind;
use crate::base::api::store;
use crate::base::api::types::Receipt;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::store::{Files, overwrite};
use crate::comparison::changes::Change;
use crate::comparison::sides::is_within_tolerance;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::{Record, Rejected, rejection_meaning, token};
use crate::evidence::side::Side;
use crate::values::equality::has_tolerance;
use crate::values::json;
use crate::values::rule::is_false;

const PATH: &str = "run/reviewed.json";

#[derive(Serialize, Deserialize)]
struct Mark {
    token: String,
    /// The digest of the baseline file at the time.
    against: Option<String>,
    /// The payload that was shown, where a later run may give one that is only within tolerance of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shown: Option<String>,
    /// The digests of the rejections that were shown with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rejections: Vec<String>,
    /// The review counted or cut its values.
    #[serde(default, skip_serializing_if = "is_false")]
    summarized: bool,
}

impl Mark {
    fn of(run: &CheckedRun, change: &Change, receipt_token: &str) -> Self {
        let mut parts = receipt_token.split('+').map(str::to_owned);
        let token = parts.next().unwrap_or_default();
        Self { token, against: against(run, change), shown: None, rejections: parts.collect(), summarized: false }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Marks(BTreeMap<String, Mark>);

pub enum Seen {
    Exactly,
    /// The capture equals this record under the pinned policy, and this is what was shown.
    Nearly(Box<Record>),
}

impl Marks {
    /// Marks that cannot be read are no marks, which only asks for another review.
    pub fn read(files: &Files) -> Result<Self> {
        Ok(files.read(PATH)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default())
    }

    pub fn of(run: &CheckedRun, receipts: Vec<Receipt>) -> Self {
        let decidable = run.decidable();
        let mark = |Receipt { name, token }| {
            let mark = Mark::of(run, decidable.get(name.as_str())?, &token);
            Some((name, mark))
        };
        Self(receipts.into_iter().filter_map(mark).collect())
    }

    /// Whether another value was shown against this same baseline.
    pub fn is_outdated(&self, run: &CheckedRun, change: &Change) -> bool {
        self.0.get(&change.name).is_some_and(|mark| mark.against == against(run, change))
    }

    pub fn has_shown(&self, change: &Change, rejected: &Rejected) -> bool {
        let digest = rejection_meaning(&rejected.record).to_string();
        self.0.get(&change.name).is_some_and(|mark| mark.rejections.contains(&digest))
    }

    pub fn seen(&self, run: &CheckedRun, change: &Change) -> Result<Option<Seen>> {
        let Some(mark) = self.0.get(&change.name) else { return Ok(None) };
        // A token covers only our side of a merge conflict, so the file itself must be the one that was shown.
        let policy_is_conflicted = run.committed.pinned.as_ref().is_some_and(|pinned| pinned.theirs.is_some());
        let is_conflicted = change.is_conflicted() || (change.kind == ChangeKind::Policy && policy_is_conflicted);
        if is_conflicted && mark.against != against(run, change) {
            return Ok(None);
        }
        if mark.token == change.token.to_string() {
            return Ok(Some(Seen::Exactly));
        }
        let (Some(Ok(payload)), Some(new)) = (mark.shown.as_deref().map(json::parse), &change.new) else {
            return Ok(None);
        };
        let received = run.captured().load(new)?;
        let shown = Record { payload, ..received.clone() };
        let was_shown =
            token(change.old.as_ref().map(|old| &old.identity), Some(&shown.identity())).to_string() == mark.token;
        let is_near = was_shown && is_within_tolerance(&run.comparison.rules, &shown, &received);
        Ok(if is_near { Some(Seen::Nearly(shown.into())) } else { None })
    }

    /// Whether it was shown as it is now, with every rejection that stands against it.
    pub fn is_reviewed(&self, run: &CheckedRun, change: &Change) -> Result<bool> {
        Ok(self.seen(run, change)?.is_some()
            && change.rejections.iter().all(|rejected| self.has_shown(change, rejected)))
    }

    pub fn is_summarized(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|mark| mark.summarized)
    }

    /// Adds a mark for each receipt whose value has not moved. `summarized` names those that were not shown whole.
    pub fn add(&mut self, run: &CheckedRun, receipts: Vec<Receipt>, summarized: &BTreeSet<String>) -> Result<()> {
        let decidable = run.decidable();
        if run.evidence.is_whole_project() {
            self.0.retain(|name, _| decidable.contains_key(name.as_str()));
        }
        for Receipt { name, token } in receipts {
            let Some(change) = decidable.get(name.as_str()) else { continue };
            let mut mark = Mark::of(run, change, &token);
            if mark.token != change.token.to_string() {
                continue;
            }
            if let Some(new) = &change.new
                && has_tolerance(&run.comparison.rules, &name, change.group.as_deref())
            {
                mark.shown = Some(json::compact(&run.captured().load(new)?.payload));
            }
            let was_shown_whole = self.0.get(&name).is_some_and(|known| known.token == mark.token && !known.summarized);
            mark.summarized = summarized.contains(&name) && !was_shown_whole;
            self.0.insert(name, mark);
        }
        Ok(())
    }

    /// Whoever makes a rejection has seen it.
    pub fn note_own_rejection(&mut self, name: &str, meaning: Digest) {
        if let Some(mark) = self.0.get_mut(name) {
            mark.rejections.push(meaning.to_string());
        }
    }

    pub fn write(&self) -> store::Change {
        overwrite(PATH, json::compact(self))
    }
}

fn against(run: &CheckedRun, change: &Change) -> Option<String> {
    let pinned = run.committed.pinned.as_ref().filter(|_| change.kind == ChangeKind::Policy);
    change.old.as_ref().map(|old| &old.file_digest).or(pinned.map(|pinned| &pinned.file_digest)).cloned()
}
