//! Turns decisions into the files that they write and delete.

use std::collections::{BTreeMap, BTreeSet};

use super::marks::{Marks, Seen};
use super::targets::{Action, Passed, Targets};
use crate::api::inspect::ChangeKind;
use crate::api::store;
use crate::api::types::{Line, Style};
use crate::committed::{
    Approved, BASELINE, REJECTED, Record, Rejected, further_rejection_path, rejection_meaning, token,
};
use crate::error::{Error, ErrorKind, Result};
use crate::hash::Digest;
use crate::names::Stems;
use crate::run::Seal;
use crate::store::replace;
use crate::text::{argument, counted, faint, plain, some_of, span, warning};
use crate::verdict::{Change, Inspection};
use crate::{json, policy, report};

const MOST_LISTED: usize = 30;

/// The store as it will be.
pub struct Draft<'a> {
    run: &'a Inspection,
    /// The behaviors that it approves anew, or removes.
    baseline: BTreeMap<String, Option<Approved>>,
    others: BTreeMap<String, Digest>,
    /// Each with the name that it concerns.
    pub edits: Vec<(String, store::Change)>,
    pub lines: Vec<Line>,
}

impl<'a> Draft<'a> {
    fn unchanged(run: &'a Inspection) -> Self {
        Self {
            run,
            baseline: BTreeMap::new(),
            others: run.committed.other_meanings(),
            edits: Vec::new(),
            lines: Vec::new(),
        }
    }

    pub fn pruning(run: &'a Inspection) -> Self {
        let comparison = &run.comparison;
        // A key is the old fingerprint, the new one and the judge. The judge may be another in the next run.
        let values = |key: &'_ str| key.splitn(3, ':').take(2).map(str::to_owned).collect::<Vec<_>>();
        let compared: BTreeSet<_> = comparison.proceedings.consulted.iter().map(|key| values(key)).collect();
        let unchecked = comparison.not_run.iter().filter_map(|behavior| run.committed.approved(&behavior.name));
        let unchecked: BTreeSet<_> = unchecked.map(|approved| approved.identity.fingerprint.to_string()).collect();
        let mut draft = Self::unchanged(run);
        draft.edits =
            run.committed.ledger.all_but(|key| compared.contains(&values(key)) || unchecked.contains(&values(key)[0]));
        for (_, edit) in &draft.edits {
            draft.others.remove(&edit.path);
        }
        draft.lines.push(vec![plain(format!("dropped {}", counted(draft.edits.len(), "unused ruling")))]);
        draft
    }

    pub fn make(run: &'a Inspection, mut targets: Targets<'a>, marks: &Marks, by: &str) -> Result<Self> {
        let unpinned = run.comparison.unpinned.as_ref().filter(|_| targets.has_approval);
        let is_first_approval = run.committed.baseline.is_empty() && !targets.actions.is_empty();
        // Where a policy was shown, the one that the first approval pins must be that one.
        if let Some(policy) = unpinned.filter(|policy| is_first_approval && marks.is_outdated(run, policy)) {
            targets.actions.entry(policy::NAME).or_insert((policy, Action::Approve));
        }
        let mut shown = require_reviewed(run, marks, &targets)?;
        require_rejections_seen(marks, &targets, by)?;
        // Left unpinned, a policy that loosens the gate becomes a change, and so is reviewed.
        let may_pin_unseen = is_first_approval && !run.comparison.policy.needs_pinning();
        if let Some(policy) = unpinned
            && (may_pin_unseen || marks.seen(run, policy)?.is_some())
        {
            targets.actions.entry(policy::NAME).or_insert((policy, Action::Approve));
        }
        let mut draft = Self::unchanged(run);
        let newcomers = run
            .evidence
            .captures
            .iter()
            .map(|captured| captured.name.as_str())
            .filter(|name| run.committed.approved(name).is_none());
        let stems = Stems::new(
            run.committed.baseline.iter().filter_map(|approved| BASELINE.stem(&approved.path)).chain(newcomers),
        );
        let rejected = targets
            .actions
            .iter()
            .filter(|(_, (_, action))| matches!(action, Action::Reject(_)))
            .map(|(name, _)| *name);
        let rejection_stems = Stems::new(
            run.committed
                .rejections
                .values()
                .flatten()
                .filter_map(|rejected| REJECTED.stem(&rejected.path))
                .chain(rejected),
        );

        run.each_sides(&targets.actions.values().map(|(change, _)| *change).collect::<Vec<_>>(), |change, sides| {
            let new = shown.remove(change.name.as_str()).or(sides.new);
            match &targets.actions[change.name.as_str()].1 {
                Action::Approve => draft.approve(change, new, &stems),
                Action::Reject(reason) => {
                    draft.reject(change, new.or(sides.old).unwrap_or_default(), by, reason.as_deref(), &rejection_stems)
                }
            }
            Ok(())
        })?;
        if let rest @ 1.. = draft.lines.len().saturating_sub(MOST_LISTED) {
            draft.lines.truncate(MOST_LISTED);
            draft.lines.push(vec![faint(format!("and {rest} more"))]);
        }
        if targets.has_approve_all {
            draft.follow_moved_tests(&targets)?;
        }
        if draft.edits.is_empty() {
            draft.lines.push(vec![plain("nothing to change")]);
        }
        let resolved =
            run.committed.conflicts().into_iter().filter(|path| draft.edits.iter().any(|(_, edit)| edit.path == *path));
        let resolved = some_of(resolved, 5);
        draft.lines.extend(
            (!resolved.is_empty())
                .then(|| vec![plain(format!("resolved the merge conflict in {resolved}; tell git with `git add`"))]),
        );
        draft.explain_passed_over(&targets);
        draft.lines.extend(run.edited_sources_warning().map(|text| vec![warning(text)]));
        Ok(draft)
    }

