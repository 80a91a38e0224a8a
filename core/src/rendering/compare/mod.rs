//! What `compare` found, written out for people and for programs.

pub mod differences;
pub mod doubt;
pub mod kept;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use self::differences::{Difference, Origin};
use self::doubt::Doubt;
use super::report::findings::{Finding, Findings, Topic};
use super::report::markdown::section;
use crate::analysis::edits::Edits;
use crate::base::api::compare::Conclusion;
use crate::base::api::inspect::ReportFormat;
use crate::base::api::types::{Line, Site, Style};
use crate::base::text::{counted, cut, faint, heading, indented, inert_lines, plain, some_of, span, visible, warning};

const MOST_SHOWN: usize = 20;
const MOST_UNREACHED_FILES: usize = 10;
const MARKDOWN_BYTES: usize = 50_000;

pub struct Report<'a> {
    pub base: &'a str,
    pub seed: u64,
    pub edits: &'a Edits,
    pub differences: Vec<Difference>,
    pub doubt: Option<Doubt>,
    /// The edits that tests ran, and no replayed call.
    pub only_in_tests: BTreeSet<usize>,
    pub calls_tried: usize,
    pub tests_run: usize,
    pub captures_compared: usize,
    pub noisy: usize,
    pub blocked: usize,
    pub changed_tests: usize,
}

/// `41,200 calls`.
pub fn many(count: usize, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    counted(count, noun).replacen(&digits, &groups.join(","), 1)
}

