//! Reads a committed JSON file in any form that an editor or a merge leaves it in.

use crate::base::error::{Error, Result};
use crate::base::text::decode;
use crate::values::json::{self, Value};

/// What a file holds, and the other side if it holds a merge conflict.
pub fn parse_sides<T>(
    path: &str,
    bytes: &[u8],
    convert: impl Fn(Value) -> std::result::Result<T, String>,
) -> Result<(T, Option<T>)> {
    let corrupt = |problem| Error::corrupt_store(path, problem);
    let text = decode(bytes).map_err(corrupt)?;
    match json::parse(text) {
        Ok(value) => Ok((convert(value).map_err(corrupt)?, None)),
        Err(problem) => {
            let [ours, theirs] = conflict_sides(text).ok_or_else(|| corrupt(problem.to_string()))?;
            let side =
                |text: &str| json::parse(text).ok().and_then(|value| convert(value).ok()).ok_or_else(|| conflict(path));
            Ok((side(&ours)?, Some(side(&theirs)?)))
        }
    }
}

/// For files whose conflicts only a person can resolve.
pub fn parse<T>(path: &str, bytes: &[u8], convert: impl Fn(Value) -> std::result::Result<T, String>) -> Result<T> {
    match parse_sides(path, bytes, convert)? {
        (content, None) => Ok(content),
        (_, Some(_)) => Err(conflict(path)),
    }
}

pub fn conflict(path: &str) -> Error {
    Error::corrupt_store(path, "holds a git merge conflict")
        .hint("keep one side with `git checkout --ours` or `--theirs` on that file, then run `nightward run`")
}

fn conflict_sides(text: &str) -> Option<[String; 2]> {
    let mut sides = [String::new(), String::new()];
    let mut within = [true, true];
    let mut found = false;
    for line in text.split_inclusive('\n') {
        match line.as_bytes().first_chunk() {
            Some(b"<<<<<<<") => (within, found) = ([true, false], true),
            Some(b"|||||||") => within = [false, false],
            Some(b"=======") => within = [false, true],
            Some(b">>>>>>>") => within = [true, true],
            _ => {
                for (side, _) in sides.iter_mut().zip(within).filter(|(_, within)| *within) {
                    side.push_str(line);
                }
            }
        }
    }
    found.then_some(sides)
}
