//! Has Python outline the changed files, and the unchanged ones that read what changed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nightward_runtime::compare::{FileRole, OutlinedFile};
use nightward_runtime::{Comparison, Result, git};

use super::checkout::Checkout;

fn outline(python: &Path, checkout: &Checkout, files: &[PathBuf]) -> Result<Vec<String>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mut command = Command::new(python);
    // Not in the project, whose modules could hide the standard library's.
    command.args(["-B", "-m", "nightward._compare.outline"]).current_dir(checkout.base_folder.join(".."));
    let paths: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    let output = git::output_of(&mut command, serde_json::json!(paths).to_string().as_bytes()).map_err(|error| {
        error.hint(
            "install nightward in the environment of the project's tests, or name that Python in NIGHTWARD_PYTHON",
        )
    })?;
    Ok(String::from_utf8_lossy(&output).lines().map(str::to_owned).collect())
}

pub fn of_changed_code(python: &Path, checkout: &Checkout) -> Result<Vec<OutlinedFile>> {
    let versions =
        |path: &String| [checkout.of_base(path), Some(checkout.top.join(path))].map(|it| it.filter(|it| it.is_file()));
    let paths = checkout.changed_as(FileRole::Code);
    let mut outlines =
        outline(python, checkout, &paths.iter().flat_map(versions).flatten().collect::<Vec<_>>())?.into_iter();
    let outlined = |path: String| {
        let [before, now] = versions(&path).map(|file| file.and_then(|_| outlines.next()));
        OutlinedFile { path, before, now }
    };
    Ok(paths.into_iter().map(outlined).collect())
}

pub fn add_readers(python: &Path, checkout: &Checkout, comparison: &mut Comparison) -> Result<()> {
    let is_unchanged_code =
        |(path, role): &(&String, &FileRole)| **role == FileRole::Code && !checkout.changed.contains_key(*path);
    let mut unread: Vec<_> = checkout.files.iter().filter(is_unchanged_code).map(|(path, _)| path.clone()).collect();
    loop {
        let names: BTreeSet<_> = comparison.wanted_names()?.into_iter().collect();
        if names.is_empty() {
            return Ok(());
        }
        let holds_a_name = |path: &mut String| {
            let bytes = fs::read(checkout.top.join(path)).unwrap_or_default();
            String::from_utf8_lossy(&bytes)
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| names.contains(word))
        };
        let paths: Vec<_> = unread.extract_if(.., holds_a_name).collect();
        let outlines =
            outline(python, checkout, &paths.iter().map(|path| checkout.top.join(path)).collect::<Vec<_>>())?;
        comparison.add_readers(&paths.into_iter().zip(outlines).collect::<Vec<_>>())?;
    }
}
