use nightward_core::api::inspect::{Absence, Depth};
use nightward_engine_tests::text_of;
use serde_json::json;

use super::*;

#[test]
fn a_change_tells_where_it_was_captured_and_what_differs() {
    let mut project = approved("", Shard::of(json!({ "a": { "n": 1 }, "b": 1 })));
    let moved = json!({ "value": { "n": 2 }, "group": "g", "file": "t.py", "line": 7 });
    let run = ran(&mut project, Shard::default().capture("a", moved).outcome("b", "skipped")).inspect().unwrap();
    let site = run.changes(EVERYTHING).unwrap().remove(0).site.unwrap();
    assert_eq!((site.file.as_str(), site.line), ("t.py", 7));
    assert!(run.differences("a", EVERYTHING).unwrap().iter().any(|difference| difference.path == "$.n"));
    let notes = run.sides("a").unwrap().notes;
    assert!(matches!(&notes[..], [only] if only.contains("group")), "{notes:?}");
    let not_run: Vec<_> = run.not_run(EVERYTHING).into_iter().map(|it| (it.name, it.why)).collect();
    assert_eq!(not_run, [("b".into(), Absence::Skipped)]);
}

#[test]
fn only_what_a_mask_touched_is_listed_as_masked() {
    let project = approved("", Shard::of(json!({ "a": "at 2026-01-02T03:04:05Z", "b": "plain" })));
    assert_eq!(project.inspect().unwrap().masked(EVERYTHING), ["a"]);
}

#[test]
fn a_light_review_is_only_for_values_that_changed() {
    let mut project = approved("review.default = 'light'", Shard::of(json!({ "a": 1 })));
    let run = ran(&mut project, Shard::of(json!({ "a": 2, "b": 1 }))).inspect().unwrap();
    let depths: Vec<_> = run.changes(EVERYTHING).unwrap().into_iter().map(|change| change.depth).collect();
    assert_eq!(depths, [Depth::Light, Depth::Standard]);
}

#[test]
fn a_trial_tells_what_a_rule_would_hide_and_what_it_would_lessen() {
    let values = |n: i32, rest: i32| json!({ "all": { "n": n }, "part": { "n": n, "m": rest }, "none": { "m": rest } });
    let regrouped =
        |shard: Shard, n: i32, group| shard.capture("moved", json!({ "value": { "n": n }, "group": group }));
    let mut project = approved("", regrouped(Shard::of(values(1, 1)), 1, "g"));
    let run = ran(&mut project, regrouped(Shard::of(values(2, 2)), 2, "h")).inspect().unwrap();
    let trial = run.try_rule("path = '$.n'\nmask = true").unwrap();
    assert_eq!((trial.hidden, trial.lessened, trial.differences), (names(&["all"]), names(&["part", "moved"]), 3));
    let trial = run.try_rule("behaviors = 'part'\ntolerance = { abs = 5 }").unwrap();
    assert_eq!((trial.hidden, trial.lessened, trial.differences), (names(&["part"]), Vec::new(), 2));
    let trial = run.try_rule("behaviors = 'all'\npath = '$.n'\nmask = true").unwrap();
    assert_eq!((trial.hidden, trial.lessened), (names(&["all"]), Vec::new()));
}

#[test]
fn a_rule_is_called_idle_only_when_every_behavior_ran() {
    let config = "rule = [{ path = '$.id', mask = true }]";
    let mut project = approved(config, Shard::of(json!({ "a": { "id": 1 }, "b": 1 })));
    for (outcome, is_idle) in [("skipped", false), ("passed", true)] {
        let run = ran(&mut project, Shard::of(json!({ "b": 1 })).outcome("a", outcome)).inspect().unwrap();
        assert_eq!(text_of(&run.summary()).contains("a rule matched nothing"), is_idle, "{outcome}");
    }
}

#[test]
fn only_a_finished_run_of_chosen_tests_is_narrowed() {
    let is_narrowed = |project: &Project| {
        let status = project.inspect().unwrap().status_json().unwrap();
        serde_json::from_str::<serde_json::Value>(&status).unwrap()["narrowed"] == true
    };
    let shard = Shard::of(json!({ "a": 1 }));
    let mut project = approved("", shard.clone());
    assert!(!is_narrowed(&project));
    assert!(is_narrowed(ran(&mut project, shard.narrowed())));
    project.begin(None).unwrap();
    assert!(!is_narrowed(&project));
}
