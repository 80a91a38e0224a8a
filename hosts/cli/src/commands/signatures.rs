//! `verify`, `sign` and `log`.

use std::io::IsTerminal;

use nightward_runtime::types::Style;
use nightward_runtime::{Context, Error, ErrorKind, Project, Result, git};

use crate::{Exit, args, output};

pub fn verify(project: &Project, base: &str, require_signers: bool) -> Result<Exit> {
    let audit = project.branch(base, require_signers)?.audit()?;
    if audit.edits.is_empty() {
        // With no store on either side, the command was run in the wrong place and has checked nothing.
        project.clone().require_store()?;
    }
    output::print(&audit.lines);
    Ok(if audit.passed { Exit::Fine } else { Exit::No })
}

pub fn sign(project: &Project, args: &args::Sign) -> Result<Exit> {
    let exists = |reference: &&str| git::ask(&project.root, &["rev-parse", "--verify", reference]).is_ok();
    let usual = || ["origin/HEAD", "origin/main", "origin/master", "main", "master"].into_iter().find(exists);
    let base = args.base.as_deref().or_else(usual).ok_or_else(|| {
        Error::new(ErrorKind::BadSelection, "there is no main branch to compare with").hint("name one with --base")
    })?;
    let lock = project.lock()?;
    let mut branch = project.branch(base, false)?;
    let mut plan = branch.plan_unsigned(&project.decider(true))?;
    if !output::print(&plan.describe()?) {
        return Err(Error::new(ErrorKind::NotReviewed, "the changes could not be shown, so nothing was signed"));
    }
    let has_statement = plan.statement()?.is_some();
    if has_statement && !args.yes && std::io::stdin().is_terminal() && !confirms()? {
        output::say(Style::Plain, "nothing was signed");
        return Ok(Exit::No);
    }
    plan.sign_and_commit(project, args.key.as_deref(), &lock)?;
    if has_statement {
        output::say(Style::Good, format!("signed against {base}; commit the store"));
    }
    Ok(Exit::Fine)
}

fn confirms() -> Result<bool> {
    output::say(Style::Warning, "Sign these changes? [y/N]");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).could_not("read the keyboard")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub fn log(project: &Project, name: &str) -> Result<Exit> {
    let history = project.signed_history(name)?;
    let store = project.relative(&project.store);
    let files: Vec<_> = history.files.iter().map(|file| format!("{store}/{file}")).collect();
    let arguments = ["--literal-pathspecs", "log", "--reverse", "--format=%aI  %an  %h %s", "--"]
        .into_iter()
        .chain(files.iter().map(String::as_str));
    let commits = git::ask(&project.root, &arguments.collect::<Vec<_>>()).unwrap_or_default();
    if history.lines.is_empty() && commits.is_empty() && !files.iter().any(|file| project.root.join(file).exists()) {
        return Err(Error::new(ErrorKind::BadSelection, format!("nothing was ever decided about `{name}`"))
            .hint("check the name: it is that of one behavior, not of a group"));
    }
    output::say(Style::Heading, if history.lines.is_empty() { "No signed decisions" } else { "Signed decisions" });
    output::print(&history.lines);
    if !commits.is_empty() {
        output::print(&[vec![]]);
        output::say(Style::Heading, "Commits that touched its files (git does not prove their authors)");
        commits.lines().for_each(|commit| output::say(Style::Plain, commit));
    }
    Ok(Exit::Fine)
}
