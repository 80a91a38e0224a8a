//! `init --record`, and the repeat by which a run tells new calls that vary from steady ones.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;

use nightward_runtime::capture::Repeat;
use nightward_runtime::inspect::Selection;
use nightward_runtime::types::Style;
use nightward_runtime::{Context, Error, ErrorKind, Project, Result, Run};
use serde_json::Value;

use super::review::{self, usual_options};
use super::run::{self, interrupted};
use crate::suites::{Tests, new_hash_seed};
use crate::{Exit, child, config_file, output, pytest};

pub fn first_gate(project: &Project) -> Result<Exit> {
    if project.recorder(false)?.recorded_functions()?.is_empty() {
        output::say(Style::Heading, "Finding the functions that the tests call");
        let functions = propose(project)?;
        let path = config_file::set_list(project, "record", &functions)?;
        output::say(Style::Plain, format!("wrote {path}, to record {}", functions.join(", ")));
    }
    let project = &project.with_config_afresh()?;
    output::say(Style::Heading, "Recording their calls");
    let mut inspection = run::whole(project, &[])?;
    let everything = Selection { names: Vec::new(), groups: Vec::new(), causes: Vec::new() };
    review::show(project, &mut inspection, &usual_options(project, everything)?)?;
    let status: Value = serde_json::from_str(&inspection.status_json()?).unwrap_or_default();
    let count = |key: &str| status["calls"][key].as_u64().unwrap_or_default();
    let share = (100 * count("lines_run")).checked_div(count("code_lines"));
    let share = share.map(|percent| format!(", which run {percent}% of the project's {} lines", count("code_lines")));
    output::print(&[vec![]]);
    output::say(
        Style::Heading,
        format!("Guarded once approved: {} behaviors{}", count("behaviors"), share.unwrap_or_default()),
    );
    if count("varying") + count("over_cap") > 0 {
        output::say(
            Style::Plain,
            format!(
                "calls not recorded: {} that vary from run to run, {} over the limit for one function",
                count("varying"),
                count("over_cap")
            ),
        );
    }
    let incomplete = inspection.verdict()?.incomplete_because;
    for reason in &incomplete {
        output::say(Style::Warning, format!("incomplete: {reason}"));
    }
    output::say(
        Style::Plain,
        "next: a person accepts these with `nightward approve --all`, and commits the store and the configuration",
    );
    Ok(if incomplete.is_empty() { Exit::Fine } else { Exit::No })
}

fn propose(project: &Project) -> Result<Vec<String>> {
    let folder = tempfile::tempdir().could_not("create a temporary folder")?;
    let file = folder.path().join("proposal.json");
    let mut command = pytest::plain_command(project)?;
    command.current_dir(&project.root).env("NIGHTWARD_PROPOSE", &file).env("NIGHTWARD_ROOT", &project.root);
    let exit_code = child::run(command.env_remove("NIGHTWARD_SHARD_DIR"))?.ok_or_else(interrupted)?;
    let proposal = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Vec<String>>(&bytes).ok());
    if proposal.is_none() {
        pytest::require_plugin(project, 1, folder.path())?;
    }
    let refuse = |problem: String, hint: &str| Err(Error::new(ErrorKind::NoRun, problem).hint(hint));
    match proposal.filter(|functions| !functions.is_empty()) {
        _ if !matches!(exit_code, 0 | 1) => {
            refuse(format!("pytest exited with code {exit_code}"), "fix what it reported, then try again")
        }
        Some(functions) => Ok(functions),
        None => refuse(
            "the tests call no public function of the project".into(),
            "list functions under `record` in the configuration, or capture values with `behavior`",
        ),
    }
}

/// Runs the tests that made new calls once more.
pub fn repeat(project: &Project, run: &mut Run) -> Result<()> {
    for Repeat { suite, tests } in run.tests_to_repeat()? {
        let files: BTreeSet<_> = tests.iter().map(|id| id.split("::").next().unwrap_or(id)).collect();
        output::say(Style::Faint, "running the tests that made new calls once more, to see which of those vary");
        let files: Vec<OsString> = files.into_iter().map(|file| project.root.join(file).into()).collect();
        // A suite's command names its own tests.
        let again = Tests { suites: suite.as_slice(), arguments: if suite.is_some() { &[] } else { &files } };
        let (shards, log) = (tempfile::tempdir(), tempfile::tempfile());
        let (shards, log) = shards.and_then(|shards| Ok((shards, log?))).could_not("create a temporary file")?;
        let variables = [("NIGHTWARD_REPEAT", "1"), ("PYTHONHASHSEED", &new_hash_seed())];
        again.run_into(project, shards.path(), &variables, Some(&log))?.ok_or_else(interrupted)?;
        run.add_repeat(shards.path())?;
    }
    Ok(())
}
