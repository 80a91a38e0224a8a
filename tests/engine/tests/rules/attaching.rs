//! The files of a value are committed beside its baseline, and a decision touches only its own.

use serde_json::{Value, json};

use super::*;

const ATTRIBUTES: &str = "baseline/files/.gitattributes";

fn texts(texts: &[&str]) -> Value {
    texts.iter().map(|text| json!({ "!type": "file", "extension": "txt", "text": text })).collect()
}

fn attached(project: &Project) -> Vec<String> {
    project.committed().keys().filter_map(|path| path.strip_prefix("baseline/files/")).map(str::to_owned).collect()
}

#[test]
fn the_settings_for_git_come_with_the_first_file_and_are_then_left_alone() {
    let mut project = approved("", Shard::of(json!({ "a": 1 })));
    assert_eq!(attached(&project), names(&[]));
    reviewed(&mut project, Shard::of(json!({ "a": texts(&["one"]) }))).decide(&approve("a")).unwrap();
    assert_eq!(attached(&project), [".gitattributes", ".gitignore", "a.approved.txt"]);
    project.write(&format!(".nightward/{ATTRIBUTES}"), "* filter=lfs\n");
    reviewed(&mut project, Shard::of(json!({ "a": texts(&["two"]) }))).decide(&approve("a")).unwrap();
    assert_eq!(project.committed()[ATTRIBUTES], b"* filter=lfs\n");
    assert_eq!(project.committed()["baseline/files/a.approved.txt"], b"two");
}

#[test]
fn a_file_goes_with_its_value_and_those_of_a_longer_name_stay() {
    let other = texts(&["other"]);
    let mut project = approved("", Shard::of(json!({ "a": texts(&["one", "two"]), "a.approved": other })));
    assert_eq!(attached(&project)[2..], ["a.approved-2.txt", "a.approved.approved.txt", "a.approved.txt"]);
    let shorter = Shard::of(json!({ "a": texts(&["one"]), "a.approved": other }));
    reviewed(&mut project, shorter).decide(&approve("a")).unwrap();
    assert_eq!(attached(&project)[2..], ["a.approved.approved.txt", "a.approved.txt"]);
    reviewed(&mut project, Shard::of(json!({ "a.approved": other })));
    project.decide(&[Decision::RemoveNames(names(&["a"]))]).unwrap();
    assert_eq!(attached(&project)[2..], ["a.approved.approved.txt"]);
    assert_eq!(boundary(&project), Boundary::Intact);
}
