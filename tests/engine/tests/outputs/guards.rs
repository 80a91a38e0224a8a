//! What the engine decides before any model is asked, and what a model gets to see.

use expect_test::expect;
use nightward_core::api::inspect::{Answer, Question};
use nightward_core::try_judge;
use nightward_engine_tests::{Project, Shard};
use serde_json::{Value, json};

use crate::steps::*;

const MODEL: &str = "openai:some-model";
const OLD: &str = "Your parcel has left the depot.";
const NEW: &str = "Your package has left the depot.";

/// What differs, the old text and the new one.
const FACTS: &[(&str, &str, &str)] = &[
    ("amount", "The refund is $49.99 in all.", "The refund is $44.99 in all."),
    ("separator", "The total is 1,000 in all.", "The total is 1.000 in all."),
    ("sign", "Your balance is 20 now.", "Your balance is -20 now."),
    ("currency", "We owe you $15 for it.", "We owe you €15 for it."),
    ("currency code", "We owe you 15 CHF for it.", "We owe you 15 SEK for it."),
    ("number in words", "It takes three days.", "It takes four days."),
    ("dropped number", "Wait 5 minutes and retry.", "Wait and retry."),
    ("swapped amounts", "It fell from $20 to $10.", "It fell from $10 to $20."),
    ("unit", "It lasted 40 minutes.", "It lasted 40 hours."),
    ("small unit", "Take 5 mg with food.", "Take 5 g with food."),
    ("bits for bytes", "The limit is 50 MB for you.", "The limit is 50 Mb for you."),
    ("millions for metres", "The figure is 5m for you.", "The figure is 5M for you."),
    ("unit amid the digits", "It takes 1h30 in all.", "It takes 130h in all."),
    ("amount in brackets", "Your balance is $40.", "Your balance is ($40)."),
    ("unit of a rate", "It costs $12 per month.", "It costs $12 per week."),
    ("rate with no per", "It costs $5 a month.", "It costs $5 a year."),
    ("kitchen unit", "Add 2 teaspoons of it.", "Add 2 tablespoons of it."),
    ("currency in words", "We owe you 15 pesos for it.", "We owe you 15 rupees for it."),
    ("quantity in the plural", "It has hundreds of users.", "It has thousands of users."),
    ("business days", "Allow 5 business days.", "Allow 5 days."),
    ("comparison", "It applies to totals < 50 only.", "It applies to totals > 50 only."),
    ("inequality", "Stop if x != y holds.", "Stop if x = y holds."),
    ("ordinal", "We reversed the first charge.", "We reversed the second charge."),
    ("date", "It is due 2026-04-12 at the latest.", "It is due 2026-12-04 at the latest."),
    ("month", "It ends in May this year.", "It ends in March this year."),
    ("weekday", "We open on Tuesday.", "We open on Thursday."),
    ("weekday in the plural", "We close on mondays.", "We close on fridays."),
    ("relative day", "It arrives tomorrow.", "It arrives today."),
    ("relative date", "It arrives next week.", "It arrives next month."),
    ("time of day", "We close at 6 pm.", "We close at 6 am."),
    ("URL", "See https://example.com/a for more.", "See https://example.com/b for more."),
    ("address", "Write to help@example.com now.", "Write to sales@example.com now."),
    ("identifier", "Order AB-1042 is ready.", "Order AB-1043 is ready."),
    ("swapped identifiers", "Move it from ACC-1 to ACC-2.", "Move it from ACC-2 to ACC-1."),
    ("name in code", "Set max_retries in the file.", "Set min_retries in the file."),
    ("name", "Please ask Priya about it.", "Please ask Marta about it."),
    ("name after a colon", "Assigned to: Priya", "Assigned to: Marta"),
    ("emoji", "The build is done ✅", "The build is done ❌"),
    ("negation", "It is ready for you.", "It is not ready for you."),
    ("contraction", "We can refund it.", "We can’t refund it."),
    ("negation in Korean", "환불이 됩니다 고객님", "환불이 안 됩니다 고객님"),
    ("one word", "approved", "accepted"),
    ("emptied", "Your parcel has left.", ""),
];

