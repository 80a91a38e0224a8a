//! `run --changed` leaves a test out only where a full run would have given the same verdict.

use fastrand::Rng;
use nightward_core::api::inspect::Boundary;
use nightward_engine_tests::{EVERYTHING, Suite, Test};
use serde_json::{Value, json};

use crate::shop::{calling, edit, shop, shop_with, status};
use crate::{boundary, changes, names};

const ALL: [&str; 3] = ["fee", "tax", "post"];

/// Runs with `--changed`, and checks the verdict and the reach against those of a full run.
#[track_caller]
fn ran(suite: &mut Suite) -> Option<Vec<String>> {
    let mut full = suite.copy();
    full.run_all().unwrap();
    let ran = suite.run_changed().unwrap();
    for key in ["verdict_digest", "reach", "unreached"] {
        assert_eq!(status(suite)[key], status(&full)[key], "{key}, after running {ran:?}");
    }
    ran
}

#[track_caller]
fn assert_runs(suite: &mut Suite, tests: &[&str]) {
    assert_eq!(ran(suite), Some(names(tests)));
}

fn set_variable(suite: &mut Suite, name: &str, value: &str) {
    suite.conditions.variables.retain(|(known, _)| known != name);
    suite.conditions.variables.push((name.into(), value.into()));
}

fn edit_post(suite: &mut Suite) {
    edit(suite, "post.py", "1", "11");
}

#[test]
fn with_no_edit_the_last_run_stands() {
    let mut suite = shop();
    assert_eq!(ran(&mut suite), None);
    assert_eq!((boundary(&suite.project), &status(&suite)["carried"]), (Boundary::Intact, &json!(3)));
}

#[test]
fn a_run_that_stands_is_compared_with_the_store_as_it_is_now() {
    let mut suite = shop();
    suite.project.remove(".nightward/baseline/tax.approved.json");
    assert_eq!(ran(&mut suite), None);
    assert_eq!(changes(&suite.project), ["tax"]);
}

#[test]
fn the_last_run_does_not_stand_for_one_with_another_base_or_judge() {
    let mut suite = shop();
    suite.base = None;
    assert_runs(&mut suite, &[]);
    suite.project.judge = Some("persona:strict".into());
    assert_runs(&mut suite, &[]);
}

#[test]
fn an_edit_of_a_function_runs_its_callers_wherever_the_other_functions_now_lie() {
    let mut suite = shop();
    edit(&mut suite, "shop.py", "def fee: RATE", "\ndef fee: RATE 1");
    assert_runs(&mut suite, &["fee"]);
    assert_eq!((changes(&suite.project), &status(&suite)["carried"]), (names(&["fee"]), &json!(2)));
    edit(&mut suite, "shop.py", "tax: 2", "tax: 4");
    assert_runs(&mut suite, &["tax"]);
    assert_eq!(changes(&suite.project), ["fee", "tax"]);
}

#[test]
fn an_edit_outside_functions_runs_every_user_of_the_module() {
    let mut suite = shop();
    edit(&mut suite, "shop.py", "RATE = 7", "RATE = 8");
    assert_runs(&mut suite, &["fee", "tax"]);
}

#[test]
fn a_test_that_only_imports_a_module_needs_only_its_top_level() {
    let mut suite = shop_with(|suite| suite.tests[2].calls.push(("shop.py".into(), "nothing".into())));
    edit(&mut suite, "shop.py", "tax: 2", "tax: 4");
    assert_runs(&mut suite, &["tax"]);
    edit(&mut suite, "shop.py", "RATE = 7", "RATE = 8");
    assert_runs(&mut suite, &ALL);
}

#[test]
fn an_edit_of_a_test_file_runs_its_tests() {
    let mut suite = shop();
    suite.project.write("test_shop.py", "# edited");
    assert_runs(&mut suite, &["fee", "tax"]);
}

#[test]
fn a_file_that_was_read_counts_when_it_changes_and_a_missing_one_when_it_comes() {
    let mut suite = shop_with(|suite| {
        suite.project.write("rates.json", "1");
        (suite.tests[0].files, suite.tests[1].files) = (names(&["rates.json"]), names(&["local.bin"]));
    });
    suite.project.write("rates.json", "2");
    assert_runs(&mut suite, &["fee"]);
    suite.project.write("local.bin", "here");
    assert_runs(&mut suite, &["tax"]);
}

