//! Shows the engine the project's files: walks where it says, and hashes what it asks for.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;
use std::time::SystemTime;

use wasmtime::component::ResourceAny;

use crate::disk::{SharedCache, Stamp};
use crate::inspect::{FolderContents, Listing, Observation, Wanted};
use crate::instance::Instance;
use crate::project::slashed;
use crate::{Project, Result, cores, git, packages, sha256, survey_cache, tracked};

const HEAD_BYTES: u64 = 256;
const FILES_OF_A_THREAD: usize = 1000;
const FOLDERS_OF_A_THREAD: usize = 50;

/// What a survey asked about, and what was there.
#[derive(Default)]
pub struct Shown {
    pub folders: Vec<String>,
    pub listings: Vec<Listing>,
    pub files: Vec<Wanted>,
    pub stamps: Vec<Option<Stamp>>,
}

impl Shown {
    pub fn paths(&self) -> Vec<&str> {
        self.files.iter().map(|file| file.path.as_str()).collect()
    }
}

/// Shows a survey the files that it asks for.
pub fn complete(instance: &mut Instance, root: &Path, survey: ResourceAny) -> Result<Shown> {
    let (api, store) = (instance.api.nightward_engine_inspect().survey(), &mut instance.store);
    let mut shown = Shown::default();
    let mut paths = api.call_next_folders(&mut *store, survey, &[])?;
    while !paths.is_empty() {
        let listings = list_all(root, &paths);
        shown.folders.append(&mut paths);
        paths = api.call_next_folders(&mut *store, survey, &listings)?;
        shown.listings.extend(listings);
    }
    shown.files = api.call_wanted_files(&mut *store, survey)?;
    shown.stamps = stamps(root, &shown.paths());
    let cache = &store.data().disk.cache;
    let tracked = LazyLock::new(|| HashSet::<String>::from_iter(git::tracked_in(root, ".")));
    let look = |(file, stamp): (&Wanted, &Option<Stamp>)| {
        if file.only_if_tracked && !tracked.contains(&file.path) {
            return None;
        }
        observe(&root.join(&file.path), stamp.as_ref(), file.peek, cache)
    };
    let observations = cores::map(shown.files.iter().zip(&shown.stamps), FILES_OF_A_THREAD, look);
    api.call_observe(store, survey, &observations)?;
    Ok(shown)
}

/// For whoever is finishing the run that `began` then.
pub fn at_end_of_run(instance: &mut Instance, project: &Project, began: SystemTime) -> Result<ResourceAny> {
    let survey = instance.api.nightward_engine_inspect().survey().call_for_last_run(&mut instance.store)??;
    complete(instance, &project.root, survey)?;
    show_installations(instance, project, survey, Some(began)).map(|()| survey)
}

pub fn of_last_run(instance: &mut Instance, project: &Project) -> Result<ResourceAny> {
    let survey = match of_untouched_files(instance, project)? {
        Some(survey) => survey,
        None => of_each_file(instance, project)?,
    };
    show_installations(instance, project, survey, None).map(|()| survey)
}

fn of_untouched_files(instance: &mut Instance, project: &Project) -> Result<Option<ResourceAny>> {
    if !project.use_cache {
        survey_cache::forget(instance.disk());
        return Ok(None);
    }
    let bytes = survey_cache::read(instance.disk());
    let Some(known) = survey_cache::check(instance.disk(), &project.root, &bytes) else { return Ok(None) };
    let api = instance.api.nightward_engine_inspect().survey();
    let Some(survey) = api.call_for_unmoved_run(&mut instance.store, known.run_id)?? else { return Ok(None) };
    show_newly_tracked(instance, project, survey, &known.files).map(|()| Some(survey))
}

fn of_each_file(instance: &mut Instance, project: &Project) -> Result<ResourceAny> {
    let began = SystemTime::now();
    let survey = instance.api.nightward_engine_inspect().survey().call_for_last_run(&mut instance.store)??;
    let shown = complete(instance, &project.root, survey)?;
    if shown.files.len() >= survey_cache::LEAST_FILES
        && let Some(id) =
            instance.api.nightward_engine_inspect().survey().call_unmoved_run(&mut instance.store, survey)?
    {
        survey_cache::remember(instance.disk(), &project.root, &id, &shown, began);
    }
    show_newly_tracked(instance, project, survey, &shown.paths()).map(|()| survey)
}

fn show_newly_tracked(instance: &mut Instance, project: &Project, survey: ResourceAny, watched: &[&str]) -> Result<()> {
    let written = tracked::written_since_the_run(instance.disk(), project, watched);
    Ok(instance.api.nightward_engine_inspect().survey().call_observe_tracked(&mut instance.store, survey, &written)?)
}

fn show_installations(
    instance: &mut Instance,
    project: &Project,
    survey: ResourceAny,
    began: Option<SystemTime>,
) -> Result<()> {
    let (api, store) = (instance.api.nightward_engine_inspect().survey(), &mut instance.store);
    let installations = api.call_installations(&mut *store, survey)??;
    let found: Vec<_> = installations.iter().map(|place| packages::observe(&project.root, place, began)).collect();
    Ok(api.call_observe_installations(store, survey, &found)?)
}

pub fn list_all(root: &Path, paths: &[impl AsRef<Path> + Sync]) -> Vec<Listing> {
    cores::map(paths, FOLDERS_OF_A_THREAD, |path| list(&root.join(path)))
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

/// None for what is not a file.
pub fn stamps(root: &Path, paths: &[&str]) -> Vec<Option<Stamp>> {
    let stamp = |path: &&str| Some(Stamp::of(&fs::metadata(root.join(path)).ok().filter(fs::Metadata::is_file)?));
    cores::map(paths, FILES_OF_A_THREAD, stamp)
}

fn observe(path: &Path, stamp: Option<&Stamp>, peek: bool, cache: &SharedCache) -> Option<Observation> {
    let Some(stamp) = stamp else {
        let digest = sha256(slashed(&fs::read_link(path).ok()?).as_bytes());
        return Some(Observation { digest, stamp: String::new(), head: Vec::new() });
    };
    let mut head = Vec::new();
    if peek {
        File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).ok()?;
    }
    let digest = cache.digest(path, stamp).unwrap_or_else(|_| format!("unreadable {}", stamp.text()));
    Some(Observation { digest, stamp: stamp.text(), head })
}
