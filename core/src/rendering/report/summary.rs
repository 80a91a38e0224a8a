//! What `run`, `status` and `gate` print.
//!
//! Agents read these lines and follow them to the letter, so none of them says to approve.

use std::collections::BTreeMap;

use super::{NARROWED, causes};
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{Absence, Boundary, ChangeKind, GateAnswer, GateOptions, ReachBase};
use crate::base::api::types::{Line, Style};
use crate::base::limits;
use crate::base::text::{counted, faint, heading, indented, inert_lines, plain, some_of, span, warning};
use crate::comparison::changes::Change;
use crate::comparison::codes::{absence_name, boundary_name};
use crate::comparison::verdict::{CheckedRun, Incomplete};
use crate::evidence::packages::Checked;
use crate::evidence::run::calls::CallCounts;
use crate::rendering::reach;
use crate::rendering::reasons::{incomplete_because, moved_packages};
use crate::rendering::words::{kind_span, rejection_words, unavailable_words};

const MOST_LISTED: usize = 40;
/// Where causes have told what moved, more names than this are folded.
const MOST_LISTED_AFTER_CAUSES: usize = 10;
const FOLDED_NAMES: usize = 3;
const CAPTURE_MORE: &str = "capture a behavior that runs it, or try `nightward compare`";
const MEASURE_REACH: &str = "run `nightward run`; if reach stays unknown, stop and ask a person";

/// With an analysis, it also says what moved and why.
pub fn summary(run: &CheckedRun, analysis: Option<&Analysis>) -> Vec<Line> {
    let changes = explained_changes(run, analysis);
    inert_lines([headline(run), reasons(run), changes, unreached(run), notes(run), next_step(advice(run))].concat())
}

pub fn gate(run: &CheckedRun, analysis: Option<&Analysis>, options: &GateOptions) -> GateAnswer {
    let mut open = run.is_open(options.waivers);
    let changes = explained_changes(run, analysis);
    let mut lines =
        [headline(run), reasons(run), changes, unreached(run), reach::notes(run), judge_notes(run), blind_spots(run)]
            .concat();
    if let Some((why, step)) = reach_shortfall(run, options).filter(|_| open) {
        open = false;
        lines.push(vec![warning("closed: "), plain(why)]);
        lines.extend(next_step(Some(step)));
    } else if !open || run.boundary() == Boundary::Intact {
        lines.extend(next_step(advice(run)));
    } else {
        lines.push(vec![warning("the gate is open only because behaviors that were not run are waived by a flag")]);
    }
    GateAnswer { open, lines: inert_lines(lines) }
}

/// Why `--require-reach` is not met, and the next step.
fn reach_shortfall(run: &CheckedRun, options: &GateOptions) -> Option<(String, &'static str)> {
    if !options.require_reach && !run.manifest.policy.require_reach {
        return None;
    }
    let is_right_base = |measured_from: &String| match &options.reach_base {
        ReachBase::Anywhere => true,
        ReachBase::Commit(commit) => measured_from == commit,
        ReachBase::Unrelated => false,
    };
    match run.reach() {
        Some(reach) if !is_right_base(&reach.commit) => Some((
            format!("reach is required, but the last run measured it from {}", reach.base),
            "run `nightward run` with the same --base",
        )),
        Some(reach) if reach.is_whole() => None,
        reach => Some((reach::shortfall_words(reach), reach_advice(run).unwrap_or(MEASURE_REACH))),
    }
}

fn reach_advice(run: &CheckedRun) -> Option<&'static str> {
    if run.reach()?.unreached_lines > 0 { Some(CAPTURE_MORE) } else { None }
}

/// The lines that no capture ran. The headline of an intact run has them already.
fn unreached(run: &CheckedRun) -> Vec<Line> {
    if run.boundary() == Boundary::Intact { Vec::new() } else { unreached_section(run) }
}

