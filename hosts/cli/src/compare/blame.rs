//! `review --blame`: runs the engine's trials in a copy of the project.

use std::fs;
use std::path::{Path, PathBuf};

use nightward_runtime::compare::Side;
use nightward_runtime::{Blame, Context, Project, Result};

use super::checkout::{self, Checkout, from_top};
use super::progress::Progress;
use super::scratch::Scratch;
use super::sides::Sides;
use crate::{child, pytest};

pub fn blame(project: &Project) -> Result<()> {
    child::catch_interrupts();
    let (mut blame, scratch) = (Blame::open(project)?, Scratch::new()?);
    let checkout = Checkout::survey(checkout::top_of(project)?, &blame.commit()?, project, &scratch)?;
    let mut sides = Sides::new(project, &checkout, &scratch, pytest::Selection::parse(project, &[])?)?;
    let mut progress = Progress::new("blame:");
    while let Some((trial, shards)) = blame.next_trial()? {
        progress.stage(&trial.progress);
        sides.copies.reset(Side::Now, true)?;
        if let Some(file) = &trial.file {
            let path = from_top(&checkout.top, &normalized(&project.root, file));
            let before = checkout.of_base(&path).and_then(|file| fs::read(file).ok());
            let content = blame.without_hunk(before.as_deref(), fs::read(checkout.top.join(&path)).ok().as_deref())?;
            sides
                .copies
                .replace(Side::Now, &path, content)
                .could_not(format!("take a hunk out of a copy of {file}"))?;
        }
        sides.capture(&trial.tests, &shards)?;
    }
    Ok(())
}

/// `file` may start with `../`, and need not exist.
fn normalized(root: &Path, file: &str) -> PathBuf {
    let inside = file.trim_start_matches("../");
    root.ancestors().nth((file.len() - inside.len()) / "../".len()).unwrap_or(root).join(inside)
}
