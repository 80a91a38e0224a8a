//! The rules of verdicts and decisions. A mutant of either must fail here or in the corpus.

mod approving;
mod asking;
mod attaching;
mod carrying;
mod closing;
mod confirming;
mod judging;
mod marking;
mod missing;
mod reaching;
mod rejecting;
mod shop;

use std::fmt::Debug;

use nightward_core::Result;
use nightward_core::api::decide::Decision;
use nightward_core::api::inspect::Boundary;
use nightward_core::api::types::ErrorKind;
use nightward_engine_tests::{EVERYTHING, Project, Shard};

const TOLERANT: &str = "rule = [{ tolerance = { abs = 0.5 } }]";

fn approved(config: &str, shard: Shard) -> Project {
    let mut project = Project::default();
    project.write("nightward.toml", config);
    reviewed(&mut project, shard).decide(&[Decision::ApproveAll]).unwrap();
    project
}

fn ran(project: &mut Project, shard: Shard) -> &mut Project {
    project.run([shard], 0).unwrap();
    project
}

fn reviewed(project: &mut Project, shard: Shard) -> &mut Project {
    ran(project, shard).review().unwrap();
    project
}

fn boundary(project: &Project) -> Boundary {
    project.inspect().unwrap().verdict().boundary
}

fn why_incomplete(project: &Project) -> Vec<String> {
    project.inspect().unwrap().verdict().incomplete_because
}

/// Runs each shard as a job of a matrix, and merges the jobs.
fn changes(project: &Project) -> Vec<String> {
    project.inspect().unwrap().changes(EVERYTHING).unwrap().into_iter().map(|change| change.name).collect()
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

fn approve(name: &str) -> [Decision; 1] {
    [Decision::ApproveOne(name.into())]
}

fn reject(name: &str) -> [Decision; 1] {
    [Decision::Reject((names(&[name]), None))]
}

fn stored(project: &Project, path: &str) -> serde_json::Value {
    project.committed().get(path).map(|bytes| serde_json::from_slice(bytes).unwrap()).unwrap_or_default()
}

#[track_caller]
fn assert_refused(outcome: Result<impl Debug>, kind: ErrorKind, says: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind, kind, "{error:?}");
    assert!(format!("{}\n{}", error.message, error.hint.as_deref().unwrap_or_default()).contains(says), "{error:?}");
}
