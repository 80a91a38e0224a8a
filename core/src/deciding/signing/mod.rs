//! Signed decisions, and the check of a branch against its base.
//!
//! A statement says that files of one project went from one state to another, after the statements
//! that it names. So it is of no use for another value, file or project, or for a second time.

mod audit;
mod chain;
mod history;
mod signers;
mod snapshot;
mod unsigned;

pub use audit::audit_branch;
pub use chain::Statement;
use chain::{Chain, Transition};
pub use history::signed_history;
pub use unsigned::{Unsigned, state_unsigned};

use crate::base::api::decide::Decider;
use crate::base::api::store::Change;
use crate::base::error::Result;
use crate::base::store::{Files, replace};
use crate::base::text::decode;
use crate::evidence::committed::PROJECT_ID;

const NAMESPACE: &str = "nightward";

fn project_id(files: &Files) -> Result<Option<String>> {
    let Some(bytes) = files.read(PROJECT_ID)? else { return Ok(None) };
    let text = decode(&bytes).map_err(|problem| crate::base::error::Error::corrupt_store(PROJECT_ID, problem))?;
    Ok(Some(text.trim().to_owned()))
}

/// The statement for edits that are about to be made, and the project id file if the store lacks it.
pub fn state_edits(files: &Files, edits: &[(String, Change)], by: &Decider) -> Result<(Statement, Option<Change>)> {
    let chain = Chain::read(&[files])?;
    let transition = |(name, change): &(String, Change)| {
        let old = files.read(&change.path)?;
        Ok(Transition::new(&chain, &change.path, Some(name.clone()), old.as_deref(), change.content.as_deref()))
    };
    let transitions = edits.iter().map(transition).collect::<Result<_>>()?;
    let stored = project_id(files)?;
    let id = stored.clone().or_else(|| by.signing.clone()).unwrap_or_default();
    let id_file = if stored.is_none() { Some(replace(PROJECT_ID, None, Some(format!("{id}\n")))) } else { None };
    Ok((Statement::new(id, by, transitions), id_file))
}
