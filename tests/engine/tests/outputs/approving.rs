//! Each form of `approve` takes what the same form took in 0.3.4, and nothing else.

use std::collections::BTreeSet;

use expect_test::expect;
use nightward_core::api::decide::Decision;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{Project, Shard};
use serde_json::json;

use crate::steps::*;

const OPEN: [&str; 8] = ["-new", "careful", "changed", "gone", "gone-too", "kept", "loose", "rejected"];

/// A reviewed run with every kind of change. `rejected` and the removal of `kept` are rejected.
fn reviewed() -> Project {
    let judged = |text: &str| json!({ "value": text, "group": "g", "semantic": true });
    let mut project = configured("judge = 'persona:editor'\nreview.groups.money = 'exhaustive'");
    let before = json!({
        "g/same": 0, "g/changed": 0, "g/rejected": 0, "loose": 0, "money/careful": 0,
        "g/gone": "a", "money/gone-too": "b", "g/kept": "c",
    });
    let shard = exact(&before).capture("judged", judged("Thank you")).capture("not-run", json!({ "value": 0 }));
    approve_shard(&mut project, shard);
    decide(&project, Decision::ApproveNames(names(&["careful", "gone-too"])));

    let after = json!({ "g/same": 0, "g/changed": 1, "g/rejected": 1, "loose": 1, "money/careful": 1, "g/-new": 0 });
    run_shard(&mut project, exact(&after).capture("judged", judged("Thank you!")).outcome("not-run", "deselected"));
    review(&project);
    decide(&project, rejection("rejected", None));
    decide(&project, rejection("kept", None));
    assert_eq!(changed(&project), OPEN);
    project
}

