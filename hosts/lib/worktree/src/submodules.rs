//! Gives a worktree the submodules that the user's checkout has, with no network.

use std::path::{Path, PathBuf};

use nightward_runtime::{Result, git};

use crate::Git;

pub struct Submodule {
    /// In the user's checkout.
    source: PathBuf,
    folder: PathBuf,
    commit: String,
}

impl Submodule {
    /// An edit in a submodule would be in no commit, so a pass must not rest on one.
    pub fn reset(&self) -> Result<()> {
        let is_empty = self.folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if is_empty {
            let source = self.source.display().to_string();
            git::ask(&self.folder, &["clone", "--quiet", "--shared", "--no-checkout", "--", &source, "."])?;
        }
        // A task may have removed it.
        if !self.folder.join(".git").is_dir() {
            return Ok(());
        }
        let git = Git::of(&self.folder)?;
        git.ask(&["reset", "--quiet", "--hard", &self.commit, "--"])?;
        git.ask(&["clean", "--quiet", "--force", "-d"]).map(drop)
    }
}

/// Fills the submodules of `worktree`, and theirs, from those below `checkout`. One that is empty there stays empty.
pub fn fill(worktree: &Git, checkout: &Path) -> Result<Vec<Submodule>> {
    let mut filled = Vec::new();
    if !worktree.top.join(".gitmodules").exists() {
        return Ok(filled);
    }
    for entry in worktree.list(&["ls-tree", "-r", "-z", "--full-tree", "HEAD"])? {
        let Some((commit, path)) = entry.strip_prefix("160000 commit ").and_then(|it| it.split_once('\t')) else {
            continue;
        };
        let submodule =
            Submodule { source: checkout.join(path), folder: worktree.top.join(path), commit: commit.into() };
        if !submodule.source.join(".git").exists() {
            continue;
        }
        let hint =
            format!("run `git submodule update --init --recursive`, so that the submodule {path} has its commit");
        submodule.reset().map_err(|error| error.hint(hint))?;
        let inner = fill(&Git::of(&submodule.folder)?, &submodule.source)?;
        filled.push(submodule);
        filled.extend(inner);
    }
    Ok(filled)
}
