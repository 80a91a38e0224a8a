//! One call that seems to differ, on its way to being an example: it is checked, shrunk, and checked again.

use super::corpus::Trial;
use super::observed::{Pair, Way};
use super::shrink::smaller;
use crate::base::api::compare::{Isolation, Round};

/// Each check moves memory addresses. An order that follows them passes one check with even odds.
const CHECKS: u32 = 3;
const MOST_SHRINK_ROUNDS: usize = 60;
/// Once the time for the search is up.
const LATE_SHRINK_ROUNDS: usize = 8;
const SHRINK_BATCH: usize = 24;
/// The limit for a call that is said never to return.
pub const PATIENT_MILLIS: u32 = 3000;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Checking { passed: u32 },
    Shrinking,
    CheckingShrunk { passed: u32 },
    Steady,
    Noisy,
}

pub struct Finding {
    pub edit: usize,
    pub way: Way,
    pub trial: Trial,
    pub pair: Pair,
    /// It repeated in fresh processes.
    pub is_confirmed: bool,
    stage: Stage,
    /// The smallest so far. It was run with others, so it is not trusted yet.
    shrunk: Option<(Trial, Pair)>,
    candidates: Vec<Trial>,
    rounds_left: usize,
}

impl Finding {
    pub fn new(edit: usize, way: Way, trial: Trial, pair: Pair) -> Self {
        let (stage, rounds_left) = (Stage::Checking { passed: 0 }, MOST_SHRINK_ROUNDS);
        Self { edit, way, trial, pair, is_confirmed: false, stage, shrunk: None, candidates: Vec::new(), rounds_left }
    }

    pub fn hurry(&mut self) {
        self.rounds_left = self.rounds_left.min(LATE_SHRINK_ROUNDS);
    }

    pub fn is_noisy(&self) -> bool {
        self.stage == Stage::Noisy
    }

    /// The lower, the better an example it is.
    pub fn rank(&self) -> (bool, u32, &Way) {
        (self.way.is_between_errors(), self.trial.oddness.min(1), &self.way)
    }

    /// None once it is steady or noisy.
    pub fn round(&self, millis: u32) -> Option<Round> {
        let millis = if self.way == Way::NeverReturns { PATIENT_MILLIS } else { millis };
        let (trials, isolation, salt) = match (self.stage, &self.shrunk) {
            (Stage::Checking { passed }, _) => (vec![&self.trial], Isolation::Alone, passed + 1),
            (Stage::CheckingShrunk { passed }, Some((trial, _))) => (vec![trial], Isolation::Alone, passed + 1),
            (Stage::Shrinking, _) => (self.candidates.iter().take(SHRINK_BATCH).collect(), Isolation::Together, 0),
            _ => return None,
        };
        let programs = trials.into_iter().map(|trial| trial.text.clone()).collect();
        Some(Round { programs, isolation, salt, millis, is_search: false })
    }

    pub fn take(&mut self, mut pairs: Vec<Option<Pair>>, millis: u32) {
        let repeats = |pairs: &[Option<Pair>], earlier| matches!(pairs, [Some(pair)] if pair.repeats(earlier));
        self.stage = match (self.stage, &self.shrunk) {
            (Stage::Checking { .. }, _) if !repeats(&pairs, &self.pair) => Stage::Noisy,
            // Each try would take the whole limit.
            (Stage::Checking { .. }, _) if self.way == Way::NeverReturns => Stage::Steady,
            (Stage::Checking { passed }, _) if passed + 1 < CHECKS => Stage::Checking { passed: passed + 1 },
            (Stage::Checking { .. }, _) => self.shrink_further(None),
            (Stage::Shrinking, _) => {
                let tried: Vec<_> = self.candidates.drain(..pairs.len().min(self.candidates.len())).collect();
                let mut outcomes = tried.into_iter().zip(pairs.drain(..)).filter_map(|(trial, it)| Some((trial, it?)));
                let smallest = outcomes.find(|(trial, pair)| self.is_like(trial, pair, millis));
                self.shrink_further(smallest)
            }
            (Stage::CheckingShrunk { passed }, Some((_, pair))) if repeats(&pairs, pair) && passed + 1 < CHECKS => {
                Stage::CheckingShrunk { passed: passed + 1 }
            }
            (Stage::CheckingShrunk { .. }, Some((_, pair))) if repeats(&pairs, pair) => {
                if let Some(shrunk) = self.shrunk.take() {
                    (self.trial, self.pair) = shrunk;
                }
                Stage::Steady
            }
            _ => Stage::Steady,
        };
    }

    /// A smaller program must not slip over to another difference, such as a missing argument.
    fn is_like(&self, trial: &Trial, pair: &Pair, millis: u32) -> bool {
        let classes = |pair: &Pair| [&pair.before, &pair.now].map(|it| it.raised.as_ref().map(|it| it.class.clone()));
        pair.way(trial.imports, millis).as_ref() == Some(&self.way) && classes(pair) == classes(&self.pair)
    }

    fn shrink_further(&mut self, better: Option<(Trial, Pair)>) -> Stage {
        if better.is_some() || self.stage != Stage::Shrinking {
            self.shrunk = better;
            let current = self.shrunk.as_ref().map_or(&self.trial, |(trial, _)| trial);
            self.candidates = smaller(&current.program).into_iter().map(|program| current.with(program)).collect();
        }
        self.rounds_left -= 1;
        match &self.shrunk {
            _ if self.rounds_left > 0 && !self.candidates.is_empty() => Stage::Shrinking,
            Some(_) => Stage::CheckingShrunk { passed: 0 },
            None => Stage::Steady,
        }
    }
}
