//! Walks two values side by side.

use foldhash::HashMap;

use super::align::{Aligner, longest_rising};
use super::layout::same_layout;
use super::{Difference, Edit, Step, items};
use crate::base::limits;
use crate::evidence::committed::Record;
use crate::values::equality::{ComparisonRules, InForce, is_tolerated, is_tolerated_image};
use crate::values::json::{self, Object, Value, preview, tag};
use crate::values::rule::Rule;

/// JSON inside a string inside JSON is looked into this many times over.
const EMBEDDING_LEVELS: usize = 3;

pub fn between_records(old: &Record, new: &Record, rules: &[Rule]) -> Vec<Difference> {
    let flags = [
        ("group", old.group.clone().into(), new.group.clone().into()),
        ("semantic", Value::from(old.semantic), Value::from(new.semantic)),
    ];
    let flags = flags
        .into_iter()
        .filter(|(_, old, new)| old != new)
        .map(|(name, old, new)| difference(Vec::new(), Edit::Flag(name, old, new)));
    flags
        .chain(between(
            &old.payload,
            &new.payload,
            &ComparisonRules::new(rules, &new.name, new.group.as_deref(), &old.payload)
                .with_contents(&old.contents, &new.contents),
        ))
        .collect()
}

pub fn between(old: &Value, new: &Value, comparing: &ComparisonRules) -> Vec<Difference> {
    let mut walker = Walker { comparing, aligner: Aligner::default(), path: Vec::new(), found: Vec::new() };
    walker.walk(old, new, &[]);
    walker.found
}

fn difference(path: Vec<Step>, edit: Edit) -> Difference {
    Difference { path, edit, pixels: None, tolerated: false, coarse: false, cause: None, breaks: None }
}

struct Walker<'a> {
    comparing: &'a ComparisonRules<'a>,
    aligner: Aligner,
    path: Vec<Step>,
    found: Vec<Difference>,
}

impl<'a> Walker<'a> {
    fn report(&mut self, last: Option<Step>, edit: Edit, tolerated: bool) {
        let path = self.path.iter().cloned().chain(last).collect();
        self.found.push(Difference { tolerated, coarse: self.aligner.coarse, ..difference(path, edit) });
    }

    fn descend(&mut self, step: impl FnOnce() -> Step, old: &Value, new: &Value, rules: InForce<'a, 'a>) {
        if old != new {
            self.path.push(step());
            self.walk(old, new, rules);
            self.path.pop();
        }
    }

    fn walk(&mut self, old: &Value, new: &Value, inherited: InForce<'a, 'a>) {
        let rules = self.comparing.in_force(old, inherited);
        let is_typed = tag::is_opaque(old) || tag::is_opaque(new);
        match (old, new) {
            (Value::Object(old), Value::Object(new)) if !is_typed => self.walk_objects(old, new, rules),
            (Value::Array(old_items), Value::Array(new_items)) => self.walk_lists(old, old_items, new_items, rules),
            _ if old == new => {}
            (Value::String(old), Value::String(new)) if self.walk_embedded(old, new) => {}
            _ if let Some(change) = self.comparing.pixel_change(old, new) => {
                self.report(
                    None,
                    Edit::Changed(old.clone(), new.clone()),
                    is_tolerated_image(old, new, &change, rules),
                );
                if let Some(reported) = self.found.last_mut() {
                    reported.pixels = Some(change.into());
                }
            }
            _ => self.report(None, Edit::Changed(old.clone(), new.clone()), is_tolerated(old, new, rules)),
        }
    }

