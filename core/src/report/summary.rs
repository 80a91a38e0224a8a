//! What `run`, `status` and `gate` print.
//!
//! Agents read these lines and follow them to the letter, so none of them says to approve.

use super::{absence_name, boundary_name, kind_span, rejection_words};
use crate::api::inspect::{Absence, Boundary, GateAnswer, Waivers};
use crate::api::types::{Line, Style};
use crate::text::{counted, faint, heading, indented, plain, some_of, span, warning};
use crate::verdict::Inspection;

const MOST_LISTED: usize = 40;

impl Inspection {
    pub fn summary(&self) -> Vec<Line> {
        [self.headline(), self.findings(), self.notes(), self.next_step()].concat()
    }

    pub fn gate(&self, waivers: Waivers) -> GateAnswer {
        let open = self.is_open(waivers);
        let waived = (open && self.boundary() == Boundary::Partial)
            .then(|| vec![warning("the gate is open only because what was not run is waived")]);
        let narrowed = (self.boundary() == Boundary::Intact && !self.evidence.is_whole_project())
            .then(|| vec![faint("only some of the tests were run; the others have no approved behaviors")]);
        let closing = if open { waived.into_iter().chain(narrowed).collect() } else { self.next_step() };
        GateAnswer { open, lines: [self.headline(), self.findings(), self.judge_notes(), closing].concat() }
    }

    fn headline(&self) -> Vec<Line> {
        let boundary = self.boundary();
        let style = match boundary {
            Boundary::Intact => Style::Good,
            Boundary::Breached | Boundary::Incomplete => Style::Bad,
            Boundary::Unknown | Boundary::Stale | Boundary::Partial => Style::Warning,
        };
        let mut first = vec![heading("Boundary: "), span(style, boundary_name(boundary))];
        first.extend(
            (boundary == Boundary::Breached).then(|| plain(format!(" ({} unapproved)", self.comparison.changes.len()))),
        );
        let counts = self.counts();
        let not_run = if counts.not_run > 0 { format!(" not_run={}", counts.not_run) } else { String::new() };
        let second = format!(
            "unchanged={} changed={} new={} removed={}{not_run}",
            counts.unchanged, counts.changed, counts.new, counts.removed
        );
        let unchecked =
            "this is a bundle, so freshness cannot be checked: the sources may have changed since it was packed";
        let unchecked = self.bundled.as_ref().map(|_| vec![warning(unchecked)]);
        [first].into_iter().chain(self.finished().map(|_| vec![plain(second)])).chain(unchecked).collect()
    }

    /// Everything that keeps the gate closed.
    fn findings(&self) -> Vec<Line> {
        [self.reasons(), self.listed_changes()].concat()
    }

    /// All of it but the changes.
    pub(super) fn reasons(&self) -> Vec<Line> {
        let reason = |label: &str, text: String| vec![warning(format!("{label}: ")), plain(text)];
        let mut lines = Vec::new();
        if self.boundary() == Boundary::Unknown {
            lines.push(reason("no verdict", self.unknown_because().to_owned()));
        }
        lines.extend(self.staleness.run.map(|problem| reason("stale", problem.to_owned())));
        for moved in [&self.staleness.sources, &self.staleness.store].into_iter().filter(|moved| !moved.is_empty()) {
            lines.push(reason("stale", format!("changed since the run began: {}", some_of(moved, 10))));
        }
        lines.extend(
            self.conflicts()
                .into_iter()
                .map(|path| reason("merge conflict", format!("{path}; a person resolves it after `nightward review`"))),
        );
        lines.extend(self.incomplete_because().into_iter().map(|text| reason("incomplete", text)));
        for why in [Absence::Deselected, Absence::Skipped, Absence::Failed] {
            if self.not_run_for(why).next().is_some() {
                lines.push(reason(&format!("not run ({})", absence_name(why)), some_of(self.not_run_for(why), 10)));
            }
        }
        if let tests @ 1.. = self.tests_in_no_shard() {
            lines.push(reason(
                "not run",
                format!("{} in none of the merged shards; is a shard missing?", counted(tests, "test")),
            ));
        }
        lines
    }

    pub(super) fn listed_changes(&self) -> Vec<Line> {
        let (changes, mut lines) = (&self.comparison.changes, Vec::new());
        for group in changes[..changes.len().min(MOST_LISTED)].chunk_by(|a, b| a.label() == b.label()) {
            lines.extend([vec![], vec![heading(group[0].label())]]);
            for change in group {
                let mut line = vec![kind_span(change.kind), plain(format!(" {}", change.name))];
                line.extend(
                    change
                        .rejections
                        .first()
                        .map(|rejected| span(Style::Bad, format!("  {}", rejection_words(rejected)))),
                );
                lines.push(indented(1, line));
            }
        }
        if changes.len() > MOST_LISTED {
            lines.push(vec![faint(format!(
                "and {} more; `nightward status --json` lists them all",
                changes.len() - MOST_LISTED
            ))]);
        }
        lines.extend((!changes.is_empty()).then(Vec::new));
        lines
    }

