//! Locks that the operating system holds, so that they end with their process.

use std::fs::{File, TryLockError};

use super::{Disk, Result, failed};
use crate::instance::nightward::engine::store::Failure;

pub struct Lock {
    file: File,
    owner: u32,
}

impl Lock {
    /// Held for a whole run or decision. A second writer is refused at once.
    pub(crate) fn for_writer(disk: &mut Disk) -> crate::Result<Self> {
        let file = open(disk, "run/writer.lock")?;
        match file.try_lock() {
            Ok(()) => Ok(Self { file, owner: std::process::id() }),
            Err(TryLockError::WouldBlock) => Err(crate::Error::new(
                crate::ErrorKind::Io,
                format!("another nightward command holds the lock of {}", disk.root.display()),
            )
            .hint("wait for it to finish; the lock ends with its process")),
            Err(TryLockError::Error(error)) => Err(failed("lock", &disk.root)(error).into()),
        }
    }

    /// Held only while files are replaced, so it is waited for.
    pub(super) fn for_commit(disk: &mut Disk) -> Result<Self> {
        let file = open(disk, "run/commit.lock")?;
        file.lock().map_err(failed("lock", &disk.root))?;
        Ok(Self { file, owner: std::process::id() })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Forks share the lock. The owner must release it for all of them, and a fork for none.
        if self.owner == std::process::id() {
            let _ = self.file.unlock();
        }
    }
}

fn open(disk: &mut Disk, path: &str) -> std::result::Result<File, Failure> {
    disk.prepare()?;
    let path = disk.resolve(path)?;
    File::options().create(true).truncate(false).write(true).open(&path).map_err(failed("open", &path))
}
