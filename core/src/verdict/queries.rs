//! The paged lists that editors and dashboards ask for.

use std::collections::{BTreeMap, BTreeSet};

use super::{Change, Comparison, Inspection};
use crate::api::inspect as api;
use crate::api::types::Page;
use crate::decide::Marks;
use crate::error::Result;
use crate::judge::Judge;
use crate::text::visible;
use crate::{json, names};

fn window<T>(items: &[T], page: Page) -> impl Iterator<Item = &T> {
    items.iter().skip(page.start as usize).take(page.count as usize)
}

impl Inspection {
    pub fn changes(&self, page: Page) -> Result<Vec<api::Change>> {
        let (analysis, marks) = (self.analysis()?, Marks::read(&self.files)?);
        let describe = |change: &Change| {
            Ok(api::Change {
                name: change.name.clone(),
                kind: change.kind,
                group: change.group.clone(),
                token: change.receipt_token(),
                depth: self.depth(change),
                test: change.new.as_ref().map_or_else(|| change.old.as_ref()?.source.clone(), |new| new.test.clone()),
                site: change.new.as_ref().map(|new| self.reader().site(&new.sample)).transpose()?.flatten(),
                rejection: change.rejections.first().map(crate::report::rejection),
                reviewed: marks.seen(self, change)?.is_some(),
                causes: analysis.causes_of(&change.name).into_iter().map(str::to_owned).collect(),
                explained: analysis.is_explained(change, |_| true),
                renamed: analysis.renames.get(&change.name).cloned(),
            })
        };
        window(&self.comparison.changes, page).map(describe).collect()
    }

    pub fn not_run(&self, page: Page) -> Vec<api::NotRun> {
        window(&self.comparison.not_run, page).cloned().collect()
    }

    pub fn groups(&self) -> Vec<api::Group> {
        let mut groups: BTreeMap<&str, api::Counts> = BTreeMap::new();
        let none = api::Counts { total: 0, unchanged: 0, new: 0, changed: 0, removed: 0, not_run: 0, judged_same: 0 };
        let mut count = |group, field: fn(&mut api::Counts) -> &mut u32| {
            *field(groups.entry(names::label(group)).or_insert(none)) += 1;
        };
        let Comparison { changes, not_run, judged_same, .. } = &self.comparison;
        for change in changes {
            match change.kind {
                api::ChangeKind::New => count(change.group.as_deref(), |counts| &mut counts.new),
                api::ChangeKind::Changed => count(change.group.as_deref(), |counts| &mut counts.changed),
                api::ChangeKind::Removed => count(change.group.as_deref(), |counts| &mut counts.removed),
                api::ChangeKind::Policy => {}
            }
        }
        not_run.iter().for_each(|behavior| count(behavior.group.as_deref(), |counts| &mut counts.not_run));
        judged_same.iter().for_each(|change| count(change.group.as_deref(), |counts| &mut counts.judged_same));
        let moved: BTreeSet<_> = changes.iter().map(|it| &it.name).chain(not_run.iter().map(|it| &it.name)).collect();
        for captured in self.evidence.captures.iter().filter(|captured| !moved.contains(&captured.name)) {
            count(captured.sample.identity.group.as_deref(), |counts| &mut counts.unchanged);
        }
        let group = |(label, it): (&str, api::Counts)| api::Group {
            label: label.into(),
            counts: api::Counts { total: it.unchanged + it.new + it.changed + it.removed + it.not_run, ..it },
        };
        groups.into_iter().map(group).collect()
    }

    pub fn masked(&self, page: Page) -> Vec<String> {
        let masked: Vec<_> = self.evidence.captures.iter().filter(|captured| captured.is_masked).collect();
        window(&masked, page).map(|captured| captured.name.clone()).collect()
    }

    pub fn trusted_judge(&self) -> Option<String> {
        let pinned = self.committed.pinned.as_ref().and_then(|pinned| pinned.policy.judge.as_ref());
        self.config.policy.judge.clone().filter(|spec| pinned == Some(spec) || Judge::is_harmless(spec))
    }

    pub fn docket(&self) -> Option<api::Docket> {
        let questions = &self.comparison.proceedings.questions;
        let judge = self.comparison.judge.clone().filter(|_| !questions.is_empty())?;
        Some(api::Docket { judge, questions: questions.values().cloned().collect() })
    }

    pub fn causes(&self, page: Page) -> Result<Vec<api::Cause>> {
        let describe = |cause: &crate::diff::Cause| api::Cause {
            id: cause.id.clone(),
            path: cause.path.clone(),
            summary: visible(&cause.summary),
            differences: cause.members.len() as u32,
            behaviors: cause.behaviors().count() as u32,
            example: cause.members[0].0.clone(),
        };
        Ok(window(&self.analysis()?.causes, page).map(describe).collect())
    }

    pub fn differences(&self, name: &str, page: Page) -> Result<Vec<api::Difference>> {
        let analysis = self.analysis()?;
        let change = self.change_named(name)?;
        let describe = |difference: &crate::diff::Difference| api::Difference {
            path: difference.exact_path(),
            kind: difference.edit.kind(),
            old: difference.edit.old().map(json::canonical),
            new: difference.edit.received().map(json::canonical),
            cause: difference.cause.map(|index| analysis.causes[index].id.clone()),
            tolerated: difference.tolerated,
        };
        Ok(window(analysis.differences_of(&change.name), page).map(describe).collect())
    }

    pub fn sides(&self, name: &str) -> Result<api::Sides> {
        let change = self.change_named(name)?;
        let sides = self.sides_of(change)?;
        let flags = self
            .analysis()?
            .differences_of(&change.name)
            .iter()
            .filter(|difference| difference.edit.kind() == api::DifferenceKind::Regrouped);
        let notes = (flags.map(|flag| format!("{} {}", flag.exact_path(), flag.edit.words(200))))
            .chain(
                sides.rival.iter().map(|rival| {
                    format!("merge conflict; the other branch approved {}", json::compact(&rival.payload))
                }),
            )
            .chain(change.rejections.iter().map(crate::report::rejection_words))
            .chain(
                sides.masked.iter().filter(|_| sides.old.is_none()).map(|path| format!("masked, so unguarded: {path}")),
            )
            .map(|note| visible(&note))
            .collect();
        let [approved, received] =
            [sides.old, sides.new].map(|side| side.map(|record| json::canonical(&record.payload)));
        Ok(api::Sides { approved, received, notes })
    }

    fn change_named(&self, name: &str) -> Result<&Change> {
        self.decidable().get(name).copied().ok_or_else(|| self.not_a_change(name))
    }
}
