//! The life of a run: begun, then finished or abandoned.
//!
//! Invariant: `begin` takes the last verdict away before any test starts, and only `finish` gives
//! one back. However a run dies in between, the gate stays closed.

mod evidence;
mod manifest;
mod recorder;
mod seal;
pub(crate) mod shard;
mod survey;
mod watch;

use std::collections::BTreeSet;

pub(crate) use evidence::{Captured, Evidence, RuleUse, Sample};
pub(crate) use manifest::{Finished, Manifest};
pub use recorder::Recorder;
pub(crate) use seal::Seal;
use survey::Sources;
pub use survey::Survey;

use crate::api::capture::{RunEnd, RunStart};
use crate::api::types::ConfigFile;
use crate::committed::Committed;
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::json;
use crate::judge::Judge;
use crate::rule::Rule;
use crate::store::{Files, discard, overwrite};
use crate::text::some_of;
use crate::verdict::{Comparison, Reader};

pub(crate) const FOLDER: &str = "run";
const REPORT: &str = "report.json";

pub fn begin(files: &Files, config: Option<&ConfigFile>, start: RunStart, sources: &Survey) -> Result<()> {
    start.judge.as_deref().map(Judge::parse).transpose()?;
    if start.id.is_empty() || !start.id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Error::new(ErrorKind::BadName, "a run's id is made of letters and digits"));
    }
    let run = Manifest {
        format: manifest::FORMAT,
        id: start.id,
        captured_by: start.captured_by,
        judge: start.judge,
        part: start.part,
        policy: Config::read(config)?.policy,
        had_policy: sources.git.as_ref().map_or_else(|| remembers_policy(files), |git| git.has_policy),
        watch: sources.rules.clone(),
        ..Manifest::default()
    };
    let sources = overwrite(&format!("{FOLDER}/{}", survey::FILE_NAME), json::compact(&sources.seen));
    files.commit(&[overwrite(&manifest::path(), json::compact(&run)), sources, discard(REPORT)])
}

/// With no git, only the last run can tell that the policy file was deleted.
fn remembers_policy(files: &Files) -> bool {
    matches!(Manifest::read(files, FOLDER), Ok(Some(run)) if run.had_policy)
}

pub fn abandon(files: &Files, reason: String) -> Result<()> {
    let run = Manifest {
        format: manifest::FORMAT,
        aborted: Some(reason),
        had_policy: remembers_policy(files),
        ..Manifest::default()
    };
    files.commit(&[overwrite(&manifest::path(), json::compact(&run)), discard(REPORT)])
}

pub fn finish(files: &Files, end: RunEnd, sources: &Survey) -> Result<()> {
    let mut run = Manifest::read(files, FOLDER)?
        .filter(|run| sources.is_of(run) && run.aborted.is_none() && run.finished.is_none())
        .ok_or_else(|| no_run("no run is under way"))?;
    // pytest's codes: 1 is failed tests, and 5 is no tests, which is normal for one job of a matrix.
    let exit_code = if end.exit_code == 5 && run.part.is_some() { 0 } else { end.exit_code };
    if !matches!(exit_code, 0 | 1) {
        let cause = match exit_code {
            2 => "it was interrupted or could not import the tests",
            4 => "it did not accept its arguments or its configuration",
            5 => "it found no tests to run",
            _ => "it crashed or was killed",
        };
        return Err(Error::new(ErrorKind::NoRun, format!("the test command exited with code {exit_code}: {cause}"))
            .hint("fix what it reported, then run again"));
    }
    let shards = run.list_shards(files, end.parts.len())?;
    if shards.is_empty() {
        return Err(Error::new(ErrorKind::NoRun, "the test command recorded nothing")
            .hint("install pytest and nightward-gate in the project's Python, and do not disable the plugin"));
    }
    run.finished = Some(Finished {
        at: end.at,
        exit_code,
        edited_meanwhile: sources.moved(true),
        parts: end.parts.len(),
        problems: check_parts(files, &end.parts, &sources.recorded)?,
        shards: shards.into_iter().map(|shard| (shard.path, shard.digest)).collect(),
    });
    bind(files, run)
}

pub fn rebind(files: &Files, at: String) -> Result<()> {
    let mut run = Manifest::read(files, FOLDER)?.unwrap_or_default();
    let Some(finished) = &mut run.finished else { return Err(no_run("there is no finished run to report on")) };
    finished.at = at;
    bind(files, run)
}

pub(crate) fn no_run(problem: &str) -> Error {
    Error::new(ErrorKind::NoRun, problem).hint("run `nightward run`")
}

fn bind(files: &Files, mut run: Manifest) -> Result<()> {
    let finished = run.finished.clone().unwrap_or_default();
    let shards = run.list_shards(files, finished.parts)?;
    if !finished.has_exactly(&shards) {
        return Err(Error::corrupt_capture("the capture", "it was altered after its run"));
    }
    // The old seal is not consulted: a branch could have committed a forged one.
    let committed = Committed::load(files, &[])?;
    run.had_policy |= committed.pinned.is_some();
    let rules = Rule::compile_all(&run.policy.rules)?;
    let evidence = Evidence::gather(files, &shards, &rules, &committed.baseline, false)?;
    let reader = Reader { files, evidence: &evidence, rules: &rules };
    let mut changes = Comparison::make(&reader, &committed, &run)?.proceedings.entries;
    // Behaviors with equal values share a ruling.
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes.dedup_by(|a, b| a.path == b.path);
    let mut others = committed.other_meanings();
    for ruling in &changes {
        others.insert(
            ruling.path.clone(),
            crate::hash::Digest::of(ruling.content.as_deref().unwrap_or_default().trim_ascii_end()),
        );
    }
    changes.extend([Seal::write(&run.id, &committed.baseline, &others, &evidence), run.update()]);
    files.commit(&changes)
}

/// Why the exported runs do not add up to one run of this code.
fn check_parts(files: &Files, labels: &[String], here: &Sources) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    let mut jobs = BTreeSet::new();
    for (index, label) in labels.iter().enumerate() {
        let folder = manifest::part_folder(index);
        let Some(Manifest { finished: Some(finished), part, .. }) =
            Manifest::read(files, &folder).map_err(|error| error.about(label))?
        else {
            return Err(Error::new(ErrorKind::NoRun, format!("{label} holds no finished run"))
                .hint("merge folders that `nightward run --shard-out` wrote"));
        };
        let sources = Sources::read(files, &folder).map_err(|error| error.about(label))?;
        let mut differing = sources.differences(here);
        differing.extend(finished.edited_meanwhile.iter().map(String::as_str));
        if !differing.is_empty() {
            problems.push(format!("{label} was captured from other code: {}", some_of(differing, 5)));
        }
        let found: BTreeSet<_> = files.list(&folder, shard::SUFFIX)?.into_iter().map(|shard| shard.digest).collect();
        if found != finished.shards.into_values().collect() {
            problems.push(format!("{label} does not hold the shards that its run wrote"));
        }
        if finished.exit_code != 0 {
            problems.push(format!("the test command of {label} exited with code {}", finished.exit_code));
        }
        problems.extend(finished.problems);
        jobs.extend(part);
    }
    for total in jobs.iter().map(|&(_, total)| total).collect::<BTreeSet<_>>() {
        let missing: Vec<_> = (1..=total)
            .filter(|&job| !jobs.contains(&(job, total)))
            .take(100)
            .map(|job| format!("{job}/{total}"))
            .collect();
        if !missing.is_empty() {
            problems.push(format!("missing shards: {}", some_of(missing, 10)));
        }
    }
    Ok(problems)
}
