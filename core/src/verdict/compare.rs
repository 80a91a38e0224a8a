//! Compares a run's captures with what people have decided, name by name.
//!
//! Invariant: only the pinned policy can make two different values count as the same.

use super::Reader;
use crate::api::inspect::{Absence, ChangeKind, NotRun};
use crate::committed::{Approved, Committed, Identity, Record, Rejected, rejection_meaning, token};
use crate::equality::{Lens, has_tolerance};
use crate::error::Result;
use crate::hash::Digest;
use crate::judge::{Asked, Court, Judge, Proceedings, Replies, Ruling};
use crate::policy::{self, Policy};
use crate::rule::Rule;
use crate::run::{Captured, Manifest, Sample};
use crate::{json, names};

pub struct Change {
    pub name: String,
    pub kind: ChangeKind,
    pub group: Option<String>,
    /// Both are None for the policy.
    pub old: Option<Approved>,
    pub new: Option<Captured>,
    pub token: Digest,
    /// The rejections that stand against it.
    pub rejections: Vec<Rejected>,
    pub ruling: Option<Ruling>,
    /// The judge that ruled it the same, where a rejection stands against that.
    pub overruled_judge: Option<String>,
}

impl Change {
    fn of(old: Option<&Approved>, new: Option<&Captured>) -> Self {
        let identities = (old.map(|old| &old.identity), new.map(|new| &new.sample.identity));
        Self {
            name: new.map(|new| &new.name).or(old.map(|old| &old.name)).cloned().unwrap_or_default(),
            kind: match identities {
                (None, _) => ChangeKind::New,
                (_, None) => ChangeKind::Removed,
                _ => ChangeKind::Changed,
            },
            group: identities.1.or(identities.0).and_then(|identity| identity.group.clone()),
            old: old.cloned(),
            new: new.cloned(),
            token: token(identities.0, identities.1),
            rejections: Vec::new(),
            ruling: None,
            overruled_judge: None,
        }
    }

    /// What a host hands back to say that it showed this: the token, and each rejection after a `+`.
    pub fn receipt_token(&self) -> String {
        let rejections = self.rejections.iter().map(|rejected| format!("+{}", rejection_meaning(&rejected.record)));
        std::iter::once(self.token.to_string()).chain(rejections).collect()
    }

    pub fn label(&self) -> &str {
        names::label(self.group.as_deref())
    }

    pub fn is_conflicted(&self) -> bool {
        self.old.as_ref().is_some_and(|old| old.conflicted)
    }
}

#[derive(Default)]
pub struct Comparison {
    /// By label, then name.
    pub changes: Vec<Change>,
    pub judged_same: Vec<Change>,
    pub not_run: Vec<NotRun>,
    /// Includes what was judged the same or is within tolerance.
    pub unchanged: u32,
    pub tolerated: u32,
    /// Unchanged behaviors that another test captures now.
    pub rehomed: Vec<String>,
    /// The policy that this run asks for.
    pub policy: Policy,
    /// What pinning it would be, for a store that may do without.
    pub unpinned: Option<Change>,
    /// The rules that comparisons are made under.
    pub rules: Vec<Rule>,
    /// The judge of this run, which need not be the pinned one.
    pub judge: Option<String>,
    pub proceedings: Proceedings,
}

enum Likeness {
    Identical,
    Tolerated,
    Judged(Ruling),
    Different,
}

struct Comparer<'a> {
    reader: &'a Reader<'a>,
    committed: &'a Committed,
    judge: Option<Judge>,
    court: Court<'a>,
    /// The judge that must agree, where the run's own is not the pinned one.
    pinned_judge: Option<Option<Judge>>,
    /// The run's judge let something through, or would have.
    judge_mattered: bool,
    result: Comparison,
}

