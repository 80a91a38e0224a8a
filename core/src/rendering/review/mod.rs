//! Lays out a review: what is odd first, then what is common, then the behaviors one by one.
//!
//! Invariant: every differing path of every selected change is shown as a diff, in a cause or in a
//! count, unless the project asked for less. That is what the receipts vouch for.

mod arrivals;
mod counts;
pub mod describe;
pub mod domain;
mod fields;
mod overview;
mod pieces;
mod prose;
mod sections;
mod single;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use counts::PathCounts;
use domain::DomainMaps;
use single::Single;
pub use single::coloured;

use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{
    AnnotatedDisplay, ChangeKind, Display, LineRole, ReviewLine, ReviewOptions, Selection,
};
use crate::base::api::types::{Line, Receipt};
use crate::base::error::Result;
use crate::base::text::{counted, faint, heading, inert_line, plain, some_of, visible, warning};
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;
use crate::rendering::reach::blame_lines;
use crate::rendering::reasons::edited_sources_warning;
use crate::rendering::words::{newly_kept_words, rejection_words};
use crate::values::json;
use crate::values::normalize::TIMESTAMP;

pub const SEMANTIC_NOTE: &str = "semantic: a judge may accept rewordings of this value";

pub struct Review {
    pub display: AnnotatedDisplay,
    /// The changes whose values were counted or cut, and not shown whole.
    pub summarized: BTreeSet<String>,
}

impl Review {
    pub fn into_display(self) -> Display {
        let AnnotatedDisplay { lines, warnings, receipts } = self.display;
        Display { lines: lines.into_iter().map(|line| line.spans).collect(), warnings, receipts }
    }
}

/// A review while it is being written.
#[derive(Default)]
struct ReviewText {
    lines: Vec<ReviewLine>,
    summarized: BTreeSet<String>,
}

impl ReviewText {
    fn add_as(&mut self, role: LineRole, lines: impl IntoIterator<Item = Line>) {
        self.lines.extend(lines.into_iter().map(|line| ReviewLine { role, spans: inert_line(line) }));
    }

    fn add(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.add_as(LineRole::Content, lines);
    }

    fn add_summary(&mut self, changes: &[&Change], lines: Vec<Line>) {
        self.summarized.extend(changes.iter().map(|change| change.name.clone()));
        self.add(lines);
    }
}

pub fn review(run: &CheckedRun, analysis: &Analysis, maps: &DomainMaps, options: &ReviewOptions) -> Result<Review> {
    run.require_bound()?;
    let selected = select(run, analysis, &options.selection)?;
    let sections = sections::assign(run, analysis, &selected, options);
    let max_lines = if options.max_lines == 0 { pieces::UNLIMITED } else { options.max_lines as usize };
    let single = Single { run, analysis, maps, max_lines, unified: options.unified, outliers_only: sections.is_folded };
    let (policy, singles): (Vec<_>, Vec<_>) =
        sections.singles.iter().copied().partition(|(change, _)| change.kind == ChangeKind::Policy);
    let below: BTreeSet<_> = singles.iter().map(|(change, _)| change.name.as_str()).collect();
    // A change of policy may explain all else, while an offer to pin it is a footnote.
    let (first, last) = if run.comparison.unpinned.is_some() { (Vec::new(), policy) } else { (policy, Vec::new()) };

    let mut text = ReviewText::default();
    for (change, depth) in first {
        single.write(change, depth, &mut text)?;
    }
    if options.summary || sections.analysed.len() > 1 {
        let focus = &options.selection.causes;
        let examples = if focus.is_empty() || options.summary || !sections.is_folded { 1 } else { max_lines };
        let overview = overview::of(analysis, &sections.analysed, &below, focus, examples);
        text.add(overview.lines);
        text.summarized.extend(overview.counted.into_iter().map(str::to_owned));
    }
    for &(change, depth) in &singles {
        single.write(change, depth, &mut text)?;
    }
    write_folded(&sections.folded, &options.selection, &mut text);
    if !sections.renamed.is_empty() {
        let pairs =
            sections.renamed.iter().map(|change| format!("{} → {}", analysis.renames[&change.name], change.name));
        let title = format!("{} with the same value", counted(sections.renamed.len(), "likely rename"));
        text.add([vec![], vec![heading(title), faint(format!("  {}", some_of(pairs, 4)))]]);
        text.add([vec![faint(format!("  {}", single::RENAME_ADVICE))]]);
        text.add_summary(&sections.renamed, arrivals::lines(run, &sections.renamed, "renamed")?);
    }
    text.add_summary(&sections.new, arrivals::lines(run, &sections.new, "new")?);
    text.add_summary(&sections.removed, arrivals::lines(run, &sections.removed, "removed")?);
    for (label, changes) in &sections.brief {
        let counts =
            PathCounts::of_differences(changes.iter().flat_map(|change| analysis.differences_of(&change.name)));
        let names = some_of(changes.iter().map(|change| &change.name), 6);
        let words = format!("  {} changed ({names}), most at {}", changes.len(), counts.busiest().unwrap_or("$"));
        text.add_summary(changes, vec![vec![], vec![heading(label), plain(words), faint("  (brief review)")]]);
    }
    write_newly_kept(analysis, selected.iter().filter(|change| !below.contains(change.name.as_str())), &mut text);
    for (change, depth) in last {
        single.write(change, depth, &mut text)?;
    }
    if selected.len() >= run.comparison.changes.len() {
        text.add(blame_lines(&analysis.suspects));
    }
    write_how_much_was_summarized(run, &selected, &mut text)?;
    write_about_default_masks(run, &selected, &mut text)?;

    let mut warnings = maps.warnings.clone();
    let unmatched =
        options.selection.groups.iter().filter(|group| selected.iter().all(|change| change.label() != *group));
    warnings.extend(unmatched.map(|group| visible(&format!("no change is in group `{group}`"))));
    warnings.extend(edited_sources_warning(run));
    let receipts = selected.iter().map(|change| Receipt { name: change.name.clone(), token: change.receipt_token() });
    let display = AnnotatedDisplay { lines: text.lines, warnings, receipts: receipts.collect() };
    Ok(Review { display, summarized: text.summarized })
}

