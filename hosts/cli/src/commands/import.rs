//! `import`: takes a committed snapshot as the review of the value that equals it.

use std::collections::BTreeSet;

use nightward_runtime::inspect::Selection;
use nightward_runtime::types::{Page, Style};
use nightward_runtime::{Error, ErrorKind, Project, Result, git};

use super::review::{self, usual_options};
use super::{init, run};
use crate::discovery::Discovery;
use crate::{Exit, output};

pub fn import(project: &Project) -> Result<Exit> {
    let mut inspection = run::whole(project, &[("NIGHTWARD_IMPORT", "1")])?;
    let files = inspection.snapshot_files()?;
    if files.is_empty() {
        return Err(nothing_to_import(project)?);
    }
    let display = inspection.review_snapshots(&git::committed_as_they_are(&project.root, files))?;
    if output::print(&[vec![vec![]], display.lines].concat()) {
        inspection.mark(&display.receipts)?;
    }
    let taken: BTreeSet<_> = display.receipts.iter().map(|receipt| &receipt.name).collect();
    let mut names: Vec<_> = inspection.changes(Page::EVERYTHING)?.into_iter().map(|change| change.name).collect();
    names.retain(|name| !taken.contains(name));
    // A selection with no names would be of everything.
    if !names.is_empty() {
        review::show(
            project,
            &mut inspection,
            &usual_options(project, Selection { names, groups: Vec::new(), causes: Vec::new() })?,
        )?;
    }
    let incomplete = inspection.verdict()?.incomplete_because;
    for reason in &incomplete {
        output::say(Style::Warning, format!("incomplete: {reason}"));
    }
    output::print(&[vec![]]);
    output::say(Style::Plain, "next: a person accepts these with `nightward approve --all`, and commits the store");
    Ok(if incomplete.is_empty() { Exit::Fine } else { Exit::No })
}

fn nothing_to_import(project: &Project) -> Result<Error> {
    let found = Discovery::of(project);
    let mut missing = found.missing_lines(true);
    if found.has_pytest && !project.recorder(false)?.takes_snapshots()? {
        missing.push(init::syrupy_line(project));
    }
    let hint = if missing.is_empty() {
        "if they are approved already, `nightward gate` has the verdict"
    } else {
        "add what is named above, then import again"
    };
    for line in missing {
        output::say(Style::Warning, line);
    }
    Ok(Error::new(ErrorKind::NoRun, "no snapshot assertion gave a new behavior, so there is nothing to import")
        .hint(hint))
}
