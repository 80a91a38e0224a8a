//! Which files no agent may change.

use std::collections::BTreeSet;

use nightshift_text::queue::Task;
use nightshift_text::without_bom;
use serde::{Deserialize, Serialize};

use crate::config::{Backend, Config, Work};
use nightward_worktree::files::{self, matches_any};

const TEST_FOLDERS: [&str; 4] = ["tests", "test", "__tests__", "spec"];
const TEST_NAMES: [&str; 6] =
    ["test_*.py", "*_test.*", "*.{test,spec}.*", "*_spec.rb", "*{Test,Tests}.{java,kt,cs}", "tests.{py,rs}"];
/// A new one of these can turn tests off.
const TEST_SETTINGS: [&str; 4] = ["conftest.py", "{.,}pytest.{ini,toml}", "{jest,vitest}.config.*", "sitecustomize.py"];
/// What a run of nightward writes into a store.
const PER_RUN: [&str; 3] = ["run", "report.json", ".gitignore"];

pub fn is_test(path: &str) -> bool {
    path.split('/').rev().skip(1).any(|folder| TEST_FOLDERS.contains(&folder))
        || TEST_NAMES.iter().any(|glob| nightward_text::path_matches(glob, files::name(path)))
}

/// The files that agents and checks are started from. With these, a builder could rewrite its own judge.
fn scripts(config: &Config) -> Vec<String> {
    let script = |words: Vec<String>, folder: &str| {
        let is_interpreter =
            |word: &&String| ["sh", "bash", "node", "python"].contains(&files::name(word).trim_end_matches(['3', '.']));
        files::within(&config.root, std::path::Path::new(folder).join(words.iter().find(|word| !is_interpreter(word))?))
    };
    let of_agents = config.agents.iter().filter_map(|agent| match &agent.backend {
        Backend::Shell(line) => script(shlex::split(line)?, ""),
        Backend::Program(words) => script(words.clone(), ""),
        Backend::Model(_) => None,
    });
    let checks = config
        .stages
        .iter()
        .filter_map(|stage| if let Work::Commands(commands) = &stage.work { Some(commands) } else { None });
    let of_checks =
        checks.flat_map(|it| it.lines.iter().filter_map(move |line| script(shlex::split(line)?, &it.working_dir)));
    // A check may also just run the program that is being built.
    let judges = |path: &String| {
        let words = ["check", "test", "runtest", "verify", "validate", "lint", "ci"];
        path.split(['/', '.', '_', '-']).any(|part| words.contains(&part.trim_end_matches('s')))
    };
    of_agents.chain(of_checks.filter(judges)).collect()
}

/// Paths are from the root of the workspace.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    /// These are looked at even where a walk would not come.
    pub named: BTreeSet<String>,
    pub artifact_dir: String,
    protected: Vec<String>,
    /// The tests that were there when the task began. None if they are not protected.
    tests: BTreeSet<String>,
    /// The tests that the task may change.
    released: Vec<String>,
}

impl Scope {
    /// `existing` are the project's files as the task finds them.
    pub fn new(config: &Config, task: &Task, existing: Vec<String>, more: Option<String>) -> Self {
        let mut scripts = scripts(config);
        scripts.retain(|path| existing.contains(path) && !matches_any(path, &task.changes_tests));
        Self {
            named: config.own_files().into_iter().chain(scripts).chain(more).collect(),
            artifact_dir: config.artifact_dir.clone(),
            protected: config.safety.protected_paths.clone(),
            tests: existing.into_iter().filter(|path| config.safety.protect_tests && is_test(path)).collect(),
            released: task.changes_tests.clone(),
        }
    }

    pub(super) fn tests(&self) -> impl Iterator<Item = &String> {
        self.tests.iter()
    }

    fn guards_tests_at(&self, path: &str) -> bool {
        !self.tests.is_empty() && !matches_any(path, &self.released)
    }

    /// Why no byte of the file may change.
    fn whole(&self, path: &str) -> Option<&'static str> {
        let (name, mut in_store) = (files::name(path), path.split('/').skip_while(|part| *part != ".nightward"));
        if in_store.next().is_some() {
            in_store.next().is_none_or(|part| !PER_RUN.contains(&part)).then_some("part of the gate's store")
        } else if self.named.contains(path) || name == "nightward.toml" {
            Some("the queue, a prompt, a configuration or a script of the run")
        } else if matches_any(path, &self.protected) {
            Some("a protected path")
        } else if !self.guards_tests_at(path) {
            None
        } else if self.tests.contains(path) {
            Some("an existing test, and new tests go in new files")
        } else {
            TEST_SETTINGS
                .iter()
                .any(|glob| nightward_text::path_matches(glob, name))
                .then_some("a setting of the tests")
        }
    }

    pub(super) fn covers(&self, path: &str) -> bool {
        matches!(files::name(path), "pyproject.toml" | "package.json" | "tox.ini" | "setup.cfg")
            || self.whole(path).is_some()
    }

    /// Why the file may not go from `before` to `after`. None is a missing file.
    pub fn objection(&self, path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Option<&'static str> {
        let is_changed = self.guarded_part(path, before) != self.guarded_part(path, after);
        self.whole(path).or(is_changed.then_some("a file whose settings for the gate or the tests must stay"))
    }

    /// Of a file that also holds what an agent may well change, such as dependencies.
    fn guarded_part(&self, path: &str, bytes: Option<&[u8]>) -> Vec<Option<String>> {
        let text = String::from_utf8_lossy(bytes.unwrap_or_default());
        let (tree, of_gate, of_tests): (Option<serde_json::Value>, &[&str], &[&str]) = match files::name(path) {
            "pyproject.toml" => (toml::from_str(without_bom(&text)).ok(), &["/tool/nightward"], &["/tool/pytest"]),
            "package.json" => (serde_json::from_str(without_bom(&text)).ok(), &[], &["/scripts/test", "/jest"]),
            "tox.ini" | "setup.cfg" if self.guards_tests_at(path) => {
                let sections = text.split("\n[").map(|section| section.trim_start_matches('[').trim());
                let of_pytest =
                    sections.filter(|section| ["pytest]", "tool:pytest]"].iter().any(|it| section.starts_with(it)));
                return of_pytest.map(|section| Some(section.into())).collect();
            }
            _ => return Vec::new(),
        };
        let pointers = of_gate.iter().chain(of_tests.iter().filter(|_| self.guards_tests_at(path)));
        pointers.map(|pointer| Some(tree.as_ref()?.pointer(pointer)?.to_string())).collect()
    }
}
