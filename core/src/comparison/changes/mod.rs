//! Turns the comparison of a run with the store into changes: it adds the judge, rejections and absences.
//!
//! Invariant: only the pinned policy can make two different values count as the same.

mod change;
mod policy_change;
mod rejections;

pub use change::{Change, ChangeValues, load_each};
pub use policy_change::policy_record;
use rejections::Rejections;

use crate::base::api::inspect::{Absence, NotRun};
use crate::base::error::Result;
use crate::comparison::judge::{Judge, JudgeLog, Replies, Ruling, RulingSources, Unavailable};
use crate::comparison::sides::{self, Likeness, Pair, is_within_tolerance};
use crate::evidence::committed::{Approved, Committed, Record, Rejected};
use crate::evidence::run::manifest::Asked;
use crate::evidence::run::{Captured, RunManifest};
use crate::evidence::side::{RunSide, Side, StoreSide};
use crate::settings::judge_spec;
use crate::settings::policy::Policy;
use crate::values::equality::has_tolerance;
use crate::values::rule::Rule;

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
    pub moved_to_other_test: Vec<String>,
    /// The policy that this run asks for.
    pub policy: Policy,
    /// What pinning it would be, for a store that may do without: one with no policy, or with no encoders in it.
    pub unpinned: Option<Change>,
    /// The rules that comparisons are made under.
    pub rules: Vec<Rule>,
    /// The judge of this run, which need not be the pinned one.
    pub judge: Option<String>,
    pub judge_log: JudgeLog,
}

/// What else must agree before the run's judge lets a difference through.
enum SecondOpinion {
    /// The run's judge is the pinned one, or nothing is pinned.
    NotNeeded,
    /// The policy pins no judge, so nothing can agree.
    Impossible,
    Pinned(Judge),
}

struct Comparer<'a> {
    store: &'a StoreSide<'a>,
    run: &'a RunSide<'a>,
    rules: &'a [Rule],
    rejections: Rejections<'a>,
    judge: Option<Judge>,
    sources: RulingSources<'a>,
    second_opinion: SecondOpinion,
    /// The run's judge let something through, or would have.
    judge_mattered: bool,
    result: Comparison,
}

impl Comparison {
    pub fn make(captured: &RunSide, committed: &Committed, run: &RunManifest, replies: &Replies) -> Result<Self> {
        let nothing = Policy::default();
        let needs_pinning =
            run.policy.needs_pinning() || run.judge.as_deref().is_some_and(|spec| !judge_spec::predates_pinning(spec));
        // None for a store that may do without a pinned policy, where the configured one is in force.
        let in_force = match &committed.pinned {
            Some(pinned) if pinned.theirs.is_none() => Some(&pinned.policy),
            None if !run.had_policy && (committed.baseline.is_empty() || !needs_pinning) => None,
            _ => Some(&nothing),
        };
        let rules = Rule::compile_all(&in_force.unwrap_or(&run.policy).rules)?;
        let spec = run.judge.as_ref().or(run.policy.judge.as_ref());
        let second_opinion = match in_force.map(|policy| policy.judge.as_ref()) {
            Some(Some(pinned)) if Some(pinned) != spec => SecondOpinion::Pinned(Judge::parse(pinned)?),
            Some(None) if spec.is_some() => SecondOpinion::Impossible,
            _ => SecondOpinion::NotNeeded,
        };
        // An edit of the configuration must not be enough to send texts and keys somewhere else.
        let may_ask = run.judge.is_some() || matches!(second_opinion, SecondOpinion::NotNeeded);
        let unasked = Asked::default();
        let asked = run.finished.as_ref().map_or(&unasked, |finished| &finished.asked);
        let store = StoreSide { files: captured.files, baseline: &committed.baseline };
        let mut comparer = Comparer {
            store: &store,
            run: captured,
            rules: &rules,
            rejections: Rejections::new(committed, &store, captured, &rules),
            sources: RulingSources { ledger: &committed.ledger, asked, replies, rejudge: run.rejudge, may_ask },
            judge: spec.map(|spec| Judge::parse(spec)).transpose()?,
            second_opinion,
            judge_mattered: false,
            result: Self { judge: spec.cloned(), ..Self::default() },
        };
        let mut missing = Vec::new();
        sides::compare(&store, captured, &rules, |pair| match pair {
            Pair::OnlyOld(old) => {
                missing.push(old);
                Ok(())
            }
            Pair::OnlyNew(new) => comparer.take(None, new, Likeness::Different),
            Pair::Both(old, new, _) if old.conflicted => comparer.take(Some(old), new, Likeness::Different),
            Pair::Both(old, new, likeness) => comparer.take(Some(old), new, likeness),
        })?;
        comparer.account_for(&missing);
        let Comparer { mut result, judge_mattered, .. } = comparer;
        result.rules = rules;
        result.policy = policy_change::asked_for(run, captured.evidence, committed, &result, judge_mattered);
        policy_change::add(&mut result, committed, in_force.is_none());

        // Last, so that it hides no trouble that the judge had with another behavior.
        if !result.judge_log.compared_exactly.is_empty() {
            result.judge_log.unavailable.get_or_insert(Unavailable::Overruled);
        }
        result.judge_log.ledger_mismatch.extend(asked.overturned.iter().cloned());
        if !may_ask {
            result.judge_log.questions.clear();
        }
        result.not_run.sort_by(|a, b| a.name.cmp(&b.name));
        result.changes.sort_by(|a, b| (a.label(), &a.name).cmp(&(b.label(), &b.name)));
        Ok(result)
    }
}

