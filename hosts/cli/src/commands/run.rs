//! The commands that give a new verdict.

use nightward_runtime::types::Style;
use nightward_runtime::{
    Base, EditOptions, Error, ErrorKind, Inspection, Project, Result, Run, RunOptions, git, suite_folder,
};

use super::init::warn_about_ignored_files;
use super::record;
use crate::discovery::Discovery;
use crate::outlines::ProjectOutliner;
use crate::suites::{self, Tests};
use crate::{Exit, args, judging, output};

pub fn run(project: &Project, args: &args::Run) -> Result<Exit> {
    let part = args.shard.or(args.shard_out.as_ref().map(|_| (1, 1)));
    let base = match (&args.from, &args.base) {
        (Some(commit), _) => {
            Some(Base { commit: git::commit_of(&project.root, commit)?, name: "the task's start".into() })
        }
        (None, Some(reference)) => Some(base(project, Some(reference))?),
        (None, None) => base(project, None).ok(),
    };
    let tests = Tests { suites: &args.suites, arguments: &args.pytest };
    let request = Request { judging: &args.judging, tests, part, base, only_changed: args.changed, variables: &[] };
    let (mut run, has_failed) = capture(project, request)?;
    if let Some(folder) = &args.shard_out {
        run.export(folder)?;
    }
    let exit = if args.no_summary {
        let mut inspection = judging::settle(project, project.inspect()?)?;
        write_report(&mut inspection);
        exit_of(&mut inspection)?
    } else {
        conclude(project, project.inspect()?)?
    };
    // A job of a matrix may rightly capture nothing. Whether the whole is complete is for `merge` to say.
    Ok(if part.is_some() && !has_failed { Exit::Fine } else { exit })
}

/// What a command asks of a run.
pub struct Request<'a> {
    pub judging: &'a args::Judging,
    pub tests: Tests<'a>,
    pub part: Option<(u32, u32)>,
    pub base: Option<Base>,
    pub only_changed: bool,
    /// For the test processes.
    pub variables: &'a [(&'a str, &'a str)],
}

/// Runs all tests for another command, which says what came of it.
pub fn whole(project: &Project, variables: &[(&str, &str)]) -> Result<Inspection> {
    let (judging, tests) = (&args::Judging::default(), Tests { suites: &[], arguments: &[] });
    let request =
        Request { judging, tests, part: None, base: base(project, None).ok(), only_changed: false, variables };
    let _run = capture(project, request)?;
    judging::settle(project, project.inspect()?)
}

pub fn base(project: &Project, reference: Option<&str>) -> Result<Base> {
    Ok(Base { commit: git::base_commit(&project.root, reference)?, name: reference.unwrap_or("HEAD").into() })
}

/// Runs the tests to the end. Returns the run, which still holds the lock, and whether any failed.
pub fn capture(project: &Project, request: Request) -> Result<(Run, bool)> {
    let Request { judging, tests, part, base, only_changed, variables } = request;
    let carry_under = if only_changed { Some(tests.command_line(project)) } else { None };
    let edit = EditOptions { base, carry_under, outliner: &ProjectOutliner(project) };
    let begin = || project.begin_with(RunOptions { part, ..judging.for_run("nightward run") }, Some(&edit));
    let mut run = begin()?;
    warn_about_the_project(project)?;
    if run.is_renewed() {
        return Ok((run, false));
    }
    let has_failed = run_tests(project, &mut run, &tests, variables)?;
    if run.remember(edit.outliner)? {
        return Ok((run, has_failed));
    }
    output::say(Style::Plain, "these tests share state or files with tests that were carried over, so all of them run");
    drop(run);
    let mut run = begin()?;
    let has_failed = run_tests(project, &mut run, &tests, variables)?;
    run.remember(edit.outliner)?;
    Ok((run, has_failed))
}

fn warn_about_the_project(project: &Project) -> Result<()> {
    for text in &project.settings()?.warnings {
        output::warn(text);
    }
    warn_about_ignored_files(project);
    if let Some(trouble) = git::trouble(&project.root) {
        output::warn(&format!(
            "only edits to known types of file will make this run stale, as if there were no git, because {trouble}"
        ));
    }
    Ok(())
}

/// Whether any failed.
fn run_tests(project: &Project, run: &mut Run, tests: &Tests, variables: &[(&str, &str)]) -> Result<bool> {
    // An interrupted run is left unfinished, and so stale.
    let ended = run.or_abandon(|run| run.beside_reading(|folder| tests.run(project, folder, variables)))?;
    let ended = ended.ok_or_else(interrupted)?;
    let has_failed = ended.pytest_exit_code == 1 || ended.suites.iter().any(|suite| suite.exit_code != 0);
    if matches!(ended.pytest_exit_code, 0 | 1) {
        run.or_abandon(|run| record::repeat(project, run))?;
    }
    if ended.suites.iter().any(|suite| recorded_nothing(run, &suite.name)) {
        Discovery::of(project).missing_lines(false).into_iter().for_each(|line| output::say(Style::Warning, line));
    }
    for suite in ended.suites {
        run.add_suite(suite);
    }
    run.finish(ended.pytest_exit_code).map(|()| has_failed)
}

fn recorded_nothing(run: &Run, suite: &str) -> bool {
    suite_folder(run.shard_folder(), suite).is_ok_and(|folder| !suites::has_shards(&folder))
}

pub fn interrupted() -> Error {
    Error::new(ErrorKind::NoRun, "interrupted, and the tests were stopped").hint("run the command again")
}

pub fn merge(project: &Project, args: &args::Merge) -> Result<Exit> {
    let mut run = project.begin(args.judging.for_run("nightward merge"))?;
    run.or_abandon(|run| args.folders.iter().try_for_each(|folder| run.import(folder)))?;
    run.finish(0)?;
    conclude(project, project.inspect()?)
}

pub fn report(project: &Project) -> Result<Exit> {
    let lock = project.lock()?;
    conclude(project, project.rebind(&lock)?)
}

fn conclude(project: &Project, inspection: Inspection) -> Result<Exit> {
    let inspection = &mut judging::settle(project, inspection)?;
    // First, so that one reading of the changed values serves both.
    write_report(inspection);
    output::print(&[vec![]]);
    output::name_store(project);
    output::print(&inspection.explained_summary()?);
    exit_of(inspection)
}

fn exit_of(inspection: &mut Inspection) -> Result<Exit> {
    Ok(if inspection.verdict()?.incomplete_because.is_empty() { Exit::Fine } else { Exit::No })
}

pub fn summarize(inspection: &mut Inspection) -> Result<()> {
    output::print(&inspection.summary()?);
    write_report(inspection);
    Ok(())
}

/// The verdict stands without the file, so failing to write it does not fail the command.
pub fn write_report(inspection: &mut Inspection) {
    if let Err(error) = inspection.write_report() {
        output::warn(&format!("report.json was not written: {}", error.message));
    }
}
