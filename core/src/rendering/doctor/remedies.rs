//! Finds the rules that make several captures of one behavior agree, and that hide as little as they can.
//!
//! Each rule is written for the value as it was captured, so none depends on what another leaves.

use std::collections::{BTreeMap, BTreeSet};

use super::leaves_by_pattern;
use super::variation::find_noise;
use crate::evidence::committed::Record;
use crate::evidence::side::Probe;
use crate::values::equality::ComparisonRules;
use crate::values::json::{self, Value, tag};
use crate::values::normalize::times::{self, Clock, DAY};
use crate::values::normalize::{Recipe, Setting, default_masks};
use crate::values::rule::{MaskAs, Rule, RuleSpec};

/// With more fixed times than this among moving ones, a rule could not be read.
const MOST_EXCEPTIONS: usize = 20;

/// One capture of a behavior.
pub struct Sample {
    pub record: Record,
    pub probe: Probe,
}

#[derive(PartialEq)]
pub struct Remedy {
    pub path: String,
    /// Without its selectors. An error says why there is none.
    pub rule: Result<RuleSpec, &'static str>,
}

impl Sample {
    fn bare(&self) -> &Value {
        self.probe.unmasked.as_ref().unwrap_or(&self.record.payload)
    }

    /// The value as it would be captured with these remedies. With `kept`, the default masks leave those paths alone.
    fn under(&self, remedies: &[&Remedy], kept: &BTreeSet<String>, hides_distances: bool) -> Value {
        let keeps = kept.iter().map(|path| (path, RuleSpec { keep: true, ..RuleSpec::default() }));
        let specs = remedies.iter().filter_map(|remedy| Some((&remedy.path, remedy.rule.clone().ok()?))).chain(keeps);
        let compile =
            |(path, spec): (&String, RuleSpec)| Rule::compile(&RuleSpec { path: Some(path.clone()), ..spec }).ok();
        let rules: Vec<_> = specs.filter_map(compile).collect();
        let setting = Setting { root: self.probe.root.as_deref(), clock: self.probe.clock, hides_distances };
        let recipe =
            Recipe { scrub: !self.record.unscrubbed, rules: rules.iter().collect(), setting, ..Recipe::default() };
        recipe.apply(&json::compact(self.bare())).map_or_else(|_| self.record.payload.clone(), |(value, _)| value)
    }
}

/// All captures of one behavior.
struct Captures<'a> {
    samples: &'a [Sample],
    another_day: Option<&'a Sample>,
    /// The paths that a configured rule already keeps from the default masks.
    kept: BTreeSet<String>,
}

pub fn find(samples: &[Sample], another_day: Option<&Sample>, configured: &[Rule]) -> Vec<Remedy> {
    let record = &samples[0].record;
    let masked = leaves_by_pattern(&record.payload);
    let is_kept = |leaves: &Vec<&Value>| leaves.iter().any(|leaf| leaf.as_str().and_then(default_masks).is_some());
    let kept = masked.into_iter().filter(|(_, leaves)| is_kept(leaves)).map(|(path, _)| path).collect();
    let captures = Captures { samples, another_day, kept };
    let mut remedies = captures.for_times_and_paths();

    let mut options: BTreeMap<String, Vec<Vec<RuleSpec>>> = BTreeMap::new();
    let mut others = Vec::new();
    for [first, other] in captures.pairs(&remedies.iter().collect::<Vec<_>>()) {
        let same =
            ComparisonRules::new(configured, &record.name, record.group.as_deref(), &first).equal(&first, &other);
        let mut masks: BTreeMap<String, Vec<RuleSpec>> = BTreeMap::new();
        for (path, rule) in if same { Vec::new() } else { find_noise(&first, &other) } {
            match rule {
                Ok(rule) if rule.mask.is_some() => masks.entry(path).or_default().push(rule),
                rule => add_once(&mut others, Remedy { path, rule }),
            }
        }
        for (path, rules) in masks {
            options.entry(path).or_default().push(rules);
        }
    }
    let mut masks = Vec::new();
    for (path, options) in options {
        masks.extend(captures.best_masks(&remedies, &path, &options));
    }
    // A timing may pass for float noise in one round, and not in the next.
    others.retain(|other| {
        !other.rule.as_ref().is_ok_and(|it| it.tolerance.is_some()) || masks.iter().all(|it| it.path != other.path)
    });
    remedies.extend(masks.into_iter().chain(others));
    remedies
}

/// Of two tolerances for one path, the wider stays.
fn add_once(remedies: &mut Vec<Remedy>, new: Remedy) {
    if let Some(tolerance) = new.rule.as_ref().ok().and_then(|rule| rule.tolerance) {
        let same_path = remedies.iter_mut().filter(|known| known.path == new.path);
        if let Some(known) = same_path.filter_map(|known| known.rule.as_mut().ok()?.tolerance.as_mut()).next() {
            (known.abs, known.rel) = (known.abs.max(tolerance.abs), known.rel.max(tolerance.rel));
            return;
        }
    }
    if !remedies.contains(&new) {
        remedies.push(new);
    }
}

/// The dates and times in some leaves, each with its text.
fn times_in(leaves: Option<&Vec<&Value>>) -> Vec<(String, times::Time)> {
    let texts =
        leaves.into_iter().flatten().filter(|leaf| tag::type_name(leaf) != "bytes").filter_map(|leaf| tag::text(leaf));
    texts
        .flat_map(|text| times::find(text).into_iter().map(|time| (text[time.range.clone()].to_owned(), time)))
        .collect()
}

