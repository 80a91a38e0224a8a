//! Chooses which of the calls that the tests made are behaviors.
//!
//! Invariant: an approved call is never left out, so it is always compared.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::calls::{CallCounts, Repeats, SOURCE, Unsettled};
use super::naming::ReadCapture;
use crate::base::hash::Digest;
use crate::base::limits;
use crate::evidence::committed::{self, Approved};

/// A call that was never approved.
#[derive(Default)]
struct Candidate<'a> {
    fingerprints: BTreeSet<Digest>,
    /// The first by its id.
    test: Option<&'a str>,
}

/// By function, then by name.
fn candidates<'a>(
    captures: &'a [ReadCapture],
    baseline: &[Approved],
) -> BTreeMap<Option<&'a str>, BTreeMap<&'a str, Candidate<'a>>> {
    let mut all: BTreeMap<_, BTreeMap<_, Candidate>> = BTreeMap::new();
    for ReadCapture { captured, .. } in captures {
        if captured.is_call && committed::find(baseline, &captured.name).is_none() {
            let of_function = all.entry(captured.sample.identity.group.as_deref()).or_default();
            let candidate = of_function.entry(captured.name.as_str()).or_default();
            candidate.fingerprints.insert(captured.sample.identity.fingerprint);
            candidate.test = candidate.test.into_iter().chain(captured.test.as_deref()).min();
        }
    }
    all
}

/// Leaves out the calls that vary or are over the cap.
pub fn choose(
    captures: &mut Vec<ReadCapture>,
    baseline: &[Approved],
    repeats: &Repeats,
    counts: &mut CallCounts,
) -> Unsettled {
    let mut approved: BTreeMap<Option<&str>, usize> = BTreeMap::new();
    for call in baseline.iter().filter(|approved| approved.source.as_deref() == Some(SOURCE)) {
        *approved.entry(call.identity.group.as_deref()).or_default() += 1;
    }
    let (mut left_out, mut covered, mut unsettled) = (BTreeSet::new(), BTreeSet::new(), Unsettled::default());
    for (function, calls) in candidates(captures, baseline) {
        let room = limits::CALLS_OF_A_FUNCTION.saturating_sub(approved.get(&function).copied().unwrap_or(0));
        let mut steady = Vec::new();
        for (name, Candidate { fingerprints, test }) in calls {
            let was_repeated = test.is_some_and(|test| repeats.tests.contains(test));
            let again = repeats.calls.get(name);
            let came_again = again.is_some_and(|again| again.fingerprints == fingerprints);
            if let Some(test) = test.filter(|_| room > 0 && fingerprints.len() == 1 && !(was_repeated && came_again)) {
                let by_test = if was_repeated { &mut unsettled.not_again } else { &mut unsettled.to_repeat };
                *by_test.entry(test.into()).or_default() += 1;
            }
            if fingerprints.len() > 1 || (was_repeated && !came_again) {
                counts.varying += 1;
                left_out.insert(name.to_owned());
            } else {
                steady.push((name, again.map(|again| &again.lines)));
            }
        }
        let kept = most_covering(&steady, room, &mut covered);
        counts.over_cap += (steady.len() - kept.len()) as u32;
        left_out.extend(steady.iter().map(|(name, _)| *name).filter(|name| !kept.contains(name)).map(str::to_owned));
    }
    counts.lines_run = covered.len() as u32;
    captures.retain(|capture| !capture.captured.is_call || !left_out.contains(&capture.captured.name));
    unsettled
}

/// Takes, again and again, the call that runs the most lines that are not covered yet, or else the most of all.
fn most_covering<'a>(
    calls: &[(&'a str, Option<&BTreeSet<u32>>)],
    room: usize,
    covered: &mut BTreeSet<u32>,
) -> BTreeSet<&'a str> {
    let rank = |index: usize, covered: &BTreeSet<u32>| {
        let lines = calls[index].1;
        (lines.map_or(0, |lines| lines.difference(covered).count()), lines.map_or(0, BTreeSet::len), Reverse(index))
    };
    let mut queue: BinaryHeap<_> = (0..calls.len()).map(|index| rank(index, covered)).collect();
    let mut kept = BTreeSet::new();
    // A rank only falls, so one that still holds when it comes up is the highest.
    while let Some(claimed @ (_, _, Reverse(index))) = queue.pop().filter(|_| kept.len() < room) {
        let now = rank(index, covered);
        if now == claimed {
            kept.insert(calls[index].0);
            covered.extend(calls[index].1.into_iter().flatten());
        } else {
            queue.push(now);
        }
    }
    kept
}
