//! The calls that differ, as capture tests.

use crate::analysis::edits::Edits;
use crate::base::hash::Digest;
use crate::searching::finding::Finding;
use crate::searching::python::{Purpose, Source};

const IMPORT: &str = "import nightward";

/// A test is named for its code, so that keeping it again adds nothing, and no two files use one name for two calls.
pub fn kept_tests(findings: &[Finding], edits: &Edits, existing: &str) -> String {
    let mut text = String::new();
    for finding in findings {
        let words = edits.edits[finding.edit].name.split(|c: char| !c.is_ascii_alphanumeric());
        let digest = Digest::of(&finding.trial.text).short(6);
        let words: Vec<_> =
            ["test"].into_iter().chain(words.filter(|word| !word.is_empty())).chain([&*digest]).collect();
        let name = words.join("_").to_lowercase();
        let source = Source::of(&finding.trial.program, Purpose::Run);
        let mut function = source.function(&name);
        if !source.lines.iter().any(|line| line.contains("watch(")) {
            function = function.replacen("(watch):", "():", 1);
        }
        if ![existing, &text].iter().any(|known| known.contains(&format!("def {name}("))) {
            text += &format!("\n\n@nightward.example\n{function}");
        }
    }
    if text.is_empty() {
        return text;
    }
    let line_end = if existing.is_empty() || existing.ends_with('\n') { "" } else { "\n" };
    let has_import = existing.lines().any(|line| line.trim_start_matches('\u{feff}').trim_end() == IMPORT);
    let text = if has_import { format!("{line_end}{text}") } else { format!("{line_end}{IMPORT}\n{text}") };
    if existing.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}
