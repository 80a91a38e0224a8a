//! Groups differences of one shape into causes. What is left over is an outlier.
//!
//! Invariant: every member of a cause has the cause's shape.

mod id;
mod ratios;
mod shape;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use id::ShapeKey;
pub use shape::Shape;

use crate::analysis::diff::{Difference, Edit, Step};

/// This many like differences are a cause, however many others share their path.
const ALWAYS_ENOUGH: usize = 10;

/// The differences of each behavior, by its name.
pub type Differences = BTreeMap<String, Vec<Difference>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub behavior: String,
    /// Into the behavior's differences.
    pub index: usize,
}

pub struct Cause {
    pub id: String,
    pub path: String,
    /// The step of each member's path that `path` writes as `*`.
    pub wildcard: Option<usize>,
    /// By behavior. There are at least two.
    pub members: Vec<Member>,
    key: ShapeKey,
    ratio: Option<f64>,
}

impl Cause {
    pub fn behaviors(&self) -> impl Iterator<Item = &str> {
        self.members.chunk_by(|a, b| a.behavior == b.behavior).map(|members| members[0].behavior.as_str())
    }

    /// `differences` are those that the cause was found in.
    pub fn shape<'a>(&self, differences: &'a Differences) -> Shape<'a> {
        let Member { behavior, index } = &self.members[0];
        let mut shapes = Shape::all_of(&differences[behavior][*index]).into_iter();
        let own = shapes.find(|shape| ShapeKey::of(shape).as_ref() == Some(&self.key));
        own.or(self.ratio.map(Shape::Ratio)).expect("a member has its cause's shape")
    }
}

/// A difference that the policy does not tolerate, and what has been found out about it.
struct Candidate<'a> {
    behavior: &'a str,
    index: usize,
    difference: &'a Difference,
    /// Positions among the causes, in the order of their finding.
    cause: Option<usize>,
    breaks: Option<usize>,
}

/// Finds the causes, largest first, and tells each difference which it belongs to or breaks.
pub fn find(differences: &mut Differences) -> Vec<Cause> {
    let mut finder = Finder { candidates: Vec::new(), causes: Vec::new() };
    for (behavior, all) in differences.iter() {
        for (index, difference) in all.iter().enumerate().filter(|(_, difference)| !difference.tolerated) {
            finder.candidates.push(Candidate { behavior, index, difference, cause: None, breaks: None });
        }
    }
    finder.find_by_path();
    finder.find_across_keys();

    let mut causes: Vec<_> = finder.causes.into_iter().enumerate().collect();
    causes.sort_by(|(_, a), (_, b)| {
        (Reverse(a.members.len()), &a.path, &a.key).cmp(&(Reverse(b.members.len()), &b.path, &b.key))
    });
    let mut rank = vec![0; causes.len()];
    for (place, (found_as, _)) in causes.iter().enumerate() {
        rank[*found_as] = place;
    }
    let findings: Vec<_> = finder.candidates.iter().map(|candidate| (candidate.cause, candidate.breaks)).collect();
    let untolerated = differences.values_mut().flatten().filter(|difference| !difference.tolerated);
    for (difference, (cause, breaks)) in untolerated.zip(findings) {
        difference.cause = cause.map(|at| rank[at]);
        difference.breaks = breaks.map(|at| rank[at]);
    }
    causes.into_iter().map(|(_, cause)| cause).collect()
}

/// The positions of causes that move the same behaviors, in lists of two or more.
pub fn joined(causes: &[Cause]) -> Vec<Vec<usize>> {
    let mut by_behaviors: BTreeMap<Vec<&str>, Vec<usize>> = BTreeMap::new();
    for (position, cause) in causes.iter().enumerate() {
        by_behaviors.entry(cause.behaviors().collect()).or_default().push(position);
    }
    let mut joined: Vec<_> = by_behaviors.into_values().filter(|positions| positions.len() > 1).collect();
    joined.sort();
    joined
}

struct Finder<'a> {
    candidates: Vec<Candidate<'a>>,
    causes: Vec<Cause>,
}

/// The candidates at one path pattern, by their positions.
#[derive(Default)]
struct AtPath {
    candidates: Vec<usize>,
    wildcard: Option<usize>,
}

/// The candidates that have one shape.
struct Fit<'a> {
    shape: Shape<'a>,
    candidates: Vec<usize>,
}

