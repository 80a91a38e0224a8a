//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};

/// Takes coding agents through a queue of tasks, and checks their work. Exits 0 if every task that it took is done, 1 if not.
#[derive(Parser)]
#[command(name = "nightshift", version, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write an example configuration and tasks, which run without a model
    Init(Init),
    /// Check the configuration, the prompts and the queue
    Validate(Validate),
    /// Count the tasks, and name the next one and the newest run
    Status(Place),
    /// Work through the queue
    Run(Box<Run>),
    /// Serve a read-only dashboard of the runs
    Web(Web),
    /// Say what a run finished, what failed, and why
    WhatHappened(WhatHappened),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Place {
    /// The configuration [default: nightshift.yaml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where the configuration and other relative paths are found [default: this folder]
    #[arg(long, value_name = "DIR")]
    pub project_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct Init {
    /// Where the files are written
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub root: PathBuf,
    /// Overwrite files that exist
    #[arg(long)]
    pub force: bool,
    /// Markdown tasks with a pipeline, or a feature list with the built-in loop
    #[arg(long, value_name = "NAME", default_value = "pipeline")]
    pub template: Template,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Template {
    Pipeline,
    Features,
}

#[derive(Args)]
pub struct Validate {
    #[command(flatten)]
    pub place: Place,
    /// Check this feature list
    #[arg(long, value_name = "FILE")]
    pub features: Option<PathBuf>,
    /// Print the counts and the errors as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub place: Place,
    /// Go on with the newest run, with the flags that it had
    #[arg(long)]
    pub resume: bool,
    #[command(flatten)]
    pub choices: Choices,
}

/// What a run remembers, so that `--resume` needs no flags.
#[derive(Args, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    /// Only this task [default: a pipeline's first task that is ready, or all features]
    #[arg(long, value_name = "ID", conflicts_with = "all")]
    pub task: Option<String>,
    /// Every task, in the order of their dependencies
    #[arg(long)]
    pub all: bool,
    /// Work on a new branch in a git worktree, and commit each task. The feature loop always does
    #[arg(long)]
    pub worktree: bool,
    /// Run the feature loop over this list
    #[arg(long, value_name = "FILE")]
    pub features: Option<PathBuf>,
    /// The prompt of the agent that writes the code [default: PROMPT_build.md]
    #[arg(long, value_name = "FILE")]
    pub prompt: Option<PathBuf>,
    /// The prompt of the planning round, which looks for gaps in the work [default: PROMPT_plan.md, if it exists]
    #[arg(long, value_name = "FILE")]
    pub plan_prompt: Option<PathBuf>,
    /// The agent that writes the code: `codex`, `claude`, or a shell line that reads a prompt and edits files [default: codex]
    #[arg(long, value_name = "COMMAND")]
    pub builder: Option<String>,
    /// A shell line that must exit 0 for the work to pass. May be repeated
    #[arg(long, value_name = "COMMAND")]
    pub check: Vec<String>,
    /// The model that scores the work: anthropic:MODEL, openai:MODEL[@URL], ollama:MODEL[@URL] or command:PROGRAM
    #[arg(long, value_name = "SPEC")]
    pub evaluator: Option<String>,
    /// The lowest score that passes, from 1 to 10, in every category [default: 7]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=10))]
    pub threshold: Option<u8>,
}

#[derive(Args)]
pub struct Web {
    #[command(flatten)]
    pub place: Place,
    /// The address to listen on. There is no login
    #[arg(long, default_value = "127.0.0.1")]
    pub host: String,
    /// 0 takes any free port
    #[arg(long, default_value_t = 8765)]
    pub port: u16,
    /// Chart this metrics.json in place of the newest run's
    #[arg(long, value_name = "FILE")]
    pub metrics: Option<PathBuf>,
}

#[derive(Args)]
pub struct WhatHappened {
    #[command(flatten)]
    pub place: Place,
    /// The run's id
    #[arg(long, value_name = "ID", default_value = "latest")]
    pub run: String,
    /// Only this task
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
}
