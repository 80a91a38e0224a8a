//! Files that are compared by a digest.

use nightward_core::Recorder;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{Project, Shard};
use serde_json::{Value, json};

use crate::steps::*;

fn report(base64: &str) -> Value {
    json!({ "etag": "0f".repeat(16), "body": { "!type": "file", "extension": "bin", "base64": base64 } })
}

fn masking_hashes(project: &Project, base64: &str) -> Shard {
    let rule = code_rule("conftest.py", 1, pattern("[0-9a-f]{32,}", "<HASH>"));
    recorded(project, &[rule], &[behavior("test_app.py", "report", report(base64))])
}

#[test]
fn a_pattern_for_hashes_does_not_hide_a_file() {
    let mut project = Project::default();
    let (approved, changed) = (masking_hashes(&project, "AAEC"), masking_hashes(&project, "AAED"));
    approve_shard(&mut project, approved);
    assert!(stored_text(&project, "baseline/report.approved.json").contains("<HASH>"));
    run_shard(&mut project, changed);
    assert_eq!(verdict(&project), "breached: CHANGED report");
}

#[test]
fn a_pattern_that_unmakes_a_file_is_refused() {
    let mut recorder = Recorder::open(None, false).unwrap();
    recorder.add_rule(code_rule("conftest.py", 1, pattern("file|[0-9a-f]{32,}", "x"))).unwrap();
    let error = recorder.capture(&behavior("test_app.py", "report", report("AAEC"))).unwrap_err();
    assert_eq!(error.kind, ErrorKind::BadRule);
}
