//! Many new or removed behaviors, summarized by their shape.

use std::collections::{BTreeMap, BTreeSet};

use super::counts::PathCounts;
use crate::base::api::types::Line;
use crate::base::error::Result;
use crate::base::text::{counted, faint, heading, indented, plain, some_of, warning};
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;
use crate::values::json::path::{Trail, each_leaf};
use crate::values::json::preview;
use crate::values::json::tag;

const MOST_SHAPES: usize = 8;
/// PathCounts that are kept apart while counting.
const MOST_TRACKED: usize = 200;

#[derive(Default)]
struct SameShape<'a> {
    names: Vec<&'a str>,
    example: String,
    values: PathCounts,
    masked: BTreeSet<String>,
    semantic: Vec<&'a str>,
}

/// `what` is "new", "renamed" or "removed".
pub fn lines(run: &CheckedRun, changes: &[&Change], what: &str) -> Result<Vec<Line>> {
    let mut by_shape: BTreeMap<Vec<String>, SameShape> = BTreeMap::new();
    let mut others = SameShape::default();
    run.each_values(changes, |change, sides| {
        let Some(record) = sides.new.or(sides.old) else { return Ok(()) };
        let mut values = PathCounts::default();
        values.add_value(&record.payload);
        let mut shape = values.patterns();
        if shape == ["$"] {
            each_leaf(&record.payload, &Trail::Root, &mut |_, leaf| shape.push(tag::type_name(leaf).to_owned()));
        }
        let alike = if by_shape.len() < MOST_TRACKED || by_shape.contains_key(&shape) {
            by_shape.entry(shape).or_default()
        } else {
            &mut others
        };
        if alike.names.is_empty() {
            alike.example = format!("{}: {}", crate::base::text::cut(&change.name, 80), preview(&record.payload, 200));
        }
        alike.names.push(&change.name);
        if record.semantic && change.new.is_some() {
            alike.semantic.push(&change.name);
        }
        alike.values.absorb(values);
        alike.masked.extend(sides.masked);
        Ok(())
    })?;
    let mut shapes: Vec<_> = by_shape.into_values().collect();
    shapes.sort_by_key(|alike| std::cmp::Reverse(alike.names.len()));
    for alike in shapes.drain(MOST_SHAPES.min(shapes.len())..) {
        others.names.extend(alike.names);
        others.values.absorb(alike.values);
        others.masked.extend(alike.masked);
        others.semantic.extend(alike.semantic);
        others.example = alike.example;
    }
    let mut lines = Vec::new();
    for (alike, shape) in shapes
        .into_iter()
        .map(|alike| (alike, "one shape"))
        .chain([(others, "other shapes")])
        .filter(|(alike, _)| !alike.names.is_empty())
    {
        let title = counted(alike.names.len(), &format!("{what} behavior"));
        let title = if alike.names.len() > 1 { format!("{title} of {shape}") } else { title };
        lines.extend([vec![], vec![heading(title), faint(format!("  {}", some_of(&alike.names, 6)))]]);
        let example = vec![faint("such as "), plain(alike.example)];
        let semantic = match alike.semantic.len() {
            0 => None,
            all if all == alike.names.len() => {
                Some(vec![warning("semantic: a judge may accept rewordings of these values")])
            }
            _ => Some(vec![warning(format!(
                "semantic, so a judge may accept rewordings: {}",
                alike.semantic.join(", ")
            ))]),
        };
        lines.extend(
            [example]
                .into_iter()
                .chain(alike.values.lines())
                .chain(super::unguarded(&alike.masked))
                .chain(semantic)
                .map(|line| indented(1, line)),
        );
    }
    Ok(lines)
}
