//! Tries a rule on the changes of the last run. Nothing is written, and the verdict stays as it is.

use std::collections::BTreeSet;

use crate::analysis::diff::{Difference, between_records};
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{ChangeKind, RuleTrial};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::visible;
use crate::comparison::changes::ChangeValues;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::Record;
use crate::evidence::side::Side;
use crate::settings::config::toml_problem;
use crate::values::equality::ComparisonRules;
use crate::values::json;
use crate::values::normalize::Recipe;
use crate::values::rule::{MaskAs, Rule, RuleSpec};

pub fn try_rule(run: &CheckedRun, analysis: &Analysis, text: &str) -> Result<RuleTrial> {
    let spec = parse(text)?;
    let pinned = run.comparison.rules.iter().map(|rule| rule.spec.clone());
    let rules = Rule::compile_all(&[spec].into_iter().chain(pinned).collect::<Vec<_>>())?;
    let rule = &rules[0];
    let mut trial = RuleTrial {
        hidden: Vec::new(),
        lessened: Vec::new(),
        differences: 0,
        label: visible(&rule.label),
        toml: format!("{}\n{}\n", run.config.rule_header, text.trim()),
    };
    let reached = run
        .comparison
        .changes
        .iter()
        .filter(|change| change.kind == ChangeKind::Changed && rule.reaches(&change.name, change.group.as_deref()));
    run.each_values(&reached.collect::<Vec<_>>(), |change, ChangeValues { old, new, .. }| {
        let Some((old, new)) = old.zip(new) else { return Ok(()) };
        let (old, new) = (under_rules(old, &[rule])?, under_rules(new, &[rule])?);
        let count = |differences: &[Difference]| differences.iter().filter(|it| !it.tolerated).count() as u32;
        let before = count(analysis.differences_of(&change.name));
        let is_hidden = old.identity().same_flags(&new.identity())
            && ComparisonRules::new(&rules, &new.name, new.group.as_deref(), &old.payload)
                .with_contents(&old.contents, &new.contents)
                .equal(&old.payload, &new.payload);
        let gone = if is_hidden { before } else { before.saturating_sub(count(&between_records(&old, &new, &rules))) };
        trial.differences += gone;
        if gone > 0 {
            if is_hidden { &mut trial.hidden } else { &mut trial.lessened }.push(change.name.clone());
        }
        Ok(())
    })?;
    Ok(trial)
}

pub fn blinded_by(run: &CheckedRun, text: &str) -> Result<Vec<String>> {
    let rule = Rule::compile(&parse(text)?)?;
    let changed: BTreeSet<_> = run.comparison.changes.iter().map(|change| &change.name).collect();
    let mut blinded = Vec::new();
    for captured in &run.evidence.captures {
        if changed.contains(&captured.name) || !rule.reaches(&captured.name, captured.sample.identity.group.as_deref())
        {
            continue;
        }
        let record = run.captured().load(captured)?;
        let loosens = rule.spec.tolerance.is_some() || rule.spec.unordered;
        let is_loosened = loosens && !rule.select(&record.payload).is_empty();
        if is_loosened || under_rules(record.clone(), &[&rule])?.payload != record.payload {
            blinded.push(captured.name.clone());
        }
    }
    Ok(blinded)
}

/// A value as it would have been captured under these further rules.
pub fn under_rules(record: Record, rules: &[&Rule]) -> Result<Record> {
    // When and where a value was captured is not kept with it.
    let can_apply = |rule: &&Rule| !matches!(rule.spec.mask_as, Some(MaskAs::Time | MaskAs::Checkout));
    let rules = rules
        .iter()
        .copied()
        .filter(can_apply)
        .filter(|rule| rule.reaches(&record.name, record.group.as_deref()))
        .collect();
    let recipe = Recipe { scrub: !record.unscrubbed, without_defaults: true, rules, ..Recipe::default() };
    let (payload, _) = recipe.apply(&json::canonical(&record.payload))?;
    Ok(Record { payload, ..record })
}

fn parse(text: &str) -> Result<RuleSpec> {
    toml::from_str(text).map_err(|error| Error::new(ErrorKind::BadConfig, toml_problem(text, &error)))
}
