//! The verdict as GitHub's markdown, for a job summary or a comment.
//!
//! Invariant: text from the project appears only inside a fence that it cannot close, where nothing
//! is a link, a mention or HTML.

use super::summary::{advice, listed_changes, notes, reasons, unreached_section};
use super::{NARROWED, unstyled};
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{Boundary, Counts, ReviewOptions, Selection};
use crate::base::api::types::{Line, Style};
use crate::base::error::Result;
use crate::base::text::{counted, cut, inert};
use crate::comparison::codes::boundary_name;
use crate::comparison::verdict::CheckedRun;
use crate::rendering::review::{self, domain::DomainMaps};

/// The sections add up to less than the 65,536 characters of a comment.
const MAIN_BYTES: usize = 30_000;
const SIDE_BYTES: usize = 6_000;
const LINE_CHARS: usize = 300;
/// With more changes than this, only causes and outliers are shown.
const MOST_DIFFS: usize = 10;
const REVIEW: &str = "nightward review";

pub fn markdown(run: &CheckedRun, analysis: &Analysis, maps: &DomainMaps, audit: &[Line]) -> Result<String> {
    // An audit has this style only for what makes it fail.
    let has_failed_audit = audit.iter().flatten().any(|span| span.style == Style::Bad);
    let mark = match run.boundary() {
        _ if has_failed_audit => "❌",
        Boundary::Intact if run.is_narrowed() || run.reach().is_some_and(|reach| reach.unreached_lines > 0) => "⚠️",
        Boundary::Intact => "✅",
        Boundary::Breached | Boundary::Incomplete => "❌",
        Boundary::Unknown | Boundary::Stale | Boundary::Partial => "⚠️",
    };
    let mut text = format!("<!-- nightward report -->\n## {mark} nightward: {}\n", boundary_name(run.boundary()));
    if has_failed_audit {
        text += "\n**The gate is closed by what the branch does to the store.**\n";
    }
    if run.is_narrowed() {
        text += &format!("\n**Narrowed:** {NARROWED}.\n");
    }
    if run.finished().is_some() {
        let Counts { unchanged, changed, new, removed, not_run, .. } = run.counts();
        text += "\n| Changed | New | Removed | Not run | Unchanged |\n|--:|--:|--:|--:|--:|\n";
        text += &format!("| {changed} | {new} | {removed} | {not_run} | {unchanged} |\n");
    }
    if run.is_bundle {
        text += "\nThis is a bundle, so freshness cannot be checked.\n";
    }
    text += &section("Why the gate is closed", &reasons(run), SIDE_BYTES, REVIEW);
    let changes = run.comparison.changes.len();
    if changes > 0 && run.require_bound().is_ok() {
        let options = ReviewOptions {
            selection: Selection { names: Vec::new(), groups: Vec::new(), causes: Vec::new() },
            max_lines: 30,
            summary: changes > MOST_DIFFS,
            unified: false,
            depth: None,
            domain_maps: Vec::new(),
        };
        text += &section(
            "What moved, and why",
            &review::review(run, analysis, maps, &options)?.into_display().lines,
            MAIN_BYTES,
            REVIEW,
        );
    }
    text += &section("What no capture ran", &unreached_section(run), SIDE_BYTES / 2, "nightward status --json");
    text += &section("Changes by group", &listed_changes(run), SIDE_BYTES, REVIEW);
    text += &section("What the branch does to the store", audit, SIDE_BYTES, REVIEW);
    text += &section("Notes", &notes(run), SIDE_BYTES, REVIEW);
    text.extend(advice(run).map(|step| format!("\n**Next:** {step}.\n")));
    Ok(text)
}

/// `command` shows what does not fit.
pub fn section(title: &str, lines: &[Line], most_bytes: usize, command: &str) -> String {
    let mut lines =
        lines.iter().map(|line| inert(&cut(&unstyled(line), LINE_CHARS))).skip_while(String::is_empty).peekable();
    let mut body = String::new();
    while let Some(line) = lines.next_if(|line| body.len() + line.len() < most_bytes) {
        body += &line;
        body.push('\n');
    }
    if body.is_empty() {
        return body;
    }
    let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    let rest = match lines.count() {
        0 => String::new(),
        rest => format!("\n{} left out. `{command}` shows everything.\n", counted(rest, "more line")),
    };
    format!("\n### {title}\n\n{fence}text\n{}\n{fence}\n{rest}", body.trim_end())
}
