//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand, ValueEnum};
use nightward_runtime::{RunOptions, inspect};

const FIRST_STEPS: &str = "\
To see what an uncommitted edit changed, with no set-up, run `nightward compare`.
To set up a gate, run `nightward init`.

A behavior is a value that a test captures under a name. The store holds the approved values.
The boundary is intact while the code still gives those values, and breached when one differs.";

/// Shows what an edit changes in a program's behavior, and holds the change back until a person has approved it
#[derive(Parser)]
#[command(name = "nightward", version, arg_required_else_help = true, after_help = FIRST_STEPS)]
pub struct Cli {
    /// The store: the folder that holds the approved values [default: the nearest .nightward at or above this folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find an input on which the edit changes behavior. Exits 0 if none was found, 1 if one was, 2 if it could not tell
    Compare(Compare),
    /// Create the store in this folder, find the test suites, and say what they still need
    Init(Init),
    /// Turn syrupy, Jest or Vitest snapshots into behaviors. Values that equal a committed snapshot count as reviewed
    Import,
    /// Run the tests and list the behaviors that changed. Exits 0 even if some did, 1 if the run is incomplete (as when a test fails), 2 if it was aborted
    Run(Run),
    /// Give one verdict for the runs that `run --shard-out` exported
    Merge(Merge),
    /// Capture standard input, or what a program does, from a test script that `nightward run` started
    Capture(Capture),
    /// Compare the last run's values with the approved ones again, without running tests, and write report.json
    Report,
    /// Show how the last run differs from the approved values, and mark that as reviewed
    Review(Review),
    /// Accept reviewed changes as the new approved values. This is a person's decision
    Approve(Approve),
    /// Record that reviewed changes are wrong, so that `approve --all` leaves them out
    Reject(Reject),
    /// Check that the code still gives the approved values. Exits 0 if so (intact), 1 if not or if the last run is stale or incomplete, 2 if there is no verdict
    Gate(Gate),
    /// Show the verdict of the last run. Exits 0 whatever it is
    Status(Status),
    /// Build the dashboard, and serve it on this machine
    View(View),
    /// Pack the store and the last run into one file, whose verdict can be checked without the project
    Bundle(Bundle),
    /// Serve an agent over MCP, on standard input and output. It can check the gate, and never change it
    Mcp(Mcp),
    /// Answer one hook event of Claude Code, read from standard input
    Hook,
    /// Measure a judge, which decides whether reworded text means the same, or delete its unused rulings
    #[command(subcommand)]
    Judge(Judge),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Tell noise, such as ids and times, from real change, and suggest rules that hide the noise
    Doctor(Doctor),
    /// List what this branch changed in the store, and check the signatures on that. Needs no run
    Verify(Verify),
    /// Show this branch's unsigned changes to the store, and sign them
    Sign(Sign),
    /// Show who decided what about a behavior, and when
    Log(Log),
    /// For a host that shows diffs itself but cannot write the store: mark the receipts on standard input
    #[command(hide = true)]
    Mark,
    /// For such a host too: make the decisions on standard input, if their receipts still hold
    #[command(hide = true)]
    Decide,
}

#[derive(Args)]
pub struct Init {
    /// Record the calls that the pytest tests already make as behaviors, so that there is no test to write
    #[arg(long)]
    pub record: bool,
}

#[derive(Args, Default)]
pub struct JudgeChoice {
    /// The judge of reworded text, such as local:default, in place of the configured one
    #[arg(long, value_name = "SPEC", env = "NIGHTWARD_JUDGE")]
    judge: Option<String>,
}

impl JudgeChoice {
    /// CI systems set variables that have no value to the empty text.
    pub fn spec(&self) -> Option<String> {
        self.judge.as_deref().map(str::trim).filter(|spec| !spec.is_empty()).map(str::to_owned)
    }
}

#[derive(Args, Default)]
pub struct Judging {
    #[command(flatten)]
    judge: JudgeChoice,
    /// Ask a model again about the texts that its saved rulings call the same
    #[arg(long)]
    pub rejudge: bool,
}

impl Judging {
    pub fn for_run(&self, captured_by: &str) -> RunOptions {
        RunOptions { captured_by: captured_by.into(), judge: self.judge.spec(), rejudge: self.rejudge, part: None }
    }
}

#[derive(Subcommand)]
pub enum Judge {
    /// Count a judge's mistakes on labelled pairs. Exits 1 if some got no ruling
    Eval(Eval),
    /// Delete the saved rulings that nothing refers to
    Prune(Signing),
}

