//! Finds the files that git began to track after the last run, and that were written after it.
//!
//! Asking git takes longer than the rest of `gate`, so it is asked once for each state of its index.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::disk::{Disk, Stamp};
use crate::{Project, git};

const CACHE: &str = "run/tracked-cache";

#[derive(Serialize, Deserialize)]
struct Cached {
    index: Stamp,
    run_ended: SystemTime,
    /// What git tracks outside the store, less the files that the survey looks at anyway.
    unwatched: Vec<String>,
}

pub fn written_since_the_run(disk: &mut Disk, project: &Project, watched: &[&str]) -> Vec<String> {
    let Some(Cached { run_ended, mut unwatched, .. }) = unwatched(disk, project, watched) else { return Vec::new() };
    unwatched.retain(|path| modified(&project.root.join(path)).is_some_and(|time| time > run_ended));
    unwatched
}

/// None if git tracks nothing that it did not when the run began.
fn unwatched(disk: &mut Disk, project: &Project, watched: &[&str]) -> Option<Cached> {
    let index = fs::metadata(index_file(&project.root)?).ok()?;
    if index.modified().ok()? < modified(&disk.resolve("run/shards").ok()?)? {
        return None;
    }
    let (index, run_ended) = (Stamp::of(&index), modified(&disk.resolve("run/nightward-sources.json").ok()?)?);
    let file = disk.resolve(CACHE).ok()?;
    let cached = fs::read(&file).ok().and_then(|bytes| postcard::from_bytes::<Cached>(&bytes).ok());
    if let Some(cached) = cached.filter(|it| project.use_cache && it.index == index && it.run_ended == run_ended) {
        return Some(cached);
    }
    let watched: HashSet<_> = watched.iter().copied().collect();
    let store = format!("{}/", project.relative(&project.store));
    let mut unwatched = git::tracked_anywhere(&project.root)?;
    unwatched.retain(|path| !watched.contains(path.as_str()) && !path.starts_with(&store));
    let fresh = Cached { index, run_ended, unwatched };
    // A cache that cannot be written, or that is torn, only makes the next call slower.
    let _ = postcard::to_allocvec(&fresh).map(|bytes| fs::write(file, bytes));
    Some(fresh)
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).and_then(|metadata| metadata.modified()).ok()
}

fn index_file(root: &Path) -> Option<PathBuf> {
    let top = git::checkout_of(root)?;
    // In a linked worktree or a submodule, `.git` is a file that names the real folder.
    let link = fs::read_to_string(top.join(".git")).unwrap_or_default();
    Some(top.join(link.strip_prefix("gitdir:").map_or(".git", str::trim)).join("index"))
}
