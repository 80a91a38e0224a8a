//! Compares the policy that a run asks for with the pinned one.

use super::{Change, Comparison, rejections};
use crate::base::api::inspect::ChangeKind;
use crate::evidence::committed::{Committed, Record, token};
use crate::evidence::run::{Evidence, RunManifest};
use crate::settings::policy::{self, Policy};
use crate::values::json;

pub fn policy_record(policy: &Policy) -> Record {
    Record { name: policy::NAME.into(), payload: json::to_value(policy), ..Record::default() }
}

/// The configured policy, with the rules and encoders that the tests registered.
pub fn asked_for(
    run: &RunManifest,
    evidence: &Evidence,
    committed: &Committed,
    behaviors: &Comparison,
    judge_mattered: bool,
) -> Policy {
    let pinned = committed.pinned.as_ref().map(|pinned| &pinned.policy);
    let encoders = evidence.encoders.clone().or_else(|| pinned?.encoders.clone());
    let mut policy = Policy { code_rules: evidence.code_rules.clone(), encoders, ..run.policy.clone() };
    if run.judge.is_some() && (judge_mattered || pinned.is_some_and(|pinned| pinned.judge == run.judge)) {
        policy.judge.clone_from(&run.judge);
    }
    if let Some(pinned) = pinned.filter(|_| !evidence.is_whole_project() || !behaviors.not_run.is_empty()) {
        policy.keep_unreached_rules(pinned);
    }
    policy
}

/// Adds the policy to the changes if it differs, or else offers to pin what is not pinned yet.
pub fn add(result: &mut Comparison, committed: &Committed, may_be_unpinned: bool) {
    let pinned = committed.pinned.as_ref();
    let change_to = |policy: &Policy| {
        let old = pinned.map(|pinned| policy_record(&pinned.policy).identity());
        let new = policy_record(policy).identity();
        let mut rejections = rejections::exactly(committed, policy::NAME, &new);
        if pinned.is_none() && policy.encoders.is_some() {
            // Release 0.4.0 may have rejected this same policy, which had no encoders then.
            let as_then = policy_record(&policy.without_encoders()).identity();
            rejections.extend(rejections::exactly(committed, policy::NAME, &as_then));
        }
        Change {
            name: policy::NAME.into(),
            kind: ChangeKind::Policy,
            group: Some(policy::GROUP.into()),
            token: token(old.as_ref(), Some(&new)),
            rejections,
            ..Change::of(None, None)
        }
    };
    let is_change = |policy: &Policy| {
        let differs =
            pinned.is_none_or(|pinned| pinned.theirs.is_some() || pinned.policy.fingerprint() != policy.fingerprint());
        (differs && !may_be_unpinned) || !change_to(policy).rejections.is_empty()
    };
    let predates_encoders = pinned.is_some_and(|pinned| pinned.policy.encoders.is_none());
    let comparable = if predates_encoders { result.policy.without_encoders() } else { result.policy.clone() };
    if is_change(&comparable) {
        result.changes.push(change_to(&comparable));
        result.policy = comparable;
        return;
    }
    // That a project has no encoders is pinned along with its next decision, and asks for none of its own.
    let has_encoders_to_pin = predates_encoders
        && result.policy.encoders.as_ref().is_some_and(|encoders| !encoders.is_empty() || !result.changes.is_empty());
    if may_be_unpinned || has_encoders_to_pin {
        let offer = change_to(&result.policy);
        if offer.rejections.is_empty() {
            result.unpinned = Some(offer);
        } else {
            result.changes.push(offer);
        }
    }
}
