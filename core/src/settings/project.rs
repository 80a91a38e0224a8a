//! Finds a project's store, root and configuration, from what a host sees in the folders above.

use crate::base::api::inspect::{Ancestor, FoundAt};
use crate::base::error::{Error, ErrorKind, Result};

pub const DEFAULT_STORE: &str = ".nightward";
const GIT: &str = ".git";
/// Of two in one folder, the first is read.
const CONFIG_FILES: [&str; 2] = ["nightward.toml", "pyproject.toml"];

pub fn landmarks() -> Vec<String> {
    [DEFAULT_STORE, GIT].into_iter().chain(CONFIG_FILES).map(str::to_owned).collect()
}

fn holds(folder: &Ancestor, name: &str) -> bool {
    folder.files.iter().chain(&folder.folders).any(|found| found == name)
}

/// The nearest store within the repository, or else one in the working folder.
pub fn default_store(cwd: &[Ancestor]) -> FoundAt {
    let nearest = cwd.iter().position(|folder| holds(folder, DEFAULT_STORE) || holds(folder, GIT));
    let level = nearest.filter(|&level| holds(&cwd[level], DEFAULT_STORE)).unwrap_or(0);
    FoundAt { level: level as u32, name: DEFAULT_STORE.into() }
}

/// The folder of a store with the default name, if the command runs in or below it. Otherwise the working folder.
pub fn project_root(cwd: &[Ancestor], store: &[Ancestor], store_is_link: bool) -> Result<u32> {
    let Some((own, above)) = store.split_first() else { return Ok(0) };
    if store_is_link {
        return Err(Error::new(ErrorKind::CorruptStore, format!("{} is a link", own.path))
            .hint("if that is meant, name its target with --dir"));
    }
    let level_of = |wanted: &Ancestor| cwd.iter().position(|folder| folder.path == wanted.path);
    if own.name == DEFAULT_STORE {
        return Ok(above.first().and_then(level_of).unwrap_or(0) as u32);
    }
    if level_of(own).is_some() {
        return Err(Error::new(
            ErrorKind::BadConfig,
            format!("the store cannot be {}, which holds the project", own.path),
        )
        .hint("give --dir a folder of its own"));
    }
    Ok(0)
}

pub fn find_config(store: &[Ancestor]) -> Option<FoundAt> {
    store.iter().enumerate().skip(1).find_map(|(level, folder)| {
        let name = CONFIG_FILES.into_iter().find(|name| folder.files.iter().any(|file| file == name))?;
        Some(FoundAt { level: level as u32, name: name.into() })
    })
}

pub fn domain_map_files(mut names: Vec<String>) -> Vec<String> {
    names.retain(|name| name.to_ascii_lowercase().ends_with(".md"));
    names.sort();
    names
}
