//! The life of a run: begun, then finished or abandoned.
//!
//! Invariant: `begin` takes the last verdict away before any test starts, and only `finish` gives
//! one back. However a run dies in between, the gate stays closed.

use std::collections::BTreeSet;

use crate::base::api::capture::{JudgeUsage, RunEnd, RunStart, SuiteRun};
use crate::base::api::inspect::Answer;
use crate::base::api::store::Change;
use crate::base::api::types::ConfigFile;
use crate::base::error::{Error, ErrorKind, Result, no_run};
use crate::base::hash::Digest;
use crate::base::store::{Files, discard, overwrite};
use crate::comparison::changes::Comparison;
use crate::comparison::judge::{Replies, Unavailable};
use crate::comparison::{carried, merge, reach, repeating};
use crate::evidence::committed::Committed;
use crate::evidence::run::edit::EditRecord;
use crate::evidence::run::manifest::{self, Listing, Usage};
use crate::evidence::run::shard::{self, Outcome};
use crate::evidence::run::traces::Traces;
use crate::evidence::run::{Batch, Evidence, FOLDER, Finished, RunManifest, RunProblem, Seal, facts, needs};
use crate::evidence::side::RunSide;
use crate::evidence::survey::Survey;
use crate::settings::config::Config;
use crate::settings::judge_spec;
use crate::values::json;
use crate::values::rule::Rule;

/// More differing copies than this say nothing new, and every `gate` reads the manifest.
const MOST_COPIES: usize = 100;
const REPORT: &str = "report.json";
/// What `review --blame` found out about the last run.
pub const BLAME: &str = "run/blame.json";

pub fn begin(files: &Files, config: Option<&ConfigFile>, start: RunStart, sources: &Survey) -> Result<()> {
    start.judge.as_deref().map(judge_spec::parse).transpose()?;
    if start.id.is_empty() || !start.id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Error::new(ErrorKind::BadName, "a run's id is made of letters and digits"));
    }
    let (config, last) = (Config::read(config)?, last_run(files));
    let head = sources.git.as_ref().and_then(|git| git.head.clone());
    let run = RunManifest {
        format: manifest::FORMAT,
        id: start.id,
        captured_by: start.captured_by,
        judge: start.judge,
        rejudge: start.rejudge,
        part: start.part,
        suites: config.suite_names(),
        wrapped_suites: config.wrapped_suites(),
        policy: config.policy,
        // Until git has seen the file, only the last run can tell that it was deleted.
        had_policy: sources.git.as_ref().is_some_and(|git| git.has_policy) || (last.had_policy && last.head == head),
        head,
        watch: sources.rules.clone(),
        absolute_globs: sources.absolute_globs.clone(),
        failing: last.failing,
        ..RunManifest::default()
    };
    let written = [overwrite(&manifest::path(), json::compact(&run)), sources.seen.write(FOLDER)];
    let outdated = [REPORT, BLAME, needs::PATH, &EditRecord::path(FOLDER)].map(discard);
    files.commit(&[&written[..], &outdated].concat())
}

/// A run that never finished may still have seen tests fail, so its shards are read for those.
fn last_run(files: &Files) -> RunManifest {
    let mut run = RunManifest::read(files, FOLDER).ok().flatten().unwrap_or_default();
    if run.finished.is_none() && !run.id.is_empty() {
        let suites = run.suites.iter().map(|suite| Some(suite.as_str()));
        let batches: Vec<_> = suites.chain([None]).map(|suite| Batch::new(&run.shard_folder(), suite)).collect();
        // Damaged shards must not keep the next run from starting.
        let tests = manifest::list(files, &batches).and_then(|shards| facts::read(files, &shards)).unwrap_or_default();
        let failed = tests.into_iter().filter(|(_, test)| matches!(test.outcome, Outcome::Failed | Outcome::Error));
        run.failing.extend(failed.map(|(id, _)| id));
    }
    run
}

pub fn abandon(files: &Files, reason: String) -> Result<()> {
    let RunManifest { had_policy, head, failing, .. } = last_run(files);
    let run = RunManifest {
        format: manifest::FORMAT,
        aborted: Some(reason),
        had_policy,
        head,
        failing,
        ..RunManifest::default()
    };
    files.commit(&[overwrite(&manifest::path(), json::compact(&run)), discard(REPORT)])
}

pub fn read_baseline(files: &Files) -> Result<()> {
    let run = RunManifest::read(files, FOLDER)?.filter(|run| run.finished.is_none());
    let run = run.ok_or_else(|| no_run("no run is under way"))?;
    if run.carried > 0 {
        return Ok(());
    }
    files.commit(&[Seal::write_ahead(&run.id, &Committed::load(files, None)?)])
}

