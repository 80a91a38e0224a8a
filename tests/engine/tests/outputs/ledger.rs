//! A model's rulings over time: replayed, asked again, rejected and pruned.

use expect_test::expect;
use nightward_core::api::types::ErrorKind;
use nightward_core::{Plan, Result};
use nightward_engine_tests::{Project, Shard, decider, text_of};
use serde_json::json;

use crate::steps::*;

/// The engine only names a judge, and the tests answer for it, so nothing goes to these addresses.
const MODEL: &str = "anthropic:some-model@https://judge.example";
const ELSEWHERE: &str = "anthropic:some-model@https://elsewhere.example";

const OLD: &str = "Your parcel has left the depot.";
const NEW: &str = "Your package has left the depot.";
const NEWER: &str = "Your shipment has left the depot.";

const CHANGED_REPLY: &str = "breached: CHANGED reply";
const NEW_POLICY_AND_REPLY: &str = "breached: POLICY :policy, CHANGED reply";

fn reply(text: &str) -> Shard {
    semantic(&json!({ "reply": text }))
}

fn choose(project: &mut Project, judge: &str) {
    project.write("nightward.toml", format!("judge = '{judge}'"));
}

/// The old reply is approved, and `judge` is pinned.
fn approved(judge: &str) -> Project {
    let mut project = Project::default();
    choose(&mut project, judge);
    approve_shard(&mut project, reply(OLD));
    project
}

fn judged_same() -> Project {
    let mut project = approved(MODEL);
    run_judged(&mut project, reply(NEW), says_same);
    assert_eq!(verdict(&project), "intact");
    project
}

/// One key of every ruling in the store.
fn ledger(project: &Project, key: &str) -> Vec<String> {
    stored_in(project, "judge").iter().map(|ruling| string(&ruling[key])).collect()
}

fn prune(project: &Project) -> Result<String> {
    let plan = Plan::for_pruning(&project.inspect()?, &decider())?;
    plan.commit(None)?;
    Ok(text_of(&plan.describe()))
}

#[test]
fn a_ruling_is_about_one_pair_of_texts() {
    let mut project = judged_same();
    let questions = run_judged(&mut project, reply(NEWER), says_different);
    assert_eq!(texts(&questions), [(OLD, NEWER)]);
    assert_eq!(verdict(&project), CHANGED_REPLY);
}

#[test]
fn a_no_is_remembered_so_that_running_again_is_no_lottery() {
    for rejudge in [false, true] {
        let mut project = approved(MODEL);
        project.rejudge = rejudge;
        assert_eq!(run_judged(&mut project, reply(NEW), says_different).len(), 1);
        assert_eq!(verdict(&project), CHANGED_REPLY);
        assert_eq!(run_judged(&mut project, reply(NEW), says_same), []);
        assert_eq!(verdict(&project), CHANGED_REPLY);
        assert_eq!(ledger(&project, "verdict"), ["DIFFERENT"]);
    }
}

#[test]
fn rejudge_that_agrees_rewrites_no_file() {
    let mut project = judged_same();
    let before = project.committed();
    project.rejudge = true;
    let questions = run_judged(&mut project, reply(NEW), |_| ruling("SAME", "said in other words this time"));
    assert_eq!(questions.len(), 1);
    assert_eq!(verdict(&project), "intact");
    let judged = &status(&project)["judged_same"][0];
    assert_eq!(judged["name"], "reply");
    assert_ne!(judged["judge_replayed"], true);
    assert_eq!(project.committed(), before);
}

