//! Gives a worktree the submodules that the user's checkout has, with no network.

use std::path::Path;

use nightward_runtime::{Result, git};

use crate::Git;

pub struct Submodule {
    git: Git,
    commit: String,
}

impl Submodule {
    /// An edit in a submodule would be in no commit, so a pass must not rest on one.
    pub fn reset(&self) -> Result<()> {
        self.git.ask(&["reset", "--quiet", "--hard", &self.commit, "--"])?;
        self.git.ask(&["clean", "--quiet", "--force", "-d"]).map(drop)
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
        let (source, folder) = (checkout.join(path), worktree.top.join(path));
        if !source.join(".git").exists() {
            continue;
        }
        let clone = || {
            let from = source.display().to_string();
            git::ask(&folder, &["clone", "--quiet", "--shared", "--no-checkout", "--", &from, "."])?;
            let submodule = Submodule { git: Git::of(&folder)?, commit: commit.into() };
            submodule.reset().map(|()| submodule)
        };
        let hint =
            format!("run `git submodule update --init --recursive`, so that the submodule {path} has its commit");
        let submodule = clone().map_err(|error| error.hint(hint))?;
        filled.extend(fill(&submodule.git, &source)?);
        filled.push(submodule);
    }
    Ok(filled)
}
