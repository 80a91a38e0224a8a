//! Counts by path what is too much to show in full. No path is dropped.

use std::collections::BTreeMap;

use crate::api::types::Line;
use crate::diff::{Difference, preview};
use crate::json::path::{Trail, each_leaf};
use crate::json::{Value, tag};
use crate::text::{counted, cut, faint, indented, plain};

const SAMPLE_CHARS: usize = 30;
/// Distinct samples that are counted at one path.
const MOST_SAMPLES: usize = 200;
/// An object with more differing keys than this holds data in its keys, and they are written `*`.
const MOST_KEYS: usize = 50;

#[derive(Default)]
struct Row {
    count: usize,
    samples: BTreeMap<String, usize>,
    /// The least and the greatest received number.
    range: Option<[(f64, String); 2]>,
}

impl Row {
    fn add(&mut self, sample: String, count: usize) {
        self.count += count;
        if self.samples.len() < MOST_SAMPLES || self.samples.contains_key(&sample) {
            *self.samples.entry(sample).or_default() += count;
        }
    }

    fn widen(&mut self, size: f64, text: impl Fn() -> String) {
        let [least, most] = self.range.get_or_insert_with(|| [(size, text()), (size, text())]);
        if size < least.0 {
            *least = (size, text());
        } else if size > most.0 {
            *most = (size, text());
        }
    }

    fn absorb(&mut self, other: Self) {
        self.count += other.count - other.samples.values().sum::<usize>();
        other.samples.into_iter().for_each(|(sample, count)| self.add(sample, count));
        other.range.into_iter().flatten().for_each(|(size, text)| self.widen(size, || text.clone()));
    }

    fn words(&self) -> String {
        let mut samples: Vec<_> = self.samples.iter().collect();
        samples.sort_by_key(|&(_, count)| std::cmp::Reverse(*count));
        let shown = if samples.len() <= 3 { 3 } else { 2 };
        let commonest = samples
            .iter()
            .take(shown)
            .map(|&(sample, &count)| if count > 1 { format!("{sample} ×{count}") } else { sample.clone() });
        let mut words = commonest.collect::<Vec<_>>().join(", ");
        if samples.len() > shown {
            words.push_str(", …");
            words.extend(self.range.as_ref().map(|[least, most]| format!(" (from {} to {})", least.1, most.1)));
        }
        words
    }
}

#[derive(Default)]
pub struct Shapes(BTreeMap<String, Row>);

impl Shapes {
    fn add(&mut self, pattern: String, sample: String, received: Option<&Value>) {
        let row = self.0.entry(pattern).or_default();
        row.add(sample, 1);
        if let Some((size, value)) = received.and_then(|value| Some((tag::magnitude(value)?, value))) {
            row.widen(size, || preview(value, SAMPLE_CHARS));
        }
    }

    pub fn add_difference(&mut self, difference: &Difference) {
        self.add(difference.pattern(), difference.edit.words(SAMPLE_CHARS), difference.edit.received());
    }

    pub fn add_value(&mut self, value: &Value) {
        each_leaf(value, &Trail::Root, &mut |trail, leaf| {
            self.add(trail.pattern(), preview(leaf, SAMPLE_CHARS), Some(leaf))
        });
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(pattern, row)| self.0.entry(pattern).or_default().absorb(row));
    }

    pub fn patterns(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub fn busiest(&self) -> Option<&str> {
        self.0.iter().min_by_key(|(_, row)| std::cmp::Reverse(row.count)).map(|(pattern, _)| pattern.as_str())
    }

    /// One line for each path, busiest first.
    pub fn lines(mut self) -> Vec<Line> {
        self.fold_keys();
        let mut rows: Vec<_> = self.0.into_iter().collect();
        rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.count));
        let line = |(pattern, row): (String, Row)| {
            vec![plain(cut(&pattern, 300)), faint(format!("  {}  ", counted(row.count, "value"))), plain(row.words())]
        };
        rows.into_iter().map(line).collect()
    }

    /// Nothing at all if nothing was counted.
    pub fn lines_under(self, title: &str) -> Vec<Line> {
        let title = (!self.0.is_empty()).then(|| vec![faint(title)]);
        title.into_iter().chain(self.lines().into_iter().map(|line| indented(1, line))).collect()
    }

    /// Folds crowded objects, from the root down.
    fn fold_keys(&mut self) {
        let mut level = 0;
        while self.0.len() > MOST_KEYS {
            let mut keys: BTreeMap<&str, std::collections::BTreeSet<&str>> = BTreeMap::new();
            for (parent, step, _) in self.0.keys().filter_map(|pattern| split_at_step(pattern, level)) {
                keys.entry(parent).or_default().insert(step);
            }
            if keys.is_empty() {
                break;
            }
            let crowded = self.0.keys().filter_map(|pattern| {
                let (parent, _, rest) = split_at_step(pattern, level)?;
                (keys[parent].len() > MOST_KEYS).then(|| (pattern.clone(), format!("{parent}.*{rest}")))
            });
            for (pattern, folded) in crowded.collect::<Vec<_>>() {
                let row = self.0.remove(&pattern).unwrap_or_default();
                self.0.entry(folded).or_default().absorb(row);
            }
            level += 1;
        }
    }
}

/// What comes before the step at `level` of a pattern, the step, and what follows.
fn split_at_step(pattern: &str, level: usize) -> Option<(&str, &str, &str)> {
    let (mut quoted, mut escaped) = (false, false);
    let starts = pattern.char_indices().filter_map(|(at, c)| {
        let was_escaped = std::mem::take(&mut escaped);
        escaped = c == '\\' && !was_escaped;
        quoted ^= c == '\'' && !was_escaped;
        (!quoted && matches!(c, '.' | '[')).then_some(at)
    });
    let mut starts = starts.skip(level);
    let start = starts.next()?;
    let end = starts.next().unwrap_or(pattern.len());
    Some((&pattern[..start], &pattern[start..end], &pattern[end..]))
}
