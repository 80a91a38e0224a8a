//! Tells noise from real change. Nothing here affects a verdict.

mod classify;
mod noise;
mod patterns;
mod remedies;
mod suggest;
mod variation;

use std::collections::BTreeMap;

use classify::{Category, Finding, checkout_path, classify, with_no_edit};
pub use noise::{diagnose_noise, diagnose_rounds};
use suggest::Suggestions;

use crate::analysis::diff::Difference;
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::Selection;
use crate::base::api::types::Line;
use crate::base::error::no_run;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{faint, heading, indented, inert_lines, plain, warning};
use crate::comparison::verdict::CheckedRun;
use crate::evidence::run::Evidence;
use crate::rendering::words::{edit_words, environment_words};
use crate::values::json::path::{Trail, each_leaf};
use crate::values::json::{Value, tag};
use crate::values::names;

const MOST_FINDINGS: usize = 20;

pub fn doctor(run: &CheckedRun, analysis: &Analysis, selection: &Selection) -> Result<Vec<Line>> {
    require_captured(&run.evidence, selection)?;
    let changes = run.comparison.changes.iter().chain(&run.comparison.judged_same);
    let changed: Vec<_> = changes
        .filter(|change| {
            change.old.is_some() && change.new.is_some() && selects(selection, &change.name, change.group.as_deref())
        })
        .collect();
    let is_unedited = run.reach().is_some_and(|reach| !reach.is_too_large) && analysis.suspects.hunks.is_empty();
    let mut lines = Vec::new();
    let mut suggestions = Suggestions::new(&run.config);
    run.each_values(&changed, |change, sides| {
        let new = sides.new.unwrap_or_default();
        let leaves = leaves_by_pattern(&new.payload);
        let mut by_pattern: BTreeMap<String, Vec<&Difference>> = BTreeMap::new();
        for difference in analysis.differences_of(&change.name).iter().filter(|difference| !difference.tolerated) {
            by_pattern.entry(difference.pattern()).or_default().push(difference);
        }
        let root = change.new.as_ref().map(|new| run.captured().probe(&new.sample)).transpose()?.and_then(|it| it.root);
        let has_root = |value: Option<&Value>| {
            value.and_then(tag::text).zip(root.as_ref()).is_some_and(|(text, root)| text.contains(root))
        };
        let mut findings = Vec::new();
        for (pattern, differences) in &by_pattern {
            for (finding, alike) in classify(differences) {
                let is_of_checkout = alike.iter().all(|it| has_root(it.edit.received()) && !has_root(it.edit.old()));
                let Finding { category, note, rule } = match finding {
                    _ if is_of_checkout => checkout_path(),
                    Finding { category: Category::Changed, .. } if is_unedited => with_no_edit(),
                    other => other,
                };
                // A mask must not swallow neighbours that held still.
                let is_narrow = leaves.get(pattern).is_some_and(|all| all.len() == alike.len())
                    || is_of_checkout
                    || rule.as_ref().is_some_and(|rule| rule.tolerance.is_some());
                let times = if alike.len() > 1 { format!(" ×{}", alike.len()) } else { String::new() };
                let mut line = vec![
                    warning(category.mark()),
                    plain(format!(" {pattern}{times}  ")),
                    heading(category.name()),
                    plain(format!(": {note}")),
                ];
                line.push(faint(format!("  {}", edit_words(&alike[0].edit, 40))));
                match rule {
                    Some(rule) if is_narrow && !new.unscrubbed && !pattern.contains("(json)") => {
                        suggestions.add(&change.name, pattern, rule)
                    }
                    Some(_) => line.push(faint("  (no rule is suggested: none would hide just this value)")),
                    None => {}
                }
                findings.push(line);
            }
        }
        lines.extend([vec![], vec![heading(&change.name)]]);
        lines
            .extend(analysis.foreign.get(&change.name).map(|both| indented(1, vec![warning(environment_words(both))])));
        let rest = findings.len().saturating_sub(MOST_FINDINGS);
        lines.extend(findings.into_iter().take(MOST_FINDINGS).map(|line| indented(1, line)));
        if rest > 0 {
            lines.push(indented(1, vec![faint(format!("and {rest} more findings"))]));
        }
        Ok(())
    })?;
    if changed.is_empty() {
        return Ok(vec![vec![plain("no approved behavior has changed, so there is nothing to diagnose")]]);
    }
    lines.extend(suggestions.lines(&run.evidence, "If the values marked ~ are noise, these rules hide them:"));
    lines.extend([
        vec![],
        vec![faint("These are guesses from one comparison. `nightward doctor --twice` shows what really varies.")],
    ]);
    Ok(inert_lines(lines))
}

fn selects(selection: &Selection, name: &str, group: Option<&str>) -> bool {
    (selection.names.is_empty() || selection.names.iter().any(|wanted| wanted == name))
        && (selection.groups.is_empty() || selection.groups.iter().any(|wanted| wanted == names::label(group)))
}

fn require_captured(evidence: &Evidence, selection: &Selection) -> Result<()> {
    if evidence.captures.is_empty() {
        return Err(no_run("there is no capture to diagnose"));
    }
    match selection.names.iter().find(|name| evidence.captured(name).is_none()) {
        Some(name) => Err(Error::new(ErrorKind::BadSelection, format!("`{name}` was not captured"))
            .hint("check the name against `nightward status`")),
        None => Ok(()),
    }
}

fn leaves_by_pattern(value: &Value) -> BTreeMap<String, Vec<&Value>> {
    let mut leaves: BTreeMap<String, Vec<&Value>> = BTreeMap::new();
    each_leaf(value, &Trail::Root, &mut |trail, leaf| leaves.entry(trail.pattern()).or_default().push(leaf));
    leaves
}
