//! A copy of the project for each side. Tests and calls run there, and never in the checkout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use nightward_runtime::compare::{FileRole, Side};
use nightward_runtime::{Context, Result};
use walkdir::WalkDir;

use super::checkout::Checkout;
use super::scratch::Scratch;

const CACHES: [&str; 8] =
    ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".git"];
/// An ignored folder that is larger than this is an environment or a build, and is linked.
const MOST_COPIED_FILES: usize = 1000;
const MOST_COPIED_BYTES: u64 = 50 << 20;

#[derive(Clone, PartialEq)]
enum Source {
    Copied(PathBuf),
    Linked(PathBuf),
}

/// By the path from the top.
type Contents = BTreeMap<PathBuf, Source>;

pub struct Copies<'a> {
    checkout: &'a Checkout,
    /// Their paths are equally long, so that messages which hold them wrap alike.
    tops: [PathBuf; 2],
    /// What the two sides have in common.
    shared: Contents,
    /// What each holds, with the time at which it was written.
    written: [BTreeMap<PathBuf, (Source, SystemTime)>; 2],
}

impl<'a> Copies<'a> {
    pub fn new(checkout: &'a Checkout, scratch: &Scratch) -> Result<Self> {
        let name = checkout.top.file_name().unwrap_or("project".as_ref());
        let tops = [scratch.folder(Path::new("0").join(name))?, scratch.folder(Path::new("1").join(name))?];
        let mut shared = Contents::new();
        for path in checkout.files.keys().chain(&checkout.ignored()?) {
            let path = path.trim_end_matches('/');
            // Where all that a folder holds is ignored, git lists both the folder and its files.
            let is_covered = Path::new(path).ancestors().any(|folder| shared.contains_key(folder));
            if !is_covered {
                add(&mut shared, &checkout.top, path, checkout.files.contains_key(path));
            }
        }
        Ok(Self { checkout, tops, shared, written: Default::default() })
    }

    pub fn top(&self, side: Side) -> &Path {
        &self.tops[side as usize]
    }

    /// Fills the copy, and undoes whatever tests did to it before.
    pub fn reset(&mut self, side: Side, with_new_tests: bool) -> Result<()> {
        let mut contents = self.shared.clone();
        for (path, role) in &self.checkout.changed {
            let is_from_base = side == Side::Before || (*role == FileRole::Test && !with_new_tests);
            // git exports no submodule, so both sides get the working tree's.
            if is_from_base && !self.checkout.top.join(path).join(".git").exists() {
                contents.remove(Path::new(path));
                contents.extend(
                    self.checkout.of_base(path).filter(|it| !it.is_dir()).map(|it| (path.into(), Source::Copied(it))),
                );
            }
        }
        let (top, written) = (&self.tops[side as usize], &mut self.written[side as usize]);
        fill(top, &contents, written).could_not(format!("copy the project to {}", top.display()))
    }

    /// Until the next `reset`. None deletes the file.
    pub fn replace(&mut self, side: Side, path: &str, content: Option<Vec<u8>>) -> io::Result<()> {
        self.written[side as usize].remove(Path::new(path));
        let file = self.top(side).join(path);
        let permissions = fs::metadata(&file).map(|metadata| metadata.permissions());
        // It may be a link into the checkout.
        let _ = fs::remove_file(&file);
        let Some(content) = content else { return Ok(()) };
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        fs::write(&file, content)?;
        permissions.map_or(Ok(()), |permissions| fs::set_permissions(&file, permissions))
    }

    /// Each side takes the other's path. Doing it again undoes it.
    pub fn swap(&mut self) -> Result<()> {
        let [first, second] = &self.tops;
        let aside = first.with_file_name(".aside");
        let moves = [(first, &aside), (second, first), (&aside, second)];
        moves.into_iter().try_for_each(|(from, to)| fs::rename(from, to)).could_not("swap the two copies")?;
        self.tops.swap(0, 1);
        Ok(())
    }
}

fn add(contents: &mut Contents, top: &Path, path: &str, is_tracked: bool) {
    let is_cache = |path: &Path| path.file_name().is_some_and(|name| CACHES.iter().any(|cache| name == *cache));
    let start = top.join(path);
    let walk = WalkDir::new(&start).follow_root_links(false).into_iter().filter_entry(|entry| !is_cache(entry.path()));
    let files = walk.flatten().filter(|entry| entry.file_type().is_file() || entry.file_type().is_symlink());
    let files: Vec<_> = files.take(if is_tracked { usize::MAX } else { MOST_COPIED_FILES + 1 }).collect();
    let bytes: u64 = files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum();
    let is_environment = start.join("pyvenv.cfg").exists() || start.ends_with("node_modules");
    if !is_tracked && (is_environment || files.len() > MOST_COPIED_FILES || bytes > MOST_COPIED_BYTES) {
        contents.insert(path.into(), Source::Linked(start));
        return;
    }
    for file in files {
        let relative = file.path().strip_prefix(top).unwrap_or(file.path()).to_owned();
        contents.insert(relative, Source::Copied(file.into_path()));
    }
}

fn fill(top: &Path, contents: &Contents, written: &mut BTreeMap<PathBuf, (Source, SystemTime)>) -> io::Result<()> {
    let mut kept = BTreeMap::new();
    for entry in WalkDir::new(top).min_depth(1).contents_first(true) {
        let entry = entry?;
        let path = entry.path().strip_prefix(top).unwrap_or(entry.path());
        let modified = entry.metadata()?.modified()?;
        match written.remove_entry(path) {
            Some((path, (source, at))) if at == modified && contents.get(&path) == Some(&source) => {
                kept.insert(path, (source, at));
            }
            // It fails for one that still holds files, which is meant.
            _ if entry.file_type().is_dir() => _ = fs::remove_dir(entry.path()),
            _ => fs::remove_file(entry.path())?,
        }
    }
    for (path, source) in contents {
        if kept.contains_key(path) {
            continue;
        }
        let target = top.join(path);
        fs::create_dir_all(target.parent().unwrap_or(top))?;
        match source {
            Source::Copied(file) if file.is_symlink() => link(&fs::read_link(file)?, &target)?,
            Source::Copied(file) => _ = fs::copy(file, &target)?,
            Source::Linked(original) => link(original, &target)?,
        }
        kept.insert(path.clone(), (source.clone(), target.symlink_metadata()?.modified()?));
    }
    *written = kept;
    Ok(())
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Links need a privilege there, and what is linked is seldom needed.
#[cfg(windows)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    let made = if original.is_dir() { symlink_dir(original, link) } else { symlink_file(original, link) };
    made.or_else(|_| fs::write(link, ""))
}
