//! Notices and undoes what a program did to the files that are not its to change, and to git's HEAD.
//!
//! Invariant: while a program runs, a copy of those files is on disk, so that this also works after a kill.

mod scope;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nightward_runtime::{Context, Stamp};
pub use scope::{Scope, is_test};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use nightward_worktree::files;
use nightward_worktree::{Git, Head};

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
}

/// One thing that was undone.
pub struct Breach {
    pub words: String,
    /// The path, and the bytes that were there.
    pub lost: Option<(String, Vec<u8>)>,
}

/// The files below `root`, and the links.
pub fn walk(root: &Path, artifact_dir: &str) -> impl Iterator<Item = String> {
    let is_entered = move |entry: &walkdir::DirEntry| {
        let path = files::relative(root, entry.path());
        !UNWALKED.contains(&files::name(&path)) && path != artifact_dir && !path.ends_with(".nightward/run")
    };
    let entries = walkdir::WalkDir::new(root)
        .into_iter()
        .filter_entry(move |entry| !entry.file_type().is_dir() || is_entered(entry));
    entries.flatten().filter(|entry| !entry.file_type().is_dir()).map(move |entry| files::relative(root, entry.path()))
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
        self.is_saved &= self.scope == scope;
        self.scope = scope;
    }

    /// Takes things as they are now for how they must stay.
    pub fn arm(&mut self, git: Option<&Git>) -> Result<()> {
        for (path, content) in self.survey()? {
            self.is_saved = false;
            match content {
                Some(content) => self.files.insert(path, content),
                None => self.files.remove(&path),
            };
        }
        let head = git.and_then(Git::head);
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
        for (path, now) in self.survey()? {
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
        if let Some((git, now)) = git.map(|git| (git, git.head())).filter(|(_, now)| *now != self.head) {
            git.set_head(self.head.as_ref())?;
            let place = now.map_or("nowhere".into(), |(commit, branch)| format!("{commit} ({branch})"));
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
        let found = walk(&self.root, &self.scope.artifact_dir)
            .chain(self.scope.named.iter().chain(self.scope.tests()).cloned());
        let paths: BTreeSet<_> =
            found.filter(|path| self.scope.covers(path)).chain(self.files.keys().cloned()).collect();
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
