//! The commands that only read the verdict.

use nightward_runtime::inspect::{Boundary, GateOptions, ReachBase, ReportOptions, Waivers};
use nightward_runtime::{Error, ErrorKind, Inspection, Project, Result, git};

use super::{run, signatures};
use crate::suites::Tests;
use crate::{Exit, args, judging, output};

fn inspect(project: &Project, source: &args::Source) -> Result<Inspection> {
    match &source.bundle {
        Some(file) => Inspection::of_bundle(file),
        None => project.inspect(),
    }
}

pub fn gate(project: &Project, args: &args::Gate) -> Result<Exit> {
    if args.source.bundle.is_none() {
        project.clone().require_store()?;
    }
    if args.judging.rejudge && !args.run {
        return Err(Error::new(ErrorKind::BadSelection, "only a run asks the judge").hint("add --run to --rejudge"));
    }
    let tests = Tests { suites: &[], arguments: args.path.as_slice() };
    // A reference that names nothing is reported with the signatures, below.
    let base = if args.run || args.base.is_some() { run::base(project, args.base.as_deref()).ok() } else { None };
    let reach_base = match (&args.base, &base) {
        (None, _) => ReachBase::Anywhere,
        (Some(_), Some(base)) => ReachBase::Commit(base.commit.clone()),
        (Some(_), None) => ReachBase::Unrelated,
    };
    let request =
        run::Request { judging: &args.judging, tests, part: None, base, only_changed: args.changed, variables: &[] };
    let run = if args.run { Some(run::capture(project, request)?) } else { None };
    let mut inspection = inspect(project, &args.source)?;
    if run.is_some() {
        inspection = judging::settle(project, inspection)?;
        run::write_report(&mut inspection);
    }
    let answer = inspection.gate_with(&GateOptions {
        waivers: Waivers { not_run: args.allow_not_run, skipped: args.allow_skipped },
        require_reach: args.require_reach,
        reach_base,
        explain: args.run,
    })?;
    output::print(&answer.lines);
    let verdict = inspection.verdict()?;
    let exit = match verdict.boundary {
        _ if answer.open => Exit::Fine,
        Boundary::Unknown => Exit::Trouble,
        _ => refuse_conflicts(&verdict.conflicts).max(Exit::No),
    };
    Ok(exit.max(
        args.base.as_ref().map_or(Ok(Exit::Fine), |base| signatures::verify(project, base, args.require_signers))?,
    ))
}

pub fn status(project: &Project, args: &args::Status) -> Result<Exit> {
    let mut inspection = inspect(project, &args.source)?;
    if args.json {
        output::raw(&inspection.status_json()?);
    } else if let Some(format) = args.format {
        let audit = args.base.as_ref().map(|base| project.branch(base, false)?.audit()).transpose()?;
        let options = ReportOptions {
            format: format.into(),
            path_prefix: git::ask(&project.root, &["rev-parse", "--show-prefix"]).unwrap_or_default(),
            audit: audit.map(|audit| audit.lines).unwrap_or_default(),
        };
        output::raw(inspection.render(&options)?.trim_end());
    } else {
        if args.source.bundle.is_none() {
            output::name_store(project);
        }
        output::print(&inspection.summary()?);
    }
    Ok(refuse_conflicts(&inspection.verdict()?.conflicts))
}

/// A conflicted store can be reviewed and repaired, but it is not a store to take an answer from.
fn refuse_conflicts(conflicts: &[String]) -> Exit {
    if conflicts.is_empty() {
        return Exit::Fine;
    }
    let error = Error::new(ErrorKind::CorruptStore, format!("merge conflict in {}", conflicts.join(", ")));
    output::error(
        &error.hint("after `nightward run`, `nightward review` shows a person both sides beside the current value"),
        false,
    );
    Exit::Trouble
}
