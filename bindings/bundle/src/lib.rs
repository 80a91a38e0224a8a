//! The zip file of a bundle, for the CLI and for JavaScript. What it must hold is the engine's business.
//!
//! Invariant: no entry is ever written to a disk, and no more is unpacked than the limit allows.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};

use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

pub const MOST_PACKED_BYTES: u64 = 256 << 20;
pub const MOST_UNPACKED_BYTES: u64 = 1 << 30;
const MOST_ENTRIES: usize = 1_100_000;

/// The files of a store, held in memory.
#[derive(Clone, Default)]
pub struct Snapshot(BTreeMap<String, Vec<u8>>);

pub struct Listed<'a> {
    pub path: &'a str,
    pub size: u64,
    pub digest: String,
}

impl FromIterator<(String, Vec<u8>)> for Snapshot {
    fn from_iter<T: IntoIterator<Item = (String, Vec<u8>)>>(files: T) -> Self {
        Self(files.into_iter().collect())
    }
}

impl IntoIterator for Snapshot {
    type Item = (String, Vec<u8>);
    type IntoIter = std::collections::btree_map::IntoIter<String, Vec<u8>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// Why a zip file is not opened. `TooLarge` has the limit, and `Unusable` a sentence for people.
#[derive(Debug)]
pub enum Refusal {
    TooLarge(String),
    Unusable(String),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::TooLarge(limit) => write!(out, "the bundle is too large: the limit is {limit}"),
            Self::Unusable(problem) => out.write_str(problem),
        }
    }
}

impl std::error::Error for Refusal {}

fn over(limit: u64, state: &str) -> Refusal {
    let size = if limit < 1 << 20 { format!("{limit} bytes") } else { format!("{} MiB", limit >> 20) };
    Refusal::TooLarge(format!("{size} {state}"))
}

impl Snapshot {
    pub fn unzip(bytes: &[u8], most_unpacked: u64) -> Result<Self, Refusal> {
        let damaged = |error: &dyn std::fmt::Display| {
            Refusal::Unusable(format!("the bundle is truncated, damaged or not a zip file ({error})"))
        };
        if bytes.len() as u64 > MOST_PACKED_BYTES {
            return Err(over(MOST_PACKED_BYTES, "packed"));
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(&error))?;
        if archive.len() > MOST_ENTRIES {
            return Err(Refusal::TooLarge(format!("{MOST_ENTRIES} entries")));
        }
        if archive.decompressed_size().is_some_and(|claimed| claimed > most_unpacked.into()) {
            return Err(over(most_unpacked, "unpacked"));
        }
        // The library keeps one entry of each name, and another tool might show the other.
        if count_entries(&bytes[archive.central_directory_start() as usize..]) != archive.len() {
            return Err(Refusal::Unusable("the bundle has a duplicate entry".into()));
        }
        let (mut files, mut room) = (BTreeMap::new(), most_unpacked);
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
            let path = entry.name().map_err(|error| damaged(&error))?.into_owned();
            let mut parts = path.strip_suffix('/').unwrap_or(&path).split('/');
            if entry.is_symlink()
                || parts.any(|part| matches!(part, "" | "." | "..") || part.contains(['\\', ':', '\0']))
            {
                return Err(Refusal::Unusable(format!(
                    "the bundle's entry {path:?} is a link, or its path leaves the bundle"
                )));
            }
            if entry.is_dir() {
                continue;
            }
            let size = entry.size();
            room = room.checked_sub(size).ok_or_else(|| over(most_unpacked, "unpacked"))?;
            let mut content = Vec::with_capacity(size as usize);
            let read = entry.take(size + 1).read_to_end(&mut content);
            if read.map_err(|error| damaged(&format!("{path:?}: {error}")))? as u64 != size {
                return Err(damaged(&format!("{path:?} is not of its stated size")));
            }
            files.insert(path, content);
        }
        Ok(Self(files))
    }

    /// The same files give the same bytes.
    pub fn zip(&self) -> io::Result<Vec<u8>> {
        if self.0.values().map(|content| content.len() as u64).sum::<u64>() > MOST_UNPACKED_BYTES {
            return Err(io::Error::other(over(MOST_UNPACKED_BYTES, "unpacked")));
        }
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, content) in &self.0 {
            // Setting up the compressor for a small file takes longer than sending it.
            let method = if content.len() < 4096 { CompressionMethod::Stored } else { CompressionMethod::Deflated };
            writer.start_file(path, SimpleFileOptions::default().compression_method(method))?;
            writer.write_all(content)?;
        }
        let bytes = writer.finish()?.into_inner();
        if bytes.len() as u64 > MOST_PACKED_BYTES {
            return Err(io::Error::other(over(MOST_PACKED_BYTES, "packed")));
        }
        Ok(bytes)
    }

    /// As `store.list` of `wit/`.
    pub fn list(&self, folder: &str, suffix: &str) -> Vec<Listed<'_>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let below = self.0.range(prefix.clone()..).take_while(|(path, _)| path.starts_with(&prefix));
        below
            .filter(|(path, _)| path.ends_with(suffix) && !path[prefix.len()..].contains('/'))
            .map(|(path, bytes)| Listed { path, size: bytes.len() as u64, digest: hex::encode(Sha256::digest(bytes)) })
            .collect()
    }

    /// Fewer bytes come back only at the end of the file.
    pub fn read(&self, path: &str, offset: u64, length: u64) -> Option<&[u8]> {
        let bytes = self.0.get(path)?;
        let within = |position: u64| position.min(bytes.len() as u64) as usize;
        Some(&bytes[within(offset)..within(offset.saturating_add(length))])
    }
}

/// The records of a zip file's central directory: 46 bytes each, then three fields of stated lengths.
fn count_entries(directory: &[u8]) -> usize {
    let next = |rest: &&[u8]| {
        let lengths = rest.get(28..34)?.chunks(2).map(|pair| usize::from(u16::from_le_bytes([pair[0], pair[1]])));
        Some(46 + lengths.sum::<usize>())
    };
    let records = std::iter::successors(Some(directory), |rest| rest.get(next(rest)?..));
    records.take_while(|rest| rest.starts_with(b"PK\x01\x02")).count()
}
