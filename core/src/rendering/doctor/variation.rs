//! Finds where two values of one behavior vary, and the narrowest rule for each place.

use std::collections::BTreeSet;

use super::classify::{is_hash_key, noise_tolerance};
use super::{leaves_by_pattern, patterns};
use crate::values::json::path::Trail;
use crate::values::json::{self, Value, tag};
use crate::values::normalize::{UUID, default_masks};
use crate::values::rule::{RuleSpec, Tolerance};

/// Words or markup of more bytes than this are a result, even if a part of them varies.
const LONG_TEXT: usize = 80;

/// A path pattern, and the rule for it or why there is none.
type Noise = (String, Result<RuleSpec, &'static str>);

fn sorted<'v>(values: &[&'v Value]) -> Vec<&'v Value> {
    let mut values = values.to_vec();
    values.sort_by_cached_key(json::compact);
    values
}

pub fn steady_but_masked(payload: &Value, first: &Value, second: &Value) -> Vec<String> {
    let [masked, first, second] = [payload, first, second].map(leaves_by_pattern);
    let has_uuid = |value: &&Value| value.as_str().and_then(default_masks).is_some_and(|(text, _)| text.contains(UUID));
    let is_steady = |(pattern, values): &(String, Vec<&Value>)| {
        let agrees = |other: Option<&Vec<&Value>>| other.map(|other| sorted(other) == sorted(values));
        values.iter().any(has_uuid)
            && agrees(second.get(pattern)) == Some(true)
            && agrees(masked.get(pattern)) == Some(false)
    };
    first.into_iter().filter(is_steady).map(|(pattern, _)| pattern).collect()
}

/// The paths of random UUIDs, if any of them occurs twice.
pub fn referring_uuids(payload: &Value, first: &Value, second: &Value) -> Vec<String> {
    let [masked, mut first, second] = [payload, first, second].map(leaves_by_pattern);
    let is_uuid = |value: &&Value| value.as_str().and_then(default_masks).is_some_and(|(text, _)| text == UUID);
    let is_masked =
        |pattern: &String| masked.get(pattern).is_some_and(|values| values.iter().all(|value| **value == UUID));
    first.retain(|pattern, values| {
        values.iter().all(is_uuid) && is_masked(pattern) && second.get(pattern) != Some(values)
    });
    let all = sorted(&first.values().flatten().copied().collect::<Vec<_>>());
    if all.array_windows().any(|[a, b]| a == b) { first.into_keys().collect() } else { Vec::new() }
}

/// Looks at the values of each path regardless of position, so that order is a separate question.
pub fn find_noise(first: &Value, second: &Value) -> Vec<Noise> {
    let [a, b] = [first, second].map(leaves_by_pattern);
    let mut found = Vec::new();
    let mut varying = BTreeSet::new();
    for pattern in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
        let outcomes = match (a.get(pattern), b.get(pattern)) {
            (Some(a), Some(b)) if sorted(a) == sorted(b) => continue,
            (Some(a), Some(b)) if a.len() == b.len() => explain(pattern, a, b),
            _ => vec![Err("the keys or the number of items vary; capture a part that does not vary")],
        };
        let paths = if outcomes == [Ok(patterns::whole_mask())] {
            narrowed(pattern, first, second)
        } else {
            Some(vec![pattern.clone()])
        };
        match paths {
            Some(paths) => found.extend(
                paths.into_iter().flat_map(|path| outcomes.iter().map(move |outcome| (path.clone(), outcome.clone()))),
            ),
            None => found.push((
                pattern.clone(),
                Err("only some of these values vary, and a mask would hide the others; write a rule with a filter"),
            )),
        }
        varying.insert(pattern.as_str());
    }
    let mut unordered = BTreeSet::new();
    find_unordered(first, second, &Trail::Root, &varying, &mut unordered);
    found.extend(unordered.into_iter().map(|path| (path, Ok(RuleSpec { unordered: true, ..RuleSpec::default() }))));
    if found.is_empty() {
        found.push(("$".into(), Err("values change places between items; sort or round them in the test")));
    }
    found
}

