//! The verdict as a list of findings with places, for SARIF, JUnit and GitHub's annotations.

use std::fmt::Write;

use serde_json::json;

use super::summary::reasons;
use super::{NARROWED, unstyled};
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{Boundary, Change, ChangeKind};
use crate::base::api::types::{Page, Site};
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::text::{counted, cut, inert, some_of, visible};
use crate::comparison::codes::{absence_name, boundary_name, kind_name};
use crate::comparison::verdict::CheckedRun;
use crate::rendering::queries;
use crate::rendering::reach::{hunk_words, place_words};
use crate::rendering::words::edit_words;

/// GitHub shows no more results than this, and their cut texts keep the file under its 10 MB.
const MOST_FINDINGS: usize = 5000;
/// GitHub keeps no more errors of one step.
const MOST_ANNOTATIONS: usize = 10;
const TEXT_CHARS: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Boundary,
    Cause,
    Change(ChangeKind),
    NotRun,
    Difference,
    Unreached,
    CouldNotTell,
}

impl Topic {
    /// The id of its rule in SARIF, and its class in JUnit.
    fn rule(self) -> String {
        match self {
            Self::Boundary => "boundary".into(),
            Self::Cause => "cause".into(),
            Self::Change(kind) => kind_name(kind).to_lowercase(),
            Self::NotRun => "not-run".into(),
            Self::Difference => "difference".into(),
            Self::Unreached => "unreached".into(),
            Self::CouldNotTell => "could-not-tell".into(),
        }
    }

    fn level(self) -> &'static str {
        if self == Self::Unreached { "warning" } else { "error" }
    }

    fn is_skip(self) -> bool {
        matches!(self, Self::NotRun | Self::Unreached)
    }
}

/// What a command can find, and the name of its JUnit case for finding nothing.
struct Rules {
    described: &'static [(&'static str, &'static str)],
    all_clear: (&'static str, &'static str),
    /// That case stands also where changed lines never ran.
    is_clear_if_unreached: bool,
}

const OF_GATE: Rules = Rules {
    described: &[
        ("boundary", "The gate is closed"),
        ("cause", "One kind of difference, in several places"),
        ("changed", "An approved behavior has changed"),
        ("new", "A behavior has not been approved yet"),
        ("removed", "An approved behavior is no longer captured"),
        ("policy", "The rules for what counts as the same have changed"),
        ("not-run", "An approved behavior was not run"),
        ("unreached", "A changed line ran in no capture"),
    ],
    all_clear: ("boundary", "intact"),
    is_clear_if_unreached: true,
};

const OF_COMPARE: Rules = Rules {
    described: &[
        ("difference", "An edit changes behavior"),
        ("unreached", "A changed line never ran"),
        ("could-not-tell", "The edit could not be compared"),
    ],
    all_clear: ("difference", "no difference found"),
    is_clear_if_unreached: false,
};

pub struct Finding {
    pub topic: Topic,
    pub title: String,
    pub text: String,
    /// From the repository's root.
    pub site: Site,
}

/// The verdict first, unless it is intact. Then causes, changes that no cause explains, the others, and what was not run.
pub struct Findings {
    listed: Vec<Finding>,
    left_out: usize,
    is_narrowed: bool,
    rules: &'static Rules,
}

pub fn collect(run: &CheckedRun, analysis: &Analysis, path_prefix: &str) -> Result<Findings> {
    let (mut changes, causes) =
        (queries::changes(run, analysis, Page::EVERYTHING)?, queries::causes(analysis, Page::EVERYTHING));
    changes.sort_by_key(|change| change.explained);
    let in_store = |name: &str| {
        let path = run.committed.approved(name).map_or(crate::settings::policy::FILE, |approved| &approved.path);
        Site { file: run.project_path(path), line: 1 }
    };
    let site = |change: &Change| change.site.clone().unwrap_or_else(|| in_store(&change.name));
    let finding = |topic, title: &str, text: &str, Site { file, line }| Finding {
        topic,
        title: visible(&cut(title, TEXT_CHARS)),
        text: visible(&cut(text, TEXT_CHARS)),
        site: Site { file: format!("{path_prefix}{file}"), line },
    };
    let unreached = run.reach().map_or(&[][..], |reach| &reach.unreached);
    let total = causes.len() + changes.len() + run.comparison.not_run.len() + unreached.len();
    let with_hunks = |text: &str, hunks| match hunk_words(&analysis.suspects, &hunks) {
        Some(words) => format!("{text}; {words}"),
        None => text.to_owned(),
    };
    let of_causes = causes.iter().zip(&analysis.causes).map(|(cause, analysed)| {
        let example = changes.iter().find(|change| change.name == cause.example);
        let title = format!("cause {} in {}", cause.id, counted(cause.behaviors as usize, "behavior"));
        let text = format!("{} {}, as in {}", cause.path, cause.summary, cause.example);
        let text = with_hunks(&text, analysis.hunks_of(analysed));
        finding(Topic::Cause, &title, &text, example.map_or_else(|| in_store(&cause.example), site))
    });
    let of_changes = changes.iter().map(|change| {
        let differences = analysis.differences_of(&change.name).iter().filter(|difference| !difference.tolerated);
        let words = differences.take(3).map(|it| format!("{} {}", it.exact_path(), edit_words(&it.edit, 40)));
        let title = format!("{} {}", kind_name(change.kind), change.name);
        let text = [title.clone(), some_of(words, 3)].join(": ");
        let text = with_hunks(text.trim_end_matches(": "), analysis.suspects.of_behavior(&change.name));
        finding(Topic::Change(change.kind), &title, &text, site(change))
    });
    let not_run = run.comparison.not_run.iter().map(|behavior| {
        let text = format!("{} was not run: {}", behavior.name, absence_name(behavior.why));
        finding(Topic::NotRun, &format!("NOT RUN {}", behavior.name), &text, in_store(&behavior.name))
    });
    let of_lines = unreached.iter().map(|place| {
        let (title, site) = (place_words(place), Site { file: place.file.clone(), line: place.line });
        finding(
            Topic::Unreached,
            &format!("UNREACHED {title}"),
            &format!("no capture ran this changed line: {title}"),
            site,
        )
    });
    let mut listed: Vec<_> =
        of_causes.chain(of_changes).chain(not_run).chain(of_lines).take(MOST_FINDINGS - 1).collect();
    let left_out = total - listed.len();
    if run.boundary() != Boundary::Intact {
        let title = format!("nightward: {}", boundary_name(run.boundary()));
        let mut words = vec![title.clone()];
        if !changes.is_empty() {
            words.push(counted(changes.len(), "unapproved change"));
        }
        if left_out > 0 {
            words.push(format!("{left_out} findings are left out"));
        }
        words.extend(reasons(run).iter().map(|line| unstyled(line)));
        listed.insert(0, finding(Topic::Boundary, &title, &words.join("; "), in_store("")));
    }
    Ok(Findings { listed, left_out, is_narrowed: run.is_narrowed(), rules: &OF_GATE })
}

