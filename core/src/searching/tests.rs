use expect_test::expect;
use fastrand::Rng;
use serde_json::{Value, json};

use super::observed::{Pair, Way};
use super::program::Program;
use super::python::{Purpose, Source};
use super::seeds::seeds;
use super::shrink::smaller;
use super::vary::Varier;
use super::vary::material::{Hints, Material};
use crate::analysis::edits::Edits;
use crate::base::api::compare::FileRole;
use crate::evidence::calls::outcome::Outcome;
use crate::evidence::calls::recording::Calls;

fn node(kind: &str, text: &str, parts: &[Value]) -> Value {
    json!([kind, text, parts])
}

fn method(step: &str, name: &str, arguments: &[Value]) -> Value {
    node("call", "", &[&[node("attribute", name, &[node("step", step, &[])])], arguments].concat())
}

fn recorded() -> Calls {
    let items = node("dict", "", &[node("str", "it's \"é\"\n\u{202e}", &[]), node("float", "nan", &[])]);
    let steps = [
        node("call", "", &[node("import", "shop:Cart", &[]), node("keyword", "class", &[node("bytes", "ÿ", &[])])]),
        node("with", "", &[node("call", "", &[node("import", "shop.sales:Cart", &[])])]),
        method("0", "add", &[items, node("tuple", "", &[node("int", "-12345", &[])])]),
        node("end", "1", &[]),
        method("0", "_audit", &[]),
        node("call", "", &[node("import", "shop:Cart", &[])]),
        method("5", "merge", &[node("list", "", &[node("str", "a few words, to be cut", &[])])]),
        method("0", "total", &[node("bool", "True", &[])]),
    ];
    let lines = steps.iter().enumerate().map(|(id, node)| json!({ "step": { "id": id, "node": node, "scope": 1 } }));
    let mut calls = Calls::default();
    calls.read(&[lines.map(|line| format!("{line}\n")).collect()]);
    calls
}

fn programs(calls: &Calls) -> Vec<Program> {
    seeds(calls, &Edits::default(), false).into_iter().map(|seed| seed.program).collect()
}

#[test]
fn a_call_comes_with_the_earlier_calls_on_its_object_and_never_with_a_private_one() {
    let mut calls = recorded();
    assert!(programs(&calls).iter().all(Program::is_public));
    calls.steps[4].raised = true;
    let sources = programs(&calls).into_iter().map(|program| Source::of(&program, Purpose::Run).function("example"));
    let longest = sources.filter(|text| text.contains("total")).max_by_key(String::len).unwrap();
    expect![[r#"
        def example(watch):
            from shop import Cart
            cart = Cart(**{'class': b'\xff'})
            cart.add({'it\'s "é"\n\u202e': float('nan')}, (-12345,))
            return watch(cart).total(True)
    "#]]
    .assert_eq(&longest);
}

fn assert_well_formed(program: &Program) {
    for (position, step) in program.steps.iter().enumerate() {
        assert!(step.node.is_well_formed(), "{program:?}");
        let is_earlier = |id: &usize| program.steps[..position].iter().any(|earlier| earlier.id == *id);
        assert!(step.node.steps_used().iter().all(is_earlier), "{program:?}");
    }
    assert!(!Source::of(program, Purpose::Run).lines.is_empty());
}

#[test]
fn varying_repeats_for_a_seed_and_shrinking_only_shrinks() {
    let calls = recorded();
    let (material, hints) = (Material::gather(&calls, &[], &mut Rng::with_seed(0)), Hints::default());
    for (seed, original) in programs(&calls).iter().cycle().take(300).enumerate() {
        let [varied, again] = [(); 2].map(|()| {
            let (mut program, mut rng) = (original.clone(), Rng::with_seed(seed as u64));
            let mut varier = Varier { rng: &mut rng, calls: &calls, material: &material, hints: &hints, oddness: 0 };
            (0..10).for_each(|_| varier.vary(&mut program));
            program
        });
        assert_eq!(varied, again);
        assert_well_formed(&varied);
        for program in smaller(&varied).iter().take(10) {
            assert!(program.size() < varied.size());
            assert_well_formed(program);
        }
    }
}

#[test]
fn only_what_a_caller_can_see_is_a_difference() {
    let way = |before: Value, now: Value| {
        let [before, now] = [before, now].map(|mut outcome| {
            outcome["state"] = outcome.get("state").cloned().unwrap_or("done".into());
            Outcome::parse(&outcome.to_string()).unwrap()
        });
        Pair { before, now }.way(1, 200)
    };
    let raised = |message, deliberate, line| json!({ "raised": { "type": "TypeError", "message": message, "deliberate": deliberate, "line": line } });
    assert_eq!(way(json!({ "result": "1" }), json!({ "result": "1.0" })), Some(Way::Result));
    assert_eq!(way(json!({ "hits": [1], "micros": 9 }), json!({ "hits": [2] })), None);
    assert_eq!(way(raised("_old() takes 1", false, 3), raised("_new() takes 1", false, 3)), None);
    assert_eq!(way(raised("too low", true, 3), raised("too small", true, 3)), Some(Way::ErrorMessage));
    assert_eq!(way(json!({}), raised("", false, 3)), Some(Way::NowRaises));
    assert_eq!(way(json!({}), raised("no such import", false, 2)), None);
    assert_eq!(way(json!({}), json!({ "state": "blocked" })), None);
    assert_eq!(way(json!({ "micros": 50 }), json!({ "state": "timeout" })), Some(Way::NeverReturns));
    assert_eq!(way(json!({ "micros": 150_000 }), json!({ "state": "timeout" })), None);
}

#[test]
fn a_file_that_code_may_read_is_never_taken_for_prose() {
    let cases = [
        ("src/app/mail/welcome.md", FileRole::Data),
        ("requirements.txt", FileRole::Data),
        ("src/app/test/client.py", FileRole::Code),
        ("src/app/Tests/rows.csv", FileRole::Test),
        ("web/cart.spec.ts", FileRole::Test),
        ("docs/guide.md", FileRole::Prose),
        ("store/baseline/total.approved.json", FileRole::Prose),
    ];
    let paths = cases.map(|(path, _)| path.to_owned());
    assert_eq!(crate::analysis::edits::roles::sort_files(&paths, "store"), cases.map(|(_, role)| role));
}
