//! Tells noise from real change. Nothing here affects a verdict.

mod classify;
mod noise;
mod patterns;
mod suggest;
mod variation;

use std::collections::BTreeMap;

use classify::{Finding, classify};
pub use noise::diagnose_noise;
use suggest::Suggestions;

use crate::api::inspect::Selection;
use crate::api::types::Line;
use crate::diff::Difference;
use crate::error::{Error, ErrorKind, Result};
use crate::json::Value;
use crate::json::path::{Trail, each_leaf};
use crate::run::{Evidence, no_run};
use crate::text::{faint, heading, indented, plain, warning};
use crate::verdict::Inspection;
use crate::{names, report};

const MOST_FINDINGS: usize = 20;

impl Inspection {
    pub fn doctor(&self, selection: &Selection) -> Result<Vec<Line>> {
        require_captured(&self.evidence, selection)?;
        let analysis = self.analysis()?;
        let changes = self.comparison.changes.iter().chain(&self.comparison.judged_same);
        let changed: Vec<_> = changes
            .filter(|change| {
                change.old.is_some()
                    && change.new.is_some()
                    && selects(selection, &change.name, change.group.as_deref())
            })
            .collect();
        let mut lines = Vec::new();
        let mut suggestions = Suggestions::new(&self.config);
        self.each_sides(&changed, |change, sides| {
            let new = sides.new.unwrap_or_default();
            let leaves = leaves_by_pattern(&new.payload);
            let mut by_pattern: BTreeMap<String, Vec<&Difference>> = BTreeMap::new();
            for difference in analysis.differences_of(&change.name).iter().filter(|difference| !difference.tolerated) {
                by_pattern.entry(difference.pattern()).or_default().push(difference);
            }
            let mut findings = Vec::new();
            for (pattern, differences) in &by_pattern {
                for (Finding { category, note, rule }, alike) in classify(differences) {
                    // A mask must not swallow neighbours that held still.
                    let is_narrow = leaves.get(pattern).is_some_and(|all| all.len() == alike.len())
                        || rule.as_ref().is_some_and(|rule| rule.tolerance.is_some());
                    let times = if alike.len() > 1 { format!(" ×{}", alike.len()) } else { String::new() };
                    let mut line = vec![
                        warning(category.mark()),
                        plain(format!(" {pattern}{times}  ")),
                        heading(category.name()),
                        plain(format!(": {note}")),
                    ];
                    line.push(faint(format!("  {}", alike[0].edit.words(40))));
                    match rule {
                        Some(rule) if is_narrow && !new.unscrubbed && !pattern.contains("(json)") => {
                            suggestions.add(&change.name, pattern, rule)
                        }
                        Some(_) => line.push(faint(
                            "  (no rule: it would hide values that did not move, or cannot reach this one)",
                        )),
                        None => {}
                    }
                    findings.push(line);
                }
            }
            lines.extend([vec![], vec![heading(&change.name)]]);
            lines.extend(
                analysis
                    .foreign
                    .get(&change.name)
                    .map(|(old, new)| indented(1, vec![warning(report::environment_words(old, new))])),
            );
            let rest = findings.len().saturating_sub(MOST_FINDINGS);
            lines.extend(findings.into_iter().take(MOST_FINDINGS).map(|line| indented(1, line)));
            lines.extend((rest > 0).then(|| indented(1, vec![faint(format!("and {rest} more findings"))])));
            Ok(())
        })?;
        if changed.is_empty() {
            return Ok(vec![vec![plain("no approved behavior has changed, so there is nothing to diagnose")]]);
        }
        lines.extend(suggestions.lines(&self.evidence, "If the values marked ~ are noise, these rules quiet them:"));
        lines.extend([
            vec![],
            vec![faint("These are guesses from one comparison. `nightward doctor --twice` shows what really varies.")],
        ]);
        Ok(lines)
    }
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
