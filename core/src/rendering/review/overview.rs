//! The top of a review: outliers, then causes.

use std::collections::{BTreeMap, BTreeSet};

use super::counts::PathCounts;
use super::describe::{self, LINES_OF_AN_EXAMPLE};
use super::fields;
use super::pieces::UNLIMITED;
use crate::analysis::causes::Cause;
use crate::analysis::diff::{Difference, Edit, Step};
use crate::analysis::explanation::Analysis;
use crate::base::api::types::{Line, Style};
use crate::base::text::{counted, cut, faint, heading, indented, plain, some_of, span};
use crate::comparison::changes::Change;
use crate::rendering::reach::hunk_line;
use crate::rendering::words::shape_words;

pub const MOST_OUTLIERS: usize = 15;
const MOST_CAUSES: usize = 20;

/// A difference, and the change that has it.
#[derive(Clone, Copy)]
struct Found<'a> {
    change: &'a Change,
    difference: &'a Difference,
}

#[derive(Default)]
pub struct Overview<'a> {
    pub lines: Vec<Line>,
    /// The changes with differences that are cut short, or only counted by path.
    pub counted: BTreeSet<&'a str>,
}

/// `below` names the behaviors whose diffs follow. All else about `changes` is accounted for here.
/// Each cause gets `examples` of its members. With a `focus`, other causes are only counted by path.
pub fn of<'a>(
    analysis: &'a Analysis,
    changes: &[&'a Change],
    below: &BTreeSet<&str>,
    focus: &[String],
    examples: usize,
) -> Overview<'a> {
    let mut members: Vec<Vec<Found>> = vec![Vec::new(); analysis.causes.len()];
    let (mut outliers, mut rest) = (Vec::new(), Vec::new());
    for &change in changes {
        for difference in analysis.differences_of(&change.name) {
            let list = match difference.cause {
                Some(cause) => &mut members[cause],
                None if difference.tolerated => &mut rest,
                None => &mut outliers,
            };
            list.push(Found { change, difference });
        }
    }
    let causes = analysis.causes.iter().zip(members).filter(|(_, members)| !members.is_empty());
    let (mut causes, aside): (Vec<_>, Vec<_>) =
        causes.partition(|(cause, _)| focus.is_empty() || focus.contains(&cause.id));
    // Joined causes follow the largest of them.
    let place: BTreeMap<_, _> = analysis.causes.iter().map(|cause| cause.id.as_str()).zip(0..).collect();
    causes
        .sort_by_cached_key(|(cause, _)| place[analysis.joined_with(&cause.id).first().unwrap_or(&cause.id.as_str())]);
    if causes.is_empty() && changes.iter().all(|change| below.contains(change.name.as_str())) {
        return Overview::default();
    }

    describe::sort_by_oddness(&mut outliers, |found| found.difference);
    let mut lines = outlier_lines(analysis, &outliers);
    if !causes.is_empty() {
        let mut title = vec![heading("Causes")];
        if causes.len() > MOST_CAUSES {
            title.push(faint(format!("  the {MOST_CAUSES} largest of {}", causes.len())));
        }
        lines.extend([vec![], title]);
    }
    for (cause, members) in causes.iter().take(MOST_CAUSES) {
        let joined = analysis.joined_with(&cause.id);
        if joined.first() == Some(&cause.id.as_str()) {
            let behaviors = counted(cause.behaviors().count(), "behavior");
            lines.push(indented(1, vec![faint(format!("together in the same {behaviors}: {}", some_of(joined, 10)))]));
        }
        lines.extend(cause_lines(analysis, cause, members, examples));
    }

    rest.extend(outliers.iter().skip(MOST_OUTLIERS));
    rest.extend(causes.iter().skip(MOST_CAUSES).chain(&aside).flat_map(|(_, members)| members));
    rest.retain(|found| !below.contains(found.change.name.as_str()));
    if !rest.is_empty() {
        lines.extend([vec![], vec![heading("The other differences, by path")]]);
        let counts = PathCounts::of_differences(rest.iter().map(|found| found.difference));
        lines.extend(counts.lines().into_iter().map(|line| indented(1, line)));
    }
    rest.retain(|found| !found.difference.tolerated);
    rest.extend(outliers.iter().take(MOST_OUTLIERS).filter(|found| is_cut(found)));
    for (_, members) in causes.iter().take(MOST_CAUSES) {
        if members.iter().take(examples).any(is_cut) {
            rest.extend(members);
        } else if adds_various_values(members) {
            rest.extend(members.iter().skip(examples));
        }
    }
    let counted = rest.iter().map(|found| found.change.name.as_str()).filter(|name| !below.contains(name));
    Overview { lines, counted: counted.collect() }
}

