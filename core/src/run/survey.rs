//! Records the source files that a run depends on, and later tells which of them have moved.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use super::watch::{FileType, WatchRules, file_type, is_output};
use crate::api::inspect::{GitFiles, Observation, Walk, Wanted};
use crate::api::types::ConfigFile;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::store::Files;

pub const FILE_NAME: &str = "nightward-sources.json";

/// Why a file is in the record.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    /// Even a write that is undone counts while the tests run, because they may have seen it.
    Code,
    /// Other files that every checkout has.
    Shared,
    /// Untracked data and generated code, which tests may well rewrite.
    Local,
    /// Not watched. It is recorded only so that it does not count as new.
    Output,
}

/// The role, the digest (empty for a missing file) and the stamp.
#[derive(Clone, Serialize, Deserialize)]
struct Source(Role, String, String);

#[derive(Default, Serialize, Deserialize)]
pub struct Sources {
    #[serde(rename = "nightward_sources")]
    files: BTreeMap<String, Source>,
}

impl Sources {
    pub fn read(files: &Files, folder: &str) -> Result<Self> {
        let path = format!("{folder}/{FILE_NAME}");
        serde_json::from_slice(&files.read(&path)?.unwrap_or_default())
            .map_err(|error| Error::corrupt_capture(&path, error))
    }

    /// The files in which two checkouts differ. What is local to one of them does not count.
    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let one_way = |from: &'a Self, to: &'a Self| {
            from.files.iter().filter_map(move |(path, Source(role, digest, _))| {
                let differs = match to.files.get(path) {
                    Some(Source(theirs, other, _)) => {
                        other != digest && *role != Role::Output && *theirs != Role::Output
                    }
                    None => matches!(role, Role::Code | Role::Shared),
                };
                differs.then_some(path.as_str())
            })
        };
        one_way(self, other).chain(one_way(other, self)).collect()
    }
}

#[derive(Default)]
pub struct Survey {
    pub(crate) rules: WatchRules,
    /// The run whose record this survey checks.
    run_id: Option<String>,
    /// Given only for a new run.
    pub(crate) git: Option<GitFiles>,
    pub(crate) recorded: Sources,
    wanted: Vec<(String, Role, bool)>,
    pub(crate) seen: Sources,
}

impl Survey {
    pub fn for_new_run(config: Option<&ConfigFile>, mut git: Option<GitFiles>, store: String) -> Result<Self> {
        // A project that git does not track at all merely lies inside someone's repository.
        if let Some(git) = git.as_mut().filter(|git| git.tracked.iter().all(|path| path.starts_with("../"))) {
            git.tracked.clear();
        }
        Ok(Self { rules: WatchRules::new(&Config::read(config)?.policy, git.as_ref(), store), git, ..Self::default() })
    }

    pub fn for_last_run(files: &Files) -> Result<Self> {
        Ok(match Manifest::read(files, super::FOLDER)? {
            Some(run) if run.aborted.is_none() => Self {
                recorded: Sources::read(files, super::FOLDER)?,
                rules: run.watch,
                run_id: Some(run.id),
                ..Self::default()
            },
            _ => Self { run_id: Some(String::new()), ..Self::default() },
        })
    }

    pub fn walk(&self) -> Walk {
        let mut walk = self.rules.walk();
        if self.run_id.as_deref() == Some("") {
            walk.roots.clear();
        }
        walk
    }

    pub fn select(&mut self, found: Vec<String>) -> Vec<Wanted> {
        let mut wanted = if self.run_id.is_some() { self.select_again(found) } else { self.select_afresh(found) };
        wanted.sort_by(|a, b| a.0.cmp(&b.0));
        wanted.dedup_by(|a, b| a.0 == b.0);
        self.wanted = wanted;
        self.wanted.iter().map(|(path, _, peek)| Wanted { path: path.clone(), peek: *peek }).collect()
    }

