//! Runs the corpus of `tests/conformance` through the component and the disk store.

use std::fs;
use std::path::Path;

use nightward_runtime::{Project, Result, RunOptions};
use serde_json::{Value, json};

fn write_files(root: &Path, files: &Value) {
    for (path, text) in files.as_object().into_iter().flatten() {
        let file = root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        match text {
            Value::Null => fs::remove_file(&file).unwrap(),
            Value::String(text) => fs::write(&file, text).unwrap(),
            bytes => fs::write(&file, serde_json::from_value::<Vec<u8>>(bytes.clone()).unwrap()).unwrap(),
        }
    }
}

fn status_of(case: &Value) -> Result<Value> {
    let root = tempfile::tempdir().unwrap();
    write_files(root.path(), &case["files"]);
    let project = Project::locate(root.path(), Some(".nightward".as_ref()))?;
    let mut run = project.begin(RunOptions::default())?;
    for (index, shard) in case["shards"].as_array().unwrap().iter().enumerate() {
        let lines = shard
            .as_array()
            .unwrap()
            .iter()
            .map(|record| record.as_str().map_or_else(|| record.to_string(), str::to_owned) + "\n");
        fs::write(run.shard_folder().join(format!("{index}.jsonl")), lines.collect::<String>()).unwrap();
    }
    run.finish(case["exit_code"].as_i64().unwrap_or_default() as i32)?;
    write_files(root.path(), &case["then"]);
    Ok(serde_json::from_str(&project.inspect()?.status_json()?).unwrap())
}

#[test]
fn every_case_gives_its_verdict() {
    let cases: Vec<_> =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance/cases")).unwrap().collect();
    assert!(!cases.is_empty());
    for path in cases.into_iter().map(|entry| entry.unwrap().path()) {
        let case: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let outcome = match (status_of(&case), case["expect"]["error"].as_str()) {
            (Err(error), Some(part)) if error.message.contains(part) => json!({ "error": part }),
            (Err(error), _) => json!({ "error": error.message }),
            (Ok(status), _) => {
                let items = |key: &str| status[key].as_array().unwrap().iter();
                json!({
                    "boundary": status["boundary"],
                    "changes": items("changes").map(|change| (change["name"].as_str().unwrap(), change["kind"].clone())).collect::<Value>(),
                    "not_run": items("not_run").map(|behavior| behavior["name"].clone()).collect::<Value>(),
                    "verdict_digest": status["verdict_digest"],
                })
            }
        };
        assert_eq!(outcome, case["expect"], "{}", path.display());
    }
}
