//! `gate`, `status` and `review` as a `wasi:cli` command. It reads a project, and can write nothing.
#![allow(unsafe_code, reason = "the generated exports are unsafe functions")]

mod args;
mod sources;

use std::io::Write;

use args::{Args, Command};
use heck::ToKebabCase;
use nightward::engine::inspect::{self, Document, Inspection};
use nightward::engine::types::{ConfigFile, Error, ErrorKind, Line};
use nightward::wasi::project;
use serde_json::json;

wit_bindgen::generate!({ path: ["../../../wit", "../wit"], world: "nightward:wasi/command", generate_all });

struct Gate;
wasip2::cli::command::export!(Gate);

fn failure(kind: ErrorKind, message: String, hint: &str) -> Error {
    Error { kind, message, hint: Some(hint.into()) }
}

impl wasip2::exports::cli::run::Guest for Gate {
    fn run() -> Result<(), ()> {
        let args = Args::parse(wasip2::cli::environment::get_arguments());
        let args = args.map_err(|error| warn(&format!("error: {error}\n{}", args::USAGE)))?;
        let wants_json = args.command == Command::StatusJson;
        let passed = execute(args).map_err(|error| {
            warn(&format!("error: {}", error.message));
            if let Some(hint) = &error.hint {
                warn(&format!("hint: {hint}"));
            }
            if wants_json {
                let kind = format!("{:?}", error.kind).trim_start_matches("ErrorKind::").to_kebab_case();
                let error = json!({ "kind": kind, "message": error.message, "hint": error.hint });
                say(&format!("{}\n", json!({ "boundary": "unknown", "error": error })));
            }
        })?;
        if passed { Ok(()) } else { Err(()) }
    }
}

fn execute(Args { command, root, store, waivers, mut review }: Args) -> Result<bool, Error> {
    let place = format!("{root}/{store}");
    project::choose_store(&place).map_err(|text| failure(ErrorKind::Io, text, "grant the project's folder"))?;
    if matches!(command, Command::Gate | Command::Review) && project::kind_of(&place).is_none() {
        return Err(failure(
            ErrorKind::NoRun,
            format!("there is no store at {store:?}"),
            "grant the project's folder, or use --dir",
        ));
    }
    inspect::require_settled_store()?;
    let config = find_config(&root, &store)?;
    let inspection = Inspection::open(config.as_ref(), &sources::of_last_run(&root)?, true)?;
    inspect::require_settled_store()?;
    match command {
        Command::Gate => {
            let answer = inspection.gate(waivers);
            print(&answer.lines);
            return Ok(answer.open);
        }
        Command::Status => print(&inspection.summary()),
        Command::StatusJson => say(&(inspection.status_json()? + "\n")),
        Command::Review => {
            review.domain_maps = domain_maps(&root, config.as_ref())?;
            let display = inspection.review(&review)?;
            for text in &display.warnings {
                warn(&format!("warning: {text}"));
            }
            print(&display.lines);
            say(if display.receipts.is_empty() {
                "nothing to review\n"
            } else {
                "\nNothing was marked as reviewed.\n"
            });
            return Ok(true);
        }
    }
    Ok(inspection.verdict().conflicts.is_empty())
}

/// The nearest above the store, as far up as the granted folder goes.
fn find_config(root: &str, store: &str) -> Result<Option<ConfigFile>, Error> {
    let within = store.rmatch_indices('/').map(|(end, _)| store[..=end].to_owned());
    let above = (0..=root.split('/').count()).map(|levels| "../".repeat(levels));
    let landmarks = inspect::landmarks();
    let describe = |path: String| {
        let is_file =
            |name: &&String| matches!(project::kind_of(&format!("{root}/{path}{name}")), Some(project::Kind::File));
        let files = landmarks.iter().filter(is_file).cloned().collect();
        inspect::Ancestor { path, name: String::new(), files, folders: Vec::new() }
    };
    let folders: Vec<_> = [format!("{store}/")].into_iter().chain(within).chain(above).map(describe).collect();
    let Some(found) = inspect::find_config(&folders) else { return Ok(None) };
    let path = format!("{}{}", folders[found.level as usize].path, found.name);
    let bytes = project::read(&format!("{root}/{path}"), u64::MAX)
        .ok_or_else(|| failure(ErrorKind::Io, format!("could not read {path:?}"), "check its permissions"))?;
    let text = String::from_utf8(bytes)
        .map_err(|_| failure(ErrorKind::BadConfig, format!("could not read {path:?}"), "it must be UTF-8 text"))?;
    Ok(Some(ConfigFile { path, text }))
}

fn domain_maps(root: &str, config: Option<&ConfigFile>) -> Result<Vec<Document>, Error> {
    let beside = config.map_or("", |file| file.path.trim_end_matches(|c| c != '/'));
    let folder = format!("{beside}{}", inspect::read_settings(config)?.domain_folder);
    let entries = project::list(&format!("{root}/{folder}")).map(|listing| listing.entries).unwrap_or_default();
    let names: Vec<_> = entries.into_iter().map(|(name, _)| name).collect();
    let paths = inspect::domain_map_files(&names).into_iter().map(|name| format!("{folder}/{name}"));
    let read = |path: String| {
        let bytes = project::read(&format!("{root}/{path}"), u64::MAX)?;
        Some(Document { path, text: String::from_utf8_lossy(&bytes).into_owned() })
    };
    Ok(paths.filter_map(read).collect())
}

fn print(lines: &[Line]) {
    say(&lines.iter().flat_map(|line| line.iter().map(|span| span.text.as_str()).chain(["\n"])).collect::<String>());
}

/// A closed pipe leaves the exit code alone.
fn say(text: &str) {
    let _ = wasip2::cli::stdout::get_stdout().write_all(text.as_bytes());
}

fn warn(text: &str) {
    let _ = writeln!(wasip2::cli::stderr::get_stderr(), "{text}");
}
