//! Runs that are less than whole evidence about this project's code.

use expect_test::expect;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::{Outcome, ReasonKind};
use nightward_engine_tests::{EVERYTHING, Project, Shard, sha256};
use serde_json::{Value, json};

use crate::steps::*;

fn gaps(project: &Project) -> Vec<ReasonKind> {
    project.inspect().unwrap().gaps().into_iter().map(|reason| reason.kind).collect()
}

/// A shard in which `fee` is 30, with more keys in its `end` record.
fn ending_with(mut end: Value) -> String {
    end["type"] = json!("end");
    end["whole"] = json!([""]);
    let records = [
        json!({ "type": "header", "format": 1 }),
        json!({ "type": "capture", "name": "fee", "test": TEST, "value": 30 }),
        json!({ "type": "test", "id": TEST, "outcome": "passed" }),
        end,
    ];
    records.map(|record| format!("{record}\n")).concat()
}

fn approve_ending_with(project: &mut Project, end: Value) {
    project.run([ending_with(end)], 0).unwrap();
    project.review().unwrap();
    decide(project, Decision::ApproveAll);
}

#[test]
fn a_copy_of_the_code_counts_only_while_it_equals_the_projects() {
    let copy = json!({ "source": "src/fees.py", "loaded": "/main/src/fees.py", "digest": sha256(b"FEE = 30") });
    let mut project = Project::default();
    project.write("src/fees.py", "FEE = 30");
    approve_ending_with(&mut project, json!({ "copies": [copy] }));
    assert_eq!(verdict(&project), "intact");

    project.write("src/fees.py", "raise SystemExit");
    project.run([ending_with(json!({ "copies": [copy] }))], 0).unwrap();
    assert_eq!(verdict(&project), "incomplete");
    assert_eq!(gaps(&project), [ReasonKind::OtherCode]);
    expect![[r#"
        Boundary: incomplete
        unchanged=1 changed=0 new=0 removed=0
        incomplete: the tests ran other code: they took /main/src/fees.py in place of src/fees.py, and the two differ; make the tests load this checkout's code
        masked: 0 values
        next: fix the problem above, then run `nightward run`
    "#]].assert_eq(&summary(&project));

    project.remove("src/fees.py");
    project.run([ending_with(json!({ "copies": [copy] }))], 0).unwrap();
    assert_eq!(gaps(&project), [ReasonKind::OtherCode]);
}

#[test]
fn a_refused_capture_closes_the_gate_though_its_test_passed() {
    let mut project = Project::default();
    approve(&mut project, &json!({ "fee": 30 }));
    let refusal = json!({ "type": "test", "id": TEST, "outcome": "error", "refused": "`tax` holds a socket at $.a" });
    run_shard(&mut project, exact(&json!({ "fee": 30 })).record(refusal));
    assert_eq!(verdict(&project), "incomplete");
    assert!(gaps(&project).contains(&ReasonKind::CaptureRefused));
    expect![[r#"
        Boundary: incomplete
        unchanged=0 changed=0 new=0 removed=0 not_run=1
        incomplete: 1 test had an error: test_app.py::test_app
        incomplete: a capture of test_app.py::test_app was refused: `tax` holds a socket at $.a
        not run (failed): fee
        masked: 0 values
        next: fix the problem above, then run `nightward run`
    "#]]
    .assert_eq(&summary(&project));
}

#[test]
fn a_narrower_run_keeps_a_failure_until_that_test_has_run_again() {
    let fee = || Shard::of(json!({ "fee": 30 }));
    let mut project = Project::default();
    approve_shard(&mut project, fee());
    project.run([fee().outcome("plain", "failed")], 1).unwrap();
    for _ in 0..2 {
        run_shard(&mut project, fee().narrowed());
        assert_eq!(verdict(&project), "incomplete");
        assert_eq!(gaps(&project), [ReasonKind::EarlierFailure]);
    }
    expect![[r#"
        Boundary: incomplete
        unchanged=1 changed=0 new=0 removed=0
        incomplete: failed in an earlier run, and left out of this one: t.py::plain; run them again
        masked: 0 values
        only some of the tests were run
        next: fix the problem above, then run `nightward run`
    "#]]
    .assert_eq(&summary(&project));

    run_shard(&mut project, fee().outcome("plain", "passed").narrowed());
    assert_eq!(verdict(&project), "intact");
    assert_eq!(status(&project)["narrowed"], true);
    expect![[r#"
        Boundary: intact
        unchanged=1 changed=0 new=0 removed=0
        masked: 0 values
        only some of the tests were run; the others have no approved behaviors
    "#]]
    .assert_eq(&summary(&project));
}

#[test]
fn a_failure_outlasts_an_aborted_run_a_skip_and_a_job_of_a_matrix() {
    let fee = || Shard::of(json!({ "fee": 30 }));
    let mut project = Project::default();
    approve_shard(&mut project, fee());
    project.run([fee().outcome("plain", "failed")], 2).unwrap_err();
    let mut abandoned = project.copy();
    nightward_core::abandon(&abandoned.files(), "interrupted".into()).unwrap();
    for project in [&mut project, &mut abandoned] {
        run_shard(project, fee().outcome("plain", "skipped").narrowed());
        assert_eq!(gaps(project), [ReasonKind::EarlierFailure]);
        project.begin(Some((1, 2))).unwrap();
        run_shard(project, fee().narrowed());
        assert_eq!(gaps(project), [ReasonKind::EarlierFailure]);
    }
}

#[test]
fn a_whole_run_ends_the_failure_of_a_test_that_was_deleted() {
    let fee = || Shard::of(json!({ "fee": 30 }));
    let mut project = Project::default();
    approve_shard(&mut project, fee());
    project.run([fee().outcome("plain", "failed")], 1).unwrap();
    run_shard(&mut project, fee());
    assert_eq!(verdict(&project), "intact");
}

fn encoders(code: &str) -> Value {
    json!({ "encoders": [{ "type": "shop.Bill", "file": "conftest.py", "code": code }] })
}

#[test]
fn an_edited_encoder_is_a_change_of_policy() {
    let mut project = Project::default();
    approve_ending_with(&mut project, encoders("lambda bill: [bill.total, bill.tax]"));
    assert_eq!(verdict(&project), "intact");
    project.run([ending_with(encoders("lambda bill: [bill.total]"))], 0).unwrap();
    assert_eq!(verdict(&project), "breached: POLICY :policy");
    expect![[r#"
        POLICY  :policy  (policy)
          - an encoder in conftest.py decides what is stored of shop.Bill:
          -   lambda bill: [bill.total, bill.tax]
          + an encoder in conftest.py decides what is stored of shop.Bill:
          +   lambda bill: [bill.total]
    "#]]
    .assert_eq(&review(&project));
}

#[test]
fn a_policy_from_before_encoders_stays_intact_and_pins_them_once_they_were_shown() {
    let mut project = Project::default();
    approve_ending_with(&mut project, json!({}));
    project.run([ending_with(encoders("lambda bill: bill.total"))], 0).unwrap();
    assert_eq!(verdict(&project), "intact");
    let _ = project.decide(&[Decision::ApproveAll]);
    assert!(!stored_text(&project, "policy.json").contains("shop.Bill"));

    expect![[r#"
        POLICY  :policy  (policy)
          the encoders are not pinned yet; the next approval pins them, and from then on a change to one needs approval
          + an encoder in conftest.py decides what is stored of shop.Bill:
          +   lambda bill: bill.total
    "#]]
    .assert_eq(&review(&project));
    decide(&project, Decision::ApproveAll);
    assert_eq!(verdict(&project), "intact");
    project.run([ending_with(encoders("lambda bill: 0"))], 0).unwrap();
    assert_eq!(verdict(&project), "breached: POLICY :policy");
}

#[test]
fn a_review_says_why_a_value_that_was_stored_in_part_has_changed() {
    let mut project = Project::default();
    approve_shard(&mut project, Shard::of(json!({ "cookie": { "path": "/" } })));
    let whole = json!({ "payload": { "path": "/", "value": "abc" }, "newly_kept": ["a cookie's value"] });
    run_shard(&mut project, Shard::default().capture("cookie", whole));
    let text = review(&project);
    assert!(text.contains("a cookie's value"), "{text}");
    expect![[r#"
        CHANGED  cookie  (ungrouped)
          nightward now also stores a cookie's value, which a baseline from 0.4.0 or earlier lacks
          + $.value  "abc"
    "#]]
    .assert_eq(&text);
}

#[test]
fn facts_about_a_test_are_read_on_request_and_move_no_verdict() {
    let mut project = Project::default();
    approve_shard(&mut project, Shard::of(json!({ "fee": 30 })));
    let with_facts = json!({ "type": "test", "id": "t.py::plain", "outcome": "passed", "facts": { "ms": 4 } });
    run_shard(&mut project, Shard::of(json!({ "fee": 30 })).record(with_facts));
    assert_eq!(verdict(&project), "intact");
    let tests = project.inspect().unwrap().tests(EVERYTHING).unwrap();
    let tests: Vec<_> = tests.iter().map(|test| (test.id.as_str(), test.outcome, test.facts.concat())).collect();
    assert_eq!(
        tests,
        [("t.py::fee", Outcome::Passed, String::new()), ("t.py::plain", Outcome::Passed, r#"{"ms":4}"#.into())]
    );
}
