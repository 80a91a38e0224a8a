//! Finds the constant factors among changed numbers.
//!
//! Invariant: a number fits a factor only to its own last digit, and only if it moved the factor's way.

use crate::analysis::diff::{Edit, rounded};
use crate::values::json::{self, Value, tag};

const MOST_RATIOS: usize = 4;
/// Stands for a number in exponent form, which was not rounded to places at all.
const UNROUNDED: usize = 300;

struct Scaled {
    /// The caller's index.
    at: usize,
    old: f64,
    new: f64,
    /// The decimal places that the new number shows.
    places: usize,
}

fn places(value: &Value) -> usize {
    let text = tag::text(value).map_or_else(|| json::canonical(value), str::to_owned);
    if text.contains(['e', 'E']) { UNROUNDED } else { text.split_once('.').map_or(0, |(_, fraction)| fraction.len()) }
}

impl Scaled {
    fn of(at: usize, edit: &Edit) -> Option<Self> {
        let (old, new) = edit.magnitudes()?;
        let (old_value, new_value) = edit.old().zip(edit.received())?;
        if old == new || !(new / old).is_normal() || tag::type_name(old_value) != tag::type_name(new_value) {
            return None;
        }
        Some(Self { at, old, new, places: places(new_value) })
    }

    fn ratio(&self) -> f64 {
        self.new / self.old
    }

    /// `rounded_to` is the places that most of the numbers show, since a float drops its final zeros.
    fn fits(&self, ratio: f64, rounded_to: usize) -> bool {
        let places = self.places.max(rounded_to);
        let last_digit = 10_f64.powi(-(places.min(UNROUNDED) as i32));
        // The old number may have been rounded too. A small one gets no room for that, or any factor would fit it.
        let is_large = self.old.abs() >= last_digit * if places == 0 { 100.0 } else { 10.0 };
        let slack = last_digit * if is_large { 1.0 } else { 0.5001 };
        let goes_the_same_way = (self.ratio() > 1.0) == (ratio > 1.0) && (self.ratio() > 0.0) == (ratio > 0.0);
        goes_the_same_way && (self.old * ratio - self.new).abs() <= slack.max(self.new.abs() * 1e-12)
    }
}

/// Each factor, with the indexes of the edits that fit it.
pub fn find<'a>(edits: impl Iterator<Item = (usize, &'a Edit)>) -> Vec<(f64, Vec<usize>)> {
    let mut left: Vec<_> = edits.filter_map(|(at, edit)| Scaled::of(at, edit)).collect();
    left.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
    let mut found = Vec::new();
    while left.len() >= 2 && found.len() < MOST_RATIOS {
        let mut places: Vec<_> = left.iter().map(|number| number.places).collect();
        places.sort_unstable();
        // Two numbers fit some rounded factor too easily.
        let rounded_to = if left.len() > 2 { places[places.len() * 3 / 4] } else { UNROUNDED };
        // Rounding blurs the factor least in the largest number, among those that are not odd.
        let middle = &left[left.len() / 4..=left.len() * 3 / 4];
        let largest = middle.iter().max_by(|a, b| a.old.abs().total_cmp(&b.old.abs())).unwrap_or(&middle[0]);
        let guesses = [largest.ratio(), left[left.len() / 2].ratio()];
        let candidates = (1..=8).flat_map(|digits| guesses.map(|guess| rounded(guess, digits)));
        let misses = |&ratio: &f64| left.iter().filter(|number| !number.fits(ratio, rounded_to)).count();
        let Some(ratio) = candidates.filter(|&ratio| ratio != 1.0).min_by_key(misses) else { break };
        let mut fitting: Vec<_> =
            left.extract_if(.., |number| number.fits(ratio, rounded_to)).map(|number| number.at).collect();
        if fitting.len() < 2 {
            break;
        }
        fitting.sort_unstable();
        found.push((ratio, fitting));
    }
    found
}
