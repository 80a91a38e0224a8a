//! Works out which changes a list of decisions is about.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::api::decide::Decision;
use crate::base::api::inspect::{ChangeKind, Depth};
use crate::base::error::{Error, ErrorKind, Result};
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;
use crate::inspection::Inspection;
use crate::values::names;

#[derive(Clone)]
pub enum Action {
    /// For a removal, this deletes the baseline.
    Approve,
    Reject(Option<String>),
}

pub struct Target<'a> {
    pub change: &'a Change,
    pub action: Action,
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
    pub actions: BTreeMap<&'a str, Target<'a>>,
    pub passed_over: BTreeMap<&'a str, Passed>,
    /// Where causes were named without those that are joined with them: all of these.
    pub joined_causes: BTreeSet<&'a str>,
    pub has_approval: bool,
    pub has_approve_all: bool,
}

fn refuse(problem: String) -> Error {
    Error::new(ErrorKind::BadSelection, problem)
}

impl<'a> Targets<'a> {
    pub fn resolve(inspection: &'a Inspection, decisions: &[Decision]) -> Result<Self> {
        let run = &inspection.run;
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
                    for change in changes {
                        this.approve_in_bulk(inspection, change)?;
                    }
                }
                Decision::ApproveGroups(groups) => {
                    require_groups(run, groups)?;
                    for change in changes.iter().filter(|change| groups.iter().any(|group| group == change.label())) {
                        this.approve_in_bulk(inspection, change)?;
                    }
                }
                Decision::ApproveCauses(ids) => {
                    let analysis = inspection.analysis()?;
                    let joined: BTreeSet<_> = ids.iter().flat_map(|id| analysis.joined_with(id)).collect();
                    if joined.iter().any(|id| ids.iter().all(|named| named != id)) {
                        this.joined_causes.extend(joined);
                    }
                    for change in analysis.having(ids, changes)? {
                        if analysis.is_explained(change, |id| ids.iter().any(|named| named == id)) {
                            this.approve_in_bulk(inspection, change)?;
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
                        for change in removed {
                            this.approve(change);
                        }
                    }
                }
                Decision::RejectCauses((ids, reason)) => {
                    let having = inspection.analysis()?.having(ids, changes)?;
                    this.actions.extend(having.into_iter().map(|change| {
                        (change.name.as_str(), Target { change, action: Action::Reject(reason.clone()) })
                    }));
                }
                Decision::Reject((names, reason)) => {
                    for name in names {
                        let change = named(name)?;
                        this.actions.insert(&change.name, Target { change, action: Action::Reject(reason.clone()) });
                    }
                }
            }
        }
        this.passed_over.retain(|name, _| !this.actions.contains_key(name));
        Ok(this)
    }

    pub fn approve(&mut self, change: &'a Change) {
        self.actions.entry(&change.name).or_insert(Target { change, action: Action::Approve });
    }

    fn approve_in_bulk(&mut self, inspection: &Inspection, change: &'a Change) -> Result<()> {
        let passed = if change.kind == ChangeKind::Removed {
            Passed::Removal
        } else if !change.rejections.is_empty() {
            Passed::Rejected
        } else if change.kind != ChangeKind::Policy && is_exhaustive(inspection, change)? {
            Passed::Exhaustive
        } else {
            self.approve(change);
            return Ok(());
        };
        self.passed_over.insert(&change.name, passed);
        Ok(())
    }
}

fn is_exhaustive(inspection: &Inspection, change: &Change) -> Result<bool> {
    // A depth needs the analysis, which reads every changed value, so most projects are spared it.
    let run = &inspection.run;
    Ok(run.config.uses_depth(Depth::Exhaustive) && inspection.analysis()?.depth(run, change) == Depth::Exhaustive)
}

fn require_groups(run: &CheckedRun, groups: &[String]) -> Result<()> {
    let identities = run
        .committed
        .baseline
        .iter()
        .map(|approved| &approved.identity)
        .chain(run.evidence.captures.iter().map(|captured| &captured.sample.identity));
    let known: BTreeSet<_> = identities
        .map(|identity| names::label(identity.group.as_deref()))
        .chain([crate::settings::policy::GROUP])
        .collect();
    match groups.iter().find(|group| !known.contains(group.as_str())) {
        Some(group) => Err(refuse(format!("no behavior is in group `{group}`"))
            .hint(format!("the groups are {}", crate::base::text::some_of(known, 20)))),
        None => Ok(()),
    }
}
