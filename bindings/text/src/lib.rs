//! The one escaper, the one glob for names and the one glob for paths.
//!
//! The engine and the native hosts both link this, so that they cannot come to differ.

mod escape;
mod name_glob;

pub use escape::{is_invisible, visible};
pub use name_glob::NameGlob;

/// Whether a path with `/` matches a glob in which `*` stays within a folder and `**` crosses folders.
pub fn path_matches(glob: &str, path: &str) -> bool {
    fast_glob::glob_match(glob, path)
}

/// An error says what is wrong with the glob, for people.
pub fn check_path_glob(glob: &str) -> Result<(), String> {
    fast_glob::validate(glob).map_err(|error| error.to_string())
}
