//! The engine's side of `compare`.

use std::path::Path;

use wasmtime::component::ResourceAny;

use crate::Result;
use crate::compare::{Conclusion, FileRole, Setup, Side, Task};
use crate::disk::Disk;
use crate::inspect::ReportFormat;
use crate::instance::Instance;
use crate::types::Line;

pub struct Comparison {
    instance: Instance,
    handle: ResourceAny,
}

/// Calls the method of the `comparison` resource.
macro_rules! ask {
    ($this:ident.$method:ident($($argument:expr),*)) => {
        $this.instance.api.nightward_engine_compare().comparison().$method(&mut $this.instance.store, $this.handle, $($argument),*)?
    };
}

pub fn sort_files(paths: &[String], store: &str) -> Result<Vec<FileRole>> {
    let mut instance = Instance::new(Disk::unopened(Path::new(store)))?;
    Ok(instance.api.nightward_engine_compare().call_sort_files(&mut instance.store, paths, store)?)
}

/// `wit/compare.wit` documents each method.
impl Comparison {
    /// `store` is a scratch folder, in which the tests leave their shards.
    pub fn open(store: &Path, setup: &Setup) -> Result<Self> {
        let mut instance = Instance::new(Disk::unopened(store))?;
        let handle = instance.api.nightward_engine_compare().comparison().call_open(&mut instance.store, setup)??;
        Ok(Self { instance, handle })
    }

    pub fn wanted_names(&mut self) -> Result<Vec<String>> {
        Ok(ask!(self.call_wanted_names()))
    }

    pub fn may_read(&mut self, source: &[u8]) -> Result<bool> {
        Ok(ask!(self.call_may_read(source)))
    }

    pub fn add_readers(&mut self, files: &[(String, String)]) -> Result<()> {
        ask!(self.call_add_readers(files));
        Ok(())
    }

    pub fn has_edits(&mut self) -> Result<bool> {
        Ok(ask!(self.call_has_edits()))
    }

    pub fn job(&mut self, side: Side) -> Result<String> {
        Ok(ask!(self.call_job(side)))
    }

    pub fn next_task(&mut self, is_time_up: bool) -> Result<Task> {
        ask!(self.call_next(is_time_up))
    }

    pub fn take_tests(&mut self, recordings: &[String]) -> Result<()> {
        ask!(self.call_take_tests(recordings));
        Ok(())
    }

    pub fn take_outcomes(&mut self, before: &[String], now: &[String]) -> Result<()> {
        ask!(self.call_take_outcomes(before, now));
        Ok(())
    }

    pub fn cannot_confine(&mut self) -> Result<()> {
        ask!(self.call_cannot_confine());
        Ok(())
    }

    pub fn progress(&mut self) -> Result<String> {
        Ok(ask!(self.call_progress()))
    }

    pub fn conclusion(&mut self) -> Result<Conclusion> {
        Ok(ask!(self.call_conclusion()))
    }

    pub fn summary(&mut self) -> Result<Vec<Line>> {
        Ok(ask!(self.call_summary()))
    }

    pub fn json(&mut self) -> Result<String> {
        Ok(ask!(self.call_json()))
    }

    pub fn render(&mut self, format: ReportFormat) -> Result<String> {
        Ok(ask!(self.call_render(format)))
    }

    pub fn kept_tests(&mut self, existing: &str) -> Result<String> {
        Ok(ask!(self.call_kept_tests(existing)))
    }
}
