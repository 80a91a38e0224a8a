//! Shows how an image changed: in words, and as a picture.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::explanation::Analysis;
use crate::base::api::inspect::{ChangeKind, Picture, PictureChange};
use crate::base::error::Result;
use crate::base::text::{counted, visible};
use crate::comparison::changes::Change;
use crate::comparison::verdict::CheckedRun;
use crate::evidence::committed::Record;
use crate::values::file::{Contents, image_bytes};
use crate::values::image::{self, Area, Image, Pixel, PixelChange, Repaint};
use crate::values::json::Value;
use crate::values::json::path::{Trail, each_leaf};
use crate::values::json::tag::{self, FileKind};

const MARK: Pixel = [230, 0, 120, 255];
const BACKGROUND: Pixel = [128, 128, 128, 255];
const GAP: u32 = 8;
/// A frame this far around what changed keeps one digit from being missed.
const FRAME: u32 = 6;
/// Of one behavior.
const MOST_PICTURES: usize = 20;
const MOST_SHEET_PIXELS: u64 = 64_000_000;

pub fn colour_words([red, green, blue, alpha]: Pixel) -> String {
    let alpha = if alpha == u8::MAX { String::new() } else { format!("{alpha:02x}") };
    format!("#{red:02x}{green:02x}{blue:02x}{alpha}")
}

pub fn area_words(Area { left, top, width, height }: Area) -> String {
    format!("within {width}×{height} at x={left}, y={top}")
}

pub fn change_words(change: &PixelChange) -> String {
    match change {
        PixelChange::Unchanged => "the same pixels, encoded otherwise".into(),
        PixelChange::Resized { old, new } => format!("resized from {}×{} to {}×{}", old[0], old[1], new[0], new[1]),
        PixelChange::Repainted(Repaint { count, total, area, distance, mostly }) => {
            let percent = *count as f64 * 100.0 / *total as f64;
            let share = if percent < 0.01 { "under 0.01".into() } else { format!("{percent:.2}") };
            let how = match mostly {
                Some([old, new]) => format!("mostly {} → {}", colour_words(*old), colour_words(*new)),
                None => format!("by up to {distance} of 255"),
            };
            format!("{} changed ({share}%), {}, {how}", counted(*count as usize, "pixel"), area_words(*area))
        }
    }
}

pub fn with_images(run: &CheckedRun, analysis: &Analysis, names: &[String]) -> Result<Vec<String>> {
    let has_image = |value: &Value| {
        let mut found = false;
        each_leaf(value, &Trail::Root, &mut |_, leaf| {
            found |= matches!(tag::file(leaf), Some(FileKind::Image { .. }))
                || image_bytes(leaf, &Contents::new()).is_some();
        });
        found
    };
    let decidable = run.decidable();
    let (changed, others): (Vec<&Change>, _) = names
        .iter()
        .filter_map(|name| decidable.get(name.as_str()).copied())
        .partition(|it| it.kind == ChangeKind::Changed);
    let mut found = Vec::new();
    for change in changed {
        let mut differences = analysis.differences_of(&change.name).iter();
        if differences.any(|it| it.edit.old().into_iter().chain(it.edit.received()).any(has_image)) {
            found.push((analysis.is_explained(change, |_| true), change.name.clone()));
        }
    }
    run.each_values(&others, |change, values| {
        if values.new.or(values.old).is_some_and(|record| has_image(&record.payload)) {
            found.push((true, change.name.clone()));
        }
        Ok(())
    })?;
    found.sort_by_key(|(is_explained, _)| *is_explained);
    Ok(found.into_iter().map(|(_, name)| name).collect())
}

/// The encoded images of one path, on the approved side and on the received one.
struct Pair<'a> {
    path: String,
    sides: [Option<Cow<'a, [u8]>>; 2],
}

