//! `doctor` tells noise from change, and the rules that it suggests hide nothing else.

use std::collections::BTreeMap;

use expect_test::expect;
use nightward_core::Recorder;
use nightward_core::api::capture::Behavior;
use nightward_core::api::inspect::Selection;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{Project, text_of};
use serde_json::{Value, json};

use crate::steps::*;

const STEADY_ID: &str = "0a1b2c3d-0000-4000-8000-00000000000a";

fn selecting(wanted: &[&str]) -> Selection {
    Selection { names: names(wanted), groups: Vec::new(), causes: Vec::new() }
}

/// The indented lines under each heading that has some.
fn sections(output: &str) -> BTreeMap<&str, Vec<&str>> {
    let mut sections: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut heading = "";
    for line in output.lines() {
        match line.strip_prefix("  ") {
            Some(finding) => sections.entry(heading).or_default().push(finding),
            None => heading = line,
        }
    }
    sections
}

/// The name, the approved value, the captured one, and the mark, path and category of the finding.
fn findings() -> Vec<(&'static str, Value, Value, &'static str)> {
    vec![
        ("key", json!({ "a": 1 }), json!({ "a": 1, "b": 2 }), "! $.b  structural"),
        ("type", json!({ "a": 1 }), json!({ "a": "1" }), "! $.a  structural"),
        ("length", json!([1]), json!([1, 2]), "! $[*]  structural"),
        (
            "hash",
            json!({ "sha256": "a1".repeat(32) }),
            json!({ "sha256": "b2".repeat(32) }),
            "* $.sha256  content-hash",
        ),
        ("epoch", json!({ "made_at": 1700000000 }), json!({ "made_at": 1700000061 }), "* $.made_at  date"),
        ("http", json!(["Tue, 02 Jan 2024 03:04:05 GMT"]), json!(["Tue, 02 Jan 2024 03:04:09 GMT"]), "* $[*]  date"),
        (
            "shifted",
            json!([{ "due_at": 1700000000 }, { "due_at": 1710000000 }]),
            json!([{ "due_at": 1700086400 }, { "due_at": 1710086400 }]),
            "* $[*].due_at ×2  changed",
        ),
        ("token", json!({ "u": "/a?t=a1b2c3d4e5" }), json!({ "u": "/a?t=9z8y7x6w5v" }), "~ $.u  volatile"),
        ("shared", json!(["a1b2c3d4e5", "k1k2k3k4k5"]), json!(["9z8y7x6w5v", "k1k2k3k4k5"]), "~ $[*]  volatile"),
        ("whole hash", json!({ "v": "a1".repeat(16) }), json!({ "v": "b2".repeat(16) }), "* $.v  changed"),
        ("float", json!({ "v": 0.3 }), json!({ "v": 0.1 + 0.2 }), "~ $.v  float-noise"),
        ("zero", json!({ "v": 0.0 }), json!({ "v": -0.0 }), "~ $.v  float-noise"),
        ("json", json!({ "v": r#"{"a": 1, "b": 2}"# }), json!({ "v": r#"{"b":2,"a":1}"# }), "~ $.v  json-format"),
        ("order", json!({ "v": ["a", "b", "c"] }), json!({ "v": ["c", "a", "b"] }), "* $.v  order-only"),
        (
            "temporary",
            json!({ "v": "/tmp/pytest-of-a/pytest-3/out.csv" }),
            json!({ "v": "/tmp/pytest-of-a/pytest-4/out.csv" }),
            "~ $.v  volatile",
        ),
        ("price", json!({ "v": 12.5 }), json!({ "v": 13.75 }), "* $.v  changed"),
        ("accent", json!({ "v": "caf\u{e9}" }), json!({ "v": "cafe\u{301}" }), "* $.v  changed"),
    ]
}

#[test]
fn doctor_sorts_differences_by_what_they_look_like() {
    let before: Value = findings().into_iter().map(|(name, before, _, _)| (name, before)).collect();
    let after: Value = findings().into_iter().map(|(name, _, after, _)| (name, after)).collect();
    let mut project = moved(&before, &after);
    let stored = project.committed();
    let inspection = project.inspect().unwrap();

    let output = text_of(&inspection.doctor(&selecting(&[])).unwrap());
    let found = sections(&output);
    for (name, _, _, finding) in findings() {
        let starts: Vec<&str> = found[name].iter().map(|line| line.split(':').next().unwrap()).collect();
        assert_eq!(starts, [finding], "{name}");
    }
    assert!(found["accent"][0].contains("NFC"));
    assert!(found["shared"][0].contains("no rule"));
    expect![[r#"
        accent
          * $.v  changed: the same text in another Unicode form (NFC or NFD); invisible or look-alike characters: U+00E9 → U+0065 U+0301  "café" → "café"

        epoch
          * $.made_at  date: a date or time moved; mask it only if its value does not matter  1700000000 → 1700000061

        float
          ~ $.v  float-noise: only the last digits of a float differ  0.3 → 0.30000000000000004

        hash
          * $.sha256  content-hash: the content behind this hash changed; never mask it  "a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a… → "b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b…

        http
          * $[*]  date: a date or time moved; mask it only if its value does not matter  "Tue, 02 Jan 2024 03:04:05 GMT" → "Tue, 02 Jan 2024 03:04:09 GMT"

        json
          ~ $.v  json-format: only the layout of this JSON text differs; capture the parsed value  the JSON in this text is laid out differently

        key
          ! $.b  structural: a key, an item, a type or a flag changed; review it  added: 2

        length
          ! $[*]  structural: a key, an item, a type or a flag changed; review it  added: 2

        order
          * $.v  order-only: the same items in another order; if their order does not matter, sort them or add an `unordered` rule  items reordered

        price
          * $.v  changed: looks like a real change; review it  12.5 → 13.75

        shared
          ~ $[*]  volatile: looks like a random token  "a1b2c3d4e5" → "9z8y7x6w5v"  (no rule is suggested: none would hide just this value)

        shifted
          * $[*].due_at ×2  changed: these dates all moved by the same amount; review it  1700000000 → 1700086400

        temporary
          ~ $.v  volatile: a temporary path, an address or a port  "/tmp/pytest-of-a/pytest-3/out.csv" → "/tmp/pytest-of-a/pytest-4/out.csv"

        token
          ~ $.u  volatile: looks like a random token  "/a?t=a1b2c3d4e5" → "/a?t=9z8y7x6w5v"

        type
          ! $.a  structural: a key, an item, a type or a flag changed; review it  1 → "1"

        whole hash
          * $.v  changed: looks like a real change; review it  "a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1" → "b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"

        zero
          ~ $.v  float-noise: only the last digits of a float differ  0.0 → -0.0

        If the values marked ~ are noise, these rules hide them:

        [[rule]]
        behaviors = "token"
        path = "$.u"
        mask = true
        pattern = '(?<=/a\?t=)[0-9A-Za-z_-]+'

        [[rule]]
        behaviors = "temporary"
        path = "$.v"
        mask = "<TMP>"
        pattern = '(?:[A-Za-z]:)?(?:[/\\][\w.~-]+)*[/\\]pytest-\d+(?:[/\\]popen-gw\d+)?'

        [[rule]]
        behaviors = "zero"
        path = "$.v"
        tolerance = { abs = 1e-11 }

        [[rule]]
        behaviors = "float"
        path = "$.v"
        tolerance = { rel = 1e-12 }

        These are guesses from one comparison. `nightward doctor --twice` shows what really varies.
    "#]].assert_eq(output.trim_start());

    let of_price = text_of(&inspection.doctor(&selecting(&["price"])).unwrap());
    assert_eq!(sections(&of_price).into_keys().collect::<Vec<_>>(), ["price"]);
    assert_eq!(inspection.doctor(&selecting(&["absent"])).unwrap_err().kind, ErrorKind::BadSelection);
    assert_eq!(project.committed(), stored);

    let rules = &output[output.find("[[").unwrap()..output.find("These are guesses").unwrap()];
    assert!(rules.contains(r#"behaviors = "token""#));
    project.write("nightward.toml", rules);
    run(&mut project, &after);
    review(&project);
    decide(&project, approval(":policy"));
    // What differs only by the new masks is approved with them.
    let open = changed(&project);
    let quiet: Vec<&String> = after.as_object().unwrap().keys().filter(|&name| !open.contains(name)).collect();
    assert_eq!(quiet, ["float", "temporary", "token", "zero"]);
}

/// What `doctor --twice` prints for these two captures, and the rules that `--write` appends.
fn twice(first: &[Behavior], second: &[Behavior]) -> (String, String) {
    let mut project = Project::default();
    let folders = ["run/probe/1", "run/probe/2"];
    for (folder, behaviors) in folders.into_iter().zip([first, second]) {
        let shard = record_with(Recorder::open(None, true).unwrap(), &[], behaviors);
        project.write(&format!(".nightward/{folder}/0.jsonl"), shard);
    }
    let diagnosis = nightward_core::diagnose_noise(&project.files(), None, folders, &selecting(&[])).unwrap();
    (text_of(&diagnosis.lines), diagnosis.rules)
}

fn captured(name: &str, value: Value) -> Behavior {
    behavior("test_app.py", name, value)
}

#[test]
fn twice_prints_a_rule_for_what_varied_and_one_for_what_is_masked_but_steady() {
    let capture = |took: f64| [captured("a", json!({ "took": took, "id": STEADY_ID })), captured("b", json!(1))];
    let (output, rules) = twice(&capture(812.403_117), &capture(814.071_552));
    assert_eq!(rules.trim(), "[[tool.nightward.rule]]\nbehaviors = \"a\"\npath = \"$.took\"\nmask_as = \"type\"");
    for part in ["1 of 2 behaviors varied", rules.trim(), "path = \"$.id\"\nkeep = true\n"] {
        assert!(output.contains(part), "{output}");
    }
    expect![[r#"
        1 of 2 behaviors varied between 2 captures of the same code

        a
          $.took  the value varies, so only its type can be guarded

        Rules that hide what varies, and no more:

        [[tool.nightward.rule]]
        behaviors = "a"
        path = "$.took"
        mask_as = "type"

        These UUIDs are masked by default but do not vary. Guard them with:

        [[tool.nightward.rule]]
        behaviors = "a"
        path = "$.id"
        keep = true
    "#]]
    .assert_eq(&output);
}

#[test]
fn twice_writes_no_rule_that_would_guard_nothing() {
    let capture = |words: &str, token: &str, clock: f64| {
        [
            captured("joined", json!(words)),
            captured("keys", json!({ token: 1 })),
            captured("hash", json!({ "sha256": token.repeat(4) })),
            Behavior { scrub: false, ..captured("raw", json!(clock)) },
            captured("steady", json!(STEADY_ID)),
        ]
    };
    let (output, rules) = twice(
        &capture("beta,delta,zeta,theta,gamma,eta,alpha,epsilon", "9f2c41ab07d3e586", 812.403_117),
        &capture("eta,alpha,theta,epsilon,delta,beta,zeta,gamma", "5be07a19c8f4d263", 814.071_552),
    );
    assert_eq!(sections(&output).into_keys().collect::<Vec<_>>(), ["hash", "joined", "keys", "raw"]);
    assert_eq!(rules, "");
    expect![[r#"
        4 of 5 behaviors varied between 2 captures of the same code

        hash
          $.sha256  the content behind this hash varies, and a mask would leave it unguarded; capture the content itself

        joined
          $  the same words in another order; sort them in the code, since a mask would hide them all

        keys
          $['5be07a19c8f4d263']  the keys or the number of items vary; capture a part that does not vary
          $['9f2c41ab07d3e586']  the keys or the number of items vary; capture a part that does not vary

        raw
          $  varies, but scrub=False turns masks off

        These UUIDs are masked by default but do not vary. Guard them with:

        [[tool.nightward.rule]]
        behaviors = "steady"
        path = "$"
        keep = true
    "#]]
    .assert_eq(&output);
}

#[test]
fn twice_never_masks_a_whole_page() {
    let page = |nonce: &str| [captured("page", json!(format!("<h1>Orders</h1>\n<script nonce=\"{nonce}\"></script>")))];
    let (_, rules) = twice(&page("q+Zr/8Kd1xw9Lm0P3a=="), &page("7H/tb2Nc+e5YuVo4Rs=="));
    assert!(rules.contains("nonce") && rules.contains("pattern = "), "{rules}");

    let page = |words: &str| [captured("page", json!(format!("<h1>Orders</h1>\n{words}")))];
    let (output, rules) = twice(&page("<b>«é»</b>"), &page("— {?} —"));
    assert_eq!(rules, "", "{output}");
}

#[test]
fn twice_points_out_what_masks_hide() {
    let capture = |owner: &str, other: &str, due: &str| {
        [
            captured("linked", json!({ "ids": [owner, other], "owner": owner })),
            captured("invoice", json!({ "due": { "!datetime": due } })),
        ]
    };
    let (output, _) = twice(
        &capture(
            "9f2c41ab-07d3-4586-8a11-3c5e7d90b2f4",
            "5be07a19-c8f4-4263-9d02-61aa4e8c37b5",
            "2024-02-01T03:04:05.120733",
        ),
        &capture(
            "d41c9e70-52b8-4f3a-b6c4-08e1f7a2953d",
            "27a8f3c5-e916-4b0d-85f7-c4392d6b1e80",
            "2024-02-01T03:04:06.884102",
        ),
    );
    assert!(output.contains("behaviors = \"linked\"\npath = \"$.owner\"\nnumber = true\n"), "{output}");
    assert!(output.contains("only its type can be guarded"), "{output}");
    expect![[r#"
        1 of 2 behaviors varied between 2 captures of the same code

        invoice
          $.due  the value varies, so only its type can be guarded

        Rules that hide what varies, and no more:

        [[tool.nightward.rule]]
        behaviors = "invoice"
        path = "$.due"
        mask_as = "type"

        These UUIDs refer to each other, and the default mask hides which is which. Guard that with:

        [[tool.nightward.rule]]
        behaviors = "linked"
        path = "$.ids[*]"
        number = true

        [[tool.nightward.rule]]
        behaviors = "linked"
        path = "$.owner"
        number = true
    "#]]
    .assert_eq(&output);
}

#[test]
fn twice_says_when_a_name_varies() {
    let (output, _) = twice(&[captured("v101", json!(1))], &[captured("v102", json!(1))]);
    expect![[r#"
        0 of 0 behaviors varied between 2 captures of the same code
        not captured every time, so the name or the test varies: v101, v102
    "#]]
    .assert_eq(&output);
}
