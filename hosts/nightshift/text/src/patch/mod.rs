//! The two ways in which a reply proposes a change.

pub mod hunks;
pub mod unified;
pub mod whole_files;
