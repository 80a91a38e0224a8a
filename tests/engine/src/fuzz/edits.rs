//! Targets for what hosts say of an edit: outlines, what the tests ran, and the calls that they made.

use nightward_core::api::compare::{Conclusion, OutlinedFile, Setup, Side, Task};
use nightward_core::api::decide::Decision;
use nightward_core::api::edit::{ChangedFile, Version};
use nightward_core::api::inspect::{ChangeKind, ReportFormat};
use nightward_core::{Comparison, Result, Tracing, write_requests};
use serde_json::json;

use super::first_parts;
use super::gate::ask_everything;
use crate::{EVERYTHING, Project, Shard, Suite};

/// What stands for the parts that a target does not vary.
const OUTLINES: &[u8] = include_bytes!("../../inputs/outlines/threshold");
const TRACES: &[u8] = include_bytes!("../../inputs/traces/reach-and-needs");
const RECORDINGS: &[u8] = include_bytes!("../../inputs/recordings/one-call");

const PATH: &str = "shop.py";
const ROUNDS_OF_SEARCH: usize = 3;
/// Shrinking a large program may take more, and the fuzzer is better off with another input.
const MOST_TASKS: usize = 60;

/// The outlines of a file before and now, then its two texts.
pub fn outlines(input: &[u8]) {
    let _ = trace(input, TRACES);
    check_comparison(input, RECORDINGS);
}

/// A shard that says what its tests ran and needed.
pub fn traces(input: &[u8]) {
    let _ = trace(OUTLINES, input);
}

/// The shard of a `run --changed`, then a module before and after an edit. What is carried over keeps its value.
pub fn needs(input: &[u8]) {
    let _ = carry(input);
}

fn carry(input: &[u8]) -> Result<()> {
    let [shard, before, now] = first_parts::<3>(input);
    let mut suite = Suite::new(Project::default(), Vec::new());
    suite.project.write(PATH, before);
    suite.commit();
    let Some(first) = suite.start_changed()? else { panic!("there is no run that could stand") };
    suite.finish_with(&first, shard.as_bytes())?;
    suite.remember(first)?;
    let tokens = |suite: &Suite| Ok(suite.project.inspect()?.value_tokens(EVERYTHING));
    let known: Result<Vec<String>> = tokens(&suite);

    suite.project.write(PATH, now);
    suite.run_changed()?;
    let (known, carried) = (known?, suite.project.inspect()?.changes(EVERYTHING)?);
    for (change, token) in carried.iter().zip(tokens(&suite)?) {
        assert!(change.kind != ChangeKind::New || known.contains(&token), "{} was made up", change.name);
    }
    Ok(())
}

/// What the tests did before and now, then the outcome of each program before and now.
pub fn recordings(input: &[u8]) {
    check_comparison(OUTLINES, input);
}

/// Knowing the edit explains changes, and never hides one.
fn trace(outlines: &[u8], shard: &[u8]) -> Result<()> {
    let [before, now, text_before, text_now] = first_parts::<4>(outlines);
    let mut project = Project::default();
    project.write(PATH, text_before.as_str());
    project.run([Shard::of(json!({ "fee": 0, "tax": 7 }))], 0)?;
    project.review()?;
    project.decide(&[Decision::ApproveAll])?;
    project.write(PATH, text_now.as_str());
    let mut untraced = project.copy();
    untraced.run([shard], 0)?;

    let folder = project.begin(None)?;
    let mut tracing = Tracing::open(project.files(), "HEAD".into(), "0".repeat(40))?;
    tracing.select(vec![PATH.into()]);
    let version = |text: String, outline: String| Some(Version { text, outline: Some(outline) });
    let file = ChangedFile { path: PATH.into(), before: version(text_before, before), now: version(text_now, now) };
    tracing.take_files(vec![file]);
    tracing.save()?;
    write_requests(&project.files())?;
    project.write(&format!("{folder}/0.jsonl"), shard);
    project.finish(0, Vec::new())?;

    let changed = |project: &Project| -> Result<Vec<String>> {
        Ok(project.inspect()?.changes(EVERYTHING)?.into_iter().map(|change| change.name).collect())
    };
    assert_eq!(changed(&project)?, changed(&untraced)?);
    let run = project.inspect()?;
    run.tests(EVERYTHING)?;
    run.explained_summary();
    ask_everything(&run)
}

/// Sides that did the same never differ.
fn check_comparison(outlines: &[u8], recordings: &[u8]) {
    let [tests_before, tests_now, before, now] = first_parts::<4>(recordings);
    let _ = compare(outlines, [&tests_before, &tests_now], [&before, &now]);
    let of_alike = compare(outlines, [&tests_now, &tests_now], [&now, &now]);
    assert!(!matches!(of_alike, Ok(Conclusion::Differs)), "equal sides differ");
}

/// Each pair is of the base, then of the working tree.
fn compare(outlines: &[u8], tests: [&String; 2], outcomes: [&String; 2]) -> Result<Conclusion> {
    let [before, now] = first_parts::<2>(outlines).map(Some);
    let setup = Setup {
        base: "HEAD".into(),
        root: String::new(),
        seed: 0,
        config: None,
        changed_code: vec![OutlinedFile { path: PATH.into(), before, now }],
        changed_data: Vec::new(),
        changed_tests: Vec::new(),
    };
    let mut comparison = Comparison::open(Project::default().files(), setup)?;
    comparison.wanted_names();
    let mut rounds = 0;
    for _ in 0..MOST_TASKS {
        match comparison.next_task(rounds >= ROUNDS_OF_SEARCH)? {
            Task::Tests(run) => {
                comparison.job(run.side);
                comparison.take_tests(std::slice::from_ref(tests[usize::from(run.side == Side::Now)]));
            }
            Task::Programs(round) => {
                let [before, now] = outcomes.map(|outcome| vec![outcome.clone(); round.programs.len()]);
                comparison.take_outcomes(&before, &now);
                rounds += 1;
            }
            Task::Suites(_) => {}
            Task::Done => break,
        }
    }
    for line in comparison.summary() {
        assert!(line.iter().all(|span| !span.text.contains(char::is_control)), "{line:?} has a control character");
    }
    comparison.json();
    comparison.kept_tests("");
    for format in [ReportFormat::Markdown, ReportFormat::Sarif, ReportFormat::Junit, ReportFormat::Github] {
        comparison.render(format);
    }
    Ok(comparison.conclusion())
}
