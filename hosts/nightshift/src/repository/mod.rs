//! The project as agents are shown it: within the scope, and without secrets or hidden folders.

mod context;
mod lookups;

use std::path::Path;

use crate::config::Config;
use crate::record::is_secret_file;
use nightward_worktree::files::{self, is_under};

const HIDDEN_NAMES: [&str; 10] = [
    ".git",
    ".nightshift",
    ".nightward",
    ".ralph-logs",
    "__pycache__",
    ".pytest_cache",
    ".venv",
    "venv",
    "node_modules",
    ".ssh",
];
/// A larger file is data, not source.
const MOST_FILE_BYTES: u64 = 2 << 20;

pub struct Repository<'a> {
    pub root: &'a Path,
    pub config: &'a Config,
}

impl Repository<'_> {
    fn is_hidden(&self, path: &str) -> bool {
        let skipped = &self.config.safety.skip_repo_parts;
        let is_hidden_name =
            |part: &str| HIDDEN_NAMES.contains(&part.to_lowercase().as_str()) || skipped.iter().any(|it| it == part);
        path.split('/').any(is_hidden_name) || is_secret_file(path) || is_under(path, &self.config.artifact_dir)
    }

    fn is_in_scope(&self, path: &str) -> bool {
        let scope = &self.config.safety.scoped_paths;
        scope.is_empty() || scope.iter().any(|prefix| is_under(path, prefix))
    }

    /// The files at and below `start`, in order. Links are not followed, and caches are left out.
    fn files(&self, start: &str) -> Vec<String> {
        let relative = |entry: &walkdir::DirEntry| files::relative(self.root, entry.path());
        let is_cache =
            |entry: &walkdir::DirEntry| entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        let entries = walkdir::WalkDir::new(self.root.join(start)).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| !self.is_hidden(&relative(entry)) && !is_cache(entry)).flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| relative(&entry))
            .filter(|it| self.is_in_scope(it))
            .collect()
    }

    fn text(&self, path: &str) -> Option<String> {
        let file = self.root.join(path);
        file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MOST_FILE_BYTES)?;
        std::fs::read_to_string(file).ok().filter(|text| !text.contains('\0'))
    }
}

/// The first `most` lines, and a count of the others.
fn listed(lines: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut lines = lines.into_iter();
    let shown: String = lines.by_ref().take(most).map(|line| line + "\n").collect();
    match lines.count() {
        0 if shown.is_empty() => "(none)\n".into(),
        0 => shown,
        rest => format!("{shown}({rest} more are left out)\n"),
    }
}

/// `file:line: text`.
fn hit(path: &str, index: usize, line: &str) -> String {
    format!("{path}:{}: {}", index + 1, crate::record::cut(line.trim(), 300))
}
