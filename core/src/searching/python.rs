//! Writes a program as Python. The worker, the reader and the kept test get the same statements.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::program::{Program, Step};
use crate::base::text::is_invisible;
use crate::evidence::calls::node::{Kind, Node};

const INDENT: &str = "    ";
/// A value that is used once, by the next step, is written in its place if it is no longer than this.
const INLINE_CHARS: usize = 90;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The last line returns its value, and marks the objects that it may change.
    Run,
    Read,
}

pub struct Source {
    pub imports: Vec<String>,
    pub lines: Vec<String>,
}

impl Source {
    pub fn of(program: &Program, purpose: Purpose) -> Self {
        let mut writer = Writer::new(program);
        for (position, step) in program.steps.iter().enumerate() {
            match program.steps.get(position + 1) {
                Some(next) => writer.step(step, next),
                None => writer.last_step(&step.node, purpose),
            }
        }
        Self { imports: writer.imports.into_values().map(|(line, _)| line).collect(), lines: writer.lines }
    }

    /// Its imports come first, from line 2.
    pub fn function(&self, name: &str) -> String {
        let mut text = format!("def {name}(watch):\n");
        for line in self.imports.iter().chain(&self.lines) {
            let _ = writeln!(text, "{}{line}", if line.is_empty() { "" } else { INDENT });
        }
        text
    }
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    /// By the text of its node: the statement, and what the code then calls it.
    imports: BTreeMap<String, (String, String)>,
    taken_names: BTreeSet<String>,
    /// What stands for each step: a variable, or its expression.
    values: BTreeMap<usize, String>,
    uses: BTreeMap<usize, usize>,
    open_blocks: Vec<usize>,
}

impl Writer {
    fn new(program: &Program) -> Self {
        let mut writer = Self::default();
        writer.taken_names.extend(["watch", "nightward"].map(String::from));
        program.walk(&mut |node| match node.kind {
            Kind::Step => *writer.uses.entry(node.step().unwrap_or_default()).or_default() += 1,
            Kind::Name => _ = writer.taken_names.insert(node.text.clone()),
            Kind::Import if !node.text.contains(':') => {
                writer.taken_names.extend(node.text.split('.').next().map(String::from));
            }
            _ => {}
        });
        program.walk(&mut |node| {
            if node.kind == Kind::Import && !writer.imports.contains_key(&node.text) {
                let import = writer.import(&node.text);
                writer.imports.insert(node.text.clone(), import);
            }
        });
        program.walk(&mut |node| {
            if matches!(node.kind, Kind::Source | Kind::Definition) {
                writer.taken_names.extend(node.parts.iter().map(|part| part.text.clone()));
            }
        });
        writer
    }

    fn import(&mut self, text: &str) -> (String, String) {
        let Some((module, name)) = text.split_once(':') else { return (format!("import {text}"), text.into()) };
        match self.free_name(name) {
            alias if alias == name => (format!("from {module} import {name}"), alias),
            alias => (format!("from {module} import {name} as {alias}"), alias),
        }
    }

    fn free_name(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let mut names = [wanted.to_owned()].into_iter().chain(numbered);
        names.find(|name| self.taken_names.insert(name.clone())).unwrap_or_default()
    }

    fn line(&mut self, text: &str) {
        self.lines.push(format!("{}{text}", INDENT.repeat(self.open_blocks.len())));
    }

