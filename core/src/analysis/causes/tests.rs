use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::json;

use super::{Differences, Member, Shape, find};
use crate::analysis::diff::{Difference, Edit, between};
use crate::values::equality::ComparisonRules;
use crate::values::json::generate::edited_pair;
use crate::values::json::{self, Value, tag};

fn diff(old: &Value, new: &Value) -> Vec<Difference> {
    between(old, new, &ComparisonRules::default())
}

#[test]
fn every_difference_is_in_exactly_one_cause_or_is_an_outlier() {
    let (mut explained, mut outliers) = (0, 0);
    for seed in 0..300 {
        // A few kinds of edit, each made to several behaviors, so that causes arise.
        let mut rng = Rng::with_seed(seed);
        let pairs = (0..12).map(|_| edited_pair(&mut Rng::with_seed(seed * 100 + rng.u64(..8))));
        let mut behaviors: BTreeMap<_, _> =
            pairs.enumerate().map(|(at, (old, new))| (format!("b{at:02}"), diff(&old, &new))).collect();
        let causes = find(&mut behaviors);
        assert_eq!(causes.iter().map(|cause| &cause.id).collect::<BTreeSet<_>>().len(), causes.len(), "seed {seed}");
        for (name, all) in &behaviors {
            for (index, difference) in all.iter().enumerate() {
                let holders: Vec<_> = (0..causes.len())
                    .filter(|&at| causes[at].members.contains(&Member { behavior: name.clone(), index }))
                    .collect();
                assert_eq!(holders, Vec::from_iter(difference.cause), "seed {seed}");
                assert_eq!(difference.is_outlier(), holders.is_empty());
                *if holders.is_empty() { &mut outliers } else { &mut explained } += 1;
            }
        }
    }
    assert!(explained > 1000 && outliers > 100, "{explained} explained, {outliers} outliers");
}

fn differences(pairs: impl IntoIterator<Item = (Value, Value)>) -> Differences {
    let named = pairs.into_iter().enumerate();
    named.map(|(at, (old, new))| (format!("b{at:03}"), diff(&json::to_value(&old), &json::to_value(&new)))).collect()
}

fn last_digit(value: &Value) -> f64 {
    let text = json::compact(value);
    if text.contains('e') { 0.0 } else { 10_f64.powi(-(text.split_once('.').map_or(0, |(_, rest)| rest.len()) as i32)) }
}

/// Reads the shape as a person would, with none of the code that found it.
fn satisfies(edit: &Edit, shape: &Shape) -> bool {
    match (shape, edit) {
        (Shape::Exact(Edit::Renamed(key, _)), Edit::Renamed(other, _)) => key == other,
        (Shape::Exact(Edit::Reordered { reversed: true, .. }), Edit::Reordered { reversed, .. }) => *reversed,
        (Shape::Exact(Edit::Reordered { moves, .. }), Edit::Reordered { moves: own, .. }) => moves == own,
        (Shape::Exact(same), _) => *same == edit,
        (Shape::Substitution(swaps), Edit::Changed(Value::String(old), Value::String(new))) => {
            swaps.iter().all(|(from, to)| old.contains(from) && new.contains(to))
        }
        (Shape::Retyped { old: from, new: to }, Edit::Changed(old, new)) => {
            let bare = |value: &Value| json::compact(value).trim_matches('"').trim_end_matches(".0").to_owned();
            (tag::type_name(old), tag::type_name(new)) == (*from, *to)
                && (bare(old) == bare(new) || edit.magnitudes().is_some_and(|(old, new)| old == new))
        }
        (Shape::Delta(delta), Edit::Changed(..)) => edit.magnitudes().is_some_and(|(old, new)| {
            (old + delta.parse::<f64>().unwrap() - new).abs() <= 1e-12 * old.abs().max(new.abs())
        }),
        (Shape::Ratio(ratio), Edit::Changed(_, value)) => edit.magnitudes().is_some_and(|(old, new)| {
            (old * ratio - new).abs() <= last_digit(value).max(new.abs() * 1e-12) && (old * ratio > 0.0) == (new > 0.0)
        }),
        (Shape::Became(value), Edit::Changed(_, new)) => *value == new,
        (Shape::KeyAdded(type_name), Edit::Added(value)) => tag::type_name(value) == *type_name,
        (Shape::KeyDropped, Edit::Removed(_)) => true,
        _ => false,
    }
}

