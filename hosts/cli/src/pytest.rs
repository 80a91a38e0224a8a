//! Builds the pytest command, for a project that configures no suites.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use nightward_runtime::{Error, ErrorKind, Project, Result, git};

const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The user's arguments for pytest, as they are written from the project root.
pub struct Selection {
    /// None if neither the user nor the configuration names one.
    pub path: Option<OsString>,
    pub rest: Vec<OsString>,
}

impl Selection {
    /// `arguments` are a path, unless the first starts with `-`, and then anything for pytest.
    pub fn parse(project: &Project, arguments: &[OsString]) -> Result<Self> {
        let refuse = |problem: String| Error::new(ErrorKind::BadSelection, problem);
        if let Some(ours) = arguments.iter().find(|argument| argument.to_string_lossy().starts_with("--nightward")) {
            return Err(refuse(format!("{} is set by `nightward run` itself", ours.display()))
                .hint("leave it out; --dir chooses the store"));
        }
        let (path, rest) = match arguments.split_first() {
            Some((path, rest)) if !path.to_string_lossy().starts_with('-') => (Some(path.clone()), rest),
            _ if project.settings()?.test_path.is_none() => (None, arguments),
            _ => (Some(project.test_path()?.into_os_string()), arguments),
        };
        let find = |path: OsString| {
            from_root(project, &path).ok_or_else(|| {
                refuse(format!("the test path {} does not exist", path.display()))
                    .hint("name a folder, a file or a node id")
            })
        };
        let is_at_root = dunce::canonicalize(".").is_ok_and(|cwd| project.relative(&cwd).is_empty());
        // pytest runs in the root, so files that were named from elsewhere need other paths.
        let rebased = |argument: &OsString| {
            let is_path = !is_at_root && (argument.to_string_lossy().contains(['/', '.']));
            is_path.then(|| from_root(project, argument)).flatten().unwrap_or_else(|| argument.clone())
        };
        Ok(Self { path: path.map(find).transpose()?, rest: rest.iter().map(rebased).collect() })
    }
}

pub fn command(project: &Project, arguments: &[OsString]) -> Result<Command> {
    let Selection { path, rest } = Selection::parse(project, arguments)?;
    let mut command = Command::new(python(project));
    // Bytecode makes the next run quicker, but must not turn up in the user's `git status`.
    if git::ask(&project.root, &["check-ignore", "--quiet", "any/__pycache__/any.pyc"]).is_err() {
        command.arg("-B");
    }
    command.args(["-m", "pytest"]).arg(path.unwrap_or(".".into())).args(&rest);
    command.args(recording_arguments(&project.store));
    if !rest.iter().any(|argument| argument.to_string_lossy().ends_with("no:terminal")) {
        command.arg("-q");
    }
    Ok(command)
}

/// Runs the configured tests with the plugin loaded, and records nothing.
pub fn plain_command(project: &Project) -> Result<Command> {
    let mut command = Command::new(python(project));
    command.args(["-B", "-m", "pytest", "-q"]).arg(Selection::parse(project, &[])?.path.unwrap_or(".".into()));
    command.args(plugin_arguments());
    Ok(command)
}

fn plugin_arguments() -> &'static [&'static str] {
    if env::var_os("PYTEST_DISABLE_PLUGIN_AUTOLOAD").is_some() { &["-p", "nightward"] } else { &[] }
}

/// Without pytest, Python exits with 1. Without the plugin, pytest refuses our options with 4.
pub fn require_plugin(project: &Project, exit_code: i32, shard_folder: &Path) -> Result<()> {
    if !matches!(exit_code, 1 | 4) || crate::suites::has_shards(shard_folder) {
        return Ok(());
    }
    let python = python(project);
    let check = Command::new(&python).args(["-B", "-c", "import pytest, nightward._engine"]).output();
    if check.is_ok_and(|output| output.status.success()) {
        return Ok(());
    }
    let problem = format!("pytest or its plugin is missing; install nightward-gate in {}", python.display());
    Err(Error::new(ErrorKind::NoRun, problem).hint("or name the project's Python in NIGHTWARD_PYTHON"))
}

/// What makes pytest capture for a store.
pub fn recording_arguments(store: &Path) -> Vec<OsString> {
    let mut option = OsString::from("--nightward-dir=");
    option.push(store);
    let mut arguments = vec!["--nightward-record".into(), option];
    arguments.extend(plugin_arguments().iter().map(Into::into));
    arguments
}

/// A path or a node id as it is written from the project root. None if there is no such file.
fn from_root(project: &Project, argument: &OsString) -> Option<OsString> {
    let text = argument.to_string_lossy();
    let (file, test) = text.split_at(text.find("::").unwrap_or(text.len()));
    // Windows may spell the working folder with short names, and the root has none.
    let cwd = dunce::canonicalize(".").ok().filter(|_| !file.is_empty())?;
    let file = std::path::absolute(cwd.join(file)).ok().filter(|file| file.exists())?;
    let relative = project.relative(&file);
    let prefix = if relative.is_empty() {
        "."
    } else if relative.starts_with(['-', '@']) {
        "./"
    } else {
        ""
    };
    Some(format!("{prefix}{relative}{test}").into())
}

/// The project's Python: an environment of the project that has nightward, else the one that we are in.
pub fn python(project: &Project) -> PathBuf {
    if let Some(chosen) = env::var_os("NIGHTWARD_PYTHON").filter(|chosen| !chosen.is_empty()) {
        return std::path::absolute(&chosen).ok().filter(|path| path.is_file()).unwrap_or_else(|| chosen.into());
    }
    let program = |folder: &Path, name: &str| {
        Some(folder.join(name).with_extension(env::consts::EXE_EXTENSION)).filter(|path| path.is_file())
    };
    let environments = [
        env::var_os("VIRTUAL_ENV").map(PathBuf::from),
        Some(project.root.join(".venv")),
        Some(project.root.join("venv")),
    ];
    let folders: Vec<_> = environments.into_iter().flatten().map(|environment| environment.join(SCRIPTS)).collect();
    let equipped = folders.iter().filter(|folder| program(folder, "nightward").is_some()).cloned();
    let own = env::current_exe().ok().and_then(|ours| Some(ours.parent()?.to_owned()));
    let on_path = env::var_os("PATH").map(|path| env::split_paths(&path).collect::<Vec<_>>()).unwrap_or_default();
    let mut candidates = equipped.chain(own).chain(folders.clone()).chain(on_path);
    candidates
        .find_map(|folder| program(&folder, "python3").or_else(|| program(&folder, "python")))
        .unwrap_or_else(|| "python".into())
}
