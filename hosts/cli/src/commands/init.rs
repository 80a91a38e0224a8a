//! Creates the store, and checks that git will keep what must be committed.

use std::fs;

use nightward_runtime::types::Style;
use nightward_runtime::{Context, Project, Result, git};

use crate::{Exit, output};

const NPM_SUITE: &str = "[[suite]]\nname = \"js\"\ncommand = [\"npm\", \"test\", \"--\"]\n";

pub fn init(project: &Project) -> Result<Exit> {
    project.init()?;
    output::name_store(project);
    let store = project.relative(&project.store);
    if !store.starts_with("../") && update_gitignore(project, &store).could_not("update .gitignore")? {
        output::say(Style::Plain, "updated .gitignore");
    }
    if project.root.join("package.json").exists()
        && project.config_path.as_ref().is_none_or(|path| path.parent() != Some(&project.root))
    {
        fs::write(project.root.join("nightward.toml"), NPM_SUITE).could_not("write nightward.toml")?;
        output::say(Style::Plain, "wrote nightward.toml, with `npm test` as the suite");
    }
    warn_about_ignored_files(project);
    output::say(Style::Plain, "next: capture values with `behavior` in your tests, then run `nightward run`");
    output::say(Style::Plain, format!("Commit {store}/ with your code: it holds the team's decisions."));
    Ok(Exit::Fine)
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
