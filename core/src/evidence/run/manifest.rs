//! `run/nightward-run.json`: how the last run was started and how it ended.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::edit::Reach;
use super::shard::{self, LoadedCopy};
use crate::base::api::store::Entry;
use crate::base::error::{Error, Result};
use crate::base::store::Files;
use crate::evidence::packages::Installation;
use crate::evidence::watch::WatchRules;
use crate::settings::policy::Policy;
use crate::values::json;

pub const FILE_NAME: &str = "nightward-run.json";
pub const FORMAT: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RunManifest {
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
    /// Those whose command is not pytest itself.
    #[serde(default)]
    pub wrapped_suites: BTreeSet<String>,
    pub watch: WatchRules,
    /// The `watch` globs that name a place on this machine.
    #[serde(default)]
    pub absolute_globs: Vec<String>,
    /// Tests, files and suites that failed when they were last run. A run that leaves one out does not clear it.
    #[serde(default)]
    pub failing: BTreeSet<String>,
    /// The tests are asked what they depend on, for the next `run --changed`.
    #[serde(default)]
    pub records_needs: bool,
    /// How many tests were not run, because their last results stand.
    #[serde(default)]
    pub carried: u32,
    /// Why no test was even considered for that.
    #[serde(default)]
    pub uncarried: Option<Uncarried>,
    /// Tests that run although nothing that they need has moved.
    #[serde(default)]
    pub run_for_their_state: BTreeSet<String>,
    pub aborted: Option<String>,
    pub finished: Option<Finished>,
    /// Of the bytes that this was read from.
    #[serde(skip)]
    pub file_digest: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Uncarried {
    NoEarlierRun,
    /// This file moved, and any test may depend on it.
    Edit(String),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Finished {
    /// When the verdict was last bound to the store.
    pub at: String,
    pub exit_code: i32,
    pub edited_meanwhile: Vec<String>,
    /// How many exported runs were merged into this one.
    pub parts: usize,
    pub problems: Vec<RunProblem>,
    /// Where the shards are, this run's and those merged into it.
    pub batches: Vec<Batch>,
    /// Digests by path.
    pub shards: BTreeMap<String, String>,
    #[serde(default)]
    pub asked: Asked,
    #[serde(default)]
    pub installations: Vec<Installation>,
    /// Packages that came while the tests ran.
    #[serde(default)]
    pub installed_meanwhile: Vec<String>,
    /// The `watch` globs that match no file.
    #[serde(default)]
    pub idle_globs: Vec<String>,
    /// None if the run knew of no base.
    #[serde(default)]
    pub reach: Option<Reach>,
}

/// Why a run is not whole, apart from what its shards say. `part` is the label of a merged job.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunProblem {
    SuiteFailed {
        suite: String,
        exit_code: i32,
    },
    SuiteRecordedNothing {
        suite: String,
    },
    /// The copies that differ from the project's files.
    OtherCode {
        copies: Vec<LoadedCopy>,
    },
    /// These failed in an earlier run, and this one left them out.
    EarlierFailures {
        tests: Vec<String>,
    },
    /// A `watch` glob names a place on this machine, where globs start at the project root.
    AbsoluteGlob {
        glob: String,
    },
    PartHasOtherCode {
        part: String,
        files: Vec<String>,
    },
    PartHasOtherRules {
        part: String,
    },
    PartLacksShards {
        part: String,
    },
    PartFailed {
        part: String,
        exit_code: i32,
    },
    /// Jobs `k` of `of`.
    PartsMissing {
        jobs: Vec<u32>,
        of: u32,
    },
    /// Tests that ran shared state with tests that were carried over.
    MetCarriedTests,
    /// Tests were carried over, and nobody has yet checked that the run left alone what they need.
    CarriedUnchecked,
    /// The run wrote something that carried tests may need.
    WroteCarriedInput,
    /// Release 0.4.0 stored each problem as a sentence.
    #[serde(untagged)]
    Sentence(String),
}

impl Finished {
    /// Whether the results that were carried over cannot be relied on.
    pub fn doubts_carried_tests(&self) -> bool {
        use RunProblem::{CarriedUnchecked, MetCarriedTests, WroteCarriedInput};
        self.problems.iter().any(|problem| matches!(problem, MetCarriedTests | CarriedUnchecked | WroteCarriedInput))
    }
}

/// What asking a model has come to in one run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Asked {
    /// The ledger keys of the rulings that it gave.
    pub keys: BTreeSet<String>,
    /// Why some question got no answer.
    pub trouble: Option<String>,
    pub usage: Option<Usage>,
    /// Behaviors whose ruling in the ledger it overturned.
    pub overturned: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u32,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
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
    /// Its command may hand the tests anything that it read or made, and no trace shows that.
    #[serde(default)]
    pub is_wrapped: bool,
}

impl Batch {
    pub fn new(run_folder: &str, suite: Option<&str>) -> Self {
        let folder = suite.map_or_else(|| run_folder.to_owned(), |suite| format!("{run_folder}/suite-{suite}"));
        Self { folder, suite: suite.map(str::to_owned), succeeded: true, ..Self::default() }
    }

    /// The id under which the store knows a test of this batch.
    pub fn test_id(&self, id: &str) -> String {
        self.suite.as_ref().map_or_else(|| id.to_owned(), |suite| format!("{suite}::{id}"))
    }
}

/// The batches that the tests of one run may write below `folder`.
pub fn possible_batches(folder: &str, suites: &[String]) -> Vec<Batch> {
    suites.iter().map(|suite| Some(suite.as_str())).chain([None]).map(|suite| Batch::new(folder, suite)).collect()
}

/// Each batch with the shards that are in its folder now.
pub type Listing<'a> = Vec<(&'a Batch, Vec<Entry>)>;

pub fn list<'a>(files: &Files, batches: &'a [Batch]) -> Result<Listing<'a>> {
    batches.iter().map(|batch| Ok((batch, files.list(&batch.folder, shard::SUFFIX)?))).collect()
}

pub fn digests(listing: &Listing) -> BTreeMap<String, String> {
    listing.iter().flat_map(|(_, shards)| shards).map(|shard| (shard.path.clone(), shard.digest.clone())).collect()
}

impl RunManifest {
    pub fn read(files: &Files, folder: &str) -> Result<Option<Self>> {
        let path = format!("{folder}/{FILE_NAME}");
        let Some(bytes) = files.read(&path)? else { return Ok(None) };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(run) if run.format == FORMAT => {
                Ok(Some(Self { file_digest: crate::base::hash::Digest::of(bytes).to_string(), ..run }))
            }
            Ok(_) => Err(Error::corrupt_capture(&path, "another version of nightward wrote it")),
            Err(error) => Err(Error::corrupt_capture(&path, error)),
        }
    }

    pub fn shard_folder(&self) -> String {
        format!("{}/shards/{}", super::FOLDER, self.id)
    }

    /// Writes this over the manifest that it was read from, and over no other.
    pub fn update(&self) -> crate::base::api::store::Change {
        crate::base::store::replace(&path(), Some(&self.file_digest), Some(json::compact(self)))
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