/// By label, then name.
fn select<'a>(run: &'a CheckedRun, analysis: &Analysis, selection: &Selection) -> Result<Vec<&'a Change>> {
    let decidable = run.decidable();
    let named =
        selection.names.iter().map(|name| decidable.get(name.as_str()).copied().ok_or_else(|| run.not_a_change(name)));
    let mut selected = if selection.names.is_empty() {
        decidable.values().copied().collect()
    } else {
        named.collect::<Result<Vec<_>>>()?
    };
    selected
        .retain(|change| selection.groups.is_empty() || selection.groups.iter().any(|group| group == change.label()));
    if !selection.causes.is_empty() {
        selected = analysis.having(&selection.causes, selected)?;
    }
    selected.sort_by_key(|change| (change.label(), &change.name));
    selected.dedup_by_key(|change| &change.name);
    Ok(selected)
}

fn write_folded(folded: &[&Change], selection: &Selection, text: &mut ReviewText) {
    if folded.is_empty() {
        return;
    }
    let names = some_of(folded.iter().map(|change| &change.name), 6);
    let title = heading(format!("{} covered above", counted(folded.len(), "changed behavior")));
    text.add([vec![], vec![title, faint(format!("  {names}"))]]);
    if selection.names.is_empty() {
        let advice = "  see more with `review NAME`, `review --cause ID` or `review --max-lines 0`";
        text.add_as(LineRole::Advice, [vec![faint(advice)]]);
    }
    let mut rejected: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for change in folded {
        for rejection in &change.rejections {
            rejected.entry(rejection_words(rejection)).or_default().push(&change.name);
        }
    }
    for (words, names) in rejected {
        text.add([vec![warning(format!("  {} {words}", names.len())), faint(format!("  {}", some_of(names, 4)))]]);
    }
}

/// For changes that have no section of their own to say it in.
fn write_newly_kept<'a>(analysis: &Analysis, changes: impl Iterator<Item = &'a &'a Change>, text: &mut ReviewText) {
    let mut by_state: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for change in changes {
        for state in analysis.newly_kept.get(&change.name).into_iter().flatten() {
            by_state.entry(state).or_default().push(&change.name);
        }
    }
    for (state, names) in by_state {
        text.add([vec![], vec![warning(newly_kept_words(state)), faint(format!("  {}", some_of(names, 4)))]]);
    }
}

fn write_how_much_was_summarized(run: &CheckedRun, selected: &[&Change], text: &mut ReviewText) -> Result<()> {
    if text.summarized.is_empty() {
        return Ok(());
    }
    let behaviors: Vec<_> = selected.iter().copied().filter(|change| change.kind != ChangeKind::Policy).collect();
    let mut words = format!("only summarized: {} of {}", text.summarized.len(), counted(behaviors.len(), "change"));
    let new =
        behaviors.into_iter().filter(|change| change.kind == ChangeKind::New && text.summarized.contains(&change.name));
    let mut lines_of_values = 0;
    run.each_values(&new.collect::<Vec<_>>(), |_, values| {
        lines_of_values += values.new.map_or(0, |record| json::unfolded(&record.payload).lines().count());
        Ok(())
    })?;
    if lines_of_values > 0 {
        words += &format!(", with {} of new values", counted(lines_of_values, "line"));
    }
    text.add([vec![], vec![warning(words)]]);
    text.add_as(LineRole::Advice, [vec![faint("  `review --depth detailed` shows every line")]]);
    Ok(())
}

fn write_about_default_masks(run: &CheckedRun, selected: &[&Change], text: &mut ReviewText) -> Result<()> {
    let is_masked = |change: &&Change| change.old.is_none() && change.new.as_ref().is_some_and(|new| new.is_masked);
    let mut count = 0;
    run.each_values(&selected.iter().copied().filter(is_masked).collect::<Vec<_>>(), |_, values| {
        let value = json::compact(&values.new.unwrap_or_default().payload);
        count += usize::from(value.contains(TIMESTAMP));
        Ok(())
    })?;
    if count > 0 {
        let words = format!("timestamps are masked by default in {}; ", counted(count, "new behavior"));
        let step = "`nightward doctor --twice` finds rules that hide only what varies";
        text.add_as(LineRole::Advice, [vec![], vec![heading("next: "), plain(words), plain(step)]]);
    }
    Ok(())
}

/// Tells the reviewer of a new behavior what the gate will never see change.
pub fn unguarded(masked: &BTreeSet<String>) -> Option<Line> {
    masked_words(masked).map(|words| vec![warning(words)])
}

/// A mask may hide a whole value or a part of a text, and these words hold for both.
pub fn masked_words(masked: &BTreeSet<String>) -> Option<String> {
    let secret = format!("['{}']", json::tag::SECRET);
    let words = |path: &String| match path.strip_suffix(&secret) {
        Some(path) => format!("the secret at {path}"),
        None if path.as_str() == "$" => "this value".to_owned(),
        None => path.clone(),
    };
    let paths = some_of(masked.iter().map(words), 20);
    if masked.is_empty() { None } else { Some(format!("the gate ignores what is masked in {paths}")) }
}