    /// What a reader should know about how the verdict was reached.
    pub(super) fn notes(&self) -> Vec<Line> {
        if self.finished().is_none() {
            return Vec::new();
        }
        let (evidence, comparison) = (&self.evidence, &self.comparison);
        let masked_in = if evidence.masked_values > 0 {
            format!(" in {}", counted(evidence.masked_behaviors as usize, "behavior"))
        } else {
            String::new()
        };
        let mut lines =
            vec![vec![faint(format!("masked: {}{masked_in}", counted(evidence.masked_values as usize, "value")))]];
        let mut note = |applies: bool, style, text: String| lines.extend(applies.then(|| vec![span(style, text)]));
        note(
            comparison.tolerated > 0,
            Style::Faint,
            format!("within tolerance: {}", counted(comparison.tolerated as usize, "behavior")),
        );
        let ran_everything = evidence.is_whole_project() && comparison.not_run.is_empty();
        for unused in evidence.rule_uses.iter().filter(|rule| rule.values == 0 && ran_everything) {
            note(true, Style::Warning, format!("a rule matched nothing: {}", unused.rule));
        }
        let notes_only = some_of(
            self.committed
                .rejections
                .values()
                .flatten()
                .filter(|rejected| !rejected.is_binding())
                .map(|rejected| &rejected.path),
            3,
        );
        note(
            !notes_only.is_empty(),
            Style::Faint,
            format!("old rejections that bind nothing, because nobody signed them: {notes_only}"),
        );
        let is_unpinned = comparison.unpinned.is_some() && !self.committed.baseline.is_empty();
        note(is_unpinned, Style::Warning, "the policy is unpinned, so a new scrub rule would take effect unreviewed; a person can see it with `nightward review`".into());
        lines.extend(self.judge_notes());
        lines
    }

    fn judge_notes(&self) -> Vec<Line> {
        let (comparison, proceedings, mut lines) = (&self.comparison, &self.comparison.proceedings, Vec::new());
        let mut note = |applies: bool, style, text: String| lines.extend(applies.then(|| vec![span(style, text)]));
        let judged = some_of(comparison.judged_same.iter().map(|change| &change.name), 5);
        note(
            !judged.is_empty(),
            Style::Faint,
            format!("judged the same by {}: {judged}", comparison.judge.as_deref().unwrap_or_default()),
        );
        if let Some(usage) = self.finished().and_then(|finished| finished.asked.usage) {
            let tokens = usage.input_tokens.zip(usage.output_tokens);
            let tokens = tokens.map_or("tokens unknown".into(), |(sent, got)| format!("{sent} tokens in, {got} out"));
            note(true, Style::Faint, format!("judge: {}, {tokens}", counted(usage.calls as usize, "call")));
        }
        if let Some(why) = &proceedings.unavailable {
            note(
                true,
                Style::Warning,
                format!("compared exactly, because {why}: {}", some_of(&proceedings.compared_exactly, 5)),
            );
        }
        let (mismatch, refused) = (some_of(&proceedings.ledger_mismatch, 5), some_of(&proceedings.ledger_rejected, 3));
        note(!mismatch.is_empty(), Style::Warning, format!("the ledger disagreed with the judge about: {mismatch}"));
        note(!refused.is_empty(), Style::Warning, format!("rulings that were not replayed: {refused}"));
        lines.extend(self.judge_override_note());
        lines
    }

    fn judge_override_note(&self) -> Option<Line> {
        self.judge_override().map(|judge| {
            vec![warning(format!(
                "the judge {judge} was chosen by flag or environment variable, not by the configuration"
            ))]
        })
    }

    pub(crate) fn judge_override(&self) -> Option<&str> {
        self.run.judge.as_deref().filter(|_| self.run.judge != self.run.policy.judge)
    }

    fn next_step(&self) -> Vec<Line> {
        self.advice().map(|step| vec![heading("next: "), plain(step)]).into_iter().collect()
    }

    pub(crate) fn advice(&self) -> Option<&'static str> {
        let rewrites = self.finished().is_some_and(|finished| !finished.edited_meanwhile.is_empty());
        Some(match self.boundary() {
            Boundary::Intact => return None,
            Boundary::Stale if rewrites => {
                "run `nightward run` again; if the tests themselves write these files, a person can list them under `unwatch`"
            }
            Boundary::Unknown | Boundary::Stale => "run `nightward run`",
            Boundary::Breached => {
                "fix what was not intended and run again; a person decides on the rest with `nightward review`"
            }
            Boundary::Incomplete => "fix the cause above, then run `nightward run`",
            Boundary::Partial => "run all of the tests with `nightward run`",
        })
    }
}
