//! The commands that only read the verdict.

use nightward_runtime::inspect::{Boundary, Waivers};
use nightward_runtime::{Project, Result};

use super::{run, signatures};
use crate::suites::Tests;
use crate::{Exit, args, output};

pub fn gate(project: &Project, args: &args::Gate) -> Result<Exit> {
    let run = args
        .run
        .then(|| {
            run::capture(project, args.judge.spec(), None, &Tests { suites: &[], arguments: args.path.as_slice() })
        })
        .transpose()?;
    let mut inspection = project.inspect()?;
    if run.is_some() {
        run::write_report(&mut inspection);
    }
    let answer = inspection.gate(Waivers { not_run: args.allow_not_run, skipped: args.allow_skipped })?;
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
    let mut inspection = project.inspect()?;
    if args.json {
        output::raw(&inspection.status_json()?);
    } else {
        output::name_store(project);
        output::print(&inspection.summary()?);
    }
    Ok(refuse_conflicts(&inspection.verdict()?.conflicts))
}

/// A conflicted store can be reviewed and repaired, but it is not a store to take an answer from.
fn refuse_conflicts(conflicts: &[String]) -> Exit {
    if conflicts.is_empty() {
        return Exit::Fine;
    }
    let error = nightward_runtime::Error::new(
        nightward_runtime::ErrorKind::CorruptStore,
        format!("merge conflict in {}", conflicts.join(", ")),
    );
    output::error(
        &error.hint("after `nightward run`, `nightward review` shows a person both sides beside the current value"),
        false,
    );
    Exit::Trouble
}
