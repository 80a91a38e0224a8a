//! Differences, as lines that a person reads.

use std::collections::BTreeMap;

use super::shapes::Shapes;
use crate::api::types::{Line, Span, Style};
use crate::diff::{Aligner, Difference, Edit, Region, delta_text, preview, words};
use crate::json::{self, Value};
use crate::text::{counted, cut, faint, indented, plain, span, warning};

/// A value up to this long stands on the line of its path.
const INLINE_CHARS: usize = 100;
const CONTEXT_CHARS: usize = 24;
const LINE_CHARS: usize = 160;
const EXAMPLES_OF_A_CAUSE: usize = 3;
pub const UNLIMITED: usize = usize::MAX;

fn removed(text: impl AsRef<str>) -> Span {
    span(Style::Removed, text)
}

fn added(text: impl AsRef<str>) -> Span {
    span(Style::Added, text)
}

fn is_inline(value: &Value, chars: usize) -> bool {
    preview(value, chars + 1).chars().count() <= chars
}

/// The differences of one behavior in about `budget` lines. What does not fit is counted by path.
pub fn differences(all: &[Difference], budget: usize) -> Vec<Line> {
    let mut order: Vec<_> = all.iter().filter(|difference| !difference.tolerated).collect();
    let is_crowded = order.len() > budget;
    if is_crowded {
        sort_by_oddness(&mut order, |difference| difference);
    }
    let mut lines = Vec::new();
    let mut rest = Shapes::default();
    let mut shown: BTreeMap<usize, usize> = BTreeMap::new();
    for difference in order {
        let repeats = difference
            .cause
            .filter(|_| is_crowded)
            .map(|cause| *shown.entry(cause).and_modify(|count| *count += 1).or_insert(1));
        if lines.len() >= budget || repeats.is_some_and(|count| count > EXAMPLES_OF_A_CAUSE) {
            rest.add_difference(difference);
        } else {
            lines.extend(one(difference, if budget == UNLIMITED { budget } else { (budget - lines.len()).max(4) }));
        }
    }
    lines.extend(rest.lines_under("cut short; the rest, by path:"));
    let mut tolerated = Shapes::default();
    all.iter().filter(|difference| difference.tolerated).for_each(|difference| tolerated.add_difference(difference));
    lines.extend(tolerated.lines_under("the same under the policy:"));
    if all.iter().any(|difference| difference.coarse) {
        lines.push(vec![warning("a list was too costly to align, so some of its items are compared by position")]);
    }
    lines
}

/// First what breaks a cause, then what is rare, then what moved furthest.
pub fn sort_by_oddness<'a, T>(items: &mut [T], difference: impl Fn(&T) -> &'a Difference) {
    let mut frequency: BTreeMap<String, usize> = BTreeMap::new();
    items.iter().for_each(|item| *frequency.entry(difference(item).pattern()).or_default() += 1);
    items.sort_by_cached_key(|item| {
        let difference = difference(item);
        let distance =
            difference.edit.magnitudes().map_or(f64::INFINITY, |(old, new)| (new - old).abs() / old.abs().max(1.0));
        (
            difference.cause.is_some(),
            difference.breaks.is_none(),
            frequency[&difference.pattern()],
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
        Edit::Changed(old, new) | Edit::Flag(_, old, new)
            if is_inline(old, INLINE_CHARS / 2) && is_inline(new, INLINE_CHARS / 2) =>
        {
            head.extend([removed(preview(old, INLINE_CHARS)), plain(" → "), added(preview(new, INLINE_CHARS))]);
            head.extend(delta_text(&difference.edit).map(|delta| faint(format!("  ({delta})"))));
        }
        Edit::Changed(Value::String(old), Value::String(new)) => body = text_change(old, new, budget),
        Edit::Changed(old, new) | Edit::Flag(_, old, new) => {
            let half = if budget == UNLIMITED { budget } else { budget.div_ceil(2) };
            body = [whole(old, Style::Removed, half), whole(new, Style::Added, half)].concat();
        }
        Edit::Added(value) if is_inline(value, LINE_CHARS) => head.push(added(preview(value, LINE_CHARS))),
        Edit::Removed(value) if is_inline(value, LINE_CHARS) => head.push(removed(preview(value, LINE_CHARS))),
        Edit::Added(value) => body = whole(value, Style::Added, budget),
        Edit::Removed(value) => body = whole(value, Style::Removed, budget),
        Edit::Reordered { moves, reversed: true } => {
            head.push(plain(format!("order of {} items reversed", moves.len() + 1)))
        }
        Edit::Reordered { moves, .. } => {
            let listed = moves.iter().map(|(old, new)| format!("[{old}] → [{new}]"));
            head.push(plain(format!(
                "{} moved: {}",
                counted(moves.len(), "item"),
                crate::text::some_of(listed, if budget == UNLIMITED { budget } else { 5 })
            )));
        }
        Edit::Renamed(_) | Edit::Reformatted => head.push(plain(difference.edit.words(INLINE_CHARS))),
    }
    if let Edit::Changed(Value::String(old), Value::String(new)) = &difference.edit {
        body.extend(words::look_alike(old, new).map(|note| vec![warning(note)]));
    }
    if !body.is_empty() && head.last().is_some_and(|span| span.text == "  ") {
        head.pop();
    }
    [head].into_iter().chain(body.into_iter().map(|line| indented(2, line))).collect()
}

/// A value that came or went. If it is longer than `budget` lines, the rest is counted by path.
pub fn whole(value: &Value, style: Style, budget: usize) -> Vec<Line> {
    let mark = if style == Style::Added { "+ " } else { "- " };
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
        let mut shapes = Shapes::default();
        shapes.add_value(value);
        lines.extend(shapes.lines_under(&format!("cut short by {}; the whole value, by path:", counted(left, "line"))));
    }
    lines
}

fn shortened(text: &str, budget: usize) -> String {
    match text.chars().count() {
        length if budget != UNLIMITED && length > 2 * LINE_CHARS => {
            format!("{} ({length} characters)", cut(text, LINE_CHARS))
        }
        _ => text.to_owned(),
    }
}

/// Text with its line ends and other white space spelled out.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\n', "\\n")
}

