//! Targets for what the engine reads.

use nightward_bundle::Snapshot;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::{BaseFacts, Boundary, ChangeKind, ReportFormat, ReportOptions};
use nightward_core::store::Files;
use nightward_core::{Inspection, Result, audit_branch, signed_history};
use serde_json::json;

use super::named_parts;
use crate::{EVERYTHING, Memory, Project, Shard, review_options};

const RULES: &str = r#"judge = "persona:editor"
rule = [
  { behaviors = "near", tolerance = { abs = 0.5 } },
  { path = "$.rows", key = "id" },
  { path = "$.tags", unordered = true },
  { path = "$..token", mask = true },
]
"#;

fn usual_shard() -> Shard {
    let order = json!({ "rows": [{ "id": 1, "n": 2.5 }, { "id": 2, "n": "a\nb" }], "tags": ["b", "a"], "token": "x" });
    Shard::of(json!({ "order": order, "near": 1.25 }))
        .capture("reply", json!({ "value": "It is paid.", "semantic": true }))
}

thread_local! {
    // Making it takes longer than trying most inputs.
    static APPROVED: Project = approve_usual_shard();
}

fn approved_project() -> Project {
    APPROVED.with(Project::copy)
}

fn approve_usual_shard() -> Project {
    let mut project = Project::default();
    project.write("nightward.toml", RULES);
    project.run([usual_shard()], 0).and_then(|()| project.review()).unwrap();
    project.decide(&[Decision::ApproveAll]).unwrap();
    project
}

pub(super) fn ask_everything(run: &Inspection) -> Result<()> {
    for line in run.summary().iter().chain(&run.review(&review_options())?.lines) {
        assert!(line.iter().all(|span| !span.text.contains(char::is_control)), "{line:?} has a control character");
    }
    run.doctor(&review_options().selection)?;
    run.status_json()?;
    run.report_json()?;
    for format in [ReportFormat::Markdown, ReportFormat::Sarif, ReportFormat::Junit, ReportFormat::Github] {
        run.render(&ReportOptions { format, path_prefix: String::new(), audit: Vec::new() })?;
    }
    Ok(())
}

/// Whatever a run captured, approving it and running again leaves no change.
pub(super) fn approve_and_run_again(project: &mut Project, shard: &[u8]) -> Result<()> {
    project.run([shard], 0)?;
    ask_everything(&project.inspect()?)?;
    project.review()?;
    let changes = project.inspect()?.changes(EVERYTHING)?;
    let decisions: Vec<_> = changes.iter().map(|change| Decision::ApproveOne(change.name.clone())).collect();
    project.decide(&decisions)?;
    project.run([shard], 0).expect("the same shard is read again");
    // A new policy or a lifted rejection may bring other changes to light.
    if changes.iter().all(|change| change.kind != ChangeKind::Policy && change.rejection.is_none()) {
        let mut left = project.inspect().and_then(|run| run.changes(EVERYTHING)).expect("the new store opens");
        left.retain(|change| changes.iter().any(|approved| approved.name == change.name));
        assert_eq!(left, []);
    }
    Ok(())
}

pub fn shard(input: &[u8]) {
    let _ = approve_and_run_again(&mut approved_project(), input);
}

pub fn store_files(input: &[u8]) {
    let mut project = approved_project();
    for (path, text) in named_parts(input).into_iter().filter(|(path, _)| !path.starts_with(".nightward/run/")) {
        project.write(&path, text);
    }
    let digest = |thorough| project.inspect_with(thorough).map(|run| run.verdict().digest).ok();
    assert_eq!(digest(false), digest(true), "the seal changed the verdict");
    let _ = approve_and_run_again(&mut project, &Vec::from(usual_shard()));
}

/// A zip file, or else files that replace those of a good bundle, where no checksum stops the fuzzer.
pub fn bundle(input: &[u8]) {
    let store = if input.starts_with(b"PK") {
        let Ok(snapshot) = Snapshot::unzip(input, 1 << 20) else { return };
        Memory::from(snapshot)
    } else {
        let mut project = approved_project();
        project.run([Shard::of(json!({ "order": [], "near": 9 }))], 0).unwrap();
        let manifest = project.inspect().and_then(|run| run.pack(Vec::new())).unwrap().manifest;
        project.write(".nightward/bundle.json", manifest);
        if input.starts_with(b"nightward seal") {
            project.write(".nightward/run/seal", input);
        }
        named_parts(input).into_iter().for_each(|(path, text)| project.write(&format!(".nightward/{path}"), text));
        project.store
    };
    for thorough in [true, false] {
        if let Ok(run) = Inspection::of_bundle(Files::new(store.clone()), thorough) {
            let verdict = run.verdict();
            assert!(verdict.boundary != Boundary::Intact || verdict.counts.unchanged > 0, "intact with no evidence");
            let _ = ask_everything(&run);
        }
    }
}

/// Files of the base start with `base/`. The branch also changes a file that no input has a signature for.
pub fn signatures(input: &[u8]) {
    let mut store = Memory::default();
    for (path, text) in named_parts(input) {
        store.base.extend(path.strip_prefix("base/").map(|path| (path.into(), text.clone().into())));
        store.working.borrow_mut().insert(path.trim_start_matches("base/").into(), text.into());
    }
    let unsigned = "baseline/unsigned.approved.json";
    store.base.remove(unsigned);
    store.working.borrow_mut().insert(unsigned.into(), br#"{"name": "unsigned", "payload": 1}"#.into());
    let (files, now) = (Files::new(store), crate::decider().at);
    let (retired_signatures, tracked_run_files) = Default::default();
    let base = BaseFacts {
        name: "main".into(),
        derived_project_id: None,
        retired_signatures,
        tracked_run_files,
        require_signers: true,
        now,
    };
    assert!(!audit_branch(&files, &base).is_ok_and(|audit| audit.passed), "an unsigned edit passed");
    let _ = signed_history(&files, "total");
}
