use nightward_core::Inspection;
use nightward_core::api::inspect::{Counts, Waivers};
use nightward_engine_tests::{sha256, text_of};
use serde_json::json;

use super::*;

fn opens(project: &Project) -> [bool; 4] {
    let run = project.inspect().unwrap();
    [(false, false), (true, false), (false, true), (true, true)]
        .map(|(not_run, skipped)| run.gate(Waivers { not_run, skipped }).open)
}

fn merge(project: &mut Project, jobs: Vec<(u32, Shard)>, total: u32, tamper: fn(&mut Project)) {
    let mut labels = Vec::new();
    for (index, (job, shard)) in jobs.into_iter().enumerate() {
        let folder = project.begin(Some((job, total))).unwrap();
        project.write(&format!("{folder}/0.jsonl"), shard.clone());
        project.finish(0, Vec::new()).unwrap();
        project.write(&format!(".nightward/run/parts/{index}/0.jsonl"), shard);
        for name in ["nightward-run.json", "nightward-sources.json"] {
            let bytes = project.store.working.borrow()[&format!("run/{name}")].clone();
            project.write(&format!(".nightward/run/parts/{index}/{name}"), bytes);
        }
        labels.push(format!("job {job}"));
    }
    tamper(project);
    project.begin(None).unwrap();
    project.finish(0, labels).unwrap();
}

#[test]
fn each_waiver_opens_the_gate_for_its_own_kind_of_absence_only() {
    let mut project = approved("", Shard::of(json!({ "a": 1, "b": 1 })));
    assert_eq!(opens(&project), [true; 4]);
    for (a, b, expected) in [
        ("deselected", "deselected", [false, true, false, true]),
        ("skipped", "xfailed", [false, false, true, true]),
        ("skipped", "deselected", [false, false, false, true]),
        ("skipped", "failed", [false; 4]),
        ("skipped", "passed", [false; 4]),
    ] {
        assert_eq!(opens(ran(&mut project, Shard::default().outcome("a", a).outcome("b", b))), expected, "{a}, {b}");
    }
}

#[test]
fn the_counts_add_up() {
    let before =
        json!({ "same1": 1, "same2": 1, "same3": 1, "c1": 1, "c2": 1, "c3": 1, "g1": 1, "g2": 1, "g3": 1, "s": 1 });
    let after = json!({ "same1": 1, "same2": 1, "same3": 1, "c1": 2, "c2": 2, "c3": 2, "n1": 5, "n2": 6 });
    let mut project = approved("", Shard::of(before));
    let run = ran(&mut project, Shard::of(after).outcome("s", "skipped")).inspect().unwrap();
    let counts = Counts { total: 12, unchanged: 3, new: 2, changed: 3, removed: 3, not_run: 1, judged_same: 0 };
    assert_eq!((run.verdict().counts, run.groups()[0].counts), (counts, counts));
}

#[test]
fn an_incomplete_run_says_why_once() {
    let twice = Shard::of(json!({ "a": 1 })).capture("a", json!({ "value": 2, "attempt": 1 }));
    let unreported = Shard::default().record(json!({ "type": "capture", "name": "a", "value": 1, "test": "t.py::a" }));
    for (shard, exit_code, reason) in [
        (Shard::default().outcome("a", "failed").outcome("b", "passed"), 1, "1 test failed: t.py::a"),
        (Shard::of(json!({ "a": 1 })), 1, "the test command exited with code 1"),
        (unreported, 0, "the tests that captured these reported no result: a"),
        (twice, 0, "unstable, with different values in one run: a"),
    ] {
        let mut project = approved("", Shard::of(json!({ "a": 1 })));
        project.run([shard], exit_code).unwrap();
        assert_eq!(why_incomplete(&project), [reason]);
    }
}

