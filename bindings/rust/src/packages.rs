//! Tells the engine which packages are installed in a folder, and whether an interpreter is the same file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Deserialize;

use crate::disk::Stamp;
use crate::inspect::{Installation, InstallationKind, Installed, InstalledPackage};
use crate::sha256;

/// npm, pnpm and yarn rewrite one of these on every install, also one that touches only nested packages.
const NPM_STATE_FILES: [&str; 4] = [".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity"];

/// None if nothing is there. Packages are read only if the stamp has moved, which keeps `gate` quick.
pub fn observe(root: &Path, place: &Installation, began: Option<SystemTime>) -> Option<Installed> {
    let path = root.join(&place.path);
    let own = Stamp::of(&fs::metadata(&path).ok()?);
    let stamp = match place.kind {
        InstallationKind::Program => format!("{}.{:x}", own.size(), own.modified().as_secs()),
        InstallationKind::PythonPackages => own.text(),
        InstallationKind::NpmPackages => npm_stamp(&path),
    };
    let mut found = Vec::new();
    if stamp != place.stamp {
        match place.kind {
            InstallationKind::Program => {}
            InstallationKind::PythonPackages => {
                found.extend(entries(&path).filter_map(|(name, path)| distribution(&name, path)))
            }
            InstallationKind::NpmPackages => find_npm_packages(&path, &mut found),
        }
    }
    let began = began.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let describe = |Package { name, version, marker }| {
        let created = || Some(Stamp::of(&fs::symlink_metadata(&marker).ok()?).last_change());
        InstalledPackage {
            name,
            version,
            is_new: began.is_some_and(|began| created().is_some_and(|time| time > began)),
        }
    };
    Some(Installed { stamp, packages: found.into_iter().map(describe).collect() })
}

struct Package {
    name: String,
    version: String,
    /// A file or folder that its installation made.
    marker: PathBuf,
}

fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
}

/// From a folder such as `typing_extensions-4.12.2.dist-info`.
fn distribution(folder_name: &str, marker: PathBuf) -> Option<Package> {
    let stem = folder_name.strip_suffix(".dist-info").or_else(|| folder_name.strip_suffix(".egg-info"))?;
    let mut parts = stem.split('-');
    let (name, mut version) = (parts.next()?.to_lowercase().replace('_', "-"), parts.next()?.to_owned());
    // What came from a folder or a repository can change while its version stays.
    if marker.join("direct_url.json").exists() {
        version += &format!(" build {}", &sha256(&fs::read(marker.join("RECORD")).unwrap_or_default())[..8]);
    }
    Some(Package { name, version, marker })
}

/// The packages directly in a `node_modules` folder, with those of each scope.
fn npm_folders(node_modules: &Path) -> Vec<(String, PathBuf)> {
    let mut folders = Vec::new();
    for (name, path) in entries(node_modules).filter(|(name, _)| !name.starts_with('.')) {
        if name.starts_with('@') {
            folders.extend(entries(&path).map(|(inner, path)| (format!("{name}/{inner}"), path)));
        } else {
            folders.push((name, path));
        }
    }
    folders.sort_unstable();
    folders
}

fn npm_stamp(node_modules: &Path) -> String {
    let manifests = npm_folders(node_modules).into_iter().map(|(_, folder)| folder.join("package.json"));
    let files = manifests.chain(NPM_STATE_FILES.map(|name| node_modules.join(name)));
    let stamps: Vec<_> = files.filter_map(|file| Some(Stamp::of(&fs::metadata(file).ok()?).text())).collect();
    sha256(stamps.join(" ").as_bytes())
}

fn find_npm_packages(node_modules: &Path, found: &mut Vec<Package>) {
    #[derive(Deserialize)]
    struct PackageJson {
        #[serde(default)]
        version: String,
    }
    for (name, folder) in npm_folders(node_modules) {
        let bytes = fs::read(folder.join("package.json")).unwrap_or_default();
        let Ok(PackageJson { version }) = serde_json::from_slice(&bytes) else { continue };
        // A link leads to a package of the workspace, or into pnpm's folder below.
        if !folder.is_symlink() {
            find_npm_packages(&folder.join("node_modules"), found);
        }
        // The folder itself is written when a tool keeps a cache in it, and pnpm's files are shared between projects.
        let marker = if folder.is_symlink() { folder } else { folder.join("package.json") };
        found.push(Package { name, version, marker });
    }
    // pnpm names each folder `name@version`, with `+` for the slash of a scope.
    for (entry, marker) in entries(&node_modules.join(".pnpm")) {
        let Some((at, _)) = entry.match_indices('@').find(|(at, _)| *at > 0) else { continue };
        let version = entry[at + 1..].split(['_', '(']).next().unwrap_or_default().to_owned();
        found.push(Package { name: entry[..at].replace('+', "/"), version, marker });
    }
}
