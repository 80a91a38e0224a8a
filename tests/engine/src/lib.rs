//! A host with no disk and no WebAssembly, fast enough for fuzzing and mutation testing.

pub mod fuzz;
mod memory;
mod project;
mod shard;
mod suite;
mod toy;

pub use memory::{Memory, sha256};
pub use project::{EVERYTHING, Project, decider, review_options, text_of};
pub use shard::Shard;
pub use suite::{Progress, Suite, Test};
