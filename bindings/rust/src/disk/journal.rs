//! Makes a set of changes all or nothing.
//!
//! New contents are staged and synced first, so a full disk is met before anything has changed. The
//! commit point is the rename that puts the journal in place. After it, only renames and deletions
//! are left, and whoever opens the store next finishes them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Disk, Lock, Result, failed, unless_missing};
use crate::instance::nightward::engine::store::Change;
use crate::sha256;

const STAGING: &str = "run/staging";
const JOURNAL: &str = "run/journal";

#[derive(Serialize, Deserialize)]
struct Step {
    path: String,
    /// The digest of the file that is replaced.
    before: Option<String>,
    /// The digest of the new content. None deletes the file.
    after: Option<String>,
}

/// Per-run files need to survive a killed process, but not a power cut, and syncing is slow.
fn must_last(steps: &[Step]) -> bool {
    steps.iter().any(|step| !step.path.starts_with("run/") && step.path != "report.json")
}

pub fn recover(disk: &mut Disk) -> Result<()> {
    if !disk.resolve(JOURNAL)?.exists() {
        return Ok(());
    }
    let _alone = Lock::for_commit(disk)?;
    roll_forward(disk)
}

/// The caller holds the commit lock.
pub fn roll_forward(disk: &mut Disk) -> Result<()> {
    let journal = disk.resolve(JOURNAL)?;
    let Some(bytes) = unless_missing(fs::read(&journal)).map_err(failed("read", &journal))? else { return Ok(()) };
    // Only a journal of per-run files is ever left unsynced, and so can be torn by a power cut.
    let steps: Vec<Step> = postcard::from_bytes(&bytes).unwrap_or_default();
    let rest = if was_undone(disk, &steps)? { &[] } else { &steps[..] };
    apply(disk, rest, true)
}

/// Whether someone has put back what was already done, as `git checkout` does. The rest must not follow then.
fn was_undone(disk: &mut Disk, steps: &[Step]) -> Result<bool> {
    let staging = disk.resolve(STAGING)?;
    let is_moved = |(index, step): &(usize, &Step)| step.after.is_some() && !staging.join(index.to_string()).exists();
    let done = steps.iter().enumerate().rfind(is_moved).map_or(0, |(index, _)| index + 1);
    for step in steps[..done].iter().filter(|step| step.before != step.after) {
        if disk.digest_now(&step.path)? == step.before {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The caller holds the commit lock. `before` has the present digest of each path.
pub fn commit(disk: &mut Disk, changes: &[Change], before: Vec<Option<String>>) -> Result<()> {
    let steps: Vec<_> = changes
        .iter()
        .zip(before)
        .map(|(change, before)| Step {
            path: change.path.clone(),
            before,
            after: change.content.as_deref().map(sha256),
        })
        .collect();
    disk.remove_folder(STAGING)?;
    if let Err(failure) = stage(disk, changes, &steps) {
        let _ = disk.remove_folder(STAGING);
        return Err(failure);
    }
    apply(disk, &steps, false)
}

fn stage(disk: &mut Disk, changes: &[Change], steps: &[Step]) -> Result<()> {
    let staging = disk.create_folder(STAGING)?;
    let mut staged = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        let Some(content) = &change.content else { continue };
        disk.create_folder(change.path.rsplit_once('/').map_or("", |(folder, _)| folder))?;
        staged.push(staging.join(index.to_string()));
        fs::write(&staged[staged.len() - 1], content).map_err(failed("write", &change.path))?;
    }
    let (draft, journal) = (staging.join("journal"), disk.resolve(JOURNAL)?);
    postcard::to_allocvec(steps)
        .map_err(io::Error::other)
        .and_then(|bytes| fs::write(&draft, bytes))
        .map_err(failed("write", &journal))?;
    staged.push(draft.clone());
    let must_last = must_last(steps);
    if must_last {
        sync_files(&staging, &staged).map_err(failed("sync", &staging))?;
    }
    fs::rename(&draft, &journal).map_err(failed("write", &journal))?;
    journal.parent().into_iter().filter(|_| must_last).for_each(sync_folder);
    Ok(())
}

fn apply(disk: &mut Disk, steps: &[Step], recovering: bool) -> Result<()> {
    let mut folders = BTreeSet::new();
    for (index, step) in steps.iter().enumerate() {
        // The step is done, or a later edit or checkout has replaced the file and must be kept.
        if recovering && disk.digest_now(&step.path)? != step.before {
            continue;
        }
        let (target, staged) = (disk.resolve(&step.path)?, disk.resolve(&format!("{STAGING}/{index}"))?);
        let folder = target.parent().unwrap_or(&target).to_owned();
        if folders.insert(folder.clone()) && step.after.is_some() {
            fs::create_dir_all(&folder).map_err(failed("create", &folder))?;
        }
        unless_missing(if step.after.is_none() { fs::remove_file(&target) } else { fs::rename(staged, &target) })
            .map_err(failed("replace", &target))?;
    }
    let must_last = must_last(steps);
    folders.iter().map(PathBuf::as_path).filter(|_| must_last).for_each(sync_folder);
    let journal = disk.resolve(JOURNAL)?;
    fs::remove_file(&journal).map_err(failed("remove", &journal))?;
    journal.parent().into_iter().filter(|_| must_last).for_each(sync_folder);
    disk.remove_folder(STAGING)
}

fn sync_files(folder: &Path, files: &[PathBuf]) -> io::Result<()> {
    // One flush of the file system costs about as much as a few flushes of single files.
    #[cfg(target_os = "linux")]
    if files.len() > 16 {
        return Ok(rustix::fs::syncfs(File::open(folder)?)?);
    }
    // On macOS `sync_all` also empties the drive's cache, which is slow and needs doing only once.
    #[cfg(target_os = "macos")]
    let files = {
        let (most, last) = files.split_at(files.len().saturating_sub(1));
        for file in most {
            rustix::fs::fsync(File::open(file)?)?;
        }
        last
    };
    files.iter().try_for_each(|file| File::options().write(true).open(file)?.sync_all())?;
    sync_folder(folder);
    Ok(())
}

/// Windows and some file systems cannot sync a folder, and do not need to.
fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
