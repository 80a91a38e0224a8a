//! Varies numbers, and solves for the comparisons that the changed code made.

use super::Varier;
use super::text::{numbers_in, with_number};
use crate::evidence::calls::node::{Kind, Node};
use crate::searching::program::Program;

/// Integers up to this are exact as floats.
const EXACT: f64 = 9e15;
const MOST_NUMBERS_IN_TEXT: usize = 4;

impl Varier<'_> {
    pub(super) fn number(&mut self, node: &Node) -> Node {
        let value = node.number().unwrap_or_default();
        let as_integer = node.text.parse::<i128>().ok().filter(|_| self.rng.usize(..5) > 0);
        if let Some(integer) = as_integer {
            return Node::leaf(Kind::Int, self.integer(integer));
        }
        self.oddness += u32::from(node.kind == Kind::Int);
        let anchor = if self.rng.bool() { value } else { self.anchor() };
        let step = 10f64.powi(-self.rng.i32(0..7));
        let varied = match self.rng.usize(..12) {
            0 | 1 => anchor,
            2 | 3 => -anchor,
            4 => anchor + step,
            5 => anchor - step,
            6 | 7 => anchor * (1.0 - step / 2.0),
            8 => anchor * 10f64.powi(self.rng.i32(-6..7)),
            9 => anchor.trunc() + 0.5,
            10 => f64::from(self.rng.i32(-2000..2000)) / 100.0,
            _ => [0.0, -0.0, 0.1, 1e-9, 1e30, f64::INFINITY, f64::NAN][self.rng.usize(..7)],
        };
        rounded(varied)
    }

    pub(super) fn integer(&mut self, value: i128) -> i128 {
        let anchor = if self.rng.usize(..3) == 0 { value } else { self.anchor() as i128 };
        match self.rng.usize(..12) {
            0..3 => anchor,
            3 | 4 => anchor.saturating_add(1),
            5 | 6 => anchor.saturating_sub(1),
            7 => anchor.saturating_neg(),
            8 => anchor.saturating_mul([2, 10, 100, 1000][self.rng.usize(..4)]),
            9 => anchor / 2,
            _ => self.rng.i128(-3..13),
        }
    }

    /// A number at which behavior is likely to turn.
    fn anchor(&mut self) -> f64 {
        let pool = match self.rng.usize(..10) {
            0..3 => &self.hints.changed.numbers,
            3..6 => &self.hints.nearby.numbers,
            6 => &self.material.of_tests.numbers,
            7 => return 2f64.powi(self.rng.i32(0..41)),
            _ => return 10f64.powi(self.rng.i32(-4..13)),
        };
        pool.pick(self.rng).and_then(Node::number).unwrap_or(1.0)
    }
}

/// Programs that may make the operands of a comparison equal, by taking one of them to follow an input.
pub fn solutions(program: &Program, (left, right): &(Node, Node)) -> Vec<Program> {
    let mut solutions = Vec::new();
    for site in program.sites(Node::is_scalar) {
        let input = program.at(&site);
        for (seen, wanted) in [(left, right), (right, left)] {
            let wanted = if wanted.is_container() { &wanted.parts[..] } else { std::slice::from_ref(wanted) };
            for wanted in wanted.iter().filter(|wanted| *wanted != seen) {
                solutions.extend(inputs_for(input, seen, wanted).into_iter().map(|node| program.with(&site, node)));
            }
        }
    }
    solutions
}

fn inputs_for(input: &Node, seen: &Node, wanted: &Node) -> Vec<Node> {
    if input.is_text() && seen.is_text() && wanted.is_text() && !seen.text.is_empty() {
        let Some(at) = input.text.to_ascii_lowercase().find(&seen.text.to_ascii_lowercase()) else { return Vec::new() };
        let text = [&input.text[..at], &wanted.text, &input.text[at + seen.text.len()..]].concat();
        return vec![Node::leaf(input.kind, text)];
    }
    let Some((seen, wanted)) = seen.number().zip(wanted.number()) else { return Vec::new() };
    if !input.is_text() {
        return guesses(input, seen, wanted);
    }
    let mut texts = Vec::new();
    for (at, number) in numbers_in(&input.text).into_iter().take(MOST_NUMBERS_IN_TEXT) {
        texts.extend(guesses(&number, seen, wanted).iter().map(|guess| with_number(&input.text, at.clone(), guess)));
    }
    if seen == input.text.chars().count() as f64 && (0.0..5000.0).contains(&wanted) {
        let padded = |length| input.text.chars().chain(std::iter::repeat('a')).take(length).collect::<String>();
        texts.extend([wanted as usize, wanted as usize + 1].map(padded));
    }
    texts.into_iter().map(|text| Node::leaf(input.kind, text)).collect()
}

/// Values for an input that turn `seen` into `wanted`, if the input is it, or a term or a factor of it.
fn guesses(input: &Node, seen: f64, wanted: f64) -> Vec<Node> {
    let Some(value) = input.number() else { return Vec::new() };
    let guesses = if value == seen {
        [wanted, wanted + 1.0, wanted - 1.0]
    } else {
        [value + wanted - seen, value * wanted / seen, (value * wanted / seen).ceil()]
    };
    let of_its_kind = |guess: f64| match input.kind {
        Kind::Int => Node::leaf(Kind::Int, guess.round() as i64),
        _ => rounded(guess),
    };
    guesses.into_iter().filter(|guess| guess.abs() < EXACT).map(of_its_kind).collect()
}

/// Twelve digits keep 0.30000000000000004 out of the examples.
fn rounded(value: f64) -> Node {
    Node::float(format!("{value:.11e}").parse().unwrap_or(value))
}
