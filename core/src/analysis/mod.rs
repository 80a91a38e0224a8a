//! Explains the changes of a run. The gate itself never needs this layer.

pub mod blame;
pub mod carrying;
pub mod causes;
pub mod diff;
pub mod edits;
pub mod explanation;
pub mod marks;
pub mod renames;
pub mod suspects;
pub mod trial;