/// The images that differ, or all of them if none does.
fn pairs<'a>(sides: [Option<&'a Record>; 2]) -> Vec<Pair<'a>> {
    let [mut old, mut new] = sides.map(|record| {
        let mut images = BTreeMap::new();
        if let Some(Record { payload, contents, .. }) = record {
            each_leaf(payload, &Trail::Root, &mut |trail, leaf| {
                images.extend(image_bytes(leaf, contents).map(|bytes| (trail.exact(), (leaf, bytes))));
            });
        }
        images
    });
    let mut paths: BTreeSet<_> = old.keys().chain(new.keys()).cloned().collect();
    let differs = |path: &String| old.get(path).map(|(leaf, _)| leaf) != new.get(path).map(|(leaf, _)| leaf);
    if paths.iter().any(differs) {
        paths.retain(differs);
    }
    let pair = |path: String| Pair {
        sides: [&mut old, &mut new].map(|side| side.remove(&path).map(|(_, bytes)| bytes)),
        path,
    };
    paths.into_iter().take(MOST_PICTURES).map(pair).collect()
}

pub fn changes(sides: [Option<&Record>; 2]) -> Vec<PictureChange> {
    let describe = |Pair { path, sides }| {
        let [old, new] = sides.each_ref().map(|bytes| Image::decode(bytes.as_ref()?));
        let both = old.as_ref().zip(new.as_ref());
        let picture = |bytes: Cow<[u8]>| Picture {
            media_type: image::media_type(&bytes).unwrap_or_default().into(),
            bytes: bytes.into(),
        };
        let [approved, received] = sides.map(|bytes| bytes.map(picture));
        PictureChange {
            path: visible(&path),
            summary: both.map(|(old, new)| change_words(&old.change_to(new))).unwrap_or_default(),
            difference: both.map(|(old, new)| picture(difference(old, new).png().into())),
            approved,
            received,
        }
    };
    pairs(sides).into_iter().map(describe).collect()
}

/// A row for each image: the old one, the new one and their difference. None if there is no image.
pub fn sheet(sides: [Option<&Record>; 2]) -> Option<Vec<u8>> {
    let (mut rows, mut width, mut height) = (Vec::new(), 0, 0);
    for pair in pairs(sides) {
        let mut row: Vec<_> = pair.sides.iter().filter_map(|bytes| Image::decode(bytes.as_ref()?)).collect();
        if let [old, new] = &row[..] {
            row.push(difference(old, new));
        }
        let Some(row_height) = row.iter().map(|image| image.height + GAP).max() else { continue };
        let wider = width.max(row.iter().map(|image| image.width + GAP).sum());
        if u64::from(wider) * u64::from(height + row_height) <= MOST_SHEET_PIXELS {
            rows.push((height, row));
            (width, height) = (wider, height + row_height);
        }
    }
    rows.first()?;
    let mut sheet = Image::filled(width + GAP, height + GAP, BACKGROUND);
    for (top, row) in rows {
        let mut left = 0;
        for image in row {
            for (index, pixel) in (0..).zip(&image.pixels) {
                sheet.set(GAP + left + index % image.width, GAP + top + index / image.width, *pixel);
            }
            left += image.width + GAP;
        }
    }
    Some(sheet.png())
}

/// The new image, faded, with what differs marked and framed.
fn difference(old: &Image, new: &Image) -> Image {
    let mut marked = Image::filled(old.width.max(new.width), old.height.max(new.height), MARK);
    for y in 0..old.height.min(new.height) {
        for x in 0..old.width.min(new.width) {
            if let Some([red, green, blue, alpha]) = new.at(x, y).filter(|pixel| old.at(x, y) == Some(*pixel)) {
                let darkness =
                    (3 * 255 - u32::from(red) - u32::from(green) - u32::from(blue)) * u32::from(alpha) / (3 * 255);
                let grey = u8::MAX - (darkness / 4) as u8;
                marked.set(x, y, [grey, grey, grey, u8::MAX]);
            }
        }
    }
    if let PixelChange::Repainted(Repaint { area, .. }) = old.change_to(new) {
        let (left, top) = (area.left.saturating_sub(FRAME), area.top.saturating_sub(FRAME));
        let (right, bottom) = (area.left + area.width + FRAME, area.top + area.height + FRAME);
        for x in left..=right {
            marked.set(x, top, MARK);
            marked.set(x, bottom, MARK);
        }
        for y in top..=bottom {
            marked.set(left, y, MARK);
            marked.set(right, y, MARK);
        }
    }
    marked
}