pub(super) fn unreached_section(run: &CheckedRun) -> Vec<Line> {
    let Some((reach, words)) = run.reach().and_then(|reach| Some((reach, reach::unreached_words(reach)?))) else {
        return Vec::new();
    };
    [vec![vec![warning("reach: "), plain(words)]], reach::unreached_places(reach)].concat()
}

fn explained_changes(run: &CheckedRun, analysis: Option<&Analysis>) -> Vec<Line> {
    let Some(analysis) = analysis else { return listed_changes(run) };
    let changes = &run.comparison.changes;
    let names = if changes.len() > MOST_LISTED_AFTER_CAUSES { folded_changes(changes) } else { listed_changes(run) };
    [causes::lines(run, analysis), names].concat()
}

fn folded_changes(changes: &[Change]) -> Vec<Line> {
    let mut lines = vec![vec![]];
    for kind in [ChangeKind::Policy, ChangeKind::Changed, ChangeKind::New, ChangeKind::Removed] {
        let names = some_of(changes.iter().filter(|it| it.kind == kind).map(|change| &change.name), FOLDED_NAMES);
        if !names.is_empty() {
            lines.push(vec![kind_span(kind), plain(format!(" {names}"))]);
        }
    }
    let mut rejected: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for change in changes {
        if let Some(rejection) = change.rejections.first() {
            rejected.entry(rejection_words(rejection)).or_default().push(&change.name);
        }
    }
    for (words, names) in rejected.into_iter().take(MOST_LISTED) {
        lines.push(vec![plain(some_of(names, FOLDED_NAMES)), span(Style::Bad, format!("  {words}"))]);
    }
    lines.extend([vec![faint("`nightward status --json` lists them all")], vec![]]);
    lines
}

fn headline(run: &CheckedRun) -> Vec<Line> {
    let boundary = run.boundary();
    let style = match boundary {
        Boundary::Intact => Style::Good,
        Boundary::Breached | Boundary::Incomplete => Style::Bad,
        Boundary::Unknown | Boundary::Stale | Boundary::Partial => Style::Warning,
    };
    let mut lines = vec![vec![heading("Boundary: "), span(style, boundary_name(boundary))]];
    if boundary == Boundary::Breached {
        lines[0].push(plain(format!(" ({} unapproved)", run.comparison.changes.len())));
    }
    if let Some(reach) = run.reach().filter(|_| boundary == Boundary::Intact) {
        lines[0].extend(reach::unreached_words(reach).map(|words| warning(format!(", but {words}"))));
        lines.extend(reach::unreached_places(reach));
    }
    if run.finished().is_some() {
        let counts = run.counts();
        let not_run = if counts.not_run > 0 { format!(" not_run={}", counts.not_run) } else { String::new() };
        lines.push(vec![plain(format!(
            "unchanged={} changed={} new={} removed={}{not_run}",
            counts.unchanged, counts.changed, counts.new, counts.removed
        ))]);
    }
    if run.is_bundle {
        let unchecked =
            "this is a bundle, so freshness cannot be checked: the sources may have changed since it was packed";
        lines.push(vec![warning(unchecked)]);
    }
    lines
}

/// Everything that keeps the gate closed, but for the changes.
pub(super) fn reasons(run: &CheckedRun) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut add = |label: &str, text: &str| lines.push(vec![warning(format!("{label}: ")), plain(text)]);
    if run.boundary() == Boundary::Unknown {
        add("no verdict", run.unknown_because());
    }
    if let Some(problem) = run.staleness.run {
        add("stale", problem.message());
    }
    for moved in [&run.staleness.sources, &moved_packages(run), &run.staleness.store] {
        if !moved.is_empty() {
            add("stale", &format!("changed since the run began: {}", some_of(moved, 10)));
        }
    }
    for path in run.conflicts() {
        add("merge conflict", &format!("{path}; a person resolves it after `nightward review`"));
    }
    for text in incomplete_because(run) {
        add("incomplete", &text);
    }
    for why in [Absence::Deselected, Absence::Skipped, Absence::Failed] {
        if run.not_run_for(why).next().is_some() {
            add(&format!("not run ({})", absence_name(why)), &some_of(run.not_run_for(why), 10));
        }
    }
    if let tests @ 1.. = run.tests_in_no_shard() {
        add("not run", &format!("{} in none of the merged shards; is a shard missing?", counted(tests, "test")));
    }
    lines
}

