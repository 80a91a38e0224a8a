//! The programs that are worth varying, and the choice of the next ones to try.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use fastrand::Rng;

use super::observed::Pair;
use super::program::Program;
use super::python::{Purpose, Source};
use super::seeds::Seed;
use super::vary::material::Material;
use super::vary::{Varier, numbers};
use crate::base::hash::Digest;
use crate::evidence::calls::node::Node;
use crate::evidence::calls::outcome::State;
use crate::evidence::calls::recording::Calls;

const MOST_SOLUTIONS_EACH: usize = 40;
const MOST_SOLUTIONS_WAITING: usize = 2000;
/// If this many variations in a row were all tried before, there is nothing more to try.
const MOST_REPEATS: usize = 500;

#[derive(Clone)]
pub struct Trial {
    pub program: Rc<Program>,
    pub text: String,
    pub imports: usize,
    /// The seed that it comes from.
    pub family: usize,
    pub is_varied: bool,
    pub oddness: u32,
}

impl Trial {
    pub fn new(program: Program, family: usize, is_varied: bool, oddness: u32) -> Self {
        let source = Source::of(&program, Purpose::Run);
        let (text, imports) = (source.function("example"), source.imports.len());
        Self { program: program.into(), text, imports, family, is_varied, oddness }
    }

    pub fn with(&self, program: Program) -> Self {
        Self::new(program, self.family, true, self.oddness)
    }
}

struct Parent {
    program: Rc<Program>,
    family: usize,
    oddness: u32,
    size: usize,
}

/// Something that a call did in the changed code for the first time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Novelty {
    Hit(u32),
    Path {
        is_now: bool,
        path: i64,
    },
    /// How close a number came to one that it is compared with, in powers of two.
    Distance {
        to: u64,
        bits: i32,
    },
    /// A combination of paths.
    Route(Digest),
}

#[derive(Default)]
struct Parents {
    /// Calls of the tests.
    recorded: Vec<Rc<Parent>>,
    /// Each was the first to take some path.
    novel: Vec<Rc<Parent>>,
    /// Each was the first to combine paths as it did.
    combining: Vec<Rc<Parent>>,
    /// Of the others, those that ran a changed line.
    reaching: Vec<Rc<Parent>>,
}

pub struct Corpus {
    rng: Rng,
    material: Material,
    seeds: VecDeque<Trial>,
    solutions: VecDeque<Trial>,
    by_edit: BTreeMap<usize, Parents>,
    /// Every recorded call that ran, for edits that none came near.
    replayed: Vec<Rc<Parent>>,
    seen: BTreeSet<Novelty>,
    tried: BTreeSet<Digest>,
}

impl Corpus {
    pub fn new(seeds: Vec<Seed>, material: Material, rng: Rng) -> Self {
        let mut tried = BTreeSet::new();
        let trials = seeds.into_iter().enumerate().map(|(family, seed)| Trial::new(seed.program, family, false, 0));
        let seeds = trials.filter(|trial| tried.insert(Digest::of(&trial.text))).collect();
        let (solutions, by_edit, replayed, seen) = Default::default();
        Self { rng, material, seeds, solutions, by_edit, replayed, seen, tried }
    }

    /// Up to `count` programs that were not tried yet, aimed at the edits in `open`.
    pub fn next(&mut self, count: usize, calls: &Calls, open: &[usize]) -> Vec<Trial> {
        let from_seeds = if self.by_edit.is_empty() { count } else { count / 2 };
        let mut trials: Vec<_> = self.seeds.drain(..from_seeds.min(self.seeds.len())).collect();
        let solved = trials.len() + count / 4;
        let mut repeats = 0;
        while trials.len() < count && repeats < MOST_REPEATS {
            let solution = if trials.len() < solved { self.solutions.pop_front() } else { None };
            let Some(trial) = solution.or_else(|| self.varied(calls, open)) else { break };
            if trial.program.is_public() && self.tried.insert(Digest::of(&trial.text)) {
                trials.push(trial);
                repeats = 0;
            } else {
                repeats += 1;
            }
        }
        trials
    }

    fn varied(&mut self, calls: &Calls, open: &[usize]) -> Option<Trial> {
        let approached: Vec<_> = open.iter().copied().filter(|edit| self.by_edit.contains_key(edit)).collect();
        let is_aimed = !approached.is_empty() && self.rng.usize(..10) > 0;
        let edit = *self.rng.choice(if is_aimed { &approached } else { open })?;
        let parent = self.parent(edit)?;
        let (mut program, hints) = (Program::clone(&parent.program), &self.material.of_edits[edit]);
        let mut varier = Varier { rng: &mut self.rng, calls, material: &self.material, hints, oddness: parent.oddness };
        varier.vary(&mut program);
        Some(Trial::new(program, parent.family, true, varier.oddness))
    }

