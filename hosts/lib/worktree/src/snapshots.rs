//! Takes a workspace's files as a git tree, and puts them back.
//!
//! Invariant: every file and folder is looked at each time. Git's untracked cache trusts the time of a folder,
//! which a program can set back, so it is not used.

use nightward_runtime::Result;

use crate::{Git, Workspace, files, side_by_side};

/// Git matches each file against each path that it is given, and a command line has a limit.
const MOST_NAMED: usize = 50;

impl Workspace {
    /// The files as they are now, as a git tree. None outside a repository.
    pub fn snapshot(&self) -> Result<Option<String>> {
        let Some(git) = &self.private else { return Ok(None) };
        if !self.is_worktree() {
            git.ask(&["add", "--all", "--", "."])?;
            return git.ask(&["write-tree"]).map(Some);
        }
        self.reset_submodules()?;
        let edited = || git.list(&["diff-files", "-z", "--name-only", "--ignore-submodules=dirty", "--", ":/"]);
        let untracked = || git.list(&["ls-files", "-z", "--others", "--exclude-standard", "--full-name", "--", ":/"]);
        let (edited, (untracked, known)) =
            side_by_side(edited, || side_by_side(untracked, || git.ask(&["write-tree"])));
        let paths = [edited?, untracked?].concat();
        if paths.is_empty() {
            return known.map(Some);
        }
        // Git would take a repository inside this one for a submodule, and commit none of its files.
        for folder in paths.iter().filter(|path| path.ends_with('/')) {
            files::remove(&git.top.join(folder).join(".git"))?;
        }
        add(git, &paths)?;
        git.ask(&["write-tree"]).map(Some)
    }

    /// The last snapshot of a worktree, with the files that the caller has written since. Paths are from the root.
    /// `forced` go in even if git ignores them.
    pub fn snapshot_amended(&self, written: &[&str], forced: &[&str]) -> Result<Option<String>> {
        let Some(git) = &self.private else { return Ok(None) };
        // This takes only files that the index has already, so it does not matter which of them git ignores.
        if git.ask(&[&["update-index", "--"], written, forced].concat()).is_ok() {
            return git.ask(&["write-tree"]).map(Some);
        }
        if !written.is_empty() {
            let from_top: Vec<_> =
                written.iter().map(|path| files::relative(&git.top, &self.root.join(path))).collect();
            add(git, &from_top)?;
        }
        if !forced.is_empty() {
            git.ask(&[&["--literal-pathspecs", "add", "--force", "--"], forced].concat())?;
        }
        git.ask(&["write-tree"]).map(Some)
    }

    /// Makes a worktree's files those of `tree`. In place it does nothing.
    pub fn restore(&self, tree: &str) -> Result<()> {
        match &self.private {
            Some(git) if self.is_worktree() && self.snapshot()?.as_deref() != Some(tree) => {
                git.ask(&["read-tree", "--reset", "-u", tree])?;
                self.reset_submodules()
            }
            _ => Ok(()),
        }
    }

    /// As `git status --short`. In a worktree whose files are known to be `tree`, they need not be looked at again.
    pub fn status(&self, tree: Option<&str>) -> String {
        let Some(git) = &self.git else { return "not a git repository\n".into() };
        let short = |line: &str| match line.split_once('\t') {
            Some(("A", path)) => format!("?? {path}"),
            Some((letter, path)) => format!(" {letter} {path}"),
            None => line.to_owned(),
        };
        let status = match tree {
            Some(tree) if self.is_worktree() => self
                .diff("HEAD", tree, &["--name-status"], &[":/"])
                .map(|changes| changes.lines().map(short).collect::<Vec<_>>().join("\n")),
            _ => git.ask(&["status", "--short"]),
        };
        status.unwrap_or_else(|error| error.message) + "\n"
    }
}

/// `paths` are from the top, and are all that differs from the index. Naming them spares a pass over every file.
fn add(git: &Git, paths: &[String]) -> Result<()> {
    let is_spelled_right = |path: &String| !path.contains(char::REPLACEMENT_CHARACTER);
    if paths.len() <= MOST_NAMED && paths.iter().all(is_spelled_right) {
        let named: Vec<_> = paths.iter().map(|path| format!(":(top,literal){path}")).collect();
        let arguments: Vec<&str> = ["add", "--all", "--"].into_iter().chain(named.iter().map(String::as_str)).collect();
        // Git refuses to be given a path that it ignores, or one that lies behind a link.
        if git.ask(&arguments).is_ok() {
            return Ok(());
        }
    }
    git.ask(&["add", "--all", "--", ":/"]).map(drop)
}
