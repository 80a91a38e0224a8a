//! Creates the store, sets the suites up, and checks that git will keep what must be committed.

use std::collections::BTreeSet;
use std::fs;

use nightward_runtime::types::Style;
use nightward_runtime::{Context, Project, Result, git};

use super::record;
use crate::config_file::{self, OWN_FILE};
use crate::discovery::Discovery;
use crate::{Exit, args, output};

pub fn init(project: &Project, args: &args::Init) -> Result<Exit> {
    let has_baselines = fs::read_dir(project.store.join("baseline")).is_ok_and(|mut files| files.next().is_some());
    project.init()?;
    output::name_store(project);
    let store = project.relative(&project.store);
    if !store.starts_with("../") && update_gitignore(project, &store).could_not("update .gitignore")? {
        output::say(Style::Plain, "updated .gitignore");
    }
    let found = Discovery::of(project);
    choose_suites(project, &found, has_baselines)?;
    for line in found.missing_lines(false) {
        output::say(Style::Warning, line);
    }
    warn_about_ignored_files(project);
    if args.record {
        return record::first_gate(&project.with_config_afresh()?);
    }
    let libraries = found.snapshot_libraries();
    if found.has_syrupy_snapshots && !project.recorder(false)?.takes_snapshots()? {
        output::say(Style::Warning, syrupy_line(project));
    }
    let next = if !libraries.is_empty() {
        format!("next: `nightward import` turns the snapshots of {} into behaviors", libraries.join(" and "))
    } else if found.has_pytest {
        "next: capture values with `behavior` in your tests, then run `nightward run`; or let `nightward init --record` \
         record the calls that they already make"
            .into()
    } else {
        "next: capture values with `behavior` in your tests, then run `nightward run`".into()
    };
    output::say(Style::Plain, next);
    output::say(Style::Plain, format!("Commit {store}/ with your code: it holds the team's decisions."));
    Ok(Exit::Fine)
}

pub fn syrupy_line(project: &Project) -> String {
    let place = match config_file::table_prefix(project) {
        "" => format!("at the top of {OWN_FILE}"),
        _ => "under [tool.nightward] in pyproject.toml".into(),
    };
    format!("syrupy's snapshots need this line {place}: snapshots = true")
}

/// pytest by itself needs no configuration. A suite's name is part of the ids of its tests, so the suites of a store
/// that has baselines are not changed.
fn choose_suites(project: &Project, found: &Discovery, has_baselines: bool) -> Result<()> {
    let configured = project.settings()?.suites;
    if !configured.is_empty() {
        let names: Vec<_> = configured.iter().map(|suite| suite.name.as_str()).collect();
        output::say(Style::Plain, format!("suites, as configured: {}", names.join(", ")));
        return Ok(());
    }
    if found.packages.is_empty() {
        let words = if found.has_pytest {
            "suite: pytest"
        } else {
            "found no tests; pytest is the suite unless you configure others"
        };
        output::say(Style::Plain, words);
        return Ok(());
    }
    let (mut suites, mut names) = (Vec::new(), BTreeSet::new());
    if found.has_pytest {
        names.insert("py".to_owned());
        suites.push(("py".to_owned(), "pytest", vec!["python", "-m", "pytest"]));
    }
    for package in &found.packages {
        let folder = package.folder.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let mut name = if folder.is_empty() { "js".into() } else { folder };
        while !names.insert(name.clone()) {
            name.push('_');
        }
        suites.push((name, package.runner_name(), package.command()));
    }
    let (prefix, mut tables) = (config_file::table_prefix(project), String::new());
    for (name, runner, command) in suites {
        output::say(Style::Plain, format!("suite {name}: {runner}, by `{}`", command.join(" ")));
        tables +=
            &format!("\n[[{prefix}suite]]\nname = \"{name}\"\ncommand = {}\n", toml_edit::Array::from_iter(command));
    }
    let is_shared = project.config_path.as_ref().is_some_and(|path| path.parent() != Some(&project.root));
    if has_baselines {
        output::say(Style::Warning, "only pytest runs today. To run them all, add this to the configuration:");
        tables.trim().lines().for_each(|line| output::say(Style::Plain, line));
    } else if is_shared {
        let own = tables.trim_start().replace("[[tool.nightward.suite]]", "[[suite]]");
        fs::write(project.root.join(OWN_FILE), own).could_not(format!("write {OWN_FILE}"))?;
        output::say(Style::Plain, format!("wrote {OWN_FILE}"));
    } else {
        output::say(Style::Plain, format!("wrote {}", config_file::append(project, OWN_FILE, &tables)?));
    }
    Ok(())
}

/// Works on bytes and keeps the line ends, because the file is the user's.
fn update_gitignore(project: &Project, store: &str) -> std::io::Result<bool> {
    let path = project.root.join(".gitignore");
    let before = if path.exists() { fs::read(&path)? } else { Vec::new() };
    let line_end = if before.contains(&b'\r') { "\r\n" } else { "\n" };
    // Old versions ignored rejections, which are committed now.
    let outdated = format!("{store}/rejected/");
    let lines: Vec<_> =
        before.split_inclusive(|&byte| byte == b'\n').filter(|line| line.trim_ascii() != outdated.as_bytes()).collect();
    let wanted = ["nightward-site/".to_owned(), format!("{store}/run/"), format!("{store}/report.json")];
    let missing: Vec<_> =
        wanted.into_iter().filter(|wanted| lines.iter().all(|line| line.trim_ascii() != wanted.as_bytes())).collect();
    let mut after = lines.concat();
    if !missing.is_empty() {
        let gap = if after.last().is_some_and(|&byte| byte != b'\n') { line_end } else { "" };
        after.extend(format!("{gap}# nightward's per-run files{line_end}{}{line_end}", missing.join(line_end)).bytes());
    }
    if after != before {
        fs::write(path, &after)?;
    }
    Ok(after != before)
}

pub fn warn_about_ignored_files(project: &Project) {
    let store = project.relative(&project.store);
    let committed =
        ["baseline/a.approved.json", "rejected/a.rejected.json", "judge/a.json", "signatures/a.json", "policy.json"];
    let paths = committed.iter().chain(&["run/seal"]).map(|path| format!("./{store}/{path}")).collect::<Vec<_>>();
    let arguments: Vec<_> =
        ["check-ignore", "--no-index", "--"].into_iter().chain(paths.iter().map(String::as_str)).collect();
    let ignored = git::ask(&project.root, &arguments).unwrap_or_default();
    let lost: Vec<_> =
        committed.iter().filter(|path| ignored.contains(*path)).filter_map(|path| path.split('/').next()).collect();
    if !lost.is_empty() {
        output::warn(&format!(
            "git ignores {} in {store}, so decisions will not reach your team or CI; see `git check-ignore -v`",
            lost.join(", ")
        ));
    }
}
