//! Approvals and rejections.
//!
//! Invariants: a person decides only on what they were shown, and a decision is all or nothing.

mod draft;
mod marks;
mod targets;

use draft::Draft;
pub(crate) use marks::Marks;
pub use marks::mark;
use targets::Targets;

use crate::api::decide::{Decider, Decision};
use crate::api::inspect::BaseFacts;
use crate::api::store::Change;
use crate::api::types::{Line, Receipt};
use crate::error::{Error, ErrorKind, Result};
use crate::signing::{self, Statement};
use crate::store::Files;
use crate::verdict::Inspection;

pub struct Plan {
    files: Files,
    changes: Vec<Change>,
    lines: Vec<Line>,
    statement: Option<Statement>,
}

impl Plan {
    pub fn for_decisions(
        run: &Inspection,
        decisions: &[Decision],
        shown: Option<Vec<Receipt>>,
        by: &Decider,
    ) -> Result<Self> {
        run.require_bound()?;
        let marks = shown.map_or_else(|| Marks::read(&run.files), |shown| Ok(Marks::of(run, shown)))?;
        Self::of(run, Draft::make(run, Targets::resolve(run, decisions)?, &marks, &by.name)?, by)
    }

    pub fn for_pruning(run: &Inspection, by: &Decider) -> Result<Self> {
        run.require_bound()?;
        if let Some(edited) = run.edited_sources_warning() {
            return Err(
                Error::new(ErrorKind::Stale, edited).hint("run `nightward run` first, which may need other rulings")
            );
        }
        Self::of(run, Draft::pruning(run), by)
    }

    fn of(run: &Inspection, mut draft: Draft, by: &Decider) -> Result<Self> {
        let (edits, lines) = (std::mem::take(&mut draft.edits), std::mem::take(&mut draft.lines));
        let mut plan = Self { files: run.files.clone(), changes: Vec::new(), lines, statement: None };
        if edits.is_empty() {
            return Ok(plan);
        }
        if by.signing.is_some() {
            let (statement, project_id) = signing::state_edits(&run.files, &edits, by)?;
            plan.statement = Some(statement);
            plan.changes.extend(project_id);
        }
        plan.changes.extend(edits.into_iter().map(|(_, change)| change).chain(draft.rebinding(&by.at)));
        Ok(plan)
    }

    pub fn for_unsigned(files: &Files, base: &BaseFacts, by: &Decider) -> Result<Self> {
        let signing::Unsigned { statement, changes, lines } = signing::state_unsigned(files, base, by)?;
        Ok(Self { files: files.clone(), changes, lines, statement })
    }

    pub fn describe(&self) -> Vec<Line> {
        self.lines.clone()
    }

    pub fn statement(&self) -> Option<String> {
        self.statement.as_ref().map(Statement::message)
    }

    pub fn commit(&self, signature: Option<&str>) -> Result<()> {
        let signed = match (&self.statement, signature) {
            (Some(statement), Some(signature)) => Some(statement.file(signature)?),
            (None, None) => None,
            _ => {
                return Err(Error::new(
                    ErrorKind::BadSignature,
                    "a signature is needed exactly when there is a statement to sign",
                ));
            }
        };
        match signed {
            Some(signed) => self.files.commit(&[self.changes.as_slice(), &[signed]].concat()),
            None if self.changes.is_empty() => Ok(()),
            None => self.files.commit(&self.changes),
        }
    }
}
