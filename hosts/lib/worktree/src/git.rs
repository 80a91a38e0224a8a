//! Runs git so that no hook has a say in what it does.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use nightward_runtime::Result;
use nightward_runtime::git::output_of;

const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.untrackedCache=false",
    "core.quotePath=false",
    // A task may add a file anywhere, whatever part of the project the user has checked out.
    "core.sparseCheckout=false",
    "submodule.recurse=false",
];

#[derive(Clone)]
pub struct Git {
    /// Commands run here, so relative paths start here.
    pub folder: PathBuf,
    pub top: PathBuf,
    pub git_dir: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    settings: Vec<String>,
}

/// The commit and the branch.
pub type Head = (String, String);

impl Git {
    /// The repository is fixed now, so that it does not matter what becomes of `.git`.
    pub fn of(folder: &Path) -> Result<Self> {
        let places = nightward_runtime::git::ask(folder, &["rev-parse", "--show-toplevel", "--absolute-git-dir"])?;
        let (top, git_dir) = places.split_once('\n').unwrap_or_default();
        Ok(Self {
            folder: folder.into(),
            top: dunce::canonicalize(top).unwrap_or_else(|_| top.into()),
            git_dir: git_dir.into(),
            variables: Vec::new(),
            settings: SETTINGS.map(String::from).into(),
        })
    }

    pub fn with_variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn with_setting(mut self, setting: String) -> Self {
        self.settings.push(setting);
        self
    }

    pub fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.top);
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0").envs(self.variables.iter().cloned());
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        output_of(&mut command, &[])
    }

    pub fn ask(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end_matches(['\r', '\n']).to_owned())
    }

    /// For a command with `-z`.
    pub fn list(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self.ask(arguments)?.split('\0').filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }

    /// With the files of Git LFS, which a hook would upload.
    pub fn push(&self, remote: &str, commit: &str, branch: &str) -> Result<()> {
        let attributes = ":(top,glob)**/.gitattributes";
        if self.ask(&["grep", "--quiet", "--extended-regexp", "^[^#].*filter=lfs", commit, "--", attributes]).is_ok() {
            self.ask(&["lfs", "push", "--", remote, branch])?;
        }
        self.ask(&["push", "--quiet", "--no-follow-tags", "--", remote, &format!("{commit}:refs/heads/{branch}")])
            .map(drop)
    }

    /// None before the first commit.
    pub fn head(&self) -> Option<Head> {
        let answer = self.ask(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]).ok()?;
        answer.split_once('\n').map(|(commit, branch)| (commit.into(), branch.into()))
    }

    /// Leaves the index and the files alone.
    pub fn set_head(&self, head: Option<&Head>) -> Result<()> {
        let Some((commit, branch)) = head else { return self.ask(&["update-ref", "-d", "HEAD"]).map(drop) };
        self.ask(&["update-ref", "--no-deref", "-m", "nightshift", branch, commit])?;
        if branch != "HEAD" {
            self.ask(&["symbolic-ref", "HEAD", branch])?;
        }
        Ok(())
    }
}
