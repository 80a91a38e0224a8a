//! The policy: everything that defines "the same", in the form that is committed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::hash::Digest;
use crate::settings::judge_spec;
use crate::values::json;
pub use crate::values::names::POLICY as NAME;
use crate::values::rule::{RuleSpec, is_false};

pub const FILE: &str = "policy.json";
pub const GROUP: &str = "(policy)";
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub format: u32,
    pub judge: Option<String>,
    pub rules: Vec<RuleSpec>,
    /// By the path of the file that registers them, in that file's order.
    pub code_rules: BTreeMap<String, Vec<CodeRule>>,
    pub watch: Vec<String>,
    pub unwatch: Vec<String>,
    /// The functions whose calls are behaviors.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub record: Vec<String>,
    /// Snapshot assertions capture behaviors.
    #[serde(skip_serializing_if = "is_false")]
    pub snapshots: bool,
    /// A capturing test must have run every changed line.
    #[serde(skip_serializing_if = "is_false")]
    pub require_reach: bool,
    /// None in a policy that was pinned before encoders were, or from shards that do not report them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoders: Option<BTreeSet<Encoder>>,
}

/// A function of the project's that says what is stored of a type, and so what is ignored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Encoder {
    #[serde(rename = "type")]
    pub type_name: String,
    pub file: String,
    pub code: String,
}

/// A rule registered in code, as it is pinned.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CodeRule {
    Pattern {
        pattern: String,
        replacement: String,
    },
    /// A pattern that is built at run time.
    Named {
        name: String,
        replacement: String,
    },
    Field {
        key: String,
        json: String,
    },
    NoDefaults,
}

impl CodeRule {
    /// Identifies the rule in shards and reports, in 0.3.4's words.
    pub fn label(&self, file: &str) -> String {
        match self {
            Self::Pattern { pattern, .. } => format!("register(r'{pattern}') in {file}"),
            Self::Named { name, .. } => format!("register(name='{name}') in {file}"),
            Self::Field { key, .. } => format!("register_field('{key}') in {file}"),
            Self::NoDefaults => format!("disable_defaults() in {file}"),
        }
    }

    /// The text that takes the value's place, if it is text.
    pub fn replacement(&self) -> Option<String> {
        match self {
            Self::Pattern { replacement, .. } | Self::Named { replacement, .. } => Some(replacement.clone()),
            Self::Field { json, .. } => serde_json::from_str(json).ok(),
            Self::NoDefaults => None,
        }
    }

    fn words(&self, file: &str) -> String {
        match self {
            Self::Pattern { replacement: with, .. }
            | Self::Named { replacement: with, .. }
            | Self::Field { json: with, .. } => {
                format!("{}, replacing with {with}", self.label(file))
            }
            Self::NoDefaults => self.label(file),
        }
    }
}

impl Policy {
    /// The order in which rules and globs are written means nothing, so it is not kept.
    pub fn configured(
        judge: Option<String>,
        mut rules: Vec<RuleSpec>,
        mut watch: Vec<String>,
        mut unwatch: Vec<String>,
    ) -> Self {
        rules.sort_by_cached_key(json::compact);
        rules.dedup();
        watch.sort();
        unwatch.sort();
        Self { format: FORMAT, judge, rules, watch, unwatch, ..Self::default() }
    }

    pub fn fingerprint(&self) -> Digest {
        json::fingerprint(&json::to_value(self))
    }

    /// Whether it loosens the gate in a way that 0.3.4 could not, so that no old store relies on it.
    pub fn needs_pinning(&self) -> bool {
        !self.rules.is_empty()
            || !self.unwatch.is_empty()
            || self.judge.as_deref().is_some_and(|spec| !judge_spec::predates_pinning(spec))
    }

    /// A run that left tests out may not have reached every registration. Those stay as pinned.
    pub fn keep_unreached_rules(&mut self, pinned: &Self) {
        for (file, rules) in &pinned.code_rules {
            let seen = self.code_rules.entry(file.clone()).or_default();
            let mut remaining = rules.iter();
            if seen.iter().all(|rule| remaining.any(|known| known == rule)) {
                seen.clone_from(rules);
            }
        }
        let Some(seen) = &mut self.encoders else { return };
        let types: BTreeSet<_> = seen.iter().map(|encoder| encoder.type_name.clone()).collect();
        seen.extend(pinned.encoders.iter().flatten().filter(|encoder| !types.contains(&encoder.type_name)).cloned());
    }

    pub fn without_encoders(&self) -> Self {
        Self { encoders: None, ..self.clone() }
    }

    /// One sentence for each thing that it says.
    pub fn words(&self) -> Vec<String> {
        let judge = self.judge.iter().map(|judge| format!("judge {judge} rules on semantic behaviors"));
        let code_rules = self.code_rules.iter().flat_map(|(file, rules)| rules.iter().map(|rule| rule.words(file)));
        let reach = if self.require_reach { Some("a capturing test must run every changed line".into()) } else { None };
        judge
            .chain(reach)
            .chain(
                self.record.iter().map(|function| format!("each call of {function} that a test makes is a behavior")),
            )
            .chain(if self.snapshots { Some("each snapshot assertion is a behavior".into()) } else { None })
            .chain(self.rules.iter().map(RuleSpec::label))
            .chain(code_rules)
            .chain(self.encoders.iter().flatten().map(|Encoder { type_name, file, code }| {
                format!("an encoder in {file} decides what is stored of {type_name}:\n  {}", code.replace('\n', "\n  "))
            }))
            .chain(self.watch.iter().map(|glob| format!("an edit of {glob} makes the verdict stale")))
            .chain(self.unwatch.iter().map(|glob| format!("an edit of {glob} leaves the verdict standing")))
            .collect()
    }
}
