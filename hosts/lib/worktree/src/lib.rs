//! Where the work happens: in the user's checkout, or in a worktree on a branch of its own.
//!
//! Invariant: the user's index is never written, and their files are never reset.

pub mod files;
mod git;
mod snapshots;
mod submodules;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub use git::{Git, Head};
use nightward_runtime::{Context, Error, ErrorKind, Result};

/// The user's project, and what a workspace may use beside it.
pub struct Place<'a> {
    /// The project's root in the user's checkout.
    pub root: &'a Path,
    /// A folder for the index, the ignore list and the worktree.
    pub scratch: &'a Path,
    /// What stays out of every snapshot: patterns as in `.gitignore`, and paths from the root.
    pub ignored_patterns: Vec<&'a str>,
    pub ignored_paths: Vec<&'a str>,
}

/// Where a worktree starts.
pub struct Start<'a> {
    pub branch: &'a str,
    pub commit: &'a str,
    /// The files, if they are not those of `commit`.
    pub tree: Option<&'a str>,
}

/// Git ignores these with good reason, and making them again takes long.
const BUILT: [&str; 10] =
    ["node_modules", ".venv", "venv", "target", "dist", "build", ".next", ".nightward", ".ralph-logs", ".cache"];

pub struct Workspace {
    /// The project's root.
    pub root: PathBuf,
    /// None outside a repository.
    pub git: Option<Git>,
    /// The same repository with an index of our own, which nothing that an agent tells git can reach.
    private: Option<Git>,
    checkout: Option<Git>,
    submodules: Vec<submodules::Submodule>,
}

impl Workspace {
    pub fn in_place(place: &Place) -> Result<Self> {
        let git = Git::of(place.root).ok();
        let private = git.as_ref().map(|git| private(git, place)).transpose()?;
        if let Some(git) = &private {
            // Before the first commit there is no tree to start from.
            let _ = git.ask(&["read-tree", "HEAD"]);
        }
        Ok(Self { root: place.root.to_owned(), git, private, checkout: None, submodules: Vec::new() })
    }

    /// Makes the worktree anew, as `start` says that it must be. It is not set up yet.
    pub fn worktree(place: &Place, start: &Start) -> Result<Self> {
        let (checkout, top) = (Git::of(place.root)?, place.scratch.join("tree"));
        files::write(&place.scratch.join("excludes"), "")?;
        let folder = top.display().to_string();
        files::remove(&top)?;
        let _ = checkout.ask(&["worktree", "remove", "--force", "--force", &folder]);
        let on_all_cores = checkout.clone().with_setting("checkout.workers=0".into());
        on_all_cores.ask(&["worktree", "add", "--quiet", "--force", "-B", start.branch, &folder, start.commit])?;
        let root = dunce::canonicalize(&top)
            .unwrap_or(top)
            .join(place.root.strip_prefix(&checkout.top).unwrap_or(Path::new("")));
        let root = files::resolve(&root).filter(|root| root.is_dir());
        let root = root.ok_or_else(|| {
            Error::new(ErrorKind::BadConfig, "the project's folder is not in git yet").hint("commit it first")
        })?;
        let git = Git::of(&root)?;
        let private = private(&git, place)?;
        // With no index to start from, git would write every file again.
        copy_index(&git.git_dir.join("index"), &place.scratch.join("index")).could_not("copy git's index")?;
        if let Some(tree) = start.tree {
            private.ask(&["read-tree", "--reset", "-u", tree])?;
        }
        let submodules = submodules::fill(&git, &checkout.top)?;
        Ok(Self { root, git: Some(git), private: Some(private), checkout: Some(checkout), submodules })
    }

    pub fn is_worktree(&self) -> bool {
        self.checkout.is_some()
    }

    /// The worktree's tie to its repository, from the root.
    pub fn git_file(&self) -> Option<String> {
        let top = &self.git.as_ref().filter(|_| self.is_worktree())?.top;
        Some("../".repeat(self.root.strip_prefix(top).ok()?.components().count()) + ".git")
    }

    /// Lends the worktree the checkout's installed packages.
    pub fn link(&self, checkout: &Path, names: &[String]) -> Result<()> {
        for name in names.iter().map(|name| name.trim_end_matches('/')) {
            let (source, place) = (checkout.join(name), self.root.join(name));
            if !source.exists() || place.exists() {
                continue;
            }
            let packages = walkdir::WalkDir::new(&source).min_depth(1).max_depth(2).into_iter().flatten();
            let mut targets =
                packages.filter(walkdir::DirEntry::path_is_symlink).filter_map(|it| files::within(checkout, it.path()));
            if let Some(own) =
                targets.find(|target| files::name(name) == "node_modules" && !target.contains("node_modules"))
            {
                return Err(Error::new(
                    ErrorKind::BadConfig,
                    format!("{name} links to {own} of the checkout, so tests would not see the night's edits"),
                )
                .hint("take it out of `worktree.link`, and install the packages with `worktree.setup`"));
            }
            files::link(&source, &place)?;
        }
        Ok(())
    }

    /// Keeps what the set-up made out of every commit.
    pub fn overlook_untracked(&self, scratch: &Path) -> Result<()> {
        let Some(git) = &self.private else { return Ok(()) };
        let made = git.list(&["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--full-name"])?;
        let file = scratch.join("excludes");
        files::write(&file, made.iter().fold(files::read_text(&file)?, |text, path| format!("{text}/{path}\n")))
    }

