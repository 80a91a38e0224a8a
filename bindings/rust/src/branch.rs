//! The store beside its versions at a git reference.

use crate::inspect::{Audit, BaseFacts};
use crate::instance::Instance;
use crate::{Error, ErrorKind, Project, Result, git, now};

pub struct Branch {
    pub(crate) instance: Instance,
    pub(crate) facts: BaseFacts,
}

impl Project {
    /// `require_signers` fails the audit where the base lists none.
    pub fn branch(&self, base: &str, require_signers: bool) -> Result<Branch> {
        let (root, store) = (&self.root, self.relative(&self.store));
        let commit = git::commit_of(root, base).map_err(|error| {
            Error::new(ErrorKind::BadSelection, format!("git knows no commit `{base}` here ({})", error.message))
                .hint("fetch it first; in CI, check out with the full history")
        })?;
        // Without shared history, as in a shallow clone, all that differs counts as the branch's doing.
        let fork = git::ask(root, &["merge-base", &commit, "HEAD"]).unwrap_or_else(|_| commit.clone());
        let mut instance = self.instance()?;
        let trees = instance.store.data_mut();
        trees.base = git::snapshot(root, &store, &commit)?;
        trees.fork = if fork == commit { trees.base.clone() } else { git::snapshot(root, &store, &fork)? };
        let facts = BaseFacts {
            name: base.to_owned(),
            derived_project_id: git::derived_project_id(root, &store, &commit),
            retired_signatures: git::retired_signatures(root, &store, &commit)?,
            tracked_run_files: git::tracked_in(root, &format!("{store}/run")),
            require_signers,
            now: now(),
        };
        Ok(Branch { instance, facts })
    }
}

impl Branch {
    pub fn audit(&mut self) -> Result<Audit> {
        self.instance.api.nightward_engine_inspect().call_audit_branch(&mut self.instance.store, &self.facts)?
    }
}
