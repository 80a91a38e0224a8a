//! A project with no git, and the steps that a host takes in it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use nightward_core::api::capture::{RunEnd, RunStart, SuiteRun};
use nightward_core::api::decide::{Decider, Decision};
use nightward_core::api::inspect::{BaselineFile, Observation, ReviewOptions, Selection};
use nightward_core::api::store::{Entry, Tree};
use nightward_core::api::types::{ConfigFile, Line, Page};
use nightward_core::store::{Files, Store};
use nightward_core::{BaselineReader, Inspection, Plan, Result, Survey, UnconfirmedInspection};

use crate::memory::{Memory, sha256};

pub const EVERYTHING: Page = Page { start: 0, count: u32::MAX };
const NOW: &str = "2026-01-02T03:04:05+00:00";

#[derive(Default)]
pub struct Project {
    pub store: Memory,
    sources: BTreeMap<String, Vec<u8>>,
    runs: u32,
    /// As `--judge` gives it.
    pub judge: Option<String>,
    /// As `--rejudge` gives it.
    pub rejudge: bool,
    /// How the configured suites end.
    pub suites: Vec<SuiteRun>,
}

pub fn decider() -> Decider {
    Decider { name: "the reviewer".into(), at: NOW.into(), signing: None }
}

pub fn review_options() -> ReviewOptions {
    let selection = Selection { names: Vec::new(), groups: Vec::new(), causes: Vec::new() };
    ReviewOptions { selection, max_lines: 60, summary: false, unified: false, depth: None, domain_maps: Vec::new() }
}

pub fn text_of(lines: &[Line]) -> String {
    lines.iter().flat_map(|line| line.iter().map(|span| span.text.as_str()).chain(["\n"])).collect()
}

impl Project {
    /// A project of its own, with the same files.
    pub fn copy(&self) -> Self {
        let store = Memory { working: Rc::new(RefCell::clone(&self.store.working)), base: self.store.base.clone() };
        let (sources, judge, suites) = (self.sources.clone(), self.judge.clone(), self.suites.clone());
        Self { store, sources, runs: self.runs, judge, rejudge: self.rejudge, suites }
    }

    /// `path` is from the project root, and the store is `.nightward`.
    pub fn write(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        match path.strip_prefix(".nightward/") {
            Some(path) => self.store.working.borrow_mut().insert(path.into(), bytes.into()),
            None => self.sources.insert(path.into(), bytes.into()),
        };
    }

    pub fn remove(&mut self, path: &str) {
        match path.strip_prefix(".nightward/") {
            Some(path) => self.store.working.borrow_mut().remove(path),
            None => self.sources.remove(path),
        };
    }

    /// What git would commit of the store.
    pub fn committed(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = self.store.working.borrow().clone();
        files.retain(|path, _| !path.starts_with("run/"));
        files
    }

    /// Deletes the per-run files, which a clean checkout does not have.
    pub fn forget_runs(&mut self) {
        self.store.working.borrow_mut().retain(|path, _| !path.starts_with("run/"));
    }

    pub fn files(&self) -> Files {
        Files::new(self.store.clone())
    }

    pub fn config(&self) -> Option<ConfigFile> {
        let (path, bytes) =
            ["nightward.toml", "pyproject.toml"].iter().find_map(|&path| self.sources.get_key_value(path))?;
        Some(ConfigFile { path: path.clone(), text: String::from_utf8_lossy(bytes).into() })
    }

    pub(crate) fn sources(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.sources
    }

    pub fn survey_of_last_run(&self) -> Result<Survey> {
        Ok(self.completed(Survey::for_last_run(&self.files())?))
    }

    fn completed(&self, mut survey: Survey) -> Survey {
        let found = if survey.walk().roots.is_empty() { Vec::new() } else { self.sources.keys().cloned().collect() };
        let wanted = survey.select(found);
        let observations = wanted.iter().map(|file| {
            let bytes = self.sources.get(&file.path).filter(|_| !file.only_if_tracked)?;
            Some(Observation { digest: sha256(bytes), stamp: String::new(), head: bytes.clone() })
        });
        survey.observe(observations.collect());
        survey
    }

    /// Returns the folder for shards, from the project root.
    pub fn begin(&mut self, part: Option<(u32, u32)>) -> Result<String> {
        self.begin_beside_old_shards(part).inspect(|_| self.remove_old_shards())
    }

    pub(crate) fn remove_old_shards(&self) {
        let own = format!("run/shards/{}/", self.runs);
        self.store.working.borrow_mut().retain(|path, _| !path.starts_with("run/shards/") || path.starts_with(&own));
    }

    pub(crate) fn begin_beside_old_shards(&mut self, part: Option<(u32, u32)>) -> Result<String> {
        self.runs += 1;
        let (id, config) = (self.runs.to_string(), self.config());
        let start = RunStart { id, captured_by: "test".into(), judge: self.judge.clone(), rejudge: self.rejudge, part };
        let survey = self.completed(Survey::for_new_run(config.as_ref(), None, ".nightward".into())?);
        nightward_core::begin(&self.files(), config.as_ref(), start, &survey)?;
        Ok(format!(".nightward/run/shards/{}", self.runs))
    }

    pub fn finish(&self, exit_code: i32, parts: Vec<String>) -> Result<()> {
        let end = RunEnd { at: NOW.into(), exit_code, suites: self.suites.clone(), parts };
        nightward_core::finish(&self.files(), end, &self.survey_of_last_run()?)
    }

    pub fn run(&mut self, shards: impl IntoIterator<Item = impl Into<Vec<u8>>>, exit_code: i32) -> Result<()> {
        let folder = self.begin(None)?;
        for (index, shard) in shards.into_iter().enumerate() {
            self.write(&format!("{folder}/{index}.jsonl"), shard);
        }
        self.finish(exit_code, Vec::new())
    }

    pub fn inspect_with(&self, thorough: bool) -> Result<Inspection> {
        Inspection::open(self.files(), self.config().as_ref(), &self.survey_of_last_run()?, thorough)
    }

    /// By way of the seal's baseline. None if that is not confirmed.
    pub fn inspect_as_sealed(&self, thorough: bool) -> Option<Inspection> {
        let (files, survey) = (self.files(), self.survey_of_last_run().ok()?);
        let unconfirmed = UnconfirmedInspection::open(files.clone(), self.config().as_ref(), &survey, thorough)?;
        let (reader, mut text) = (BaselineReader::open(files).ok()?, Vec::new());
        for entries in self.store.list(Tree::Working, "baseline", ".approved.json").ok()?.chunks(2) {
            if thorough {
                let with_bytes = |Entry { path, digest, .. }| {
                    let bytes = self.store.working.borrow()[&path].clone();
                    BaselineFile { path, digest, bytes }
                };
                text.extend(reader.describe(entries.iter().cloned().map(with_bytes).collect()).ok()?);
            } else {
                text.extend(entries.iter().flat_map(|entry| format!("{} {}\n", entry.digest, entry.path).into_bytes()));
            }
        }
        unconfirmed.confirm(&sha256(&text))
    }

    pub fn inspect(&self) -> Result<Inspection> {
        self.inspect_with(false)
    }

    /// Shows every change, and marks it.
    pub fn review(&self) -> Result<()> {
        let run = self.inspect()?;
        nightward_core::mark(&run, run.review(&review_options())?.receipts)
    }

    /// Returns what the plan says of itself.
    pub fn decide(&self, decisions: &[Decision]) -> Result<String> {
        let plan = Plan::for_decisions(&self.inspect()?, decisions, None, &decider())?;
        plan.commit(None).map(|()| text_of(&plan.describe()))
    }
}
