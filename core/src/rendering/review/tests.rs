use expect_test::{Expect, expect};
use fastrand::Rng;

use super::describe;
use crate::analysis::diff::{Difference, between};
use crate::values::equality::ComparisonRules;
use crate::values::json::generate::edited_pair;
use crate::values::json::{self, Value};

fn diff(old: &Value, new: &Value) -> Vec<Difference> {
    between(old, new, &ComparisonRules::default())
}

#[test]
fn past_the_work_bound_the_diff_is_coarse_and_says_so() {
    let mut rng = Rng::with_seed(7);
    let [old, new]: [Value; 2] = [(); 2].map(|()| (0..40_000).map(|_| rng.u32(..40)).collect());
    let lines = describe::differences(&diff(&old, &new), 10);
    assert!(lines.last().unwrap()[0].text.contains("too costly to align"));
}

#[test]
fn a_display_that_is_cut_still_names_every_differing_path() {
    for seed in 0..1000 {
        let (old, new) = edited_pair(&mut Rng::with_seed(seed));
        let differences = diff(&old, &new);
        let text: String =
            describe::differences(&differences, 1).iter().flatten().map(|span| span.text.as_str()).collect();
        for difference in &differences {
            assert!(
                text.contains(&difference.exact_path()) || text.contains(&difference.pattern()),
                "seed {seed}: {}",
                difference.exact_path()
            );
        }
    }
}

fn check(old: &str, new: &str, expected: Expect) {
    let lines = describe::differences(&diff(&json::parse(old).unwrap(), &json::parse(new).unwrap()), 60);
    expected.assert_eq(
        &lines
            .iter()
            .map(|line| line.iter().map(|span| span.text.as_str()).collect::<String>() + "\n")
            .collect::<String>(),
    );
}

#[test]
fn rows_are_matched_by_the_field_that_identifies_them() {
    check(
        r#"[{"n": 1, "sku": "a", "price": 1}, {"n": 2, "sku": "b", "price": 2}]"#,
        r#"[{"n": 0, "sku": "z", "price": 9}, {"n": 1, "sku": "a", "price": 2}, {"n": 2, "sku": "b", "price": 3}]"#,
        expect![[r#"
            + $[0]  {"n": 0, "price": 9, "sku": "z"}
            ~ $[1].price (sku "a")  1 → 2  (+1)
            ~ $[2].price (sku "b")  2 → 3  (+1)
        "#]],
    );
}

#[test]
fn json_inside_a_string_is_looked_into_and_its_layout_is_not_forgotten() {
    check(
        r#""{\"a\": 1, \"b\": 2}""#,
        r#""{\"a\":1,\"b\":3}""#,
        expect![[r#"
        ~ $  the JSON in this text is laid out differently
            {"a":[- -]1,[- -]"b":[- 2-]{+3+}}
        ~ $(json).b  2 → 3  (+1)
    "#]],
    );
}
