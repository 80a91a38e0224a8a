//! Many new or removed behaviors, summarized by their shape.

use std::collections::{BTreeMap, BTreeSet};

use super::shapes::Shapes;
use crate::api::types::Line;
use crate::diff::preview;
use crate::error::Result;
use crate::json::path::{Trail, each_leaf};
use crate::json::tag;
use crate::text::{counted, faint, heading, indented, plain, some_of};
use crate::verdict::{Change, Inspection};

const MOST_SHAPES: usize = 8;
/// Shapes that are kept apart while counting.
const MOST_TRACKED: usize = 200;

#[derive(Default)]
struct Lot<'a> {
    names: Vec<&'a str>,
    example: String,
    values: Shapes,
    masked: BTreeSet<String>,
}

/// `what` is "new" or "removed".
pub fn lines(run: &Inspection, changes: &[&Change], what: &str) -> Result<Vec<Line>> {
    let mut by_shape: BTreeMap<Vec<String>, Lot> = BTreeMap::new();
    let mut others = Lot::default();
    run.each_sides(changes, |change, sides| {
        let Some(record) = sides.new.or(sides.old) else { return Ok(()) };
        let mut values = Shapes::default();
        values.add_value(&record.payload);
        let mut shape = values.patterns();
        if shape == ["$"] {
            each_leaf(&record.payload, &Trail::Root, &mut |_, leaf| shape.push(tag::type_name(leaf).to_owned()));
        }
        let lot = if by_shape.len() < MOST_TRACKED || by_shape.contains_key(&shape) {
            by_shape.entry(shape).or_default()
        } else {
            &mut others
        };
        if lot.names.is_empty() {
            lot.example = format!("{}: {}", crate::text::cut(&change.name, 80), preview(&record.payload, 200));
        }
        lot.names.push(&change.name);
        lot.values.absorb(values);
        lot.masked.extend(sides.masked);
        Ok(())
    })?;
    let mut lots: Vec<_> = by_shape.into_values().collect();
    lots.sort_by_key(|lot| std::cmp::Reverse(lot.names.len()));
    for lot in lots.drain(MOST_SHAPES.min(lots.len())..) {
        others.names.extend(lot.names);
        others.values.absorb(lot.values);
        others.masked.extend(lot.masked);
        others.example = lot.example;
    }
    let mut lines = Vec::new();
    for (lot, shape) in lots
        .into_iter()
        .map(|lot| (lot, "one shape"))
        .chain([(others, "other shapes")])
        .filter(|(lot, _)| !lot.names.is_empty())
    {
        let title = counted(lot.names.len(), &format!("{what} behavior"));
        let title = if lot.names.len() > 1 { format!("{title} of {shape}") } else { title };
        lines.extend([vec![], vec![heading(title), faint(format!("  {}", some_of(&lot.names, 6)))]]);
        let example = vec![faint("such as "), plain(lot.example)];
        lines.extend(
            [example]
                .into_iter()
                .chain(lot.values.lines())
                .chain(super::unguarded(&lot.masked))
                .map(|line| indented(1, line)),
        );
    }
    Ok(lines)
}
