//! `status --json` and `report.json`. The keys of 0.3.4 come first, in its order; ours follow.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io;

use serde::Serialize;

use super::summary::{advice, judge_override};
use crate::analysis::diff::unified;
use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{Absence, Boundary, Cause, Counts, Depth};
use crate::base::api::types::Page;
use crate::base::error::Result;
use crate::base::hash::Digest;
use crate::base::text::is_invisible;
use crate::comparison::changes::Change;
use crate::comparison::codes::{boundary_name, kind_name};
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::{Env, Identity};
use crate::evidence::packages::Checked;
use crate::evidence::run::RuleUse;
use crate::evidence::run::calls::CallCounts;
use crate::evidence::run::edit::Place;
use crate::evidence::run::manifest::Usage;
use crate::evidence::run::shard::Outcome;
use crate::rendering::queries;
use crate::rendering::reasons::{incomplete_because, stale_because};
use crate::rendering::words::{rejection, unavailable_words};
use crate::settings::config::depth_name;
use crate::values::json;
use crate::values::rule::is_false;

const OUTCOMES: [(&str, Outcome); 6] = [
    ("passed", Outcome::Passed),
    ("failed", Outcome::Failed),
    ("errors", Outcome::Error),
    ("skipped", Outcome::Skipped),
    ("xfailed", Outcome::Xfailed),
    ("deselected", Outcome::Deselected),
];

#[derive(Default, Serialize)]
struct Item<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    group: Option<&'a str>,
    #[serde(skip_serializing_if = "is_false")]
    judged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge_model: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "is_false")]
    judge_replayed: bool,
    #[serde(skip_serializing_if = "is_false")]
    rejected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    depth: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ask_human: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hunks: Vec<&'a Place>,
}

#[derive(Serialize)]
struct Failures {
    failed: usize,
    errors: usize,
}

#[derive(Serialize)]
struct JudgeReport<'a> {
    spec: Option<&'a str>,
    unavailable: Option<String>,
    compared_exactly: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    ledger_mismatch: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    ledger_rejected: &'a [String],
    #[serde(flatten)]
    usage: Option<Usage>,
}

#[derive(Serialize)]
struct EnvMismatch<'a> {
    capture: &'a Env,
    behaviors: BTreeMap<&'a str, &'a Env>,
}

#[derive(Serialize)]
#[serde(remote = "Counts")]
struct CountsFields {
    total: u32,
    unchanged: u32,
    new: u32,
    changed: u32,
    removed: u32,
    not_run: u32,
    judged_same: u32,
}

#[derive(Serialize)]
struct CauseItem<'a> {
    id: String,
    path: String,
    summary: String,
    differences: u32,
    behaviors: u32,
    example: String,
    hunks: Vec<&'a Place>,
}

#[derive(Serialize)]
struct ReachReport<'a> {
    base: &'a str,
    changed_lines: usize,
    unreached_lines: usize,
    unknown: &'a [String],
}

#[derive(Serialize)]
struct BlameReport<'a> {
    moved_nothing: Vec<&'a Place>,
    undecided: Vec<&'a Place>,
}

#[derive(Serialize)]
struct PolicyReport<'a> {
    pinned: bool,
    judge_override: Option<&'a str>,
}

#[derive(Serialize)]
struct Masked {
    values: u32,
    behaviors: u32,
}

#[derive(Serialize)]
struct Additions<'a> {
    verdict_digest: String,
    stale_because: Vec<String>,
    incomplete_because: Vec<String>,
    unknown_because: Option<&'a str>,
    skipped: Vec<&'a str>,
    failed: Vec<&'a str>,
    unstable: Vec<&'a str>,
    conflicts: Vec<String>,
    causes: Vec<CauseItem<'a>>,
    /// The new name by the old.
    renames: BTreeMap<&'a str, &'a str>,
    policy: PolicyReport<'a>,
    masked: Masked,
    /// Counts by outcome.
    tests: BTreeMap<&'static str, usize>,
    freshness: &'static str,
    packages: Option<&'static str>,
    unmatched_watch: &'a [String],
    unreached: Option<&'a [Place]>,
    reach: Option<ReachReport<'a>>,
    carried: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<&'a CallCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blame: Option<BlameReport<'a>>,
    next: Option<&'static str>,
}

