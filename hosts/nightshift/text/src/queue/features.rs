//! Feature lists: a plain array, with or without ids, or Ralph's `userStories`.

use serde_json::Value;

use super::Task;
use crate::without_bom;

const STORIES: &str = "userStories";

pub fn parse(text: &str) -> Result<Vec<Task>, String> {
    let list: Value = serde_json::from_str(without_bom(text)).map_err(|error| format!("it is not JSON: {error}"))?;
    let items =
        list.as_array().or(list[STORIES].as_array()).ok_or("it must be an array of features, or have `userStories`")?;
    let read =
        |(place, item)| read_one(place, item).map_err(|problem| format!("feature {} of the list {problem}", place + 1));
    let mut tasks = items.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
    if list.is_object() {
        if let Some(place) = items.iter().position(|item| !matches!(item["priority"], Value::Null | Value::Number(_))) {
            return Err(format!("feature {} of the list must have a number, with no quotes, in `priority`", place + 1));
        }
        let priority = |task: &Task| items[task.place]["priority"].as_f64().unwrap_or(f64::MAX);
        tasks.sort_by(|a, b| priority(a).total_cmp(&priority(b)));
    }
    Ok(tasks)
}

fn read_one(place: usize, item: &Value) -> Result<Task, String> {
    let text = |key: &str| item[key].as_str().map(str::trim).filter(|text| !text.is_empty());
    let texts = |key: &str| match &item[key] {
        Value::Null => Ok(Vec::new()),
        Value::String(one) => Ok(vec![one.clone()]),
        other => serde_json::from_value::<Vec<String>>(other.clone()).map_err(|_| format!("must have text in `{key}`")),
    };
    let flag = |key: &str| match item[key] {
        Value::Null => Ok(false),
        Value::Bool(flag) => Ok(flag),
        _ => Err(format!("must have true or false, with no quotes, in `{key}`")),
    };
    let title = text("title").or(text("description")).ok_or("has no `description`")?;
    let id = match &item["id"] {
        Value::Null => (place + 1).to_string(),
        Value::String(id) => id.clone(),
        other => other.to_string(),
    };
    if !id.starts_with(|c: char| c.is_ascii_alphanumeric())
        || !id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    {
        return Err(format!("has the id {id:?}; use a number, or letters, digits and hyphens"));
    }
    let criteria = [texts("verify")?, texts("steps")?, texts("acceptanceCriteria")?].concat();
    let mut about = format!("id: {id}\n");
    for key in ["category", "title", "description", "notes"] {
        about.extend(text(key).map(|value| format!("{key}: {value}\n")));
    }
    about.extend(criteria.iter().map(|criterion| format!("verify: {criterion}\n")));
    let (changes_behaviors, changes_tests) = (texts("changes_behaviors")?, texts("changes_tests")?);
    about.extend(changes_behaviors.iter().map(|name| format!("may change the behavior: {name}\n")));
    about.extend(changes_tests.iter().map(|path| format!("may change the test: {path}\n")));
    let keeps_behavior = flag("keeps_behavior")? || flag("keeps_behaviour")?;
    if keeps_behavior {
        about += "must not change behavior: for every input, the code must give what it gave before\n";
    }
    Ok(Task {
        id,
        title: title.into(),
        category: text("category").unwrap_or_default().into(),
        text: about,
        criteria,
        dependencies: Vec::new(),
        changes_behaviors,
        changes_tests,
        keeps_behavior,
        is_done: flag("passes")?,
        is_skipped: flag("skipped")?,
        place,
    })
}

/// `text` is one that `parse` has accepted.
pub fn marked(text: &str, place: usize, passes: bool) -> String {
    let mut list: Value = serde_json::from_str(without_bom(text)).unwrap_or_default();
    let items = if list.is_array() { &mut list } else { &mut list[STORIES] };
    items[place][if passes { "passes" } else { "skipped" }] = true.into();
    format!("{list:#}\n")
}
