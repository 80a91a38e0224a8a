//! The store on disk.
//!
//! Invariant: every path goes through [`Disk::resolve`], so nothing in the store can lead out of it.

mod journal;
mod listing;
mod lock;
mod stat_cache;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Component, Path, PathBuf};

use listing::Listing;
pub use lock::Lock;
pub use stat_cache::{CacheDraft, SharedCache, Stamp};

use crate::instance::nightward::engine::store::{Change, Expectation, Extent, Failure, Request};
use crate::{cores, sha256};

type Result<T> = std::result::Result<T, Failure>;

/// It lists itself, so that git sees none of the per-run files whatever the project ignores.
const GITIGNORE: &str = "# Per-run files of nightward.\n/.gitignore\n/report.json\n/run/\n";

pub struct Disk {
    root: PathBuf,
    real_folders: HashSet<PathBuf>,
    pub cache: SharedCache,
}

fn failed(action: &str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::Io(format!("could not {action} {}: {error}", path.as_ref().display()))
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn not_plain(path: &Path) -> Failure {
    Failure::UnsafePath(format!("{} is a link or a special file, which a store must not hold", path.display()))
}

impl Disk {
    /// For work that never looks at the files.
    pub fn unopened(root: &Path) -> Self {
        Self { root: root.to_owned(), real_folders: HashSet::new(), cache: SharedCache::empty() }
    }

    /// Finishes a commit that a dead process left, before anything can see half of it.
    pub fn open(root: &Path, use_cache: bool) -> Result<Self> {
        let mut disk = Self::unopened(root);
        journal::recover(&mut disk)?;
        disk.cache = SharedCache::open(disk.resolve("run/stat-cache")?, use_cache);
        Ok(disk)
    }

    /// The same store, for another thread.
    pub fn share(&self) -> Self {
        Self { root: self.root.clone(), real_folders: self.real_folders.clone(), cache: self.cache.clone() }
    }

    /// Where a store path is. Nothing on the way to it may be a link.
    pub fn resolve(&mut self, path: &str) -> Result<PathBuf> {
        let mut full = self.root.clone();
        for part in Path::new(path).components() {
            let Component::Normal(name) = part else {
                return Err(Failure::UnsafePath(format!("{path} is not inside the store")));
            };
            full.push(name);
            if self.real_folders.contains(&full) {
                continue;
            }
            match unless_missing(fs::symlink_metadata(&full)).map_err(failed("look at", &full))? {
                Some(metadata) if metadata.is_dir() => drop(self.real_folders.insert(full.clone())),
                Some(metadata) if !metadata.is_file() => return Err(not_plain(&full)),
                _ => {}
            }
        }
        Ok(full)
    }

    pub fn create_folder(&mut self, path: &str) -> Result<PathBuf> {
        let folder = self.resolve(path)?;
        fs::create_dir_all(&folder).map_err(failed("create", &folder))?;
        Ok(folder)
    }

    pub fn remove_folder(&mut self, path: &str) -> Result<()> {
        let folder = self.resolve(path)?;
        self.real_folders.clear();
        unless_missing(fs::remove_dir_all(&folder)).map(drop).map_err(failed("remove", &folder))
    }

    /// Empties `folder`, but for one entry. Links in it are removed, and not followed.
    pub fn remove_all_but(&mut self, folder: &str, kept: &str) -> Result<()> {
        let folder = self.resolve(folder)?;
        self.real_folders.clear();
        let entries = unless_missing(fs::read_dir(&folder)).map_err(failed("list", &folder))?.into_iter().flatten();
        for entry in entries.flatten().filter(|entry| entry.file_name() != kept) {
            let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let removed = if is_folder { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            unless_missing(removed).map_err(failed("remove", &path))?;
        }
        Ok(())
    }

    /// Creates `run/` and has git ignore it.
    pub fn prepare(&mut self) -> Result<PathBuf> {
        let folder = self.create_folder("run")?;
        let gitignore = self.resolve(".gitignore")?;
        if fs::metadata(&gitignore).is_ok_and(|metadata| metadata.len() > 0) {
            return Ok(folder);
        }
        fs::write(&gitignore, GITIGNORE).map(|()| folder).map_err(failed("write", &gitignore))
    }

    pub fn listing<'a>(&'a mut self, folder: &'a str, suffix: &str) -> Result<Listing<'a>> {
        Listing::of(self.resolve(folder)?, folder, suffix, &self.cache)
    }

    pub fn read_all(&self, requests: &[Request]) -> Result<Vec<Option<Vec<u8>>>> {
        const REQUESTS_OF_A_THREAD: usize = 200;
        let read_some = |some: &[Request]| {
            let mut disk = self.share();
            some.iter().map(|request| disk.read(request)).collect::<Vec<_>>()
        };
        cores::map(requests.chunks(REQUESTS_OF_A_THREAD), 1, read_some).into_iter().flatten().collect()
    }

    pub fn read(&mut self, request: &Request) -> Result<Option<Vec<u8>>> {
        let path = self.resolve(&request.path)?;
        let read = || {
            let Extent::Range((offset, length)) = request.extent else { return fs::read(&path) };
            let mut file = File::open(&path)?;
            file.seek(io::SeekFrom::Start(offset))?;
            let mut bytes = Vec::with_capacity(length.min(1 << 24) as usize);
            file.take(length).read_to_end(&mut bytes).map(|_| bytes)
        };
        match (unless_missing(read()).map_err(failed("read", &path))?, &request.extent) {
            (Some(bytes), Extent::Unchanged(digest)) if sha256(&bytes) != *digest => Err(moved(&request.path)),
            (bytes, _) => Ok(bytes),
        }
    }

    /// Read afresh: the stat cache has no say in what may be overwritten.
    fn digest_now(&mut self, path: &str) -> Result<Option<String>> {
        let path = self.resolve(path)?;
        unless_missing(stat_cache::hash_file(&path)).map_err(failed("read", &path))
    }

    pub fn commit(&mut self, changes: &[Change]) -> Result<()> {
        let _alone = Lock::for_commit(self)?;
        journal::roll_forward(self)?;
        let mut before = Vec::with_capacity(changes.len());
        for change in changes {
            let found = self.digest_now(&change.path)?;
            match &change.expected {
                Expectation::Absent if found.is_some() => return Err(moved(&change.path)),
                Expectation::Digest(digest) if found.as_ref() != Some(digest) => return Err(moved(&change.path)),
                _ => before.push(found),
            }
        }
        journal::commit(self, changes, before)
    }

    pub fn write(&mut self, path: &str, content: impl Into<Vec<u8>>) -> Result<()> {
        self.commit(&[Change { path: path.into(), content: Some(content.into()), expected: Expectation::Anything }])
    }
}

fn moved(path: &str) -> Failure {
    Failure::Conflict(format!("store file {path} changed while nightward was working"))
}
