use nightward_core::Plan;
use nightward_core::api::decide::Decider;
use nightward_engine_tests::decider;
use serde_json::json;

use super::*;

fn is_rejected(project: &Project) -> bool {
    project.inspect().unwrap().changes(EVERYTHING).unwrap().iter().any(|change| change.rejection.is_some())
}

fn with_rejected(config: &str, old: f64, new: f64) -> Project {
    let mut project = approved(config, Shard::of(json!({ "a": old })));
    reviewed(&mut project, Shard::of(json!({ "a": new }))).decide(&reject("a")).unwrap();
    project
}

#[test]
fn only_naming_it_alone_lifts_a_rejection() {
    let project = with_rejected("", 1.0, 2.0);
    for bulk in [Decision::ApproveAll, Decision::ApproveNames(names(&["a"]))] {
        assert!(project.decide(&[bulk]).unwrap().contains("left as rejected: a"));
    }
    assert!(project.decide(&approve("a")).unwrap().starts_with("approved a, lifting its rejection"));
    assert_eq!(boundary(&project), Boundary::Intact);
    assert!(stored(&project, "rejected/a.rejected.json").is_null());
}

#[test]
fn a_colleagues_rejection_is_lifted_only_after_a_review_that_showed_it() {
    let mut rejection = stored(&with_rejected("", 1.0, 2.0), "rejected/a.rejected.json");
    rejection["rejected_by"] = "a colleague".into();
    let mut project = approved("", Shard::of(json!({ "a": 1.0 })));
    reviewed(&mut project, Shard::of(json!({ "a": 2.0 })));
    project.write(".nightward/rejected/a.rejected.json", rejection.to_string());
    ran(&mut project, Shard::of(json!({ "a": 2.0 })));
    assert_refused(project.decide(&approve("a")), ErrorKind::NotReviewed, "rejected by a colleague after the review");
    project.copy().decide(&reject("a")).unwrap();
    project.review().unwrap();
    assert!(project.decide(&approve("a")).unwrap().starts_with("approved a, lifting its rejection"));
}

#[test]
fn a_rejection_made_in_this_checkout_needs_no_review_under_another_name() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    let run = reviewed(&mut project, Shard::of(json!({ "a": 2 }))).inspect().unwrap();
    let earlier = Decider { name: "an earlier name".into(), ..decider() };
    Plan::for_decisions(&run, &reject("a"), None, &earlier).unwrap().commit(None).unwrap();
    assert!(project.decide(&approve("a")).unwrap().starts_with("approved a, lifting its rejection"));
}

#[test]
fn a_rejection_wins_over_an_approval_in_either_order() {
    for decisions in [[approve("a"), reject("a")], [reject("a"), approve("a")]] {
        let mut project = approved("", Shard::of(json!({ "a": 1 })));
        reviewed(&mut project, Shard::of(json!({ "a": 2 }))).decide(&decisions.concat()).unwrap();
        assert!(is_rejected(&project));
    }
}

#[test]
fn rejecting_again_keeps_the_reason_and_writes_nothing() {
    let project = with_rejected("", 1.0, 2.0);
    project.decide(&[Decision::Reject((names(&["a"]), Some("too high".into())))]).unwrap();
    assert!(project.decide(&reject("a")).unwrap().ends_with("nothing to change\n"));
    let record = stored(&project, "rejected/a.rejected.json");
    assert_eq!([&record["reason"], &record["rejected_by"]], ["too high", "the reviewer"]);
}

#[test]
fn each_rejected_value_stands_and_others_do_not() {
    let mut project = with_rejected("", 1.0, 2.0);
    reviewed(&mut project, Shard::of(json!({ "a": 3.0 }))).decide(&reject("a")).unwrap();
    for (value, stands) in [(2.0, true), (3.0, true), (4.0, false)] {
        assert_eq!(is_rejected(ran(&mut project, Shard::of(json!({ "a": value })))), stands);
    }
}

#[test]
fn rejections_whose_names_differ_only_in_case_get_files_that_do_not() {
    let mut project = Project::default();
    reviewed(&mut project, Shard::of(json!({ "us": 1, "US": 2 })));
    project.decide(&[reject("us"), reject("US")].concat()).unwrap();
    let files: std::collections::BTreeSet<_> = project.committed().keys().map(|path| path.to_lowercase()).collect();
    assert_eq!(files.len(), 2);
}

#[test]
fn a_rejection_reaches_as_far_as_the_tolerance() {
    let mut project = with_rejected(TOLERANT, 1.0, 5.0);
    for (value, stands) in [(5.25, true), (5.75, false)] {
        assert_eq!(is_rejected(ran(&mut project, Shard::of(json!({ "a": value })))), stands);
    }
}

