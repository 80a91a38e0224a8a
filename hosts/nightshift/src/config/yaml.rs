//! Reads YAML key by key, and keeps the line of everything that it objects to.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::RangeBounds;
use std::rc::Rc;
use std::str::FromStr;

use nightshift_text::without_bom;
use saphyr_parser::{Event, Parser, ScalarStyle};

const MOST_LEVELS: usize = 32;

enum Content {
    Null,
    Text(String),
    List(Vec<Rc<Node>>),
    /// Each key with its line.
    Map(Vec<(String, usize, Rc<Node>)>),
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

/// None for a file with nothing in it.
pub fn parse(text: &str) -> Result<Option<Rc<Node>>, String> {
    let (mut open, mut anchors) = (vec![(0, 0, Vec::new())], HashMap::new());
    for event in Parser::new_from_str(without_bom(text)) {
        let (event, span) = event.map_err(|error| format!("line {}: {}", error.marker().line(), error.info()))?;
        let line = span.start.line();
        let (anchor, node) = match event {
            Event::SequenceStart(anchor, ..) | Event::MappingStart(anchor, ..) if open.len() < MOST_LEVELS => {
                open.push((anchor, line, Vec::new()));
                continue;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                return Err(format!("line {line}: it is nested too deeply"));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (anchor, line, items) = open.pop().unwrap_or_default();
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
        open.last_mut().into_iter().for_each(|(.., items)| items.push(node.clone()));
    }
    let mut documents = open.remove(0).2.into_iter().filter(|node| !matches!(node.content, Content::Null));
    let first = documents.next();
    documents.next().map_or(Ok(first), |second| Err(format!("line {}: a second document starts here", second.line)))
}

fn map(items: &[Rc<Node>]) -> Result<Content, String> {
    let (mut entries, mut merged) = (Vec::<(String, _, _)>::new(), Vec::new());
    for pair in items.chunks_exact(2) {
        let (line, Content::Text(key)) = (pair[0].line, &pair[0].content) else {
            return Err(format!(
                "line {}: a key must be text; quote a value that holds braces or a colon",
                pair[0].line
            ));
        };
        match &pair[1].content {
            Content::Map(shared) if key == "<<" => merged.extend(shared),
            _ if entries.iter().any(|entry| entry.0 == *key) => {
                return Err(format!("line {line}: `{key}` is there twice"));
            }
            _ => entries.push((key.clone(), line, pair[1].clone())),
        }
    }
    merged.retain(|shared| entries.iter().all(|entry| entry.0 != shared.0));
    entries.extend(merged.into_iter().cloned());
    Ok(Content::Map(entries))
}

/// A mapping. When it is dropped, it warns of each key that nobody asked for.
pub struct Section<'a> {
    node: Option<&'a Node>,
    path: String,
    asked: RefCell<Vec<String>>,
    notes: &'a Notes,
}

impl<'a> Section<'a> {
    pub fn new(node: Option<&'a Node>, path: String, notes: &'a Notes) -> Self {
        let section = Self { node, path, asked: RefCell::default(), notes };
        if node.is_some_and(|node| !matches!(node.content, Content::Map(_) | Content::Null)) {
            section.refuse("", "must be a mapping of keys to values");
        }
        section
    }

    fn entries(&self) -> &'a [(String, usize, Rc<Node>)] {
        if let Some(Node { content: Content::Map(entries), .. }) = self.node { entries } else { &[] }
    }

    fn full_name(&self, key: &str) -> String {
        format!("{}.{key}", self.path).trim_matches('.').to_owned()
    }

    pub fn refuse(&self, key: &str, problem: impl std::fmt::Display) {
        let line =
            self.entries().iter().find(|entry| entry.0 == key).map(|entry| entry.1).or(self.node.map(|it| it.line));
        let line = line.map(|line| format!(" line {line}:")).unwrap_or_default();
        self.notes.errors.borrow_mut().push(format!("{}:{line} `{}` {problem}", self.notes.file, self.full_name(key)));
    }

    fn get(&self, key: &str) -> Option<&'a Node> {
        self.asked.borrow_mut().push(key.into());
        self.entries().iter().find(|entry| entry.0 == key).map(|entry| &*entry.2)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn keys(&self) -> Vec<&'a str> {
        self.entries().iter().map(|entry| entry.0.as_str()).collect()
    }

    pub fn section(&self, key: &str) -> Self {
        Self::new(self.get(key), self.full_name(key), self.notes)
    }

    pub fn sections(&self, key: &str) -> Vec<Self> {
        let Some(Node { content: Content::List(items), .. }) = self.get(key) else { return Vec::new() };
        let name = |index| format!("{}[{index}]", self.full_name(key));
        items.iter().enumerate().map(|(index, item)| Self::new(Some(item), name(index), self.notes)).collect()
    }

    fn text_of(&self, key: &str, node: &Node) -> Option<String> {
        match &node.content {
            Content::Text(text) => return Some(text.clone()).filter(|text| !text.is_empty()),
            Content::Null => {}
            Content::List(_) | Content::Map(_) => {
                self.refuse(key, "must be text; quote it if it holds `: ` or brackets")
            }
        }
        None
    }

    pub fn text(&self, key: &str) -> Option<String> {
        Some(self.text_of(key, self.get(key)?)?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn required(&self, key: &str) -> String {
        self.text(key).unwrap_or_else(|| {
            self.refuse(key, "is required");
            String::new()
        })
    }

    /// One text counts as a list of one.
    pub fn texts(&self, key: &str) -> Vec<String> {
        match self.get(key) {
            Some(Node { content: Content::List(items), .. }) => {
                items.iter().filter_map(|it| self.text_of(key, it)).collect()
            }
            node => node.and_then(|node| self.text_of(key, node)).into_iter().collect(),
        }
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        match self.text(key)?.to_lowercase().as_str() {
            "true" | "yes" | "on" => return Some(true),
            "false" | "no" | "off" => return Some(false),
            other => self.refuse(key, format!("must be true or false, not `{other}`")),
        }
        None
    }

    pub fn number<T: FromStr + PartialOrd>(
        &self,
        key: &str,
        range: impl RangeBounds<T> + std::fmt::Debug,
    ) -> Option<T> {
        let text = self.text(key)?;
        let number = text.replace('_', "").parse().ok().filter(|number| range.contains(number));
        if number.is_none() {
            let range = format!("{range:?}").replace("..=", " to ").replace("..", " up");
            self.refuse(key, format!("must be a number from {range}, not `{text}`"));
        }
        number
    }
}

impl Drop for Section<'_> {
    fn drop(&mut self) {
        let asked = self.asked.borrow();
        for (key, line, _) in self.entries().iter().filter(|entry| !asked.contains(&entry.0)) {
            let nearest = nearest(key, asked.iter().map(String::as_str));
            let (file, key) = (&self.notes.file, self.full_name(key));
            let warning =
                format!("{file}: line {line}: `{key}` is not a key here, and is ignored; the nearest is `{nearest}`");
            self.notes.warnings.borrow_mut().push(warning);
        }
    }
}

pub fn nearest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> &'k str {
    known.into_iter().min_by_key(|known| strsim::damerau_levenshtein(&word.to_lowercase(), known)).unwrap_or_default()
}
