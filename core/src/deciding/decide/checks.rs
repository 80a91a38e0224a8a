//! Refuses a decision on anything that its maker was not shown.

use std::collections::BTreeMap;

use super::targets::{Action, Target, Targets};
use crate::analysis::marks::{Marks, Seen};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{argument, some_of};
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::{Record, Rejected};

/// Returns the records that were shown, for the targets that have since moved within tolerance.
pub fn require_reviewed<'a>(
    run: &CheckedRun,
    marks: &Marks,
    targets: &Targets<'a>,
) -> Result<BTreeMap<&'a str, Record>> {
    let mut shown = BTreeMap::new();
    let mut unseen = Vec::new();
    for (&name, Target { change, .. }) in &targets.actions {
        match marks.seen(run, change)? {
            Some(Seen::Exactly) => {}
            Some(Seen::Nearly(record)) => drop(shown.insert(name, *record)),
            None => unseen.push(name),
        }
    }
    let Some(&first) = unseen.first() else { return Ok(shown) };
    let names = some_of(unseen.iter().map(|name| format!("`{name}`")), 3);
    let problem = if unseen.iter().all(|name| marks.is_outdated(run, targets.actions[name].change)) {
        "changed after the review"
    } else if unseen.len() > 1 {
        "have not been reviewed"
    } else {
        "has not been reviewed"
    };
    let selection = if unseen.len() == 1 { format!(" {}", argument(first)) } else { String::new() };
    Err(Error::new(ErrorKind::NotReviewed, format!("{names} {problem}, so nothing was decided"))
        .hint(format!("a person must first see what differs, with `nightward review{selection}`")))
}

/// An approval lifts a rejection, and one can arrive with a merge between the review and the approval.
pub fn require_rejections_seen(marks: &Marks, targets: &Targets, by: &str) -> Result<()> {
    for Target { change, .. } in targets.actions.values().filter(|target| matches!(target.action, Action::Approve)) {
        let is_news = |rejected: &&Rejected| rejected.by() != by && !marks.has_shown(change, rejected);
        if let Some(rejected) = change.rejections.iter().find(is_news) {
            let (name, rejecter) = (&change.name, rejected.by());
            let problem = format!("`{name}` was rejected by {rejecter} after the review, so nothing was decided");
            return Err(Error::new(ErrorKind::NotReviewed, problem)
                .hint(format!("a person must first see why, with `nightward review {}`", argument(name))));
        }
    }
    Ok(())
}
