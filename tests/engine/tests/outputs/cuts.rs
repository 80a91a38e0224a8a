//! Where a review is cut, the rest is accounted for, and only what was displayed can be decided.

use expect_test::expect;
use fastrand::Rng;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::ReviewOptions;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{Project, review_options};
use serde_json::{Value, json};

use crate::steps::*;

/// Every amount of 300 is up by 5 but one, one state has changed, and so has the version.
fn shifted_ledger() -> Project {
    let ledger = |shift: u32| {
        let rows: Vec<Value> =
            (0..300u32).map(|id| json!({ "id": id, "amount": id + shift, "state": "open" })).collect();
        json!({ "ledger": { "rows": rows, "version": 1 + shift } })
    };
    let mut after = ledger(5);
    after["ledger"]["rows"][250]["state"] = json!("void");
    after["ledger"]["rows"][280]["amount"] = json!(-1);
    moved(&ledger(0), &after)
}

fn diff(before: Value, after: Value) -> String {
    review_with(&moved(&json!({ "v": before }), &json!({ "v": after })), of_name("v"))
}

/// The path and the count of each line such as `$.a  3 values  1 → 2`.
fn counted_paths(shown: &str) -> Vec<(&str, usize)> {
    let mut counted = Vec::new();
    for line in shown.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        if let [path, count, "value" | "values", ..] = words[..]
            && path.starts_with('$')
        {
            counted.push((path, count.parse().unwrap()));
        }
    }
    counted
}

