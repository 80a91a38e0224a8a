//! Guesses, from the two values alone, what kind of difference this is.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::patterns;
use crate::analysis::diff::{Aligner, Difference, Edit, Step, delta_text, words};
use crate::values::json::{Value, tag};
use crate::values::rule::{MaskAs, RuleSpec, Tolerance};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Structural,
    ContentHash,
    Date,
    Environment,
    Volatile,
    FloatNoise,
    JsonFormat,
    OrderOnly,
    Changed,
}

impl Category {
    pub fn name(self) -> &'static str {
        match self {
            Self::Structural => "structural",
            Self::ContentHash => "content-hash",
            Self::Date => "date",
            Self::Environment => "environment",
            Self::Volatile => "volatile",
            Self::FloatNoise => "float-noise",
            Self::JsonFormat => "json-format",
            Self::OrderOnly => "order-only",
            Self::Changed => "changed",
        }
    }

    pub fn mark(self) -> &'static str {
        match self {
            Self::Structural => "!",
            Self::Volatile | Self::FloatNoise | Self::JsonFormat => "~",
            _ => "*",
        }
    }
}

pub struct Finding {
    pub category: Category,
    pub note: String,
    /// What would quiet it, without its selectors.
    pub rule: Option<RuleSpec>,
}

fn finding(category: Category, note: impl Into<String>) -> Finding {
    Finding { category, note: note.into(), rule: None }
}

/// Sorts the differences at one path pattern by what they look like.
pub fn classify<'a>(differences: &[&'a Difference]) -> Vec<(Finding, Vec<&'a Difference>)> {
    if differences.len() > 1 && is_shuffle(differences) {
        return vec![(order_only(), differences.to_vec())];
    }
    let mut found: BTreeMap<Category, (Finding, Vec<&Difference>)> = BTreeMap::new();
    for &difference in differences {
        let finding = classify_one(difference);
        let (_, alike) = found.entry(finding.category).or_insert((finding, Vec::new()));
        alike.push(difference);
    }
    if let Some((dates, alike)) = found.get_mut(&Category::Date) {
        let shifts: BTreeSet<_> = alike.iter().map(|difference| shift(&difference.edit)).collect();
        if alike.len() > 1 && shifts.len() == 1 && !shifts.contains(&None) {
            *dates = finding(Category::Changed, "these dates all moved by the same amount; review it");
        }
    }
    found.into_values().collect()
}

fn order_only() -> Finding {
    finding(
        Category::OrderOnly,
        "the same items in another order; if their order does not matter, sort them or add an `unordered` rule",
    )
}

/// The same numbers at other positions, give or take float noise.
fn is_shuffle(differences: &[&Difference]) -> bool {
    let sorted = |side: fn(&Edit) -> Option<&Value>| {
        let mut numbers = differences
            .iter()
            .filter_map(|difference| side(&difference.edit))
            .map(tag::magnitude)
            .collect::<Option<Vec<_>>>()?;
        numbers.sort_by(f64::total_cmp);
        Some(numbers)
    };
    let is_near = |(old, new): (f64, f64)| old == new || noise_tolerance(old, new).is_some();
    let all_in_place = differences.iter().all(|difference| difference.edit.magnitudes().is_some_and(is_near));
    sorted(Edit::old)
        .zip(sorted(Edit::received))
        .is_some_and(|(old, new)| !all_in_place && old.len() == new.len() && old.into_iter().zip(new).all(is_near))
}

pub fn is_hash_key(key: &str) -> bool {
    static HASH_KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?i)(sha[0-9]*|md5|hash|digest|checksum|crc[0-9]*)$").expect("a valid pattern"));
    HASH_KEY.is_match(key)
}

fn classify_one(difference: &Difference) -> Finding {
    let key = difference
        .path
        .iter()
        .rev()
        .find_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
        .unwrap_or_default();
    match &difference.edit {
        Edit::Reordered { .. } => order_only(),
        Edit::Reformatted(..) => {
            finding(Category::JsonFormat, "only the layout of this JSON text differs; capture the parsed value")
        }
        Edit::Changed(old, new) if tag::type_name(old) == tag::type_name(new) => {
            match (tag::text(old).zip(tag::text(new)), difference.edit.magnitudes()) {
                _ if tag::type_name(new) == "uuid" => Finding {
                    rule: Some(RuleSpec { number: true, ..RuleSpec::default() }),
                    ..finding(Category::Volatile, "a UUID, which is usually random")
                },
                _ if key.eq_ignore_ascii_case("content-length") => Finding {
                    rule: Some(RuleSpec { mask_as: Some(MaskAs::Type), ..RuleSpec::default() }),
                    ..finding(
                        Category::Volatile,
                        "it is derived from the body, whose masked parts may differ in length",
                    )
                },
                _ if is_hash_key(key) => {
                    finding(Category::ContentHash, "the content behind this hash changed; never mask it")
                }
                (_, Some((old, new))) => classify_numbers(key, old, new),
                (Some((old, new)), _) => classify_texts(old, new),
                _ => real_change(),
            }
        }
        _ => finding(Category::Structural, "a key, an item, a type or a flag changed; review it"),
    }
}

pub fn checkout_path() -> Finding {
    Finding {
        rule: Some(RuleSpec { mask_as: Some(MaskAs::Checkout), ..RuleSpec::default() }),
        ..finding(Category::Volatile, "it holds the path of this checkout, which differs in every clone")
    }
}

