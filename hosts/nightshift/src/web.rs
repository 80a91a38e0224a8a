//! Serves the dashboard and the artifacts.
//!
//! Invariant: nothing is written, and no answer comes from outside a run's folder, but for the metrics.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use nightward_runtime::Context;
use nightward_serve::{JSON, Reply, Server, TEXT};
use serde_json::{Value, json};

use crate::args::Web;
use crate::error::{Error, Result, say, warn};
use crate::record::{is_live, runs};
use nightward_worktree::files;

const VIEWS: [&str; 6] = ["/timeline", "/quality", "/features", "/tokens", "/git", "/architecture"];
const MOST_RUNS: usize = 50;
const LOG_LINES: usize = 100;
const LOG_BYTES: u64 = 256 << 10;

pub fn serve(args: &Web) -> Result<bool> {
    let (root, artifacts) = args.place.folders()?;
    let pages = nightward_serve::pages("shift").could_not("find the dashboard")?;
    if let Some(file) = args.metrics.as_ref().filter(|file| !file.is_file()) {
        return Err(Error::new(format!("there is no file {}", file.display())));
    }
    let server = Server::bind(&args.host, args.port).could_not(format!("listen on {}, port {}", args.host, args.port));
    let server = server.map_err(|error| error.hint("choose another with --port, or any free one with --port 0"))?;
    if !server.is_loopback() {
        warn("whoever can reach this address can read every prompt and every diff");
    }
    say(format!("serving {} until Ctrl-C", server.url()));
    let metrics = || {
        let of_runs = || runs(&artifacts).iter().find_map(|run| inside(run, "metrics.json"));
        args.metrics.clone().or_else(of_runs).or_else(|| inside(&root, "public/metrics.json"))
    };
    let artifact = |path: &str| {
        let (id, path) = path.split_once('/')?;
        inside(&runs(&artifacts).into_iter().find(|run| run.file_name().is_some_and(|name| name == id))?, path)
    };
    let send = |file: Option<PathBuf>, kind| {
        file.and_then(|it| fs::read(it).ok()).map_or_else(Reply::not_found, |it| Reply::ok(kind, it))
    };
    let served = server.run(|request| match request.path.as_str() {
        _ if request.is_post() => Reply::status(405, "this dashboard only reads"),
        "/api/runs" => Reply::ok(JSON, listing(&root, &artifacts).to_string()),
        "/api/metrics" => send(metrics(), JSON),
        path if path.starts_with("/runs/") => send(artifact(&path["/runs/".len()..]), TEXT),
        path => Reply::page(&pages, if VIEWS.contains(&path) { "/" } else { path }),
    });
    served.could_not("serve the dashboard")?;
    Ok(true)
}

/// A regular file that really is in `folder`.
fn inside(folder: &Path, path: &str) -> Option<PathBuf> {
    let is_plain = !path.split(['/', '\\']).any(|part| matches!(part, "" | "." | ".."));
    Some(folder.join(files::within(folder, path)?)).filter(|file| is_plain && file.is_file())
}

fn listing(root: &Path, artifacts: &Path) -> Value {
    let describe = |folder: PathBuf| {
        let state =
            inside(&folder, "state.json").and_then(|file| serde_json::from_slice::<Value>(&fs::read(file).ok()?).ok());
        let mut run = state.filter(|state| state["format"] == 1).unwrap_or(json!({}));
        let entries = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
        run["files"] =
            entries.filter(|it| it.file_type().is_file()).map(|it| files::relative(&folder, it.path())).collect();
        run["id"] = folder.file_name().unwrap_or_default().to_string_lossy().into();
        run["log"] = inside(&folder, "run.log").and_then(|log| last_lines(&log).ok()).unwrap_or_default().into();
        run["live"] = is_live(artifacts, &folder).into();
        run
    };
    let runs: Vec<_> = runs(artifacts).into_iter().take(MOST_RUNS).map(describe).collect();
    let project = runs.iter().find_map(|run| run["project"].as_str()).map(str::to_owned);
    json!({ "project": project.unwrap_or_else(|| root.file_name().unwrap_or_default().display().to_string()), "runs": runs })
}

fn last_lines(log: &Path) -> std::io::Result<Vec<String>> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_BYTES)))?;
    file.read_to_end(&mut bytes)?;
    let lines: Vec<_> = String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect();
    Ok(lines[lines.len().saturating_sub(LOG_LINES)..].to_vec())
}
