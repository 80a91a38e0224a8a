//! Decides which item of an old list became which item of the new one.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::align::{Aligner, gaps, intern};
use crate::values::json::{self, Value};

/// Fields tried as the identity of rows that have no `key` rule.
const KEY_CANDIDATES: usize = 16;

pub struct Pairing<'v> {
    /// For each old item, the new item that it became.
    pub partner: Vec<Option<usize>>,
    pub is_taken: Vec<bool>,
    /// The field that identifies rows, given or found.
    pub key: Option<&'v str>,
}

pub fn pair<'v>(old: &'v [Value], new: &'v [Value], key: Option<&'v str>, aligner: &mut Aligner) -> Pairing<'v> {
    let mut pairing = Pairing { partner: vec![None; old.len()], is_taken: vec![false; new.len()], key };
    let [old_ids, new_ids] = intern(old, new);
    if let Some(key) = key {
        pairing.join_equal(|at| old[at].get(key), |at| new[at].get(key));
        pairing.join_equal(|at| Some(old_ids[at]), |at| Some(new_ids[at]));
        return pairing;
    }
    let mut anchors = aligner.common(&old_ids, &new_ids);
    let in_place: Vec<_> =
        old_ids.iter().zip(&new_ids).enumerate().filter(|(_, (a, b))| a == b).map(|(at, _)| (at, at)).collect();
    if old.len() == new.len() && in_place.len() >= anchors.len() {
        anchors = in_place;
    }
    for &(a, b) in &anchors {
        pairing.join(a, b);
    }
    let sorted = |ids: &[u32]| {
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        ids
    };
    // A plain value that turns up elsewhere is often chance, unless the list only changed its order.
    let is_permutation = old.len() == new.len() && sorted(&old_ids) == sorted(&new_ids);
    let can_move = |item: &Value| is_permutation || !(item.is_number() || item.is_boolean() || item.is_null());
    pairing.join_equal(|at| can_move(&old[at]).then_some(old_ids[at]), |at| Some(new_ids[at]));
    pairing.key = pairing.find_key(old, new);
    if let Some(key) = pairing.key {
        pairing.join_equal(|at| old[at].get(key), |at| new[at].get(key));
    }
    for gap in gaps(&anchors, old.len(), new.len()) {
        let olds: Vec<_> = gap.old.filter(|&at| pairing.partner[at].is_none()).collect();
        let news: Vec<_> = gap.new.filter(|&at| !pairing.is_taken[at]).collect();
        let by_position = olds.len() == news.len() && pairing.key.is_none();
        if by_position || !aligner.afford(olds.len().saturating_mul(news.len()).saturating_mul(50)) {
            for (&a, &b) in olds.iter().zip(&news) {
                pairing.join(a, b);
            }
            continue;
        }
        let mut news = news.as_slice();
        for a in olds {
            let scores = news.iter().map(|&b| likeness(&old[a], &new[b])).enumerate();
            if let Some((best, _)) = scores.filter(|(_, score)| *score >= 50).min_by_key(|(_, score)| 100 - score) {
                pairing.join(a, news[best]);
                news = &news[best + 1..];
            }
        }
    }
    pairing
}

impl Pairing<'_> {
    fn join(&mut self, old: usize, new: usize) {
        self.partner[old] = Some(new);
        self.is_taken[new] = true;
    }

    pub fn part_where(&mut self, is_wrong: impl Fn(usize, usize) -> bool) {
        for (old, partner) in self.partner.iter_mut().enumerate() {
            if let Some(new) = partner.take_if(|new| is_wrong(old, *new)) {
                self.is_taken[new] = false;
            }
        }
    }

    fn spare_old(&self) -> impl Iterator<Item = usize> {
        (0..self.partner.len()).filter(|&at| self.partner[at].is_none())
    }

    /// The spare items that have equal identities, first with first.
    fn equal_pairs<K: std::hash::Hash + Eq>(
        &self,
        old: impl Fn(usize) -> Option<K>,
        new: impl Fn(usize) -> Option<K>,
    ) -> Vec<(usize, usize)> {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::default();
        for at in (0..self.is_taken.len()).filter(|&at| !self.is_taken[at]) {
            if let Some(identity) = new(at) {
                waiting.entry(identity).or_default().push_back(at);
            }
        }
        self.spare_old().filter_map(|at| Some((at, waiting.get_mut(&old(at)?)?.pop_front()?))).collect()
    }

    fn join_equal<K: std::hash::Hash + Eq>(
        &mut self,
        old: impl Fn(usize) -> Option<K>,
        new: impl Fn(usize) -> Option<K>,
    ) {
        for (a, b) in self.equal_pairs(old, new) {
            self.join(a, b);
        }
    }

    /// Of the fields that tell all old rows apart, the one that pairs the spare rows best.
    fn find_key<'v>(&self, old: &'v [Value], new: &[Value]) -> Option<&'v str> {
        let fields = old[self.spare_old().next()?].as_object().filter(|_| old.len().max(new.len()) > 1)?;
        let spare = self.spare_old().count().min(self.is_taken.iter().filter(|taken| !**taken).count());
        let candidates = fields.iter().filter(|(_, value)| {
            !matches!(json::tag::type_name(value), "list" | "object" | "boolean" | "null" | "float")
        });
        let mut scored: Vec<_> = (candidates.take(KEY_CANDIDATES))
            .filter_map(|(key, _)| {
                let pairs = self.equal_pairs(|at| old[at].get(key), |at| new[at].get(key));
                let score: usize = pairs.iter().map(|&(a, b)| likeness(&old[a], &new[b])).sum();
                let rank =
                    ["id", "key", "sku", "name"].iter().position(|usual| key.ends_with(usual)).unwrap_or(usize::MAX);
                (!pairs.is_empty() && pairs.len() * 2 >= spare).then_some((
                    std::cmp::Reverse(score),
                    (!pairs.is_sorted_by_key(|(_, new)| new), rank),
                    key.as_str(),
                ))
            })
            .collect();
        scored.sort_unstable();
        scored.into_iter().map(|(.., key)| key).find(|key| {
            let mut seen = foldhash::HashSet::default();
            old.iter().all(|row| row.get(key).is_some_and(|identity| seen.insert(identity)))
        })
    }
}

/// How much of two items is the same, from 0 to 100.
fn likeness(old: &Value, new: &Value) -> usize {
    let (same, whole) = match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            (old.iter().filter(|&(key, item)| new.get(key) == Some(item)).count(), old.len().max(new.len()))
        }
        (Value::Array(old), Value::Array(new)) => {
            (old.iter().zip(new).filter(|(a, b)| a == b).count(), old.len().max(new.len()))
        }
        (Value::String(old), Value::String(new)) => {
            let (start, end) = super::words::common_ends(old, new);
            (start + end, old.len().max(new.len()))
        }
        _ => (0, 1),
    };
    (same as u64 * 100 / whole.max(1) as u64) as usize
}
