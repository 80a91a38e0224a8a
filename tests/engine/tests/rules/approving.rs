use nightward_core::Plan;
use nightward_core::api::decide::Decider;
use nightward_engine_tests::decider;
use serde_json::json;

use super::*;

fn grouped(a: i32, b: i32) -> Shard {
    Shard::default().capture("a", json!({ "value": a, "group": "g" })).capture("b", json!({ "value": b, "group": "h" }))
}

#[test]
fn approving_all_takes_new_and_changed_values_and_leaves_removals() {
    let mut project = approved("", Shard::of(json!({ "changed": 1, "gone": 1, "same": 1 })));
    reviewed(&mut project, Shard::of(json!({ "changed": 2, "new": 1, "same": 1 })));
    assert_eq!(
        project.decide(&[Decision::ApproveAll]).unwrap(),
        "approved changed (d4735e3a)\napproved new (6b86b273)\n\
         left as removed: gone; to approve one, name it: nightward approve --remove gone\n"
    );
    assert_eq!(changes(&project), ["gone"]);
    assert_eq!(project.decide(&[Decision::RemoveNames(names(&["gone"]))]).unwrap(), "removed gone\n");
    assert_eq!(boundary(&project), Boundary::Intact);
}

#[test]
fn approving_nothing_new_writes_nothing() {
    let project = approved("", grouped(1, 1));
    let before = project.store.working.borrow().clone();
    assert_eq!(project.decide(&[Decision::ApproveAll]).unwrap(), "nothing to change\n");
    assert_eq!(*project.store.working.borrow(), before);
}

#[test]
fn an_empty_capture_cannot_be_approved() {
    let mut project = Project::default();
    let outcome = reviewed(&mut project, Shard::default()).decide(&[Decision::ApproveAll]);
    assert_refused(outcome, ErrorKind::BadSelection, "nothing was captured");
}

#[test]
fn a_list_takes_only_its_names_and_never_a_removal() {
    let mut project = approved("", Shard::of(json!({ "a": 1, "b": 1, "gone": 1 })));
    reviewed(&mut project, Shard::of(json!({ "a": 2, "b": 2 })));
    let outcome = project.decide(&[Decision::ApproveNames(names(&["a", "gone"]))]);
    assert_refused(outcome, ErrorKind::BadSelection, "`gone` was removed");
    assert_refused(project.decide(&[Decision::RemoveNames(names(&["a"]))]), ErrorKind::BadSelection, "still captured");
    project.decide(&[Decision::ApproveNames(names(&["a"]))]).unwrap();
    assert_eq!(changes(&project), ["b", "gone"]);
}

#[test]
fn a_group_takes_only_its_own_changes() {
    let mut project = approved("", grouped(1, 1));
    reviewed(&mut project, grouped(2, 2));
    let outcome = project.decide(&[Decision::ApproveGroups(names(&["g", "typo"]))]);
    assert_refused(outcome, ErrorKind::BadSelection, "no behavior is in group `typo`");
    project.decide(&[Decision::ApproveGroups(names(&["g"]))]).unwrap();
    assert_eq!(changes(&project), ["b"]);
}

#[test]
fn removing_a_group_takes_only_its_removals() {
    let mut project = approved("", grouped(1, 1).capture("c", json!({ "value": 1, "group": "g" })));
    reviewed(&mut project, Shard::default().capture("c", json!({ "value": 2, "group": "g" })));
    project.decide(&[Decision::RemoveGroups(names(&["g"]))]).unwrap();
    assert_eq!(changes(&project), ["c", "b"]);
    let outcome = project.decide(&[Decision::RemoveGroups(names(&["g"]))]);
    assert_refused(outcome, ErrorKind::BadSelection, "no behavior of group `g` was removed");
}

#[test]
fn a_cause_takes_only_the_behaviors_that_it_explains_in_full() {
    let values = |tax, note| {
        let plain = json!({ "tax": tax, "note": "" });
        Shard::of(json!({ "a": plain, "b": plain, "c": plain, "odd": { "tax": tax, "note": note } }))
    };
    let mut project = approved("", values(1, ""));
    reviewed(&mut project, values(2, "changed too"));
    let cause = project.inspect().unwrap().causes(EVERYTHING).unwrap().remove(0).id;
    let said = project.decide(&[Decision::ApproveCauses(vec![cause])]).unwrap();
    assert!(said.contains("left as differing in other ways too: odd"), "{said}");
    assert_eq!(changes(&project), ["odd"]);
}

