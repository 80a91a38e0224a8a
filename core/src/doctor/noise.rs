//! Finds what really varies between two captures of unchanged code.

use std::collections::BTreeSet;

use super::classify::{is_hash_key, noise_tolerance};
use super::suggest::Suggestions;
use super::{leaves_by_pattern, patterns, require_captured, selects};
use crate::api::inspect::{Diagnosis, Selection};
use crate::api::types::ConfigFile;
use crate::committed::Committed;
use crate::config::Config;
use crate::equality::Lens;
use crate::error::{Error, ErrorKind, Result};
use crate::json::path::Trail;
use crate::json::{self, Value, tag};
use crate::normalize::default_masks;
use crate::rule::{Rule, RuleSpec, Tolerance};
use crate::run::{self, Batch, Evidence};
use crate::store::Files;
use crate::text::{counted, heading, indented, plain, some_of, warning};
use crate::verdict::Reader;

/// A path pattern, and the rule for it or why there is none.
type Noise = (String, std::result::Result<RuleSpec, &'static str>);

pub fn diagnose_noise(
    files: &Files,
    config: Option<&ConfigFile>,
    folders: [&str; 2],
    selection: &Selection,
) -> Result<Diagnosis> {
    let config = Config::read(config)?;
    let (rules, suites) = (Rule::compile_all(&config.policy.rules)?, config.suite_names());
    let baseline = Committed::load(files, &[])?.baseline;
    let [first, second] = folders.map(|folder| {
        let batches: Vec<_> = suites
            .iter()
            .map(|suite| Some(suite.as_str()))
            .chain([None])
            .map(|suite| Batch::new(folder, suite))
            .collect();
        Evidence::gather(files, &run::list(files, &batches)?, &suites, &rules, &baseline, false)
    });
    let runs = [first?, second?];
    for evidence in &runs {
        require_captured(evidence, selection)?;
        if let Some(problem) = evidence.problems.first() {
            return Err(Error::new(ErrorKind::NoRun, problem).hint("fix that, then try again"));
        }
    }
    let [mut noisy, mut kept, mut numbered] = [(); 3].map(|()| Suggestions::new(&config));
    let mut masks_a_date = false;
    let mut lines = Vec::new();
    let (mut compared, mut varying) = (0, 0);
    for name in runs[0]
        .captures
        .iter()
        .filter(|captured| selects(selection, &captured.name, captured.sample.identity.group.as_deref()))
        .map(|captured| &captured.name)
    {
        let [Some(first), Some(second)] = [&runs[0], &runs[1]]
            .map(|evidence| Some((Reader { files, evidence, rules: &rules }, evidence.captured(name)?)))
        else {
            continue;
        };
        let [a, b] = [&first, &second].map(|(reader, captured)| reader.received(captured, &captured.sample));
        let (a, b) = (a?, b?);
        compared += 1;
        if let (Some(bare_a), Some(bare_b)) = (first.0.unmasked(&first.1.sample)?, second.0.unmasked(&second.1.sample)?)
        {
            for path in referring_uuids(&a.payload, &bare_a, &bare_b) {
                numbered.add(name, &path, RuleSpec { number: true, ..RuleSpec::default() });
            }
            steady_but_masked(&a.payload, &bare_a, &bare_b)
                .iter()
                .for_each(|path| kept.add(name, path, RuleSpec { keep: true, ..RuleSpec::default() }));
        }
        if Lens::new(&rules, name, a.group.as_deref(), &a.payload).equal(&a.payload, &b.payload) {
            continue;
        }
        varying += 1;
        let dates = |value| {
            leaves_by_pattern(value)
                .into_values()
                .flatten()
                .filter(|leaf| tag::type_name(leaf) == "datetime")
                .collect::<Vec<_>>()
        };
        masks_a_date |= dates(&a.payload) != dates(&b.payload);
        lines.extend([vec![], vec![heading(name)]]);
        for (path, outcome) in find_noise(&a.payload, &b.payload) {
            let outcome = outcome.and_then(|rule| {
                if a.unscrubbed && (rule.mask.is_some() || rule.number) {
                    Err("varies, but scrub=False turns masks off")
                } else {
                    Ok(rule)
                }
            });
            let words = outcome.as_ref().map_or_else(warning, |rule| plain(symptom(rule)));
            let line = indented(1, vec![plain(format!("{path}  ")), words]);
            lines.extend((lines.last() != Some(&line)).then_some(line));
            let is_known = |rule: &RuleSpec| {
                rules.iter().any(|known| {
                    known.reaches(name, a.group.as_deref())
                        && known.spec.path.as_ref() == Some(&path)
                        && known.spec.tolerance.is_some()
                        && known.spec.tolerance == rule.tolerance
                })
            };
            outcome.into_iter().filter(|rule| !is_known(rule)).for_each(|rule| noisy.add(name, &path, rule));
        }
    }
    lines.insert(
        0,
        vec![heading(format!(
            "{varying} of {} varied between two captures of the same code",
            counted(compared, "behavior")
        ))],
    );
    let once = [0, 1].into_iter().flat_map(|run| {
        runs[run]
            .captures
            .iter()
            .map(|captured| &captured.name)
            .filter(|name| runs[1 - run].captured(name).is_none())
            .collect::<Vec<_>>()
    });
    let once = some_of(once, 10);
    lines.extend(
        (!once.is_empty())
            .then(|| vec![warning(format!("captured only once, so the name or the test varies: {once}"))]),
    );
    lines.extend(noisy.lines(&runs[0], "Rules for what varied:"));
    let caution = "A mask on a time that is set from the clock, such as a due date, also hides how far ahead it is. Capture that distance too.";
    lines.extend(masks_a_date.then(|| [vec![], vec![warning(caution)]]).into_iter().flatten());
    lines.extend(numbered.lines(
        &runs[0],
        "These UUIDs refer to each other, and the default mask hides which is which. Guard that with:",
    ));
    lines.extend(
        kept.lines(&runs[0], "Masked by default but steady. Unless they follow today's date, guard them with:"),
    );
    Ok(Diagnosis { lines, rules: noisy.toml(&runs[0]) })
}

fn symptom(rule: &RuleSpec) -> &'static str {
    match rule {
        RuleSpec { unordered: true, .. } => "the order varies",
        RuleSpec { number: true, .. } => "a random id",
        RuleSpec { tolerance: Some(_), .. } => "float noise",
        RuleSpec { pattern: Some(_), .. } => "part of the text varies",
        _ => "the value varies",
    }
}

