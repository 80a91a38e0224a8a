//! Approvals and rejections.
//!
//! Invariants: a person decides only on what they were shown, and a decision is all or nothing.

mod checks;
mod edits;
mod targets;

use edits::StoreEdits;
use targets::Targets;

use crate::analysis::marks::Marks;
use crate::base::api::decide::{Decider, Decision};
use crate::base::api::inspect::BaseFacts;
use crate::base::api::store::Change;
use crate::base::api::types::{Line, Receipt};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::store::Files;
use crate::base::text::inert_lines;
use crate::comparison::verdict::CheckedRun;
use crate::deciding::signing::{self, Statement};
use crate::inspection::Inspection;
use crate::rendering::reasons::edited_sources_warning;

pub fn mark(inspection: &Inspection, receipts: Vec<Receipt>) -> Result<()> {
    let run = &inspection.run;
    run.require_bound()?;
    if receipts.is_empty() {
        return Ok(());
    }
    let mut marks = Marks::read(&run.files)?;
    marks.add(run, receipts, &inspection.summarized.borrow())?;
    run.files.commit(&[marks.write()])
}

pub struct Plan {
    files: Files,
    changes: Vec<Change>,
    lines: Vec<Line>,
    statement: Option<Statement>,
}

impl Plan {
    pub fn for_decisions(
        inspection: &Inspection,
        decisions: &[Decision],
        shown: Option<Vec<Receipt>>,
        by: &Decider,
    ) -> Result<Self> {
        let run = &inspection.run;
        run.require_bound()?;
        let marks = shown.map_or_else(|| Marks::read(&run.files), |shown| Ok(Marks::of(run, shown)))?;
        Self::of(run, StoreEdits::make(run, Targets::resolve(inspection, decisions)?, &marks, &by.name)?, by)
    }

    pub fn for_pruning(inspection: &Inspection, by: &Decider) -> Result<Self> {
        let run = &inspection.run;
        run.require_bound()?;
        if let Some(edited) = edited_sources_warning(run) {
            return Err(
                Error::new(ErrorKind::Stale, edited).hint("run `nightward run` first, which may need other rulings")
            );
        }
        Self::of(run, StoreEdits::pruning(run), by)
    }

    fn of(run: &CheckedRun, mut store_edits: StoreEdits, by: &Decider) -> Result<Self> {
        let (edits, lines) = (std::mem::take(&mut store_edits.edits), std::mem::take(&mut store_edits.lines));
        let mut plan = Self { files: run.files.clone(), changes: Vec::new(), lines, statement: None };
        if edits.is_empty() {
            return Ok(plan);
        }
        if by.signing.is_some() {
            let (statement, project_id) = signing::state_edits(&run.files, &edits, by)?;
            plan.statement = Some(statement);
            plan.changes.extend(project_id);
        }
        plan.changes.extend(edits.into_iter().map(|(_, change)| change).chain(store_edits.rebinding(&by.at)?));
        Ok(plan)
    }

    pub fn for_unsigned(files: &Files, base: &BaseFacts, by: &Decider) -> Result<Self> {
        let signing::Unsigned { statement, changes, lines } = signing::state_unsigned(files, base, by)?;
        Ok(Self { files: files.clone(), changes, lines, statement })
    }

    pub fn describe(&self) -> Vec<Line> {
        inert_lines(self.lines.clone())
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
