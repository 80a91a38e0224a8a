//! Review depths, `ask_human` and domain maps.

use expect_test::expect;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::{Depth, Document, ReviewOptions};
use nightward_engine_tests::{Project, review_options, text_of};
use serde_json::{Value, json};

use crate::steps::*;

const DEPTHS: [&str; 5] = ["brief", "light", "standard", "detailed", "exhaustive"];
const MAP: &str = r#"+++
group = "billing"

[rules.VAT]
rule = "VAT is 19% of the net price"
code = "shop/tax.py"
intent = "The standard rate"

[rules.ROUND]
rule = "Totals are rounded to cents"

[behaviors]
total = ["VAT", "ROUND"]
+++

Notes for people, which are not read.
"#;
const WITH_RULES: &str = "CHANGED  total  billing
  rule VAT: VAT is 19% of the net price  code: shop/tax.py  intent: The standard rate
  rule ROUND: Totals are rounded to cents  unconfirmed
  ~ $  119 → 121  (+2)
";
const PLAIN: &str = "CHANGED  total  billing\n  ~ $  119 → 121  (+2)\n";

/// A changed behavior in each of five groups. Both are named for the group's depth.
fn one_of_each() -> Project {
    let groups = DEPTHS.map(|depth| format!("review.groups.{depth} = '{depth}'\n"));
    let values = |a: u32, b: u32| -> Value {
        DEPTHS.into_iter().map(|depth| (format!("{depth}/{depth}"), json!({ depth: { "a": a, "b": b } }))).collect()
    };
    let mut project = configured(&groups.concat());
    run(&mut project, &values(1, 1));
    review(&project);
    decide(&project, Decision::ApproveNames(names(&DEPTHS)));
    run(&mut project, &values(2, 3));
    project
}

