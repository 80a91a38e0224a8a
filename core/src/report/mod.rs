//! The verdict, written out for people and for programs.

mod findings;
mod json;
mod markdown;
mod summary;

use crate::api::inspect::{Absence, Boundary, ChangeKind, Rejection, ReportFormat, ReportOptions};
use crate::api::types::{Span, Style};
use crate::committed::{Env, Rejected};
use crate::error::Result;
use crate::text::span;
use crate::verdict::Inspection;

impl Inspection {
    pub fn render(&self, options: &ReportOptions) -> Result<String> {
        let findings = || self.findings_for_tools(&options.path_prefix);
        Ok(match options.format {
            ReportFormat::Markdown => self.markdown(&options.audit)?,
            ReportFormat::Sarif => findings()?.sarif(),
            ReportFormat::Junit => findings()?.junit(),
            ReportFormat::Github => findings()?.annotations(),
        })
    }
}

fn unstyled(line: &[Span]) -> String {
    line.iter().map(|span| span.text.as_str()).collect()
}

/// A line that GitHub's runner will not take for a command, if it ends up in a log.
fn inert(line: &str) -> String {
    let line = line.replace("##[", "##\\u005b");
    if line.trim_start().starts_with("::") { line.replacen(':', "\\u003a", 1) } else { line }
}

pub fn boundary_name(boundary: Boundary) -> &'static str {
    match boundary {
        Boundary::Unknown => "unknown",
        Boundary::Stale => "stale",
        Boundary::Breached => "breached",
        Boundary::Incomplete => "incomplete",
        Boundary::Partial => "partial",
        Boundary::Intact => "intact",
    }
}

pub fn kind_name(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::New => "NEW",
        ChangeKind::Changed => "CHANGED",
        ChangeKind::Removed => "REMOVED",
        ChangeKind::Policy => "POLICY",
    }
}

pub fn kind_span(kind: ChangeKind) -> Span {
    let style = match kind {
        ChangeKind::New => Style::Added,
        ChangeKind::Removed => Style::Removed,
        ChangeKind::Changed | ChangeKind::Policy => Style::Warning,
    };
    span(style, kind_name(kind))
}

pub fn absence_name(absence: Absence) -> &'static str {
    match absence {
        Absence::Deselected => "deselected",
        Absence::Skipped => "skipped",
        Absence::Failed => "failed",
        Absence::Unstable => "unstable",
    }
}

pub fn rejection(rejected: &Rejected) -> Rejection {
    Rejection {
        by: rejected.record.extra_text("rejected_by").unwrap_or("unknown").to_owned(),
        reason: rejected.record.extra_text("reason").map(str::to_owned),
    }
}

pub fn rejection_words(rejected: &Rejected) -> String {
    let Rejection { by, reason } = rejection(rejected);
    format!("rejected by {by}{}", reason.map(|reason| format!(": {reason}")).unwrap_or_default())
}

pub fn environment_words(approved: &Env, captured: &Env) -> String {
    let [approved, captured] = [approved, captured]
        .map(|env| env.iter().map(|(key, value)| format!("{key} {value}")).collect::<Vec<_>>().join(", "));
    format!("approved with {approved}, but captured with {captured}: the environment may be the cause")
}
