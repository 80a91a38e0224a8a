//! Compares two sides, name by name, under the rules of a policy. It knows nothing of what the sides are.

use crate::base::error::Result;
use crate::evidence::committed::Record;
use crate::evidence::side::{Behavior, Side};
use crate::values::equality::{ComparisonRules, has_tolerance};
use crate::values::rule::Rule;

#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    Identical,
    /// Only numbers differ, and each is within a tolerance.
    Tolerated,
    Different,
}

pub enum Pair<'a, Old, New> {
    OnlyOld(&'a Old),
    OnlyNew(&'a New),
    Both(&'a Old, &'a New, Likeness),
}

/// Hands each name of either side to `visit`, in order. Tolerances are measured from the old side.
pub fn compare<'a, Old: Side, New: Side>(
    old_side: &'a Old,
    new_side: &'a New,
    rules: &[Rule],
    mut visit: impl FnMut(Pair<'a, Old::Behavior, New::Behavior>) -> Result<()>,
) -> Result<()> {
    let mut olds = old_side.behaviors().iter().peekable();
    for new in new_side.behaviors() {
        while let Some(old) = olds.next_if(|old| old.name() < new.name()) {
            visit(Pair::OnlyOld(old))?;
        }
        let Some(old) = olds.next_if(|old| old.name() == new.name()) else {
            visit(Pair::OnlyNew(new))?;
            continue;
        };
        let likeness = if old.identity() == new.identity() {
            Likeness::Identical
        } else if has_tolerance(rules, new.name(), new.identity().group.as_deref())
            && is_within_tolerance(rules, &old_side.load(old)?, &new_side.load(new)?)
        {
            Likeness::Tolerated
        } else {
            Likeness::Different
        };
        visit(Pair::Both(old, new, likeness))?;
    }
    olds.try_for_each(|old| visit(Pair::OnlyOld(old)))
}

/// Whether `received` has the flags of `reference`, and its value too but for what `rules` tolerate.
pub fn is_within_tolerance(rules: &[Rule], reference: &Record, received: &Record) -> bool {
    (&reference.group, reference.semantic) == (&received.group, received.semantic)
        && is_value_within_tolerance(rules, reference, received)
}

pub fn is_value_within_tolerance(rules: &[Rule], reference: &Record, received: &Record) -> bool {
    ComparisonRules::new(rules, &received.name, received.group.as_deref(), &reference.payload)
        .with_contents(&reference.contents, &received.contents)
        .equal(&reference.payload, &received.payload)
}
