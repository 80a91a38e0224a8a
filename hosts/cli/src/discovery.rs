//! Finds a project's test suites and snapshots, and what each still needs. It only looks.

use std::fs;
use std::path::{Path, PathBuf};

use nightward_runtime::Project;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

const MOST_DEPTH: usize = 8;
const SKIPPED_FOLDERS: [&str; 6] = ["node_modules", "__pycache__", "site-packages", "build", "dist", "target"];
const SCRIPT_ENDINGS: [&str; 7] = ["ts", "mts", "cts", "js", "mjs", "cjs", "json"];

#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Vitest,
    Jest,
    NodeTest,
    /// Whatever `npm test` starts.
    Other,
}

pub struct Package {
    /// From the project root. Empty for the root itself.
    pub folder: String,
    pub runner: Runner,
    has_test_script: bool,
    has_snapshots: bool,
}

pub struct Discovery {
    root: PathBuf,
    pub has_pytest: bool,
    pub has_syrupy_snapshots: bool,
    pub packages: Vec<Package>,
}

fn is_skipped(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() > 0
        && entry.file_type().is_dir()
        && (name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name) || entry.path().join("pyvenv.cfg").exists())
}

impl Discovery {
    pub fn of(project: &Project) -> Self {
        let entries = WalkDir::new(&project.root).max_depth(MOST_DEPTH).sort_by_file_name().into_iter();
        let files = entries.filter_entry(|entry| !is_skipped(entry)).flatten().filter(|it| it.file_type().is_file());
        let paths: Vec<_> = files.map(|entry| project.relative(entry.path())).collect();
        let name = |path: &'_ str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let is_python_test =
            |name: &str| name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"));
        let has_pytest = paths
            .iter()
            .any(|path| is_python_test(&name(path)) || ["conftest.py", "pytest.ini"].contains(&&*name(path)));
        let mut packages: Vec<Package> = Vec::new();
        for path in paths.iter().filter(|path| name(path) == "package.json") {
            let prefix = path.trim_end_matches("package.json");
            let has_snapshots = paths.iter().any(|path| path.starts_with(prefix) && path.ends_with(".snap"));
            packages.extend(Package::read(&project.root, prefix.trim_end_matches('/'), has_snapshots));
        }
        // A test script at the root runs the workspaces too. Beside pytest, one of no known runner is likely about assets.
        let has_root_script = packages.iter().any(|it| it.folder.is_empty() && it.runner != Runner::Other);
        packages.retain(|it| {
            if it.folder.is_empty() {
                it.runner != Runner::Other || !has_pytest
            } else {
                it.runner != Runner::Other && !has_root_script
            }
        });
        if packages.len() > 1 {
            packages.retain(|package| package.runner != Runner::Other);
        }
        let has_syrupy_snapshots = paths.iter().any(|path| path.contains("__snapshots__/") && !path.ends_with(".snap"));
        Self {
            root: project.root.clone(),
            has_pytest,
            has_syrupy_snapshots: has_pytest && has_syrupy_snapshots,
            packages,
        }
    }

    /// What to add so that each JavaScript suite records. With `for_snapshots`, so that its snapshots do.
    pub fn missing_lines(&self, for_snapshots: bool) -> Vec<String> {
        self.packages.iter().flat_map(|package| package.missing_lines(&self.root, for_snapshots)).collect()
    }

    /// The runners of the packages that have snapshots.
    pub fn snapshot_libraries(&self) -> Vec<&'static str> {
        let of_packages = self.packages.iter().filter(|package| package.has_snapshots).map(Package::runner_name);
        of_packages.chain(if self.has_syrupy_snapshots { Some("syrupy") } else { None }).collect()
    }
}

impl Package {
    fn read(root: &Path, folder: &str, has_snapshots: bool) -> Option<Self> {
        let text = fs::read_to_string(root.join(folder).join("package.json")).ok()?;
        let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        let script = manifest["scripts"]["test"].as_str().unwrap_or_default();
        let words: Vec<_> = script.split(|c: char| c.is_whitespace() || "/&;".contains(c)).collect();
        let depends_on =
            |name| ["dependencies", "devDependencies"].iter().any(|kind| manifest[kind].get(name).is_some());
        let signs = [
            (words.contains(&"vitest"), Runner::Vitest),
            (words.iter().any(|word| ["jest", "jest.js", "react-scripts"].contains(word)), Runner::Jest),
            (words.contains(&"--test"), Runner::NodeTest),
            (depends_on("vitest"), Runner::Vitest),
            (depends_on("jest") || manifest.get("jest").is_some(), Runner::Jest),
        ];
        let runner = signs.into_iter().find(|(is_there, _)| *is_there).map_or(Runner::Other, |(_, runner)| runner);
        let has_test_script = !script.is_empty() && !script.ends_with("exit 1");
        Some(Self { folder: folder.into(), runner, has_test_script, has_snapshots })
    }

