//! Lays out a review: what is odd first, then what is common, then the behaviors one by one.
//!
//! Invariant: every differing path of every selected change is shown as a diff, in a cause or in a
//! count, unless the project asked for less. That is what the receipts vouch for.

mod crowd;
pub mod describe;
mod domain;
mod overview;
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
}

impl Inspection {
    pub fn review(&self, options: &ReviewOptions) -> Result<Display> {
        self.require_bound()?;
        let analysis = self.analysis()?;
        let selected = self.select(&options.selection)?;
        let layout = self.lay_out(&selected, options)?;
        let maps = DomainMaps::read(&options.domain_maps);
        let max_lines = if options.max_lines == 0 { describe::UNLIMITED } else { options.max_lines as usize };
        let single = Single { run: self, analysis, maps: &maps, max_lines, unified: options.unified };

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
            lines.extend(overview::lines(
                analysis,
                &layout.analysed,
                &singles.iter().map(|(change, _)| change.name.as_str()).collect(),
            ));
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
            lines.extend([vec![], vec![heading(label), plain(words), faint("  brief")]]);
        }
        show(&policy_last, &mut lines)?;

        let mut warnings = maps.warnings.clone();
        warnings.extend(self.edited_sources_warning());
        let receipts = selected
            .iter()
            .map(|change| Receipt { name: change.name.clone(), token: change.token.to_string() })
            .collect();
        Ok(Display { lines, warnings, receipts })
    }

    /// By label, then name.
    fn select(&self, selection: &Selection) -> Result<Vec<&Change>> {
        let (decidable, analysis) = (self.decidable(), self.analysis()?);
        analysis.require_causes(&selection.causes)?;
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
            (selection.groups.is_empty() || selection.groups.iter().any(|group| group == change.label()))
                && (selection.causes.is_empty()
                    || analysis
                        .causes_of(&change.name)
                        .iter()
                        .any(|id| selection.causes.iter().any(|wanted| wanted == id)))
        });
        selected.sort_by_key(|change| (change.label(), &change.name));
        selected.dedup_by_key(|change| &change.name);
        Ok(selected)
    }

    fn lay_out<'a>(&self, selected: &[&'a Change], options: &ReviewOptions) -> Result<Layout<'a>> {
        let analysis = self.analysis()?;
        let may_fold = options.selection.names.is_empty() && options.max_lines > 0 && !options.unified;
        let count = |kind| selected.iter().filter(|change| change.kind == kind).count();
        let is_crowd = |kind| options.summary || (may_fold && count(kind) > MOST_ARRIVALS);
        let (new_crowd, removed_crowd) = (is_crowd(ChangeKind::New), is_crowd(ChangeKind::Removed));
        let repeats = selected.iter().filter(|change| analysis.is_explained(change, |_| true)).count();
        let mut layout = Layout::default();
        let mut unexplained = 0;
        for &change in selected {
            let floor = if change.rejections.is_empty() { Depth::Brief } else { Depth::Detailed };
            let depth = self.depth(change).max(floor).max(options.depth.unwrap_or(Depth::Brief));
            let is_special = change.kind == ChangeKind::Policy
                || change.is_conflicted()
                || !change.rejections.is_empty()
                || analysis.renames.contains_key(&change.name)
                || change.ruling.as_ref().is_some_and(|ruling| ruling.same);
            let must_show = is_special || (depth >= Depth::Detailed && !options.summary);
            let is_analysed =
                change.kind == ChangeKind::Changed && !is_special && (depth >= Depth::Standard || options.summary);
            if is_analysed {
                layout.analysed.push(change);
            }
            let is_repeat = analysis.is_explained(change, |_| true);
            unexplained += usize::from(is_analysed && !is_repeat);
            let is_surplus = if is_repeat { repeats > MOST_REPEATS } else { unexplained > MOST_SINGLES };
            match change.kind {
                ChangeKind::Changed if must_show && options.summary => layout.singles.push((change, Depth::Light)),
                _ if must_show => layout.singles.push((change, depth.max(Depth::Light))),
                ChangeKind::New if new_crowd => layout.new.push(change),
                ChangeKind::Removed if removed_crowd => layout.removed.push(change),
                _ if is_analysed && (options.summary || (may_fold && is_surplus)) => layout.folded.push(change),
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
