//! The paged lists that editors and dashboards ask for.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::causes::{Cause, Shape};
use crate::analysis::diff::{Difference, Edit, Step};
use crate::analysis::explanation::Analysis;
use crate::analysis::marks::Marks;
use crate::analysis::suspects::test_of;
use crate::base::api::inspect as api;
use crate::base::api::types::{Page, Receipt};
use crate::base::error::Result;
use crate::base::text::visible;
use crate::comparison::changes::{Change, Comparison};
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::Record;
use crate::evidence::run::facts;
use crate::evidence::run::shard::Outcome;
use crate::evidence::side::Side;
use crate::rendering::reasons::{incomplete_because, stale_because};
use crate::rendering::review::{SEMANTIC_NOTE, describe, masked_words};
use crate::rendering::words::{edit_words, newly_kept_words, rejection, rejection_words, shape_words};
use crate::settings::judge_spec;
use crate::values::{json, names};

pub fn verdict(run: &CheckedRun) -> api::Verdict {
    api::Verdict {
        boundary: run.boundary(),
        counts: run.counts(),
        digest: run.digest().to_string(),
        stale_because: stale_because(run),
        incomplete_because: incomplete_because(run),
        conflicts: run.conflicts(),
    }
}

pub fn tests(run: &CheckedRun, page: Page) -> Result<Vec<api::TestEvidence>> {
    let listing = run.finished().map(|finished| finished.listing(&run.files)).transpose()?.flatten();
    let tests = facts::read(&run.files, &listing.unwrap_or_default())?.into_iter();
    let describe = |(id, facts::TestFacts { outcome, facts })| {
        let outcome = match outcome {
            Outcome::Deselected => api::Outcome::Deselected,
            Outcome::Unreached => api::Outcome::Unreached,
            Outcome::Skipped => api::Outcome::Skipped,
            Outcome::Xfailed => api::Outcome::Xfailed,
            Outcome::Passed => api::Outcome::Passed,
            Outcome::Failed => api::Outcome::Failed,
            Outcome::Error => api::Outcome::Error,
        };
        api::TestEvidence { id, outcome, facts }
    };
    Ok(tests.skip(page.start as usize).take(page.count as usize).map(describe).collect())
}

pub fn value_tokens(run: &CheckedRun, page: Page) -> Vec<String> {
    page.of(&run.comparison.changes).map(|change| change.token.to_string()).collect()
}

pub fn changes(run: &CheckedRun, analysis: &Analysis, page: Page) -> Result<Vec<api::Change>> {
    let marks = Marks::read(&run.files)?;
    let describe = |change: &Change| {
        Ok(api::Change {
            name: change.name.clone(),
            kind: change.kind,
            group: change.group.clone(),
            token: change.receipt_token(),
            depth: analysis.depth(run, change),
            test: test_of(change).map(str::to_owned),
            site: change.new.as_ref().map(|new| run.captured().site(&new.sample)).transpose()?.flatten(),
            rejection: change.rejections.first().map(rejection),
            reviewed: marks.is_reviewed(run, change)?,
            causes: analysis.causes_of(&change.name).into_iter().map(str::to_owned).collect(),
            explained: analysis.is_explained(change, |_| true),
            renamed: analysis.renames.get(&change.name).cloned(),
        })
    };
    page.of(&run.comparison.changes).map(describe).collect()
}

pub fn not_run(run: &CheckedRun, page: Page) -> Vec<api::NotRun> {
    page.of(&run.comparison.not_run).cloned().collect()
}

pub fn groups(run: &CheckedRun) -> Vec<api::Group> {
    let mut groups: BTreeMap<&str, api::Counts> = BTreeMap::new();
    let none = api::Counts { total: 0, unchanged: 0, new: 0, changed: 0, removed: 0, not_run: 0, judged_same: 0 };
    let mut count = |group, field: fn(&mut api::Counts) -> &mut u32| {
        *field(groups.entry(names::label(group)).or_insert(none)) += 1;
    };
    let Comparison { changes, not_run, judged_same, .. } = &run.comparison;
    for change in changes {
        match change.kind {
            api::ChangeKind::New => count(change.group.as_deref(), |counts| &mut counts.new),
            api::ChangeKind::Changed => count(change.group.as_deref(), |counts| &mut counts.changed),
            api::ChangeKind::Removed => count(change.group.as_deref(), |counts| &mut counts.removed),
            api::ChangeKind::Policy => {}
        }
    }
    for behavior in not_run {
        count(behavior.group.as_deref(), |counts| &mut counts.not_run);
    }
    for change in judged_same {
        count(change.group.as_deref(), |counts| &mut counts.judged_same);
    }
    let moved: BTreeSet<_> = changes.iter().map(|it| &it.name).chain(not_run.iter().map(|it| &it.name)).collect();
    for captured in run.evidence.captures.iter().filter(|captured| !moved.contains(&captured.name)) {
        count(captured.sample.identity.group.as_deref(), |counts| &mut counts.unchanged);
    }
    let group = |(label, it): (&str, api::Counts)| api::Group {
        label: label.into(),
        counts: api::Counts { total: it.unchanged + it.new + it.changed + it.removed + it.not_run, ..it },
    };
    groups.into_iter().map(group).collect()
}

