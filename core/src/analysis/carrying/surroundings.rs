//! Which parts of a test's surroundings count, and the state of each as text. An empty state equals no other.

use std::collections::BTreeMap;

use crate::base::api::edit::{Conditions, FileState};
use crate::base::hash::Digest;
use crate::values::json;

/// The interpreter reads variables that start so, before any tracing starts.
const EARLY_VARIABLES: [&str; 7] = ["PATH", "TZ", "LANG", "LC_", "PYTHON", "PYTEST_", "LD_"];
/// A shell changes these by itself.
const VOLATILE_VARIABLES: [&str; 4] = ["_", "SHLVL", "PWD", "OLDPWD"];
const OWN_VARIABLES: &str = "NIGHTWARD_";
/// What a test needs if it reads the whole environment.
const ALL_VARIABLES: &str = "*";
/// Tools write these into any folder.
const UNLISTED: [&str; 4] = ["__pycache__", ".pytest_cache", ".git", ".nightward"];

pub struct Surroundings {
    command: String,
    pub at: String,
    variables: BTreeMap<String, String>,
    ignores_case: bool,
}

impl Surroundings {
    pub fn new(Conditions { command, at, variables, ignores_case }: Conditions) -> Self {
        let mut this = Self { command, at, variables: BTreeMap::new(), ignores_case };
        this.variables = variables.into_iter().map(|(name, digest)| (this.spelled(&name), digest)).collect();
        this
    }

    fn spelled(&self, name: &str) -> String {
        if self.ignores_case { name.to_uppercase() } else { name.to_owned() }
    }

    /// Of what every test depends on. No result is carried over once this changes.
    pub fn digest(&self) -> String {
        // No test is seen to read the clock, so a result stands for a day at most.
        let day = self.at.split('T').next();
        let early = self.variables_where(|name| EARLY_VARIABLES.iter().any(|start| name.starts_with(start)));
        Digest::of(json::compact(&(day, &self.command, early))).to_string()
    }

    pub fn variable_state(&self, name: &str) -> String {
        if name != ALL_VARIABLES {
            return self.variables.get(&self.spelled(name)).cloned().unwrap_or_else(|| "unset".into());
        }
        let steady =
            self.variables_where(|name| !VOLATILE_VARIABLES.contains(&name) && !name.starts_with(OWN_VARIABLES));
        Digest::of(json::compact(&steady)).to_string()
    }

    fn variables_where(&self, counts: impl Fn(&str) -> bool) -> Vec<(&String, &String)> {
        self.variables.iter().filter(|(name, _)| counts(name)).collect()
    }
}

pub fn file_state(state: FileState) -> String {
    match state {
        FileState::Unknown => String::new(),
        FileState::Missing => "missing".into(),
        FileState::File(digest) => digest,
        FileState::Folder(mut names) => {
            names.retain(|name| !UNLISTED.contains(&name.as_str()));
            names.sort();
            format!("folder {}", Digest::of(names.join("/")))
        }
    }
}