    fn select_afresh(&self, found: Vec<String>) -> Vec<(String, Role, bool)> {
        let listed = |list: fn(&GitFiles) -> &Vec<String>| {
            self.git.iter().flat_map(list).map(String::as_str).collect::<HashSet<_>>()
        };
        let (tracked, ignored) = (listed(|git| &git.tracked), listed(|git| &git.ignored));
        let is_ignored = |path: &str| {
            ignored.contains(path) || path.match_indices('/').any(|(end, _)| ignored.contains(&path[..=end]))
        };
        let paths =
            tracked.iter().map(|&path| path.to_owned()).chain(found).filter(|path| !self.rules.is_excluded(path));
        paths
            .filter_map(|path| {
                let is_tracked = tracked.contains(path.as_str());
                let (role, peek) = match file_type(&path) {
                    FileType::Code if is_tracked || !is_ignored(&path) => (Role::Code, false),
                    _ if is_tracked || self.rules.is_named(&path) => (Role::Shared, false),
                    FileType::Code => (Role::Local, false),
                    FileType::Data if is_ignored(&path) => (Role::Output, false),
                    FileType::Data => (Role::Local, true),
                    FileType::Other => return None,
                };
                Some((path, role, peek))
            })
            .filter(|(path, role, _)| *role != Role::Output || ignored.contains(path.as_str()))
            .collect()
    }

    fn select_again(&self, found: Vec<String>) -> Vec<(String, Role, bool)> {
        let watched = || self.recorded.files.iter().filter(|(_, source)| source.0 != Role::Output);
        let newcomers: Vec<_> = found
            .into_iter()
            .filter(|path| !self.recorded.files.contains_key(path) && !self.rules.is_excluded(path))
            .collect();
        // A new data file counts where it joins watched ones of its kind, as a new fixture does.
        let kinds: HashSet<_> = if newcomers.is_empty() {
            HashSet::default()
        } else {
            watched().filter_map(|(path, _)| folder_and_extension(path)).collect()
        };
        let new = newcomers.iter().filter_map(|path| match file_type(path) {
            FileType::Code => Some((path.clone(), Role::Code, false)),
            _ if self.rules.is_named(path) => Some((path.clone(), Role::Shared, false)),
            FileType::Data if folder_and_extension(path).is_some_and(|kind| kinds.contains(&kind)) => {
                Some((path.clone(), Role::Local, true))
            }
            _ => None,
        });
        watched().map(|(path, source)| (path.clone(), source.0, false)).chain(new).collect()
    }

    pub fn observe(&mut self, files: Vec<Option<Observation>>) {
        let seen =
            std::mem::take(&mut self.wanted).into_iter().zip(files).map(|((path, role, peek), file)| match file {
                Some(file) if peek && is_output(&file.head) => {
                    (path, Source(Role::Output, String::new(), String::new()))
                }
                Some(file) => (path, Source(role, file.digest, file.stamp)),
                None => (path, Source(role, String::new(), String::new())),
            });
        self.seen.files = seen.collect();
    }

    pub(crate) fn is_of(&self, run: &Manifest) -> bool {
        self.run_id.as_ref() == Some(&run.id)
    }

    /// Files that are not as the run found them. `strictly` also counts code that was merely written.
    pub(crate) fn moved(&self, strictly: bool) -> Vec<String> {
        let edited = self.recorded.files.iter().filter(|(path, Source(role, digest, stamp))| {
            let now = self.seen.files.get(*path);
            *role != Role::Output
                && now.is_none_or(|now| now.1 != *digest || (strictly && *role == Role::Code && now.2 != *stamp))
        });
        let new = self
            .seen
            .files
            .iter()
            .filter(|(path, source)| !source.1.is_empty() && !self.recorded.files.contains_key(*path));
        edited.chain(new).map(|(path, _)| path.clone()).collect()
    }
}

/// None at the root, where people redirect output.
fn folder_and_extension(path: &str) -> Option<(&str, &str)> {
    let (folder, name) = path.rsplit_once('/')?;
    Some((folder, name.rsplit_once('.')?.1))
}
