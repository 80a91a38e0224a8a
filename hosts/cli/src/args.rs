//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand, ValueEnum};
use nightward_runtime::{RunOptions, inspect};

/// A regression gate: tests capture what the code does, a person approves it once, and anything
/// that moves keeps the gate closed until it is fixed or approved.
#[derive(Parser)]
#[command(name = "nightward", version, arg_required_else_help = true)]
pub struct Cli {
    /// The store [default: the nearest .nightward at or above this folder]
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
    /// Take the values that equal their committed syrupy, Jest or Vitest snapshots as reviewed, and show the rest
    Import,
    /// Run the tests and list what moved. Exits 0 even if breached, 1 if incomplete, 2 if aborted
    Run(Run),
    /// Give one verdict for the runs that `run --shard-out` exported
    Merge(Merge),
    /// Inside a suite, capture standard input or what a program does
    Capture(Capture),
    /// Compare the last capture with the store again, and write report.json
    Report,
    /// Show what differs, and mark it as reviewed
    Review(Review),
    /// Make reviewed changes the baseline
    Approve(Approve),
    /// Record that reviewed changes are wrong, so that no bulk approval takes them
    Reject(Reject),
    /// Exit 0 if the boundary is intact, 1 if it is not, 2 if there is no verdict
    Gate(Gate),
    /// Show the verdict. Exits 0 whatever it is
    Status(Status),
    /// Build the dashboard, and serve it on this machine
    View(View),
    /// Pack the store, the capture and the source digests into one file
    Bundle(Bundle),
    /// Serve an agent over MCP, on standard input and output. It can check the gate, and never change it
    Mcp(Mcp),
    /// Answer one hook event of Claude Code, read from standard input
    Hook,
    /// Measure a judge, or tidy its ledger
    #[command(subcommand)]
    Judge(Judge),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Tell noise from real change, and suggest rules
    Doctor(Doctor),
    /// List what this branch did to the store, and check its signatures. Needs no run
    Verify(Verify),
    /// Show and sign what this branch changed in the store with no signature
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
    /// Make a first gate of the calls that the pytest tests already make, with no test to write
    #[arg(long)]
    pub record: bool,
}

#[derive(Args, Default)]
pub struct JudgeChoice {
    /// The judge of semantic behaviors, in place of the configured one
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
    /// Ask a model again, in place of trusting its SAME in the ledger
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
    /// Delete the rulings that nothing refers to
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
    /// The judge of semantic behaviors, in place of the configured one
    #[arg(long, value_name = "SPEC")]
    pub judge: Option<String>,
}

#[derive(Args)]
pub struct Source {
    /// Hash and parse every file again
    #[arg(long)]
    pub no_cache: bool,
    /// Judge a file that `bundle` packed, with no project. Its freshness cannot be checked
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
    /// Run only the tests that the edit can reach, and carry the results of the others over
    #[arg(long, conflicts_with = "shard_out")]
    pub changed: bool,
    /// Say which lines no capture ran, of those that changed since the merge base with REF [default: HEAD]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// For nightshift: measure the edit from just this commit, which need not be on a branch
    #[arg(long, value_name = "COMMIT", hide = true)]
    pub from: Option<String>,
    /// Run only this suite, and leave the others not run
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
    /// Apply no masks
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
    /// Only behaviors that have this cause
    #[arg(long = "cause", value_name = "ID")]
    pub causes: Vec<String>,
    /// Lines of diff for one behavior; the rest is counted by path. 0 shows everything
    #[arg(long, value_name = "N", default_value_t = 60, allow_negative_numbers = true)]
    pub max_lines: i64,
    /// Only outliers, causes and counts by path
    #[arg(long)]
    pub summary: bool,
    /// Unified diffs of the stored text
    #[arg(long, conflicts_with = "summary")]
    pub unified: bool,
    /// Show at least this much of every change
    #[arg(long, ignore_case = true)]
    pub depth: Option<Depth>,
    /// First find which hunk of the edit moved what, by running the affected tests in a copy without each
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
    /// One name of any kind, even a rejected one, or several new and changed ones
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Everything but removals, rejected changes and groups reviewed exhaustively
    #[arg(long)]
    pub all: bool,
    /// As --all, within this group
    #[arg(long = "group", value_name = "GROUP")]
    pub groups: Vec<String>,
    /// As --all, for behaviors whose every difference belongs to the causes named
    #[arg(long = "cause", value_name = "ID")]
    pub causes: Vec<String>,
    /// Delete the baselines of the named behaviors, which are no longer captured
    #[arg(long, conflicts_with_all = ["all", "groups", "causes", "remove_groups"])]
    pub remove: bool,
    /// Delete the baselines of this group's removed behaviors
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
    /// With --run, run only the tests that the edit can reach
    #[arg(long, requires = "run")]
    pub changed: bool,
    /// Fail unless a capturing test ran every changed line
    #[arg(long)]
    pub require_reach: bool,
    /// The tests for --run
    #[arg(long, value_name = "PATH", requires = "run")]
    pub path: Option<OsString>,
    #[command(flatten)]
    pub judging: Judging,
    /// Also list what the branch did to the store since REF, and check its signatures. Reach is measured from there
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
    /// Compare the working tree with its merge base with REF [default: HEAD]
    #[arg(value_name = "REF")]
    pub reference: Option<String>,
    /// For nightshift: measure the edit from just this commit, which need not be on a branch
    #[arg(long, value_name = "COMMIT", hide = true)]
    pub from: Option<String>,
    /// How long to search, after the tests have run. It ends early once each edit has its example
    #[arg(long, value_name = "N", default_value = "10", value_parser = parse_seconds)]
    pub seconds: Duration,
    /// The same seed tries the same calls, and another tries others
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// One line of JSON, also for errors
    #[arg(long)]
    pub json: bool,
    /// A report for CI
    #[arg(long, ignore_case = true, conflicts_with = "json")]
    pub format: Option<Format>,
    /// Add the calls that differ to FILE, as capture tests
    #[arg(long, value_name = "FILE")]
    pub keep: Option<PathBuf>,
    /// The tests to run, then arguments for pytest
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
    /// In markdown, also list what the branch did to the store since REF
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
    /// Capture from the same code until nothing more varies, once on another day, and show what does
    #[arg(long)]
    pub twice: bool,
    /// Add the rules for what varied to the configuration. They still need approval
    #[arg(long, requires = "twice")]
    pub write: bool,
    /// The most captures to make
    #[arg(long, value_name = "N", default_value_t = 20, requires = "twice", value_parser = clap::value_parser!(u32).range(2..=100))]
    pub rounds: u32,
    /// The tests for --twice
    #[arg(long, value_name = "PATH", requires = "twice")]
    pub path: Option<OsString>,
}

#[derive(Args)]
pub struct Verify {
    /// The branch or commit whose signers and store count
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
