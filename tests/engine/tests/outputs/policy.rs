//! Whatever defines "the same" is pinned in the store, and changing it is a change.

use expect_test::expect;
use nightward_core::api::capture::{CodeAction, CodeRule};
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::Waivers;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{Project, text_of};
use serde_json::{Value, json};

use crate::steps::*;

const NEW_POLICY: &str = "breached: POLICY :policy";
const NEW_POLICY_AND_TOTAL: &str = "breached: POLICY :policy, CHANGED total";
const NEW_POLICY_AND_REPLY: &str = "breached: POLICY :policy, CHANGED reply";

fn tolerance(abs: u32) -> String {
    format!("[[rule]]\nbehaviors = 'total'\ntolerance = {{ abs = {abs} }}\n")
}

/// It makes a total of 99 look like the approved 10.
fn hiding_rule(file: &str) -> CodeRule {
    code_rule(file, 2, pattern("99", "10"))
}

/// Runs the tests of `total` and `tax`, and returns the verdict.
fn run_shop(project: &mut Project, rules: &[CodeRule], total: u32, tax: u32) -> String {
    let behaviors = [behavior("test_total.py", "total", json!(total)), behavior("test_tax.py", "tax", json!(tax))];
    let shard = recorded(project, rules, &behaviors);
    run_shard(project, shard);
    verdict(project)
}

fn approve_all(project: &Project) -> String {
    review(project);
    decide(project, Decision::ApproveAll)
}

/// `total` is 10, `tax` is 20, and the policy is empty.
fn shop() -> Project {
    let mut project = configured("");
    run_shop(&mut project, &[], 10, 20);
    approve_all(&project);
    project
}

/// Makes the store one that nightward 0.3.4 could have left.
fn unpin(project: &mut Project) {
    project.remove(POLICY_FILE);
    project.forget_runs();
}

fn pinned(project: &Project) -> Value {
    parsed(&stored_text(project, "policy.json"))
}

