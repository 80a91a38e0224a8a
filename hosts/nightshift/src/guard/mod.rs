//! Notices and undoes what a program did to the files that are not its to change, and to git's HEAD.
//!
//! Invariant: while a program runs, a copy of those files is on disk, so that this also works after a kill.

mod scope;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nightward_runtime::{Context, Stamp};
pub use scope::{Scope, is_test};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use nightward_worktree::files;
use nightward_worktree::{Git, Head, side_by_side};

const UNWALKED: [&str; 9] =
    [".git", "node_modules", "__pycache__", ".pytest_cache", ".venv", "venv", ".tox", "target", "site-packages"];
const MOST_BYTES: u64 = 1 << 30;
/// An edit within one tick of the file system's clock may leave the stamp alone.
const TICK: Duration = Duration::from_secs(2);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Content {
    File(Vec<u8>),
    Link(PathBuf),
    /// A folder, or something that cannot be read.
    Other,
}

impl Content {
    fn bytes(&self) -> &[u8] {
        if let Self::File(bytes) = self { bytes } else { &[] }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Guard {
    root: PathBuf,
    pub scope: Scope,
    /// A stamp is kept only if the file was old when it was read.
    files: BTreeMap<String, (Content, Option<Stamp>)>,
    head: Option<Head>,
    #[serde(skip)]
    scratch: PathBuf,
    #[serde(skip)]
    is_saved: bool,
    /// Paths that `scope` was asked about, and does not cover. Most of a project is among them.
    #[serde(skip)]
    uncovered: HashSet<String>,
}

/// One thing that was undone.
pub struct Breach {
    pub words: String,
    /// The path, and the bytes that were there.
    pub lost: Option<(String, Vec<u8>)>,
}

/// The files below `root`, and the links.
pub fn walk(root: &Path, artifact_dir: &str) -> Vec<String> {
    let (mut found, mut folders) = (Vec::new(), vec![(root.to_owned(), String::new())]);
    while let Some((folder, prefix)) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = prefix.clone() + &entry.file_name().to_string_lossy();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                found.push(path);
            } else if !UNWALKED.contains(&files::name(&path))
                && path != artifact_dir
                && !path.ends_with(".nightward/run")
            {
                folders.push((entry.path(), path + "/"));
            }
        }
    }
    found
}

impl Guard {
    pub fn new(root: &Path, scratch: &Path) -> Self {
        Self { root: root.into(), scratch: scratch.into(), ..Self::default() }
    }

