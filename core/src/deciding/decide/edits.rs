//! Turns decisions into the files that they write and delete.

use std::collections::{BTreeMap, BTreeSet};

use super::checks::{require_rejections_seen, require_reviewed};
use super::targets::{Action, Passed, Target, Targets};
use crate::analysis::marks::Marks;
use crate::analysis::trial::under_rules;
use crate::base::api::inspect::ChangeKind;
use crate::base::api::store;
use crate::base::api::types::{Line, Style};
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::store::replace;
use crate::base::text::{argument, counted, faint, plain, some_of, span, warning};
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::{
    Approved, BASELINE, REJECTED, Record, attachments, further_rejection_path, rejection_meaning, token,
};
use crate::evidence::run::Seal;
use crate::evidence::side::Side;
use crate::rendering::reasons::edited_sources_warning;
use crate::settings::policy;
use crate::values::json;
use crate::values::names::Stems;
use crate::values::rule::Rule;

const MOST_LISTED: usize = 30;

/// The store as it will be.
pub struct StoreEdits<'a> {
    run: &'a CheckedRun,
    /// The behaviors that it approves anew, or removes.
    baseline: BTreeMap<String, Option<Approved>>,
    others: BTreeMap<String, Digest>,
    /// Each with the name that it concerns.
    pub edits: Vec<(String, store::Change)>,
    pub lines: Vec<Line>,
    /// The name of each change that it rejects, and the meaning of the rejection.
    new_rejections: Vec<(String, Digest)>,
}

impl<'a> StoreEdits<'a> {
    fn unchanged(run: &'a CheckedRun) -> Self {
        Self {
            run,
            baseline: BTreeMap::new(),
            others: run.committed.other_meanings(),
            edits: Vec::new(),
            lines: Vec::new(),
            new_rejections: Vec::new(),
        }
    }

    pub fn pruning(run: &'a CheckedRun) -> Self {
        let comparison = &run.comparison;
        // A key is the old fingerprint, the new one and the judge. The judge may be another in the next run.
        let values = |key: &'_ str| key.splitn(3, ':').take(2).map(str::to_owned).collect::<Vec<_>>();
        let compared: BTreeSet<_> = comparison.judge_log.consulted.iter().map(|key| values(key)).collect();
        let unchecked = comparison.not_run.iter().filter_map(|behavior| run.committed.approved(&behavior.name));
        let unchecked: BTreeSet<_> = unchecked.map(|approved| approved.identity.fingerprint.to_string()).collect();
        let mut this = Self::unchanged(run);
        this.edits =
            run.committed.ledger.all_but(|key| compared.contains(&values(key)) || unchecked.contains(&values(key)[0]));
        for (_, edit) in &this.edits {
            this.others.remove(&edit.path);
        }
        this.lines.push(vec![plain(format!("dropped {}", counted(this.edits.len(), "unused ruling")))]);
        this
    }

    pub fn make(run: &'a CheckedRun, mut targets: Targets<'a>, marks: &Marks, by: &str) -> Result<Self> {
        let unpinned = run.comparison.unpinned.as_ref().filter(|_| targets.has_approval);
        let is_first_approval = run.committed.baseline.is_empty() && !targets.actions.is_empty();
        // Where a policy was shown, the one that the first approval pins must be that one.
        if let Some(policy) = unpinned.filter(|policy| is_first_approval && marks.is_outdated(run, policy)) {
            targets.approve(policy);
        }
        let mut shown = require_reviewed(run, marks, &targets)?;
        require_rejections_seen(marks, &targets, by)?;
        // Left unpinned, a policy that loosens the gate becomes a change, and so is reviewed.
        let may_pin_unseen = is_first_approval && !run.comparison.policy.needs_pinning();
        if let Some(policy) = unpinned
            && (may_pin_unseen || marks.seen(run, policy)?.is_some())
        {
            targets.approve(policy);
        }
        let mut this = Self::unchanged(run);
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
            .filter(|(_, target)| matches!(target.action, Action::Reject(_)))
            .map(|(name, _)| *name);
        let rejection_stems = Stems::new(
            run.committed
                .rejections
                .values()
                .flatten()
                .filter_map(|rejected| REJECTED.stem(&rejected.path))
                .chain(rejected),
        );

        run.each_values(&targets.actions.values().map(|target| target.change).collect::<Vec<_>>(), |change, sides| {
            let new = shown.remove(change.name.as_str()).or(sides.new);
            match &targets.actions[change.name.as_str()].action {
                Action::Approve => this.approve(change, new, &stems)?,
                Action::Reject(reason) => {
                    this.reject(change, new.or(sides.old).unwrap_or_default(), by, reason.as_deref(), &rejection_stems)
                }
            }
            Ok(())
        })?;
        if let rest @ 1.. = this.lines.len().saturating_sub(MOST_LISTED) {
            this.lines.truncate(MOST_LISTED);
            this.lines.push(vec![faint(format!("and {rest} more"))]);
        }
        this.follow_new_rules(&targets)?;
        if targets.has_approve_all {
            this.follow_moved_tests(&targets)?;
        }
        if this.edits.is_empty() {
            this.lines.push(vec![plain("nothing to change")]);
        }
        let resolved =
            run.committed.conflicts().into_iter().filter(|path| this.edits.iter().any(|(_, edit)| edit.path == *path));
        let resolved = some_of(resolved, 5);
        if !resolved.is_empty() {
            this.lines.push(vec![plain(format!("resolved the merge conflict in {resolved}; tell git with `git add`"))]);
        }
        this.say_what_was_summarized(&targets, marks);
        this.explain_passed_over(&targets);
        this.lines.extend(edited_sources_warning(run).map(|text| vec![warning(text)]));
        Ok(this)
    }

