//! `run/nightward-run.json`: how the last run was started and how it ended.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::shard;
use super::watch::WatchRules;
use crate::api::store::Entry;
use crate::error::{Error, Result};
use crate::json;
use crate::judge::Asked;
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
    /// No model's SAME is replayed, but those that this run asked for.
    #[serde(default)]
    pub rejudge: bool,
    /// Job `k` of `n`.
    pub part: Option<(u32, u32)>,
    /// What the configuration said when the run began.
    pub policy: Policy,
    /// The store is known to have had a policy file, so a missing one was deleted.
    pub had_policy: bool,
    /// The commit that was checked out.
    pub head: Option<String>,
    /// The names of all configured suites.
    pub suites: Vec<String>,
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
    /// Where the shards are, this run's and those merged into it.
    pub batches: Vec<Batch>,
    /// Digests by path.
    pub shards: BTreeMap<String, String>,
    #[serde(default)]
    pub asked: Asked,
}

/// The shards that one test command wrote.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Batch {
    pub folder: String,
    /// None for pytest, where no suites are configured.
    pub suite: Option<String>,
    pub succeeded: bool,
    pub filtered: bool,
    pub is_merged: bool,
}

impl Batch {
    pub fn new(run_folder: &str, suite: Option<&str>) -> Self {
        let folder = suite.map_or_else(|| run_folder.to_owned(), |suite| format!("{run_folder}/suite-{suite}"));
        Self { folder, suite: suite.map(str::to_owned), succeeded: true, ..Self::default() }
    }
}

/// Each batch with the shards that are in its folder now.
pub type Listing<'a> = Vec<(&'a Batch, Vec<Entry>)>;

pub fn list<'a>(files: &Files, batches: &'a [Batch]) -> Result<Listing<'a>> {
    batches.iter().map(|batch| Ok((batch, files.list(&batch.folder, shard::SUFFIX)?))).collect()
}

pub fn digests(listing: &Listing) -> BTreeMap<String, String> {
    listing.iter().flat_map(|(_, shards)| shards).map(|shard| (shard.path.clone(), shard.digest.clone())).collect()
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
}

impl Finished {
    /// None if the shards are not the ones that the run wrote.
    pub fn listing(&self, files: &Files) -> Result<Option<Listing<'_>>> {
        Ok(Some(list(files, &self.batches)?).filter(|listing| digests(listing) == self.shards))
    }
}

pub fn path() -> String {
    format!("{}/{FILE_NAME}", super::FOLDER)
}