#[derive(Args)]
pub struct Eval {
    /// JSON Lines, with the fields `old`, `new` and `expected` (SAME or DIFFERENT)
    pub file: PathBuf,
    #[command(flatten)]
    pub judge: JudgeChoice,
    /// One line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct View {
    /// Where the site is written
    #[arg(long, value_name = "DIR", default_value = "nightward-site")]
    pub out: PathBuf,
    /// Serve the site [default]
    #[arg(long, overrides_with = "no_serve")]
    serve: bool,
    /// Only write the site
    #[arg(long)]
    pub no_serve: bool,
    /// 0 takes any free port [default: 8000, or any free one if that is taken]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Start a browser [default]
    #[arg(long, overrides_with = "no_open")]
    open: bool,
    /// Start no browser
    #[arg(long)]
    pub no_open: bool,
    /// Write one HTML file that opens from disk, and nothing else
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "nightward.html")]
    pub single_file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Bundle {
    /// The zip file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Mcp {
    /// The judge of reworded text, such as local:default, in place of the configured one
    #[arg(long, value_name = "SPEC")]
    pub judge: Option<String>,
}

#[derive(Args)]
pub struct Source {
    /// Hash and parse every file again
    #[arg(long)]
    pub no_cache: bool,
    /// Take the verdict from a file that `bundle` packed, with no project. Edits made since then go unseen
    #[arg(long, value_name = "FILE", conflicts_with = "base")]
    pub bundle: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Markdown,
    Sarif,
    Junit,
    Github,
}

impl From<Format> for inspect::ReportFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Markdown => Self::Markdown,
            Format::Sarif => Self::Sarif,
            Format::Junit => Self::Junit,
            Format::Github => Self::Github,
        }
    }
}

#[derive(Args)]
pub struct Run {
    /// For a caller that reads the verdict by itself: print only what the tests print
    #[arg(long, hide = true)]
    pub no_summary: bool,
    #[command(flatten)]
    pub judging: Judging,
    /// Run only the tests that edits since the last run can affect, and reuse the results of the others
    #[arg(long, conflicts_with = "shard_out")]
    pub changed: bool,
    /// List the lines changed since this branch left REF that ran in no test that captures a behavior [default: HEAD]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// For nightshift: measure the edit from just this commit, which need not be on a branch
    #[arg(long, value_name = "COMMIT", hide = true)]
    pub from: Option<String>,
    /// Run only this suite. The behaviors of the others count as not run
    #[arg(long = "suite", value_name = "NAME")]
    pub suites: Vec<String>,
    /// Also export the run to DIR, as one job of a CI matrix
    #[arg(long, value_name = "DIR")]
    pub shard_out: Option<PathBuf>,
    /// Say that this is job K of N, so that `merge` can name a missing one
    #[arg(long, value_name = "K/N", requires = "shard_out", value_parser = parse_shard)]
    pub shard: Option<(u32, u32)>,
    /// The tests to run [default: `path` in the configuration], then arguments for pytest or the suite
    #[arg(value_name = "PATH] [-- ARGS")]
    pub pytest: Vec<OsString>,
}

