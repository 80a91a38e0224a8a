//! What a changed file is, by its path. In doubt it is data, which can never pass for "nothing changed".

use crate::base::api::compare::FileRole;

const TEST_SETTINGS: [&str; 4] = ["pytest.ini", "tox.ini", "nightward.toml", "conftest.py"];
const DOCUMENTS: [&str; 8] = ["readme", "changelog", "changes", "license", "licence", "authors", "notice", "copying"];
const TOOL_FOLDERS: [&str; 5] = [".github", ".vscode", ".idea", ".claude", ".nightward"];
const TOOL_FILES: [&str; 4] = [".gitignore", ".editorconfig", ".pre-commit-config.yaml", ".coverage"];

pub fn sort_files(paths: &[String], store: &str) -> Vec<FileRole> {
    let store = format!("{store}/");
    paths.iter().map(|path| if path.starts_with(&store) { FileRole::Prose } else { role(path) }).collect()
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
    let is_script_test = stem.ends_with(".test") || stem.ends_with(".spec");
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