fn explain(pattern: &str, first: &[&Value], second: &[&Value]) -> Vec<Result<RuleSpec, &'static str>> {
    let numbers = |values: &[&Value]| {
        let mut numbers = values
            .iter()
            .filter(|value| !value.is_null())
            .map(|value| tag::magnitude(value))
            .collect::<Option<Vec<_>>>()?;
        numbers.sort_by(f64::total_cmp);
        Some(numbers)
    };
    let wider = |all: Tolerance, (a, b)| {
        noise_tolerance(a, b).map(|one| Tolerance::of_numbers(all.abs.max(one.abs), all.rel.max(one.rel)))
    };
    let tolerance = numbers(first).zip(numbers(second)).and_then(|(a, b)| {
        a.into_iter().zip(b).filter(|(a, b)| a.to_bits() != b.to_bits()).try_fold(Tolerance::default(), wider)
    });
    if let Some(tolerance) = tolerance.filter(|tolerance| *tolerance != Tolerance::default()) {
        return vec![Ok(RuleSpec { tolerance: Some(tolerance), ..RuleSpec::default() })];
    }
    if first.iter().any(|value| tag::file(value).is_some()) {
        return vec![Err(
            "this file varies, and a mask would leave it unguarded; make it steady, or give an image a tolerance",
        )];
    }
    let field = pattern.trim_end_matches("[*]").trim_end_matches("']");
    if is_hash_key(field) {
        return vec![Err(
            "the content behind this hash varies, and a mask would leave it unguarded; capture the content itself",
        )];
    }
    let is_id_field = ["Id", "ID", "Ids", ".id", "_id", "-id", ".ids", "_ids"].iter().any(|end| field.ends_with(end));
    let is_id = |value: &&Value| {
        matches!(tag::type_name(value), "uuid" | "null")
            || (is_id_field && matches!(tag::type_name(value), "integer" | "text"))
    };
    if first.iter().chain(second).all(is_id) {
        return vec![Ok(RuleSpec { number: true, ..RuleSpec::default() })];
    }
    let texts = |values: &[&Value]| {
        let readable = values
            .iter()
            .filter(|value| !value.is_null())
            .map(|value| tag::text(value).filter(|_| matches!(tag::type_name(value), "text" | "path")));
        readable.map(|text| text.map(str::to_owned)).collect::<Option<Vec<_>>>()
    };
    if let Some((a, b)) = texts(first).zip(texts(second)) {
        let words = |texts: &[String]| {
            let mut words: Vec<_> =
                texts.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric())).map(str::to_owned).collect();
            words.sort();
            words
        };
        if words(&a) == words(&b) {
            return vec![Err(
                "the same words in another order; sort them in the code, since a mask would hide them all",
            )];
        }
        let is_long =
            a.iter().chain(&b).any(|text| text.contains('\n') || (text.len() > LONG_TEXT && text.contains([' ', '<'])));
        if let Some(rules) = patterns::infer(a, b).filter(|rules| !rules.is_empty()) {
            return rules.into_iter().map(Ok).collect();
        }
        if is_long {
            return vec![Err(
                "no narrow mask fits what varies in this text, and a whole one would leave it unguarded; make it steady",
            )];
        }
    }
    vec![Ok(patterns::whole_mask())]
}

