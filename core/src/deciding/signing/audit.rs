//! Decides whether each edit of a branch is covered by a key that the base lists.
//!
//! Invariant: who may sign, and for which project, is read from the base and never from the branch.

use std::collections::BTreeSet;

use super::chain::{Chain, Link, SIGNATURES, Transition};
use super::signers::Signers;
use super::snapshot::{FileEdit, branch_edits, state_at, state_of};
use super::{PROJECT_ID, project_id};
use crate::base::api::inspect::{Audit, BaseFacts, Edit, StoreEdit};
use crate::base::api::store::Tree;
use crate::base::api::types::{Line, Style};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::store::Files;
use crate::base::text::{counted, faint, heading, indented, plain, span};
use crate::evidence::committed::REJECTED;

/// The position of the base among the trees that the chain is read from.
const BASE: usize = 1;

pub struct Auditor<'a> {
    facts: &'a BaseFacts,
    pub chain: Chain,
    signers: Option<Signers>,
    pub project: Option<String>,
}

impl<'a> Auditor<'a> {
    pub fn new(files: &Files, facts: &'a BaseFacts) -> Result<Self> {
        let base = files.at(Tree::Base);
        let signers = Signers::read(&base).map_err(|error| error.about(&facts.name))?;
        let mut project = project_id(&base)?;
        if project.is_none() && signers.is_none() {
            project = project_id(files)?;
        }
        Ok(Self {
            facts,
            chain: Chain::read(&[files, &base])?,
            signers,
            project: project.or_else(|| facts.derived_project_id.clone()),
        })
    }

    /// The branch's edits. A rejection that was signed on it and then deleted is one, though no tree has the file.
    pub fn edits(&self, files: &Files) -> Result<Vec<FileEdit>> {
        let mut edits = branch_edits(files)?;
        for path in self.chain.paths().filter(|path| REJECTED.stem(path).is_some()) {
            let latest = self.chain.heads(path, |link| !self.is_spent(link) && self.vouch(link).is_ok());
            let stands =
                self.chain.about(path).any(|(link, step)| step.new.is_some() && latest.contains(link.id.as_str()));
            if stands && edits.iter().all(|edit| edit.path != path) && files.read(path)?.is_none() {
                edits.push(FileEdit { path: path.to_owned(), old: None, new: None });
            }
        }
        edits.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(edits)
    }

    /// The signer who covers the edit, or why nobody does. Signature files and the id need no signer.
    pub fn check(&self, edit: &FileEdit) -> std::result::Result<Option<String>, String> {
        if SIGNATURES.stem(&edit.path).is_some() {
            return match (&edit.old, self.chain.has_file(&edit.path)) {
                (None, true) => Ok(None),
                (None, false) => Err("this signature file was renamed or edited, or is a replayed copy".into()),
                (Some(_), _) => Err("signatures may only be added".into()),
            };
        }
        if edit.path == PROJECT_ID {
            let is_right = edit.new.as_deref().map(state_of) == self.project.as_ref().map(|id| state_of(id.as_bytes()));
            return if is_right { Ok(None) } else { Err("the project id is not the base's".into()) };
        }
        let [old, new] = [&edit.old, &edit.new].map(|bytes| bytes.as_deref().map(|bytes| state_at(&edit.path, bytes)));
        let fresh: Vec<_> = self.chain.about(&edit.path).filter(|(link, _)| !self.is_spent(link)).collect();
        let mut usable: Vec<_> = fresh
            .iter()
            .filter_map(|&(link, step)| Some((link, step, self.vouch(link).ok()?, self.chain.ancestors(step))))
            .collect();
        usable.sort_by_key(|(.., ancestors)| ancestors.len());

        // Follow the signed steps from the base's state. Each must have known all that came before it.
        let known = self.chain.heads(&edit.path, |link| link.is_in(BASE));
        let mut reached: Vec<(&Link, &Transition, &String)> = Vec::new();
        for (link, step, signer, ancestors) in &usable {
            let starts = step.old == old && known.is_subset(ancestors);
            if starts
                || reached
                    .iter()
                    .any(|(earlier, last, _)| last.new == step.old && ancestors.contains(earlier.id.as_str()))
            {
                reached.push((link, step, signer));
            }
        }
        let superseded: BTreeSet<_> = usable.iter().flat_map(|(.., ancestors)| ancestors).collect();
        if let Some((.., signer)) =
            reached.iter().find(|(link, step, _)| step.new == new && !superseded.contains(&link.id.as_str()))
        {
            return Ok(Some((*signer).clone()));
        }
        Err(match fresh.iter().find(|(_, step)| step.new == new).map(|(link, _)| self.vouch(link)) {
            Some(Err(problem)) => problem,
            Some(Ok(_)) => format!(
                "its signature is replayed, superseded, or does not start from the value at {}",
                self.facts.name
            ),
            None if !fresh.is_empty() => "edited after it was signed".into(),
            None if self.chain.about(&edit.path).any(|(_, step)| step.new == new) => {
                "not signed: an old signature cannot be replayed".into()
            }
            None => "not signed".into(),
        })
    }

