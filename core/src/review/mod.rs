//! Lays out a review: what is odd first, then what is common, then the behaviors one by one.
//!
//! Invariant: every differing path of every selected change is shown as a diff, in a cause or in a
//! count, unless the project asked for less. That is what the receipts vouch for.

mod crowd;
pub mod describe;
mod domain;
mod overview;
mod prose;
mod shapes;
mod single;

use std::collections::{BTreeMap, BTreeSet};

use domain::DomainMaps;
use shapes::Shapes;
use single::Single;
pub use single::coloured;

use crate::api::inspect::{ChangeKind, Depth, Display, ReviewOptions, Selection};
use crate::api::types::{Line, Receipt};
use crate::error::Result;
use crate::report;
use crate::text::{counted, faint, heading, plain, some_of, warning};
use crate::verdict::{Change, Inspection};

/// With more behaviors than this that only repeat causes, none of them is shown by itself.
const MOST_REPEATS: usize = 6;
/// Changed behaviors with outliers that are shown one by one.
const MOST_SINGLES: usize = 25;
/// With more new or removed behaviors than this, they are summarized by shape.
const MOST_ARRIVALS: usize = 20;

/// Where each selected change goes.
#[derive(Default)]
struct Layout<'a> {
    /// These feed the outliers and the causes.
    analysed: Vec<&'a Change>,
    singles: Vec<(&'a Change, Depth)>,
    folded: Vec<&'a Change>,
    new: Vec<&'a Change>,
    removed: Vec<&'a Change>,
    brief: BTreeMap<&'a str, Vec<&'a Change>>,
    /// The new halves of many renames that kept their value.
    renamed: Vec<&'a Change>,
    /// Differences that a cause explains are shown only there.
    is_folded: bool,
}

impl Inspection {
    pub fn review(&self, options: &ReviewOptions) -> Result<Display> {
        self.require_bound()?;
        let analysis = self.analysis()?;
        let selected = self.select(&options.selection)?;
        let layout = self.lay_out(&selected, options)?;
        let maps = DomainMaps::read(
            self.bundled.as_ref().filter(|_| options.domain_maps.is_empty()).unwrap_or(&options.domain_maps),
        );
        let max_lines = if options.max_lines == 0 { describe::UNLIMITED } else { options.max_lines as usize };
        let single = Single {
            run: self,
            analysis,
            maps: &maps,
            max_lines,
            unified: options.unified,
            outliers_only: layout.is_folded,
        };

        let mut lines = Vec::new();
        let (policy, singles): (Vec<_>, Vec<_>) =
            layout.singles.iter().copied().partition(|(change, _)| change.kind == ChangeKind::Policy);
        let (policy_first, policy_last) =
            if self.comparison.unpinned.is_some() { (Vec::new(), policy) } else { (policy, Vec::new()) };
        let show = |singles: &[(&Change, Depth)], lines: &mut Vec<Line>| {
            singles.iter().try_for_each(|&(change, depth)| single.lines(change, depth).map(|shown| lines.extend(shown)))
        };
        show(&policy_first, &mut lines)?;
        if options.summary || layout.analysed.len() > 1 {
            let below = singles.iter().map(|(change, _)| change.name.as_str()).collect();
            let focus = &options.selection.causes;
            let examples = if focus.is_empty() || options.summary || !layout.is_folded { 1 } else { max_lines };
            lines.extend(overview::lines(analysis, &layout.analysed, &below, focus, examples));
        }
        show(&singles, &mut lines)?;
        if !layout.folded.is_empty() {
            let names = some_of(layout.folded.iter().map(|change| &change.name), 6);
            lines.extend([
                vec![],
                vec![
                    heading(format!("{} covered above", counted(layout.folded.len(), "changed behavior"))),
                    faint(format!("  {names}")),
                ],
            ]);
            let advice = "  see more with `review NAME`, `review --cause ID` or `review --max-lines 0`";
            lines.extend(options.selection.names.is_empty().then(|| vec![faint(advice)]));
        }
        let mut rejected: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for change in &layout.folded {
            change.rejections.iter().for_each(|rejection| {
                rejected.entry(report::rejection_words(rejection)).or_default().push(&change.name)
            });
        }
        lines.extend(rejected.iter().map(|(words, names)| {
            vec![warning(format!("  {} {words}", names.len())), faint(format!("  {}", some_of(names, 4)))]
        }));
        if !layout.renamed.is_empty() {
            let pairs = some_of(
                layout.renamed.iter().map(|change| format!("{} → {}", analysis.renames[&change.name], change.name)),
                4,
            );
            let title = format!("{} with the same value", counted(layout.renamed.len(), "likely rename"));
            lines.extend([
                vec![],
                vec![heading(title), faint(format!("  {pairs}"))],
                vec![faint(format!("  {}", single::RENAME_ADVICE))],
            ]);
        }
        lines.extend(crowd::lines(self, &layout.new, "new")?);
        lines.extend(crowd::lines(self, &layout.removed, "removed")?);
        for (label, changes) in &layout.brief {
            let mut shapes = Shapes::default();
            changes
                .iter()
                .flat_map(|change| analysis.differences_of(&change.name))
                .for_each(|difference| shapes.add_difference(difference));
            let names = some_of(changes.iter().map(|change| &change.name), 6);
            let words = format!("  {} changed ({names}), most at {}", changes.len(), shapes.busiest().unwrap_or("$"));
            lines.extend([vec![], vec![heading(label), plain(words), faint("  (brief review)")]]);
        }
        show(&policy_last, &mut lines)?;

        let mut warnings = maps.warnings.clone();
        let unmatched =
            options.selection.groups.iter().filter(|group| selected.iter().all(|change| change.label() != *group));
        warnings.extend(unmatched.map(|group| crate::text::visible(&format!("no change is in group `{group}`"))));
        warnings.extend(self.edited_sources_warning());
        let receipts = selected
            .iter()
            .map(|change| Receipt { name: change.name.clone(), token: change.receipt_token() })
            .collect();
        Ok(Display { lines, warnings, receipts })
    }

