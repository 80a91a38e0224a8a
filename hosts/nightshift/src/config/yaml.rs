//! YAML as a tree that knows its lines.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

use nightshift_text::without_bom;
use saphyr_parser::{Event, Parser, ScalarStyle};

const MOST_LEVELS: usize = 32;

pub enum Content {
    Null,
    Text(String),
    List(Vec<Rc<Node>>),
    Map(Vec<Entry>),
}

#[derive(Clone)]
pub struct Entry {
    key: String,
    line: usize,
    value: Rc<Node>,
}

/// A list or a mapping whose end has not come yet.
#[derive(Default)]
struct Unclosed {
    anchor: usize,
    line: usize,
    items: Vec<Rc<Node>>,
}

pub struct Node {
    line: usize,
    content: Content,
}

/// What was wrong with one file.
#[derive(Default)]
pub struct Notes {
    pub file: String,
    pub errors: RefCell<Vec<String>>,
    pub warnings: RefCell<Vec<String>>,
}

fn syntax_error(text: &str, line: usize, problem: &str) -> String {
    let has_second_colon = text.lines().nth(line.saturating_sub(1)).is_some_and(|it| it.matches(": ").count() > 1);
    let hint = if has_second_colon { "; put a value that holds `: ` in quotes" } else { "" };
    format!("line {line}: {problem}{hint}")
}

/// None for a file with nothing in it.
pub fn parse(text: &str) -> Result<Option<Rc<Node>>, String> {
    let (mut open, mut anchors) = (vec![Unclosed::default()], HashMap::new());
    for event in Parser::new_from_str(without_bom(text)) {
        let (event, span) = event.map_err(|error| syntax_error(text, error.marker().line(), error.info()))?;
        let line = span.start.line();
        let (anchor, node) = match event {
            Event::SequenceStart(anchor, ..) | Event::MappingStart(anchor, ..) if open.len() < MOST_LEVELS => {
                open.push(Unclosed { anchor, line, items: Vec::new() });
                continue;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                return Err(format!("line {line}: it is nested too deeply"));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Unclosed { anchor, line, items } = open.pop().unwrap_or_default();
                let content = if event == Event::MappingEnd { map(&items)? } else { Content::List(items) };
                (anchor, Rc::new(Node { line, content }))
            }
            Event::Scalar(text, style, anchor, ..) => {
                let is_null = style == ScalarStyle::Plain && matches!(text.to_lowercase().as_str(), "" | "~" | "null");
                (
                    anchor,
                    Rc::new(Node { line, content: if is_null { Content::Null } else { Content::Text(text.into()) } }),
                )
            }
            Event::Alias(anchor) => {
                (0, anchors.get(&anchor).cloned().ok_or(format!("line {line}: this alias holds itself"))?)
            }
            _ => continue,
        };
        anchors.insert(anchor, node.clone());
        if let Some(parent) = open.last_mut() {
            parent.items.push(node);
        }
    }
    let mut documents = open.remove(0).items.into_iter().filter(|node| !matches!(node.content, Content::Null));
    let first = documents.next();
    documents.next().map_or(Ok(first), |second| Err(format!("line {}: a second document starts here", second.line)))
}

fn map(items: &[Rc<Node>]) -> Result<Content, String> {
    let (mut entries, mut merged) = (Vec::<Entry>::new(), Vec::new());
    for pair in items.chunks_exact(2) {
        let (line, Content::Text(key)) = (pair[0].line, &pair[0].content) else {
            return Err(format!(
                "line {}: a key must be text; quote a value that holds braces or a colon",
                pair[0].line
            ));
        };
        match &pair[1].content {
            Content::Map(shared) if key == "<<" => merged.extend(shared),
            _ if entries.iter().any(|entry| entry.key == *key) => {
                return Err(format!("line {line}: `{key}` is there twice"));
            }
            _ => entries.push(Entry { key: key.clone(), line, value: pair[1].clone() }),
        }
    }
    merged.retain(|shared| entries.iter().all(|entry| entry.key != shared.key));
    entries.extend(merged.into_iter().cloned());
    Ok(Content::Map(entries))
}

/// A place in the file, for the messages about it. It may be a key that the file does not have.
pub struct Section<'a> {
    node: Option<&'a Node>,
    path: String,
    notes: &'a Notes,
}

impl<'a> Section<'a> {
    pub fn top(node: Option<&'a Node>, notes: &'a Notes) -> Self {
        Self { node, path: String::new(), notes }
    }

    pub fn content(&self) -> &'a Content {
        self.node.map_or(&Content::Null, |node| &node.content)
    }

    fn entries(&self) -> &'a [Entry] {
        if let Content::Map(entries) = self.content() { entries } else { &[] }
    }

    fn entry(&self, key: &str) -> Option<&'a Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    fn full_name(&self, key: &str) -> String {
        format!("{}.{key}", self.path).trim_matches('.').to_owned()
    }

    fn message(&self, key: &str, problem: impl Display) -> String {
        let line = self.entry(key).map(|entry| entry.line).or(self.node.map(|node| node.line));
        let line = line.map(|line| format!(" line {line}:")).unwrap_or_default();
        format!("{}:{line} `{}` {problem}", self.notes.file, self.full_name(key))
    }

    pub fn refuse(&self, key: &str, problem: impl Display) {
        self.notes.errors.borrow_mut().push(self.message(key, problem));
    }

    pub fn ignore(&self, key: &str, nearest: &str) {
        let problem = format!("is not a key here, and is ignored; the nearest is `{nearest}`");
        self.notes.warnings.borrow_mut().push(self.message(key, problem));
    }

    pub fn require(&self, key: &str) {
        if self.text(key).is_none() {
            self.refuse(key, "is required");
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.entry(key).is_some()
    }

    pub fn keys(&self) -> Vec<&'a str> {
        self.entries().iter().map(|entry| entry.key.as_str()).collect()
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        let Content::Text(text) = self.section(key).content() else { return None };
        Some(text.trim()).filter(|text| !text.is_empty())
    }

    pub fn section(&self, key: &str) -> Self {
        Self { node: self.entry(key).map(|entry| &*entry.value), path: self.full_name(key), notes: self.notes }
    }

    pub fn items(&self) -> Vec<Self> {
        let Content::List(items) = self.content() else { return Vec::new() };
        let place = |(index, item): (usize, &'a Rc<Node>)| Self {
            node: Some(item),
            path: format!("{}[{index}]", self.path),
            notes: self.notes,
        };
        items.iter().enumerate().map(place).collect()
    }
}