fn to_places(number: f64, places: u32) -> Value {
    let scale = f64::from(10_u32.pow(places));
    if places == 0 { json!(number.round() as i64) } else { json!((number * scale).round() / scale) }
}

/// Numbers from 0.001 to 100,000, of either sign.
fn any_size(rng: &mut Rng) -> f64 {
    (1.0 + 9.0 * rng.f64()) * 10_f64.powi(rng.i32(-3..5)) * if rng.u32(..5) == 0 { -1.0 } else { 1.0 }
}

#[test]
fn each_member_of_a_cause_satisfies_its_shape() {
    let mut seen = BTreeSet::new();
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let (factor, places) = ([1.1, 0.5, 1.075, -1.0, 100.0][rng.usize(..5)], rng.u32(..4));
        let pairs = (0..rng.usize(3..30)).map(|_| {
            let (size, key) = (any_size(&mut rng), rng.u32(..3));
            let (old, new) = match if rng.u32(..8) == 0 { rng.u64(..8) } else { seed % 8 } {
                0 | 1 => (to_places(size, places), to_places(size * factor, places)),
                2 => (to_places(size, 2), to_places(size + 1.5, 2)),
                3 => (to_places(size, places), to_places(any_size(&mut rng), rng.u32(..4))),
                4 => (json!(format!("order {key} paid")), json!(format!("order {key} due"))),
                5 => (json!(size as i64), if seed % 16 == 5 { json!((size as i64).to_string()) } else { Value::Null }),
                6 => (json!({ "gone": size }), json!({ "came": any_size(&mut rng) })),
                _ => edited_pair(&mut Rng::with_seed(seed * 10 + u64::from(key))),
            };
            (json!({ "v": old }), json!({ "v": new }))
        });
        let mut all = differences(pairs.collect::<Vec<_>>());
        for cause in find(&mut all) {
            let shape = cause.shape(&all);
            seen.insert(format!("{:?}", std::mem::discriminant(&shape)));
            for Member { behavior, index } in &cause.members {
                let edit = &all[behavior][*index].edit;
                assert!(satisfies(edit, &shape), "seed {seed}: {edit:?} is not {shape:?}");
            }
        }
    }
    assert_eq!(seen.len(), 8, "every kind of shape must occur");
}

#[test]
fn a_planted_odd_value_of_any_size_is_an_outlier() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let (is_ratio, places) = (rng.bool(), rng.u32(1..3));
        let usual = |old: f64| if is_ratio { old * 1.1 } else { old + 5.0 };
        let mut pairs: Vec<_> = (1..rng.u32(12..40))
            .map(|step| f64::from(step * 10))
            .map(|old| (to_places(old, places), to_places(usual(old), places)))
            .collect();
        // The odd one has digits enough to show that it went another way, however small it is.
        let old = any_size(&mut rng);
        let new = usual(old) * [-0.7, 0.1, 0.8, 1.3, 30.0][rng.usize(..5)];
        let at = rng.usize(..pairs.len());
        pairs.insert(at, (to_places(old, 5), to_places(new, 5)));
        let mut all = differences(pairs);
        assert_eq!(find(&mut all).len(), 1, "seed {seed}");
        let outliers: Vec<_> = all.iter().filter(|(_, found)| found[0].is_outlier()).map(|(name, _)| name).collect();
        assert_eq!(outliers, [&format!("b{at:03}")], "seed {seed}: {old} → {new}");
    }
}