/// The depth and `ask_human` of each change, by its name.
fn asking(project: &Project) -> Value {
    let entry = |change: &Value| (string(&change["name"]), json!([change["depth"], change["ask_human"]]));
    status(project)["changes"].as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn the_depth_says_when_an_agent_asks_a_person() {
    let expected = json!({
        "brief": ["brief", "at_pr"],
        "light": ["light", "end_of_task"],
        "standard": ["standard", "now"],
        "detailed": ["detailed", "now"],
        "exhaustive": ["exhaustive", "now"],
    });
    assert_eq!(asking(&one_of_each()), expected);
}

#[test]
fn the_depth_says_how_much_is_shown() {
    let project = one_of_each();
    let shown = DEPTHS.map(|depth| review_with(&project, ReviewOptions { max_lines: 1, ..of_group(depth) }));
    expect![[r#"
        brief  1 changed (brief), most at $.brief.a  (brief review)

        only summarized: 1 of 1 change
          `review --depth detailed` shows every line

        CHANGED  light  light
          $.light.a  1 value  1 → 2
          $.light.b  1 value  1 → 3

        only summarized: 1 of 1 change
          `review --depth detailed` shows every line

        CHANGED  standard  standard
          ~ $.standard.b  1 → 3  (+2)
          cut short (--max-lines 0 shows all); the rest, by path:
            $.standard.a  1 value  1 → 2

        only summarized: 1 of 1 change
          `review --depth detailed` shows every line

        CHANGED  detailed  detailed
          ~ $.detailed.a  1 → 2  (+1)
          ~ $.detailed.b  1 → 3  (+2)

        CHANGED  exhaustive  exhaustive
          ~ $.exhaustive.a  1 → 2  (+1)
          ~ $.exhaustive.b  1 → 3  (+2)
    "#]]
    .assert_eq(&shown.join("\n"));

    let raised = review_with(&project, ReviewOptions { depth: Some(Depth::Standard), ..of_name("brief") });
    assert!(raised.contains("~ $.brief.b  1 → 3  (+2)"), "{raised}");
    let lowered = review_with(&project, ReviewOptions { depth: Some(Depth::Brief), ..of_name("detailed") });
    assert_eq!(lowered, shown[3]);
}

#[test]
fn an_exhaustive_group_is_approved_only_by_name() {
    let project = one_of_each();
    review(&project);
    expect![[r#"
        approved brief (5e2c3cc9)
        approved detailed (f65e4b88)
        approved light (634d2814)
        approved standard (01f7f9f2)
        the review only summarized 2 of 4 approved values; the store's files show them whole
        left as reviewed exhaustively: exhaustive; to approve one, name it: nightward approve exhaustive
    "#]]
    .assert_eq(&decide(&project, Decision::ApproveAll));
    decide(&project, Decision::ApproveGroups(names(&["exhaustive"])));
    assert_eq!(verdict(&project), "breached: CHANGED exhaustive");
    decide(&project, approval("exhaustive"));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn new_and_removed_behaviors_are_shown_even_at_the_least_depth() {
    let project = moved_under("review.default = 'brief'", &json!({ "gone": "x" }), &json!({ "came": [1] }));
    assert_eq!(asking(&project), json!({ "came": ["standard", "now"], "gone": ["standard", "now"] }));
    expect![[r#"
        NEW  came  (ungrouped)
          + [1]

        REMOVED  gone  (ungrouped)
          - "x"
    "#]]
    .assert_eq(&review(&project));
}

#[test]
fn a_light_review_of_many_changes_is_no_longer_than_a_standard_one() {
    let totals =
        |more: u32| -> Value { (0..100u32).map(|i| (format!("o{i}"), json!({ "total": i + more }))).collect() };
    let project = moved_under("review.default = 'light'", &totals(0), &totals(1));
    let light = review(&project);
    let standard = review_with(&project, ReviewOptions { depth: Some(Depth::Standard), ..review_options() });
    assert!(light.lines().count() <= standard.lines().count());
    expect![[r#"
        Causes
          334cd1bf  $.total  changed by +1
            100 values in 100 behaviors, for example:
            o0  ~ $.total  0 → 1  (+1)

        100 changed behaviors covered above  o0, o1, o10, o11, o12, o13 and 94 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    "#]]
    .assert_eq(&light);
}

fn billed() -> Project {
    moved(&json!({ "billing/total": 119 }), &json!({ "billing/total": 121 }))
}

/// Decodes the file leniently, as hosts do.
fn map(name: &str, bytes: impl AsRef<[u8]>) -> Document {
    Document { path: format!("docs/nightward-domain/{name}"), text: String::from_utf8_lossy(bytes.as_ref()).into() }
}

/// The review and its warnings.
fn review_beside(project: &Project, domain_maps: Vec<Document>, depth: Option<Depth>) -> (String, Vec<String>) {
    let display = project.inspect().unwrap().review(&ReviewOptions { domain_maps, depth, ..review_options() }).unwrap();
    (text_of(&display.lines).trim_start().to_owned(), display.warnings)
}

#[test]
fn domain_rules_stand_beside_a_detailed_diff() {
    let project = billed();
    for text in [MAP.to_owned(), MAP.replace('\n', "\r\n"), format!("\u{feff}{MAP}")] {
        for (depth, expected) in [(Some(Depth::Detailed), WITH_RULES), (None, PLAIN)] {
            let (shown, warnings) = review_beside(&project, vec![map("billing.md", &text)], depth);
            assert_eq!(shown, expected);
            assert!(warnings.is_empty(), "{warnings:?}");
        }
    }
}

#[test]
fn a_broken_map_warns_and_the_others_still_count() {
    let project = billed();
    let cases: [(&[u8], &str); 6] = [
        (b"+++\n[rules.VAT\n+++\n", "unclosed table"),
        (b"+++\n[rules.VAT]\n", "no closing +++"),
        (b"+++\n[rules.VAT]\ncode = \"tax.py\"\n+++\n", "missing field `rule`"),
        (b"+++\n[behaviors]\ntotal = \"NIL\"\n+++\n", "names the rule NIL"),
        (b"+++\n\xff\n+++\n", "not UTF-8"),
        (b"\xff\xfe+\0+\0+\0\n\0+\0+\0+\0\n\0", "not UTF-8"),
    ];
    let mut all = String::new();
    for (content, problem) in cases {
        let maps = vec![map("billing.md", MAP), map("broken.md", content)];
        let (shown, warnings) = review_beside(&project, maps, Some(Depth::Detailed));
        assert_eq!(shown, WITH_RULES);
        assert_eq!(warnings.len(), 1, "{warnings:?}");
        assert!(warnings[0].starts_with("domain map docs/nightward-domain/broken.md"), "{warnings:?}");
        assert!(warnings[0].contains(problem), "{warnings:?}");
        all += &format!("{}\n", warnings[0]);
    }
    expect![[r#"
        domain map docs/nightward-domain/broken.md was left out: line 2: unclosed table, expected `]`
        domain map docs/nightward-domain/broken.md was left out: its front matter has no closing +++
        domain map docs/nightward-domain/broken.md was left out: line 2: missing field `rule`
        domain map docs/nightward-domain/broken.md: `total` names the rule NIL, which the file does not define
        domain map docs/nightward-domain/broken.md was left out: it is not UTF-8 text
        domain map docs/nightward-domain/broken.md was left out: it is not UTF-8 text
    "#]]
    .assert_eq(&all);
}

#[test]
fn a_rejected_change_is_shown_with_its_domain_rules() {
    let project = billed();
    assert_eq!(
        review_with(&project, ReviewOptions { domain_maps: vec![map("billing.md", MAP)], ..review_options() }),
        PLAIN
    );
    decide(&project, rejection("total", None));
    let (shown, _) = review_beside(&project, vec![map("billing.md", MAP)], None);
    assert!(shown.lines().skip(2).eq(WITH_RULES.lines().skip(1)), "{shown}");
    expect![[r#"
        CHANGED  total  billing
          rejected by the reviewer
          rule VAT: VAT is 19% of the net price  code: shop/tax.py  intent: The standard rate
          rule ROUND: Totals are rounded to cents  unconfirmed
          ~ $  119 → 121  (+2)
    "#]]
    .assert_eq(&shown);
}
