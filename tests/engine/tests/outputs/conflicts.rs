//! Two branches decided differently, and their merge left conflict markers in the store.

use expect_test::expect;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::{Boundary, Waivers};
use nightward_engine_tests::{Project, Shard};
use serde_json::{Value, json};

use crate::steps::*;

const FEE: &str = "baseline/fee.approved.json";

/// Marks each line that differs as git does. The texts must have equally many lines.
fn with_markers(ours: &str, theirs: &str) -> String {
    assert_eq!(ours.lines().count(), theirs.lines().count());
    let mut merged = String::new();
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        if ours == theirs {
            merged += &format!("{ours}\n");
        } else {
            merged += &format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> side\n");
        }
    }
    merged
}

/// Our branch, after a merge that conflicts in the store file `path`.
fn merged(mut ours: Project, theirs: &Project, path: &str) -> Project {
    let text = with_markers(&stored_text(&ours, path), &stored_text(theirs, path));
    ours.write(&format!(".nightward/{path}"), text);
    ours
}

/// Both branches start from `base`, and each approves other values.
fn both_approved(base: Value, ours: Value, theirs: Value) -> Project {
    let mut project = Project::default();
    approve(&mut project, &base);
    let mut side = project.copy();
    approve(&mut project, &ours);
    approve(&mut side, &theirs);
    merged(project, &side, FEE)
}

fn conflicted_fee() -> Project {
    both_approved(json!({ "fee": 0 }), json!({ "fee": 1 }), json!({ "fee": 2 }))
}

