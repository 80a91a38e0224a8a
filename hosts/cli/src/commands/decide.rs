//! `approve` and `reject`.

use std::path::Path;

use nightward_runtime::decisions::Decision;
use nightward_runtime::types::Receipt;
use nightward_runtime::{Error, ErrorKind, Lock, Plan, Project, Result};

use super::run::summarize;
use crate::{Exit, args, output, ssh};

pub fn approve(project: &Project, args: args::Approve) -> Result<Exit> {
    if args.include_removed {
        return Err(Error::new(ErrorKind::BadSelection, "removals are never taken in bulk")
            .hint("name them with --remove, or their group with --remove-group"));
    }
    let decision = match &args.names[..] {
        _ if args.all => Decision::ApproveAll,
        [] if !args.groups.is_empty() => Decision::ApproveGroups(args.groups),
        [] if !args.causes.is_empty() => Decision::ApproveCauses(args.causes),
        [] => Decision::RemoveGroups(args.remove_groups),
        _ if args.remove => Decision::RemoveNames(args.names),
        [name] => Decision::ApproveOne(name.clone()),
        _ => Decision::ApproveNames(args.names),
    };
    decide(project, None, &[decision], &args.signing)
}

pub fn reject(project: &Project, args: args::Reject) -> Result<Exit> {
    let decision = if args.causes.is_empty() {
        Decision::Reject((args.names, args.reason))
    } else {
        Decision::RejectCauses((args.causes, args.reason))
    };
    decide(project, None, &[decision], &args.signing)
}

/// `shown` is what this very command has displayed, if it displays anything.
pub fn decide(
    project: &Project,
    shown: Option<&[Receipt]>,
    decisions: &[Decision],
    signing: &args::Signing,
) -> Result<Exit> {
    let lock = project.lock()?;
    let mut inspection = project.inspect()?;

    let mut plan = inspection.plan(decisions, shown, &project.decider(signing.sign))?;
    let lines = plan.describe()?;
    commit(project, plan, signing.key.as_deref(), &lock)?;
    drop(inspection);
    output::print(&[lines, vec![vec![]]].concat());
    summarize(&mut project.inspect()?)?;
    Ok(Exit::Fine)
}

pub fn commit(project: &Project, mut plan: Plan, key: Option<&Path>, lock: &Lock) -> Result<()> {
    let signature = plan.statement()?.map(|statement| ssh::sign(project, key, &statement)).transpose()?;
    plan.commit(signature.as_deref(), lock)
}
