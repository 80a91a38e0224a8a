//! Shows what a branch has changed with no valid signature, and states it for signing.

use super::audit::{Auditor, edit_span};
use super::chain::{SIGNATURES, Statement, Transition};
use super::snapshot::{FileEdit, significant_lines};
use super::{PROJECT_ID, project_id};
use crate::analysis::diff::{self, unified};
use crate::base::api::decide::Decider;
use crate::base::api::inspect::BaseFacts;
use crate::base::api::store::Change;
use crate::base::api::types::{Line, Style};
use crate::base::error::Result;
use crate::base::store::{Files, discard, overwrite};
use crate::base::text::{heading, indented, plain};
use crate::evidence::committed::{attachments, file};
use crate::rendering::review::{coloured, describe};
use crate::values::equality::ComparisonRules;
use crate::values::file::{Contents, of_bytes};

const LINES_OF_A_FILE: usize = 60;

pub struct Unsigned {
    pub statement: Option<Statement>,
    pub changes: Vec<Change>,
    pub lines: Vec<Line>,
}

pub fn state_unsigned(files: &Files, facts: &BaseFacts, by: &Decider) -> Result<Unsigned> {
    let auditor = Auditor::new(files, facts)?;
    let project = auditor.project.clone().or_else(|| by.signing.clone()).unwrap_or_default();
    let mut unsigned = Unsigned { statement: None, changes: Vec::new(), lines: Vec::new() };
    let mut transitions = Vec::new();
    let mut has_wrong_id = false;
    for edit in auditor.edits(files)?.into_iter().filter(|edit| auditor.check(edit).is_err()) {
        if edit.path == PROJECT_ID {
            has_wrong_id = true;
        } else if SIGNATURES.stem(&edit.path).is_some() {
            // A revert takes the signature file with it, but the chain only grows.
            let verb = if edit.old.is_some() { "restoring" } else { "deleting the void signature" };
            unsigned.lines.push(vec![plain(format!("{verb} {}", edit.path))]);
            unsigned.changes.push(edit.old.map_or_else(|| discard(&edit.path), |old| overwrite(&edit.path, old)));
        } else {
            unsigned.lines.push(vec![edit_span(edit.kind()), heading(&edit.path)]);
            unsigned.lines.extend(show(&edit)?.into_iter().map(|line| indented(1, line)));
            transitions.push(Transition::new(
                &auditor.chain,
                &edit.path,
                edit.name(),
                edit.old.as_deref(),
                edit.new.as_deref(),
            ));
        }
    }
    if has_wrong_id || (!transitions.is_empty() && project_id(files)?.is_none()) {
        unsigned.changes.push(overwrite(PROJECT_ID, format!("{project}\n")));
    }
    if transitions.is_empty() {
        unsigned.lines.push(vec![plain(format!("nothing that this branch changed since {} is unsigned", facts.name))]);
    } else {
        unsigned.statement = Some(Statement::new(project, by, transitions));
    }
    Ok(unsigned)
}

fn show(edit: &FileEdit) -> Result<Vec<Line>> {
    if edit.old.is_none() && edit.new.is_none() {
        return Ok(vec![vec![plain("this lifts a rejection that was signed on this branch")]]);
    }
    if edit.path == super::signers::FILE {
        let [old, new] =
            [&edit.old, &edit.new].map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
        return Ok(unified::of_lines(&significant_lines(&old), &significant_lines(&new), usize::MAX)
            .iter()
            .skip(2)
            .map(|line| coloured(line))
            .collect());
    }
    let mut contents = Contents::new();
    let [old, new] = [&edit.old, &edit.new].map(|bytes| {
        let bytes = bytes.as_ref()?;
        match edit.path.rsplit_once('.').filter(|_| attachments::is_attachment(&edit.path)) {
            Some((_, extension)) => Some(Ok(of_bytes(extension, bytes.clone(), &mut contents, None))),
            None => Some(file::parse(&edit.path, bytes, Ok)),
        }
    });
    let comparing = ComparisonRules::default().with_contents(&contents, &contents);
    // A base that is beyond repair must not stop the branch that repairs it.
    Ok(match (old.and_then(Result::ok), new.transpose()?) {
        (Some(old), Some(new)) => describe::differences(&diff::between(&old, &new, &comparing), LINES_OF_A_FILE),
        (_, Some(new)) => describe::whole(&new, Style::Added, LINES_OF_A_FILE),
        (old, None) => describe::whole(&old.unwrap_or_default(), Style::Removed, LINES_OF_A_FILE),
    })
}
