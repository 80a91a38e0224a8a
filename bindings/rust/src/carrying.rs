//! The host's part of `run --changed`: tells the engine the state of what the tests depended on.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, fs};

use wasmtime::component::ResourceAny;

use crate::disk::SharedCache;
use crate::edit::{Conditions, FileState};
use crate::instance::Instance;
use crate::{Outliner, Project, Result, Stamp, now, sha256, sources};

pub struct CarryOver(ResourceAny);

/// Calls the method of the `carry-over` resource.
macro_rules! ask {
    ($instance:ident, $this:ident.$method:ident($($argument:expr),*)) => {
        $instance.api.nightward_engine_edit().carry_over().$method(&mut $instance.store, $this.0, $($argument),*)?
    };
}

/// `wit/edit.wit` documents each method.
impl CarryOver {
    pub fn open(instance: &mut Instance, project: &Project, command: &str) -> Result<Option<Self>> {
        // The new run replaces whatever is damaged.
        let survey = sources::of_last_run(instance, project);
        let Ok(survey) = survey else { return Ok(None) };
        let this = Self(instance.api.nightward_engine_edit().carry_over().call_open(
            &mut instance.store,
            &Conditions { command: command.into(), at: now(), variables: variables(), ignores_case: cfg!(windows) },
            survey,
        )?);
        let states = this.states(instance, project, None)?;
        ask!(instance, this.call_observe(&states));
        Ok(Some(this))
    }

    pub fn renew(&self, instance: &mut Instance, commit: Option<&str>, judge: Option<&str>) -> Result<bool> {
        ask!(instance, self.call_renew(commit, judge))
    }

    pub fn carry(&self, instance: &mut Instance, project: &Project, outliner: &dyn Outliner) -> Result<u32> {
        let outlines = self.outlines(instance, project, outliner)?;
        ask!(instance, self.call_carry(&outlines))
    }

    /// False if all tests must run after all.
    pub fn remember(
        &self,
        instance: &mut Instance,
        project: &Project,
        outliner: &dyn Outliner,
        began: SystemTime,
    ) -> Result<bool> {
        if !ask!(instance, self.call_turn_to_new_run())? {
            return Ok(false);
        }
        // In this order, so that a file which is edited while it is outlined has no state.
        let outlines = self.outlines(instance, project, outliner)?;
        let states = self.states(instance, project, began.duration_since(UNIX_EPOCH).ok())?;
        ask!(instance, self.call_remember(&states, &outlines))
    }

    fn outlines(&self, instance: &mut Instance, project: &Project, outliner: &dyn Outliner) -> Result<Vec<String>> {
        let files: Vec<_> =
            ask!(instance, self.call_wanted_outlines()).iter().map(|path| project.root.join(path)).collect();
        Ok(if files.is_empty() { Vec::new() } else { outliner.functions(&files).unwrap_or_default() })
    }

    fn states(&self, instance: &mut Instance, project: &Project, began: Option<Duration>) -> Result<Vec<FileState>> {
        let paths = ask!(instance, self.call_needed_files());
        let state = |path: &String| file_state(&project.root.join(path), &instance.store.data().disk.cache, began);
        Ok(paths.iter().map(|path| state(path).unwrap_or(FileState::Unknown)).collect())
    }
}

/// None if it cannot be told, or was written after `began`.
fn file_state(path: &Path, cache: &SharedCache, began: Option<Duration>) -> Option<FileState> {
    let is_settled = |metadata: &fs::Metadata| began.is_none_or(|began| Stamp::of(metadata).last_change() < began);
    let Ok(metadata) = fs::metadata(path) else { return Some(FileState::Missing) };
    if metadata.is_dir() {
        let entries = fs::read_dir(path).ok()?.flatten();
        let names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        let is_old =
            |name: &String| fs::symlink_metadata(path.join(name)).is_ok_and(|it| it.is_dir() || is_settled(&it));
        let is_as_listed = is_settled(&metadata) || names.iter().all(is_old);
        return if is_as_listed { Some(FileState::Folder(names)) } else { None };
    }
    if !metadata.is_file() || !is_settled(&metadata) {
        return None;
    }
    cache.digest(path, &Stamp::of(&metadata)).ok().map(FileState::File)
}

fn variables() -> Vec<(String, String)> {
    let digested =
        |(name, value): (OsString, OsString)| (name.to_string_lossy().into(), sha256(value.as_encoded_bytes()));
    env::vars_os().map(digested).collect()
}
