//! Like differences form one cause, and what does not fit is shown first.

use expect_test::expect;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::ReviewOptions;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{Project, review_options};
use serde_json::{Value, json};

use crate::steps::*;

fn tax(number: u32, percent: f64) -> f64 {
    let net = 5.0 + f64::from(number * 37_813 % 89_500) / 100.0;
    (net * percent).round() / 100.0
}

fn old_invoice(number: u32) -> Value {
    json!({
        "currency": "EUR",
        "days": 14 + number,
        "cents": 7 + 13 * number,
        "tax": tax(number + 1, 19.0),
        "zip": format!("1{number:04}"),
        "legacy": format!("L{number}"),
        "url": format!("http://shop.example/{number}"),
        "id": number,
        "coupon": format!("C{number}"),
        "lines": [{ "sku": "a", "unit": "pc" }, { "sku": "b", "unit": "pc" }],
    })
}

fn new_invoice(number: u32) -> Value {
    json!({
        "currency": "USD",
        "days": 21 + number,
        "cents": 100 * (7 + 13 * number),
        "tax": tax(number + 1, 21.0),
        "postcode": format!("1{number:04}"),
        "version": "v2",
        "reference": format!("R{number}"),
        "url": format!("https://shop.example/{number}"),
        "id": number.to_string(),
        "coupon": null,
        "lines": [{ "sku": "a", "unit": "piece" }, { "sku": "b", "unit": "piece" }],
    })
}

fn invoices(invoice: fn(u32) -> Value) -> Value {
    (0..40).map(|number| (format!("g{}/i{number}", number % 2), invoice(number))).collect()
}

