//! `judge eval` and `judge prune`.

use std::time::Instant;

use nightward_runtime::types::Style;
use nightward_runtime::{Context, Error, ErrorKind, Project, Result};
use serde::Deserialize;
use serde_json::json;

use crate::{Exit, args, judging, output};

#[derive(Deserialize)]
struct Pair {
    old: String,
    new: String,
    expected: String,
}

pub fn prune(project: &Project, signing: &args::Signing) -> Result<Exit> {
    let lock = project.lock()?;
    let mut inspection = project.inspect()?;
    let mut plan = inspection.plan_pruning(&project.decider(signing.sign))?;
    let lines = plan.describe()?;
    plan.sign_and_commit(project, signing.key.as_deref(), &lock)?;
    output::print(&lines);
    Ok(Exit::Fine)
}

pub fn eval(project: &Project, args: &args::Eval) -> Result<Exit> {
    let judge = args.judge.spec().map_or_else(|| project.inspect()?.trusted_judge(), |spec| Ok(Some(spec)))?;
    let judge = judge.ok_or_else(|| {
        Error::new(ErrorKind::BadConfig, "no judge is configured, or the configured one is not pinned yet")
            .hint("name one with --judge, such as local:default")
    })?;
    let (labels, pairs): (Vec<_>, Vec<_>) = read_pairs(args)?.into_iter().unzip();
    let started = Instant::now();
    let (mut trial, mut calls) = (project.try_judge(&judge, &pairs, &[])?, 0);
    if !trial.questions.is_empty() {
        let (answers, usage) = judging::ask(project, &judge, trial.questions);
        (trial, calls) = (project.try_judge(&judge, &pairs, &answers)?, usage.calls);
    }
    let seconds_per_pair = started.elapsed().as_secs_f64() / pairs.len() as f64;

    let lines_where = |expected: bool, accepted: bool| -> Vec<usize> {
        let outcomes =
            labels.iter().zip(&trial.rulings).map(|(label, ruling)| (label, ruling.as_ref().is_ok_and(|it| it.same)));
        outcomes.filter(|&(label, same)| (label.1, same) == (expected, accepted)).map(|(label, _)| label.0).collect()
    };
    let (wrong, refused) = (lines_where(false, true), lines_where(true, false));
    let same = labels.iter().filter(|label| label.1).count();
    let (different, accepted) = (labels.len() - same, same - refused.len());
    let troubles: Vec<_> = trial.rulings.iter().filter_map(|ruling| ruling.as_ref().err()).collect();
    let by_engine = trial.rulings.iter().flatten().filter(|ruling| ruling.by_engine).count();
    if let Some(first) = troubles.first() {
        output::warn(&format!("{} pairs got no ruling, and count as DIFFERENT: {first}", troubles.len()));
    }
    if args.json {
        let report = json!({
            "judge": judge,
            "pairs": labels.len(),
            "same": { "pairs": same, "accepted": accepted },
            "different": { "pairs": different, "wrong_same": wrong.len() },
            "unanswered": troubles.len(),
            "by_engine": by_engine,
            "calls": calls,
            "seconds_per_pair": seconds_per_pair,
            "wrong": wrong,
            "refused": refused,
        });
        output::raw(&report.to_string());
    } else {
        let share = |part: usize, whole: usize| {
            format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64)
        };
        output::say(Style::Heading, format!("{judge} on {} pairs", labels.len()));
        output::say(
            if wrong.is_empty() { Style::Good } else { Style::Bad },
            format!("wrong SAME: {}", share(wrong.len(), different)),
        );
        output::say(Style::Plain, format!("rewordings accepted: {}", share(accepted, same)));
        output::say(
            Style::Plain,
            format!("{by_engine} ruled by the engine, {calls} calls, {seconds_per_pair:.3} s a pair"),
        );
        if !wrong.is_empty() {
            output::say(
                Style::Faint,
                format!("the first lines with a wrong SAME: {:?}", &wrong[..wrong.len().min(20)]),
            );
        }
    }
    Ok(if troubles.is_empty() { Exit::Fine } else { Exit::No })
}

/// The line number, and whether the pair is labelled SAME.
type Label = (usize, bool);

fn read_pairs(args: &args::Eval) -> Result<Vec<(Label, (String, String))>> {
    let refuse = |problem: String| {
        Error::new(ErrorKind::BadValue, format!("{}: {problem}", args.file.display()))
            .hint(r#"save UTF-8 text with one pair a line: {"old": "...", "new": "...", "expected": "SAME"}"#)
    };
    let bytes = std::fs::read(&args.file).could_not(format!("read {}", args.file.display()))?;
    let text = String::from_utf8(bytes).map_err(|error| refuse(format!("it is not UTF-8 ({error})")))?;
    let read = |(number, line): (usize, &str)| {
        let Pair { old, new, expected } =
            serde_json::from_str(line).map_err(|error| refuse(format!("line {number}: {error}")))?;
        match expected.trim().to_uppercase().as_str() {
            label @ ("SAME" | "DIFFERENT") => Ok(((number, label == "SAME"), (old, new))),
            _ => Err(refuse(format!("line {number}: `expected` is {expected:?}, not SAME or DIFFERENT"))),
        }
    };
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
    let pairs: Vec<_> = lines.map(read).collect::<Result<_>>()?;
    if pairs.is_empty() { Err(refuse("it has no pairs".into())) } else { Ok(pairs) }
}
