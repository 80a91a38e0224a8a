//! Does what the engine asks, until it is done.

use std::time::{Duration, Instant};

use nightward_runtime::compare::{Isolation, Round, Side, Task, TestRun};
use nightward_runtime::{Comparison, Context, Result};

use super::progress::Progress;
use super::sides::Sides;
use super::workers::{self, Pair, Worker};
use crate::child;
use crate::commands::interrupted;

const SIDES: [Side; 2] = [Side::Before, Side::Now];
/// A round has too few programs for more.
const MOST_PAIRS: usize = 16;
const NO_PROBES: &str = "{}";

pub fn perform(comparison: &mut Comparison, sides: &mut Sides, budget: Duration) -> Result<()> {
    child::catch_interrupts();
    let mut progress = Progress::new("compare:");
    let (mut pairs, mut deadline) = (Vec::new(), None);
    loop {
        if child::was_interrupted() {
            return Err(interrupted());
        }
        let round = match comparison.next_task(deadline.is_some_and(|deadline| Instant::now() >= deadline))? {
            Task::Done => return Ok(()),
            Task::Programs(round) => round,
            Task::Tests(run) => {
                progress.stage(&describe(&run));
                let job = if run.with_probes { comparison.job(run.side)? } else { NO_PROBES.into() };
                comparison.take_tests(&sides.run_tests(&run, &job)?)?;
                continue;
            }
            Task::Suites(run) => {
                progress.stage(&format!("running the suites on {}", name(run.side)));
                sides.run_suites(&run)?;
                continue;
            }
        };
        if pairs.is_empty() {
            progress.stage("varying the calls that reach the edit");
            SIDES.into_iter().try_for_each(|side| sides.copies.reset(side, false))?;
            let count = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
            pairs = start(sides, &[comparison.job(Side::Before)?, comparison.job(Side::Now)?], count.min(MOST_PAIRS))?;
            if pairs.is_empty() {
                comparison.cannot_confine()?;
                continue;
            }
        }
        let deadline = *deadline.get_or_insert_with(|| Instant::now() + budget);
        let [before, now] = match round.isolation {
            Isolation::Fresh => run_afresh(comparison, sides, &round)?,
            _ => run(sides, &mut pairs, &round, deadline)?,
        };
        comparison.take_outcomes(&before, &now)?;
        progress.update(&comparison.progress()?);
    }
}

fn name(side: Side) -> &'static str {
    if side == Side::Before { "the code before the edit" } else { "the edited code" }
}

fn describe(run: &TestRun) -> String {
    match (run.with_new_tests, run.with_probes) {
        (true, _) => "running the new tests".into(),
        (_, true) => format!("running the tests on {}", name(run.side)),
        (_, false) => format!("running the tests that differ again, on {}", name(run.side)),
    }
}

/// None at all, if this system cannot confine them.
fn start(sides: &mut Sides, jobs: &[String; 2], count: usize) -> Result<Vec<Pair>> {
    let mut pairs = Vec::new();
    for _ in 0..count {
        let mut worker =
            |side: Side| Worker::start(&mut sides.worker(side, &jobs[side as usize])?).could_not("start a worker");
        pairs.push(Pair::new([worker(Side::Before)?, worker(Side::Now)?]));
    }
    for worker in pairs.iter_mut().flat_map(|pair| &mut pair.workers) {
        if !worker.is_confined().inspect_err(|_| sides.show_log()).could_not("load the project in a worker")? {
            return Ok(Vec::new());
        }
    }
    Ok(pairs)
}

fn run(sides: &Sides, pairs: &mut [Pair], round: &Round, deadline: Instant) -> Result<[Vec<String>; 2]> {
    workers::run(pairs, round, deadline).inspect_err(|_| sides.show_log()).could_not("get an answer from a worker")
}

fn run_afresh(comparison: &mut Comparison, sides: &mut Sides, round: &Round) -> Result<[Vec<String>; 2]> {
    let mut job: serde_json::Value = serde_json::from_str(&comparison.job(Side::Now)?).unwrap_or_default();
    let job = serde_json::json!({ "imports": job["imports"].take() }).to_string();
    sides.copies.swap()?;
    let mut pairs = start(sides, &[job.clone(), job], 1)?;
    let outcomes = if pairs.is_empty() { Default::default() } else { run(sides, &mut pairs, round, Instant::now())? };
    drop(pairs);
    sides.copies.swap().map(|()| outcomes)
}
