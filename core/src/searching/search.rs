//! The search: replays the tests' calls on both sides, varies them, and keeps an example of each difference.
//!
//! It counts calls and never reads a clock, so a seed repeats it as far as the host's time allows.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::corpus::{Corpus, Trial};
use super::finding::{Finding, PATIENT_MILLIS};
use super::observed::{Pair, Way};
use super::seeds::{named, seeds};
use super::vary::material::Material;
use crate::analysis::edits::{Edit, Edits};
use crate::base::api::compare::{Isolation, Round};
use crate::evidence::calls::ProbeId;
use crate::evidence::calls::node::Kind;
use crate::evidence::calls::outcome::State;
use crate::evidence::calls::recording::Calls;

const MOST_WAYS_PER_EDIT: usize = 3;
const LEAST_MILLIS: u64 = 200;
/// After this many false alarms, the calls that come from one seed are taken for noise unchecked.
const MOST_FALSE_ALARMS: u32 = 2;
/// How many more calls are tried for a better example, once every edit has a poor one.
const CALLS_FOR_BETTER: usize = 1500;
/// And for other ways to differ, once every edit has a good one.
const CALLS_FOR_OTHERS: usize = 100;
const FRESH_RUNS: usize = 4;

#[derive(Default)]
pub struct Counts {
    pub tried: usize,
    /// Varied calls that ended on both sides and came near an edit.
    pub varied: usize,
    pub noisy: usize,
    pub blocked: usize,
    /// The module and its file, if a worker loaded project code from elsewhere.
    pub foreign: Option<String>,
}

enum Waiting {
    Nothing,
    Trials(Vec<Trial>),
    Finding,
    Confirmation(Vec<usize>),
}

pub struct Search {
    pub counts: Counts,
    pub findings: Vec<Finding>,
    /// The modules that the programs import.
    pub imports: BTreeSet<String>,
    corpus: Corpus,
    millis: u32,
    unchecked: Vec<Finding>,
    waiting: Waiting,
    false_alarms: BTreeMap<usize, u32>,
    /// For each edit: how many calls ran it, and how many of those differed.
    ratios: Vec<(usize, usize)>,
    tried_at_last_finding: usize,
}

impl Search {
    pub fn new(calls: &Calls, edits: &Edits, seed: u64, have_tests_failed: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let seeds = seeds(calls, edits, have_tests_failed);
        let mut imports = BTreeSet::new();
        for seed in &seeds {
            seed.program.walk(&mut |node| {
                imports.extend(node.text.split(':').next().filter(|_| node.kind == Kind::Import).map(String::from));
            });
        }
        let quickest = seeds.iter().map(|seed| seed.micros / 1000).min().unwrap_or_default();
        let millis = (10 * quickest).clamp(LEAST_MILLIS, PATIENT_MILLIS.into()) as u32;
        let corpus = Corpus::new(seeds, Material::gather(calls, &edits.edits, &mut rng), rng);
        let (counts, findings, unchecked, false_alarms, tried_at_last_finding) = Default::default();
        let (waiting, ratios) = (Waiting::Nothing, vec![(0, 0); edits.edits.len()]);
        Self {
            counts,
            findings,
            imports,
            corpus,
            millis,
            unchecked,
            waiting,
            false_alarms,
            ratios,
            tried_at_last_finding,
        }
    }

    /// None once the search is over.
    pub fn next(&mut self, calls: &Calls, edits: &Edits, is_time_up: bool) -> Option<Round> {
        if is_time_up {
            self.unchecked.iter_mut().for_each(Finding::hurry);
        }
        if let Some(round) = self.check_findings() {
            self.waiting = Waiting::Finding;
            return Some(round);
        }
        let open = self.open_edits(edits);
        let count = (self.counts.tried / 4).clamp(16, 256);
        let is_over = is_time_up || self.counts.foreign.is_some();
        let trials = if is_over || open.is_empty() { Vec::new() } else { self.corpus.next(count, calls, &open) };
        if trials.is_empty() {
            return self.confirm_findings(edits);
        }
        let programs = trials.iter().map(|trial| trial.text.clone()).collect();
        self.waiting = Waiting::Trials(trials);
        Some(Round { programs, isolation: Isolation::Together, salt: 0, millis: self.millis, is_search: true })
    }