impl Comparer<'_> {
    fn take(&mut self, old: Option<&Approved>, new: &Captured, likeness: Likeness) -> Result<()> {
        if let Some(why) = self.why_unusable(old, new)? {
            self.result.not_run.push(NotRun { name: new.name.clone(), group: new.sample.identity.group.clone(), why });
            return Ok(());
        }
        let ruling = match old {
            Some(old) if likeness == Likeness::Different => self.ruling(old, new)?,
            _ => None,
        };
        let is_judged_same = ruling.as_ref().is_some_and(|ruling| ruling.same);
        let rejections = self.rejections.against_capture(old, new)?;
        if likeness == Likeness::Different && !is_judged_same {
            self.result.changes.push(Change { ruling, rejections, ..Change::of(old, Some(new)) });
        } else if !rejections.is_empty() {
            let overruled_judge = ruling.map(|ruling| ruling.model);
            self.result.changes.push(Change { overruled_judge, rejections, ..Change::of(old, Some(new)) });
        } else {
            self.result.unchanged += 1;
            self.result.tolerated += u32::from(likeness == Likeness::Tolerated);
            if old.is_some_and(|old| old.source.as_deref() != new.source()) {
                self.result.moved_to_other_test.push(new.name.clone());
            }
            if is_judged_same {
                self.result.judged_same.push(Change { ruling, ..Change::of(old, Some(new)) });
            }
        }
        Ok(())
    }

    fn why_unusable(&self, old: Option<&Approved>, new: &Captured) -> Result<Option<Absence>> {
        if !new.is_vouched_for {
            Ok(Some(Absence::Failed))
        } else if new.is_sometimes_missing || self.values_disagree(old, new)? {
            Ok(Some(Absence::Unstable))
        } else {
            Ok(None)
        }
    }

    /// A retry must not hide a mismatch, so every value that the test gave has to agree.
    fn values_disagree(&self, old: Option<&Approved>, new: &Captured) -> Result<bool> {
        if new.other_values.is_empty() {
            return Ok(false);
        }
        if !has_tolerance(self.rules, &new.name, new.sample.identity.group.as_deref()) {
            return Ok(true);
        }
        let last = self.run.load(new)?;
        let approved = old.map(|old| self.store.load(old)).transpose()?;
        let reference = approved.as_ref().filter(|approved| is_within_tolerance(self.rules, approved, &last));
        for other in &new.other_values {
            if !is_within_tolerance(self.rules, reference.unwrap_or(&last), &self.run.load_sample(new, other)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// None where no judge has a say, which leaves the exact comparison standing.
    fn ruling(&mut self, old: &Approved, new: &Captured) -> Result<Option<Ruling>> {
        let identity = &new.sample.identity;
        if old.conflicted || !identity.semantic || !old.identity.same_flags(identity) {
            return Ok(None);
        }
        if self.rejections.has_overruled_judge(old, new) {
            self.result.judge_log.compared_exactly.push(new.name.clone());
            return Ok(None);
        }
        Ok(self.ask_judge(&self.store.load(old)?, &self.run.load(new)?))
    }

    fn ask_judge(&mut self, old: &Record, new: &Record) -> Option<Ruling> {
        let log = &mut self.result.judge_log;
        let Some(judge) = &self.judge else {
            log.unavailable.get_or_insert(Unavailable::NoJudge);
            log.compared_exactly.push(new.name.clone());
            return None;
        };
        let ruling = judge.rule(old, new, &self.sources, log)?;
        if !ruling.same {
            return Some(ruling);
        }
        let is_confirmed = match &self.second_opinion {
            SecondOpinion::NotNeeded => true,
            SecondOpinion::Impossible => false,
            SecondOpinion::Pinned(pinned) => {
                // The replies at hand are those of the run's judge, so the pinned one gets none.
                let sources = RulingSources { replies: &Replies::default(), ..self.sources };
                pinned.rule(old, new, &sources, &mut JudgeLog::default()).is_some_and(|ruling| ruling.same)
            }
        };
        self.judge_mattered |= !is_confirmed || matches!(self.second_opinion, SecondOpinion::NotNeeded);
        if is_confirmed { Some(ruling) } else { None }
    }

    fn account_for(&mut self, missing: &[&Approved]) {
        let absence = self.run.evidence.absences();
        for old in missing {
            let rejections = rejections::exactly(self.rejections.committed, &old.name, &old.identity);
            match absence(old.source.as_deref()) {
                // A waiver must not let through a baseline that is itself a rejected value.
                Some(why) if rejections.iter().all(Rejected::is_of_removal) || why == Absence::Failed => {
                    self.result.not_run.push(NotRun { name: old.name.clone(), group: old.identity.group.clone(), why });
                }
                _ => self.result.changes.push(Change { rejections, ..Change::of(Some(old), None) }),
            }
        }
    }
}