    fn is_spent(&self, link: &Link) -> bool {
        link.is_in(BASE) || self.facts.retired_signatures.iter().any(|path| SIGNATURES.stem(path) == Some(&link.id))
    }

    /// Who made a link that is genuine, for this project, and by a listed key if any are listed.
    fn vouch(&self, link: &Link) -> std::result::Result<String, String> {
        let key = link.signer().ok_or("its signature does not verify")?;
        if Some(&link.statement.project) != self.project.as_ref() {
            return Err("its signature is for another project".into());
        }
        let fingerprint = key.fingerprint(ssh_key::HashAlg::Sha256).to_string();
        match &self.signers {
            Some(signers) => (signers.principal(key, &self.facts.now).map(str::to_owned))
                .ok_or_else(|| format!("signed by {fingerprint}, a key that is not listed at {}", self.facts.name)),
            None => Ok(fingerprint),
        }
    }
}

pub fn edit_span(edit: Edit) -> crate::base::api::types::Span {
    match edit {
        Edit::Added => span(Style::Added, "added   "),
        Edit::Changed => span(Style::Warning, "changed "),
        Edit::Deleted => span(Style::Removed, "deleted "),
    }
}

pub fn audit_branch(files: &Files, facts: &BaseFacts) -> Result<Audit> {
    let auditor = Auditor::new(files, facts)?;
    let enforced = auditor.signers.is_some();
    let found = auditor.edits(files)?;
    if enforced && auditor.project.is_none() && !found.is_empty() {
        return Err(Error::new(
            ErrorKind::BadSignature,
            format!("{} has no project id, and this clone is too shallow to derive one", facts.name),
        )
        .hint("run `git fetch --unshallow`"));
    }
    let mut edits = Vec::new();
    let mut listing: Vec<Line> = Vec::new();
    for edit in found {
        let (signer, problem) = match auditor.check(&edit) {
            Ok(None) => continue,
            Ok(signer) => (signer, None),
            Err(problem) => (None, Some(problem).filter(|_| enforced)),
        };
        let mut line = vec![edit_span(edit.kind()), plain(&edit.path)];
        line.extend(
            edit.name()
                .filter(|name| !edit.path.contains(name.trim_start_matches(':')))
                .map(|name| faint(format!(" ({name})"))),
        );
        line.extend(edit.ruling().map(|ruling| span(Style::Warning, format!("  ruled {ruling}"))));
        line.extend(signer.as_ref().map(|signer| span(Style::Good, format!("  signed by {signer}"))));
        line.extend(problem.as_ref().map(|problem| span(Style::Bad, format!("  {problem}"))));
        listing.push(indented(1, line));
        edits.push(StoreEdit { edit: edit.kind(), path: edit.path, signer, problem });
    }
    for path in &facts.tracked_run_files {
        let problem = "a per-run file must not be committed";
        listing.push(indented(1, vec![edit_span(Edit::Added), plain(path), span(Style::Bad, format!("  {problem}"))]));
        edits.push(StoreEdit { path: path.clone(), edit: Edit::Added, signer: None, problem: Some(problem.into()) });
    }
    let failing = edits.iter().filter(|edit| edit.problem.is_some()).count();
    let mut lines = vec![vec![
        heading(format!("Against {}: ", facts.name)),
        plain(format!("the branch edits {}", counted(edits.len(), "store file"))),
    ]];
    lines.extend(listing);
    let lacks_signers = facts.require_signers && !enforced;
    lines.push(match (enforced, failing) {
        _ if lacks_signers => vec![span(
            Style::Bad,
            format!("signers are required, but {} has no allowed_signers in this store", facts.name),
        )],
        (false, _) => {
            vec![faint(format!("signatures are not required: {} has no allowed_signers in the store", facts.name))]
        }
        (true, 0) => vec![heading("Signatures: "), span(Style::Good, "verified")],
        (true, _) => vec![
            heading("Signatures: "),
            span(Style::Bad, format!("{failing} not covered")),
            plain("; undo those edits, or ask a listed signer to look at them"),
        ],
    });
    Ok(Audit { enforced, passed: failing == 0 && !lacks_signers, edits, lines })
}
