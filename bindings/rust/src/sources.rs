//! Shows the engine the project's files: walks where it says, and hashes what it asks for.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::thread;
use std::time::SystemTime;

use wasmtime::component::ResourceAny;

use crate::disk::{SharedCache, Stamp};
use crate::inspect::{FolderContents, Listing, Observation, Wanted};
use crate::instance::Instance;
use crate::project::slashed;
use crate::{Project, Result, git, packages, sha256, tracked};

const HEAD_BYTES: u64 = 256;
/// Fewer files are not worth another thread.
const LEAST_SHARE: usize = 1000;

/// Shows a survey the files that it asks for, and returns them.
pub fn complete(instance: &mut Instance, root: &Path, survey: ResourceAny) -> Result<Vec<Wanted>> {
    let (api, store) = (instance.api.nightward_engine_inspect().survey(), &mut instance.store);
    let mut paths = api.call_next_folders(&mut *store, survey, &[])?;
    while !paths.is_empty() {
        let listings: Vec<_> = paths.iter().map(|path| list(&root.join(path))).collect();
        paths = api.call_next_folders(&mut *store, survey, &listings)?;
    }
    let wanted = api.call_wanted_files(&mut *store, survey)?;
    let cache = &store.data().disk.cache;
    let tracked = LazyCell::new(|| HashSet::<String>::from_iter(git::tracked_in(root, ".")));
    let look = |(file, stamp): (&Wanted, _)| {
        if file.only_if_tracked && !tracked.contains(&file.path) {
            return None;
        }
        observe(&root.join(&file.path), stamp, file.peek, cache)
    };
    let observations: Vec<_> = wanted.iter().zip(stamps(root, &wanted)).map(look).collect();
    api.call_observe(store, survey, &observations)?;
    Ok(wanted)
}

/// `began` is given by whoever is finishing that run.
pub fn of_last_run(instance: &mut Instance, project: &Project, began: Option<SystemTime>) -> Result<ResourceAny> {
    let survey = instance.api.nightward_engine_inspect().survey().call_for_last_run(&mut instance.store)??;
    let wanted = complete(instance, &project.root, survey)?;
    let written =
        if began.is_none() { tracked::written_since_the_run(instance.disk(), project, &wanted) } else { Vec::new() };
    let (api, store) = (instance.api.nightward_engine_inspect().survey(), &mut instance.store);
    api.call_observe_tracked(&mut *store, survey, &written)?;
    let installations = api.call_installations(&mut *store, survey)??;
    let found: Vec<_> = installations.iter().map(|place| packages::observe(&project.root, place, began)).collect();
    api.call_observe_installations(store, survey, &found)?;
    Ok(survey)
}

/// What cannot be listed, such as a broken link, cannot be imported either.
fn list(path: &Path) -> Listing {
    let Ok(entries) = fs::read_dir(path) else { return if path.is_file() { Listing::File } else { Listing::Missing } };
    let mut contents = FolderContents { identity: identity(path), files: Vec::new(), folders: Vec::new() };
    for entry in entries.flatten() {
        let kind = match entry.file_type() {
            Ok(kind) if kind.is_symlink() => fs::metadata(entry.path()).map(|metadata| metadata.file_type()),
            other => other,
        };
        let name = entry.file_name().to_string_lossy().into_owned();
        match kind {
            Ok(kind) if kind.is_file() => contents.files.push(name),
            Ok(kind) if kind.is_dir() => contents.folders.push(name),
            _ => {}
        }
    }
    // The engine sorts them, which is quick if they are sorted.
    contents.files.sort_unstable();
    contents.folders.sort_unstable();
    Listing::Folder(contents)
}

#[cfg(unix)]
fn identity(folder: &Path) -> String {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(folder).map(|metadata| format!("{}:{}", metadata.dev(), metadata.ino())).unwrap_or_default()
}

#[cfg(not(unix))]
fn identity(folder: &Path) -> String {
    fs::canonicalize(folder).unwrap_or_else(|_| folder.into()).display().to_string()
}

/// None for what is not a file. In a large tree this is most of the work, so the cores share it.
fn stamps(root: &Path, wanted: &[Wanted]) -> Vec<Option<Stamp>> {
    let stamp =
        |file: &Wanted| Some(Stamp::of(&fs::metadata(root.join(&file.path)).ok().filter(fs::Metadata::is_file)?));
    let stamp_all = |files: &[Wanted]| files.iter().map(stamp).collect::<Vec<_>>();
    let share = wanted.len().div_ceil(thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|scope| {
        let workers = wanted.chunks(share.max(LEAST_SHARE)).map(|files| scope.spawn(move || stamp_all(files)));
        workers.collect::<Vec<_>>().into_iter().flat_map(|worker| worker.join().expect("it only reads")).collect()
    })
}

fn observe(path: &Path, stamp: Option<Stamp>, peek: bool, cache: &SharedCache) -> Option<Observation> {
    let Some(stamp) = stamp else {
        let digest = sha256(slashed(&fs::read_link(path).ok()?).as_bytes());
        return Some(Observation { digest, stamp: String::new(), head: Vec::new() });
    };
    let mut head = Vec::new();
    if peek {
        File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).ok()?;
    }
    let digest = cache.digest(path, &stamp).unwrap_or_else(|_| format!("unreadable {}", stamp.text()));
    Some(Observation { digest, stamp: stamp.text(), head })
}
