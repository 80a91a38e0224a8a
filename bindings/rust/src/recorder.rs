//! The engine's recorder, for a test process.

use wasmtime::component::ResourceAny;

use crate::capture::{Behavior, CodeRule, GuestRecorder, Normalized};
use crate::disk::Disk;
use crate::instance::{Instance, Trees};
use crate::{Project, Result};

pub struct Recorder {
    project: Project,
    probe: bool,
    /// Kept to set up a new instance after a trap.
    rules: Vec<CodeRule>,
    instance: Instance,
    handle: ResourceAny,
}

impl Project {
    pub fn recorder(&self, probe: bool) -> Result<Recorder> {
        let mut instance = Instance::new(Disk::unopened(&self.store))?;
        let handle = instance.api.nightward_engine_capture().recorder().call_open(
            &mut instance.store,
            self.config()?.as_ref(),
            probe,
        )??;
        Ok(Recorder { project: self.clone(), probe, rules: Vec::new(), instance, handle })
    }
}

impl Recorder {
    pub fn add_rule(&mut self, rule: CodeRule) -> Result<String> {
        let line = self.call(|api, store, handle| api.call_add_rule(store, handle, &rule))?;
        self.rules.push(rule);
        Ok(line)
    }

    pub fn capture(&mut self, behavior: &Behavior) -> Result<String> {
        self.call(|api, store, handle| api.call_capture(store, handle, behavior))
    }

    pub fn normalize(&mut self, value: &str, scrub: bool, file: Option<&str>) -> Result<Normalized> {
        self.call(|api, store, handle| api.call_normalize(store, handle, value, scrub, file))
    }

    /// A trap fails the one test that caused it, and not all that follow.
    fn call<T>(
        &mut self,
        call: impl FnOnce(GuestRecorder, &mut wasmtime::Store<Trees>, ResourceAny) -> wasmtime::Result<Result<T>>,
    ) -> Result<T> {
        call(self.instance.api.nightward_engine_capture().recorder(), &mut self.instance.store, self.handle).or_else(
            |trap| {
                let mut fresh = self.project.recorder(self.probe)?;
                self.rules.iter().try_for_each(|rule| fresh.add_rule(rule.clone()).map(drop))?;
                *self = fresh;
                Err(crate::Error::from(trap))
            },
        )?
    }
}