fn sorted<'v>(values: &[&'v Value]) -> Vec<&'v Value> {
    let mut values = values.to_vec();
    values.sort_by_cached_key(json::compact);
    values
}

fn steady_but_masked(payload: &Value, first: &Value, second: &Value) -> Vec<String> {
    let [masked, first, second] = [payload, first, second].map(leaves_by_pattern);
    let is_steady = |(pattern, values): &(String, Vec<&Value>)| {
        let agrees = |other: Option<&Vec<&Value>>| other.map(|other| sorted(other) == sorted(values));
        values.iter().any(|value| value.as_str().and_then(default_masks).is_some())
            && agrees(second.get(pattern)) == Some(true)
            && agrees(masked.get(pattern)) == Some(false)
    };
    first.into_iter().filter(is_steady).map(|(pattern, _)| pattern).collect()
}

/// The paths of random UUIDs, if any of them occurs twice.
fn referring_uuids(payload: &Value, first: &Value, second: &Value) -> Vec<String> {
    let [masked, mut first, second] = [payload, first, second].map(leaves_by_pattern);
    let is_uuid = |value: &&Value| value.as_str().and_then(default_masks).is_some_and(|(text, _)| text == "<UUID>");
    let is_masked =
        |pattern: &String| masked.get(pattern).is_some_and(|values| values.iter().all(|value| **value == "<UUID>"));
    first.retain(|pattern, values| {
        values.iter().all(is_uuid) && is_masked(pattern) && second.get(pattern) != Some(values)
    });
    let all = sorted(&first.values().flatten().copied().collect::<Vec<_>>());
    if all.array_windows().any(|[a, b]| a == b) { first.into_keys().collect() } else { Vec::new() }
}

