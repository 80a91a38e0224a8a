//! `init`, `validate`, `status` and `what-happened`.

use nightshift_text::queue::Queue;
use serde_json::json;

use crate::args::{Choices, Init, Place, Template, Validate, WhatHappened};
use crate::config::Config;
use crate::error::{Error, Result, say};
use crate::record::{Phase, Secrets, State, is_live, report, runs};
use nightward_worktree::files;

macro_rules! template {
    ($folder:literal: $($file:literal),*) => {
        &[$(($file, include_str!(concat!("../templates/", $folder, "/", $file)))),*]
    };
}

pub fn init(args: &Init) -> Result<bool> {
    let (template, next): (&[(&str, &str)], _) = match args.template {
        Template::Pipeline => (
            template!("pipeline": "nightshift.yaml", "tasks.md", "agents/planner.md", "agents/coder.md", "agents/reviewer.md"),
            "run `nightshift run --all`",
        ),
        Template::Features => (
            template!("features": "nightshift.yaml", "feature_list.json", "PROMPT_build.md"),
            "commit them, and run `nightshift run`",
        ),
    };
    if let Some((file, _)) = template.iter().find(|(file, _)| !args.force && args.root.join(file).exists()) {
        return Err(Error::new(format!("{file} exists already, so nothing was written")).hint("--force overwrites it"));
    }
    for (file, text) in template {
        files::write(&args.root.join(file), text)?;
        say(format!("wrote {file}"));
    }
    say(format!("next: {next}. The agents are scripted until you give them a model."));
    Ok(true)
}

/// Done, skipped and pending.
fn counts(queue: &Queue) -> (usize, usize, usize) {
    let done = queue.tasks.iter().filter(|task| task.is_done).count();
    let pending = queue.tasks.iter().filter(|task| task.is_pending()).count();
    (done, queue.tasks.len() - done - pending, pending)
}

fn load(place: &Place, choices: &Choices) -> Result<(Config, Queue)> {
    let config = Config::load(place, choices)?;
    config.read_queue(&config.root).map(|queue| (config, queue))
}

pub fn validate(args: &Validate) -> Result<bool> {
    let loaded = load(&args.place, &Choices { features: args.features.clone(), ..Choices::default() });
    if args.json {
        let (passing, skipped, pending) = loaded.as_ref().map(|(_, queue)| counts(queue)).unwrap_or_default();
        let (total, errors) =
            (passing + skipped + pending, Vec::from_iter(loaded.as_ref().err().map(|error| &error.message)));
        say(
            json!({ "ok": errors.is_empty(), "total": total, "passing": passing, "skipped": skipped, "pending": pending, "errors": errors }),
        );
        return Ok(errors.is_empty());
    }
    let (config, queue) = loaded?;
    // With --features, the rest may still come as flags of `run`.
    let config = if args.features.is_some() { config } else { config.ready_to_run()? };
    say(format!("valid: {} stages, and {} tasks in {}", config.stages.len(), queue.tasks.len(), config.queue_file));
    Ok(true)
}

pub fn status(place: &Place) -> Result<bool> {
    let (_, artifacts) = place.folders()?;
    let newest = runs(&artifacts).into_iter().next();
    let state = newest.as_deref().and_then(|folder| State::read(folder).ok());
    let (config, queue) = load(place, &state.as_ref().map(|state| state.choices.clone()).unwrap_or_default())?;
    let (done, skipped, pending) = counts(&queue);
    say(format!("{}: {done} done, {pending} pending, {skipped} skipped", config.queue_file));
    let next = queue.ready().next().map_or("nothing is ready".into(), |task| format!("{} {}", task.id, task.title));
    say(format!("next: {}", Secrets::find(&config).mask(&next)));
    let Some(folder) = newest else { return Ok(true) };
    say(format!("newest run: {}", folder.display()));
    match state {
        _ if is_live(&artifacts, &folder) => say("it is still going"),
        Some(state) if state.state != Phase::Finished => {
            say("it has not finished; `nightshift run --resume` goes on from there")
        }
        Some(State { branch: Some(branch), .. }) => say(format!("its work and its marks are on the branch {branch}")),
        _ => {}
    }
    Ok(true)
}

pub fn what_happened(args: &WhatHappened) -> Result<bool> {
    let (_, artifacts) = args.place.folders()?;
    let folder = runs(&artifacts).into_iter().find(|folder| args.run == "latest" || folder.ends_with(&args.run));
    let folder = folder.ok_or_else(|| Error::new(format!("{} has no run `{}`", artifacts.display(), args.run)))?;
    let state = State::read(&folder)?;
    match &args.task {
        Some(id) => say(report::task(
            state.task(id).ok_or_else(|| Error::new(format!("run {} did not take a task {id}", state.id)))?,
        )),
        None => {
            let undone = state.tasks.iter().filter(|task| !task.state.is_success()).map(report::task);
            say([report::morning(&state)].into_iter().chain(undone).collect::<Vec<_>>().join("\n"));
        }
    }
    say(format!("\nThe artifacts are in {}", folder.display()));
    Ok(true)
}