    fn check_findings(&mut self) -> Option<Round> {
        while let Some(finding) = self.unchecked.pop() {
            if let Some(round) = finding.round(self.millis) {
                self.unchecked.push(finding);
                return Some(round);
            }
            if finding.is_noisy() {
                self.count_false_alarm(finding.trial.family);
            } else {
                self.findings.retain(|other| (other.edit, &other.way) != (finding.edit, &finding.way));
                self.findings.push(finding);
                self.tried_at_last_finding = self.counts.tried;
            }
        }
        None
    }

    fn count_false_alarm(&mut self, family: usize) {
        self.counts.noisy += 1;
        *self.false_alarms.entry(family).or_default() += 1;
    }

    /// A new helper or import has no behavior of its own, and is explained by any example that runs it.
    fn examples_of<'a>(&'a self, edit: usize, edits: &'a Edits) -> impl Iterator<Item = &'a Finding> {
        let runs_it =
            move |finding: &Finding| edits.edits_run(&hits(&finding.trial, &finding.pair, edits)).contains(&edit);
        self.findings.iter().filter(move |it| it.edit == edit || (edits.edits[edit].is_one_sided && runs_it(it)))
    }

    pub fn has_run(&self, edit: usize) -> bool {
        self.ratios[edit].0 > 0
    }

    pub fn has_example_of_each_edit(&self, edits: &Edits) -> bool {
        (0..edits.edits.len()).all(|edit| self.examples_of(edit, edits).next().is_some())
    }

    fn open_edits(&self, edits: &Edits) -> Vec<usize> {
        let since = self.counts.tried - self.tried_at_last_finding;
        let is_open = |&edit: &usize| match self.examples_of(edit, edits).map(Finding::rank).min() {
            None => true,
            Some((false, 0, _)) => since < CALLS_FOR_OTHERS,
            Some(_) => since < CALLS_FOR_BETTER,
        };
        (0..edits.edits.len()).filter(is_open).collect()
    }

    fn confirm_findings(&mut self, edits: &Edits) -> Option<Round> {
        self.choose_examples(edits);
        let chosen: Vec<_> = (0..self.findings.len()).filter(|&index| !self.findings[index].is_confirmed).collect();
        let never_returns = |index: usize| self.findings[index].way == Way::NeverReturns;
        let indexes: Vec<_> = chosen
            .into_iter()
            .flat_map(|index| vec![index; if never_returns(index) { 1 } else { FRESH_RUNS }])
            .collect();
        let programs: Vec<_> = indexes.iter().map(|&index| self.findings[index].trial.text.clone()).collect();
        self.waiting = Waiting::Confirmation(indexes);
        let (isolation, salt) = (Isolation::Fresh, 7);
        (!programs.is_empty()).then_some(Round { programs, isolation, salt, millis: PATIENT_MILLIS, is_search: false })
    }

    /// The best for each way in which an edit differs. Errors that differ are shown only if nothing else does.
    fn choose_examples(&mut self, edits: &Edits) {
        let mut findings = std::mem::take(&mut self.findings);
        for finding in &mut findings {
            finding.edit = self.likeliest_edit(&hits(&finding.trial, &finding.pair, edits), edits);
        }
        findings.sort_by(|a, b| (a.edit, a.rank()).cmp(&(b.edit, b.rank())));
        for finding in findings {
            let rivals: Vec<_> = self.findings.iter().filter(|other| other.edit == finding.edit).collect();
            let is_poorer = |other: &&Finding| other.way == finding.way || finding.way.is_between_errors();
            if rivals.len() < MOST_WAYS_PER_EDIT && !rivals.iter().any(is_poorer) {
                self.findings.push(finding);
            }
        }
    }