#[test]
fn a_retry_must_agree_with_every_attempt_within_the_tolerance() {
    for (attempts, expected) in [
        ([0.75, 1.0, 1.375], Boundary::Intact),
        ([0.25, 1.0, 1.0], Boundary::Incomplete),
        ([1.0, 1.75, 1.375], Boundary::Incomplete),
        ([5.0, 5.25, 5.0], Boundary::Breached),
        ([1.0, 1.0, 5.0], Boundary::Incomplete),
    ] {
        let mut project = approved(TOLERANT, Shard::of(json!({ "a": 1.0 })));
        let retried =
            |shard: Shard, (attempt, value)| shard.capture("a", json!({ "value": value, "attempt": attempt }));
        let shard = attempts.into_iter().enumerate().fold(Shard::default(), retried);
        assert_eq!(boundary(ran(&mut project, shard)), expected, "{attempts:?}");
    }
}

#[test]
fn a_capture_that_the_last_attempt_did_not_repeat_is_unstable() {
    for config in ["", TOLERANT] {
        let mut project = approved(config, Shard::of(json!({ "a": 1 })));
        let retry = json!({ "type": "test", "id": "t.py::a", "outcome": "passed", "attempt": 2 });
        let once = Shard::of(json!({ "a": 1 }));
        for shard in [once.clone(), once.capture("a", json!({ "value": 1.25, "attempt": 1 }))] {
            assert_eq!(boundary(ran(&mut project, shard.record(retry.clone()))), Boundary::Incomplete);
        }
    }
}

#[test]
fn a_conflict_in_a_behavior_that_was_not_run_cannot_be_waived() {
    let mut project = Project::default();
    let text = "{\"name\": \"a\",\n<<<<<<< ours\n\"payload\": 1\n=======\n\"payload\": 2\n>>>>>>> theirs\n}";
    project.write(".nightward/baseline/a.approved.json", text);
    assert_eq!(opens(ran(&mut project, Shard::default().narrowed())), [false; 4]);
}

#[test]
fn a_conflicted_policy_is_not_in_force() {
    let mut project = approved(TOLERANT, Shard::of(json!({ "a": 1.0 })));
    let ours = stored(&project, "policy.json");
    project.write(".nightward/policy.json", format!("<<<<<<< a\n{ours}\n=======\n{{\"format\": 1}}\n>>>>>>> b\n"));
    assert_eq!(changes(ran(&mut project, Shard::of(json!({ "a": 1.25 })))).len(), 2);
}

#[test]
fn a_pinned_rule_in_code_is_removed_only_by_a_run_that_reached_everything() {
    let rule =
        json!({ "type": "rule", "file": "conftest.py", "line": 1, "rule": { "field": { "key": "id", "json": "0" } } });
    let both = Shard::of(json!({ "a": 1, "b": 1 }));
    let mut project = approved("", both.clone().record(rule));
    for (shard, expected) in [
        (both.clone().narrowed(), Boundary::Intact),
        (Shard::of(json!({ "a": 1 })).outcome("b", "skipped"), Boundary::Partial),
        (both, Boundary::Breached),
    ] {
        assert_eq!(boundary(ran(&mut project, shard)), expected);
    }
}

