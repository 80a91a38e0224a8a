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
    expect![[]].assert_eq(&review(&project));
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

    expect![[]].assert_eq(&decide(&project, approving(&[&unit])));
    assert_eq!(changed(&project).len(), 12);
    expect![[]].assert_eq(&decide(&project, approving(&[&total])));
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
    expect![[]].assert_eq(&error);
}

#[test]
fn reviewing_one_cause_lists_its_behaviors_and_marks_only_those() {
    let project = moved(&orders(0), &raised());
    let mut options = review_options();
    options.selection.causes.push(cause_at(&project, "$.total"));
    let shown = review_with(&project, options);
    expect![[]].assert_eq(&shown);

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
    expect![[]].assert_eq(&shown);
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
    expect![[]].assert_eq(&shown);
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
    expect![[]].assert_eq(&shown);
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
    expect![[]].assert_eq(&shown);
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
    expect![[]].assert_eq(&shown);
    decide(&project, approving(&[&cause_at(&project, "$.total")]));
    assert_eq!(verdict(&project), "breached: CHANGED b04210");
}
