//! Puts into words why a verdict is stale or incomplete.

use crate::base::api::inspect::{Absence, Boundary, Reason, ReasonKind};
use crate::base::text::{counted, cut, some_of, visible};
use crate::comparison::verdict::{CheckedRun, Incomplete};
use crate::evidence::packages::Moved;
use crate::evidence::run::shard::{LoadedCopy, Outcome};
use crate::evidence::run::{RunProblem, ShardProblem, duplicate};
use crate::rendering::reach::shortfall_words;

/// The paths that moved, and a phrase for whatever else did.
pub fn stale_because(run: &CheckedRun) -> Vec<String> {
    [moved_outside_the_store(run), run.staleness.store.clone()].concat()
}

/// What a bundle must remember, since it cannot be worked out from the store.
pub fn moved_outside_the_store(run: &CheckedRun) -> Vec<String> {
    let unusable = run.staleness.run.map(|problem| problem.message().to_owned());
    unusable.into_iter().chain(run.staleness.sources.iter().cloned()).chain(moved_packages(run)).collect()
}

pub fn moved_packages(run: &CheckedRun) -> Vec<String> {
    let moved = run.staleness.packages.iter().map(|moved| match moved {
        Moved::Package { name, then: Some(then), now: Some(now) } => format!("package {name} ({then} → {now})"),
        Moved::Package { name, now: Some(now), .. } => format!("package {name} ({now} was installed)"),
        Moved::Package { name, .. } => format!("package {name} (removed)"),
        Moved::Program { name, version } => format!("the interpreter (it was {name} {version})"),
    });
    let meanwhile = run.staleness.installed_meanwhile.iter();
    moved.chain(meanwhile.map(|name| format!("package {name} (installed while the tests ran)"))).collect()
}

pub fn edited_sources_warning(run: &CheckedRun) -> Option<String> {
    let moved = some_of([run.staleness.sources.clone(), moved_packages(run)].concat(), 3);
    if moved.is_empty() {
        return None;
    }
    Some(visible(&format!("{moved} changed after these values were captured; run again before trusting the gate")))
}

pub fn incomplete_because(run: &CheckedRun) -> Vec<String> {
    run.incomplete_because().iter().map(incomplete_words).collect()
}

pub fn gaps(run: &CheckedRun) -> Vec<Reason> {
    let mut gaps = Vec::new();
    let mut add = |kind, text: String| gaps.push(Reason { kind, text: visible(&text) });
    for reason in &run.incomplete_because() {
        add(kind_of(reason), incomplete_words(reason));
    }
    if let Some(problem) = run.staleness.run {
        add(ReasonKind::RunUnusable, problem.message().into());
    }
    for (kind, moved) in [
        (ReasonKind::SourceMoved, &run.staleness.sources),
        (ReasonKind::PackageMoved, &moved_packages(run)),
        (ReasonKind::StoreMoved, &run.staleness.store),
    ] {
        for what in moved {
            add(kind, format!("changed since the run began: {what}"));
        }
    }
    for path in run.conflicts() {
        add(ReasonKind::MergeConflict, format!("merge conflict in {path}"));
    }
    if let Some(name) = run.not_run_for(Absence::Failed).chain(run.not_run_for(Absence::Unstable)).next() {
        add(ReasonKind::Other, format!("{name} has no usable capture"));
    }
    if run.boundary() == Boundary::Unknown {
        add(ReasonKind::NoRun, "there is no verdict".into());
    }
    gaps
}

fn kind_of(reason: &Incomplete) -> ReasonKind {
    match reason {
        Incomplete::Tests(..) | Incomplete::ExitCode(_) => ReasonKind::TestsFailed,
        Incomplete::Run(RunProblem::SuiteFailed { .. } | RunProblem::PartFailed { .. }) => ReasonKind::TestsFailed,
        Incomplete::Run(RunProblem::OtherCode { .. } | RunProblem::PartHasOtherCode { .. }) => ReasonKind::OtherCode,
        Incomplete::Run(RunProblem::EarlierFailures { .. }) => ReasonKind::EarlierFailure,
        Incomplete::Shard(ShardProblem::Refused { .. } | ShardProblem::Duplicate { .. }) => ReasonKind::CaptureRefused,
        Incomplete::Unstable(_) => ReasonKind::Unstable,
        Incomplete::NothingCaptured => ReasonKind::NothingCaptured,
        Incomplete::ConflictNotRun(_) => ReasonKind::MergeConflict,
        Incomplete::Run(_)
        | Incomplete::Unreached(_)
        | Incomplete::Shard(ShardProblem::Unclosed)
        | Incomplete::NoResult(_) => ReasonKind::Other,
    }
}

