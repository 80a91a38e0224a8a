//! The id of a cause.
//!
//! Invariant: ids are kept in scripts and notes, so none may change. Release 0.4.0 hashed the sentence that
//! it displayed, and those sentences are frozen here. They are never shown: `rendering` has its own.

use super::Shape;
use crate::analysis::diff::{Edit, number_text};
use crate::base::hash::Digest;
use crate::values::json::{self, preview};

const VALUE_CHARS: usize = 40;

/// Equal for equal shapes. Of two shapes that fit as many differences, the lesser key says more.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShapeKey {
    rank: Rank,
    text: String,
    /// Of what `text` leaves out.
    rest: Option<Digest>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Substitution,
    LongExact,
    Retyped,
    Delta,
    Ratio,
    Became,
    Key,
    Image,
}

impl ShapeKey {
    /// None for a shape that makes no cause, because its text could not tell it from another.
    pub fn of(shape: &Shape) -> Option<Self> {
        let (rank, text) = match shape {
            Shape::Exact(edit) => return Some(Self::of_edit(edit)),
            Shape::Substitution(swaps) => {
                let quoted = |text: &str| preview(&text.into(), usize::MAX);
                let swaps: Vec<_> =
                    swaps.iter().map(|(old, new)| format!("{} → {}", quoted(old), quoted(new))).collect();
                (Rank::Substitution, format!("in the text, {}", swaps.join(" and ")))
            }
            Shape::Retyped { old, new } => (Rank::Retyped, format!("the same value, as {new} in place of {old}")),
            Shape::Delta(delta) => (Rank::Delta, format!("changed by {delta}")),
            Shape::Ratio(ratio) => (Rank::Ratio, format!("multiplied by {}", number_text(*ratio))),
            Shape::Became(value) => {
                let value = Some(preview(value, VALUE_CHARS)).filter(|value| !may_be_cut(value))?;
                (Rank::Became, format!("became {value}"))
            }
            Shape::KeyAdded(type_name) => (Rank::Key, format!("key added, with various values of type {type_name}")),
            Shape::KeyDropped => (Rank::Key, "key dropped".into()),
            Shape::Recoloured(colours) => (Rank::Image, format!("colours {}", json::compact(colours))),
            Shape::Repainted(it) => {
                (Rank::Image, format!("in {}", json::compact(&[it.left, it.top, it.width, it.height])))
            }
            Shape::Resized(sizes) => (Rank::Image, format!("sizes {}", json::compact(sizes))),
        };
        Some(Self { rank, text, rest: None })
    }

    fn of_edit(edit: &Edit) -> Self {
        let short = |value| preview(value, VALUE_CHARS);
        let text = match edit {
            Edit::Changed(old, new) | Edit::Flag(_, old, new) => format!("{} → {}", short(old), short(new)),
            Edit::Added(new) => format!("added: {}", short(new)),
            Edit::Removed(old) => format!("removed: {}", short(old)),
            Edit::Renamed(old, _) => format!("key renamed from {}", preview(&old.as_str().into(), VALUE_CHARS)),
            Edit::Reordered { reversed: true, .. } => "order reversed".into(),
            Edit::Reordered { .. } => "items reordered".into(),
            Edit::Reformatted(..) => "the JSON in this text is laid out differently".into(),
        };
        let former_key = if let Edit::Renamed(key, _) = edit { Some(key) } else { None };
        let rest = match edit {
            // Another order is another outcome, as in a ranking.
            Edit::Reordered { moves, reversed: false, .. } => Some(json::compact(moves)),
            _ if may_be_cut(&text) => Some(json::compact(&(edit.old(), edit.received(), former_key))),
            _ => None,
        };
        Self { rank: if rest.is_some() { Rank::LongExact } else { Rank::Exact }, text, rest: rest.map(Digest::of) }
    }

    pub fn id(&self, path: &str) -> String {
        let rest = self.rest.map(|digest| digest.to_string()).unwrap_or_default();
        Digest::of(format!("{path}\n{}\n{rest}", self.text)).short(8)
    }
}

/// A value that has this character of its own counts as cut too, as it did for the ids of release 0.4.0.
fn may_be_cut(frozen_text: &str) -> bool {
    frozen_text.contains('…')
}
