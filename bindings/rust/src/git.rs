//! Questions to git.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nightward_bundle::Snapshot;

use crate::inspect::GitFiles;
use crate::{Context, Error, ErrorKind, Result, sha256};

/// Runs a program with `input` on its standard input, and returns its standard output.
pub fn output_of(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .could_not(format!("run {program}"))?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // Without input, the pipe is closed at once.
        if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    });
    match output.could_not(format!("run {program}"))? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(Error::new(
            ErrorKind::Io,
            format!(
                "{program} failed: {}",
                String::from_utf8_lossy(&output.stderr).trim().replace(['\r', '\n', '\t'], " ")
            ),
        )),
    }
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0");
    // A hook in a linked worktree gets GIT_DIR alone, which makes git take `folder` for the top.
    if std::env::var_os("GIT_WORK_TREE").is_none() && checkout_of(folder).is_some() {
        command.env_remove("GIT_DIR");
    }
    command
}

pub fn ask(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output_of(git(folder).args(arguments), &[])?).trim_end_matches(['\r', '\n']).to_owned())
}

pub fn ask_for_list(folder: &Path, arguments: &[&str]) -> Result<Vec<String>> {
    Ok(ask(folder, arguments)?.split('\0').filter(|item| !item.is_empty()).map(str::to_owned).collect())
}

/// None if `root` is in no repository, or there is no git.
pub(crate) fn files(root: &Path, store: &str) -> Option<GitFiles> {
    let tracked = tracked_anywhere(root)?;
    let ignored = ask_for_list(root, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
        .unwrap_or_default();
    let policy = format!("{store}/policy.json");
    let in_history = || {
        ask(root, &["--literal-pathspecs", "rev-list", "-1", "--full-history", "HEAD", "--", &policy])
            .is_ok_and(|commit| !commit.is_empty())
    };
    let has_policy = tracked.contains(&policy) || in_history();
    Some(GitFiles { tracked, ignored, has_policy, head: commit_of(root, "HEAD").ok() })
}

/// The files of the whole repository, from `root`.
pub(crate) fn tracked_anywhere(root: &Path) -> Option<Vec<String>> {
    ask_for_list(root, &["ls-files", "-z", "--recurse-submodules", "--", ":/"]).ok()
}

/// The top of the checkout that holds `path`: the main one, a linked worktree or a submodule.
pub fn checkout_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// The top of each checkout of the repository that holds `folder`, the main one first.
pub fn worktrees(folder: &Path) -> Vec<PathBuf> {
    let lines = ask_for_list(folder, &["worktree", "list", "--porcelain", "-z"]).unwrap_or_default();
    lines.iter().filter_map(|line| dunce::canonicalize(line.strip_prefix("worktree ")?).ok()).collect()
}

/// What git tracks in `folder`. Nothing, if there is no git.
pub(crate) fn tracked_in(root: &Path, folder: &str) -> Vec<String> {
    ask_for_list(root, &["--literal-pathspecs", "ls-files", "-z", "--recurse-submodules", "--", folder])
        .unwrap_or_default()
}

/// Why git cannot be asked about a project that is in a repository.
pub fn trouble(root: &Path) -> Option<String> {
    checkout_of(root)?;
    // This lists nothing, but reads the index as a run does.
    ask(root, &["ls-files", "--recurse-submodules", "--", ".git"]).err().map(|error| error.message)
}

pub fn commit_of(root: &Path, reference: &str) -> Result<String> {
    ask(root, &["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")])
}

/// Writes to `folder` those of `paths` that `commit` has, as a checkout would. `index` is a file to use up.
pub fn export(top: &Path, commit: &str, paths: &BTreeSet<String>, folder: &Path, index: &Path) -> Result<()> {
    let aside = |arguments: &[&str], input: &[u8]| {
        // A split index and hooks would write to the repository.
        let settings =
            ["core.splitIndex=false", "core.sparseCheckout=false", "core.fsmonitor=false", "core.hooksPath=/dev/null"];
        let mut command = git(top);
        command.env("GIT_INDEX_FILE", index).args(settings.iter().flat_map(|setting| ["-c", setting]));
        output_of(command.args(arguments), input)
    };
    aside(&["read-tree", commit], &[])?;
    let known = String::from_utf8_lossy(&aside(&["ls-files", "-z"], &[])?).into_owned();
    let wanted: String = known.split('\0').filter(|path| paths.contains(*path)).flat_map(|path| [path, "\0"]).collect();
    let prefix = format!("--prefix={}/", folder.display());
    aside(&["checkout-index", "--force", &prefix, "-z", "--stdin"], wanted.as_bytes()).map(drop)
}

/// The same in every full clone, so two branches that both sign for the first time agree.
pub(crate) fn derived_project_id(root: &Path, store: &str, commit: &str) -> Option<String> {
    ask(root, &["rev-parse", "--is-shallow-repository"]).ok().filter(|is_shallow| is_shallow == "false")?;
    let first_commit = ask(root, &["rev-list", "--first-parent", "--max-parents=0", commit]).ok()?;
    let prefix = ask(root, &["rev-parse", "--show-prefix"]).ok()?;
    Some(sha256(format!("{first_commit}\n{prefix}{store}").as_bytes())[..32].to_owned())
}

/// The store paths of the signature files that the history of `commit` has deleted.
pub(crate) fn retired_signatures(root: &Path, store: &str, commit: &str) -> Result<Vec<String>> {
    let arguments = [
        "--literal-pathspecs",
        "log",
        "-z",
        "--format=",
        "--name-only",
        "--no-renames",
        "--full-history",
        "-m",
        "--diff-filter=D",
        commit,
    ];
    let paths = ask_for_list(root, &[&arguments[..], &["--", &format!("{store}/signatures")]].concat())?;
    Ok(paths.iter().filter_map(|path| Some(format!("signatures/{}", path.rsplit_once('/')?.1))).collect())
}