    /// The per-run files that keep the verdict bound to the store once the edits are made.
    pub fn rebinding(self, at: &str) -> [store::Change; 2] {
        let mut manifest = self.run.run.clone();
        manifest.had_policy |= self.others.contains_key(policy::FILE);
        manifest.finished.iter_mut().for_each(|finished| finished.at = at.to_owned());
        let kept = self.run.committed.baseline.iter().filter(|old| !self.baseline.contains_key(&old.name));
        let mut baseline: Vec<_> = kept.chain(self.baseline.values().flatten()).collect();
        baseline.sort_by_key(|approved| &approved.name);
        [Seal::write(&manifest.id, baseline, &self.others, &self.run.evidence), manifest.update()]
    }

    fn approve(&mut self, change: &Change, new: Option<Record>, stems: &Stems) {
        for rejected in &change.rejections {
            self.others.remove(&rejected.path);
            self.edits.push((change.name.clone(), replace(&rejected.path, Some(&rejected.file_digest), None)));
        }
        let lifted = if change.rejections.is_empty() { "" } else { ", lifting its rejection" };
        let line = match (new, &change.old) {
            (Some(record), _) if change.kind == ChangeKind::Policy => {
                let was = self.run.committed.pinned.as_ref().map(|pinned| pinned.file_digest.as_str());
                self.others.insert(policy::FILE.into(), json::fingerprint(&record.payload));
                self.edits
                    .push((change.name.clone(), replace(policy::FILE, was, Some(json::file_text(&record.payload)))));
                vec![span(Style::Good, "pinned"), plain(format!(" the policy{lifted}"))]
            }
            (Some(record), old) => {
                let path = old.as_ref().map_or_else(|| BASELINE.path(&stems.of(&change.name)), |old| old.path.clone());
                let fingerprint = self.write_baseline(path, old.as_ref(), record);
                vec![
                    span(Style::Good, "approved"),
                    plain(format!(" {}{lifted}", change.name)),
                    faint(format!(" ({})", fingerprint.short(8))),
                ]
            }
            (None, old) => {
                self.baseline.insert(change.name.clone(), None);
                self.edits.extend(
                    old.iter().map(|old| (change.name.clone(), replace(&old.path, Some(&old.file_digest), None))),
                );
                vec![span(Style::Removed, "removed"), plain(format!(" {}{lifted}", change.name))]
            }
        };
        self.lines.push(line);
    }

    fn write_baseline(&mut self, path: String, old: Option<&Approved>, record: Record) -> Digest {
        let (name, identity, source) = (record.name.clone(), record.identity(), record.source.clone());
        let fingerprint = identity.fingerprint;
        let text = record.into_file_text();
        let (file_digest, size) = (Digest::of(&text).to_string(), text.len() as u64);
        if old.is_none_or(|old| old.file_digest != file_digest) {
            self.edits.push((name.clone(), replace(&path, old.map(|old| old.file_digest.as_str()), Some(text))));
        }
        self.baseline.insert(
            name.clone(),
            Some(Approved { name, identity, source, path, file_digest, size, conflicted: false }),
        );
        fingerprint
    }

