//! Reads the shards of a run into evidence.
//!
//! Invariant: the result does not depend on how the tests were spread over shards, or on their order.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::calls::{REPEAT_SUFFIX, Repeats};
use super::evidence::{Captured, Evidence, RuleUse, Sample, ShardFile, ShardProblem, TestOutcome};
use super::manifest::{Batch, Listing};
use super::naming::{ReadCapture, settle_names};
use super::shard::{self, Kind, Line, Outcome};
use crate::base::api::store::Entry;
use crate::base::error::{Error, Result};
use crate::base::hash::Digest;
use crate::base::limits;
use crate::base::store::Files;
use crate::evidence::committed::{self, Approved, Env, Identity};
use crate::settings::policy::CodeRule;
use crate::values::json;
use crate::values::names;
use crate::values::rule::Rule;

#[derive(Default)]
struct Gatherer<'a> {
    /// The batch whose shards are being read, and its position in the run.
    batch: Batch,
    position: usize,
    /// The merged batches in which each test passed.
    passed_in: HashMap<String, BTreeSet<usize>>,
    rules: &'a [Rule],
    thorough: bool,
    evidence: Evidence,
    captures: Vec<ReadCapture>,
    outcomes: BTreeMap<String, Outcome>,
    /// Files and tests that a plugin kept the runner from collecting.
    uncollected: BTreeSet<String>,
    /// Only for tests that were retried.
    last_attempts: HashMap<String, u32>,
    repeats: Repeats,
    /// With the first line that registers each.
    registered: BTreeMap<(String, CodeRule), u32>,
}

impl Evidence {
    /// `thorough` computes each fingerprint again in place of trusting the recorder's.
    pub fn gather(
        files: &Files,
        listing: &Listing,
        suites: &[String],
        rules: &[Rule],
        baseline: &[Approved],
        thorough: bool,
    ) -> Result<Self> {
        let mut gatherer = Gatherer { rules, thorough, ..Gatherer::default() };
        for (index, (batch, shards)) in listing.iter().enumerate() {
            (gatherer.batch, gatherer.position) = ((*batch).clone(), index);
            gatherer.read_batch(files, batch, shards)?;
        }
        let outcomes = std::mem::take(&mut gatherer.outcomes).into_iter();
        gatherer.evidence.outcomes = outcomes.map(|(id, outcome)| TestOutcome { id, outcome }).collect();
        gatherer.evidence.passed = gatherer.evidence.tests_with(Outcome::Passed).count();
        // Each job of a matrix leaves tests out, and together they may leave out none.
        let deselected = gatherer.evidence.tests_with(Outcome::Deselected);
        gatherer.evidence.left_out = deselected.filter(|id| !gatherer.uncollected.contains(*id)).count();
        if listing.iter().any(|(batch, _)| batch.is_merged) && gatherer.evidence.left_out == 0 {
            gatherer.evidence.filtered = false;
        }
        let whole = &mut gatherer.evidence.whole;
        if !suites.is_empty() && suites.iter().all(|suite| whole.contains(suite)) {
            whole.insert(String::new());
        } else if !suites.is_empty() && whole.remove("") {
            // pytest was started by hand, so it cannot speak for the suites.
            gatherer.evidence.filtered = true;
        }
        let Gatherer { captures, repeats, evidence, .. } = &mut gatherer;
        evidence.unsettled_calls = super::choosing::choose(captures, baseline, repeats, &mut evidence.calls);
        settle_names(&mut gatherer.captures, &gatherer.evidence, baseline);
        gatherer.merge()
    }
}