    /// Of the edits that a call ran, the one whose calls differ most often.
    fn likeliest_edit(&self, hits: &[ProbeId], edits: &Edits) -> usize {
        let candidates = [edits.edits_run(hits), edits.edits_approached(hits), (0..edits.edits.len()).collect()];
        let candidates = candidates.into_iter().find(|candidates| !candidates.is_empty()).unwrap_or_default();
        let likelihood = |&edit: &usize| {
            let (ran, differed) = self.ratios[edit];
            let Edit { is_one_sided, is_new_function, .. } = edits.edits[edit];
            // A function that moved is blamed where it is now.
            (!is_one_sided, is_new_function, differed * 1_000_000 / ran.max(1), std::cmp::Reverse(edit))
        };
        candidates.into_iter().max_by_key(likelihood).unwrap_or_default()
    }

    pub fn take(&mut self, pairs: Vec<Option<Pair>>, edits: &mut Edits) {
        let outcomes: Vec<_> = pairs.iter().flatten().flat_map(|pair| [&pair.before, &pair.now]).collect();
        if let Some(outcome) = outcomes.iter().find(|outcome| outcome.state == State::Foreign) {
            self.counts.foreign = Some(outcome.result.clone());
        }
        match std::mem::replace(&mut self.waiting, Waiting::Nothing) {
            Waiting::Trials(trials) => {
                for (trial, pair) in trials.into_iter().zip(pairs) {
                    pair.into_iter().for_each(|pair| self.take_trial(trial.clone(), pair, edits));
                }
            }
            Waiting::Finding => {
                if let Some(finding) = self.unchecked.last_mut() {
                    finding.take(pairs, self.millis);
                }
            }
            Waiting::Confirmation(indexes) => {
                self.take_confirmation(&indexes, &pairs);
                self.findings.iter().for_each(|finding| edits.note_difference(finding.edit));
            }
            Waiting::Nothing => {}
        }
    }

    fn take_trial(&mut self, trial: Trial, pair: Pair, edits: &mut Edits) {
        let hits = hits(&trial, &pair, edits);
        let (approached, reached) = (edits.edits_approached(&hits), edits.edits_run(&hits));
        let way = pair.way(trial.imports, self.millis);
        let states = [pair.before.state, pair.now.state];
        self.counts.tried += 1;
        self.counts.blocked += usize::from(states.contains(&State::Blocked));
        if states == [State::Done; 2] {
            self.counts.varied += usize::from(trial.is_varied && !approached.is_empty() && trial.program.has_input());
            edits.note_run(&hits);
        }
        self.corpus.learn(&trial, &pair, &approached, &reached);
        for &edit in reached.iter().filter(|_| states[0] == State::Done) {
            self.ratios[edit].0 += 1;
            self.ratios[edit].1 += usize::from(way.is_some());
        }
        let Some(way) = way else { return };
        if self.false_alarms.get(&trial.family).is_some_and(|&count| count >= MOST_FALSE_ALARMS) {
            return self.count_false_alarm(trial.family);
        }
        let finding = Finding::new(self.likeliest_edit(&hits, edits), way, trial, pair);
        let is_as_good = |other: &Finding| {
            other.edit == finding.edit
                && other.rank() <= finding.rank()
                && (other.way == finding.way || finding.way.is_between_errors())
        };
        if !self.findings.iter().chain(&self.unchecked).any(is_as_good) {
            self.unchecked.retain(|other| (other.edit, &other.way) != (finding.edit, &finding.way));
            self.unchecked.push(finding);
        }
    }

    fn take_confirmation(&mut self, indexes: &[usize], pairs: &[Option<Pair>]) {
        for (index, mut finding) in std::mem::take(&mut self.findings).into_iter().enumerate() {
            let mut own = (0..indexes.len()).filter(|&at| indexes[at] == index);
            finding.is_confirmed = own.all(|at| matches!(pairs.get(at), Some(Some(it)) if it.repeats(&finding.pair)));
            if finding.is_confirmed {
                self.findings.push(finding);
            } else {
                self.count_false_alarm(finding.trial.family);
            }
        }
    }
}

/// The probes that a call ran, on either side.
pub fn hits(trial: &Trial, pair: &Pair, edits: &Edits) -> Vec<ProbeId> {
    let named = trial.program.steps.iter().flat_map(|step| named(&step.node, edits));
    pair.hits().into_iter().chain(named).collect()
}