#[test]
fn a_cut_diff_shows_the_odd_differences_and_counts_the_rest_by_path() {
    expect![[r#"
        CHANGED  ledger  (ungrouped)
          ~ $.rows[280].amount (id 280)  280 → -1  (-281)
          ~ $.version  1 → 6  (+5)
          ~ $.rows[250].state (id 250)  "open" → "void"
          ~ $.rows[0].amount (id 0)  0 → 5  (+5)
          ~ $.rows[1].amount (id 1)  1 → 6  (+5)
          ~ $.rows[2].amount (id 2)  2 → 7  (+5)
          cut short (--max-lines 0 shows all); the rest, by path:
            $.rows[*].amount  296 values  10 → 15, 100 → 105, … (from 8 to 304)

        only summarized: 1 of 1 change
          `review --depth detailed` shows every line
    "#]]
    .assert_eq(&review_with(&shifted_ledger(), of_name("ledger")));
}

#[test]
fn shown_and_counted_differences_add_up_at_any_length() {
    let project = shifted_ledger();
    for max_lines in [1, 2, 5, 60, 0] {
        let shown = review_with(&project, ReviewOptions { max_lines, ..of_name("ledger") });
        let counted: usize = counted_paths(&shown).iter().map(|(_, count)| count).sum();
        assert_eq!(shown.matches("\n  ~ $").count() + counted, 302, "{shown}");
        assert_eq!(counted == 0, max_lines == 0, "{shown}");
        for field in [".amount", ".state", ".version"] {
            assert!(shown.contains(field), "{shown}");
        }
    }
}

#[test]
fn a_cut_unified_diff_lists_every_path() {
    let shown = review_with(&shifted_ledger(), ReviewOptions { unified: true, ..of_name("ledger") });
    let (_, paths) = shown.split_once("every difference, by path:\n").unwrap();
    assert_eq!(counted_paths(paths), [("$.rows[*].amount", 300), ("$.rows[*].state", 1), ("$.version", 1)]);
    expect![[r#"
        CHANGED  ledger  (ungrouped)
          --- approved
          +++ received
          @@ -1,1505 +1,1505 @@
           {
             "rows": [
               {
          -      "amount": 0,
          +      "amount": 5,
                 "id": 0,
                 "state": "open"
               },
               {
          -      "amount": 1,
          +      "amount": 6,
                 "id": 1,
                 "state": "open"
               },
               {
          -      "amount": 2,
          +      "amount": 7,
                 "id": 2,
                 "state": "open"
               },
               {
          -      "amount": 3,
          +      "amount": 8,
                 "id": 3,
                 "state": "open"
               },
               {
          -      "amount": 4,
          +      "amount": 9,
                 "id": 4,
                 "state": "open"
               },
               {
          -      "amount": 5,
          +      "amount": 10,
                 "id": 5,
                 "state": "open"
               },
               {
          -      "amount": 6,
          +      "amount": 11,
                 "id": 6,
                 "state": "open"
               },
               {
          -      "amount": 7,
          +      "amount": 12,
                 "id": 7,
                 "state": "open"
               },
               {
          -      "amount": 8,
          +      "amount": 13,
                 "id": 8,
                 "state": "open"
               },
               {
          ... cut: 1750 more lines
          every difference, by path:
            $.rows[*].amount  300 values  0 → 5, 1 → 6, … (from -1 to 304)
            $.rows[*].state  1 value  "open" → "void"
            $.version  1 value  1 → 6

        only summarized: 1 of 1 change
          `review --depth detailed` shows every line
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_reversed_list_is_one_line() {
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $  order of 50000 items reversed
    "#]]
    .assert_eq(&diff((0..50_000u32).collect(), (0..50_000u32).rev().collect()));
}

#[test]
fn past_the_work_bound_the_diff_is_coarser_and_says_so() {
    let mut rng = Rng::with_seed(1);
    let mut digits = |count: usize| -> Value { (0..count).map(|_| rng.u32(0..50)).collect() };
    let shown = diff(digits(60_000), digits(60_001));
    assert!(shown.lines().count() < 73, "{shown}");
    assert!(shown.contains("too costly to align"), "{shown}");
}

#[test]
fn a_cut_text_shows_some_of_what_came_as_well_as_what_went() {
    let text = |word: &str| json!((0..100).map(|i| format!("{word} {i}\n")).collect::<Vec<_>>().concat());
    let shown = diff(text("old"), text("new"));
    for part in [r#"- "old 0\n""#, r#"+ "new 0\n""#, "cut short"] {
        assert!(shown.contains(part), "{shown}");
    }
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $
              line 1
              - "old 0\n"
              - "old 1\n"
              - "old 2\n"
              - "old 3\n"
              - "old 4\n"
              - "old 5\n"
              - "old 6\n"
              - "old 7\n"
              - "old 8\n"
              - "old 9\n"
              - "old 10\n"
              - "old 11\n"
              - "old 12\n"
              - "old 13\n"
              - "old 14\n"
              - "old 15\n"
              - "old 16\n"
              - "old 17\n"
              - "old 18\n"
              - "old 19\n"
              - "old 20\n"
              - "old 21\n"
              - "old 22\n"
              - "old 23\n"
              - "old 24\n"
              - "old 25\n"
              - "old 26\n"
              - "old 27\n"
              - "old 28\n"
              - "old 29\n"
              cut short: 70 more removed lines
              + "new 0\n"
              + "new 1\n"
              + "new 2\n"
              + "new 3\n"
              + "new 4\n"
              + "new 5\n"
              + "new 6\n"
              + "new 7\n"
              + "new 8\n"
              + "new 9\n"
              + "new 10\n"
              + "new 11\n"
              + "new 12\n"
              + "new 13\n"
              + "new 14\n"
              + "new 15\n"
              + "new 16\n"
              + "new 17\n"
              + "new 18\n"
              + "new 19\n"
              + "new 20\n"
              + "new 21\n"
              + "new 22\n"
              + "new 23\n"
              + "new 24\n"
              + "new 25\n"
              + "new 26\n"
              + "new 27\n"
              + "new 28\n"
              + "new 29\n"
              cut short: 70 more added lines

        only summarized: 1 of 1 change
          `review --depth detailed` shows every line
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_long_new_value_is_accounted_for_by_path() {
    let mut project = Project::default();
    let rows: Vec<Value> = (0..50).map(|id| json!({ "id": id })).collect();
    run(&mut project, &json!({ "export": { "rows": rows, "signed": false } }));
    expect![[r#"
        NEW  export  (ungrouped)
          + {
          +   "rows": [
          +     {
          cut short by 152 lines; the whole value, by path:
            $.rows[*].id  50 values  0, 1, … (from 0 to 49)
            $.signed  1 value  false

        only summarized: 1 of 1 change, with 155 lines of new values
          `review --depth detailed` shows every line
    "#]]
    .assert_eq(&review_with(&project, ReviewOptions { max_lines: 3, ..of_name("export") }));
}

#[test]
fn a_first_review_of_many_behaviors_is_by_shape_and_allows_approval() {
    let mut project = Project::default();
    let mut values: Value =
        (0..30).map(|i| (format!("order{i:02}"), json!({ "total": 10 + i, "paid": i != 7 }))).collect();
    values["banner"] = json!("Welcome");
    run(&mut project, &values);
    let shown = review(&project);
    expect![[r#"
        30 new behaviors of one shape  order00, order01, order02, order03, order04, order05 and 24 more
          such as order00: {"paid": true, "total": 10}
          $.paid  30 values  true ×29, false
          $.total  30 values  10, 11, … (from 10 to 39)

        1 new behavior  banner
          such as banner: "Welcome"
          $  1 value  "Welcome"
    "#]]
    .assert_eq(shown.split("\nPOLICY").next().unwrap());
    decide(&project, Decision::ApproveAll);
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn many_unrelated_changes_stay_short_with_the_furthest_first() {
    let mut rng = Rng::with_seed(5);
    let mut scores = || -> Value { (0..100).map(|i| (format!("s{i}"), json!({ "score": rng.f64() }))).collect() };
    let (before, mut after) = (scores(), scores());
    after["s77"]["score"] = json!(1e9);
    let project = moved(&before, &after);
    let shown = review(&project);
    assert!(shown.lines().nth(1).unwrap().starts_with("  s77 "), "{shown}");
    assert!(shown.lines().count() <= 60, "{shown}");
    decide(&project, Decision::ApproveAll);
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn renaming_many_behaviors_is_not_a_block_for_each() {
    let named = |name: &str| -> Value { (0..100).map(|i| (format!("{name}[{i}]"), json!({ "n": i }))).collect() };
    let project = moved(&named("vat"), &named("tax"));
    let renames: Value = (0..100).map(|i| (format!("vat[{i}]"), format!("tax[{i}]"))).collect();
    assert_eq!(status(&project)["renames"], renames);
    let shown = review(&project);
    assert!(shown.lines().count() <= 60, "{shown}");
    expect![[r#"
        100 likely renames with the same value  vat[0] → tax[0], vat[10] → tax[10], vat[11] → tax[11], vat[12] → tax[12] and 96 more
          a rename is accepted once the new name is approved and the old one removed

        100 renamed behaviors of one shape  tax[0], tax[10], tax[11], tax[12], tax[13], tax[14] and 94 more
          such as tax[0]: {"n": 0}
          $.n  100 values  0, 1, … (from 0 to 99)

        only summarized: 100 of 200 changes, with 300 lines of new values
          `review --depth detailed` shows every line
    "#]].assert_eq(&shown);
}

#[test]
fn a_review_marks_only_what_it_selected() {
    let project = moved(&json!({ "a/x": 1, "a/y": 1, "b/z": 1 }), &json!({ "a/x": 2, "a/y": 2, "b/z": 2 }));
    // A review marks nothing until its host says that the lines were shown.
    project.inspect().unwrap().review(&review_options()).unwrap();
    refused(&project, approval("x"), ErrorKind::NotReviewed);

    review_with(&project, of_group("a"));
    expect![[r#"
        error: `z` has not been reviewed, so nothing was decided
        hint: a person must first see what differs, with `nightward review z`
    "#]]
    .assert_eq(&refused(&project, Decision::ApproveAll, ErrorKind::NotReviewed));
    refused(&project, rejection("z", None), ErrorKind::NotReviewed);
    decide(&project, Decision::ApproveGroups(names(&["a"])));
    assert_eq!(verdict(&project), "breached: CHANGED z");
}

#[test]
fn a_value_that_moved_after_its_review_is_not_approved() {
    let mut project = moved(&json!({ "fee": 1 }), &json!({ "fee": 2 }));
    review(&project);
    run(&mut project, &json!({ "fee": 3 }));
    expect![[r#"
        error: `fee` changed after the review, so nothing was decided
        hint: a person must first see what differs, with `nightward review fee`
    "#]]
    .assert_eq(&refused(&project, approval("fee"), ErrorKind::NotReviewed));
}
