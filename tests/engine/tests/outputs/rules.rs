//! Each rule quiets what it is asked to and nothing else, in whatever order rules are written.

use expect_test::expect;
use fastrand::Rng;
use nightward_core::api::capture::CodeAction;
use nightward_core::api::decide::Decision;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{Project, Shard};
use serde_json::{Value, json};

use crate::steps::*;

const STAMP: &str = "2024-01-02T03:04:05";
const NEAR: &str = "tolerance = { abs = 0.01 }";

/// Each rule is the inside of a TOML table.
fn config(rules: &[impl AsRef<str>]) -> String {
    let tables: Vec<String> = rules.iter().map(|rule| format!("  {{ {} }},\n", rule.as_ref())).collect();
    format!("rule = [\n{}]\n", tables.concat())
}

fn uuid_text(number: u64) -> String {
    format!("0a1b2c3d-0000-4000-8000-{number:012x}")
}

fn uuid(number: u64) -> Value {
    json!({ "!uuid": uuid_text(number) })
}

fn rows(first_id: u32, second_id: u32) -> Value {
    json!([{ "id": first_id, "n": "a" }, { "id": second_id, "n": "b" }])
}

struct Case {
    name: &'static str,
    rules: &'static [&'static str],
    approved: Value,
    same: Value,
    different: Value,
}

