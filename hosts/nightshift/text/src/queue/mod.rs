//! The tasks of a night, from markdown or from a feature list.

mod features;
mod markdown;

use std::collections::{BTreeMap, BTreeSet};

use crate::Outcome;

#[derive(Clone, Default)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub category: String,
    /// All that the queue says of it, for the agents.
    pub text: String,
    pub criteria: Vec<String>,
    pub dependencies: Vec<String>,
    /// Names or globs.
    pub changes_behaviors: Vec<String>,
    pub changes_tests: Vec<String>,
    /// It fails on any input for which the code gives another result than before.
    pub keeps_behavior: bool,
    pub is_done: bool,
    pub is_skipped: bool,
    /// Where its mark goes: the offset of its box, or its position in the list.
    place: usize,
}

pub struct Queue {
    /// In the order in which they are taken.
    pub tasks: Vec<Task>,
    text: String,
    is_markdown: bool,
}

impl Task {
    pub fn is_pending(&self) -> bool {
        !self.is_done && !self.is_skipped
    }

    /// Fills in the placeholders of a command.
    pub fn expand(&self, line: &str) -> String {
        let lower = self.id.to_lowercase();
        let line = line.replace("{task_id}", &self.id).replace("{task_id_lower}", &lower);
        line.replace("{task_id_slug}", &lower.replace('-', "_")).replace("{task_id_compact}", &lower.replace('-', ""))
    }
}

impl Queue {
    pub fn parse(text: String, is_markdown: bool) -> Outcome<Self> {
        let tasks = if is_markdown { markdown::parse(&text) } else { features::parse(&text) }?;
        check(&tasks).map(|()| Self { tasks, text, is_markdown })
    }

    pub fn find(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id.eq_ignore_ascii_case(id))
    }

    /// The dependencies of `task` that are not done.
    pub fn awaited<'t>(&self, task: &'t Task) -> Vec<&'t str> {
        task.dependencies.iter().filter(|id| self.find(id).is_none_or(|it| !it.is_done)).map(String::as_str).collect()
    }

    pub fn ready(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(|task| task.is_pending() && self.awaited(task).is_empty())
    }

    /// The file's text with one task marked as done or as skipped. Markdown has no mark for a skip.
    pub fn marked(&self, id: &str, is_done: bool) -> String {
        match self.find(id) {
            Some(task) if !self.is_markdown => features::marked(&self.text, task.place, is_done),
            Some(task) if is_done && !task.is_done => {
                [&self.text[..task.place], "x", &self.text[task.place + 1..]].concat()
            }
            _ => self.text.clone(),
        }
    }
}

fn check(tasks: &[Task]) -> Outcome<()> {
    let mut waiting = BTreeMap::new();
    for task in tasks {
        // Ids name folders, and some file systems ignore case.
        if waiting.insert(task.id.to_uppercase(), &task.dependencies).is_some() {
            return Err(format!("the id {} is there twice", task.id));
        }
    }
    for task in tasks {
        if task.keeps_behavior && !task.changes_behaviors.is_empty() {
            return Err(format!("{} must keep behavior, and also names behaviors that it changes", task.id));
        }
        if let Some(unknown) = task.dependencies.iter().find(|id| !waiting.contains_key(&id.to_uppercase())) {
            return Err(format!("{} depends on `{unknown}`, which is not the id of a task", task.id));
        }
    }
    while !waiting.is_empty() {
        let is_free = |needs: &[String]| needs.iter().all(|id| !waiting.contains_key(&id.to_uppercase()));
        let free: BTreeSet<_> = waiting.iter().filter(|(_, needs)| is_free(needs)).map(|(id, _)| id.clone()).collect();
        if free.is_empty() {
            return Err(format!(
                "the dependencies form a cycle, among: {}",
                waiting.into_keys().collect::<Vec<_>>().join(", ")
            ));
        }
        waiting.retain(|id, _| !free.contains(id));
    }
    if tasks.is_empty() { Err("it has no tasks".into()) } else { Ok(()) }
}
