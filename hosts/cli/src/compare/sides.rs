//! Starts Python in either copy: pytest, the suites, or a worker.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use nightward_runtime::compare::{FileRole, Side, SuiteRun, TestRun};
use nightward_runtime::{Context, Error, ErrorKind, Project, Result};
use serde_json::{Value, json};

use super::checkout::{Checkout, from_top};
use super::copies::Copies;
use super::scratch::Scratch;
use crate::commands::interrupted;
use crate::suites::{OWN_VARIABLES, Tests};
use crate::{child, output, pytest};

const TEST_SECONDS: u32 = 60;
/// Without one of its hunks, the code may never return.
const CAPTURE_SECONDS: u32 = 300;
const SHOWN_LOG_LINES: usize = 15;
/// Recordings and outcomes must not depend on how the project has set pytest up.
const PYTEST: [&str; 8] = [
    "-m",
    "pytest",
    "-p",
    "nightward._compare.plugin",
    "--assert=plain",
    "--maxfail=0",
    "--continue-on-collection-errors",
    "-q",
];

pub struct Sides<'a> {
    pub copies: Copies<'a>,
    project: &'a Project,
    checkout: &'a Checkout,
    scratch: &'a Scratch,
    python: PathBuf,
    /// What the user chose, from the project's root.
    selection: pytest::Selection,
    /// Credentials are on disk only under this key, which is never written.
    key: String,
    jobs: usize,
}

