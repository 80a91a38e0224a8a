use nightward_core::api::types::Receipt;
use nightward_core::{Plan, mark};
use nightward_engine_tests::{decider, review_options};
use serde_json::json;

use super::*;

fn receipts(project: &Project) -> Vec<Receipt> {
    project.inspect().unwrap().review(&review_options()).unwrap().receipts
}

fn conflicted(theirs: i32) -> String {
    format!("{{\"name\": \"a\",\n<<<<<<< ours\n\"payload\": 1\n=======\n\"payload\": {theirs}\n>>>>>>> theirs\n}}")
}

#[test]
fn nothing_is_decided_before_it_is_shown() {
    let mut project = approved("", Shard::of(json!({ "a": 1, "b": 1 })));
    ran(&mut project, Shard::of(json!({ "a": 2, "b": 2 })));
    assert_refused(project.decide(&approve("a")), ErrorKind::NotReviewed, "`a` has not been reviewed");
    assert_refused(project.decide(&reject("a")), ErrorKind::NotReviewed, "`nightward review a`");
    assert_refused(project.decide(&[Decision::ApproveAll]), ErrorKind::NotReviewed, "`a`, `b` have not been reviewed");
}

#[test]
fn a_value_that_moved_after_the_review_is_refused() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    reviewed(&mut project, Shard::of(json!({ "a": 2 })));
    let outcome = ran(&mut project, Shard::of(json!({ "a": 3 }))).decide(&approve("a"));
    assert_refused(outcome, ErrorKind::NotReviewed, "changed after the review");
}

#[test]
fn a_mark_does_not_outlive_the_baseline_or_the_policy_that_it_was_made_against() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    project.write("nightward.toml", TOLERANT);
    reviewed(&mut project, Shard::of(json!({ "a": 5 })));
    project.write(".nightward/baseline/a.approved.json", r#"{"name": "a", "payload": 3}"#);
    project.write(".nightward/policy.json", r#"{"format": 1, "watch": ["data"]}"#);
    ran(&mut project, Shard::of(json!({ "a": 5 })));
    for name in ["a", "policy"] {
        assert_refused(project.decide(&approve(name)), ErrorKind::NotReviewed, "has not been reviewed");
    }
}

#[test]
fn a_mark_survives_a_new_layout_of_the_baseline() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    reviewed(&mut project, Shard::of(json!({ "a": 2 })));
    project.write(".nightward/baseline/a.approved.json", r#"{"name": "a", "payload": 1, "source": "t.py::a"}"#);
    project.decide(&approve("a")).unwrap();
    assert_eq!(boundary(&project), Boundary::Intact);
}

#[test]
fn a_mark_on_a_conflict_covers_both_of_its_sides() {
    let mut project = Project::default();
    project.write(".nightward/baseline/a.approved.json", conflicted(2));
    reviewed(&mut project, Shard::of(json!({ "a": 1 })));
    assert_eq!(project.inspect().unwrap().verdict().conflicts, [".nightward/baseline/a.approved.json"]);
    project.write(".nightward/baseline/a.approved.json", conflicted(3));
    assert_refused(project.decide(&approve("a")), ErrorKind::NotReviewed, "has not been reviewed");
    project.review().unwrap();
    let said = project.decide(&approve("a")).unwrap();
    assert!(said.contains("resolved the merge conflict in baseline/a.approved.json"), "{said}");
}

#[test]
fn a_mark_on_the_policy_does_not_cover_a_later_conflict() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    project.write("nightward.toml", TOLERANT);
    reviewed(&mut project, Shard::of(json!({ "a": 1 })));
    let (ours, theirs) = (stored(&project, "policy.json"), json!({ "format": 1, "watch": ["data"] }));
    project.write(".nightward/policy.json", format!("<<<<<<< a\n{ours}\n=======\n{theirs}\n>>>>>>> b\n"));
    let outcome = ran(&mut project, Shard::of(json!({ "a": 1 }))).decide(&approve("policy"));
    assert_refused(outcome, ErrorKind::NotReviewed, "has not been reviewed");
}

#[test]
fn within_tolerance_of_what_was_shown_it_is_the_shown_value_that_is_stored() {
    let mut project = approved(TOLERANT, Shard::of(json!({ "a": 1.0 })));
    reviewed(&mut project, Shard::of(json!({ "a": 5.0 })));
    let outcome = ran(&mut project, Shard::of(json!({ "a": 5.75 }))).decide(&approve("a"));
    assert_refused(outcome, ErrorKind::NotReviewed, "changed after the review");
    ran(&mut project, Shard::of(json!({ "a": 5.25 }))).decide(&approve("a")).unwrap();
    assert_eq!(stored(&project, "baseline/a.approved.json")["payload"], 5.0);
}

