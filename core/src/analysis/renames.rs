//! Pairs a removed behavior with a new one that is probably the same thing under another name.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::api::inspect::ChangeKind;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;
use crate::values::json::path::{Trail, each_leaf};
use crate::values::json::{self, Value};

/// With more removed and new behaviors than this, only equal values are paired.
const MOST_COMPARED: usize = 400;
const LEAVES_COMPARED: usize = 200;

/// Pairs of a removed and a new behavior.
pub fn find(run: &CheckedRun) -> Result<Vec<(&Change, &Change)>> {
    let mut by_value: BTreeMap<Digest, [Vec<&Change>; 2]> = BTreeMap::new();
    for change in &run.comparison.changes {
        match (&change.old, &change.new) {
            (Some(old), None) => by_value.entry(old.identity.fingerprint).or_default()[0].push(change),
            (None, Some(new)) => by_value.entry(new.sample.identity.fingerprint).or_default()[1].push(change),
            _ => {}
        }
    }
    let mut pairs = Vec::new();
    let mut unpaired = Vec::new();
    for [removed, new] in by_value.into_values() {
        match (&removed[..], &new[..]) {
            (&[removed], &[new]) => pairs.push((removed, new)),
            _ => unpaired.extend(removed.into_iter().chain(new)),
        }
    }
    let has = |kind| unpaired.iter().any(|change| change.kind == kind);
    if unpaired.len() > MOST_COMPARED || !has(ChangeKind::New) || !has(ChangeKind::Removed) {
        return Ok(pairs);
    }
    let mut sketches: [Vec<(&Change, BTreeSet<Digest>)>; 2] = Default::default();
    run.each_values(&unpaired, |change, sides| {
        let side = usize::from(sides.new.is_some());
        sketches[side].extend(sides.new.or(sides.old).map(|record| (change, sketch(&record.payload))));
        Ok(())
    })?;
    let mut candidates = Vec::new();
    for (removed, old) in &sketches[0] {
        for (new, leaves) in &sketches[1] {
            let percent = 200 * old.intersection(leaves).count() / (old.len() + leaves.len());
            if percent >= 50 {
                candidates.push((percent, *removed, *new));
            }
        }
    }
    candidates.sort_by_key(|&(percent, removed, new)| (std::cmp::Reverse(percent), &removed.name, &new.name));
    let mut taken = BTreeSet::new();
    for (_, removed, new) in candidates {
        if !taken.contains(&removed.name) && !taken.contains(&new.name) {
            taken.extend([&removed.name, &new.name]);
            pairs.push((removed, new));
        }
    }
    Ok(pairs)
}

/// A sample of the leaves, chosen by hash so that like values give like samples.
fn sketch(value: &Value) -> BTreeSet<Digest> {
    let mut leaves = BTreeSet::new();
    each_leaf(value, &Trail::Root, &mut |trail, leaf| {
        leaves.insert(Digest::of(trail.pattern() + &json::compact(leaf)));
        if leaves.len() > LEAVES_COMPARED {
            leaves.pop_last();
        }
    });
    leaves
}
