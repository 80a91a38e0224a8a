//! Differences, as lines that a person reads.

use std::collections::BTreeMap;

use super::counts::PathCounts;
use super::pieces::{INLINE_CHARS, LINE_CHARS, UNLIMITED, added, removed, shortened};
use super::prose::text_change;
use crate::analysis::diff::{Difference, Edit, Step, rough_delta_text, words};
use crate::base::api::types::{Line, Style};
use crate::base::text::{counted, cut, faint, indented, plain, some_of, span, warning};
use crate::rendering::pictures::change_words;
use crate::rendering::words::edit_words;
use crate::values::file::{Contents, image_bytes};
use crate::values::json::preview;
use crate::values::json::{self, Value};

pub const LINES_OF_AN_EXAMPLE: usize = 6;
const EXAMPLES_OF_A_CAUSE: usize = 3;
fn is_inline(value: &Value, chars: usize) -> bool {
    preview(value, chars + 1).chars().count() <= chars
}

/// The differences of one behavior in about `budget` lines. What does not fit is counted by path.
pub fn differences(all: &[Difference], budget: usize) -> Vec<Line> {
    let mut order: Vec<_> = all.iter().filter(|difference| !difference.tolerated).collect();
    let is_too_long = order.len() > budget;
    if is_too_long {
        sort_by_oddness(&mut order, |difference| difference);
    }
    let mut lines = Vec::new();
    let mut rest = PathCounts::default();
    let mut shown: BTreeMap<usize, usize> = BTreeMap::new();
    for difference in order {
        let repeats = difference
            .cause
            .filter(|_| is_too_long)
            .map(|cause| *shown.entry(cause).and_modify(|count| *count += 1).or_insert(1));
        if lines.len() >= budget || repeats.is_some_and(|count| count > EXAMPLES_OF_A_CAUSE) {
            rest.add_difference(difference);
        } else {
            lines.extend(one(difference, if budget == UNLIMITED { budget } else { (budget - lines.len()).max(4) }));
        }
    }
    lines.extend(rest.lines_under("cut short (--max-lines 0 shows all); the rest, by path:"));
    let tolerated = PathCounts::of_differences(all.iter().filter(|difference| difference.tolerated));
    lines.extend(tolerated.lines_under("the same under the policy:"));
    if all.iter().any(|difference| difference.coarse) {
        lines.push(vec![warning("a list was too costly to align, so some of its items are compared by position")]);
    }
    lines
}

/// First what is drastic, then what breaks a cause, then what is rare, then what moved furthest.
pub fn sort_by_oddness<'a, T>(items: &mut [T], difference: impl Fn(&T) -> &'a Difference) {
    let mut frequency: BTreeMap<String, usize> = BTreeMap::new();
    for item in items.iter() {
        *frequency.entry(difference(item).pattern()).or_default() += 1;
    }
    items.sort_by_cached_key(|item| {
        let difference = difference(item);
        let distance = difference.edit.magnitudes().map_or(0.0, |(old, new)| (new - old).abs() / old.abs().max(1.0));
        let is_drastic = match (&difference.edit, difference.edit.magnitudes()) {
            (_, Some((old, new))) => old != 0.0 && !(0.1..10.0).contains(&(new / old)),
            (Edit::Changed(old, new), _) => json::tag::type_name(old) != json::tag::type_name(new),
            _ => false,
        };
        let frequency = if is_drastic { 0 } else { frequency[&difference.pattern()] };
        (
            difference.cause.is_some(),
            !is_drastic,
            difference.breaks.is_none(),
            frequency,
            std::cmp::Reverse(distance.to_bits()),
        )
    });
}

