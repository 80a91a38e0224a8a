//! `run/reviewed.json`: which changes a person has been shown, and as what.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::api::inspect::ChangeKind;
use crate::api::types::Receipt;
use crate::committed::{Record, Rejected, rejection_meaning, token};
use crate::equality::has_tolerance;
use crate::error::Result;
use crate::json;
use crate::store::{Files, overwrite};
use crate::verdict::{Change, Inspection};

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
}

impl Mark {
    fn of(run: &Inspection, change: &Change, receipt_token: &str) -> Self {
        let mut parts = receipt_token.split('+').map(str::to_owned);
        let token = parts.next().unwrap_or_default();
        Self { token, against: against(run, change), shown: None, rejections: parts.collect() }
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

    pub fn of(run: &Inspection, receipts: Vec<Receipt>) -> Self {
        let decidable = run.decidable();
        let mark = |Receipt { name, token }| {
            let mark = Mark::of(run, decidable.get(name.as_str())?, &token);
            Some((name, mark))
        };
        Self(receipts.into_iter().filter_map(mark).collect())
    }

    /// Whether another value was shown against this same baseline.
    pub fn is_outdated(&self, run: &Inspection, change: &Change) -> bool {
        self.0.get(&change.name).is_some_and(|mark| mark.against == against(run, change))
    }

    pub fn has_shown(&self, change: &Change, rejected: &Rejected) -> bool {
        let digest = rejection_meaning(&rejected.record).to_string();
        self.0.get(&change.name).is_some_and(|mark| mark.rejections.contains(&digest))
    }

    pub fn seen(&self, run: &Inspection, change: &Change) -> Result<Option<Seen>> {
        let Some(mark) = self.0.get(&change.name) else { return Ok(None) };
        // The token knows only one side of a merge conflict.
        let policy_has_rival = run.committed.pinned.as_ref().is_some_and(|pinned| pinned.rival.is_some());
        let is_conflicted = change.is_conflicted() || (change.kind == ChangeKind::Policy && policy_has_rival);
        if is_conflicted && mark.against != against(run, change) {
            return Ok(None);
        }
        if mark.token == change.token.to_string() {
            return Ok(Some(Seen::Exactly));
        }
        let (Some(Ok(payload)), Some(new)) = (mark.shown.as_deref().map(json::parse), &change.new) else {
            return Ok(None);
        };
        let received = run.reader().received(new, &new.sample)?;
        let shown = Record { payload, ..received.clone() };
        let was_shown =
            token(change.old.as_ref().map(|old| &old.identity), Some(&shown.identity())).to_string() == mark.token;
        Ok((was_shown && run.comparison.tolerates(&shown, &received)).then(|| Seen::Nearly(shown.into())))
    }
}

fn against(run: &Inspection, change: &Change) -> Option<String> {
    let pinned = run.committed.pinned.as_ref().filter(|_| change.kind == ChangeKind::Policy);
    change.old.as_ref().map(|old| &old.file_digest).or(pinned.map(|pinned| &pinned.file_digest)).cloned()
}

pub fn mark(run: &Inspection, receipts: Vec<Receipt>) -> Result<()> {
    run.require_bound()?;
    if receipts.is_empty() {
        return Ok(());
    }
    let decidable = run.decidable();
    let mut marks = Marks::read(&run.files)?;
    if run.evidence.is_whole_project() {
        marks.0.retain(|name, _| decidable.contains_key(name.as_str()));
    }
    for Receipt { name, token } in receipts {
        let Some(change) = decidable.get(name.as_str()) else { continue };
        let mark = Mark::of(run, change, &token);
        if mark.token != change.token.to_string() {
            continue;
        }
        let tolerant =
            change.new.as_ref().filter(|_| has_tolerance(&run.comparison.rules, &name, change.group.as_deref()));
        let shown = tolerant.map(|new| run.reader().received(new, &new.sample)).transpose()?;
        let shown = shown.map(|record| json::compact(&record.payload));
        marks.0.insert(name, Mark { shown, ..mark });
    }
    run.files.commit(&[overwrite(PATH, json::compact(&marks))])
}