    pub fn runner_name(&self) -> &'static str {
        match self.runner {
            Runner::Vitest => "Vitest",
            Runner::Jest => "Jest",
            Runner::NodeTest => "node:test",
            Runner::Other => "npm test",
        }
    }

    /// It runs in the project root.
    pub fn command(&self) -> Vec<&str> {
        let place: &[&str] = if self.folder.is_empty() { &[] } else { &["--prefix", &self.folder] };
        let folder = if self.folder.is_empty() { "." } else { &self.folder };
        let rest: &[&str] = match self.runner {
            Runner::Vitest if !self.has_test_script => &["exec", "--", "vitest", "run", "--root", folder],
            Runner::Jest if !self.has_test_script => &["exec", "--", "jest", "--projects", folder],
            _ => &["test", "--"],
        };
        [&["npm"], place, rest].concat()
    }

    fn path(&self, name: &str) -> String {
        if self.folder.is_empty() { name.into() } else { format!("{}/{name}", self.folder) }
    }

    /// The first file with one of these stems, and its text.
    fn config(&self, root: &Path, stems: &[&str]) -> Option<(String, String)> {
        let mut paths =
            stems.iter().flat_map(|stem| SCRIPT_ENDINGS.map(|ending| self.path(&format!("{stem}.{ending}"))));
        paths.find_map(|path| fs::read_to_string(root.join(&path)).ok().map(|text| (path, text)))
    }

    fn missing_lines(&self, root: &Path, for_snapshots: bool) -> Vec<String> {
        let mut lines = Vec::new();
        if !root.join(&self.folder).ancestors().any(|folder| folder.join("node_modules/nightward-gate").exists()) {
            lines.push(format!("install the npm package nightward-gate, for {}", self.path("package.json")));
        }
        let wants_snapshots = for_snapshots || self.has_snapshots;
        match self.runner {
            Runner::Vitest => {
                let import = r#"import { nightward } from "nightward-gate/vitest";"#;
                let plugins = if wants_snapshots {
                    "plugins: [nightward({ snapshots: true })]"
                } else {
                    "plugins: [nightward()]"
                };
                match self.config(root, &["vitest.config", "vite.config"]) {
                    None => lines.extend([
                        format!("Vitest needs the plugin. Create {} with:", self.path("vitest.config.mjs")),
                        format!("  {import}"),
                        format!("  export default {{ {plugins} }};"),
                    ]),
                    Some((path, text)) if !text.contains("nightward-gate/vitest") => {
                        lines.extend([
                            format!("Vitest needs the plugin. Add to {path}:"),
                            format!("  {import}"),
                            format!("  {plugins},"),
                        ]);
                    }
                    Some((path, text)) if wants_snapshots && !text.replace(' ', "").contains("snapshots:true") => {
                        lines.extend([
                            format!("For Vitest's snapshots, change the plugin in {path} to:"),
                            format!("  {plugins},"),
                        ]);
                    }
                    Some(_) => {}
                }
            }
            Runner::Jest => {
                let runner =
                    if wants_snapshots { "nightward-gate/jest-runner/snapshots" } else { "nightward-gate/jest-runner" };
                let (path, text) = self.config(root, &["jest.config", "package"]).unwrap_or_default();
                let line = match &path {
                    path if path.ends_with("package.json") && !text.contains(r#""jest": {"#) => {
                        format!(r#""jest": {{ "testRunner": "{runner}" }},"#)
                    }
                    path if path.ends_with(".json") => format!(r#""testRunner": "{runner}","#),
                    _ => format!(r#"testRunner: "{runner}","#),
                };
                if !text.contains(runner) {
                    lines.extend([format!("Jest needs this line in {path}:"), format!("  {line}")]);
                }
            }
            Runner::NodeTest => lines.extend([
                "With node:test, each file that captures needs:".into(),
                r#"  import { behavior } from "nightward-gate/node-test";"#.into(),
            ]),
            Runner::Other => {}
        }
        lines
    }
}
