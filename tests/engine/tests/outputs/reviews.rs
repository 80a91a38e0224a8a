//! How one changed value reads in a review.

use expect_test::{Expect, expect};
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::ReviewOptions;
use serde_json::{Value, json};

use crate::steps::*;

const LETTER: &str = "Dear Ada,\n\nYour order has shipped.\nTotal: 12.50\n\nThanks\n";

/// The review of the behavior `v`, which went from `before` to `after`.
fn diff_under(config: &str, before: Value, after: Value) -> String {
    review_with(&moved_under(config, &json!({ "v": before }), &json!({ "v": after })), of_name("v"))
}

fn diff(before: Value, after: Value) -> String {
    diff_under("", before, after)
}

fn check(before: Value, after: Value, expected: Expect) {
    expected.assert_eq(&diff(before, after));
}

fn user(id: u32, role: &str) -> Value {
    json!({ "id": id, "role": role })
}

fn letters(text: &str) -> Value {
    text.chars().map(String::from).collect()
}

#[test]
fn nested_keys_are_shown_by_path() {
    check(
        json!({ "user": { "role": "reader", "age": 30, "nick": "a" } }),
        json!({ "user": { "role": "admin", "age": 30, "tags": ["x"] } }),
        expect![[r#"
            CHANGED  v  (ungrouped)
              - $.user.nick  "a"
              ~ $.user.role  "reader" → "admin"
              + $.user.tags  ["x"]
        "#]],
    );
}

#[test]
fn odd_keys_are_quoted() {
    check(
        json!({ "a b": "x", "x.y": "x", "x": { "y": "x" } }),
        json!({ "a b": "p", "x.y": "q", "x": { "y": "r" } }),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $['a b']  "x" → "p"
              ~ $.x.y  "x" → "r"
              ~ $['x.y']  "x" → "q"
        "#]],
    );
}

#[test]
fn deltas_are_exact() {
    check(
        parsed(r#"{"count": 1000000000000000000000000000000, "price": 19.99, "tax": {"!decimal": "1.10"}}"#),
        parsed(r#"{"count": 999999999999999999999999999999, "price": 21.49, "tax": {"!decimal": "1.25"}}"#),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $.count  1000000000000000000000000000000 → 999999999999999999999999999999  (-1)
              ~ $.price  19.99 → 21.49  (+1.5)
              ~ $.tax  decimal(1.10) → decimal(1.25)  (+0.15)
        "#]],
    );
}

#[test]
fn another_type_is_a_difference() {
    check(
        json!({ "a": 7, "b": true, "c": "7", "d": 0.0, "e": { "!float": "nan" } }),
        json!({ "a": 7.0, "b": 1, "c": 7, "d": -0.0, "e": null }),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $.a  7 → 7.0
              ~ $.b  true → 1
              ~ $.c  "7" → 7
              ~ $.d  0.0 → -0.0
              ~ $.e  float(nan) → null
        "#]],
    );
}

#[test]
fn an_inserted_item_does_not_shift_the_others() {
    check(
        letters("abcd"),
        letters("xabcd"),
        expect![[r#"
            CHANGED  v  (ungrouped)
              + $[0]  "x"
        "#]],
    );
}

#[test]
fn a_deleted_item_does_not_shift_the_others() {
    check(
        json!([user(1, "reader"), user(2, "reader"), user(3, "reader")]),
        json!([user(1, "reader"), user(3, "reader")]),
        expect![[r#"
            CHANGED  v  (ungrouped)
              - $[1]  {"id": 2, "role": "reader"}
        "#]],
    );
}

#[test]
fn a_moved_item_is_one_line() {
    check(
        letters("abcdef"),
        letters("bcdefa"),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $  1 item moved: "a" [0] → [5]
        "#]],
    );
}

#[test]
fn an_item_that_moved_and_changed_shows_both() {
    check(
        json!([user(1, "reader"), user(2, "reader"), user(3, "reader")]),
        json!([user(2, "reader"), user(1, "admin"), user(3, "reader")]),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $  1 item moved: {"id": 1, "role": "reader"} [0] → [1]
              ~ $[1].role (id 1)  "reader" → "admin"
        "#]],
    );
}

#[test]
fn items_are_paired_by_the_configured_key() {
    let shown = diff_under(
        "rule = [{ path = '$', key = 'sku' }]",
        json!([{ "sku": "A", "qty": 1 }, { "sku": "B", "qty": 2 }]),
        json!([{ "sku": "B", "qty": 1 }, { "sku": "C", "qty": 2 }]),
    );
    expect![[r#"
        CHANGED  v  (ungrouped)
          - $[0]  {"qty": 1, "sku": "A"}
          ~ $[0].qty (sku "B")  2 → 1  (-1)
          + $[1]  {"qty": 2, "sku": "C"}
    "#]]
    .assert_eq(&shown);
}

#[test]
fn swapped_flags_are_not_taken_for_a_move() {
    check(
        json!([{ "admin": true, "user": "a" }, { "admin": false, "user": "b" }]),
        json!([{ "admin": false, "user": "a" }, { "admin": true, "user": "b" }]),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $[0].admin (user "a")  true → false
              ~ $[1].admin (user "b")  false → true
        "#]],
    );
}

#[test]
fn a_whole_review_of_an_inserted_row_and_a_wrong_price_is_a_few_lines() {
    let row = |id: u32| json!({ "id": id, "name": format!("item {id}"), "price": 10 + id % 90 });
    let before: Vec<Value> = (0..1500).map(row).collect();
    let mut after = before.clone();
    after[1200]["price"] = json!(-999_999);
    after.insert(3, json!({ "id": 9001, "name": "new", "price": 5 }));
    let project = moved(&json!({ "shop/prices": before }), &json!({ "shop/prices": after }));
    let shown = review(&project);
    expect![[r#"
        CHANGED  prices  shop
          + $[3]  {"id": 9001, "name": "new", "price": 5}
          ~ $[1201].price (id 1200)  40 → -999999  (-1000039)
    "#]]
    .assert_eq(&shown);
    assert_eq!(review_with(&project, of_name("prices")), shown);
}

#[test]
fn a_renamed_key_is_one_line() {
    check(
        json!({ "zip": "10115" }),
        json!({ "postcode": "10115" }),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $.postcode  key renamed from "zip", still "10115"
        "#]],
    );
}

#[test]
fn what_is_within_tolerance_is_shown_apart() {
    let shown = diff_under(
        "rule = [{ path = '$.score', tolerance = { abs = 0.1 } }]",
        json!({ "rank": 1, "score": 1.0 }),
        json!({ "rank": 2, "score": 1.01 }),
    );
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $.rank  1 → 2  (+1)
          the same under the policy:
            $.score  1 value  1.0 → 1.01
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_text_of_several_lines_is_compared_by_line() {
    check(
        json!(LETTER),
        json!(LETTER.replace("12.50", "13.50")),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $
                  line 4, after "Your order has shipped."
                  - "Total: 12.50\n"
                  + "Total: 13.50\n"
        "#]],
    );
}

#[test]
fn one_character_in_minified_html_takes_under_a_kilobyte() {
    let rows: Vec<String> =
        (0..450).map(|i| format!(r#"<div class="row"><span id="p{i}">Item {i}</span></div>"#)).collect();
    let page = rows.concat();
    assert!(page.len() > 20_000);
    let shown = diff(json!(page), json!(page.replace("Item 222<", "Item 223<")));
    assert!(shown.len() < 700);
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $
              …w"><span id="p222">Item [-222-]{+223+}</span></div><div class=…
    "#]]
    .assert_eq(&shown);
}

#[test]
fn json_in_a_string_is_compared_by_path() {
    check(
        json!({ "body": r#"{"n": 1, "tags": ["a"]}"# }),
        json!({ "body": r#"{"n": 2, "tags": ["a", "b"]}"# }),
        expect![[r#"
            CHANGED  v  (ungrouped)
              ~ $.body(json).n  1 → 2  (+1)
              + $.body(json).tags[1]  "b"
        "#]],
    );
}

/// What follows the title, for each pair of texts.
fn text_diffs(pairs: &[(&str, &str)]) -> String {
    let mut all = String::new();
    for (before, after) in pairs {
        all += diff(json!(before), json!(after)).strip_prefix("CHANGED  v  (ungrouped)\n  ").unwrap();
    }
    all
}

#[test]
fn white_space_and_control_characters_are_visible_and_other_scripts_stay_readable() {
    let pairs = [("ok\n\n", "ok"), ("ok", "ok "), ("a\nb", "a\r\nb"), ("ok", "\x1b[2Jok"), ("서울", "부산")];
    expect![[r#"
        ~ $  "ok\n\n" → "ok"
        ~ $  "ok" → "ok "
        ~ $  "a\nb" → "a\r\nb"
        ~ $  "ok" → "\u001b[2Jok"
        ~ $  "서울" → "부산"
    "#]]
    .assert_eq(&text_diffs(&pairs));
}

#[test]
fn invisible_characters_are_named() {
    expect![[r#"
        ~ $  "1 000" → "1\u00a0000"
              invisible or look-alike characters: U+0020 → U+00A0
        ~ $  "admin" → "ad\u200bmin"
              invisible or look-alike characters: nothing → U+200B
    "#]]
    .assert_eq(&text_diffs(&[("1 000", "1\u{a0}000"), ("admin", "ad\u{200b}min")]));
}

#[test]
fn look_alike_characters_are_named() {
    for (before, after, points) in
        [("paypal", "p\u{430}ypal", "U+0061 → U+0430"), ("caf\u{e9}", "cafe\u{301}", "U+00E9 → U+0065 U+0301")]
    {
        assert_eq!(
            text_diffs(&[(before, after)]),
            format!("~ $  \"{before}\" → \"{after}\"\n      invisible or look-alike characters: {points}\n")
        );
    }
}

#[test]
fn a_line_too_long_to_compare_by_eye_gets_a_word_diff() {
    let query = "SELECT id, name FROM users WHERE active = 1 AND deleted = 0 ORDER BY name";
    let shown = diff(json!(query), json!(query.replace("AND", "OR")));
    assert!(shown.contains("= 1 [-AND-]{+OR+} deleted"), "{shown}");
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $
              … users WHERE active = 1 [-AND-]{+OR+} deleted = 0 ORDER BY na…
    "#]]
    .assert_eq(&shown);
}

#[test]
fn one_byte_in_a_thousand_is_shown() {
    let edited = format!("{}X{}", "a".repeat(500), "a".repeat(499));
    let shown = diff(json!({ "!bytes": "a".repeat(1000) }), json!({ "!bytes": edited }));
    assert!(shown.contains('X'), "{shown}");
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $
              …aaaaaaaaaaaaaaaaaaaaaaaa[-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-]{+aaaaaaaaaaaaaaaaXaaaaaaaaaaaaaaa+}aaaaaaaaaaaaaaaaaaaaaaaa…
    "#]].assert_eq(&shown);
}

#[test]
fn a_key_that_only_looks_the_same_is_pointed_out() {
    let shown = diff(json!({ "role": 1 }), json!({ "r\u{43e}le": 1 }));
    assert!(shown.contains("U+006F → U+043E"), "{shown}");
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $.rоle  key renamed from "role", still 1
              invisible or look-alike characters: U+006F → U+043E
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_change_of_line_endings_alone_is_said_once() {
    let shown = diff(json!(LETTER.repeat(3)), json!(LETTER.repeat(3).replace('\n', "\r\n")));
    assert!(shown.contains("CRLF") && shown.lines().count() <= 3, "{shown}");
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $
              line endings: LF → CRLF (18 lines)
    "#]]
    .assert_eq(&shown);
}

#[test]
fn json_in_a_string_that_is_only_laid_out_differently_is_a_change() {
    let shown = diff(json!(r#"{"a": 1}"#), json!(r#"{"a":1}"#));
    assert!(shown.contains("\n  ~ $  the JSON in this text is laid out differently"), "{shown}");
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $  the JSON in this text is laid out differently
              {"a":[- -]1}
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_respelled_number_in_embedded_json_is_not_hidden_by_another_change() {
    let shown = diff(json!(r#"{"a": 1.50, "b": 1}"#), json!(r#"{"a": 1.5, "b": 2}"#));
    assert!(shown.contains("laid out differently") || shown.contains("50"), "{shown}");
    expect![[r#"
        CHANGED  v  (ungrouped)
          ~ $  the JSON in this text is laid out differently
              {"a": 1.[-50-]{+5+}, "b": [-1-]{+2+}}
          ~ $(json).b  1 → 2  (+1)
    "#]]
    .assert_eq(&shown);
}

#[test]
fn the_unified_diff_is_in_the_review_and_in_the_report() {
    let project = moved(&json!({ "v": letters("abcd") }), &json!({ "v": letters("xabcd") }));
    let shown = review_with(&project, ReviewOptions { unified: true, ..of_name("v") });
    expect![[r#"
        CHANGED  v  (ungrouped)
          --- approved
          +++ received
          @@ -1,4 +1,5 @@
           [
          +  "x",
             "a",
             "b",
             "c",
    "#]]
    .assert_eq(&shown);
    let report = parsed(&project.inspect().unwrap().report_json().unwrap());
    let unindented: Vec<&str> = shown.lines().skip(1).map(|line| &line[2..]).collect();
    assert_eq!(report["blast_radius"]["(ungrouped)"][0]["diff"], unindented.join("\n"));
}

#[test]
fn a_change_of_group_is_a_difference() {
    let project = moved(&json!({ "billing/fee": 1 }), &json!({ "shipping/fee": 1 }));
    expect![[r#"
        CHANGED  fee  shipping
          ~ (group)  "billing" → "shipping"
    "#]]
    .assert_eq(&review_with(&project, of_name("fee")));
}

#[test]
fn a_likely_rename_is_shown_with_its_diff_and_needs_approval() {
    let project = moved(&json!({ "old": { "a": 1, "b": 2 } }), &json!({ "new": { "a": 1, "b": 3 } }));
    assert_eq!(verdict(&project), "breached: NEW new, REMOVED old");
    assert_eq!(status(&project)["renames"], json!({ "old": "new" }));
    expect![[r#"
        RENAMED  old → new  (ungrouped)
          likely a rename of `old`
          ~ $.b  2 → 3  (+1)
          + {"a": 1, "b": 3}
          a rename is accepted once the new name is approved and the old one removed
    "#]]
    .assert_eq(&review(&project));
    decide(&project, Decision::ApproveAll);
    assert_eq!(verdict(&project), "breached: REMOVED old");
    decide(&project, Decision::RemoveNames(names(&["old"])));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn unlike_values_are_not_taken_for_a_rename() {
    let project = moved(&json!({ "old": { "a": 1, "b": 2 } }), &json!({ "new": ["x"] }));
    assert_eq!(status(&project)["renames"], json!({}));
    expect![[r#"
        NEW  new  (ungrouped)
          + ["x"]

        REMOVED  old  (ungrouped)
          - {"a": 1, "b": 2}
    "#]]
    .assert_eq(&review(&project));
}