pub fn finish(files: &Files, end: RunEnd, sources: &Survey) -> Result<()> {
    let mut run = RunManifest::read(files, FOLDER)?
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
    let mut finished = Finished {
        at: end.at,
        exit_code,
        edited_meanwhile,
        parts: end.parts.len(),
        installations: sources.recorded_installations(),
        installed_meanwhile: sources.installed_meanwhile(),
        idle_globs: run.watch.idle_globs(settled.files.keys().map(String::as_str)),
        problems: run.absolute_globs.iter().map(|glob| RunProblem::AbsoluteGlob { glob: glob.clone() }).collect(),
        ..Finished::default()
    };
    let folder = run.shard_folder();
    finished.batches.push(Batch::new(&folder, None));
    for SuiteRun { name, exit_code, filtered } in end.suites {
        let is_wrapped = run.wrapped_suites.contains(&name);
        let batch = Batch { succeeded: exit_code == 0, filtered, is_wrapped, ..Batch::new(&folder, Some(&name)) };
        if !batch.succeeded {
            finished.problems.push(RunProblem::SuiteFailed { suite: name, exit_code });
        } else if run.part.is_none() && files.list(&batch.folder, shard::SUFFIX)?.is_empty() {
            finished.problems.push(RunProblem::SuiteRecordedNothing { suite: name });
        }
        finished.batches.push(batch);
    }
    merge::take_in(files, &end.parts, &settled, &run.policy, &mut finished)?;
    let batches = finished.batches.clone();
    let shards = manifest::list(files, &batches)?;
    finished.shards = manifest::digests(&shards);
    if finished.shards.is_empty() && run.suites.is_empty() {
        return Err(Error::new(ErrorKind::NoRun, "the test command recorded nothing")
            .hint("install pytest and nightward-gate in the project's Python, and do not disable the plugin"));
    }
    // A branch could have committed a forged seal, but not one with this run's id. A run that carries results
    // over trusts per-run files already.
    let seal = Seal::read(files)?.filter(|seal| seal.run_id == run.id || run.carried > 0);
    let inputs = Inputs::of_shards(files, &run, &shards, seal)?;
    let differing = inputs.evidence.copies.iter().filter(|copy| sources.differs_from(copy));
    let copies: Vec<_> = differing.take(MOST_COPIES).cloned().collect();
    if !copies.is_empty() {
        finished.problems.push(RunProblem::OtherCode { copies });
    }
    update_failing(&mut run.failing, &inputs.evidence, &mut finished);
    let mut changes = take_traces(files, &run, shards, &inputs.evidence, &mut finished)?;
    changes.extend(repeating::remember(&run, &inputs.evidence, &settled));
    changes.push(settled.write(FOLDER));
    run.finished = Some(finished);
    bind(files, run, inputs, changes, &Replies::default())
}

/// Reads what the tests ran and needed, if they were asked. Returns the files that keep it.
fn take_traces(
    files: &Files,
    run: &RunManifest,
    shards: Listing,
    evidence: &Evidence,
    finished: &mut Finished,
) -> Result<Vec<Change>> {
    let edit =
        if finished.parts > 0 { merge::common_edit(files, finished.parts)? } else { EditRecord::read(files, FOLDER)? };
    let has_lines = edit.as_ref().is_some_and(|edit| !edit.lines.is_empty());
    let listing = if has_lines || run.records_needs { shards } else { Vec::new() };
    let traces = Traces::read(files, &listing)?;
    let mut changes = Vec::new();
    if let Some(mut edit) = edit {
        finished.reach = Some(reach::measure(&mut edit, &traces, evidence, &listing));
        changes.push(edit.write());
    }
    if run.records_needs {
        changes.push(carried::list_needs(run, &traces, &listing).write());
        if carried::have_met(run, &traces) {
            finished.problems.push(RunProblem::MetCarriedTests);
        } else if run.carried > 0 {
            finished.problems.push(RunProblem::CarriedUnchecked);
        }
    }
    Ok(changes)
}

/// Lets the last run stand for a new one, in which all of its `tests` are carried over.
pub fn renew(files: &Files, tests: u32, at: String) -> Result<()> {
    let mut run = RunManifest::read(files, FOLDER)?.unwrap_or_default();
    run.carried = tests;
    let mut finished = run.finished.take().ok_or_else(|| no_run("there is no finished run to carry over"))?;
    finished.at = at;
    finished.asked.usage = None;
    let seal = Seal::read(files)?.ok_or_else(|| no_run("the last run has no seal"))?;
    if seal.moved(&Committed::load(files, Some(seal.as_known()))?).is_empty() {
        run.finished = Some(finished);
        return files.commit(&[run.update()]);
    }
    let inputs = Inputs::read(files, &run, &finished, Some(seal))?;
    run.finished = Some(finished);
    bind(files, run, inputs, Vec::new(), &Replies::default())
}

