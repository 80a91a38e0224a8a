//! A value or an expression of a recorded call.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    List,
    Tuple,
    Set,
    Dict,
    Name,
    Import,
    Step,
    Attribute,
    Index,
    Slice,
    Operator,
    Call,
    Keyword,
    Source,
    Assign,
    Delete,
    With,
    End,
    Definition,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "(Kind, String, Vec<Node>)")]
pub struct Node {
    pub kind: Kind,
    pub text: String,
    pub parts: Vec<Node>,
}

impl From<(Kind, String, Vec<Node>)> for Node {
    fn from((kind, text, parts): (Kind, String, Vec<Node>)) -> Self {
        Self { kind, text, parts }
    }
}

impl Node {
    pub fn leaf(kind: Kind, text: impl ToString) -> Self {
        Self { kind, text: text.to_string(), parts: Vec::new() }
    }

    pub fn of(kind: Kind, parts: Vec<Node>) -> Self {
        Self { kind, text: String::new(), parts }
    }

    pub fn keyword(name: &str, value: Node) -> Self {
        Self { kind: Kind::Keyword, text: name.into(), parts: vec![value] }
    }

    pub fn float(value: f64) -> Self {
        Self::leaf(Kind::Float, format!("{value:?}").to_lowercase())
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::None | Kind::Bool | Kind::Int | Kind::Float | Kind::Str | Kind::Bytes)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Str | Kind::Bytes)
    }

    pub fn is_container(&self) -> bool {
        matches!(self.kind, Kind::List | Kind::Tuple | Kind::Set | Kind::Dict)
    }

    pub fn number(&self) -> Option<f64> {
        if matches!(self.kind, Kind::Int | Kind::Float) { self.text.parse().ok() } else { None }
    }

    /// Visits this node and all below it, in the order in which they are written.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        self.parts.iter().for_each(|part| part.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        visit(self);
        self.parts.iter_mut().for_each(|part| part.walk_mut(visit));
    }

    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.parts.iter().any(|part| part.any(test))
    }

    /// The step that this very node stands for, or ends.
    pub fn step(&self) -> Option<usize> {
        if matches!(self.kind, Kind::Step | Kind::End) { self.text.parse().ok() } else { None }
    }

    pub fn steps_used(&self) -> Vec<usize> {
        let mut steps = Vec::new();
        self.walk(&mut |node| steps.extend(node.step()));
        steps
    }

    /// The last word of what it names or calls: `parse` for `sql.parse(text)`.
    pub fn last_name(&self) -> &str {
        match self.kind {
            Kind::Import => self.text.rsplit(['.', ':']).next().unwrap_or_default(),
            Kind::Name | Kind::Attribute => &self.text,
            Kind::Call | Kind::Index | Kind::With | Kind::Definition => self.parts[0].last_name(),
            _ => "",
        }
    }

    /// Whether each node has the parts that its kind needs, which the rest of the engine relies on.
    pub fn is_well_formed(&self) -> bool {
        let count = self.parts.len();
        let has_its_parts = match self.kind {
            Kind::Attribute | Kind::Keyword | Kind::Delete | Kind::With => count == 1,
            Kind::Index | Kind::Assign => count == 2,
            Kind::Slice => count == 3,
            Kind::Operator => count == 1 || count == 2,
            Kind::Call | Kind::Definition => count >= 1,
            Kind::Dict => count.is_multiple_of(2),
            Kind::Step | Kind::End => self.step().is_some(),
            _ => true,
        };
        has_its_parts && self.parts.iter().all(Node::is_well_formed)
    }
}