#[test]
fn a_tolerance_does_not_carry_a_mark_over_to_another_group() {
    let mut project = approved(TOLERANT, Shard::of(json!({ "a": 1.0 })));
    reviewed(&mut project, Shard::of(json!({ "a": 5.0 })));
    ran(&mut project, Shard::default().capture("a", json!({ "value": 5.0, "group": "g" })));
    assert_refused(project.decide(&approve("a")), ErrorKind::NotReviewed, "changed after the review");
}

#[test]
fn a_receipt_for_another_value_neither_marks_nor_unmarks() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    let old = receipts(ran(&mut project, Shard::of(json!({ "a": 2 }))));
    mark(&ran(&mut project, Shard::of(json!({ "a": 3 }))).inspect().unwrap(), old.clone()).unwrap();
    assert_refused(project.decide(&approve("a")), ErrorKind::NotReviewed, "has not been reviewed");
    project.review().unwrap();
    mark(&project.inspect().unwrap(), old).unwrap();
    project.decide(&approve("a")).unwrap();
}

#[test]
fn a_hosts_own_receipts_count_in_place_of_the_marks() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    let old = receipts(ran(&mut project, Shard::of(json!({ "a": 2 }))));
    let run = reviewed(&mut project, Shard::of(json!({ "a": 3 }))).inspect().unwrap();
    let plan = |shown| Plan::for_decisions(&run, &approve("a"), Some(shown), &decider()).map(drop);
    assert_refused(plan(old), ErrorKind::NotReviewed, "changed after the review");
    plan(receipts(&project)).unwrap();
}

#[test]
fn a_receipt_from_before_a_colleagues_rejection_does_not_lift_it() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    let before = receipts(reviewed(&mut project, Shard::of(json!({ "a": 2 }))));
    project.decide(&reject("a")).unwrap();
    let mut rejection = stored(&project, "rejected/a.rejected.json");
    rejection["rejected_by"] = "a colleague".into();
    project.write(".nightward/rejected/a.rejected.json", rejection.to_string());
    let run = ran(&mut project, Shard::of(json!({ "a": 2 }))).inspect().unwrap();
    let plan = |shown| Plan::for_decisions(&run, &approve("a"), shown, &decider()).map(drop);
    assert_refused(plan(Some(before.clone())), ErrorKind::NotReviewed, "rejected by a colleague");
    mark(&run, before).unwrap();
    assert_refused(plan(None), ErrorKind::NotReviewed, "rejected by a colleague");
    let listed = run.changes(EVERYTHING).unwrap().into_iter().map(|it| Receipt { name: it.name, token: it.token });
    plan(Some(listed.collect())).unwrap();
}

#[test]
fn only_the_review_of_a_whole_run_drops_marks_that_it_has_no_use_for() {
    for (between, is_kept) in
        [(Shard::of(json!({ "b": 2 })).narrowed(), true), (Shard::of(json!({ "a": 1, "b": 2 })), false)]
    {
        let mut project = approved("", Shard::of(json!({ "a": 1, "b": 1 })));
        reviewed(reviewed(&mut project, Shard::of(json!({ "a": 2, "b": 1 }))), between);
        let outcome = ran(&mut project, Shard::of(json!({ "a": 2, "b": 1 }))).decide(&approve("a"));
        assert_eq!(outcome.is_ok(), is_kept);
    }
}

#[test]
fn an_edited_source_only_warns_but_a_moved_store_or_run_refuses() {
    let mut project = approved("", Shard::of(json!({ "a": 1, "b": 1 })));
    reviewed(&mut project, Shard::of(json!({ "a": 2, "b": 2 }))).write("shop.py", "edited");
    assert!(project.decide(&approve("a")).unwrap().contains("shop.py"));
    project.remove(".nightward/baseline/a.approved.json");
    assert_refused(project.decide(&approve("b")), ErrorKind::Stale, "the store changed after the last run");
    project.begin(None).unwrap();
    assert_refused(project.decide(&approve("b")), ErrorKind::Stale, "did not finish");
    assert_refused(Project::default().review(), ErrorKind::NoRun, "there has been no run yet");
}

#[test]
fn a_mark_on_the_policy_survives_a_new_layout_of_its_file() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    project.write("nightward.toml", TOLERANT);
    reviewed(&mut project, Shard::of(json!({ "a": 1 })));
    project.write(".nightward/policy.json", stored(&project, "policy.json").to_string());
    project.decide(&approve("policy")).unwrap();
    assert_eq!(boundary(&project), Boundary::Intact);
}

#[test]
fn a_conflict_that_a_decision_leaves_is_not_called_resolved() {
    let mut project = Project::default();
    project.write(".nightward/baseline/a.approved.json", conflicted(2));
    let said = reviewed(&mut project, Shard::of(json!({ "a": 1, "b": 1 }))).decide(&approve("b")).unwrap();
    assert!(said.contains("approved b") && !said.contains("resolved"), "{said}");
}