/// Paths that select the varying values of `pattern`, and none that hold still.
fn narrowed(pattern: &str, first: &Value, second: &Value) -> Option<Vec<String>> {
    let [a, b] = [first, second].map(|value| {
        let mut leaves = Vec::new();
        json::path::each_leaf(value, &Trail::Root, &mut |trail, leaf| {
            if trail.pattern() == pattern {
                leaves.push((trail.exact(), leaf));
            }
        });
        leaves
    });
    let again: foldhash::HashSet<_> = b.iter().map(|(_, leaf)| *leaf).collect();
    let (steady, varying): (Vec<_>, Vec<_>) = a.iter().partition(|(_, leaf)| again.contains(leaf));
    // Rounded timings agree by chance. They are known by being like those that do not.
    let sizes = || varying.iter().filter_map(|(_, leaf)| tag::magnitude(leaf));
    let is_like_the_rest = |leaf: &Value| {
        varying.iter().all(|(_, other)| tag::type_name(other) == tag::type_name(leaf))
            && tag::magnitude(leaf).is_some_and(|size| {
                size == 0.0
                    || (varying.len() >= steady.len() && sizes().any(|other| (0.1..10.0).contains(&(size / other))))
            })
    };
    if steady.iter().all(|(_, leaf)| is_like_the_rest(leaf)) {
        return Some(vec![pattern.to_owned()]);
    }
    if let Some((list, within)) = pattern.rsplit_once("[*]").filter(|_| steady.iter().all(|(_, leaf)| leaf.is_null())) {
        return Some(vec![format!("{list}[?@{within} != null]{within}")]);
    }
    let keeps_positions = !pattern.contains("['!")
        && a.iter()
            .zip(&b)
            .all(|((path, leaf), (other_path, other))| path == other_path && (leaf == other || !again.contains(*leaf)));
    if !keeps_positions || !(1..=20).contains(&varying.len()) {
        return None;
    }
    Some(varying.iter().map(|(path, _)| path.clone()).collect())
}

/// A text that is equal for values that differ only in order and at the `varying` paths.
fn essence(value: &Value, trail: &Trail, varying: &BTreeSet<&str>) -> String {
    match value {
        Value::Array(items) if !items.is_empty() => {
            let mut essences: Vec<_> = items
                .iter()
                .enumerate()
                .map(|(index, item)| essence(item, &trail.item(items, index), varying))
                .collect();
            if !trail.is_row(items) {
                essences.sort();
            }
            format!("[{}]", essences.join(","))
        }
        Value::Object(object) if !object.is_empty() && !tag::is_opaque(value) => {
            let fields =
                object.iter().map(|(key, item)| format!("{key:?}:{}", essence(item, &Trail::Key(trail, key), varying)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
        }
        _ if varying.contains(trail.pattern().as_str()) => String::new(),
        _ => json::compact(value),
    }
}

fn find_unordered(
    first: &Value,
    second: &Value,
    trail: &Trail,
    varying: &BTreeSet<&str>,
    found: &mut BTreeSet<String>,
) {
    match (first, second) {
        _ if first == second => {}
        (Value::Object(first), Value::Object(second)) => {
            for (key, (a, b)) in first.iter().filter_map(|(key, a)| Some((key, (a, second.get(key)?)))) {
                find_unordered(a, b, &Trail::Key(trail, key), varying, found);
            }
        }
        (Value::Array(first), Value::Array(second)) if trail.is_row(first) => {
            for (index, (a, b)) in first.iter().zip(second).enumerate() {
                find_unordered(a, b, &Trail::Column(trail, index), varying, found);
            }
        }
        (Value::Array(first), Value::Array(second)) => {
            let inner = Trail::Index(trail, 0);
            let [mut a, mut b] = [first, second]
                .map(|items| items.iter().map(|item| (essence(item, &inner, varying), item)).collect::<Vec<_>>());
            let agree = |a: &[(String, &Value)], b: &[(String, &Value)]| {
                a.iter().map(|(essence, _)| essence).eq(b.iter().map(|(essence, _)| essence))
            };
            if !agree(&a, &b) {
                for items in [&mut a, &mut b] {
                    items.sort_by(|(essence, _), (other, _)| essence.cmp(other));
                }
                if !agree(&a, &b) {
                    return;
                }
                // The engine sorts these itself, once their random parts are masked.
                if !matches!(trail, Trail::Key(_, tag::SET | tag::MAP)) {
                    found.insert(trail.pattern());
                }
            }
            for ((_, a), (_, b)) in a.iter().zip(&b) {
                find_unordered(a, b, &inner, varying, found);
            }
        }
        _ => {}
    }
}
