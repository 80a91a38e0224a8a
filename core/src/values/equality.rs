//! Whether two values are the same under the pinned tolerances.
//!
//! Invariant: a tolerance is measured from the approved value, so drift cannot add up.

use crate::values::file::{self, Contents};
use crate::values::image::PixelChange;
use crate::values::json::{Value, tag};
use crate::values::rule::{Rule, Selected, Tolerance};

/// Comparisons spent on re-pairing the items of unordered lists, for one value.
const PAIRING_STEPS: usize = 1_000_000;

/// The comparison rules that reach one behavior, and the nodes of its approved value that each selects.
#[derive(Default)]
pub struct ComparisonRules<'r> {
    pub selected: Selected<'r>,
    /// The files of the approved value and of the received one.
    contents: [Contents; 2],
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
            contents: Default::default(),
        }
    }

    /// Without them, images are the same only if their pixels are.
    pub fn with_contents(self, approved: &Contents, received: &Contents) -> Self {
        Self { contents: [approved.clone(), received.clone()], ..self }
    }

    /// None unless both are images.
    pub fn pixel_change(&self, old: &Value, new: &Value) -> Option<PixelChange> {
        Some(file::image(old, &self.contents[0])?.change_to(&file::image(new, &self.contents[1])?))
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
            _ if tag::is_opaque(old) && tag::file(old).is_some() => {
                let may_be_tolerated = rules.iter().filter_map(|rule| rule.spec.tolerance).any(bounds_images);
                let change = || self.pixel_change(old, new);
                old == new || (may_be_tolerated && change().is_some_and(|it| is_tolerated_image(old, new, &it, rules)))
            }
            (Value::Object(old), Value::Object(new)) => {
                old.len() == new.len()
                    && old.iter().zip(new).all(|((key, old), (other, new))| {
                        if tag::is_numbering(key) {
                            return key == other && old == new;
                        }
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
    tolerances.all(|Tolerance { abs, rel, .. }| (abs > 0.0 || rel > 0.0) && distance <= abs.max(rel * base.abs()))
}

fn bounds_images(tolerance: Tolerance) -> bool {
    tolerance.color.is_some() || tolerance.pixels.is_some()
}

/// Whether two image files of one type are within every tolerance in force.
pub fn is_tolerated_image(old: &Value, new: &Value, change: &PixelChange, rules: InForce) -> bool {
    let PixelChange::Repainted(repaint) = change else { return false };
    let mut tolerances = rules.iter().filter_map(|rule| rule.spec.tolerance).peekable();
    let is_within = |tolerance: Tolerance| {
        bounds_images(tolerance)
            && tolerance.color.is_none_or(|most| repaint.distance <= most)
            && tolerance.pixels.is_none_or(|most| repaint.count <= most.into())
    };
    let extension = tag::file_extension(old);
    extension.is_some()
        && extension == tag::file_extension(new)
        && tolerances.peek().is_some()
        && tolerances.all(is_within)
}
