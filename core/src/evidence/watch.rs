//! Which files are source, and which are a tool's output. `docs/concepts.md` gives the reasons.

use std::collections::BTreeSet;

use nightward_text::path_matches;
use serde::{Deserialize, Serialize};

use crate::base::api::inspect::{GitFiles, Walk};
use crate::settings::policy::Policy;
use crate::settings::project::DEFAULT_STORE;

const PROGRAM_EXTENSIONS: &str = "py pyx js mjs cjs jsx ts mts cts tsx vue svelte rs go c h cc cpp cxx hpp java kt kts \
    scala cs fs rb php swift m mm pl pm lua r jl ex exs erl hs ml clj dart zig sh bash zsh ps1 bat cmd";
/// Code too, but it has no lines that run.
const DECLARATION_EXTENSIONS: &str = "pyi pxd ipynb sql graphql proto wit css scss \
    j2 jinja jinja2 mako tmpl tpl hbs toml yaml yml ini cfg conf properties env lock gradle cmake mk tf feature";
const CODE_NAMES: [&str; 12] = [
    "makefile",
    "dockerfile",
    "pipfile",
    "gemfile",
    "go.mod",
    "pom.xml",
    ".env*",
    ".python-version",
    "package.json",
    "tsconfig*.json",
    "requirements*.txt",
    "constraints*.txt",
];
/// Programs read these, but tools write them too.
const DATA_EXTENSIONS: &str = "json jsonl ndjson xml xsd csv tsv txt md html htm po";
const OUTPUTS_AT_ROOT: [&str; 7] = [
    ".coverage",
    ".coverage.*",
    "coverage.{xml,json,lcov}",
    "junit*.xml",
    ".report.json",
    ".test_durations",
    "*.sarif",
];
const SKIPPED_NAMES: &str = ".git .hg .svn .jj .nightward nightward-site .nightshift .ralph-logs node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache \
    .hypothesis .tox .nox .cache .next .idea .vscode .ipynb_checkpoints site-packages htmlcov lcov-report allure-results allure-report";
/// Virtual environments, conda environments, caches, and coverage.py's HTML report.
const SKIPPED_MARKERS: [&str; 4] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "function_index.html"];
const BUILD_FOLDERS: [&str; 7] = ["build", "_build", "dist", "out", "target", "coverage", "site"];

#[derive(Clone, Copy, PartialEq)]
pub enum FileType {
    Code,
    Data,
    Other,
}

pub fn file_type(path: &str) -> FileType {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let is_in = |list| has_extension(&name, list);
    if is_in(PROGRAM_EXTENSIONS)
        || is_in(DECLARATION_EXTENSIONS)
        || CODE_NAMES.iter().any(|glob| path_matches(glob, &name))
    {
        FileType::Code
    } else if is_in(DATA_EXTENSIONS) && !path_matches("report.{html,json,xml}", path) {
        FileType::Data
    } else {
        FileType::Other
    }
}

pub fn is_program(path: &str) -> bool {
    has_extension(&path.to_ascii_lowercase(), PROGRAM_EXTENSIONS)
}

fn has_extension(name: &str, list: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| list.split_ascii_whitespace().any(|known| known == extension))
}

/// What the first bytes of a file say that it is.
#[derive(PartialEq)]
pub enum Opening {
    /// Something that only nightward writes.
    OurReport,
    /// It is empty, as redirected output is at first, or it may be another tool's report.
    MaybeOutput,
    Other,
}

pub fn opening(head: &[u8]) -> Opening {
    const OURS: [&str; 7] = [
        "<!--nightward",
        "<!doctypehtml><!--nightward",
        "::errortitle=nightward",
        "{\"nightward_",
        "{\"type\":\"header\",\"format\":",
        "<testsuites><testsuitename=\"nightward\"",
        "{\"$schema\":\"https://json.schemastore.org/sarif-2.1.0.json\",\"runs\":[{\"results\":[",
    ];
    const OTHERS: [&str; 4] =
        ["{\"$schema\":\"https://json.schemastore.org/sarif", "<testsuite", "<coverage", "Store:"];
    const VERDICTS: [&str; 6] = ["intact", "breached", "stale", "incomplete", "partial", "unknown"];
    let head = String::from_utf8_lossy(head);
    let text: String = head.split_whitespace().collect();
    let text =
        text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")).map_or(text.as_str(), |(_, rest)| rest);
    let first_line = head.trim_start().lines().next().unwrap_or_default();
    let names_store = first_line.starts_with("Store: ") && first_line.contains(DEFAULT_STORE);
    let has_verdict = VERDICTS.iter().any(|verdict| {
        text.starts_with(&format!("{{\"boundary\":\"{verdict}\",\"unapproved\""))
            || text.starts_with(&format!("{{\"boundary\":\"{verdict}\",\"error\""))
            || (text.starts_with(&format!("Boundary:{verdict}")) && text.contains("unchanged="))
            || (text.starts_with("Store:") && text.contains(&format!("Boundary:{verdict}")))
    });
    if names_store || has_verdict || OURS.iter().any(|start| text.starts_with(start)) {
        Opening::OurReport
    } else if head.is_empty() || OTHERS.iter().any(|start| text.starts_with(start)) {
        Opening::MaybeOutput
    } else {
        Opening::Other
    }
}

