//! A host and a test runner for the toy language, which measure reach and carry results over.

use std::collections::{BTreeMap, BTreeSet};

use nightward_core::api::edit::{ChangedFile, Conditions, FileState, Version};
use nightward_core::{CarryOver, Result, Tracing, write_requests};
use serde_json::{Value, json};

use crate::{Project, sha256, toy};

const COMMIT: &str = "the base";

/// It captures a behavior of its own name, whose value is made of all that it depends on.
#[derive(Clone, Default)]
pub struct Test {
    /// Such as `test_shop.py::fee`.
    pub id: String,
    /// Each is a file and a function.
    pub calls: Vec<(String, String)>,
    pub files: Vec<String>,
    pub variables: Vec<String>,
    /// State that outlives a test.
    pub uses: Vec<String>,
    pub changes: Vec<String>,
    pub captures_nothing: bool,
    /// These take the place of keys in its record.
    pub reports: serde_json::Map<String, Value>,
}

pub struct Suite {
    pub project: Project,
    pub tests: Vec<Test>,
    /// The sources that the edit is measured from. None leaves the reach unknown.
    pub base: Option<BTreeMap<String, Vec<u8>>>,
    pub conditions: Conditions,
    /// Records that every run writes before its last.
    pub records: Vec<Value>,
    /// These take the place of keys in the closing record.
    pub ending: serde_json::Map<String, Value>,
}

/// A `run --changed` whose tests have yet to run.
pub struct Progress {
    carry_over: CarryOver,
    /// For its shards, from the project root.
    pub folder: String,
}

impl Suite {
    pub fn new(project: Project, tests: Vec<Test>) -> Self {
        let at = "2026-01-02T03:04:05+00:00".into();
        let conditions = Conditions { command: "test".into(), at, variables: Vec::new(), ignores_case: false };
        Self { project, tests, base: None, conditions, records: Vec::new(), ending: serde_json::Map::new() }
    }

    pub fn copy(&self) -> Self {
        Self {
            project: self.project.copy(),
            tests: self.tests.clone(),
            base: self.base.clone(),
            conditions: self.conditions.clone(),
            records: self.records.clone(),
            ending: self.ending.clone(),
        }
    }

    pub fn commit(&mut self) {
        self.base = Some(self.project.sources().clone());
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(self.project.sources().get(path).map_or(&[], Vec::as_slice)).into()
    }

    pub fn run_all(&mut self) -> Result<()> {
        let folder = self.project.begin(None)?;
        self.trace()?;
        write_requests(&self.project.files())?;
        self.run_tests(&folder).map(drop)
    }

    /// Returns the names of the tests that ran in its last pass. None if the last run stands for this one.
    pub fn run_changed(&mut self) -> Result<Option<Vec<String>>> {
        for _pass in 0..2 {
            let Some(progress) = self.start_changed()? else { return Ok(None) };
            let ran = self.run_uncarried(&progress)?;
            if self.remember(progress)? {
                return Ok(Some(ran));
            }
        }
        panic!("the second pass runs every test, so nothing can cast doubt on it")
    }

    pub fn start_changed(&mut self) -> Result<Option<Progress>> {
        let files = self.project.files();
        let mut carry_over =
            CarryOver::open(files.clone(), self.conditions.clone(), &self.project.survey_of_last_run()?);
        carry_over.observe(self.states(&carry_over));
        if carry_over.renew(self.base.as_ref().map(|_| COMMIT), self.project.judge.as_deref())? {
            return Ok(None);
        }
        let folder = self.project.begin_beside_old_shards(None)?;
        self.trace()?;
        carry_over.carry(&self.outlines(&carry_over))?;
        write_requests(&files)?;
        self.project.remove_old_shards();
        Ok(Some(Progress { carry_over, folder }))
    }

    pub fn run_uncarried(&mut self, progress: &Progress) -> Result<Vec<String>> {
        self.run_tests(&progress.folder)
    }

    /// Finishes a run whose tests wrote this shard.
    pub fn finish_with(&mut self, progress: &Progress, shard: &[u8]) -> Result<()> {
        self.project.write(&format!("{}/0.jsonl", progress.folder), shard);
        self.project.finish(0, Vec::new())
    }

    /// False if all tests must run after all.
    pub fn remember(&self, Progress { mut carry_over, .. }: Progress) -> Result<bool> {
        Ok(carry_over.turn_to_new_run()?
            && carry_over.remember(self.states(&carry_over), &self.outlines(&carry_over))?)
    }

    /// A path that ends in `/` is a folder.
    fn state(&self, path: &str) -> FileState {
        let sources = self.project.sources();
        if path.ends_with('/') {
            return FileState::Folder(sources.keys().filter_map(|it| Some(it.strip_prefix(path)?.into())).collect());
        }
        sources.get(path).map_or(FileState::Missing, |bytes| FileState::File(sha256(bytes)))
    }

    fn states(&self, carry_over: &CarryOver) -> Vec<FileState> {
        carry_over.needed_files().iter().map(|path| self.state(path)).collect()
    }

    fn outlines(&self, carry_over: &CarryOver) -> Vec<String> {
        carry_over.wanted_outlines().iter().map(|path| toy::outline_of_functions(&self.text(path))).collect()
    }

