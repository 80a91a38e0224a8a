//! Rejections, their reasons, and how they read in later reviews.

use expect_test::expect;
use nightward_core::api::decide::Decision;
use nightward_core::api::types::ErrorKind;
use serde_json::{Value, json};

use crate::steps::*;

#[test]
fn several_names_are_rejected_with_a_reason_that_reaches_agents() {
    let project = moved(&json!({ "a": 1, "b": 10, "c": "x" }), &json!({ "a": 2, "b": 30, "c": "y" }));
    review(&project);
    decide(&project, Decision::Reject((names(&["a", "b"]), Some("Fees are frozen".into()))));
    expect![[r#"
        approved c (2bc983a5)
        left as rejected: a, b; to approve one, name it: nightward approve a
    "#]]
    .assert_eq(&decide(&project, Decision::ApproveAll));

    assert_eq!(verdict(&project), "breached: CHANGED a, CHANGED b");
    assert_eq!(reasons(&project), json!({ "a": "Fees are frozen", "b": "Fees are frozen" }));
    expect![[r#"
        CHANGED  a  (ungrouped)
          rejected by the reviewer: Fees are frozen
          ~ $  1 → 2  (+1)
    "#]]
    .assert_eq(&review_with(&project, of_name("a")));
}

#[test]
fn one_bad_name_rejects_nothing() {
    let project = moved(&json!({ "a": 1, "same": 1 }), &json!({ "a": 2, "same": 1 }));
    review(&project);
    let errors = ["same", "unknown"]
        .map(|bad| refused(&project, Decision::Reject((names(&["a", bad]), None)), ErrorKind::BadSelection));
    expect![[r#"
        error: `same` has not changed
        error: no behavior is named `unknown`
        hint: `nightward status` lists what changed
    "#]]
    .assert_eq(&errors.concat());
}

#[test]
fn a_behavior_holds_several_rejected_values_each_with_its_reason() {
    let mut project = moved(&json!({ "fee": 1 }), &json!({ "fee": 2 }));
    review(&project);
    decide(&project, rejection("fee", Some("not two")));
    run(&mut project, &json!({ "fee": 3 }));
    assert_eq!(reasons(&project), json!({}));
    review(&project);
    decide(&project, rejection("fee", Some("not three")));

    for (fee, reason) in [(2, "not two"), (3, "not three")] {
        run(&mut project, &json!({ "fee": fee }));
        assert_eq!(reasons(&project), json!({ "fee": reason }));
    }
    run(&mut project, &json!({ "fee": 1 }));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn no_bulk_approval_takes_a_rejected_change_but_its_name_does() {
    let numbers = |more: u32| -> Value { (0..4u32).map(|i| (format!("g/n{i}"), i + more)).collect() };
    let mut project = moved(&numbers(0), &numbers(1));
    let cause = only_cause(&project).id;
    review(&project);
    decide(&project, rejection("n0", None));
    for bulk in [
        Decision::ApproveNames(names(&["n0", "n1"])),
        Decision::ApproveCauses(vec![cause]),
        Decision::ApproveGroups(names(&["g"])),
        Decision::ApproveAll,
    ] {
        decide(&project, bulk);
        assert_eq!(reasons(&project), json!({ "n0": null }));
    }
    decide(&project, approval("n0"));
    run(&mut project, &numbers(1));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn a_reason_cannot_send_control_sequences_to_a_terminal() {
    let project = moved(&json!({ "fee": 1 }), &json!({ "fee": 2 }));
    review(&project);
    decide(&project, rejection("fee", Some("no\x1b[2J\nway")));
    assert_eq!(reasons(&project), json!({ "fee": "no\x1b[2J\nway" }));
    let shown = review(&project);
    assert!(!shown.contains('\x1b'));
    expect![[r#"
        CHANGED  fee  (ungrouped)
          rejected by the reviewer: no\u001b[2J\nway
          ~ $  1 → 2  (+1)
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_whole_cause_is_rejected_and_the_next_review_stays_short() {
    let numbers = |more: u32| -> Value { (0..100u32).map(|i| (format!("n{i}"), i + more)).collect() };
    let project = moved(&numbers(0), &numbers(1));
    review(&project);
    decide(&project, Decision::RejectCauses((vec![only_cause(&project).id], Some("off by one".into()))));
    let expected: Value = (0..100).map(|i| (format!("n{i}"), "off by one")).collect();
    assert_eq!(reasons(&project), expected);
    let shown = review(&project);
    assert!(shown.contains("off by one") && shown.lines().count() <= 60, "{shown}");
    expect![[r#"
        Causes
          e15a1a7e  $  changed by +1
            100 values in 100 behaviors, for example:
            n0  ~ $  0 → 1  (+1)

        100 changed behaviors covered above  n0, n1, n10, n11, n12, n13 and 94 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
          100 rejected by the reviewer: off by one  n0, n1, n10, n11 and 96 more
    "#]]
    .assert_eq(&shown);
}
