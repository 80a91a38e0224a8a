//! Decides in which section of a review each change goes.

use std::collections::{BTreeMap, BTreeSet};

use super::overview::MOST_OUTLIERS;
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{ChangeKind, Depth, ReviewOptions};
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;

/// With more behaviors than this that only repeat causes, none of them is shown by itself.
const MOST_REPEATS: usize = 6;
/// Changed behaviors with outliers that are shown one by one.
const MOST_SINGLES: usize = 25;
/// With more new or removed behaviors than this, they are summarized by shape.
const MOST_ARRIVALS: usize = 20;

#[derive(Default)]
pub struct Sections<'a> {
    /// These feed the outliers and the causes.
    pub analysed: Vec<&'a Change>,
    pub singles: Vec<(&'a Change, Depth)>,
    /// The outliers and the causes are all that is shown of these.
    pub folded: Vec<&'a Change>,
    pub new: Vec<&'a Change>,
    pub removed: Vec<&'a Change>,
    /// By label.
    pub brief: BTreeMap<&'a str, Vec<&'a Change>>,
    /// The new halves of many renames that kept their value.
    pub renamed: Vec<&'a Change>,
    /// Differences that a cause explains are shown only there.
    pub is_folded: bool,
}

pub fn assign<'a>(
    run: &CheckedRun,
    analysis: &Analysis,
    selected: &[&'a Change],
    options: &ReviewOptions,
) -> Sections<'a> {
    let may_fold = options.selection.names.is_empty() && options.max_lines > 0 && !options.unified;
    let names: BTreeSet<_> = selected.iter().map(|change| &change.name).collect();
    let other_half = |change: &Change| analysis.renames.get(&change.name).filter(|_| !options.unified);
    let is_pure_rename = |change: &Change| {
        change.kind == ChangeKind::New
            && change.rejections.is_empty()
            && other_half(change).is_some()
            && analysis.differences_of(&change.name).is_empty()
    };
    let is_repeat = |change: &Change| analysis.is_explained(change, |_| true);
    let count = |wanted: &dyn Fn(&Change) -> bool| selected.iter().filter(|change| wanted(change)).count();
    let are_many = |kind| {
        options.summary
            || (may_fold && count(&|change| change.kind == kind && other_half(change).is_none()) > MOST_ARRIVALS)
    };
    let (many_new, many_removed) = (are_many(ChangeKind::New), are_many(ChangeKind::Removed));
    let many_renamed = (may_fold || options.summary) && count(&is_pure_rename) > MOST_REPEATS;
    let many_rejected = (may_fold || options.summary)
        && count(&|change| !change.rejections.is_empty() && is_repeat(change)) > MOST_SINGLES;
    let unexplained = count(&|change| change.kind == ChangeKind::Changed && !is_repeat(change));
    let outliers = selected
        .iter()
        .flat_map(|change| analysis.differences_of(&change.name))
        .filter(|difference| difference.is_outlier());
    // In a folded review a behavior has its own section only if the list of outliers is too short for it.
    let has_sections = unexplained <= MOST_SINGLES && outliers.count() > MOST_OUTLIERS;
    let is_folded = options.summary || (may_fold && (count(&is_repeat) > MOST_REPEATS || unexplained > MOST_SINGLES));
    let mut sections = Sections { is_folded, ..Sections::default() };
    for &change in selected {
        let is_one_of_many = many_rejected && change.kind == ChangeKind::Changed;
        let stands_out = !change.rejections.is_empty() && !is_one_of_many;
        let floor = if stands_out { Depth::Detailed } else { Depth::Brief };
        let depth = analysis.depth(run, change).max(floor).max(options.depth.unwrap_or(Depth::Brief));
        let is_special = change.kind == ChangeKind::Policy
            || change.is_conflicted()
            || stands_out
            || other_half(change).is_some()
            || change.is_judged_same();
        let must_show = is_special || (depth >= Depth::Detailed && !options.summary);
        let is_analysed =
            change.kind == ChangeKind::Changed && !is_special && (depth >= Depth::Light || options.summary);
        if is_analysed {
            sections.analysed.push(change);
        }
        match change.kind {
            // Its new half speaks for both.
            ChangeKind::Removed
                if change.rejections.is_empty()
                    && !change.is_conflicted()
                    && other_half(change).is_some_and(|new| names.contains(new)) => {}
            ChangeKind::New if many_renamed && is_pure_rename(change) => sections.renamed.push(change),
            ChangeKind::Changed if must_show && options.summary => sections.singles.push((change, Depth::Light)),
            _ if must_show => sections.singles.push((change, depth.max(Depth::Light))),
            ChangeKind::New if many_new => sections.new.push(change),
            ChangeKind::Removed if many_removed => sections.removed.push(change),
            _ if is_analysed && is_folded && (options.summary || is_repeat(change) || !has_sections) => {
                sections.folded.push(change)
            }
            _ if depth == Depth::Brief => sections.brief.entry(change.label()).or_default().push(change),
            _ => sections.singles.push((change, depth)),
        }
    }
    sections
}
