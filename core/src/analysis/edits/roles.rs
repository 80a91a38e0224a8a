//! What a changed file is, by its path. In doubt it is data, which can never pass for "nothing changed".

use crate::base::api::compare::FileRole;
use crate::base::api::edit::Language;

const TEST_SETTINGS: [&str; 4] = ["pytest.ini", "tox.ini", "nightward.toml", "conftest.py"];
const DOCUMENTS: [&str; 8] = ["readme", "changelog", "changes", "license", "licence", "authors", "notice", "copying"];
const TOOL_FOLDERS: [&str; 5] = [".github", ".vscode", ".idea", ".claude", ".nightward"];
const TOOL_FILES: [&str; 5] =
    [".gitignore", ".editorconfig", ".pre-commit-config.yaml", ".coverage", "claude-progress.txt"];
const BACKUP_ENDINGS: [&str; 5] = [".py.bak", ".py.orig", ".py.rej", ".py.swp", ".py~"];

/// What an editor, `sed` or a merge leaves beside a Python file. Python does not import it.
pub fn is_backup(path: &str) -> bool {
    BACKUP_ENDINGS.iter().any(|&ending| path.ends_with(ending))
}

pub fn sort_files(paths: &[String], store: &str) -> Vec<FileRole> {
    let store = format!("{store}/");
    paths.iter().map(|path| if path.starts_with(&store) { FileRole::Prose } else { role(path) }).collect()
}

#[derive(PartialEq)]
pub enum Purpose {
    Product,
    Test,
    Prose,
}

pub fn language(path: &str) -> Option<Language> {
    match path.rsplit_once('.')?.1.to_lowercase().as_str() {
        "py" => Some(Language::Python),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Some(Language::Javascript),
        _ => None,
    }
}

pub fn languages(paths: &[String]) -> Vec<Option<Language>> {
    paths.iter().map(|path| language(path)).collect()
}

pub fn purpose(path: &str) -> Purpose {
    match role(path) {
        FileRole::Code | FileRole::Data => Purpose::Product,
        FileRole::Test => Purpose::Test,
        FileRole::Prose => Purpose::Prose,
    }
}

fn role(path: &str) -> FileRole {
    let path = path.to_lowercase();
    let mut folders: Vec<_> = path.split('/').collect();
    let name = folders.pop().unwrap_or_default();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_within = |names: &[&str]| folders.iter().any(|folder| names.contains(folder));

    if is_within(&["__pycache__", ".pytest_cache"]) {
        return FileRole::Prose;
    }
    let is_python_test = ending == "py" && (stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests");
    // Deeper down, a folder `test` is often code that a library offers to its users' tests.
    let is_in_tests = is_within(&["tests", "__tests__"]) || folders.first() == Some(&"test");
    let is_script_test = stem.ends_with(".test") || stem.ends_with(".spec") || stem.starts_with("vitest.");
    if is_python_test || is_in_tests || is_script_test || TEST_SETTINGS.contains(&name) {
        return FileRole::Test;
    }
    if ending == "py" {
        return FileRole::Code;
    }
    let is_in_manual = matches!(folders.first(), Some(&"docs" | &"doc"));
    let is_prose = match ending {
        "md" | "rst" => folders.is_empty() || is_in_manual || DOCUMENTS.contains(&stem),
        "" | "txt" => DOCUMENTS.contains(&stem),
        "png" | "svg" | "jpg" | "gif" => is_in_manual,
        "pyi" => true,
        _ => false,
    };
    if is_prose || is_within(&TOOL_FOLDERS) || TOOL_FILES.contains(&name) { FileRole::Prose } else { FileRole::Data }
}