    pub fn reset_submodules(&self) -> Result<()> {
        self.submodules.iter().try_for_each(submodules::Submodule::reset)
    }

    /// The files of the last snapshot. None outside a repository.
    pub fn files(&self) -> Result<Option<Vec<String>>> {
        self.private.as_ref().map(|git| git.list(&["ls-files", "-z"])).transpose()
    }

    /// What git ignores in a worktree, apart from packages and build output.
    pub fn ignored(&self) -> Result<BTreeSet<String>> {
        let Some(git) = self.private.as_ref().filter(|_| self.is_worktree()) else { return Ok(BTreeSet::new()) };
        let paths = git.list(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        Ok(paths.into_iter().filter(|path| !path.split('/').any(|part| BUILT.contains(&part))).collect())
    }

    /// `options` and `paths` are for `git diff-tree`.
    pub fn diff(&self, from: &str, to: &str, options: &[&str], paths: &[&str]) -> Result<String> {
        let Some(git) = &self.git else { return Ok(String::new()) };
        let arguments =
            [&["diff-tree", "-r", "--no-ext-diff", "--no-textconv"], options, &[from, to, "--"], paths].concat();
        Ok(String::from_utf8_lossy(&git.bytes(&arguments)?).into_owned())
    }

    /// Makes the commit, but moves no branch.
    pub fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String> {
        let git = self.git.clone().ok_or_else(|| Error::new(ErrorKind::BadConfig, "there is no repository"))?;
        let arguments = ["commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree];
        git.ask(&arguments).or_else(|_| {
            let identity = ["user.name=nightshift", "user.email=nightshift@localhost"];
            identity.into_iter().fold(git, |git, setting| git.with_setting(setting.into())).ask(&arguments)
        })
    }

    /// A commit on no branch, for programs that take no tree.
    pub fn commit_aside(&self, tree: &str) -> Result<String> {
        let head = self.git.as_ref().and_then(Git::head);
        let (parent, _) = head.ok_or_else(|| Error::new(ErrorKind::BadConfig, "the repository has no commit yet"))?;
        self.commit(tree, &parent, "The start of a task")
    }

    /// Only for a worktree. `scratch` is that of its place.
    pub fn move_branch(&self, commit: &str, scratch: &Path) -> Result<()> {
        let Some(git) = self.git.as_ref().filter(|_| self.is_worktree()) else { return Ok(()) };
        // A builder that was ended inside git leaves this behind.
        files::remove(&git.git_dir.join("index.lock"))?;
        // Our index has just seen every file, so git need not look at them again for its own.
        let index = git.git_dir.join("index");
        files::remove(&index)?;
        copy_index(&scratch.join("index"), &index).could_not("copy git's index")?;
        // An older git lacks the flag.
        git.ask(&["reset", "--quiet", "--no-refresh", commit, "--"])
            .or_else(|_| git.ask(&["reset", "--quiet", commit, "--"]))
            .map(drop)
    }

    pub fn remove(&self) -> Result<()> {
        let Some((checkout, git)) = self.checkout.as_ref().zip(self.git.as_ref()) else { return Ok(()) };
        checkout.ask(&["worktree", "remove", "--force", "--force", &git.top.display().to_string()]).map(drop)
    }
}

/// For two pieces of work that do not depend on each other, such as two questions to git.
pub fn side_by_side<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let running = scope.spawn(first);
        let second = second();
        (running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

/// The variables under which git ignores all that the snapshots of a workspace in `scratch` leave out.
pub fn ignoring_variables(scratch: &Path) -> [(String, std::ffi::OsString); 3] {
    let count: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    [
        ("GIT_CONFIG_COUNT".into(), (count + 1).to_string().into()),
        (format!("GIT_CONFIG_KEY_{count}"), "core.excludesFile".into()),
        (format!("GIT_CONFIG_VALUE_{count}"), scratch.join("excludes").into()),
    ]
}

/// Git tells by the index's own time which files may have changed within the second of its writing.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::copy(from, to)?;
    fs::File::options().write(true).open(to)?.set_modified(fs::metadata(from)?.modified()?)
}

fn private(git: &Git, place: &Place) -> Result<Git> {
    let named = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let usual = || Some(named.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"));
    let of_user = git.ask(&["config", "--path", "core.excludesFile"]).ok().map(PathBuf::from).or_else(usual);
    let of_user = of_user.and_then(|file| files::read_text(&file).ok()).unwrap_or_default();
    let prefix = files::relative(&git.top, &git.folder);
    let ours =
        place.ignored_paths.iter().map(|path| format!("/{prefix}/{}", path.trim_end_matches('/')).replace("//", "/"));
    let lines: Vec<_> =
        place.ignored_patterns.iter().copied().chain([of_user.as_str()]).map(str::to_owned).chain(ours).collect();
    let (excludes, index) = (place.scratch.join("excludes"), place.scratch.join("index"));
    files::write(&excludes, lines.join("\n") + "\n")?;
    [index.with_extension("lock"), index.clone()].iter().try_for_each(|left| files::remove(left))?;
    Ok(git
        .clone()
        .with_variable("GIT_INDEX_FILE", index)
        // An attempt writes this index several times, and git never checks the sum when it reads one.
        .with_setting("index.skipHash=true".into())
        // A split index is found by its sum, so with none git would take it for empty.
        .with_setting("core.splitIndex=false".into())
        .with_setting(format!("core.excludesFile={}", excludes.display())))
}
