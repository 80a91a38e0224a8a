use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::{Aligner, Difference, Edit, Step, between, words};
use crate::values::equality::ComparisonRules;
use crate::values::json::generate::edited_pair;
use crate::values::json::{self, Value};

/// Builds the new value from nothing but the old one and the differences.
fn apply(old: &Value, differences: &[&Difference], depth: usize) -> Value {
    let (here, below): (Vec<&Difference>, Vec<&Difference>) =
        differences.iter().partition(|difference| difference.path.len() == depth);
    let mut moves: &[(usize, usize)] = &[];
    for difference in here {
        match &difference.edit {
            Edit::Changed(was, new) => return Some(new.clone()).filter(|_| was == old).unwrap(),
            Edit::Reordered { moves: listed, .. } => moves = listed,
            other => panic!("{other:?} cannot stand here"),
        }
    }
    let ends_here = |difference: &Difference| {
        difference.path.len() == depth + 1
            && matches!(difference.edit, Edit::Added(_) | Edit::Removed(_) | Edit::Renamed(..))
    };
    let within = |is_mine: &dyn Fn(&Step) -> bool| {
        below.iter().copied().filter(|d| !ends_here(d) && is_mine(&d.path[depth])).collect::<Vec<_>>()
    };
    match old {
        Value::Object(fields) => {
            let updated = fields.iter().map(|(key, item)| {
                (key.clone(), apply(item, &within(&|step| *step == Step::Key(key.clone())), depth + 1))
            });
            let mut new: json::Object = updated.collect();
            for difference in below.iter().filter(|difference| ends_here(difference)) {
                let Step::Key(key) = &difference.path[depth] else { panic!("an object has keys") };
                match &difference.edit {
                    Edit::Added(value) => assert_eq!(new.insert(key.clone(), value.clone()), None),
                    Edit::Removed(value) => assert_eq!(new.remove(key).as_ref(), Some(value)),
                    Edit::Renamed(former, _) => {
                        assert_eq!(new.remove(former).map(|value| new.insert(key.clone(), value)), Some(None))
                    }
                    _ => unreachable!(),
                }
            }
            new.into()
        }
        Value::Array(items) => {
            let updated = |at: usize| {
                apply(
                    &items[at],
                    &within(&|step| matches!(step, Step::Item { old, .. } if *old == Some(at))),
                    depth + 1,
                )
            };
            let mut placed: BTreeMap<usize, Value> = moves.iter().map(|&(from, to)| (to, updated(from))).collect();
            let mut gone: BTreeSet<usize> = moves.iter().map(|&(from, _)| from).collect();
            for difference in below.iter().filter(|difference| ends_here(difference)) {
                match (&difference.path[depth], &difference.edit) {
                    (Step::Item { new: Some(at), .. }, Edit::Added(value)) => {
                        assert_eq!(placed.insert(*at, value.clone()), None)
                    }
                    (Step::Item { old: Some(at), .. }, Edit::Removed(value)) => {
                        assert!(gone.insert(*at) && items[*at] == *value)
                    }
                    other => panic!("{other:?} cannot stand in a list"),
                }
            }
            let mut new: Vec<_> = (0..items.len()).filter(|at| !gone.contains(at)).map(updated).collect();
            for (at, value) in placed {
                new.insert(at, value);
            }
            new.into()
        }
        _ => old.clone(),
    }
}

fn diff(old: &Value, new: &Value) -> Vec<Difference> {
    between(old, new, &ComparisonRules::default())
}

#[test]
fn applying_the_differences_to_the_old_value_gives_the_new_one() {
    let key_rule =
        crate::values::rule::RuleSpec { path: Some("$..*".into()), key: Some("id".into()), ..Default::default() };
    let rules = crate::values::rule::Rule::compile_all(&[key_rule]).unwrap();
    let mut kinds = BTreeSet::new();
    for seed in 0..4000 {
        let (old, new) = edited_pair(&mut Rng::with_seed(seed));
        let differences = between(&old, &new, &ComparisonRules::new(&rules[..seed as usize % 2], "a", None, &old));
        assert_eq!(apply(&old, &differences.iter().collect::<Vec<_>>(), 0), new, "seed {seed}");
        assert_eq!(differences.is_empty(), old == new, "seed {seed}");
        kinds.extend(differences.iter().map(|difference| difference.edit.kind()));
    }
    assert_eq!(kinds.len(), 5, "changed, added, removed, renamed and reordered must all occur");
}

#[test]
fn long_lists_are_aligned_in_bounded_work_and_still_apply() {
    for (seed, distinct) in [(1, 2), (2, 50), (3, 1_000_000)] {
        let mut rng = Rng::with_seed(seed);
        let old: Value = (0..3000).map(|_| rng.u32(..distinct)).collect();
        let mut new = old.as_array().unwrap().clone();
        new.insert(700, "inserted".into());
        new.remove(2500);
        let differences = diff(&old, &new.clone().into());
        assert_eq!(differences.len(), 2, "seed {seed}");
        assert_eq!(apply(&old, &differences.iter().collect::<Vec<_>>(), 0), Value::from(new));
    }
}

#[test]
fn replacing_the_differing_words_gives_the_new_text() {
    const PIECES: [&str; 8] = ["a", "bb", " ", ".", "é", "한", "\n", "0123456789012345678901234567890123456789"];
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let [old, new]: [String; 2] =
            [(); 2].map(|()| (0..rng.usize(..14)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect());
        let mut text = old.clone();
        for region in words::regions(&old, &new, &mut Aligner::default()).into_iter().rev() {
            text.replace_range(region.old, &new[region.new]);
        }
        assert_eq!(text, new, "seed {seed}");
    }
}

#[test]
fn long_sequences_are_paired_in_place_only_where_nothing_has_shifted() {
    let regions = |new: &[usize]| super::Aligner::default().regions(&(0..20_000).collect::<Vec<_>>(), new);
    let mut edited: Vec<_> = (0..20_000).collect();
    (edited[7], edited[8], edited[900]) = (50_000, 50_001, 50_002);
    assert_eq!(regions(&edited), [7..9, 900..901].map(|at| super::Region { old: at.clone(), new: at }));
    let shifted = regions(&(1..20_001).collect::<Vec<_>>());
    assert_eq!(shifted.iter().map(|region| region.old.len() + region.new.len()).sum::<usize>(), 2);
}