    /// By label, then name.
    fn select(&self, selection: &Selection) -> Result<Vec<&Change>> {
        let (decidable, analysis) = (self.decidable(), self.analysis()?);

        let named = selection
            .names
            .iter()
            .map(|name| decidable.get(name.as_str()).copied().ok_or_else(|| self.not_a_change(name)));
        let mut selected = if selection.names.is_empty() {
            decidable.values().copied().collect()
        } else {
            named.collect::<Result<Vec<_>>>()?
        };
        selected.retain(|change| {
            selection.groups.is_empty() || selection.groups.iter().any(|group| group == change.label())
        });
        if !selection.causes.is_empty() {
            selected = analysis.having(&selection.causes, selected)?;
        }
        selected.sort_by_key(|change| (change.label(), &change.name));
        selected.dedup_by_key(|change| &change.name);
        Ok(selected)
    }

    fn lay_out<'a>(&self, selected: &[&'a Change], options: &ReviewOptions) -> Result<Layout<'a>> {
        let analysis = self.analysis()?;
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
        let is_crowd = |kind| {
            options.summary
                || (may_fold && count(&|change| change.kind == kind && other_half(change).is_none()) > MOST_ARRIVALS)
        };
        let (new_crowd, removed_crowd) = (is_crowd(ChangeKind::New), is_crowd(ChangeKind::Removed));
        let rename_crowd = (may_fold || options.summary) && count(&is_pure_rename) > MOST_REPEATS;
        let rejected_crowd = (may_fold || options.summary)
            && count(&|change| !change.rejections.is_empty() && is_repeat(change)) > MOST_SINGLES;
        let unexplained = count(&|change| change.kind == ChangeKind::Changed && !is_repeat(change));
        let outliers = selected
            .iter()
            .flat_map(|change| analysis.differences_of(&change.name))
            .filter(|difference| difference.is_outlier());
        // In a folded review a behavior has its own section only if the list of outliers is too short for it.
        let has_sections = unexplained <= MOST_SINGLES && outliers.count() > overview::MOST_OUTLIERS;
        let is_folded =
            options.summary || (may_fold && (count(&is_repeat) > MOST_REPEATS || unexplained > MOST_SINGLES));
        let mut layout = Layout { is_folded, ..Layout::default() };
        for &change in selected {
            let joins_crowd = rejected_crowd && change.kind == ChangeKind::Changed;
            let stands_out = !change.rejections.is_empty() && !joins_crowd;
            let floor = if stands_out { Depth::Detailed } else { Depth::Brief };
            let depth = self.depth(change).max(floor).max(options.depth.unwrap_or(Depth::Brief));
            let is_special = change.kind == ChangeKind::Policy
                || change.is_conflicted()
                || stands_out
                || other_half(change).is_some()
                || change.ruling.as_ref().is_some_and(|ruling| ruling.same);
            let must_show = is_special || (depth >= Depth::Detailed && !options.summary);
            let is_analysed =
                change.kind == ChangeKind::Changed && !is_special && (depth >= Depth::Light || options.summary);
            if is_analysed {
                layout.analysed.push(change);
            }
            match change.kind {
                // Its new half speaks for both.
                ChangeKind::Removed
                    if change.rejections.is_empty()
                        && !change.is_conflicted()
                        && other_half(change).is_some_and(|new| names.contains(new)) => {}
                ChangeKind::New if rename_crowd && is_pure_rename(change) => layout.renamed.push(change),
                ChangeKind::Changed if must_show && options.summary => layout.singles.push((change, Depth::Light)),
                _ if must_show => layout.singles.push((change, depth.max(Depth::Light))),
                ChangeKind::New if new_crowd => layout.new.push(change),
                ChangeKind::Removed if removed_crowd => layout.removed.push(change),
                _ if is_analysed && is_folded && (options.summary || is_repeat(change) || !has_sections) => {
                    layout.folded.push(change)
                }
                _ if depth == Depth::Brief => layout.brief.entry(change.label()).or_default().push(change),
                _ => layout.singles.push((change, depth)),
            }
        }
        Ok(layout)
    }

    pub(crate) fn edited_sources_warning(&self) -> Option<String> {
        let sources = &self.staleness.sources;
        (!sources.is_empty()).then(|| {
            crate::text::visible(&format!(
                "{} changed after these values were captured; run again before trusting the gate",
                some_of(sources, 3)
            ))
        })
    }
}

/// Tells the reviewer of a new behavior what the gate will never see change.
fn unguarded(masked: &BTreeSet<String>) -> Option<Line> {
    (!masked.is_empty()).then(|| vec![warning(format!("masked, so unguarded: {}", some_of(masked, 20)))])
}
