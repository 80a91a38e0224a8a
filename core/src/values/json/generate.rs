//! Seeded values and edits, for property tests.

use fastrand::Rng;

use crate::values::json::{self, Value};

const KEYS: [&str; 8] = ["id", "name", "price", "rows", "a b", "é", "", "it's"];
const TEXTS: [&str; 7] = ["", "paid", "two words", "two wards", "line\nbreak\n", "\u{200b}", "\"quoted\\"];

pub fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u32(..if depth == 0 { 5 } else { 9 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i32(-3..6).into(),
        3 => json::to_value(&(f64::from(rng.i32(-8..8)) / 4.0)),
        4 => TEXTS[rng.usize(..TEXTS.len())].into(),
        5 | 6 => (0..rng.usize(..8)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..5)).map(|_| (KEYS[rng.usize(..KEYS.len())], value(rng, depth - 1))).collect(),
    }
}

/// Makes one edit somewhere in `target`. It may happen to change nothing.
pub fn edit(rng: &mut Rng, target: &mut Value) {
    match target {
        Value::Array(items) if !items.is_empty() => {
            let at = rng.usize(..items.len());
            match rng.u32(..8) {
                0 => drop(items.remove(at)),
                1 => items.insert(at, value(rng, 1)),
                2 => items.rotate_left(at),
                3 => rng.shuffle(items),
                _ => edit(rng, &mut items[at]),
            }
        }
        Value::Object(object) if !object.is_empty() => {
            let key = object.keys().nth(rng.usize(..object.len())).cloned().unwrap();
            let other = KEYS[rng.usize(..KEYS.len())].to_owned();
            match rng.u32(..7) {
                0 => drop(object.remove(&key)),
                1 => drop(object.insert(other, value(rng, 1))),
                2 => drop(object.remove(&key).map(|moved| object.insert(other, moved))),
                _ => edit(rng, &mut object[&key]),
            }
        }
        _ => *target = value(rng, 1),
    }
}

pub fn edited_pair(rng: &mut Rng) -> (Value, Value) {
    let old = value(rng, 4);
    let mut new = old.clone();
    for _ in 0..rng.u32(1..6) {
        edit(rng, &mut new);
    }
    (old, new)
}
