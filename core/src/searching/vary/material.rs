//! What new inputs are made of: the values that the tests use, and the literals of the changed code.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::patterns;
use crate::analysis::edits::Edit;
use crate::evidence::calls::node::{Kind, Node};
use crate::evidence::calls::recording::Calls;

const MOST_PER_POOL: usize = 4000;
const LONGEST_TEXT: usize = 2000;

/// Distinct values, in the order in which they came.
#[derive(Default)]
pub struct Pool {
    nodes: Vec<Node>,
    known: BTreeSet<Node>,
}

impl Pool {
    pub fn add(&mut self, node: &Node) {
        if self.nodes.len() < MOST_PER_POOL && node.text.len() <= LONGEST_TEXT && !self.known.contains(node) {
            self.known.insert(node.clone());
            self.nodes.push(node.clone());
        }
    }

    pub fn pick(&self, rng: &mut Rng) -> Option<&Node> {
        rng.choice(&self.nodes)
    }
}

#[derive(Default)]
pub struct Values {
    pub texts: Pool,
    pub numbers: Pool,
    pub any: Pool,
}

impl Values {
    pub fn add(&mut self, node: &Node) {
        self.any.add(node);
        node.walk(&mut |part| match part.kind {
            Kind::Str | Kind::Bytes => self.texts.add(part),
            Kind::Int | Kind::Float => self.numbers.add(part),
            _ => {}
        });
    }

    fn add_constants(&mut self, constants: &[Node], rng: &mut Rng) {
        for constant in constants.iter().filter(|constant| constant.is_scalar()) {
            self.add(constant);
            if constant.is_text() {
                for sample in patterns::samples(&constant.text, rng) {
                    self.add(&Node::leaf(Kind::Str, sample));
                }
            }
        }
    }
}

/// What one edit offers.
#[derive(Default)]
pub struct Hints {
    pub changed: Values,
    /// The literals around the change, and the operands that its comparisons had.
    pub nearby: Values,
}

#[derive(Default)]
pub struct Material {
    pub of_tests: Values,
    pub of_edits: Vec<Hints>,
    /// By the callee's name and the argument's position or keyword.
    arguments: BTreeMap<(String, String), Pool>,
    keywords: BTreeMap<String, Pool>,
    /// By the name of what made an object: steps that use that object and no other.
    follow_ups: BTreeMap<String, Pool>,
}

/// The position or the keyword of the part of a call.
pub fn slot(call: &Node, part: usize) -> (String, String) {
    let argument = &call.parts[part];
    let name = if argument.kind == Kind::Keyword { argument.text.clone() } else { part.to_string() };
    (call.last_name().to_owned(), name)
}

impl Material {
    pub fn gather(calls: &Calls, edits: &[Edit], rng: &mut Rng) -> Self {
        let mut material = Self::default();
        for step in &calls.steps {
            step.node.walk(&mut |node| material.add_arguments(node));
            let is_action = matches!(step.node.kind, Kind::Call | Kind::Assign | Kind::Delete | Kind::Index);
            if let ([object], true) = (&step.node.steps_used()[..], is_action) {
                let mut follow_up = step.node.clone();
                follow_up.walk_mut(&mut |node| node.step().into_iter().for_each(|_| node.text = "0".into()));
                material.follow_ups.entry(calls.steps[*object].node.last_name().into()).or_default().add(&follow_up);
            }
        }
        for edit in edits {
            let mut hints = Hints::default();
            hints.changed.add_constants(&edit.constants, rng);
            hints.nearby.add_constants(&edit.nearby_constants, rng);
            material.of_edits.push(hints);
            material.add_dropped_parameters(edit);
        }
        material
    }

    fn add_dropped_parameters(&mut self, edit: &Edit) {
        let callee = edit.name.trim_end_matches(".__init__").rsplit('.').next().unwrap_or_default();
        let values = edit.constants.iter().take(4).cloned().chain([Node::leaf(Kind::Bool, "True")]);
        for name in &edit.dropped_parameters {
            let pool = self.keywords.entry(callee.into()).or_default();
            values.clone().for_each(|value| pool.add(&Node::keyword(name, value)));
        }
    }

    fn add_arguments(&mut self, node: &Node) {
        if !matches!(node.kind, Kind::Call | Kind::Index | Kind::Assign | Kind::Operator) {
            return;
        }
        for (index, part) in node.parts.iter().enumerate().skip(1).filter(|(_, part)| part.steps_used().is_empty()) {
            let value = if part.kind == Kind::Keyword { &part.parts[0] } else { part };
            self.of_tests.add(value);
            if node.kind == Kind::Call {
                self.arguments.entry(slot(node, index)).or_default().add(value);
            }
            if part.kind == Kind::Keyword {
                self.keywords.entry(node.last_name().into()).or_default().add(part);
            }
        }
    }

    pub fn argument(&self, slot: &(String, String), rng: &mut Rng) -> Option<&Node> {
        self.arguments.get(slot)?.pick(rng)
    }

    pub fn keyword(&self, callee: &str, rng: &mut Rng) -> Option<&Node> {
        self.keywords.get(callee)?.pick(rng)
    }

    pub fn follow_up(&self, made_by: &str, rng: &mut Rng) -> Option<&Node> {
        self.follow_ups.get(made_by)?.pick(rng)
    }
}
