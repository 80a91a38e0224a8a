//! The engine's `decide` interface. Those who serve agents hold an `Observer`, which does not lead here.

use std::path::Path;

use wasmtime::component::ResourceAny;

use crate::decisions::{Decider, Decision};
use crate::instance::Instance;
use crate::types::{Line, Receipt};
use crate::{Branch, Inspection, Lock, Project, Result, git, now, ssh};

pub struct Plan<'a> {
    instance: &'a mut Instance,
    handle: ResourceAny,
}

impl Project {
    /// Whoever is at the keyboard, now.
    pub fn decider(&self, signs: bool) -> Decider {
        let login = ["LOGNAME", "USER", "USERNAME"].into_iter().filter_map(|variable| std::env::var(variable).ok());
        let name =
            git::ask(&self.root, &["config", "user.name"]).into_iter().chain(login).find(|name| !name.is_empty());
        Decider {
            name: name.unwrap_or_else(|| "unknown".into()),
            at: now(),
            signing: if signs { Some(self.fallback_id()) } else { None },
        }
    }

    /// Takes the lock, and makes all of the decisions or none, unsigned. Returns what was done.
    pub fn decide(&self, decisions: &[Decision], shown: Option<&[Receipt]>) -> Result<Vec<Line>> {
        self.decide_as(&self.decider(false), decisions, shown)
    }

    /// As `decide`. If `by` signs, it is with git's `user.signingkey`.
    pub fn decide_as(&self, by: &Decider, decisions: &[Decision], shown: Option<&[Receipt]>) -> Result<Vec<Line>> {
        let (lock, mut inspection) = (self.lock()?, self.inspect()?);
        let mut plan = inspection.plan(decisions, shown, by)?;
        let lines = plan.describe()?;
        plan.sign_and_commit(self, None, &lock)?;
        // The decision stands without the report.
        let _ = self.inspect().and_then(|mut after| after.write_report());
        Ok(lines)
    }
}

impl Inspection {
    pub fn mark(&mut self, receipts: &[Receipt]) -> Result<()> {
        self.instance.api.nightward_engine_decide().call_mark(&mut self.instance.store, self.handle, receipts)?
    }

    pub fn plan(&mut self, decisions: &[Decision], shown: Option<&[Receipt]>, by: &Decider) -> Result<Plan<'_>> {
        let api = self.instance.api.nightward_engine_decide().plan();
        let handle = api.call_for_decisions(&mut self.instance.store, self.handle, decisions, shown, by)??;
        Ok(Plan { instance: &mut self.instance, handle })
    }

    pub fn plan_pruning(&mut self, by: &Decider) -> Result<Plan<'_>> {
        let api = self.instance.api.nightward_engine_decide().plan();
        let handle = api.call_for_pruning(&mut self.instance.store, self.handle, by)??;
        Ok(Plan { instance: &mut self.instance, handle })
    }
}

impl Branch {
    pub fn plan_unsigned(&mut self, by: &Decider) -> Result<Plan<'_>> {
        let handle = self.instance.api.nightward_engine_decide().plan().call_for_unsigned(
            &mut self.instance.store,
            &self.facts,
            by,
        )??;
        Ok(Plan { instance: &mut self.instance, handle })
    }
}

impl Plan<'_> {
    pub fn describe(&mut self) -> Result<Vec<Line>> {
        Ok(self.instance.api.nightward_engine_decide().plan().call_describe(&mut self.instance.store, self.handle)?)
    }

    pub fn statement(&mut self) -> Result<Option<String>> {
        Ok(self.instance.api.nightward_engine_decide().plan().call_statement(&mut self.instance.store, self.handle)?)
    }

    /// Signs the statement, if there is one, with `key` or else git's `user.signingkey`.
    pub fn sign_and_commit(mut self, project: &Project, key: Option<&Path>, lock: &Lock) -> Result<()> {
        let signature = self.statement()?.map(|statement| ssh::sign(project, key, &statement)).transpose()?;
        self.commit(signature.as_deref(), lock)
    }

    /// The lock must have been taken before the store was inspected.
    pub fn commit(self, signature: Option<&str>, _: &Lock) -> Result<()> {
        self.instance.api.nightward_engine_decide().plan().call_commit(
            &mut self.instance.store,
            self.handle,
            signature,
        )?
    }
}