#[test]
fn nearness_to_a_rejected_value_means_nothing_where_the_approved_one_is_near_it_too() {
    let mut project = with_rejected("", 1.0, 1.25);
    project.write("nightward.toml", TOLERANT);
    reviewed(&mut project, Shard::of(json!({ "a": 1.0 }))).decide(&approve("policy")).unwrap();
    assert_eq!(boundary(ran(&mut project, Shard::of(json!({ "a": 1.125 })))), Boundary::Intact);
    assert_eq!(boundary(ran(&mut project, Shard::of(json!({ "a": 1.25 })))), Boundary::Breached);
}

#[test]
fn a_rejected_removal_stands_only_against_the_removal() {
    let mut project = approved("", Shard::of(json!({ "a": 1, "b": 1 })));
    reviewed(&mut project, Shard::of(json!({ "b": 1 }))).decide(&reject("a")).unwrap();
    assert!(is_rejected(&project));
    assert_eq!(boundary(ran(&mut project, Shard::of(json!({ "b": 1 })).narrowed())), Boundary::Partial);
    assert_eq!(boundary(ran(&mut project, Shard::of(json!({ "a": 1, "b": 1 })))), Boundary::Intact);
}

#[test]
fn a_baseline_that_is_a_rejected_value_cannot_be_waived_or_removed_by_a_failure() {
    let mut project = with_rejected("", 1.0, 2.0);
    assert_eq!(boundary(ran(&mut project, Shard::default().narrowed())), Boundary::Partial);
    project.write(".nightward/baseline/a.approved.json", r#"{"name": "a", "payload": 2.0, "source": "t.py::a"}"#);
    assert_eq!(boundary(ran(&mut project, Shard::default().narrowed())), Boundary::Breached);
    assert_eq!(boundary(ran(&mut project, Shard::default().outcome("a", "failed"))), Boundary::Incomplete);
}

#[test]
fn a_record_from_before_rejections_were_binding_is_only_a_note() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    for (extra, expected) in [
        ("", Boundary::Intact),
        (r#", "rejected_by": "x""#, Boundary::Breached),
        (r#", "token": "x""#, Boundary::Breached),
    ] {
        project.write(".nightward/rejected/a.rejected.json", format!(r#"{{"name": "a", "payload": 1{extra}}}"#));
        assert_eq!(boundary(ran(&mut project, Shard::of(json!({ "a": 1 })))), expected);
    }
}

#[test]
fn a_rejected_policy_keeps_the_gate_closed_even_once_it_is_in_the_store() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    project.write("nightward.toml", "watch = ['data']");
    reviewed(&mut project, Shard::of(json!({ "a": 1 }))).decide(&reject("policy")).unwrap();
    project.write(".nightward/policy.json", r#"{"format": 1, "watch": ["data"]}"#);
    assert!(is_rejected(ran(&mut project, Shard::of(json!({ "a": 1 })))));
}

#[test]
fn rejecting_the_policy_of_an_old_store_closes_its_gate() {
    let mut project = Project::default();
    project.write(".nightward/baseline/a.approved.json", r#"{"name": "a", "payload": 1}"#);
    reviewed(&mut project, Shard::of(json!({ "a": 1 }))).decide(&reject("policy")).unwrap();
    assert_eq!(boundary(&project), Boundary::Breached);
}

#[test]
fn a_cause_is_rejected_in_every_behavior_that_has_it() {
    let values = |tax| Shard::of(json!({ "a": { "tax": tax }, "b": { "tax": tax }, "c": { "tax": tax } }));
    let mut project = approved("", values(1));
    let cause = reviewed(&mut project, values(2)).inspect().unwrap().causes(EVERYTHING).unwrap().remove(0).id;
    let said = project.decide(&[Decision::RejectCauses((vec![cause], None))]).unwrap();
    assert_eq!(said.matches("rejected ").count(), 3);
}

#[test]
fn rejecting_a_removal_keeps_the_rejection_of_the_value() {
    let mut project = with_rejected("", 1.0, 2.0);
    // Another branch approved the value that this one rejected.
    project.write(".nightward/baseline/a.approved.json", r#"{"name": "a", "payload": 2.0, "source": "t.py::a"}"#);
    reviewed(&mut project, Shard::default()).decide(&reject("a")).unwrap();
    assert!(is_rejected(ran(&mut project, Shard::of(json!({ "a": 2.0 })))));
}

#[test]
fn a_first_rejection_has_the_plain_file_name_and_each_later_one_has_its_own() {
    let mut project = with_rejected("", 1.0, 2.0);
    for value in [3.0, 4.0] {
        reviewed(&mut project, Shard::of(json!({ "a": value }))).decide(&reject("a")).unwrap();
    }
    assert_eq!(stored(&project, "rejected/a.rejected.json")["payload"], 2.0);
    assert_eq!(project.committed().keys().filter(|path| path.starts_with("rejected/")).count(), 3);
}
