//! The engine's view of the store's files.

use std::rc::Rc;

use crate::base::api::store::{Change, Entry, Expectation, Extent, Failure, Request, Tree};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;

/// The `store` interface of `wit/`.
pub trait Store {
    fn list(&self, tree: Tree, folder: &str, suffix: &str) -> std::result::Result<Vec<Entry>, Failure>;
    fn read(&self, tree: Tree, requests: &[Request]) -> std::result::Result<Vec<Option<Vec<u8>>>, Failure>;
    fn commit(&self, changes: &[Change]) -> std::result::Result<(), Failure>;
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Conflict(text) => {
                Self::new(ErrorKind::Stale, text).hint("nothing was changed; run `nightward run`, then try again")
            }
            Failure::UnsafePath(text) => Self::new(ErrorKind::CorruptStore, text)
                .hint("a store holds only folders and regular files; replace or remove it"),
            Failure::Io(text) => {
                Self::new(ErrorKind::Io, text).hint("check the free space and the permissions, then try again")
            }
        }
    }
}

/// One tree of a store.
#[derive(Clone)]
pub struct Files {
    store: Rc<dyn Store>,
    tree: Tree,
}

impl Files {
    pub fn new(store: impl Store + 'static) -> Self {
        Self { store: Rc::new(store), tree: Tree::Working }
    }

    pub(crate) fn at(&self, tree: Tree) -> Self {
        Self { store: self.store.clone(), tree }
    }

    /// Sorted by path, whatever order the host found them in.
    pub(crate) fn list(&self, folder: &str, suffix: &str) -> Result<Vec<Entry>> {
        let mut entries = self.store.list(self.tree, folder, suffix)?;
        entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    /// The entry of one file at the top of the store.
    pub(crate) fn find(&self, name: &str) -> Result<Option<Entry>> {
        Ok(self.list("", name)?.into_iter().find(|entry| entry.path == name))
    }

    pub(crate) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let request = Request { path: path.into(), extent: Extent::Whole };
        Ok(self.store.read(self.tree, &[request])?.pop().flatten())
    }

    /// Reads files that are known to exist.
    pub(crate) fn fetch(&self, requests: &[Request]) -> Result<Vec<Vec<u8>>> {
        let mut answers = self.store.read(self.tree, requests)?.into_iter();
        let vanished = |request: &Request| Failure::Conflict(format!("{} has disappeared", request.path)).into();
        requests.iter().map(|request| answers.next().flatten().ok_or_else(|| vanished(request))).collect()
    }

    /// Hands each listed file to `visit`, holding only one batch in memory.
    pub(crate) fn each(&self, entries: &[Entry], mut visit: impl FnMut(&Entry, &[u8]) -> Result<()>) -> Result<()> {
        if let Some(huge) = entries.iter().find(|entry| entry.size > limits::TEXT_BYTES as u64) {
            return Err(Error::corrupt_store(
                &huge.path,
                format!("is over the limit of {} MiB", limits::TEXT_BYTES >> 20),
            ));
        }
        for batch in batches(entries, |entry| entry.size) {
            let requests: Vec<_> = batch.iter().map(|entry| unchanged(&entry.path, &entry.digest)).collect();
            for (entry, bytes) in batch.iter().zip(self.fetch(&requests)?) {
                visit(entry, &bytes)?;
            }
        }
        Ok(())
    }

    pub(crate) fn commit(&self, changes: &[Change]) -> Result<()> {
        Ok(self.store.commit(changes)?)
    }
}

/// Splits `items` into runs of about one batch of bytes. An oversized item gets its own.
pub(crate) fn batches<T>(mut items: &[T], size: impl Fn(&T) -> u64) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = items.iter().take_while(|item| {
            bytes += size(item);
            bytes <= limits::BATCH_BYTES
        });
        let batch;
        (batch, items) = items.split_at_checked(fitting.count().max(1))?;
        Some(batch)
    })
}

pub(crate) fn unchanged(path: &str, digest: &str) -> Request {
    Request { path: path.into(), extent: Extent::Unchanged(digest.into()) }
}

/// Writes a per-run file, whatever is there.
pub(crate) fn overwrite(path: &str, content: impl Into<Vec<u8>>) -> Change {
    Change { path: path.into(), content: Some(content.into()), expected: Expectation::Anything }
}

pub(crate) fn discard(path: &str) -> Change {
    Change { path: path.into(), content: None, expected: Expectation::Anything }
}

/// Writes or deletes a file that had the digest `was`, or did not exist.
pub(crate) fn replace(path: &str, was: Option<&str>, content: Option<String>) -> Change {
    let expected = was.map_or(Expectation::Absent, |digest| Expectation::Digest(digest.into()));
    Change { path: path.into(), content: content.map(String::into_bytes), expected }
}