impl Captures<'_> {
    /// The first capture beside each other one, under `remedies`.
    fn pairs(&self, remedies: &[&Remedy]) -> Vec<[Value; 2]> {
        let pair = |other: &Sample, is_another_day| {
            [&self.samples[0], other].map(|it| it.under(remedies, &self.kept, is_another_day))
        };
        let is_other = |other: &&Sample| other.bare() != self.samples[0].bare();
        let same_day = self.samples[1..].iter().filter(is_other).map(|other| pair(other, false));
        same_day.chain(self.another_day.filter(is_other).map(|other| pair(other, true))).collect()
    }

    fn for_times_and_paths(&self) -> Vec<Remedy> {
        let first = &self.samples[0];
        let all: Vec<_> =
            self.samples.iter().chain(self.another_day).map(|it| (it, leaves_by_pattern(it.bare()))).collect();
        let setting = Setting { root: first.probe.root.as_deref(), ..Setting::default() };
        let mut remedies = Vec::new();
        for (path, leaves) in &all[0].1 {
            let mut add = |rule| remedies.push(Remedy { path: path.clone(), rule: Ok(rule) });
            if leaves.iter().any(|leaf| tag::text(leaf).is_some_and(|text| setting.checkout(text).is_some())) {
                add(RuleSpec { mask_as: Some(MaskAs::Checkout), ..RuleSpec::default() });
            }
            if first.record.unscrubbed || times_in(Some(leaves)).is_empty() {
                continue;
            }
            let rounds = all.iter().map(|(sample, leaves)| Some((sample.probe.clock?, times_in(leaves.get(path)))));
            if let Some(rule) = rounds.collect::<Option<Vec<_>>>().and_then(|rounds| self.for_times(path, &rounds)) {
                add(rule);
            }
        }
        remedies
    }

    /// `rounds` has the clock and the times at `path` of each capture, with that of another day last.
    fn for_times(&self, path: &str, rounds: &[(Clock, Vec<(String, times::Time)>)]) -> Option<RuleSpec> {
        let (now, first) = &rounds[0];
        // Not every clock can be moved: a database or a shell keeps its own. So a time near now is taken to follow it.
        let holds_still = |(text, time): &&(String, times::Time)| {
            (time.shows_seconds() || time.distance(*now).abs() > DAY)
                && rounds.iter().all(|(_, times)| times.iter().any(|(other, _)| other == text))
        };
        let still: BTreeSet<_> = first.iter().filter(holds_still).map(|(text, _)| text).collect();
        if first.iter().all(|(text, _)| still.contains(text)) {
            let masked = leaves_by_pattern(&self.samples[0].record.payload);
            let is_hidden = times_in(masked.get(path)).len() < first.len();
            return if is_hidden { Some(RuleSpec { keep: true, ..RuleSpec::default() }) } else { None };
        }
        let moving = |times: &[(String, times::Time)], clock: Clock| {
            let masked =
                times.iter().filter(|(text, _)| !still.contains(text)).map(|(_, time)| time.masked(Some(clock)));
            masked.collect::<Vec<_>>()
        };
        let expected: BTreeSet<_> = moving(first, *now).into_iter().collect();
        let keeps_its_distance = |(clock, times): &(Clock, Vec<_>)| {
            let mut readings = moving(times, *clock).into_iter().zip(moving(times, *now));
            readings.all(|(by_its_clock, by_ours)| expected.contains(&by_its_clock) || expected.contains(&by_ours))
        };
        if still.len() > MOST_EXCEPTIONS || !rounds.iter().all(keeps_its_distance) {
            return None;
        }
        Some(RuleSpec {
            mask_as: Some(MaskAs::Time),
            except: still.into_iter().cloned().collect(),
            ..RuleSpec::default()
        })
    }

    /// Each of `options` quiets `path` in one pair of captures. This takes the first that does so in all of them,
    /// and lets each of its masks keep as much meaning as it can.
    fn best_masks(&self, known: &[Remedy], path: &str, options: &[Vec<RuleSpec>]) -> Vec<Remedy> {
        let remedies = |rules: &[RuleSpec]| {
            rules.iter().map(|rule| Remedy { path: path.into(), rule: Ok(rule.clone()) }).collect::<Vec<_>>()
        };
        let selector = Rule::compile(&RuleSpec { path: Some(path.into()), keep: true, ..RuleSpec::default() });
        let selected = |value: &Value| {
            let mut texts: Vec<_> = selector.iter().flat_map(|it| it.select(value)).map(json::compact).collect();
            texts.sort();
            texts
        };
        let quiets = |rules: &[RuleSpec]| {
            let pairs = self.pairs(&known.iter().chain(&remedies(rules)).collect::<Vec<_>>());
            pairs.iter().all(|[first, other]| selected(first) == selected(other))
        };
        let mut together: Vec<RuleSpec> = Vec::new();
        for rule in options.iter().flatten() {
            if !together.contains(rule) {
                together.push(rule.clone());
            }
        }
        let mut rules = options.iter().find(|rules| quiets(rules)).cloned().unwrap_or(together);
        for index in 0..rules.len() {
            let plain = rules[index].clone();
            // A pattern of numbers guards the type already, and the length of a number is seldom steady.
            let kinds: &[MaskAs] = match &plain.pattern {
                None => &[MaskAs::Time, MaskAs::Token, MaskAs::Type],
                Some(pattern) if super::patterns::is_of_tokens(pattern) => &[MaskAs::Token],
                Some(_) => &[MaskAs::Time],
            };
            let is_enough = |kind: &MaskAs| {
                rules[index] = RuleSpec { mask: None, mask_as: Some(*kind), ..plain.clone() };
                quiets(&rules)
            };
            if !kinds.iter().any(is_enough) {
                rules[index] = plain;
            }
        }
        remedies(&rules)
    }
}
