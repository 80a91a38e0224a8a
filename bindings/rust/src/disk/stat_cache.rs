//! Remembers the digests of files that have not been touched.
//!
//! Invariant: a file is remembered only if it was already old when it was hashed. An edit within the
//! same tick of the file system's clock leaves the stamp alone, so a young file is always read.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// The coarsest clock in use is FAT's.
const TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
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

/// The next version of a file that remembers stamps.
pub struct CacheDraft {
    file: NamedTempFile,
    target: PathBuf,
    /// When the files were first looked at, by the file system's clock.
    looked: Duration,
}

impl CacheDraft {
    pub fn open(target: PathBuf, looked: SystemTime) -> io::Result<Self> {
        let file = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        // A file server's clock may be behind ours, and its clock is the one that stamps files.
        let lag = since_epoch(Ok(SystemTime::now())).saturating_sub(Stamp::of(&file.as_file().metadata()?).modified);
        Ok(Self { file, target, looked: since_epoch(Ok(looked)).saturating_sub(lag) })
    }

    pub fn can_rely_on(&self, stamp: &Stamp) -> bool {
        is_older(stamp, self.looked)
    }

    pub fn finish(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.file.persist(self.target).map(drop).map_err(|error| error.error)
    }
}

fn is_older(stamp: &Stamp, moment: Duration) -> bool {
    stamp.last_change().saturating_add(TICK) < moment
}

pub(super) type FileDigest = [u8; 32];

const KEY_BYTES: usize = 16;
pub(super) type Key = [u8; KEY_BYTES];
/// A key, then a file's digest. The cache is a sorted list of these, so that it is searched as it was read.
type Record = [u8; KEY_BYTES + 32];

/// Paths are absolute and stamps hold inodes, so a copy in another checkout matches nothing.
fn key(path: &Path, stamp: &Stamp) -> Key {
    let mut hasher = Sha256::new();
    add_file(&mut hasher, path.as_os_str().as_encoded_bytes(), stamp);
    finish_key(hasher)
}

/// One for the keys that `key_of_files` gave for all the pieces of a folder.
pub(super) fn key_of_keys(keys: &[Key]) -> Key {
    finish_key(Sha256::new().chain_update(keys.as_flattened()))
}

/// Changes when one of these files of `folder` is touched, comes or goes.
pub(super) fn key_of_files(folder: &Path, files: &[(Box<str>, Stamp)]) -> Key {
    let mut hasher = Sha256::new().chain_update(folder.as_os_str().as_encoded_bytes());
    for (name, stamp) in files {
        // No name holds this byte, so it shows where the last one ended.
        hasher.update([0]);
        add_file(&mut hasher, name.as_bytes(), stamp);
    }
    finish_key(hasher)
}

fn add_file(hasher: &mut Sha256, name: &[u8], stamp: &Stamp) {
    hasher.update(postcard::to_slice(stamp, &mut [0; 64]).expect("a stamp takes at most 60 bytes"));
    hasher.update(name);
}

fn finish_key(hasher: Sha256) -> Key {
    *hasher.finalize().first_chunk().expect("a digest is longer than a key")
}

fn order(record: &Record) -> u128 {
    u128::from_be_bytes(*record.first_chunk().expect("a record starts with its key"))
}

struct StatCache {
    file: Option<PathBuf>,
    stored: Vec<u8>,
    /// One for each stored record.
    is_used: Vec<AtomicBool>,
    /// One record has stood for many files, whose own records are then still of use.
    keeps_unused: AtomicBool,
    added: Mutex<BTreeMap<Key, (Stamp, FileDigest)>>,
    opened: SystemTime,
}

fn hash(path: &Path) -> io::Result<FileDigest> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), [0; 1 << 14]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finalize().into())
}

pub fn hash_file(path: &Path) -> io::Result<String> {
    hash(path).map(hex::encode)
}

#[derive(Clone)]
pub struct SharedCache(Arc<StatCache>);

impl SharedCache {
    /// One that is never saved.
    pub fn empty() -> Self {
        Self::of(None, Vec::new())
    }

