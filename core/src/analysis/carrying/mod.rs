//! The `carry-over` resource of `wit/edit.wit`, which documents each method.
//!
//! Invariant: a result is carried over only if nothing that its test depended on has moved. In doubt, the test runs.

mod choice;
mod moves;
mod shard;
mod surroundings;

use std::collections::{BTreeMap, BTreeSet};

use self::moves::Moves;
use self::surroundings::Surroundings;
use crate::base::api::edit::{Conditions, FileState};
use crate::base::error::{Result, no_run};
use crate::base::store::Files;
use crate::comparison::lifecycle;
use crate::evidence::run::edit::EditRecord;
use crate::evidence::run::manifest::Uncarried;
use crate::evidence::run::needs::{Input, Module, NeedsRecord};
use crate::evidence::run::traces::Traces;
use crate::evidence::run::{Evidence, FOLDER, Finished, RunManifest, RunProblem, Seal};
use crate::evidence::sources::Sources;
use crate::evidence::survey::Survey;

/// The last run, where it can be built on.
struct LastRun {
    manifest: RunManifest,
    finished: Finished,
    evidence: Evidence,
    sources: Sources,
    edit: EditRecord,
    are_sources_unmoved: bool,
}

pub struct CarryOver {
    files: Files,
    surroundings: Surroundings,
    last: Option<LastRun>,
    /// Of the last run, and after `turn_to_new_run` of the new one.
    needs: NeedsRecord,
    /// The inputs of the last run that are not as they were.
    moved: BTreeSet<Input>,
    /// The others, with their states before the tests started.
    unmoved: BTreeMap<Input, String>,
    /// The outlines that hold for the files as they are now.
    modules: BTreeMap<String, Module>,
}

impl CarryOver {
    pub fn open(files: Files, conditions: Conditions, sources: &Survey) -> Self {
        let surroundings = Surroundings::new(conditions);
        let needs = NeedsRecord::read(&files).ok().flatten().filter(|needs| needs.conditions == surroundings.digest());
        let last = needs.as_ref().and_then(|needs| LastRun::read(&files, needs, sources));
        let needs = needs.filter(|_| last.is_some()).unwrap_or_default();
        let moved = needs.states.keys().cloned().collect();
        Self { files, surroundings, last, needs, moved, unmoved: BTreeMap::new(), modules: BTreeMap::new() }
    }

    pub fn needed_files(&self) -> Vec<String> {
        let path = |input: &Input| if let Input::File(path) = input { Some(path.clone()) } else { None };
        self.needs.states.keys().filter_map(path).collect()
    }

    /// One for each input of `needs`.
    fn states(&self, files: Vec<FileState>) -> Vec<String> {
        let mut files = files.into_iter();
        let state = |input: &Input| match input {
            Input::File(_) => surroundings::file_state(files.next().unwrap_or(FileState::Unknown)),
            Input::Variable(name) => self.surroundings.variable_state(name),
        };
        self.needs.states.keys().map(state).collect()
    }

    pub fn observe(&mut self, files: Vec<FileState>) {
        for ((input, then), now) in self.needs.states.iter().zip(self.states(files)) {
            if *then == now && !now.is_empty() {
                self.moved.remove(input);
                self.unmoved.insert(input.clone(), now);
            }
        }
        for (path, module) in &self.needs.modules {
            if let Some(module) = module.as_ref().filter(|_| !self.moved.contains(&Input::File(path.clone()))) {
                self.modules.insert(path.clone(), module.clone());
            }
        }
    }

    pub fn renew(&self, commit: Option<&str>, judge: Option<&str>) -> Result<bool> {
        let Some(last) = &self.last else { return Ok(false) };
        let is_asked_alike = last.finished.reach.as_ref().map(|reach| reach.commit.as_str()) == commit
            && last.manifest.judge.as_deref() == judge;
        let is_whole = self.needs.is_all_traced
            && last.finished.exit_code == 0
            && last.finished.problems.is_empty()
            && last.evidence.captures.iter().all(choice::is_steady);
        if !(is_asked_alike && is_whole && last.are_sources_unmoved && self.moved.is_empty()) {
            return Ok(false);
        }
        lifecycle::renew(&self.files, self.needs.tests, self.surroundings.at.clone()).map(|()| true)
    }

    pub fn wanted_outlines(&self) -> Vec<String> {
        self.needs.modules.keys().filter(|path| !self.modules.contains_key(*path)).cloned().collect()
    }

    fn take_outlines(&mut self, outlines: &[String]) {
        for (path, outline) in self.wanted_outlines().into_iter().zip(outlines) {
            if let Ok(module) = serde_json::from_str(outline) {
                self.modules.insert(path, module);
            }
        }
    }

