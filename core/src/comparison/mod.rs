//! Compares two sides under a policy, and gives the verdict on a run.

pub mod changes;
pub mod codes;
pub mod judge;
pub mod lifecycle;
mod merge;
pub mod sides;
pub mod verdict;
