//! Works out which changed lines the capturing tests ran, and which hunks each test did.
//!
//! Invariant: a line on which no test process reports is unknown, and never reached.

use std::collections::{BTreeMap, BTreeSet};

use crate::evidence::run::Evidence;
use crate::evidence::run::edit::{EditRecord, EditedLine, LineKind, Place, Reach};
use crate::evidence::run::manifest::Listing;
use crate::evidence::run::traces::{Positions, Traces};

/// Every `gate` reads the list.
const MOST_UNREACHED: usize = 1000;

/// Also fills in what `edit` says of the tests.
pub fn measure(edit: &mut EditRecord, traces: &Traces, evidence: &Evidence, listing: &Listing) -> Reach {
    let loaded = loaded_lines(edit, traces);
    let capturing: BTreeSet<_> = evidence.captures.iter().filter_map(|captured| captured.test.as_deref()).collect();
    let mut reached = BTreeSet::new();
    let mut hunks_by_test = BTreeMap::new();
    for (id, test) in &traces.tests {
        let lines = lines_run(edit, &test.ran, &loaded);
        if !lines.is_empty() {
            hunks_by_test.insert(id.clone(), lines.iter().map(|&line| edit.lines[line].hunk).collect());
        }
        if capturing.contains(id.as_str()) || evidence.calling_tests.contains(id) {
            reached.extend(lines);
        }
    }

    let seen_files = seen_files(traces);
    let mut is_reached: BTreeMap<(&str, u32), (bool, &Place)> = BTreeMap::new();
    let mut unknown = BTreeSet::new();
    let mut told_hunks = BTreeSet::new();
    for (index, line) in edit.lines.iter().enumerate() {
        let report = report_on(line, traces);
        if report != Report::Missing && !loaded.contains(&index) {
            told_hunks.insert(line.hunk);
        }
        // The rest of a repository may be other projects, so its files count only if these tests use them.
        let file = line.place.file.as_str();
        if !line.counts_for_reach || (file.starts_with("../") && !seen_files.contains(file)) {
            continue;
        }
        match report {
            Report::Missing => drop(unknown.insert(file.to_owned())),
            Report::CannotRun => {}
            Report::Given => {
                let (all_ran, _) = is_reached.entry((file, line.place.line)).or_insert((true, &line.place));
                *all_ran &= reached.contains(&index);
            }
        }
    }
    let unreached: Vec<_> = is_reached.values().filter(|(all_ran, _)| !all_ran).map(|&(_, place)| place).collect();
    let silent =
        listing.iter().zip(&traces.batches).filter(|((_, shards), it)| !shards.is_empty() && it.traced.is_none());
    let reach = Reach {
        base: edit.base.clone(),
        commit: edit.commit.clone(),
        is_too_large: edit.is_too_large,
        changed_lines: is_reached.len(),
        unreached_lines: unreached.len(),
        unreached: unreached.into_iter().take(MOST_UNREACHED).cloned().collect(),
        unknown: unknown.into_iter().collect(),
        silent_suites: silent.filter_map(|((batch, _), _)| batch.suite.clone()).collect(),
    };
    edit.hunks_of_any_test = (0..edit.hunks.len()).filter(|hunk| !told_hunks.contains(hunk)).collect();
    edit.hunks_by_test = hunks_by_test;
    reach
}

#[derive(PartialEq)]
enum Report {
    Given,
    /// It is a comment, a brace or the like.
    CannotRun,
    Missing,
}

fn report_on(line: &EditedLine, traces: &Traces) -> Report {
    let traced = traces.batches.iter().filter_map(|batch| batch.traced.as_ref()?.get(&line.place.file));
    let mut report = Report::Missing;
    for runnable in traced {
        if line.kind != LineKind::Text || runnable.contains(&line.place.line) {
            return Report::Given;
        } else if !runnable.is_empty() {
            report = Report::CannotRun;
        }
    }
    report
}

fn seen_files(traces: &Traces) -> BTreeSet<&str> {
    let reports = traces.batches.iter().map(|batch| &batch.loaded).chain(traces.tests.values().map(|test| &test.ran));
    reports.flat_map(|positions| positions.keys().map(String::as_str)).collect()
}

fn executed<'a>(edit: &'a EditRecord, positions: &'a Positions) -> impl Iterator<Item = usize> {
    let each = positions.iter().flat_map(|(file, positions)| positions.iter().map(move |&position| (file, position)));
    each.flat_map(|(file, position)| edit.spots_at(file, position)).flat_map(|spot| spot.executes.iter().copied())
}

/// The lines that ran on import, also where a test did the importing.
fn loaded_lines(edit: &EditRecord, traces: &Traces) -> BTreeSet<usize> {
    let outside_tests = traces.batches.iter().flat_map(|batch| executed(edit, &batch.loaded));
    let in_tests = traces.tests.values().flat_map(|test| executed(edit, &test.ran));
    let deleted = (0..edit.lines.len()).filter(|&line| edit.lines[line].kind == LineKind::TopLevelDeletion);
    let top_level = in_tests.filter(|&line| edit.lines[line].kind == LineKind::TopLevel);
    outside_tests.chain(top_level).chain(deleted).collect()
}

fn lines_run(edit: &EditRecord, ran: &Positions, loaded: &BTreeSet<usize>) -> BTreeSet<usize> {
    let mut lines: BTreeSet<_> =
        executed(edit, ran).filter(|&line| edit.lines[line].kind != LineKind::TopLevel).collect();
    for (file, positions) in ran {
        let spots = positions.iter().flat_map(|&position| edit.spots_at(file, position));
        lines.extend(spots.flat_map(|spot| &spot.reads).filter(|line| loaded.contains(line)));
    }
    lines
}
