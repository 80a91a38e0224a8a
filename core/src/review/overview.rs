//! The top of a review: outliers, then causes.

use std::collections::BTreeSet;

use super::describe;
use super::shapes::Shapes;
use crate::api::types::{Line, Style};
use crate::diff::{Analysis, Difference};
use crate::text::{counted, cut, faint, heading, indented, plain, some_of, span};
use crate::verdict::Change;

pub const MOST_OUTLIERS: usize = 15;
const MOST_CAUSES: usize = 20;
const LINES_OF_AN_EXAMPLE: usize = 6;

/// `below` names the behaviors whose diffs follow. All else about `changes` is accounted for here.
/// Each cause gets `examples` of its members. With a `focus`, other causes are only counted by path.
pub fn lines(
    analysis: &Analysis,
    changes: &[&Change],
    below: &BTreeSet<&str>,
    focus: &[String],
    examples: usize,
) -> Vec<Line> {
    let all = || {
        changes.iter().flat_map(|&change| {
            analysis.differences_of(&change.name).iter().map(move |difference| (change, difference))
        })
    };
    let mut members: Vec<Vec<(&Change, &Difference)>> = vec![Vec::new(); analysis.causes.len()];
    all().filter_map(|member| Some((member.1.cause?, member))).for_each(|(cause, member)| members[cause].push(member));
    let causes = analysis.causes.iter().zip(members).filter(|(_, members)| !members.is_empty());
    let (causes, aside): (Vec<_>, Vec<_>) =
        causes.partition(|(cause, _)| focus.is_empty() || focus.contains(&cause.id));
    if causes.is_empty() && changes.iter().all(|change| below.contains(change.name.as_str())) {
        return Vec::new();
    }
    let mut rest = Shapes::default();
    let mut count_rest = |members: &[(&Change, &Difference)]| {
        members
            .iter()
            .filter(|(change, _)| !below.contains(change.name.as_str()))
            .for_each(|(_, difference)| rest.add_difference(difference));
    };
    let mut lines = Vec::new();

    let mut outliers: Vec<_> = all().filter(|(_, difference)| difference.is_outlier()).collect();
    describe::sort_by_oddness(&mut outliers, |(_, difference)| difference);
    if !outliers.is_empty() {
        let which =
            if outliers.len() > MOST_OUTLIERS { format!("; the {MOST_OUTLIERS} oddest") } else { String::new() };
        lines.extend([
            vec![],
            vec![heading("Outliers"), faint(format!("  {} in no cause{which}", counted(outliers.len(), "difference")))],
        ]);
    }
    for (change, difference) in outliers.iter().take(MOST_OUTLIERS) {
        let mut example = example(change, difference);
        example[0].extend(
            difference.breaks.map(|cause| span(Style::Bad, format!("  breaks cause {}", analysis.causes[cause].id))),
        );
        lines.extend(example.into_iter().map(|line| indented(1, line)));
    }
    count_rest(outliers.get(MOST_OUTLIERS..).unwrap_or_default());

    if !causes.is_empty() {
        let which =
            (causes.len() > MOST_CAUSES).then(|| faint(format!("  the {MOST_CAUSES} largest of {}", causes.len())));
        lines.extend([vec![], [heading("Causes")].into_iter().chain(which).collect()]);
    }
    for (cause, members) in causes.iter().take(MOST_CAUSES) {
        let behaviors = members.chunk_by(|a, b| a.0.name == b.0.name).count();
        let groups: BTreeSet<_> = members.iter().filter_map(|(change, _)| change.group.as_deref()).collect();
        let groups = if groups.is_empty() { String::new() } else { format!(" ({})", some_of(groups, 4)) };
        lines.push(indented(
            1,
            vec![span(Style::Warning, &cause.id), heading(format!("  {}  ", cause.path)), plain(&cause.summary)],
        ));
        let ending = if members.len() > examples { ", for example:" } else { ":" };
        lines.push(indented(
            2,
            vec![faint(format!(
                "{} in {}{groups}{ending}",
                counted(members.len(), "value"),
                counted(behaviors, "behavior")
            ))],
        ));
        lines.extend(
            members
                .iter()
                .take(examples)
                .flat_map(|(change, difference)| example(change, difference))
                .map(|line| indented(2, line)),
        );
        if members.iter().any(|(_, difference)| {
            difference.edit != members[0].1.edit && matches!(difference.edit, crate::diff::Edit::Added(_))
        }) {
            let mut values = Shapes::default();
            members.iter().for_each(|(_, difference)| values.add_difference(difference));
            lines.extend(values.lines().into_iter().map(|line| indented(2, line)));
        }
    }
    causes.iter().skip(MOST_CAUSES).chain(&aside).for_each(|(_, members)| count_rest(members));
    count_rest(&all().filter(|(_, difference)| difference.tolerated).collect::<Vec<_>>());

    let rest = rest.lines();
    if !rest.is_empty() {
        lines.extend([vec![], vec![heading("The other differences, by path")]]);
        lines.extend(rest.into_iter().map(|line| indented(1, line)));
    }
    lines
}

fn example(change: &Change, difference: &Difference) -> Vec<Line> {
    let mut lines = describe::one(difference, LINES_OF_AN_EXAMPLE);
    lines[0].insert(0, plain(format!("{}  ", cut(&change.name, 80))));
    lines
}
