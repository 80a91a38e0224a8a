//! The corpus of `tests/conformance`, natively, so that a mutant of the engine has to pass it.

use std::path::Path;
use std::{fs, thread};

use nightward_core::Result;
use nightward_engine_tests::Project;
use serde_json::{Value, json};

fn digest_of(case: &Value, thorough: bool) -> Result<String> {
    let mut project = Project::default();
    let edit = |project: &mut Project, files: &Value| {
        for (path, text) in files.as_object().into_iter().flatten() {
            match text {
                Value::Null => project.remove(path),
                Value::String(text) => project.write(path, text.as_str()),
                bytes => project.write(path, serde_json::from_value::<Vec<u8>>(bytes.clone()).unwrap()),
            }
        }
    };
    let line = |record: &Value| record.as_str().map_or_else(|| record.to_string(), str::to_owned) + "\n";
    let shards = case["shards"].as_array().unwrap().iter();
    edit(&mut project, &case["files"]);
    project.run(
        shards.map(|shard| shard.as_array().unwrap().iter().map(line).collect::<String>()),
        case["exit_code"].as_i64().unwrap_or_default() as i32,
    )?;
    edit(&mut project, &case["then"]);
    Ok(project.inspect_with(thorough)?.verdict().digest)
}

#[test]
fn every_case_gives_its_digest_with_and_without_the_seal() {
    // The deepest value needs more stack than a test's own thread has.
    thread::Builder::new().stack_size(64 << 20).spawn(check_every_case).unwrap().join().unwrap();
}

fn check_every_case() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../conformance/cases");
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let case: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        for thorough in [false, true] {
            match (digest_of(&case, thorough), case["expect"]["error"].as_str()) {
                (Err(error), Some(part)) => assert!(error.message.contains(part), "{}: {error:?}", path.display()),
                (digest, _) => {
                    assert_eq!(json!(digest.unwrap()), case["expect"]["verdict_digest"], "{}", path.display())
                }
            }
        }
    }
}
