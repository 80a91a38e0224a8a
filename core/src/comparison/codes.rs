//! The fixed names of verdicts and kinds. They are keys of `status --json`, and go into the verdict's digest.

use crate::base::api::inspect::{Absence, Boundary, ChangeKind};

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

pub fn absence_name(absence: Absence) -> &'static str {
    match absence {
        Absence::Deselected => "deselected",
        Absence::Skipped => "skipped",
        Absence::Failed => "failed",
        Absence::Unstable => "unstable",
    }
}
