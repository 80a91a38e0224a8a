//! An inspection that starts from the seal's baseline answers only if the files are as they were sealed.

use nightward_core::api::inspect::Boundary;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{Project, Shard, sha256};
use serde_json::json;

use crate::{approve, approved, assert_refused, boundary, ran, reviewed};

const FILE: &str = ".nightward/baseline/a.approved.json";

/// `a` comes before `a-b` by name, and after it by path.
fn shard() -> Shard {
    Shard::of(json!({ "a": 1, "a-b": 2, "B": 3 }))
}

fn confirmed(project: &Project, thorough: bool) -> Option<Boundary> {
    let sealed = project.inspect_as_sealed(thorough)?;
    assert_eq!(sealed.status_json().unwrap(), project.inspect_with(thorough).unwrap().status_json().unwrap());
    Some(sealed.verdict().boundary)
}

fn overwrite_first(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    let at = bytes.windows(old.len()).position(|part| part == old).unwrap();
    bytes[at..at + old.len()].copy_from_slice(new);
}

#[test]
fn an_unmoved_baseline_is_confirmed_after_a_run_and_after_a_decision() {
    for thorough in [false, true] {
        let mut project = approved("", shard());
        assert_eq!(confirmed(&project, thorough), Some(Boundary::Intact));
        reviewed(&mut project, shard().capture("new", json!({ "value": 4 })));
        assert_eq!(confirmed(&project, thorough), Some(Boundary::Breached));
        project.decide(&approve("new")).unwrap();
        assert_eq!(confirmed(&project, thorough), Some(Boundary::Intact));
    }
}

#[test]
fn a_baseline_that_moved_in_any_way_is_not_confirmed() {
    let edits: [fn(&mut Project); 5] = [
        |project| project.write(FILE, r#"{"name": "a", "payload": 9}"#),
        |project| project.remove(FILE),
        |project| project.write(".nightward/baseline/z.approved.json", r#"{"name": "z", "payload": 1}"#),
        |project| project.write(".nightward/baseline/files/a.approved.txt", "an attachment"),
        |project| {
            project
                .write(".nightward/baseline/z.approved.json", project.committed()["baseline/a.approved.json"].clone());
            project.remove(FILE);
        },
    ];
    for (position, edit) in edits.into_iter().enumerate() {
        let mut project = approved("", shard());
        edit(&mut project);
        assert_eq!([false, true].map(|thorough| confirmed(&project, thorough)), [None, None], "{position}");
    }
}

#[test]
fn all_but_the_baseline_is_still_read_afresh() {
    for path in ["new.py", ".nightward/policy.json", ".nightward/run/shards/1/0.jsonl"] {
        let mut project = approved("", shard());
        if path == "new.py" {
            project.write(path, "")
        } else {
            project.remove(path)
        }
        assert_eq!([false, true].map(|thorough| confirmed(&project, thorough)), [Some(Boundary::Stale); 2], "{path}");
    }
}

#[test]
fn the_seal_of_an_earlier_run_is_nothing_to_go_by() {
    let mut project = approved("", shard());
    project.begin(None).unwrap();
    assert_eq!([false, true].map(|thorough| confirmed(&project, thorough)), [None, None]);
}

#[test]
fn a_thorough_inspection_is_not_confirmed_on_a_forged_fingerprint() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    ran(&mut project, Shard::of(json!({ "a": 2 })));
    let [approved, captured] = ["1", "2"].map(|text| hex::decode(sha256(text.as_bytes())).unwrap());
    let mut seal = project.store.working.borrow()["run/seal"].clone();
    overwrite_first(&mut seal, &approved, &captured);
    project.write(".nightward/run/seal", seal);
    assert_eq!(boundary(&project), Boundary::Intact);
    assert_eq!(confirmed(&project, true), None);
    assert_eq!(project.inspect_with(true).unwrap().verdict().boundary, Boundary::Stale);
}

#[test]
fn a_seal_that_was_forged_to_hold_one_name_twice_is_not_confirmed() {
    const SECOND: &str = "baseline/name-2.approved.json";
    let mut project = approved("", Shard::of(json!({ "name-1": 1, "name-2": 1 })));
    let [mut seal, old] = ["run/seal", SECOND].map(|path| project.store.working.borrow()[path].clone());
    let mut new = old.clone();
    overwrite_first(&mut new, b"name-2", b"name-1");
    overwrite_first(&mut seal, b"name-2", b"name-1");
    overwrite_first(&mut seal, sha256(&old).as_bytes(), sha256(&new).as_bytes());
    project.write(&format!(".nightward/{SECOND}"), new);
    project.write(".nightward/run/seal", seal);
    assert!(project.inspect_as_sealed(true).is_none());
    assert_refused(project.inspect_with(true).map(drop), ErrorKind::CorruptStore, "both hold the behavior");
}
