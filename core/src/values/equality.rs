//! Whether two values are the same under the pinned tolerances.
//!
//! Invariant: a tolerance is measured from the approved value, so drift cannot add up.

use crate::values::json::{Value, tag};
use crate::values::rule::{Rule, Selected, Tolerance};

/// Comparisons spent on re-pairing the items of unordered lists, for one value.
const PAIRING_STEPS: usize = 1_000_000;

/// The comparison rules that reach one behavior, and the nodes of its approved value that each selects.
#[derive(Default)]
pub struct ComparisonRules<'r> {
    pub selected: Selected<'r>,
}

/// The rules that set the tolerance at a node: the nearest ones on the way down to it.
pub type InForce<'a, 'r> = &'a [&'r Rule];

pub fn has_tolerance(rules: &[Rule], name: &str, group: Option<&str>) -> bool {
    rules.iter().any(|rule| rule.spec.tolerance.is_some() && rule.reaches(name, group))
}

impl<'r> ComparisonRules<'r> {
    pub fn new(rules: &'r [Rule], name: &str, group: Option<&str>, approved: &Value) -> Self {
        let compares = |rule: &&Rule| rule.spec.tolerance.is_some() || rule.spec.key.is_some() || rule.spec.unordered;
        Self {
            selected: Selected::new(rules.iter().filter(compares).filter(|rule| rule.reaches(name, group)), approved),
        }
    }

    pub fn in_force<'a>(&'a self, node: &Value, inherited: InForce<'a, 'r>) -> InForce<'a, 'r> {
        let here = self.selected.at(node);
        if here.iter().any(|rule| rule.spec.tolerance.is_some()) { here } else { inherited }
    }

    /// `approved` must be the value that these rules were selected in.
    pub fn equal(&self, approved: &Value, received: &Value) -> bool {
        self.equal_at(approved, received, &[], false, &mut { PAIRING_STEPS })
    }

    fn equal_at(&self, old: &Value, new: &Value, inherited: InForce<'_, 'r>, is_set: bool, steps: &mut usize) -> bool {
        let rules = self.in_force(old, inherited);
        match (old, new) {
            _ if is_tolerated(old, new, rules) => true,
            (Value::Object(old), Value::Object(new)) => {
                old.len() == new.len()
                    && old.iter().zip(new).all(|((key, old), (other, new))| {
                        key == other && self.equal_at(old, new, rules, key == tag::SET, steps)
                    })
            }
            (Value::Array(old_items), Value::Array(new_items)) if old_items.len() == new_items.len() => {
                let mut unequal = Vec::new();
                let unordered = is_set || self.selected.is_unordered(old);
                for (old, new) in old_items.iter().zip(new_items) {
                    if !self.equal_at(old, new, rules, false, steps) {
                        if !unordered {
                            return false;
                        }
                        unequal.push((old, new));
                    }
                }
                // Noise in a number can change where an item sorts.
                let mut spare: Vec<_> = unequal.iter().map(|&(_, new)| new).collect();
                unequal.iter().all(|(old, _)| {
                    *steps = steps.saturating_sub(spare.len());
                    if *steps == 0 {
                        return false;
                    }
                    let found = spare.iter().position(|new| self.equal_at(old, new, rules, false, steps));
                    found.map(|index| spare.remove(index)).is_some()
                })
            }
            _ => old == new,
        }
    }
}

/// Whether two numbers are within every tolerance in force.
pub fn is_tolerated(old: &Value, new: &Value, rules: InForce) -> bool {
    let mut tolerances = rules.iter().filter_map(|rule| rule.spec.tolerance).peekable();
    if tolerances.peek().is_none() || old.is_number() != new.is_number() {
        return false;
    }
    let integer = |value: &Value| value.as_number()?.as_i128();
    let measured = match (integer(old), integer(new)) {
        (Some(old), Some(new)) => Some((old as f64, old.abs_diff(new) as f64)),
        _ => tag::magnitude(old).zip(tag::magnitude(new)).map(|(old, new)| (old, (new - old).abs())),
    };
    let Some((base, distance)) = measured else { return false };
    // With no bound a path is exact, so 7 and 7.0 differ although no distance lies between them.
    tolerances.all(|Tolerance { abs, rel }| (abs > 0.0 || rel > 0.0) && distance <= abs.max(rel * base.abs()))
}
