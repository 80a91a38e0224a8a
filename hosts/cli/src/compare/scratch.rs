//! The one folder that `compare` writes to.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use nightward_runtime::{Context, Result};
use tempfile::TempDir;

const PREFIX: &str = "nightward-compare-";
const LOCK: &str = "lock";

pub struct Scratch {
    path: PathBuf,
    /// Held as long as we live, so that the next run can tell the folder of one that was killed.
    _lock: File,
    _folder: TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        remove_abandoned();
        let create = || {
            let mut builder = tempfile::Builder::new();
            // It holds a copy of the project, with its ignored files.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = builder.prefix(PREFIX).tempdir()?;
            let unnamed = folder.path().join("unlocked");
            let lock = File::create(&unnamed)?;
            lock.lock()?;
            fs::rename(unnamed, folder.path().join(LOCK))?;
            Ok(Self { path: dunce::canonicalize(folder.path())?, _lock: lock, _folder: folder })
        };
        create().could_not("create a temporary folder")
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    pub fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.join(name);
        fs::create_dir_all(&path).could_not(format!("create {}", path.display())).map(|()| path)
    }
}

fn remove_abandoned() {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_ours && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