fn files_with_pinned_rules(project: &Project) -> Vec<String> {
    pinned(project)["code_rules"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn a_rule_in_code_is_reviewed_pinned_by_its_file_and_missed_when_it_goes() {
    let rules = |first_line: u32| {
        [
            code_rule("conftest.py", first_line, pattern("id-[0-9]+", "<ID>")),
            code_rule("conftest.py", first_line + 1, field("token")),
            code_rule("conftest.py", first_line + 2, CodeAction::NoDefaults),
        ]
    };
    let mut project = shop();
    assert_eq!(run_shop(&mut project, &rules(2), 10, 20), NEW_POLICY);
    expect![[r#"
        error: `:policy` has not been reviewed, so nothing was decided
        hint: a person must first see what differs, with `nightward review :policy`
    "#]]
    .assert_eq(&refused(&project, approval("policy"), ErrorKind::NotReviewed));
    let shown = review(&project);
    for words in ["register(r'id-[0-9]+')", "register_field('token')", "disable_defaults()"] {
        assert!(shown.contains(&format!("+ {words} in conftest.py")), "{shown}");
    }
    expect![[r#"
        POLICY  :policy  (policy)
          + register(r'id-[0-9]+') in conftest.py, replacing with <ID>
          + register_field('token') in conftest.py, replacing with "<SCRUBBED>"
          + disable_defaults() in conftest.py
    "#]]
    .assert_eq(&shown);

    decide(&project, approval("policy"));
    assert_eq!(verdict(&project), "intact");
    let expected = json!({
        "conftest.py": [
            { "pattern": { "pattern": "id-[0-9]+", "replacement": "<ID>" } },
            { "field": { "key": "token", "json": "\"<SCRUBBED>\"" } },
            "no_defaults",
        ]
    });
    assert_eq!(pinned(&project)["code_rules"], expected);
    assert_eq!(run_shop(&mut project, &rules(3), 10, 20), "intact");

    assert_eq!(run_shop(&mut project, &[], 10, 20), NEW_POLICY);
    let shown = review(&project);
    assert!(shown.contains("- register_field('token') in conftest.py"), "{shown}");
    expect![[r#"
        POLICY  :policy  (policy)
          - disable_defaults() in conftest.py
          - register(r'id-[0-9]+') in conftest.py, replacing with <ID>
          - register_field('token') in conftest.py, replacing with "<SCRUBBED>"
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_tolerance_counts_only_once_it_is_pinned_and_so_does_a_wider_one() {
    let mut project = shop();
    project.write("nightward.toml", tolerance(1));
    assert_eq!(run_shop(&mut project, &[], 11, 20), NEW_POLICY_AND_TOTAL);
    expect![[r#"
        POLICY  :policy  (policy)
          + tolerate abs 1.0 or rel 0.0 at $ in total
    "#]]
    .assert_eq(&review_with(&project, of_name("policy")));
    decide(&project, approval("policy"));
    assert_eq!(verdict(&project), "intact");

    project.write("nightward.toml", tolerance(100));
    assert_eq!(run_shop(&mut project, &[], 12, 20), NEW_POLICY_AND_TOTAL);
}

#[test]
fn approving_a_masked_value_does_not_approve_the_mask() {
    let mut project = shop();
    project.write("nightward.toml", "[[rule]]\nbehaviors = 'total'\nmask = true");
    assert_eq!(run_shop(&mut project, &[], 10, 20), NEW_POLICY_AND_TOTAL);
    expect![[r#"
        POLICY  :policy  (policy)
          + mask at $ in total

        CHANGED  total  (ungrouped)
          ~ $  10 → "<MASKED>"
    "#]]
    .assert_eq(&review(&project));
    decide(&project, approval("total"));
    assert_eq!(verdict(&project), NEW_POLICY);
}

#[test]
fn the_order_and_layout_of_the_configuration_are_not_policy() {
    let (first, second) = (tolerance(1), "[[rule]]\npath = '$.at'\nmask = true\n");
    let mut project = shop();
    project.write("nightward.toml", format!("watch = [\"a\", \"b\"]\n{first}{second}"));
    run_shop(&mut project, &[], 10, 20);
    approve_all(&project);
    project.write("nightward.toml", format!("# Why\nwatch = ['b', 'a']\nreview.default = 'brief'\n{second}{first}"));
    assert_eq!(run_shop(&mut project, &[], 10, 20), "intact");
}

#[test]
fn a_partial_run_keeps_the_rules_that_it_did_not_load_and_shows_new_ones() {
    let behaviors = [
        behavior("test_total.py", "total", json!(10)),
        behavior("test_tax.py", "tax", json!(20)),
        behavior("orders/test_orders.py", "order", json!(99)),
    ];
    let (of_orders, of_root) = (hiding_rule("orders/conftest.py"), hiding_rule("conftest.py"));
    let both = [of_root, of_orders];
    let mut project = shop();
    let shard = recorded(&project, &both[1..], &behaviors);
    approve_shard(&mut project, shard);
    let shard = recorded(&project, &[], &behaviors[..1]).narrowed();
    run_shard(&mut project, shard);
    assert_eq!(verdict(&project), "partial");

    let shard = recorded(&project, &both[..1], &behaviors[..1]).narrowed();
    run_shard(&mut project, shard);
    assert_eq!(verdict(&project), NEW_POLICY);
    assert!(!project.inspect().unwrap().gate(Waivers { not_run: true, skipped: false }).open);
    approve_all(&project);
    assert_eq!(files_with_pinned_rules(&project), ["conftest.py", "orders/conftest.py"]);
    let shard = recorded(&project, &both, &behaviors);
    run_shard(&mut project, shard);
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn a_named_rule_is_pinned_by_its_name_and_replacement() {
    let run_as = |project: &mut Project, pid: &str, replacement: &str, name: &str| {
        let rule = CodeRule { name: Some(name.into()), ..code_rule("conftest.py", 3, pattern(pid, replacement)) };
        let shard = recorded(project, &[rule], &[behavior("test_app.py", "who", json!(pid))]);
        run_shard(project, shard);
        verdict(project)
    };
    let mut project = Project::default();
    run_as(&mut project, "pid1", "<PID>", "pid");
    approve_all(&project);
    assert_eq!(run_as(&mut project, "pid2", "<PID>", "pid"), "intact");
    assert_eq!(run_as(&mut project, "pid3", "<PID>", "process"), NEW_POLICY);
    assert_eq!(run_as(&mut project, "pid4", "<ID>", "pid"), "breached: POLICY :policy, CHANGED who");
}

#[test]
fn a_policy_that_changed_after_the_review_is_not_approved() {
    let mut project = shop();
    project.write("nightward.toml", tolerance(1));
    run_shop(&mut project, &[], 10, 20);
    review(&project);
    project.write("nightward.toml", tolerance(100));
    run_shop(&mut project, &[], 10, 20);
    let error = refused(&project, Decision::ApproveAll, ErrorKind::NotReviewed);
    assert!(error.contains("changed after the review"), "{error}");
    assert_eq!(pinned(&project)["rules"], json!([]));
}

#[test]
fn a_rejected_policy_is_left_by_bulk_approval_and_ends_with_its_rule() {
    let mut project = shop();
    run_shop(&mut project, &[hiding_rule("conftest.py")], 10, 20);
    review(&project);
    decide(&project, rejection("policy", Some("hides totals")));
    let said = decide(&project, Decision::ApproveAll);
    assert!(said.contains("left as rejected"), "{said}");
    assert_eq!(verdict(&project), NEW_POLICY);
    assert_eq!(reasons(&project), json!({ ":policy": "hides totals" }));
    assert_eq!(run_shop(&mut project, &[], 10, 20), "intact");
}

#[test]
fn an_unpinned_store_is_intact_says_so_and_is_pinned_only_after_a_review() {
    let mut project = shop();
    unpin(&mut project);
    assert_eq!(run_shop(&mut project, &[], 10, 20), "intact");
    let said = summary(&project);
    assert!(said.contains("the policy is unpinned"), "{said}");
    expect![[r#"
        Boundary: intact
        unchanged=2 changed=0 new=0 removed=0
        masked: 0 values
        the policy is unpinned (never approved), so a new rule could hide a change with no review; a person can see it with `nightward review`
    "#]].assert_eq(&said);
    assert_eq!(status(&project)["policy"]["pinned"], false);

    run_shop(&mut project, &[hiding_rule("conftest.py")], 10, 21);
    review_with(&project, of_name("tax"));
    decide(&project, approval("tax"));
    assert!(!project.committed().contains_key("policy.json"));

    let shown = review(&project);
    assert!(shown.contains("register(r'99') in conftest.py"), "{shown}");
    expect![[r#"
        POLICY  :policy  (policy)
          the rules for which differences do not count; the next approval pins them, and from then on a change to them needs approval
            timestamps and UUIDs in text are masked by default
          + register(r'99') in conftest.py, replacing with 10
    "#]]
    .assert_eq(&shown);
    decide(&project, Decision::ApproveAll);
    assert_eq!(files_with_pinned_rules(&project), ["conftest.py"]);
    assert_eq!(status(&project)["policy"]["pinned"], true);
}

#[test]
fn an_unpinned_store_is_not_loosened_by_configuration() {
    for loosening in [tolerance(100), "unwatch = ['*.py']".to_owned()] {
        let mut project = shop();
        unpin(&mut project);
        project.write("nightward.toml", loosening);
        assert_eq!(run_shop(&mut project, &[], 99, 20), NEW_POLICY_AND_TOTAL);
    }
}

#[test]
fn deleting_the_policy_file_does_not_unpin_the_store() {
    let mut project = shop();
    project.remove(POLICY_FILE);
    assert_eq!(verdict(&project).split(':').next(), Some("stale"));
    assert_eq!(status(&project)["stale_because"], json!([POLICY_FILE]));
    for _ in 0..2 {
        assert_eq!(run_shop(&mut project, &[hiding_rule("conftest.py")], 99, 20), NEW_POLICY);
    }
}

#[test]
fn a_policy_file_edited_by_hand_is_stale_and_then_a_change() {
    let mut project = shop();
    let edited = stored_text(&project, "policy.json").replace(r#""judge": null"#, r#""judge": "persona:lenient""#);
    project.write(POLICY_FILE, edited);
    assert_eq!(verdict(&project).split(':').next(), Some("stale"));
    assert_eq!(status(&project)["stale_because"], json!([POLICY_FILE]));
    assert_eq!(run_shop(&mut project, &[], 10, 20), NEW_POLICY);
}

fn with_approved_reply(config: &str) -> Project {
    let mut project = configured(config);
    approve_shard(&mut project, semantic(&json!({ "reply": "Your order has shipped." })));
    project
}

/// Changes the reply in a way that only persona:lenient lets through, and returns the verdict.
fn reword(project: &mut Project) -> String {
    run_shard(project, semantic(&json!({ "reply": "Your parcel has shipped." })));
    verdict(project)
}

#[test]
fn a_judge_chosen_for_one_run_cannot_open_the_gate() {
    let mut all = String::new();
    for config in ["", "judge = 'persona:editor'"] {
        let mut project = with_approved_reply(config);
        project.judge = Some("persona:lenient".into());
        assert_eq!(reword(&mut project), NEW_POLICY_AND_REPLY);
        assert_eq!(status(&project)["policy"]["judge_override"], "persona:lenient");
        let shown = review(&project);
        assert!(shown.contains("persona:lenient rules on semantic behaviors"), "{shown}");
        all += &shown;
    }
    expect![[r#"
        POLICY  :policy  (policy)
          + judge persona:lenient rules on semantic behaviors

        CHANGED  reply  (ungrouped)
          ~ $  "Your order has shipped." → "Your parcel has shipped."
        POLICY  :policy  (policy)
          - judge persona:editor rules on semantic behaviors
          + judge persona:lenient rules on semantic behaviors

        CHANGED  reply  (ungrouped)
          ~ $  "Your order has shipped." → "Your parcel has shipped."
    "#]]
    .assert_eq(&all);
}

#[test]
fn a_judge_chosen_for_one_run_may_be_stricter() {
    let mut project = with_approved_reply("judge = 'persona:lenient'");
    assert_eq!(reword(&mut project), "intact");
    project.judge = Some("persona:strict".into());
    assert_eq!(reword(&mut project), "breached: CHANGED reply");
}

#[test]
fn a_newly_configured_judge_rules_only_once_it_is_approved() {
    let mut project = with_approved_reply("judge = 'persona:editor'");
    project.write("nightward.toml", "judge = 'persona:lenient'");
    assert_eq!(reword(&mut project), NEW_POLICY_AND_REPLY);
    review(&project);
    decide(&project, approval("policy"));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn with_no_pinned_policy_the_gate_names_the_judge_that_was_chosen() {
    let mut project = with_approved_reply("");
    unpin(&mut project);
    project.judge = Some("persona:lenient".into());
    assert_eq!(reword(&mut project), "intact");
    let said = text_of(&project.inspect().unwrap().gate(NO_WAIVERS).lines);
    assert!(said.contains("persona:lenient was chosen by flag or environment variable"), "{said}");
    expect![[r#"
        Boundary: intact
        unchanged=1 changed=0 new=0 removed=0
        judged the same by persona:lenient: reply
        the judge persona:lenient was chosen by flag or environment variable, not by the configuration
    "#]]
    .assert_eq(&said);
}
