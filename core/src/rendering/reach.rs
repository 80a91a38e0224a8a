//! Puts into words how much of the edit ran, and which hunks explain a change.

use std::collections::BTreeMap;

use crate::analysis::suspects::{Hunks, Suspects};
use crate::base::api::types::Line;
use crate::base::limits;
use crate::base::text::{counted, cut, faint, heading, indented, plain, some_of, warning};
use crate::comparison::verdict::CheckedRun;
use crate::evidence::run::edit::{Place, Reach};
use crate::evidence::run::manifest::Uncarried;

const MOST_LISTED: usize = 10;
const MOST_HUNKS: usize = 4;

pub fn place_words(place: &Place) -> String {
    format!("{}:{}  {}", place.file, place.line, cut(&place.function, 80)).trim_end().to_owned()
}

/// None if every changed line of which something is known has run.
pub fn unreached_words(reach: &Reach) -> Option<String> {
    if reach.unreached_lines == 0 {
        return None;
    }
    Some(format!("{} of {} ran in no capture", reach.unreached_lines, counted(reach.changed_lines, "changed line")))
}

pub fn unknown_words(reach: &Reach) -> Option<String> {
    if reach.is_too_large {
        Some(format!("reach is unknown: more than {} files differ from {}", limits::EDITED_FILES, reach.base))
    } else if reach.unknown.is_empty() {
        None
    } else {
        Some(format!(
            "reach is unknown for {}: the tests do not report what they run there",
            some_of(&reach.unknown, 5)
        ))
    }
}

/// Why a run does not meet the demand that every changed line has run.
pub fn shortfall_words(reach: Option<&Reach>) -> String {
    let why = reach.and_then(|reach| unreached_words(reach).or_else(|| unknown_words(reach)));
    let no_base = "reach is unknown, since only `nightward run` in a git repository with a commit measures it";
    format!("reach is required, but {}", why.as_deref().unwrap_or(no_base))
}

pub fn unreached_places(reach: &Reach) -> Vec<Line> {
    let listed = reach.unreached.iter().take(MOST_LISTED);
    let mut lines: Vec<_> = listed.map(|place| vec![plain(place_words(place))]).collect();
    if let rest @ 1.. = reach.unreached_lines.saturating_sub(MOST_LISTED) {
        lines.push(vec![faint(format!("and {rest} more; `nightward status --json` lists them"))]);
    }
    if !lines.is_empty() && !reach.silent_suites.is_empty() {
        let suites = some_of(&reach.silent_suites, 5);
        lines.push(vec![faint(format!("reach is unknown for suites that do not report what they run: {suites}"))]);
    }
    lines.into_iter().map(|line| indented(1, line)).collect()
}

/// What a verdict says of reach and of carried tests, apart from the lines that no capture ran.
pub fn notes(run: &CheckedRun) -> Vec<Line> {
    let mut notes = Vec::new();
    if let Some(reach) = run.reach() {
        if reach.changed_lines > 0 && reach.unreached_lines == 0 {
            let lines = counted(reach.changed_lines, "changed line");
            notes.push(faint(format!("reach: {} of {lines} ran in a capture", reach.changed_lines)));
        }
        notes.extend(unknown_words(reach).map(warning));
    }
    if run.manifest.carried > 0 && run.finished().is_some() {
        let tests = counted(run.manifest.carried as usize, "test");
        notes.push(faint(format!("carried over: {tests} that the edit cannot reach")));
    } else if run.manifest.records_needs && run.finished().is_some() {
        let why = match &run.manifest.uncarried {
            Some(Uncarried::NoEarlierRun) => "no `--changed` run of today had the same tests and packages".into(),
            Some(Uncarried::Edit(file)) => format!("any of them may depend on {file}"),
            None => "the edit can reach them all, or they cannot be traced".into(),
        };
        notes.push(faint(format!("every test ran: {why}")));
    }
    notes.into_iter().map(|note| vec![note]).collect()
}

/// Such as `from shop.py:12  total`. None if there are no hunks.
pub fn hunk_words(suspects: &Suspects, hunks: &Hunks) -> Option<String> {
    let places = suspects.places(hunks);
    let lead = match places.len() {
        0 => return None,
        2.. if suspects.findings.is_none() => "from one or more of",
        _ => "from",
    };
    Some(format!("{lead} {}", some_of(places.into_iter().map(place_words), MOST_HUNKS)))
}

pub fn hunk_line(suspects: &Suspects, hunks: &Hunks) -> Option<Line> {
    hunk_words(suspects, hunks).map(|words| vec![faint(words)])
}

/// What `review --blame` found, by hunk. Empty if it was not run.
pub fn blame_lines(suspects: &Suspects) -> Vec<Line> {
    let Some(findings) = &suspects.findings else { return Vec::new() };
    let mut moved: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
    for name in findings.needed.keys() {
        for hunk in suspects.of_behavior(name) {
            moved.entry(hunk).or_default().push(name);
        }
    }
    let mut lines = vec![vec![], vec![heading("Blame")]];
    for (hunk, names) in moved {
        for place in suspects.places(&[hunk].into()) {
            let words = format!("  moved {}: {}", counted(names.len(), "behavior"), some_of(&names, 6));
            lines.push(indented(1, vec![warning(place_words(place)), plain(words)]));
        }
    }
    let undecided = "could not tell: the tests fail without this edit, or another edit has the same effect";
    for (hunks, words) in [(&findings.undecided, undecided), (&findings.moved_nothing, "moved nothing")] {
        for place in suspects.places(hunks) {
            lines.push(indented(1, vec![plain(place_words(place)), faint(format!("  {words}"))]));
        }
    }
    lines
}