/// A run that left a failing test out must not pass for one in which nothing fails.
fn update_failing(failing: &mut BTreeSet<String>, evidence: &Evidence, finished: &mut Finished) {
    failing.retain(|id| !evidence.is_whole_project() && !evidence.has_retried(id));
    if !failing.is_empty() {
        finished.problems.push(RunProblem::EarlierFailures { tests: failing.iter().cloned().collect() });
    }
    let failed: Vec<_> = evidence.tests_with(Outcome::Failed).chain(evidence.tests_with(Outcome::Error)).collect();
    for batch in finished.batches.iter().filter(|batch| !batch.succeeded) {
        // A suite that names no failed test stands for it.
        if !failed.iter().any(|id| id.starts_with(&batch.test_id(""))) {
            failing.extend(batch.suite.clone());
        }
    }
    failing.extend(failed.into_iter().map(str::to_owned));
}

pub fn rebind(files: &Files, at: String) -> Result<()> {
    amend(files, &Replies::default(), |finished| finished.at = at)
}

pub fn take_answers(files: &Files, answers: Vec<Answer>, usage: JudgeUsage) -> Result<()> {
    let JudgeUsage { calls, input_tokens, output_tokens } = usage;
    amend(files, &Replies::new(answers), |finished| {
        finished.asked.trouble = None;
        finished.asked.usage = Some(Usage { calls, input_tokens, output_tokens });
    })
}

fn amend(files: &Files, replies: &Replies, change: impl FnOnce(&mut Finished)) -> Result<()> {
    let mut run = RunManifest::read(files, FOLDER)?.unwrap_or_default();
    let mut finished = run.finished.take().ok_or_else(|| no_run("there is no finished run to report on"))?;
    change(&mut finished);
    let inputs = Inputs::read(files, &run, &finished, None)?;
    run.finished = Some(finished);
    bind(files, run, inputs, Vec::new(), replies)
}

/// The two sides of a verdict.
struct Inputs {
    committed: Committed,
    evidence: Evidence,
    rules: Vec<Rule>,
}

impl Inputs {
    /// The baseline files that `seal` knows are not read again.
    fn read(files: &Files, run: &RunManifest, finished: &Finished, seal: Option<Seal>) -> Result<Self> {
        let shards = finished.listing(files)?;
        let shards = shards.ok_or_else(|| Error::corrupt_capture("the capture", "it was altered after its run"))?;
        Self::of_shards(files, run, &shards, seal)
    }

    fn of_shards(files: &Files, run: &RunManifest, shards: &Listing, seal: Option<Seal>) -> Result<Self> {
        let mut committed = Committed::load(files, seal.as_ref().map(Seal::as_known))?;
        if !committed.repairs.is_empty() {
            files.commit(&committed.repairs)?;
            committed = Committed::load(files, Some(committed.as_known()))?;
        }
        let rules = Rule::compile_all(&run.policy.rules)?;
        let evidence = Evidence::gather(files, shards, &run.suites, &rules, &committed.baseline, false)?;
        Ok(Self { committed, evidence, rules })
    }
}

/// Writes the seal, the manifest and any new rulings.
fn bind(files: &Files, mut run: RunManifest, inputs: Inputs, also: Vec<Change>, replies: &Replies) -> Result<()> {
    let Inputs { committed, mut evidence, rules } = inputs;
    run.had_policy |= committed.pinned.is_some();
    let captured = RunSide { files, evidence: &evidence, rules: &rules };
    let log = Comparison::make(&captured, &committed, &run, replies)?.judge_log;
    if let Some(Finished { asked, .. }) = run.finished.as_mut().filter(|_| !replies.is_empty()) {
        asked.keys.extend(log.answered);
        asked.overturned = log.ledger_mismatch;
        if let Some(Unavailable::Trouble(trouble)) = log.unavailable {
            asked.trouble = Some(trouble);
        }
    }
    let mut changes = log.entries;
    // Behaviors with equal values share a ruling.
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes.dedup_by(|a, b| a.path == b.path);
    let mut others = committed.other_meanings();
    for ruling in &changes {
        others.insert(ruling.path.clone(), Digest::of(ruling.content.as_deref().unwrap_or_default().trim_ascii_end()));
    }
    evidence.forget_passed_tests(&committed.baseline);
    changes.extend(also);
    changes.extend([Seal::write(&run.id, committed.baseline.iter().collect(), &others, &evidence), run.update()]);
    files.commit(&changes)
}
