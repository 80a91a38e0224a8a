//! The words for the engine's types: edits, shapes, rejections and the like.

use crate::analysis::causes::Shape;
use crate::analysis::diff::{Edit, number_text};
use crate::analysis::explanation::Environments;
use crate::base::api::inspect::{ChangeKind, Rejection};
use crate::base::api::types::{Span, Style};
use crate::base::text::span;
use crate::comparison::codes::kind_name;
use crate::comparison::judge::Unavailable;
use crate::evidence::committed::Rejected;
use crate::rendering::pictures::{area_words, change_words, colour_words};
use crate::values::image::PixelChange;
use crate::values::json::preview;

const SHAPE_CHARS: usize = 40;

/// In a few words, with values cut to `chars`.
pub fn edit_words(edit: &Edit, chars: usize) -> String {
    match edit {
        Edit::Changed(old, new) | Edit::Flag(_, old, new) => {
            format!("{} → {}", preview(old, chars), preview(new, chars))
        }
        Edit::Added(new) => format!("added: {}", preview(new, chars)),
        Edit::Removed(old) => format!("removed: {}", preview(old, chars)),
        Edit::Renamed(old, _) => format!("key renamed from {}", preview(&old.as_str().into(), chars)),
        Edit::Reordered { reversed: true, .. } => "order reversed".into(),
        Edit::Reordered { .. } => "items reordered".into(),
        Edit::Reformatted(..) => "the JSON in this text is laid out differently".into(),
    }
}

pub fn shape_words(shape: &Shape) -> String {
    match shape {
        Shape::Exact(edit) => edit_words(edit, SHAPE_CHARS),
        Shape::Substitution(swaps) => {
            let quoted = |text: &str| preview(&text.into(), usize::MAX);
            let swaps: Vec<_> = swaps.iter().map(|(old, new)| format!("{} → {}", quoted(old), quoted(new))).collect();
            format!("in the text, {}", swaps.join(" and "))
        }
        Shape::Retyped { old, new } => format!("the same value, as {new} in place of {old}"),
        Shape::Delta(delta) => format!("changed by {delta}"),
        Shape::Ratio(ratio) => format!("multiplied by {}", number_text(*ratio)),
        Shape::Became(value) => format!("became {}", preview(value, SHAPE_CHARS)),
        Shape::KeyAdded(type_name) => format!("key added, with various values of type {type_name}"),
        Shape::KeyDropped => "key dropped".into(),
        Shape::Recoloured([old, new]) => {
            format!("in the image, mostly {} → {}", colour_words(*old), colour_words(*new))
        }
        Shape::Repainted(area) => format!("the image changed {}", area_words(*area)),
        Shape::Resized([old, new]) => change_words(&PixelChange::Resized { old: *old, new: *new }),
    }
}

pub fn kind_span(kind: ChangeKind) -> Span {
    let style = match kind {
        ChangeKind::New => Style::Added,
        ChangeKind::Removed => Style::Removed,
        ChangeKind::Changed | ChangeKind::Policy => Style::Warning,
    };
    span(style, kind_name(kind))
}

pub fn rejection(rejected: &Rejected) -> Rejection {
    Rejection { by: rejected.by().to_owned(), reason: rejected.record.extra_text("reason").map(str::to_owned) }
}

pub fn rejection_words(rejected: &Rejected) -> String {
    let Rejection { by, reason } = rejection(rejected);
    format!("rejected by {by}{}", reason.map(|reason| format!(": {reason}")).unwrap_or_default())
}

pub fn environment_words(Environments { approved, captured }: &Environments) -> String {
    let [approved, captured] = [approved, captured]
        .map(|env| env.iter().map(|(key, value)| format!("{key} {value}")).collect::<Vec<_>>().join(", "));
    format!("approved with {approved}, but captured with {captured}: the environment may be the cause")
}

pub fn newly_kept_words(state: &str) -> String {
    format!("nightward now also stores {state}, which a baseline from 0.4.0 or earlier lacks")
}

/// Completes "compared exactly, because ...".
pub fn unavailable_words(why: &Unavailable, judge: Option<&str>) -> String {
    let judge = judge.unwrap_or_default();
    match why {
        Unavailable::NoJudge => "no judge is configured".into(),
        Unavailable::Overruled => "a rejection overruled the judge".into(),
        Unavailable::NotAskedYet => format!("{judge} has not been asked yet; `nightward report` asks it"),
        Unavailable::NotPinned => format!("{judge} is not the pinned judge, so nothing is sent to it"),
        Unavailable::Trouble(trouble) => trouble.clone(),
    }
}