#[test]
fn a_folder_that_was_listed_counts_but_not_what_tools_leave_in_it() {
    let mut suite = shop_with(|suite| suite.tests[0].reports = needs(json!({ "files": ["cases/"] })));
    suite.project.write("cases/.pytest_cache", "");
    assert_eq!(ran(&mut suite), None);
    suite.project.write("cases/new.bin", "");
    assert_runs(&mut suite, &["fee"]);
}

fn needs(needs: Value) -> serde_json::Map<String, Value> {
    [("needs".to_owned(), needs)].into_iter().collect()
}

#[test]
fn a_file_that_no_test_was_seen_to_read_runs_all_unless_it_is_prose_or_an_edited_module() {
    let files = ["unused.py", "rates.json", "README.md", "feature_list.json"];
    let start = shop_with(|suite| files.iter().for_each(|path| suite.project.write(path, "1")));
    let edits: [(&str, Option<&str>, &[&str]); 8] = [
        ("unused.py", Some("2"), &[]),
        ("README.md", Some("2"), &[]),
        ("README.md", None, &[]),
        ("unused.py", None, &ALL),
        ("new.py", Some("1"), &ALL),
        ("post.py", None, &ALL),
        ("rates.json", Some("2"), &ALL),
        ("feature_list.json", Some("2"), &ALL),
    ];
    for (path, text, tests) in edits {
        let mut suite = start.copy();
        match text {
            Some(text) => suite.project.write(path, text),
            None => suite.project.remove(path),
        }
        assert_eq!(ran(&mut suite).unwrap_or_default(), tests, "{path}");
    }
}

