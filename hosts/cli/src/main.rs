//! `nightward`: parses the command line, starts the tests, and prints what the engine says.

mod agents;
mod args;
mod child;
mod commands;
mod compare;
mod config_file;
mod discovery;
mod judging;
mod outlines;
mod output;
mod pytest;
mod suites;

use std::path::PathBuf;
use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use nightward_runtime::{Context, Error, ErrorKind, Observer, Project, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Fine = 0,
    /// The answer is no: the gate is closed, or the run is incomplete.
    No = 1,
    /// There is no answer.
    Trouble = 2,
}

fn main() -> ExitCode {
    let arguments = args::with_pytest_arguments_last(std::env::args_os().collect());
    let wants_json = arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json")
        || std::env::var_os("NIGHTWARD_JSON_ERRORS").is_some_and(|flag| flag == "1");
    let is_capture = args::command_at(&arguments).is_some_and(|at| arguments[at] == "capture");
    let outcome = match Cli::try_parse_from(arguments) {
        Ok(cli) => execute(cli),
        Err(usage) if wants_json && usage.use_stderr() => Err(Error::new(
            ErrorKind::BadSelection,
            usage.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "),
        )),
        Err(usage) => {
            usage.print().map(|()| if usage.use_stderr() { Exit::Trouble } else { Exit::Fine }).or(Ok(Exit::Trouble))
        }
    };
    let exit = outcome.and_then(|exit| output::require_written().map(|()| exit)).unwrap_or_else(|error| {
        output::error(&error, wants_json);
        Exit::Trouble
    });
    if is_capture && exit == Exit::Trouble {
        // A shard with no end makes the run incomplete, also where the script goes on.
        let _ = commands::open_shard();
    }
    ExitCode::from(exit as u8)
}

fn execute(Cli { dir, command }: Cli) -> Result<Exit> {
    let cwd = std::env::current_dir().could_not("find the working directory")?;
    if matches!(command, Command::Hook) {
        agents::hook(&cwd, dir.as_deref());
        return Ok(Exit::Fine);
    }
    let dir = if dir.is_none() && matches!(command, Command::Init(_)) { Some(".nightward".into()) } else { dir };
    // A suite's script may have changed its folder, but it still captures for the run that started it.
    let of_suite =
        |variable| std::env::var_os(variable).filter(|_| matches!(command, Command::Capture(_))).map(PathBuf::from);
    let project =
        Project::locate(&of_suite("NIGHTWARD_ROOT").unwrap_or(cwd), of_suite("NIGHTWARD_STORE").or(dir).as_deref())?;
    match command {
        Command::Compare(args) => compare::compare(&project, &args),
        Command::Init(args) => commands::init(&project, &args),
        Command::Import => commands::import(&project),
        Command::Run(args) => commands::run(&project, &args),
        Command::Merge(args) => commands::merge(&project, &args),
        Command::Status(args) => commands::status(&Project { use_cache: !args.source.no_cache, ..project }, &args),
        Command::Gate(args) => commands::gate(&Project { use_cache: !args.source.no_cache, ..project }, &args),
        Command::Hook => unreachable!("it was answered above"),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "nightward", &mut script);
            output::raw(String::from_utf8_lossy(&script).trim_end());
            Ok(Exit::Fine)
        }
        Command::Mcp(args) => {
            args.judge.as_ref().map(|judge| project.try_judge(judge, &[], &[])).transpose()?;
            // Editors start their servers anywhere.
            let root =
                project.store.parent().filter(|_| project.store.ends_with(".nightward")).unwrap_or(&project.root);
            agents::serve_mcp(Observer::locate(root, Some(&project.store))?, args.judge).map(|()| Exit::Fine)
        }
        Command::Judge(args::Judge::Eval(args)) => commands::eval(&project, &args),
        Command::Judge(args::Judge::Prune(signing)) => commands::prune(&project.require_store()?, &signing),
        Command::View(args) => commands::view(&project.require_store()?, &args),
        Command::Bundle(args) => commands::bundle(&project.require_store()?, &args.output),
        Command::Verify(args) => commands::verify(&project, &args.base, args.require_signers),
        Command::Capture(args) => commands::capture(&project, &args),
        Command::Doctor(args) if args.twice => commands::doctor_twice(&project, &args),
        Command::Doctor(args) => commands::doctor(&project.require_store()?, &args),
        Command::Mark => commands::mark(&project.require_store()?),
        Command::Decide => commands::decide_from_json(&project.require_store()?),
        Command::Report => commands::report(&project.require_store()?),
        Command::Review(args) => commands::review(&project.require_store()?, &args),
        Command::Approve(args) => commands::approve(&project.require_store()?, args),
        Command::Reject(args) => commands::reject(&project.require_store()?, args),
        Command::Sign(args) => commands::sign(&project.require_store()?, &args),
        Command::Log(args) => commands::log(&project.require_store()?, &args.name),
    }
}