pub(super) fn listed_changes(run: &CheckedRun) -> Vec<Line> {
    let (changes, mut lines) = (&run.comparison.changes, Vec::new());
    for group in changes[..changes.len().min(MOST_LISTED)].chunk_by(|a, b| a.label() == b.label()) {
        lines.extend([vec![], vec![heading(group[0].label())]]);
        for change in group {
            let mut line = vec![kind_span(change.kind), plain(format!(" {}", change.name))];
            if let Some(rejected) = change.rejections.first() {
                line.push(span(Style::Bad, format!("  {}", rejection_words(rejected))));
            }
            lines.push(indented(1, line));
        }
    }
    if let rest @ 1.. = changes.len().saturating_sub(MOST_LISTED) {
        lines.push(vec![faint(format!("and {rest} more; `nightward status --json` lists them all"))]);
    }
    if !changes.is_empty() {
        lines.push(Vec::new());
    }
    lines
}

/// What a reader should know about how the verdict was reached.
pub(super) fn notes(run: &CheckedRun) -> Vec<Line> {
    if run.finished().is_none() {
        return Vec::new();
    }
    let (evidence, comparison) = (&run.evidence, &run.comparison);
    let mut masked = format!("masked: {}", counted(evidence.masked_values as usize, "value"));
    if evidence.masked_values > 0 {
        masked += &format!(" in {}", counted(evidence.masked_behaviors as usize, "behavior"));
    }
    let mut notes = vec![faint(masked)];
    let CallCounts { varying, over_cap, .. } = evidence.calls;
    if varying + over_cap > 0 {
        let cap = limits::CALLS_OF_A_FUNCTION;
        notes.push(faint(format!(
            "calls not recorded: {varying} that vary from run to run, {over_cap} over the limit of {cap} for one function"
        )));
    }
    if comparison.tolerated > 0 {
        notes.push(faint(format!("within tolerance: {}", counted(comparison.tolerated as usize, "behavior"))));
    }
    if evidence.is_whole_project() && comparison.not_run.is_empty() {
        for unused in evidence.rule_uses.iter().filter(|rule| rule.values == 0) {
            notes.push(warning(format!("a rule matched nothing: {}", unused.rule)));
        }
    }
    let unbinding = run.committed.rejections.values().flatten().filter(|rejected| !rejected.is_binding());
    let unbinding = some_of(unbinding.map(|rejected| &rejected.path), 3);
    if !unbinding.is_empty() {
        notes.push(faint(format!(
            "old rejections that have no effect, because they do not say who made them: {unbinding}"
        )));
    }
    if comparison.unpinned.is_some() && !run.committed.baseline.is_empty() {
        if run.committed.pinned.is_none() {
            notes.push(warning("the policy is unpinned (never approved), so a new rule could hide a change with no review; a person can see it with `nightward review`"));
        } else if comparison.policy.encoders.iter().flatten().next().is_some() {
            notes.push(warning("the encoders are unpinned (never approved), so an edit of one could hide a change with no review; a person can see them with `nightward review`"));
        }
    }
    notes
        .into_iter()
        .map(|note| vec![note])
        .chain(reach::notes(run))
        .chain(judge_notes(run))
        .chain(blind_spots(run))
        .collect()
}