#[test]
fn the_gate_stays_closed_even_if_the_current_value_is_one_of_the_sides() {
    let mut project = conflicted_fee();
    let mut all = String::new();
    for (side, fee) in [("ours", 1), ("theirs", 2)] {
        run(&mut project, &json!({ "fee": fee }));
        assert_eq!(verdict(&project), "breached: CHANGED fee");
        assert_eq!(status(&project)["conflicts"], json!([format!(".nightward/{FEE}")]));
        let shown = review(&project);
        assert!(shown.contains(&format!("{side}: {fee}, which is the current value")), "{shown}");
        all += &shown;
    }
    expect![[r#"
        CHANGED  fee  (ungrouped)
          merge conflict: two branches approved different values; approving the current one resolves it
          ours: 1, which is the current value
          theirs → the current value:
            ~ $  2 → 1  (-1)
        CHANGED  fee  (ungrouped)
          merge conflict: two branches approved different values; approving the current one resolves it
          ours → the current value:
            ~ $  1 → 2  (+1)
          theirs: 2, which is the current value
    "#]]
    .assert_eq(&all);
}

#[test]
fn a_conflict_in_a_file_with_crlf_line_ends_is_read() {
    let mut project = conflicted_fee();
    let text = stored_text(&project, FEE).replace('\n', "\r\n");
    project.write(&format!(".nightward/{FEE}"), text);
    approve(&mut project, &json!({ "fee": 2 }));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn a_behavior_that_both_branches_added_is_a_conflict_like_any_other() {
    let mut project =
        both_approved(json!({ "base": 0 }), json!({ "base": 0, "fee": 1 }), json!({ "base": 0, "fee": 2 }));
    run(&mut project, &json!({ "base": 0, "fee": 2 }));
    expect![[r#"
        CHANGED  fee  (ungrouped)
          merge conflict: two branches approved different values; approving the current one resolves it
          ours → the current value:
            ~ $  1 → 2  (+1)
          theirs: 2, which is the current value
    "#]]
    .assert_eq(&review(&project));
    decide(&project, Decision::ApproveAll);
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn several_conflicts_in_one_file_are_each_shown_by_path() {
    let table = |first: u32, last: u32| json!({ "fee": { "a": first, "m": 5, "z": last } });
    let mut project = both_approved(table(0, 0), table(1, 10), table(2, 20));
    assert_eq!(stored_text(&project, FEE).matches("<<<<<<<").count(), 2);
    run(&mut project, &table(1, 20));
    expect![[r#"
        CHANGED  fee  (ungrouped)
          merge conflict: two branches approved different values; approving the current one resolves it
          ours → the current value:
            ~ $.z  10 → 20  (+10)
          theirs → the current value:
            ~ $.a  2 → 1  (-1)
    "#]]
    .assert_eq(&review(&project));
}

#[test]
fn a_conflicted_behavior_that_is_no_longer_captured_can_be_removed() {
    let values = |fee: u32| json!({ "base": "x", "fee": fee });
    let mut project = both_approved(values(0), values(1), values(2));
    run(&mut project, &json!({ "base": "x" }));
    let shown = review(&project);
    assert_eq!(shown.lines().skip(2).collect::<Vec<_>>(), ["  ours:", "    - 1", "  theirs:", "    - 2"]);
    expect![[r#"
        REMOVED  fee  (ungrouped)
          merge conflict: two branches approved different values; approving the current one resolves it
          ours:
            - 1
          theirs:
            - 2
    "#]]
    .assert_eq(&shown);
    decide(&project, Decision::RemoveNames(names(&["fee"])));
    assert!(!project.committed().contains_key(FEE));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn a_conflict_in_a_test_that_did_not_run_cannot_be_waived() {
    let values = |fee: u32| json!({ "fee": fee, "other": 1 });
    let mut project = both_approved(values(0), values(1), values(2));
    run_shard(&mut project, Shard::of(json!({ "other": 1 })).narrowed());

    let inspection = project.inspect().unwrap();
    assert_eq!(inspection.verdict().boundary, Boundary::Incomplete);
    assert_eq!(inspection.verdict().conflicts, [format!(".nightward/{FEE}")]);
    assert!(!inspection.gate(Waivers { not_run: true, skipped: true }).open);
    expect![[r#"
        Boundary: incomplete
        unchanged=1 changed=0 new=0 removed=0 not_run=1
        merge conflict: .nightward/baseline/fee.approved.json; a person resolves it after `nightward review`
        incomplete: `fee` has a conflicted baseline, and was not run
        not run (deselected): fee
        masked: 0 values
        only some of the tests were run
        next: fix the problem above, then run `nightward run`
    "#]]
    .assert_eq(&summary(&project));
}

#[test]
fn values_that_two_branches_rejected_both_stay_rejected() {
    let rejecting = |fee: u32| {
        let project = moved(&json!({ "fee": 0 }), &json!({ "fee": fee }));
        review(&project);
        decide(&project, rejection("fee", Some(&format!("not {fee}"))));
        project
    };
    let mut project = merged(rejecting(1), &rejecting(2), "rejected/fee.rejected.json");
    for fee in [1, 2] {
        run(&mut project, &json!({ "fee": fee }));
        assert_eq!(verdict(&project), "breached: CHANGED fee");
        assert_eq!(reasons(&project), json!({ "fee": format!("not {fee}") }));
    }
}

#[test]
fn a_conflicted_policy_shows_both_sides_and_approving_resolves_it() {
    let values = json!({ "fee": 0 });
    let masking = |field: &str| {
        let mut project = configured(&format!("[[rule]]\npath = '$.{field}'\nmask = true\n"));
        approve(&mut project, &values);
        project
    };
    let mut project = merged(masking("a"), &masking("b"), "policy.json");
    run(&mut project, &values);
    assert_eq!(verdict(&project), "breached: POLICY :policy");
    assert_eq!(status(&project)["conflicts"], json!([POLICY_FILE]));

    let shown = review(&project);
    let theirs = "  merge conflict, theirs → the current policy:
  - mask at $.b in every behavior
  + mask at $.a in every behavior
";
    assert!(shown.ends_with(theirs), "{shown}");
    expect![[r#"
        POLICY  :policy  (policy)
          merge conflict, ours is the current policy
          merge conflict, theirs → the current policy:
          - mask at $.b in every behavior
          + mask at $.a in every behavior
    "#]]
    .assert_eq(&shown);
    decide(&project, Decision::ApproveAll);
    run(&mut project, &values);
    assert_eq!(verdict(&project), "intact");
}
