//! What git says of the working tree and its base. Nothing here writes to the repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nightward_runtime::compare::FileRole;
use nightward_runtime::git::WorkingFiles;
use nightward_runtime::{Project, Result, git, sort_files};

use super::scratch::Scratch;

pub struct Checkout {
    pub top: PathBuf,
    /// The base's version of each changed file.
    pub base_folder: PathBuf,
    /// Every file of the working tree that git does not ignore.
    pub files: BTreeMap<String, FileRole>,
    pub changed: BTreeMap<String, FileRole>,
}

pub fn top_of(project: &Project) -> Result<PathBuf> {
    let top = git::ask(&project.root, &["rev-parse", "--show-toplevel"]).map_err(|error| {
        error.hint("`compare` takes the earlier code from git, so run it in a repository with at least one commit")
    })?;
    Ok(dunce::canonicalize(&top).unwrap_or_else(|_| top.into()))
}

impl Checkout {
    pub fn survey(top: PathBuf, base: &str, project: &Project, scratch: &Scratch) -> Result<Self> {
        let store = &from_top(&top, &project.store);
        let WorkingFiles { all, mut suspects, submodules } = git::working_files(&top, base, None)?;
        let base_folder = scratch.folder("base")?;
        if !suspects.is_empty() {
            git::export(&top, base, &suspects, &base_folder, &scratch.join("index"))?;
        }
        suspects
            .retain(|path| submodules.contains(path) || content(&top.join(path)) != content(&base_folder.join(path)));
        let with_roles = |paths: Vec<String>| -> Result<BTreeMap<_, _>> {
            let roles = sort_files(&paths, store)?;
            Ok(paths.into_iter().zip(roles).collect())
        };
        let files = with_roles(all)?;
        Ok(Self { files, changed: with_roles(suspects.into_iter().collect())?, top, base_folder })
    }

    pub fn changed_as(&self, role: FileRole) -> Vec<String> {
        self.changed.iter().filter(|(_, its)| **its == role).map(|(path, _)| path.clone()).collect()
    }

    /// Where the base's version of a file is, if it has one.
    pub fn of_base(&self, path: &str) -> Option<PathBuf> {
        let folder = if self.changed.contains_key(path) { &self.base_folder } else { &self.top };
        Some(folder.join(path)).filter(|path| path.symlink_metadata().is_ok())
    }

    pub fn ignored(&self) -> Result<Vec<String>> {
        git::ask_for_list(&self.top, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
    }
}

pub fn from_top(top: &Path, path: &Path) -> String {
    path.strip_prefix(top).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A file's bytes, or a link's target.
fn content(path: &Path) -> Option<Vec<u8>> {
    match fs::read_link(path) {
        Ok(target) => Some(target.into_os_string().into_encoded_bytes()),
        Err(_) => fs::read(path).ok(),
    }
}
