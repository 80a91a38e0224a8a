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
    needs_clock: bool,
    /// The test's own clock, for the next capture.
    clock: Option<(f64, i32)>,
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
        let api = instance.api.nightward_engine_capture().recorder();
        api.call_set_root(&mut instance.store, handle, &self.root.to_string_lossy())?;
        let needs_clock = api.call_needs_clock(&mut instance.store, handle)?;
        Ok(Recorder { project: self.clone(), probe, rules: Vec::new(), needs_clock, clock: None, instance, handle })
    }
}

impl Recorder {
    pub fn add_rule(&mut self, rule: CodeRule) -> Result<String> {
        let line = self.call(|api, store, handle| api.call_add_rule(store, handle, &rule))?;
        self.rules.push(rule);
        Ok(line)
    }

    pub fn capture(&mut self, behavior: &Behavior) -> Result<String> {
        self.tell_the_time()?;
        self.call(|api, store, handle| api.call_capture(store, handle, behavior))
    }

    pub fn capture_call(&mut self, behavior: &Behavior, lines: Option<&[u32]>) -> Result<String> {
        self.tell_the_time()?;
        self.call(|api, store, handle| api.call_capture_call(store, handle, behavior, lines))
    }

    pub fn recorded_functions(&mut self) -> Result<Vec<String>> {
        self.call(|api, store, handle| api.call_recorded_functions(store, handle).map(Ok))
    }

    pub fn takes_snapshots(&mut self) -> Result<bool> {
        self.call(|api, store, handle| api.call_takes_snapshots(store, handle).map(Ok))
    }

    pub fn needs_clock(&self) -> bool {
        self.needs_clock
    }

    /// For the next capture, in place of the system's clock in UTC. A test may have frozen its own.
    pub fn set_clock(&mut self, seconds: f64, utc_offset: i32) {
        self.clock = Some((seconds, utc_offset));
    }

    fn tell_the_time(&mut self) -> Result<()> {
        if !self.needs_clock {
            return Ok(());
        }
        let (seconds, utc_offset) = self.clock.take().unwrap_or((jiff::Timestamp::now().as_second() as f64, 0));
        self.call(|api, store, handle| api.call_set_clock(store, handle, seconds, utc_offset).map(Ok))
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