#[derive(Args)]
pub struct Capture {
    /// The behavior's name
    pub name: String,
    /// The behavior's group
    #[arg(long)]
    pub group: Option<String>,
    /// Take standard input as text, not as JSON
    #[arg(long, conflicts_with = "command")]
    pub text: bool,
    /// Capture this file, which is committed as a file of its type. An image is compared by its pixels
    #[arg(long, value_name = "PATH", conflicts_with_all = ["text", "command"])]
    pub file: Option<PathBuf>,
    /// Let the judge accept rewordings
    #[arg(long)]
    pub semantic: bool,
    /// Mask nothing, not even timestamps and UUIDs
    #[arg(long)]
    pub no_scrub: bool,
    /// Capture this program's exit code, output and errors
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Merge {
    #[command(flatten)]
    pub judging: Judging,
    /// The folders that `run --shard-out` wrote
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Review {
    /// Only these behaviors
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Only behaviors of this group
    #[arg(long = "group", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// Only behaviors that have this cause: a kind of difference, whose id a review shows
    #[arg(long = "cause", value_name = "ID")]
    pub causes: Vec<String>,
    /// Lines of diff for one behavior; the rest is counted by path. 0 shows everything
    #[arg(long, value_name = "N", default_value_t = 60, allow_negative_numbers = true)]
    pub max_lines: i64,
    /// Only causes (differences that are alike), outliers (those that fit no cause) and counts by path
    #[arg(long)]
    pub summary: bool,
    /// Unified diffs of the stored text
    #[arg(long, conflicts_with = "summary")]
    pub unified: bool,
    /// Show at least this much of every change
    #[arg(long, ignore_case = true)]
    pub depth: Option<Depth>,
    /// First find which part of the edit changed which behavior, by undoing each part in a copy and running its tests
    #[arg(long)]
    pub blame: bool,
    /// Decide from the keyboard
    #[arg(short, long, conflicts_with = "summary")]
    pub interactive: bool,
    /// What one step of an interactive review is about
    #[arg(long, default_value = "cause", requires = "interactive")]
    pub by: Unit,
    #[command(flatten)]
    pub signing: Signing,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Unit {
    Cause,
    Behavior,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Depth {
    Brief,
    Light,
    Standard,
    Detailed,
    Exhaustive,
}

impl From<Depth> for inspect::Depth {
    fn from(depth: Depth) -> Self {
        match depth {
            Depth::Brief => Self::Brief,
            Depth::Light => Self::Light,
            Depth::Standard => Self::Standard,
            Depth::Detailed => Self::Detailed,
            Depth::Exhaustive => Self::Exhaustive,
        }
    }
}

#[derive(Args)]
pub struct Signing {
    /// Sign the decisions with an SSH key
    #[arg(long)]
    pub sign: bool,
    /// The key to sign with [default: git's user.signingkey]
    #[arg(long, value_name = "FILE", requires = "sign")]
    pub key: Option<PathBuf>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).args(["names", "all", "groups", "causes", "remove_groups"])))]
pub struct Approve {
    /// The behaviors to approve. A removed or rejected one must be named alone
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Every change, except removals, rejected changes and groups whose review depth is `exhaustive`
    #[arg(long)]
    pub all: bool,
    /// As --all, within this group
    #[arg(long = "group", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// As --all, for behaviors whose every difference belongs to the causes named
    #[arg(long = "cause", value_name = "ID")]
    pub causes: Vec<String>,
    /// Delete the approved values of the named behaviors, which are no longer captured
    #[arg(long, conflicts_with_all = ["all", "groups", "causes", "remove_groups"])]
    pub remove: bool,
    /// Delete the approved values of this group's removed behaviors
    #[arg(long = "remove-group", value_name = "GROUP")]
    pub remove_groups: Vec<String>,
    #[arg(long, hide = true)]
    pub include_removed: bool,
    #[command(flatten)]
    pub signing: Signing,
}

#[derive(Args)]
pub struct Reject {
    /// The behaviors whose changes are wrong
    #[arg(required_unless_present = "causes", value_name = "NAME")]
    pub names: Vec<String>,
    /// Every behavior that has this cause
    #[arg(long = "cause", value_name = "ID", conflicts_with = "names")]
    pub causes: Vec<String>,
    /// Why. Agents read it in `status --json`
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    #[command(flatten)]
    pub signing: Signing,
}

#[derive(Args)]
pub struct Gate {
    /// Pass although some tests were not selected
    #[arg(long)]
    pub allow_not_run: bool,
    /// Pass although tests with approved behaviors were skipped
    #[arg(long)]
    pub allow_skipped: bool,
    /// Run the tests first
    #[arg(long, conflicts_with = "bundle")]
    pub run: bool,
    /// With --run, run only the tests that edits since the last run can affect
    #[arg(long, requires = "run")]
    pub changed: bool,
    /// Fail unless every changed line ran in a test that captures a behavior
    #[arg(long)]
    pub require_reach: bool,
    /// The tests for --run
    #[arg(long, value_name = "PATH", requires = "run")]
    pub path: Option<OsString>,
    #[command(flatten)]
    pub judging: Judging,
    /// Also list what the branch changed in the store since REF, and check its signatures. Changed lines are counted from there
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Fail if REF lists no signers for this store
    #[arg(long, requires = "base")]
    pub require_signers: bool,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Compare {
    /// Compare your files with the commit at which this branch left REF [default: HEAD, the last commit]
    #[arg(value_name = "REF")]
    pub reference: Option<String>,
    /// The same, spelled as for `run` and `gate`
    #[arg(long, value_name = "REF", conflicts_with = "reference")]
    pub base: Option<String>,
    /// For nightshift: measure the edit from just this commit, which need not be on a branch
    #[arg(long, value_name = "COMMIT", hide = true)]
    pub from: Option<String>,
    /// How long to search, after the tests have run. It ends early once a difference is found for each edit
    #[arg(long, value_name = "N", default_value = "10", value_parser = parse_seconds)]
    pub seconds: Duration,
    /// Seeds the search. The same seed tries the same calls
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// One line of JSON, also for errors
    #[arg(long)]
    pub json: bool,
    /// A report for CI
    #[arg(long, ignore_case = true, conflicts_with = "json")]
    pub format: Option<Format>,
    /// Add the calls that differ to FILE, as pytest tests that capture them
    #[arg(long, value_name = "FILE")]
    pub keep: Option<PathBuf>,
    /// The tests to run, then arguments for pytest. An option that is not listed here goes to pytest too
    #[arg(last = true, value_name = "ARGS")]
    pub pytest: Vec<OsString>,
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    const DAY: f64 = 86_400.0;
    let seconds = text.trim().parse().ok().filter(|seconds| (0.0..=DAY).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("give a number of seconds from 0 to {DAY}"))
}

#[derive(Args)]
pub struct Status {
    /// One line of JSON, also for errors
    #[arg(long)]
    pub json: bool,
    /// A report for CI
    #[arg(long, ignore_case = true, conflicts_with = "json")]
    pub format: Option<Format>,
    /// In markdown, also list what the branch changed in the store since REF
    #[arg(long, value_name = "REF", requires = "format")]
    pub base: Option<String>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Doctor {
    /// Only these behaviors
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Only behaviors of this group
    #[arg(long = "group", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// Run the tests several times with no edit, once with the clock set to another day, and show which values vary
    #[arg(long)]
    pub twice: bool,
    /// Add the rules for what varied to the configuration. They still need approval
    #[arg(long, requires = "twice")]
    pub write: bool,
    /// The most times to run the tests
    #[arg(long, value_name = "N", default_value_t = 20, requires = "twice", value_parser = clap::value_parser!(u32).range(2..=100))]
    pub rounds: u32,
    /// The tests for --twice
    #[arg(long, value_name = "PATH", requires = "twice")]
    pub path: Option<OsString>,
}

#[derive(Args)]
pub struct Verify {
    /// The branch or commit to compare with. Its list of signers is the one that counts
    #[arg(long, value_name = "REF")]
    pub base: String,
    /// Fail if REF lists no signers for this store
    #[arg(long)]
    pub require_signers: bool,
}

#[derive(Args)]
pub struct Sign {
    /// The branch that this one will be merged into [default: origin's, else main or master]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// The key to sign with [default: git's user.signingkey]
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// Do not ask first on a terminal
    #[arg(long)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Log {
    /// The behavior's name
    pub name: String,
}

fn parse_shard(text: &str) -> Result<(u32, u32), &'static str> {
    let numbers = text.split_once('/').and_then(|(job, total)| job.trim().parse().ok().zip(total.trim().parse().ok()));
    numbers.filter(|&(job, total)| (1..=total).contains(&job)).ok_or("write it as in 2/4, counting from 1")
}

/// Where the command's name stands, for what must be known before or without parsing.
pub fn command_at(arguments: &[OsString]) -> Option<usize> {
    let at = match arguments.get(1)?.to_string_lossy() {
        first if first == "--dir" => 3,
        first if first.starts_with("--dir=") => 2,
        _ => 1,
    };
    (at < arguments.len()).then_some(at)
}

/// `run` and `compare` hand options that they do not know to pytest, wherever they stand. This moves them behind `--`.
pub fn with_pytest_arguments_last(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let runs_pytest = |&at: &usize| arguments[at] == "run" || arguments[at] == "compare";
    let Some(command_at) = command_at(&arguments).filter(runs_pytest) else { return arguments };
    let command = arguments[command_at].clone();
    let mut takes_reference = command == "compare";
    let mut cli = Cli::command();
    cli.build();
    let options: Vec<_> = cli.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments).collect();
    let mut rest = arguments.split_off(command_at + 1).into_iter();
    let mut foreign = vec![OsString::from("--")];
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        let name = text.strip_prefix("--").map(|option| option.split('=').next().unwrap_or_default());
        match options.iter().find(|option| name.is_some() && option.get_long() == name) {
            Some(option) => {
                let value_follows = option.get_action().takes_values() && !text.contains('=');
                arguments.push(argument);
                arguments.extend(value_follows.then(|| rest.next()).flatten());
            }
            None if text == "-h" => arguments.push(argument),
            None if text == "--" => foreign.extend(&mut rest),
            None if takes_reference && foreign.len() == 1 && !text.starts_with('-') => {
                takes_reference = false;
                arguments.push(argument);
            }
            None => foreign.push(argument),
        }
    }
    [arguments, foreign].concat()
}
