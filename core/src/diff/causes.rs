//! Groups differences of one shape into causes. What is left over is an outlier.

use std::collections::{BTreeMap, BTreeSet};

use super::{Aligner, Difference, Edit, Step, preview, words};
use crate::hash::Digest;
use crate::json::{self, Value, tag};

const SUMMARY_CHARS: usize = 40;
/// This many like differences are a cause, however many others share their path.
const ALWAYS_ENOUGH: usize = 10;

pub struct Cause {
    pub id: String,
    pub path: String,
    pub summary: String,
    /// A behavior's name and an index into its differences, in that order.
    pub members: Vec<(String, usize)>,
}

impl Cause {
    pub fn behaviors(&self) -> impl Iterator<Item = &str> {
        self.members.chunk_by(|a, b| a.0 == b.0).map(|members| members[0].0.as_str())
    }
}

pub struct Member<'a> {
    pub behavior: &'a str,
    pub index: usize,
    pub difference: &'a mut Difference,
}

/// A way to describe a difference. Of two that fit as many, the earlier kind says more.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Exact(String),
    Substitution(String),
    /// Too long for its summary to tell it from another.
    LongExact(String, Digest),
    Retyped(String),
    Delta(String),
    Ratio(String),
    /// Any value turned into this one.
    Became(String),
    /// The same key came or went, with any value.
    Key(String),
}

impl Shape {
    fn summary(&self) -> &str {
        match self {
            Self::Exact(text)
            | Self::Substitution(text)
            | Self::LongExact(text, _)
            | Self::Retyped(text)
            | Self::Delta(text)
            | Self::Ratio(text)
            | Self::Became(text)
            | Self::Key(text) => text,
        }
    }

    fn id(&self, path: &str) -> String {
        let digest = if let Self::LongExact(_, digest) = self { digest.to_string() } else { String::new() };
        Digest::of(format!("{path}\n{}\n{digest}", self.summary())).short(8)
    }
}

/// Finds the causes, largest first, and tells each member which it belongs to or breaks.
pub fn find(members: &mut [Member]) -> Vec<Cause> {
    let mut found: Vec<Found> = Vec::new();
    for (path, group) in by_path(members, |difference| Some(difference.pattern())) {
        let first = found.len();
        gather(members, &path, &group, 2, &mut found);
        if found.get(first).is_some_and(|largest| largest.members.len() * 2 > group.len()) {
            for &at in &group {
                let difference = &mut *members[at].difference;
                difference.breaks = difference.cause.is_none().then_some(first);
            }
        }
    }
    // Where keys are data, as in prices by product, like differences have unlike paths.
    for from_end in 0..3 {
        let wildcard = |difference: &Difference| {
            let keys = difference.path.iter().enumerate().filter(|(_, step)| matches!(step, Step::Key(_)));
            let position = keys.rev().nth(from_end)?.0;
            let hides_name = position + 1 == difference.path.len() && !matches!(difference.edit, Edit::Changed(..));
            (difference.cause.is_none() && difference.breaks.is_none() && !hides_name)
                .then(|| difference.path_text(true, Some(position)))
        };
        for (path, group) in by_path(members, wildcard) {
            gather(members, &path, &group, ALWAYS_ENOUGH, &mut found);
        }
    }
    let mut order: Vec<_> = (0..found.len()).collect();
    order.sort_by_key(|&at| (std::cmp::Reverse(found[at].members.len()), &found[at].path, &found[at].shape));
    let mut rank = vec![0; found.len()];
    order.iter().enumerate().for_each(|(place, &at)| rank[at] = place);
    for Member { difference, .. } in members.iter_mut() {
        (difference.cause, difference.breaks) =
            (difference.cause.map(|at| rank[at]), difference.breaks.map(|at| rank[at]));
    }
    let describe = |Found { path, shape, members: taken }: &Found| Cause {
        id: shape.id(path),
        path: path.clone(),
        summary: shape.summary().to_owned(),
        members: taken.iter().map(|&at| (members[at].behavior.to_owned(), members[at].index)).collect(),
    };
    order.into_iter().map(|at| describe(&found[at])).collect()
}

struct Found {
    path: String,
    shape: Shape,
    members: Vec<usize>,
}

fn by_path(members: &[Member], path: impl Fn(&Difference) -> Option<String>) -> BTreeMap<String, Vec<usize>> {
    let mut groups: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (at, member) in members.iter().enumerate() {
        if let Some(path) = path(member.difference) {
            groups.entry(path).or_default().push(at);
        }
    }
    groups
}