pub fn behaviors(run: &CheckedRun, page: Page) -> Vec<api::NamedBehavior> {
    let approved = run.committed.baseline.iter().map(|approved| (&approved.name, &approved.identity.group));
    let captured = run.evidence.captures.iter().map(|captured| (&captured.name, &captured.sample.identity.group));
    let all = Vec::from_iter(approved.chain(captured).collect::<BTreeMap<_, _>>());
    page.of(&all).map(|&(name, group)| api::NamedBehavior { name: name.clone(), group: group.clone() }).collect()
}

pub fn joined_causes(analysis: &Analysis) -> Vec<Vec<String>> {
    let ids = |joined: &Vec<usize>| joined.iter().map(|&cause| analysis.causes[cause].id.clone()).collect();
    analysis.joined.iter().map(ids).collect()
}

pub fn outliers(run: &CheckedRun, analysis: &Analysis, page: Page) -> Vec<api::Outlier> {
    let mut outliers = Vec::new();
    for change in run.comparison.changes.iter().filter(|change| change.kind == api::ChangeKind::Changed) {
        let differences = analysis.differences_of(&change.name).iter().filter(|difference| difference.is_outlier());
        outliers.extend(differences.map(|difference| (&change.name, difference)));
    }
    describe::sort_by_oddness(&mut outliers, |&(_, difference)| difference);
    let lines = |difference| describe::one(difference, describe::LINES_OF_AN_EXAMPLE);
    page.of(&outliers)
        .map(|&(name, difference)| api::Outlier { name: name.clone(), lines: lines(difference) })
        .collect()
}

pub fn still_hold(run: &CheckedRun, receipts: &[Receipt]) -> bool {
    let decidable = run.decidable();
    receipts.iter().all(|Receipt { name, token }| {
        decidable.get(name.as_str()).is_some_and(|change| token.starts_with(&change.token.to_string()))
    })
}

pub fn masked(run: &CheckedRun, page: Page) -> Vec<String> {
    let masked: Vec<_> = run.evidence.captures.iter().filter(|captured| captured.is_masked).collect();
    page.of(&masked).map(|captured| captured.name.clone()).collect()
}

pub fn trusted_judge(run: &CheckedRun) -> Option<String> {
    let pinned = run.committed.pinned.as_ref().and_then(|pinned| pinned.policy.judge.as_ref());
    run.config.policy.judge.clone().filter(|spec| pinned == Some(spec) || judge_spec::is_harmless(spec))
}

pub fn docket(run: &CheckedRun) -> Option<api::Docket> {
    let questions = &run.comparison.judge_log.questions;
    let judge = run.comparison.judge.clone().filter(|_| !questions.is_empty())?;
    Some(api::Docket { judge, questions: questions.values().cloned().collect() })
}

fn describe_cause(cause: &Cause, shape: &Shape) -> api::Cause {
    api::Cause {
        id: cause.id.clone(),
        path: cause.path.clone(),
        summary: visible(&shape_words(shape)),
        differences: cause.members.len() as u32,
        behaviors: cause.behaviors().count() as u32,
        example: cause.members[0].behavior.clone(),
    }
}

pub fn causes(analysis: &Analysis, page: Page) -> Vec<api::Cause> {
    shaped_causes(analysis, page).into_iter().map(|shaped| shaped.cause).collect()
}

