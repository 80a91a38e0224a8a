//! The MCP tool `nightward_compare`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use nightward_process::Finished;
use nightward_runtime::{Context, Error, ErrorKind, Result, git, printable};
use serde_json::{Value, json};

use super::results::cut;

/// For the tests on both sides, beyond the time of the search.
const TESTS_TIME: Duration = Duration::from_secs(1800);
const MOST_DIFFERENCES: usize = 10;
const MOST_PLACES: usize = 50;
const TEXT_CHARS: usize = 500;
const MOST_BYTES: usize = 20_000;

/// The command, and how long it may take.
pub fn command(root: &Path, base: Option<String>, seconds: u32) -> Result<(Command, Duration)> {
    let base = base.filter(|base| !base.is_empty());
    if base.as_ref().is_some_and(|base| base.starts_with('-') || git::commit_of(root, base).is_err()) {
        return Err(
            Error::new(ErrorKind::BadSelection, "`base` is not a git reference").hint("name a branch or a commit")
        );
    }
    let mut command = Command::new(std::env::current_exe().could_not("find nightward")?);
    command.args(["compare", "--json", &format!("--seconds={seconds}")]).args(base).current_dir(root);
    Ok((command, TESTS_TIME + Duration::from_secs(seconds.into())))
}

pub fn result(finished: &Finished) -> Result<Value> {
    let mut result: Value = serde_json::from_str(&finished.stdout).unwrap_or_default();
    let next = match result["conclusion"].as_str() {
        Some("differs") => "Check that each difference is one that was asked for. Fix the others, and compare again.",
        Some("none-found") => "No difference was found, which is no proof. Lines in `unreached` were not checked.",
        Some(_) => "This is not a pass. `doubt` says why nothing could be told.",
        None => {
            let said = |key| result["error"][key].as_str().map(str::to_owned);
            let problem = said("message").unwrap_or_else(|| format!("the comparison {}", finished.ending));
            return Err(Error { hint: said("hint"), ..Error::new(ErrorKind::NoRun, problem) });
        }
    };
    result["next"] = next.into();
    result["left_out"] = json!({});
    for difference in result["differences"].as_array_mut().into_iter().flatten() {
        for key in ["call", "before", "now"] {
            let lines: Vec<_> = difference[key].as_str().unwrap_or_default().lines().map(printable).collect();
            difference[key] = cut(&lines.join("\n"), TEXT_CHARS).into();
        }
    }
    let lists = [("differences", MOST_DIFFERENCES), ("unreached", MOST_PLACES), ("only_in_tests", MOST_PLACES)];
    for (key, items, most) in lists.map(|(key, most)| (key, result[key].take(), most)) {
        let items = items.as_array().cloned().unwrap_or_default();
        let mut shown = items.len().min(most);
        result[key] = items[..shown].into();
        while shown > 0 && format!("{result:#}").len() > MOST_BYTES {
            shown -= 1;
            result[key] = items[..shown].into();
        }
        if shown < items.len() {
            result["left_out"][key] = (items.len() - shown).into();
        }
    }
    Ok(result)
}
