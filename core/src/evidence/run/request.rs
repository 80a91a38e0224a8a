//! `request.json`, beside the shards: what the test processes are asked to report, and to leave out.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::edit::EditRecord;
use super::manifest::{self, RunManifest};
use super::position::Position;
use crate::base::api::store::Change;
use crate::base::error::{Result, no_run};
use crate::base::store::{Files, overwrite};
use crate::values::json;

#[derive(Default, Serialize, Deserialize)]
pub struct Carried {
    /// Those of which every test is carried.
    pub files: BTreeSet<String>,
    pub tests: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Request {
    statements: BTreeMap<String, Vec<Position>>,
    data: BTreeSet<String>,
    needs: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    carried: Option<Carried>,
}

fn path(folder: &str) -> String {
    format!("{folder}/request.json")
}

/// `write_requests` adds the rest.
pub fn leave_out(folder: &str, carried: Carried) -> Change {
    overwrite(&path(folder), json::compact(&Request { carried: Some(carried), ..Request::default() }))
}

pub fn write_requests(files: &Files) -> Result<()> {
    let run = RunManifest::read(files, super::FOLDER)?.ok_or_else(|| no_run("no run is under way"))?;
    let edit = EditRecord::read(files, super::FOLDER)?.unwrap_or_default();
    if edit.spots.is_empty() && !run.records_needs {
        return Ok(());
    }
    let mut statements = BTreeMap::new();
    for (file, spots) in edit.spots.iter().filter(|(file, _)| !edit.data_files.contains(*file)) {
        let positions = spots.iter().map(|spot| spot.position).filter(|it| matches!(it, Position::Statement(..)));
        statements.insert(file.clone(), positions.collect());
    }
    let mut changes = Vec::new();
    for batch in manifest::possible_batches(&run.shard_folder(), &run.suites) {
        let earlier =
            files.read(&path(&batch.folder))?.and_then(|bytes| serde_json::from_slice::<Request>(&bytes).ok());
        let request = Request {
            statements: statements.clone(),
            data: edit.data_files.clone(),
            needs: run.records_needs,
            carried: earlier.and_then(|request| request.carried),
        };
        changes.push(overwrite(&path(&batch.folder), json::compact(&request)));
    }
    files.commit(&changes)
}
