//! The task file: a checkbox with an id for each task, and labelled sections below it.

use std::sync::LazyLock;

use regex::Regex;

use super::Task;
use crate::{pattern, without_bom};

static BOX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\x{feff}?\s*(?:[-*+]|[0-9]+[.)])\s*\[([ xX])\]\s*(.*)"));
static NEAR_BOX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[\W0-9]*\[[^\]]{0,2}\]\s*[*_`]*[A-Za-z]+-[0-9]+[*_`]*\s*:"));
static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[*_`]*([A-Za-z]+-[0-9]+)[*_`]*\s*:[*_]*\s*(\S.*)"));
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:#+\s*)?[*_]*([A-Za-z][A-Za-z ]*?)\s*[*_]*\s*:[*_]*\s*(.*)"));
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#+\s+[*_]*(.*?)[*_]*$"));
static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+•]|[0-9]+[.)])\s+(.*)"));
static KEEPS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(?:#+|[-*+•])?\s*[*_]*keeps?[\s_]+behaviou?rs?[*_\s]*(?::|$)[*_\s]*(.*)"));

const CRITERIA: &str = "acceptance criteria";

pub fn parse(text: &str) -> Result<Vec<Task>, String> {
    let (mut tasks, mut label, mut offset, mut is_in_fence) = (Vec::<Task>::new(), String::new(), 0, false);
    let mut is_in_comment = false;
    for (number, raw) in (1..).zip(text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' })) {
        let line = without_bom(raw).trim();
        is_in_comment |= !is_in_fence && line.starts_with("<!--");
        if is_in_comment {
            (is_in_comment, offset) = (!line.contains("-->"), offset + raw.len());
            continue;
        }
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        is_in_fence ^= is_fence;
        if let Some(found) = BOX.captures(raw).filter(|_| !is_in_fence) {
            let header = HEADER.captures(found[2].trim()).ok_or_else(|| {
                format!("line {number}: a checkbox must start a task, as in `- [ ] LED-2: A title`; use plain bullets elsewhere")
            })?;
            tasks.push(Task {
                id: header[1].into(),
                title: header[2].trim_end_matches("**").into(),
                is_done: &found[1] != " ",
                place: offset + found.get(1).map_or(0, |mark| mark.start()),
                ..Task::default()
            });
            label.clear();
        } else if !is_in_fence && NEAR_BOX.is_match(line) {
            return Err(format!("line {number}: a task must start with `- [ ]` or `- [x]`"));
        } else if let Some(task) = tasks.last_mut().filter(|_| !is_in_fence && !is_fence) {
            match KEEPS.captures(line) {
                Some(found) => {
                    task.keeps_behavior = yes_or_no(&found[1])
                        .ok_or_else(|| format!("line {number}: `Keeps Behavior:` must be followed by yes or no"))?;
                }
                None => read_line(task, &mut label, line),
            }
        }
        if let Some(task) = tasks.last_mut() {
            task.text.extend([without_bom(raw).trim_end(), "\n"]);
        }
        offset += raw.len();
    }
    if is_in_fence || is_in_comment {
        return Err("a code fence or a comment is never closed, so tasks may be hidden in it".into());
    }
    match tasks.iter().find(|task| task.criteria.is_empty()) {
        Some(task) => Err(format!("{} has no bullets under `Acceptance Criteria:`", task.id)),
        None => Ok(tasks),
    }
}

/// The label by itself says yes.
fn yes_or_no(text: &str) -> Option<bool> {
    match text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase().as_str() {
        "" | "yes" | "true" => Some(true),
        "no" | "false" => Some(false),
        _ => None,
    }
}

fn list_of<'t>(task: &'t mut Task, label: &str) -> Option<&'t mut Vec<String>> {
    match label {
        CRITERIA => Some(&mut task.criteria),
        "dependencies" | "dependency" | "depends on" => Some(&mut task.dependencies),
        "changes behaviors" | "changes behaviours" => Some(&mut task.changes_behaviors),
        "changes tests" => Some(&mut task.changes_tests),
        _ => None,
    }
}

fn read_line(task: &mut Task, label: &mut String, line: &str) {
    let tidy = |name: &str| name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    // A label that we know may be a bullet, or lack its colon.
    let bare = BULLET.captures(line).and_then(|bullet| bullet.get(1)).map_or(line, |text| text.as_str());
    let (name, rest) = bare.split_once(':').unwrap_or((bare, ""));
    let name = tidy(name.trim_matches(['*', '_']));
    let spelled = format!("{name}:{}", rest.strip_prefix("**").unwrap_or(rest));
    let line = if list_of(task, &name).is_some() { &spelled } else { line };
    let labelled =
        LABEL.captures(line).filter(|found| found[2].is_empty() || list_of(task, &tidy(&found[1])).is_some());
    let items: Vec<String> = if let Some(bullet) = BULLET.captures(line) {
        vec![bullet[1].into()]
    } else if let Some(found) = labelled {
        *label = tidy(&found[1]);
        found[2].split(|c| c == ',' && label != CRITERIA).map(str::to_owned).collect()
    } else if let Some(heading) = HEADING.captures(line) {
        *label = tidy(&heading[1]);
        Vec::new()
    } else if let Some(last) = task.criteria.last_mut().filter(|_| label == CRITERIA && !line.is_empty()) {
        *last = format!("{last} {line}");
        Vec::new()
    } else {
        // A dependency with no bullet must not be lost.
        let is_dependency = label.starts_with("depend") && line.contains(char::is_alphanumeric) && !line.contains(':');
        Vec::from_iter(is_dependency.then(|| line.into()))
    };
    let items = items.iter().map(|item| if label == CRITERIA { item.trim() } else { item.trim().trim_matches('`') });
    let items = items.filter(|item| !matches!(item.trim_end_matches('.').to_lowercase().as_str(), "" | "none" | "n/a"));
    if let Some(list) = list_of(task, label) {
        list.extend(items.map(str::to_owned));
    }
}