    fn reject(&mut self, change: &Change, mut record: Record, by: &str, reason: Option<&str>, stems: &Stems) {
        let identity = record.identity();
        let token = match change.kind {
            ChangeKind::Removed | ChangeKind::Policy => change.token,
            ChangeKind::New | ChangeKind::Changed => {
                token(change.old.as_ref().map(|old| &old.identity), Some(&identity))
            }
        };
        // A rejected removal must not take the file of a rejected value.
        let is_removal = change.kind == ChangeKind::Removed;
        let standing = change.rejections.iter().find(|rejected| rejected.is_of_removal() == is_removal);
        let reason = reason.or_else(|| standing?.record.extra_text("reason"));
        let judge = change.ruling.as_ref().filter(|ruling| ruling.same).map(|ruling| ruling.model.as_str());
        let overrules =
            judge.or(change.overruled_judge.as_deref()).or_else(|| standing?.record.extra_text("overrules"));
        record.extra = [
            ("rejected_by", Some(by)),
            ("token", Some(&token.to_string())),
            ("reason", reason),
            ("overrules", overrules),
        ]
        .into_iter()
        .filter_map(|(key, text)| Some((key.to_owned(), text?.into())))
        .collect();
        let path = match standing {
            Some(standing) => standing.path.clone(),
            None if self.run.committed.rejections_of(&change.name).is_empty() => REJECTED.path(&stems.of(&change.name)),
            None => further_rejection_path(&change.name, &token.to_string()),
        };
        let meaning = rejection_meaning(&record);
        if self.others.insert(path.clone(), meaning) != Some(meaning) {
            self.edits.push((
                change.name.clone(),
                replace(&path, standing.map(|standing| standing.file_digest.as_str()), Some(record.into_file_text())),
            ));
        }
        self.lines.push(vec![
            span(Style::Bad, "rejected"),
            plain(format!(" {}", change.name)),
            faint(format!(" ({})", identity.fingerprint.short(8))),
        ]);
    }

    /// A baseline names its test, so that a run without that test does not take it for removed.
    fn follow_moved_tests(&mut self, targets: &Targets) -> Result<()> {
        let run = self.run;
        let moved: Vec<_> =
            run.comparison.rehomed.iter().filter(|name| !targets.actions.contains_key(name.as_str())).collect();
        for (old, new) in moved.iter().filter_map(|name| run.committed.approved(name).zip(run.evidence.captured(name)))
        {
            self.write_baseline(
                old.path.clone(),
                Some(old),
                Record { source: new.test.clone(), ..run.reader().approved(old)? },
            );
        }
        self.lines.extend(
            (!moved.is_empty())
                .then(|| vec![faint(format!("noted the new test of {}", counted(moved.len(), "unchanged behavior")))]),
        );
        Ok(())
    }

    fn explain_passed_over(&mut self, targets: &Targets) {
        let mut by_reason: BTreeMap<Passed, Vec<&str>> = BTreeMap::new();
        targets.passed_over.iter().for_each(|(name, passed)| by_reason.entry(*passed).or_default().push(name));
        for (passed, names) in by_reason {
            let (why, flag) = match passed {
                Passed::Removal => ("removed", "--remove "),
                Passed::Rejected => ("rejected", ""),
                Passed::Exhaustive => ("reviewed exhaustively", ""),
                Passed::OtherDifferences => ("differing in other ways too", ""),
            };
            let advice = format!("; to take one, name it: nightward approve {flag}{}", argument(names[0]));
            self.lines.push(vec![warning(format!("left as {why}: ")), plain(some_of(&names, 10)), faint(advice)]);
        }
    }
}

/// Returns the records that were shown, for the targets that have since moved within tolerance.
fn require_reviewed<'a>(run: &Inspection, marks: &Marks, targets: &Targets<'a>) -> Result<BTreeMap<&'a str, Record>> {
    let mut shown = BTreeMap::new();
    let mut unseen = Vec::new();
    for (&name, (change, _)) in &targets.actions {
        match marks.seen(run, change)? {
            Some(Seen::Exactly) => {}
            Some(Seen::Nearly(record)) => drop(shown.insert(name, *record)),
            None => unseen.push(name),
        }
    }
    let Some(&first) = unseen.first() else { return Ok(shown) };
    let names = some_of(unseen.iter().map(|name| format!("`{name}`")), 3);
    let problem = if unseen.iter().all(|name| marks.is_outdated(run, targets.actions[name].0)) {
        "changed after the review"
    } else {
        "has not been reviewed"
    };
    let problem = if unseen.len() > 1 { problem.replace("has", "have") } else { problem.into() };
    let selection = if unseen.len() == 1 { format!(" {}", argument(first)) } else { String::new() };
    Err(Error::new(ErrorKind::NotReviewed, format!("{names} {problem}, so nothing was decided"))
        .hint(format!("a person must first see what differs, with `nightward review{selection}`")))
}

/// An approval lifts a rejection, and one can arrive with a merge between the review and the approval.
fn require_rejections_seen(marks: &Marks, targets: &Targets, by: &str) -> Result<()> {
    for (change, _) in targets.actions.values().filter(|(_, action)| matches!(action, Action::Approve)) {
        let is_news = |rejected: &&Rejected| report::rejection(rejected).by != by && !marks.has_shown(change, rejected);
        if let Some(rejected) = change.rejections.iter().find(is_news) {
            let (name, rejecter) = (&change.name, report::rejection(rejected).by);
            let problem = format!("`{name}` was rejected by {rejecter} after the review, so nothing was decided");
            return Err(Error::new(ErrorKind::NotReviewed, problem)
                .hint(format!("a person must first see why, with `nightward review {}`", argument(name))));
        }
    }
    Ok(())
}
