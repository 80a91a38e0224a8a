//! Tries a rule on the changes of the last run. Nothing is written, and the verdict stays as it is.

use crate::analysis::diff::{Difference, between_records};
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{ChangeKind, RuleTrial};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::visible;
use crate::comparison::changes::ChangeValues;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::Record;
use crate::settings::config::toml_problem;
use crate::values::equality::ComparisonRules;
use crate::values::json;
use crate::values::normalize::Recipe;
use crate::values::rule::Rule;

pub fn try_rule(run: &CheckedRun, analysis: &Analysis, text: &str) -> Result<RuleTrial> {
    let spec = toml::from_str(text).map_err(|error| Error::new(ErrorKind::BadConfig, toml_problem(text, &error)))?;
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
        let recipe = Recipe { scrub: !new.unscrubbed, without_defaults: true, rules: vec![rule], code: Vec::new() };
        let apply = |record: Record| {
            recipe.apply(&json::canonical(&record.payload)).map(|(payload, _)| Record { payload, ..record })
        };
        let (old, new) = (apply(old)?, apply(new)?);
        let count = |differences: &[Difference]| differences.iter().filter(|it| !it.tolerated).count() as u32;
        let before = count(analysis.differences_of(&change.name));
        let is_hidden = old.identity().same_flags(&new.identity())
            && ComparisonRules::new(&rules, &new.name, new.group.as_deref(), &old.payload)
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