impl<'a> Sides<'a> {
    pub fn new(
        project: &'a Project,
        checkout: &'a Checkout,
        scratch: &'a Scratch,
        selection: pytest::Selection,
    ) -> Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key)
            .map_err(|error| Error::new(ErrorKind::Io, format!("could not draw a key: {error}")))?;
        let (copies, python) = (Copies::new(checkout, scratch)?, pytest::python(project));
        Ok(Self { copies, project, checkout, scratch, python, selection, key: hex::encode(key), jobs: 0 })
    }

    fn in_copy(&self, side: Side, path: &Path) -> PathBuf {
        self.copies.top(side).join(path.strip_prefix(&self.checkout.top).unwrap_or(Path::new(".nightward")))
    }

    /// `job` is the engine's part of the job, which this completes.
    fn python(&mut self, side: Side, job: &str, own: Value) -> Result<Command> {
        let mut job: Value = serde_json::from_str(job).unwrap_or_default();
        let tests =
            self.checkout.files.iter().chain(&self.checkout.changed).filter(|(_, role)| **role == FileRole::Test);
        let common = json!({
            "checkout": self.checkout.top.to_string_lossy(),
            "top": self.copies.top(side).to_string_lossy(),
            "root": from_top(&self.checkout.top, &self.project.root),
            "changed": self.checkout.changed_as(FileRole::Code),
            "tests": tests.map(|(path, _)| path).filter(|path| path.ends_with(".py")).collect::<Vec<_>>(),
            "logs": self.scratch.folder("logs")?.to_string_lossy(),
            "test_seconds": TEST_SECONDS,
        });
        for (key, value) in [common, own].iter().filter_map(Value::as_object).flatten() {
            job[key] = value.clone();
        }
        self.jobs += 1;
        let file = self.scratch.join(format!("job-{:04}.json", self.jobs));
        fs::write(&file, job.to_string()).could_not(format!("write {}", file.display()))?;
        let mut command = Command::new(&self.python);
        OWN_VARIABLES.iter().for_each(|variable| _ = command.env_remove(variable));
        command.arg("-B").current_dir(self.in_copy(side, &self.project.root));
        command.env("NIGHTWARD_COMPARE_JOB", file).env("NIGHTWARD_COMPARE_KEY", &self.key).env("PYTHONHASHSEED", "0");
        Ok(command)
    }

    pub fn worker(&mut self, side: Side, job: &str) -> Result<Command> {
        let folder = self.scratch.folder(format!("worker-{:04}", self.jobs))?;
        let mut command = self.python(side, job, json!({ "scratch": folder.to_string_lossy() }))?;
        command.args(["-m", "nightward._compare.worker"]).stderr(self.log()?);
        Ok(command)
    }

    fn log(&self) -> Result<File> {
        File::create(self.scratch.join("output")).could_not("create a log file")
    }

    /// The end of what the last program printed.
    pub fn show_log(&self) {
        let text = String::from_utf8_lossy(&fs::read(self.scratch.join("output")).unwrap_or_default()).into_owned();
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(SHOWN_LOG_LINES)..].iter().for_each(|line| output::quote("python:", line));
    }

    /// Returns the recordings.
    pub fn run_tests(&mut self, run: &TestRun, job: &str) -> Result<Vec<String>> {
        self.copies.reset(run.side, run.with_new_tests)?;
        let top = self.copies.top(run.side).to_owned();
        // Changed helpers and data of the tests are no tests themselves, and may bear on any.
        let are_all_tests = run.files.iter().all(|file| is_test_module(file));
        let is_test = |file: &&String| are_all_tests && top.join(file).is_file();
        let files: Vec<_> = run.files.iter().filter(is_test).map(|file| top.join(file).into_os_string()).collect();
        let paths: Vec<OsString> = if files.is_empty() { self.selection.path.iter().cloned().collect() } else { files };

        let shards =
            run.shards.as_ref().map(|shards| self.scratch.folder(Path::new("store").join(shards))).transpose()?;
        let command = self.python(run.side, job, json!({ "record": run.record_calls }))?;
        let exit_code = self.run_pytest(command, run.side, &paths, shards.as_deref())?;
        if !(0..=1).contains(&exit_code) && run.files.is_empty() {
            self.show_log();
        }
        self.copies.reset(run.side, false)?;
        self.take_recordings().could_not("read what the tests recorded")
    }

    fn run_pytest(&self, mut python: Command, side: Side, tests: &[OsString], shards: Option<&Path>) -> Result<i32> {
        python.args(PYTEST).args(tests).args(&self.selection.rest);
        if let Some(shards) = shards {
            python.env("NIGHTWARD_SHARD_DIR", shards);
            python.args(pytest::recording_arguments(&self.in_copy(side, &self.project.store)));
        }
        let log = self.log()?;
        python.stdout(log.try_clone().could_not("share a log file")?).stderr(log);
        child::run(&mut python)?.ok_or_else(interrupted)
    }

    /// Runs these tests, or else all, in the working tree's copy as it is, for their captures alone.
    pub fn capture(&mut self, tests: &[String], shards: &Path) -> Result<()> {
        if !self.project.settings()?.suites.is_empty() {
            return self.run_suites_into(Side::Now, shards);
        }
        let root = self.in_copy(Side::Now, &self.project.root);
        let exists = |test: &&String| root.join(test.split("::").next().unwrap_or(test)).is_file();
        let mut chosen: Vec<OsString> = tests.iter().filter(exists).map(|test| format!("./{test}").into()).collect();
        if chosen.is_empty() {
            chosen.extend(self.selection.path.clone());
        }
        let command = self.python(Side::Now, "{}", json!({ "record": false, "test_seconds": CAPTURE_SECONDS }))?;
        self.run_pytest(command, Side::Now, &chosen, Some(shards)).map(drop)
    }

    fn take_recordings(&self) -> std::io::Result<Vec<String>> {
        let mut recordings = Vec::new();
        for entry in fs::read_dir(self.scratch.join("logs"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|ending| ending == "jsonl") {
                recordings.push(String::from_utf8_lossy(&fs::read(&path)?).into_owned());
                fs::remove_file(path)?;
            }
        }
        Ok(recordings)
    }

    pub fn run_suites(&mut self, run: &SuiteRun) -> Result<()> {
        self.copies.reset(run.side, false)?;
        self.run_suites_into(run.side, &self.scratch.folder(Path::new("store").join(&run.shards))?)?;
        self.copies.reset(run.side, false)
    }

    fn run_suites_into(&self, side: Side, shards: &Path) -> Result<()> {
        let in_copy = |path: &PathBuf| self.in_copy(side, path);
        let Project { root, store, config_path, .. } = self.project;
        let config_path = config_path.as_ref().map(in_copy).filter(|path| path.is_file());
        let copy = Project { root: in_copy(root), store: in_copy(store), config_path, use_cache: false };
        // Ahead of an editable install, which would have both sides run the checkout's code.
        let inherited = std::env::var_os("PYTHONPATH").unwrap_or_default();
        let first = [copy.root.join("src"), copy.root.clone()].into_iter();
        let python_path = std::env::join_paths(first.chain(std::env::split_paths(&inherited))).unwrap_or(inherited);
        let variables = [("PYTHONHASHSEED", "0"), ("PYTHONPATH", &python_path.to_string_lossy())];
        let tests = Tests { suites: &[], arguments: &[] };
        tests.run_into(&copy, shards, &variables, Some(&self.log()?))?.ok_or_else(interrupted).map(drop)
    }
}

fn is_test_module(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.ends_with(".py") && (name.starts_with("test") || name.ends_with("_test.py"))
}
