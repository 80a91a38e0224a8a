//! Finds what two sequences have in common, in a bounded number of steps.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// Items of each side that one call of Myers' algorithm is given. Its worst case is quadratic.
const WINDOW: usize = 1000;
const STEPS: usize = 30_000_000;

/// A place where the old items were replaced by the new ones. Either range may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

#[derive(Clone, Copy)]
struct Item {
    position: usize,
    /// A number that equal items share.
    content: u32,
}

pub struct Aligner {
    steps: usize,
    /// The steps ran out, and some items were paired by position.
    pub coarse: bool,
}

impl Default for Aligner {
    fn default() -> Self {
        Self { steps: STEPS, coarse: false }
    }
}

pub fn intern<T: Hash + Eq>(old: &[T], new: &[T]) -> [Vec<u32>; 2] {
    let mut ids: HashMap<&T, u32> = HashMap::default();
    [old, new].map(|side| {
        let number = |item| {
            let next = ids.len() as u32;
            *ids.entry(item).or_insert(next)
        };
        side.iter().map(number).collect()
    })
}

impl Aligner {
    /// Takes `steps` from the budget, if they are there.
    pub fn afford(&mut self, steps: usize) -> bool {
        let left = self.steps.checked_sub(steps);
        self.steps = left.unwrap_or(self.steps);
        self.coarse |= left.is_none();
        left.is_some()
    }

    pub fn regions<T: Hash + Eq>(&mut self, old: &[T], new: &[T]) -> Vec<Region> {
        if let Some(regions) = edits_in_place(old, new) {
            return regions;
        }
        let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        let [old, new] = intern(&old[start..old.len() - end], &new[start..new.len() - end]);
        let shift = |range: Range<usize>| range.start + start..range.end + start;
        let regions = gaps(&self.common(&old, &new), old.len(), new.len());
        regions.into_iter().map(|region| Region { old: shift(region.old), new: shift(region.new) }).collect()
    }

    /// Pairs of positions that hold equal items, rising on both sides.
    pub fn common(&mut self, old: &[u32], new: &[u32]) -> Vec<(usize, usize)> {
        let item = |(position, &content): (usize, &u32)| Item { position, content };
        let [old, new]: [Vec<Item>; 2] = [old, new].map(|side| side.iter().enumerate().map(item).collect());
        let mut pairs = Vec::new();
        self.split(&old, &new, 3, &mut pairs);
        pairs
    }

    /// Cuts long sequences at the items that occur once on each side, as patience diff does.
    fn split(&mut self, old: &[Item], new: &[Item], levels: u32, pairs: &mut Vec<(usize, usize)>) {
        if old.is_empty() || new.is_empty() {
            return;
        }
        let mut counts: HashMap<u32, [usize; 2]> = HashMap::default();
        for (side, items) in [old, new].into_iter().enumerate() {
            for item in items {
                counts.entry(item.content).or_default()[side] += 1;
            }
        }
        let [old, new]: [Vec<Item>; 2] =
            [old, new].map(|side| side.iter().copied().filter(|item| !counts[&item.content].contains(&0)).collect());
        if levels == 0 || old.len().max(new.len()) <= WINDOW / 4 {
            return self.slide(&old, &new, pairs);
        }
        let unique: HashMap<u32, usize> = new
            .iter()
            .enumerate()
            .filter(|(_, item)| counts[&item.content] == [1, 1])
            .map(|(at, item)| (item.content, at))
            .collect();
        let anchors = longest_rising(
            &old.iter()
                .enumerate()
                .filter_map(|(at, item)| Some((at, *unique.get(&item.content)?)))
                .collect::<Vec<_>>(),
        );
        let levels = if anchors.is_empty() { 0 } else { levels - 1 };
        let (mut old_from, mut new_from) = (0, 0);
        for (a, b) in anchors {
            self.split(&old[old_from..a], &new[new_from..b], levels, pairs);
            pairs.push((old[a].position, new[b].position));
            (old_from, new_from) = (a + 1, b + 1);
        }
        self.split(&old[old_from..], &new[new_from..], levels, pairs);
    }

    /// Runs Myers' algorithm over a window that moves along both sides.
    fn slide(&mut self, mut old: &[Item], mut new: &[Item], pairs: &mut Vec<(usize, usize)>) {
        while !old.is_empty() && !new.is_empty() && self.steps > 0 {
            let [a, b]: [Vec<u32>; 2] =
                [old, new].map(|side| side.iter().take(WINDOW).map(|item| item.content).collect());
            let equal = capture_diff_slices(Algorithm::Myers, &a, &b).into_iter().filter_map(|op| match op {
                DiffOp::Equal { old_index, new_index, len } => Some((old_index..old_index + len).zip(new_index..)),
                _ => None,
            });
            let mut found: Vec<_> = equal.flatten().collect();
            self.steps = self.steps.saturating_sub((a.len() + b.len() - 2 * found.len()).pow(2) + a.len());
            let is_last = old.len().max(new.len()) <= WINDOW;
            if !is_last {
                // The window's edge distorts what is found near it.
                found.truncate(found.len().div_ceil(2));
            }
            pairs.extend(found.iter().map(|&(a, b)| (old[a].position, new[b].position)));
            let (old_done, new_done) =
                found.last().filter(|_| !is_last).map_or((a.len(), b.len()), |&(a, b)| (a + 1, b + 1));
            (old, new) = (&old[old_done..], &new[new_done..]);
        }
        self.coarse |= !old.is_empty() && !new.is_empty();
        pairs
            .extend(old.iter().zip(new).filter(|(a, b)| a.content == b.content).map(|(a, b)| (a.position, b.position)));
    }
}

/// For long sequences in which single items were replaced, and none was added or moved.
fn edits_in_place<T: Eq>(old: &[T], new: &[T]) -> Option<Vec<Region>> {
    const LONGEST_EDIT: usize = 2;
    if old.len() != new.len() || old.len() < 10 * WINDOW {
        return None;
    }
    let mut regions: Vec<Region> = Vec::new();
    for at in (0..old.len()).filter(|&at| old[at] != new[at]) {
        let start = regions.pop_if(|last| last.old.end == at).map_or(at, |last| last.old.start);
        // Rows that are alike differ in only a few lines also where they have shifted, but then all of them do.
        if at - start >= LONGEST_EDIT || regions.len() > old.len() / 20 {
            return None;
        }
        regions.push(Region { old: start..at + 1, new: start..at + 1 });
    }
    Some(regions)
}

/// What lies between rising `pairs`, in sequences of these lengths.
pub fn gaps(pairs: &[(usize, usize)], old_len: usize, new_len: usize) -> Vec<Region> {
    let (mut old_from, mut new_from) = (0, 0);
    let between = pairs.iter().copied().chain([(old_len, new_len)]).map(|(a, b)| {
        let region = Region { old: old_from..a, new: new_from..b };
        (old_from, new_from) = (a + 1, b + 1);
        region
    });
    between.filter(|region| !region.old.is_empty() || !region.new.is_empty()).collect()
}

/// The longest run of `pairs`, which rise in their first part, that also rises in the second.
pub fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut tails: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, &(_, second)) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&tail| matches!(pairs[tail], (_, earlier) if earlier < second));
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        if length == tails.len() { tails.push(index) } else { tails[length] = index }
    }
    let mut run: Vec<_> =
        std::iter::successors(tails.last().copied(), |&index| previous[index]).map(|index| pairs[index]).collect();
    run.reverse();
    run
}
