//! What the MCP tools do.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use nightward_process::{Ending, Finished, Job};
use nightward_runtime::inspect::{GateOptions, ReachBase, Selection, Waivers};
use nightward_runtime::types::Page;
use nightward_runtime::{Context, Detail, Error, ErrorKind, Observer, Result, printable};
use serde::Deserialize;
use serde_json::{Value, json};

use super::results::{self, cut};
use super::{compare, trees};

const TAIL_LINES: usize = 15;

pub struct Tools {
    pub project: Observer,
    pub judge: Option<String>,
    /// Held for a run, so that the next one waits until a cancelled one has stopped.
    pub running: std::sync::Mutex<()>,
}

pub struct Call<'a> {
    pub is_cancelled: &'a dyn Fn() -> bool,
    pub report: &'a dyn Fn(String),
}

impl Call<'_> {
    /// In a process of its own, which can be ended at any moment and has no way to our standard output.
    fn run(&self, command: &mut Command, timeout: Duration) -> Result<Finished> {
        let tag = nightward_process::new_tag();
        let job = Job { input: &[], timeout: Some(timeout), is_cancelled: self.is_cancelled, tag: &tag };
        let report = |_, chunk: &[u8]| {
            let text = String::from_utf8_lossy(chunk);
            if let Some(line) = text.trim().lines().last() {
                (self.report)(cut(&printable(line), 200));
            }
        };
        job.run(command.env("NO_COLOR", "1"), report).could_not("start the run")
    }
}

#[derive(Deserialize)]
#[serde(tag = "tool", content = "arguments", deny_unknown_fields)]
enum Request {
    #[serde(rename = "nightward_run")]
    Run {
        path: Option<String>,
        dir: Option<PathBuf>,
        cwd: Option<PathBuf>,
        timeout: Option<std::num::NonZeroU32>,
        changed: Option<bool>,
        base: Option<String>,
    },
    #[serde(rename = "nightward_status")]
    Status { dir: Option<PathBuf>, cwd: Option<PathBuf> },
    #[serde(rename = "nightward_diff")]
    Diff { cause: Option<String>, name: Option<String>, page: Option<usize>, cwd: Option<PathBuf> },
    #[serde(rename = "nightward_compare")]
    Compare { base: Option<String>, seconds: Option<u32>, cwd: Option<PathBuf> },
}

fn refuse(problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::BadSelection, problem)
}

impl Tools {
    pub fn call(&self, tool: &str, arguments: Value, call: &Call) -> Result<Value> {
        let request = serde_json::from_value(json!({ "tool": tool, "arguments": arguments }));
        match request.map_err(|error| refuse(error).hint("correct the arguments and call again"))? {
            Request::Run { path, dir, cwd, timeout, changed, base } => {
                let tree = self.tree(cwd, dir)?;
                let path = path.filter(|path| !path.is_empty()).map(|path| tree.confine(&path)).transpose()?;
                let _alone = self.running.lock();
                let mut options =
                    Vec::from_iter(base.filter(|base| !base.is_empty()).map(|base| format!("--base={base}")));
                if changed == Some(true) {
                    options.push("--changed".into());
                }
                tree.run(path, &options, Duration::from_secs(timeout.map_or(600, |seconds| seconds.get().into())), call)
            }
            Request::Status { dir, cwd } => self.tree(cwd, dir)?.status().map(results::fit),
            Request::Diff { cause, name, page, cwd } => self.tree(cwd, None)?.diff(cause, name, page.unwrap_or(1)),
            Request::Compare { base, seconds, cwd } => {
                let tree = self.tree(cwd, None)?;
                let (mut command, timeout) = compare::command(tree.project.root(), base, seconds.unwrap_or(10))?;
                let _alone = self.running.lock();
                let mut result = compare::result(&call.run(&mut command, timeout)?)?;
                result["next"] = tree.with_place(result["next"].as_str().unwrap_or_default()).into();
                Ok(result)
            }
        }
    }

