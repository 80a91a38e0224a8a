//! The review of one change.

use std::collections::BTreeSet;

use super::domain::DomainMaps;
use super::shapes::Shapes;
use super::{describe, unguarded};
use crate::api::inspect::{ChangeKind, Depth};
use crate::api::types::{Line, Style};
use crate::committed::Record;
use crate::diff::{self, Analysis, unified};
use crate::error::Result;
use crate::policy::Policy;
use crate::report;
use crate::text::{faint, heading, indented, plain, span, warning};
use crate::verdict::{Change, Inspection, Sides};

pub const RENAME_ADVICE: &str = "to take a rename, the new name is approved and the old one removed";

pub struct Single<'a> {
    pub run: &'a Inspection,
    pub analysis: &'a Analysis,
    pub maps: &'a DomainMaps,
    pub max_lines: usize,
    pub unified: bool,
    /// The causes above have shown the other differences.
    pub outliers_only: bool,
}

impl Single<'_> {
    pub fn lines(&self, change: &Change, depth: Depth) -> Result<Vec<Line>> {
        let budget = if depth >= Depth::Detailed { describe::UNLIMITED } else { self.max_lines };
        let mut body = self.notes(change);
        if depth >= Depth::Detailed {
            body.extend(self.maps.rules_of(&change.name));
        }
        let differences = self.analysis.differences_of(&change.name);
        let renamed = self.analysis.renames.get(&change.name).filter(|_| !self.unified);
        match (change.kind, renamed) {
            (ChangeKind::Policy, _) => body.extend(self.policy()),
            _ if change.is_conflicted() => body.extend(self.conflict(&self.run.sides_of(change)?, budget)),
            (ChangeKind::Removed, Some(new)) => body.push(vec![plain(format!("likely renamed to `{new}`"))]),
            (ChangeKind::New, Some(old)) => {
                let same = if differences.is_empty() { ", with the same value" } else { "" };
                body.push(vec![plain(format!("likely a rename of `{old}`{same}"))]);
                body.extend(describe::differences(differences, budget));
                body.push(vec![faint(RENAME_ADVICE)]);
                body.extend(unguarded(&self.run.sides_of(change)?.masked));
            }
            (ChangeKind::Changed, _) if depth == Depth::Light => {
                let mut shapes = Shapes::default();
                differences.iter().for_each(|difference| shapes.add_difference(difference));
                body.extend(shapes.lines());
            }
            (ChangeKind::Changed, _) if self.unified => body.extend(self.unified(change, budget)?),
            (ChangeKind::Changed, _) if differences.is_empty() => {
                body.push(vec![plain("the value equals the baseline, but it has also been rejected")])
            }
            (ChangeKind::Changed, _) if self.outliers_only && depth == Depth::Standard => {
                let (explained, others): (Vec<_>, Vec<_>) =
                    differences.iter().cloned().partition(|difference| difference.cause.is_some());
                let mut shapes = Shapes::default();
                explained.iter().for_each(|difference| shapes.add_difference(difference));
                body.extend(describe::differences(&others, budget));
                body.extend(shapes.lines_under("and, as in the causes above:"));
            }
            (ChangeKind::Changed, _) => body.extend(describe::differences(differences, budget)),
            (ChangeKind::New | ChangeKind::Removed, _) => {
                let sides = self.run.sides_of(change)?;
                let style = if change.kind == ChangeKind::New { Style::Added } else { Style::Removed };
                body.extend(
                    sides
                        .new
                        .as_ref()
                        .filter(|new| new.semantic)
                        .map(|_| vec![warning("semantic: a judge may accept rewordings of this value")]),
                );
                body.extend(
                    sides
                        .new
                        .iter()
                        .chain(&sides.old)
                        .flat_map(|record| describe::whole(&record.payload, style, budget)),
                );
                body.extend(unguarded(&sides.masked));
            }
        }
        let is_judged_same = change.ruling.as_ref().is_some_and(|ruling| ruling.same);
        let (kind, name) = match renamed {
            Some(old) if change.kind == ChangeKind::New => (warning("RENAMED"), format!("{old} → {}", change.name)),
            _ if is_judged_same => (span(Style::Good, "JUDGED SAME"), change.name.clone()),
            _ => (report::kind_span(change.kind), change.name.clone()),
        };
        let title = vec![kind, heading(format!("  {name}")), faint(format!("  {}", change.label()))];
        Ok([vec![], title].into_iter().chain(body.into_iter().map(|line| indented(1, line))).collect())
    }

    fn notes(&self, change: &Change) -> Vec<Line> {
        let rejections =
            change.rejections.iter().map(|rejected| vec![span(Style::Bad, report::rejection_words(rejected))]);
        let ruling = change.ruling.iter().map(|ruling| {
            vec![faint(format!(
                "{} ruled {}: {}",
                ruling.model,
                if ruling.same { "SAME" } else { "DIFFERENT" },
                ruling.reason
            ))]
        });
        let foreign = self
            .analysis
            .foreign
            .get(&change.name)
            .map(|(old, new)| vec![warning(report::environment_words(old, new))]);
        rejections.chain(ruling).chain(foreign).collect()
    }

    fn conflict(&self, sides: &Sides, budget: usize) -> Vec<Line> {
        let mut lines = vec![vec![span(
            Style::Bad,
            "merge conflict: two branches approved different values; approving the current one resolves it",
        )]];
        for (label, side) in [("ours", &sides.old), ("theirs", &sides.rival)] {
            let Some(side) = side else { continue };
            let (title, body) =
                match sides.new.as_ref().map(|new| diff::between_records(side, new, &self.run.comparison.rules)) {
                    Some(differences) if differences.is_empty() => (
                        format!("{label}: {}, which is the current value", diff::preview(&side.payload, 80)),
                        Vec::new(),
                    ),
                    Some(differences) => {
                        (format!("{label} → the current value:"), describe::differences(&differences, budget))
                    }
                    None => (format!("{label}:"), describe::whole(&side.payload, Style::Removed, budget)),
                };
            lines.push(vec![plain(title)]);
            lines.extend(body.into_iter().map(|line| indented(1, line)));
        }
        lines
    }

    fn unified(&self, change: &Change, budget: usize) -> Result<Vec<Line>> {
        let Sides { old, new, .. } = self.run.sides_of(change)?;
        let text = unified::between(old.as_ref(), new.as_ref(), budget);
        let mut all = Shapes::default();
        if text.len() > budget {
            self.analysis.differences_of(&change.name).iter().for_each(|difference| all.add_difference(difference));
        }
        Ok(text.iter().map(|line| coloured(line)).chain(all.lines_under("every difference, by path:")).collect())
    }

    fn policy(&self) -> Vec<Line> {
        let current = &self.run.comparison.policy;
        let Some(pinned) = &self.run.committed.pinned else {
            let why = match &self.run.comparison.unpinned {
                Some(_) => "not pinned yet; the next approval pins it, and from then on a change to it needs approval",
                None if self.run.run.had_policy => {
                    "the store's policy file has been deleted; this is the policy now in use"
                }
                None => "the store has no pinned policy, and these rules take effect only once they are approved",
            };
            let defaults = vec![plain("  timestamps and UUIDs in text are masked by default")];
            return [vec![faint(why)], defaults]
                .into_iter()
                .chain(policy_change(&Policy::default(), current))
                .collect();
        };
        match &pinned.rival {
            None => policy_change(&pinned.policy, current),
            Some(rival) => [("ours", &pinned.policy), ("theirs", rival)]
                .into_iter()
                .flat_map(|(label, side)| {
                    let relation = if side == current { "is the current policy" } else { "→ the current policy:" };
                    let title = vec![span(Style::Bad, format!("merge conflict, {label} {relation}"))];
                    [title].into_iter().chain(policy_change(side, current))
                })
                .collect(),
        }
    }
}