fn incomplete_words(reason: &Incomplete) -> String {
    match reason {
        Incomplete::Tests(outcome, tests) => {
            let what = match outcome {
                Outcome::Error => "had an error",
                Outcome::Unreached => "never ran",
                _ => "failed",
            };
            format!("{} {what}: {}", counted(tests.len(), "test"), some_of(tests, 3))
        }
        Incomplete::Shard(problem) => shard_problem_words(problem),
        Incomplete::Run(problem) => run_problem_words(problem),
        Incomplete::ExitCode(code) => format!("the test command exited with code {code}"),
        Incomplete::NoResult(names) => {
            format!("the tests that captured these reported no result: {}", some_of(names, 3))
        }
        Incomplete::Unstable(names) => format!("unstable, with different values in one run: {}", some_of(names, 5)),
        Incomplete::NothingCaptured => "nothing was captured: no test called `behavior(name, value)`".into(),
        Incomplete::Unreached(reach) => shortfall_words(*reach),
        Incomplete::ConflictNotRun(name) => format!("`{name}` has a conflicted baseline, and was not run"),
    }
}

pub fn shard_problem_words(problem: &ShardProblem) -> String {
    match problem {
        ShardProblem::Unclosed => "a test process ended before it finished writing its captures".into(),
        ShardProblem::Duplicate { name, first, second } => {
            let [first, second] = [first, second].map(|test| test.as_deref().unwrap_or("an unnamed test"));
            duplicate(name, first, second).message
        }
        ShardProblem::Refused { test, why } => {
            format!("a capture of {test} was refused: {}", cut(why.lines().next().unwrap_or_default(), 300))
        }
    }
}

fn run_problem_words(problem: &RunProblem) -> String {
    match problem {
        RunProblem::SuiteFailed { suite, exit_code } => format!("suite `{suite}` exited with code {exit_code}"),
        RunProblem::SuiteRecordedNothing { suite } => format!("suite `{suite}` recorded nothing"),
        RunProblem::OtherCode { copies } => other_code_words(copies),
        RunProblem::EarlierFailures { tests } => {
            format!("failed in an earlier run, and left out of this one: {}; run them again", some_of(tests, 3))
        }
        RunProblem::AbsoluteGlob { glob } => format!(
            "`watch` has {glob}, which watches nothing, because a glob starts at the project root; \
             a person can write it from there, as in ../data/**"
        ),
        RunProblem::PartHasOtherCode { part, files } => {
            format!("{part} was captured from other code: {}", some_of(files, 5))
        }
        RunProblem::PartHasOtherRules { part } => {
            format!("{part} was captured under other rules than those configured here")
        }
        RunProblem::PartLacksShards { part } => format!("{part} does not hold the shards that its run wrote"),
        RunProblem::PartFailed { part, exit_code } => {
            format!("the test command of {part} exited with code {exit_code}")
        }
        RunProblem::PartsMissing { jobs, of } => {
            format!("missing shards: {}", some_of(jobs.iter().map(|job| format!("{job}/{of}")), 10))
        }
        RunProblem::MetCarriedTests => "tests that ran share state with tests that were carried over".into(),
        RunProblem::CarriedUnchecked => "the run has not yet checked the tests that it carried over".into(),
        RunProblem::WroteCarriedInput => "the run wrote a file that tests which were carried over may need".into(),
        RunProblem::Sentence(text) => text.clone(),
    }
}

fn other_code_words(copies: &[LoadedCopy]) -> String {
    let Some((LoadedCopy { source, loaded, fix, .. }, others)) = copies.split_first() else { return String::new() };
    let others = some_of(others.iter().map(|copy| &copy.source), 3);
    let others = if others.is_empty() { others } else { format!(" (as do the copies of {others})") };
    let fix = fix.as_deref().unwrap_or("make the tests load this checkout's code");
    format!("the tests ran other code: they took {loaded} in place of {source}, and the two differ{others}; {fix}")
}