    fn step(&mut self, Step { id, node }: &Step, next: &Step) {
        let uses = self.uses.get(id).copied().unwrap_or_default();
        match node.kind {
            Kind::End => self.end_block(node),
            Kind::Definition => {
                self.bind(&node.parts[1..]);
                node.text.lines().for_each(|line| self.line(line));
                self.values.insert(*id, node.parts[0].text.clone());
            }
            Kind::With => {
                let manager = self.expression(&node.parts[0]);
                let name = if uses == 0 { String::new() } else { format!(" as {}", self.variable(*id, node)) };
                self.line(&format!("with {manager}{name}:"));
                self.open_blocks.push(*id);
            }
            _ => {
                let text = self.expression(node);
                let is_used_next = next.node.steps_used().contains(id) && next.node.kind != Kind::Definition;
                if uses == 0 {
                    self.line(&text);
                } else if uses == 1 && is_used_next && text.len() <= INLINE_CHARS {
                    self.values.insert(*id, if needs_brackets(node) { format!("({text})") } else { text });
                } else {
                    let name = self.variable(*id, node);
                    self.line(&format!("{name} = {text}"));
                }
            }
        }
    }

    fn end_block(&mut self, end: &Node) {
        let Some(depth) = self.open_blocks.iter().position(|&open| Some(open) == end.step()) else { return };
        if self.lines.last().is_some_and(|line| line.ends_with(':')) {
            self.line("pass");
        }
        self.open_blocks.truncate(depth);
    }

    fn variable(&mut self, id: usize, node: &Node) -> String {
        let made_by = node.last_name();
        let is_class = node.kind != Kind::Attribute && made_by.starts_with(|c: char| c.is_ascii_uppercase());
        let last_word = made_by.rfind(|c: char| c.is_ascii_uppercase()).map_or("", |at| &made_by[at..]);
        let is_usable = is_class && last_word.len() > 1 && !RESERVED.contains(&last_word.to_lowercase().as_str());
        let name = self.free_name(&if is_usable { last_word.to_lowercase() } else { "value".into() });
        self.values.insert(id, name.clone());
        name
    }

    fn last_step(&mut self, node: &Node, purpose: Purpose) {
        if purpose == Purpose::Read {
            let text = self.expression(node);
            return self.line(&text);
        }
        let mut node = node.clone();
        mark_watched(&mut node);
        let text = self.expression(&node);
        let is_statement = matches!(node.kind, Kind::Assign | Kind::Delete);
        self.line(&if is_statement { text } else { format!("return {text}") });
    }

    /// Gives the source of a test's own function the names that it needs.
    fn bind(&mut self, names: &[Node]) {
        for name in names.iter().filter(|name| name.kind == Kind::Keyword) {
            let value = self.expression(&name.parts[0]);
            if value != name.text {
                self.line(&format!("{} = {value}", name.text));
            }
        }
    }

    fn list(&mut self, nodes: &[Node]) -> String {
        nodes.iter().map(|node| self.expression(node)).collect::<Vec<_>>().join(", ")
    }

    fn operand(&mut self, node: &Node) -> String {
        let text = self.expression(node);
        if needs_brackets(node) { format!("({text})") } else { text }
    }