/// What the verdict does not cover, although a reader might think so.
fn blind_spots(run: &CheckedRun) -> Vec<Line> {
    let mut notes = Vec::new();
    for glob in run.finished().iter().flat_map(|finished| &finished.idle_globs) {
        notes.push(warning(format!("a `watch` glob matched no file: {glob}")));
    }
    if run.packages_checked == Checked::No && !run.is_bundle {
        notes.push(warning("packages are unchecked: the environment of the run cannot be seen from here"));
    }
    if run.is_narrowed() && run.boundary() == Boundary::Intact {
        notes.push(warning(format!("{NARROWED}; the others have no approved behaviors")));
    } else if run.is_narrowed() {
        notes.push(warning(NARROWED));
    }
    notes.into_iter().map(|note| vec![note]).collect()
}

fn judge_notes(run: &CheckedRun) -> Vec<Line> {
    let (comparison, log) = (&run.comparison, &run.comparison.judge_log);
    let mut notes = Vec::new();
    if !comparison.judged_same.is_empty() {
        let names = some_of(comparison.judged_same.iter().map(|change| &change.name), 5);
        notes.push(faint(format!("judged the same by {}: {names}", comparison.judge.as_deref().unwrap_or_default())));
    }
    if let Some(usage) = run.finished().and_then(|finished| finished.asked.usage) {
        let tokens = usage.input_tokens.zip(usage.output_tokens);
        let tokens = tokens.map_or("tokens unknown".into(), |(sent, got)| format!("{sent} tokens in, {got} out"));
        notes.push(faint(format!("judge: {}, {tokens}", counted(usage.calls as usize, "call"))));
    }
    if let Some(why) = &log.unavailable {
        let why = unavailable_words(why, comparison.judge.as_deref());
        notes.push(warning(format!("compared exactly, because {why}: {}", some_of(&log.compared_exactly, 5))));
    }
    if !log.ledger_mismatch.is_empty() {
        notes.push(warning(format!(
            "the judge's answer differs from its saved ruling for: {}",
            some_of(&log.ledger_mismatch, 5)
        )));
    }
    if !log.ledger_rejected.is_empty() {
        notes.push(warning(format!(
            "saved rulings of the judge that could not be used: {}",
            some_of(&log.ledger_rejected, 3)
        )));
    }
    if let Some(judge) = judge_override(run) {
        notes.push(warning(format!(
            "the judge {judge} was chosen by flag or environment variable, not by the configuration"
        )));
    }
    notes.into_iter().map(|note| vec![note]).collect()
}

pub(super) fn judge_override(run: &CheckedRun) -> Option<&str> {
    run.manifest.judge.as_deref().filter(|_| run.manifest.judge != run.manifest.policy.judge)
}

fn next_step(step: Option<&str>) -> Vec<Line> {
    step.map(|step| vec![heading("next: "), plain(step)]).into_iter().collect()
}

pub(super) fn advice(run: &CheckedRun) -> Option<&'static str> {
    let rewrites = run.finished().is_some_and(|finished| !finished.edited_meanwhile.is_empty());
    Some(match run.boundary() {
        Boundary::Intact => return reach_advice(run),
        Boundary::Stale if rewrites => {
            "run `nightward run` again; if the tests themselves write these files, a person can list them under `unwatch`"
        }
        Boundary::Unknown | Boundary::Stale => "run `nightward run`",
        Boundary::Breached => {
            "fix what was not intended and run again; a person decides on the rest with `nightward review`"
        }
        Boundary::Incomplete if matches!(run.incomplete_because()[..], [Incomplete::Unreached(_)]) => {
            reach_advice(run).unwrap_or(MEASURE_REACH)
        }
        Boundary::Incomplete if matches!(run.incomplete_because()[..], [Incomplete::NothingCaptured]) => {
            "capture a value in a test with `behavior`; a person can instead record the tests' calls with `nightward init --record`"
        }
        Boundary::Incomplete => "fix the problem above, then run `nightward run`",
        Boundary::Partial => "run all of the tests with `nightward run`",
    })
}
