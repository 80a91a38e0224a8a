//! Words a result for an agent, and keeps it within what a client will pass on.

use serde_json::{Map, Value};

/// A token is at least one byte, so even text that no tokenizer knows stays under 25,000 of them.
const MOST_BYTES: usize = 24_000;
/// A page is escaped once more as JSON.
const PAGE_BYTES: usize = 11_000;
const MOST_TEXT_CHARS: usize = 300;
const MOST_ANSWER_CHARS: usize = 2_500;
const MOST_CHANGES_AFTER_ANSWER: usize = 10;

pub fn next_step(status: &Value) -> &'static str {
    let any = |is: fn(&Value) -> bool| status["changes"].as_array().is_some_and(|changes| changes.iter().any(is));
    match status["boundary"].as_str() {
        Some("intact") if status["narrowed"] == true => {
            "Nothing has moved, but only some of the tests were run. Call nightward_run with no `path` before you finish."
        }
        Some("intact") if has_unreached(status) => {
            "Nothing has moved, but no capture ran the lines in `unreached`, so they are unchecked. Capture a behavior that \
             runs them, or call nightward_compare. Otherwise tell the user."
        }
        Some("intact") => "Nothing has moved. The gate is open.",
        Some("breached") if any(|change| change["rejected"] == true) => {
            "A person has rejected some of these values. Fix the code so that they no longer occur, then call nightward_run again."
        }
        Some("breached") => {
            "Fix the code where you did not mean to change it, then call nightward_run again. For changes that you meant, \
             stop and ask a person to look at them."
        }
        Some("incomplete") => "Fix the code or the tests named in `incomplete_because`, then call nightward_run again.",
        Some("partial") => {
            "Call nightward_run again with no `path`. If tests are still skipped or left out, stop and ask a person."
        }
        _ => "There is no verdict for the code as it is now. Call nightward_run again.",
    }
}

pub fn has_unreached(status: &Value) -> bool {
    status["unreached"].as_array().is_some_and(|lines| !lines.is_empty())
}

pub fn cut(text: &str, chars: usize) -> String {
    text.char_indices().nth(chars).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// Puts `answer` first. It tells what moved, so the list of changes is folded.
pub fn lead_with(answer: String, mut status: Value) -> Value {
    let mut left_out = Map::new();
    shorten(&mut status["changes"], "changes", MOST_CHANGES_AFTER_ANSWER, &mut left_out);
    let mut result = Map::from_iter([("answer".to_owned(), cut(&answer, MOST_ANSWER_CHARS).into())]);
    result.extend(status.as_object_mut().map(std::mem::take).unwrap_or_default());
    fit_after(&result.into(), &left_out)
}

/// Shortens lists until the result fits, and counts what is missing under `left_out`.
pub fn fit(result: Value) -> Value {
    fit_after(&result, &Map::new())
}

fn fit_after(result: &Value, already_left_out: &Map<String, Value>) -> Value {
    let mut most = 256;
    loop {
        let (mut shortened, mut left_out) = (result.clone(), already_left_out.clone());
        shorten(&mut shortened, "", most, &mut left_out);
        shortened["left_out"] = left_out.into();
        if most == 0 || format!("{shortened:#}").len() <= MOST_BYTES {
            return shortened;
        }
        most = most * 2 / 3;
    }
}

fn shorten(value: &mut Value, path: &str, most: usize, left_out: &mut Map<String, Value>) {
    let mut note = |path: &str, count: usize| {
        let sum = left_out.get(path).and_then(Value::as_u64).unwrap_or_default() + count as u64;
        left_out.extend((count > 0).then(|| (path.to_owned(), sum.into())));
    };
    match value {
        Value::Array(items) => {
            note(path, items.len().saturating_sub(most));
            items.truncate(most);
            items.iter_mut().for_each(|item| shorten(item, path, most, left_out));
        }
        // These two are keyed by the names of behaviors.
        Value::Object(entries) if matches!(path, "renames" | "env_mismatch.behaviors") => {
            note(path, entries.len().saturating_sub(most));
            *entries = std::mem::take(entries).into_iter().take(most).collect();
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                shorten(field, format!("{path}.{key}").trim_start_matches('.'), most, left_out);
            }
        }
        Value::String(text) if most < 8 && path.contains('.') && text.chars().count() > MOST_TEXT_CHARS => {
            note(&format!("{path} (characters)"), text.chars().count() - MOST_TEXT_CHARS);
            *text = cut(text, MOST_TEXT_CHARS);
        }
        _ => {}
    }
}

/// At least one page. A line that is longer than a page goes on in the next.
pub fn paginate(lines: &[String]) -> Vec<String> {
    let text = lines.join("\n");
    let (mut rest, mut pages) = (text.trim_start_matches('\n'), Vec::new());
    while rest.len() > PAGE_BYTES {
        let room = &rest[..rest.floor_char_boundary(PAGE_BYTES)];
        let (page, after) = rest.split_at(room.rfind('\n').map_or(room.len(), |end| end + 1));
        pages.push(page.to_owned());
        rest = after;
    }
    pages.push(if text.is_empty() { "nothing has moved".into() } else { rest.into() });
    pages
}
