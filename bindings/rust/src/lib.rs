//! Runs the nightward engine in wasmtime, over a project on disk.
//!
//! This crate reads and writes files and asks git questions. It decides nothing: every rule that
//! bears on a verdict is in the component.

mod baseline_digest;
mod blame;
mod branch;
mod bundle;
mod bytecode;
mod carrying;
mod comparison;
mod cores;
mod decide;
mod disk;
mod error;
pub mod git;
mod inspection;
mod instance;
pub mod json;
mod machine_code;
mod observer;
mod packages;
mod probing;
mod project;
mod recorder;
mod run;
mod sources;
mod ssh;
mod survey_cache;
mod tracing;
mod tracked;

pub use blame::Blame;
pub use branch::Branch;
pub use bundle::BundleDigests;
pub use comparison::{Comparison, sort_files};
pub use decide::Plan;
pub use disk::{Lock, Stamp};
pub use error::{Context, Result, printable};
pub use inspection::{Deciding, Inspection, Watching};
pub use instance::exports::nightward::engine::{capture, compare, decide as decisions, edit, inspect, types};
pub use observer::{Detail, Observer};
pub use probing::Probes;
pub use project::Project;
pub use recorder::Recorder;
pub use run::{Run, RunOptions, suite_folder};
pub use tracing::{Base, EditOptions, Outliner, add_readers};
pub use types::{Error, ErrorKind};

/// The time in UTC, as the engine takes it.
pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

fn random_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}
