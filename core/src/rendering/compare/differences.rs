//! Each difference as a call and what the two sides answered.

use crate::analysis::diff::words::common_ends;
use crate::analysis::edits::Edits;
use crate::base::text::cut;
use crate::evidence::calls::outcome::{Outcome, State};
use crate::evidence::calls::recording::{Ending, Test};
use crate::searching::captures::MovedCapture;
use crate::searching::finding::{Finding, PATIENT_MILLIS};
use crate::searching::observed::Way;
use crate::searching::python::{Purpose, Source};
use crate::searching::search::hits;
use crate::searching::test_runs::FlippedTest;
use crate::values::json::{Value, preview};

const SHOWN_CHARS: usize = 160;
/// How much is kept of what two long answers share before they part.
const LEAD_CHARS: usize = 50;
const VALUE_CHARS: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Call,
    Test,
    Capture,
}

pub struct Difference {
    pub origin: Origin,
    /// None where nothing says which edit caused it. Its place is then the test's.
    pub edit: Option<usize>,
    pub file: String,
    pub line: u32,
    pub function: String,
    pub imports: Vec<String>,
    pub call: String,
    pub before: String,
    pub now: String,
}

impl Difference {
    fn new(origin: Origin, call: String, [before, now]: [String; 2], (file, line): (&str, u32)) -> Self {
        Self {
            origin,
            edit: None,
            file: file.into(),
            line,
            function: String::new(),
            imports: Vec::new(),
            call,
            before,
            now,
        }
    }

    fn caused_by(self, edit: usize, hits: &[u32], edits: &Edits) -> Self {
        let (file, function) = (edits.edits[edit].file.clone(), edits.edits[edit].name.clone());
        Self { edit: Some(edit), file, line: edits.line_of(edit, hits), function, ..self }
    }

    /// Where only one edit can have caused it.
    fn traced(self, hits: &[u32], edits: &Edits) -> Self {
        let ran: Vec<_> = edits.edits_run(hits).into_iter().collect();
        match (&ran[..], edits.edits.len()) {
            (&[edit], _) => self.caused_by(edit, hits, edits),
            (_, 1) => self.caused_by(0, hits, edits),
            _ => self,
        }
    }

    pub fn of_call(finding: &Finding, edits: &Edits) -> Self {
        let Source { imports, lines } = Source::of(&finding.trial.program, Purpose::Read);
        let (before, now) = (&finding.pair.before, &finding.pair.now);
        let answers = [answer(before, now, &finding.way), answer(now, before, &finding.way)];
        let difference = Self { imports, ..Self::new(Origin::Call, lines.join("\n"), answers, ("", 1)) };
        difference.caused_by(finding.edit, &hits(&finding.trial, &finding.pair, edits), edits)
    }

    pub fn of_test(FlippedTest { before, now }: &FlippedTest, edits: &Edits) -> Self {
        let ending = |test: &Test| match test.outcome {
            Ending::Passed => "passes".to_owned(),
            Ending::Skipped => "is skipped".to_owned(),
            Ending::Failed => format!("fails: {}", test.message),
        };
        let place = (now.file.as_str(), now.line.unwrap_or(1).max(1));
        let difference = Self::new(Origin::Test, now.id.clone(), [before, now].map(ending), place);
        difference.traced(&[&before.hits[..], &now.hits].concat(), edits)
    }

    /// `root` is the project's, from the top of the checkout.
    pub fn of_capture(moved: &MovedCapture, hits: &[u32], root: &str, edits: &Edits) -> Self {
        let shown = |value: Option<&Value>| value.map_or("nothing".into(), |value| preview(value, VALUE_CHARS));
        let first = moved.differences.first().filter(|first| first.edit.old().or(first.edit.received()).is_some());
        let (call, answers) = match first {
            Some(first) => {
                let more = if moved.differences.len() > 1 {
                    format!(" and {} more", moved.differences.len() - 1)
                } else {
                    String::new()
                };
                let call = format!("capture {} at {}{more}", moved.name, first.exact_path());
                (call, [first.edit.old(), first.edit.received()].map(shown))
            }
            None => (format!("capture {}", moved.name), moved.values.each_ref().map(|value| shown(value.as_ref()))),
        };
        let (file, line) = match &moved.site {
            Some(site) => (format!("{root}{}", site.file), site.line),
            None => edits.edits.first().map_or((String::new(), 1), |edit| (edit.file.clone(), edit.line)),
        };
        Self::new(Origin::Capture, call, answers, (&file, line)).traced(hits, edits)
    }

    /// Long answers are cut to the place where they part.
    pub fn shown(&self) -> [String; 2] {
        let is_long = self.before.len().max(self.now.len()) > SHOWN_CHARS;
        let shared = self.before[..common_ends(&self.before, &self.now).0].chars().count();
        let skipped = if is_long && shared > 2 * LEAD_CHARS { shared - LEAD_CHARS } else { 0 };
        [&self.before, &self.now].map(|text| {
            let rest: String = text.chars().skip(skipped).collect();
            format!("{}{}", if skipped > 0 { "…" } else { "" }, cut(&rest, SHOWN_CHARS))
        })
    }
}

fn answer(outcome: &Outcome, other: &Outcome, way: &Way) -> String {
    let list = |label: &str, items: &[String]| match items {
        [] => format!("{label} nothing"),
        items => format!("{label} {}", items.join("; ")),
    };
    match (way, &outcome.raised) {
        _ if outcome.state == State::Timeout => format!("does not return within {} s", PATIENT_MILLIS / 1000),
        (Way::Arguments, _) => {
            let differing = outcome.watched.iter().enumerate().filter(|(at, it)| other.watched.get(*at) != Some(it));
            list("leaves", &differing.map(|(_, shown)| shown.clone()).collect::<Vec<_>>())
        }
        (Way::Files, _) => list("writes", &outcome.files),
        (Way::Warnings, _) => list("warns", &outcome.warnings),
        (Way::Printed, _) => format!("prints {:?}", outcome.printed),
        (_, Some(raised)) if raised.message.is_empty() => format!("raises {}", raised.class),
        (_, Some(raised)) => format!("raises {}: {}", raised.class, raised.message),
        (_, None) => outcome.result.clone(),
    }
}
