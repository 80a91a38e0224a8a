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
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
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
    let request: String = blobs.iter().flat_map(|(object, _)| [object, "\n"]).collect();
    let output = output_of(git(root).args(["cat-file", "--batch=%(objectsize)"]), request.as_bytes())?;
    let mut rest = output.as_slice();
    let mut take = |(_, path): &(&str, &str)| {
        let (size, body) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
        let (content, after) = body.split_at_checked(std::str::from_utf8(size).ok()?.trim().parse().ok()?)?;
        rest = after.get(1..)?;
        Some(((*path).to_owned(), content.to_vec()))
    };
    blobs
        .iter()
        .map(&mut take)
        .collect::<Option<_>>()
        .ok_or_else(|| Error::new(ErrorKind::Io, format!("git could not read the store at {commit}")))
}
