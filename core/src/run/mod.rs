//! The life of a run: begun, then finished or abandoned.
//!
//! Invariant: `begin` takes the last verdict away before any test starts, and only `finish` gives
//! one back. However a run dies in between, the gate stays closed.

mod evidence;
mod gather;
mod manifest;
mod merge;
mod recorder;
mod seal;
pub(crate) mod shard;
mod sources;
mod survey;
mod watch;

pub(crate) use evidence::{Captured, Evidence, RuleUse, Sample};
pub(crate) use manifest::{Batch, Finished, Manifest, list};
pub use recorder::Recorder;
pub(crate) use seal::Seal;

pub use survey::Survey;

use crate::api::capture::{JudgeUsage, RunEnd, RunStart, SuiteRun};
use crate::api::inspect::Answer;
use crate::api::store::Change;
use crate::api::types::ConfigFile;
use crate::committed::Committed;
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::json;
use crate::judge::{Judge, Replies, Usage};
use crate::rule::Rule;
use crate::store::{Files, discard, overwrite};

use crate::verdict::{Comparison, Reader};

pub(crate) const FOLDER: &str = "run";
const REPORT: &str = "report.json";

pub fn begin(files: &Files, config: Option<&ConfigFile>, start: RunStart, sources: &Survey) -> Result<()> {
    start.judge.as_deref().map(Judge::parse).transpose()?;
    if start.id.is_empty() || !start.id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Error::new(ErrorKind::BadName, "a run's id is made of letters and digits"));
    }
    let (config, last) = (Config::read(config)?, last_run(files));
    let head = sources.git.as_ref().and_then(|git| git.head.clone());
    let run = Manifest {
        format: manifest::FORMAT,
        id: start.id,
        captured_by: start.captured_by,
        judge: start.judge,
        rejudge: start.rejudge,
        part: start.part,
        suites: config.suite_names(),
        policy: config.policy,
        // Until git has seen the file, only the last run can tell that it was deleted.
        had_policy: sources.git.as_ref().is_some_and(|git| git.has_policy) || (last.had_policy && last.head == head),
        head,
        watch: sources.rules.clone(),
        ..Manifest::default()
    };
    files.commit(&[overwrite(&manifest::path(), json::compact(&run)), sources.seen.write(), discard(REPORT)])
}

fn last_run(files: &Files) -> Manifest {
    Manifest::read(files, FOLDER).ok().flatten().unwrap_or_default()
}

pub fn abandon(files: &Files, reason: String) -> Result<()> {
    let Manifest { had_policy, head, .. } = last_run(files);
    let run = Manifest { format: manifest::FORMAT, aborted: Some(reason), had_policy, head, ..Manifest::default() };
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
            _ => "it stopped with an internal error, or was killed",
        };
        return Err(Error::new(ErrorKind::NoRun, format!("the test command exited with code {exit_code}: {cause}"))
            .hint("fix what it reported, then run again"));
    }
    let (settled, edited_meanwhile) = sources.settle();
    let mut finished =
        Finished { at: end.at, exit_code, edited_meanwhile, parts: end.parts.len(), ..Finished::default() };
    let folder = format!("{FOLDER}/shards/{}", run.id);
    finished.batches.push(Batch::new(&folder, None));
    for SuiteRun { name, exit_code, filtered } in end.suites {
        let batch = Batch { succeeded: exit_code == 0, filtered, ..Batch::new(&folder, Some(&name)) };
        if !batch.succeeded {
            finished.problems.push(format!("suite `{name}` exited with code {exit_code}"));
        } else if run.part.is_none() && files.list(&batch.folder, shard::SUFFIX)?.is_empty() {
            finished.problems.push(format!("suite `{name}` recorded nothing"));
        }
        finished.batches.push(batch);
    }
    merge::take_in(files, &end.parts, &settled, &run.policy, &mut finished)?;
    finished.shards = manifest::digests(&list(files, &finished.batches)?);
    if finished.shards.is_empty() && run.suites.is_empty() {
        return Err(Error::new(ErrorKind::NoRun, "the test command recorded nothing")
            .hint("install pytest and nightward-gate in the project's Python, and do not disable the plugin"));
    }
    run.finished = Some(finished);
    bind(files, run, Some(settled.write()), &Replies::default())
}

pub fn rebind(files: &Files, at: String) -> Result<()> {
    bind(files, amended(files, |finished| finished.at = at)?, None, &Replies::default())
}

pub fn take_answers(files: &Files, answers: Vec<Answer>, usage: JudgeUsage) -> Result<()> {
    let JudgeUsage { calls, input_tokens, output_tokens } = usage;
    let run = amended(files, |finished| {
        finished.asked.trouble = None;
        finished.asked.usage = Some(Usage { calls, input_tokens, output_tokens });
    })?;
    bind(files, run, None, &Replies::new(answers))
}

fn amended(files: &Files, amend: impl FnOnce(&mut Finished)) -> Result<Manifest> {
    let mut run = Manifest::read(files, FOLDER)?.unwrap_or_default();
    amend(run.finished.as_mut().ok_or_else(|| no_run("there is no finished run to report on"))?);
    Ok(run)
}

pub(crate) fn no_run(problem: &str) -> Error {
    Error::new(ErrorKind::NoRun, problem).hint("run `nightward run`")
}

fn bind(files: &Files, mut run: Manifest, sources: Option<Change>, replies: &Replies) -> Result<()> {
    let finished = run.finished.clone().unwrap_or_default();
    let shards = finished
        .listing(files)?
        .ok_or_else(|| Error::corrupt_capture("the capture", "it was altered after its run"))?;
    // The old seal is not consulted: a branch could have committed a forged one.
    let mut committed = Committed::load(files, None)?;
    if !committed.repairs.is_empty() {
        files.commit(&committed.repairs)?;
        committed = Committed::load(files, Some(&committed.baseline))?;
    }
    run.had_policy |= committed.pinned.is_some();
    let rules = Rule::compile_all(&run.policy.rules)?;
    let evidence = Evidence::gather(files, &shards, &run.suites, &rules, &committed.baseline, false)?;
    let reader = Reader { files, evidence: &evidence, rules: &rules };
    let proceedings = Comparison::make(&reader, &committed, &run, replies)?.proceedings;
    if let Some(Finished { asked, .. }) = run.finished.as_mut().filter(|_| !replies.is_empty()) {
        asked.keys.extend(proceedings.answered);
        asked.trouble = proceedings.unavailable;
        asked.overturned = proceedings.ledger_mismatch;
    }
    let mut changes = proceedings.entries;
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
    changes.extend(sources);
    changes.extend([Seal::write(&run.id, committed.baseline.iter().collect(), &others, &evidence), run.update()]);
    files.commit(&changes)
}
