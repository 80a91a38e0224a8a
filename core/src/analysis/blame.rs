//! The `blame` resource of `wit/edit.wit`: runs the tests of the changes with one hunk taken out at a time.
//!
//! A hunk moved a value if the difference is there with it, and is not the same without it.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::diff::between_records;
use crate::analysis::explanation::Analysis;
use crate::analysis::suspects::{Findings, Hunks, WHOLE, test_of};
use crate::base::api::edit::Trial;
use crate::base::api::inspect::ChangeKind;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::store::overwrite;
use crate::comparison::changes::Change;
use crate::comparison::lifecycle::BLAME;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::run::edit::EditRecord;
use crate::evidence::run::shard::Outcome;
use crate::evidence::run::{Evidence, FOLDER, manifest};
use crate::evidence::side::{RunSide, Side};
use crate::values::json;

/// With more tests than this, their files are named in their place, to keep the command line short.
const MOST_NAMED_TESTS: usize = 200;

/// By behavior, the paths at which it differs as it did in the run.
type Standing = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Copy)]
enum Step {
    Start,
    AsItIs,
    Without(usize),
}

pub struct Blame {
    edit: EditRecord,
    step: Step,
    /// The last is tried first.
    untried: Vec<usize>,
    /// No test was seen to run these. They are tried only if a change is left unexplained.
    unlikely: Vec<usize>,
    trials: usize,
    /// What the copy shows with nothing taken out.
    standing: Standing,
    findings: Findings,
}

impl Blame {
    pub fn open(run: &CheckedRun) -> Result<Self> {
        run.require_bound()?;
        if !run.staleness.sources.is_empty() {
            return Err(
                Error::new(ErrorKind::Stale, "the code has changed since the last run").hint("run `nightward run`")
            );
        }
        let edit = EditRecord::read(&run.files, FOLDER)?.filter(|edit| !edit.hunks.is_empty()).ok_or_else(|| {
            Error::new(ErrorKind::BadSelection, "the last run knows of no edit to blame")
                .hint("run `nightward run --base REF` in a git repository, with a REF from before the edit")
        })?;
        let ran = changes(run).filter_map(|change| edit.hunks_by_test.get(test_of(change)?)).flatten();
        let likely: Hunks = ran.chain(&edit.hunks_of_any_test).copied().collect();
        let (untried, unlikely) = (0..edit.hunks.len()).rev().partition(|hunk| likely.contains(hunk));
        let (standing, findings) = Default::default();
        Ok(Self { edit, step: Step::Start, untried, unlikely, trials: 0, standing, findings })
    }

    pub fn commit(&self) -> String {
        self.edit.commit.clone()
    }

    pub fn next(&mut self, run: &CheckedRun, analysis: &Analysis) -> Result<Option<Trial>> {
        match self.step {
            Step::Start if changes(run).next().is_none() => return Ok(None),
            Step::Start => return Ok(Some(self.trial(run, Step::AsItIs))),
            Step::AsItIs => self.standing = self.read_trial(run, analysis)?,
            Step::Without(hunk) => self.weigh(hunk, &self.read_trial(run, analysis)?),
        }
        if self.standing.values().all(BTreeSet::is_empty) {
            return Err(Error::new(ErrorKind::NoRun, "in a copy of the project, the tests do not show these changes")
                .hint("they may depend on the folder, or on other tests; `nightward review` names the hunks that they ran"));
        }
        let is_all_explained = self.is_all_explained(run, analysis);
        if self.untried.is_empty() && !is_all_explained {
            self.untried = std::mem::take(&mut self.unlikely);
        }
        if let Some(hunk) = self.untried.pop() {
            return Ok(Some(self.trial(run, Step::Without(hunk))));
        }
        let needed: Hunks = self.findings.needed.values().flat_map(BTreeMap::values).flatten().copied().collect();
        let rest = &(0..self.edit.hunks.len()).collect::<Hunks>() - &needed;
        // Either of two hunks may be enough for a change, and then neither is missed when it is taken out.
        self.findings.undecided = if is_all_explained { &self.findings.undecided - &needed } else { rest.clone() };
        self.findings.moved_nothing = &rest - &self.findings.undecided;
        run.files.commit(&[overwrite(BLAME, json::compact(&self.findings))]).map(|()| None)
    }

    fn shards(&self) -> String {
        format!("{FOLDER}/trials/{}", self.trials)
    }