    /// The smaller and the more ordinary of two, since it runs faster and makes the better example.
    fn parent(&mut self, edit: usize) -> Option<Rc<Parent>> {
        let lists = match self.by_edit.get(&edit) {
            Some(it) => vec![&it.recorded, &it.recorded, &it.novel, &it.novel, &it.combining, &it.reaching],
            None => vec![&self.replayed],
        };
        let list = self.rng.choice(lists.into_iter().filter(|list| !list.is_empty()).collect::<Vec<_>>())?;
        let two = [self.rng.choice(list)?, self.rng.choice(list)?];
        two.into_iter().min_by_key(|parent| (parent.oddness, parent.size)).cloned()
    }

    /// `approached` are the edits whose code it entered, and `reached` those of which it ran a changed line.
    pub fn learn(&mut self, trial: &Trial, pair: &Pair, approached: &BTreeSet<usize>, reached: &BTreeSet<usize>) {
        if pair.before.state != State::Done || pair.now.state != State::Done {
            return;
        }
        let (program, family, oddness) = (trial.program.clone(), trial.family, trial.oddness);
        let parent = Rc::new(Parent { size: program.size(), program, family, oddness });
        if !trial.is_varied {
            self.replayed.push(parent.clone());
        }
        let is_novel = novelties(pair).map(|novelty| self.seen.insert(novelty)).filter(|is_new| *is_new).count() > 0;
        let is_new_route = self.seen.insert(route(pair));
        for &edit in approached {
            let parents = self.by_edit.entry(edit).or_default();
            let is_kept = is_novel || is_new_route || !trial.is_varied;
            for (list, belongs) in [
                (&mut parents.recorded, !trial.is_varied),
                (&mut parents.novel, is_novel),
                (&mut parents.combining, is_new_route),
                (&mut parents.reaching, is_kept && reached.contains(&edit)),
            ] {
                list.extend(belongs.then(|| parent.clone()));
            }
        }
        if is_novel || is_new_route || !trial.is_varied {
            self.use_operands(trial, pair, approached, is_novel);
        }
    }

    fn use_operands(&mut self, trial: &Trial, pair: &Pair, approached: &BTreeSet<usize>, is_urgent: bool) {
        let compared: BTreeSet<_> = pair.now.compared.iter().chain(&pair.before.compared).collect();
        let mut solutions = Vec::new();
        for operands in compared.into_iter().filter(|(left, right)| left.is_well_formed() && right.is_well_formed()) {
            for &edit in approached {
                self.material.of_edits[edit].nearby.add(&operands.1);
            }
            if is_urgent || self.solutions.len() < MOST_SOLUTIONS_WAITING {
                solutions.extend(numbers::solutions(&trial.program, operands));
            }
        }
        self.rng.shuffle(&mut solutions);
        for program in solutions.into_iter().take(MOST_SOLUTIONS_EACH) {
            let solution = trial.with(program);
            if is_urgent { self.solutions.push_front(solution) } else { self.solutions.push_back(solution) }
        }
    }
}

fn novelties(pair: &Pair) -> impl Iterator<Item = Novelty> {
    let paths = |is_now, paths: &[i64]| paths.iter().map(|&path| Novelty::Path { is_now, path }).collect::<Vec<_>>();
    let distance = |(left, right): &(Node, Node)| {
        let (left, right) = left.number().zip(right.number())?;
        // Only round numbers are taken for thresholds, or every pair of inputs would be new.
        let is_round = format!("{right:e}").split('e').next().is_some_and(|digits| digits.len() <= 3);
        let bits = (left - right).abs().log2().clamp(-8.0, 24.0) as i32;
        (is_round && right.abs() > 9.0).then_some(Novelty::Distance { to: right.to_bits(), bits })
    };
    let hits = pair.hits().into_iter().map(Novelty::Hit);
    let paths = paths(false, &pair.before.paths).into_iter().chain(paths(true, &pair.now.paths));
    hits.chain(paths).chain(pair.now.compared.iter().filter_map(distance))
}

fn route(pair: &Pair) -> Novelty {
    let paths: BTreeSet<_> = pair.now.paths.iter().collect();
    let class = pair.now.raised.as_ref().map(|raised| &raised.class);
    Novelty::Route(Digest::of(format!("{paths:?}{class:?}")))
}
