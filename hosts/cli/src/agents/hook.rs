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
use super::{shell, trees};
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
        Some("PreToolUse") if is_forbidden(&event, cwd, project.as_ref().map(Observer::store)) => Some(deny(REFUSAL)),
        Some("PreToolUse") if asks_about_another_tree(&event, cwd) => Some(deny(&format!(
            "You work in a git worktree, and the nightward server would answer for another checkout. Call the tool again \
             with \"cwd\": {}.",
            json!(cwd.to_string_lossy())
        ))),
        _ => None,
    };
    if let Some(answer) = answer {
        output::raw(&answer.to_string());
    }
}

fn deny(reason: &str) -> Value {
    let refusal =
        json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
    json!({ "hookSpecificOutput": refusal })
}

/// A hook is told where the agent is. The MCP server is not, unless the call says so.
fn asks_about_another_tree(event: &Value, cwd: &Path) -> bool {
    let tool = event["tool_name"].as_str().unwrap_or_default();
    if !tool.starts_with("mcp__") || !tool.rsplit("__").next().is_some_and(|name| name.starts_with("nightward_")) {
        return false;
    }
    let launch = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    // The server starts a relative path at its own folder, so only an absolute one surely names the agent's.
    let named = event["tool_input"]["cwd"].as_str().map(PathBuf::from).filter(|path| path.is_absolute());
    trees::is_in_other_worktree(cwd, named.or(launch).as_deref())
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
        "intact" => unreached_reason(&status, said)?,
        // A new worktree has the committed store and no run, even where the main checkout has one.
        "unknown" if !manifest.exists() && trees::is_edited_worktree(project.root()) => format!(
            "This worktree has no nightward verdict yet. Call nightward_run with \"cwd\": {} (or run `nightward gate --run` \
             here), fix what you did not mean to change, and tell the user the result.",
            json!(project.root().to_string_lossy())
        ),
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
    let run = if matches!(boundary, "stale" | "unknown") { fs::read_to_string(&manifest).ok() } else { None };
    let occasion =
        json!([event["session_id"], status["verdict_digest"], status["stale_because"], status["unreached"], run])
            .to_string();
    if event["stop_hook_active"] == true || !is_first_time(project, &occasion) {
        return None;
    }
    Some(json!({ "decision": "block", "reason": reason }))
}

/// None if every changed line ran, or the agent has named the files in which some did not.
fn unreached_reason(status: &Value, said: &str) -> Option<String> {
    let lines = status["unreached"].as_array()?;
    let file = |line: &'_ Value| line["file"].as_str().unwrap_or_default().to_owned();
    if lines.iter().all(|line| mentions(said, file(line).rsplit('/').next().unwrap_or_default())) {
        return None;
    }
    let named = lines
        .iter()
        .take(MOST_NAMED)
        .map(|line| format!("{:?}", format!("{}:{}", cut(&file(line), 200), line["line"])));
    Some(format!(
        "The nightward boundary is intact, but no capture ran {} of the changed lines, such as {}. Capture a behavior that runs \
         them, or call nightward_compare. Then tell the user what is left unchecked, and stop.",
        status["reach"]["unreached_lines"],
        named.collect::<Vec<_>>().join(", ")
    ))
}

fn mentions(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(at, _)| !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins))
}

fn is_first_time(project: &Observer, occasion: &str) -> bool {
    let Ok(folder) = project.run_folder() else { return false };
    let (file, line) = (folder.join("sent-back"), hex::encode(&Sha256::digest(occasion)[..8]) + "\n");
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
        // A backslash separates folders there, and escapes nothing.
        Some("PowerShell") => shell::decides_or_writes(&line.replace('\\', "/"), cwd, &is_in_store),
        Some("Edit" | "Write" | "MultiEdit" | "NotebookEdit") => {
            input["file_path"].as_str().or(input["notebook_path"].as_str()).is_some_and(|path| is_in_store(cwd, path))
        }
        _ => commands_in(input).iter().any(|line| shell::decides_or_writes(line, cwd, &is_in_store)),
    }
}

/// The shell lines that a tool is given, whatever the tool is called and however deep they lie in its input.
fn commands_in(input: &Value) -> Vec<String> {
    const KEYS: [&str; 6] = ["command", "commands", "cmd", "script", "command_line", "commandline"];
    let texts = |list: &Value| -> Vec<String> {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
    };
    let mut lines: Vec<_> = input.as_array().into_iter().flatten().flat_map(commands_in).collect();
    for (key, value) in input.as_object().into_iter().flatten() {
        if KEYS.contains(&key.to_lowercase().as_str()) {
            // A list may be several lines or the words of one, and `args` may hold more words.
            let given: Vec<_> = value.as_str().map(str::to_owned).into_iter().chain(texts(value)).collect();
            let words = [given.clone(), texts(&input["args"])].concat();
            lines.extend(shlex::try_join(words.iter().map(String::as_str)).ok().filter(|_| words.len() > 1));
            lines.extend(given);
        }
        lines.extend(commands_in(value));
    }
    lines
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
