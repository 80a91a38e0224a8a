//! The differences and the causes of all changes of one run.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::{self, Cause, Member};
use super::{Difference, between_records, renames};
use crate::api::inspect::ChangeKind;
use crate::committed::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::verdict::{Change, Inspection};

#[derive(Default)]
pub struct Analysis {
    /// By name. The new half of a rename has its differences from the removed half.
    differences: BTreeMap<String, Vec<Difference>>,
    pub causes: Vec<Cause>,
    /// Each half of a likely rename names the other.
    pub renames: BTreeMap<String, String>,
    /// For changed behaviors that were approved elsewhere: that environment, and the capture's.
    pub foreign: BTreeMap<String, (Env, Env)>,
}

impl Analysis {
    pub fn make(run: &Inspection) -> Result<Self> {
        let mut this = Self::default();
        let comparison = &run.comparison;
        let changed = comparison.changes.iter().filter(|change| change.kind == ChangeKind::Changed);
        let mut apart = Vec::new();
        run.each_sides(&changed.chain(&comparison.judged_same).collect::<Vec<_>>(), |change, sides| {
            let (Some(old), Some(new)) = (sides.old, sides.new) else { return Ok(()) };
            let entry = (change.name.clone(), between_records(&old, &new, &comparison.rules));
            if change.ruling.as_ref().is_some_and(|ruling| ruling.same) {
                apart.push(entry);
                return Ok(());
            }
            if change.is_conflicted() {
                apart.push(entry)
            } else {
                this.differences.extend([entry])
            }
            if !old.env.is_empty()
                && !new.env.is_empty()
                && ["os", "python"].iter().any(|key| old.env.get(*key) != new.env.get(*key))
            {
                this.foreign.insert(change.name.clone(), (old.env, new.env));
            }
            Ok(())
        })?;
        let members = this.differences.iter_mut().flat_map(|(behavior, differences)| {
            differences
                .iter_mut()
                .enumerate()
                .filter(|(_, difference)| !difference.tolerated)
                .map(|(index, difference)| Member { behavior, index, difference })
        });
        this.causes = causes::find(&mut members.collect::<Vec<_>>());
        this.differences.extend(apart);

        for (removed, new) in renames::find(run)? {
            let (Some(old), Some(received)) = (run.sides_of(removed)?.old, run.sides_of(new)?.new) else { continue };
            this.differences.insert(new.name.clone(), between_records(&old, &received, &comparison.rules));
            this.renames.extend([(removed.name.clone(), new.name.clone()), (new.name.clone(), removed.name.clone())]);
        }
        Ok(this)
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
