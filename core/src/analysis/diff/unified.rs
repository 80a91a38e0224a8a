//! The unified diff of two canonical texts, as `report.json` holds it.

use std::ops::Range;

use super::align::{Aligner, Region};
use super::words::look_alike;
use crate::evidence::committed::Record;
use crate::values::json;

const CONTEXT: usize = 3;
const REPORT_LINES: usize = 2000;

pub fn for_report(old: Option<&Record>, new: Option<&Record>) -> String {
    between(old, new, REPORT_LINES).join("\n")
}

/// At most `most` lines, and one more that says how many were cut.
pub fn between(old: Option<&Record>, new: Option<&Record>, most: usize) -> Vec<String> {
    let mut out = old.zip(new).map(|(old, new)| flags(old, new)).unwrap_or_default();
    let [old, new] = [old, new].map(|side| side.map(|record| json::unfolded(&record.payload)));
    let [old, new] = [&old, &new].map(|side| side.iter().flat_map(|text| text.split('\n')).collect::<Vec<_>>());
    out.extend(of_lines(&old, &new, most));
    out
}

pub fn of_lines(old: &[&str], new: &[&str], most: usize) -> Vec<String> {
    let mut out = Vec::new();
    let mut total = 0;
    let mut push = |mark: &str, text: &str| {
        total += 1;
        if total <= most {
            out.push(format!("{mark}{text}"));
        }
    };
    let regions = Aligner::default().regions(old, new);
    if !regions.is_empty() {
        push("--- ", "approved");
        push("+++ ", "received");
    }
    for hunk in regions.chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (before, after) = (first.old.start.min(CONTEXT), (old.len() - last.old.end).min(CONTEXT));
        let [from, to] =
            [first.old.start - before..last.old.end + after, first.new.start - before..last.new.end + after];
        push("@@ ", &format!("-{} +{} @@", span(&from), span(&to)));
        let mut at = from.start;
        for Region { old: removed, new: added } in hunk {
            for line in &old[at..removed.start] {
                push(" ", line);
            }
            for line in &old[removed.clone()] {
                push("-", line);
            }
            for line in &new[added.clone()] {
                push("+", line);
            }
            let pairs = old[removed.clone()].iter().zip(&new[added.clone()]).take(20);
            for note in pairs.filter_map(|(old, new)| look_alike(old, new)) {
                push("? ", &note);
            }
            at = removed.end;
        }
        for line in &old[at..from.end] {
            push(" ", line);
        }
    }
    if total > most {
        out.push(format!("... cut: {} more lines", total - most));
    }
    out
}

fn span(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// Spelled as Python would, because 0.3.4's reports were.
fn flags(old: &Record, new: &Record) -> Vec<String> {
    let group = |record: &Record| record.group.as_ref().map_or("None".into(), |group| format!("'{group}'"));
    let semantic = |record: &Record| if record.semantic { "True" } else { "False" };
    let mut lines = Vec::new();
    if old.group != new.group {
        lines.push(format!("group: {} -> {}", group(old), group(new)));
    }
    if old.semantic != new.semantic {
        lines.push(format!("semantic: {} -> {}", semantic(old), semantic(new)));
    }
    lines
}