    fn trial(&mut self, run: &CheckedRun, step: Step) -> Trial {
        self.step = step;
        self.trials += 1;
        let place = if let Step::Without(hunk) = step { Some(&self.edit.hunks[hunk].place) } else { None };
        let file_of = |test: &'_ str| test.split("::").next().unwrap_or_default().to_owned();
        let ids: BTreeSet<_> = changes(run).filter_map(test_of).collect();
        let files: BTreeSet<_> = ids.iter().map(|id| file_of(id)).collect();
        // pytest refuses an id that is not there, as that of a new or a deleted test may not be.
        let are_ids_sure = changes(run).all(|change| change.kind == ChangeKind::Changed)
            && place.is_none_or(|place| !files.contains(&place.file));
        let is_of_fixture = files.iter().any(|file| file.ends_with("conftest.py"));
        let tests = if is_of_fixture || !run.manifest.suites.is_empty() {
            Vec::new()
        } else if are_ids_sure && ids.len() <= MOST_NAMED_TESTS {
            ids.into_iter().map(str::to_owned).collect()
        } else {
            files.into_iter().collect()
        };
        let progress = match place {
            Some(place) => {
                format!("trying without the edit at {}:{} ({} left to try)", place.file, place.line, self.untried.len())
            }
            None => "running the tests of the changes in a copy".into(),
        };
        Trial { file: place.map(|place| place.file.clone()), tests, shards: self.shards(), progress }
    }

    /// A behavior whose test did not get through is left out.
    fn read_trial(&self, run: &CheckedRun, analysis: &Analysis) -> Result<Standing> {
        let batches = manifest::possible_batches(&self.shards(), &run.manifest.suites);
        let (listing, captured) = (manifest::list(&run.files, &batches)?, run.captured());
        let (suites, baseline) = (&run.manifest.suites, &run.committed.baseline);
        let evidence = Evidence::gather(&run.files, &listing, suites, captured.rules, baseline, false)?;
        let side = RunSide { evidence: &evidence, ..captured };
        let has_failed = [Outcome::Failed, Outcome::Error].iter().any(|&outcome| evidence.count(outcome) > 0);
        let is_whole = !has_failed && !evidence.shards.is_empty() && evidence.problems.is_empty();
        let mut standing = Standing::new();
        for change in changes(run) {
            let found = evidence.captured(&change.name).filter(|found| found.is_vouched_for);
            let mut paths = BTreeSet::new();
            match (found, &change.old, &change.new) {
                (None, ..) if !is_whole => continue,
                (Some(found), Some(old), Some(_)) => {
                    let rules = &run.comparison.rules;
                    let in_trial = between_records(&run.approved().load(old)?, &side.load(found)?, rules);
                    let in_trial: BTreeMap<_, _> = in_trial.iter().map(|it| (it.exact_path(), &it.edit)).collect();
                    for difference in analysis.differences_of(&change.name).iter().filter(|it| !it.tolerated) {
                        let path = difference.exact_path();
                        if in_trial.get(&path) == Some(&&difference.edit) {
                            paths.insert(path);
                        }
                    }
                }
                (Some(found), None, Some(new)) if found.sample.identity == new.sample.identity => {
                    paths.insert(WHOLE.into());
                }
                (None, _, None) => drop(paths.insert(WHOLE.into())),
                _ => {}
            }
            standing.insert(change.name.clone(), paths);
        }
        Ok(standing)
    }

    fn weigh(&mut self, hunk: usize, without: &Standing) {
        for (name, paths) in &self.standing {
            let Some(left) = without.get(name) else {
                self.findings.undecided.insert(hunk);
                continue;
            };
            for path in paths.difference(left) {
                self.findings.needed.entry(name.clone()).or_default().entry(path.clone()).or_default().insert(hunk);
            }
        }
    }

    fn is_all_explained(&self, run: &CheckedRun, analysis: &Analysis) -> bool {
        changes(run).all(|change| {
            let Some(needed) = self.findings.needed.get(&change.name) else { return false };
            let mut differences = analysis.differences_of(&change.name).iter().filter(|it| !it.tolerated);
            change.kind != ChangeKind::Changed || differences.all(|it| needed.contains_key(&it.exact_path()))
        })
    }

    pub fn without_hunk(&self, before: Option<Vec<u8>>, now: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let Step::Without(hunk) = self.step else { return now };
        let replacements = &self.edit.hunks[hunk].replacements;
        let (Some(old), Some(new), false) = (&before, &now, replacements.is_empty()) else { return before };
        let [old, mut new] = [old, new].map(|text| text.split(|&byte| byte == b'\n').collect::<Vec<_>>());
        for replacement in replacements.iter().rev() {
            if let (Some(lines), true) = (old.get(replacement.old.clone()), new.get(replacement.new.clone()).is_some())
            {
                new.splice(replacement.new.clone(), lines.iter().copied());
            }
        }
        Some(new.join(&b'\n'))
    }
}

fn changes(run: &CheckedRun) -> impl Iterator<Item = &Change> {
    run.comparison.changes.iter().filter(|change| change.kind != ChangeKind::Policy)
}