pub fn shaped_causes(analysis: &Analysis, page: Page) -> Vec<api::ShapedCause> {
    let describe = |cause: &Cause| {
        let shape = analysis.shape_of(cause);
        let cause = describe_cause(cause, &shape);
        let shape = match shape {
            Shape::Exact(_) => api::CauseShape::SameEdit,
            Shape::Substitution(swaps) => {
                api::CauseShape::Substitution(swaps.into_iter().map(|(old, new)| (old.into(), new.into())).collect())
            }
            Shape::Retyped { old, new } => api::CauseShape::Retyped((old.into(), new.into())),
            Shape::Delta(delta) => api::CauseShape::Delta(delta),
            Shape::Ratio(ratio) => api::CauseShape::Ratio(ratio),
            Shape::Became(value) => api::CauseShape::Became(json::canonical(value)),
            Shape::KeyAdded(type_name) => api::CauseShape::KeyAdded(type_name.into()),
            Shape::KeyDropped => api::CauseShape::KeyDropped,
            Shape::Recoloured(_) | Shape::Repainted(_) | Shape::Resized(_) => api::CauseShape::Picture,
        };
        api::ShapedCause { cause, shape }
    };
    page.of(&analysis.causes).map(describe).collect()
}

pub fn differences(
    run: &CheckedRun,
    analysis: &Analysis,
    name: &str,
    page: Page,
) -> Result<Vec<api::LocatedDifference>> {
    let step = |step: &Step| match step {
        Step::Key(key) => api::PathStep::Key(key.clone()),
        Step::Item { old, new, .. } => api::PathStep::Index(new.or(*old).unwrap_or_default() as u32),
        Step::Inside => api::PathStep::InsideJson,
    };
    let describe = |difference: &Difference| api::LocatedDifference {
        steps: difference.path.iter().map(step).collect(),
        pattern: if difference.edit.kind() == api::DifferenceKind::Regrouped {
            None
        } else {
            Some(difference.pattern())
        },
        moves: match &difference.edit {
            Edit::Reordered { moves, .. } => moves.iter().map(|&(old, new)| (old as u32, new as u32)).collect(),
            _ => Vec::new(),
        },
        difference: api::Difference {
            path: difference.exact_path(),
            kind: difference.edit.kind(),
            old: difference.edit.old().map(json::canonical),
            new: difference.edit.received().map(json::canonical),
            cause: difference.cause.map(|index| analysis.causes[index].id.clone()),
            tolerated: difference.tolerated,
        },
    };
    Ok(page.of(analysis.differences_of(&run.change_named(name)?.name)).map(describe).collect())
}

pub fn sides(run: &CheckedRun, analysis: &Analysis, name: &str) -> Result<api::Sides> {
    let change = match run.change_named(name) {
        Ok(change) => change,
        Err(refusal) => return sides_of_unchanged(run, name)?.ok_or(refusal),
    };
    let values = run.values_of(change)?;
    let mut notes = Vec::new();
    for difference in analysis.differences_of(&change.name) {
        if difference.edit.kind() == api::DifferenceKind::Regrouped {
            notes.push(format!("{} {}", difference.exact_path(), edit_words(&difference.edit, 200)));
        }
    }
    if let Some(theirs) = &values.theirs {
        notes.push(format!("merge conflict; the other branch approved {}", json::compact(&theirs.payload)));
    }
    notes.extend(change.rejections.iter().map(rejection_words));
    notes.extend(analysis.newly_kept.get(&change.name).into_iter().flatten().map(|state| newly_kept_words(state)));
    if values.old.is_none() {
        if values.new.as_ref().is_some_and(|new| new.semantic) {
            notes.push(SEMANTIC_NOTE.into());
        }
        notes.extend(masked_words(&values.masked));
    }
    let [approved, received] = [values.old, values.new].map(|side| side.map(|record| json::canonical(&record.payload)));
    Ok(api::Sides { approved, received, notes: notes.iter().map(|note| visible(note)).collect() })
}

/// The approved record of a behavior, and the received one.
pub fn records(run: &CheckedRun, name: &str) -> Result<[Option<Record>; 2]> {
    let approved = run.committed.approved(name).map(|approved| run.approved().load(approved)).transpose()?;
    let received = run.evidence.captured(name).map(|captured| run.captured().load(captured)).transpose()?;
    Ok([approved, received])
}

/// None if there is no behavior of that name.
fn sides_of_unchanged(run: &CheckedRun, name: &str) -> Result<Option<api::Sides>> {
    let [approved, received] = records(run, name)?;
    if approved.is_none() && received.is_none() {
        return Ok(None);
    }
    let [approved, received] = [approved, received].map(|side| side.map(|record| json::canonical(&record.payload)));
    Ok(Some(api::Sides { approved, received, notes: Vec::new() }))
}
