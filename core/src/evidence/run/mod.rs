//! What a run leaves in the store: its manifest, its shards, and the seal that sums them up.

pub mod calls;
mod choosing;
pub mod edit;
mod evidence;
pub mod facts;
mod gather;
pub mod manifest;
mod naming;
pub mod needs;
pub mod position;
mod recorder;
pub mod request;
mod seal;
pub mod shard;
pub mod traces;

pub use evidence::{Captured, Evidence, RuleUse, Sample, ShardProblem};
pub use manifest::{Batch, Finished, RunManifest, RunProblem};
pub use recorder::{Recorder, duplicate};
pub use seal::Seal;

pub const FOLDER: &str = "run";
