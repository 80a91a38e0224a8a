//! The artifact folder: the runs in it, its lock, and the files and the log of one run.
//!
//! Invariant: whatever is written here has its secrets masked.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use nightward_runtime::Context;

use super::Secrets;
use crate::error::{self, Error, Result};
use nightward_worktree::files;

/// The queue and the prompts may live here too, so only what a run writes is listed.
const GITIGNORE: &str = "# Written by nightshift.\n/.gitignore\n/nightshift.lock\n/nightshift.log\n/project-context.md\n/project-context-chart.md\n/runs/\n";
pub const INTERRUPTED: &str = "interrupted-";
const LOCK: &str = "nightshift.lock";

/// The folders of the runs, newest first.
pub fn runs(artifacts: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(artifacts.join("runs")).into_iter().flatten().flatten();
    let mut folders: Vec<_> =
        entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()).collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders
}

/// Only the newest run can be started or resumed, so a runner that holds the lock is that one's.
pub fn is_live(artifacts: &Path, run_folder: &Path) -> bool {
    let is_held = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    runs(artifacts).first().is_some_and(|newest| newest == run_folder)
        && File::open(artifacts.join(LOCK)).is_ok_and(is_held)
}

pub struct Artifacts {
    pub folder: PathBuf,
    pub run_folder: PathBuf,
    pub secrets: Secrets,
}

impl Artifacts {
    /// Held for a whole run. It ends with the process, however that ends.
    pub fn lock(folder: &Path) -> Result<File> {
        if !folder.join(".gitignore").exists() {
            files::write(&folder.join(".gitignore"), GITIGNORE)?;
        }
        // Windows cannot lock a file that is open only for appending.
        let file =
            File::options().create(true).read(true).append(true).open(folder.join(LOCK)).could_not("open the lock")?;
        // The dashboard takes it for a moment, to see whether a run is alive.
        for _ in 0..20 {
            if file.try_lock().is_ok() {
                return Ok(file);
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        Err(Error::new("another nightshift run is going in this project").hint("wait for it, or stop it"))
    }

    pub fn new(folder: PathBuf, run_id: &str, secrets: Secrets) -> Self {
        Self { run_folder: folder.join("runs").join(run_id), folder, secrets }
    }

    /// `path` is from the run's folder.
    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        Ok(files::write(&self.run_folder.join(path), self.secrets.mask(text))?)
    }

    /// Moves what a task has written into a folder of its own, before the task starts over.
    pub fn set_aside(&self, task: &str, into: &str) -> Result<()> {
        let folder = self.run_folder.join("tasks").join(task);
        fs::create_dir_all(folder.join(into)).could_not("keep the files of an interrupted task")?;
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let name = entry.file_name().display().to_string();
            // The log has told the user where the copies in `undone` are.
            if !name.starts_with(INTERRUPTED) && name != "undone" {
                fs::rename(entry.path(), folder.join(into).join(&name)).could_not(format!("move {name} to {into}"))?;
            }
        }
        Ok(())
    }

    fn append(&self, text: &str) {
        let text = error::harmless(&self.secrets.mask(text));
        for log in [self.run_folder.join("run.log"), self.folder.join("nightshift.log")] {
            // A log that cannot be written is no reason to stop. The state is, and comes next.
            let _ = File::options()
                .create(true)
                .append(true)
                .open(log)
                .and_then(|mut file| file.write_all(text.as_bytes()));
        }
    }

    pub fn log(&self, text: impl AsRef<str>) {
        error::say(self.secrets.mask(text.as_ref()));
        self.append(&format!("{} {}", nightward_runtime::now(), text.as_ref()));
    }

    pub fn warn(&self, text: impl AsRef<str>) {
        error::warn(self.secrets.mask(text.as_ref()));
        self.append(&format!("{} warning: {}", nightward_runtime::now(), text.as_ref()));
    }
}