/// For a change that would pass for a real one, where no file differs from the last commit.
pub fn with_no_edit() -> Finding {
    finding(
        Category::Changed,
        "no file has been edited since the last commit, so this is noise, the environment or an earlier commit",
    )
}

fn real_change() -> Finding {
    finding(Category::Changed, "looks like a real change; review it")
}

fn date() -> Finding {
    finding(Category::Date, "a date or time moved; mask it only if its value does not matter")
}

/// A tolerance that covers the difference with room to spare, if it is only rounding noise.
pub fn noise_tolerance(old: f64, new: f64) -> Option<Tolerance> {
    let (distance, size) = ((new - old).abs(), old.abs().max(new.abs()));
    let is_single = |number: f64| f64::from(number as f32) == number;
    if distance > 0.0 && (distance >= 1.0 || (old.fract() == 0.0 && new.fract() == 0.0)) {
        None
    } else if distance <= 1e-14 * size && size > 0.0 {
        Some(Tolerance::of_numbers(0.0, 1e-12))
    } else if distance <= 1e-11 * size && distance < 1e-6 && size > 0.0 {
        Some(Tolerance::of_numbers(0.0, 1e-9))
    } else if distance <= 1e-12 {
        Some(Tolerance::of_numbers(1e-11, 0.0))
    } else {
        (is_single(old) && is_single(new) && distance <= 4.0 * f64::from(f32::EPSILON) * size)
            .then_some(Tolerance::of_numbers(0.0, 1e-5))
    }
}

fn classify_numbers(key: &str, old: f64, new: f64) -> Finding {
    static TIME_KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i:time|date|stamp|expir|created|updated|modified|epoch|(^|_)(at|ts|exp|iat|nbf)$)|At$")
            .expect("a valid pattern")
    });
    // The years 2001 to 2100, in seconds or in milliseconds.
    let is_epoch = |number: f64| [number, number / 1000.0].iter().any(|seconds| (9.78e8..4.14e9).contains(seconds));
    if TIME_KEY.is_match(key) && is_epoch(old) && is_epoch(new) {
        return date();
    }
    if let Some(tolerance) = noise_tolerance(old, new) {
        let rule = RuleSpec { tolerance: Some(tolerance), ..RuleSpec::default() };
        return Finding { rule: Some(rule), ..finding(Category::FloatNoise, "only the last digits of a float differ") };
    }
    let places = [old, new].map(|number| number.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len()));
    let last_digit = 10_f64.powi(-(places[0].max(places[1]) as i32));
    if places != [0, 0] && (new - old).abs() < 1.5 * last_digit {
        return finding(
            Category::Changed,
            "one step in the last digit, which may be rounding that tipped over; review it",
        );
    }
    real_change()
}

static CLOCK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([0-9]{1,2}):([0-9]{2}):([0-9]{2})").expect("a valid pattern"));

fn seconds_of_day(text: &str) -> Option<i64> {
    CLOCK
        .captures(text)?
        .extract::<3>()
        .1
        .iter()
        .try_fold(0, |total, part| Some(total * 60 + part.parse::<i64>().ok()?))
}

/// How far a date moved, in any form that is equal for equal shifts.
fn shift(edit: &Edit) -> Option<String> {
    let numbers = |value: Option<&Value>| {
        Some(
            tag::text(value?)?
                .split(|c: char| !c.is_ascii_digit())
                .filter_map(|part| part.parse().ok())
                .collect::<Vec<i64>>(),
        )
    };
    delta_text(edit).or_else(|| {
        Some(format!(
            "{:?}",
            numbers(edit.old())?.iter().zip(numbers(edit.received())?).map(|(old, new)| new - old).collect::<Vec<_>>()
        ))
    })
}

fn classify_texts(old: &str, new: &str) -> Finding {
    if let Some(note) = words::look_alike(old, new) {
        use unicode_normalization::UnicodeNormalization;
        return finding(
            Category::Changed,
            if old.nfc().eq(new.nfc()) {
                format!("the same text in another Unicode form (NFC or NFD); {note}")
            } else {
                note
            },
        );
    }
    let regions = words::regions(old, new, &mut Aligner::default());
    if let Some((before, after)) = seconds_of_day(old).zip(seconds_of_day(new)) {
        let is_dated = |text: &str| text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
        if before != after && (after - before) % 900 == 0 {
            return finding(
                Category::Environment,
                "a clock time moved by whole quarter hours, as it does under another time zone; pin TZ and the locale for the tests",
            );
        }
        if is_dated(old)
            && (before != after
                || regions.iter().all(|region| old[region.old.clone()].contains(|c: char| c.is_ascii_digit())))
        {
            return date();
        }
    }
    if let Some(rule) = patterns::usual_suspect(old, new) {
        return Finding { rule: Some(rule), ..finding(Category::Volatile, "a temporary path, an address or a port") };
    }
    let is_random = |text: &str, whole: &str| {
        text.len() >= 8
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && text.contains(|c: char| c.is_ascii_digit())
            && text.contains(|c: char| c.is_ascii_alphabetic())
            && !(text == whole && matches!(text.len(), 32 | 40 | 64 | 128))
    };
    if regions.iter().all(|region| is_random(&old[region.old.clone()], old) && is_random(&new[region.new.clone()], new))
    {
        let rule = patterns::infer(vec![old.to_owned()], vec![new.to_owned()])
            .and_then(|rules| rules.into_iter().next())
            .unwrap_or_else(patterns::whole_mask);
        return Finding { rule: Some(rule), ..finding(Category::Volatile, "looks like a random token") };
    }
    real_change()
}
