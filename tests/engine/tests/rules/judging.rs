use nightward_core::Plan;
use nightward_core::api::capture::JudgeUsage;
use nightward_core::api::inspect::Answer;
use nightward_engine_tests::decider;
use serde_json::json;

use super::*;

const MODEL: &str = "judge = 'ollama:small'";
const REWORDED: &str = "Glad to help!";

fn saying(text: &str) -> Shard {
    Shard::default().capture("a", json!({ "value": text, "semantic": true }))
}

fn answer(project: &Project, verdict: &str) {
    let questions = project.inspect().unwrap().docket().unwrap().questions.into_iter();
    let answers = questions.map(|it| Answer { id: it.id, reply: Ok(json!({ "verdict": verdict }).to_string()) });
    let usage = JudgeUsage { calls: 1, input_tokens: None, output_tokens: None };
    nightward_core::take_answers(&project.files(), answers.collect(), usage).unwrap();
}

fn prune(project: &Project) -> Result<usize> {
    Plan::for_pruning(&project.inspect()?, &decider())?.commit(None)?;
    Ok(project.committed().keys().filter(|path| path.starts_with("judge/")).count())
}

#[test]
fn a_model_opens_the_gate_only_by_ruling_same() {
    for (verdict, expected) in
        [("SAME", Boundary::Intact), ("DIFFERENT", Boundary::Breached), ("?", Boundary::Breached)]
    {
        let mut project = approved(MODEL, saying("glad to help"));
        assert_eq!(boundary(ran(&mut project, saying("happy to help"))), Boundary::Breached);
        answer(&project, verdict);
        assert_eq!(boundary(&project), expected);
    }
}

#[test]
fn a_judge_never_sees_a_value_that_is_not_semantic() {
    let mut project = approved(&format!("judge = 'persona:lenient'\n{TOLERANT}"), Shard::of(json!({ "a": "so glad" })));
    assert_eq!(changes(ran(&mut project, Shard::of(json!({ "a": "so happy" })))), ["a"]);
}

#[test]
fn a_value_that_was_judged_the_same_can_still_be_rejected() {
    let mut project = approved("judge = 'persona:editor'", saying("Glad to help"));
    assert_eq!(boundary(reviewed(&mut project, saying("glad to help!"))), Boundary::Intact);
    project.decide(&reject("a")).unwrap();
    assert_eq!(boundary(&project), Boundary::Breached);
}

#[test]
fn an_overruled_judge_forgives_nothing_in_that_behavior_until_the_next_approval() {
    let mut project = approved("judge = 'persona:editor'", saying("Glad to help"));
    assert_eq!(boundary(ran(&mut project, saying(REWORDED))), Boundary::Intact);
    reviewed(&mut project, saying("glad to help!")).decide(&reject("a")).unwrap();
    project.decide(&[Decision::Reject((names(&["a"]), Some("too loud".into())))]).unwrap();
    assert_eq!(boundary(ran(&mut project, saying("Glad to help"))), Boundary::Intact);
    assert_eq!(changes(reviewed(&mut project, saying(REWORDED))), ["a"]);
    let status: serde_json::Value = serde_json::from_str(&project.inspect().unwrap().status_json().unwrap()).unwrap();
    assert_eq!(status["judge"]["unavailable"], "a rejection overruled the judge");
    project.decide(&approve("a")).unwrap();
    assert_eq!(boundary(ran(&mut project, saying("Glad to help."))), Boundary::Intact);
}

#[test]
fn a_new_group_does_not_restore_an_overruled_judge() {
    let grouped = |text| Shard::default().capture("a", json!({ "value": text, "semantic": true, "group": "g" }));
    let mut project = approved("judge = 'persona:editor'", saying("Glad to help"));
    reviewed(&mut project, saying("glad to help!")).decide(&reject("a")).unwrap();
    reviewed(&mut project, grouped("Glad to help")).decide(&approve("a")).unwrap();
    assert_eq!(changes(ran(&mut project, grouped(REWORDED))), ["a"]);
}

#[test]
fn an_old_rejection_overrules_the_judge_once_it_is_made_again() {
    let mut project = approved("judge = 'persona:editor'", saying("Glad to help"));
    reviewed(&mut project, saying("glad to help!")).decide(&reject("a")).unwrap();
    let mut rejection = stored(&project, "rejected/a.rejected.json");
    rejection.as_object_mut().unwrap().remove("overrules").unwrap();
    project.write(".nightward/rejected/a.rejected.json", rejection.to_string());
    reviewed(&mut project, saying("glad to help!")).decide(&reject("a")).unwrap();
    assert_eq!(changes(ran(&mut project, saying(REWORDED))), ["a"]);
}

