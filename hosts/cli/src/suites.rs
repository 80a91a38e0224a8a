//! Runs a project's tests: its suites, or else pytest.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use nightward_runtime::capture::SuiteRun;
use nightward_runtime::inspect::Suite;
use nightward_runtime::types::Style;
use nightward_runtime::{Error, ErrorKind, Project, Result, suite_folder};

use crate::{child, output, pytest};

/// What an outer run or launcher may have left in the environment.
pub const OWN_VARIABLES: [&str; 9] = [
    "NIGHTWARD_CLOCK_SHIFT",
    "NIGHTWARD_IMPORT",
    "NIGHTWARD_PROPOSE",
    "NIGHTWARD_REPEAT",
    "NIGHTWARD_PROBE",
    "NIGHTWARD_PYTHON",
    "NIGHTWARD_SUITE",
    "NIGHTWARD_STORE",
    "NIGHTWARD_ROOT",
];

pub struct Tests<'a> {
    /// None means all.
    pub suites: &'a [String],
    pub arguments: &'a [OsString],
}

#[derive(Default)]
pub struct Ended {
    pub pytest_exit_code: i32,
    pub suites: Vec<SuiteRun>,
}

impl Tests<'_> {
    /// None if we were interrupted.
    pub fn run(&self, project: &Project, shard_folder: &Path, variables: &[(&str, &str)]) -> Result<Option<Ended>> {
        self.run_into(project, shard_folder, variables, None)
    }

    /// Text that changes with the command, or with where it starts.
    pub fn command_line(&self, project: &Project) -> String {
        let cwd = env::current_dir().ok().filter(|_| !self.arguments.is_empty());
        format!("{:?}", (&project.root, pytest::python(project), cwd, self.suites, self.arguments))
    }

    /// With a `log`, nothing is printed.
    pub fn run_into(
        &self,
        project: &Project,
        shard_folder: &Path,
        variables: &[(&str, &str)],
        log: Option<&File>,
    ) -> Result<Option<Ended>> {
        // A recorded call that depends on the order of a set may pass one repeat by chance. So it stays steady.
        let records_calls = !project.recorder(false)?.recorded_functions()?.is_empty();
        let seed = Some(("PYTHONHASHSEED", "0")).filter(|(name, _)| records_calls && env::var_os(name).is_none());
        let prepare = |command: &mut Command, shard_folder: &Path| {
            if let Some((out, err)) = log.and_then(|log| log.try_clone().ok().zip(log.try_clone().ok())) {
                command.stdout(out).stderr(err);
            }
            OWN_VARIABLES.iter().for_each(|variable| _ = command.env_remove(variable));
            command
                .current_dir(&project.root)
                .env("NIGHTWARD_SHARD_DIR", shard_folder)
                .envs(seed)
                .envs(variables.iter().copied());
        };
        let suites = self.choose(project.settings()?.suites)?;
        if suites.is_empty() {
            let mut command = pytest::command(project, self.arguments)?;
            prepare(&mut command, shard_folder);
            let Some(pytest_exit_code) = child::run(&mut command)? else { return Ok(None) };
            pytest::require_plugin(project, pytest_exit_code, shard_folder)?;
            return Ok(Some(Ended { pytest_exit_code, ..Ended::default() }));
        }
        let mut ended = Ended::default();
        for Suite { name, command: words } in suites {
            if log.is_none() {
                output::say(Style::Heading, format!("Suite {name}"));
            }
            let mut command =
                nightward_process::program(&words[0], &project.root, Some(search_path(project).as_os_str()));
            prepare(&mut command, &suite_folder(shard_folder, &name)?);
            command.args(&words[1..]).args(self.arguments).envs(node_options(project).map(|it| ("NODE_OPTIONS", it)));
            command
                .env("NIGHTWARD_SUITE", &name)
                .env("NIGHTWARD_STORE", &project.store)
                .env("NIGHTWARD_ROOT", &project.root);
            let started = child::run(&mut command)
                .map_err(|error| error.hint(format!("install it, or correct the command of suite `{name}`")));
            let Some(exit_code) = started? else { return Ok(None) };
            ended.suites.push(SuiteRun { name, exit_code, filtered: !self.arguments.is_empty() });
        }
        Ok(Some(ended))
    }

    fn choose(&self, mut suites: Vec<Suite>) -> Result<Vec<Suite>> {
        let refuse = |problem: String| Error::new(ErrorKind::BadSelection, problem);
        if let Some(unknown) = self.suites.iter().find(|&name| suites.iter().all(|suite| suite.name != *name)) {
            let names: Vec<_> = suites.iter().map(|suite| suite.name.as_str()).collect();
            let hint = if names.is_empty() {
                "no suites are configured".into()
            } else {
                format!("the suites are {}", names.join(", "))
            };
            return Err(refuse(format!("there is no suite `{unknown}`")).hint(hint));
        }
        suites.retain(|suite| self.suites.is_empty() || self.suites.contains(&suite.name));
        if suites.len() > 1 && !self.arguments.is_empty() {
            return Err(refuse("arguments cannot go to several suites".into()).hint("name one with --suite"));
        }
        Ok(suites)
    }
}

/// Loads our package into each test file of node:test, so that one which captures nothing still reports its tests.
fn node_options(project: &Project) -> Option<String> {
    let in_folder = |folder: &Path| folder.join("node_modules/nightward-gate/dist/preload.cjs");
    let preload = project.root.ancestors().map(in_folder).find(|file| file.is_file())?;
    let escaped = preload.to_str()?.replace('\\', "\\\\").replace('"', "\\\"");
    Some(format!("{} --require \"{escaped}\"", env::var("NODE_OPTIONS").unwrap_or_default()))
}

pub fn has_shards(folder: &Path) -> bool {
    let mut files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    files.any(|file| file.path().extension().is_some_and(|ending| ending == "jsonl"))
}

/// A value for `PYTHONHASHSEED`, under which sets have another order.
pub fn new_hash_seed() -> String {
    getrandom::u32().unwrap_or(1).max(1).to_string()
}

pub fn search_path(project: &Project) -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let already: Vec<_> = env::split_paths(&inherited).collect();
    let programs = [Some(pytest::python(project)), env::current_exe().ok()];
    let folders = programs.into_iter().flatten().filter_map(|program| Some(program.parent()?.to_owned()));
    // A system folder must not jump the queue, or it would hide the user's own choice of tools.
    let is_ours = |folder: &std::path::PathBuf| {
        folder.is_absolute() && (!already.contains(folder) || folder.with_file_name("pyvenv.cfg").exists())
    };
    let front = [project.root.join("node_modules/.bin")].into_iter().chain(folders.filter(is_ours));
    env::join_paths(front.chain(already.iter().cloned())).unwrap_or(inherited)
}