#[test]
fn causes_that_go_together_are_offered_together_until_all_are_named() {
    let values = |tax, unit, note| {
        let with = |note| json!({ "tax": tax, "unit": unit, "is_old": tax == 1, "note": note });
        Shard::of(json!({ "a": with(""), "b": with(""), "c": with(""), "odd": with(note) }))
    };
    let mut project = approved("", values(1, "kg", ""));
    reviewed(&mut project, values(2, "g", "changed too"));
    let causes: Vec<_> = project.inspect().unwrap().causes(EVERYTHING).unwrap().into_iter().map(|it| it.id).collect();
    let said = |count: usize| project.copy().decide(&[Decision::ApproveCauses(causes[..count].to_vec())]).unwrap();
    assert!(said(2).contains("these causes go together") && said(2).contains(&causes[2]), "{}", said(2));
    assert!(said(3).contains("odd; to approve one, name it"), "{}", said(3));
}

#[test]
fn an_exhaustively_reviewed_change_must_be_named_but_the_policy_need_not() {
    let mut project = approved("", grouped(1, 1));
    project.write("nightward.toml", format!("{TOLERANT}\nreview.default = 'exhaustive'\nreview.groups.h = 'light'"));
    reviewed(&mut project, grouped(5, 5)).decide(&[Decision::ApproveAll]).unwrap();
    assert_eq!(changes(&project), ["a"]);
    let said = project.decide(&[Decision::ApproveAll, Decision::ApproveOne("a".into())]).unwrap();
    assert_eq!(said, "approved a (ef2d127d)\n");
}

#[test]
fn a_name_that_is_no_change_is_refused_with_the_reason() {
    let mut project = approved("", Shard::of(json!({ "same": 1, "skipped": 1 })));
    reviewed(&mut project, Shard::of(json!({ "same": 1 })).outcome("skipped", "skipped"));
    for (name, says) in
        [("same", "has not changed"), ("skipped", "no usable capture"), ("typo", "no behavior is named")]
    {
        assert_refused(project.decide(&approve(name)), ErrorKind::BadSelection, says);
    }
}

#[test]
fn an_unchanged_value_follows_its_test_only_when_all_is_approved() {
    let mut project = approved("", Shard::of(json!({ "a": 1, "b": 1, "c": 1 })));
    let moved = Shard::of(json!({ "b": 2, "c": 1 })).capture("a", json!({ "value": 1, "test": "u.py::a" }));
    reviewed(&mut project, moved).decide(&approve("b")).unwrap();
    assert_eq!(stored(&project, "baseline/a.approved.json")["source"], "t.py::a");
    assert_eq!(project.decide(&[Decision::ApproveAll]).unwrap(), "noted the new test of 1 unchanged behavior\n");
    assert_eq!(stored(&project, "baseline/a.approved.json")["source"], "u.py::a");
    assert_eq!(boundary(&project), Boundary::Intact);
}

#[test]
fn names_that_differ_only_in_case_get_files_that_do_not() {
    let project = approved("", Shard::of(json!({ "us": 1, "US": 2 })));
    let files: std::collections::BTreeSet<_> = project.committed().keys().map(|path| path.to_lowercase()).collect();
    assert_eq!(files.iter().filter(|path| path.starts_with("baseline/")).count(), 2);
}

#[test]
fn a_long_approval_is_listed_in_part() {
    let mut project = Project::default();
    reviewed(&mut project, Shard::of((0..31).map(|index| (index.to_string(), index)).collect()));
    let said = project.decide(&[Decision::ApproveAll]).unwrap();
    assert_eq!((said.lines().count(), said.lines().nth(30)), (32, Some("and 2 more")));
}

#[test]
fn the_first_approval_pins_the_policy_unseen_and_a_first_rejection_does_not() {
    let mut project = Project::default();
    let run = ran(&mut project, grouped(1, 1)).inspect().unwrap();
    let mut receipts = run.review(&nightward_engine_tests::review_options()).unwrap().receipts;
    receipts.retain(|receipt| receipt.name.len() == 1);
    nightward_core::mark(&run, receipts).unwrap();
    project.decide(&reject("b")).unwrap();
    project.decide(&[Decision::ApproveGroups(names(&["h"]))]).unwrap();
    assert!(stored(&project, "policy.json").is_null());
    project.decide(&approve("a")).unwrap();
    assert_eq!(stored(&project, "policy.json")["format"], 1);
}

#[test]
fn the_first_approval_does_not_pin_a_tolerance_that_nobody_saw() {
    let mut project = Project::default();
    project.write("nightward.toml", TOLERANT);
    let run = ran(&mut project, Shard::of(json!({ "a": 1 }))).inspect().unwrap();
    let mut options = nightward_engine_tests::review_options();
    options.selection.names = names(&["a"]);
    nightward_core::mark(&run, run.review(&options).unwrap().receipts).unwrap();
    project.decide(&approve("a")).unwrap();
    assert_eq!(changes(&project), [":policy"]);
    project.review().unwrap();
    project.decide(&[Decision::ApproveAll]).unwrap();
    assert_eq!(boundary(&project), Boundary::Intact);
}

