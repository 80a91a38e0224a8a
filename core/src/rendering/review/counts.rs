//! Counts by path what is too much to show in full. No path is dropped.

use std::collections::{BTreeMap, BTreeSet};

use super::fields;

use crate::analysis::diff::{Difference, Edit};
use crate::base::api::types::Line;
use crate::base::text::{counted, cut, faint, indented, plain};
use crate::rendering::words::edit_words;
use crate::values::json::path::{Trail, each_leaf};
use crate::values::json::preview;
use crate::values::json::{Value, tag};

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
    range: Option<[Bound; 2]>,
    /// The keys that the row's path writes as `*`.
    folded_keys: BTreeSet<String>,
}

struct Bound {
    size: f64,
    text: String,
}

impl Row {
    fn add(&mut self, sample: String, count: usize) {
        self.count += count;
        if self.samples.len() < MOST_SAMPLES || self.samples.contains_key(&sample) {
            *self.samples.entry(sample).or_default() += count;
        }
    }

    fn widen(&mut self, size: f64, text: impl Fn() -> String) {
        let [least, most] =
            self.range.get_or_insert_with(|| [Bound { size, text: text() }, Bound { size, text: text() }]);
        if size < least.size {
            *least = Bound { size, text: text() };
        } else if size > most.size {
            *most = Bound { size, text: text() };
        }
    }

    fn absorb(&mut self, other: Self) {
        self.count += other.count - other.samples.values().sum::<usize>();
        for (sample, count) in other.samples {
            self.add(sample, count);
        }
        for Bound { size, text } in other.range.into_iter().flatten() {
            self.widen(size, || text.clone());
        }
        self.folded_keys.extend(other.folded_keys);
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
            words.extend(self.range.as_ref().map(|[least, most]| format!(" (from {} to {})", least.text, most.text)));
        }
        words
    }
}

#[derive(Default)]
pub struct PathCounts(BTreeMap<String, Row>);

impl PathCounts {
    fn add(&mut self, pattern: String, sample: String, received: Option<&Value>) {
        let row = self.0.entry(pattern).or_default();
        row.add(sample, 1);
        if let Some((size, value)) = received.and_then(|value| Some((tag::magnitude(value)?, value))) {
            row.widen(size, || preview(value, SAMPLE_CHARS));
        }
    }

    pub fn add_difference(&mut self, difference: &Difference) {
        self.add(difference.pattern(), edit_words(&difference.edit, SAMPLE_CHARS), difference.edit.received());
    }

    /// As `add_difference`, but an added object or list is counted by the paths inside it.
    pub fn add_with_fields(&mut self, difference: &Difference) {
        let Edit::Added(value @ (Value::Object(_) | Value::Array(_))) = &difference.edit else {
            return self.add_difference(difference);
        };
        let start = difference.pattern();
        each_leaf(value, &Trail::Root, &mut |trail, leaf| {
            self.add(trail.pattern().replacen('$', &start, 1), preview(leaf, SAMPLE_CHARS), Some(leaf))
        });
    }

    pub fn of_differences<'a>(differences: impl IntoIterator<Item = &'a Difference>) -> Self {
        let mut counts = Self::default();
        for difference in differences {
            counts.add_difference(difference);
        }
        counts
    }

    pub fn add_value(&mut self, value: &Value) {
        each_leaf(value, &Trail::Root, &mut |trail, leaf| {
            self.add(trail.pattern(), preview(leaf, SAMPLE_CHARS), Some(leaf))
        });
    }

    pub fn absorb(&mut self, other: Self) {
        for (pattern, row) in other.0 {
            self.0.entry(pattern).or_default().absorb(row);
        }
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
        let mut lines = Vec::new();
        for (pattern, row) in rows {
            let count = faint(format!("  {}  ", counted(row.count, "value")));
            lines.push(vec![plain(cut(&pattern, 300)), count, plain(row.words())]);
            lines.extend(
                fields::lines(row.folded_keys.iter().map(String::as_str)).into_iter().map(|line| indented(1, line)),
            );
        }
        lines
    }

    /// Nothing at all if nothing was counted.
    pub fn lines_under(self, title: &str) -> Vec<Line> {
        if self.0.is_empty() {
            return Vec::new();
        }
        [vec![faint(title)]].into_iter().chain(self.lines().into_iter().map(|line| indented(1, line))).collect()
    }

    /// Writes the keys of large objects as `*`, from the root down.
    fn fold_keys(&mut self) {
        let mut level = 0;
        while self.0.len() > MOST_KEYS {
            let mut keys: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
            for (parent, step, _) in self.0.keys().filter_map(|pattern| split_at_step(pattern, level)) {
                keys.entry(parent).or_default().insert(step);
            }
            if keys.is_empty() {
                break;
            }
            let mut renamed = Vec::new();
            for pattern in self.0.keys() {
                if let Some((parent, step, rest)) = split_at_step(pattern, level)
                    && keys[parent].len() > MOST_KEYS
                {
                    let key = step.strip_prefix("['").and_then(|key| key.strip_suffix("']")).or(step.strip_prefix('.'));
                    renamed.push((pattern.clone(), format!("{parent}.*{rest}"), key.unwrap_or(step).to_owned()));
                }
            }
            for (pattern, folded, key) in renamed {
                let mut row = self.0.remove(&pattern).unwrap_or_default();
                row.folded_keys.insert(key);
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
        if !quoted && matches!(c, '.' | '[') { Some(at) } else { None }
    });
    let mut starts = starts.skip(level);
    let start = starts.next()?;
    let end = starts.next().unwrap_or(pattern.len());
    Some((&pattern[..start], &pattern[start..end], &pattern[end..]))
}
