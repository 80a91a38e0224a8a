//! What the shards say that each test ran and depended on. `docs/formats.md` is the specification.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::calls::REPEAT_SUFFIX;
use super::manifest::Listing;
use super::position::Position;
use super::shard::{self, Kind, LoadedCopy, Outcome};
use crate::base::error::Result;
use crate::base::store::Files;
use crate::base::text;
use crate::settings::policy::Encoder;
use crate::values::rule::is_false;

/// The name of the shard that holds what was carried over from the last run.
pub const CARRIED_SHARD: &str = "carried.jsonl";

/// By file.
pub type Positions = BTreeMap<String, BTreeSet<Position>>;
/// By file.
pub type LineNumbers = BTreeMap<String, BTreeSet<u32>>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Needs {
    /// A line of each function that ran.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: LineNumbers,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub modules: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub files: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub variables: BTreeSet<String>,
    /// State that outlives a test.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub uses: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub changes: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_false")]
    pub untraced: bool,
}

impl Needs {
    fn add_to(self, known: &mut Option<Self>) {
        let Some(known) = known else {
            *known = Some(self);
            return;
        };
        unite(&mut known.functions, self.functions);
        known.modules.extend(self.modules);
        known.files.extend(self.files);
        known.variables.extend(self.variables);
        known.uses.extend(self.uses);
        known.changes.extend(self.changes);
        known.untraced |= self.untraced;
    }
}

fn unite<T: Ord>(known: &mut BTreeMap<String, BTreeSet<T>>, more: BTreeMap<String, BTreeSet<T>>) {
    for (file, items) in more {
        known.entry(file).or_default().extend(items);
    }
}

pub struct TestTrace {
    /// As its shard has it, with no suite in front.
    pub own_id: String,
    /// The position of its batch in the run.
    pub batch: usize,
    pub outcome: Outcome,
    pub was_retried: bool,
    pub is_carried: bool,
    pub ran: Positions,
    /// None if it did not report them.
    pub needs: Option<Needs>,
    pub facts: Option<Box<RawValue>>,
}

impl TestTrace {
    pub fn file(&self) -> &str {
        self.own_id.split("::").next().unwrap_or_default()
    }

    /// Whether its result can stand for a later run, if nothing that it needs moves.
    pub fn can_be_carried(&self) -> bool {
        self.outcome == Outcome::Passed && !self.was_retried && self.needs.as_ref().is_some_and(|needs| !needs.untraced)
    }
}

/// What the processes of one test command did outside their tests.
#[derive(Default)]
pub struct BatchTrace {
    /// None if no process reports what it ran.
    pub traced: Option<LineNumbers>,
    pub loaded: Positions,
    pub needs: Option<Needs>,
    /// The files that register a rule or an encoder.
    pub policy_files: BTreeSet<String>,
    pub encoders: Option<BTreeSet<Encoder>>,
    pub copies: BTreeSet<LoadedCopy>,
}

#[derive(Default)]
pub struct Traces {
    /// By the id under which the store knows the test.
    pub tests: BTreeMap<String, TestTrace>,
    /// One for each batch.
    pub batches: Vec<BatchTrace>,
}

#[derive(Deserialize)]
struct TraceLine {
    #[serde(rename = "type")]
    kind: Kind,
    id: Option<String>,
    outcome: Option<Outcome>,
    #[serde(default)]
    attempt: u32,
    facts: Option<Box<RawValue>>,
    #[serde(default)]
    ran: Positions,
    needs: Option<Needs>,
    traced: Option<LineNumbers>,
    #[serde(default)]
    loaded: Positions,
    file: Option<String>,
    encoders: Option<BTreeSet<Encoder>>,
    #[serde(default)]
    copies: Vec<LoadedCopy>,
}

/// Captures are nearly all of a shard's bytes, and this spares parsing them.
pub fn starts_as_capture(line: &[u8]) -> bool {
    line.starts_with(br#"{"type":"capture""#) || line.starts_with(br#"{"type": "capture""#)
}

impl Traces {
    /// A batch with a record that cannot be understood has traced nothing.
    pub fn read(files: &Files, listing: &Listing) -> Result<Self> {
        let mut this = Self::default();
        for (position, (batch, shards)) in listing.iter().enumerate() {
            let (mut outside, mut is_understood) = (BatchTrace::default(), true);
            for entry in shards.iter().filter(|shard| !shard.path.ends_with(REPEAT_SUFFIX)) {
                let is_carried = entry.path.rsplit('/').next() == Some(CARRIED_SHARD);
                shard::each_line(files, entry, |bytes, _| {
                    if starts_as_capture(bytes) {
                        return Ok(());
                    }
                    match text::decode(bytes).ok().and_then(|text| serde_json::from_str::<TraceLine>(text).ok()) {
                        Some(TraceLine {
                            id: Some(own_id),
                            outcome: Some(outcome),
                            attempt,
                            facts,
                            ran,
                            needs,
                            ..
                        }) => {
                            let was_retried = attempt > 0;
                            let id = batch.test_id(&own_id);
                            let test = TestTrace {
                                own_id,
                                batch: position,
                                outcome,
                                was_retried,
                                is_carried,
                                ran,
                                needs,
                                facts,
                            };
                            this.add_test(id, test);
                        }
                        Some(line) => outside.add(line),
                        None => is_understood = false,
                    }
                    Ok(())
                })?;
            }
            if let Some(needs) = &mut outside.needs {
                needs.untraced |= batch.is_wrapped;
            }
            this.batches.push(if is_understood { outside } else { BatchTrace::default() });
        }
        Ok(this)
    }

    fn add_test(&mut self, id: String, test: TestTrace) {
        let Some(known) = self.tests.get_mut(&id) else {
            self.tests.insert(id, test);
            return;
        };
        known.outcome = known.outcome.max(test.outcome);
        known.was_retried |= test.was_retried;
        known.is_carried &= test.is_carried;
        known.facts = known.facts.take().or(test.facts);
        unite(&mut known.ran, test.ran);
        if let Some(needs) = test.needs {
            needs.add_to(&mut known.needs);
        }
    }
}

impl BatchTrace {
    fn add(&mut self, line: TraceLine) {
        match line.kind {
            Kind::Rule => self.policy_files.extend(line.file),
            Kind::End => {
                if let Some(traced) = line.traced {
                    unite(self.traced.get_or_insert_default(), traced);
                }
                unite(&mut self.loaded, line.loaded);
                if let Some(needs) = line.needs {
                    needs.add_to(&mut self.needs);
                }
                if let Some(encoders) = line.encoders {
                    self.policy_files.extend(encoders.iter().map(|encoder| encoder.file.clone()));
                    self.encoders.get_or_insert_default().extend(encoders);
                }
                self.copies.extend(line.copies);
            }
            Kind::Header | Kind::Capture | Kind::Test => {}
        }
    }
}