/// One difference in about `budget` lines.
pub fn one(difference: &Difference, budget: usize) -> Vec<Line> {
    let mark = match difference.edit {
        Edit::Added(_) => added("+ "),
        Edit::Removed(_) => removed("- "),
        _ => warning("~ "),
    };
    let mut head = vec![mark, plain(cut(&difference.exact_path(), 300))];
    head.extend(difference.row_label().map(|label| faint(format!(" ({label})"))));
    head.push(plain("  "));
    let mut body = Vec::new();
    match &difference.edit {
        _ if let Some(change) = &difference.pixels => head.push(plain(format!("image: {}", change_words(change)))),
        Edit::Changed(old, new) | Edit::Flag(_, old, new)
            if is_inline(old, INLINE_CHARS / 2) && is_inline(new, INLINE_CHARS / 2) =>
        {
            head.extend([removed(preview(old, INLINE_CHARS)), plain(" → "), added(preview(new, INLINE_CHARS))]);
            head.extend(rough_delta_text(&difference.edit).map(|delta| faint(format!("  ({delta})"))));
        }
        Edit::Changed(old, new) if let Some((old, new)) = texts_of(old, new) => body = text_change(old, new, budget),
        Edit::Changed(old, new) | Edit::Flag(_, old, new) => {
            let half = if budget == UNLIMITED { budget } else { budget.div_ceil(2) };
            body = [whole(old, Style::Removed, half), whole(new, Style::Added, half)].concat();
        }
        Edit::Added(value) if is_inline(value, LINE_CHARS) => head.push(added(preview(value, LINE_CHARS))),
        Edit::Removed(value) if is_inline(value, LINE_CHARS) => head.push(removed(preview(value, LINE_CHARS))),
        Edit::Added(value) => body = whole(value, Style::Added, budget),
        Edit::Removed(value) => body = whole(value, Style::Removed, budget),
        Edit::Reordered { moves, reversed: true, .. } => {
            head.push(plain(format!("order of {} items reversed", moves.len() + 1)))
        }
        Edit::Reordered { moves, first, .. } => {
            let listed = some_of(
                moves.iter().map(|(old, new)| format!("[{old}] → [{new}]")),
                if budget == UNLIMITED { budget } else { 5 },
            );
            head.push(plain(format!("{} moved: {first} {listed}", counted(moves.len(), "item"))));
        }
        Edit::Renamed(_, value) => {
            head.push(plain(format!("{}, still {}", edit_words(&difference.edit, INLINE_CHARS), preview(value, 40))))
        }
        Edit::Reformatted(old, new) => {
            head.push(plain(edit_words(&difference.edit, INLINE_CHARS)));
            body = text_change(old, new, if budget == UNLIMITED { budget } else { 4 });
        }
    }
    let look_alike = match (&difference.edit, difference.path.last()) {
        (Edit::Changed(Value::String(old), Value::String(new)), _) | (Edit::Renamed(old, _), Some(Step::Key(new))) => {
            words::look_alike(old, new)
        }
        _ => None,
    };
    body.extend(look_alike.map(|note| vec![warning(note)]));
    if !body.is_empty() && head.last().is_some_and(|span| span.text == "  ") {
        head.pop();
    }
    [head].into_iter().chain(body.into_iter().map(|line| indented(2, line))).collect()
}

/// The texts of two scalars of one type, such as long bytes or integers.
fn texts_of<'a>(old: &'a Value, new: &'a Value) -> Option<(&'a str, &'a str)> {
    let text = |value: &'a Value| json::tag::text(value).or(value.as_number().map(serde_json::Number::as_str));
    text(old).zip(text(new)).filter(|_| json::tag::type_name(old) == json::tag::type_name(new))
}

/// A value that came or went. If it is longer than `budget` lines, the rest is counted by path.
pub fn whole(value: &Value, style: Style, budget: usize) -> Vec<Line> {
    let mark = if style == Style::Added { "+ " } else { "- " };
    if let Some(bytes) = image_bytes(value, &Contents::new()) {
        return vec![vec![span(style, format!("{mark}an image of {}", counted(bytes.len(), "byte")))]];
    }
    if is_inline(value, INLINE_CHARS) {
        return vec![vec![span(style, format!("{mark}{}", preview(value, INLINE_CHARS)))]];
    }
    let text = json::unfolded(value);
    let mut source = text.split('\n');
    let mut lines: Vec<Line> = source
        .by_ref()
        .take(budget)
        .map(|line| vec![span(style, format!("{mark}{}", shortened(line, budget)))])
        .collect();
    if let left @ 1.. = source.count() {
        let mut shapes = PathCounts::default();
        shapes.add_value(value);
        lines.extend(shapes.lines_under(&format!("cut short by {}; the whole value, by path:", counted(left, "line"))));
    }
    lines
}