pub(crate) fn snapshot(root: &Path, store: &str, commit: &str) -> Result<Snapshot> {
    let folder = format!("{store}/");
    let listing = ask_for_list(root, &["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", &folder])?;
    let blobs: Vec<_> = (listing.iter())
        .filter_map(|line| {
            let (about, path) = line.split_once('\t')?;
            Some((about.split_once(" blob ")?.1, path.strip_prefix(&folder)?))
        })
        .collect();
    let contents = read_blobs(root, blobs.iter().map(|(object, _)| *object))?;
    let files = blobs.iter().zip(contents).map(|((_, path), content)| Some(((*path).to_owned(), content?)));
    files
        .collect::<Option<_>>()
        .ok_or_else(|| Error::new(ErrorKind::Io, format!("git could not read the store at {commit}")))
}

/// None for a name that is not that of a file.
pub(crate) fn read_blobs(root: &Path, names: impl Iterator<Item = impl AsRef<str>>) -> Result<Vec<Option<Vec<u8>>>> {
    let request: String = names.map(|name| format!("{}\n", name.as_ref())).collect();
    if request.is_empty() {
        return Ok(Vec::new());
    }
    let output = output_of(git(root).args(["cat-file", "--batch=%(objecttype) %(objectsize)"]), request.as_bytes())?;
    let (mut rest, mut blobs) = (output.as_slice(), Vec::new());
    while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
        let header = String::from_utf8_lossy(&rest[..end]);
        let size = header.rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
        let content = size.and_then(|size| rest.get(end + 1..end + 1 + size));
        rest = rest.get(end + 1 + content.map_or(0, |content| content.len() + 1)..).unwrap_or_default();
        blobs.push(content.filter(|_| header.starts_with("blob ")).map(<[u8]>::to_vec));
    }
    Ok(blobs)
}

/// The commit that an edit is measured from: HEAD, or where it left `reference`.
pub fn base_commit(folder: &Path, reference: Option<&str>) -> Result<String> {
    let refuse = |problem: String, hint: &str| Error::new(ErrorKind::BadSelection, problem).hint(hint);
    let head = commit_of(folder, "HEAD").map_err(|_| {
        refuse("there is no commit to compare with".into(), "commit the code as it was before the edit")
    })?;
    let Some(reference) = reference else { return Ok(head) };
    let commit = commit_of(folder, reference)
        .map_err(|_| refuse(format!("`{reference}` is not a commit"), "check its spelling, or fetch it"))?;
    ask(folder, &["merge-base", &commit, &head]).map_err(|_| {
        refuse(format!("`{reference}` and HEAD have no commit in common"), "in a shallow clone, fetch more history")
    })
}

/// Those of `paths`, which are from `root`, that HEAD has with the same content. Line ends do not count.
pub fn committed_as_they_are(root: &Path, mut paths: Vec<String>) -> Vec<String> {
    paths.retain(|path| !path.contains(['\n', '\r']));
    let blobs = read_blobs(root, paths.iter().map(|path| format!("HEAD:./{path}"))).unwrap_or_default();
    let is_unedited = |(path, blob): &(String, Option<Vec<u8>>)| {
        blob.as_ref().zip(std::fs::read(root.join(path)).ok()).is_some_and(|(blob, now)| have_same_lines(blob, &now))
    };
    paths.into_iter().zip(blobs).filter(is_unedited).map(|(path, _)| path).collect()
}

/// A checkout may have changed the line ends.
pub(crate) fn have_same_lines(committed: &[u8], now: &[u8]) -> bool {
    let is_content = |byte: &&u8| **byte != b'\r';
    committed.iter().filter(is_content).eq(now.iter().filter(is_content))
}

/// Files of a checkout, from its top.
pub struct WorkingFiles {
    /// All that git does not ignore.
    pub all: Vec<String>,
    /// These may differ from the commit. Some were only touched.
    pub suspects: BTreeSet<String>,
    pub submodules: BTreeSet<String>,
}

/// `left_out` is a folder, from `top`.
pub fn working_files(top: &Path, commit: &str, left_out: Option<&str>) -> Result<WorkingFiles> {
    const SUBMODULE_MODE: &str = ":160000";
    let excluded = left_out.map(|folder| format!(":(exclude,literal){folder}"));
    let list =
        |arguments: &[&str]| ask_for_list(top, &[arguments, &["--", "."], excluded.as_deref().as_slice()].concat());
    let listed = list(&["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"])?;
    let listed: Vec<_> = listed.iter().filter_map(|line| line.split_once(' ')).collect();
    // git does not look at a file that is marked as unchanged or as skipped.
    let unseen = listed.iter().filter(|(tag, path)| *tag != "H" && top.join(path).symlink_metadata().is_ok());
    // Unlike `git diff`, this never refreshes the index.
    let raw = list(&["diff-index", "-z", "--raw", "--no-renames", commit])?;
    let entries = || raw.chunks_exact(2).map(|entry| (&entry[0], entry[1].clone()));
    Ok(WorkingFiles {
        all: listed.iter().map(|(_, path)| path.trim_end_matches('/').to_owned()).collect(),
        suspects: unseen.map(|(_, path)| (*path).to_owned()).chain(entries().map(|(_, path)| path)).collect(),
        submodules: entries().filter(|(mode, _)| mode.starts_with(SUBMODULE_MODE)).map(|(_, path)| path).collect(),
    })
}