#[derive(Serialize)]
struct Status<'a> {
    boundary: &'static str,
    unapproved: usize,
    changes: Vec<Item<'a>>,
    judged_same: Vec<Item<'a>>,
    not_run: Vec<Item<'a>>,
    narrowed: bool,
    stale: bool,
    incomplete: Option<Failures>,
    generated_at: Option<&'a str>,
    judge: Option<JudgeReport<'a>>,
    scrub_rules: &'a [RuleUse],
    env_mismatch: Option<EnvMismatch<'a>>,
    #[serde(with = "CountsFields")]
    counts: Counts,
    #[serde(flatten)]
    additions: Additions<'a>,
}

#[derive(Serialize)]
struct Report<'a> {
    boundary: &'static str,
    unapproved: usize,
    #[serde(with = "CountsFields")]
    counts: Counts,
    blast_radius: BTreeMap<&'a str, Vec<Item<'a>>>,
    judged_same: Vec<Item<'a>>,
    not_run: Vec<Item<'a>>,
    incomplete: Option<Failures>,
    narrowed: bool,
    scrub_rules: &'a [RuleUse],
    env_mismatch: Option<EnvMismatch<'a>>,
    generated_at: Option<&'a str>,
    baseline_digest: String,
    pending_digest: String,
    rejected_digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge: Option<JudgeReport<'a>>,
    #[serde(flatten)]
    additions: Additions<'a>,
}

pub fn status_json(run: &CheckedRun, analysis: &Analysis) -> String {
    let mut bytes = Vec::new();
    status(run, analysis)
        .serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, Spaced))
        .expect("writing to memory cannot fail");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

pub fn report_json(run: &CheckedRun, analysis: &Analysis) -> Result<String> {
    let status = status(run, analysis);
    let mut blast_radius: BTreeMap<&str, Vec<Item>> = BTreeMap::new();
    let mut judged_same = Vec::new();
    let changes = || run.comparison.changes.iter().chain(&run.comparison.judged_same);
    let mut diffs = analysis.report_diffs.clone();
    run.each_values(&changes().filter(|it| !diffs.contains_key(&it.name)).collect::<Vec<_>>(), |change, sides| {
        diffs.insert(change.name.clone(), unified::for_report(sides.old.as_ref(), sides.new.as_ref()));
        Ok(())
    })?;
    for change in changes() {
        let (token, diff) = (Some(change.token.to_string()), diffs.remove(&change.name));
        let item = Item { token, diff, ..item(run, analysis, change) };
        if change.is_judged_same() {
            judged_same.push(Item { kind: Some("UNCHANGED"), depth: None, ask_human: None, ..item });
        } else {
            blast_radius.entry(change.label()).or_default().push(item);
        }
    }
    let approved = || run.committed.baseline.iter().map(|approved| (&approved.name, &approved.identity));
    let captured = || run.evidence.captures.iter().map(|captured| (&captured.name, &captured.sample.identity));
    let baseline_digest = set_digest(approved());
    let rejections = run.committed.rejections.values().flatten().filter(|rejected| rejected.is_binding());
    let report = Report {
        boundary: status.boundary,
        unapproved: status.unapproved,
        counts: status.counts,
        blast_radius,
        judged_same,
        not_run: status.not_run,
        incomplete: status.incomplete,
        narrowed: status.narrowed,
        scrub_rules: status.scrub_rules,
        env_mismatch: status.env_mismatch,
        generated_at: status.generated_at,
        pending_digest: if approved().eq(captured()) { baseline_digest.clone() } else { set_digest(captured()) },
        baseline_digest,
        rejected_digest: set_digest(rejections.map(|rejected| (&rejected.record.name, &rejected.identity))),
        judge: status.judge,
        additions: status.additions,
    };
    Ok(serde_json::to_string_pretty(&report).expect("our own structures have text keys"))
}

