//! The files in one folder of the store, and their digests.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use sha2::{Digest, Sha256};

use super::stat_cache::{FileDigest, Key, in_hex, key_of_files, key_of_keys};
use super::{Result, SharedCache, Stamp, failed, not_plain, unless_missing};
use crate::cores;
use crate::inspect::BaselineFile;
use crate::instance::nightward::engine::store::Entry;

const FILES_OF_A_THREAD: usize = 1000;
/// Small, so that the threads end together, and each batch reuses the memory of the last.
const BATCH_BYTES: u64 = 1 << 18;
/// A larger file is left to the engine, which checks its limits before it reads.
const MOST_BATCHED_BYTES: u64 = 1 << 26;

/// A name, and how the file was when it was listed.
type Listed = (Box<str>, Stamp);

pub struct Listing<'a> {
    place: PathBuf,
    /// From the top of the store.
    folder: &'a str,
    cache: &'a SharedCache,
    /// In the order of the file system. They stay apart while the key may be all that is needed.
    pieces: Vec<Vec<Listed>>,
    key: Key,
}

impl<'a> Listing<'a> {
    pub fn of(place: PathBuf, folder: &'a str, suffix: &str, cache: &'a SharedCache) -> Result<Self> {
        let look = |items: Vec<io::Result<DirEntry>>| {
            let mut files = Vec::with_capacity(items.len());
            for item in items {
                let item = item.map_err(failed("list", &place))?;
                let name = item.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
                if !name.ends_with(suffix) {
                    continue;
                }
                match unless_missing(item.metadata()).map_err(failed("list", &place))? {
                    Some(metadata) if !metadata.is_file() => return Err(not_plain(&item.path())),
                    Some(metadata) => files.push((name.into(), Stamp::of(&metadata))),
                    None => {}
                }
            }
            Ok((key_of_files(&place, &files), files))
        };
        let items = unless_missing(fs::read_dir(&place)).map_err(failed("list", &place))?.into_iter().flatten();
        let looked = cores::map_pieces(items, FILES_OF_A_THREAD, look);
        let (keys, pieces): (Vec<_>, _) = looked.into_iter().collect::<Result<_>>()?;
        Ok(Self { place, folder, cache, pieces, key: key_of_keys(&keys) })
    }

    /// Sorted by path, since the engine's own sorting is then quick.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let entry = |file| Ok(self.entry(file, self.digest_of(file)?));
        cores::map(self.sorted(), FILES_OF_A_THREAD, entry).into_iter().collect()
    }

    /// As `unconfirmed-inspection.confirm` in `wit/inspect.wit` specifies it.
    pub fn digest(&self) -> Result<String> {
        if let Some(digest) = self.cache.recall_all(&self.key) {
            return Ok(in_hex(digest));
        }
        let files = self.sorted();
        let digests = cores::map(&files, FILES_OF_A_THREAD, |file| self.digest_of(file));
        let mut hasher = Sha256::new();
        // One entry at a time, since a million of them take 170 MB.
        for (file, digest) in files.iter().zip(digests) {
            let entry = self.entry(file, digest?);
            hasher.update([&entry.digest, " ", &entry.path, "\n"].concat());
        }
        let digest = hasher.finalize().into();
        let stamps = self.pieces.iter().flatten().map(|(_, stamp)| stamp);
        if let Some(youngest) = stamps.max_by_key(|stamp| stamp.last_change()) {
            self.cache.remember(self.key, youngest, digest);
        }
        Ok(in_hex(digest))
    }

    /// Hands `work` the files with their bytes, in batches and on several cores. The results are in the order of the
    /// paths. None if `work` fails, or a file is very large, cannot be read or has changed its size.
    pub fn map_batches<T: Send>(&self, work: impl Fn(Vec<BaselineFile>) -> Option<T> + Sync) -> Option<Vec<T>> {
        let (mut batches, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
        for file @ (_, stamp) in self.sorted() {
            if stamp.size() > MOST_BATCHED_BYTES {
                return None;
            }
            if bytes >= BATCH_BYTES {
                batches.push(std::mem::take(&mut batch));
                bytes = 0;
            }
            batch.push(file);
            bytes += stamp.size();
        }
        batches.push(batch);
        let has_failed = AtomicBool::new(false);
        let take = |batch: Vec<&Listed>| {
            if has_failed.load(Ordering::Relaxed) {
                return None;
            }
            let result = batch.into_iter().map(|file| self.read(file)).collect::<Option<_>>().and_then(&work);
            has_failed.fetch_or(result.is_none(), Ordering::Relaxed);
            result
        };
        let least_share = batches.len().div_ceil(cores::MOST_THREADS);
        cores::map(batches, least_share, take).into_iter().collect()
    }

    fn read(&self, file @ (name, stamp): &Listed) -> Option<BaselineFile> {
        let (path, size) = (self.place.join(&**name), stamp.size() as usize);
        // With a byte to spare, one read also shows that the file ends there.
        let mut bytes = vec![0; size + 1];
        if File::open(&path).ok()?.read(&mut bytes).ok()? != size {
            return None;
        }
        bytes.truncate(size);
        let Entry { path, digest, .. } = self.entry(file, self.cache.digest_of_bytes(&path, stamp, &bytes));
        Some(BaselineFile { path, digest, bytes })
    }

    fn digest_of(&self, (name, stamp): &Listed) -> Result<FileDigest> {
        let path = self.place.join(&**name);
        self.cache.raw_digest(&path, stamp).map_err(failed("read", &path))
    }

    fn sorted(&self) -> Vec<&Listed> {
        let mut files: Vec<_> = self.pieces.iter().flatten().collect();
        files.sort_unstable_by_key(|(name, _)| name);
        files
    }

    fn entry(&self, (name, stamp): &Listed, digest: FileDigest) -> Entry {
        let path = if self.folder.is_empty() { name.to_string() } else { [self.folder, "/", name].concat() };
        Entry { path, size: stamp.size(), digest: in_hex(digest) }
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
        let mut disk = Disk::unopened(store.path());
        assert_eq!(disk.listing("folder", ".json").unwrap().digest().unwrap(), sha256(lines.as_bytes()));
    }

    #[test]
    fn batches_hold_each_file_once_and_in_order_unless_one_has_changed_its_size() {
        let store = tempfile::tempdir().unwrap();
        let file = |number: usize| (format!("{number:03}.json"), vec![number as u8; 40 * number]);
        let files: Vec<_> = (0..300).map(file).collect();
        files.iter().for_each(|(name, bytes)| fs::write(store.path().join(name), bytes).unwrap());
        let mut disk = Disk::unopened(store.path());
        let listing = disk.listing("", ".json").unwrap();

        let batches = listing.map_batches(Some).unwrap();
        assert!(batches.len() > 2);
        assert!(batches.iter().flatten().all(|file| file.digest == sha256(&file.bytes)));
        assert!(batches.into_iter().flatten().map(|file| (file.path, file.bytes)).eq(files));
        for size in [39, 41] {
            fs::write(store.path().join("001.json"), vec![1; size]).unwrap();
            assert!(listing.map_batches(Some).is_none(), "{size}");
        }
    }
}
