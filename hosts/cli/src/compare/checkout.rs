//! What git says of the working tree and its base. Nothing here writes to the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use nightward_runtime::compare::FileRole;
use nightward_runtime::{Error, ErrorKind, Project, Result, git, sort_files};

use super::scratch::Scratch;

const SUBMODULE_MODE: &str = ":160000";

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

pub fn base_commit(top: &Path, reference: Option<&str>) -> Result<String> {
    let refuse = |problem: String, hint: &str| Error::new(ErrorKind::BadSelection, problem).hint(hint);
    let head = git::commit_of(top, "HEAD").map_err(|_| {
        refuse("there is no commit to compare with".into(), "commit the code as it was before the edit")
    })?;
    let Some(reference) = reference else { return Ok(head) };
    let commit = git::commit_of(top, reference).map_err(|_| {
        refuse(format!("`{reference}` is neither a commit nor a test path"), "check its spelling, or fetch it")
    })?;
    git::ask(top, &["merge-base", &commit, &head]).map_err(|_| {
        refuse(format!("`{reference}` and HEAD have no commit in common"), "in a shallow clone, fetch more history")
    })
}

impl Checkout {
    pub fn survey(top: PathBuf, base: &str, store: &str, scratch: &Scratch) -> Result<Self> {
        let listed = git::ask_for_list(&top, &["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"])?;
        let listed: Vec<_> = listed.iter().filter_map(|line| line.split_once(' ')).collect();
        let exists = |path: &str| top.join(path).symlink_metadata().is_ok();
        // git does not look at a file that is marked as unchanged or as skipped.
        let is_unseen = |tag: &str, path: &str| tag != "H" && exists(path);
        let mut suspects: BTreeSet<_> =
            listed.iter().filter(|it| is_unseen(it.0, it.1)).map(|it| it.1.to_owned()).collect();
        // Unlike `git diff`, this never refreshes the index. It lists files that were only touched, too.
        let raw = git::ask_for_list(&top, &["diff-index", "-z", "--raw", "--no-renames", base, "--"])?;
        let submodules: BTreeSet<_> =
            raw.chunks_exact(2).filter(|it| it[0].starts_with(SUBMODULE_MODE)).map(|it| &it[1]).collect();
        suspects.extend(raw.chunks_exact(2).map(|entry| entry[1].clone()));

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
        let files = with_roles(listed.iter().map(|(_, path)| path.trim_end_matches('/').to_owned()).collect())?;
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

/// A file's bytes, or a link's target.
fn content(path: &Path) -> Option<Vec<u8>> {
    match fs::read_link(path) {
        Ok(target) => Some(target.into_os_string().into_encoded_bytes()),
        Err(_) => fs::read(path).ok(),
    }
}
