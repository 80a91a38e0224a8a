//! Remembers the digests of files that have not been touched.
//!
//! Invariant: a file is remembered only if it was already old when it was hashed. An edit within the
//! same tick of the file system's clock leaves the stamp alone, so a young file is always read.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The coarsest clock in use is FAT's.
const TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    modified: Duration,
    /// Unlike the time of modification, no program can set this back.
    changed: Duration,
    device: u64,
    inode: u64,
}

fn since_epoch(time: io::Result<SystemTime>) -> Duration {
    time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (changed, device, inode) = {
            use std::os::unix::fs::MetadataExt;
            (
                Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32),
                metadata.dev(),
                metadata.ino(),
            )
        };
        #[cfg(not(unix))]
        let (changed, device, inode) = (since_epoch(metadata.created()), 0, 0);
        Self { size: metadata.len(), modified: since_epoch(metadata.modified()), changed, device, inode }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn modified(&self) -> Duration {
        self.modified
    }

    pub fn last_change(&self) -> Duration {
        self.modified.max(self.changed)
    }

    pub fn text(&self) -> String {
        format!("{:x}.{:x}", self.modified.as_nanos(), self.changed.as_nanos())
    }
}

#[derive(Serialize, Deserialize)]
struct Known {
    stamp: Stamp,
    digest: [u8; 32],
    #[serde(skip)]
    used: bool,
}

/// Paths are absolute and stamps hold inodes, so a copy in another checkout matches nothing.
#[derive(Default)]
struct StatCache {
    file: Option<PathBuf>,
    known: HashMap<String, Known>,
    opened: Duration,
    has_news: bool,
}

fn hash(path: &Path) -> io::Result<[u8; 32]> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), [0; 1 << 14]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finalize().into())
}

pub fn hash_file(path: &Path) -> io::Result<String> {
    hash(path).map(hex::encode)
}

#[derive(Clone, Default)]
pub struct SharedCache(Arc<Mutex<StatCache>>);

impl SharedCache {
    /// A cache that is missing, damaged or not trusted is an empty one.
    pub fn open(file: PathBuf, trusted: bool) -> Self {
        Self(Arc::new(StatCache::open(file, trusted).into()))
    }

    /// `stamp` must have been taken before this call.
    pub fn digest(&self, path: &Path, stamp: &Stamp) -> io::Result<String> {
        let digest = self.0.lock().unwrap_or_else(PoisonError::into_inner).digest(path, stamp)?;
        // This takes a fraction of the time of `hex::encode`, and there is one for every file.
        let mut text = vec![0; 2 * digest.len()];
        hex::encode_to_slice(digest, &mut text).expect("two digits for each byte");
        String::from_utf8(text).map_err(io::Error::other)
    }
}

impl StatCache {
    fn open(file: PathBuf, trusted: bool) -> Self {
        let known = trusted.then(|| postcard::from_bytes(&fs::read(&file).ok()?).ok()).flatten();
        Self {
            file: Some(file),
            known: known.unwrap_or_default(),
            opened: since_epoch(Ok(SystemTime::now())),
            has_news: false,
        }
    }

    fn digest(&mut self, path: &Path, stamp: &Stamp) -> io::Result<[u8; 32]> {
        let key = path.to_string_lossy();
        if let Some(known) = self.known.get_mut(key.as_ref()).filter(|known| known.stamp == *stamp) {
            known.used = true;
            return Ok(known.digest);
        }
        let digest = hash(path)?;
        if is_older(stamp, self.opened) {
            self.known.insert(key.into_owned(), Known { stamp: stamp.clone(), digest, used: true });
            self.has_news = true;
        }
        Ok(digest)
    }

    fn save(&mut self, path: &Path) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        // A file server's clock may be behind ours, and its clock is the one that stamps files.
        let lag = since_epoch(Ok(SystemTime::now())).saturating_sub(Stamp::of(&draft.as_file().metadata()?).modified);
        let is_mostly_unused = self.known.values().filter(|known| known.used).count() * 2 < self.known.len();
        let opened = self.opened.saturating_sub(lag);
        self.known.retain(|_, known| is_older(&known.stamp, opened) && (known.used || !is_mostly_unused));
        draft.write_all(&postcard::to_allocvec(&self.known).map_err(io::Error::other)?)?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    }
}

fn is_older(stamp: &Stamp, moment: Duration) -> bool {
    stamp.last_change().saturating_add(TICK) < moment
}

impl Drop for StatCache {
    fn drop(&mut self) {
        if let Some(path) = self.file.take().filter(|_| self.has_news) {
            // A store that cannot be written to is only slower.
            let _ = self.save(&path);
        }
    }
}
