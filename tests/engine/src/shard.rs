//! Writes a shard in which each behavior has a test of its own name.

use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Shard {
    lines: String,
    is_narrowed: bool,
}

impl Shard {
    /// From an object of values by name.
    pub fn of(values: Value) -> Self {
        let values = values.as_object().into_iter().flatten();
        values.fold(Self::default(), |shard, (name, value)| shard.capture(name, json!({ "value": value })))
    }

    /// `fields` are those of the capture record. Its test passes.
    pub fn capture(self, name: &str, mut fields: Value) -> Self {
        let test = fields["test"].as_str().map_or(format!("t.py::{name}"), str::to_owned);
        let attempt = fields["attempt"].as_u64().unwrap_or_default();
        (fields["type"], fields["name"], fields["test"]) = ("capture".into(), name.into(), test.as_str().into());
        self.record(fields).record(json!({ "type": "test", "id": test, "outcome": "passed", "attempt": attempt }))
    }

    pub fn outcome(self, name: &str, outcome: &str) -> Self {
        self.record(json!({ "type": "test", "id": format!("t.py::{name}"), "outcome": outcome }))
    }

    pub fn record(self, record: Value) -> Self {
        self.line(&format!("{record}\n"))
    }

    /// A line as a `Recorder` returns it, with its line feed.
    pub fn line(mut self, line: &str) -> Self {
        self.lines.push_str(line);
        self
    }

    /// The run was of chosen tests only.
    pub fn narrowed(self) -> Self {
        Self { is_narrowed: true, ..self }
    }
}

impl From<Shard> for Vec<u8> {
    fn from(Shard { lines, is_narrowed }: Shard) -> Self {
        let whole: &[&str] = if is_narrowed { &[] } else { &[""] };
        let end = json!({ "type": "end", "whole": whole, "narrowed": is_narrowed });
        let header = json!({ "type": "header", "format": 1 });
        format!("{header}\n{lines}{end}\n").into()
    }
}