#[test]
fn rejudge_in_an_outage_does_not_fall_back_on_the_file() {
    let mut project = judged_same();
    let before = project.committed();
    project.rejudge = true;
    run_judged(&mut project, reply(NEW), |_| Err("the service answered 503".into()));
    assert_eq!(verdict(&project), CHANGED_REPLY);
    assert!(string(&status(&project)["judge"]["unavailable"]).contains("503"));
    assert_eq!(project.committed(), before);
    expect![[r#"
        Boundary: breached (1 unapproved)
        unchanged=0 changed=1 new=0 removed=0

        (ungrouped)
          CHANGED reply

        masked: 0 values
        judge: 1 call, tokens unknown
        compared exactly, because the service answered 503: reply
        next: fix what was not intended and run again; a person decides on the rest with `nightward review`
    "#]]
    .assert_eq(&summary(&project));
}

#[test]
fn a_person_can_reject_what_the_judge_let_through() {
    let mut project = judged_same();
    let shown = review(&project);
    assert!(shown.contains("JUDGED SAME"), "{shown}");
    expect![[r#"
        JUDGED SAME  reply  (ungrouped)
          anthropic:some-model@https://judge.example ruled SAME: only the wording differs
          ~ $  "Your parcel has left the depot." → "Your package has left the depot."
    "#]]
    .assert_eq(&shown);
    decide(&project, rejection("reply", None));
    assert_eq!(verdict(&project), CHANGED_REPLY);

    project.rejudge = true;
    run_judged(&mut project, reply(NEW), says_same);
    assert_eq!(verdict(&project), CHANGED_REPLY);
    assert_eq!(reasons(&project), json!({ "reply": null }));
}

#[test]
fn an_edited_endpoint_gets_nothing_until_a_person_approves_it() {
    let mut project = approved(MODEL);
    choose(&mut project, ELSEWHERE);
    for rejudge in [true, false] {
        project.rejudge = rejudge;
        assert_eq!(run_judged(&mut project, reply(NEW), says_same), []);
        assert_eq!(verdict(&project), NEW_POLICY_AND_REPLY);
    }
    nightward_core::rebind(&project.files(), "2026-01-02T03:04:06+00:00".into()).unwrap();
    assert_eq!(project.inspect().unwrap().docket(), None);

    let shown = review(&project);
    assert!(shown.contains("https://elsewhere.example"), "{shown}");
    expect![[r#"
        POLICY  :policy  (policy)
          - judge anthropic:some-model@https://judge.example rules on semantic behaviors
          + judge anthropic:some-model@https://elsewhere.example rules on semantic behaviors

        CHANGED  reply  (ungrouped)
          ~ $  "Your parcel has left the depot." → "Your package has left the depot."
    "#]]
    .assert_eq(&shown);
    decide(&project, approval(":policy"));
    run_shard(&mut project, reply(NEW));
    assert_eq!(project.inspect().unwrap().docket().unwrap().judge, ELSEWHERE);
    assert_eq!(run_judged(&mut project, reply(NEW), says_same).len(), 1);
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn deleting_the_pinned_policy_does_not_approve_an_endpoint() {
    let mut project = approved("persona:strict");
    project.remove(POLICY_FILE);
    choose(&mut project, MODEL);
    assert_eq!(run_judged(&mut project, reply(NEW), says_same), []);
    assert_eq!(verdict(&project), NEW_POLICY_AND_REPLY);
}

#[test]
fn a_judge_named_by_the_flag_is_asked_but_cannot_open_the_gate() {
    let mut project = approved("persona:strict");
    project.judge = Some(MODEL.into());
    assert_eq!(run_judged(&mut project, reply(NEW), says_same).len(), 1);
    assert_eq!(verdict(&project), NEW_POLICY_AND_REPLY);
}

#[test]
fn a_judge_chosen_for_one_run_cannot_open_an_unpinned_store() {
    for judge in [MODEL, "command:sh judge.sh"] {
        let mut project = approved("persona:strict");
        project.remove(POLICY_FILE);
        project.forget_runs();
        run_judged(&mut project, reply(NEW), says_same);
        assert_eq!(verdict(&project), CHANGED_REPLY);

        project.judge = Some(judge.into());
        run_judged(&mut project, reply(NEW), says_same);
        assert_eq!(verdict(&project), NEW_POLICY_AND_REPLY);
        review(&project);
        decide(&project, approval("policy"));
        run_judged(&mut project, reply(NEW), says_same);
        assert_eq!(verdict(&project), "intact");
    }
}

#[test]
fn prune_drops_only_the_rulings_that_nothing_refers_to() {
    let mut project = judged_same();
    run_judged(&mut project, reply(NEWER), says_same);
    assert_eq!(ledger(&project, "new").len(), 2);

    let said = prune(&project).unwrap();
    assert!(said.contains("1 unused ruling"), "{said}");
    assert_eq!(ledger(&project, "new"), [NEWER]);
    assert_eq!(verdict(&project), "intact");

    review(&project);
    decide(&project, approval("reply"));
    prune(&project).unwrap();
    assert!(ledger(&project, "new").is_empty());
}

#[test]
fn prune_keeps_the_rulings_of_behaviors_that_did_not_run() {
    let mut project = judged_same();
    run_shard(&mut project, Shard::of(json!({ "other": 1 })).narrowed());
    prune(&project).unwrap();
    assert_eq!(ledger(&project, "new"), [NEW]);
}

#[test]
fn prune_does_not_go_by_a_stale_run() {
    let mut project = judged_same();
    project.write("test_app.py", "the old reply");
    run_shard(&mut project, reply(OLD));
    project.write("test_app.py", "the new reply");
    let error = prune(&project).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Stale);
    assert_eq!(ledger(&project, "new"), [NEW]);
    expect![[r#"
        error: test_app.py changed after these values were captured; run again before trusting the gate
        hint: run `nightward run` first, which may need other rulings
    "#]]
    .assert_eq(&error_text(&error));
}
