//! What the end of a run does for `run --changed`.

use std::collections::BTreeSet;

use crate::evidence::run::RunManifest;
use crate::evidence::run::manifest::Listing;
use crate::evidence::run::needs::{Input, NeedsRecord};
use crate::evidence::run::traces::{Needs, TestTrace, Traces};

/// Whether the tests that ran and those that were carried met in state that outlives a test. A full run
/// might then have gone otherwise.
pub fn have_met(run: &RunManifest, traces: &Traces) -> bool {
    let with_needs = || traces.tests.iter().filter_map(|(id, test)| Some((id, test, test.needs.as_ref()?)));
    let carried = || with_needs().filter(|(_, test, _)| test.is_carried).map(|(.., needs)| needs);
    let used: BTreeSet<_> = carried().flat_map(|needs| &needs.uses).collect();
    let changed: BTreeSet<_> = carried().flat_map(|needs| &needs.changes).collect();
    with_needs().filter(|(_, test, _)| !test.is_carried).any(|(id, _, needs)| {
        let is_as_before = run.run_for_their_state.contains(id);
        needs.uses.iter().any(|state| changed.contains(state))
            || (!is_as_before && needs.changes.iter().any(|state| used.contains(state)))
    })
}

/// Everything that the tests depended on, for the host to fill in.
pub fn list_needs(run: &RunManifest, traces: &Traces, listing: &Listing) -> NeedsRecord {
    let mut batches = listing.iter().zip(&traces.batches);
    let has_silent_batch = batches.any(|((_, shards), batch)| !shards.is_empty() && batch.needs.is_none());
    let outside_tests = || traces.batches.iter().filter_map(|batch| batch.needs.as_ref());
    let all: Vec<&Needs> =
        outside_tests().chain(traces.tests.values().filter_map(|test| test.needs.as_ref())).collect();
    let modules: BTreeSet<_> =
        all.iter().flat_map(|needs| needs.modules.iter().chain(needs.functions.keys())).collect();
    let mut files: BTreeSet<&str> = traces.tests.values().map(TestTrace::file).collect();
    files.extend(all.iter().flat_map(|needs| &needs.files).chain(modules.iter().copied()).map(String::as_str));
    let variables: BTreeSet<_> = all.iter().flat_map(|needs| &needs.variables).collect();
    let files = files.into_iter().map(|path| Input::File(path.into()));
    let inputs = files.chain(variables.into_iter().map(|name| Input::Variable(name.clone())));
    NeedsRecord {
        run_id: run.id.clone(),
        conditions: String::new(),
        is_all_traced: !has_silent_batch
            && outside_tests().all(|needs| !needs.untraced)
            && traces.tests.values().all(TestTrace::can_be_carried),
        tests: traces.tests.len() as u32,
        states: inputs.map(|input| (input, String::new())).collect(),
        modules: modules.into_iter().map(|path| (path.clone(), None)).collect(),
    }
}
