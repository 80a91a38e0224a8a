//! Shows the engine the edit that a run checks: what git says has changed, and its outlines.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::edit::{ChangedFile, Language, Version};
use crate::instance::Instance;
use crate::project::slashed;
use crate::{Context, Project, Result, git};

/// A larger file is taken whole, and not by its lines.
const MOST_TEXT_BYTES: usize = 4 << 20;

/// What an edit is measured from.
pub struct Base {
    /// For people.
    pub name: String,
    pub commit: String,
}

/// Asks a language's own tools. Each answer is none where they are missing, or fail.
pub trait Outliner {
    /// `near` is a file of the project, from which those tools can be found.
    fn statements(&self, language: Language, near: &Path, files: &[PathBuf]) -> Option<Vec<String>>;
    fn functions(&self, files: &[PathBuf]) -> Option<Vec<String>>;
}

pub struct EditOptions<'a> {
    /// None leaves the reach unknown.
    pub base: Option<Base>,
    /// For `run --changed`: any text that changes with the test command, or with the folder that it starts in.
    pub carry_under: Option<String>,
    pub outliner: &'a dyn Outliner,
}

/// Hands `outline` each file of `unread` that may read a wanted name, until no more names are wanted.
pub fn add_readers<Engine>(
    engine: &mut Engine,
    folder: &Path,
    mut unread: Vec<String>,
    wanted_names: impl Fn(&mut Engine) -> Result<Vec<String>>,
    may_read: impl Fn(&mut Engine, &[u8]) -> Result<bool>,
    outline: impl Fn(&mut Engine, Vec<String>) -> Result<()>,
) -> Result<()> {
    while !wanted_names(engine)?.is_empty() {
        let mut readers = Vec::new();
        for path in std::mem::take(&mut unread) {
            let source = fs::read(folder.join(&path)).unwrap_or_default();
            if may_read(engine, &source)? { readers.push(path) } else { unread.push(path) }
        }
        outline(engine, readers)?;
    }
    Ok(())
}

/// A file of the project, and where the version to outline is.
struct Wanted {
    path: String,
    file: PathBuf,
}

fn outline(
    instance: &mut Instance,
    root: &Path,
    outliner: &dyn Outliner,
    wanted: &[Wanted],
) -> Result<Vec<Option<String>>> {
    let paths: Vec<_> = wanted.iter().map(|it| it.path.clone()).collect();
    let languages = instance.api.nightward_engine_edit().call_languages(&mut instance.store, &paths)?;
    let mut outlines = vec![None; wanted.len()];
    for language in [Language::Python, Language::Javascript] {
        let positions: Vec<_> = (0..wanted.len()).filter(|&at| languages[at] == Some(language)).collect();
        let Some(&first) = positions.first() else { continue };
        let files: Vec<_> = positions.iter().map(|&at| wanted[at].file.clone()).collect();
        let answers = outliner.statements(language, &root.join(&paths[first]), &files).unwrap_or_default();
        for (at, answer) in positions.into_iter().zip(answers) {
            outlines[at] = Some(answer);
        }
    }
    Ok(outlines)
}

/// By the path from the project root: the base's bytes of each file that differs, if it has that file.
fn edited_files(project: &Project, commit: &str) -> Result<BTreeMap<String, Option<Vec<u8>>>> {
    let top = git::checkout_of(&project.root).unwrap_or(&project.root);
    let store = project.store.strip_prefix(top).ok().map(slashed);
    let mut suspects = git::working_files(top, commit, store.as_deref())?.suspects;
    suspects.retain(|path| !path.contains(['\n', '\r']) && !top.join(path).is_dir());
    let blobs = git::read_blobs(top, suspects.iter().map(|path| format!("{commit}:{path}")))?;
    let differs = |(path, before): &(&String, Option<Vec<u8>>)| {
        let Some(before) = before else { return true };
        let now = fs::read_link(top.join(path)).map(|target| slashed(&target).into_bytes());
        now.or_else(|_| fs::read(top.join(path))).map_or(true, |now| !git::have_same_lines(before, &now))
    };
    let edited = suspects.iter().zip(blobs).filter(differs);
    Ok(edited.map(|(path, before)| (project.relative(&top.join(path)), before)).collect())
}

fn version(bytes: &[u8]) -> Version {
    let is_text = bytes.len() <= MOST_TEXT_BYTES && !bytes.contains(&0);
    Version { text: if is_text { String::from_utf8_lossy(bytes).into_owned() } else { String::new() }, outline: None }
}

/// Where git cannot tell what has changed, nothing is saved, which leaves the reach unknown.
pub(crate) fn trace(instance: &mut Instance, project: &Project, base: &Base, outliner: &dyn Outliner) -> Result<()> {
    let Ok(mut edited) = edited_files(project, &base.commit) else { return Ok(()) };
    let api = |instance: &Instance| instance.api.nightward_engine_edit().clone();
    let tracing = api(instance).tracing().call_open(&mut instance.store, &base.name, &base.commit)??;
    let paths: Vec<_> = edited.keys().cloned().collect();
    let paths = api(instance).tracing().call_select(&mut instance.store, tracing, &paths)?;

    let scratch = tempfile::tempdir().could_not("create a temporary folder")?;
    let (mut files, mut wanted) = (Vec::new(), Vec::new());
    for (index, path) in paths.into_iter().enumerate() {
        let (before, file) = (edited.remove(&path).flatten(), project.root.join(&path));
        if let Some(bytes) = &before {
            // The ending of its name tells an outliner the syntax.
            let copy = scratch.path().join(index.to_string()).join(file.file_name().unwrap_or_default());
            let written = fs::create_dir(scratch.path().join(index.to_string())).and_then(|()| fs::write(&copy, bytes));
            written.could_not("write a temporary file")?;
            wanted.push(Wanted { path: path.clone(), file: copy });
        }
        let now = fs::read(&file).ok().as_deref().map(version);
        if now.is_some() {
            wanted.push(Wanted { path: path.clone(), file });
        }
        files.push(ChangedFile { path, before: before.as_deref().map(version), now });
    }
    let versions = files.iter_mut().flat_map(|file| [&mut file.before, &mut file.now]).flatten();
    for (version, outline) in versions.zip(outline(instance, &project.root, outliner, &wanted)?) {
        version.outline = outline;
    }
    api(instance).tracing().call_take_files(&mut instance.store, tracing, &files)?;

    let unread = api(instance).tracing().call_possible_readers(&mut instance.store, tracing)?;
    let wanted_names =
        |instance: &mut Instance| Ok(api(instance).tracing().call_wanted_names(&mut instance.store, tracing)?);
    let may_read = |instance: &mut Instance, source: &[u8]| {
        Ok(api(instance).tracing().call_may_read(&mut instance.store, tracing, source)?)
    };
    add_readers(instance, &project.root, unread, wanted_names, may_read, |instance, paths| {
        let wanted: Vec<_> = paths.into_iter().map(|path| Wanted { file: project.root.join(&path), path }).collect();
        let outlines = outline(instance, &project.root, outliner, &wanted)?;
        let readers: Vec<_> =
            wanted.into_iter().zip(outlines).filter_map(|(it, outline)| Some((it.path, outline?))).collect();
        Ok(api(instance).tracing().call_add_readers(&mut instance.store, tracing, &readers)?)
    })?;
    api(instance).tracing().call_save(&mut instance.store, tracing)?
}