fn status<'a>(run: &'a CheckedRun, analysis: &'a Analysis) -> Status<'a> {
    let comparison = &run.comparison;
    let judge_log = &comparison.judge_log;
    let judged_same = comparison.judged_same.iter().map(|change| Item {
        kind: None,
        judged: false,
        depth: None,
        ask_human: None,
        ..item(run, analysis, change)
    });
    let not_run = comparison.not_run.iter().map(|behavior| Item {
        name: &behavior.name,
        group: behavior.group.as_deref(),
        ..Item::default()
    });
    let additions = additions(run, analysis);
    Status {
        boundary: boundary_name(run.boundary()),
        unapproved: comparison.changes.len(),
        changes: comparison.changes.iter().map(|change| item(run, analysis, change)).collect(),
        judged_same: judged_same.collect(),
        not_run: not_run.collect(),
        narrowed: run.is_narrowed(),
        stale: run.boundary() == Boundary::Stale,
        incomplete: if additions.incomplete_because.is_empty() {
            None
        } else {
            Some(Failures { failed: run.evidence.count(Outcome::Failed), errors: run.evidence.count(Outcome::Error) })
        },
        generated_at: run.finished().map(|finished| finished.at.as_str()),
        judge: if comparison.judge.is_some() || judge_log.unavailable.is_some() {
            Some(JudgeReport {
                spec: comparison.judge.as_deref(),
                unavailable: judge_log
                    .unavailable
                    .as_ref()
                    .map(|why| unavailable_words(why, comparison.judge.as_deref())),
                compared_exactly: &judge_log.compared_exactly,
                ledger_mismatch: &judge_log.ledger_mismatch,
                ledger_rejected: &judge_log.ledger_rejected,
                usage: run.finished().and_then(|finished| finished.asked.usage),
            })
        } else {
            None
        },
        scrub_rules: &run.evidence.rule_uses,
        env_mismatch: analysis.foreign.values().next().map(|first| EnvMismatch {
            capture: &first.captured,
            behaviors: analysis.foreign.iter().map(|(name, both)| (name.as_str(), &both.approved)).collect(),
        }),
        counts: run.counts(),
        additions,
    }
}

