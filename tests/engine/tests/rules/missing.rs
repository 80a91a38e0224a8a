//! What a run says of a behavior, or of an earlier failure, whose test it does not name.

use nightward_core::api::inspect::Absence;
use serde_json::{Value, json};

use super::*;

/// A run that saw every test of `file`, with one more outcome.
fn run_of_file(project: &mut Project, file: &str, is_filtered: bool, (id, outcome): (&str, &str)) {
    let records = [
        json!({ "type": "header", "format": 1 }),
        json!({ "type": "capture", "name": "kept", "value": 1, "test": "t.py::kept" }),
        json!({ "type": "test", "id": "t.py::kept", "outcome": "passed" }),
        json!({ "type": "test", "id": id, "outcome": outcome }),
        json!({ "type": "end", "whole": [file], "narrowed": is_filtered }),
    ];
    project.run([records.map(|record| format!("{record}\n")).concat()], 0).unwrap();
}

#[test]
fn a_behavior_is_removed_only_if_no_test_that_was_left_out_can_be_its_own() {
    let (skipped, deselected) = (Some(Absence::Skipped), Some(Absence::Deselected));
    for (source, is_filtered, other, expected) in [
        (Some("t.py::old"), false, ("moved.py::old", "skipped"), skipped),
        (Some("t.py::old"), false, ("t.py::InAClass::old", "skipped"), skipped),
        (Some("t.py::old"), false, ("t.py::other", "skipped"), None),
        (None, false, ("t.py::other", "skipped"), skipped),
        (Some("t.py::old"), true, ("t.py::other", "deselected"), deselected),
        (Some("t.py::old"), false, ("t.py::other", "deselected"), None),
        (None, false, ("t.py::other", "deselected"), deselected),
        (None, false, ("t.py::other", "passed"), None),
    ] {
        let mut project = approved("", Shard::of(json!({ "kept": 1 })));
        let baseline = json!({ "name": "old", "payload": 1, "source": source });
        project.write(".nightward/baseline/old.approved.json", baseline.to_string());
        run_of_file(&mut project, "", is_filtered, other);
        let why = project.inspect().unwrap().not_run(EVERYTHING).first().map(|behavior| behavior.why);
        assert_eq!((why, changes(&project).len()), (expected, usize::from(expected.is_none())), "{source:?} {other:?}");
    }
}

#[test]
fn a_file_that_failed_is_cleared_only_by_a_run_of_all_its_tests() {
    for (file, other, is_cleared) in [
        ("broken.py", ("broken.py::a", "passed"), true),
        ("broken.py", ("t.py::other", "skipped"), true),
        ("broken.py", ("broken.py::a", "skipped"), false),
        ("t.py", ("broken.py::a", "passed"), false),
    ] {
        let mut project = approved("", Shard::of(json!({ "kept": 1 })));
        run_of_file(&mut project, "", false, ("broken.py", "error"));
        run_of_file(&mut project, file, false, other);
        assert_eq!(why_incomplete(&project).is_empty(), is_cleared, "{file} {other:?}");
    }
}

#[test]
fn every_test_is_counted_though_the_seal_forgets_those_that_passed() {
    let shard = Shard::of(json!({ "a": 1, "b": 1 })).outcome("captures-nothing", "passed").outcome("c", "skipped");
    let project = approved("", shard);
    let status: Value = serde_json::from_str(&project.inspect().unwrap().status_json().unwrap()).unwrap();
    assert_eq!(["passed", "skipped", "failed"].map(|outcome| status["tests"][outcome].clone()), [3, 1, 0]);
    assert!(!String::from_utf8_lossy(&project.store.working.borrow()["run/seal"]).contains("captures-nothing"));
}
