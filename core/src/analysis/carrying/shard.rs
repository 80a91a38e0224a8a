//! Writes the records of carried tests as a shard of the new run, so that nothing later treats them apart.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::moves::Moves;
use crate::base::api::store::{Change, Entry};
use crate::base::error::Result;
use crate::base::store::{Files, overwrite};
use crate::evidence::run::calls::REPEAT_SUFFIX;
use crate::evidence::run::manifest::Listing;
use crate::evidence::run::request::{self, Carried};
use crate::evidence::run::shard::{self, Kind, Line, Outcome};
use crate::evidence::run::traces::{CARRIED_SHARD, Needs, Positions, TestTrace, Traces, starts_as_capture};
use crate::evidence::run::{Batch, Evidence, RunManifest};
use crate::values::json;

#[derive(Serialize)]
struct TestRecord<'a> {
    r#type: &'static str,
    id: &'a str,
    outcome: Outcome,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    ran: Positions,
    needs: Needs,
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<&'a RawValue>,
}

/// For each batch that has carried tests: their shard, and the list that tells the test process to leave them out.
pub fn write(
    files: &Files,
    run: &RunManifest,
    listing: &Listing,
    traces: &Traces,
    carried: &BTreeSet<&str>,
    evidence: &Evidence,
    moves: &Moves,
) -> Result<Vec<Change>> {
    let mut offsets: BTreeMap<&str, BTreeSet<u64>> = BTreeMap::new();
    for captured in evidence.captures.iter().filter(|it| it.test.as_deref().is_some_and(|id| carried.contains(id))) {
        if let Some(shard) = evidence.shards.get(captured.sample.shard as usize) {
            offsets.entry(&shard.path).or_default().insert(captured.sample.offset);
        }
    }
    let mut changes = Vec::new();
    for (position, (batch, shards)) in listing.iter().enumerate() {
        let of_batch = traces.tests.iter().filter(|(_, test)| test.batch == position);
        let (kept, others): (Vec<_>, Vec<_>) = of_batch.partition(|(id, _)| carried.contains(id.as_str()));
        if kept.is_empty() {
            continue;
        }
        // Several tests may make one call, and the evidence has the line of only one.
        let has_calls = !run.policy.record.is_empty();
        let is_carried_call = |line: &[u8]| {
            let call =
                Some(line).filter(|_| has_calls).and_then(|line| Line::parse(line).ok()).filter(|line| line.call);
            call.and_then(|line| line.test).is_some_and(|id| carried.contains(batch.test_id(&id).as_str()))
        };
        let mut bytes = copy_lines(files, shards, &offsets, is_carried_call)?;
        for (_, test) in &kept {
            push_line(&mut bytes, json::compact(&test_record(test, moves)).as_bytes());
        }
        // The new process tells all else again, but not what happened only inside the carried tests.
        let outside = &traces.batches[position];
        let mut needs = outside.needs.clone().unwrap_or_default();
        needs.functions = moves.functions_now(&needs.functions).unwrap_or_default();
        let end = json!({ "type": "end", "encoders": outside.encoders, "copies": outside.copies, "needs": needs });
        push_line(&mut bytes, end.to_string().as_bytes());

        let folder = Batch::new(&run.shard_folder(), batch.suite.as_deref()).folder;
        changes.push(overwrite(&format!("{folder}/{CARRIED_SHARD}"), bytes));
        let files_to_run: BTreeSet<_> = others.iter().map(|(_, test)| test.file()).collect();
        let mut left_out = Carried::default();
        for (_, test) in kept {
            if files_to_run.contains(test.file()) {
                left_out.tests.push(test.own_id.clone());
            } else {
                left_out.files.insert(test.file().to_owned());
            }
        }
        changes.push(request::leave_out(&folder, left_out));
    }
    Ok(changes)
}

/// The first header, the rules, the captures at these offsets of each shard, and the calls of carried tests.
fn copy_lines(
    files: &Files,
    shards: &[Entry],
    offsets: &BTreeMap<&str, BTreeSet<u64>>,
    is_carried_call: impl Fn(&[u8]) -> bool,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(shards.iter().map(|shard| shard.size as usize).sum());
    let mut rules = BTreeSet::new();
    for entry in shards.iter().filter(|shard| !shard.path.ends_with(REPEAT_SUFFIX)) {
        let captures = offsets.get(entry.path.as_str());
        shard::each_line(files, entry, |line, offset| {
            let is_rule = || {
                let may_be = !starts_as_capture(line) && memchr::memmem::find(line, br#""rule""#).is_some();
                may_be && Line::parse(line).is_ok_and(|line| line.kind == Kind::Rule)
            };
            let is_carried = captures.is_some_and(|offsets| offsets.contains(&offset)) || is_carried_call(line);
            if bytes.is_empty() || is_carried || (is_rule() && rules.insert(line.to_vec())) {
                push_line(&mut bytes, line);
            }
            Ok(())
        })?;
    }
    Ok(bytes)
}

fn push_line(bytes: &mut Vec<u8>, line: &[u8]) {
    bytes.extend_from_slice(line);
    bytes.push(b'\n');
}

fn test_record<'a>(test: &'a TestTrace, moves: &Moves) -> TestRecord<'a> {
    let mut needs = test.needs.clone().unwrap_or_default();
    needs.functions = moves.functions_now(&needs.functions).unwrap_or_default();
    let (ran, facts) = (moves.positions_now(&test.ran), test.facts.as_deref());
    TestRecord { r#type: "test", id: &test.own_id, outcome: test.outcome, ran, needs, facts }
}