/// What a policy says and no longer says. A rule that moved in its file shows as both.
fn policy_change(old: &Policy, new: &Policy) -> Vec<Line> {
    let (old_words, new_words) = (old.words(), new.words());
    let regions = diff::Aligner::default().regions(&old_words, &new_words);
    let gone: BTreeSet<_> = regions.iter().flat_map(|region| &old_words[region.old.clone()]).collect();
    let came = regions.iter().flat_map(|region| &new_words[region.new.clone()]);
    let lines: Vec<_> =
        gone.into_iter().map(|words| format!("- {words}")).chain(came.map(|words| format!("+ {words}"))).collect();
    if lines.is_empty() && old.format > 0 {
        let [old, new]: [Record; 2] = [old, new].map(crate::verdict::policy_record);
        return describe::differences(&diff::between_records(&old, &new, &[]), describe::UNLIMITED);
    }
    lines.iter().map(|line| coloured(line)).collect()
}

/// A line of a unified diff.
pub fn coloured(line: &str) -> Line {
    let style = match line.as_bytes().first() {
        Some(b'+') => Style::Added,
        Some(b'-') => Style::Removed,
        Some(b'?') => Style::Warning,
        Some(b'@') => Style::Faint,
        _ => Style::Plain,
    };
    vec![span(style, line)]
}