#[test]
fn the_queue_of_nightshift_is_harmless_only_beside_its_progress() {
    let start = shop_with(|suite| {
        suite.project.write("nightward.toml", r#"watch = ["*.txt"]"#);
        suite.project.write("feature_list.json", "1");
        suite.project.write("other.json", "1");
    });
    for (path, tests) in [("feature_list.json", &[][..]), ("other.json", &ALL)] {
        let mut suite = start.copy();
        suite.project.write(path, "2");
        suite.project.write("claude-progress.txt", "done");
        assert_runs(&mut suite, tests);
    }
    let mut suite = start.copy();
    suite.project.remove("feature_list.json");
    suite.project.write("claude-progress.txt", "done");
    assert_runs(&mut suite, &ALL);
}

#[test]
fn a_variable_counts_for_its_readers_and_one_that_python_reads_for_all() {
    let mut suite = shop_with(|suite| {
        suite.tests[0].variables = names(&["REGION"]);
        suite.tests[1].variables = names(&["*"]);
    });
    for ignored in ["PWD", "NIGHTWARD_PYTHON"] {
        set_variable(&mut suite, ignored, "a");
        assert_eq!(ran(&mut suite), None);
    }
    set_variable(&mut suite, "OTHER", "a");
    assert_runs(&mut suite, &["tax"]);
    set_variable(&mut suite, "REGION", "eu");
    assert_runs(&mut suite, &["fee", "tax"]);
    set_variable(&mut suite, "PYTHONHASHSEED", "1");
    assert_runs(&mut suite, &ALL);
}

#[test]
fn where_the_system_ignores_case_a_variable_counts_in_any_spelling() {
    for (ignores_case, tests) in [(true, Some(names(&["fee"]))), (false, None)] {
        let mut suite = shop_with(|suite| {
            suite.conditions.ignores_case = ignores_case;
            suite.tests[0].variables = names(&["region"]);
        });
        set_variable(&mut suite, "Region", "eu");
        assert_eq!(ran(&mut suite), tests);
    }
}

#[test]
fn nothing_is_carried_to_another_day_command_or_policy() {
    let start = shop();
    let changes: [fn(&mut Suite); 3] = [
        |suite| suite.conditions.at = "2026-01-03T00:00:00+00:00".into(),
        |suite| suite.conditions.command = "test -k fee".into(),
        |suite| suite.project.write("nightward.toml", crate::TOLERANT),
    ];
    for change in changes {
        let mut suite = start.copy();
        change(&mut suite);
        assert_runs(&mut suite, &ALL);
    }
    let mut later = start.copy();
    later.conditions.at = "2026-01-02T23:59:59+00:00".into();
    assert_eq!(ran(&mut later), None);
}

#[test]
fn a_new_rule_runs_all_tests_also_where_only_one_reads_the_configuration() {
    let mut suite = shop_with(|suite| {
        suite.project.write("nightward.toml", "");
        suite.tests[0].files = names(&["nightward.toml"]);
    });
    suite.project.write("nightward.toml", crate::TOLERANT);
    assert_runs(&mut suite, &ALL);
}

#[test]
fn a_test_that_did_not_simply_pass_or_was_not_traced_always_runs() {
    for reports in [
        json!({ "outcome": "failed" }),
        json!({ "outcome": "skipped" }),
        json!({ "attempt": 1 }),
        json!({ "needs": { "untraced": true } }),
    ] {
        let mut suite = shop();
        (suite.tests[0].reports, suite.tests[0].captures_nothing) = (reports.as_object().unwrap().clone(), true);
        suite.project.write("test_shop.py", "# edited");
        ran(&mut suite);
        assert_eq!(ran(&mut suite), Some(names(&["fee"])), "{reports}");
    }
}

#[test]
fn a_test_whose_values_disagree_always_runs() {
    let mut suite = shop();
    suite
        .records
        .push(json!({ "type": "capture", "name": "fee", "test": "test_shop.py::fee", "attempt": 1, "value": 1 }));
    suite.project.write("test_shop.py", "# edited");
    ran(&mut suite);
    assert_runs(&mut suite, &["fee"]);
}

#[test]
fn all_tests_run_where_the_process_depends_on_the_edit_or_does_not_tell() {
    let changes: [fn(&mut Suite); 6] = [
        |suite| suite.ending = needs(Value::Null),
        |suite| suite.ending = needs(json!({ "untraced": true })),
        |suite| suite.ending = needs(json!({ "functions": { "post.py": [1] } })),
        |suite| suite.tests[0].reports = needs(Value::Null),
        |suite| suite.records.push(json!({ "type": "capture", "name": "of no test", "value": 1 })),
        |suite| suite.records.push(json!({ "type": "rule", "file": "post.py", "line": 1, "rule": "no_defaults" })),
    ];
    for (position, change) in changes.into_iter().enumerate() {
        let mut suite = shop_with(change);
        edit_post(&mut suite);
        assert_eq!(ran(&mut suite), Some(names(&ALL)), "{position}");
    }
}

#[test]
fn a_run_does_not_stand_for_the_next_unless_its_process_was_traced() {
    for ending in [Value::Null, json!({ "untraced": true })] {
        assert_runs(&mut shop_with(|suite| suite.ending = needs(ending)), &ALL);
    }
}

#[test]
fn a_test_runs_with_those_that_set_its_state_and_those_that_use_what_it_leaves() {
    let start = shop_with(|suite| {
        (suite.tests[0].changes, suite.tests[1].uses) = (names(&["cache"]), names(&["cache"]));
    });
    for function in ["fee: RATE", "tax: 2"] {
        let mut suite = start.copy();
        edit(&mut suite, "shop.py", function, &format!("{function} 1"));
        assert_runs(&mut suite, &["fee", "tax"]);
    }
}

#[test]
fn a_test_that_runs_only_to_set_state_brings_no_other_user_of_it() {
    let mut suite = shop_with(|suite| {
        suite.tests[0].changes = names(&["cache"]);
        (suite.tests[1].uses, suite.tests[2].uses) = (names(&["cache"]), names(&["cache"]));
    });
    edit_post(&mut suite);
    assert_runs(&mut suite, &["fee", "post"]);
}

#[test]
fn a_test_that_now_shares_state_with_a_carried_one_has_all_run_again() {
    let mut now_uses = shop_with(|suite| suite.tests[0].changes = names(&["cache"]));
    now_uses.tests[2].uses = names(&["cache"]);
    let mut now_changes = shop_with(|suite| suite.tests[0].uses = names(&["cache"]));
    now_changes.tests[2].changes = names(&["cache"]);
    for mut suite in [now_uses, now_changes] {
        edit_post(&mut suite);
        assert_runs(&mut suite, &ALL);
    }
}

#[test]
fn a_run_that_carried_tests_is_incomplete_until_it_has_checked_them() {
    let mut suite = shop();
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    let progress = suite.start_changed().unwrap().unwrap();
    suite.run_uncarried(&progress).unwrap();
    assert_eq!(boundary(&suite.project), Boundary::Incomplete);
    // As after a kill at this point.
    assert_runs(&mut suite.copy(), &ALL);
    assert!(suite.remember(progress).unwrap());
    assert_eq!(boundary(&suite.project), Boundary::Intact);
}

#[test]
fn a_run_that_writes_what_a_carried_test_reads_is_incomplete_and_has_all_run_again() {
    let mut suite = shop_with(|suite| suite.tests[0].files = names(&["built.bin"]));
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    let progress = suite.start_changed().unwrap().unwrap();
    suite.project.write("built.bin", "new");
    suite.run_uncarried(&progress).unwrap();
    assert!(!suite.remember(progress).unwrap());
    assert_eq!(boundary(&suite.project), Boundary::Incomplete);
    assert_runs(&mut suite, &ALL);
}

#[test]
fn a_run_that_carried_nothing_may_write_what_its_tests_read() {
    let mut suite = shop_with(|suite| suite.tests[0].files = names(&["built.bin"]));
    suite.project.write("test_shop.py", "# edited");
    edit_post(&mut suite);
    let progress = suite.start_changed().unwrap().unwrap();
    suite.project.write("built.bin", "new");
    assert_eq!(suite.run_uncarried(&progress).unwrap(), ALL);
    assert!(suite.remember(progress).unwrap());
}

#[test]
fn a_rule_that_only_a_carried_test_registers_stays_in_the_policy() {
    let mut suite = shop_with(|suite| {
        suite.records.push(json!({ "type": "rule", "file": "test_shop.py", "line": 1, "rule": "no_defaults" }));
        suite.tests[2].id = "test_post.py::rule".into();
    });
    suite.records.clear();
    edit_post(&mut suite);
    assert_eq!(suite.run_changed().unwrap(), Some(names(&["rule"])));
    assert_eq!(changes(&suite.project), ["rule"]);
    assert!(suite.project.inspect().unwrap().gaps().is_empty());
}

#[test]
fn a_recorded_call_stays_while_a_carried_test_makes_it() {
    for (function, test) in [("fee: RATE", "fee"), ("tax: 2", "tax")] {
        let mut suite = shop_with(|suite| {
            suite.project.write("nightward.toml", r#"record = ["shop"]"#);
            let call =
                |test| json!({ "type": "capture", "call": true, "name": "shop.round(1)", "test": test, "value": 1 });
            suite.records = vec![call("test_shop.py::fee"), call("test_shop.py::tax")];
        });
        assert_eq!(suite.project.inspect().unwrap().verdict().counts.unchanged, 4);
        suite.records.clear();
        edit(&mut suite, "shop.py", function, &format!("{function} 1"));
        assert_eq!(suite.run_changed().unwrap(), Some(names(&[test])));
        assert_eq!(changes(&suite.project), [test]);
    }
}

#[test]
fn nothing_is_carried_from_a_run_that_is_not_sound() {
    let mut edited_meanwhile = shop();
    edit_post(&mut edited_meanwhile);
    let progress = edited_meanwhile.start_changed().unwrap().unwrap();
    edited_meanwhile.project.write("new.py", "");
    edited_meanwhile.run_uncarried(&progress).unwrap();
    edited_meanwhile.remember(progress).unwrap();
    edited_meanwhile.project.remove("new.py");

    let mut altered = shop();
    altered.project.write(".nightward/run/shards/1/more.jsonl", "");
    let mut duplicated = shop();
    duplicated.tests.push(calling("test_post.py::fee", "post.py", "post"));
    duplicated.project.write("test_post.py", "# edited");
    duplicated.run_changed().unwrap();
    duplicated.tests.pop();
    let mut run_in_full = shop();
    run_in_full.run_all().unwrap();
    for mut suite in [edited_meanwhile, altered, duplicated, run_in_full] {
        assert_runs(&mut suite, &ALL);
    }
}

#[test]
fn a_carried_test_keeps_its_facts_and_what_it_ran_of_the_edit() {
    let mut suite = shop_with(|suite| suite.tests[1].reports.extend([("facts".into(), json!({ "n": 1 }))]));
    edit(&mut suite, "shop.py", "tax: 2", "tax: 4");
    assert_runs(&mut suite, &["tax"]);
    edit(&mut suite, "shop.py", "def fee: RATE", "\n\ndef fee: RATE 1");
    assert_runs(&mut suite, &["fee"]);
    assert_eq!(status(&suite)["reach"]["unreached_lines"], 0);
    let tests = suite.project.inspect().unwrap().tests(EVERYTHING).unwrap();
    assert_eq!(tests.iter().filter(|test| !test.facts.is_empty()).count(), 1);
}

#[test]
fn a_test_runs_again_to_report_on_what_a_new_base_makes_part_of_the_edit() {
    let mut suite = shop_with(|suite| {
        suite.project.write("rates.json", "1");
        suite.tests[2].files = names(&["rates.json"]);
    });
    let base = suite.base.as_mut().unwrap();
    base.insert("shop.py".into(), crate::shop::SHOP.replace("tax: 2", "tax: 1").into());
    base.insert("rates.json".into(), "0".into());
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    assert_runs(&mut suite, &["tax", "post"]);
}

#[test]
fn a_test_with_two_reasons_to_run_runs() {
    let mut suite = shop_with(|suite| {
        (suite.tests[0].changes, suite.tests[2].uses) = (names(&["cache"]), names(&["cache"]));
    });
    suite.base.as_mut().unwrap().insert("post.py".into(), "def post: 0\n".into());
    edit(&mut suite, "shop.py", "fee: RATE", "fee: RATE 1");
    assert_runs(&mut suite, &["fee", "post"]);
}

fn random_test(rng: &mut Rng, number: usize) -> Test {
    let mut some = |of: [&str; 2]| names(&of).into_iter().filter(|_| rng.u8(..6) == 0).collect();
    let (files, variables) = (some(["a.json", "b.json"]), some(["A", "B"]));
    let (uses, changes) = (some(["x", "y"]), some(["x", "y"]));
    let call = |rng: &mut Rng| (format!("m{}.py", rng.u8(..2)), format!("f{}", rng.u8(..4)));
    let calls = (0..rng.u8(..3)).map(|_| call(rng)).collect();
    Test { id: format!("test_{}.py::t{number}", number / 2), calls, files, variables, uses, changes, ..Test::default() }
}

#[test]
fn any_run_of_edits_gives_the_verdict_and_the_reach_of_full_runs() {
    const MODULE: &str = "K = 0\ndef f0: 0\ndef f1: K\ndef f2: 2\ndef f3: 3\n";
    let mut left_out = 0;
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        let mut suite = shop_with(|suite| {
            suite.tests = (0..8).map(|number| random_test(&mut rng, number)).collect();
            ["m0.py", "m1.py"].iter().for_each(|path| suite.project.write(path, MODULE));
            ["a.json", "b.json"].iter().for_each(|path| suite.project.write(path, "0"));
            (0..4).for_each(|number| suite.project.write(&format!("test_{number}.py"), ""));
        });
        for step in 0..6 {
            let (module, function) = (format!("m{}.py", rng.u8(..2)), format!("def f{}:", rng.u8(..4)));
            match rng.u8(..8) {
                0 => edit(&mut suite, &module, "K = ", &format!("K = {step} ")),
                1 => edit(&mut suite, &module, &function, &format!("\n{function}")),
                2 => suite.project.write(["a.json", "b.json"][rng.usize(..2)], format!("{step}")),
                3 => set_variable(&mut suite, ["A", "B"][rng.usize(..2)], &step.to_string()),
                4 => {
                    let number = rng.usize(..8);
                    suite.tests[number] = random_test(&mut rng, number);
                    suite.project.write(&format!("test_{}.py", number / 2), format!("# {step}"));
                }
                _ => edit(&mut suite, &module, &function, &format!("{function} {step}")),
            }
            println!("seed {seed}, step {step}");
            left_out += 8 - ran(&mut suite).map_or(0, |tests| tests.len());
        }
    }
    assert!(left_out > 200, "{left_out}");
}
