//! The steps that the tests take, and the outcomes that they read.

use nightward_core::Recorder;
use nightward_core::api::capture::{Behavior, CodeAction, CodeRule, JudgeUsage};
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::{Answer, Boundary, Cause, Question, ReviewOptions, Waivers};
use nightward_core::api::types::{Error, ErrorKind};
use nightward_engine_tests::{EVERYTHING, Project, Shard, review_options, text_of};
use serde_json::{Value, json};

pub const TEST: &str = "test_app.py::test_app";
pub const POLICY_FILE: &str = ".nightward/policy.json";
pub const NO_WAIVERS: Waivers = Waivers { not_run: false, skipped: false };

/// For numbers that `json!` cannot spell.
pub fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

pub fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

/// The keys of `values` are `name` or `group/name`. `fields` are added to each capture record.
fn captures(values: &Value, fields: Value) -> Shard {
    let mut shard = Shard::default();
    for (label, value) in values.as_object().unwrap() {
        let mut record = fields.clone();
        record["type"] = json!("capture");
        record["test"] = json!(TEST);
        record["value"] = value.clone();
        record["name"] = json!(label);
        if let Some((group, name)) = label.split_once('/') {
            record["group"] = json!(group);
            record["name"] = json!(name);
        }
        shard = shard.record(record);
    }
    shard.record(json!({ "type": "test", "id": TEST, "outcome": "passed" }))
}

/// One passing test that captures `values`, whose keys are `name` or `group/name`.
pub fn exact(values: &Value) -> Shard {
    captures(values, json!({}))
}

/// As [`exact`], for values that a judge may rule on.
pub fn semantic(values: &Value) -> Shard {
    captures(values, json!({ "semantic": true }))
}

pub fn configured(config: &str) -> Project {
    let mut project = Project::default();
    project.write("nightward.toml", config);
    project
}

pub fn run_shard(project: &mut Project, shard: Shard) {
    project.run([shard], 0).unwrap();
}

pub fn run(project: &mut Project, values: &Value) {
    run_shard(project, exact(values));
}

/// Runs, reviews and approves everything.
pub fn approve_shard(project: &mut Project, shard: Shard) {
    run_shard(project, shard);
    project.review().unwrap();
    decide(project, Decision::ApproveAll);
}

pub fn approve(project: &mut Project, values: &Value) {
    approve_shard(project, exact(values));
}

/// A project that has approved `before` and then captured `after`.
pub fn moved(before: &Value, after: &Value) -> Project {
    moved_under("", before, after)
}

pub fn moved_under(config: &str, before: &Value, after: &Value) -> Project {
    let mut project = configured(config);
    approve(&mut project, before);
    run(&mut project, after);
    project
}

/// Shows a review and marks what it showed, as `nightward review` does.
pub fn review_with(project: &Project, options: ReviewOptions) -> String {
    let inspection = project.inspect().unwrap();
    let display = inspection.review(&options).unwrap();
    nightward_core::mark(&inspection, display.receipts).unwrap();
    format!("{}\n", text_of(&display.lines).trim())
}

pub fn review(project: &Project) -> String {
    review_with(project, review_options())
}

pub fn of_name(name: &str) -> ReviewOptions {
    let mut options = review_options();
    options.selection.names.push(name.into());
    options
}

pub fn of_group(group: &str) -> ReviewOptions {
    let mut options = review_options();
    options.selection.groups.push(group.into());
    options
}

pub fn approval(name: &str) -> Decision {
    Decision::ApproveOne(name.into())
}

pub fn rejection(name: &str, reason: Option<&str>) -> Decision {
    Decision::Reject((names(&[name]), reason.map(str::to_owned)))
}

/// Returns what the plan says of itself.
#[track_caller]
pub fn decide(project: &Project, decision: Decision) -> String {
    project.decide(&[decision]).unwrap()
}

/// The error as the command line prints it.
pub fn error_text(error: &Error) -> String {
    match &error.hint {
        Some(hint) => format!("error: {}\nhint: {hint}\n", error.message),
        None => format!("error: {}\n", error.message),
    }
}

/// Requires that the decision fails as `kind` and writes nothing. Returns the error's text.
#[track_caller]
pub fn refused(project: &Project, decision: Decision, kind: ErrorKind) -> String {
    let before = project.committed();
    let error = project.decide(&[decision]).unwrap_err();
    assert_eq!(error.kind, kind, "{error:?}");
    assert_eq!(project.committed(), before);
    error_text(&error)
}

/// The object of `status --json`.
pub fn status(project: &Project) -> Value {
    parsed(&project.inspect().unwrap().status_json().unwrap())
}

/// What `run` and `status` print.
pub fn summary(project: &Project) -> String {
    text_of(&project.inspect().unwrap().summary())
}

