//! Cuts the recorded steps into the programs that the search starts from.
//!
//! Nothing says which earlier steps a call depends on, so each is cut in up to three widths. Replaying them shows
//! which reach the edit.

use std::collections::{BTreeMap, BTreeSet};

use super::program::{self, Program, can_be_last};
use crate::analysis::edits::Edits;
use crate::evidence::calls::ProbeId;
use crate::evidence::calls::node::{Kind, Node};
use crate::evidence::calls::recording::{Calls, SHARED, Step};

const MOST_STEPS: usize = 40;
/// Of the steps that set up a whole file or run, only the last few are taken along.
const MOST_SHARED_STEPS: usize = 12;
const MOST_SEEDS: usize = 3000;
/// A call that took this long in its test is used only if there are no others.
const SLOW_MICROS: u64 = 300_000;

pub struct Seed {
    pub program: Program,
    pub micros: u64,
}

type Slice = BTreeSet<usize>;

/// Small ones first. If no recorded call came near an edit, any call may, once it is varied.
pub fn seeds(calls: &Calls, edits: &Edits, failures_matter: bool) -> Vec<Seed> {
    let is_near = |step: &Step| {
        !edits.edits_approached(&[step.hits.clone(), named(&step.node, edits)].concat()).is_empty()
            // A call that no longer fits its function's signature never enters it.
            || (failures_matter && step.raised)
    };
    let near: Vec<_> = calls.steps.iter().map(is_near).collect();
    let any_is_near = near.contains(&true);
    let cutter = Cutter::new(&calls.steps);
    let mut slices = BTreeSet::new();
    for last in (0..calls.steps.len()).filter(|&index| can_be_last(&calls.steps[index].node)) {
        let is_near = |slice: &Slice| !any_is_near || slice.iter().any(|&index| near[index]);
        let Some(needed) = cutter.closed(Slice::from([last])) else { continue };
        let touching = cutter.touching(&needed, last);
        // A wide slice holds steps that have nothing to do with its last, so they do not make it near.
        if is_near(touching.as_ref().unwrap_or(&needed)) {
            let wide = near[last].then(|| cutter.wide(last)).flatten();
            slices.extend([Some(needed), touching, wide].into_iter().flatten().filter(is_near));
        }
    }
    let mut seeds: Vec<_> = slices.iter().map(|slice| seed(calls, slice)).collect();
    seeds.retain(|seed| seed.program.is_public());
    if seeds.iter().any(|seed| seed.micros < SLOW_MICROS) {
        seeds.retain(|seed| seed.micros < SLOW_MICROS);
    }
    seeds.sort_by_cached_key(|seed| seed.program.size());
    let stride = seeds.len().div_ceil(MOST_SEEDS).max(1);
    seeds.into_iter().step_by(stride).collect()
}

fn seed(calls: &Calls, slice: &Slice) -> Seed {
    let steps: Vec<_> = slice.iter().map(|&id| program::Step { id, node: calls.steps[id].node.clone() }).collect();
    Seed { micros: slice.iter().map(|&id| calls.steps[id].micros).sum(), program: Program { steps } }
}

/// The probes for the changed top-level names that a step uses itself.
pub fn named(node: &Node, edits: &Edits) -> Vec<ProbeId> {
    let mut probes = Vec::new();
    node.walk(&mut |node| {
        if matches!(node.kind, Kind::Import | Kind::Attribute) {
            probes.extend(edits.probe_of_name(node.last_name()));
        }
    });
    probes
}

struct Cutter<'a> {
    steps: &'a [Step],
    uses: Vec<Vec<usize>>,
    /// By step and scope, the later steps that use it and did not raise.
    users: BTreeMap<(usize, u64), Vec<usize>>,
    /// By process and scope, the steps that may have an effect and did not raise.
    effects: BTreeMap<(usize, u64), Vec<usize>>,
}

impl<'a> Cutter<'a> {
    fn new(steps: &'a [Step]) -> Self {
        let uses: Vec<_> = steps.iter().map(|step| step.node.steps_used()).collect();
        let (mut users, mut effects) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| !step.raised) {
            uses[index].iter().for_each(|&used| users.entry((used, step.scope)).or_default().push(index));
            if may_have_effect(&step.node) {
                effects.entry((step.process, step.scope)).or_default().push(index);
            }
        }
        Self { steps, uses, users, effects }
    }

    /// With every step that these use. None if that is too many.
    fn closed(&self, mut slice: Slice) -> Option<Slice> {
        let mut open: Vec<_> = slice.iter().copied().collect();
        while let Some(index) = open.pop() {
            open.extend(self.uses[index].iter().filter(|&&used| slice.insert(used)));
            if slice.len() > MOST_STEPS {
                return None;
            }
        }
        Some(slice)
    }

    /// With the earlier steps that may have changed the objects that it uses.
    fn touching(&self, needed: &Slice, last: usize) -> Option<Slice> {
        let (mut related, mut open) = (needed.clone(), needed.iter().copied().collect::<Vec<_>>());
        while let Some(index) = open.pop() {
            let users = [self.steps[last].scope, SHARED].map(|scope| self.users.get(&(index, scope)));
            let earlier = users.into_iter().flatten().flat_map(|users| users.iter().take_while(|&&user| user < last));
            open.extend(earlier.filter(|&&user| related.insert(user)));
            if related.len() > 4 * MOST_STEPS {
                return None;
            }
        }
        related.retain(|&index| index == last || may_have_effect(&self.steps[index].node));
        self.closed(related)
    }

    /// With all that its test did before, and what was last set up for all tests.
    fn wide(&self, last: usize) -> Option<Slice> {
        let earlier = |scope| {
            let all = self.effects.get(&(self.steps[last].process, scope)).map_or(&[][..], Vec::as_slice);
            all[..all.partition_point(|&index| index < last)].iter().rev().copied()
        };
        let own = earlier(self.steps[last].scope).take(MOST_STEPS / 2).chain([last]);
        let with_shared = own.clone().chain(earlier(SHARED).take(MOST_SHARED_STEPS));
        self.closed(with_shared.collect()).or_else(|| self.closed(own.collect()))
    }
}

fn may_have_effect(node: &Node) -> bool {
    matches!(node.kind, Kind::Call | Kind::Assign | Kind::Delete | Kind::With | Kind::End)
}
