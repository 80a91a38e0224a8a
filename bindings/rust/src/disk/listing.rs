//! The files in one folder of the store, and their digests.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::stat_cache::{FileDigest, in_hex, key_of_all};
use super::{Result, SharedCache, Stamp, failed, not_plain, unless_missing};
use crate::cores;
use crate::instance::nightward::engine::store::Entry;

const FILES_OF_A_THREAD: usize = 1000;

pub struct Listing<'a> {
    place: PathBuf,
    /// From the top of the store.
    folder: &'a str,
    /// With their names, in the order of the file system.
    files: Vec<(Box<str>, Stamp)>,
}

impl<'a> Listing<'a> {
    pub fn of(place: PathBuf, folder: &'a str, suffix: &str) -> Result<Self> {
        let look = |item: io::Result<DirEntry>| {
            let item = item.map_err(failed("list", &place))?;
            let name = item.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
            if !name.ends_with(suffix) {
                return Ok(None);
            }
            match unless_missing(item.metadata()).map_err(failed("list", &place))? {
                Some(metadata) if !metadata.is_file() => Err(not_plain(&item.path())),
                metadata => Ok(metadata.map(|metadata| (name.into(), Stamp::of(&metadata)))),
            }
        };
        let items = unless_missing(fs::read_dir(&place)).map_err(failed("list", &place))?.into_iter().flatten();
        let files = cores::map(items, FILES_OF_A_THREAD, look).into_iter().filter_map(Result::transpose);
        Ok(Self { files: files.collect::<Result<_>>()?, place, folder })
    }

    /// Sorted by path, since the engine's own sorting is then quick.
    pub fn entries(mut self, cache: &SharedCache) -> Result<Vec<Entry>> {
        let digests = self.sort_and_map(|file, stamp| cache.raw_digest(file, stamp))?;
        Ok(self.files.iter().zip(digests).map(|(file, digest)| self.entry(file, digest)).collect())
    }

    /// As `entries`, with the bytes of each file.
    pub fn contents(mut self, cache: &SharedCache) -> Result<Vec<(Entry, Vec<u8>)>> {
        let contents = self.sort_and_map(|file, stamp| cache.read(file, stamp))?;
        Ok(self.files.iter().zip(contents).map(|(file, (digest, bytes))| (self.entry(file, digest), bytes)).collect())
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, stamp)| stamp.size()).sum()
    }

    /// As `unconfirmed-inspection.confirm` in `wit/inspect.wit` specifies it.
    pub fn digest(mut self, cache: &SharedCache) -> Result<String> {
        let key = key_of_all(&self.place, &self.files);
        if let Some(digest) = cache.recall_all(&key) {
            return Ok(in_hex(digest));
        }
        let digests = self.sort_and_map(|file, stamp| cache.raw_digest(file, stamp))?;
        let mut hasher = Sha256::new();
        for ((name, _), digest) in self.files.iter().zip(digests) {
            hasher.update([&in_hex(digest), " ", &self.path(name), "\n"].concat());
        }
        let digest = hasher.finalize().into();
        if let Some(youngest) = self.files.iter().map(|(_, stamp)| stamp).max_by_key(|stamp| stamp.last_change()) {
            cache.remember(key, youngest, digest);
        }
        Ok(in_hex(digest))
    }

    fn sort_and_map<T: Send>(&mut self, read: impl Fn(&Path, &Stamp) -> io::Result<T> + Sync) -> Result<Vec<T>> {
        self.files.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let read = |(name, stamp): &(Box<str>, Stamp)| {
            let file = self.place.join(&**name);
            read(&file, stamp).map_err(failed("read", &file))
        };
        cores::map(&self.files, FILES_OF_A_THREAD, read).into_iter().collect()
    }

    fn entry(&self, (name, stamp): &(Box<str>, Stamp), digest: FileDigest) -> Entry {
        Entry { path: self.path(name), size: stamp.size(), digest: in_hex(digest) }
    }

    fn path(&self, name: &str) -> String {
        if self.folder.is_empty() { name.to_owned() } else { [self.folder, "/", name].concat() }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use crate::disk::Disk;
    use crate::sha256;

    /// A digest that is not the specified one would only make `gate` slow, and so fail no other test.
    #[test]
    fn the_digest_of_a_listing_is_that_of_its_entries() {
        let store = tempfile::tempdir().unwrap();
        fs::create_dir(store.path().join("folder")).unwrap();
        for (name, text) in [("b.json", "1"), ("a.json", "2"), ("a-b.json", "3"), ("other.txt", "4")] {
            fs::write(store.path().join("folder").join(name), text).unwrap();
        }
        let line = |name: &str, text: &str| format!("{} folder/{name}.json\n", sha256(text.as_bytes()));
        let lines = [line("a-b", "3"), line("a", "2"), line("b", "1")].concat();
        assert_eq!(Disk::unopened(store.path()).listing_digest("folder", ".json").unwrap(), sha256(lines.as_bytes()));
    }
}