impl<'a> Finder<'a> {
    fn find_by_path(&mut self) {
        let mut by_path: BTreeMap<String, AtPath> = BTreeMap::new();
        for (at, candidate) in self.candidates.iter().enumerate() {
            by_path.entry(candidate.difference.pattern()).or_default().candidates.push(at);
        }
        for (path, group) in by_path {
            let largest = self.causes.len();
            self.take_causes(&path, &group, 2);
            // Where most of a path moved one way, the rest departs from that.
            if self.causes.get(largest).is_some_and(|cause| cause.members.len() * 2 > group.candidates.len()) {
                for &at in &group.candidates {
                    if self.candidates[at].cause.is_none() {
                        self.candidates[at].breaks = Some(largest);
                    }
                }
            }
        }
    }

    /// Where keys are data, as in prices by product, like differences have unlike paths.
    fn find_across_keys(&mut self) {
        for from_end in 0..3 {
            let mut by_path: BTreeMap<String, AtPath> = BTreeMap::new();
            for (at, &Candidate { difference, cause, breaks, .. }) in self.candidates.iter().enumerate() {
                let keys = difference.path.iter().enumerate().filter(|(_, step)| matches!(step, Step::Key(_)));
                let Some((position, _)) = keys.rev().nth(from_end) else { continue };
                // Which key came or went is the whole news, so that key is never folded.
                let hides_name = position + 1 == difference.path.len() && !matches!(difference.edit, Edit::Changed(..));
                if cause.is_none() && breaks.is_none() && !hides_name {
                    let group = by_path.entry(difference.path_text(true, Some(position))).or_default();
                    group.candidates.push(at);
                    group.wildcard = Some(position);
                }
            }
            for (path, group) in by_path {
                self.take_causes(&path, &group, ALWAYS_ENOUGH);
            }
        }
    }

    /// Takes the shapes of one path, commonest first. A few alike among very many are not a cause.
    fn take_causes(&mut self, path: &str, group: &AtPath, least: usize) {
        let least = least.max((group.candidates.len() / 20).min(ALWAYS_ENOUGH));
        if group.candidates.len() < least {
            return;
        }
        let mut fits: Vec<_> = self.telling_shapes(&group.candidates).into_iter().collect();
        fits.sort_by_key(|(_, fit)| Reverse(fit.candidates.len()));
        for (key, Fit { shape, mut candidates }) in fits {
            candidates.retain(|&at| self.candidates[at].cause.is_none());
            if candidates.len() < least {
                continue;
            }
            let mut members = Vec::new();
            for at in candidates {
                let candidate = &mut self.candidates[at];
                candidate.cause = Some(self.causes.len());
                members.push(Member { behavior: candidate.behavior.to_owned(), index: candidate.index });
            }
            let ratio = if let Shape::Ratio(ratio) = shape { Some(ratio) } else { None };
            self.causes.push(Cause {
                id: key.id(path),
                path: path.to_owned(),
                wildcard: group.wildcard,
                members,
                key,
                ratio,
            });
        }
    }

    /// The shapes of `group`, less those that fit by chance or would hide an odd member.
    fn telling_shapes(&self, group: &[usize]) -> BTreeMap<ShapeKey, Fit<'a>> {
        let mut fits: BTreeMap<ShapeKey, Fit> = BTreeMap::new();
        let mut add = |shape: Shape<'a>, candidates: &[usize]| {
            if let Some(key) = ShapeKey::of(&shape) {
                fits.entry(key).or_insert(Fit { shape, candidates: Vec::new() }).candidates.extend(candidates);
            }
        };
        for &at in group {
            for shape in Shape::all_of(self.candidates[at].difference) {
                add(shape, &[at]);
            }
        }
        for (ratio, fitting) in ratios::find(group.iter().map(|&at| (at, &self.candidates[at].difference.edit))) {
            add(Shape::Ratio(ratio), &fitting);
        }
        // For each candidate, how many share the commonest of its close shapes.
        let mut company: BTreeMap<usize, usize> = BTreeMap::new();
        for fit in fits.values().filter(|fit| !fit.shape.is_loose()) {
            for &at in &fit.candidates {
                let size = company.entry(at).or_default();
                *size = fit.candidates.len().max(*size);
            }
        }
        fits.retain(|_, Fit { shape, candidates }| match shape {
            // Among many numbers, some differ by the same amount by chance.
            Shape::Delta(_) | Shape::Ratio(_) => candidates.len() >= (group.len() / 4).min(ALWAYS_ENOUGH),
            // A few that fell to one value, against the trend of their path, are outliers.
            Shape::Became(_) if candidates.len() * 2 < group.len() => false,
            // Where nearly all of a loose shape fit a closer one, the rest are odd, and it would hide them.
            _ if shape.is_loose() => {
                candidates.iter().filter_map(|at| company.get(at)).all(|size| size * 5 < candidates.len() * 4)
            }
            _ => true,
        });
        fits
    }
}