    fn tree(&self, cwd: Option<PathBuf>, dir: Option<PathBuf>) -> Result<Tree<'_>> {
        let [cwd, dir] = [cwd, dir].map(|path| path.filter(|path| !path.as_os_str().is_empty()));
        let project = match &cwd {
            Some(cwd) => trees::project_at(&self.project, cwd)?,
            None => self.project.clone(),
        };
        let is_own =
            |dir: &PathBuf| Observer::locate(project.root(), Some(dir)).is_ok_and(|it| it.store() == project.store());
        if !dir.as_ref().is_none_or(is_own) {
            return Err(refuse(format!("this server is fixed to the store {}", project.store().display()))
                .hint("leave `dir` out; in a git worktree, give your folder as `cwd`"));
        }
        let may_be_wrong = cwd.is_none() && trees::has_other_worktrees(&project);
        Ok(Tree { project, judge: self.judge.as_deref(), may_be_wrong })
    }
}

/// The project in the checkout that one call is about.
struct Tree<'a> {
    project: Observer,
    judge: Option<&'a str>,
    /// The call did not say where the agent works, and there are several checkouts.
    may_be_wrong: bool,
}

impl Tree<'_> {
    /// A path or a node id inside the project, written so that it cannot be read as an option.
    fn confine(&self, path: &str) -> Result<String> {
        let (file, test) = path.split_at(path.find("::").unwrap_or(path.len()));
        let real = dunce::canonicalize(self.project.root().join(file)).ok();
        let inside = real.as_deref().and_then(|real| real.strip_prefix(self.project.root()).ok());
        let inside = inside.filter(|_| !file.starts_with(['-', '@'])).ok_or_else(|| {
            refuse(format!("{:?} is not a test path inside the project", cut(path, 200)))
                .hint("name a folder, a file or a node id that exists, or leave `path` out")
        })?;
        let folder = real.iter().flat_map(|real| real.ancestors()).find(|path| path.is_dir());
        if folder.is_some_and(|folder| trees::is_in_other_worktree(folder, Some(self.project.root()))) {
            return Err(
                refuse(format!("{:?} is in another git worktree", cut(path, 200))).hint("give that worktree as `cwd`")
            );
        }
        Ok(format!("./{}{test}", inside.display()))
    }

    fn with_place(&self, next: &str) -> String {
        if !self.may_be_wrong {
            return next.to_owned();
        }
        let root = self.project.root().display();
        format!("{next} This is about {root}. If you edit in another git worktree, call again with it as `cwd`.")
    }

    fn status(&self) -> Result<Value> {
        let mut status: Value = serde_json::from_str(&self.project.inspect()?.status_json()?).map_err(refuse)?;
        let more = if status["boundary"] == "breached" { " nightward_diff shows every difference." } else { "" };
        status["next"] = self.with_place(&format!("{}{more}", results::next_step(&status))).into();
        status["store"] = self.project.store().display().to_string().into();
        Ok(status)
    }

    /// What `gate --run` prints.
    fn answer(&self) -> Result<String> {
        let waivers = Waivers { not_run: false, skipped: false };
        let options = GateOptions { waivers, require_reach: false, reach_base: ReachBase::Anywhere, explain: true };
        let lines = self.project.inspect()?.gate_with(&options)?.lines;
        let text = lines.iter().flat_map(|line| line.iter().map(|span| span.text.as_str()).chain(["\n"]));
        Ok(text.collect::<String>().trim_end().to_owned())
    }

    fn masked(&self) -> Result<Vec<String>> {
        self.project.inspect()?.masked(Page::EVERYTHING)
    }

    fn rulings(&self) -> BTreeSet<String> {
        let files = std::fs::read_dir(self.project.store().join("judge")).into_iter().flatten().flatten();
        files.map(|file| file.file_name().to_string_lossy().into_owned()).collect()
    }

    fn run(&self, path: Option<String>, options: &[String], timeout: Duration, call: &Call) -> Result<Value> {
        if (call.is_cancelled)() {
            return Err(refuse("the run was cancelled before it began"));
        }
        let (before, masked_before, rulings_before) =
            (self.status().unwrap_or_default(), self.masked().ok(), self.rulings());
        let finished = self.start_run(path.as_deref(), options, timeout, call)?;
        let lines: Vec<_> = finished.stderr.lines().chain(finished.stdout.lines()).collect();
        let tail = |lines: &[&str]| {
            let last = lines[lines.len().saturating_sub(TAIL_LINES)..].iter();
            last.map(|line| cut(&printable(line), 200)).collect::<Vec<_>>().join("\n").trim().to_owned()
        };
        if !matches!(finished.ending, Ending::Exited(0 | 1)) {
            let printed =
                [&finished.stdout, &finished.stderr].map(|text| tail(&text.lines().collect::<Vec<_>>())).join("\n");
            return Err(Error {
                message: format!("the run {}, so it gave no verdict\n{}", finished.ending, printed.trim()),
                ..refuse("").hint("fix the cause and run again; if the tests are merely slow, give a longer `timeout`")
            });
        }
        let (mut status, masked) = (self.status()?, self.masked()?);
        let mut rules = status["scrub_rules"].as_array().cloned().unwrap_or_default();
        for rule in &mut rules {
            let earlier = before["scrub_rules"].as_array().into_iter().flatten().find(|it| it["rule"] == rule["rule"]);
            rule["changed"] = earlier.is_none_or(|earlier| earlier["values"] != rule["values"]).into();
            rule["was"] = earlier.map(|earlier| earlier["values"].clone()).into();
        }
        let tests = &status["tests"];
        let has_failed = tests["failed"] != 0 || tests["errors"] != 0;
        let warnings = json!({
            "skipped": tests["skipped"],
            "failed": tests["failed"],
            "errors": tests["errors"],
            "deselected": tests["deselected"],
            "xfailed": tests["xfailed"],
            "scrubbed": {
                "values": status["masked"]["values"],
                "behaviors": status["masked"]["behaviors"],
                "names": masked,
                "changed": masked_before.unwrap_or_default() != masked,
            },
            "scrub_unmatched": rules.iter().filter(|rule| rule["values"] == 0).map(|rule| &rule["rule"]).collect::<Vec<_>>(),
            "scrub_rules": rules,
            "judge_added": self.rulings().difference(&rulings_before).collect::<Vec<_>>(),
            "pytest_returncode": i32::from(has_failed),
            "pytest_output_tail": Some(tail(&lines)).filter(|tail| !tail.is_empty()),
        });
        let configured = self.project.test_path()?;
        let path = path.unwrap_or_else(|| {
            configured.strip_prefix(self.project.root()).unwrap_or(&configured).display().to_string()
        });
        status["path"] = Some(path.trim_start_matches("./")).filter(|path| !path.is_empty()).unwrap_or(".").into();
        status["warnings"] = warnings;
        Ok(results::lead_with(self.answer()?, status))
    }

    fn start_run(&self, path: Option<&str>, options: &[String], timeout: Duration, call: &Call) -> Result<Finished> {
        let mut command = Command::new(std::env::current_exe().could_not("find nightward")?);
        command
            .arg("--dir")
            .arg(self.project.store())
            .args(["run", "--no-summary"])
            .args(self.judge.iter().map(|it| format!("--judge={it}")));
        command.args(options).args(path).current_dir(self.project.root()).env_remove("NIGHTWARD_JUDGE");
        call.run(&mut command, timeout)
    }

    fn diff(&self, cause: Option<String>, name: Option<String>, page: usize) -> Result<Value> {
        let status = self.status()?;
        let detail = if cause.is_some() || name.is_some() { Detail::Whole } else { Detail::Usual };
        let selection = Selection { names: Vec::from_iter(name), groups: Vec::new(), causes: Vec::from_iter(cause) };
        let lines = self
            .project
            .explain(&mut self.project.inspect()?, selection, detail)
            .map_err(|error| error.hint("call nightward_run; its `changes` and `causes` are what can be shown"))?;
        let pages = results::paginate(&lines);
        let text = page.checked_sub(1).and_then(|index| pages.get(index));
        let text = text
            .ok_or_else(|| refuse(format!("there is no page {page}")).hint(format!("ask for 1 to {}", pages.len())))?;
        let more = if page < pages.len() { format!("Page {} has more. ", page + 1) } else { String::new() };
        let next = more + results::next_step(&status);
        Ok(json!({ "boundary": status["boundary"], "text": text, "page": page, "pages": pages.len(), "next": next }))
    }
}
