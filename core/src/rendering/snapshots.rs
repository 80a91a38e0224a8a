//! `import`: takes a new value that equals its committed snapshot as reviewed.
//!
//! Invariant: whatever is stored of such a value, and is not in the snapshot, is shown.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::analysis::suspects::test_of;
use crate::base::api::inspect::{ChangeKind, Display};
use crate::base::api::types::{Receipt, Style};
use crate::base::error::Result;
use crate::base::text::{faint, heading, indented, inert_lines, plain, some_of, warning};
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::run::facts;
use crate::rendering::review::{describe, unguarded};
use crate::values::rule::{Rule, RuleSpec};

const LINES_OF_A_PART: usize = 200;

#[derive(Deserialize)]
struct Facts {
    snapshots: Vec<Snapshot>,
}

#[derive(Deserialize)]
struct Snapshot {
    name: String,
    file: String,
    equal: bool,
    #[serde(default)]
    left_out: Vec<String>,
}

/// Each new behavior that took the place of a snapshot assertion.
fn imported(run: &CheckedRun) -> Result<Vec<(&Change, Snapshot)>> {
    run.require_bound()?;
    let listing = run.finished().map(|finished| finished.listing(&run.files)).transpose()?.flatten();
    let mut new: BTreeMap<&str, Vec<&Change>> = BTreeMap::new();
    for change in run.comparison.changes.iter().filter(|it| it.kind == ChangeKind::New && it.rejections.is_empty()) {
        new.entry(test_of(change).unwrap_or_default()).or_default().push(change);
    }
    let mut found = Vec::new();
    for (id, test) in facts::read(&run.files, &listing.unwrap_or_default())? {
        let Some(changes) = new.get(id.as_str()) else { continue };
        let facts = test.facts.iter().filter_map(|text| serde_json::from_str::<Facts>(text).ok());
        for snapshot in facts.flat_map(|facts| facts.snapshots) {
            let kept_its_name = run.evidence.captured(&snapshot.name).is_some_and(|it| it.test.as_ref() == Some(&id));
            // A name that would collide has been made longer.
            let is_its = |change: &&&Change| change.name == snapshot.name;
            let qualified = || {
                changes
                    .iter()
                    .filter(|change| !kept_its_name && change.name.contains(&snapshot.name))
                    .collect::<Vec<_>>()
            };
            let change =
                changes.iter().find(is_its).or_else(|| <[_; 1]>::try_from(qualified()).ok().map(|[only]| only));
            found.extend(change.map(|change| (*change, snapshot)));
        }
    }
    Ok(found)
}

pub fn files(run: &CheckedRun) -> Result<Vec<String>> {
    let files: BTreeSet<_> = imported(run)?.into_iter().map(|(_, snapshot)| snapshot.file).collect();
    Ok(files.into_iter().collect())
}

pub fn review(run: &CheckedRun, unedited: &[String]) -> Result<Display> {
    let (mut equal, mut outdated, mut uncommitted) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
    for (change, snapshot) in imported(run)? {
        if !snapshot.equal {
            outdated.insert(&change.name);
        } else if unedited.contains(&snapshot.file) {
            equal.insert(&change.name, (change, snapshot.left_out));
        } else {
            uncommitted.insert(snapshot.file);
        }
    }
    equal.retain(|name, _| !outdated.contains(name));
    let title = match equal.len() {
        1 => "1 value equals its snapshot".to_owned(),
        count => format!("{count} values equal their snapshots"),
    };
    let mut lines = vec![vec![heading(title)]];
    for (name, (change, left_out)) in equal.iter().filter(|(_, (_, left_out))| !left_out.is_empty()) {
        let payload = run.values_of(change)?.new.unwrap_or_default().payload;
        lines.push(vec![plain(name), faint("  also stores what its snapshot leaves out:")]);
        for path in left_out {
            let rule = Rule::compile(&RuleSpec { path: Some(path.clone()), keep: true, ..RuleSpec::default() });
            let parts = rule.map(|rule| rule.select(&payload)).ok().filter(|parts| !parts.is_empty());
            lines.push(indented(1, vec![plain(if parts.is_some() { path } else { "$" })]));
            for part in parts.unwrap_or(vec![&payload]) {
                lines.extend(
                    describe::whole(part, Style::Added, LINES_OF_A_PART).into_iter().map(|line| indented(2, line)),
                );
            }
        }
    }
    for (name, (change, _)) in &equal {
        if change.new.as_ref().is_some_and(|new| new.is_masked) {
            lines.push(vec![plain(name)]);
            lines.extend(unguarded(&run.values_of(change)?.masked).map(|line| indented(1, line)));
        }
    }
    if !outdated.is_empty() {
        lines.push(vec![warning("out of date, or with no snapshot: "), plain(some_of(outdated, 10))]);
    }
    if !uncommitted.is_empty() {
        lines.push(vec![
            warning("these snapshots have uncommitted changes, so they do not count as reviewed: "),
            plain(some_of(uncommitted, 10)),
        ]);
    }
    let receipt = |(change, _): &(&Change, _)| Receipt { name: change.name.clone(), token: change.receipt_token() };
    Ok(Display { lines: inert_lines(lines), warnings: Vec::new(), receipts: equal.values().map(receipt).collect() })
}