    /// A cache that is missing or not trusted is an empty one. In a damaged one, no key is found.
    pub fn open(file: PathBuf, trusted: bool) -> Self {
        let stored = if trusted { fs::read(&file).unwrap_or_default() } else { Vec::new() };
        Self::of(Some(file), stored)
    }

    fn of(file: Option<PathBuf>, stored: Vec<u8>) -> Self {
        let is_used = (0..stored.len() / size_of::<Record>()).map(|_| AtomicBool::new(false)).collect();
        let (keeps_unused, added, opened) = (AtomicBool::new(false), Mutex::default(), SystemTime::now());
        Self(Arc::new(StatCache { file, stored, is_used, keeps_unused, added, opened }))
    }

    /// `stamp` must have been taken before this call.
    pub fn digest(&self, path: &Path, stamp: &Stamp) -> io::Result<String> {
        self.raw_digest(path, stamp).map(in_hex)
    }

    pub(super) fn raw_digest(&self, path: &Path, stamp: &Stamp) -> io::Result<FileDigest> {
        let key = key(path, stamp);
        if let Some(digest) = self.0.recall(&key) {
            return Ok(digest);
        }
        hash(path).inspect(|&digest| self.remember(key, stamp, digest))
    }

    /// For a file that has just been read.
    pub(super) fn digest_of_bytes(&self, path: &Path, stamp: &Stamp, bytes: &[u8]) -> FileDigest {
        let digest = Sha256::digest(bytes).into();
        self.remember(key(path, stamp), stamp, digest);
        digest
    }

    /// For one digest that stands for many files of a folder.
    pub(super) fn recall_all(&self, key: &Key) -> Option<FileDigest> {
        self.0.recall(key).inspect(|_| self.0.keeps_unused.store(true, Ordering::Relaxed))
    }

    /// Of several files, `stamp` is that of the one which changed last.
    pub(super) fn remember(&self, key: Key, stamp: &Stamp, digest: FileDigest) {
        if is_older(stamp, since_epoch(Ok(self.0.opened))) {
            self.0.added().insert(key, (stamp.clone(), digest));
        }
    }
}

/// This takes a fraction of the time of `hex::encode`, and there is one for every file.
pub(super) fn in_hex(digest: FileDigest) -> String {
    let mut text = vec![0; 2 * digest.len()];
    hex::encode_to_slice(digest, &mut text).expect("two digits for each byte");
    String::from_utf8(text).expect("digits are text")
}

impl StatCache {
    fn records(&self) -> &[Record] {
        self.stored.as_chunks().0
    }

    fn added(&self) -> MutexGuard<'_, BTreeMap<Key, (Stamp, FileDigest)>> {
        self.added.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn recall(&self, key: &Key) -> Option<FileDigest> {
        let Ok(at) = self.records().binary_search_by_key(&u128::from_be_bytes(*key), order) else {
            return self.added().get(key).map(|(_, digest)| *digest);
        };
        self.is_used[at].store(true, Ordering::Relaxed);
        self.records()[at].last_chunk().copied()
    }

    fn save(&self, path: PathBuf) -> io::Result<()> {
        let draft = CacheDraft::open(path, self.opened)?;
        let is_used = |at: usize| self.is_used[at].load(Ordering::Relaxed);
        let used = (0..self.is_used.len()).filter(|&at| is_used(at)).count();
        let is_mostly_unused = used * 2 < self.is_used.len() && !self.keeps_unused.load(Ordering::Relaxed);
        let kept = self.records().iter().enumerate().filter(|(at, _)| is_used(*at) || !is_mostly_unused);
        let mut records: Vec<Record> = kept.map(|(_, record)| *record).collect();
        for (key, (_, digest)) in self.added().iter().filter(|(_, (stamp, _))| draft.can_rely_on(stamp)) {
            records.push([&key[..], digest].concat().try_into().expect("a key and a digest make a record"));
        }
        records.sort_by_key(order);
        draft.finish(records.as_flattened())
    }
}

impl Drop for StatCache {
    fn drop(&mut self) {
        if let Some(path) = self.file.take().filter(|_| !self.added().is_empty()) {
            // A store that cannot be written to is only slower.
            let _ = self.save(path);
        }
    }
}