fn text_change(old: &str, new: &str, budget: usize) -> Vec<Line> {
    let mut aligner = Aligner::default();
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let is_one_line = old.len() <= 1 && new.len() <= 1;
    let quoted = |mark: &str, line: &str| format!("{mark} \"{}\"", shortened(&escaped(line), budget));
    let mut lines: Vec<Line> = Vec::new();
    let mut places_left = 0;
    for Region { old: gone, new: came } in aligner.regions(&old, &new) {
        if lines.len() > budget {
            places_left += 1;
            continue;
        }
        if !is_one_line {
            let above = gone
                .start
                .checked_sub(1)
                .map(|above| format!(", after \"{}\"", cut(&escaped(old[above].trim_end()), 60)));
            lines.push(vec![faint(format!("line {}{}", came.start + 1, above.unwrap_or_default()))]);
        }
        let (gone, came) = (&old[gone], &new[came]);
        if gone.len() == came.len() && gone.iter().chain(came).any(|line| line.len() > INLINE_CHARS) {
            gone.iter().zip(came).for_each(|(old, new)| lines.extend(word_change(old, new, budget, &mut aligner)));
        } else {
            lines.extend(gone.iter().map(|line| vec![removed(quoted("-", line))]));
            lines.extend(came.iter().map(|line| vec![added(quoted("+", line))]));
        }
    }
    if let left @ 1.. = lines.len().saturating_sub(budget) {
        lines.truncate(budget);
        let places =
            if places_left > 0 { format!(" and {}", counted(places_left, "later place")) } else { String::new() };
        lines.push(vec![faint(format!("cut short by {}{places} in this text", counted(left, "line")))]);
    }
    if aligner.coarse {
        lines.push(vec![warning("the text was too costly to align, so parts of it are compared by position")]);
    }
    lines
}

/// One line for each place where a long line differs, with a little of the text around it.
fn word_change(old: &str, new: &str, budget: usize, aligner: &mut Aligner) -> Vec<Line> {
    let describe = |region: Region| {
        let (before, after) = (&new[..region.new.start], &new[region.new.end..]);
        let start = before.char_indices().rev().nth(CONTEXT_CHARS - 1).map_or(0, |(at, _)| at);
        let mut line = vec![faint(format!("{}{}", if start > 0 { "…" } else { "" }, escaped(&before[start..])))];
        line.extend(
            (!region.old.is_empty()).then(|| removed(format!("[-{}-]", shortened(&escaped(&old[region.old]), budget)))),
        );
        line.extend(
            (!region.new.is_empty()).then(|| added(format!("{{+{}+}}", shortened(&escaped(&new[region.new]), budget)))),
        );
        line.push(faint(escaped(&cut(after, CONTEXT_CHARS))));
        line
    };
    words::regions(old, new, aligner).into_iter().map(describe).collect()
}
