//! The few lines that tell what moved and why: the largest causes and the oddest outliers, each with its hunks.

use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::ChangeKind;
use crate::base::api::types::{Line, Style};
use crate::base::text::{counted, cut, faint, heading, indented, plain, span};
use crate::comparison::verdict::CheckedRun;
use crate::rendering::reach::hunk_line;
use crate::rendering::review::describe;
use crate::rendering::words::shape_words;

const MOST_CAUSES: usize = 5;
const MOST_OUTLIERS: usize = 5;
const LINES_OF_AN_EXAMPLE: usize = 4;

pub fn lines(run: &CheckedRun, analysis: &Analysis) -> Vec<Line> {
    let example = |name: &str, difference| {
        let mut lines = describe::one(difference, LINES_OF_AN_EXAMPLE);
        lines[0].insert(0, plain(format!("{}  ", cut(name, 80))));
        lines
    };
    let mut lines = Vec::new();
    for cause in analysis.causes.iter().take(MOST_CAUSES) {
        let words = format!(
            "{}, in {}",
            shape_words(&analysis.shape_of(cause)),
            counted(cause.behaviors().count(), "behavior")
        );
        lines.push(vec![
            heading("cause "),
            span(Style::Warning, &cause.id),
            heading(format!("  {}  ", cause.path)),
            plain(words),
        ]);
        let first = &cause.members[0];
        let body = hunk_line(&analysis.suspects, &analysis.hunks_of(cause)).into_iter();
        let body = body.chain(example(&first.behavior, &analysis.differences_of(&first.behavior)[first.index]));
        lines.extend(body.map(|line| indented(1, line)));
    }
    if let rest @ 1.. = analysis.causes.len().saturating_sub(MOST_CAUSES) {
        lines.push(vec![faint(format!("and {}", counted(rest, "smaller cause")))]);
    }

    let mut outliers = Vec::new();
    for change in run.comparison.changes.iter().filter(|change| change.kind == ChangeKind::Changed) {
        let differences = analysis.differences_of(&change.name).iter().filter(|difference| difference.is_outlier());
        outliers.extend(differences.map(|difference| (change.name.as_str(), difference)));
    }
    describe::sort_by_oddness(&mut outliers, |&(_, difference)| difference);
    for &(name, difference) in outliers.iter().take(MOST_OUTLIERS) {
        let mut body = example(name, difference).into_iter();
        lines.extend(body.next());
        let hunks = hunk_line(&analysis.suspects, &analysis.suspects.of_difference(name, difference));
        lines.extend(body.chain(hunks).map(|line| indented(1, line)));
    }
    if let rest @ 1.. = outliers.len().saturating_sub(MOST_OUTLIERS) {
        lines.push(vec![faint(format!("and {} in no cause", counted(rest, "more difference")))]);
    }
    if !lines.is_empty() {
        lines.insert(0, Vec::new());
    }
    lines
}
