use fastrand::Rng;

use super::{Recipe, Substitution};
use crate::base::error::ErrorKind;
use crate::values::json::{self, Value};
use crate::values::rule::{Rule, RuleSpec};

fn normalize(rules: &str, value: &str) -> String {
    let rules = Rule::compile_all(&serde_json::from_str::<Vec<RuleSpec>>(rules).unwrap()).unwrap();
    json::compact(&Recipe { scrub: true, rules: rules.iter().collect(), ..Recipe::default() }.apply(value).unwrap().0)
}

#[test]
fn a_default_mask_never_starts_inside_an_escape() {
    let text = r#""\b1234567-e89b-12d3-a456-426614174000""#;
    assert_eq!(normalize("[]", text), text);
}

#[test]
fn numbered_ids_keep_references_guarded() {
    let rules = r#"[{"path": "$..id", "number": true}, {"path": "$..owner", "number": true}]"#;
    let owned_by = |owner| normalize(rules, &format!(r#"{{"a": [{{"id": "x"}}, {{"id": "y"}}], "owner": "{owner}"}}"#));
    assert_eq!(owned_by("x"), r#"{"a":[{"id":"<ID 1>"},{"id":"<ID 2>"}],"owner":"<ID 1>"}"#);
    assert_eq!(owned_by("y"), r#"{"a":[{"id":"<ID 1>"},{"id":"<ID 2>"}],"owner":"<ID 2>"}"#);
}

#[test]
fn neither_the_ids_nor_the_order_of_unordered_rows_show_in_the_payload() {
    let rules = r#"[{"path": "$.*", "unordered": true}, {"path": "$.*[*]['id','user']", "number": true}]"#;
    for seed in 0..300 {
        let mut structure = Rng::with_seed(seed);
        let tiers: Vec<_> = (0..6).map(|_| structure.u32(..2)).collect();
        let orders: Vec<_> = (0..8).map(|_| (structure.usize(..6), structure.u32(..2))).collect();
        let capture = |run| {
            let mut rng = Rng::with_seed(seed * 10 + run);
            let ids: Vec<_> = tiers.iter().map(|_| rng.u64(..)).collect();
            let mut users: Vec<Value> =
                ids.iter().zip(&tiers).map(|(id, tier)| serde_json::json!({"id": id, "tier": tier})).collect();
            let mut orders: Vec<Value> =
                orders.iter().map(|&(user, size)| serde_json::json!({"user": ids[user], "size": size})).collect();
            rng.shuffle(&mut users);
            rng.shuffle(&mut orders);
            normalize(rules, &serde_json::json!({"orders": orders, "users": users}).to_string())
        };
        assert_eq!(capture(1), capture(2), "seed {seed}");
    }
}

#[test]
fn patterns_mean_what_they_mean_in_python() {
    let cases = [
        (r"(?<=id=)\d+", "N", "id=12 n=3", "id=N n=3"),
        (r"(?P<a>x)(y)", r"\2\g<a>\g<0>", "xy", "yxxy"),
        (r"(a)\1", r"\n", "aa", "\n"),
        ("x*", "-", "abxd", "-a-b--d-"),
        ("a{,2}", "-", "aaa", "---"),
        ("{a}", "-", "{a}", "-"),
        (r"\<b\>", "-", "<b> b", "- b"),
        ("[[&&~~]", "-", "[&~a", "---a"),
        ("[]a-]", "x", "]a-b", "xxxb"),
        (r"(?x) a \  b # comment", "-", "a b", "-"),
        (r"(?a)\w+", "-", "aé", "-é"),
        (r"b\Z", "-", "bb", "b-"),
        (r"[\x61-\u0063]", "-", "abcd", "---d"),
        (r"(?P<open><)?b(?(open)>|a)", "-", "<b> ba", "- -"),
        (r"(<)?b(?(1)>|a)", "-", "<b> ba", "- -"),
        (r"\be\b", "-", "e\u{301}", "-\u{301}"),
    ];
    for (pattern, template, text, expected) in cases {
        assert_eq!(
            Substitution::compile(pattern, template).unwrap().apply(text).unwrap().unwrap().0,
            expected,
            "{pattern}"
        );
    }
}

#[test]
fn a_pattern_that_backtracks_without_end_is_stopped() {
    let error =
        Substitution::compile(r"^(a|aa)+\1b(?<=c)", "").unwrap().apply(&format!("{}b", "a".repeat(80))).unwrap_err();
    assert_eq!(error.kind, ErrorKind::BadRule);
}