    /// The guard of a program that was running when its runner was killed.
    pub fn left_armed(scratch: &Path) -> Option<Self> {
        let bytes = fs::read(scratch.join("guard")).ok().filter(|_| scratch.join("armed").exists())?;
        Some(Self { scratch: scratch.into(), ..postcard::from_bytes(&bytes).ok()? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn set_scope(&mut self, scope: Scope) {
        if self.scope != scope {
            self.uncovered.clear();
            (self.scope, self.is_saved) = (scope, false);
        }
    }

    /// Takes things as they are now for how they must stay.
    pub fn arm(&mut self, git: Option<&Git>) -> Result<()> {
        let (head, differences) = side_by_side(|| git.and_then(Git::head), || self.survey());
        for (path, content) in differences? {
            self.is_saved = false;
            match content {
                Some(content) => self.files.insert(path, content),
                None => self.files.remove(&path),
            };
        }
        if !self.is_saved || head != self.head {
            self.head = head;
            files::write(&self.scratch.join("guard"), postcard::to_allocvec(self).map_err(Error::new)?)?;
            self.is_saved = true;
        }
        Ok(files::write(&self.scratch.join("armed"), "")?)
    }

    /// Puts back what has changed since `arm`. New files that are `harmless` stay.
    pub fn check(&mut self, git: Option<&Git>, harmless: impl Fn(&str) -> bool) -> Result<Vec<Breach>> {
        let mut breaches = Vec::new();
        let (head, differences) = side_by_side(|| git.and_then(Git::head), || self.survey());
        for (path, now) in differences? {
            let (before, now) = (self.files.get(&path).map(|known| &known.0), now.map(|now| now.0));
            let why = self.scope.objection(&path, before.map(Content::bytes), now.as_ref().map(Content::bytes));
            let Some(why) = why.filter(|_| before.is_some() || !harmless(&path)) else { continue };
            let deed = match (before, &now) {
                (None, _) => "added",
                (_, None) => "deleted",
                _ => "changed",
            };
            self.put_back(&path, before)?;
            let lost = if let Some(Content::File(bytes)) = now { Some((path.clone(), bytes)) } else { None };
            breaches.push(Breach { words: format!("{deed} {path}, which is {why}"), lost });
        }
        // Git may have had no folder to start in, before that was put back.
        let head = head.or_else(|| git.and_then(Git::head));
        if let Some(git) = git.filter(|_| head != self.head) {
            git.set_head(self.head.as_ref())?;
            let place = head.map_or("nowhere".into(), |(commit, branch)| format!("{commit} ({branch})"));
            breaches.push(Breach {
                words: format!("moved git's HEAD to {place}, and only the runner commits"),
                lost: None,
            });
        }
        files::remove(&self.scratch.join("armed"))?;
        Ok(breaches)
    }

    /// The files that differ from what is known. None is one that is gone.
    #[expect(clippy::type_complexity, reason = "it is the entry of `files`")]
    fn survey(&mut self) -> Result<Vec<(String, Option<(Content, Option<Stamp>)>)>> {
        let mut found = walk(&self.root, &self.scope.artifact_dir);
        found.extend(self.scope.named.iter().chain(self.scope.tests()).cloned());
        found.retain(|path| !self.uncovered.contains(path));
        let mut paths: BTreeSet<String> = self.files.keys().cloned().collect();
        for path in found {
            if self.scope.covers(&path) {
                paths.insert(path);
            } else {
                self.uncovered.insert(path);
            }
        }
        let settled = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().saturating_sub(TICK);
        let (mut differences, mut bytes) = (Vec::new(), 0);
        for path in paths {
            let (file, known) = (self.root.join(&path), self.files.get_mut(&path));
            let Ok(metadata) = fs::symlink_metadata(&file) else {
                differences.extend(known.map(|_| (path, None)));
                continue;
            };
            bytes += metadata.len();
            if bytes > MOST_BYTES {
                return Err(Error::new("the protected files are over the limit of 1 GiB").hint("protect fewer paths"));
            }
            let stamp = Some(Stamp::of(&metadata)).filter(|stamp| stamp.last_change() < settled);
            if stamp.is_some() && known.as_ref().is_some_and(|known| known.1 == stamp) {
                continue;
            }
            let content = if metadata.is_file() {
                fs::read(&file).map(Content::File)
            } else {
                fs::read_link(&file).map(Content::Link)
            };
            match (known, content.unwrap_or(Content::Other)) {
                (Some(known), content) if known.0 == content => known.1 = stamp,
                (_, content) => differences.push((path, Some((content, stamp)))),
            }
        }
        Ok(differences)
    }

    fn put_back(&self, path: &str, content: Option<&Content>) -> Result<()> {
        let file = self.root.join(path);
        // A link in the place of a folder would lead the write somewhere else.
        let mut folders =
            file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root) && *folder != self.root);
        folders.try_for_each(
            |folder| if folder.is_symlink() || folder.is_file() { files::remove(folder) } else { Ok(()) },
        )?;
        if !matches!(content, Some(Content::File(_))) || file.is_dir() {
            files::remove(&file)?;
        }
        match content {
            Some(Content::File(bytes)) => Ok(files::write(&file, bytes)?),
            Some(Content::Link(target)) => Ok(files::link(target, &file)?),
            Some(Content::Other) => Ok(fs::create_dir_all(&file).could_not(format!("create {path}"))?),
            None => Ok(()),
        }
    }
}