#[test]
fn like_differences_across_groups_are_one_cause() {
    let project = moved(&invoices(old_invoice), &invoices(new_invoice));
    let causes = causes(&project);
    for (path, summary, differences) in [
        ("$.currency", r#""EUR" → "USD""#, 40),
        ("$.lines[*].unit", r#""pc" → "piece""#, 80),
        ("$.days", "changed by +7", 40),
        ("$.cents", "multiplied by 100", 40),
        ("$.tax", "multiplied by 1.105", 40),
        ("$.postcode", r#"key renamed from "zip""#, 40),
        ("$.legacy", "key dropped", 40),
        ("$.version", r#"added: "v2""#, 40),
        ("$.reference", "key added, with various values of type text", 40),
        ("$.url", r#"in the text, "http" → "https""#, 40),
        ("$.id", "the same value, as text in place of integer", 40),
        ("$.coupon", "became null", 40),
    ] {
        let found: Vec<_> = causes.iter().filter(|cause| cause.path == path).collect();
        assert_eq!(found.len(), 1, "{path}: {found:?}");
        assert!(found[0].summary.starts_with(summary), "{found:?}");
        assert_eq!((found[0].differences, found[0].behaviors), (differences, 40), "{path}");
    }
    expect![[r#"
        Causes
          together in the same 40 behaviors: eaab6046, 616764f5, fa7c7335, c7b72a05, 3d7bddef, 2de4c325, 69e09c3b, 2c48b00e, 5be71b0c, b80e60d2 and 2 more
          eaab6046  $.lines[*].unit  "pc" → "piece"
            80 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.lines[0].unit (sku "a")  "pc" → "piece"
          616764f5  $.cents  multiplied by 100
            40 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.cents  7 → 700  (+693)
          fa7c7335  $.coupon  became null
            40 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.coupon  "C0" → null
          c7b72a05  $.currency  "EUR" → "USD"
            40 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.currency  "EUR" → "USD"
          3d7bddef  $.days  changed by +7
            40 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.days  14 → 21  (+7)
          2de4c325  $.id  the same value, as text in place of integer
            40 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.id  0 → "0"
          69e09c3b  $.legacy  key dropped
            40 values in 40 behaviors (g0, g1), for example:
            i0  - $.legacy  "L0"
          2c48b00e  $.postcode  key renamed from "zip"
            40 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.postcode  key renamed from "zip", still "10000"
          5be71b0c  $.reference  key added, with various values of type text
            40 values in 40 behaviors (g0, g1), for example:
            i0  + $.reference  "R0"
            $.reference  40 values  added: "R0", added: "R1", …
          b80e60d2  $.tax  multiplied by 1.10528
            40 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.tax  72.79 → 80.46  (+7.67)
          528447e2  $.url  in the text, "http" → "https"
            40 values in 40 behaviors (g0, g1), for example:
            i0  ~ $.url  "http://shop.example/0" → "https://shop.example/0"
          fabb6929  $.version  added: "v2"
            40 values in 40 behaviors (g0, g1), for example:
            i0  + $.version  "v2"

        40 changed behaviors covered above  i0, i10, i12, i14, i16, i18 and 34 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`

        only summarized: 39 of 40 changes
          `review --depth detailed` shows every line
    "#]]
    .assert_eq(&review(&project));
}

fn orders(more: u32) -> Value {
    (0..12u32).map(|i| (format!("shop/o{i:02}"), json!({ "total": 100 + i + more, "unit": "pc" }))).collect()
}

/// Every total is up by 5 but one, and four orders have another unit.
fn raised() -> Value {
    let mut after = orders(5);
    for label in ["shop/o00", "shop/o01", "shop/o02", "shop/o03"] {
        after[label]["unit"] = json!("piece");
    }
    after["shop/o07"]["total"] = json!(-1);
    after
}

fn cause_at(project: &Project, path: &str) -> String {
    causes(project).into_iter().find(|cause| cause.path == path).unwrap().id
}

fn approving(ids: &[&str]) -> Decision {
    Decision::ApproveCauses(names(ids))
}

#[test]
fn a_review_gives_outliers_then_causes_and_folds_the_repeats() {
    let project = moved(&orders(0), &raised());
    let listed = &status(&project)["causes"];
    let expected = json!([
        { "id": "4cd1ef88", "path": "$.total", "summary": "changed by +5", "differences": 11, "behaviors": 11, "example": "o00" },
        { "id": "33a69443", "path": "$.unit", "summary": "\"pc\" → \"piece\"", "differences": 4, "behaviors": 4, "example": "o00" },
    ]);
    assert_eq!(listed.as_array().unwrap().len(), 2);
    for (index, cause) in expected.as_array().unwrap().iter().enumerate() {
        for (key, value) in cause.as_object().unwrap() {
            assert_eq!(&listed[index][key], value, "{key}");
        }
    }

    let shown = review(&project);
    expect![[r#"
        Outliers  1 difference in no cause
          o07  ~ $.total  107 → -1  (-108)  breaks cause 4cd1ef88

        Causes
          4cd1ef88  $.total  changed by +5
            11 values in 11 behaviors (shop), for example:
            o00  ~ $.total  100 → 105  (+5)
          33a69443  $.unit  "pc" → "piece"
            4 values in 4 behaviors (shop), for example:
            o00  ~ $.unit  "pc" → "piece"

        12 changed behaviors covered above  o00, o01, o02, o03, o04, o05 and 6 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    "#]]
    .assert_eq(&shown);
    assert_eq!(review_with(&project, ReviewOptions { summary: true, ..review_options() }), shown);
    let unfolded = review_with(&project, ReviewOptions { max_lines: 0, ..review_options() });
    assert_eq!(unfolded.matches("CHANGED  o").count(), 12);
}

#[test]
fn a_cause_keeps_its_id_whatever_its_members_and_whatever_else_changed() {
    let mut project = moved(&orders(0), &raised());
    let first = cause_at(&project, "$.total");

    let mut three = orders(0);
    for label in ["shop/o09", "shop/o10", "shop/o11"] {
        three[label] = orders(5)[label].clone();
    }
    run(&mut project, &three);
    assert_eq!(only_cause(&project).id, first);

    run(&mut project, &orders(6));
    assert_ne!(cause_at(&project, "$.total"), first);
}

#[test]
fn approving_causes_takes_only_behaviors_that_they_cover_entirely() {
    let mut project = moved(&orders(0), &raised());
    let (total, unit) = (cause_at(&project, "$.total"), cause_at(&project, "$.unit"));
    refused(&project, approving(&[&total]), ErrorKind::NotReviewed);
    review_with(&project, ReviewOptions { summary: true, ..review_options() });

    expect![[r#"
        nothing to change
        left as differing in other ways too: o00, o01, o02, o03; to approve one, name it: nightward approve o00
    "#]]
    .assert_eq(&decide(&project, approving(&[&unit])));
    assert_eq!(changed(&project).len(), 12);
    expect![[r#"
        approved o04 (235378be)
        approved o05 (16b6b13c)
        approved o06 (132cdbf2)
        approved o08 (399fad72)
        approved o09 (935352bb)
        approved o10 (9f8ce97d)
        approved o11 (72edbd83)
        left as differing in other ways too: o00, o01, o02, o03; to approve one, name it: nightward approve o00
    "#]]
    .assert_eq(&decide(&project, approving(&[&total])));
    assert_eq!(changed(&project), ["o00", "o01", "o02", "o03", "o07"]);
    decide(&project, approving(&[&total, &unit]));
    run(&mut project, &raised());
    assert_eq!(changed(&project), ["o07"]);
}

#[test]
fn an_unknown_cause_approves_nothing() {
    let project = moved(&orders(0), &raised());
    review(&project);
    let error = refused(&project, approving(&[&cause_at(&project, "$.total"), "nil"]), ErrorKind::BadSelection);
    assert!(error.starts_with("error: the last run has no cause `nil`\n"), "{error}");
    expect![[r#"
        error: the last run has no cause `nil`
        hint: `nightward review --summary` lists the causes
    "#]]
    .assert_eq(&error);
}

#[test]
fn reviewing_one_cause_lists_its_behaviors_and_marks_only_those() {
    let project = moved(&orders(0), &raised());
    let mut options = review_options();
    options.selection.causes.push(cause_at(&project, "$.total"));
    let shown = review_with(&project, options);
    expect![[r#"
        Causes
          4cd1ef88  $.total  changed by +5
            11 values in 11 behaviors (shop):
            o00  ~ $.total  100 → 105  (+5)
            o01  ~ $.total  101 → 106  (+5)
            o02  ~ $.total  102 → 107  (+5)
            o03  ~ $.total  103 → 108  (+5)
            o04  ~ $.total  104 → 109  (+5)
            o05  ~ $.total  105 → 110  (+5)
            o06  ~ $.total  106 → 111  (+5)
            o08  ~ $.total  108 → 113  (+5)
            o09  ~ $.total  109 → 114  (+5)
            o10  ~ $.total  110 → 115  (+5)
            o11  ~ $.total  111 → 116  (+5)

        The other differences, by path
          $.unit  4 values  "pc" → "piece" ×4

        11 changed behaviors covered above  o00, o01, o02, o03, o04, o05 and 5 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`

        only summarized: 4 of 11 changes
          `review --depth detailed` shows every line
    "#]]
    .assert_eq(&shown);

    let members: Vec<String> = (0..12).filter(|&i| i != 7).map(|i| format!("o{i:02}")).collect();
    let lines = shown.lines().filter(|line| line.contains("~ $.total"));
    let listed: Vec<&str> = lines.map(|line| line.split_whitespace().next().unwrap()).collect();
    assert_eq!(listed, members);
    assert!(shown.contains(r#"$.unit  4 values  "pc" → "piece" ×4"#));
    refused(&project, approval("o07"), ErrorKind::NotReviewed);
    decide(&project, Decision::ApproveNames(members));
    assert_eq!(changed(&project), ["o07"]);
}

#[test]
fn an_odd_value_under_an_added_key_is_an_outlier() {
    let mut after = orders(0);
    for order in after.as_object_mut().unwrap().values_mut() {
        order["version"] = json!(2);
    }
    after["shop/o05"]["version"] = json!(3);
    let project = moved(&orders(0), &after);
    let shown = review(&project);
    let outlier = format!("  o05  + $.version  3  breaks cause {}", cause_at(&project, "$.version"));
    assert_eq!(shown.lines().nth(1).unwrap(), outlier);
    expect![[r#"
        Outliers  1 difference in no cause
          o05  + $.version  3  breaks cause 6a767731

        Causes
          6a767731  $.version  added: 2
            11 values in 11 behaviors (shop), for example:
            o00  + $.version  2

        12 changed behaviors covered above  o00, o01, o02, o03, o04, o05 and 6 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_list_that_is_reordered_in_another_way_is_an_outlier() {
    let ranks = |order: [u32; 3]| -> Value { (0..10).map(|i| (format!("rank{i}"), json!(order))).collect() };
    let mut after = ranks([3, 1, 2]);
    after["rank4"] = json!([1, 3, 2]);
    let project = moved(&ranks([1, 2, 3]), &after);
    assert_eq!(only_cause(&project).behaviors, 9);
    let shown = review(&project);
    assert!(shown.lines().nth(1).unwrap().starts_with("  rank4 "), "{shown}");
    expect![[r#"
        Outliers  1 difference in no cause
          rank4  ~ $  1 item moved: 2 [1] → [2]  breaks cause 4a8dbe47

        Causes
          4a8dbe47  $  items reordered
            9 values in 9 behaviors, for example:
            rank0  ~ $  1 item moved: 3 [2] → [0]

        10 changed behaviors covered above  rank0, rank1, rank2, rank3, rank4, rank5 and 4 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    "#]]
    .assert_eq(&shown);
}

#[test]
fn values_that_fell_to_zero_against_the_trend_are_outliers() {
    let totals = |total: fn(u32) -> u32| -> Value {
        (0..200).map(|i| (format!("o{i}"), json!({ "total": total(i) }))).collect()
    };
    let project = moved(&totals(|i| 100 + i), &totals(|i| if i < 12 { 0 } else { 101 + i }));
    assert_eq!(only_cause(&project).summary, "changed by +1");
    let shown = review(&project);
    assert!(shown.starts_with("Outliers  12 differences"), "{shown}");
    expect![[r#"
        Outliers  12 differences in no cause
          o0  ~ $.total  100 → 0  (-100)  breaks cause 334cd1bf
          o1  ~ $.total  101 → 0  (-101)  breaks cause 334cd1bf
          o10  ~ $.total  110 → 0  (-110)  breaks cause 334cd1bf
          o11  ~ $.total  111 → 0  (-111)  breaks cause 334cd1bf
          o2  ~ $.total  102 → 0  (-102)  breaks cause 334cd1bf
          o3  ~ $.total  103 → 0  (-103)  breaks cause 334cd1bf
          o4  ~ $.total  104 → 0  (-104)  breaks cause 334cd1bf
          o5  ~ $.total  105 → 0  (-105)  breaks cause 334cd1bf
          o6  ~ $.total  106 → 0  (-106)  breaks cause 334cd1bf
          o7  ~ $.total  107 → 0  (-107)  breaks cause 334cd1bf
          o8  ~ $.total  108 → 0  (-108)  breaks cause 334cd1bf
          o9  ~ $.total  109 → 0  (-109)  breaks cause 334cd1bf

        Causes
          334cd1bf  $.total  changed by +1
            188 values in 188 behaviors, for example:
            o100  ~ $.total  200 → 201  (+1)

        200 changed behaviors covered above  o0, o1, o10, o100, o101, o102 and 194 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    "#]]
    .assert_eq(&shown);
}

#[test]
fn keys_that_are_data_do_not_split_a_cause() {
    let prices = |more: u32| -> Value { (0..30u32).map(|i| (format!("sku{i}"), i + more)).collect() };
    let cause = only_cause(&moved(&json!({ "prices": prices(0) }), &json!({ "prices": prices(2) })));
    assert_eq!((cause.path.as_str(), cause.summary.as_str(), cause.differences), ("$.*", "changed by +2", 30));
}

#[test]
fn chance_agreement_among_unrelated_numbers_is_not_a_cause() {
    let each = |numbers: [u32; 30]| -> Value {
        numbers.iter().enumerate().map(|(i, number)| (format!("n{i}"), json!({ "n": number }))).collect()
    };
    let before = each([
        30, 75, 69, 16, 47, 77, 60, 80, 74, 8, 77, 1, 60, 33, 70, 29, 24, 91, 60, 69, 70, 60, 50, 81, 19, 29, 81, 19,
        66, 49,
    ]);
    let after = each([
        94, 1, 85, 99, 8, 20, 97, 75, 5, 38, 99, 3, 34, 60, 76, 92, 49, 91, 54, 50, 93, 73, 56, 17, 46, 12, 4, 17, 63,
        27,
    ]);
    assert_eq!(causes(&moved(&before, &after)), []);
}

#[test]
fn an_unrelated_change_is_not_said_to_break_a_small_cause() {
    let mut before = json!({ "a": [1, 2, 3], "b": [4, 5, 6] });
    let mut after = json!({ "a": [2, 1, 3], "b": [5, 4, 6] });
    for word in ["red", "green", "blue", "black", "white", "pink"] {
        before[word] = json!(word);
        after[word] = json!(word.to_uppercase());
    }
    let shown = review(&moved(&before, &after));
    assert!(!shown.contains("breaks"), "{shown}");
    expect![[r#"
        Outliers  6 differences in no cause
          black  ~ $  "black" → "BLACK"
          blue  ~ $  "blue" → "BLUE"
          green  ~ $  "green" → "GREEN"
          pink  ~ $  "pink" → "PINK"
          red  ~ $  "red" → "RED"
          white  ~ $  "white" → "WHITE"

        Causes
          9c325be0  $  items reordered
            2 values in 2 behaviors, for example:
            a  ~ $  1 item moved: 1 [0] → [1]

        CHANGED  a  (ungrouped)
          ~ $  1 item moved: 1 [0] → [1]

        CHANGED  b  (ungrouped)
          ~ $  1 item moved: 4 [0] → [1]

        CHANGED  black  (ungrouped)
          ~ $  "black" → "BLACK"

        CHANGED  blue  (ungrouped)
          ~ $  "blue" → "BLUE"

        CHANGED  green  (ungrouped)
          ~ $  "green" → "GREEN"

        CHANGED  pink  (ungrouped)
          ~ $  "pink" → "PINK"

        CHANGED  red  (ungrouped)
          ~ $  "red" → "RED"

        CHANGED  white  (ungrouped)
          ~ $  "white" → "WHITE"
    "#]]
    .assert_eq(&shown);
}

/// An order of the benchmark's workload.
fn large_order(id: u32, more: f64) -> Value {
    let mut items = Vec::new();
    let mut total = more;
    for line in 0..7 {
        let price = f64::from((id * 7 + line * 13) % 997) / 4.0;
        total += f64::from(line + 1) * price;
        items.push(json!({
            "sku": format!("SKU-{id:05}-{line}"),
            "qty": line + 1,
            "price": price,
            "title": format!("Product {line} of order {id}, standard pack"),
            "tags": ["a", format!("t{line}")],
        }));
    }
    let customer = json!({ "name": format!("Customer {id}"), "email": format!("c{id}@example.com"), "tier": id % 3 });
    json!({ "id": id, "customer": customer, "items": items, "total": total, "status": "paid" })
}

#[test]
fn an_edit_that_moves_a_thousand_behaviors_fits_a_screen() {
    let orders = |more: f64| -> Value {
        (0..10_000u32).step_by(10).map(|id| (format!("g{}/b{id:05}", id % 20), large_order(id, more))).collect()
    };
    let mut edited = orders(1.0);
    edited["g10/b04210"] = large_order(4210, 1.25);
    let project = moved(&orders(0.0), &edited);
    assert_eq!(project.inspect().unwrap().verdict().counts.changed, 1000);

    let shown = review(&project);
    assert!(shown.lines().count() <= 55, "{shown}");
    assert!(shown.lines().take(15).any(|line| line.contains("b04210  ~ $.total  4263.0 → 4264.25  (+1.25)")));
    expect![[r#"
        Outliers  1 difference in no cause
          b04210  ~ $.total  4263.0 → 4264.25  (+1.25)  breaks cause 334cd1bf

        Causes
          334cd1bf  $.total  changed by +1
            999 values in 999 behaviors (g0, g10), for example:
            b00000  ~ $.total  364.0 → 365.0  (+1)

        1000 changed behaviors covered above  b00000, b00020, b00040, b00060, b00080, b00100 and 994 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    "#]]
    .assert_eq(&shown);
    decide(&project, approving(&[&cause_at(&project, "$.total")]));
    assert_eq!(verdict(&project), "breached: CHANGED b04210");
}