/// The rules of one run, resolved so that they can be followed with no git.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WatchRules {
    /// The store's path from the project root.
    pub store: String,
    watch: Vec<String>,
    unwatch: Vec<String>,
    skipped: Vec<String>,
    /// Folders that git ignores. Only code counts in them.
    ignored: BTreeSet<String>,
}

impl WatchRules {
    pub fn new(policy: &Policy, git: Option<&GitFiles>, store: String) -> Self {
        let ignored = git.iter().flat_map(|git| &git.ignored).filter_map(|path| path.strip_suffix('/'));
        let built = ignored
            .clone()
            .filter(|folder| folder.rsplit('/').next().is_some_and(|name| BUILD_FOLDERS.contains(&name)));
        let holds_source =
            |folder: &&str| git.is_some_and(|git| git.tracked.iter().any(|path| is_within(path, folder)));
        let skipped =
            built.chain(["build", "dist"].into_iter().filter(|folder| !holds_source(folder))).map(str::to_owned);
        Self {
            skipped: skipped.collect(),
            ignored: ignored.map(str::to_owned).collect(),
            store,
            watch: policy.watch.clone(),
            unwatch: policy.unwatch.clone(),
        }
    }

    pub fn walk(&self) -> Walk {
        let named_folders = self.watch.iter().map(|glob| literal_folder(glob));
        let whole_folders = self.unwatch.iter().map(|glob| tidy(glob).trim_end_matches("/**").to_owned());
        Walk {
            roots: [String::new()].into_iter().chain(named_folders.filter(|folder| !folder.is_empty())).collect(),
            skip_names: SKIPPED_NAMES.split_ascii_whitespace().map(str::to_owned).collect(),
            skip_markers: SKIPPED_MARKERS.map(str::to_owned).into(),
            skip_paths: self.skipped.iter().chain([&self.store]).cloned().chain(whole_folders).collect(),
        }
    }

    pub fn is_named(&self, path: &str) -> bool {
        self.watch.iter().any(|glob| covers(glob, path))
    }

    pub fn is_in_ignored_folder(&self, path: &str) -> bool {
        path.match_indices('/').any(|(end, _)| self.ignored.contains(&path[..end]))
    }

    /// Whether it is left out even if git tracks it.
    pub fn is_never_watched(&self, path: &str) -> bool {
        is_within(path, &self.store)
            || path.split('/').any(|part| part == DEFAULT_STORE || part == "__pycache__")
            || self.unwatch.iter().any(|glob| covers(glob, path))
    }

    /// Whether it is left out unless git tracks it.
    pub fn is_known_output(&self, path: &str) -> bool {
        !path.contains('/') && OUTPUTS_AT_ROOT.iter().any(|glob| path_matches(glob, path)) && !self.is_named(path)
    }

    /// The `watch` globs that match none of `paths`.
    pub fn idle_globs<'a>(&self, paths: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
        self.watch.iter().filter(|glob| !paths.clone().any(|path| covers(glob, path))).cloned().collect()
    }

    /// The `watch` globs that could be meant as a place on this machine, each with that place.
    pub fn maybe_absolute_globs(&self) -> impl Iterator<Item = (&String, String)> {
        self.watch.iter().filter_map(|glob| {
            let folder = literal_folder(glob);
            if glob.trim().starts_with('/') && !folder.is_empty() { Some((glob, format!("/{folder}"))) } else { None }
        })
    }
}

/// The start of a glob, up to the first part with a wildcard.
fn literal_folder(glob: &str) -> String {
    let literal = tidy(glob).split('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
    literal.collect::<Vec<_>>().join("/")
}

/// A file such as `tests/examples/a.toml`, which is of a type for configuration but is a test's data.
pub fn is_sample(path: &str) -> bool {
    let is_for_tests = |folder: &str| matches!(folder, "test" | "tests" | "testdata" | "fixtures" | "__tests__");
    !is_program(path) && path.rsplit('/').skip(1).any(is_for_tests)
}

pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

fn tidy(glob: &str) -> &str {
    glob.trim().trim_start_matches("./").trim_matches('/')
}

/// As in `.gitignore`: a glob with no slash matches at any depth, and a folder brings its contents.
fn covers(glob: &str, path: &str) -> bool {
    if !glob.trim_end_matches('/').contains('/') {
        // `..` is a way up and not a name, so a glob for dotfiles must not match it.
        let is_match = |part: &str| if part == ".." { tidy(glob) == part } else { path_matches(tidy(glob), part) };
        return path.split('/').any(is_match);
    }
    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
    ends.into_iter().any(|end| path_matches(tidy(glob), &path[..end]))
}
