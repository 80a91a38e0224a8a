//! Takes the exported runs of a CI matrix into one run.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::store::Files;
use crate::evidence::run::edit::EditRecord;
use crate::evidence::run::{self, Batch, Finished, RunManifest, RunProblem, manifest};
use crate::evidence::sources::Sources;
use crate::settings::policy::Policy;

/// Adds the shards of each part to `whole`, and why they do not add up to one run of this code.
pub fn take_in(
    files: &Files,
    labels: &[String],
    here: &Sources,
    configured: &Policy,
    whole: &mut Finished,
) -> Result<()> {
    let mut jobs = BTreeSet::new();
    let mut has_recorded = BTreeMap::<String, bool>::new();
    for (index, label) in labels.iter().enumerate() {
        let folder = format!("{}/parts/{index}", run::FOLDER);
        let Some(RunManifest { finished: Some(finished), part, policy, .. }) =
            RunManifest::read(files, &folder).map_err(|error| error.about(label))?
        else {
            return Err(Error::new(ErrorKind::NoRun, format!("{label} holds no finished run"))
                .hint("merge folders that `nightward run --shard-out` wrote"));
        };
        let sources = Sources::read(files, &folder).map_err(|error| error.about(label))?;
        let mut differing = sources.differences(here);
        differing.extend(finished.edited_meanwhile.iter().map(String::as_str));
        if !differing.is_empty() {
            let files = differing.into_iter().map(str::to_owned).collect();
            whole.problems.push(RunProblem::PartHasOtherCode { part: label.clone(), files });
        } else if policy != *configured {
            whole.problems.push(RunProblem::PartHasOtherRules { part: label.clone() });
        }
        let moved = |batch: Batch| Batch {
            folder: Batch::new(&folder, batch.suite.as_deref()).folder,
            is_merged: true,
            ..batch
        };
        let batches: Vec<_> = finished.batches.into_iter().map(moved).collect();
        let listing = manifest::list(files, &batches)?;
        for (batch, shards) in listing.iter().filter(|(batch, _)| batch.succeeded) {
            if let Some(suite) = &batch.suite {
                *has_recorded.entry(suite.clone()).or_default() |= !shards.is_empty();
            }
        }
        let found: BTreeSet<_> = manifest::digests(&listing).into_values().collect();
        if found != finished.shards.into_values().collect() {
            whole.problems.push(RunProblem::PartLacksShards { part: label.clone() });
        }
        if finished.exit_code != 0 {
            whole.problems.push(RunProblem::PartFailed { part: label.clone(), exit_code: finished.exit_code });
        }
        whole.problems.extend(finished.problems);
        whole.batches.extend(batches);
        jobs.extend(part);
    }
    // One job may leave a suite with nothing to do, but not all of them.
    let silent = has_recorded.iter().filter(|(_, recorded)| !**recorded);
    whole.problems.extend(silent.map(|(suite, _)| RunProblem::SuiteRecordedNothing { suite: suite.clone() }));
    for total in jobs.iter().map(|&(_, total)| total).collect::<BTreeSet<_>>() {
        let missing: Vec<_> = (1..=total).filter(|&job| !jobs.contains(&(job, total))).take(100).collect();
        if !missing.is_empty() {
            whole.problems.push(RunProblem::PartsMissing { jobs: missing, of: total });
        }
    }
    Ok(())
}

/// None unless every part measured the edit from the same commit.
pub fn common_edit(files: &Files, parts: usize) -> Result<Option<EditRecord>> {
    let mut common: Option<EditRecord> = None;
    for index in 0..parts {
        let Some(edit) = EditRecord::read(files, &format!("{}/parts/{index}", run::FOLDER))? else { return Ok(None) };
        if common.as_ref().is_some_and(|common| common.commit != edit.commit) {
            return Ok(None);
        }
        common = Some(edit);
    }
    Ok(common)
}