fn additions<'a>(run: &'a CheckedRun, analysis: &'a Analysis) -> Additions<'a> {
    let suspects = &analysis.suspects;
    let reach = run.reach().filter(|reach| !reach.is_too_large);
    let cause = |(Cause { id, path, summary, differences, behaviors, example }, analysed)| CauseItem {
        id,
        path,
        summary,
        differences,
        behaviors,
        example,
        hunks: suspects.places(&analysis.hunks_of(analysed)),
    };
    let renames = analysis.renames.iter().filter(|(old, _)| run.committed.approved(old).is_some());
    Additions {
        verdict_digest: run.digest().to_string(),
        stale_because: stale_because(run),
        incomplete_because: incomplete_because(run),
        unknown_because: if run.boundary() == Boundary::Unknown { Some(run.unknown_because()) } else { None },
        skipped: run.not_run_for(Absence::Skipped).collect(),
        failed: run.not_run_for(Absence::Failed).collect(),
        unstable: run.not_run_for(Absence::Unstable).collect(),
        conflicts: run.conflicts(),
        causes: queries::causes(analysis, Page::EVERYTHING).into_iter().zip(&analysis.causes).map(cause).collect(),
        renames: renames.map(|(old, new)| (old.as_str(), new.as_str())).collect(),
        policy: PolicyReport { pinned: run.committed.pinned.is_some(), judge_override: judge_override(run) },
        masked: Masked { values: run.evidence.masked_values, behaviors: run.evidence.masked_behaviors },
        tests: OUTCOMES.into_iter().map(|(name, outcome)| (name, run.evidence.count(outcome))).collect(),
        freshness: if run.is_bundle { "unchecked" } else { "checked" },
        packages: match run.packages_checked {
            Checked::NothingRecorded => None,
            Checked::Yes => Some("checked"),
            Checked::No => Some("unchecked"),
        },
        unmatched_watch: run.finished().map_or(&[], |finished| &finished.idle_globs),
        // An empty list would say that everything ran.
        unreached: reach.filter(|it| it.unreached_lines > 0 || it.unknown.is_empty()).map(|it| &it.unreached[..]),
        reach: reach.map(|reach| ReachReport {
            base: &reach.base,
            changed_lines: reach.changed_lines,
            unreached_lines: reach.unreached_lines,
            unknown: &reach.unknown,
        }),
        carried: run.manifest.carried,
        calls: if run.manifest.policy.record.is_empty() { None } else { Some(&run.evidence.calls) },
        blame: suspects.findings.as_ref().map(|findings| BlameReport {
            moved_nothing: suspects.places(&findings.moved_nothing),
            undecided: suspects.places(&findings.undecided),
        }),
        next: advice(run),
    }
}

fn item<'a>(run: &CheckedRun, analysis: &'a Analysis, change: &'a Change) -> Item<'a> {
    let (ruling, depth) = (change.ruling.as_ref(), analysis.depth(run, change));
    let rejection = change.rejections.first().map(rejection);
    Item {
        name: &change.name,
        kind: Some(kind_name(change.kind)),
        group: change.group.as_deref(),
        judged: ruling.is_some(),
        judge_model: ruling.map(|ruling| ruling.model.as_str()),
        judge_reason: ruling.map(|ruling| ruling.reason.as_str()),
        judge_replayed: ruling.is_some_and(|ruling| ruling.replayed),
        rejected: rejection.is_some(),
        rejected_by: rejection.as_ref().map(|rejection| rejection.by.clone()),
        rejected_reason: rejection.and_then(|rejection| rejection.reason),
        hunks: analysis.suspects.places(&analysis.suspects.of_behavior(&change.name)),
        depth: Some(depth_name(depth)),
        ask_human: Some(match depth {
            Depth::Brief => "at_pr",
            Depth::Light => "end_of_task",
            Depth::Standard | Depth::Detailed | Depth::Exhaustive => "now",
        }),
        ..Item::default()
    }
}

/// As 0.3.4 computed it, for tools that read it. Our own staleness check does not.
fn set_digest<'a>(behaviors: impl Iterator<Item = (&'a String, &'a Identity)>) -> String {
    // The canonical text of each `[name, group, fingerprint]`, with no value built.
    let mut text = String::new();
    for (name, identity) in behaviors {
        text.push_str("[\n  ");
        json::push_string(&mut text, name);
        text.push_str(",\n  ");
        match &identity.group {
            Some(group) => json::push_string(&mut text, group),
            None => text.push_str("null"),
        }
        let _ = write!(text, ",\n  \"{}\"\n]", identity.fingerprint);
    }
    Digest::of(text).to_string()
}

/// One line with `", "` and `": "`, and nothing that a terminal would act on.
struct Spaced;

impl serde_json::ser::Formatter for Spaced {
    fn begin_array_value<W: io::Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        writer.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: io::Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(writer, first)
    }

    fn begin_object_value<W: io::Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(b": ")
    }

    fn write_string_fragment<W: io::Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        fragment.chars().try_for_each(|c| match c {
            _ if is_invisible(c) => {
                c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(writer, "\\u{unit:04x}"))
            }
            _ => writer.write_all(c.encode_utf8(&mut [0; 4]).as_bytes()),
        })
    }
}
