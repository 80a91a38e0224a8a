//! Compares two sides under a policy, and gives the verdict on a run.

mod carried;
pub mod changes;
pub mod codes;
pub mod judge;
pub mod lifecycle;
mod merge;
mod reach;
pub mod repeating;
pub mod sides;
pub mod verdict;
