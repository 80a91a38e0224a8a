//! Which checkout an agent works in. A client leaves its MCP servers behind when the agent enters a git worktree.

use std::path::{Path, PathBuf};

use nightward_runtime::{Error, ErrorKind, Observer, Result, git};

/// The top of the checkout that holds `folder`, which is a submodule's only if no worktree holds that.
fn top_of(folder: &Path, tops: &[PathBuf]) -> Option<PathBuf> {
    let folder = dunce::canonicalize(folder).ok()?;
    folder.ancestors().find(|above| tops.iter().any(|top| top == above)).map(Path::to_owned)
}

/// The same project as `served`, in the worktree that holds `cwd`.
pub fn project_at(served: &Observer, cwd: &Path) -> Result<Observer> {
    let refuse = |problem: String, hint: &str| Err(Error::new(ErrorKind::BadSelection, problem).hint(hint));
    let (cwd, tops) = (served.root().join(cwd), git::worktrees(served.root()));
    let (ours, theirs) = (top_of(served.root(), &tops), top_of(&cwd, &tops));
    if ours == theirs && (ours.is_some() || dunce::canonicalize(&cwd).is_ok_and(|cwd| cwd.starts_with(served.root()))) {
        return Ok(served.clone());
    }
    let moved = |path: &Path| Some(theirs.as_ref()?.join(path.strip_prefix(ours.as_ref()?).ok()?));
    let (Some(root), Some(store)) = (moved(served.root()), moved(served.store())) else {
        let problem = format!("{} is in no checkout of the project {}", cwd.display(), served.root().display());
        return refuse(problem, "run `nightward gate --run` in a shell there");
    };
    if !store.is_dir() {
        let problem = format!("that worktree has no store at {}, so it has no verdict", store.display());
        return refuse(problem, "stop and tell the user: a worktree has the store only once it is committed");
    }
    Observer::locate(&root, Some(&store))
}

pub fn has_other_worktrees(project: &Observer) -> bool {
    git::worktrees(project.root()).len() > 1
}

/// Whether `folder` lies in another worktree than `launch`. With no `launch`, whether it lies in a linked one.
pub fn is_in_other_worktree(folder: &Path, launch: Option<&Path>) -> bool {
    let tops = git::worktrees(launch.unwrap_or(folder));
    let home = match launch {
        Some(launch) => top_of(launch, &tops),
        None => tops.first().cloned(),
    };
    top_of(folder, &tops).is_some_and(|top| Some(top) != home)
}

/// Whether `folder` is in a linked worktree whose code is no longer that of the main checkout's commit.
pub fn is_edited_worktree(folder: &Path) -> bool {
    let head = |folder: &Path| git::ask(folder, &["rev-parse", "HEAD"]).ok();
    is_in_other_worktree(folder, None)
        && (git::ask(folder, &["status", "--porcelain"]).is_ok_and(|edits| !edits.is_empty())
            || git::worktrees(folder).first().is_some_and(|main| head(main) != head(folder)))
}