fn is_cut(found: &Found) -> bool {
    describe::one(found.difference, LINES_OF_AN_EXAMPLE) != describe::one(found.difference, UNLIMITED)
}

/// Such a cause's words do not say what each member's new value is.
fn adds_various_values(members: &[Found]) -> bool {
    let first = &members[0].difference.edit;
    members.iter().any(|found| matches!(&found.difference.edit, added @ Edit::Added(_) if added != first))
}

fn outlier_lines(analysis: &Analysis, outliers: &[Found]) -> Vec<Line> {
    if outliers.is_empty() {
        return Vec::new();
    }
    let which = if outliers.len() > MOST_OUTLIERS { format!("; the {MOST_OUTLIERS} oddest") } else { String::new() };
    let count = faint(format!("  {} in no cause{which}", counted(outliers.len(), "difference")));
    let mut lines = vec![vec![], vec![heading("Outliers"), count]];
    for found in outliers.iter().take(MOST_OUTLIERS) {
        let mut example = example(found);
        if let Some(cause) = found.difference.breaks {
            example[0].push(span(Style::Bad, format!("  breaks cause {}", analysis.causes[cause].id)));
        }
        let hunks = analysis.suspects.of_difference(&found.change.name, found.difference);
        example.extend(hunk_line(&analysis.suspects, &hunks).map(|line| indented(1, line)));
        lines.extend(example.into_iter().map(|line| indented(1, line)));
    }
    lines
}

fn cause_lines(analysis: &Analysis, cause: &Cause, members: &[Found], examples: usize) -> Vec<Line> {
    let behaviors = members.chunk_by(|a, b| a.change.name == b.change.name).count();
    let groups: BTreeSet<_> = members.iter().filter_map(|found| found.change.group.as_deref()).collect();
    let groups = if groups.is_empty() { String::new() } else { format!(" ({})", some_of(groups, 4)) };
    let ending = if members.len() > examples { ", for example:" } else { ":" };
    let count = format!("{} in {}{groups}{ending}", counted(members.len(), "value"), counted(behaviors, "behavior"));
    let mut body = Vec::from_iter(hunk_line(&analysis.suspects, &analysis.hunks_of(cause)));
    body.push(vec![faint(count)]);
    body.extend(members.iter().take(examples).flat_map(example));
    if adds_various_values(members) {
        let mut counts = PathCounts::default();
        for found in members {
            counts.add_with_fields(found.difference);
        }
        body.extend(counts.lines());
    }
    if let Some(position) = cause.wildcard {
        let steps = members.iter().filter_map(|found| found.difference.path.get(position));
        body.extend(fields::lines(
            steps.filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None }),
        ));
    }
    let words = shape_words(&analysis.shape_of(cause));
    let title = vec![span(Style::Warning, &cause.id), heading(format!("  {}  ", cause.path)), plain(words)];
    [indented(1, title)].into_iter().chain(body.into_iter().map(|line| indented(2, line))).collect()
}

fn example(Found { change, difference }: &Found) -> Vec<Line> {
    let mut lines = describe::one(difference, LINES_OF_AN_EXAMPLE);
    lines[0].insert(0, plain(format!("{}  ", cut(&change.name, 80))));
    lines
}
