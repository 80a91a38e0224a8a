//! `doctor`, and the two captures of `doctor --twice`.

use std::fs;
use std::io::Write;
use std::time::Duration;

use nightward_runtime::inspect::Selection;
use nightward_runtime::types::{ConfigFile, Style};
use nightward_runtime::{Context, Error, ErrorKind, Project, Result};

use super::run::interrupted;
use crate::suites::Tests;
use crate::{Exit, args, output};

fn selection(args: &args::Doctor) -> Selection {
    Selection { names: args.names.clone(), groups: args.groups.clone(), causes: Vec::new() }
}

pub fn doctor(project: &Project, args: &args::Doctor) -> Result<Exit> {
    output::print(&project.inspect()?.doctor(&selection(args))?);
    Ok(Exit::Fine)
}

pub fn doctor_twice(project: &Project, args: &args::Doctor) -> Result<Exit> {
    let diagnosis = project.probe_twice(&selection(args), |round, shard_folder| {
        // So that a clock that is read in whole seconds is seen to move.
        std::thread::sleep(Duration::from_secs(round as u64));
        output::say(Style::Heading, format!("Capture {} of 2", round + 1));
        let seed = (round + 1).to_string();
        let tests = Tests { suites: &[], arguments: args.path.as_slice() };
        let ended = tests
            .run(project, shard_folder, &[("NIGHTWARD_PROBE", "1"), ("PYTHONHASHSEED", &seed)])?
            .ok_or_else(interrupted)?;
        if let code @ (..0 | 2..) = ended.pytest_exit_code {
            return Err(Error::new(ErrorKind::NoRun, format!("pytest exited with code {code}"))
                .hint("fix what it reported, then try again"));
        }
        if ended.pytest_exit_code != 0 || ended.suites.iter().any(|suite| suite.exit_code != 0) {
            output::warn("some tests failed, so their values may be missing from the comparison");
        }
        Ok(())
    })?;
    output::print(&[vec![vec![]], diagnosis.lines].concat());
    if args.write && !diagnosis.rules.is_empty() {
        let path = append_rules(project, &diagnosis.rules)?;
        output::print(&[vec![]]);
        output::say(
            Style::Good,
            format!(
                "The rules for what varied are now in {path}. Run `nightward run`; a person reviews them as the policy."
            ),
        );
    }
    Ok(Exit::Fine)
}

/// Appending leaves the comments and the layout as they are.
fn append_rules(project: &Project, rules: &str) -> Result<String> {
    let path = project.config_path.clone().unwrap_or_else(|| project.store.with_file_name("pyproject.toml"));
    let before = project.config()?.map(|config| config.text).unwrap_or_default();
    let addition = match before.chars().last() {
        None => rules.trim_start().to_owned(),
        Some('\n') => rules.to_owned(),
        Some(_) => format!("\n{rules}"),
    };
    let addition = if before.contains("\r\n") { addition.replace('\n', "\r\n") } else { addition };
    let after = ConfigFile { path: project.relative(&path), text: before + &addition };
    project.settings_of(Some(&after)).map_err(|error| {
        error.hint("nothing was written; the file keeps its rules inline, so add the ones above by hand")
    })?;
    let mut draft =
        tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).could_not(format!("write {}", after.path))?;
    let mut replace = || {
        let permissions = fs::File::options().create(true).append(true).open(&path)?.metadata()?.permissions();
        draft.write_all(after.text.as_bytes())?;
        draft.as_file().set_permissions(permissions)?;
        fs::rename(draft.path(), fs::canonicalize(&path)?)
    };
    replace().could_not(format!("write {}", after.path))?;
    Ok(after.path)
}
