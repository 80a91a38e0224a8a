//! Keeps Python from running code that is no longer in its source file.
//!
//! Python and pytest reuse a `.pyc` whose source has the same size and the same whole second of
//! modification. After a quick edit, the tests would run the old code under the new code's digest.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use crate::disk::Stamp;
use crate::inspect::Listing;
use crate::sources::Shown;

/// Deletes each cached module that was not written well after its source last changed.
pub fn drop_doubtful<'a>(root: &Path, sources: impl Iterator<Item = &'a str>) {
    let folders: BTreeSet<_> =
        sources.filter(|path| path.ends_with(".py")).filter_map(|path| Path::new(path).parent()).collect();
    // Apple's Python keeps its cache apart from the source, as any Python does when it is told to.
    let prefixes = [
        env::var_os("PYTHONPYCACHEPREFIX").map(|prefix| root.join(prefix)),
        env::home_dir().map(|home| home.join("Library/Caches/com.apple.python")),
    ];
    for folder in folders.into_iter().map(|folder| root.join(folder)) {
        let mirrored: PathBuf = folder.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let caches = prefixes.iter().flatten().map(|prefix| prefix.join(&mirrored)).chain([folder.join("__pycache__")]);
        for compiled in caches.filter(|cache| !cache.is_symlink()).flat_map(fs::read_dir).flatten().flatten() {
            let name = compiled.file_name().to_string_lossy().into_owned();
            let Some((module, _)) = name.split_once('.').filter(|_| name.ends_with(".pyc")) else { continue };
            let Some(changed) = last_change(&folder.join(format!("{module}.py"))) else { continue };
            let settled = changed + Duration::from_secs(1);
            if compiled.metadata().is_ok_and(|compiled| Stamp::of(&compiled).modified() <= settled) {
                let _ = fs::remove_file(compiled.path());
            }
        }
    }
}

/// Deletes each folder that only bytecode keeps from being empty. Git leaves one where it removes a package,
/// and Python still imports it, as a namespace package.
pub fn drop_emptied_packages(root: &Path, shown: &Shown) {
    let Ok(real_root) = root.canonicalize() else { return };
    let mut dropped = BTreeSet::new();
    // The deepest were listed last.
    for (path, listing) in shown.folders.iter().zip(&shown.listings).rev() {
        let Listing::Folder(contents) = listing else { continue };
        if path.is_empty() || !contents.files.is_empty() || contents.folders.is_empty() {
            continue;
        }
        let (folder, cache) = (root.join(path), root.join(path).join("__pycache__"));
        let is_inside = || folder.canonicalize().is_ok_and(|real| real == real_root.join(path));
        let is_leftover = |name: &String| name == "__pycache__" || dropped.contains(&folder.join(name));
        if !contents.folders.iter().all(is_leftover) || !is_inside() || cache.is_symlink() {
            continue;
        }
        for compiled in fs::read_dir(&cache).into_iter().flatten().flatten() {
            if compiled.path().extension().is_some_and(|extension| extension == "pyc") {
                let _ = fs::remove_file(compiled.path());
            }
        }
        let _ = fs::remove_dir(cache);
        if fs::remove_dir(&folder).is_ok() {
            dropped.insert(folder);
        }
    }
}

/// Of the file, or of a link on the way to it: pointing a link elsewhere changes the source too.
fn last_change(source: &Path) -> Option<Duration> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let way: Vec<_> = std::iter::successors(Some(source.to_owned()), follow).take(MOST_LINKS).collect();
    let linked_folders = way.iter().skip(1).flat_map(|path| path.ancestors()).filter(|path| path.is_symlink());
    let steps = way.iter().map(PathBuf::as_path).chain(linked_folders);
    steps.filter_map(|path| fs::symlink_metadata(path).ok()).map(|metadata| Stamp::of(&metadata).last_change()).max()
}