/// Takes the shapes of one path, commonest first. A few alike among very many are not a cause.
fn gather(members: &mut [Member], path: &str, group: &[usize], least: usize, found: &mut Vec<Found>) {
    let least = least.max((group.len() / 20).min(ALWAYS_ENOUGH));
    if group.len() < least {
        return;
    }
    let mut fitting: BTreeMap<Shape, Vec<usize>> = BTreeMap::new();
    for &at in group {
        shapes(members[at].difference)
            .into_iter()
            .flatten()
            .for_each(|shape| fitting.entry(shape).or_default().push(at));
    }
    fitting.extend(ratios(members, group));
    // Where nearly all of a loose shape fit a closer one, the rest are odd, and it would hide them.
    let is_loose = |shape: &Shape| matches!(shape, Shape::Became(_) | Shape::Key(_));
    let mut closest: BTreeMap<usize, usize> = BTreeMap::new();
    for (_, fits) in fitting.iter().filter(|(shape, _)| !is_loose(shape)) {
        for &at in fits {
            closest.entry(at).and_modify(|size| *size = fits.len().max(*size)).or_insert(fits.len());
        }
    }
    fitting.retain(|shape, fits| match shape {
        // Among many numbers, some differ by the same amount by chance.
        Shape::Delta(_) | Shape::Ratio(_) => fits.len() >= (group.len() / 4).min(ALWAYS_ENOUGH),
        // A few that fell to one value, against the trend of their path, are outliers.
        Shape::Became(_) if fits.len() * 2 < group.len() => false,
        _ => !is_loose(shape) || fits.iter().filter_map(|at| closest.get(at)).all(|size| size * 5 < fits.len() * 4),
    });

    let mut candidates: Vec<_> = fitting.into_iter().filter(|(_, fits)| fits.len() >= least).collect();
    candidates.sort_by_key(|(_, fits)| std::cmp::Reverse(fits.len()));
    for (shape, mut fits) in candidates {
        fits.retain(|&at| members[at].difference.cause.is_none());
        if fits.len() >= least {
            fits.iter().for_each(|&at| members[at].difference.cause = Some(found.len()));
            found.push(Found { path: path.to_owned(), shape, members: fits });
        }
    }
}

fn shapes(difference: &Difference) -> [Option<Shape>; 3] {
    let edit = &difference.edit;
    let summary = edit.words(SUMMARY_CHARS);
    let exact = if let Edit::Reordered { moves, reversed: false, .. } = edit {
        // Another order is another outcome, as in a ranking.
        Shape::LongExact(summary, Digest::of(json::compact(moves)))
    } else if summary.contains('…') {
        let former_key = if let Edit::Renamed(key, _) = edit { Some(key) } else { None };
        Shape::LongExact(summary, Digest::of(json::compact(&(edit.old(), edit.received(), former_key))))
    } else {
        Shape::Exact(summary)
    };
    let at_key = matches!(difference.path.last(), Some(Step::Key(_)));
    let general = match edit {
        Edit::Removed(_) if at_key => return [Some(Shape::Key("key dropped".into())), None, None],
        Edit::Added(value) if at_key => {
            Some(Shape::Key(format!("key added, with various values of type {}", tag::type_name(value))))
        }
        Edit::Changed(Value::String(old), Value::String(new)) => substitution(old, new).map(Shape::Substitution),
        Edit::Changed(old, new) if tag::type_name(old) == tag::type_name(new) => {
            delta_text(edit).map(|delta| Shape::Delta(format!("changed by {delta}")))
        }
        Edit::Changed(old, new) => {
            let bare = |value: &Value| tag::text(value).map_or_else(|| json::compact(value), str::to_owned);
            let is_same = bare(old) == bare(new) || edit.magnitudes().is_some_and(|(old, new)| old == new);
            is_same.then(|| {
                Shape::Retyped(format!(
                    "the same value, as {} in place of {}",
                    tag::type_name(new),
                    tag::type_name(old)
                ))
            })
        }
        _ => None,
    };
    let became = edit.received().filter(|_| matches!(edit, Edit::Changed(..))).map(|new| preview(new, SUMMARY_CHARS));
    [Some(exact), general, became.filter(|new| !new.contains('…')).map(|new| Shape::Became(format!("became {new}")))]
}

fn substitution(old: &str, new: &str) -> Option<String> {
    let regions = words::regions(old, new, &mut Aligner::default());
    let swaps: BTreeSet<_> = regions.into_iter().map(|region| (&old[region.old], &new[region.new])).collect();
    let is_short = |text: &str| text.len() <= 2 * SUMMARY_CHARS;
    let describe = |(old, new): &(&str, &str)| {
        format!("{} → {}", preview(&(*old).into(), usize::MAX), preview(&(*new).into(), usize::MAX))
    };
    (swaps.len() <= 3 && swaps.iter().all(|(old, new)| is_short(old) && is_short(new)))
        .then(|| format!("in the text, {}", swaps.iter().map(describe).collect::<Vec<_>>().join(" and ")))
}

fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

fn number_text(number: f64) -> String {
    json::float_text(number).trim_end_matches(".0").to_owned()
}

/// As [`delta_text`], but short enough to read.
pub fn rough_delta_text(edit: &Edit) -> Option<String> {
    let exact = delta_text(edit)?;
    let delta: f64 =
        exact.parse().ok().filter(|_| exact.len() > 12 && exact.contains('.')).map_or(0.0, |delta| rounded(delta, 6));
    Some(if delta == 0.0 {
        exact
    } else {
        format!("about {}{}", if delta > 0.0 { "+" } else { "" }, number_text(delta))
    })
}

/// By how much a number changed, such as `+1`, without the noise of the subtraction.
pub fn delta_text(edit: &Edit) -> Option<String> {
    let integer = |value: Option<&Value>| value?.as_number()?.as_i128();
    if let Some(delta) = integer(edit.received()).zip(integer(edit.old())).and_then(|(new, old)| new.checked_sub(old)) {
        return Some(format!("{delta:+}"));
    }
    let (old, new) = edit.magnitudes().filter(|(old, new)| old != new && (new - old).is_finite())?;
    let (delta, noise) = (new - old, 4.0 * f64::EPSILON * old.abs().max(new.abs()));
    let delta =
        (1..16).map(|digits| rounded(delta, digits)).find(|short| (short - delta).abs() <= noise).unwrap_or(delta);
    Some(format!("{}{}", if delta > 0.0 { "+" } else { "" }, number_text(delta)))
}

/// Constant factors, allowing for results that were rounded to the places that they show.
fn ratios(members: &[Member], group: &[usize]) -> Vec<(Shape, Vec<usize>)> {
    let scalable = |&at: &usize| {
        let edit = &members[at].difference.edit;
        let (old, new) = edit
            .magnitudes()
            .filter(|&(old, new)| old != 0.0 && new != 0.0 && old != new && (new / old).is_normal())?;
        let text = edit.received().filter(|&new| edit.old().map(tag::type_name) == Some(tag::type_name(new)))?;
        let text = tag::scalar(text).map_or_else(|| json::canonical(text), |typed| typed.1.to_owned());
        let places = if text.contains(['e', 'E']) {
            300
        } else {
            text.split_once('.').map_or(0, |(_, fraction)| fraction.len())
        };
        Some((at, old, new, places))
    };
    let mut left: Vec<_> = group.iter().filter_map(scalable).collect();
    left.sort_by(|a, b| (a.2 / a.1).total_cmp(&(b.2 / b.1)));
    let mut found = Vec::new();
    while left.len() >= 2 && found.len() < 4 {
        let mut places: Vec<_> = left.iter().map(|number| number.3).collect();
        places.sort_unstable();
        // Two numbers fit some rounded factor too easily.
        let slack = if left.len() > 2 {
            format!("0.5001e-{}", places[places.len() * 3 / 4]).parse().unwrap_or_default()
        } else {
            0.0_f64
        };
        let fits = |ratio: f64, &(_, old, new, _): &(usize, f64, f64, usize)| {
            // The old number was rounded too, unless it is a small whole one, which any factor would then fit.
            let slack = if slack < 0.5 || old.abs() >= 100.0 { 1.25 * slack * (1.0 + ratio.abs()) } else { slack };
            (old * ratio - new).abs() <= slack.max(new.abs() * 1e-12)
        };
        // Rounding blurs the factor least in the largest number, among those that are not odd.
        let middle = &left[left.len() / 4..=left.len() * 3 / 4];
        let largest = middle.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap_or(&middle[0]);
        let guesses = [largest, &left[left.len() / 2]].map(|(_, old, new, _)| new / old);
        let candidates =
            (1..=8).flat_map(|digits| guesses.map(|guess| rounded(guess, digits))).filter(|&ratio| ratio != 1.0);
        let Some(ratio) = candidates.min_by_key(|&ratio| left.iter().filter(|number| !fits(ratio, number)).count())
        else {
            break;
        };
        let mut fitting: Vec<_> = left.extract_if(.., |number| fits(ratio, number)).map(|number| number.0).collect();
        if fitting.len() < 2 {
            break;
        }
        fitting.sort_unstable();
        found.push((Shape::Ratio(format!("multiplied by {}", number_text(ratio))), fitting));
    }
    found
}
