//! Chooses the tests that run once more, to tell whether their new calls vary.
//!
//! A test with random input has new calls in every run, and would be repeated in every run. So a run remembers
//! such tests. Only calls that were never approved depend on that memory.

use std::collections::BTreeMap;

use serde_json::json;

use crate::base::api::capture::Repeat;
use crate::base::api::store::Change;
use crate::base::error::{Result, no_run};
use crate::base::store::{Files, overwrite};
use crate::evidence::committed::Committed;
use crate::evidence::run::calls::{REPEAT_SUFFIX, SOURCE};
use crate::evidence::run::{Evidence, FOLDER, RunManifest, Seal, manifest};
use crate::evidence::sources::Sources;
use crate::values::json;
use crate::values::rule::Rule;

const MEMORY: &str = "run/varying-tests";

/// By test: how many of its calls did not come again, and the digest of its file.
type Memory = BTreeMap<String, (u32, String)>;

fn digest_of_file(run: &RunManifest, sources: &Sources, test: &str) -> String {
    let file = test.split("::").nth(usize::from(!run.suites.is_empty())).unwrap_or_default();
    sources.files.get(file).map(|source| source.digest.clone()).unwrap_or_default()
}

pub fn remember(run: &RunManifest, evidence: &Evidence, sources: &Sources) -> Option<Change> {
    let entry = |(test, &count): (&String, &u32)| (test.clone(), (count, digest_of_file(run, sources, test)));
    let memory: Memory = evidence.unsettled_calls.not_again.iter().map(entry).collect();
    if run.policy.record.is_empty() { None } else { Some(overwrite(MEMORY, json::compact(&memory))) }
}

pub fn tests_to_repeat(files: &Files) -> Result<Vec<Repeat>> {
    let run = RunManifest::read(files, FOLDER)?.ok_or_else(|| no_run("no run is under way"))?;
    if run.policy.record.is_empty() {
        return Ok(Vec::new());
    }
    // A seal that is wrong can only have too few tests repeated, whose calls are then new behaviors.
    let baseline = Committed::load(files, Seal::read(files)?.as_ref().map(Seal::as_known))?.baseline;
    let (batches, rules) =
        (manifest::possible_batches(&run.shard_folder(), &run.suites), Rule::compile_all(&run.policy.rules)?);
    let evidence = Evidence::gather(files, &manifest::list(files, &batches)?, &run.suites, &rules, &baseline, false)?;

    // Where an approved call is missing, a steady one may have taken its place.
    let lacks_a_call =
        baseline.iter().any(|it| it.source.as_deref() == Some(SOURCE) && evidence.captured(&it.name).is_none());
    let memory = files.read(MEMORY)?.filter(|_| !lacks_a_call).and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let (memory, sources): (Memory, _) = (memory.unwrap_or_default(), Sources::read(files, FOLDER)?);
    let (mut repeats, mut known_shards) = (Vec::new(), Vec::new());
    for batch in batches.into_iter().filter(|batch| batch.suite.is_some() != run.suites.is_empty()) {
        let (mut tests, mut known) = (Vec::new(), String::new());
        for (test, &count) in &evidence.unsettled_calls.to_repeat {
            let Some(id) = test.strip_prefix(&batch.test_id("")) else { continue };
            if memory.get(test) == Some(&(count, digest_of_file(&run, &sources, test))) {
                known += &format!("{}\n", json!({ "type": "test", "id": id, "outcome": "passed" }));
            } else {
                tests.push(id.to_owned());
            }
        }
        if !known.is_empty() {
            known_shards.push(overwrite(&format!("{}/known{REPEAT_SUFFIX}", batch.folder), known));
        }
        if !tests.is_empty() {
            repeats.push(Repeat { suite: batch.suite, tests });
        }
    }
    files.commit(&known_shards).map(|()| repeats)
}
