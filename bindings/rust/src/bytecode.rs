//! Keeps Python from running code that is no longer in its source file.
//!
//! Python and pytest reuse a `.pyc` whose source has the same size and the same whole second of
//! modification. After a quick edit, the tests would run the old code under the new code's digest.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

/// Deletes each cached module that was not written well after its source last changed.
pub fn drop_doubtful<'a>(root: &Path, sources: impl Iterator<Item = &'a str>) {
    let folders: BTreeSet<_> =
        sources.filter(|path| path.ends_with(".py")).filter_map(|path| Path::new(path).parent()).collect();
    for folder in folders.into_iter().map(|folder| root.join(folder)) {
        let cache = folder.join("__pycache__");
        if cache.is_symlink() {
            continue;
        }
        for compiled in fs::read_dir(cache).into_iter().flatten().flatten() {
            let name = compiled.file_name().to_string_lossy().into_owned();
            let Some((module, _)) = name.split_once('.').filter(|_| name.ends_with(".pyc")) else { continue };
            let Ok(source) = fs::metadata(folder.join(format!("{module}.py"))) else { continue };
            let settled = crate::disk::Stamp::of(&source).last_change() + Duration::from_secs(1);
            if compiled.metadata().is_ok_and(|compiled| crate::disk::Stamp::of(&compiled).modified() <= settled) {
                let _ = fs::remove_file(compiled.path());
            }
        }
    }
}
