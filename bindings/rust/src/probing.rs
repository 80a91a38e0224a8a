//! Captures of the same code, for `doctor --twice`. The verdict is left alone.

use std::path::{Path, PathBuf};

use crate::inspect::{Diagnosis, NoiseDiagnosis, Rounds, Selection};
use crate::instance::Instance;
use crate::{Lock, Project, Result, random_id};

const FOLDER: &str = "run/probes";

/// Dropping this deletes the captures.
pub struct Probes {
    project: Project,
    instance: Instance,
    rounds: Rounds,
    _lock: Lock,
}

impl Project {
    pub fn probes(&self) -> Result<Probes> {
        let (lock, mut instance) = (self.lock()?, self.instance()?);
        self.survey_afresh(&mut instance)?;
        instance.disk().remove_folder(FOLDER)?;
        let rounds = Rounds { folders: Vec::new(), on_another_day: None };
        Ok(Probes { project: self.clone(), instance, rounds, _lock: lock })
    }

    /// Has `capture` fill a shard folder twice, and compares the two.
    pub fn probe_twice(
        &self,
        selection: &Selection,
        mut capture: impl FnMut(usize, &Path) -> Result<()>,
    ) -> Result<Diagnosis> {
        let mut probes = self.probes()?;
        for round in 0..2 {
            capture(round, &probes.add_round()?)?;
        }
        Ok(probes.diagnose(selection)?.diagnosis)
    }
}

impl Probes {
    /// Returns the folder for its shards.
    pub fn add_round(&mut self) -> Result<PathBuf> {
        let folder = format!("{FOLDER}/{}", random_id());
        self.rounds.folders.push(folder.clone());
        Ok(self.instance.disk().create_folder(&folder)?)
    }

    /// As `add_round`, for the one whose clock is set to another day.
    pub fn add_another_day(&mut self) -> Result<PathBuf> {
        let folder = self.rounds.on_another_day.insert(format!("{FOLDER}/{}", random_id()));
        Ok(self.instance.disk().create_folder(folder)?)
    }

    pub fn diagnose(&mut self, selection: &Selection) -> Result<NoiseDiagnosis> {
        let (api, config) = (self.instance.api.nightward_engine_inspect(), self.project.config()?);
        api.call_diagnose_rounds(&mut self.instance.store, config.as_ref(), &self.rounds, selection)?
    }
}

impl Drop for Probes {
    fn drop(&mut self) {
        let _ = self.instance.disk().remove_folder(FOLDER);
    }
}
