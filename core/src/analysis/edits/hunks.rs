//! Finds the runs of statements or literals in which two versions differ.

use std::ops::Range;

use crate::analysis::diff::{Aligner, Region};
use crate::evidence::calls::node::{Kind, Node};
use crate::evidence::calls::outline::Statement;

/// Comparing two lists that have nothing in common takes the square of their length.
const MOST_WORDS: usize = 20_000;

/// Statements of one function, or those outside functions, on one side.
pub type Group<'a> = Vec<&'a Statement>;

pub struct Hunk<'a> {
    pub before: &'a [&'a Statement],
    pub now: &'a [&'a Statement],
    pub region: Region,
    /// In the working tree. For a deletion, the statement that took its place.
    pub line: u32,
}

pub fn hunks<'a>(before: &'a Group, now: &'a Group) -> Vec<Hunk<'a>> {
    let prints = |group: &'a Group| group.iter().map(|statement| statement.fingerprint.as_str()).collect::<Vec<_>>();
    let hunk = |region: Region| {
        let (old, new) = (region.old.clone(), region.new.clone());
        let line = now.get(new.start).or(now.last()).or(before.get(old.start)).map_or(1, |statement| statement.line);
        Hunk { before: &before[old], now: &now[new], region, line }
    };
    Aligner::default().regions(&prints(before), &prints(now)).into_iter().map(hunk).collect()
}

/// In a long table, the literals that differ are the edit, and their neighbours are their keys.
pub fn changed_constants([before, now]: &[Vec<Node>; 2]) -> Vec<Node> {
    let with_neighbours =
        |list: &[Node], at: Range<usize>| list[at.start.saturating_sub(1)..list.len().min(at.end + 1)].to_vec();
    let regions = Aligner::default().regions(before, now);
    regions
        .into_iter()
        .flat_map(|Region { old, new }| [with_neighbours(before, old), with_neighbours(now, new)].concat())
        .collect()
}

/// The words and numbers of a data file, whatever its format.
pub fn words(text: &str) -> Vec<Node> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).filter(|word| !word.is_empty());
    let literal = |word: &str| match (word.parse::<i64>(), word.parse::<f64>()) {
        (Ok(integer), _) => Node::leaf(Kind::Int, integer),
        (_, Ok(number)) if number.is_finite() => Node::float(number),
        _ => Node::leaf(Kind::Str, word),
    };
    words.take(MOST_WORDS).map(literal).collect()
}