    /// The per-run files that keep the verdict bound to the store once the edits are made.
    pub fn rebinding(self, at: &str) -> Result<Vec<store::Change>> {
        let mut manifest = self.run.manifest.clone();
        manifest.had_policy |= self.others.contains_key(policy::FILE);
        if let Some(finished) = &mut manifest.finished {
            finished.at = at.to_owned();
        }
        let kept = self.run.committed.baseline.iter().filter(|old| !self.baseline.contains_key(&old.name));
        let mut baseline: Vec<_> = kept.chain(self.baseline.values().flatten()).collect();
        baseline.sort_by_key(|approved| &approved.name);
        let mut changes =
            vec![Seal::write(&manifest.id, baseline, &self.others, &self.run.evidence), manifest.update()];
        if !self.new_rejections.is_empty() {
            let mut marks = Marks::read(&self.run.files)?;
            for (name, meaning) in self.new_rejections {
                marks.note_own_rejection(&name, meaning);
            }
            changes.push(marks.write());
        }
        Ok(changes)
    }

    fn approve(&mut self, change: &Change, new: Option<Record>, stems: &Stems) -> Result<()> {
        for rejected in &change.rejections {
            // Two new names can carry one rejection of a behavior that is gone.
            if self.others.remove(&rejected.path).is_some() {
                self.edits
                    .push((rejected.record.name.clone(), replace(&rejected.path, Some(&rejected.file_digest), None)));
            }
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
                let fingerprint = self.write_baseline(path, old.as_ref(), record)?;
                vec![
                    span(Style::Good, "approved"),
                    plain(format!(" {}{lifted}", change.name)),
                    faint(format!(" ({})", fingerprint.short(8))),
                ]
            }
            (None, old) => {
                self.baseline.insert(change.name.clone(), None);
                if let Some(old) = old {
                    self.write_attachments(&change.name, &old.path, BTreeMap::new());
                }
                self.edits.extend(
                    old.iter().map(|old| (change.name.clone(), replace(&old.path, Some(&old.file_digest), None))),
                );
                vec![span(Style::Removed, "removed"), plain(format!(" {}{lifted}", change.name))]
            }
        };
        self.lines.push(line);
        Ok(())
    }

    /// Makes `attached` the files of the baseline at `baseline_path`, and deletes its others.
    fn write_attachments(&mut self, name: &str, baseline_path: &str, attached: BTreeMap<String, Vec<u8>>) {
        let prefix = attachments::prefix(baseline_path);
        let own =
            self.run.committed.attachments.range(prefix.clone()..).take_while(|(path, _)| path.starts_with(&prefix));
        let mut contents: BTreeMap<_, _> = own
            .filter(|(path, _)| attachments::owner(path) == Some(&prefix))
            .map(|(path, _)| (path.clone(), None))
            .collect();
        for (path, text) in attachments::GIT_SETTINGS {
            if !attached.is_empty() && !self.others.contains_key(path) {
                contents.insert(path.into(), Some(text.into()));
            }
        }
        contents.extend(attached.into_iter().map(|(path, bytes)| (path, Some(bytes))));
        for (path, content) in contents {
            let digest = content.as_ref().map(Digest::of);
            let was = self.others.remove(&path);
            self.others.extend(digest.map(|digest| (path.clone(), digest)));
            if was != digest {
                let change = replace(&path, was.map(|was| was.to_string()).as_deref(), None);
                self.edits.push((name.to_owned(), store::Change { content, ..change }));
            }
        }
    }

    fn write_baseline(&mut self, path: String, old: Option<&Approved>, mut record: Record) -> Result<Digest> {
        let (name, identity, source) = (record.name.clone(), record.identity(), record.source.clone());
        let fingerprint = identity.fingerprint;
        self.write_attachments(&name, &path, attachments::detach(&mut record, &path)?);
        let text = record.into_file_text();
        let (file_digest, size) = (Digest::of(&text).to_string(), text.len() as u64);
        if old.is_none_or(|old| old.file_digest != file_digest) {
            self.edits.push((name.clone(), replace(&path, old.map(|old| old.file_digest.as_str()), Some(text))));
        }
        self.baseline.insert(
            name.clone(),
            Some(Approved { name, identity, source, path, file_digest, size, conflicted: false }),
        );
        Ok(fingerprint)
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
        let mut own = change.rejections.iter().filter(|rejected| rejected.record.name == change.name);
        let standing = own.find(|rejected| rejected.is_of_removal() == is_removal);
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
        self.new_rejections.push((change.name.clone(), meaning));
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

    /// An approved value under a rule that is being approved needs no decision of its own.
    fn follow_new_rules(&mut self, targets: &Targets) -> Result<()> {
        let run = self.run;
        if !targets.actions.get(policy::NAME).is_some_and(|target| matches!(target.action, Action::Approve)) {
            return Ok(());
        }
        let pinned = run.committed.pinned.as_ref().map_or(&[][..], |pinned| &pinned.policy.rules);
        let mut rules = Rule::compile_all(&run.comparison.policy.rules)?;
        rules.retain(|rule| !pinned.contains(&rule.spec));
        let rules: Vec<_> = rules.iter().collect();
        let is_undecided = |change: &&Change| {
            change.rejections.is_empty() && !change.is_conflicted() && !targets.actions.contains_key(&*change.name)
        };
        let undecided: Vec<_> = run.comparison.changes.iter().filter(is_undecided).collect();
        let mut followed = Vec::new();
        run.each_values(&undecided, |change, values| {
            let (Some(old), Some(new), Some(approved)) = (values.old, values.new, &change.old) else { return Ok(()) };
            if under_rules(old, &rules)?.identity() == new.identity() {
                self.write_baseline(approved.path.clone(), Some(approved), new)?;
                followed.push(&change.name);
            }
            Ok(())
        })?;
        if !followed.is_empty() {
            let words =
                format!("only the new rules set {} apart from what was approved", counted(followed.len(), "value"));
            self.lines.push(vec![span(Style::Good, "updated"), plain(format!(" {}: {words}", some_of(followed, 4)))]);
        }
        Ok(())
    }

    /// A baseline names its test, so that a run without that test does not take it for removed.
    fn follow_moved_tests(&mut self, targets: &Targets) -> Result<()> {
        let run = self.run;
        let moved: Vec<_> = run
            .comparison
            .moved_to_other_test
            .iter()
            .filter(|name| !targets.actions.contains_key(name.as_str()))
            .collect();
        for (old, new) in moved.iter().filter_map(|name| run.committed.approved(name).zip(run.evidence.captured(name)))
        {
            self.write_baseline(
                old.path.clone(),
                Some(old),
                Record { source: new.source().map(str::to_owned), ..run.approved().load(old)? },
            )?;
        }
        if !moved.is_empty() {
            self.lines
                .push(vec![faint(format!("noted the new test of {}", counted(moved.len(), "unchanged behavior")))]);
        }
        Ok(())
    }

    fn say_what_was_summarized(&mut self, targets: &Targets, marks: &Marks) {
        let is_approved = |target: &&Target| matches!(target.action, Action::Approve) && target.change.new.is_some();
        let approved: Vec<_> = targets.actions.values().filter(is_approved).collect();
        if let count @ 1.. = approved.iter().filter(|target| marks.is_summarized(&target.change.name)).count() {
            let words = format!("the review only summarized {count} of {}", counted(approved.len(), "approved value"));
            self.lines.push(vec![warning(words), faint("; the store's files show them whole")]);
        }
    }

    fn explain_passed_over(&mut self, targets: &Targets) {
        let mut by_reason: BTreeMap<Passed, Vec<&str>> = BTreeMap::new();
        for (name, passed) in &targets.passed_over {
            by_reason.entry(*passed).or_default().push(name);
        }
        for (passed, names) in by_reason {
            let (why, flag) = match passed {
                Passed::Removal => ("removed", "--remove "),
                Passed::Rejected => ("rejected", ""),
                Passed::Exhaustive => ("reviewed exhaustively", ""),
                Passed::OtherDifferences => ("differing in other ways too", ""),
            };
            let advice = if passed == Passed::OtherDifferences && !targets.joined_causes.is_empty() {
                let causes: Vec<_> = targets.joined_causes.iter().map(|id| format!("--cause {id}")).collect();
                format!("; these causes go together: nightward approve {}", causes.join(" "))
            } else {
                format!("; to approve one, name it: nightward approve {flag}{}", argument(names[0]))
            };
            self.lines.push(vec![warning(format!("left as {why}: ")), plain(some_of(&names, 10)), faint(advice)]);
        }
    }
}