impl Findings {
    pub fn of_compare(mut listed: Vec<Finding>) -> Self {
        let left_out = listed.len().saturating_sub(MOST_FINDINGS);
        listed.truncate(MOST_FINDINGS);
        Self { listed, left_out, is_narrowed: false, rules: &OF_COMPARE }
    }

    pub fn sarif(&self) -> String {
        let result = |Finding { topic, title, text, site }: &Finding| {
            // In a message, brackets make links and braces make placeholders.
            let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
            let fingerprint = Digest::of(title).short(32);
            let place = json!({ "artifactLocation": { "uri": uri(&site.file) }, "region": { "startLine": site.line } });
            json!({
                "ruleId": topic.rule(),
                "level": topic.level(),
                "message": { "text": text.replace('{', "{{").replace('}', "}}") },
                "locations": [{ "physicalLocation": place }],
                // GitHub tells results apart by the second alone.
                "partialFingerprints": { "nightward/v1": fingerprint, "primaryLocationLineHash": fingerprint },
            })
        };
        let rule = |(id, text): &(&str, &str)| json!({ "id": id, "shortDescription": { "text": text } });
        let rules: Vec<_> = self.rules.described.iter().map(rule).collect();
        let mut run = json!({
            "tool": { "driver": { "name": "nightward", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "results": self.listed.iter().map(result).collect::<Vec<_>>(),
        });
        if self.is_narrowed {
            let notice = json!({ "level": "warning", "message": { "text": NARROWED } });
            run["invocations"] = json!([{ "executionSuccessful": true, "toolExecutionNotifications": [notice] }]);
        }
        let schema = "https://json.schemastore.org/sarif-2.1.0.json";
        json!({ "$schema": schema, "version": "2.1.0", "runs": [run] }).to_string()
    }

    pub fn junit(&self) -> String {
        let mut cases = String::new();
        for Finding { topic, title, text, site } in &self.listed {
            let rule = topic.rule();
            let tag = if topic.is_skip() { "skipped" } else { "failure" };
            let (title, text, file) = (xml(title), xml(text), xml(&visible(&site.file)));
            let outcome = format!("<{tag} message=\"{text}\">{file}:{}</{tag}>", site.line);
            let _ =
                writeln!(cases, "    <testcase classname=\"nightward.{rule}\" name=\"{title}\">{outcome}</testcase>");
        }
        let is_all_clear =
            self.listed.iter().all(|finding| finding.topic == Topic::Unreached && self.rules.is_clear_if_unreached);
        if is_all_clear {
            let (rule, name) = self.rules.all_clear;
            let _ = writeln!(cases, "    <testcase classname=\"nightward.{rule}\" name=\"nightward: {name}\"/>");
        }
        let mut skipped = self.listed.iter().filter(|finding| finding.topic.is_skip()).count();
        let (mut tests, failures) = (self.listed.len() + usize::from(is_all_clear), self.listed.len() - skipped);
        if self.is_narrowed {
            let _ = writeln!(
                cases,
                "    <testcase classname=\"nightward.narrowed\" name=\"{NARROWED}\"><skipped/></testcase>"
            );
            tests += 1;
            skipped += 1;
        }
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"nightward\" tests=\"{tests}\" \
             failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\">\n{cases}  </testsuite>\n</testsuites>"
        )
    }

    pub fn annotations(&self) -> String {
        let message = |text: &str| inert(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| message(text).replace(':', "%3A").replace(',', "%2C");
        let command = |Finding { topic, title, text, site }: &Finding| {
            let place = format!("file={},line={},", property(&site.file), site.line);
            format!(
                "::{} {}title={}::{}",
                topic.level(),
                if *topic == Topic::Boundary { "" } else { &place },
                property(title),
                message(text)
            )
        };
        let mut lines: Vec<_> = self.listed.iter().take(MOST_ANNOTATIONS).map(command).collect();
        if let rest @ 1.. = self.listed.len() - lines.len() + self.left_out {
            lines.push(format!("::notice title=nightward::{} not annotated", counted(rest, "more finding")));
        }
        if self.is_narrowed {
            lines.push(format!("::warning title=nightward::{NARROWED}"));
        }
        lines.join("\n")
    }
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'_' | b'.' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}

/// For text whose control characters are already escaped.
fn xml(text: &str) -> String {
    let text = inert(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    text.replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff")
}
