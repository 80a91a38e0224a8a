//! Has Python outline the changed files, and the unchanged ones that read what changed.

use std::path::Path;

use nightward_runtime::compare::{FileRole, OutlinedFile};
use nightward_runtime::{Comparison, Result};

use super::checkout::Checkout;
use crate::outlines::of_python;

pub fn of_changed_code(python: &Path, checkout: &Checkout) -> Result<Vec<OutlinedFile>> {
    let versions =
        |path: &String| [checkout.of_base(path), Some(checkout.top.join(path))].map(|it| it.filter(|it| it.is_file()));
    let paths = checkout.changed_as(FileRole::Code);
    let mut outlines =
        of_python(python, &[], &paths.iter().flat_map(versions).flatten().collect::<Vec<_>>())?.into_iter();
    let outlined = |path: String| {
        let [before, now] = versions(&path).map(|file| file.and_then(|_| outlines.next()));
        OutlinedFile { path, before, now }
    };
    Ok(paths.into_iter().map(outlined).collect())
}

pub fn add_readers(python: &Path, checkout: &Checkout, comparison: &mut Comparison) -> Result<()> {
    let is_unchanged_code =
        |(path, role): &(&String, &FileRole)| **role == FileRole::Code && !checkout.changed.contains_key(*path);
    let unread = checkout.files.iter().filter(is_unchanged_code).map(|(path, _)| path.clone()).collect();
    let (wanted_names, may_read) = (Comparison::wanted_names, Comparison::may_read);
    nightward_runtime::add_readers(comparison, &checkout.top, unread, wanted_names, may_read, |comparison, paths| {
        let outlines = of_python(python, &[], &paths.iter().map(|path| checkout.top.join(path)).collect::<Vec<_>>())?;
        comparison.add_readers(&paths.into_iter().zip(outlines).collect::<Vec<_>>())
    })
}
