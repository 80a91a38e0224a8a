//! The engine's side of `review --blame`.

use std::path::PathBuf;

use wasmtime::component::ResourceAny;

use crate::edit::Trial;
use crate::{Inspection, Lock, Project, Result};

const TRIALS: &str = "run/trials";

pub struct Blame {
    inspection: Inspection,
    handle: ResourceAny,
    _lock: Lock,
}

/// Calls the method of the `blame` resource.
macro_rules! ask {
    ($this:ident.$method:ident($($argument:expr),*)) => {{
        let instance = &mut $this.inspection.instance;
        instance.api.nightward_engine_edit().blame().$method(&mut instance.store, $this.handle, $($argument),*)?
    }};
}

/// `wit/edit.wit` documents each method.
impl Blame {
    pub fn open(project: &Project) -> Result<Self> {
        let (lock, mut inspection) = (project.lock()?, project.inspect()?);
        let instance = &mut inspection.instance;
        let handle =
            instance.api.nightward_engine_edit().blame().call_open(&mut instance.store, inspection.handle)??;
        instance.disk().remove_folder(TRIALS)?;
        Ok(Self { inspection, handle, _lock: lock })
    }

    pub fn commit(&mut self) -> Result<String> {
        Ok(ask!(self.call_commit()))
    }

    /// Also gives the folder for the trial's shards.
    pub fn next_trial(&mut self) -> Result<Option<(Trial, PathBuf)>> {
        let run = self.inspection.handle;
        let trial = ask!(self.call_next(run));
        let disk = self.inspection.instance.disk();
        disk.remove_folder(TRIALS)?;
        let Some(trial) = trial? else { return Ok(None) };
        let shards = disk.create_folder(&trial.shards)?;
        Ok(Some((trial, shards)))
    }

    pub fn without_hunk(&mut self, before: Option<&[u8]>, now: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
        Ok(ask!(self.call_without_hunk(before, now)))
    }
}
