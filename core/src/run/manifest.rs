//! `run/nightward-run.json`: how the last run was started and how it ended.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::shard;
use super::watch::WatchRules;
use crate::api::store::Entry;
use crate::error::{Error, Result};
use crate::json;
use crate::policy::Policy;
use crate::store::Files;

pub const FILE_NAME: &str = "nightward-run.json";
pub const FORMAT: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(rename = "nightward_run")]
    pub format: u32,
    pub id: String,
    pub captured_by: String,
    /// A judge chosen by flag or environment variable.
    pub judge: Option<String>,
    /// Job `k` of `n`.
    pub part: Option<(u32, u32)>,
    /// What the configuration said when the run began.
    pub policy: Policy,
    /// The store is known to have had a policy file, so a missing one was deleted.
    pub had_policy: bool,
    pub watch: WatchRules,
    pub aborted: Option<String>,
    pub finished: Option<Finished>,
    /// Of the bytes that this was read from.
    #[serde(skip)]
    pub file_digest: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Finished {
    /// When the verdict was last bound to the store.
    pub at: String,
    pub exit_code: i32,
    pub edited_meanwhile: Vec<String>,
    /// How many exported runs were merged into this one.
    pub parts: usize,
    pub problems: Vec<String>,
    /// Digests by path.
    pub shards: BTreeMap<String, String>,
}

impl Manifest {
    pub fn read(files: &Files, folder: &str) -> Result<Option<Self>> {
        let path = format!("{folder}/{FILE_NAME}");
        let Some(bytes) = files.read(&path)? else { return Ok(None) };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(run) if run.format == FORMAT => {
                Ok(Some(Self { file_digest: crate::hash::Digest::of(bytes).to_string(), ..run }))
            }
            Ok(_) => Err(Error::corrupt_capture(&path, "another version of nightward wrote it")),
            Err(error) => Err(Error::corrupt_capture(&path, error)),
        }
    }

    /// Writes this over the manifest that it was read from, and over no other.
    pub fn update(&self) -> crate::api::store::Change {
        crate::store::replace(&path(), Some(&self.file_digest), Some(json::compact(self)))
    }

    pub fn list_shards(&self, files: &Files, parts: usize) -> Result<Vec<Entry>> {
        let mut shards = files.list(&format!("{}/shards/{}", super::FOLDER, self.id), shard::SUFFIX)?;
        for part in 0..parts {
            shards.extend(files.list(&part_folder(part), shard::SUFFIX)?);
        }
        Ok(shards)
    }
}

impl Finished {
    pub fn has_exactly(&self, shards: &[Entry]) -> bool {
        shards.len() == self.shards.len()
            && shards.iter().all(|shard| self.shards.get(&shard.path) == Some(&shard.digest))
    }
}

pub fn path() -> String {
    format!("{}/{FILE_NAME}", super::FOLDER)
}

pub fn part_folder(index: usize) -> String {
    format!("{}/parts/{index}", super::FOLDER)
}