#[test]
fn whatever_the_store_now_says_differently_is_named() {
    let record = |rest: &str| format!(r#"{{"name": "a", "payload": 1, "source": "t.py::a"{rest}}}"#);
    let conflict = format!("<<<<<<< a\n{}\n=======\n{}\n>>>>>>> b\n", record(""), record(r#", "group": "g""#));
    for (path, text, is_stale) in [
        ("baseline/a.approved.json", record(""), false),
        ("baseline/a.approved.json", record(r#", "group": "g""#), true),
        ("baseline/a.approved.json", record("").replace("t.py", "u.py"), true),
        ("baseline/a.approved.json", record("").replace("\"a\"", "\"aa\""), true),
        ("baseline/a.approved.json", conflict, true),
        ("baseline/z.approved.json", r#"{"name": "z", "payload": 1}"#.into(), true),
        ("rejected/a.rejected.json", record(""), true),
    ] {
        let (mut project, path) = (approved("", Shard::of(json!({ "a": 1, "b": 1 }))), format!(".nightward/{path}"));
        project.write(&path, text);
        assert_eq!(project.inspect().unwrap().verdict().stale_because, Vec::from_iter(is_stale.then_some(path)));
    }
}

#[test]
fn a_configuration_that_is_not_watched_still_binds_the_rules_and_the_suites() {
    for edit in [TOLERANT, "suite = [{ name = 's', command = ['true'] }]"] {
        let mut project = approved("unwatch = ['*.toml']", Shard::of(json!({ "a": 1 })));
        project.write("nightward.toml", format!("unwatch = ['*.toml']\n{edit}"));
        assert_eq!(project.inspect().unwrap().verdict().stale_because, ["nightward.toml"]);
    }
}

#[test]
fn a_seal_or_a_shard_of_another_run_gives_no_verdict() {
    for path in ["run/seal", "run/shards/2/0.jsonl"] {
        let mut project = approved("", Shard::of(json!({ "a": 1 })));
        let earlier = project.store.working.borrow()[&path.replace('2', "1")].clone();
        ran(&mut project, Shard::of(json!({ "a": 2 }))).write(&format!(".nightward/{path}"), earlier);
        assert_eq!(project.inspect().unwrap().verdict().stale_because, ["the capture is not as the last run left it"]);
    }
}

#[test]
fn only_a_thorough_look_catches_a_forged_fingerprint() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    let of_one = "6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b";
    ran(&mut project, Shard::default().capture("a", json!({ "payload": 2, "fingerprint": of_one })));
    assert_eq!(project.inspect_with(true).unwrap().verdict().boundary, Boundary::Breached);
    ran(&mut project, Shard::default().capture("b", json!({ "payload": 2, "fingerprint": of_one })));
    assert_refused(project.review(), ErrorKind::CorruptCapture, "does not match its fingerprint");
}

#[test]
fn a_run_ends_as_unknown_stale_or_refused_but_never_open() {
    let mut project = Project::default();
    assert_eq!(boundary(&project), Boundary::Unknown);
    for (exit_code, says) in [(2, "interrupted"), (3, "internal error"), (4, "its arguments"), (5, "no tests")] {
        assert_refused(project.run([Shard::of(json!({ "a": 1 }))], exit_code), ErrorKind::NoRun, says);
        assert_eq!(boundary(&project), Boundary::Stale);
    }
    nightward_core::abandon(&project.files(), "it was given up".into()).unwrap();
    assert_refused(project.finish(0, Vec::new()), ErrorKind::NoRun, "no run is under way");
    assert_refused(project.review(), ErrorKind::NoRun, "it was given up");
    assert_refused(ran(&mut project, Shard::default()).finish(0, Vec::new()), ErrorKind::NoRun, "no run is under way");
}

#[test]
fn a_matrix_is_whole_only_with_every_job_and_every_test() {
    let job = |name: &str, others: &[&str]| {
        others.iter().fold(Shard::of(json!({ name: 1 })), |shard, other| shard.outcome(other, "deselected"))
    };
    let both = || vec![(1, job("a", &["b"])), (2, job("b", &["a"]))];
    let mut project = approved("", Shard::of(json!({ "a": 1, "b": 1 })));
    merge(&mut project, both(), 2, |_| {});
    assert_eq!(opens(&project), [true; 4]);
    merge(&mut project, vec![(1, job("a", &["b", "c"])), (2, job("b", &["a", "c"]))], 2, |_| {});
    assert_eq!(opens(&project), [false, true, false, true]);
    merge(&mut project, both(), 3, |_| {});
    assert_eq!(why_incomplete(&project), ["missing shards: 3/3"]);
    merge(&mut project, both(), 2, |project| project.write("shop.py", "edited"));
    assert_eq!(why_incomplete(&project)[0], "job 1 was captured from other code: shop.py");
    merge(&mut project, both(), 2, |project| project.remove(".nightward/run/parts/1/0.jsonl"));
    assert_eq!(why_incomplete(&project), ["job 2 does not hold the shards that its run wrote"]);
    assert_eq!(boundary(ran(&mut project, job("a", &["c"]).capture("b", json!({ "value": 1 })))), Boundary::Intact);
}

#[test]
fn a_bundle_gives_the_verdict_that_held_when_it_was_packed() {
    for (is_edited, expected) in [(false, Boundary::Intact), (true, Boundary::Stale)] {
        let mut project = approved("", Shard::of(json!({ "a": 1 })));
        if is_edited {
            project.write("shop.py", "edited");
        }
        let list = project.inspect().unwrap().pack(Vec::new()).unwrap();
        project.store.working.borrow_mut().retain(|path, _| list.files.contains(path));
        project.write(".nightward/bundle.json", list.manifest.clone());
        assert_eq!(Inspection::of_bundle(project.files(), true).unwrap().verdict().boundary, expected);
        project.write(".nightward/bundle.json", list.manifest.replacen('1', "2", 1));
        assert_refused(
            Inspection::of_bundle(project.files(), true).map(drop),
            ErrorKind::CorruptCapture,
            "format is 2",
        );
    }
}

#[test]
fn a_negated_glob_is_refused() {
    for config in ["unwatch = ['docs', '!docs/conf.py']", "unwatch = ['/!keep.py']", "watch = ['!*.log']"] {
        let mut project = Project::default();
        project.write("nightward.toml", config);
        assert_refused(project.begin(None), ErrorKind::BadConfig, "is a negated glob");
    }
}

#[test]
fn unwatching_dotfiles_leaves_the_files_above_the_root_watched() {
    let mut project = approved("unwatch = ['.*']", Shard::of(json!({ "a": 1 })));
    project.write("../shared/prices.py", "edited");
    project.write(".scratch.py", "edited");
    assert_eq!(project.inspect().unwrap().verdict().stale_because, ["../shared/prices.py"]);
}

#[test]
fn only_a_thorough_look_catches_a_forged_seal() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    let before = String::from_utf8(project.committed()["baseline/a.approved.json"].clone()).unwrap();
    let after = before.replace("\"payload\": 1", "\"payload\": 2");
    let [old, new] = [&before, &after].map(|text| sha256(text.as_bytes()).into_bytes());
    let mut seal = project.store.working.borrow()["run/seal"].clone();
    let at = seal.windows(old.len()).position(|window| window == old).unwrap();
    seal[at..at + new.len()].copy_from_slice(&new);
    project.write(".nightward/run/seal", seal);
    project.write(".nightward/baseline/a.approved.json", after);
    assert_eq!(project.inspect_with(true).unwrap().verdict().boundary, Boundary::Stale);
}

#[test]
fn only_a_suite_itself_may_capture_with_no_outcome() {
    for (test, expected) in [("s::", Boundary::Intact), ("t.py::Class::", Boundary::Incomplete)] {
        let mut project = approved("", Shard::of(json!({ "a": 1 })));
        let capture = json!({ "type": "capture", "name": "a", "value": 1, "test": test });
        assert_eq!(boundary(ran(&mut project, Shard::default().record(capture))), expected, "{test}");
    }
}

#[test]
fn what_passed_only_by_tolerance_is_counted() {
    let mut project = approved(TOLERANT, Shard::of(json!({ "a": 1.0, "b": 1.0 })));
    let run = ran(&mut project, Shard::of(json!({ "a": 1.25, "b": 1.0 }))).inspect().unwrap();
    let summary = text_of(&run.summary());
    assert!(summary.contains("within tolerance: 1"), "{summary}");
}

#[test]
fn a_run_of_one_file_keeps_the_pinned_rules_of_other_files() {
    let rule =
        json!({ "type": "rule", "file": "conftest.py", "line": 1, "rule": { "field": { "key": "id", "json": "0" } } });
    let mut project = approved("", Shard::of(json!({ "a": 1 })).record(rule));
    let shard = String::from_utf8(Shard::of(json!({ "a": 1 })).into()).unwrap();
    project.run([shard.replace(r#""whole":[""]"#, r#""whole":["t.py"]"#)], 0).unwrap();
    assert_eq!(boundary(&project), Boundary::Intact);
}