/// Such as `intact` or `breached: POLICY :policy, CHANGED total`, by name. The gate must agree.
#[track_caller]
pub fn verdict(project: &Project) -> String {
    let inspection = project.inspect().unwrap();
    assert_eq!(inspection.gate(NO_WAIVERS).open, inspection.verdict().boundary == Boundary::Intact);
    let status = parsed(&inspection.status_json().unwrap());
    let mut changes: Vec<&Value> = status["changes"].as_array().unwrap().iter().collect();
    changes.sort_by_key(|change| string(&change["name"]));
    let changes: Vec<String> =
        changes.iter().map(|change| format!("{} {}", string(&change["kind"]), string(&change["name"]))).collect();
    let boundary = string(&status["boundary"]);
    if changes.is_empty() { boundary } else { format!("{boundary}: {}", changes.join(", ")) }
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// The names of the changes, sorted.
pub fn changed(project: &Project) -> Vec<String> {
    let changes = project.inspect().unwrap().changes(EVERYTHING).unwrap();
    let mut names: Vec<String> = changes.into_iter().map(|change| change.name).collect();
    names.sort();
    names
}

/// The reason for each rejected change by its name, and null where none was given.
pub fn reasons(project: &Project) -> Value {
    let mut reasons = json!({});
    for change in status(project)["changes"].as_array().unwrap() {
        if change["rejected"] == true {
            reasons[string(&change["name"])] = change["rejected_reason"].clone();
        }
    }
    reasons
}

pub fn causes(project: &Project) -> Vec<Cause> {
    project.inspect().unwrap().causes(EVERYTHING).unwrap()
}

#[track_caller]
pub fn only_cause(project: &Project) -> Cause {
    let mut causes = causes(project);
    assert_eq!(causes.len(), 1, "{causes:?}");
    causes.remove(0)
}

/// A committed file, by its path in the store.
pub fn stored_text(project: &Project, path: &str) -> String {
    String::from_utf8(project.committed()[path].clone()).unwrap()
}

/// The committed files of one folder of the store.
pub fn stored_in(project: &Project, folder: &str) -> Vec<Value> {
    let files = project.committed().into_iter().filter(|(path, _)| path.starts_with(&format!("{folder}/")));
    files.map(|(_, bytes)| serde_json::from_slice(&bytes).unwrap()).collect()
}

/// The approved values by name.
pub fn payloads(project: &Project) -> Value {
    stored_in(project, "baseline").iter().map(|record| (string(&record["name"]), record["payload"].clone())).collect()
}

/// A rule that line `line` of `file` registers.
pub fn code_rule(file: &str, line: u32, action: CodeAction) -> CodeRule {
    CodeRule { file: file.into(), line, name: None, action }
}

/// `scrub.register(pattern, replacement)`.
pub fn pattern(pattern: &str, replacement: &str) -> CodeAction {
    CodeAction::Pattern((pattern.into(), replacement.into()))
}

/// `scrub.register_field(key)`.
pub fn field(key: &str) -> CodeAction {
    CodeAction::Field((key.into(), r#""<SCRUBBED>""#.into()))
}

/// What the one test of `file` hands to the recorder.
pub fn behavior(file: &str, name: &str, value: Value) -> Behavior {
    Behavior {
        name: name.into(),
        alternatives: Vec::new(),
        group: None,
        semantic: false,
        scrub: true,
        value: value.to_string(),
        test: format!("{file}::test_app"),
        file: file.into(),
        attempt: 0,
        site: None,
    }
}

/// The shard of a test process that registers `rules` and captures `behaviors`.
pub fn recorded(project: &Project, rules: &[CodeRule], behaviors: &[Behavior]) -> Shard {
    record_with(Recorder::open(project.config().as_ref(), false).unwrap(), rules, behaviors)
}

pub fn record_with(mut recorder: Recorder, rules: &[CodeRule], behaviors: &[Behavior]) -> Shard {
    let mut shard = Shard::default();
    for rule in rules {
        shard = shard.line(&recorder.add_rule(rule.clone()).unwrap());
    }
    for behavior in behaviors {
        shard = shard.line(&recorder.capture(behavior).unwrap());
    }
    let mut tests: Vec<&str> = behaviors.iter().map(|behavior| behavior.test.as_str()).collect();
    tests.dedup();
    for test in tests {
        shard = shard.record(json!({ "type": "test", "id": test, "outcome": "passed" }));
    }
    shard
}

/// What a model says, or why it said nothing.
pub type Reply = Result<String, String>;

pub fn ruling(verdict: &str, reason: &str) -> Reply {
    Ok(json!({ "verdict": verdict, "reason": reason }).to_string())
}

pub fn says_same(_: &Question) -> Reply {
    ruling("SAME", "only the wording differs")
}

pub fn says_different(_: &Question) -> Reply {
    ruling("DIFFERENT", "the meaning differs")
}

/// Runs, and puts the open questions to `model`, as a host does. Returns the questions.
pub fn run_judged(project: &mut Project, shard: Shard, model: impl Fn(&Question) -> Reply) -> Vec<Question> {
    run_shard(project, shard);
    let Some(docket) = project.inspect().unwrap().docket() else { return Vec::new() };
    let answer = |question: &Question| Answer { id: question.id.clone(), reply: model(question) };
    let usage = JudgeUsage { calls: docket.questions.len() as u32, input_tokens: None, output_tokens: None };
    nightward_core::take_answers(&project.files(), docket.questions.iter().map(answer).collect(), usage).unwrap();
    docket.questions
}

/// The old and the new text of each question, sorted.
pub fn texts(questions: &[Question]) -> Vec<(&str, &str)> {
    let mut texts: Vec<_> = questions.iter().map(|question| (question.old.as_str(), question.new.as_str())).collect();
    texts.sort();
    texts
}
