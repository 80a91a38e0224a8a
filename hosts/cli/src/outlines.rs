//! Has Python and Node outline source files, as `docs/formats.md` lays it out.

use std::path::{Path, PathBuf};
use std::process::Command;

use nightward_runtime::edit::Language;
use nightward_runtime::types::Style;
use nightward_runtime::{Context, Outliner, Project, Result, git};

use crate::{output, pytest, suites};

const JAVASCRIPT_OUTLINER: &str = "node_modules/nightward-gate/dist/outline.js";
/// So many take seconds.
const MANY_FILES: usize = 200;

pub struct ProjectOutliner<'a>(pub &'a Project);

impl Outliner for ProjectOutliner<'_> {
    fn statements(&self, language: Language, near: &Path, files: &[PathBuf]) -> Option<Vec<String>> {
        if files.len() >= MANY_FILES {
            output::say(Style::Plain, format!("reading {} files, to tell what the edit can reach", files.len()));
        }
        match language {
            Language::Python => of_python(&pytest::python(self.0), &[], files).ok(),
            Language::Javascript => {
                let folders = near.ancestors().chain(self.0.root.ancestors());
                let script = folders.map(|folder| folder.join(JAVASCRIPT_OUTLINER)).find(|script| script.is_file())?;
                let mut node = nightward_process::program("node", &self.0.root, Some(&suites::search_path(self.0)));
                ask(node.arg(script), files).ok()
            }
        }
    }

    fn functions(&self, files: &[PathBuf]) -> Option<Vec<String>> {
        of_python(&pytest::python(self.0), &["--functions"], files).ok()
    }
}

pub fn of_python(python: &Path, options: &[&str], files: &[PathBuf]) -> Result<Vec<String>> {
    let mut command = Command::new(python);
    // Not in the project, whose modules could hide the standard library's.
    let elsewhere = tempfile::tempdir().could_not("create a temporary folder")?;
    command.args(["-B", "-m", "nightward._compare.outline"]).args(options).current_dir(&elsewhere);
    ask(&mut command, files).map_err(|error| {
        error.hint(
            "install nightward in the environment of the project's tests, or name that Python in NIGHTWARD_PYTHON",
        )
    })
}

fn ask(outliner: &mut Command, files: &[PathBuf]) -> Result<Vec<String>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let paths: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    let output = git::output_of(outliner, serde_json::json!(paths).to_string().as_bytes())?;
    Ok(String::from_utf8_lossy(&output).lines().map(str::to_owned).collect())
}