    fn expression(&mut self, node: &Node) -> String {
        let Node { kind, text, parts } = node;
        match kind {
            Kind::None | Kind::End | Kind::With | Kind::Definition => "None".into(),
            Kind::Float if text.ends_with("inf") || text.ends_with("nan") => format!("float('{text}')"),
            Kind::Bool | Kind::Int | Kind::Float | Kind::Name => text.clone(),
            Kind::Str => quoted(text, false),
            Kind::Bytes => format!("b{}", quoted(text, true)),
            Kind::List => format!("[{}]", self.list(parts)),
            Kind::Tuple => format!("({}{})", self.list(parts), if parts.len() == 1 { "," } else { "" }),
            Kind::Set if parts.is_empty() => "set()".into(),
            Kind::Set => format!("{{{}}}", self.list(parts)),
            Kind::Dict => {
                let pair = |pair: &[Node]| format!("{}: {}", self.expression(&pair[0]), self.expression(&pair[1]));
                format!("{{{}}}", parts.chunks(2).map(pair).collect::<Vec<_>>().join(", "))
            }
            Kind::Import => self.imports[text].1.clone(),
            Kind::Step => node.step().and_then(|id| self.values.get(&id)).map_or("None".into(), String::clone),
            Kind::Attribute if parts[0].kind == Kind::Int => format!("({}).{text}", parts[0].text),
            Kind::Attribute => format!("{}.{text}", self.operand(&parts[0])),
            Kind::Index if parts[1].kind == Kind::Slice => {
                let bound =
                    |bound: &Node| if bound.kind == Kind::None { String::new() } else { self.expression(bound) };
                let bounds = parts[1].parts.iter().map(bound).collect::<Vec<_>>().join(":");
                format!("{}[{}]", self.operand(&parts[0]), bounds.strip_suffix(':').unwrap_or(&bounds))
            }
            Kind::Index => format!("{}[{}]", self.operand(&parts[0]), self.expression(&parts[1])),
            Kind::Slice => format!("slice({})", self.list(parts)),
            Kind::Operator if parts.len() == 2 => {
                format!("{} {text} {}", self.operand(&parts[0]), self.operand(&parts[1]))
            }
            Kind::Operator => format!("{text}{}{}", if text == "not" { " " } else { "" }, self.operand(&parts[0])),
            Kind::Call => format!("{}({})", self.operand(&parts[0]), self.list(&parts[1..])),
            Kind::Keyword if is_identifier(text) => format!("{text}={}", self.expression(&parts[0])),
            Kind::Keyword => format!("**{{{}: {}}}", quoted(text, false), self.expression(&parts[0])),
            Kind::Source => {
                self.bind(parts);
                text.clone()
            }
            Kind::Assign => format!("{} = {}", self.expression(&parts[0]), self.expression(&parts[1])),
            Kind::Delete => format!("del {}", self.expression(&parts[0])),
        }
    }
}

#[rustfmt::skip]
const RESERVED: [&str; 35] = [
    "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif", "else", "except",
    "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise",
    "return", "try", "while", "with", "yield", "None", "True", "False",
];

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !RESERVED.contains(&text)
}

fn needs_brackets(node: &Node) -> bool {
    matches!(node.kind, Kind::Operator | Kind::Source)
}

/// The object that a step acts on, and the arguments that it could change.
fn mark_watched(node: &mut Node) {
    if !matches!(node.kind, Kind::Call | Kind::Assign | Kind::Delete) {
        return;
    }
    let watch = |node: &mut Node| *node = Node::of(Kind::Call, vec![Node::leaf(Kind::Name, "watch"), node.clone()]);
    let (first, arguments) = node.parts.split_at_mut(1);
    let mut object = &mut first[0];
    while matches!(object.kind, Kind::Attribute | Kind::Index) {
        object = &mut object.parts[0];
    }
    if object.kind == Kind::Step {
        watch(object);
    }
    for argument in arguments {
        let value = if argument.kind == Kind::Keyword { &mut argument.parts[0] } else { argument };
        if matches!(value.kind, Kind::Step | Kind::List | Kind::Dict | Kind::Set | Kind::Call) {
            watch(value);
        }
    }
}

fn quoted(text: &str, is_bytes: bool) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut quoted = String::from(quote);
    for c in text.chars() {
        let _ = match c {
            '\n' => write!(quoted, "\\n"),
            '\r' => write!(quoted, "\\r"),
            '\t' => write!(quoted, "\\t"),
            _ if c == quote || c == '\\' => write!(quoted, "\\{c}"),
            ' '..='~' => write!(quoted, "{c}"),
            _ if is_bytes => write!(quoted, "\\x{:02x}", u32::from(c) % 0x100),
            _ if c.is_control() || c.is_whitespace() || is_invisible(c) => match u32::from(c) {
                code @ ..0x100 => write!(quoted, "\\x{code:02x}"),
                code @ ..0x10000 => write!(quoted, "\\u{code:04x}"),
                code => write!(quoted, "\\U{code:08x}"),
            },
            _ => write!(quoted, "{c}"),
        };
    }
    quoted.push(quote);
    quoted
}