#[test]
fn a_form_settles_exactly_its_own_changes() {
    let template = reviewed();
    let before = template.committed();
    let mut all = String::new();
    for (form, decision, settled) in [
        ("changed", approval("changed"), "changed"),
        ("-- -new", approval("-new"), "-new"),
        ("gone", approval("gone"), "gone"),
        ("rejected", approval("rejected"), "rejected"),
        ("careful", approval("careful"), "careful"),
        ("judged", approval("judged"), "judged"),
        (
            "changed rejected careful judged",
            Decision::ApproveNames(names(&["changed", "rejected", "careful", "judged"])),
            "changed careful judged",
        ),
        ("--group g", Decision::ApproveGroups(names(&["g"])), "changed -new"),
        ("--group (ungrouped) --group money", Decision::ApproveGroups(names(&["(ungrouped)", "money"])), "loose"),
        ("--all", Decision::ApproveAll, "changed -new loose"),
        ("--remove gone-too kept", Decision::RemoveNames(names(&["gone-too", "kept"])), "gone-too kept"),
        ("--remove-group g", Decision::RemoveGroups(names(&["g"])), "gone kept"),
        ("--remove-group g --remove-group money", Decision::RemoveGroups(names(&["g", "money"])), "gone gone-too kept"),
    ] {
        let project = template.copy();
        all += &format!("$ approve {form}\n{}", decide(&project, decision));

        let settled: Vec<&str> = settled.split(' ').collect();
        let mut expected = BTreeSet::new();
        for &name in &settled {
            expected.insert(format!("baseline/{name}.approved.json"));
            if name == "rejected" || name == "kept" {
                expected.insert(format!("rejected/{name}.rejected.json"));
            }
        }
        let after = project.committed();
        let paths = before.keys().chain(after.keys());
        let touched: BTreeSet<String> = paths.filter(|&path| before.get(path) != after.get(path)).cloned().collect();
        assert_eq!(touched, expected, "{form}");
        let open: Vec<&str> = OPEN.into_iter().filter(|name| !settled.contains(name)).collect();
        assert_eq!(changed(&project), open, "{form}");
        assert!(verdict(&project).starts_with("breached"), "{form}");
    }
    expect![[r#"
        $ approve changed
        approved changed (6b86b273)
        $ approve -- -new
        approved -new (5feceb66)
        $ approve gone
        removed gone
        $ approve rejected
        approved rejected, lifting its rejection (6b86b273)
        $ approve careful
        approved careful (6b86b273)
        $ approve judged
        approved judged (60eb39dd)
        $ approve changed rejected careful judged
        approved careful (6b86b273)
        approved changed (6b86b273)
        approved judged (60eb39dd)
        left as rejected: rejected; to approve one, name it: nightward approve rejected
        $ approve --group g
        approved -new (5feceb66)
        approved changed (6b86b273)
        left as removed: gone, kept; to approve one, name it: nightward approve --remove gone
        left as rejected: rejected; to approve one, name it: nightward approve rejected
        $ approve --group (ungrouped) --group money
        approved loose (6b86b273)
        left as removed: gone-too; to approve one, name it: nightward approve --remove gone-too
        left as reviewed exhaustively: careful; to approve one, name it: nightward approve careful
        $ approve --all
        approved -new (5feceb66)
        approved changed (6b86b273)
        approved loose (6b86b273)
        left as removed: gone, gone-too, kept; to approve one, name it: nightward approve --remove gone
        left as rejected: rejected; to approve one, name it: nightward approve rejected
        left as reviewed exhaustively: careful; to approve one, name it: nightward approve careful
        $ approve --remove gone-too kept
        removed gone-too
        removed kept, lifting its rejection
        $ approve --remove-group g
        removed gone
        removed kept, lifting its rejection
        $ approve --remove-group g --remove-group money
        removed gone
        removed gone-too
        removed kept, lifting its rejection
    "#]]
    .assert_eq(&all);
}

#[test]
fn a_refused_form_changes_nothing() {
    let project = reviewed();
    let mut all = String::new();
    for (command, decision) in [
        ("approve unknown", approval("unknown")),
        ("approve same", approval("same")),
        ("approve not-run", approval("not-run")),
        ("approve changed unknown", Decision::ApproveNames(names(&["changed", "unknown"]))),
        ("approve changed gone", Decision::ApproveNames(names(&["changed", "gone"]))),
        ("approve --group unknown", Decision::ApproveGroups(names(&["unknown"]))),
        ("approve --remove gone changed", Decision::RemoveNames(names(&["gone", "changed"]))),
        ("approve --remove-group (ungrouped)", Decision::RemoveGroups(names(&["(ungrouped)"]))),
        ("reject same", rejection("same", None)),
        ("reject unknown", rejection("unknown", None)),
    ] {
        all += &format!("$ {command}\n{}", refused(&project, decision, ErrorKind::BadSelection));
    }
    expect![[r#"
        $ approve unknown
        error: no behavior is named `unknown`
        hint: `nightward status` lists what changed
        $ approve same
        error: `same` has not changed
        $ approve not-run
        error: `not-run` has no usable capture in the last run (deselected)
        hint: make its test run and pass, then run `nightward run`
        $ approve changed unknown
        error: no behavior is named `unknown`
        hint: `nightward status` lists what changed
        $ approve changed gone
        error: `gone` was removed, and a removal is not approved in a list
        hint: name it alone, or with --remove
        $ approve --group unknown
        error: no behavior is in group `unknown`
        hint: the groups are (policy), (ungrouped), g, money
        $ approve --remove gone changed
        error: `changed` is still captured, so it cannot be removed
        hint: delete its capture from the test first
        $ approve --remove-group (ungrouped)
        error: no behavior of group `(ungrouped)` was removed
        $ reject same
        error: `same` has not changed
        $ reject unknown
        error: no behavior is named `unknown`
        hint: `nightward status` lists what changed
    "#]]
    .assert_eq(&all);
}

#[test]
fn only_a_reviewed_value_can_be_decided() {
    let mut project = Project::default();
    run(&mut project, &json!({ "a": 1, "b": 1 }));
    review_with(&project, of_name("a"));
    for decision in [Decision::ApproveAll, approval("b"), rejection("b", None)] {
        refused(&project, decision, ErrorKind::NotReviewed);
    }

    run(&mut project, &json!({ "a": 2, "b": 1 }));
    assert_eq!(verdict(&project), "breached: NEW a, NEW b");
    refused(&project, approval("a"), ErrorKind::NotReviewed);
    assert_eq!(payloads(&project), json!({}));
}

#[test]
fn approving_nothing_rewrites_no_file_unless_a_test_moved() {
    let captured_in =
        |file: &str| Shard::default().capture("a", json!({ "value": 1, "test": format!("{file}::test") }));
    let mut project = Project::default();
    approve_shard(&mut project, captured_in("test_app.py"));
    let mut expected = project.committed();
    approve_shard(&mut project, captured_in("test_app.py"));
    assert_eq!(project.committed(), expected);

    let file = "baseline/a.approved.json";
    let text = stored_text(&project, file);
    assert!(text.contains("test_app.py"), "{text}");
    expected.insert(file.into(), text.replace("test_app.py", "test_moved.py").into());
    approve_shard(&mut project, captured_in("test_moved.py"));
    assert_eq!(project.committed(), expected);
}