    fn trace(&self) -> Result<()> {
        let (Some(base), now) = (&self.base, self.project.sources()) else { return Ok(()) };
        let mut tracing = Tracing::open(self.project.files(), "HEAD".into(), COMMIT.into())?;
        let paths: BTreeSet<_> = base.keys().chain(now.keys()).filter(|it| base.get(*it) != now.get(*it)).collect();
        let changed = |path: String| {
            let version = |bytes: &Vec<u8>| {
                let text = String::from_utf8_lossy(bytes).into_owned();
                Version { outline: path.ends_with(".py").then(|| toy::outline_of_statements(&text)), text }
            };
            ChangedFile { before: base.get(&path).map(version), now: now.get(&path).map(version), path }
        };
        let paths = tracing.select(paths.into_iter().cloned().collect());
        tracing.take_files(paths.into_iter().map(changed).collect());
        let mut unread = tracing.possible_readers();
        while !tracing.wanted_names().is_empty() {
            let readers = unread.extract_if(.., |path| tracing.may_read(&now[path]));
            let outlined: Vec<_> =
                readers.map(|path| (path.clone(), toy::outline_of_statements(&self.text(&path)))).collect();
            tracing.add_readers(&outlined);
        }
        tracing.save()
    }

    fn run_tests(&mut self, folder: &str) -> Result<Vec<String>> {
        let path = format!("{}/request.json", folder.trim_start_matches(".nightward/"));
        let request = self.project.store.working.borrow().get(&path).cloned().unwrap_or_default();
        let request: Value = serde_json::from_slice(&request).unwrap_or_default();
        let is_listed = |list: &Value, text: &str| list.as_array().is_some_and(|items| items.contains(&text.into()));
        let (mut records, mut ran) = (vec![json!({ "type": "header", "format": 1 })], Vec::new());
        let mut state = BTreeMap::new();
        for test in &self.tests {
            let (file, name) = test.id.split_once("::").unwrap_or_default();
            if !is_listed(&request["carried"]["files"], file) && !is_listed(&request["carried"]["tests"], &test.id) {
                records.extend(self.run_test(test, name, &request, &mut state));
                ran.push(name.to_owned());
            }
        }
        let (mut traced, mut loaded) = (json!({}), json!({}));
        for file in request["statements"].as_object().into_iter().flat_map(|files| files.keys()) {
            let text = self.text(file);
            let on_import = toy::statements(&text).into_iter().filter(|it| !it.is_function);
            if file.ends_with(".py") {
                (traced[file], loaded[file]) = (json!([]), on_import.map(|it| json!([it.line, 0])).collect());
            }
        }
        let end = json!({ "type": "end", "whole": [""], "traced": traced, "loaded": loaded, "needs": {} });
        records.extend(self.records.iter().cloned().chain([overlaid(end, &self.ending)]));
        let has_failed = records.iter().any(|record| record["outcome"] == "failed");
        let shard: String = records.iter().map(|record| format!("{record}\n")).collect();
        self.project.write(&format!("{folder}/0.jsonl"), shard);
        self.project.finish(has_failed.into(), Vec::new()).map(|()| ran)
    }

    /// Returns its records.
    fn run_test(&self, test: &Test, name: &str, request: &Value, state: &mut BTreeMap<String, String>) -> Vec<Value> {
        let mut inputs = vec![self.text(test.id.split("::").next().unwrap_or_default())];
        let mut functions: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
        let mut ran: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for (file, function) in &test.calls {
            let text = self.text(file);
            inputs.push(toy::top_level(&text));
            for statement in toy::statements(&text).iter().filter(|it| it.is_function && it.name == function) {
                inputs.push(statement.body.into());
                functions.entry(file).or_default().push(statement.line);
                let position = json!([statement.line, 0]);
                if request["statements"][file].as_array().is_some_and(|asked| asked.contains(&position)) {
                    ran.entry(file).or_default().push(position);
                }
            }
        }
        for file in &test.files {
            inputs.push(format!("{:?}", self.state(file)));
            if request["data"].as_array().is_some_and(|asked| asked.contains(&file.as_str().into())) {
                ran.insert(file, vec![1.into()]);
            }
        }
        let variables = self.conditions.variables.iter().filter(|(name, _)| test.variables.contains(name));
        inputs.extend(variables.map(|(_, value)| value.clone()));
        inputs.extend(test.uses.iter().filter_map(|key| state.get(key).cloned()));
        let value = sha256(inputs.join("\n").as_bytes());
        state.extend(test.changes.iter().map(|key| (key.clone(), value.clone())));

        let modules: Vec<_> = test.calls.iter().map(|(file, _)| file).collect();
        let needs = json!({
            "functions": functions, "modules": modules, "files": test.files, "variables": test.variables,
            "uses": test.uses, "changes": test.changes,
        });
        let record = json!({ "type": "test", "id": test.id, "outcome": "passed", "ran": ran, "needs": needs });
        let capture = json!({ "type": "capture", "name": name, "test": test.id, "value": value });
        let record = overlaid(record, &test.reports);
        if test.captures_nothing { vec![record] } else { vec![capture, record] }
    }
}

fn overlaid(mut record: Value, keys: &serde_json::Map<String, Value>) -> Value {
    for (key, value) in keys {
        record[key] = value.clone();
    }
    record
}
