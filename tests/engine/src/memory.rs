//! The `store` interface of `wit/`, in memory.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use nightward_bundle::Snapshot;
use nightward_core::api::store::{Change, Entry, Expectation, Extent, Failure, Request, Tree};
use nightward_core::store::Store;
use sha2::{Digest, Sha256};

type Contents = BTreeMap<String, Vec<u8>>;

/// Clones share the working tree.
#[derive(Clone, Default)]
pub struct Memory {
    pub working: Rc<RefCell<Contents>>,
    /// It is also the fork.
    pub base: Contents,
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl From<Snapshot> for Memory {
    fn from(bundle: Snapshot) -> Self {
        Self { working: Rc::new(RefCell::new(bundle.into_iter().collect())), base: Contents::new() }
    }
}

impl Memory {
    fn with<T>(&self, tree: Tree, work: impl FnOnce(&Contents) -> T) -> T {
        if tree == Tree::Working { work(&self.working.borrow()) } else { work(&self.base) }
    }
}

impl Store for Memory {
    fn list(&self, tree: Tree, folder: &str, suffix: &str) -> Result<Vec<Entry>, Failure> {
        let is_listed = |path: &str| path.rsplit_once('/').unwrap_or_default().0 == folder && path.ends_with(suffix);
        let entry = |(path, bytes): (&String, &Vec<u8>)| Entry {
            path: path.clone(),
            size: bytes.len() as u64,
            digest: sha256(bytes),
        };
        Ok(self.with(tree, |files| files.iter().filter(|(path, _)| is_listed(path)).map(entry).collect()))
    }

    fn read(&self, tree: Tree, requests: &[Request]) -> Result<Vec<Option<Vec<u8>>>, Failure> {
        let read = |files: &Contents, Request { path, extent }: &Request| match (files.get(path), extent) {
            (Some(bytes), Extent::Unchanged(digest)) if sha256(bytes) != *digest => {
                Err(Failure::Conflict(path.clone()))
            }
            (Some(bytes), &Extent::Range((offset, length))) => {
                let within = |position: u64| position.min(bytes.len() as u64) as usize;
                Ok(Some(bytes[within(offset)..within(offset.saturating_add(length))].to_vec()))
            }
            (bytes, _) => Ok(bytes.cloned()),
        };
        self.with(tree, |files| requests.iter().map(|request| read(files, request)).collect())
    }

    fn commit(&self, changes: &[Change]) -> Result<(), Failure> {
        let mut files = self.working.borrow_mut();
        for Change { path, expected, .. } in changes {
            let is_as_expected = match expected {
                Expectation::Anything => true,
                Expectation::Absent => !files.contains_key(path),
                Expectation::Digest(digest) => files.get(path).is_some_and(|bytes| sha256(bytes) == *digest),
            };
            if !is_as_expected {
                return Err(Failure::Conflict(path.clone()));
            }
        }
        for Change { path, content, .. } in changes {
            match content {
                Some(bytes) => files.insert(path.clone(), bytes.clone()),
                None => files.remove(path),
            };
        }
        Ok(())
    }
}