fn masking_cases() -> Vec<Case> {
    let (a, b) = (uuid_text(10), uuid_text(11));
    vec![
        Case {
            name: "siblings",
            rules: &["path = '$.u.id', mask = true"],
            approved: json!({ "u": { "id": 5, "role": "a" } }),
            same: json!({ "u": { "id": 6, "role": "a" } }),
            different: json!({ "u": { "id": 5, "role": "b" } }),
        },
        Case {
            name: "length",
            rules: &["path = '$.rows[*].seq', mask = true"],
            approved: json!({ "rows": [{ "seq": 8 }, { "seq": 9 }] }),
            same: json!({ "rows": [{ "seq": 1 }, { "seq": 2 }] }),
            different: json!({ "rows": [{ "seq": 8 }] }),
        },
        Case {
            name: "presence",
            rules: &["path = '$..at', mask = '<AT>'"],
            approved: json!([{ "at": 1 }]),
            same: json!([{ "at": { "!unsupported": "an object has no state" } }]),
            different: json!([{}]),
        },
        Case {
            name: "filter",
            rules: &[r#"path = '$[?@.n == "a"].id', mask = true"#],
            approved: rows(1, 2),
            same: rows(7, 2),
            different: rows(1, 7),
        },
        Case {
            name: "pattern",
            rules: &[r"mask = '<N>', pattern = '(?<=job-)\d+'"],
            approved: json!(["job-1 of 5"]),
            same: json!(["job-22 of 5"]),
            different: json!(["job-1 of 6"]),
        },
        Case {
            name: "references",
            rules: &["path = '$.users[*].id', number = true", "path = '$.owner', number = true"],
            approved: json!({ "users": [{ "id": a }, { "id": b }], "owner": b }),
            same: json!({ "users": [{ "id": b }, { "id": a }], "owner": a }),
            different: json!({ "users": [{ "id": a }, { "id": b }], "owner": a }),
        },
        Case {
            name: "lost id",
            rules: &["path = '$[*]', number = true"],
            approved: json!([uuid(1)]),
            same: json!([uuid(2)]),
            different: json!([null]),
        },
        Case {
            name: "id keys",
            rules: &[r#"path = "$['!map'][*][0]", number = true"#],
            approved: json!({ "!map": [[uuid(1), 5], [uuid(2), 7]] }),
            same: json!({ "!map": [[uuid(3), 7], [uuid(4), 5]] }),
            different: json!({ "!map": [[uuid(5), 5], [uuid(6), 8]] }),
        },
        Case {
            name: "keep",
            rules: &["path = '$.due', keep = true"],
            approved: json!({ "due": STAMP, "now": STAMP }),
            same: json!({ "due": STAMP, "now": "2030-01-01T00:00:00" }),
            different: json!({ "due": "2024-01-29T03:04:05", "now": STAMP }),
        },
        Case {
            name: "filter on a masked field",
            rules: &[r#"path = '$[?@.n == "a"].id', number = true"#, "path = '$[*].n', mask = true"],
            approved: rows(1, 2),
            same: rows(7, 2),
            different: rows(1, 7),
        },
        Case {
            name: "two masks",
            rules: &["path = '$[0]', mask = 'x'", "path = '$[0]', mask = 'y'"],
            approved: json!([1]),
            same: json!([2]),
            different: json!([]),
        },
    ]
}

fn ordering_cases() -> Vec<Case> {
    let reversed = json!([{ "id": 2, "n": "b" }, { "id": 1, "n": "a" }]);
    vec![
        Case {
            name: "duplicates",
            rules: &["unordered = true"],
            approved: json!([1, 1, 2]),
            same: json!([2, 1, 1]),
            different: json!([1, 2, 2]),
        },
        Case {
            name: "inner order",
            rules: &["unordered = true"],
            approved: json!([[1, 2], [3]]),
            same: json!([[3], [1, 2]]),
            different: json!([[2, 1], [3]]),
        },
        Case {
            name: "key",
            rules: &["key = 'id'"],
            approved: rows(1, 2),
            same: rows(1, 2),
            different: reversed.clone(),
        },
        Case {
            name: "key in any order",
            rules: &["key = 'id', unordered = true"],
            approved: rows(1, 2),
            same: reversed,
            different: json!([{ "id": 1, "n": "a" }]),
        },
        Case {
            name: "mask, then sort",
            rules: &["unordered = true", "path = '$[*].id', mask = true"],
            approved: rows(1, 2),
            same: json!([{ "id": 1, "n": "b" }, { "id": 2, "n": "a" }]),
            different: json!([{ "id": 1, "n": "a" }, { "id": 2, "n": "a" }]),
        },
        Case {
            name: "sort, then number",
            rules: &["path = '$[*].id', number = true", "unordered = true"],
            approved: json!([{ "id": uuid(1), "n": 1 }, { "id": uuid(2), "n": 2 }]),
            same: json!([{ "id": uuid(3), "n": 2 }, { "id": uuid(4), "n": 1 }]),
            different: json!([{ "id": uuid(1), "n": 1 }, { "id": uuid(1), "n": 2 }]),
        },
        Case {
            name: "noise in the sort",
            rules: &[NEAR, "unordered = true"],
            approved: json!([[1.0, "a"], [1.001, "b"]]),
            same: json!([[1.001, "a"], [1.0, "b"]]),
            different: json!([[1.0, "a"], [1.001, "a"]]),
        },
        Case {
            name: "noise in the sort of numbered rows",
            rules: &[NEAR, "unordered = true", "path = '$[*].id', number = true"],
            approved: json!([{ "amount": 1.0, "id": 5, "n": "a" }, { "amount": 1.001, "id": 6, "n": "b" }]),
            same: json!([{ "amount": 1.001, "id": 5, "n": "a" }, { "amount": 1.0, "id": 6, "n": "b" }]),
            different: json!([{ "amount": 1.0, "id": 5, "n": "a" }, { "amount": 1.001, "id": 5, "n": "b" }]),
        },
    ]
}

fn tolerance_cases() -> Vec<Case> {
    let (nan, infinity) = (json!({ "!float": "nan" }), json!({ "!float": "inf" }));
    vec![
        Case {
            name: "abs",
            rules: &[NEAR],
            approved: json!({ "v": 0.3 }),
            same: json!({ "v": 0.1 + 0.2 }),
            different: json!({ "v": 0.32 }),
        },
        Case {
            name: "rel",
            rules: &["tolerance = { rel = 0.01 }"],
            approved: json!([1e6, 1.0]),
            same: json!([1.005e6, 1.0]),
            different: json!([1e6, 1.02]),
        },
        Case {
            name: "only there",
            rules: &["path = '$[0]', tolerance = { abs = 0.01 }"],
            approved: json!([1.0, 1.0]),
            same: json!([1.001, 1.0]),
            different: json!([1.0, 1.001]),
        },
        Case {
            name: "nearest",
            rules: &[NEAR, "path = '$[1]', tolerance = {}"],
            approved: json!([1.0, 1.0]),
            same: json!([1.001, 1.0]),
            different: json!([1, 1.001]),
        },
        Case {
            name: "decimal",
            rules: &[NEAR],
            approved: json!({ "!decimal": "1.50" }),
            same: json!({ "!decimal": "1.501" }),
            different: json!(1.5),
        },
        Case { name: "integer", rules: &[NEAR], approved: json!(7), same: json!(7.0), different: json!("7") },
        Case {
            name: "big",
            rules: &[NEAR],
            approved: parsed("18446744073709551616"),
            same: parsed("18446744073709551616"),
            different: parsed("18446744073709551617"),
        },
        Case { name: "nan or zero", rules: &[NEAR], approved: nan.clone(), same: nan.clone(), different: json!(0.0) },
        Case { name: "nan or null", rules: &[NEAR], approved: nan.clone(), same: nan, different: json!(null) },
        Case {
            name: "infinity",
            rules: &["tolerance = { rel = 1 }"],
            approved: infinity.clone(),
            same: infinity,
            different: json!(1e308),
        },
    ]
}

fn cases() -> Vec<Case> {
    masking_cases().into_iter().chain(ordering_cases()).chain(tolerance_cases()).collect()
}

fn all_rules() -> Vec<String> {
    let mut rules = Vec::new();
    for case in cases() {
        rules.extend(case.rules.iter().map(|rule| format!("behaviors = '{}', {rule}", case.name)));
    }
    rules
}

/// One behavior for each case.
fn column(pick: fn(Case) -> Value) -> Value {
    cases().into_iter().map(|case| (case.name, pick(case))).collect()
}

#[test]
fn rules_quiet_their_noise_in_any_order() {
    let mut project = configured(&config(&all_rules()));
    approve(&mut project, &column(|case| case.approved));
    let (mut reversed, mut shuffled) = (all_rules(), all_rules());
    reversed.reverse();
    Rng::with_seed(1).shuffle(&mut shuffled);
    for rules in [all_rules(), reversed, shuffled] {
        project.write("nightward.toml", config(&rules));
        run(&mut project, &column(|case| case.same));
        assert_eq!(verdict(&project), "intact");
    }
}

#[test]
fn rules_hide_nothing_else() {
    let project = moved_under(&config(&all_rules()), &column(|case| case.approved), &column(|case| case.different));
    let mut all: Vec<&str> = cases().iter().map(|case| case.name).collect();
    all.sort();
    assert_eq!(changed(&project), all);
    assert_eq!(project.inspect().unwrap().verdict().counts.changed as usize, all.len());
    expect![[r#"
        CHANGED  siblings  (ungrouped)
          ~ $.u.role  "a" → "b"
    "#]]
    .assert_eq(&review_with(&project, of_name("siblings")));

    let stored = payloads(&project);
    assert_eq!(stored["length"], json!({ "rows": [{ "seq": "<MASKED>" }, { "seq": "<MASKED>" }] }));
    assert_eq!(stored["references"], json!({ "owner": "<ID 1>", "users": [{ "id": "<ID 2>" }, { "id": "<ID 1>" }] }));
    assert_eq!(stored["keep"], json!({ "due": STAMP, "now": "<TIMESTAMP>" }));
}

/// There are two labels only, so that many records look alike.
#[derive(Clone)]
struct Node {
    label: &'static str,
    parent: Option<usize>,
}

/// One of the nodes before `index`, or none.
fn any_parent(index: usize, rng: &mut Rng) -> Option<usize> {
    rng.usize(0..=index).checked_sub(1)
}

fn forest(rng: &mut Rng) -> Vec<Node> {
    let size = rng.usize(2..10);
    (0..size).map(|index| Node { label: if rng.bool() { "a" } else { "b" }, parent: any_parent(index, rng) }).collect()
}

/// Equal exactly for forests that differ only in their ids and their order.
fn shape(nodes: &[Node], parent: Option<usize>) -> String {
    let mut children = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        if node.parent == parent {
            children.push(format!("{}({})", node.label, shape(nodes, Some(index))));
        }
    }
    children.sort();
    children.concat()
}

/// Each forest as a list of records, with new ids and in a new order.
fn as_records(forests: &[Vec<Node>], rng: &mut Rng) -> Value {
    let mut values = json!({});
    for (index, nodes) in forests.iter().enumerate() {
        let ids: Vec<String> = nodes.iter().map(|_| uuid_text(rng.u64(0..1 << 48))).collect();
        let mut records = Vec::new();
        for (node, id) in nodes.iter().zip(&ids) {
            let parent = node.parent.map(|parent| &ids[parent]);
            records.push(json!({ "id": id, "label": node.label, "parent": parent }));
        }
        rng.shuffle(&mut records);
        values[format!("forest{index:03}")] = json!(records);
    }
    values
}

#[test]
fn unordered_numbered_records_change_exactly_when_their_references_do() {
    let mut rng = Rng::with_seed(4);
    let approved: Vec<Vec<Node>> = (0..400).map(|_| forest(&mut rng)).collect();
    let mut rewired = approved.clone();
    let mut different = Vec::new();
    for (index, nodes) in rewired.iter_mut().enumerate() {
        let last = nodes.len() - 1;
        nodes[last].parent = any_parent(last, &mut rng);
        if shape(nodes, None) != shape(&approved[index], None) {
            different.push(format!("forest{index:03}"));
        }
    }
    assert!((100..350).contains(&different.len()));

    let mut project = configured(&config(&[r#"path = "$[*]['id', 'parent']", number = true"#, "unordered = true"]));
    approve(&mut project, &as_records(&approved, &mut rng));
    run(&mut project, &as_records(&approved, &mut rng));
    assert_eq!(verdict(&project), "intact");
    run(&mut project, &as_records(&rewired, &mut rng));
    assert_eq!(changed(&project), different);
}

#[test]
fn rules_are_chosen_by_glob_and_group() {
    let mut project = configured(&config(&[
        "behaviors = ['tax[*]', 'f?e'], mask = true",
        "group = 'g', mask = true",
        "behaviors = 'both*', group = 'h', mask = true",
    ]));
    let shard = exact(&json!({ "tax[de]": 1, "taxi": 1, "fee": 1, "g/x": 1, "h/y": 1, "h/both": 1 }));
    approve_shard(&mut project, shard.capture("tax[raw]", json!({ "value": 1, "scrub": false })));
    let expected = json!({
        "both": "<MASKED>",
        "fee": "<MASKED>",
        "tax[de]": "<MASKED>",
        "x": "<MASKED>",
        "tax[raw]": 1,
        "taxi": 1,
        "y": 1,
    });
    assert_eq!(payloads(&project), expected);
}

#[test]
fn a_key_makes_the_diff_follow_items() {
    let before = json!({ "cart": [{ "sku": "a", "n": 1 }, { "sku": "b", "n": 2 }] });
    let project = moved_under(&config(&["key = 'sku'"]), &before, &json!({ "cart": [{ "sku": "b", "n": 3 }] }));
    expect![[r#"
        CHANGED  cart  (ungrouped)
          - $[0]  {"n": 1, "sku": "a"}
          ~ $[0].n (sku "b")  2 → 3  (+1)
    "#]]
    .assert_eq(&review(&project));
}

#[test]
fn masks_are_counted_and_named_and_an_idle_rule_is_reported() {
    let mut project = configured(&config(&["path = '$.rows[*].seq', mask = true", "path = '$.typo', mask = true"]));
    let behaviors = [
        behavior("test_app.py", "a", json!({ "rows": [{ "seq": 1 }, { "seq": 2 }], "at": STAMP })),
        behavior("test_app.py", "b", json!(1)),
    ];
    let shard = recorded(&project, &[code_rule("conftest.py", 2, pattern("absent", "x"))], &behaviors);
    run_shard(&mut project, shard);

    let said = summary(&project);
    let notes: Vec<&str> =
        said.lines().filter(|line| line.starts_with("masked") || line.starts_with("a rule")).collect();
    assert_eq!(
        notes,
        [
            "masked: 3 values in 1 behavior",
            "a rule matched nothing: register(r'absent') in conftest.py",
            "a rule matched nothing: mask at $.typo in every behavior",
        ]
    );
    expect![[r#"
        Boundary: breached (2 unapproved)
        unchanged=0 changed=0 new=2 removed=0

        (ungrouped)
          NEW a
          NEW b

        masked: 3 values in 1 behavior
        a rule matched nothing: register(r'absent') in conftest.py
        a rule matched nothing: mask at $.typo in every behavior
        next: fix what was not intended and run again; a person decides on the rest with `nightward review`
    "#]]
    .assert_eq(&said);
    assert_eq!(status(&project)["masked"], json!({ "values": 3, "behaviors": 1 }));
    let shown = review(&project);
    assert!(shown.contains("the gate ignores what is masked in $.at, $.rows[*].seq"), "{shown}");
    expect![[r#"
        NEW  a  (ungrouped)
          + {"at": "<TIMESTAMP>", "rows": [{"seq": "<MASKED>"}, {"seq": "<MASKED>"}]}
          the gate ignores what is masked in $.at, $.rows[*].seq

        NEW  b  (ungrouped)
          + 1

        POLICY  :policy  (policy)
          the rules for which differences do not count; the next approval pins them, and from then on a change to them needs approval
            timestamps and UUIDs in text are masked by default
          + mask at $.rows[*].seq in every behavior
          + mask at $.typo in every behavior
          + register(r'absent') in conftest.py, replacing with x

        next: timestamps are masked by default in 1 new behavior; `nightward doctor --twice` finds rules that hide only what varies
    "#]]
    .assert_eq(&shown);
}

#[test]
fn rules_in_code_reach_their_folder_and_are_part_of_the_policy() {
    let mut project = Project::default();
    let mut rules = vec![
        code_rule("api/conftest.py", 2, field("token")),
        code_rule("api/conftest.py", 3, pattern(r"(job)-\d+", r"\1-<N>")),
        code_rule("api/conftest.py", 4, CodeAction::NoDefaults),
    ];
    let value = json!([{ "token": 1 }, { "!type": "Login", "token": 2 }, "job-3", STAMP]);
    let behaviors = [behavior("api/deep/test_in.py", "in", value.clone()), behavior("test_out.py", "out", value)];
    let shard = recorded(&project, &rules, &behaviors);
    approve_shard(&mut project, shard);
    let expected = json!({
        "in": [{ "token": "<SCRUBBED>" }, { "!type": "Login", "token": "<SCRUBBED>" }, "job-<N>", STAMP],
        "out": [{ "token": 1 }, { "!type": "Login", "token": 2 }, "job-3", "<TIMESTAMP>"],
    });
    assert_eq!(payloads(&project), expected);

    rules.push(code_rule("api/conftest.py", 5, field("absent")));
    let shard = recorded(&project, &rules, &behaviors);
    run_shard(&mut project, shard);
    assert_eq!(verdict(&project), "breached: POLICY :policy");
}

fn reading(value: f64) -> Shard {
    exact(&json!({ "v": value }))
}

#[test]
fn a_new_tolerance_hides_nothing_until_it_is_approved() {
    let mut project = Project::default();
    approve_shard(&mut project, reading(1.0));
    project.write("nightward.toml", config(&[NEAR]));
    run_shard(&mut project, reading(1.001));
    assert_eq!(verdict(&project), "breached: POLICY :policy, CHANGED v");
    expect![[r#"
        POLICY  :policy  (policy)
          + tolerate abs 0.01 or rel 0.0 at $ in every behavior

        CHANGED  v  (ungrouped)
          ~ $  1.0 → 1.001  (+0.001)
    "#]]
    .assert_eq(&review(&project));
    decide(&project, approval(":policy"));
    assert_eq!(verdict(&project), "intact");
    assert_eq!(payloads(&project), json!({ "v": 1.0 }));
}

/// An approved 1.0, within 0.01.
fn gauge() -> Project {
    let mut project = configured(&config(&[NEAR]));
    approve_shard(&mut project, reading(1.0));
    project
}

#[test]
fn drift_does_not_add_up() {
    let mut project = gauge();
    let stored = project.committed();
    approve_shard(&mut project, reading(1.008));
    assert_eq!(verdict(&project), "intact");
    assert_eq!(project.committed(), stored);
    run_shard(&mut project, reading(1.016));
    assert_eq!(verdict(&project), "breached: CHANGED v");
}

#[test]
fn a_review_covers_values_within_tolerance_of_the_one_shown() {
    let mut project = gauge();
    run_shard(&mut project, reading(2.0));
    review(&project);
    run_shard(&mut project, reading(2.5));
    refused(&project, approval("v"), ErrorKind::NotReviewed);
    review(&project);
    run_shard(&mut project, reading(2.501));
    decide(&project, approval("v"));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn noise_does_not_get_a_value_past_its_rejection() {
    let mut project = gauge();
    run_shard(&mut project, reading(2.0));
    review(&project);
    decide(&project, rejection("v", None));
    run_shard(&mut project, reading(2.001));
    review(&project);
    decide(&project, Decision::ApproveAll);
    assert_eq!(reasons(&project), json!({ "v": null }));
    assert_eq!(payloads(&project), json!({ "v": 1.0 }));
    run_shard(&mut project, reading(1.001));
    assert_eq!(verdict(&project), "intact");
}

#[test]
fn a_bad_rule_stops_the_run_and_names_the_file() {
    let mut all = String::new();
    for (rule, message) in [
        ("path = 'rows[*]', mask = true", "is not a JSONPath"),
        ("path = '$.a'", "it does nothing"),
        ("maks = true", "maks"),
        ("tolerance = { abs = -1 }", "finite and not negative"),
        ("pattern = 'a', keep = true", "`pattern` only narrows `mask`"),
    ] {
        let mut project = Project::default();
        project.write("pyproject.toml", format!("[tool.nightward]\n{}", config(&[rule])));
        let error = error_text(&project.begin(None).unwrap_err());
        assert!(error.contains("pyproject.toml") && error.contains(message), "{error}");
        all += &error;
    }
    expect![[r#"
        error: pyproject.toml: rule 1: rows[*] is not a JSONPath (at position 0, parser error)
        hint: paths look like $.rows[*].id or $..created_at
        error: pyproject.toml: rule 1: it does nothing
        hint: give it `mask`, `mask_as`, `number`, `keep`, `unordered`, `key` or `tolerance`
        error: pyproject.toml: line 3: unknown field `maks`, expected one of `behaviors`, `group`, `path`, `mask`, `mask_as`, `except`, `pattern`, `number`, `keep`, `unordered`, `key`, `tolerance`
        hint: correct that line
        error: pyproject.toml: rule 1: a tolerance must be finite and not negative
        hint: for example: tolerance = { rel = 1e-9 }
        error: pyproject.toml: rule 1: `pattern` only narrows `mask`
        hint: add mask = true
    "#]].assert_eq(&all);
}