impl Gatherer<'_> {
    fn read_batch(&mut self, files: &Files, batch: &Batch, shards: &[Entry]) -> Result<()> {
        let others_filtered = std::mem::take(&mut self.evidence.filtered);
        for shard in shards {
            if shard.path.ends_with(REPEAT_SUFFIX) { self.read_repeat(files, shard)? } else { self.read(files, shard)? }
        }
        if let Some(suite) = &batch.suite {
            // Its configured command is what defines a suite.
            if !batch.filtered && !self.evidence.filtered && !shards.is_empty() {
                self.evidence.whole.insert(suite.to_owned());
            }
            // The suite itself stands as the test of captures that name none.
            let own = self.batch.test_id("");
            if !batch.succeeded && self.captures.iter().any(|capture| capture.captured.test.as_ref() == Some(&own)) {
                self.note_outcome(own, Outcome::Failed);
            }
            if !batch.succeeded || shards.is_empty() {
                self.evidence.troubled.insert(suite.to_owned());
            }
        }
        self.evidence.filtered |= others_filtered;
        Ok(())
    }

    fn note_attempt(&mut self, test: &str, attempt: u32) {
        if attempt > 0 {
            self.last_attempts.entry(test.to_owned()).and_modify(|last| *last = attempt.max(*last)).or_insert(attempt);
        }
    }

    fn note_outcome(&mut self, id: String, outcome: Outcome) {
        self.outcomes.entry(id).and_modify(|known| *known = outcome.max(*known)).or_insert(outcome);
    }

    fn read(&mut self, files: &Files, entry: &Entry) -> Result<()> {
        self.evidence.shards.push(ShardFile { path: entry.path.clone(), env: Env::new() });
        let mut last = None;
        let mut fault = None;
        let mut records = 0;
        shard::each_line(files, entry, |bytes, offset| {
            // A process that dies can leave half a line, but only as its last.
            if let Some(fault) = fault.take() {
                return Err(fault);
            }
            records += 1;
            let corrupt = |problem| Error::corrupt_capture(&entry.path, format!("record {records}: {problem}"));
            let split = shard::split_payload(bytes);
            let skimmed = split.as_ref().and_then(|(rest, payload)| self.skim(rest, payload));
            let fingerprint = skimmed.as_ref().map(|(_, fingerprint)| *fingerprint);
            match skimmed.map_or_else(|| Line::parse(bytes), |(line, _)| Ok(line)) {
                Ok(line) if last.is_none() != (line.kind == Kind::Header) || last == Some(Kind::End) => {
                    return Err(corrupt("a shard is one header, then other records, then one end".into()));
                }
                Ok(line) => {
                    last = Some(line.kind);
                    self.take(line, fingerprint, offset, bytes.len() as u64).map_err(corrupt)?;
                }
                Err(problem) => (fault, last) = (Some(corrupt(problem)), Some(Kind::Header)),
            }
            Ok(())
        })?;
        if last != Some(Kind::End) {
            self.evidence.problems.push(ShardProblem::Unclosed);
        }
        Ok(())
    }

    /// A capture and its fingerprint, where that needs no parsing of the payload.
    fn skim<'l>(&self, rest: &'l [u8], payload: &[u8]) -> Option<(Line<'l>, Digest)> {
        let line = Line::parse(rest).ok().filter(|line| line.kind == Kind::Capture)?;
        let fingerprint = if self.thorough {
            json::tidy_fingerprint(str::from_utf8(payload).ok()?, &|_| true)?
        } else {
            Digest::from_hex(line.fingerprint.as_deref()?)?
        };
        Some((line, fingerprint))
    }

    /// Only its calls count, and only to tell whether they come again. So it may be damaged or unfinished.
    fn read_repeat(&mut self, files: &Files, entry: &Entry) -> Result<()> {
        shard::each_line(files, entry, |bytes, _| {
            let Ok(mut line) = Line::parse(bytes) else { return Ok(()) };
            if let Some(id) = line.id.as_ref().filter(|_| line.outcome.is_some_and(|it| it > Outcome::Unreached)) {
                self.repeats.tests.insert(self.batch.test_id(id));
            }
            self.evidence.calls.code_lines = self.evidence.calls.code_lines.max(line.code_lines);
            let given = line.fingerprint.as_deref().and_then(Digest::from_hex);
            if let Some(name) = line.name.clone().filter(|_| line.call) {
                let repeated = self.repeats.calls.entry(name).or_default();
                let computed = || line.normalized(self.rules).ok().map(|(payload, _)| json::fingerprint(&payload));
                repeated.fingerprints.extend(given.or_else(computed));
                repeated.lines.extend(line.lines);
            }
            Ok(())
        })
    }

    fn take(&mut self, line: Line, known: Option<Digest>, offset: u64, length: u64) -> std::result::Result<(), String> {
        let shard = self.evidence.shards.len() - 1;
        match line.kind {
            Kind::Header if line.format == Some(shard::FORMAT) => self.evidence.shards[shard].env = line.env,
            Kind::Header => return Err(format!("this version reads shards of format {}", shard::FORMAT)),
            Kind::Rule => {
                let rule = line.file.zip(line.rule).ok_or("a rule needs `file` and `rule`")?;
                self.registered.entry(rule).and_modify(|first| *first = line.line.min(*first)).or_insert(line.line);
            }
            Kind::Capture => self.take_capture(line, known, shard as u32, offset, length)?,
            Kind::Test => {
                let (id, outcome) = line.id.zip(line.outcome).ok_or("a test needs `id` and `outcome`")?;
                let id = self.batch.test_id(&id);
                if let Some(why) = line.refused {
                    self.evidence.problems.push(ShardProblem::Refused { test: id.clone(), why });
                }
                if self.batch.is_merged && outcome == Outcome::Passed {
                    self.passed_in.entry(id.clone()).or_default().insert(self.position);
                }
                if line.uncollected {
                    self.uncollected.insert(id.clone());
                }
                self.note_attempt(&id, line.attempt);
                self.note_outcome(id, outcome);
            }
            Kind::End => {
                let prefixes: Vec<_> = line
                    .whole
                    .iter()
                    .map(|prefix| self.batch.test_id(prefix).trim_end_matches("::").to_owned())
                    .collect();
                self.evidence.whole.extend(prefixes);
                self.evidence.filtered |= line.narrowed;
                self.evidence.calls.varying += line.calls_left_out;
                if let Some(encoders) = line.encoders {
                    self.evidence.encoders.get_or_insert_default().extend(encoders);
                }
                // A merged job has compared its copies with its own checkout.
                if !self.batch.is_merged {
                    self.evidence.copies.extend(line.copies);
                }
            }
        }
        Ok(())
    }

    fn take_capture(
        &mut self,
        mut line: Line,
        known: Option<Digest>,
        shard: u32,
        offset: u64,
        length: u64,
    ) -> std::result::Result<(), String> {
        let trusted =
            line.fingerprint.as_deref().filter(|_| line.payload.is_some() && !self.thorough).and_then(Digest::from_hex);
        let tidy = || json::tidy_fingerprint(line.payload?.get(), &|_| true);
        let (fingerprint, tally) = match known.or(trusted).or_else(tidy) {
            Some(fingerprint) => (fingerprint, line.take_tally()),
            None => line.normalized(self.rules).map(|(payload, tally)| (json::fingerprint(&payload), tally))?,
        };
        let name = line.name.ok_or("a capture needs a `name`")?;
        line.alternatives
            .iter()
            .chain([&name])
            .try_for_each(|name| names::check(name, line.group.as_deref()))
            .map_err(|error| error.message)?;
        let sample = Sample {
            identity: Identity { group: line.group, semantic: line.semantic, fingerprint },
            shard,
            offset,
            length,
        };
        let test = line
            .test
            .or(self.batch.suite.as_ref().map(|_| String::new()))
            .map(|id| self.batch.test_id(&id))
            .filter(|id| !id.is_empty());
        self.note_attempt(test.as_deref().unwrap_or_default(), line.attempt);
        self.captures.push(ReadCapture {
            captured: Captured {
                name,
                test,
                sample,
                other_values: Vec::new(),
                is_sometimes_missing: false,
                is_vouched_for: false,
                is_masked: tally.masked_values > 0,
                is_call: line.call,
            },
            alternatives: line.alternatives,
            attempt: line.attempt,
            batch: self.position,
            masked: tally.masked_values,
            hits: tally.hits,
        });
        Ok(())
    }

    fn merge(self) -> Result<Evidence> {
        let Self { mut evidence, mut captures, rules, registered, last_attempts, passed_in, .. } = self;
        captures.sort_by(|a, b| a.order().cmp(&b.order()));
        let mut uses: HashMap<&str, (u32, Vec<String>)> = HashMap::default();
        for same_name in captures.chunk_by(|a, b| a.captured.name == b.captured.name) {
            let is_call = same_name.iter().all(|capture| capture.captured.is_call);
            let is_vouched_for = |capture: &&ReadCapture| evidence.vouches_for(capture.captured.test.as_deref());
            let first = same_name.iter().filter(|_| is_call).find(is_vouched_for).unwrap_or(&same_name[0]);
            let mut captured = first.captured.clone();
            if is_call {
                evidence.calls.behaviors += 1;
                evidence.calling_tests.extend(same_name.iter().filter_map(|capture| capture.captured.test.clone()));
            }
            let test = captured.test.as_deref().unwrap_or_default();
            let is_missing_from = |batch: &usize| same_name.iter().all(|capture| capture.batch != *batch);
            captured.is_sometimes_missing = last_attempts.get(test).is_some_and(|&last| last > first.attempt)
                || passed_in.get(test).is_some_and(|batches| batches.iter().any(is_missing_from));
            captured.is_vouched_for = evidence.vouches_for(captured.test.as_deref());
            let mut occasions = BTreeSet::new();
            for ReadCapture { captured: other, attempt, .. } in same_name {
                let is_duplicate = other.test != captured.test
                    || (same_name.len() > 1 && !occasions.insert((other.sample.shard, attempt)));
                if is_duplicate && !is_call {
                    evidence.problems.push(ShardProblem::Duplicate {
                        name: captured.name.clone(),
                        first: captured.test.clone(),
                        second: other.test.clone(),
                    });
                }
                if other.sample.identity != captured.sample.identity {
                    captured.other_values.push(other.sample.clone());
                }
            }
            for (label, count) in &first.hits {
                let (values, behaviors) = uses.entry(label).or_default();
                *values += count;
                behaviors.push(captured.name.clone());
            }
            evidence.masked_values += first.masked;
            evidence.masked_behaviors += u32::from(first.masked > 0);
            evidence.captures.push(captured);
        }
        if evidence.captures.len() > limits::BEHAVIORS {
            return Err(committed::too_many_behaviors());
        }
        evidence.problems.sort();
        evidence.problems.dedup();

        let mut registered: Vec<_> =
            registered.into_iter().map(|((file, rule), line)| (file.matches('/').count(), file, line, rule)).collect();
        registered.sort();
        for (_, file, _, rule) in &registered {
            evidence.code_rules.entry(file.clone()).or_default().push(rule.clone());
        }
        registered.retain(|(.., rule)| *rule != CodeRule::NoDefaults);
        registered.sort_by_key(|(.., rule)| matches!(rule, CodeRule::Field { .. }));
        let from_code = registered.iter().map(|(_, file, _, rule)| (rule.label(file), rule.replacement()));
        let configured = rules.iter().map(|rule| {
            let numbered = if rule.spec.number { Some("<ID>") } else { None };
            (
                rule.label.clone(),
                rule.spec.mask_text().or(numbered).or(rule.spec.mask_as.map(|_| "<MASKED>")).map(str::to_owned),
            )
        });
        for (rule, replacement) in from_code.chain(configured) {
            let (values, behaviors) = uses.get(rule.as_str()).cloned().unwrap_or_default();
            evidence.rule_uses.push(RuleUse {
                rule,
                values,
                behaviors,
                placeholder: replacement.is_some_and(|text| has_placeholder(&text)),
            });
        }
        Ok(evidence)
    }
}

/// Whether there is a `<...>` with more in it than back-references.
fn has_placeholder(replacement: &str) -> bool {
    let mut parts = replacement.split('\\');
    let first = parts.next().unwrap_or_default();
    let literal = parts.map(|part| match part.strip_prefix("g<").and_then(|group| group.split_once('>')) {
        Some((_, rest)) => rest,
        None => part.trim_start_matches(|c: char| c.is_ascii_digit()),
    });
    let text: String = [first].into_iter().chain(literal).collect();
    text.match_indices('<').any(|(start, _)| text[start..].find('>').is_some_and(|end| end > 1))
}