#[test]
fn rejecting_what_the_judge_found_different_leaves_it_in_force() {
    let mut project = approved("judge = 'persona:editor'", saying("Glad to help"));
    reviewed(&mut project, saying("Go away")).decide(&reject("a")).unwrap();
    assert_eq!(boundary(ran(&mut project, saying("glad to help!"))), Boundary::Intact);
}

#[test]
fn a_judge_that_was_only_configured_is_neither_asked_nor_trusted() {
    let mut project = approved(MODEL, saying("glad to help"));
    project.write("nightward.toml", "judge = 'command:anything'");
    let run = ran(&mut project, saying("happy to help")).inspect().unwrap();
    assert_eq!((run.docket(), run.trusted_judge()), (None, None));
    reviewed(&mut project, saying("happy to help")).decide(&approve("policy")).unwrap();
    let run = project.inspect().unwrap();
    assert_eq!([run.docket().unwrap().judge, run.trusted_judge().unwrap()], ["command:anything"; 2]);
}

#[test]
fn a_judge_chosen_by_flag_counts_only_where_the_pinned_one_agrees() {
    for (pinned, text, expected) in [
        ("judge = 'persona:editor'", "glad to help!", 0),
        ("judge = 'persona:editor'", "happy to help", 2),
        ("judge = 'persona:editor'", "glad to help 2", 1),
        ("judge = 'persona:lenient'", "happy to help", 0),
        ("", "glad to help!", 2),
    ] {
        let mut project = approved(pinned, saying("Glad to help"));
        project.judge = Some("persona:lenient".into());
        assert_eq!(changes(ran(&mut project, saying(text))).len(), expected, "{pinned}: {text}");
    }
}

#[test]
fn a_flag_may_be_what_pins_the_judge() {
    let mut project = approved("", saying("Glad to help"));
    project.judge = Some("persona:editor".into());
    reviewed(&mut project, saying("glad to help!")).decide(&approve("policy")).unwrap();
    assert_eq!(stored(&project, "policy.json")["judge"], "persona:editor");
    assert_eq!(boundary(ran(&mut project, saying("Glad to help"))), Boundary::Intact);
}

#[test]
fn an_old_store_takes_only_the_judges_that_it_could_have_had() {
    for (judge, expected) in [("anthropic:small", Boundary::Intact), ("ollama:small", Boundary::Breached)] {
        let mut project = Project::default();
        project.judge = Some(judge.into());
        project
            .write(".nightward/baseline/a.approved.json", r#"{"name": "a", "payload": "so glad", "semantic": true}"#);
        answer(ran(&mut project, saying("so happy")), "SAME");
        assert_eq!(boundary(&project), expected);
    }
}

#[test]
fn pruning_drops_only_the_rulings_that_no_run_of_this_code_can_use() {
    let mut project = approved(MODEL, saying("glad to help"));
    answer(ran(&mut project, saying("happy to help")), "SAME");
    answer(ran(&mut project, saying("pleased to help")), "SAME");
    assert_eq!(prune(ran(&mut project, Shard::default().narrowed())).unwrap(), 2);
    assert_eq!(prune(ran(&mut project, saying("happy to help"))).unwrap(), 1);
    assert_eq!(boundary(&project), Boundary::Intact);
    project.write("shop.py", "edited");
    assert_refused(prune(&project), ErrorKind::Stale, "shop.py");
}

#[test]
fn a_ruling_is_shown_with_the_change_that_it_is_about() {
    let mut project = approved("judge = 'persona:editor'", saying("Glad to help"));
    let report = ran(&mut project, saying("glad to help!")).inspect().unwrap().report_json().unwrap();
    assert!(report.replace(' ', "").contains(r#""judge_model":"persona:editor""#), "{report}");
}

#[test]
fn one_models_answer_does_not_speak_for_the_pinned_one() {
    let mut project = approved(MODEL, saying("glad to help"));
    project.judge = Some("ollama:large".into());
    answer(ran(&mut project, saying("happy to help")), "SAME");
    assert_eq!(changes(&project).len(), 2);
}
