//! Collects suggested rules and writes them as TOML.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::api::types::Line;
use crate::base::text::{heading, plain};
use crate::evidence::run::Evidence;
use crate::settings::config::Config;
use crate::values::json;
use crate::values::rule::{Mask, RuleSpec};

/// The behaviors that need each rule, by the rule's text.
pub struct Suggestions {
    header: &'static str,
    rules: BTreeMap<String, BTreeSet<String>>,
}

impl Suggestions {
    pub fn new(config: &Config) -> Self {
        Self { header: config.rule_header, rules: BTreeMap::new() }
    }

    pub fn add(&mut self, behavior: &str, path: &str, rule: RuleSpec) {
        let tolerance = rule.tolerance.map(|tolerance| {
            let bounds = [("abs", tolerance.abs), ("rel", tolerance.rel)].into_iter().filter(|(_, bound)| *bound > 0.0);
            format!(
                "{{ {} }}",
                bounds.map(|(name, bound)| format!("{name} = {bound:e}")).collect::<Vec<_>>().join(", ")
            )
        });
        let on = |flag: bool| if flag { Some("true".to_owned()) } else { None };
        let mask = rule.mask.map(|mask| if let Mask::Text(text) = mask { quoted(&text) } else { "true".into() });
        let except: Vec<_> = rule.except.iter().map(|time| quoted(time)).collect();
        let keys = [
            ("path", Some(quoted(path))),
            ("mask", mask),
            ("mask_as", rule.mask_as.map(|kind| quoted(kind.name()))),
            ("except", if except.is_empty() { None } else { Some(format!("[{}]", except.join(", "))) }),
            ("pattern", rule.pattern.as_deref().map(quoted)),
            ("number", on(rule.number)),
            ("keep", on(rule.keep)),
            ("unordered", on(rule.unordered)),
            ("tolerance", tolerance),
        ];
        let text = keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?))).collect();
        self.rules.entry(text).or_default().insert(behavior.to_owned());
    }

    /// Each table starts with a blank line.
    pub fn toml(&self, evidence: &Evidence) -> String {
        let table = |(rule, names): (&String, &BTreeSet<String>)| {
            let globs: Vec<_> = globs(names, evidence).iter().map(|glob| quoted(glob)).collect();
            let behaviors = if let [only] = &globs[..] { only.clone() } else { format!("[{}]", globs.join(", ")) };
            format!("\n{}\nbehaviors = {behaviors}\n{rule}", self.header)
        };
        self.rules.iter().map(table).collect()
    }

    /// Nothing at all if there are no suggestions.
    pub fn lines(&self, evidence: &Evidence, title: &str) -> Vec<Line> {
        let mut lines = if self.rules.is_empty() { Vec::new() } else { vec![vec![], vec![heading(title)]] };
        lines.extend(self.toml(evidence).lines().map(|line| vec![plain(line)]));
        lines
    }
}

/// The cases of a parametrized test run the same code, so noise in most of them is noise in all.
fn globs(names: &BTreeSet<String>, evidence: &Evidence) -> BTreeSet<String> {
    fn family(name: &str) -> Option<&str> {
        name.strip_suffix(']')?.split_once('[').map(|(family, _)| family)
    }
    let mut sizes: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
    for (name, family) in
        evidence.captures.iter().filter_map(|captured| Some((&captured.name, family(&captured.name)?)))
    {
        sizes.entry(family).or_default()[usize::from(names.contains(name))] += 1;
    }
    let glob = |name: &String| match family(name).map(|family| (family, sizes[family])) {
        Some((family, [quiet, noisy])) if noisy > 1 && noisy >= quiet => format!("{family}[*]"),
        _ => name.replace('*', "?"),
    };
    names.iter().map(glob).collect()
}

fn quoted(text: &str) -> String {
    if text.contains('\\') && !text.contains(|c: char| c == '\'' || c.is_control()) {
        return format!("'{text}'");
    }
    json::compact(&text).replace('\u{7f}', "\\u007f")
}
