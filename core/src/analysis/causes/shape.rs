//! The ways to describe one difference, such that others can fit the same description.

use std::collections::BTreeSet;

use crate::analysis::diff::{Aligner, Difference, Edit, Step, delta_text, words};
use crate::values::image::{Area, Pixel, PixelChange};
use crate::values::json::{self, Value, tag};

const MOST_SWAPS: usize = 3;
const MOST_SWAP_BYTES: usize = 80;

/// What all differences of a cause have in common.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape<'a> {
    /// Each is this very edit.
    Exact(&'a Edit),
    /// In a text, each old word became the new one.
    Substitution(BTreeSet<(&'a str, &'a str)>),
    /// The same value, in another type.
    Retyped {
        old: &'a str,
        new: &'a str,
    },
    /// The number that was added, with its sign.
    Delta(String),
    Ratio(f64),
    /// Any value turned into this one.
    Became(&'a Value),
    /// The same key came, with any value of this type.
    KeyAdded(&'a str),
    KeyDropped,
    /// In an image, most of the pixels that changed went from the one colour to the other.
    Recoloured([Pixel; 2]),
    /// In an image, the pixels that changed have these bounds.
    Repainted(Area),
    /// An image went from the one width and height to the other.
    Resized([[u32; 2]; 2]),
}

impl<'a> Shape<'a> {
    /// Whether it says nothing of one side, and so fits differences that have little else in common.
    pub fn is_loose(&self) -> bool {
        matches!(self, Self::Became(_) | Self::KeyAdded(_) | Self::KeyDropped)
    }

    /// Every shape that `difference` has by itself. A ratio is found only among several.
    pub fn all_of(difference: &'a Difference) -> Vec<Self> {
        let edit = &difference.edit;
        let at_key = matches!(difference.path.last(), Some(Step::Key(_)));
        match edit {
            // Images in plain bytes keep the shapes that they had in release 0.4.0, and so their ids.
            Edit::Changed(old, _) if tag::file(old).is_some() && difference.pixels.is_some() => {
                Self::of_image(difference)
            }
            Edit::Removed(_) if at_key => vec![Self::KeyDropped],
            Edit::Added(value) if at_key => vec![Self::Exact(edit), Self::KeyAdded(tag::type_name(value))],
            Edit::Changed(old, new) => {
                [Self::Exact(edit), Self::Became(new)].into_iter().chain(Self::of_change(edit, old, new)).collect()
            }
            _ => vec![Self::Exact(edit)],
        }
    }

    fn of_image(difference: &'a Difference) -> Vec<Self> {
        match difference.pixels.as_deref() {
            Some(&PixelChange::Resized { old, new }) => vec![Self::Resized([old, new])],
            Some(PixelChange::Repainted(it)) => {
                it.mostly.map(Self::Recoloured).into_iter().chain([Self::Repainted(it.area)]).collect()
            }
            _ => vec![Self::Exact(&difference.edit)],
        }
    }

    fn of_change(edit: &Edit, old: &'a Value, new: &'a Value) -> Option<Self> {
        if let (Value::String(old), Value::String(new)) = (old, new) {
            let regions = words::regions(old, new, &mut Aligner::default());
            let swaps: BTreeSet<_> = regions.into_iter().map(|region| (&old[region.old], &new[region.new])).collect();
            let is_short = swaps.iter().all(|(old, new)| old.len().max(new.len()) <= MOST_SWAP_BYTES);
            return if is_short && swaps.len() <= MOST_SWAPS { Some(Self::Substitution(swaps)) } else { None };
        }
        let (old_type, new_type) = (tag::type_name(old), tag::type_name(new));
        if old_type == new_type {
            return delta_text(edit).map(Self::Delta);
        }
        let bare = |value: &Value| tag::text(value).map_or_else(|| json::compact(value), str::to_owned);
        let is_same = bare(old) == bare(new) || edit.magnitudes().is_some_and(|(old, new)| old == new);
        if is_same { Some(Self::Retyped { old: old_type, new: new_type }) } else { None }
    }
}
