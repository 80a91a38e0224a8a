//! What the shards say of each test. No verdict needs it, so it is read only when it is asked for.

use std::collections::BTreeMap;

use super::calls::REPEAT_SUFFIX;
use super::manifest::Listing;
use super::shard::{self, Line, Outcome};
use crate::base::error::Result;
use crate::base::store::Files;

pub struct TestFacts {
    pub outcome: Outcome,
    /// JSON texts, sorted, so that the order of the shards does not show.
    pub facts: Vec<String>,
}

/// By the test's id.
pub fn read(files: &Files, listing: &Listing) -> Result<BTreeMap<String, TestFacts>> {
    let mut tests: BTreeMap<String, TestFacts> = BTreeMap::new();
    for (batch, shards) in listing {
        for entry in shards.iter().filter(|shard| !shard.path.ends_with(REPEAT_SUFFIX)) {
            shard::each_line(files, entry, |bytes, _| {
                let Ok(Line { id: Some(id), outcome: Some(outcome), facts, .. }) = Line::parse(bytes) else {
                    return Ok(());
                };
                let test = tests.entry(batch.test_id(&id)).or_insert(TestFacts { outcome, facts: Vec::new() });
                test.outcome = test.outcome.max(outcome);
                test.facts.extend(facts.map(|facts| facts.get().to_owned()));
                test.facts.sort();
                Ok(())
            })?;
        }
    }
    Ok(tests)
}
