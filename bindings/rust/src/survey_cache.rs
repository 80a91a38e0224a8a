//! Remembers what a survey looked at when it found nothing moved. While all of that is untouched, the engine
//! need not be shown every file again.
//!
//! Invariant: as in the stat cache, nothing is remembered while a file is so young that an edit could leave its
//! stamp alone. Every folder is still read, since not all file systems stamp a folder when its entries change.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::disk::{CacheDraft, Disk, Stamp};
use crate::inspect::Listing;
use crate::sources::{self, Shown};

const CACHE: &str = "run/survey-cache";
/// With fewer, showing them takes no time to speak of.
pub const LEAST_FILES: usize = 500;

#[derive(Serialize, Deserialize)]
pub struct Unmoved<'a> {
    pub run_id: &'a str,
    folders: Vec<&'a str>,
    pub files: Vec<&'a str>,
    state: u64,
}

pub fn read(disk: &mut Disk) -> Vec<u8> {
    disk.resolve(CACHE).ok().and_then(|file| fs::read(file).ok()).unwrap_or_default()
}

/// `bytes` come from `read`. None if anything has been touched.
pub fn check<'a>(disk: &mut Disk, root: &Path, bytes: &'a [u8]) -> Option<Unmoved<'a>> {
    let known: Unmoved = postcard::from_bytes(bytes).ok()?;
    let (listings, stamps) = (sources::list_all(root, &known.folders), sources::stamps(root, &known.files));
    if state(disk, root, &listings, &known.files, &stamps) == Some(known.state) {
        return Some(known);
    }
    // It would not hold the next time either.
    forget(disk);
    None
}

pub fn forget(disk: &mut Disk) {
    let _ = disk.resolve(CACHE).map(fs::remove_file);
}

/// `began` is a moment before the survey looked at anything.
pub fn remember(disk: &mut Disk, root: &Path, run_id: &str, shown: &Shown, began: SystemTime) -> Option<()> {
    let path = disk.resolve(CACHE).ok()?;
    // What git tracks can change with no file being touched.
    if shown.files.iter().any(|file| file.only_if_tracked) {
        return None;
    }
    let draft = CacheDraft::open(path, began).ok()?;
    if !shown.stamps.iter().flatten().all(|stamp| draft.can_rely_on(stamp)) {
        return None;
    }
    let files = shown.paths();
    let state = state(disk, root, &shown.listings, &files, &shown.stamps)?;
    let folders = shown.folders.iter().map(String::as_str).collect();
    draft.finish(&postcard::to_allocvec(&Unmoved { run_id, folders, files, state }).ok()?).ok()
}

fn state(disk: &mut Disk, root: &Path, listings: &[Listing], files: &[&str], stamps: &[Option<Stamp>]) -> Option<u64> {
    let record = fs::metadata(disk.resolve("run/nightward-sources.json").ok()?).ok()?;
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), Stamp::of(&record), stamps).hash(&mut hasher);
    for listing in listings {
        std::mem::discriminant(listing).hash(&mut hasher);
        if let Listing::Folder(contents) = listing {
            (&contents.identity, &contents.files, &contents.folders).hash(&mut hasher);
        }
    }
    for (path, _) in files.iter().zip(stamps).filter(|(_, stamp)| stamp.is_none()) {
        fs::read_link(root.join(path)).ok().hash(&mut hasher);
    }
    Some(hasher.finish())
}
