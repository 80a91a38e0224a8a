//! The hooks of the Claude Code plugin. They are a guard rail, and signatures are the proof.
//!
//! Invariant: a hook never traps an agent. Whatever goes wrong here, the agent goes on.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use nightward_runtime::Observer;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::results::cut;
use super::shell;
use crate::output;

const REFUSAL: &str = "Only a person decides what the gate accepts, so an agent may not do that or edit the store. \
    Fix the code, or stop and tell the user what moved.";
const MOST_NAMED: usize = 10;

pub fn hook(cwd: &Path, dir: Option<&Path>) {
    let Ok(event) = serde_json::from_reader::<_, Value>(std::io::stdin().lock()) else {
        return output::warn("standard input is not a hook event");
    };
    let cwd = event["cwd"].as_str().map_or(cwd, Path::new);
    let project = Observer::locate(cwd, dir).ok().filter(|project| project.store().is_dir());
    let answer = match event["hook_event_name"].as_str() {
        Some("Stop" | "SubagentStop") => project.and_then(|project| on_stop(&project, &event)),
        Some("PreToolUse") => is_forbidden(&event, cwd, project.as_ref().map(Observer::store)).then(|| {
            let refusal = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": REFUSAL });
            json!({ "hookSpecificOutput": refusal })
        }),
        _ => None,
    };
    answer.iter().for_each(|answer| output::raw(&answer.to_string()));
}

fn on_stop(project: &Observer, event: &Value) -> Option<Value> {
    let status: Value = serde_json::from_str(&project.inspect().ok()?.status_json().ok()?).ok()?;
    let boundary = status["boundary"].as_str()?;
    let names: Vec<_> = status["changes"].as_array()?.iter().filter_map(|change| change["name"].as_str()).collect();
    let said = event["last_assistant_message"].as_str().unwrap_or_default();
    let has_told = mentions(&said.to_lowercase(), boundary)
        || (!names.is_empty() && names.iter().all(|name| mentions(said, name)));
    let manifest = project.store().join("run/nightward-run.json");
    let reason = match boundary {
        "intact" => return None,
        "unknown" if !manifest.exists() => return None,
        "stale" | "unknown" => format!(
            "The nightward verdict is {boundary}: it is not about the code as it is now. Call nightward_run (or `nightward gate \
             --run`), fix what you did not mean to change, and tell the user the result."
        ),
        _ if has_told => return None,
        _ => {
            let named: Vec<_> = names.iter().take(MOST_NAMED).map(|name| format!("{:?}", cut(name, 100))).collect();
            let moved = if names.is_empty() {
                String::new()
            } else {
                format!(" {} moved, such as {}.", names.len(), named.join(", "))
            };
            format!(
                "The nightward boundary is {boundary}, and you have not said so.{moved} Fix what you did not intend and run \
                 again. Then tell the user what is left, which is for a person to decide on, and stop."
            )
        }
    };
    // Each run can go stale anew, but the same changes are asked about only once.
    let run = matches!(boundary, "stale" | "unknown").then(|| fs::read_to_string(&manifest).ok());
    let occasion = json!([event["session_id"], status["verdict_digest"], status["stale_because"], run]).to_string();
    (event["stop_hook_active"] != true && is_first_time(project, &occasion))
        .then(|| json!({ "decision": "block", "reason": reason }))
}

fn mentions(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(at, _)| !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins))
}

fn is_first_time(project: &Observer, occasion: &str) -> bool {
    let (file, line) = (project.store().join("run/sent-back"), hex::encode(&Sha256::digest(occasion)[..8]) + "\n");
    let is_new = !file.is_symlink() && !fs::read_to_string(&file).unwrap_or_default().contains(&line);
    is_new
        && fs::File::options()
            .create(true)
            .append(true)
            .open(file)
            .and_then(|mut it| it.write_all(line.as_bytes()))
            .is_ok()
}

fn is_forbidden(event: &Value, cwd: &Path, store: Option<&Path>) -> bool {
    let is_in_store = |cwd: &Path, path: &str| {
        let path = resolve(&cwd.join(path));
        store.is_some_and(|store| path.starts_with(store))
            || path.ancestors().any(|folder| folder.join("run/nightward-run.json").exists())
            || path.iter().any(|part| part.eq_ignore_ascii_case(".nightward"))
    };
    let input = &event["tool_input"];
    let line = input["command"].as_str().unwrap_or_default();
    match event["tool_name"].as_str() {
        Some("Bash") => shell::decides_or_writes(line, cwd, &is_in_store),
        // A backslash separates folders there, and escapes nothing.
        Some("PowerShell") => shell::decides_or_writes(&line.replace('\\', "/"), cwd, &is_in_store),
        Some("Edit" | "Write" | "MultiEdit" | "NotebookEdit") => {
            input["file_path"].as_str().or(input["notebook_path"].as_str()).is_some_and(|path| is_in_store(cwd, path))
        }
        _ => false,
    }
}

/// Follows links and `..`, also where the end of the path does not exist yet.
fn resolve(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, part| {
        if part == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(part);
        }
        dunce::canonicalize(&so_far).unwrap_or(so_far)
    })
}