/// Looks at the values of each path regardless of position, so that order is a separate question.
fn find_noise(first: &Value, second: &Value) -> Vec<Noise> {
    let [a, b] = [first, second].map(leaves_by_pattern);
    let mut found = Vec::new();
    let mut varying = BTreeSet::new();
    for pattern in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
        let outcomes = match (a.get(pattern), b.get(pattern)) {
            (Some(a), Some(b)) if sorted(a) == sorted(b) => continue,
            (Some(a), Some(b)) if a.len() == b.len() => explain(pattern, a, b),
            _ => vec![Err("the keys or the number of items vary; capture a part that holds still")],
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

fn explain(pattern: &str, first: &[&Value], second: &[&Value]) -> Vec<std::result::Result<RuleSpec, &'static str>> {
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
        noise_tolerance(a, b).map(|one| Tolerance { abs: all.abs.max(one.abs), rel: all.rel.max(one.rel) })
    };
    let tolerance = numbers(first).zip(numbers(second)).and_then(|(a, b)| {
        a.into_iter().zip(b).filter(|(a, b)| a.to_bits() != b.to_bits()).try_fold(Tolerance::default(), wider)
    });
    if let Some(tolerance) = tolerance.filter(|tolerance| *tolerance != Tolerance::default()) {
        return vec![Ok(RuleSpec { tolerance: Some(tolerance), ..RuleSpec::default() })];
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
        if let Some(rules) = patterns::infer(a, b).filter(|rules| !rules.is_empty()) {
            return rules.into_iter().map(Ok).collect();
        }
    }
    vec![Ok(patterns::whole_mask())]
}

/// Paths that select the varying values of `pattern`, and none that hold still.
fn narrowed(pattern: &str, first: &Value, second: &Value) -> Option<Vec<String>> {
    let [a, b] = [first, second].map(|value| {
        let mut leaves = Vec::new();
        json::path::each_leaf(value, &Trail::Root, &mut |trail, leaf| {
            leaves.extend((trail.pattern() == pattern).then(|| (trail.exact(), leaf)))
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
    let keeps_positions =
        !pattern.contains("['!") && a.iter().zip(&b).all(|(a, b)| a == b || (a.0 == b.0 && !again.contains(a.1)));
    (keeps_positions && (1..=20).contains(&varying.len()))
        .then(|| varying.iter().map(|(path, _)| path.clone()).collect())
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
        Value::Object(object) if !object.is_empty() && tag::scalar(value).is_none() => {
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
            first
                .iter()
                .zip(second)
                .enumerate()
                .for_each(|(index, (a, b))| find_unordered(a, b, &Trail::Column(trail, index), varying, found));
        }
        (Value::Array(first), Value::Array(second)) => {
            let inner = Trail::Index(trail, 0);
            let [mut a, mut b] = [first, second]
                .map(|items| items.iter().map(|item| (essence(item, &inner, varying), item)).collect::<Vec<_>>());
            let agree = |a: &[(String, &Value)], b: &[(String, &Value)]| {
                a.iter().map(|item| &item.0).eq(b.iter().map(|item| &item.0))
            };
            if !agree(&a, &b) {
                [&mut a, &mut b].into_iter().for_each(|items| items.sort_by(|x, y| x.0.cmp(&y.0)));
                if !agree(&a, &b) {
                    return;
                }
                // The engine sorts these itself, once their random parts are masked.
                if !matches!(trail, Trail::Key(_, tag::SET | tag::MAP)) {
                    found.insert(trail.pattern());
                }
            }
            a.iter().zip(&b).for_each(|(a, b)| find_unordered(a.1, b.1, &inner, varying, found));
        }
        _ => {}
    }
}
