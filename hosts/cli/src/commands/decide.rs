//! `approve`, `reject`, and `decide` for other hosts.

use nightward_runtime::decisions::Decision;
use nightward_runtime::types::Receipt;
use nightward_runtime::{Error, ErrorKind, Project, Result, json};
use serde::Deserialize;
use serde_json::Value;

use super::review::receipts_of;
use super::run::summarize;
use crate::{Exit, args, output};

pub fn approve(project: &Project, args: args::Approve) -> Result<Exit> {
    if args.include_removed {
        return Err(Error::new(ErrorKind::BadSelection, "removals cannot be approved along with everything else")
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

pub fn decide_from_json(project: &Project) -> Result<Exit> {
    #[derive(Deserialize)]
    struct Input {
        decisions: Vec<Value>,
        shown: Option<Value>,
        #[serde(default)]
        sign: bool,
    }
    let Input { decisions, shown, sign } = serde_json::from_reader(std::io::stdin().lock()).map_err(|error| {
        Error::new(ErrorKind::BadSelection, format!("the input is not a JSON object with `decisions` ({error})"))
    })?;
    let decisions = decisions.iter().map(json::decision).collect::<Result<Vec<_>>>()?;
    let shown = shown.as_ref().map(receipts_of).transpose()?;
    let lines = project.decide_as(&project.decider(sign), &decisions, shown.as_deref())?;
    output::raw(&json::lines(&lines).to_string());
    Ok(Exit::Fine)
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
    plan.sign_and_commit(project, signing.key.as_deref(), &lock)?;
    drop(inspection);
    output::print(&[lines, vec![vec![]]].concat());
    summarize(&mut project.inspect()?)?;
    Ok(Exit::Fine)
}
