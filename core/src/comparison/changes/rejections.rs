//! Which rejections stand against a value.
//!
//! Invariant: a rejection is of a value. Another group, flag or name does not shed it.

use foldhash::HashMap;

use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::comparison::sides::is_value_within_tolerance;
use crate::evidence::committed::{Approved, Committed, Identity, Record, Rejected};
use crate::evidence::run::Captured;
use crate::evidence::side::{RunSide, Side, StoreSide};
use crate::values::equality::has_tolerance;
use crate::values::names;
use crate::values::rule::Rule;

pub struct Rejections<'a> {
    pub committed: &'a Committed,
    store: &'a StoreSide<'a>,
    run: &'a RunSide<'a>,
    rules: &'a [Rule],
    /// Rejected values of behaviors that are gone, by their fingerprint. A new name may be hiding one.
    of_gone_behaviors: HashMap<Digest, Vec<&'a Rejected>>,
}

fn is_of_value(rejected: &&Rejected) -> bool {
    rejected.is_binding() && !rejected.is_of_removal()
}

/// The rejections of just this value and these flags, under this name.
pub fn exactly(committed: &Committed, name: &str, identity: &Identity) -> Vec<Rejected> {
    let all = committed.rejections_of(name).iter();
    all.filter(|rejected| rejected.is_binding() && rejected.identity == *identity).cloned().collect()
}

impl<'a> Rejections<'a> {
    pub fn new(committed: &'a Committed, store: &'a StoreSide, run: &'a RunSide, rules: &'a [Rule]) -> Self {
        let mut of_gone_behaviors: HashMap<_, Vec<_>> = HashMap::default();
        let uncaptured = committed.rejections.iter().filter(|(name, _)| run.evidence.captured(name).is_none());
        for (name, rejections) in uncaptured.filter(|(name, _)| *name != names::POLICY) {
            let approved = committed.approved(name).map(|approved| approved.identity.fingerprint);
            for rejected in rejections.iter().filter(is_of_value) {
                // Where the value is the approved one, what was rejected is a change of its flags.
                if approved != Some(rejected.identity.fingerprint) {
                    of_gone_behaviors.entry(rejected.identity.fingerprint).or_default().push(rejected);
                }
            }
        }
        Self { committed, store, run, rules, of_gone_behaviors }
    }

    pub fn against_capture(&self, old: Option<&Approved>, new: &Captured) -> Result<Vec<Rejected>> {
        let mut standing = Vec::new();
        for rejected in self.committed.rejections_of(&new.name).iter().filter(is_of_value) {
            if self.stands(rejected, old, new)? {
                standing.push(rejected.clone());
            }
        }
        if old.is_none() {
            let renamed = self.of_gone_behaviors.get(&new.sample.identity.fingerprint).into_iter().flatten();
            standing.extend(renamed.copied().cloned());
        }
        Ok(standing)
    }

    fn stands(&self, rejected: &Rejected, old: Option<&Approved>, new: &Captured) -> Result<bool> {
        let identity = &new.sample.identity;
        if rejected.identity == *identity {
            return Ok(true);
        }
        // Only a change of flags was rejected, so the approved value itself stays acceptable.
        if old.is_some_and(|old| old.identity.fingerprint == rejected.identity.fingerprint) {
            return Ok(false);
        }
        if rejected.identity.fingerprint == identity.fingerprint {
            return Ok(true);
        }
        if !has_tolerance(self.rules, &new.name, identity.group.as_deref()) {
            return Ok(false);
        }
        let is_near = |record: Record| is_value_within_tolerance(self.rules, &rejected.record, &record);
        // Where the approved value is itself near the rejected one, nearness says nothing.
        Ok(is_near(self.run.load(new)?) && !old.map(|old| self.store.load(old)).transpose()?.is_some_and(is_near))
    }

    /// Whether a person has rejected another text that the judge let through. It would miss the same fault in other words.
    pub fn has_overruled_judge(&self, old: &Approved, new: &Captured) -> bool {
        let mut all = self.committed.rejections_of(&new.name).iter();
        all.any(|rejected| rejected.identity != new.sample.identity && rejected.overrules_judge(&old.identity))
    }
}