impl Comparison {
    pub fn make(reader: &Reader, committed: &Committed, run: &Manifest, replies: &Replies) -> Result<Self> {
        let nothing = Policy::default();
        let needs_pinning =
            run.policy.needs_pinning() || run.judge.as_deref().is_some_and(|spec| !Judge::predates_pinning(spec));
        let in_force = match &committed.pinned {
            Some(pinned) if pinned.rival.is_none() => Some(&pinned.policy),
            None if !run.had_policy && (committed.baseline.is_empty() || !needs_pinning) => None,
            _ => Some(&nothing),
        };
        let spec = run.judge.as_ref().or(run.policy.judge.as_ref());
        let parse = |spec: Option<&String>| spec.map(|spec| Judge::parse(spec)).transpose();
        // An edit of the configuration must not be enough to send texts and keys somewhere else.
        let may_ask = run.judge.is_some() || in_force.is_none_or(|policy| policy.judge.as_ref() == spec);
        let unasked = Asked::default();
        let asked = run.finished.as_ref().map_or(&unasked, |finished| &finished.asked);
        let mut comparer = Comparer {
            reader,
            committed,
            court: Court { ledger: &committed.ledger, asked, replies, rejudge: run.rejudge, may_ask },
            judge: parse(spec)?,
            pinned_judge: in_force
                .filter(|policy| policy.judge.as_ref() != spec)
                .map(|policy| parse(policy.judge.as_ref()))
                .transpose()?,
            judge_mattered: false,
            result: Self {
                rules: Rule::compile_all(&in_force.unwrap_or(&run.policy).rules)?,
                judge: spec.cloned(),
                ..Self::default()
            },
        };
        // Both are sorted by name.
        let (mut baseline, mut missing) = (committed.baseline.iter().peekable(), Vec::new());
        for captured in &reader.evidence.captures {
            missing.extend(std::iter::from_fn(|| baseline.next_if(|old| old.name < captured.name)));
            comparer.compare(baseline.next_if(|old| old.name == captured.name), captured)?;
        }
        missing.extend(baseline);
        comparer.account_for(&missing);
        comparer.compare_policy(run, in_force.is_none());
        let mut result = comparer.result;
        // Last, so that it hides no trouble that the judge had with another behavior.
        if !result.proceedings.compared_exactly.is_empty() {
            result.proceedings.unavailable.get_or_insert_with(|| "a rejection overruled the judge".into());
        }
        result.proceedings.ledger_mismatch.extend(asked.overturned.iter().cloned());
        result.proceedings.questions.retain(|_, _| may_ask);
        result.not_run.sort_by(|a, b| a.name.cmp(&b.name));
        result.changes.sort_by(|a, b| (a.label(), &a.name).cmp(&(b.label(), &b.name)));
        Ok(result)
    }

    /// Whether `received` equals `reference` under the pinned tolerances.
    pub fn tolerates(&self, reference: &Record, received: &Record) -> bool {
        (&reference.group, reference.semantic) == (&received.group, received.semantic)
            && Lens::new(&self.rules, &received.name, received.group.as_deref(), &reference.payload)
                .equal(&reference.payload, &received.payload)
    }
}

pub fn policy_record(policy: &Policy) -> Record {
    Record { name: policy::NAME.into(), payload: json::to_value(policy), ..Record::default() }
}