#[test]
fn an_old_store_pins_its_policy_only_after_a_review() {
    let mut project = Project::default();
    project.write(".nightward/baseline/a.approved.json", r#"{"name": "a", "payload": 1, "source": "t.py::a"}"#);
    ran(&mut project, Shard::of(json!({ "a": 1 }))).decide(&[Decision::ApproveAll]).unwrap();
    assert!(stored(&project, "policy.json").is_null());
    project.review().unwrap();
    assert_eq!(project.decide(&[Decision::ApproveAll]).unwrap(), "pinned the policy\n");
}

#[test]
fn a_policy_that_was_just_pinned_cannot_be_deleted_quietly() {
    let mut project = approved("", grouped(1, 1));
    project.remove(".nightward/policy.json");
    assert_eq!(boundary(ran(&mut project, grouped(1, 1))), Boundary::Breached);
}

#[test]
fn the_word_policy_means_the_policy_unless_a_behavior_has_that_name() {
    for (before, after, is_pinned) in [
        (json!({ "a": 1 }), json!({ "a": 1 }), true),
        (json!({ "a": 1 }), json!({ "a": 1, "policy": 1 }), false),
        (json!({ "a": 1, "policy": 1 }), json!({ "a": 1 }), false),
    ] {
        let mut project = approved("", Shard::of(before));
        project.write("nightward.toml", TOLERANT);
        reviewed(&mut project, Shard::of(after)).decide(&approve("policy")).unwrap();
        assert_eq!(stored(&project, "policy.json")["rules"][0].is_object(), is_pinned);
    }
}

#[test]
fn a_plan_is_signed_exactly_when_it_has_a_statement() {
    let mut project = Project::default();
    let run = reviewed(&mut project, grouped(1, 1)).inspect().unwrap();
    let plan = |by: Decider| Plan::for_decisions(&run, &[Decision::ApproveAll], None, &by).unwrap();
    let (plain, signed) = (plan(decider()), plan(Decider { signing: Some("project".into()), ..decider() }));
    assert_eq!(plain.statement(), None);
    assert!(signed.statement().unwrap().contains("baseline/a.approved.json"));
    assert_refused(plain.commit(Some("anything")), ErrorKind::BadSignature, "needed exactly when");
    assert_refused(signed.commit(None), ErrorKind::BadSignature, "needed exactly when");
    assert_refused(signed.commit(Some("anything")), ErrorKind::BadSignature, "does not verify");
    assert!(project.committed().is_empty());
}

#[test]
fn a_plan_changes_nothing_if_one_of_its_files_has_moved() {
    let mut project = approved("", grouped(1, 1));
    let run = reviewed(&mut project, grouped(2, 2)).inspect().unwrap();
    let plan = Plan::for_decisions(&run, &[Decision::ApproveAll], None, &decider()).unwrap();
    project.write(".nightward/baseline/b.approved.json", r#"{"name": "b", "payload": 3}"#);
    assert_refused(plan.commit(None), ErrorKind::Stale, "baseline/b.approved.json");
    assert_eq!(stored(&project, "baseline/a.approved.json")["payload"], 1);
}

#[test]
fn a_baseline_keeps_the_environment_and_whether_masks_were_off() {
    let header = json!({ "type": "header", "format": 1, "env": { "os": "Linux" } });
    let shard = Shard::of(json!({ "b": 1 })).capture("a", json!({ "value": 1, "scrub": false }));
    let shard = String::from_utf8(shard.into()).unwrap();
    let mut project = Project::default();
    project.run([format!("{header}\n{}", shard.split_once('\n').unwrap().1)], 0).unwrap();
    project.review().unwrap();
    project.decide(&[Decision::ApproveAll]).unwrap();
    let [a, b] = ["a", "b"].map(|name| stored(&project, &format!("baseline/{name}.approved.json")));
    assert_eq!([&a["scrub"], &b["scrub"], &a["env"]], [&json!(false), &json!(null), &header["env"]]);
}

#[test]
fn the_policy_has_a_group_of_its_own() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    project.write("nightward.toml", TOLERANT);
    let run = reviewed(&mut project, Shard::of(json!({ "a": 5 }))).inspect().unwrap();
    let policy = run.changes(EVERYTHING).unwrap().into_iter().find(|change| change.name == ":policy").unwrap();
    project.decide(&[Decision::ApproveGroups(vec![policy.group.unwrap()])]).unwrap();
    assert_eq!(changes(&project), ["a"]);
}
