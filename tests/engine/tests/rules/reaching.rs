//! A changed line is reached only if a capturing test is known to have run it.

use nightward_core::api::capture::SuiteRun;
use nightward_core::api::inspect::{Boundary, GateOptions, ReachBase, Waivers};
use nightward_engine_tests::{Shard, Suite, text_of};
use serde_json::{Value, json};

use crate::shop::{calling, edit, shop, shop_with, status};
use crate::{boundary, names, why_incomplete};

/// After a full run: how many lines changed, and those that no capture ran.
fn reach(suite: &mut Suite) -> (u64, Vec<String>) {
    suite.run_all().unwrap();
    let status = status(suite);
    let place = |place: &Value| format!("{}:{}", place["file"].as_str().unwrap(), place["line"]);
    let unreached = status["unreached"].as_array().into_iter().flatten().map(place).collect();
    (status["reach"]["changed_lines"].as_u64().unwrap(), unreached)
}

fn is_open(suite: &Suite, require_reach: bool, reach_base: ReachBase) -> bool {
    let waivers = Waivers { not_run: false, skipped: false };
    suite.project.inspect().unwrap().gate_with(&GateOptions { waivers, require_reach, reach_base, explain: false }).open
}

fn explanation(suite: &Suite) -> String {
    text_of(&suite.project.inspect().unwrap().explained_summary())
}

fn ending(suite: &mut Suite, keys: Value) {
    suite.ending = keys.as_object().unwrap().clone();
}

#[test]
fn a_line_is_reached_only_by_a_test_that_captures() {
    let mut suite = shop_with(|suite| suite.tests[2].captures_nothing = true);
    edit(&mut suite, "shop.py", "tax: 2", "tax: 4");
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    edit(&mut suite, "post.py", "1", "2");
    assert_eq!(reach(&mut suite), (3, names(&["post.py:1", "shop.py:4"])));
}

#[test]
fn a_constant_is_reached_through_its_readers_in_any_file_and_not_by_its_import() {
    let mut suite = shop_with(|suite| {
        suite.project.write("limits.py", "UNUSED = 1\nBASE = 2\n");
        suite.project.write("derived.py", "LIMIT = BASE\n");
        suite.project.write("post.py", "def post: LIMIT\n");
    });
    suite.project.write("limits.py", "UNUSED = 5\nBASE = 6\n");
    assert_eq!(reach(&mut suite), (2, names(&["limits.py:1"])));
}

#[test]
fn a_constant_that_was_never_loaded_is_not_reached_by_a_reader_of_its_name() {
    let mut suite = shop();
    edit(&mut suite, "shop.py", "RATE = 7", "RATE = 8");
    assert_eq!(reach(&mut suite), (1, vec![]));
    ending(&mut suite, json!({ "loaded": {} }));
    assert_eq!(reach(&mut suite), (1, names(&["shop.py:1"])));
}

#[test]
fn a_test_that_imports_a_constant_loads_it_for_the_others_but_does_not_reach_it() {
    for (reader, unreached) in [("fee", vec![]), ("tax", names(&["shop.py:1"]))] {
        let mut suite = shop_with(|suite| suite.tests[0] = calling("test_shop.py::fee", "shop.py", reader));
        edit(&mut suite, "shop.py", "RATE = 7", "RATE = 8");
        ending(&mut suite, json!({ "loaded": {} }));
        suite.tests[2].reports.insert("ran".into(), json!({ "shop.py": [[1, 0]] }));
        assert_eq!(reach(&mut suite), (1, unreached));
    }
}

#[test]
fn a_deleted_constant_is_reached_through_what_still_reads_it() {
    let mut suite = shop();
    edit(&mut suite, "shop.py", "RATE = 7\n", "");
    assert_eq!(reach(&mut suite), (1, vec![]));
    suite.tests.remove(0);
    assert_eq!(reach(&mut suite), (1, names(&["shop.py:1"])));
}

#[test]
fn tests_data_and_prose_are_no_part_of_reach() {
    let mut suite = shop_with(|suite| suite.project.write("rates.json", "1"));
    for path in ["test_shop.py", "rates.json", "README.md"] {
        suite.project.write(path, "def unused: 1\n");
    }
    assert_eq!(reach(&mut suite), (0, vec![]));
}

#[test]
fn a_file_beside_the_project_counts_only_if_the_tests_use_it() {
    let mut suite = shop_with(|suite| suite.project.write("../lib/money.py", "def round: 1\n"));
    edit(&mut suite, "../lib/money.py", "1", "2");
    ending(&mut suite, json!({ "loaded": {} }));
    assert_eq!(reach(&mut suite), (0, vec![]));
    ending(&mut suite, json!({ "loaded": { "../lib/money.py": [[9, 0]] } }));
    assert_eq!(reach(&mut suite), (1, names(&["../lib/money.py:1"])));
}