    pub fn carry(&mut self, outlines: &[String]) -> Result<u32> {
        self.take_outlines(outlines);
        let mut run = RunManifest::read(&self.files, FOLDER)?.ok_or_else(|| no_run("no run is under way"))?;
        run.records_needs = true;
        let mut changes = Vec::new();
        let is_alike = |last: &LastRun| last.manifest.policy == run.policy && last.manifest.suites == run.suites;
        if let Some(last) = self.last.take().filter(is_alike)
            && let Some(listing) = last.finished.listing(&self.files)?
        {
            run.uncarried =
                self.untraceable_edit(&last.sources, &Sources::read(&self.files, FOLDER)?).map(Uncarried::Edit);
            if run.uncarried.is_some() {
                return self.files.commit(&[run.update()]).map(|()| 0);
            }
            let edit = EditRecord::read(&self.files, FOLDER)?.unwrap_or_default();
            let moves = Moves::new(&self.moved, &self.needs, &self.modules, [&last.edit, &edit]);
            let traces = Traces::read(&self.files, &listing)?;
            let choice = choice::choose(&traces, &last.evidence, &moves);
            changes = shard::write(&self.files, &run, &listing, &traces, &choice.carried, &last.evidence, &moves)?;
            run.carried = choice.carried.len() as u32;
            run.run_for_their_state = choice.run_for_their_state.into_iter().map(str::to_owned).collect();
        } else {
            run.uncarried = Some(Uncarried::NoEarlierRun);
        }
        changes.push(run.update());
        self.files.commit(&changes).map(|()| run.carried)
    }

    /// A watched file that moved, and of which the needs of the tests cannot tell who is affected.
    fn untraceable_edit(&self, then: &Sources, now: &Sources) -> Option<String> {
        const PROGRESS: &str = "claude-progress.txt";
        let digest = |sources: &'_ Sources, path: &str| {
            sources.files.get(path).map(|source| source.digest.clone()).filter(|digest| !digest.is_empty())
        };
        let is_output = |path: &str| [then, now].iter().any(|it| it.files.get(path).is_some_and(|it| !it.is_watched()));
        let is_understood = |path: &String| {
            let (before, after) = (digest(then, path), digest(now, path));
            if before == after || is_output(path) {
                return true;
            }
            let input = Input::File(path.clone());
            if self.needs.states.contains_key(&input) && before.is_some() && after.is_some() {
                // It may have been edited after the host looked at it.
                return self.moved.contains(&input);
            }
            // nightshift marks its queue and notes its progress in one commit. By itself, the name may be the project's.
            let is_queue = path == "feature_list.json" && digest(then, PROGRESS) != digest(now, PROGRESS);
            (is_queue && before.is_some() && after.is_some())
                || moves::is_harmless_if_unread(path, before.is_some() && after.is_some())
        };
        then.files.keys().chain(now.files.keys()).find(|path| !is_understood(path)).cloned()
    }

    pub fn turn_to_new_run(&mut self) -> Result<bool> {
        self.needs = NeedsRecord::read(&self.files)?.unwrap_or_default();
        let finished = RunManifest::read(&self.files, FOLDER)?.and_then(|run| run.finished).unwrap_or_default();
        Ok(!finished.problems.iter().any(|problem| matches!(problem, RunProblem::MetCarriedTests)))
    }

    pub fn remember(&mut self, files: Vec<FileState>, outlines: &[String]) -> Result<bool> {
        self.take_outlines(outlines);
        let states = self.states(files);
        for (known, state) in self.needs.states.values_mut().zip(states) {
            *known = state;
        }
        // A build step or a test's child process may have made anew what a carried test reads.
        let was_written = |(input, now): (&Input, &String)| self.unmoved.get(input).is_some_and(|then| then != now);
        let mut changes = Vec::new();
        if let Some(mut run) = RunManifest::read(&self.files, FOLDER)?.filter(|run| run.carried > 0)
            && let Some(finished) = &mut run.finished
        {
            finished.problems.retain(|problem| !matches!(problem, RunProblem::CarriedUnchecked));
            if self.needs.states.iter().any(was_written) {
                finished.problems.push(RunProblem::WroteCarriedInput);
                return self.files.commit(&[run.update()]).map(|()| false);
            }
            changes.push(run.update());
        }
        for (path, module) in &mut self.needs.modules {
            // The outline of a file that was written during the run may be of another version than the tests saw.
            let is_known = self.needs.states.get(&Input::File(path.clone())).is_some_and(|state| !state.is_empty());
            *module = self.modules.remove(path).filter(|_| is_known);
        }
        self.needs.conditions = self.surroundings.digest();
        changes.push(self.needs.write());
        self.files.commit(&changes).map(|()| true)
    }
}

impl LastRun {
    fn read(files: &Files, needs: &NeedsRecord, sources: &Survey) -> Option<Self> {
        let mut manifest = RunManifest::read(files, FOLDER).ok()?.filter(|run| run.id == needs.run_id)?;
        let finished = manifest.finished.take()?;
        let evidence = Seal::of_run(files, &manifest.id).ok()??.ending?.evidence;
        let is_sound = finished.edited_meanwhile.is_empty()
            && finished.installed_meanwhile.is_empty()
            && !finished.doubts_carried_tests()
            && evidence.problems.is_empty()
            && sources.is_of(&manifest)
            && sources.are_installations_untouched()
            && finished.listing(files).ok()?.is_some();
        if !is_sound {
            return None;
        }
        Some(Self {
            manifest,
            finished,
            evidence,
            sources: Sources::read(files, FOLDER).ok()?,
            edit: EditRecord::read(files, FOLDER).ok()?.unwrap_or_default(),
            are_sources_unmoved: sources.moved_files().is_empty(),
        })
    }
}
