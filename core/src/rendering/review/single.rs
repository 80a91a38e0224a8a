//! The review of one change.

use std::collections::BTreeSet;

use super::counts::PathCounts;
use super::domain::DomainMaps;
use super::{ReviewText, SEMANTIC_NOTE, describe, pieces, unguarded};
use crate::analysis::diff::{self, Difference, unified};
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{ChangeKind, Depth, LineRole};
use crate::base::api::types::{Line, Style};
use crate::base::error::Result;
use crate::base::text::{faint, heading, indented, plain, span, warning};
use crate::comparison::changes::{Change, ChangeValues, policy_record};
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::Record;
use crate::rendering::reach::hunk_words;
use crate::rendering::words::{environment_words, kind_span, newly_kept_words, rejection_words};
use crate::settings::policy::Policy;
use crate::values::json::preview;

pub const RENAME_ADVICE: &str = "a rename is accepted once the new name is approved and the old one removed";

pub struct Single<'a> {
    pub run: &'a CheckedRun,
    pub analysis: &'a Analysis,
    pub maps: &'a DomainMaps,
    pub max_lines: usize,
    pub unified: bool,
    /// The causes above have shown the other differences.
    pub outliers_only: bool,
}

impl Single<'_> {
    pub fn write(&self, change: &Change, depth: Depth, text: &mut ReviewText) -> Result<()> {
        let renamed = self.analysis.renames.get(&change.name).filter(|_| !self.unified);
        let (kind, name) = match renamed {
            Some(old) if change.kind == ChangeKind::New => (warning("RENAMED"), format!("{old} → {}", change.name)),
            _ if change.is_judged_same() => (span(Style::Good, "JUDGED SAME"), change.name.clone()),
            _ => (kind_span(change.kind), change.name.clone()),
        };
        let indent = |lines: Vec<Line>| lines.into_iter().map(|line| indented(1, line));
        text.add([vec![]]);
        text.add_as(
            LineRole::Title,
            [vec![kind, heading(format!("  {name}")), faint(format!("  {}", change.label()))]],
        );
        text.add(indent(self.notes(change)));
        if depth >= Depth::Detailed {
            text.add_as(LineRole::DomainRule, indent(self.maps.rules_of(&change.name)));
        }
        let budget = if depth >= Depth::Detailed { pieces::UNLIMITED } else { self.max_lines };
        let body = self.body(change, renamed, depth, budget)?;
        let is_counted = change.kind == ChangeKind::Changed && depth == Depth::Light;
        let is_cut = budget != pieces::UNLIMITED
            && (body.len() > budget || body != self.body(change, renamed, depth, pieces::UNLIMITED)?);
        if is_counted || is_cut {
            text.summarized.insert(change.name.clone());
        }
        text.add(indent(body));
        Ok(())
    }

    fn body(&self, change: &Change, renamed: Option<&String>, depth: Depth, budget: usize) -> Result<Vec<Line>> {
        let differences = self.analysis.differences_of(&change.name);
        Ok(match (change.kind, renamed) {
            (ChangeKind::Policy, _) => self.policy(),
            _ if change.is_conflicted() => self.conflict(&self.run.values_of(change)?, budget),
            (ChangeKind::Removed, Some(new)) => vec![vec![plain(format!("likely renamed to `{new}`"))]],
            // The rename is only a guess, so the new value is shown as that of any new behavior.
            (ChangeKind::New, Some(old)) => {
                let same = if differences.is_empty() { ", with the same value" } else { "" };
                let mut body = vec![vec![plain(format!("likely a rename of `{old}`{same}"))]];
                body.extend(describe::differences(differences, budget));
                body.extend(self.whole(change, budget)?);
                body.push(vec![faint(RENAME_ADVICE)]);
                body
            }
            (ChangeKind::Changed, _) if depth == Depth::Light => PathCounts::of_differences(differences).lines(),
            (ChangeKind::Changed, _) if self.unified => self.unified(change, budget)?,
            (ChangeKind::Changed, _) if differences.is_empty() => {
                vec![vec![plain("the value equals the baseline, but it has also been rejected")]]
            }
            (ChangeKind::Changed, _) if self.outliers_only && depth == Depth::Standard => {
                let (explained, others): (Vec<Difference>, Vec<_>) =
                    differences.iter().cloned().partition(|difference| difference.cause.is_some());
                let explained = PathCounts::of_differences(&explained).lines_under("and, as in the causes above:");
                [describe::differences(&others, budget), explained].concat()
            }
            (ChangeKind::Changed, _) => describe::differences(differences, budget),
            (ChangeKind::New | ChangeKind::Removed, _) => self.whole(change, budget)?,
        })
    }

    /// The value of a behavior that came or went.
    fn whole(&self, change: &Change, budget: usize) -> Result<Vec<Line>> {
        let values = self.run.values_of(change)?;
        let mut lines = Vec::new();
        if let Some(new) = &values.new {
            if new.semantic {
                lines.push(vec![warning(SEMANTIC_NOTE)]);
            }
            lines.extend(describe::whole(&new.payload, Style::Added, budget));
        }
        if let Some(old) = &values.old {
            lines.extend(describe::whole(&old.payload, Style::Removed, budget));
        }
        lines.extend(unguarded(&values.masked));
        Ok(lines)
    }

    fn notes(&self, change: &Change) -> Vec<Line> {
        let mut notes: Vec<_> =
            change.rejections.iter().map(|rejected| span(Style::Bad, rejection_words(rejected))).collect();
        if let Some(ruling) = &change.ruling {
            let verdict = if ruling.same { "SAME" } else { "DIFFERENT" };
            notes.push(faint(format!("{} ruled {verdict}: {}", ruling.model, ruling.reason)));
        }
        notes.extend(self.analysis.foreign.get(&change.name).map(|both| warning(environment_words(both))));
        let newly_kept = self.analysis.newly_kept.get(&change.name).into_iter().flatten();
        notes.extend(newly_kept.map(|state| warning(newly_kept_words(state))));
        if change.kind == ChangeKind::Changed {
            let suspects = &self.analysis.suspects;
            notes.extend(hunk_words(suspects, &suspects.of_behavior(&change.name)).map(faint));
        }
        notes.into_iter().map(|note| vec![note]).collect()
    }

    fn conflict(&self, sides: &ChangeValues, budget: usize) -> Vec<Line> {
        let mut lines = vec![vec![span(
            Style::Bad,
            "merge conflict: two branches approved different values; approving the current one resolves it",
        )]];
        for (label, side) in [("ours", &sides.old), ("theirs", &sides.theirs)] {
            let Some(side) = side else { continue };
            let (title, body) =
                match sides.new.as_ref().map(|new| diff::between_records(side, new, &self.run.comparison.rules)) {
                    Some(differences) if differences.is_empty() => {
                        (format!("{label}: {}, which is the current value", preview(&side.payload, 80)), Vec::new())
                    }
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
        let ChangeValues { old, new, .. } = self.run.values_of(change)?;
        let text = unified::between(old.as_ref(), new.as_ref(), budget);
        let all = PathCounts::of_differences(if text.len() > budget {
            self.analysis.differences_of(&change.name)
        } else {
            &[]
        });
        Ok(text.iter().map(|line| coloured(line)).chain(all.lines_under("every difference, by path:")).collect())
    }

    fn policy(&self) -> Vec<Line> {
        let current = &self.run.comparison.policy;
        let Some(pinned) = &self.run.committed.pinned else {
            let why = match &self.run.comparison.unpinned {
                Some(_) => {
                    "the rules for which differences do not count; the next approval pins them, and from then on a change to them needs approval"
                }
                None if self.run.manifest.had_policy => {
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
        match &pinned.theirs {
            None if self.run.comparison.unpinned.is_some() => {
                let has_none = current.encoders.iter().flatten().next().is_none();
                if has_none {
                    return vec![vec![faint(
                        "there are no encoders; the next approval pins that, and from then on a new one needs approval",
                    )]];
                }
                let why = "the encoders are not pinned yet; the next approval pins them, and from then on a change to one needs approval";
                [vec![vec![faint(why)]], policy_change(&pinned.policy, current)].concat()
            }
            None => policy_change(&pinned.policy, current),
            Some(theirs) => [("ours", &pinned.policy), ("theirs", theirs)]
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
    // An encoder's code has several lines.
    let marked = |mark: char, words: &str| words.split('\n').map(|line| format!("{mark} {line}")).collect::<Vec<_>>();
    let lines: Vec<_> = gone
        .into_iter()
        .flat_map(|words| marked('-', words))
        .chain(came.flat_map(|words| marked('+', words)))
        .collect();
    if lines.is_empty() && old.format > 0 {
        let [old, new]: [Record; 2] = [old, new].map(policy_record);
        return describe::differences(&diff::between_records(&old, &new, &[]), pieces::UNLIMITED);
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