#[test]
fn a_program_with_no_outline_is_unknown_until_a_suite_says_which_lines_can_run() {
    let mut suite = shop_with(|suite| suite.project.write("fee.go", "a\nb\n"));
    suite.project.write("fee.go", "// a\nc\n");
    for silent in [json!({}), json!({ "fee.go": [] })] {
        ending(&mut suite, json!({ "traced": silent }));
        assert_eq!(reach(&mut suite), (0, vec![]));
        assert_eq!(status(&suite)["reach"]["unknown"], json!(["fee.go"]));
        assert!(!is_open(&suite, true, ReachBase::Anywhere));
    }
    ending(&mut suite, json!({ "traced": { "fee.go": [2] } }));
    assert_eq!(reach(&mut suite), (1, names(&["fee.go:2"])));
    suite.tests[0].reports.insert("ran".into(), json!({ "fee.go": [2] }));
    assert_eq!(reach(&mut suite), (1, vec![]));
    assert!(is_open(&suite, true, ReachBase::Anywhere));
}

#[test]
fn a_suite_that_ran_but_does_not_report_is_named_beside_the_unreached_lines() {
    let mut suite = shop();
    let suite_run = |name: &str| SuiteRun { name: name.into(), exit_code: 0, filtered: false };
    suite.project.suites = ["idle", "silent", "telling"].map(suite_run).into();
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    let progress = suite.start_changed().unwrap().unwrap();
    suite.project.write(&format!("{}/suite-silent/0.jsonl", progress.folder), Shard::default());
    let telling = "{\"type\": \"header\", \"format\": 1}\n{\"type\": \"end\", \"traced\": {}}\n";
    suite.project.write(&format!("{}/suite-telling/0.jsonl", progress.folder), telling);
    suite.run_uncarried(&progress).unwrap();
    assert!(explanation(&suite).contains("do not report what they run: silent\n"), "{}", explanation(&suite));
}

#[test]
fn required_reach_closes_an_intact_gate_on_an_unreached_line() {
    let mut suite = shop();
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    suite.run_all().unwrap();
    assert!(is_open(&suite, false, ReachBase::Anywhere));
    assert!(!is_open(&suite, true, ReachBase::Anywhere));
}

#[test]
fn a_policy_that_requires_reach_makes_a_run_incomplete_until_every_line_is_reached() {
    let mut suite = shop_with(|suite| suite.project.write("nightward.toml", "require_reach = true"));
    assert_eq!(boundary(&suite.project), Boundary::Intact);
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    suite.run_all().unwrap();
    assert_eq!(boundary(&suite.project), Boundary::Incomplete);
}

#[test]
fn reach_is_required_while_the_pinned_policy_or_the_new_one_asks_for_it() {
    for (pinned, now) in [(true, false), (false, true), (false, false)] {
        let mut suite = shop_with(|suite| suite.project.write("nightward.toml", format!("require_reach = {pinned}")));
        suite.project.write("nightward.toml", format!("require_reach = {now}"));
        edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
        suite.run_all().unwrap();
        assert_eq!(why_incomplete(&suite.project).len(), usize::from(pinned || now), "{pinned} {now}");
    }
}

#[test]
fn required_reach_must_be_measured_and_from_the_right_commit() {
    let mut suite = shop();
    assert!(is_open(&suite, true, ReachBase::Commit("the base".into())));
    assert!(!is_open(&suite, true, ReachBase::Commit("another".into())));
    assert!(!is_open(&suite, true, ReachBase::Unrelated));
    assert!(is_open(&suite, false, ReachBase::Unrelated));
    suite.base = None;
    suite.run_all().unwrap();
    assert!(!is_open(&suite, true, ReachBase::Anywhere));
}

#[test]
fn a_change_is_put_down_to_the_hunks_that_its_test_ran() {
    let mut suite = shop();
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    edit(&mut suite, "post.py", "1", "2");
    suite.run_all().unwrap();
    assert!(explanation(&suite).contains("from post.py:1  post\n"), "{}", explanation(&suite));
}

#[test]
fn a_change_whose_test_ran_no_hunk_is_put_down_to_those_that_ran_on_import_or_unseen() {
    let mut suite = shop_with(|suite| suite.project.write("fee.go", "a\n"));
    edit(&mut suite, "shop.py", "spare: 3", "spare: 4");
    suite.project.write("fee.go", "b\n");
    suite.project.write("post.py", "def post: 1\nUNREAD = 1\n");
    suite.run_all().unwrap();
    let said = explanation(&suite);
    assert!(said.contains("from one or more of fee.go:1, post.py:2  UNREAD\n"), "{said}");
}
