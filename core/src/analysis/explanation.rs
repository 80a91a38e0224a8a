//! The differences and the causes of all changes of one run.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::causes::{self, Cause, Differences, Shape};
use crate::analysis::diff::{Difference, between_records, unified};
use crate::analysis::renames;
use crate::analysis::suspects::{Hunks, Suspects};
use crate::base::api::inspect::{ChangeKind, Depth};
use crate::base::error::{Error, ErrorKind, Result};
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::Env;
use crate::values::names;

#[derive(Default)]
pub struct Analysis {
    /// By name. The new half of a rename has its differences from the removed half.
    differences: Differences,
    pub causes: Vec<Cause>,
    /// Positions in `causes` of those that move the same behaviors. Each list has two or more.
    pub joined: Vec<Vec<usize>>,
    pub suspects: Suspects,
    /// Each half of a likely rename names the other.
    pub renames: BTreeMap<String, String>,
    /// For changed behaviors that were approved on another system or Python.
    pub foreign: BTreeMap<String, Environments>,
    /// For changed behaviors, the state that is stored now and that their baselines lack.
    pub newly_kept: BTreeMap<String, Vec<String>>,
    /// For changed behaviors, what `report.json` shows. Empty unless they were asked for.
    pub report_diffs: BTreeMap<String, String>,
}

/// What an analysis is first needed for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Report,
    Other,
}

pub struct Environments {
    pub approved: Env,
    pub captured: Env,
}

impl Analysis {
    pub fn make(run: &CheckedRun, first_use: Use) -> Result<Self> {
        let mut this = Self { suspects: Suspects::read(run)?, ..Self::default() };
        let comparison = &run.comparison;
        let changed = comparison.changes.iter().filter(|change| change.kind == ChangeKind::Changed);
        // What a judge accepted, or a merge left in conflict, belongs to no cause.
        let mut apart = Vec::new();
        run.each_values(&changed.chain(&comparison.judged_same).collect::<Vec<_>>(), |change, sides| {
            let (Some(old), Some(new)) = (sides.old, sides.new) else { return Ok(()) };
            let entry = (change.name.clone(), between_records(&old, &new, &comparison.rules));
            if first_use == Use::Report {
                this.report_diffs.insert(change.name.clone(), unified::for_report(Some(&old), Some(&new)));
            }
            if change.ruling.as_ref().is_some_and(|ruling| ruling.same) {
                apart.push(entry);
                return Ok(());
            }
            if change.is_conflicted() {
                apart.push(entry)
            } else {
                this.differences.extend([entry])
            }
            let newly_kept: Vec<_> =
                new.newly_kept().filter(|state| old.newly_kept().all(|had| had != *state)).map(str::to_owned).collect();
            if !newly_kept.is_empty() {
                this.newly_kept.insert(change.name.clone(), newly_kept);
            }
            if !old.env.is_empty()
                && !new.env.is_empty()
                && ["os", "python"].iter().any(|key| old.env.get(*key) != new.env.get(*key))
            {
                this.foreign.insert(change.name.clone(), Environments { approved: old.env, captured: new.env });
            }
            Ok(())
        })?;
        this.causes = causes::find(&mut this.differences);
        this.joined = causes::joined(&this.causes);
        this.differences.extend(apart);

        for (removed, new) in renames::find(run)? {
            let (Some(old), Some(received)) = (run.values_of(removed)?.old, run.values_of(new)?.new) else { continue };
            this.differences.insert(new.name.clone(), between_records(&old, &received, &comparison.rules));
            this.renames.extend([(removed.name.clone(), new.name.clone()), (new.name.clone(), removed.name.clone())]);
        }
        Ok(this)
    }

    pub fn shape_of(&self, cause: &Cause) -> Shape<'_> {
        cause.shape(&self.differences)
    }

    pub fn hunks_of(&self, cause: &Cause) -> Hunks {
        let members = cause.members.iter().map(|it| (it.behavior.as_str(), &self.differences[&it.behavior][it.index]));
        self.suspects.of_members(members)
    }

    /// The ids of all causes that move the same behaviors as this one, itself included. Empty if no other does.
    pub fn joined_with(&self, id: &str) -> Vec<&str> {
        let ids = |joined: &Vec<usize>| joined.iter().map(|&cause| self.causes[cause].id.as_str()).collect::<Vec<_>>();
        self.joined.iter().map(ids).find(|ids| ids.contains(&id)).unwrap_or_default()
    }

    /// How much of a change a review shows. Leaving a group, also under a new name, does not shed its depth.
    pub fn depth(&self, run: &CheckedRun, change: &Change) -> Depth {
        let renamed = self.renames.get(&change.name).and_then(|other| run.committed.approved(other));
        let former = change.old.as_ref().or(renamed).map(|old| names::label(old.identity.group.as_deref()));
        let configured = run.config.depth_of(change.label()).max(run.config.depth_of(former.unwrap_or(change.label())));
        let keeps_its_flags = change
            .old
            .as_ref()
            .zip(change.new.as_ref())
            .is_some_and(|(old, new)| old.identity.same_flags(&new.sample.identity));
        if keeps_its_flags { configured } else { configured.max(Depth::Standard) }
    }

    pub fn differences_of(&self, name: &str) -> &[Difference] {
        self.differences.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn causes_of(&self, name: &str) -> BTreeSet<&str> {
        self.differences_of(name)
            .iter()
            .filter_map(|difference| Some(self.causes[difference.cause?].id.as_str()))
            .collect()
    }

    /// Whether every difference of `change` belongs to a cause whose id is `accepted`.
    pub fn is_explained(&self, change: &Change, accepted: impl Fn(&str) -> bool) -> bool {
        let mut differences =
            self.differences_of(&change.name).iter().filter(|difference| !difference.tolerated).peekable();
        differences.peek().is_some()
            && differences.all(|difference| difference.cause.is_some_and(|cause| accepted(&self.causes[cause].id)))
    }

    /// Those of `changes` that have one of these causes.
    pub fn having<'c>(&self, ids: &[String], changes: impl IntoIterator<Item = &'c Change>) -> Result<Vec<&'c Change>> {
        if let Some(id) = ids.iter().find(|&id| self.causes.iter().all(|cause| cause.id != *id)) {
            return Err(Error::new(ErrorKind::BadSelection, format!("the last run has no cause `{id}`"))
                .hint("`nightward review --summary` lists the causes"));
        }
        Ok(changes
            .into_iter()
            .filter(|change| ids.iter().any(|id| self.causes_of(&change.name).contains(id.as_str())))
            .collect())
    }
}
