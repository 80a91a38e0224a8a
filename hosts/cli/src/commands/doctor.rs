//! `doctor`, and the captures of `doctor --twice`.

use std::path::Path;
use std::time::{Duration, Instant};

use nightward_runtime::inspect::{Diagnosis, Selection};
use nightward_runtime::types::Style;
use nightward_runtime::{Context, Error, ErrorKind, Project, Result};

use super::run::interrupted;
use crate::suites::{Ended, Tests};
use crate::{Exit, args, config_file, output};

/// A set of two items keeps its order through this many further rounds less than once in a hundred times.
const QUIET_ROUNDS: u32 = 7;
/// No further round starts after this.
const PATIENCE: Duration = Duration::from_secs(600);
/// 398 days, 3 hours and 17 minutes, which gives another year, month, day, weekday, hour and minute.
const CLOCK_SHIFT_SECONDS: &str = "34399020";

fn selection(args: &args::Doctor) -> Selection {
    Selection { names: args.names.clone(), groups: args.groups.clone(), causes: Vec::new() }
}

pub fn doctor(project: &Project, args: &args::Doctor) -> Result<Exit> {
    output::print(&project.inspect()?.doctor(&selection(args))?);
    Ok(Exit::Fine)
}

pub fn doctor_twice(project: &Project, args: &args::Doctor) -> Result<Exit> {
    let diagnosis = capture_until_quiet(project, args)?;
    output::print(&[vec![vec![]], diagnosis.lines].concat());
    if args.write && !diagnosis.rules.is_empty() {
        let path = config_file::append(project, "pyproject.toml", &diagnosis.rules)?;
        output::print(&[vec![]]);
        output::say(
            Style::Good,
            format!("These rules are now in {path}. Run `nightward run`; a person reviews them as the policy."),
        );
    }
    Ok(Exit::Fine)
}

fn capture_until_quiet(project: &Project, args: &args::Doctor) -> Result<Diagnosis> {
    let (mut probes, began) = (project.probes()?, Instant::now());
    let tests = Tests { suites: &[], arguments: args.path.as_slice() };
    capture(project, &tests, &probes.add_round()?, 1)?;
    // So that a clock that is read in whole seconds is seen to move.
    std::thread::sleep(Duration::from_secs(1));
    capture(project, &tests, &probes.add_round()?, 2)?;
    let mut rounds = 2;
    if args.rounds > rounds {
        rounds += 1;
        output::say(Style::Heading, format!("Capture {rounds}, with the clock set to another day"));
        let variables = [("NIGHTWARD_CLOCK_SHIFT", CLOCK_SHIFT_SECONDS)];
        run(project, &tests, &probes.add_another_day()?, &variables, true)?;
    }
    let mut found = probes.diagnose(&selection(args))?;
    let mut quiet = if found.findings == 0 { rounds - 1 } else { 0 };
    while quiet < QUIET_ROUNDS && rounds < args.rounds && began.elapsed() < PATIENCE {
        rounds += 1;
        capture(project, &tests, &probes.add_round()?, rounds)?;
        let earlier = std::mem::replace(&mut found, probes.diagnose(&selection(args))?);
        let is_same = found.findings == earlier.findings && found.diagnosis.rules == earlier.diagnosis.rules;
        quiet = if is_same { quiet + 1 } else { 0 };
    }
    if quiet < QUIET_ROUNDS {
        output::warn(&format!("stopped after {rounds} captures, so noise that is rare may have been missed"));
    }
    Ok(found.diagnosis)
}

/// Only the first round shows what the tests print.
fn capture(project: &Project, tests: &Tests, shards: &Path, round: u32) -> Result<()> {
    output::say(Style::Heading, format!("Capture {round}"));
    let ended = run(project, tests, shards, &[], round > 1)?;
    if let code @ (..0 | 2..) = ended.pytest_exit_code {
        return Err(Error::new(ErrorKind::NoRun, format!("pytest exited with code {code}"))
            .hint("fix what it reported, then try again"));
    }
    if ended.pytest_exit_code != 0 || ended.suites.iter().any(|suite| suite.exit_code != 0) {
        output::warn("some tests failed, so their values may be missing from the comparison");
    }
    Ok(())
}

fn run(project: &Project, tests: &Tests, shards: &Path, variables: &[(&str, &str)], is_silent: bool) -> Result<Ended> {
    let seed = crate::suites::new_hash_seed();
    let variables = [&[("NIGHTWARD_PROBE", "1"), ("PYTHONHASHSEED", &seed)], variables].concat();
    let log = if is_silent { Some(tempfile::tempfile().could_not("create a temporary file")?) } else { None };
    tests.run_into(project, shards, &variables, log.as_ref())?.ok_or_else(interrupted)
}
