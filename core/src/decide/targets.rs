//! Works out which changes a list of decisions is about.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::decide::Decision;
use crate::api::inspect::{ChangeKind, Depth};
use crate::error::{Error, ErrorKind, Result};
use crate::names;
use crate::verdict::{Change, Inspection};

#[derive(Clone)]
pub enum Action {
    /// For a removal, this deletes the baseline.
    Approve,
    Reject(Option<String>),
}

/// Why a bulk approval leaves a change as it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passed {
    Removal,
    Rejected,
    Exhaustive,
    OtherDifferences,
}

#[derive(Default)]
pub struct Targets<'a> {
    pub actions: BTreeMap<&'a str, (&'a Change, Action)>,
    pub passed_over: BTreeMap<&'a str, Passed>,
    pub has_approval: bool,
    pub has_approve_all: bool,
}

fn refuse(problem: String) -> Error {
    Error::new(ErrorKind::BadSelection, problem)
}

impl<'a> Targets<'a> {
    pub fn resolve(run: &'a Inspection, decisions: &[Decision]) -> Result<Self> {
        let decidable = run.decidable();
        let named = |name: &String| decidable.get(name.as_str()).copied().ok_or_else(|| run.not_a_change(name));
        let changes = &run.comparison.changes;
        let mut this = Self::default();
        for decision in decisions {
            this.has_approval |= !matches!(decision, Decision::Reject(_) | Decision::RejectCauses(_));
            match decision {
                Decision::ApproveOne(name) => this.approve(named(name)?),
                Decision::ApproveNames(names) => {
                    for name in names {
                        match named(name)? {
                            change if change.kind == ChangeKind::Removed => {
                                return Err(refuse(format!(
                                    "`{name}` was removed, and a removal is not approved in a list"
                                ))
                                .hint("name it alone, or with --remove"));
                            }
                            change if !change.rejections.is_empty() => {
                                this.passed_over.extend([(change.name.as_str(), Passed::Rejected)])
                            }
                            change => this.approve(change),
                        }
                    }
                }
                Decision::ApproveAll if run.committed.baseline.is_empty() && run.evidence.captures.is_empty() => {
                    return Err(refuse("nothing was captured, so there is nothing to approve".into())
                        .hint("use the `behavior` fixture in a test, then run `nightward run`"));
                }
                Decision::ApproveAll => {
                    this.has_approve_all = true;
                    changes.iter().for_each(|change| this.approve_in_bulk(run, change));
                }
                Decision::ApproveGroups(groups) => {
                    require_groups(run, groups)?;
                    changes
                        .iter()
                        .filter(|change| groups.iter().any(|group| group == change.label()))
                        .for_each(|change| this.approve_in_bulk(run, change));
                }
                Decision::ApproveCauses(ids) => {
                    let analysis = run.analysis()?;
                    for change in analysis.having(ids, changes)? {
                        if analysis.is_explained(change, |id| ids.iter().any(|named| named == id)) {
                            this.approve_in_bulk(run, change);
                        } else {
                            this.passed_over.insert(&change.name, Passed::OtherDifferences);
                        }
                    }
                }
                Decision::RemoveNames(names) => {
                    for name in names {
                        let change = Some(named(name)?).filter(|change| change.kind == ChangeKind::Removed);
                        this.approve(change.ok_or_else(|| {
                            refuse(format!("`{name}` is still captured, so it cannot be removed"))
                                .hint("delete its capture from the test first")
                        })?);
                    }
                }
                Decision::RemoveGroups(groups) => {
                    for group in groups {
                        let mut removed = changes
                            .iter()
                            .filter(|change| change.kind == ChangeKind::Removed && change.label() == group)
                            .peekable();
                        removed.peek().ok_or_else(|| refuse(format!("no behavior of group `{group}` was removed")))?;
                        removed.for_each(|change| this.approve(change));
                    }
                }
                Decision::RejectCauses((ids, reason)) => {
                    let having = run.analysis()?.having(ids, changes)?;
                    this.actions.extend(
                        having
                            .into_iter()
                            .map(|change| (change.name.as_str(), (change, Action::Reject(reason.clone())))),
                    );
                }
                Decision::Reject((names, reason)) => {
                    for name in names {
                        let change = named(name)?;
                        this.actions.insert(&change.name, (change, Action::Reject(reason.clone())));
                    }
                }
            }
        }
        this.passed_over.retain(|name, _| !this.actions.contains_key(name));
        Ok(this)
    }

    fn approve(&mut self, change: &'a Change) {
        self.actions.entry(&change.name).or_insert((change, Action::Approve));
    }

    fn approve_in_bulk(&mut self, run: &Inspection, change: &'a Change) {
        let passed = if change.kind == ChangeKind::Removed {
            Passed::Removal
        } else if !change.rejections.is_empty() {
            Passed::Rejected
        } else if change.kind != ChangeKind::Policy && run.depth(change) == Depth::Exhaustive {
            Passed::Exhaustive
        } else {
            return self.approve(change);
        };
        self.passed_over.insert(&change.name, passed);
    }
}

fn require_groups(run: &Inspection, groups: &[String]) -> Result<()> {
    let identities = run
        .committed
        .baseline
        .iter()
        .map(|approved| &approved.identity)
        .chain(run.evidence.captures.iter().map(|captured| &captured.sample.identity));
    let known: BTreeSet<_> =
        identities.map(|identity| names::label(identity.group.as_deref())).chain([crate::policy::GROUP]).collect();
    match groups.iter().find(|group| !known.contains(group.as_str())) {
        Some(group) => Err(refuse(format!("no behavior is in group `{group}`"))
            .hint(format!("the groups are {}", crate::text::some_of(known, 20)))),
        None => Ok(()),
    }
}