impl Report<'_> {
    pub fn conclusion(&self) -> Conclusion {
        match (self.differences.is_empty(), &self.doubt) {
            (false, _) => Conclusion::Differs,
            (true, None) => Conclusion::NoneFound,
            (true, Some(_)) => Conclusion::CouldNotTell,
        }
    }

    /// Each changed line, and whether all that changed in it ran.
    fn changed_lines(&self) -> BTreeMap<(&str, u32), bool> {
        let mut lines = BTreeMap::new();
        for line in &self.edits.lines {
            *lines.entry((self.edits.edits[line.edit].file.as_str(), line.line)).or_insert(true) &= line.has_run;
        }
        lines
    }

    fn unreached(&self) -> Vec<(&str, u32)> {
        self.changed_lines().into_iter().filter(|(_, has_run)| !has_run).map(|(place, _)| place).collect()
    }

    fn only_in_tests(&self) -> impl Iterator<Item = (&str, u32)> {
        self.only_in_tests.iter().map(|&edit| (self.edits.edits[edit].file.as_str(), self.edits.edits[edit].line))
    }

    fn answer(&self) -> String {
        let edits: BTreeSet<_> = self.differences.iter().filter_map(|difference| difference.edit).collect();
        match (self.conclusion(), &self.doubt, edits.len()) {
            (Conclusion::Differs, _, 0) => "Behavior has changed.".into(),
            (Conclusion::Differs, _, 1) => "1 edit changes behavior.".into(),
            (Conclusion::Differs, _, count) => format!("{count} edits change behavior."),
            (_, Some(doubt), _) => format!("Could not tell: {}.", doubt.words().0),
            _ if self.edits.edits.is_empty() => format!("No code has changed since {}.", self.base),
            _ => "No difference found.".into(),
        }
    }

    fn extent(&self) -> String {
        let total = self.changed_lines().len();
        let ran = total - self.unreached().len();
        match (total, self.changed_tests) {
            (0, 0) => String::new(),
            (0, files) => format!(" {} changed.", counted(files, "test file")),
            _ => format!(" {} tried; {ran} of {} ran.", many(self.calls_tried, "call"), counted(total, "changed line")),
        }
    }

    pub fn summary(&self) -> Vec<Line> {
        let style = match self.conclusion() {
            Conclusion::Differs => Style::Bad,
            Conclusion::NoneFound => Style::Good,
            Conclusion::CouldNotTell => Style::Warning,
        };
        inert_lines([vec![vec![span(style, self.answer()), plain(self.extent())]], self.details()].concat())
    }

    fn details(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut previous = None;
        for difference in self.differences.iter().take(MOST_SHOWN) {
            let place = format!("{}:{}", difference.file, difference.line);
            if previous.replace(place.clone()).as_ref() != Some(&place) {
                let name =
                    if difference.function.is_empty() { String::new() } else { format!("  {}", difference.function) };
                lines.extend([vec![], vec![heading(place), plain(name)]]);
            }
            lines.extend(difference.call.lines().map(|line| indented(1, vec![plain(cut(line, 400))])));
            let [before, now] = difference.shown();
            lines.push(indented(2, vec![faint("before  "), span(Style::Removed, before)]));
            lines.push(indented(2, vec![faint("now     "), span(Style::Added, now)]));
        }
        if let rest @ 1.. = self.differences.len().saturating_sub(MOST_SHOWN) {
            lines.extend([vec![], vec![plain(format!("{} in --json.", counted(rest, "more difference")))]]);
        }
        let notes = self.notes();
        if !notes.is_empty() {
            lines.push(vec![]);
        }
        [lines, notes].concat()
    }

    fn notes(&self) -> Vec<Line> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        self.unreached().into_iter().for_each(|(file, line)| by_file.entry(file).or_default().push(line.to_string()));
        let never_ran = |(file, lines): (&&str, &Vec<String>)| format!("Never ran: {file}:{}", some_of(lines, 12));
        let mut notes: Vec<_> =
            by_file.iter().take(MOST_UNREACHED_FILES).map(|it| vec![warning(never_ran(it))]).collect();
        if !self.only_in_tests.is_empty() {
            let places = self.only_in_tests().map(|(file, line)| format!("{file}:{line}"));
            notes.push(vec![warning(format!("Ran only inside tests, with their own inputs: {}", some_of(places, 10)))]);
        }
        let counts = [
            (by_file.len().saturating_sub(MOST_UNREACHED_FILES), "more file", "with lines that never ran, in --json"),
            (self.captures_compared, "captured behavior", "compared"),
            (self.noisy, "result", "left out for varying between runs of the same code"),
            (self.blocked, "call", "stopped for trying to act outside the sandbox"),
        ];
        for (count, noun, rest) in counts.into_iter().filter(|(count, ..)| *count > 0) {
            notes.push(vec![faint(format!("{} {rest}.", many(count, noun)))]);
        }
        match (&self.doubt, self.conclusion()) {
            (Some(doubt), Conclusion::CouldNotTell) => notes.push(vec![heading("Next: "), plain(doubt.words().1)]),
            (Some(doubt), _) => notes.push(vec![warning(format!("There may be more: {}.", doubt.words().0))]),
            (None, _) => {}
        }
        notes
    }

    pub fn json(&self) -> String {
        let difference = |it: &Difference| {
            let kind = match it.origin {
                Origin::Call => "call",
                Origin::Test => "test",
                Origin::Capture => "capture",
            };
            let (call, before, now) = (&it.call, &it.before, &it.now);
            json!({
                "kind": kind, "file": it.file, "line": it.line, "function": it.function,
                "imports": it.imports, "call": call, "before": before, "now": now,
            })
        };
        let conclusion = match self.conclusion() {
            Conclusion::Differs => "differs",
            Conclusion::NoneFound => "none-found",
            Conclusion::CouldNotTell => "could-not-tell",
        };
        let doubt =
            |doubt: &Doubt| json!({ "code": doubt.code(), "message": doubt.words().0, "hint": doubt.words().1 });
        let place = |(file, line): (&str, u32)| json!({ "file": file, "line": line });
        json!({
            "conclusion": conclusion,
            "summary": self.answer() + &self.extent(),
            "base": self.base,
            "seed": self.seed,
            "differences": self.differences.iter().map(difference).collect::<Vec<_>>(),
            "unreached": self.unreached().into_iter().map(place).collect::<Vec<_>>(),
            "only_in_tests": self.only_in_tests().map(place).collect::<Vec<_>>(),
            "changed_lines": self.changed_lines().len(),
            "calls_tried": self.calls_tried,
            "tests_run": self.tests_run,
            "captures_compared": self.captures_compared,
            "noisy": self.noisy,
            "blocked": self.blocked,
            "doubt": self.doubt.as_ref().map(doubt),
        })
        .to_string()
    }

    pub fn render(&self, format: ReportFormat) -> String {
        match format {
            ReportFormat::Markdown => self.markdown(),
            ReportFormat::Sarif => self.findings().sarif(),
            ReportFormat::Junit => self.findings().junit(),
            ReportFormat::Github => self.findings().annotations(),
        }
    }

    fn markdown(&self) -> String {
        let title = match self.conclusion() {
            Conclusion::Differs => "❌ nightward compare: behavior has changed",
            Conclusion::NoneFound => "✅ nightward compare: no difference found",
            Conclusion::CouldNotTell => "⚠️ nightward compare: could not tell",
        };
        let body = section("What the edit changes", &self.summary(), MARKDOWN_BYTES, "nightward compare --json");
        format!("<!-- nightward compare -->\n## {title}\n{body}")
    }

    fn findings(&self) -> Findings {
        let finding = |topic, title: String, text: String, file: &str, line| Finding {
            topic,
            title: visible(&cut(&title, 300)),
            text: visible(&text),
            site: Site { file: file.into(), line },
        };
        let mut listed = Vec::new();
        if let (Conclusion::CouldNotTell, Some(edit)) = (self.conclusion(), self.edits.edits.first()) {
            listed.push(finding(
                Topic::CouldNotTell,
                "nightward: could not tell".into(),
                self.answer(),
                &edit.file,
                edit.line,
            ));
        }
        for difference in &self.differences {
            let (call, [before, now]) = (difference.call.replace('\n', "; "), difference.shown());
            let text = format!("{}: before {before}, now {now}", cut(&call, 400));
            listed.push(finding(Topic::Difference, format!("DIFFERS {call}"), text, &difference.file, difference.line));
        }
        for (file, line) in self.unreached() {
            let text = "No test and no varied call ran this changed line".to_owned();
            listed.push(finding(Topic::Unreached, format!("NEVER RAN {file}:{line}"), text, file, line));
        }
        Findings::of_compare(listed)
    }
}