    fn walk_objects(&mut self, old: &Object, new: &Object, rules: InForce<'a, 'a>) {
        // A key is renamed if its value, and no other, left under one key and came under another.
        let mut travelled: HashMap<&Value, [Vec<&str>; 2]> = HashMap::default();
        for (side, (from, to)) in [(old, new), (new, old)].into_iter().enumerate() {
            for (key, value) in from.iter().filter(|(key, _)| !to.contains_key(*key)) {
                travelled.entry(value).or_default()[side].push(key);
            }
        }
        let former_key = |value| {
            travelled.get(value).filter(|[left, came]| left.len() == 1 && came.len() == 1).map(|[left, _]| left[0])
        };
        for (key, value) in old {
            match new.get(key) {
                Some(received) if tag::is_numbering(key) && received != value => {
                    self.report(Some(Step::Key(key.clone())), Edit::Changed(value.clone(), received.clone()), false);
                }
                Some(received) => self.descend(|| Step::Key(key.clone()), value, received, rules),
                None if former_key(value).is_some() => {}
                None => self.report(Some(Step::Key(key.clone())), Edit::Removed(value.clone()), false),
            }
        }
        for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
            let edit = former_key(value)
                .map_or_else(|| Edit::Added(value.clone()), |former| Edit::Renamed(former.into(), value.clone()));
            self.report(Some(Step::Key(key.clone())), edit, false);
        }
    }

    fn walk_lists(&mut self, list: &Value, old: &[Value], new: &[Value], rules: InForce<'a, 'a>) {
        let is_set = matches!(self.path.last(), Some(Step::Key(key)) if key == tag::SET || key == tag::MAP);
        let unordered = is_set || self.comparing.selected.is_unordered(list);
        let mut pairing = items::pair(old, new, self.comparing.selected.key_at(list), &mut self.aligner);
        if unordered {
            // Where position means nothing, one plain value does not turn into another.
            pairing.part_where(|a, b| {
                !old[a].is_object()
                    && !old[a].is_array()
                    && old[a] != new[b]
                    && !is_tolerated(&old[a], &new[b], self.comparing.in_force(&old[a], rules))
            });
        }
        let pairs: Vec<_> = pairing.partner.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?))).collect();
        let in_order = longest_rising(&pairs);
        if in_order.len() < pairs.len() {
            let moves: Vec<_> = pairs.iter().copied().filter(|pair| in_order.binary_search(pair).is_err()).collect();
            let (reversed, first) = (pairs.len() > 2 && in_order.len() == 1, preview(&old[moves[0].0], 40));
            self.report(None, Edit::Reordered { moves, reversed, first }, unordered);
        }
        let step = |item: &Value, old, new| Step::Item {
            old,
            new,
            label: pairing.key.and_then(|key| Some(format!("{key} {}", preview(item.get(key)?, 30)))),
        };
        let mut added = (0..new.len()).filter(|&at| !pairing.is_taken[at]).peekable();
        for (at, partner) in pairing.partner.iter().copied().enumerate().chain([(old.len(), Some(new.len()))]) {
            while let Some(came) = added.next_if(|&came| partner.is_some_and(|partner| came < partner)) {
                self.report(
                    Some(Step::Item { old: None, new: Some(came), label: None }),
                    Edit::Added(new[came].clone()),
                    false,
                );
            }
            match (old.get(at), partner) {
                (Some(item), Some(partner)) => {
                    self.descend(|| step(item, Some(at), Some(partner)), item, &new[partner], rules)
                }
                (Some(item), None) => self.report(
                    Some(Step::Item { old: Some(at), new: None, label: None }),
                    Edit::Removed(item.clone()),
                    false,
                ),
                (None, _) => {}
            }
        }
    }

    /// False if the strings do not both hold JSON.
    fn walk_embedded(&mut self, old_text: &str, new_text: &str) -> bool {
        if self.path.iter().filter(|step| **step == Step::Inside).count() >= EMBEDDING_LEVELS {
            return false;
        }
        // The stack holds one value of the greatest depth, so the levels around the text count too.
        let levels = limits::DEPTH.saturating_sub(self.path.len());
        let (Some(old), Some(new)) = (json::embedded(old_text, levels), json::embedded(new_text, levels)) else {
            return false;
        };
        if old == new || !same_layout(old_text, new_text) {
            self.report(None, Edit::Reformatted(old_text.into(), new_text.into()), false);
        }
        self.descend(|| Step::Inside, &old, &new, &[]);
        true
    }
}