const REWORDINGS: &[(&str, &str, &str)] = &[
    ("synonym", OLD, NEW),
    ("moved amount", "We refunded $49.99 to you.", "$49.99 was refunded to you."),
    ("number spelled out", "It takes 3 days.", "It takes three days."),
    ("hyphen", "The trial lasts 30 days.", "It is a 30-day trial."),
    ("contraction", "We do not ship there.", "We don't ship there."),
    ("name at the start", "It was checked by Priya.", "Priya checked it."),
    ("URL at the end", "See https://example.com/a for more.", "More: https://example.com/a."),
];

fn pair(old: &str, new: &str) -> Vec<(String, String)> {
    vec![(old.into(), new.into())]
}

fn approved(shard: Shard) -> Project {
    let mut project = configured(&format!("judge = '{MODEL}'"));
    approve_shard(&mut project, shard);
    project
}

#[test]
fn a_changed_fact_never_reaches_a_model() {
    let mut all = String::new();
    for &(name, old, new) in FACTS {
        let trial = try_judge(MODEL, pair(old, new), Vec::new()).unwrap();
        assert!(trial.questions.is_empty(), "{name}");
        let ruling = trial.rulings[0].as_ref().unwrap();
        assert!(!ruling.same && ruling.by_engine, "{name}");
        all += &format!("{name}: {}\n", ruling.reason);
    }
    expect![[r#"
        amount: numbers or their units differ: 49.99 $ against 44.99 $
        separator: numbers or their units differ: 1,000 against 1.000
        sign: numbers or their units differ: 20 against -20
        currency: numbers or their units differ: 15 $ against 15 €
        currency code: URLs or identifiers differ: CHF against SEK
        number in words: numbers or their units differ: 3 day against 4 day
        dropped number: numbers or their units differ: 5 minute against none
        swapped amounts: numbers or their units differ: 20 $, 10 $ against 10 $, 20 $
        unit: numbers or their units differ: 40 minute against 40 hour
        small unit: numbers or their units differ: 5 milligram against 5 gram
        bits for bytes: numbers or their units differ: 50 mb against 50 Mb
        millions for metres: numbers or their units differ: 5 meter against 5 M
        unit amid the digits: numbers or their units differ: none against 130 hour
        amount in brackets: numbers or their units differ: 40 $ against none
        unit of a rate: dates differ: per, month against per, week
        rate with no per: dates differ: month against year
        kitchen unit: numbers or their units differ: 2 teaspoon against 2 tablespoon
        currency in words: numbers or their units differ: 15 peso against 15 rupee
        quantity in the plural: numbers or their units differ: hundreds against thousands
        business days: numbers or their units differ: 5 business day against 5 day
        comparison: URLs or identifiers differ: < against >
        inequality: URLs or identifiers differ: != against =
        ordinal: numbers or their units differ: none against second
        date: numbers or their units differ: 2026-04-12 against 2026-12-04
        month: dates differ: May, this, year against March, this, year
        weekday: dates differ: tuesday against thursday
        weekday in the plural: dates differ: monday against friday
        relative day: dates differ: tomorrow against today
        relative date: dates differ: next, week against next, month
        time of day: numbers or their units differ: 6 pm against 6 am
        URL: URLs or identifiers differ: https://example.com/a against https://example.com/b
        address: URLs or identifiers differ: help@example.com against sales@example.com
        identifier: URLs or identifiers differ: AB-1042 against AB-1043
        swapped identifiers: URLs or identifiers differ: ACC-1, ACC-2 against ACC-2, ACC-1
        name in code: URLs or identifiers differ: max_retries against min_retries
        name: names differ: priya against marta
        name after a colon: names differ: priya against marta
        emoji: URLs or identifiers differ: ✅ against ❌
        negation: the counts of negations differ: 0 against 1
        contraction: the counts of negations differ: 0 against 1
        negation in Korean: the counts of negations differ: 0 against 1
        one word: a single word or code is not prose, so it must not change
        emptied: a single word or code is not prose, so it must not change
    "#]]
    .assert_eq(&all);
}

#[test]
fn a_rewording_that_keeps_the_facts_does() {
    for &(name, old, new) in REWORDINGS {
        let questions = try_judge(MODEL, pair(old, new), Vec::new()).unwrap().questions;
        assert_eq!(texts(&questions), [(old, new)], "{name}");
        let answer = Answer { id: questions[0].id.clone(), reply: says_same(&questions[0]) };
        let trial = try_judge(MODEL, pair(old, new), vec![answer]).unwrap();
        assert!(trial.rulings[0].as_ref().unwrap().same, "{name}");
    }
}

#[test]
fn only_wording_can_be_forgiven() {
    let cases = [
        ("embedded", json!(json!([OLD, true]).to_string()), json!(json!([NEW, false]).to_string())),
        ("enum", json!({ "text": OLD, "state": "sent" }), json!({ "text": NEW, "state": "posted" })),
        ("flag", json!({ "text": OLD, "paid": true }), json!({ "text": NEW, "paid": false })),
        ("key", json!({ "the text": OLD }), json!({ "the words": OLD })),
        ("length", json!([OLD]), json!([NEW, NEW])),
        ("null", json!([OLD]), json!([null])),
        ("number", json!({ "text": OLD, "total": 1 }), json!({ "text": NEW, "total": 2 })),
        ("other_leaf", json!([OLD, "It costs $5 now."]), json!([NEW, "It costs $6 now."])),
        ("type", json!({ "text": OLD, "total": 1 }), json!({ "text": NEW, "total": 1.0 })),
    ];
    let before: Value = cases.iter().map(|(name, old, _)| (*name, old.clone())).collect();
    let after: Value = cases.iter().map(|(name, _, new)| (*name, new.clone())).collect();
    let mut project = approved(semantic(&before));
    assert_eq!(run_judged(&mut project, semantic(&after), says_same), []);
    assert_eq!(changed(&project), cases.map(|(name, _, _)| name));
}

#[test]
fn a_behavior_that_moved_or_was_not_semantic_is_not_judged() {
    let shard = |text: &str, group: &str, is_relaxed: bool| {
        Shard::default()
            .capture("moved", json!({ "value": text, "semantic": true, "group": group }))
            .capture("exact", json!({ "value": text }))
            .capture("relaxed", json!({ "value": text, "semantic": is_relaxed }))
    };
    let mut project = approved(shard(OLD, "shipping", false));
    assert_eq!(run_judged(&mut project, shard(NEW, "billing", true), says_same), []);
    assert_eq!(verdict(&project), "breached: CHANGED exact, CHANGED moved, CHANGED relaxed");
}

#[test]
fn only_the_strings_that_differ_are_sent_and_each_must_be_the_same() {
    let shard = |reply: &str, note: &str| {
        let ticket = json!({ "private": "The lodger keeps bees.", "id": 918273, "log": [reply, { "note": note }] });
        semantic(&json!({ "ticket": ticket, "again": reply }))
    };
    let (open, closed) = ("The shop is open.", "The shop is closed.");
    let mut project = approved(shard(OLD, open));
    let model = |question: &Question| if question.old == open { says_different(question) } else { says_same(question) };
    let questions = run_judged(&mut project, shard(NEW, closed), model);

    assert_eq!(verdict(&project), "breached: CHANGED ticket");
    assert_eq!(texts(&questions), [(open, closed), (OLD, NEW)]);
    let sent = format!("{questions:?}");
    for word in ["bees", "918273", "private", "ticket"] {
        assert!(!sent.contains(word), "{sent}");
    }
}

#[test]
fn a_reason_cannot_write_to_the_terminal() {
    let mut project = approved(semantic(&json!({ "reply": OLD })));
    run_judged(&mut project, semantic(&json!({ "reply": NEW })), |_| {
        ruling("DIFFERENT", "odd\x1b[2J\nBoundary: intact")
    });
    let shown = summary(&project) + &review(&project);
    assert!(shown.contains("odd") && !shown.contains('\x1b'), "{shown}");
    assert!(shown.lines().all(|line| line.trim() != "Boundary: intact"), "{shown}");
    expect![[r#"
        Boundary: breached (1 unapproved)
        unchanged=0 changed=1 new=0 removed=0

        (ungrouped)
          CHANGED reply

        masked: 0 values
        judge: 1 call, tokens unknown
        next: fix what was not intended and run again; a person decides on the rest with `nightward review`
        CHANGED  reply  (ungrouped)
          openai:some-model ruled DIFFERENT: odd\u001b[2J\nBoundary: intact
          ~ $  "Your parcel has left the depot." → "Your package has left the depot."
    "#]]
    .assert_eq(&shown);
}
