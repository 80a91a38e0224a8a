//! Takes the exported runs of a CI matrix into one run.

use std::collections::{BTreeMap, BTreeSet};

use super::manifest::{self, Batch, Finished, Manifest};
use super::sources::Sources;
use crate::error::{Error, ErrorKind, Result};
use crate::policy::Policy;
use crate::store::Files;
use crate::text::some_of;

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
        let folder = format!("{}/parts/{index}", super::FOLDER);
        let Some(Manifest { finished: Some(finished), part, policy, .. }) =
            Manifest::read(files, &folder).map_err(|error| error.about(label))?
        else {
            return Err(Error::new(ErrorKind::NoRun, format!("{label} holds no finished run"))
                .hint("merge folders that `nightward run --shard-out` wrote"));
        };
        let sources = Sources::read(files, &folder).map_err(|error| error.about(label))?;
        let mut differing = sources.differences(here);
        differing.extend(finished.edited_meanwhile.iter().map(String::as_str));
        if !differing.is_empty() {
            whole.problems.push(format!("{label} was captured from other code: {}", some_of(differing, 5)));
        } else if policy != *configured {
            whole.problems.push(format!("{label} was captured under other rules than those configured here"));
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
            whole.problems.push(format!("{label} does not hold the shards that its run wrote"));
        }
        if finished.exit_code != 0 {
            whole.problems.push(format!("the test command of {label} exited with code {}", finished.exit_code));
        }
        whole.problems.extend(finished.problems);
        whole.batches.extend(batches);
        jobs.extend(part);
    }
    // One job may leave a suite with nothing to do, but not all of them.
    let silent = has_recorded.iter().filter(|(_, recorded)| !**recorded);
    whole.problems.extend(silent.map(|(suite, _)| format!("suite `{suite}` recorded nothing")));
    for total in jobs.iter().map(|&(_, total)| total).collect::<BTreeSet<_>>() {
        let missing: Vec<_> = (1..=total)
            .filter(|&job| !jobs.contains(&(job, total)))
            .take(100)
            .map(|job| format!("{job}/{total}"))
            .collect();
        if !missing.is_empty() {
            whole.problems.push(format!("missing shards: {}", some_of(missing, 10)));
        }
    }
    Ok(())
}
