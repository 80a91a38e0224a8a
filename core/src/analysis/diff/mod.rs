//! What differs between two values, by path.
//!
//! Invariant: applying the differences to the old value gives the new one, so none can be hidden.

mod align;
mod amounts;
mod items;
mod layout;
mod structural;
#[cfg(test)]
mod tests;
pub mod unified;
pub mod words;

pub use align::{Aligner, Region};
pub use amounts::{delta_text, number_text, rough_delta_text, rounded};
pub use structural::{between, between_records};

use crate::base::api::inspect::DifferenceKind;
use crate::values::image::PixelChange;
use crate::values::json::path::push_key;
use crate::values::json::{Value, tag};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(String),
    /// Where a list item was and is. `label` gives the field that it was matched by.
    Item {
        old: Option<usize>,
        new: Option<usize>,
        label: Option<String>,
    },
    /// Into the JSON that a string holds.
    Inside,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Changed(Value, Value),
    Added(Value),
    Removed(Value),
    /// The path ends in the new key. These are the old key and the value.
    Renamed(String, Value),
    /// The fewest moves, from old index to new, that account for the order of a list.
    /// `first` shows the item of the first move.
    Reordered {
        moves: Vec<(usize, usize)>,
        reversed: bool,
        first: String,
    },
    /// A string that holds JSON is laid out differently. These are the two strings.
    Reformatted(String, String),
    /// The group or the `semantic` flag, by name.
    Flag(&'static str, Value, Value),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub path: Vec<Step>,
    pub edit: Edit,
    /// Where one image became another.
    pub pixels: Option<Box<PixelChange>>,
    /// The pinned policy counts it as no difference.
    pub tolerated: bool,
    /// The work bound was reached above it, so list items were paired by position.
    pub coarse: bool,
    /// Indexes into the analysis's causes: the one that it belongs to, or the one that it departs from.
    pub cause: Option<usize>,
    pub breaks: Option<usize>,
}

impl Edit {
    pub fn kind(&self) -> DifferenceKind {
        match self {
            Self::Changed(..) => DifferenceKind::Changed,
            Self::Added(_) => DifferenceKind::Added,
            Self::Removed(_) => DifferenceKind::Removed,
            Self::Renamed(..) => DifferenceKind::Renamed,
            Self::Reordered { .. } => DifferenceKind::Reordered,
            Self::Reformatted(..) => DifferenceKind::Reformatted,
            Self::Flag(..) => DifferenceKind::Regrouped,
        }
    }

    pub fn old(&self) -> Option<&Value> {
        match self {
            Self::Changed(old, _) | Self::Removed(old) | Self::Flag(_, old, _) => Some(old),
            _ => None,
        }
    }

    pub fn received(&self) -> Option<&Value> {
        match self {
            Self::Changed(_, new) | Self::Added(new) | Self::Flag(_, _, new) => Some(new),
            _ => None,
        }
    }

    /// The old and the new magnitude, where a number or a decimal changed.
    pub fn magnitudes(&self) -> Option<(f64, f64)> {
        let Self::Changed(old, new) = self else { return None };
        tag::magnitude(old).zip(tag::magnitude(new))
    }
}

impl Difference {
    pub fn is_outlier(&self) -> bool {
        self.cause.is_none() && !self.tolerated
    }

    /// Such as `$.rows[2].price`.
    pub fn exact_path(&self) -> String {
        self.path_text(false, None)
    }

    /// Such as `$.rows[*].price`.
    pub fn pattern(&self) -> String {
        self.path_text(true, None)
    }

    /// `wildcard` is the position of a key to write as `*`.
    pub fn path_text(&self, fold: bool, wildcard: Option<usize>) -> String {
        if let Edit::Flag(name, ..) = self.edit {
            return format!("({name})");
        }
        let mut text = String::from("$");
        for (position, step) in self.path.iter().enumerate() {
            match step {
                Step::Key(_) if wildcard == Some(position) => text.push_str(".*"),
                Step::Key(key) => push_key(&mut text, key),
                Step::Item { .. } if fold => text.push_str("[*]"),
                Step::Item { old, new, .. } => text.push_str(&format!("[{}]", new.or(*old).unwrap_or_default())),
                Step::Inside => text.push_str("(json)"),
            }
        }
        text
    }

    /// Which row it is in, such as `id 7`.
    pub fn row_label(&self) -> Option<&str> {
        self.path
            .iter()
            .rev()
            .find_map(|step| if let Step::Item { label, .. } = step { label.as_deref() } else { None })
    }
}
