//! `compare`: copies the base and the working tree, runs in them what the engine asks, and prints its answer.
//!
//! `review --blame` runs its trials in such a copy too.

mod blame;
mod checkout;
mod copies;
mod outlines;
mod progress;
mod scratch;
mod sides;
mod tasks;
mod workers;

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use nightward_runtime::compare::{Conclusion, DataFile, FileRole, Setup};
use nightward_runtime::types::ConfigFile;
use nightward_runtime::{Comparison, Context, Error, ErrorKind, Project, Result, git};

pub use self::blame::blame;
use self::checkout::{Checkout, from_top};
use self::scratch::Scratch;
use self::sides::Sides;
use crate::{Exit, args, output, pytest};

/// The words of a larger data file are not tried as inputs.
const MOST_DATA_BYTES: u64 = 1 << 20;

pub fn compare(project: &Project, args: &args::Compare) -> Result<Exit> {
    let top = checkout::top_of(project)?;
    let project = &from_python_root(project, &top)?;
    let (reference, arguments) = reference_and_arguments(&top, args);
    if let Some(word) =
        reference.filter(|word| git::commit_of(&top, "HEAD").is_ok() && git::commit_of(&top, word).is_err())
    {
        return Err(Error::new(ErrorKind::BadSelection, format!("`{word}` is neither a commit nor a test path"))
            .hint("check its spelling, or fetch it"));
    }
    let base = match &args.from {
        Some(commit) => git::commit_of(&top, commit)?,
        None => git::base_commit(&top, reference)?,
    };
    let selection = pytest::Selection::parse(project, &arguments)?;
    args.keep.as_deref().map(read_kept).transpose()?;

    // What is kept for the screens is a by-product, so a store that cannot be read or written is no failure.
    let code_digest = project.code_digest().ok().flatten();
    let scratch = Scratch::new()?;
    let checkout = Checkout::survey(top, &base, project, &scratch)?;
    let python = pytest::python(project);
    let root = from_top(&checkout.top, &project.root);
    let setup = Setup {
        base: reference.unwrap_or("HEAD").to_owned(),
        root: if root.is_empty() { root } else { root + "/" },
        seed: args.seed,
        config: base_config(project, &checkout)?,
        changed_code: outlines::of_changed_code(&python, &checkout)?,
        changed_data: checkout.changed_as(FileRole::Data).into_iter().map(|path| data_file(&checkout, path)).collect(),
        changed_tests: checkout.changed_as(FileRole::Test),
    };
    let mut comparison = Comparison::open(&scratch.folder("store")?, &setup)?;
    if comparison.has_edits()? {
        outlines::add_readers(&python, &checkout, &mut comparison)?;
        tasks::perform(&mut comparison, &mut Sides::new(project, &checkout, &scratch, selection)?, args.seconds)?;
    }

    if let Some(code_digest) = code_digest {
        let _ = project.keep_comparison(&code_digest, &comparison.json()?);
    }
    match args.format {
        _ if args.json => output::raw(&comparison.json()?),
        Some(format) => output::raw(comparison.render(format.into())?.trim_end()),
        None => _ = output::print(&comparison.summary()?),
    }
    args.keep.as_deref().map(|file| keep(&mut comparison, file)).transpose()?;
    Ok(match comparison.conclusion()? {
        Conclusion::NoneFound => Exit::Fine,
        Conclusion::Differs => Exit::No,
        Conclusion::CouldNotTell => Exit::Trouble,
    })
}

/// With no store to mark the root, a command in a subfolder is meant for the Python project around it.
fn from_python_root(project: &Project, top: &Path) -> Result<Project> {
    const MARKS: [&str; 6] = ["nightward.toml", "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"];
    let mut folders = project.root.ancestors().take_while(|folder| folder.starts_with(top));
    match folders.find(|folder| MARKS.iter().any(|name| folder.join(name).is_file())) {
        Some(root) if root != project.root && !project.store.exists() => Project::locate(root, None),
        _ => Ok(project.clone()),
    }
}

/// The first word is the reference, unless it is no commit and names tests.
fn reference_and_arguments<'a>(top: &Path, args: &'a args::Compare) -> (Option<&'a str>, Vec<OsString>) {
    let names_tests =
        |word: &str| Path::new(word.split("::").next().unwrap_or(word)).exists() && git::commit_of(top, word).is_err();
    match args.reference.as_deref() {
        Some(word) if names_tests(word) => (None, [&[word.into()], &args.pytest[..]].concat()),
        reference => (reference.or(args.base.as_deref()), args.pytest.clone()),
    }
}

fn data_file(checkout: &Checkout, path: String) -> DataFile {
    let is_small = |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_DATA_BYTES);
    let text = |file: Option<PathBuf>| file.filter(is_small).and_then(|file| fs::read_to_string(file).ok());
    let [before, now] = [checkout.of_base(&path), Some(checkout.top.join(&path))].map(text);
    DataFile { path, before: before.unwrap_or_default(), now: now.unwrap_or_default() }
}

fn base_config(project: &Project, checkout: &Checkout) -> Result<Option<ConfigFile>> {
    let Some(path) = &project.config_path else { return Ok(None) };
    let config =
        Project { config_path: checkout.of_base(&from_top(&checkout.top, path)), ..project.clone() }.config()?;
    Ok(config.map(|config| ConfigFile { path: project.relative(path), ..config }))
}

fn read_kept(file: &Path) -> Result<String> {
    if file.extension().is_none_or(|ending| ending != "py") {
        return Err(Error::new(ErrorKind::BadSelection, format!("{} is not a Python file", file.display()))
            .hint("give --keep a test file, such as tests/test_kept.py"));
    }
    if file.exists() {
        fs::read_to_string(file).could_not(format!("read {}", file.display()))
    } else {
        Ok(String::new())
    }
}

/// Appends, so that nothing in the file is lost.
fn keep(comparison: &mut Comparison, file: &Path) -> Result<()> {
    let tests = comparison.kept_tests(&read_kept(file)?)?;
    if tests.is_empty() {
        output::quote("compare:", &format!("there is no new call to keep in {}", file.display()));
        return Ok(());
    }
    let append = || {
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        fs::File::options().create(true).append(true).open(file)?.write_all(tests.as_bytes())
    };
    append().could_not(format!("write {}", file.display()))?;
    output::quote(
        "compare:",
        &format!("kept in {}. `nightward run` captures them, for a person to review", file.display()),
    );
    Ok(())
}