impl Comparer<'_> {
    fn compare(&mut self, old: Option<&Approved>, new: &Captured) -> Result<()> {
        let identity = &new.sample.identity;
        let withheld = if new.is_vouched_for {
            self.is_unstable(old, new)?.then_some(Absence::Unstable)
        } else {
            Some(Absence::Failed)
        };
        if let Some(why) = withheld {
            self.result.not_run.push(NotRun { name: new.name.clone(), group: identity.group.clone(), why });
            return Ok(());
        }
        let likeness = match old {
            Some(old) => self.likeness(old, new)?,
            None => Likeness::Different,
        };
        let rejections = self.standing_rejections(old, new)?;
        let record = |ruling| Change { ruling, rejections: rejections.clone(), ..Change::of(old, Some(new)) };
        match likeness {
            Likeness::Judged(ruling) if !ruling.same => self.result.changes.push(record(Some(ruling))),
            Likeness::Different => self.result.changes.push(record(None)),
            Likeness::Judged(ruling) if !rejections.is_empty() => {
                self.result.changes.push(Change { overruled_judge: Some(ruling.model), ..record(None) });
            }
            _ if !rejections.is_empty() => self.result.changes.push(record(None)),
            same => {
                self.result.unchanged += 1;
                self.result.tolerated += u32::from(matches!(same, Likeness::Tolerated));
                if old.is_some_and(|old| old.source != new.test) {
                    self.result.rehomed.push(new.name.clone());
                }
                if let Likeness::Judged(ruling) = same {
                    self.result.judged_same.push(record(Some(ruling)));
                }
            }
        }
        Ok(())
    }

    fn is_tolerant(&self, new: &Captured) -> bool {
        has_tolerance(&self.result.rules, &new.name, new.sample.identity.group.as_deref())
    }

    /// A retry must not hide a mismatch, so every value that the test gave has to agree.
    fn is_unstable(&self, old: Option<&Approved>, new: &Captured) -> Result<bool> {
        if new.is_orphan || new.rivals.is_empty() || !self.is_tolerant(new) {
            return Ok(new.is_orphan || !new.rivals.is_empty());
        }
        let last = self.reader.received(new, &new.sample)?;
        let approved = old.map(|old| self.reader.approved(old)).transpose()?;
        let reference = approved.as_ref().filter(|approved| self.result.tolerates(approved, &last)).unwrap_or(&last);
        let disagrees = |rival: &Sample| Ok(!self.result.tolerates(reference, &self.reader.received(new, rival)?));
        new.rivals.iter().try_fold(false, |found, rival| if found { Ok(true) } else { disagrees(rival) })
    }

    fn likeness(&mut self, old: &Approved, new: &Captured) -> Result<Likeness> {
        let identity = &new.sample.identity;
        if old.conflicted || !old.identity.same_flags(identity) {
            return Ok(Likeness::Different);
        }
        if old.identity.fingerprint == identity.fingerprint {
            return Ok(Likeness::Identical);
        }
        let tolerant = self.is_tolerant(new);
        if !tolerant && !identity.semantic {
            return Ok(Likeness::Different);
        }
        let (approved, received) = (self.reader.approved(old)?, self.reader.received(new, &new.sample)?);
        if tolerant && self.result.tolerates(&approved, &received) {
            return Ok(Likeness::Tolerated);
        }
        if !identity.semantic {
            return Ok(Likeness::Different);
        }
        // A judge that missed what a person rejected would miss it in other words too.
        let overrules = |rejected: &Rejected| rejected.identity != *identity && rejected.overrules_judge(&old.identity);
        if self.committed.rejections_of(&new.name).iter().any(overrules) {
            self.result.proceedings.compared_exactly.push(new.name.clone());
            return Ok(Likeness::Different);
        }
        Ok(self.ask_judge(&approved, &received).map_or(Likeness::Different, Likeness::Judged))
    }

    fn ask_judge(&mut self, old: &Record, new: &Record) -> Option<Ruling> {
        let (court, proceedings) = (&self.court, &mut self.result.proceedings);
        let Some(judge) = &self.judge else {
            proceedings.unavailable.get_or_insert_with(|| "no judge is configured".into());
            proceedings.compared_exactly.push(new.name.clone());
            return None;
        };
        let ruling = judge.rule(old, new, court, proceedings)?;
        let pinned_agrees = |pinned: &Judge| {
            // The replies are the other judge's.
            let court = Court { replies: &Replies::default(), ..*court };
            pinned.rule(old, new, &court, &mut Proceedings::default()).is_some_and(|ruling| ruling.same)
        };
        let overruled =
            ruling.same && self.pinned_judge.as_ref().is_some_and(|pinned| !pinned.as_ref().is_some_and(pinned_agrees));
        self.judge_mattered |= overruled || (ruling.same && self.pinned_judge.is_none());
        (!overruled).then_some(ruling)
    }

    fn standing_rejections(&self, old: Option<&Approved>, new: &Captured) -> Result<Vec<Rejected>> {
        let mut standing = Vec::new();
        for rejected in self
            .committed
            .rejections_of(&new.name)
            .iter()
            .filter(|rejected| rejected.is_binding() && !rejected.is_of_removal())
        {
            let is_near = |record: Record| self.result.tolerates(&rejected.record, &record);
            // Where the approved value is itself near the rejected one, nearness says nothing.
            let stands = rejected.identity == new.sample.identity
                || (self.is_tolerant(new)
                    && is_near(self.reader.received(new, &new.sample)?)
                    && !old.map(|old| self.reader.approved(old)).transpose()?.is_some_and(is_near));
            if stands {
                standing.push(rejected.clone());
            }
        }
        Ok(standing)
    }

    fn exact_rejections(&self, name: &str, identity: &Identity) -> Vec<Rejected> {
        self.committed
            .rejections_of(name)
            .iter()
            .filter(|rejected| rejected.is_binding() && rejected.identity == *identity)
            .cloned()
            .collect()
    }

    fn account_for(&mut self, missing: &[&Approved]) {
        let absence = self.reader.evidence.absences();
        for old in missing {
            let rejections = self.exact_rejections(&old.name, &old.identity);
            match absence(old.source.as_deref()) {
                // A waiver must not let through a baseline that is itself a rejected value.
                Some(why) if rejections.iter().all(Rejected::is_of_removal) || why == Absence::Failed => {
                    self.result.not_run.push(NotRun { name: old.name.clone(), group: old.identity.group.clone(), why });
                }
                _ => self.result.changes.push(Change { rejections, ..Change::of(Some(old), None) }),
            }
        }
    }

    fn compare_policy(&mut self, run: &Manifest, may_be_unpinned: bool) {
        let (evidence, pinned) = (self.reader.evidence, self.committed.pinned.as_ref());
        let mut policy = Policy { code_rules: evidence.code_rules.clone(), ..run.policy.clone() };
        if run.judge.is_some() && (self.judge_mattered || pinned.is_some_and(|pinned| pinned.policy.judge == run.judge))
        {
            policy.judge.clone_from(&run.judge);
        }
        if let Some(pinned) = pinned.filter(|_| !evidence.is_whole_project() || !self.result.not_run.is_empty()) {
            policy.keep_unreached_rules(&pinned.policy);
        }
        let old = pinned.map(|pinned| policy_record(&pinned.policy).identity());
        let new = policy_record(&policy).identity();
        let change = Change {
            name: policy::NAME.into(),
            kind: ChangeKind::Policy,
            group: Some(policy::GROUP.into()),
            token: token(old.as_ref(), Some(&new)),
            rejections: self.exact_rejections(policy::NAME, &new),
            ..Change::of(None, None)
        };
        if may_be_unpinned && change.rejections.is_empty() {
            self.result.unpinned = Some(change);
        } else if old != Some(new)
            || !change.rejections.is_empty()
            || pinned.is_some_and(|pinned| pinned.rival.is_some())
        {
            self.result.changes.push(change);
        }
        self.result.policy = policy;
    }
}
