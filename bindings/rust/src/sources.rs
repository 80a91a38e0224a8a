//! Shows the engine the project's files: walks where it says, and hashes what it asks for.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::thread;

use walkdir::{DirEntry, WalkDir};
use wasmtime::component::ResourceAny;

use crate::disk::{SharedCache, Stamp};
use crate::inspect::{Observation, Walk, Wanted};
use crate::instance::Instance;
use crate::project::slashed;
use crate::{Result, git, sha256};

const HEAD_BYTES: u64 = 256;
/// Fewer files are not worth another thread.
const LEAST_SHARE: usize = 1000;

/// Completes a survey, and returns the files that it asked for.
pub fn complete(instance: &mut Instance, root: &Path, survey: ResourceAny) -> Result<Vec<Wanted>> {
    let (api, store) = (instance.api.nightward_engine_inspect().survey(), &mut instance.store);
    let found = walk(root, &api.call_walk(&mut *store, survey)?);
    let wanted = api.call_select(&mut *store, survey, &found)?;
    let cache = &store.data().disk.cache;
    let tracked = LazyCell::new(|| HashSet::<String>::from_iter(git::tracked_in(root, ".")));
    let counts = |file: &Wanted| !file.only_if_tracked || tracked.contains(&file.path);
    let look =
        |(file, stamp): (&Wanted, _)| counts(file).then(|| observe(&root.join(&file.path), stamp, file.peek, cache))?;
    let observations: Vec<_> = wanted.iter().zip(stamps(root, &wanted)).map(look).collect();
    api.call_observe(store, survey, &observations)?;
    Ok(wanted)
}

pub fn of_last_run(instance: &mut Instance, root: &Path) -> Result<ResourceAny> {
    let survey = instance.api.nightward_engine_inspect().survey().call_for_last_run(&mut instance.store)??;
    complete(instance, root, survey)?;
    Ok(survey)
}

fn walk(root: &Path, rules: &Walk) -> Vec<String> {
    let relative = |entry: &DirEntry| slashed(entry.path().strip_prefix(root).unwrap_or(entry.path()));
    let is_skipped = |entry: &DirEntry| {
        rules.skip_names.iter().any(|name| entry.file_name() == name.as_str())
            || rules.skip_paths.contains(&relative(entry))
            || rules.skip_markers.iter().any(|marker| entry.path().join(marker).exists())
    };
    let mut found = Vec::new();
    for start in &rules.roots {
        let entries = WalkDir::new(root.join(start)).follow_links(true).into_iter();
        let entries =
            entries.filter_entry(|entry| entry.depth() == 0 || !entry.file_type().is_dir() || !is_skipped(entry));
        // What cannot be listed, such as a broken link, cannot be imported either.
        found.extend(entries.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| relative(&entry)));
    }
    // The engine sorts them, which is quick if they are sorted.
    found.sort_unstable();
    found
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
