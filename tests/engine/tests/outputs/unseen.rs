//! Whatever bears on a decision reaches the reader, in every form of review.

use expect_test::expect;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::ReviewOptions;
use nightward_engine_tests::{Project, review_options};
use serde_json::{Value, json};

use crate::steps::*;

/// The usual review, the summary, the unified form and the one with no limit on its lines.
fn every_review(project: &Project) -> [String; 4] {
    let usual = review_options;
    [
        usual(),
        ReviewOptions { summary: true, ..usual() },
        ReviewOptions { unified: true, ..usual() },
        ReviewOptions { max_lines: 0, ..usual() },
    ]
    .map(|options| review_with(&project.copy(), options))
}

#[track_caller]
fn assert_every_review_has(project: &Project, words: &str) {
    for text in every_review(project) {
        assert!(text.contains(words), "no {words} in:\n{text}");
    }
}

#[test]
fn a_small_value_that_changes_its_sign_is_no_member_of_a_ratio() {
    let prices = |factor: f64, odd: f64| -> Value {
        let scaled =
            (1..=12).map(|n| (format!("item{n:02}"), json!({ "price": (f64::from(n * 700) * factor).round() / 10.0 })));
        scaled.chain([("odd".into(), json!({ "price": odd }))]).collect()
    };
    let project = moved(&prices(1.0, 0.07), &prices(1.1, -0.05));
    assert_every_review_has(&project, "-0.05");
    expect![[r#"
        Outliers  1 difference in no cause
          odd  ~ $.price  0.07 → -0.05  (-0.12)  breaks cause 3ba558db

        Causes
          3ba558db  $.price  multiplied by 1.1
            12 values in 12 behaviors, for example:
            item01  ~ $.price  70.0 → 77.0  (+7)

        13 changed behaviors covered above  item01, item02, item03, item04, item05, item06 and 7 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    "#]]
    .assert_eq(&review(&project));
}

#[test]
fn a_cause_over_many_keys_names_each() {
    let keys: Vec<String> = ('a'..='k').map(|letter| format!("beta_{letter}")).chain(["is_admin".into()]).collect();
    let users = |is_on: bool| -> Value {
        let flags = |own: &String| keys.iter().map(|key| (key.clone(), json!(is_on && key == own))).collect::<Value>();
        keys.iter().enumerate().map(|(index, own)| (format!("user{index:02}"), flags(own))).collect()
    };
    let project = moved(&users(false), &users(true));
    assert_every_review_has(&project, "is_admin");
    expect![[r#"
        Causes
          0e23ef88  $.*  false → true
            12 values in 12 behaviors, for example:
            user00  ~ $.beta_a  false → true
            * is beta_a, beta_b, beta_c, beta_d, beta_e, beta_f, beta_g, beta_h, beta_i, beta_j, beta_k, is_admin

        12 changed behaviors covered above  user00, user01, user02, user03, user04, user05 and 6 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    "#]]
    .assert_eq(&review(&project));
}

#[test]
fn a_cause_that_adds_various_objects_names_their_fields() {
    let users = |user: fn(u32) -> Value| (0..8).map(|id| (format!("u{id}"), user(id))).collect();
    let with_account = |id| match id {
        6 => json!({ "id": id, "account": { "login": id, "password": "hunter2" } }),
        _ => json!({ "id": id, "account": { "login": id } }),
    };
    let project = moved(&users(|id| json!({ "id": id })), &users(with_account));
    assert_every_review_has(&project, "password");
    assert!(review(&project).contains("only summarized: 7 of 8"));
}

#[test]
fn an_outlier_that_is_cut_short_counts_as_summarized() {
    let values = |version: u32| -> Value {
        let mail: String = (0..10).map(|n| format!("Section {n}\npay {}\n", n * version)).collect();
        (0..8).map(|n| (format!("o{n}"), json!({ "v": version }))).chain([("mail".into(), json!(mail))]).collect()
    };
    let project = moved(&values(1), &values(2));
    assert!(review(&project).contains("only summarized: 1 of 9"));
    assert!(decide(&project, Decision::ApproveAll).contains("only summarized 1 of 9"));
}

#[test]
fn a_guessed_rename_shows_its_value() {
    let project = moved(
        &json!({ "owner_may_read": "GRANTED", "other": 1 }),
        &json!({ "guest_may_delete": "GRANTED", "other": 1 }),
    );
    assert_every_review_has(&project, "GRANTED");
    expect![[r#"
        RENAMED  owner_may_read → guest_may_delete  (ungrouped)
          likely a rename of `owner_may_read`, with the same value
          + "GRANTED"
          a rename is accepted once the new name is approved and the old one removed
    "#]]
    .assert_eq(&review(&project));
}

#[test]
fn a_value_that_becomes_semantic_says_so() {
    let mut project = Project::default();
    approve(&mut project, &json!({ "reply": "You owe 30." }));
    run_shard(&mut project, semantic(&json!({ "reply": "You owe 30." })));
    assert_every_review_has(&project, "semantic");
}

#[test]
fn another_group_or_name_does_not_shed_the_depth() {
    let config = "[review]\ngroups = { billing = \"exhaustive\", layout = \"brief\" }";
    for after in [json!({ "layout/fee": { "cents": -999 } }), json!({ "layout/charge": { "cents": 100 } })] {
        let mut project = configured(config);
        approve(&mut project, &json!({ "billing/fee": { "cents": 100 } }));
        decide(&project, approval("fee"));
        run(&mut project, &after);
        let text = review(&project);
        let (label, value) = after.as_object().unwrap().iter().next().unwrap();
        assert!(text.contains(&value["cents"].to_string()), "{text}");
        let _ = project.decide(&[Decision::ApproveAll]);
        assert!(changed(&project).iter().any(|name| label.ends_with(name)), "{label} was approved in bulk");
    }
}

#[test]
fn another_group_or_name_does_not_shed_a_rejection() {
    for label in ["other/fee", "charge"] {
        let mut project = moved(&json!({ "fee": { "cents": 100 } }), &json!({ "fee": { "cents": -999 } }));
        project.review().unwrap();
        decide(&project, rejection("fee", Some("a fee is never negative")));
        run(&mut project, &json!({ label: { "cents": -999 } }));
        assert_every_review_has(&project, "a fee is never negative");
        project.review().unwrap();
        let _ = project.decide(&[Decision::ApproveAll]);
        assert!(!payloads(&project).to_string().contains("-999"), "{label} was approved in bulk");
    }
}

#[test]
fn a_review_and_its_approval_say_how_much_was_only_summarized() {
    let order = |n: u32| -> Value { (0..40).map(|field| (format!("field{field:02}"), json!(n * field))).collect() };
    let mut project = Project::default();
    run(&mut project, &(0..69).map(|n| (format!("order{n:02}"), order(n))).collect());
    let (shown, approved) = (review(&project), decide(&project, Decision::ApproveAll));
    assert!(shown.contains("only summarized") && approved.contains("only summarized"), "{shown}{approved}");
    expect![[r#"
        69 new behaviors of one shape  order00, order01, order02, order03, order04, order05 and 63 more
          such as order00: {"field00": 0, "field01": 0, "field02": 0, "field03": 0, "field04": 0, "field05": 0, "field06": 0, "field07": 0, "field08": 0, "field09": 0, "field10": 0, "field11": 0, "field12": 0, "field13": 0, "fi…
          $.field00  69 values  0 ×69
          $.field01  69 values  0, 1, … (from 0 to 68)
          $.field02  69 values  0, 10, … (from 0 to 136)
          $.field03  69 values  0, 102, … (from 0 to 204)
          $.field04  69 values  0, 100, … (from 0 to 272)
          $.field05  69 values  0, 10, … (from 0 to 340)
          $.field06  69 values  0, 102, … (from 0 to 408)
          $.field07  69 values  0, 105, … (from 0 to 476)
          $.field08  69 values  0, 104, … (from 0 to 544)
          $.field09  69 values  0, 108, … (from 0 to 612)
          $.field10  69 values  0, 10, … (from 0 to 680)
          $.field11  69 values  0, 11, … (from 0 to 748)
          $.field12  69 values  0, 108, … (from 0 to 816)
          $.field13  69 values  0, 104, … (from 0 to 884)
          $.field14  69 values  0, 112, … (from 0 to 952)
          $.field15  69 values  0, 1005, … (from 0 to 1020)
          $.field16  69 values  0, 1008, … (from 0 to 1088)
          $.field17  69 values  0, 1003, … (from 0 to 1156)
          $.field18  69 values  0, 1008, … (from 0 to 1224)
          $.field19  69 values  0, 1007, … (from 0 to 1292)
          $.field20  69 values  0, 100, … (from 0 to 1360)
          $.field21  69 values  0, 1008, … (from 0 to 1428)
          $.field22  69 values  0, 1012, … (from 0 to 1496)
          $.field23  69 values  0, 1012, … (from 0 to 1564)
          $.field24  69 values  0, 1008, … (from 0 to 1632)
          $.field25  69 values  0, 100, … (from 0 to 1700)
          $.field26  69 values  0, 1014, … (from 0 to 1768)
          $.field27  69 values  0, 1026, … (from 0 to 1836)
          $.field28  69 values  0, 1008, … (from 0 to 1904)
          $.field29  69 values  0, 1015, … (from 0 to 1972)
          $.field30  69 values  0, 1020, … (from 0 to 2040)
          $.field31  69 values  0, 1023, … (from 0 to 2108)
          $.field32  69 values  0, 1024, … (from 0 to 2176)
          $.field33  69 values  0, 1023, … (from 0 to 2244)
          $.field34  69 values  0, 102, … (from 0 to 2312)
          $.field35  69 values  0, 1015, … (from 0 to 2380)
          $.field36  69 values  0, 1008, … (from 0 to 2448)
          $.field37  69 values  0, 1036, … (from 0 to 2516)
          $.field38  69 values  0, 1026, … (from 0 to 2584)
          $.field39  69 values  0, 1014, … (from 0 to 2652)

        POLICY  :policy  (policy)
          the rules for which differences do not count; the next approval pins them, and from then on a change to them needs approval
            timestamps and UUIDs in text are masked by default

        only summarized: 69 of 69 changes, with 2898 lines of new values
          `review --depth detailed` shows every line
    "#]].assert_eq(&shown);
    expect![[r#"
        pinned the policy
        approved order00 (79b55fbc)
        approved order01 (39c2409b)
        approved order02 (11d16540)
        approved order03 (8d7a995d)
        approved order04 (e155b67e)
        approved order05 (6f6c8700)
        approved order06 (2294b203)
        approved order07 (9fe66ece)
        approved order08 (bc57ad86)
        approved order09 (fd293839)
        approved order10 (20f1690d)
        approved order11 (30ce9900)
        approved order12 (d1694f17)
        approved order13 (1081a5a4)
        approved order14 (50b8869f)
        approved order15 (a4ee1208)
        approved order16 (583ddb3b)
        approved order17 (f14a7863)
        approved order18 (de97ca8a)
        approved order19 (cdbd0c6d)
        approved order20 (165a28a3)
        approved order21 (0db310e1)
        approved order22 (446eef3e)
        approved order23 (86066ca0)
        approved order24 (077c3fce)
        approved order25 (c350f98c)
        approved order26 (e9c1dca1)
        approved order27 (6c67a95b)
        approved order28 (3505e33d)
        and 40 more
        the review only summarized 69 of 69 approved values; the store's files show them whole
    "#]]
    .assert_eq(&approved);
}
